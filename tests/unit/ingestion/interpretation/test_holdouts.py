from datetime import date

import numpy as np
import polars as pl
import pytest

from breakeven.config.schema import ContactsSection
from breakeven.errors import InputError
from breakeven.ingestion.interpretation.findings import Question, Rule
from breakeven.ingestion.interpretation.holdouts import infer_holdout_findings
from breakeven.ingestion.profiling import FileColumn

IS_CONTROL = np.arange(400) % 4 == 0


@pytest.fixture
def infer_findings(session, land_file):
    """A function that returns the findings for a column of `header` with `cells`."""

    def infer(header, *cells, holdout=None, is_balanced=True):
        rows = [f"{index},{cell}" for index, cell in enumerate([cells[0], *cells])]
        file = land_file("contacts", "\n".join([f"id,{header}", *rows]))
        covariates = dict.fromkeys(
            ("recency", "frequency", "other_holdouts", "is_recontacted"), 0.0
        )
        arms = pl.DataFrame({"is_control": IS_CONTROL}).with_columns(
            code=pl.lit("A"),
            is_exported=True,
            contact_date=date(2026, 1, 1),
            cluster_index=pl.int_range(pl.len()),
            monetary=0.0 if is_balanced else -1.0 * pl.col("is_control"),
            **covariates,
        )
        contacts = ContactsSection(file="contacts.csv", id="id", date="date", holdout=holdout)
        columns = [FileColumn(file, header)]
        return list(infer_holdout_findings(session, contacts, columns, lambda _: arms))

    return infer


@pytest.mark.parametrize(
    ("header", "sent", "held_out"),
    [
        ("Group", "Mailed", "Holdout"),
        ("Cell", "Pack A", "No Mail"),
        ("Arm", "Treatment", "Control"),
        ("is_holdout", "0", "1"),
        ("Held Out", "", "X"),
        ("Mailed", "Y", "N"),
        ("Gruppe", "Angeschrieben", "Kontrollgruppe"),
        ("Segment", "Katalog", "Nullgruppe"),
        ("Groupe", "Envoyé", "Témoin"),
        ("Cellule", "Envoyé", "Non envoyé"),
        ("Grupo", "Enviado", "Grupo de control"),
        ("Groep", "Verzonden", "Controlegroep"),
    ],
)
def test_rows_that_were_not_sent_give_rule(infer_findings, header, sent, held_out):
    [rule] = infer_findings(header, sent, held_out)
    assert isinstance(rule, Rule)
    assert rule.value == {"column": header, "value": held_out}


@pytest.mark.parametrize(
    ("header", "sent", "held_out"),
    [
        ("Package", "Test", "Control"),
        ("Test Group", "T", "C"),
        ("Status", "Sent", "Not sent"),
        ("Receipt Sent", "Y", "N"),
        ("Kontrollgruppe", "nein", "ja"),
        ("Groupe témoin", "non", "oui"),
    ],
)
def test_ambiguous_words_give_question(infer_findings, header, sent, held_out):
    [question] = infer_findings(header, sent, held_out)
    assert isinstance(question, Question)
    entry = {"column": header, "value": held_out}
    assert [answer.value for answer in question.answers] == [
        entry,
        entry | {"random": "no"},
        "none",
    ]


@pytest.mark.parametrize(
    ("header", "cells"),
    [("Segment", ("A", "C")), ("Channel", ("Mail", "Phone")), ("Responded", ("N", "Y"))],
)
def test_other_columns_give_no_finding(infer_findings, header, cells):
    assert infer_findings(header, *cells) == []


def test_imbalanced_group_cannot_be_answered_as_random(infer_findings):
    [question] = infer_findings("Group", "Mailed", "Holdout", is_balanced=False)
    assert "no random holdout, as those held out had paid less" in question.text
    assert {"column": "Group", "value": "Holdout"} not in [a.value for a in question.answers]


def test_none_turns_inference_off(infer_findings):
    assert infer_findings("Group", "Mailed", "Holdout", holdout="none") == []


def test_written_holdout_gains_new_values(infer_findings):
    holdout = {"column": "Code", "value": "xmas-holdout"}
    [rule] = infer_findings("Code", "XMAS", "XMAS-HOLDOUT", "MAY-HOLDOUT", holdout=holdout)
    assert rule.value == ["xmas-holdout", "MAY-HOLDOUT"]


def test_written_value_must_exist(infer_findings):
    with pytest.raises(InputError, match=r"has no value 'Holdot'.*Holdout"):
        infer_findings("Group", "Mailed", "Holdout", holdout={"column": "Group", "value": "Holdot"})
