"""Tie effects, discrimination and the table of judges."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from pytest import approx
from scipy import optimize, special

import btlasso as bt
from benchmarks.judges import habits_of, panel, read, trust
from btlasso.fitting.smooth import Start, fit_tied

VOTES, ABILITY, TRUTH = panel(0, n_items=8, n_judges=10, n_each=150, habits=0.6)
VOTES["x"] = np.random.default_rng(0).standard_normal(len(VOTES))
VOTES["kind"] = np.where(VOTES["judge"] < 3, "lay", "expert")
DATA = read(VOTES, subject="judge", covariates=["x", "kind"])
POOLED = bt.Model(bt.Order(), bt.Abilities(), *habits_of("judge"))


@pytest.fixture(scope="module")
def fit():
    return POOLED.fit(DATA)


def chances(family, threshold, habit, eta):
    if family == "davidson":
        odds = np.column_stack([eta / 2, threshold + habit + 0 * eta, -eta / 2])
        return special.softmax(odds, axis=1)
    win, loss = (special.expit(threshold * np.exp(habit) + side * eta) for side in (1, -1))
    return np.column_stack([win, 1 - win - loss, loss])


@pytest.mark.parametrize("family", ["cumulative", "davidson"])
def test_global_effects_are_the_best_maximum_that_scipy_finds_from_any_start(family):
    x, lay = (VOTES["x"] - VOTES["x"].mean()).to_numpy(), (VOTES["kind"] == "lay").to_numpy()

    first, second, outcome = VOTES[["first", "second", "outcome"]].to_numpy().T

    def predicted(b):
        ability = np.append(b[6:], 0)
        gap = ability[first] - ability[second]
        eta = b[1] + gap * (1 + b[4] * x + b[5] * lay)
        return chances(family, b[0], b[2] * x + b[3] * lay, eta)

    def loss(b):
        return -np.log(predicted(b)[np.arange(len(x)), outcome].clip(1e-300)).sum()

    starts = np.random.default_rng(1).normal(0, 0.5, (2, 13))
    starts[:, 0] = -0.5
    best = min((optimize.minimize(loss, start) for start in starts), key=lambda found: found.fun)
    terms = bt.Order(), bt.Abilities(), bt.TieEffect("x", "kind"), bt.Discrimination("x", "kind")
    fit = bt.Model(*terms, family=family).fit(read(VOTES, covariates=["x", "kind"]))
    assert (fit.loglik, fit.df) == (approx(-best.fun, abs=1e-4), 13)
    effects = fit.tidy().set_index("term").iloc[-4:]
    assert effects["per_unit"].tolist() == approx(best.x[2:6], abs=1e-3)
    assert fit.predict(VOTES).to_numpy() == approx(predicted(best.x), abs=1e-3)
    points = predicted(best.x) @ [1, 0.5, 0]
    assert fit.residuals()["expected"].tolist() == approx(points, abs=1e-3)

    steps = 1e-3 * np.eye(13)
    values = np.array([[loss(best.x + a + b) - loss(best.x + a - b) for a in steps] for b in steps])
    values -= [[loss(best.x - a + b) - loss(best.x - a - b) for a in steps] for b in steps]
    errors = np.sqrt(np.linalg.inv(values / 4e-6).diagonal())
    assert effects["per_unit_std_error"].tolist() == approx(errors[2:6], rel=0.05)
    plain = bt.Model(*terms[:2], family=family).fit(read(VOTES, covariates=["x", "kind"]))
    assert fit.likelihood_ratio(plain)["df"] == 4


def test_bad_judges_are_flagged_and_leave_the_abilities_on_the_typical_scale():
    found = trust(range(6))
    assert found["ratio"] < 1.15 and found["no terms"] > 1.8 * found["error"]
    assert found["bad flagged"] >= 0.8 and found["others flagged"] <= 0.05
    assert 0.9 <= found["abilities covered"] <= 0.99


def test_equal_judges_cost_next_to_nothing():
    found = trust(range(4), bad=0.0)
    assert found["ratio"] < 1.03 and found["spread"] < 0.15 and found["others flagged"] == 0


def test_the_scale_does_not_drift_under_many_judges_of_few_votes():
    votes, _, _ = panel(0, n_judges=800, n_each=4, bad=0.0, unequal=0.6)
    plain, weighed = (
        bt.Model(bt.Abilities(), *more).fit(read(votes)).ranking()["strength"].std()
        for more in ([], [bt.Discrimination("judge", pool=True)])
    )
    assert 1 < weighed / plain < 1.2  # unequal judges blur the plain fit a little


def test_the_fit_does_not_depend_on_its_start(fit):
    design, rng = fit.fitter.design, np.random.default_rng(0)
    for _ in range(6):
        beta = rng.standard_normal(design.encoding.size)
        beta[0], beta[-1] = -0.5, 0.0
        start = Start(beta, design.pooling.hyperprior.start)
        found = fit_tied(design, design.tie, design.problem.weight, start, learn=True)
        assert fit.fitter.design.shown(found.beta) == approx(fit.estimate.beta, abs=5e-3)
    mirrored = POOLED.fit(read(VOTES.assign(outcome=2 - VOTES["outcome"])))
    assert POOLED.fit(DATA, start=mirrored).estimate.beta == approx(fit.estimate.beta, abs=1e-3)


@pytest.mark.parametrize("options", [{"pool": True}, {"fuse": True}])
def test_one_busy_judge_in_reverse_does_not_turn_the_ranking_round(options):
    votes, _, _ = panel(1, n_items=8, n_judges=25, n_each=60, bad=0.0)
    is_busy = votes["judge"] >= 8
    expected = bt.Model(bt.Abilities()).fit(read(votes[~is_busy])).estimate.beta[:8]
    votes.loc[is_busy, "outcome"] = 1 - votes["outcome"]
    data = read(votes.assign(judge=votes["judge"].clip(upper=8)))
    model = bt.Model(bt.Abilities(), bt.Discrimination("judge", **options))
    fit = model.tuned(lambdas=bt.Grid(6), folds=3).fit(data) if model.penalised else model.fit(data)
    assert fit.judges()["flag"].tolist() == ["reversed"] + [""] * 8
    assert fit.estimate.beta[:8] == approx(expected, abs=0.3)
    if model.penalised:  # with no path to lead there
        assert model.fit(data, 1.0).estimate.beta[:8] == approx(expected, abs=0.6)
    with pytest.raises(bt.ModelError, match=r"goes against most.*pool=True"):
        bt.Model(bt.Abilities(), bt.Discrimination("judge")).fit(data)


def test_weights_are_not_measured_from_a_judge_in_reverse():
    votes = pd.concat([VOTES, VOTES[VOTES["judge"] == 1][:5]], ignore_index=True)
    with pytest.raises(bt.ModelError, match=r"cannot be measured from it.*pool=True"):
        bt.Model(bt.Abilities(), bt.Discrimination("judge")).fit(read(votes))


def test_fusing_finds_the_groups_of_judges():
    votes, _, truth = panel(2, n_items=8, n_judges=12, n_each=300, bad=0.3, habits=0.0)
    shy = (votes["judge"] >= 9) & (votes["outcome"] == 1)
    votes.loc[shy, "outcome"] = 2 * np.random.default_rng(0).integers(2, size=shy.sum())
    terms = bt.TieEffect("judge", fuse=True), bt.Discrimination("judge", fuse=True)
    best = bt.Model(bt.Abilities(), *terms).cv(read(votes), bt.Grid(10), 3, n_jobs=1).best
    table = best.judges().assign(judge=lambda t: t["judge"].astype(int)).sort_values("judge")
    assert table["weight"].tolist() == approx(truth["weight"], abs=0.2)
    assert table["weight"].nunique() == 3 and table["weight"].median() == 1
    assert (table["tie_habit"] < 0.1).tolist() == [False] * 9 + [True] * 3
    assert best.df == 1 + 7 + 1 + 2


def test_a_weight_cannot_grow_to_evade_the_penalty_on_the_abilities():
    path = bt.Model(bt.Abilities(fuse=True), bt.Discrimination("x", "kind")).path(DATA, bt.Grid(8))
    weights = np.array([fit.estimate.beta[9:11] for fit in path])
    assert np.ptp(weights, axis=0).max() < 0.05 and not path[0].estimate.beta[1:9].any()
    assert path[1].estimate.beta[1:9].any()
    free = bt.Model(bt.Abilities(), bt.Discrimination("x", "kind")).fit(DATA)
    assert weights[-1] == approx(free.estimate.beta[9:11], abs=0.02)
    assert path[-1].loglik == approx(free.loglik, abs=0.5)


def test_a_few_judges_do_not_stretch_the_scale():
    votes, _, _ = panel(0, n_items=10, n_judges=2, n_each=400, bad=0.0)
    plain, weighed = (
        bt.Model(bt.Abilities(), *more).fit(read(votes)).estimate.beta[:10]
        for more in ([], [bt.Discrimination("judge", pool=True)])
    )
    assert weighed == approx(plain, abs=0.08)


def test_weights_fitted_to_noise_do_not_make_the_items_differ():
    p_values = []
    for seed in range(10):
        votes = panel(seed, n_items=10, n_judges=20, n_each=30)[0]
        votes["outcome"] = np.random.default_rng(seed).integers(2, size=len(votes))
        fit = bt.Model(bt.Abilities(), bt.Discrimination("judge", pool=True)).fit(read(votes))
        p_values.append(fit.tests()["p_value"][0])
    assert np.median(p_values) > 0.2


def test_judges_of_rankings_have_weights():
    rng, weight = np.random.default_rng(0), np.array([-1, 0, 1, 1, 1, 1, 1, 1])
    ability, contest = np.linspace(-1.5, 1.5, 10), np.arange(320).repeat(4)
    item = rng.random((320, 10)).argsort(axis=1)[:, :4].ravel()
    seen = weight[contest % 8] * ability[item] + rng.gumbel(size=len(item))
    place = (-seen).reshape(-1, 4).argsort(axis=1).argsort(axis=1).ravel() + 1
    frame = pd.DataFrame({"contest": contest, "item": item, "place": place, "judge": contest % 8})
    data = bt.Comparisons.from_rankings(frame, subject="judge")
    fit = bt.Model(bt.Abilities(), bt.Discrimination("judge", pool=True)).fit(data)
    judges = fit.judges()
    assert judges["weight"].tolist() == approx(weight, abs=0.35)
    assert judges["flag"][:3].tolist() == ["reversed", "random", ""]
    assert judges["comparisons"].tolist() == [40] * 8
    assert fit.estimate.beta[:10] == approx(ability, abs=0.4)
    by_hand = special.softmax(judges["weight"][0] * fit.estimate.beta[item[:4]])
    assert fit.predict(frame[:4], "first")["first"].tolist() == approx(by_hand, abs=0.02)
    with pytest.raises(bt.ModelError, match="has no ties to model"):
        bt.Model(bt.Abilities(), bt.TieEffect("judge", pool=True)).fit(data)


def test_both_fused_solvers_agree():
    terms = bt.Abilities(), bt.TieEffect("judge", fuse=True), bt.Discrimination("judge", fuse=True)
    one, other = (bt.Model(*terms, solver=s).fit(DATA, 1.0) for s in ("newton", "proximal"))
    assert one.estimate.beta == approx(other.estimate.beta, abs=1e-4)


def test_a_judge_who_always_picks_the_first_side_has_a_bias_and_no_weight():
    votes = VOTES.assign(outcome=VOTES["outcome"].mask(VOTES["judge"] == 9, 0))
    votes.loc[votes.index[votes["judge"] == 9][::8], "outcome"] = 2
    judge = POOLED.fit(read(votes)).judges().set_index("judge").loc["9"]
    assert judge["side_bias_lower"] > 1 and judge["flag"] == "random"


def test_predictions_use_each_judges_habits(fit):
    judges, strength = fit.judges().set_index("judge"), fit.ranking().set_index("item")["strength"]
    new = pd.DataFrame({"first": "0", "second": "1", "judge": judges.index}, judges.index)
    eta = judges["side_bias"] + judges["weight"] * (strength["0"] - strength["1"])
    assert fit.predict(new, "eta")["eta"].tolist() == approx(eta)
    expected = chances("cumulative", fit.estimate.beta[0], np.log(judges["tie_habit"]), eta)
    table = fit.predict(new, "outcomes", level=0.9)
    assert table[["win", "draw", "loss"]].to_numpy() == approx(expected, abs=0.015)
    assert (table["draw_lower"] < 0.9 * table["draw"]).all()
    assert fit.predict(new, "strength")["second"].tolist() == approx(
        judges["weight"] * strength["1"]
    )
    points = fit.simulate(new[:1], n=4000).set_index("item")["points"]["0"]
    assert points == approx(3 * table["win"].iloc[0] + table["draw"].iloc[0], abs=0.08)


def test_an_unknown_or_absent_judge_is_the_typical_one(fit):
    strength, order = fit.ranking().set_index("item")["strength"], fit.estimate.beta[1]
    new = pd.DataFrame({"first": ["0", "0"], "second": "1", "judge": ["stranger", None]})
    absent = new.drop(columns="judge")
    for rows in (new, absent, bt.Comparisons.from_wins(absent, "first", "second")):
        eta = fit.predict(rows, "eta", neutral=False)["eta"]
        assert eta.tolist() == approx([order + strength["0"] - strength["1"]] * 2)


def test_clustering_by_judge_does_not_count_a_judges_noise_twice(fit):
    unclustered = POOLED.fit(read(VOTES, covariates=["judge"], categorical=["judge"]))
    widths = (each.tidy().eval("upper - lower").tail(30) for each in (fit, unclustered))
    assert (next(widths) / next(widths)).median() == approx(1, abs=0.1)
    assert (fit.tests()["p_value"].tail(3) < 1e-3).all()


def test_misfit_numbers_unnamed_subjects_as_the_data_does():
    ratings = dict(zip("abc", np.random.default_rng(0).integers(1, 6, (3, 8)), strict=True))
    data = bt.Comparisons.from_ratings(ratings, items=list("abc"))[9:]
    table = bt.Model(bt.Abilities()).fit(data).misfit("subject")
    assert set(table["subject"]) == set(data.to_frame()["subject"]) == {3, 4, 5, 6, 7}


def test_misfit_ignores_the_habit_of_ties():
    votes, _, _ = panel(3, n_judges=40, n_each=100, bad=0.1, habits=0.0)
    rng = np.random.default_rng(0)
    habit = rng.uniform(0, 0.7, 40)
    votes.loc[rng.random(len(votes)) < habit[votes["judge"]], "outcome"] = 1
    votes.loc[votes["judge"] == 39, "outcome"] = 1
    table = bt.Model(bt.Abilities()).fit(read(votes)).misfit("subject")
    judge = table["subject"].astype(int)
    assert sorted(judge[:4]) == [0, 1, 2, 3] and np.isnan(table["infit"].iloc[-1])
    assert abs(np.corrcoef(table["infit"][4:-1], habit[judge[4:-1]])[0, 1]) < 0.4


def test_saving_the_report_and_the_figure(fit, tmp_path):
    fit.save(tmp_path / "fit.json")
    loaded = bt.load(tmp_path / "fit.json")
    assert_frame_equal(loaded.judges(), fit.judges())
    assert_frame_equal(loaded.predict(VOTES, level=0.9), fit.predict(DATA, level=0.9))
    assert fit.judges()["comparisons"].tolist() == [150] * 10
    assert loaded.spreads()["upper"].iloc[-1] < 0.6  # the bad judges do not count in it
    (section,) = (part for part in loaded.sections(figures=False) if part.title == "Judges")
    assert "at random: 0. In reverse: 1." in section.paragraphs[0]
    weights = fit.plot_judges().axes[2]
    assert weights.lines[1].get_xdata() == approx(fit.judges()["weight"])
    assert len(weights.collections[-1].get_offsets()) == 2


def test_compare_and_the_bootstrap(fit):
    models = {"plain": bt.Model(bt.Order(), bt.Abilities()), "judges": POOLED}
    board = bt.compare(models, DATA, bt.Folds(2), n_jobs=1)
    assert board.n_obs == len(DATA) and not any("explains" in note for note in board.notes)
    stack = bt.Stack(*models.values(), splits=bt.Folds(2)).fit(DATA)
    assert_frame_equal(stack.predict(VOTES[:3]), stack.predict(DATA[:3]))
    draws, own = fit.bootstrap(10, n_jobs=1).tidy(), fit.tidy()
    assert (draws["lower"] <= own["lower"]).all() and (draws["upper"] >= own["upper"]).all()


@pytest.mark.parametrize(
    ("terms", "options", "words"),
    [
        ([bt.TieEffect("x")], {"family": "binary"}, "has no ties to model; leave out TieEffect"),
        ([bt.Discrimination("x")], {"solver": "cvxpy"}, "not convex.*solver='newton'"),
        ([bt.Discrimination("x", pool=True)], {}, "holds numbers"),
    ],
)
def test_refusals(terms, options, words):
    with pytest.raises(bt.ModelError, match=words):
        bt.Model(bt.Abilities(), *terms, **options).fit(DATA)


def test_refusals_where_there_is_nothing_to_scale():
    with pytest.raises(bt.ModelError, match="no comparison ended in a tie"):
        bt.Model(bt.Abilities(), bt.TieEffect("x")).fit(DATA[DATA.outcome != 1])
    with pytest.raises(bt.ModelError, match="nothing to discriminate"):
        bt.Model(bt.Order(), bt.Discrimination("x")).fit(DATA)
    with pytest.raises(bt.ModelError, match="a goal model takes"):
        bt.GoalModel(terms=[bt.Discrimination("x")])
    with pytest.raises(bt.ModelError, match="no effect for each judge"):
        bt.Model(bt.Abilities()).fit(DATA).judges()
