import pytest

from breakeven.report.comparisons import KeyFigure
from breakeven.report.income import format_income_sentence

FIGURES = [KeyFigure("Gross income", "$10", ""), KeyFigure("Response rate", "5.0%", "")]


@pytest.mark.parametrize("is_uplift", [False, True])
def test_uplift_sentence_says_that_response_rate_is_not_incremental(is_uplift):
    sentence = format_income_sentence(FIGURES, is_uplift)
    assert sentence.startswith("Gross income $10; response rate 5.0%.")
    assert ("would respond anyway" in sentence) is is_uplift
