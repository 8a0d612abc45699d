"""The likelihood of contests and all that rests on it, against a plain statement of it."""

from itertools import pairwise

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp

import btlasso as bt
from btlasso.inference.dense import DenseHessian
from btlasso.inference.itemwise import ItemwiseHessian

from .common import abilities, column, has_note, matches, named, pairings, played

FREE = bt.Abilities(pool=False)


def races(seed, truth, n_contests, size, slope=0.0):
    """Full rankings of random fields, with a covariate z of each entrant and x of each contest."""
    rng = np.random.default_rng(seed)
    item = rng.random((n_contests, len(truth))).argsort(axis=1)[:, :size]
    z = rng.standard_normal(item.shape)
    utility = truth[item] + slope * z + rng.gumbel(size=item.shape)
    contest = np.arange(n_contests).repeat(size)
    columns = {"contest": contest, "item": named(item.ravel()), "number": item.ravel()}
    return pd.DataFrame(columns).assign(
        place=1.0 + (-utility).argsort(axis=1).argsort(axis=1).ravel(),
        z=z.ravel(),
        x=rng.standard_normal(n_contests)[contest],
        slot=np.tile(np.arange(size) + 1, n_contests),
        who=contest // 4,
    )


def coarsened(frame, seed):
    """The same with ties, unranked entrants, fields of different sizes and rows in no order."""
    rng = np.random.default_rng(seed)
    step, last = rng.integers(1, 4, (2, len(frame)))[:, frame["contest"]]
    frame = frame.assign(place=np.ceil(frame["place"] / step).mask(frame["place"] > 2 * last + 1))
    return frame[(frame["slot"] < 7) | (frame["contest"] % 2 == 0)].sample(
        frac=1, random_state=seed
    )


def read(frame, **options):
    options |= {"covariates": ["z"], "subject_covariates": ["x"]}
    return bt.Comparisons.from_rankings(frame, "contest", "item", "place", **options)


def losses(frame, eta):
    """Each contest's −log likelihood, with Efron's ties, and no order within the last tier."""
    found = []
    for rows in frame.groupby("contest").indices.values():
        place, own, loss = frame["place"].fillna(np.inf).to_numpy()[rows], eta[rows], 0.0
        for value in np.unique(place)[:-1]:
            tied, later = np.exp(own[place == value]), np.exp(own[place > value]).sum()
            gone = np.arange(len(tied)) / len(tied)
            loss += np.log(later + (1 - gone) * tied.sum()).sum() - np.log(tied).sum()
        found.append(loss)
    return np.array(found)


def jacobian(function, at, step=1e-4):
    moves = step * np.eye(len(at))
    return np.array([function(at + move) - function(at - move) for move in moves]) / (2 * step)


@pytest.fixture(scope="module")
def frame():
    return coarsened(races(0, np.linspace(-1, 1, 9), 40, 8, slope=0.5), 0)


@pytest.mark.parametrize("subject", [None, "who"])
def test_ties_and_partial_rankings_have_the_stated_optimum_and_errors(frame, subject):
    fit = bt.Model(FREE, bt.GlobalEffect("z"), ridge=0, scale=False).fit(
        read(frame, subject=subject)
    )
    design = np.column_stack([np.eye(9)[frame["number"]][:, 1:], frame["z"]])
    ability = abilities(fit).to_numpy()
    beta = np.append(ability[1:] - ability[0], column(fit)["z"])
    assert fit.n_obs == 40
    assert fit.loglik == pytest.approx(-losses(frame, design @ beta).sum(), abs=1e-8)

    def scores(beta):
        return jacobian(lambda at: losses(frame, design @ at), beta)

    assert np.abs(scores(beta).sum(axis=1)).max() < 1e-5
    inverse = np.linalg.inv(jacobian(lambda at: scores(at).sum(axis=1), beta))
    error = column(fit, "std_error")["z"].item()
    if subject is None:
        assert error == pytest.approx(np.sqrt(inverse[-1, -1]), rel=1e-4)
        return
    by_subject = (inverse @ scores(beta))[-1].reshape(10, 4).sum(axis=1)
    assert 1.0 < error / np.linalg.norm(by_subject) < 1.15  # raised for ten subjects' leverage


def test_the_worst_is_chosen_by_weakness_among_the_rest():
    frame = races(1, np.linspace(-1, 1, 7), 80, 4)
    frame = frame.assign(best=frame["place"] == 1, worst=frame["place"] == 4)
    fit = bt.Model(FREE, ridge=0).fit(
        bt.Comparisons.from_choices(frame, "contest", "item", "best", "worst")
    )
    item = frame.sort_values(["contest", "place"])["number"].to_numpy().reshape(80, 4)

    def loss(ability):
        eta = ability[item]
        return np.sum(logsumexp(eta, 1) - eta[:, 0] + logsumexp(-eta[:, 1:], 1) + eta[:, 3])

    best = minimize(loss, np.zeros(7), tol=1e-9)
    assert abilities(fit).to_numpy() == pytest.approx(best.x - best.x.mean(), abs=1e-5)
    assert fit.loglik == pytest.approx(-best.fun)
    assert (fit.n_obs, fit.ranking()["comparisons"].sum()) == (80, 320)


