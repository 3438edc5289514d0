"""Builders of model graphs, and of rows that hold their edge cases."""

import numpy as np
import polars as pl

from breakeven.fitted import (
    Apply,
    Choose,
    Column,
    Curve,
    Fill,
    Layers,
    Lookup,
    Model,
    Product,
    Steps,
    Substring,
    Sum,
    Trees,
    build_constant,
)

NAN, INF = float("nan"), float("inf")
THRESHOLD = 0.1 + 0.2  # It needs all 17 significant digits.
CATEGORIES = (
    *("a", "A", "", " a", "it's", 'say "b"', "back\\slash\\"),
    *("é😀x", "{{ x }}", "two\r\nlines"),
)


def make_number_column(name):
    return Column((), name, "number")


def make_text_column(name):
    return Column((), name, "text")


def to_floats(*values):
    return np.array(values, dtype=np.float64)


def make_sum(*pairs, intercept=0.0):
    """Return the `Sum` of `pairs`, each of which is (weight, term)."""
    weights = to_floats(*(weight for weight, _ in pairs))
    return Sum(tuple(term for _, term in pairs), weights, intercept)


def make_split(tests, left, right, *, value=0.0, default_left=False):
    """Return an internal node for `make_trees`, with the children `left` and `right`.

    Each of `tests` is (input, threshold, low_goes_left) or (input, {category code: goes_left}).
    """
    return {"tests": tests, "children": (left, right), "value": value, "default": default_left}


def make_trees(inputs, roots, categories=None):
    """Return `Trees` over `inputs` from `roots`: nested `make_split` nodes with numeric leaves."""
    nodes, left = list(roots), []
    for node in nodes:
        left.append(len(nodes) if isinstance(node, dict) else -1)
        nodes.extend(node["children"] if isinstance(node, dict) else ())
    nodes = [
        node if isinstance(node, dict) else make_split([], None, None, value=node) for node in nodes
    ]
    tests = [test for node in nodes for test in node["tests"]]
    routes = [sorted(test[1].items()) if len(test) == 2 else [] for test in tests]
    return Trees(
        inputs=tuple(inputs),
        levels=categories or tuple(CATEGORIES if source.is_text else () for source in inputs),
        roots=np.arange(len(roots), dtype=np.int32),
        left=np.int32(left),
        right=np.int32([child + 1 if child >= 0 else -1 for child in left]),
        value=to_floats(*(node["value"] for node in nodes)),
        default_left=np.array([node["default"] for node in nodes], dtype=bool),
        test_start=np.cumsum([0, *(len(node["tests"]) for node in nodes)], dtype=np.int32),
        test_input=np.int32([test[0] for test in tests]),
        cut=to_floats(*(test[1] if len(test) == 3 else NAN for test in tests)),
        low_goes_left=np.array([len(test) == 3 and test[2] for test in tests], dtype=bool),
        level_start=np.cumsum([0, *map(len, routes)], dtype=np.int32),
        level_code=np.int32([code for route in routes for code, _ in route]),
        level_goes_left=np.array([is_left for route in routes for _, is_left in route], dtype=bool),
    )


def make_random_trees(inputs, tree_count, max_depth, seed, max_tests=3):
    """Return unbalanced trees with surrogates, whose thresholds occur in `make_edge_case_rows`."""
    rng = np.random.default_rng(seed)

    def draw_boolean():
        return bool(rng.integers(2))

    def draw_test():
        index = int(rng.integers(len(inputs)))
        if inputs[index].is_text:
            codes = range(len(CATEGORIES))
            return index, {code: draw_boolean() for code in codes if rng.random() < 0.8}
        return index, rng.choice([-2.5, 0.0, THRESHOLD, 1.0, 3.0, INF]), draw_boolean()

    def grow_subtree(depth):
        if depth == 0 or rng.random() < 0.1:
            return rng.normal()
        tests = [draw_test() for _ in range(rng.integers(max_tests) + 1)]
        children = grow_subtree(depth - 1), grow_subtree(depth - 1)
        return make_split(tests, *children, value=rng.normal(), default_left=draw_boolean())

    return make_trees(inputs, [grow_subtree(max_depth) for _ in range(tree_count)])


