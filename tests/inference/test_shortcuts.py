"""Each quicker way, against the plain one that it stands in for."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

import btlasso as bt
from btlasso.fitting import pooled
from btlasso.inference import approximation, correlations, elimination, pair_effects
from btlasso.inference.gaussian import FromPrecision
from btlasso.inference.itemwise import ItemwiseHessian
from btlasso.inference.posterior import under_model
from btlasso.inference.sandwich import quadratic_forms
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
    scores = judged.problem.row_scores(judged.point.curvature[:, :, 0])[:30]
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


@pytest.mark.parametrize("density", [0.02, 0.9], ids=["gathered", "dense"])
def test_quadratic_forms_of_sparse_and_of_full_rows(density):
    rng = np.random.default_rng(0)
    vectors, root = (
        rng.normal(size=(30, 80)) * (rng.random((30, 80)) < density),
        rng.random((80, 80)),
    )
    found = quadratic_forms(csr_array(vectors), root @ root.T)
    assert_allclose(found, np.square(vectors @ root).sum(axis=1))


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


@pytest.mark.parametrize("pool", [False, True])
@pytest.mark.parametrize("spread", [0.0, 0.5])
def test_the_effects_of_many_pairs_are_those_of_a_whole_covariance(pool, spread, monkeypatch):
    """Each of 750 items plays eight games against each of about eight opponents."""
    rng, first = np.random.default_rng(0), np.arange(3000) % 750
    second, ability = (first + rng.integers(1, 750, 3000)) % 750, rng.normal(0, 0.7, 750)
    eta = (ability[first] - ability[second] + rng.normal(0, spread, 3000)).repeat(8)
    table = {"first": first.repeat(8), "second": second.repeat(8)}
    frame = pd.DataFrame(table).assign(outcome=1 * (eta < rng.logistic(size=len(eta))))
    data = bt.Comparisons.from_matches(frame, outcome="outcome", levels=[0, 1], allow_repeats=True)
    model = bt.Model(bt.Abilities(pool=pool))
    found = model.fit(data).fitter.model.units
    monkeypatch.setattr(pair_effects, "LARGEST_DENSE", np.inf)
    exact = model.fit(data).fitter.model.units
    if spread:
        assert found.pairs.variance != exact.pairs.variance
        assert found.pairs.variance**0.5 == pytest.approx(exact.pairs.variance**0.5, abs=0.02)
        assert found.pairs.variance**0.5 == pytest.approx(spread, abs=0.06)
    else:
        assert not (found and found.pairs) and not (exact and exact.pairs)