def test_large_problems_multiply_by_the_same_hessian(frame):
    fit = bt.Model(bt.Abilities(pool=True), bt.GlobalEffect("z")).fit(read(frame))
    problem, point, precision = (
        getattr(fit.fitter.model.base.fit, name) for name in ("problem", "point", "precision")
    )
    vector = np.append(np.cos(np.arange(problem.size - 1)), 0)
    dense = DenseHessian(problem, point.curvature, precision)
    solved = ItemwiseHessian(problem, point.curvature, precision).solve(vector, 1e-12)
    assert solved == pytest.approx(dense.solve(vector), abs=1e-9)
    moves = jacobian(lambda at: problem.predictors(at, problem.chain.softness)[0][:, 0], point.beta)
    expected = np.einsum("ji,jk,ki->i", moves, dense.covariance, moves)
    assert dense.row_variances()[:, 0] == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(
    ("terms", "n_items", "n_rows"),
    [
        ((bt.Order(), bt.Abilities()), 6, 200),
        ((bt.Abilities(),), 60, 300),
        ((bt.Abilities(),), 800, 5000),
        ((bt.Abilities(drift=True),), 20, 600),
    ],
)
def test_contests_of_two_are_the_binary_model(terms, n_items, n_rows):
    rng = np.random.default_rng(0)
    truth, (first, second) = rng.standard_normal(n_items), pairings(rng, n_rows, n_items)
    pairs = played(rng, first, second, truth[first] - truth[second], day=np.arange(n_rows) // 10)
    long = pairs.reset_index(names="contest").melt(["contest", "outcome", "day"], value_name="item")
    slot = 1 + (long["variable"] == "second")
    long = long.assign(slot=slot, place=np.where(slot == 1 + long["outcome"], 1, 2))
    data = bt.Comparisons.from_rankings(
        long, "contest", "item", "place", position="slot", time="day"
    )
    ours, binary = (bt.Model(*terms).fit(each) for each in (data, matches(pairs, time="day")))
    # Large and drifting fits settle within a looser tolerance, and draw part of their errors.
    is_dense = n_items < 700 and not terms[-1].drift
    assert column(ours).to_numpy() == pytest.approx(column(binary), abs=2e-4 if is_dense else 0.01)
    errors = column(ours, "std_error") / column(binary, "std_error")
    assert errors.to_numpy() == pytest.approx(1, abs=2e-4 if is_dense else 0.03)


@pytest.mark.parametrize("solver", ["newton", "proximal", "cvxpy"])
def test_a_fused_path_is_that_of_a_plain_statement(solver):
    frame = races(2, np.repeat([-0.5, 0.5], 3), 50, 4, slope=0.4)
    terms = bt.Abilities(fuse=True), bt.GlobalEffect("z", select=True)
    options = {"adaptive": False, "balance": False, "scale": False, "solver": solver}
    path = bt.Model(*terms, **options).path(read(frame), [20, 2, 0.7, 0.1])
    ranked, beta = frame.sort_values(["contest", "place"]), cp.Variable(7)
    eta = cp.reshape(
        beta[ranked["number"].to_numpy()] + beta[6] * ranked["z"].to_numpy(), (50, 4), "C"
    )
    loss = sum(cp.sum(cp.log_sum_exp(eta[:, k:], axis=1) - eta[:, k]) for k in range(3))
    one, other = np.triu_indices(6, 1)
    penalty = cp.norm1(beta[one] - beta[other]) + cp.abs(beta[6])
    for fit in path:
        objective = loss + 1e-4 * cp.sum_squares(beta) / 2 + fit.lam * penalty
        cp.Problem(cp.Minimize(objective), [cp.sum(beta[:6]) == 0]).solve(cp.CLARABEL)
        assert column(fit).to_numpy() == pytest.approx(beta.value, abs=1e-4)
    assert [abilities(fit).nunique() for fit in path][::3] == [1, 6]


def test_the_solvers_agree_on_ties_and_subject_effects(frame):
    terms = bt.Abilities(fuse=True), bt.SubjectEffect("x"), bt.ItemEffect("z")
    paths = [
        bt.Model(*terms, solver=solver).path(read(frame), bt.Grid(4))
        for solver in ("newton", "proximal", "cvxpy")
    ]
    assert not column(paths[0][0]).any()
    assert column(paths[0][1]).any()
    for one, other in pairwise(paths):
        for ours, theirs in zip(one, other, strict=True):
            assert column(ours).to_numpy() == pytest.approx(column(theirs), abs=1e-4)


def test_cross_validation_scores_whole_contests(frame):
    model, folds = bt.Model(bt.Abilities(fuse=True), adaptive=False), frame["contest"] % 2
    cv = model.cv(read(frame), [1.0, 0.2], folds)
    expected = 0.0
    for fold in (0, 1):
        ability = abilities(model.fit(read(frame[folds != fold]), 0.1)).to_numpy()
        expected += 2 * losses(frame[folds == fold], ability[frame["number"][folds == fold]]).sum()
    assert cv.metric == "deviance"
    assert cv.scores["mean"][1] == pytest.approx(expected / 40, abs=1e-5)
    with pytest.raises(bt.DataError, match="split contest"):
        model.cv(read(frame), folds=np.arange(len(frame)) % 3)
    with pytest.raises(bt.ModelError, match="no such score"):
        model.cv(read(frame), metric="rps")


def test_two_tiers_are_found():
    truth = np.repeat([0.0, 0.9], 6)
    model, n_exact = bt.Model(bt.Abilities(fuse=True)), 0
    for seed in range(5):
        found = abilities(model.cv(read(races(seed, truth, 600, 5)), folds=3, n_jobs=1).best)
        assert np.array_equal(found > 0, truth > 0)
        n_exact += found.nunique() == 2
    assert n_exact >= 4


@pytest.mark.parametrize("subject", [None, "who"])
def test_the_bootstrap_redraws_whole_contests(subject):
    data = read(races(4, np.linspace(-1, 1, 6), 200, 4), subject=subject)
    fit = bt.Model(FREE).fit(data)
    ratio = column(fit.bootstrap(150, n_jobs=1), "std_error") / column(fit, "std_error")
    assert ratio.mean() == pytest.approx(1, abs=0.08)


def test_a_count_is_so_many_contests(frame):
    twice = pd.concat([frame, frame.assign(contest=frame["contest"] + 100)])
    fits = [bt.Model(FREE).fit(data) for data in (read(twice), read(frame.assign(n=2), count="n"))]
    pd.testing.assert_frame_equal(*(fit.tidy() for fit in fits))


def test_an_entrant_who_is_always_last_is_unbounded():
    frame = races(5, np.array([0, 0.5, 1, -50]), 30, 3)
    fit = bt.Model(FREE).fit(read(frame))
    assert fit.unbounded == ("Ability of i0003",)
    others = bt.Model(FREE).fit(read(frame[frame["number"] < 3]))
    assert np.diff(abilities(fit))[:2] == pytest.approx(np.diff(abilities(others)), abs=0.05)


def test_one_large_race_needs_no_pairs():
    frame = races(6, np.zeros(10_000), 1, 10_000, slope=1.0)
    fit = bt.Model(bt.GlobalEffect("z"), scale=False).fit(read(frame))
    assert abs(column(fit)["z"].item() - 1) < 3 * column(fit, "std_error")["z"].item() < 0.05
    fit = bt.Model(bt.Abilities()).fit(read(frame))
    assert fit.spreads()["spread"].item() == 1 and has_note(fit, "no scale")
    ranking = fit.ranking()
    assert ranking["item"].tolist()[::500] == frame.sort_values("place")["item"].tolist()[::500]


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (bt.Model(FREE, family="davidson"), "likelihood of their own"),
        (bt.GoalModel(), "likelihood of their own"),
        (bt.Model(FREE, link="probit"), "only the logit"),
        (bt.Model(bt.Order(per_item=True, split=True, fuse=False)), "no one rival"),
        (bt.Model(FREE, bt.GlobalEffect("z")), "never differs"),
    ],
)
def test_what_has_no_meaning_is_refused(frame, model, words):
    with pytest.raises(bt.ModelError, match=words):
        model.fit(read(frame.assign(z=frame["x"]), position="slot"))


