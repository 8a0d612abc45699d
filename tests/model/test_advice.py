"""The advice of each error and note, followed as typed, ends in the right fit."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import btlasso as bt
from btlasso.design.limits import MAX_FUSED_ITEMS
from btlasso.errors import Option

from .common import abilities, column, named, random_frame, read, read_varied, records, varied_frame

FREE, FUSED = bt.Abilities(), bt.Abilities(fuse=True)


def advice(call):
    """The options that an error advises, as Python text."""
    with pytest.raises(bt.BTLassoError) as caught:
        call()
    return offered(caught.value.message)


def offered(message):
    return [str(part) for part in message.parts if isinstance(part, Option)]


def typed(text):
    return eval(text, {name: getattr(bt, name) for name in bt.__all__})


def keywords(text):
    return typed(f"dict({text})")


@pytest.fixture(scope="module")
def data():
    return read_varied(varied_frame(0))


@pytest.mark.parametrize("wrong", [bt.ItemEffect("x"), bt.SubjectEffect("g")])
def test_a_covariate_with_the_wrong_number_of_sides(data, wrong):
    one, other = map(typed, advice(lambda: bt.Model(FREE, wrong).fit(data, 0)))
    for term in (one, other):
        assert column(bt.Model(FREE, term).fit(data, 0))[wrong.names[0]].all()


def test_a_trait_beside_free_abilities(data):
    trait = bt.GlobalEffect("size")
    expected = bt.Model(FREE).fit(data).predict(data)
    pooled, fused = map(typed, advice(lambda: bt.Model(FREE, trait).fit(data)))
    for fit in (bt.Model(pooled, trait).fit(data), bt.Model(fused, trait).fit(data, 0.01)):
        assert_frame_equal(fit.predict(data), expected, atol=0.05)


def test_a_penalised_trait_that_the_abilities_absorb():
    frame = varied_frame(0, 600)
    ability = abilities(bt.Model(FREE).fit(read(frame)))
    frame["g1"], frame["g2"] = (frame[side].map(ability) for side in ("first", "second"))
    trait = bt.GlobalEffect("g", select=True)
    (text,) = offered(bt.Model(FREE, trait).fit(read(frame), 0.1).notes[0])
    fit = bt.Model(typed(text), trait).cv(read(frame), bt.Grid(5), 3).best
    assert column(fit, "per_unit")["g", ""] == pytest.approx(1, abs=0.1)


def test_a_trait_centred_by_item(data):
    model = bt.Model(bt.ItemEffect("size", center="item"))
    option = keywords(advice(lambda: model.fit(data, 0.1))[-1])
    assert column(bt.Model(bt.ItemEffect("size", **option)).fit(data, 0.01))["size"].any()


def test_numbers_that_are_ids():
    frame, model = varied_frame(0), bt.Model(FREE, bt.OrderEffect("judge", pool=True))
    (text,) = advice(lambda: model.fit(read(frame, covariates={"judge": "who"})))
    fit = model.fit(read(frame, covariates={"judge": "who"}, **keywords(text)))
    assert len(column(fit)["judge"]) == 30


@pytest.mark.parametrize(
    "term",
    [
        lambda **options: bt.SubjectEffect("one", **options),
        lambda **options: bt.OrderEffect("one", **options),
        lambda **options: bt.GlobalEffect("both", **options),
        lambda **options: bt.ItemEffect("both", **options),
        lambda **options: bt.ItemEffect("both", **{"center": "item"} | options),
        lambda **options: bt.SubjectEffect("one", on="item00", **options),
    ],
    ids=["subject", "order", "global", "item", "centred by item", "on"],
)
def test_too_many_values(term):
    frame = random_frame(0, 330, 3)
    frame["one"], frame["other"] = named(frame.index % 110), named(frame.index // 3)
    data = read(frame, covariates={"one": "one", "both": ("one", "other")})
    if options := keywords(", ".join(advice(lambda: bt.Model(FREE, term()).fit(data, 0)))):
        assert len(bt.Model(FREE, term(**options)).fit(data).spreads()) == 1
    else:
        assert term().center == "item" or term().on


@pytest.mark.parametrize(("term", "name"), [(bt.SubjectEffect, "x"), (bt.ItemEffect, "z")])
def test_drift_beside_a_penalty(data, term, name):
    (text,) = advice(lambda: bt.Model(bt.Abilities(drift=True), term(name)))
    fit = bt.Model(bt.Abilities(drift=True), term(name, **keywords(text))).fit(data)
    assert fit.spreads()["term"].tolist() == ["Ability", "Ability drift", name]


@pytest.mark.parametrize(
    "term",
    [
        lambda **options: bt.Order(**{"select": True} | options),
        lambda **options: bt.GlobalEffect("g", **{"select": True} | options),
    ],
    ids=["order", "global"],
)
def test_drift_beside_a_single_penalised_effect(data, term):
    (text,) = advice(lambda: bt.Model(bt.Abilities(drift=True), term()))
    assert bt.Model(bt.Abilities(drift=True), term(**keywords(text))).fit(data).df > 3


def test_constant_abilities_have_no_trajectories(data):
    (text,) = advice(bt.Model(FREE).fit(data).trajectories)
    assert bt.Model(typed(text)).fit(data).trajectories()["item"].nunique() == 6


def test_an_order_effect_to_split(data):
    option = keywords(advice(lambda: bt.Order(split=True))[-1])
    assert len(column(bt.Model(bt.Order(split=True, **option)).fit(data, 0))["Order"]) == 6


def test_probit_under_cvxpy(data):
    (text,) = advice(lambda: bt.Model(FREE, link="probit", solver="cvxpy"))
    probit = bt.Model(FREE, link="probit", **keywords(text)).fit(data)
    assert abilities(probit).std() / abilities(bt.Model(FREE).fit(data)).std() == pytest.approx(
        0.6, abs=0.05
    )


def test_a_squared_penalty_without_a_grid(data):
    model = bt.Model(FUSED, norm="l2")
    assert len(model.path(data, **keywords(advice(lambda: model.path(data))[-1]))) == 3


def test_a_lambda_on_the_lower_edge(data):
    model = bt.Model(FREE, bt.SubjectEffect("x"))
    top = model.path(data, bt.Grid(1)).lambda_max
    edge = model.cv(data, [top, top / 2], 3)
    cv = model.cv(data, folds=3, **keywords(*offered(edge.notes[-1])))
    assert cv.scores["score"].min() < edge.scores["score"].min() and not cv.notes


def test_a_path_that_is_unbounded_at_zero():
    data, model = records(("A", "B", 4), ("B", "C", 3), ("C", "B", 2)), bt.Model(FUSED)
    (text,) = offered(model.path(data, bt.Grid(3, minimum=0)).notes[-1])
    expected = bt.Model(bt.Abilities(pool=False)).fit(data)
    assert_frame_equal(model.fit(data, **keywords(text)).tidy(), expected.tidy())


def test_groups_that_never_met():
    fit = bt.Model(FREE).fit(records(("A", "B", 3), ("B", "A", 1), ("X", "Y", 1), ("Y", "X", 1)))
    new = pd.DataFrame({"winner": ["A"], "loser": ["X"]})
    (text,) = advice(lambda: fit.predict(new))
    assert fit.predict(new, "eta", **keywords(text))["eta"].item() == pytest.approx(
        np.log(3) / 2, 1e-3
    )


def test_too_many_items_to_fuse_or_to_have_errors():
    n_items = MAX_FUSED_ITEMS + 1
    winner = np.arange(2 * n_items) % n_items
    loser = (winner + np.random.default_rng(0).integers(1, n_items, len(winner))) % n_items
    data = bt.Comparisons.from_wins(pd.DataFrame({"winner": winner, "loser": loser}))
    (text,) = advice(lambda: bt.Model(FUSED).path(data))
    assert bt.Model(typed(text)).fit(data).tidy()["std_error"].notna().all()

    (note,) = [n for n in bt.Model(FREE, ridge=1).fit(data).notes if "No standard errors" in n]
    fit = bt.Model(typed(*offered(note)), ridge=1).fit(data)
    assert fit.tidy()["std_error"].notna().all()


def test_a_loaded_result_asks_for_its_data(tmp_path):
    frame = varied_frame(0, 100)
    data, labels = read(frame, subject="who"), frame["who"] % 3
    cv = bt.Model(FUSED).cv(data, bt.Grid(4), labels)
    cv.save(tmp_path / "cv.json")
    loaded = bt.load(tmp_path / "cv.json")
    with pytest.raises(bt.DataError, match=r"bootstrap\(data=data\)"):
        loaded.bootstrap(3)
    assert advice(lambda: loaded.bootstrap(3, data=read(frame))) == ["subject="]
    assert advice(lambda: loaded.bootstrap(3, data=data)) == ["folds="]
    assert_frame_equal(loaded.bootstrap(3, data=data, folds=labels).tidy(), cv.bootstrap(3).tidy())