def make_boosted_trees(tree_count):
    """Return trees that share a few thresholds, as a histogram booster's do, and the thresholds."""
    rng = np.random.default_rng(0)
    thresholds = rng.normal(size=20)

    def grow_subtree(depth):
        if depth == 0:
            return rng.normal() * 10.0 ** rng.choice([-2] * 30 + [-40])
        test = int(rng.integers(2)), rng.choice(thresholds), True
        children = grow_subtree(depth - 1), grow_subtree(depth - 1)
        return make_split([test], *children, default_left=rng.random() < 0.5)

    inputs = make_number_column("x"), make_number_column("y")
    return make_trees(inputs, [grow_subtree(5) for _ in range(tree_count)]), thresholds


def make_all_types_model():
    """Return a model of `make_edge_case_rows` that uses every expression type except `Foreign`."""
    x, y, count = map(make_number_column, ("x", "y", "n"))
    code, other = map(make_text_column, ("code", "other"))
    effects = np.linspace(-1, 1, len(CATEGORIES))
    lookup = Lookup((Fill((code, other)),), CATEGORIES, effects, 0.25, -0.5)
    letter = Lookup((Substring((code,), 1, 1),), ("a", "😀", ""), to_floats(1, 2, 3), 0.0, -1.0)
    knots = to_floats(-2, 0, THRESHOLD, 5)
    curve = Curve((Apply((x,), "asinh"),), knots, to_floats(1, 0, 0.5, 2), 0.1)
    steps = Steps((y,), to_floats(-2.5, THRESHOLD, 3), to_floats(0.1, 0.2, 0.4, 0.8), -0.3)
    imputed = Fill((count, build_constant(2)))
    code_tests = [(2, {0: True, 4: False, 6: True, 7: False}), (0, 1.0, False)]
    code_split = make_split(code_tests, 0.5, -0.25)
    root_tests = [(0, THRESHOLD, True), (1, 0.0, False)]
    forest = make_trees(
        (x, y, code),
        [
            make_split(root_tests, code_split, 1.5, value=0.7, default_left=True),
            make_split([(1, INF, True)], 0.125, -1.0),
            0.01,
        ],
    )
    hidden = to_floats((1, -1), (0.5, 2), (-0.3, 0.1))
    network = Layers((lookup, curve, imputed), hidden, to_floats(0.1, -0.2), to_floats(0.7, -0.4))
    y_split = make_split([(1, 1.0, True)], 1.0, 2.0)
    selector = make_trees((x, y), [make_split([(0, 0.0, True)], 0.0, y_split)])
    choice = Choose((selector, make_sum((2, steps), (1, letter)), network, build_constant(0.3)))
    logit = make_sum((0.5, forest), (-1, choice), (0.3, lookup), intercept=-1)
    probability = Apply((logit,), "logistic")
    amount = Apply((make_sum((0.4, curve), (0.1, imputed), intercept=2),), "exp")
    mix = Product((Apply((amount,), "log"), Apply((amount,), "reciprocal"), steps))
    profit = Product((probability, amount))
    return Model({"p": probability, "amount": amount, "profit": profit, "mix": mix})


def make_edge_case_rows(row_count=300, seed=0):
    """Return rows with boundary values, integers, unseen categories and every kind of missing."""
    rng = np.random.default_rng(seed)
    boundary = [THRESHOLD, np.nextafter(THRESHOLD, 1), np.nextafter(THRESHOLD, 0)]
    numbers = [None, NAN, INF, -INF, *boundary, 0.0, -0.0, 1.0, 3.0, -2.5, 7.25, -1e9, 1e12]
    texts = [None, None, "unseen", "a ", *CATEGORIES]

    def draw_column(values, dtype):
        indices = rng.integers(len(values), size=row_count)
        return pl.Series([values[index] for index in indices], dtype=dtype)

    return pl.DataFrame(
        {
            "x": draw_column(numbers, pl.Float64),
            "y": draw_column(numbers, pl.Float64),
            "n": draw_column([None, 0, 1, 3, 7, -4], pl.Int32),
            "code": draw_column(texts, pl.String),
            "other": draw_column(texts, pl.String),
        }
    )