def test_the_spread_of_thin_rankings_is_not_understated():
    spreads, held = [], []
    for seed in range(4):
        truth = np.random.default_rng([seed, 1]).standard_normal(1500)
        fit = bt.Model(bt.Abilities()).fit(read(races(seed, truth, 1500, 5)))
        table = fit.ranking()
        truth = pd.Series(truth[table["item"].str[1:].astype(int)] - truth.mean())
        spreads.append(fit.spreads()["spread"].item() / truth.std())
        held.append(truth.between(table["lower"], table["upper"]).mean())
    assert np.mean(spreads) == pytest.approx(1, abs=0.05)
    assert 0.94 < np.mean(held) < 0.96


def test_equal_items_with_subjects_fuse_into_one():
    data = read(races(0, np.zeros(4), 60, 3), subject="who")
    assert not abilities(bt.Model(bt.Abilities(fuse=True)).cv(data, folds=3).best).any()


@pytest.mark.parametrize("size", [2, 3])
def test_large_ties_come_with_a_note(size):
    frame = races(0, np.zeros(8), 10, 8)
    fit = bt.Model(FREE).fit(read(frame.assign(place=np.ceil(frame["place"] / size))))
    assert has_note(fit, "Efron") == (size == 3)


def test_in_large_fields_that_repeat_all_have_met():
    fit = bt.Model(bt.Abilities()).fit(read(races(0, np.linspace(-1, 1, 150), 120, 150)))
    assert fit.info.schedule is None
