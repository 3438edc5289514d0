import numpy as np
import polars as pl
import pytest

from breakeven.datasets.simulator import simulate
from breakeven.fitted import Model
from breakeven.learn.core.design_matrix import build_design_matrix


def test_design_matrix_columns_equal_their_terms():
    frame = simulate(500).features.with_columns(constant=1, empty=None)
    design = build_design_matrix(frame)
    terms = Model({str(j): term for j, term in enumerate(design.terms)}).predict(frame)
    assert np.column_stack(list(terms.values())) == pytest.approx(design.matrix, abs=1e-5)
    assert design.matrix.mean(axis=0) == pytest.approx(0, abs=1e-5)
    assert not {"constant", "empty"} & set(design.columns)


def test_design_matrix_of_constant_columns_has_no_terms():
    assert build_design_matrix(pl.DataFrame({"a": [1, 1], "b": ["x", "x"]})).matrix.shape == (2, 0)
