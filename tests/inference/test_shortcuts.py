"""Each quicker way, against the plain one that it stands in for."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import btlasso as bt
from btlasso.fitting import pooled
from btlasso.inference import approximation, correlations, elimination, pair_effects
from btlasso.inference.dense import DenseHessian
from btlasso.inference.gaussian import FromPrecision
from btlasso.inference.itemwise import ItemwiseHessian
from btlasso.inference.posterior import under_model
from btlasso.inference.sandwich import row_scores
from btlasso.problem.smooth import as_sparse

from .problems import problem_of

BIASES = bt.OrderEffect("judge", pool=True)


def votes(n_items, n_judges, n_rows):
    """Judges favour a side, and some votes are ties."""
    rng = np.random.default_rng(0)
    first, judge = rng.integers(n_items, size=n_rows), np.arange(n_rows) % n_judges
    second = (first + rng.integers(1, n_items, n_rows)) % n_items
    strength, bias = rng.normal(size=n_items), rng.normal(0, 0.6, n_judges)
    eta = strength[first] - strength[second] + bias[judge] + rng.logistic(size=n_rows)
    table = {"first": first, "second": second, "outcome": np.digitize(-eta, [-0.4, 0.4])}
    frame = pd.DataFrame(table).assign(judge=pd.Categorical(judge))
    return bt.Comparisons.from_matches(
        frame, outcome="outcome", levels=range(3), covariates=["judge"]
    )


@pytest.fixture(scope="module", params=[None, 0], ids=["ridge", "no ridge"])
def judged(request):
    model = bt.Model(bt.Order(), bt.Abilities(), BIASES, ridge=request.param)
    problem, design = problem_of(model, votes(5, 420, 2500))
    return approximation.at_mode(problem, design.start, design.pooling.hyperprior.start)


def test_judges_are_taken_out_of_a_covariance(judged, monkeypatch):
    quick = under_model(judged)
    assert elimination.lone_variables(quick.precision).sum() == 420
    found = quick.matrix, quick.undetermined_share()
    monkeypatch.setattr(elimination, "_FEWEST", np.inf)
    plain = FromPrecision(quick.precision, quick.ridge, None, quick.factor)
    assert plain.null_space.shape == quick.null_space.shape == (len(quick.ridge), 1)
    assert_allclose(found[0], plain.matrix, atol=1e-10)
    assert_allclose(found[1], plain.undetermined_share(), atol=1e-10)


def test_few_pairs_need_no_covariance(judged):
    scores = row_scores(judged.problem, judged.point.curvature[:, :, 0])[:30]
    between = scores @ (scores @ under_model(judged).matrix).T
    absorbed, spill = pair_effects._fitted_parts(judged, scores)
    assert_allclose(absorbed, between.diagonal(), 1e-7)
    assert_allclose(spill, np.square(between).sum(axis=1), 1e-7)


@pytest.mark.parametrize("keeps_roots", [False, True])
def test_rows_in_parts_give_the_same_hessian(judged, keeps_roots, monkeypatch):
    monkeypatch.setattr(correlations, "_SMALLEST_PART", 500)
    monkeypatch.setattr(correlations, "_fill_up", lambda roots: keeps_roots)
    given = judged.problem, judged.point.curvature, judged.precision
    system = correlations._GivenShared(ItemwiseHessian(*given))
    assert len(system.roots) > 3
    found = system.multiply(np.eye(judged.problem.size))[:-1, :-1]
    expected = under_model(judged).precision + np.diag(judged.problem.ridge[:-1])
    assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize(("width", "fills_up"), [(2, False), (12, True)])
def test_only_wide_rows_keep_their_roots(width, fills_up):
    column = np.random.default_rng(0).integers(1000, size=(600, width))
    root = correlations._Root(as_sparse(column, np.ones(column.shape), 1000))
    assert correlations._fill_up([root] * 30) == fills_up


@pytest.mark.parametrize("propagate", [False, True])
def test_itemwise_rounds_only_start_a_dense_fit(propagate, monkeypatch):
    problem, design = problem_of(bt.Model(bt.Abilities(pool=True)), votes(60, 1, 400))
    hyperprior, fits = design.pooling.hyperprior, []
    for starts_itemwise in (False, True):
        monkeypatch.setattr(approximation, "_starts_itemwise", lambda _, it=starts_itemwise: it)
        start = design.start, hyperprior.start, hyperprior
        fits.append(approximation.approximate(problem, *start, propagate=propagate, tolerance=1e-7))
    assert all(isinstance(fit.hessian, DenseHessian) and not fit.is_fallback for fit in fits)
    assert 0 < np.abs(fits[0].beta - fits[1].beta).max() < 1e-5


@pytest.mark.parametrize("seed", range(4))
def test_a_pilot_is_near_the_mode_under_the_best_spreads(seed, monkeypatch):
    gaps, rough_mode = [], pooled.rough_mode

    def beside_exact(problem, start, variance, hyperprior, system):
        given = problem, start, variance, hyperprior
        exact = approximation.approximate(*given, propagate=False, tolerance=1e-4).beta
        rough = rough_mode(*given, system)
        gaps.append(np.linalg.norm(rough - exact) / np.linalg.norm(start - exact))
        return rough

    monkeypatch.setattr(pooled, "rough_mode", beside_exact)
    effects = bt.ItemEffect("Distance", "ShotsonGoal", center="item")
    data, _ = bt.datasets.simulate_league(seed=seed)
    bt.Model(bt.Order(), bt.Abilities(fuse=True), effects).fit(data, 1.0)
    assert max(gaps) < 0.05
