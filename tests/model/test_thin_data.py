"""Thin and awkward data gives the right answer in fit, cv and bootstrap, or names the cause."""

import tracemalloc
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import root
from scipy.special import expit

import btlasso as bt
from benchmarks import sweep

from .common import (
    BASIC,
    EVERY_TERM,
    abilities,
    column,
    has_note,
    named,
    pairings,
    random_frame,
    read,
    records,
)

PLAIN, TIERS = bt.Model(bt.Abilities()), bt.Model(bt.Abilities(fuse=True))
UNPOOLED = bt.Model(bt.Abilities(pool=False))
TWO_LEAGUES = [("A", "B", 6), ("B", "C", 5), ("C", "A", 2), ("X", "Y", 9), ("Y", "X", 1)]
THIN = {
    "two items": [("A", "B", 7), ("B", "A", 3)],
    "cycle": [("A", "B", 1), ("B", "C", 1), ("C", "A", 1)],
    "unbeaten": [("A", "B", 4), ("B", "C", 3), ("C", "B", 2)],
    "unconnected": TWO_LEAGUES,
    "seen once": [("A", "B", 9), ("B", "A", 5), ("C", "A", 1)],
    "lopsided": [("A", "B", 1000), ("B", "A", 1), ("B", "C", 1000), ("C", "B", 1)],
}


@pytest.mark.parametrize("kind", THIN)
@pytest.mark.parametrize("model", [PLAIN, TIERS])
@pytest.mark.parametrize("metric", ["rps", "deviance"])
def test_thin_data_gives_finite_scores_and_intervals(kind, model, metric):
    cv = model.cv(records(*THIN[kind]), metric=metric)
    assert np.isfinite(cv.scores.to_numpy()).all()
    table = cv.best.bootstrap(40).tidy()
    assert (table["lower"] <= table["upper"]).all()
    assert table[["estimate", "lower", "upper"]].abs().max(axis=None) < 30


def test_a_cycle_gives_equal_abilities():
    data = records(*THIN["cycle"])
    assert PLAIN.fit(data).ranking()["rank"].tolist() == [1, 1, 1]
    assert TIERS.path(data).lambdas.tolist() == [0.0]


def test_an_item_that_only_ever_comes_second():
    frame = random_frame(0)
    frame = frame[frame["first"] != "item00"]
    model = bt.Model(bt.Order(per_item=True), bt.Abilities())
    cv = model.cv(read(frame))
    assert column(cv.path[0])["Order"].nunique() == 1
    assert column(cv.path[0])["Ability"].to_numpy() == pytest.approx(
        column(BASIC.fit(read(frame)))["Ability"].to_numpy(), abs=1e-3
    )
    assert has_note(model.fit(read(frame), lam=0), "Too few", "item00")


def test_an_unbeaten_item_gets_the_weak_prior():
    data = records(*THIN["unbeaten"])
    fit = UNPOOLED.fit(data)
    assert fit.unbounded == ("Ability of A",) and has_note(fit, "weak prior", "Ability of A")
    assert fit.contrast("B", "C")["estimate"] == pytest.approx(np.log(3 / 2), abs=1e-3)
    assert 1 < fit.contrast("A", "B")["estimate"] < 3
    assert not PLAIN.fit(records(*THIN["lopsided"])).notes


@pytest.mark.parametrize("n_wins", [2, 10, 100])
def test_a_loss_does_not_lift_an_item_above_an_unbeaten_one(n_wins):
    even = [(a, b, 50) for a in "CDEF" for b in "CDEF" if a != b]
    fit = PLAIN.fit(records(*even, ("A", "C", n_wins), ("B", "C", n_wins), ("C", "B", 1)))
    assert abilities(fit)["A"] > abilities(fit)["B"]


def test_beating_weak_items_does_not_lower_an_unbeaten_one():
    rows = [
        row
        for pair in pairwise(["best", "middle", "A"])
        for row in [(*pair, 90), (*pair[::-1], 10)]
    ]
    rows += [row for weak in "BCDEFGHI" for row in [("A", weak, 20), (weak, "A", 20)]]
    rows += [("new", "best", 1), *[("new", weak, 1) for weak in "BCDEFGHI"]]
    assert UNPOOLED.fit(records(*rows)).ranking()["item"][0] == "new"


