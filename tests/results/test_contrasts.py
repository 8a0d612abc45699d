"""Contrasts and intervals on predictions, against direct sums and published figures."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import special, stats

import btlasso as bt
from btlasso.inference.propagation import normal_nodes
from btlasso.results.forecasts.paired import nodes_for
from tests.plots.looking import row_names

from ..model.test_traits import profiles, read

SEASON, _ = bt.datasets.simulate_league(6, n_rounds=8)
BASIC = bt.Model(bt.Order(), bt.Abilities())
NUMBERS = ["estimate", "std_error", "lower", "upper", "p_value"]
FRAME = profiles(n_tasks=600)


def test_items_against_a_reference_and_all_pairs():
    fit = BASIC.fit(SEASON)
    table, pairs = fit.contrasts(reference="Elm"), fit.contrasts().set_index("item")
    assert list(table) == ["term", "item", *NUMBERS] and "Elm" not in set(table["item"])
    for item, *numbers in table.drop(columns="term").to_numpy():
        assert numbers == approx(fit.contrast(item, "Elm").tolist())
    alone = fit.contrast(*pairs.index[0].split(" − "))
    assert len(pairs) == 15 and pairs["p_value"].iloc[0] == approx(1 - (1 - alone["p_value"]) ** 15)
    with pytest.raises(bt.ModelError, match="has no 'Elmm'"):
        fit.contrasts(reference="Elmm")


def test_effects_per_item_are_per_unit():
    fit = bt.Model(bt.Abilities(), bt.ItemEffect("Distance")).fit(SEASON, 0)
    own = fit.tidy().query("term == 'Distance'").set_index("item")["per_unit"]
    found = fit.contrasts("Distance", "Elm").set_index("item")["estimate"]
    assert found.to_dict() == approx((own - own["Elm"]).drop("Elm").to_dict())


@pytest.mark.parametrize("options", [{}, {"fuse": True}])
def test_values_against_a_reference_are_the_coefficients_of_dummies(options):
    model = bt.Model(bt.GlobalEffect("colour", **options), bt.GlobalEffect("price"))
    found = model.fit(read(FRAME), 0).contrasts(["colour", "price"], {"colour": "grey"})
    columns = pd.get_dummies(FRAME["colour"]).drop(columns="grey").assign(price=FRAME["price"])
    leads = columns.to_numpy(float)[::2] - columns.to_numpy(float)[1::2]
    chance = special.expit(leads @ found["estimate"])
    assert leads.T @ (FRAME["chosen"][::2] - chance) == approx(0, abs=1e-3)
    covariance = np.linalg.inv(leads.T * chance * (1 - chance) @ leads)
    assert found["std_error"].tolist() == approx(np.sqrt(covariance.diagonal()), rel=1e-4)


def average_chance(fit, frame, column, change):
    """The mean chance of each side in turn, once `change` has acted on its value."""
    means = []
    for side, won in [("first", "win"), ("second", "loss")]:
        name = side if column is None else f"{column}_{side}"
        chances = fit.predict(frame.assign(**{name: change(frame[name])}), "outcomes")
        means.append((chances[won] + chances["draw"] / 2).mean())
    return np.mean(means)


@pytest.mark.parametrize(
    ("term", "reference", "one", "other"),
    [
        ("colour", "grey", lambda _: "blue", lambda _: "grey"),
        ("price", None, lambda price: price + 1, lambda price: price),
    ],
)
def test_probabilities_average_over_both_sides(term, reference, one, other):
    frame = FRAME.assign(chosen=FRAME["chosen"].mask(FRAME["task"] % 9 == 0, 0))  # some draws
    fit = bt.Model(bt.Order(), bt.GlobalEffect("colour", "price")).fit(data := read(frame))

    def direct(beta):
        moved = replace(fit, estimate=replace(fit.estimate, beta=beta))
        return np.subtract(*(average_chance(moved, data.to_frame(), term, f) for f in (one, other)))

    beta, found = fit.estimate.beta, fit.contrasts(term, reference, "probability").iloc[0]
    steps = 1e-5 * np.eye(len(beta))[:-1]
    gradient = np.array([direct(beta + step) - direct(beta - step) for step in steps]) / 2e-5
    assert found["estimate"] == approx(direct(beta))
    assert found["std_error"] == approx(np.sqrt(gradient @ fit.covariance() @ gradient), rel=1e-3)


def test_an_item_is_averaged_against_every_rival():
    fit = bt.Model(bt.Abilities(), family="binary").fit(SEASON)
    strength = fit.ranking().set_index("item")["strength"]
    chance = {item: special.expit(own - strength).mean() for item, own in strength.items()}
    found = fit.contrasts(reference="Elm", scale="probability").set_index("item")["estimate"]
    assert found.to_dict() == approx({item: chance[item] - chance["Elm"] for item in found.index})


@pytest.mark.parametrize(("link", "law"), [("logit", special.expit), ("probit", special.ndtr)])
def test_many_items_have_the_chances_and_errors_of_direct_sums(link, law):
    """Their chances are interpolated between a few effects."""
    rng, n = np.random.default_rng(0), 120
    first, second = np.nonzero(~np.eye(n, dtype=bool))
    won = rng.random(len(first)) < law((first - second) / 30)
    sides = {"winner": np.where(won, first, second), "loser": np.where(won, second, first)}
    fit = bt.Model(bt.Abilities(pool=False), link=link).fit(bt.Comparisons.from_wins(sides))
    strength = fit.tidy()["estimate"].to_numpy()

    def direct(strength):
        chance = law(strength[:, None] - strength).mean(axis=1)
        return chance[1:] - chance[0]

    found = fit.contrasts(reference=fit.items[0], scale="probability")
    assert found["estimate"].to_numpy() == approx(direct(strength), abs=1e-9)
    slopes = (
        np.array([direct(strength + h) - direct(strength - h) for h in 1e-5 * np.eye(n)]) / 2e-5
    )
    variance = slopes.T @ fit.covariance().loc["Ability", "Ability"].to_numpy() @ slopes
    assert found["std_error"].to_numpy() == approx(np.sqrt(variance.diagonal()), rel=1e-4)


@pytest.mark.parametrize("law", [special.expit, special.ndtr])
@pytest.mark.parametrize("deviation", [0.001, 0.03, 0.1, 0.3, 0.6])
def test_few_nodes_average_a_chance_as_well_as_many(law, deviation):
    eta = np.linspace(-6, 6, 101)[:, None]
    few, many = (
        law(eta + deviation * nodes) @ weights
        for nodes, weights in (nodes_for(np.array([0, deviation, np.nan])), normal_nodes(60))
    )
    assert few == approx(many, abs=1e-10)


def test_the_forest_plot_heads_each_term():
    fit = bt.Model(bt.GlobalEffect("shape", "price")).fit(read(FRAME))
    (ax,) = fit.plot_contrasts(["shape", "price"], {"shape": "flat"}).axes
    names = row_names(ax)
    assert (names[0], set(names[1:3]), names[3]) == (
        "shape, against flat",
        {"round", "square"},
        "price",
    )


def test_the_interval_of_a_binary_prediction_is_that_of_the_contrast():
    fit = bt.Model(bt.Abilities(), family="binary").fit(SEASON)
    new, gap = {"first": ["Elm"], "second": ["Fir"]}, fit.contrast("Elm", "Fir", level=0.9)
    expected = gap[["estimate", "lower", "upper"]].to_numpy()
    assert fit.predict(new, "eta", level=0.9).iloc[0].tolist() == approx(expected)
    found = fit.predict(new, level=0.9)
    assert list(found)[:3] == ["win", "win_lower", "win_upper"] and found.shape == (1, 6)
    assert found.iloc[0, :3].tolist() == approx(special.expit(expected))


@pytest.mark.parametrize(
    ("model", "kind"),
    [
        (BASIC, "levels"),
        (BASIC, "cumulative"),
        (BASIC, "strength"),
        (bt.Model(bt.Order(), bt.Abilities(), family="davidson"), "outcomes"),
        (bt.GoalModel(prior=None), "goals"),
        (bt.GoalModel(prior=None), "total"),
    ],
)
def test_intervals_on_predictions_match_draws_of_the_coefficients(model, kind):
    fit, new = model.fit(SEASON), SEASON[:3]
    beta = fit.estimate.beta
    covariance = fit.estimate.evidence.posterior().among(np.arange(len(beta)))
    draws = stats.qmc.MultivariateNormalQMC(beta, covariance, seed=0).random(256)
    drawn = [
        replace(fit, estimate=replace(fit.estimate, beta=draw)).predict(new, kind) for draw in draws
    ]
    found = fit.predict(new, kind, level=0.9)
    lower, upper = np.quantile(drawn, [0.05, 0.95], axis=0)
    for end, expected in [("lower", lower), ("upper", upper)]:
        miss = np.abs(found.filter(like=end).to_numpy() - expected)
        assert (miss <= 0.15 * (upper - lower) + 1e-9).all()


def test_a_newcomer_has_a_wider_interval_and_a_gap_has_none():
    fit = bt.Model(bt.Abilities(pool=True), bt.GlobalEffect("Distance")).fit(SEASON)
    new = {"first": ["Elm", "New", "Elm"], "second": "Fir", "Distance_second": 110.0}
    found = fit.predict(new | {"Distance_first": [110, 110, np.nan]}, "eta", "average", level=0.95)
    width = found.eval("eta_upper - eta_lower")
    assert width[0] < width[1] and found.iloc[2].isna().all()


def test_the_immigration_conjoint(real_data):
    frame = bt.read_table(real_data / "conjoint" / "immigrationconjoint.rda")
    traits, match = list(frame)[2:11], ["CaseID", "contest_no"]
    options = {"score": "Chosen_Immigrant", "covariates": traits, "subject": "CaseID"}
    data = bt.Comparisons.from_sides(frame, None, match=match, **options)
    fit = bt.Model(bt.Order(), bt.GlobalEffect(*traits)).fit(data)
    references = {"Education": "no formal", "Gender": "female"}
    logit, amce = (
        fit.contrasts(list(references), references, scale).set_index("item")
        for scale in ("logit", "probability")
    )
    assert fit.loglik == approx(-3874.04, abs=0.005)
    assert logit.loc["college degree", "estimate"] == approx(0.9159, abs=5e-5)
    assert logit.loc["college degree", "std_error"] == approx(0.083, abs=5e-4)
    assert amce.loc["college degree", "estimate"] == approx(0.181, abs=0.02)
    assert amce.loc["male", "estimate"] == approx(-0.025, abs=0.01)


def test_the_lizards_and_the_puddings(real_data):
    file = real_data / "lizards" / "flatlizards.rda"
    traits = ["throat.PC1", "throat.PC3", "head.length", "SVL"]
    data = bt.Comparisons.from_wins(bt.read_table(file, sheet="flatlizards$contests"))
    data = data.with_item_covariates(bt.read_table(file, sheet="flatlizards$predictors"))
    table = bt.Model(bt.GlobalEffect(*traits)).fit(data).contrasts(traits)
    assert table["estimate"].tolist() == approx([-0.0926, 0.3421, -1.1252, 0.1883], abs=1e-4)
    assert table["std_error"][0] == approx(0.0291, abs=5e-5)

    file = real_data / "rankings" / "pudding.rda"
    data = bt.Comparisons.from_counts(file, "i", "j", counts=["w_ij", "t_ij", "w_ji"])
    last = bt.Model(bt.Abilities(), family="davidson").fit(data).contrasts(reference="1").iloc[-1]
    assert [last["estimate"], last["std_error"]] == approx([0.3771, 0.1924], abs=5e-5)


def test_the_interval_of_a_vague_spread_is_that_of_its_posterior(tmp_path):
    # Separate pairs make the exact posterior a product of integrals over their one gap each.
    rng, sigma = np.random.default_rng(0), np.geomspace(0.05, 40, 400)
    wins = rng.binomial(3, special.expit(rng.normal(0, 3 * 2**0.5, 25)))
    frame = pd.DataFrame({"first": range(25), "second": range(25, 50), "win": wins})
    data = bt.Comparisons.from_counts(frame.assign(loss=3 - wins), counts=["win", "loss"])
    bt.Model(bt.Abilities(pool=True)).fit(data).save(tmp_path / "fit.json")
    found = bt.load(tmp_path / "fit.json").spreads().loc[0, ["lower", "upper"]].tolist()

    chance = special.expit(np.outer(2**0.5 * sigma, special.ndtri(np.linspace(0, 1, 2001)[1:-1])))
    likelihoods = [(chance**won * (1 - chance) ** (3 - won)).mean(axis=1) for won in wins]
    mass = np.prod(likelihoods, axis=0) * sigma * np.exp(-sigma / 2)
    assert found == approx(np.interp([0.025, 0.975], mass.cumsum() / mass.sum(), sigma), rel=0.2)
