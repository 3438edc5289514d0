"""R's rpart and partykit as a test oracle.

`python -m tests.unit.learn.trees.r_oracle.oracle` regenerates the committed results.
"""

import subprocess
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import polars as pl
import polars.selectors as cs

from tests.unit.learn.trees.simulated_table import simulate_tree_table

R_SCRIPT = Path(__file__).with_name("fit.R")
RESULTS_DIRECTORY = Path(__file__).with_name("results")


@dataclass(frozen=True)
class OracleCase:
    """One tree to fit in both implementations. `method` is "cart" or "ctree"."""

    name: str
    method: str
    outcome: str
    min_samples_split: int
    min_samples_leaf: int
    max_depth: int = 30
    cp: float = 0.0
    alpha: float = 0.05
    max_surrogates: int = 5
    is_weighted: bool = False


SIMULATED_CASES = [
    OracleCase("ctree_number", "ctree", "amount", 40, 15),
    OracleCase("ctree_two_classes", "ctree", "answer", 40, 15, alpha=0.3),
    OracleCase("ctree_three_classes", "ctree", "segment", 40, 15),
    OracleCase("cart_number", "cart", "amount", 80, 30),
    OracleCase("cart_number_weighted", "cart", "amount", 80, 30, is_weighted=True),
    OracleCase("cart_number_cp", "cart", "amount", 60, 20, cp=0.004),
    OracleCase("cart_two_classes", "cart", "answer", 60, 20),
    OracleCase("cart_two_classes_weighted", "cart", "answer", 80, 30, cp=0.0001, is_weighted=True),
    OracleCase("cart_three_classes", "cart", "segment", 80, 30),
]


def to_oracle_table(X, **outcomes):
    """Return the features `X` and the `outcomes` in the table format that fit.R reads."""
    table = X.rename({name: f"x{i + 1}" for i, name in enumerate(X.columns)})
    table = table.with_columns(fold=np.arange(X.height) % 10 + 1, weight=1.0)
    return table.with_columns(**outcomes).with_columns(cs.string().str.replace("^", "v"))


def fit_r_trees(table, cases):
    """Fit `cases` on `table` in R, and return the results by name.

    Each case has its predictions under `<name>`. CART also has `<name>.cp` and `<name>.importance`.
    """
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        table.write_csv(directory / "table.csv")
        pl.DataFrame([asdict(case) for case in cases]).write_csv(directory / "cases.csv")
        subprocess.run(["Rscript", R_SCRIPT, directory], check=True)
        return {
            path.stem: pl.read_csv(path, infer_schema=False).cast(pl.Float64).to_numpy()
            for path in sorted(directory.glob("*.csv"))
            if path.stem not in ("table", "cases")
        }


if __name__ == "__main__":
    RESULTS_DIRECTORY.mkdir(exist_ok=True)
    simulate_tree_table().write_parquet(RESULTS_DIRECTORY / "simulated.parquet")
    np.savez_compressed(
        RESULTS_DIRECTORY / "r.npz", **fit_r_trees(simulate_tree_table(), SIMULATED_CASES)
    )
