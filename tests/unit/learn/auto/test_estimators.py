import numpy as np
import polars as pl
import pytest
from lightgbm import LGBMClassifier
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_score

from benchmarks import harness
from breakeven import ProfitModel, ResponseModel
from breakeven.datasets.simulator import simulate
from breakeven.fitted import Model, Product
from breakeven.learn.auto.estimators import cross_fit_stages
from tests.unit.learn.estimator_checks import assert_passes_estimator_checks

COST = 0.68


@pytest.mark.long
@pytest.mark.parametrize("estimator_type", [ProfitModel, ResponseModel])
def test_estimators_pass_scikit_learn_checks(estimator_type):
    assert_passes_estimator_checks(estimator_type())


@pytest.mark.long
def test_profit_model_on_oversampled_data_is_calibrated_and_nearly_optimal():
    history, audience = simulate(60_000, seed=1), simulate(20_000, seed=2)
    is_sampled = (history.gift > 0) | (np.arange(60_000) % 6 == 0)
    amount = np.where(history.gift > 0, history.gift, np.nan)[is_sampled]
    model = ProfitModel().fit(
        history.features.filter(is_sampled), amount, np.where(amount > 0, 1, 6)
    )
    parts = model.predict_parts(audience.features)
    expected = audience.p_response * audience.expected_gift
    is_contacted = parts["prediction"] > COST
    assert parts["p_response"].mean() == pytest.approx(audience.p_response.mean(), rel=0.05)
    assert parts["prediction"][is_contacted].sum() == pytest.approx(
        expected[is_contacted].sum(), rel=0.05
    )
    assert (expected - COST)[is_contacted].sum() > 0.85 * np.maximum(expected - COST, 0).sum()


def test_profit_model_on_small_data_is_unbiased_when_amount_and_response_anticorrelate():
    predicted_total = actual_total = 0
    for seed in range(8):
        rng = np.random.default_rng(seed)
        log_amount = rng.normal(0, 0.6, 700)
        gift = np.exp(log_amount) * (rng.random(700) < expit(-2.8 - 0.6 * log_amount))
        X = pl.DataFrame({"log_amount": log_amount}).hstack(
            pl.DataFrame(rng.normal(size=(700, 12)))
        )
        predicted_total += ProfitModel().fit(X, gift).predict(X).sum()
        actual_total += gift.sum()
    assert predicted_total == pytest.approx(actual_total, rel=0.06)


def test_response_model_fits_product_box_and_sine_effects():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(6_000, 8))
    box = (x[:, 2] > 0.5) & (x[:, 3] < 0)
    probability = expit(-1.5 + x[:, 0] * x[:, 1] + 2 * box + np.sin(3 * x[:, 4]))
    y = rng.random(6_000) < probability
    predicted = ResponseModel().fit(x[:3_000], y[:3_000]).predict_proba(x[3_000:])[:, 1]
    assert (
        roc_auc_score(y[3_000:], predicted) > roc_auc_score(y[3_000:], probability[3_000:]) - 0.03
    )


def test_profit_model_uses_code_prefixes_and_integer_categories():
    rng = np.random.default_rng(0)
    district, branch = rng.integers(10, 30, 1_900), rng.integers(0, 60, 1_900)
    effect = rng.normal(0, 0.5, 60)
    codes = [f"{prefix}{row:04}" for row, prefix in enumerate(district)]
    X = pl.DataFrame({"postcode": codes, "branch": branch})
    log_mean = effect[district] + effect[branch]
    amount = np.exp(log_mean + rng.normal(0, 0.3, 1_900))
    predicted = ProfitModel().fit(X[:1_500], amount[:1_500]).predict(X[1_500:])
    assert np.corrcoef(np.log(predicted), log_mean[1_500:])[0, 1] > 0.98


@pytest.mark.long
def test_profit_model_without_signal_is_usually_constant():
    population, relative_sds = simulate(3_000, 30, rate=0.2), []
    for seed in range(8):
        amount = np.random.default_rng(seed).permutation(population.gift)
        prediction = ProfitModel().fit(population.features, amount).predict(population.features)
        relative_sds.append(prediction.std() / amount.mean())
    assert np.median(relative_sds) < 1e-9
    assert np.mean(relative_sds) < 0.05


