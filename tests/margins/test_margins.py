"""The normal model of margins, against least squares and cvxpy."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import btlasso as bt

from .leagues import design, games, least_squares, read

FRAME = games()
DATA = read(FRAME, time="day")
PLAIN = bt.Model(bt.Order(), bt.Abilities(pool=False), family="normal")
FUSED = bt.Model(bt.Order(), bt.Abilities(fuse=True), family="normal")


@pytest.mark.parametrize("frame", [FRAME, games(1, 4, 9), games(2, spread=5000)])
def test_a_plain_fit_is_least_squares(frame):
    x, y = design(frame), frame["lead"].to_numpy()
    beta, covariance, deviation, df = least_squares(x, y)
    fit = PLAIN.fit(read(frame))
    table, error = fit.tidy(), np.sqrt(covariance.diagonal())
    assert_allclose(table["estimate"], beta, atol=1e-5)
    assert_allclose(table["std_error"], error, rtol=1e-6)
    assert_allclose(table["upper"] - table["estimate"], stats.t.ppf(0.975, df) * error, rtol=1e-6)
    assert_allclose(table["p_value"], 2 * stats.t.sf(abs(beta) / error, df), atol=1e-6)
    bounds = deviation * np.sqrt(df / stats.chi2.ppf([0.975, 0.025], df))
    assert_allclose(fit.spreads().set_index("term").loc["Margin"], [deviation, *bounds])
    residual = y - x @ beta
    assert fit.loglik == pytest.approx(stats.norm.logpdf(residual, 0, residual.std()).sum())
    assert fit.df == len(y) - df + 1
    assert_allclose(fit.residuals()["residual"], residual / deviation, atol=1e-5)


def test_nested_fits_get_the_f_test():
    x, y = design(FRAME), FRAME["lead"].to_numpy()
    (*_, small, small_df), (*_, large, df) = least_squares(x[:, :1], y), least_squares(x, y)
    f = (small**2 * small_df - large**2 * df) / (small_df - df) / large**2
    found = PLAIN.fit(DATA).likelihood_ratio(bt.Model(bt.Order(), family="normal").fit(DATA))
    assert found["p_value"] == pytest.approx(stats.f.sf(f, small_df - df, df))


def test_line_ups_are_least_squares_too():
    rng = np.random.default_rng(0)
    players = rng.permuted(np.tile(np.arange(9), (60, 1)), axis=1)[:, :4]
    x = np.array([1, 1, -1, -1]) @ np.eye(9)[players]
    frame = pd.DataFrame(players, columns=list("abcd")).assign(y=rng.normal(x @ np.arange(9), 5))
    data = bt.Comparisons.from_matches(frame, ["a", "b"], ["c", "d"], margin="y")
    table = bt.Model(bt.Abilities(pool=False), family="normal").fit(data).tidy()
    beta, covariance, *_ = least_squares(x, frame["y"].to_numpy())
    assert_allclose(table["estimate"], beta, atol=1e-5)
    assert_allclose(table["std_error"], np.sqrt(covariance.diagonal()), rtol=1e-5)


def test_a_count_is_a_repeated_row():
    counted = read(FRAME.assign(n=1 + FRAME.index % 2), count="n")
    repeated = read(pd.concat([FRAME, FRAME[1::2]], ignore_index=True))
    pd.testing.assert_frame_equal(PLAIN.fit(counted).tidy(), PLAIN.fit(repeated).tidy())


def test_a_learnt_prior_is_the_mixed_model_at_its_own_variances():
    fit = bt.Model(bt.Order(), bt.Abilities(pool=True, pairing="adaptive"), family="normal").fit(
        DATA
    )
    spread, deviation = fit.spreads()["spread"]
    x, y = design(FRAME), FRAME["lead"].to_numpy()
    inverse = np.linalg.inv(x.T @ x + np.diag([0] + 8 * [deviation**2 / spread**2]))
    beta, fitted_df = inverse @ x.T @ y, np.trace(inverse @ x.T @ x)
    assert_allclose(fit.tidy()["estimate"], beta, atol=0.01)
    restricted = np.sum((y - x @ beta) ** 2) / (len(y) - fitted_df)
    assert deviation == pytest.approx(np.sqrt(restricted), rel=0.005)


def test_chances_are_the_prediction_intervals_of_least_squares():
    x, y = design(FRAME), FRAME["lead"].to_numpy()
    beta, covariance, deviation, df = least_squares(x, y)
    of_mean = np.sqrt((x @ covariance * x).sum(axis=1))
    law, fit = stats.t(df, x @ beta, np.hypot(deviation, of_mean)), PLAIN.fit(DATA)
    margin = fit.predict(DATA, "margin", level=0.9)
    assert_allclose(margin["margin_upper"], x @ beta + stats.t.ppf(0.95, df) * of_mean, atol=1e-5)
    half, whole, quarter = (fit.predict(DATA, "handicap", line=at) for at in (-6.5, -7, -6.75))
    assert list(half) == ["win", "loss"]
    assert_allclose(half["win"], law.sf(6.5), atol=1e-6)
    assert_allclose(whole["push"], law.cdf(7.5) - law.cdf(6.5), atol=1e-6)
    assert_allclose(quarter["win"], (half["win"] + whole["win"]) / 2)
    assert_allclose(fit.predict(DATA, "handicap"), fit.predict(DATA))
    assert fit.predict(DATA)["draw"].mean() == pytest.approx((y == 0).mean(), rel=0.1)


def test_a_sport_without_draws_is_forecast_none():
    fit = PLAIN.fit(read(FRAME.query("lead != 0")))
    chances = fit.predict(DATA, level=0.95)
    assert (chances["draw"] == 0).all()
    assert_allclose(chances["win"] + chances["loss"], 1)
    assert_allclose(fit.predict(DATA, "handicap", line=-0.5)["win"], chances["win"])


def test_elo_and_chances_of_being_chosen_follow_the_deviation():
    fit = PLAIN.fit(read(FRAME.query("lead != 0")))
    deviation, points = fit.spreads()["spread"].iloc[-1], fit.ranking()["strength"]
    jod = points / deviation / stats.norm.ppf(0.75)
    assert_allclose(fit.ranking(scale="elo")["strength"], 1000 + 400 * np.log10(3) * jod)
    gaps, chances = (fit.contrasts(reference="T00", scale=s) for s in ("logit", "probability"))
    assert_allclose(chances["estimate"], 0.36 * gaps["estimate"] / deviation, rtol=0.15)
    assert_allclose(chances["std_error"], 0.36 * gaps["std_error"] / deviation, rtol=0.15)


MODELS = {
    "plain": [bt.Order(), bt.Abilities(), bt.GlobalEffect("Rest")],
    "pooled": [bt.Order(), bt.Abilities(pool=True), bt.ItemEffect("Rest", pool=True)],
    "drift": [bt.Order(), bt.Abilities(drift=True)],
    "fused": [bt.Order(), bt.Abilities(fuse=True), bt.ItemEffect("Rest")],
}


@pytest.mark.parametrize("name", MODELS)
def test_nothing_depends_on_the_unit(name, tmp_path):
    model = bt.Model(*MODELS[name], family="normal").tuned(
        **({"folds": 3} if name == "fused" else {})
    )

    def answers(unit):
        data = read(FRAME, unit, time="day", subject="referee" if name == "plain" else None)
        model.fit(data).save(tmp_path / "fit.json")
        fit = bt.load(tmp_path / "fit.json")
        sizes = ["estimate", "std_error", "lower", "upper"]
        found = [
            fit.tidy()[sizes] / unit,
            fit.spreads().drop(columns="term") / unit,
            fit.tests()["p_value"],
            fit.ranking(scale="elo").drop(columns=["item"]),
            fit.predict(data[:9], level=0.9),
            fit.predict(data[:9], "handicap", line=-3 * unit),
            fit.misfit(data=data)["infit"],
            [fit.loglik + len(data) * np.log(unit), fit.df, fit.lam, fit.reliability],
        ]
        if name == "plain":
            found.append(fit.simulate(data[-20:], data[:-20], 50).drop(columns="item"))
        if name != "drift":
            found.append(fit.bootstrap(4, n_jobs=1, data=data).tidy()[sizes] / unit)
        return np.concatenate([np.ravel(each) for each in found])

    assert_allclose(answers(1e6 / 7), answers(1e-5), rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("solver", ["newton", "proximal", "cvxpy"])
def test_a_fused_path_minimises_the_stated_objective(solver):
    import cvxpy as cp

    path = bt.Model(*FUSED.spec.terms, family="normal", adaptive=False, solver=solver).path(
        DATA, bt.Grid(5)
    )
    x, y, (one, other) = design(FRAME), FRAME["lead"].to_numpy(), np.triu_indices(8, 1)
    deviation, size = path[0].spreads()["spread"].iloc[-1], np.sqrt(np.mean(y**2))
    assert len(path[0].effects()) == 2 < len(path[1].effects())
    for fit in path:
        beta = cp.Variable(9)
        penalty = 7 / len(one) * cp.norm1(beta[1 + one] - beta[1 + other]) / size
        objective = cp.sum_squares(y - x @ beta) / (2 * deviation**2) + fit.lam * penalty
        problem = cp.Problem(cp.Minimize(objective), [cp.sum(beta[1:]) == 0])
        best = problem.solve(cp.CLARABEL, tol_gap_abs=1e-12, tol_gap_rel=1e-12)
        assert_allclose(fit.tidy(std_errors=False)["estimate"], beta.value, atol=1e-4)
        assert fit.objective == pytest.approx(best)


@pytest.mark.parametrize("gap", [12, 3000])
def test_cross_validation_finds_two_tiers(gap):
    data = read(games(3, n_games=240, strength=[gap] * 4 + [0] * 4))
    cv = FUSED.cv(data, folds=4, n_jobs=1)
    tiers = cv.best.effects().query("term == 'Ability'")
    assert tiers["items"].tolist() == [("T00", "T01", "T02", "T03"), ("T04", "T05", "T06", "T07")]
    assert -np.diff(tiers["estimate"]) == pytest.approx(gap, abs=3)
    assert cv.best.spreads()["spread"].iloc[-1] == pytest.approx(12.3, rel=0.1)
    pd.testing.assert_frame_equal(cv.path[cv.chosen].refit(prune=True).tidy(), cv.best.tidy())


def test_margins_without_noise_are_recovered():
    first, second = (FRAME[side].str[1:].astype(int) for side in ("first", "second"))
    fit = bt.Model(bt.Abilities(), family="normal").fit(read(FRAME.assign(lead=first - second)))
    assert_allclose(fit.tidy()["estimate"], np.arange(8) - 3.5, atol=1e-6)
    cv = FUSED.cv(read(FRAME.assign(lead=first // 3 - second // 3)), folds=3, n_jobs=1)
    assert_allclose(np.diff(cv.best.effects()["estimate"][1:]), [-1, -1], atol=1e-6)


def test_scores_imply_the_margin_and_parts_of_both_kinds_join():
    mixed = bt.concat([read(FRAME[:50], scores=True), read(FRAME[50:])])
    pd.testing.assert_frame_equal(PLAIN.fit(mixed).tidy(), PLAIN.fit(DATA).tidy())
    difference = read(FRAME, scores=True).standings()["difference"]
    assert DATA.standings()["difference"].equals(difference)
    assert DATA[5:].to_frame()["margin"].equals(FRAME["lead"][5:])


def test_a_row_without_a_margin_is_left_out():
    frame = FRAME.assign(won=np.sign(FRAME["lead"]), lead=FRAME["lead"].mask(FRAME.index < 3))
    fit = PLAIN.fit(read(frame, outcome="won", levels=[1, 0, -1]))
    assert (fit.n_obs, fit.notes) == (117, ("Left out 3 rows with missing values.",))


def test_margins_forecast_better_than_wins():
    models = {"wins": bt.Model(*PLAIN.spec.terms), "margins": PLAIN}
    board = bt.compare(models, read(games(4, 12, 150)), n_jobs=1).tidy().set_index("model")
    assert board.loc["margins", "log_loss"] < board.loc["wins", "log_loss"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: PLAIN.fit(replace(DATA, margin=None)), "margin= or scores="),
        (lambda: PLAIN.fit(read(FRAME.assign(lead=0))), "all margins are 0"),
        (lambda: PLAIN.fit(read(FRAME, 1e200)), "another unit"),
        (lambda: PLAIN.fit(DATA[:3]), "exactly.*pool=True"),
        (lambda: PLAIN.fit(DATA).goodness(), "cannot test"),
        (lambda: PLAIN.fit(DATA).predict(DATA, line=3), "kind='handicap'"),
        (lambda: bt.Model(bt.Abilities()).fit(DATA).predict(DATA, "margin"), "family='normal'"),
        (lambda: bt.Model(bt.Abilities(), family="normal", link="probit"), "no link"),
        (lambda: bt.GoalModel("normal").fit(DATA), "no scores"),
        (lambda: read(FRAME, scores=True, margin="lead"), "imply the margin"),
        (lambda: bt.Comparisons.from_matches(FRAME, margins="lead"), "margin='lead'"),
        (lambda: bt.Comparisons.from_matches(FRAME, margin=["x", "y"]), "one column"),
        (lambda: bt.compare({"a": PLAIN}, read(FRAME, margins=[3]), n_jobs=1), "as a draw"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(bt.BTLassoError, match=message):
        call()


def test_a_model_of_wins_says_that_it_leaves_the_margin_aside():
    games = {"first": list("abcabc"), "second": list("bcacab"), "by": [3, -2, 5, 1, 4, -1]}
    data = bt.Comparisons.from_matches(games, margin="by")
    for family, is_said in [("cumulative", True), ("normal", False)]:
        notes = bt.Model(bt.Abilities(), family=family).fit(data).notes
        assert any("only who won" in note for note in notes) == is_said


def test_that_is_also_said_where_other_rows_have_scores():
    games = {
        "first": list("abc"),
        "second": list("bca"),
        "by": [3, -2, 5],
        "x": [1, 0, 2],
        "y": [0, 1, 2],
    }
    scored = bt.Comparisons.from_matches(games, scores=("x", "y"))
    data = bt.concat([scored, bt.Comparisons.from_matches(games, margin="by")])
    assert any("only who won" in note for note in bt.Model(bt.Abilities()).fit(data).notes)
