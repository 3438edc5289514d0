from pathlib import Path

import numpy as np
import polars as pl

from breakeven.fitted import Expression, Foreign
from breakeven.fitted.graph import sort_topologically
from breakeven.fitted.storage import from_json

# The first release wrote this file, with rows and their scores in `about`. Never regenerate it.
FORMAT_1_PATH = Path(__file__).with_name("model_graph_format_1.json")


def test_format_1_graph_reproduces_stored_scores():
    model, about = from_json(FORMAT_1_PATH.read_bytes())
    expression_types = {
        type(expression) for expression in sort_topologically(model.outputs.values())
    }
    assert expression_types == set(Expression.__subclasses__()) - {Foreign}
    for name, scores in model.predict(pl.DataFrame(about["rows"])).items():
        np.testing.assert_allclose(scores, about["scores"][name], rtol=1e-12)