def test_a_separating_covariate_is_named():
    frame = random_frame(1, n_levels=2)
    frame["g1"] = frame["g2"] + (0.5 - frame["outcome"]) * frame["z1"].abs()
    fit = bt.Model(bt.Abilities(), bt.GlobalEffect("g")).fit(read(frame, 2))
    assert "g" in fit.unbounded and 1 < column(fit)["g", ""] < 10


def test_a_path_that_ends_at_zero_says_what_is_unbounded_there():
    data = records(*THIN["unbeaten"])
    assert has_note(TIERS.path(data, bt.Grid(5, minimum=0)), "At λ = 0", "Ability of A")
    assert not TIERS.path(data).notes


def test_unconnected_groups_are_fitted_and_ranked_apart():
    fit = PLAIN.fit(records(*TWO_LEAGUES))
    assert has_note(fit, "2 unconnected groups", "X and Y")
    apart = [PLAIN.fit(records(*rows)).tidy() for rows in (TWO_LEAGUES[:3], TWO_LEAGUES[3:])]
    for name in ("estimate", "std_error"):
        assert fit.tidy()[name].tolist() == pytest.approx(pd.concat(apart)[name].tolist())
    ranks = fit.ranking()[["component", "rank"]].to_numpy().tolist()
    assert ranks == [[1, 1], [1, 2], [1, 3], [2, 1], [2, 2]]
    assert TIERS.path(records(*TWO_LEAGUES))[0].tidy()["group"].tolist() == [1, 1, 1, 2, 2]
    with pytest.raises(bt.ModelError, match="unconnected"):
        fit.contrast("A", "X")
    with pytest.raises(bt.DataError, match="unconnected"):
        fit.predict(pd.DataFrame({"winner": ["A"], "loser": ["X"]}))


@pytest.mark.parametrize("unused", [[2], [1, 3], [1, 2, 3]])
@pytest.mark.parametrize("solver", ["newton", "proximal", "cvxpy"])
def test_unused_inner_levels_keep_their_columns(unused, solver):
    frame = random_frame(2, 300)
    frame = frame[~frame["outcome"].isin(unused)]
    fit = bt.Model(*BASIC.spec.terms, solver=solver).fit(read(frame))
    chances = fit.predict(frame)
    assert list(chances) == list("01234") and (chances.iloc[:, unused] == 0).all(axis=None)
    shorter = frame.assign(outcome=frame["outcome"].rank(method="dense").astype(int) - 1)
    expected = BASIC.fit(read(shorter, 5 - len(unused))).predict(frame).to_numpy()
    assert np.delete(chances.to_numpy(), unused, axis=1) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("family", ["cumulative", "davidson"])
def test_a_level_seen_once_survives_folds_and_draws(family):
    frame = random_frame(3, n_levels=2)
    frame["outcome"] *= 2
    frame.loc[0, "outcome"] = 1
    cv = bt.Model(bt.Abilities(fuse=True), family=family).cv(read(frame, 3), metric="deviance")
    boot = cv.bootstrap(20, lambdas=bt.Grid(4), folds=3)
    assert np.isfinite(cv.scores["score"]).all() and boot.n_failed == 0
    assert 0 < cv.predict(frame).iloc[:, 1].mean() < 0.02


@pytest.mark.parametrize("only", [0, 1])
@pytest.mark.parametrize("family", ["cumulative", "davidson", "binary"])
def test_a_single_outcome_gives_valid_probabilities(only, family):
    frame = random_frame(3).assign(outcome=only)
    chances = bt.Model(bt.Abilities(), family=family).fit(read(frame, 3)).predict(frame)
    assert (chances >= 0).all(axis=None) and chances.sum(axis=1).to_numpy() == pytest.approx(1)
    if only == 1 and family != "binary":
        assert chances.iloc[:, 1].min() > 0.99


def test_an_unknown_item_is_refused_or_average():
    frame = random_frame(4)
    fit, new = BASIC.fit(read(frame)), frame.head(1).assign(first="iten03", second="item01")
    with pytest.raises(bt.DataError, match=r"iten03.*did you mean 'item03'"):
        fit.predict(new)
    expected = column(fit)["Home", ""] - column(fit)["Ability", "item01"]
    assert fit.predict(new, "eta", unknown="average")["eta"].item() == pytest.approx(expected)


