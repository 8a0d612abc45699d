"""The Hessian of a few items' walks, against dense linear algebra."""

import numpy as np
import pandas as pd
import pytest

import btlasso as bt
from benchmarks import pairings
from benchmarks.sweep import games
from btlasso.inference.dense import DenseHessian
from btlasso.inference.skyline import SkylineHessian

from .problems import varied_problem
from .test_hessians import CONSTANTS, SHARED_TERMS

DRIFT = bt.Model(bt.Abilities(drift=True, pairing="fixed"))


def ladder():
    rng, pairs = np.random.default_rng(0), [(item, item + 1) for item in range(5)] * 30
    played = pairings.fixed(rng, pairings.PLAYS["draws"], 0.4 * np.arange(6), pairs)
    return pairings.comparisons(played, "draws", dated=True)


def races():
    rng, sizes = np.random.default_rng(0), np.tile([2, 3, 5], 15)
    rows = [
        (race, item, 1 + rng.integers(3))
        for race, size in enumerate(sizes)
        for item in rng.permutation(5)[:size]
    ]
    frame = pd.DataFrame(rows, columns=["race", "item", "place"]).assign(day=lambda f: f["race"])
    return bt.Comparisons.from_rankings(frame, "race", "item", "place", time="day")


def fitted(model, data):
    base = model.fit(data).fitter.model.base.fit
    return base.problem, base.point.curvature, base.precision


def with_covariates():
    problem, design = varied_problem(bt.Abilities(drift=True), *CONSTANTS, *SHARED_TERMS)
    roots = np.random.default_rng(0).standard_normal((len(problem.weight), 3, 3))
    precision = problem.prior.precision(design.pooling.hyperprior.start)
    return problem, roots @ roots.swapaxes(1, 2), precision


CASES = {
    "covariates": with_covariates,
    "opponents": lambda: fitted(DRIFT, ladder()),
    "goals": lambda: fitted(bt.GoalModel(drift=True), games(3, 60, 60, goals=True)),
    "contests": lambda: fitted(DRIFT, races()),
}


@pytest.mark.parametrize("case", CASES)
def test_it_is_the_dense_hessian(case):
    problem, *_ = arguments = CASES[case]()
    assert (problem.prior.opponents is not None) == (case == "opponents")
    dense, skyline = DenseHessian(*arguments), SkylineHessian(*arguments)
    vectors = np.random.default_rng(0).standard_normal((2, problem.size))
    assert skyline.solve(vectors[0]) == pytest.approx(dense.solve(vectors[0]), rel=1e-5)
    assert skyline.roughly_along(vectors) == pytest.approx(dense.roughly_along(vectors), rel=1e-5)
    assert skyline.link_variances() == pytest.approx(dense.link_variances(), rel=1e-5)
    assert skyline.row_variances() == pytest.approx(dense.row_variances(), rel=1e-5)
    others = np.flatnonzero(~problem.is_knot)
    assert skyline.covariance[others].toarray() == pytest.approx(dense.covariance[others], rel=1e-5)


def test_long_walks_have_exact_errors_now_and_close_ones_before(monkeypatch):
    data = games(2, 450, 450)
    fit = DRIFT.fit(data)
    assert len(fit.fitter.model.base.fit.hessian.factor) < 10 * len(fit.estimate.beta)
    ranking, bands = fit.ranking(), fit.trajectories().eval("upper - lower").to_numpy()
    monkeypatch.setattr("btlasso.inference.posterior.LARGEST_DENSE", 1000)
    exact = DRIFT.fit(data)
    pd.testing.assert_frame_equal(ranking, exact.ranking(), rtol=1e-4)
    assert bands == pytest.approx(exact.trajectories().eval("upper - lower").to_numpy(), rel=0.05)