def test_cross_fit_model_is_independent_of_its_test_fold():
    population, fold = simulate(2_500, 8, rate=0.3, signal=3), np.arange(2_500) % 5
    shuffled = population.gift.copy()
    shuffled[fold == 2] = np.random.default_rng(0).permutation(shuffled[fold == 2])
    predictions = [
        [
            Model({"y": Product(parts)}).predict(population.features)["y"]
            for parts in cross_fit_stages(
                population.features, gift, np.ones(2_500), fold, has_amounts=True
            )
        ]
        for gift in (population.gift, shuffled)
    ]
    # The change is not zero, because the amount stage's bins depend on which rows responded.
    changes = [
        np.abs(np.log(original / permuted)).mean()
        for original, permuted in zip(*predictions, strict=True)
    ]
    assert changes[3] < 0.2 * min(changes[:3] + changes[4:])


@pytest.mark.long
def test_profit_model_decisions_are_stable_across_seeds_and_row_order():
    history, audience = simulate(20_000, seed=1, signal=2), simulate(10_000, seed=2, signal=2)
    order = np.random.default_rng(0).permutation(20_000)
    original = ProfitModel(0).fit(history.features, history.gift).predict(audience.features)
    permuted = (
        ProfitModel(1).fit(history.features[order], history.gift[order]).predict(audience.features)
    )
    assert np.mean((original > COST) != (permuted > COST)) < 0.02


def test_response_model_with_groups_does_not_overfit_repeated_rows():
    rng = np.random.default_rng(0)
    person = np.repeat(np.arange(300), 5)
    X, y = rng.normal(size=(300, 5))[person], (rng.random(300) < 0.3)[person]
    X_new = rng.normal(size=(500, 5))
    grouped = ResponseModel().fit(X, y, groups=person).predict_proba(X_new)[:, 1]
    assert grouped.std() < 0.05 < ResponseModel().fit(X, y).predict_proba(X_new)[:, 1].std()


def test_profit_model_is_invariant_to_weight_scale_and_currency():
    population = simulate(1_000, rate=0.3, signal=2)
    weight = np.random.default_rng(0).uniform(1, 3, 1_000)
    unscaled = (
        ProfitModel().fit(population.features, population.gift, weight).predict(population.features)
    )
    scaled = ProfitModel().fit(population.features, 100 * population.gift, 7 * weight)
    assert scaled.predict(population.features) == pytest.approx(100 * unscaled, rel=1e-3)


@pytest.mark.parametrize("amounts", [[], [7.0], [3.0, 9.0], [7.0] * 20, [7.0] * 300, range(1, 21)])
def test_profit_model_predicts_the_mean_of_degenerate_amounts(amounts):
    amount = np.append(amounts, np.zeros(300 - len(amounts)))
    X = simulate(300).features.with_columns(constant=1, empty=None, blank=pl.lit(None, pl.String))
    assert ProfitModel().fit(X, amount).predict(X).mean() == pytest.approx(amount.mean(), rel=0.1)


def test_profit_model_clips_extreme_inputs_to_the_training_amount_range():
    x = np.random.default_rng(0).lognormal(size=(150, 2))
    amount = x.prod(axis=1)
    prediction = ProfitModel().fit(x, amount).predict([[1e300, 1e300], [-1e300, np.nan]])
    assert np.all((amount.min() * 0.999 < prediction) & (prediction < amount.max() * 1.001))


@pytest.mark.long
def test_beats_default_boosters_on_caravan(real_data):
    task = harness.load_caravan()
    X, folds = task.X.to_numpy(), PredefinedSplit(np.arange(len(task.y)) % 3)

    def compute_fold_aucs(classifier):
        return cross_val_score(
            classifier, X, task.y, scoring="roc_auc", cv=folds, error_score="raise"
        )

    aucs = compute_fold_aucs(ResponseModel())
    assert aucs.min() > 0.74
    for booster in (LGBMClassifier(verbose=-1), HistGradientBoostingClassifier(random_state=0)):
        assert (aucs > compute_fold_aucs(booster)).all(), type(booster).__name__