def test_only_rows_that_lack_something_in_use_are_left_out():
    frame = random_frame(5).astype({"outcome": "Int64"})
    frame.loc[:4, "outcome"], frame.loc[10:12, "z1"], frame.loc[20:39, "x"] = pd.NA, np.nan, np.nan
    model = bt.Model(bt.Abilities(), bt.GlobalEffect("z"))
    fit = model.fit(read(frame))
    assert fit.n_obs == 142 and "Left out 8 rows" in fit.summary()
    assert fit.loglik == model.fit(read(frame.dropna(subset=["outcome", "z1"]))).loglik
    assert fit.predict(frame).isna().any(axis=1).to_numpy().nonzero()[0].tolist() == [10, 11, 12]


def test_a_row_for_each_side_of_a_match_is_refused():
    frame = random_frame(5)
    mirror = frame.assign(
        first=frame["second"], second=frame["first"], outcome=4 - frame["outcome"]
    )
    with pytest.raises(bt.DataError, match="from_sides"):
        read(pd.concat([frame, mirror]))
    assert not BASIC.fit(read(pd.concat([frame, frame.assign(outcome=mirror["outcome"])]))).notes


def test_figures_keep_unconnected_groups_apart():
    fit = PLAIN.fit(records(*TWO_LEAGUES))
    for result in (fit, fit.bootstrap(20)):
        assert [label.get_text() for label in result.plot().axes[0].get_yticklabels()] == [*"ABCXY"]


def test_a_summary_shows_no_rounding_error():
    summary = PLAIN.fit(records(*THIN["lopsided"])).summary()
    assert "e-" not in summary and "-0.000" not in summary


def test_terms_that_the_data_cannot_tell_apart_are_refused():
    frame = random_frame(6).assign(x=3.0)
    frame["g1"], frame["g2"] = (
        frame[side].str[-1].astype(int) ** 2 for side in ("first", "second")
    )
    data = read(frame, covariates={"twice": ("z1", "z2")})
    for terms, cause in [
        ((bt.SubjectEffect("x"),), "'x' is constant"),
        ((bt.GlobalEffect("g"),), r"cannot tell 'g' from 'Ability'.*Abilities\(fuse=True\)"),
        ((bt.GlobalEffect("z", "twice"),), "cannot tell 'twice' from 'z'"),
    ]:
        for run in (bt.Model(bt.Abilities(), *terms).path, bt.Model(bt.Abilities(), *terms).cv):
            with pytest.raises(bt.ModelError, match=cause):
                run(data)
    assert bt.Model(bt.Abilities(fuse=True), bt.GlobalEffect("g")).cv(data).lam > 0
    with pytest.raises(bt.ModelError, match="order term 'Home'"):
        BASIC.fit(records(*THIN["two items"]))


@pytest.mark.parametrize("solver", ["newton", "proximal"])
def test_a_lopsided_chain_reaches_the_optimum(solver):
    names = [f"item{number:02}" for number in range(12)]
    pairs = list(pairwise(names))
    data = records(*[(a, b, 1000) for a, b in pairs], *[(b, a, 1) for a, b in pairs])

    def gradient(beta):
        pull = 1001 * expit(-np.diff(beta)) - 1000
        return np.diff(pull, prepend=0, append=0) + 1e-4 * beta

    expected = root(gradient, -np.log(1000) * (np.arange(12) - 5.5), tol=1e-13).x
    found = column(bt.Model(bt.Abilities(pool=False), solver=solver).fit(data))
    assert found.to_numpy() == pytest.approx(expected, abs=1e-6 if solver == "newton" else 5e-3)


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_unscaled_covariates_of_any_size_converge(unit):
    frame = random_frame(7)
    model = bt.Model(bt.Abilities(), bt.GlobalEffect("g"), scale=False, ridge=0)
    expected = model.fit(read(frame))
    frame[["g1", "g2"]] *= unit
    found = model.fit(read(frame))
    assert found.loglik == pytest.approx(expected.loglik, abs=1e-7)
    assert column(found, "std_error")["g", ""] * unit == pytest.approx(
        column(expected, "std_error")["g", ""], rel=1e-5
    )


