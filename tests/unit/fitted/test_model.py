import pickle

import numpy as np

from tests.unit.fitted.graphs import make_all_types_model, make_edge_case_rows


def test_predict_leaves_pickle_unchanged():
    model = make_all_types_model()
    pickled = pickle.dumps(model)
    scores = model.predict(make_edge_case_rows())
    assert pickle.dumps(model) == pickled
    np.testing.assert_equal(pickle.loads(pickled).predict(make_edge_case_rows()), scores)
