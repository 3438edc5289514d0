"""A campaign's `model.json`: the fitted model, its prices, and the recipe for its features."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from breakeven import fitted
from breakeven.common.macros import load_macros, quote_literal
from breakeven.config.parsers import get_validation_cause
from breakeven.errors import InputError, suggest_name
from breakeven.features.migration import migrate_model
from breakeven.features.normalization import collect_non_ascii_letters
from breakeven.features.recipe import (
    COUNTED_ROWS_TABLE,
    LOG_TABLE,
    PAST_CONTACTS_TABLE,
    PEOPLE_TABLE,
    ColumnSpec,
    ModelMetadata,
    Recipe,
    SuppressionSpec,
)
from breakeven.fitted import Model
from breakeven.fitted.storage import from_json
from breakeven.scoring.screening import CONTACTABLE, UNCHECKED, UNSCREENED_PEOPLE, PeopleScreener

# The columns that pass unchanged from a model's inputs to the pricing of its outputs.
CARRIED_COLUMNS = ("__id", "__cost", "__value", "__status", "__reason")


def build_date_sql(text: date | str) -> str:
    """Return SQL that casts `text` to a date."""
    return f"cast({quote_literal(text)} as date)"


@dataclass(frozen=True)
class SavedModel:
    """A fitted model and its metadata, which together score raw tables."""

    model: Model
    metadata: ModelMetadata
    # The status of somebody to whom no suppression rule applies.
    default_status: str = CONTACTABLE

    @classmethod
    def load(cls, path: Path) -> Self:
        """Return the model stored at `path`, in any format, or raise `InputError`."""
        try:
            model, metadata = from_json(path.read_bytes())
            # Only format 1 lists its features outside a recipe.
            if "features" in metadata:
                outputs, metadata = migrate_model(model.outputs, metadata)
                model = Model(outputs)
            elif "recipe" not in metadata:
                raise InputError("It has no recipe for features. Use one from `breakeven run`.")
            saved = cls(model, ModelMetadata.model_validate(metadata))
            feature_names = {feature.name for feature in saved.recipe.features}
            if undefined := model.columns.keys() - feature_names:
                raise InputError(
                    f"Its recipe does not make {min(undefined)!r}, which its model reads."
                )
        except OSError as error:
            raise InputError(
                f"{path} cannot be read: {error.strerror}. Name a model.json."
            ) from None
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            cause = (
                get_validation_cause(error) if isinstance(error, ValidationError) else repr(error)
            )
            raise InputError(
                f"{path} has a recipe that cannot be run, so it was changed after saving: {cause}"
            ) from None
        return saved

    @property
    def recipe(self) -> Recipe:
        return self.metadata.recipe

    @property
    def letters(self) -> str:
        """The non-ASCII letters that the features and the suppression rules normalize."""
        suppression = self.metadata.suppression
        rule_letters = suppression.letters if suppression else ""
        return collect_non_ascii_letters([self.recipe.letters, rule_letters])

    @property
    def suppression_tables(self) -> dict[str, str]:
        """A description, by name, of each table outside the recipe that suppression reads."""
        if not (suppression := self.metadata.suppression):
            return {}
        descriptions = {column.source: "the campaign's history" for column in suppression.columns}
        return descriptions | {
            id_list.source: f"the ids of {id_list.reason!r}, in a column {id_list.id_column!r}"
            for id_list in suppression.id_lists
        }

    def remove_suppression(self) -> Self:
        """Return a copy that reads only what its features need, and gives no suppression status."""
        if not self.metadata.suppression:
            return self
        recipe = self.recipe.prune_to_features(self.recipe.features)
        tables = [*self.metadata.tables, *self.suppression_tables]
        update = {"recipe": recipe, "tables": tables, "suppression": None}
        return replace(self, metadata=self.metadata.model_copy(update=update))

    def skip_missing_lists(self, given_sources: Collection[str]) -> Self:
        """Return a copy without the lists of ids that are not among `given_sources`, and warn.

        Nobody is then known to be contactable. A list of people who object to profiling stays.
        """
        spec = self.metadata.suppression or SuppressionSpec()
        missing = {
            id_list.source
            for id_list in spec.id_lists
            if id_list.source not in given_sources and not id_list.is_unscored
        }
        if not missing:
            return self
        for source in sorted(missing):
            logging.getLogger("breakeven").warning(
                f"Nobody was checked against {self.suppression_tables[source]}. Give them as "
                f"--with {source}=..., or leave those people out yourself."
            )
        update = {
            "id_lists": [id_list for id_list in spec.id_lists if id_list.source not in missing],
            "columns": [column for column in spec.columns if column.source not in missing],
        }
        metadata = self.metadata.model_copy(update={"suppression": spec.model_copy(update=update)})
        return replace(self, metadata=metadata, default_status=UNCHECKED)

    def describe_missing_table(self, source: str, metavar: str) -> str:
        """Return the error for the table `source`, which `--with` must give as `metavar`."""
        option = f"--with {source}={metavar}"
        if source in self.remove_suppression().resolve_sources("", {}):
            return f"The model needs {source}. Add {option}."
        return (
            f"The model needs {self.suppression_tables.get(source, source)}, to know who is "
            f"suppressed. Add {option}, or score everybody with --no-suppression."
        )

    @property
    def _is_log_only(self) -> bool:
        return self.recipe.log is not None and not self.recipe.get_columns(PEOPLE_TABLE)

    def resolve_sources(
        self, main_location: str, other_locations: dict[str, str]
    ) -> dict[str, str | None]:
        """Map each table that the model reads to its location, or to None if none was given.

        `main_location` is that of the people table. For a model that was trained on a log alone it
        is that of the log, unless `other_locations`, from `--with`, has the log.
        """
        required = [join.source for join in self.recipe.joins]
        if self.recipe.contacts:
            required += self.recipe.contacts.tables
        required += self.suppression_tables
        read_sources = {feature.source for feature in self.recipe.features}
        if self.metadata.suppression:
            read_sources |= self.metadata.suppression.list_sources()
        if self._is_log_only or read_sources & {
            LOG_TABLE,
            PAST_CONTACTS_TABLE,
            COUNTED_ROWS_TABLE,
        }:
            required.append(LOG_TABLE)
        for name in other_locations.keys() - {*required, *self.metadata.tables}:
            hint = (
                suggest_name(name, required)
                or f" It needs {', '.join(required) or 'no other table'}."
            )
            raise InputError(f"--with {name}: the model has no such table.{hint}")
        locations = {name: other_locations.get(name) for name in required}
        if self._is_log_only and not locations[LOG_TABLE]:
            return locations | {LOG_TABLE: main_location}
        return {PEOPLE_TABLE: main_location} | locations

    def restrict_to_tables(
        self, sources: list[str], id_column: str | None, as_of: str | None
    ) -> Self:
        """Return a copy whose recipe has only the columns to read from the tables `sources`.

        `id_column` and `as_of`, the SQL of a date, replace the stored id and as-of columns. Raise
        `InputError` if the model needs a date and has neither `as_of` nor an as-of column.
        """
        recipe = self.recipe
        if recipe.log and self._is_log_only:
            id_column = id_column or recipe.log.id_column
        needs_date = (
            recipe.log is not None
            or any("__as_of" in recipe.list_input_columns(feature) for feature in recipe.features)
            or any(join.date_column for join in recipe.joins)
        )
        if needs_date and not (as_of or recipe.find_role_column("as_of")):
            raise InputError("This model counts time up to a date. Give it as --as-of YYYY-MM-DD.")
        # A column is dropped only if the replaced role is its only role.
        dropped_roles = []
        if id_column:
            dropped_roles.append(["id"])
        if as_of or not needs_date:
            dropped_roles.append(["as_of"])
        suppression = self.metadata.suppression or SuppressionSpec()
        rule_columns = suppression.list_read_columns()
        columns = []
        for column in (*recipe.columns, *suppression.columns):
            if column.source != PEOPLE_TABLE or column.roles not in dropped_roles:
                columns += [column] if column.source in sources else []
            elif (column.source, column.name) in rule_columns and column.name != id_column:
                columns.append(column.model_copy(update={"roles": []}))
        if id_column and PEOPLE_TABLE in sources:
            columns.append(
                ColumnSpec(source=PEOPLE_TABLE, name=id_column, kind="text", roles=["id"])
            )
        return self.replace_recipe(
            recipe.replace(columns=columns, log=recipe.log if LOG_TABLE in sources else None)
        )

    def override_types(self, types: dict[str, str]) -> Self:
        """Return a copy with the formats in `types`, which maps a column to its `--type` value."""
        return self.replace_recipe(self.recipe.override_types(types))

    def rename_features(self, new_names: dict[str, str]) -> Self:
        """Return a copy with every feature renamed by `new_names`, in the recipe and the model."""
        inputs = {
            name: fitted.Column((), new_names[name], kind)
            for name, kind in self.model.columns.items()
        }
        features = [
            feature.model_copy(update={"name": new_names[feature.name]})
            for feature in self.recipe.features
        ]
        renamed = self.replace_recipe(self.recipe.replace(features=features))
        return replace(renamed, model=self.model.substitute(inputs))

    def replace_recipe(self, recipe: Recipe) -> Self:
        """Return a copy that builds its inputs by `recipe`."""
        return replace(self, metadata=self.metadata.model_copy(update={"recipe": recipe}))

    def build_inputs_sql(self, typed_queries: dict[str, str], as_of: str | None) -> str:
        """Return DuckDB SQL that selects the keys and the model's inputs at the date `as_of`.

        `as_of` is SQL, and `typed_queries` maps each table to a query of its parsed columns.
        """
        text_inputs = [name for name, kind in self.model.columns.items() if kind == "text"]
        screening = UNSCREENED_PEOPLE
        if suppression := self.metadata.suppression:
            screener = PeopleScreener(self.recipe, suppression, as_of or "current_date")
            typed_queries = screener.apply_merges(typed_queries)
            screening = screener.build_people_ctes(self.default_status)
        context, macros = self.recipe.to_macro_context(), load_macros()
        return str(
            macros.select_model_inputs(context, typed_queries, as_of, text_inputs, screening)
        )

    def build_scores_sql(self, predictions: str) -> str:
        """Return DuckDB SQL that prices `predictions`, a relation of keys and model outputs."""
        return str(
            load_macros().select_priced_scores(self.metadata, list(self.model.outputs), predictions)
        )