@pytest.mark.parametrize("weight", [1e-6, 0.37, 1e7])
def test_a_common_weight_changes_nothing(weight):
    frame = random_frame(8).assign(weight=weight)
    model = bt.Model(*EVERY_TERM)
    found, expected = model.fit(read(frame, weight="weight"), 0.5), model.fit(read(frame), 0.5)
    assert column(found).to_numpy() == pytest.approx(column(expected).to_numpy(), abs=1e-5)


def test_row_ids_as_fused_items_are_refused():
    frame = pd.DataFrame({"winner": np.arange(50_000), "loser": -1})
    with pytest.raises(bt.LimitError, match=r"50,001 items.*limit of 20,000"):
        TIERS.path(bt.Comparisons.from_wins(frame))


@pytest.mark.parametrize(
    ("term", "n_items", "n_rows", "n_values", "cause"),
    [
        (bt.SubjectEffect("topic", pool=True), 5000, 50_000, 5000, "coefficients, past the limit"),
        (bt.SubjectEffect("topic", fuse=False), 50, 1_500_000, 100, "MB, past the limit"),
        (bt.SubjectEffect("topic", pool=True), 5, 50_000, 4400, "item steps"),
    ],
)
def test_a_model_past_a_limit_is_refused_before_it_takes_memory(
    term, n_items, n_rows, n_values, cause
):
    rng = np.random.default_rng(0)
    winner = rng.integers(n_items, size=n_rows)
    loser = (winner + rng.integers(1, n_items, size=n_rows)) % n_items
    topic = pd.Series([f"topic {k}" for k in range(n_values)], dtype="category")
    topics = topic.array.take(rng.integers(n_values, size=n_rows))
    columns = {"winner": winner, "loser": loser, "topic": topics}
    data = bt.Comparisons.from_wins(pd.DataFrame(columns), covariates=["topic"])
    tracemalloc.start()
    try:
        with pytest.raises(bt.LimitError, match=cause):
            bt.Model(bt.Abilities(), term).fit(data)
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()


def test_a_model_past_a_limit_is_refused_before_its_schedule_is_studied(monkeypatch):
    monkeypatch.setattr("btlasso.design.design.decide", None)
    monkeypatch.setattr("btlasso.design.limits.MAX_MEGABYTES", 40)  # enough without a prior
    with pytest.raises(bt.LimitError, match="51 MB, past the limit"):
        bt.Model(bt.Abilities()).fit(sweep.games(4000, 60_000))


@pytest.mark.parametrize(
    "data_of",
    [
        lambda: sweep.games(1500, 3000),
        lambda: sweep.games(700, 800_000),
        lambda: sweep.races(300, 50, 300),
    ],
    ids=["pairs", "rows", "places"],
)
def test_cvxpy_refuses_more_than_it_can_hold(data_of):
    with pytest.raises(bt.LimitError, match=r"cvxpy would take about .* MB.*solver='newton'"):
        bt.Model(bt.Abilities(fuse=True), solver="cvxpy").path(data_of())


def test_many_items_are_fitted_without_standard_errors():
    rng = np.random.default_rng(0)
    winner = rng.integers(5200, size=150_000)
    loser = (winner + rng.integers(1, 5200, size=150_000)) % 5200
    fit = UNPOOLED.fit(bt.Comparisons.from_wins(pd.DataFrame({"winner": winner, "loser": loser})))
    ability = column(fit)["Ability"].rename(int).sort_index().to_numpy()
    upset = expit(ability[loser] - ability[winner])
    gradient = np.bincount(loser, upset) - np.bincount(winner, upset) + 1e-6 * ability
    assert np.abs(gradient).max() < 1e-6
    assert "std_error" not in fit.tidy() and has_note(fit, "No standard errors")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda data: TIERS.fit(data), "pass lam="),
        (lambda data: TIERS.fit(data, -1), "lam must be"),
        (lambda data: TIERS.path(data, []), "at least one λ"),
        (lambda data: TIERS.path(data, bt.Grid(minimum=1e9)), "not below λ_max"),
        (lambda data: TIERS.cv(data, folds=1), "folds must be"),
        (lambda data: TIERS.cv(data, folds=[1, 2]), "one label for each"),
        (lambda data: TIERS.cv(data, metric="RPS"), "'rps' and 'deviance'"),
        (lambda data: TIERS.cv(data, n_jobs="all"), "n_jobs"),
        (lambda data: PLAIN.fit(data.to_frame()), "not to a DataFrame"),
        (lambda data: PLAIN.fit(data).bootstrap(level=95), "between 0 and 1"),
        (lambda data: bt.Model(bt.Abilities, family="binary"), "takes terms"),
        (lambda data: bt.Model(bt.Abilities(), family="ordinal"), "'cumulative'"),
        (lambda data: bt.Model(bt.Order(name="x"), bt.SubjectEffect("x")), "share the name 'x'"),
        (lambda data: bt.Model(bt.ItemEffect("zz")).path(data), "did you mean 'z'"),
        (lambda data: bt.Model(bt.ItemEffect("x")).path(data), r"use SubjectEffect\('x'\)"),
        (lambda data: bt.Model(bt.ItemEffect("z"), norm="l2").path(data), "pass lambdas"),
    ],
)
def test_a_wrong_call_says_what_to_change(call, message):
    with pytest.raises(bt.BTLassoError, match=message):
        call(read(random_frame(0)))


