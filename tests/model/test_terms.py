"""Links and terms against scipy, and against the same columns built by hand."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy.optimize import minimize
from scipy.stats import norm

import btlasso as bt

from .common import (
    EVERY_TERM,
    abilities,
    column,
    estimates,
    matches,
    pairings,
    played,
    random_frame,
    read,
    read_varied,
    varied_frame,
)


@pytest.mark.parametrize("solver", ["newton", "proximal"])
@pytest.mark.parametrize(("family", "n_levels"), [("cumulative", 3), ("binary", 2)])
def test_probit_is_the_maximum_that_scipy_finds(solver, family, n_levels):
    frame = random_frame(0, 300, 4, n_levels)
    first, second = (frame[side].str[-1].astype(int) for side in ("first", "second"))

    def chances(free):
        ability = np.array([*free[2:], -free[2:].sum()])
        cuts = [-np.inf, *([free[0], -free[0]] if n_levels == 3 else [0]), np.inf]
        return np.diff(norm.cdf(cuts + (free[1] + ability[first] - ability[second])[:, None]))

    def loss(free):
        return -np.log(chances(free)[frame.index, frame["outcome"]].clip(1e-300)).sum()

    best = minimize(loss, [-0.5, 0, 0, 0, 0], method="SLSQP", tol=1e-12)
    options = {"family": family, "link": "probit", "solver": solver, "ridge": 0}
    fit = bt.Model(bt.Order(), bt.Abilities(), **options).fit(read(frame, n_levels))
    assert fit.loglik == pytest.approx(-best.fun, abs=1e-6)
    assert fit.predict(frame).to_numpy() == pytest.approx(chances(best.x), abs=1e-4)


def test_the_solvers_agree_on_a_probit_path():
    data = read(random_frame(1))
    newton, proximal = (
        bt.Model(*EVERY_TERM, link="probit", solver=solver).path(data, bt.Grid(5))
        for solver in ("newton", "proximal")
    )
    assert_frame_equal(estimates(proximal), estimates(newton), rtol=0, atol=1e-3)


def test_closed_doors_change_the_home_advantage():
    rng = np.random.default_rng(0)
    first, second = pairings(rng, 3000, 6)
    closed, neutral = rng.random((2, 3000)) < 0.3
    frame = played(rng, first, second, ~neutral * (0.8 - 0.7 * closed), closed=closed, away=neutral)
    data = matches(frame, covariates={"closed": "closed"}, neutral="away")
    fit = bt.Model(bt.Order(), bt.OrderEffect("closed")).fit(data)
    won = (frame["outcome"] == 0)[~neutral].groupby(frame["closed"]).mean()
    expected = np.log(won / (1 - won))
    assert fit.tidy()["per_unit"].cumsum().tolist() == pytest.approx(expected.tolist(), abs=1e-4)
    assert (fit.predict(frame[neutral], "eta") == 0).all(axis=None)


@pytest.mark.parametrize("name", ["kind", "hand"])
@pytest.mark.parametrize("order", [(bt.Order(),), (bt.Order(per_item=True, fuse=False),)], ids=repr)
def test_each_value_of_a_category_gets_its_own_order_effect(name, order):
    frame = varied_frame(0)
    dummies = pd.get_dummies(frame[name], prefix="is", drop_first=True, dtype=float)
    by_hand = read(frame.join(dummies), covariates={key: key for key in dummies})
    expected = bt.Model(*order, bt.Abilities(), bt.OrderEffect(*dummies)).fit(by_hand)
    fit = bt.Model(*order, bt.Abilities(), bt.OrderEffect(name)).fit(read_varied(frame))
    assert (fit.loglik, fit.df) == pytest.approx((expected.loglik, expected.df))


def test_a_number_can_stand_for_a_column():
    frame = random_frame(1).eval("difference = g1 - g2")
    model = bt.Model(bt.Abilities(), bt.GlobalEffect("g"))
    found, expected = (
        model.fit(read(frame, covariates={"g": ("difference", 0)})),
        model.fit(read(frame)),
    )
    for name in ("per_unit", "per_unit_std_error"):
        assert column(found, name).tolist() == pytest.approx(column(expected, name).tolist(), 1e-4)
    assert_frame_equal(found.ranking(), expected.ranking(), atol=1e-5)
    assert_frame_equal(found.predict(frame), expected.predict(frame), atol=1e-5)


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"on": "item02"}, "x:item02"),
        ({"on": ["item00", "item03"]}, "x:item00+item03"),
        ({"through": "size"}, "x:size"),
    ],
)
def test_a_subject_effect_on_some_items_is_a_product_of_columns(options, name):
    frame = varied_frame(1)
    part = pd.Series(np.arange(6.0) ** 2, sorted(set(frame["first"])))
    if "on" in options:
        part[:] = part.index.isin(np.atleast_1d(options["on"])) * 1.0
    centred = frame["x"] - frame["x"].mean()
    frame["g1"], frame["g2"] = (centred * frame[side].map(part) for side in ("first", "second"))
    data = read_varied(frame)
    expected = bt.Model(bt.Abilities(), bt.GlobalEffect("g")).fit(data)
    fit = bt.Model(bt.Abilities(), bt.SubjectEffect("x", **options)).fit(data)
    shown = ["per_unit", "per_unit_std_error", "p_value"]
    assert_frame_equal(fit.tidy()[shown], expected.tidy()[shown], atol=1e-5)
    assert_frame_equal(fit.predict(frame[:3]), expected.predict(frame[:3]), atol=1e-5)

    strength = abilities(fit) + column(fit, "per_unit")[name, ""] * (60 - frame["x"].mean()) * part
    found = fit.ranking(at={"x": 60}).set_index("item")["strength"].sort_index()
    assert np.diff(found) == pytest.approx(np.diff(strength))


def test_items_that_are_numbers_can_be_named_as_such():
    frame = random_frame(0)
    numbered = frame.replace({f"item0{number}": number for number in range(5)})
    by_name, by_number = (
        bt.Model(bt.Abilities(), bt.SubjectEffect("x", on=item)).fit(read(rows))
        for rows, item in [(frame, "item03"), (numbered, 3)]
    )
    assert by_number.loglik == pytest.approx(by_name.loglik)


def test_indicators_pick_the_value_that_an_effect_belongs_to():
    data, terms = read_varied(varied_frame(2)), (bt.Abilities(), bt.SubjectEffect("hand"))
    rarer, chosen = (
        bt.Model(*terms, indicators=indicators).fit(data, 0.01)
        for indicators in (None, {"hand": "R"})
    )
    assert column(rarer)["hand=l"].any()
    assert column(chosen)["hand=r"].to_numpy() == pytest.approx(-column(rarer)["hand=l"], abs=1e-6)
    assert_frame_equal(chosen.ranking(at={"hand": "l"}), rarer.ranking(at={"hand": "l"}), atol=1e-6)


def test_a_fused_category_of_many_values_runs_from_no_effect_to_a_fit_for_each():
    frame = varied_frame(3, 2000, 3, 2)
    data, plain = read_varied(frame, 2), bt.Model(bt.Abilities())
    path = bt.Model(bt.Abilities(), bt.SubjectEffect("many")).path(data, bt.Grid(6, minimum=0))
    apart = {value: plain.fit(read(rows, 2)) for value, rows in frame.groupby("many")}
    assert (path[0].loglik, path[0].df) == pytest.approx((plain.fit(data).loglik, 2))
    assert path[-1].loglik == pytest.approx(sum(fit.loglik for fit in apart.values()))
    assert path[-1].df == 2 * 14
    found = path[-1].contrast("item00", "item01", at={"many": "c"})
    assert found.to_numpy() == pytest.approx(apart["c"].contrast("item00", "item01"), abs=1e-3)


def test_a_fused_category_of_many_values_finds_the_one_that_matters():
    rng = np.random.default_rng(0)
    first, second = pairings(rng, 4000, 4)
    topic = rng.choice(list("abcdefghijkl"), 4000)
    eta = 2.0 * (topic == "e") * ((first == 0) * 1 - (second == 0))
    data = matches(played(rng, first, second, eta, topic=topic), covariates={"topic": "topic"})
    model = bt.Model(bt.Abilities(), bt.SubjectEffect("topic"))
    best = model.cv(data, bt.Grid(10), 3, n_jobs=1).best
    effects = best.effects().query("term != 'Ability' and structure != 'excluded'")
    assert set(effects["term"]) == {"topic=e"}
    assert effects["items"].tolist() == [("i0000",), ("i0001", "i0002", "i0003")]


def test_a_boolean_covariate_may_come_back_as_text():
    rng = np.random.default_rng(0)
    winner, loser = np.array([rng.permutation(list("abcd"))[:2] for _ in range(200)]).T
    frame = pd.DataFrame({"winner": winner, "loser": loser, "indoors": rng.random(200) < 0.5})
    data = bt.Comparisons.from_wins(frame, covariates=["indoors"])
    fit = bt.Model(bt.Abilities(), bt.SubjectEffect("indoors")).fit(data, 0.01)
    typed = frame.assign(indoors=frame["indoors"].map({True: "TRUE", False: "False"}))
    assert fit.predict(typed).equals(fit.predict(frame))


def test_a_covariate_from_the_default_seed_absorbs_no_other_term():
    rng = np.random.default_rng(0)
    x, (u, v) = rng.random(400), rng.standard_normal((2, 400))
    rows = {"first": "A", "second": "B", "outcome": 1 * (2 * (u - v) < rng.logistic(size=400))}
    data = matches(rows | {"x": x, "u": u, "v": v}, covariates={"x": "x", "z": ("u", "v")})
    fit = bt.Model(bt.Order(), bt.OrderEffect("x"), bt.GlobalEffect("z", select=True)).fit(
        data, 0.1
    )
    assert fit.tidy().set_index("term")["estimate"]["z"] > 1
