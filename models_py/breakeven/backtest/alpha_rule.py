"""The two-stage estimator's own contact rule, at the campaign's prices, from its stored scores."""

from typing import Any

import polars as pl
from duckdb import DuckDBPyRelation

from breakeven.features.frames import read_contacts
from breakeven.forecasting.stored_fits import StoredFit, StoredFits

CURVES_SCHEMA = {
    "model": pl.String,
    **dict.fromkeys(("alpha", "profit", "smoothed_profit"), pl.Float64),
    "is_best": pl.Boolean,
}
PRIORITIES_SCHEMA = {
    "model": pl.String,
    "split": pl.Int32,
    "contact_key": pl.Int64,
    "priority": pl.Float64,
}
PRICE_COLUMNS = (
    "contact_key, actual_amount, margin * prompted_share as margin, "
    "cost / (margin * prompted_share) as breakeven_amount"
)


class AlphaRule:
    """The rule of one fit. Each split's alpha is chosen on its training rows alone."""

    def __init__(
        self, stored: StoredFits, fit: StoredFit, priced_contacts: DuckDBPyRelation
    ) -> None:
        # SciPy's optimizers are slow to import, and most campaigns have no alpha rule.
        from breakeven.profit import alpha

        self._alpha = alpha
        self.history = read_contacts("history", priced_contacts, PRICE_COLUMNS)
        candidate = next(c for c in stored.settings.method.candidates if c.label == fit.model)
        self._rule = candidate.settings.get("rule", "expected")
        self._inner = stored.read_table(fit, "inner")
        _, metadata = stored.load_model(fit)
        self._box_cox = [alpha.BoxCox(**parameters) for parameters in metadata["box_cox"]]

    def compute_curve(self, split: int = 0) -> Any:
        """Return profit by alpha on the training rows of `split`, divided by the margin."""
        inner = self._inner.filter(split=split)
        contacts = self.history[inner["row"]]
        return self._alpha.alpha_curve(
            _get_score_arrays(inner),
            contacts["actual_amount"].to_numpy(),
            inner["weight"].to_numpy(),
            contacts["breakeven_amount"].to_numpy(),
            self._rule,
            self._box_cox[split],
        )

    def compute_priority(
        self, predictions: pl.DataFrame, breakeven_amount: pl.Series, split: int = 0
    ) -> pl.Series:
        """Return a score for each of `predictions`, positive where the rule of `split` contacts."""
        priority = self._alpha.priority(
            _get_score_arrays(predictions),
            breakeven_amount.to_numpy(),
            self._rule,
            self._box_cox[split],
            self.compute_curve(split).best,
        )
        return pl.Series(priority)


def _get_score_arrays(predictions: pl.DataFrame) -> dict[str, Any]:
    return {name: predictions[name].to_numpy() for name in ("p_response", "expected_amount", "z")}


def compute_alpha_priorities(stored: StoredFits, priced_contacts: DuckDBPyRelation) -> pl.DataFrame:
    """Return the priority of each held-out contact, for each fit in `stored` with an alpha."""
    tables = [pl.DataFrame(schema=PRIORITIES_SCHEMA)]
    for fit in (fit for fit in stored.fits if fit.has_alpha):
        rule = AlphaRule(stored, fit, priced_contacts)
        for predictions in stored.read_table(fit, "held_out").partition_by("split"):
            contacts, split = rule.history[predictions["row"]], predictions["split"][0]
            columns = {
                "model": fit.model,
                "split": split,
                "contact_key": contacts["contact_key"],
                "priority": rule.compute_priority(predictions, contacts["breakeven_amount"], split),
            }
            tables.append(pl.DataFrame(columns, PRIORITIES_SCHEMA))
    return pl.concat(tables)


def compute_alpha_curves(stored: StoredFits, priced_contacts: DuckDBPyRelation) -> pl.DataFrame:
    """Return profit by alpha, for the final fit of each model in `stored` with an alpha."""
    rows = []
    for fit in (fit for fit in stored.fits if fit.has_alpha):
        rule = AlphaRule(stored, fit, priced_contacts)
        curve, margin = rule.compute_curve(), rule.history["margin"][0]
        for alpha, *profits in zip(
            curve.alpha, margin * curve.profit, margin * curve.smoothed, strict=True
        ):
            rows.append((fit.model, alpha, *profits, bool(alpha == curve.best)))
    return pl.DataFrame(rows, CURVES_SCHEMA, orient="row")