def with_wealth():
    frame = random_frame(0)
    wealth = {f"item0{number}": number**2 for number in range(5)}
    frame = frame.assign(w1=frame["first"].map(wealth), w2=frame["second"].map(wealth))
    return read(frame, covariates={"wealth": ("w1", "w2")})


@pytest.mark.parametrize("solver", ["newton", "proximal", "cvxpy"])
@pytest.mark.parametrize("term", [bt.GlobalEffect("wealth", select=True), bt.ItemEffect("wealth")])
def test_a_penalised_term_that_free_abilities_absorb_is_removed(term, solver):
    data = with_wealth()
    expected = PLAIN.fit(data)
    for fit in bt.Model(bt.Abilities(), term, solver=solver).path(data, [1, 1e-6, 0]):
        assert not column(fit)["wealth"].any() and fit.df == expected.df
        assert column(fit)["Ability"].tolist() == pytest.approx(
            column(expected)["Ability"].tolist(), abs=1e-3
        )
        assert "removes it at every λ" in fit.notes[0]


def test_a_grid_may_not_reach_zero_where_only_the_penalty_tells_terms_apart():
    model = bt.Model(bt.Abilities(fuse=True), bt.GlobalEffect("wealth"))
    assert not model.path(with_wealth()).notes
    with pytest.raises(bt.ModelError, match="cannot tell 'wealth' from 'Ability'"):
        model.path(with_wealth(), bt.Grid(minimum=0))


def test_a_new_category_is_an_error_or_on_request_missing():
    frame = random_frame(0).assign(court=["clay", "grass"] * 75)
    model = bt.Model(bt.Abilities(), bt.SubjectEffect("court"))
    fit = model.fit(read(frame, covariates={"court": "court"}), 0.1)
    new = frame[:2].assign(court=["CLAY", "carpet"])
    with pytest.raises(bt.DataError, match="carpet"):
        fit.predict(new)
    found = fit.predict(new, unknown="average")
    assert found.iloc[0].equals(fit.predict(frame).iloc[0]) and found.iloc[1].isna().all()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("n_items", "n_rows"), [(3, 8), (20, 24)])
@pytest.mark.parametrize("term", [bt.Abilities(), bt.Abilities(pool=False)])
@pytest.mark.parametrize("link", ["logit", "probit"])
@pytest.mark.parametrize("option", ["count", "weight"])
def test_huge_counts_and_extreme_weights_converge(seed, n_items, n_rows, term, link, option):
    rng = np.random.default_rng(seed)
    first, second = pairings(rng, n_rows, n_items)
    sizes = {"count": rng.integers(1, 10**7, n_rows), "weight": 10 ** rng.uniform(-8, 8, n_rows)}
    level = rng.integers(5, size=n_rows)
    table = {"first": named(first), "second": named(second), "y": level, **sizes}
    data = bt.Comparisons.from_matches(table, outcome="y", levels=range(5), **{option: option})
    fit = bt.Model(term, link=link).fit(data)
    assert np.isfinite(fit.predict(data).to_numpy()).all() and "Ability" in fit.summary()
