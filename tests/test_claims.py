"""Quick, seeded versions of the simulations in benchmarks/, on seeds of their own.

Each bound leaves room for the chance variation of so few runs. The benchmarks give the figures.
"""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import btlasso as bt
from benchmarks import simulations as sim

SEEDS = range(5000, 5100)
PLAIN, TIERS = bt.Model(bt.Abilities()), bt.Model(bt.Abilities(fuse=True))
MODEL_I = bt.Model(*sim.MODEL_I_TERMS)


def mean_coverage(table_of, simulate, n_runs):
    runs = map(simulate, SEEDS[:n_runs])
    return pd.DataFrame([sim.coverage(table_of(data), truth) for data, truth in runs]).mean()


def structures(model, simulate, n_runs):
    runs = map(simulate, SEEDS[:n_runs])
    return [sim.structure(model.cv(data, n_jobs=1).best, truth) for data, truth in runs]


def test_model_i_finds_the_true_groups_and_no_others_and_its_pruned_rows_cover():
    fits = [(MODEL_I.cv(data, n_jobs=1).best, truth) for data, truth in map(sim.season, SEEDS[:20])]
    shares = pd.DataFrame([sim.coverage(fit.tidy(), truth) for fit, truth in fits]).mean()
    assert shares.min() > 0.9
    runs = [sim.structure(fit, truth) for fit, truth in fits]
    assert sum(run["false split"].any() for run in runs) <= 3
    assert sum(run.loc["ShotsonGoal", "exact"] for run in runs) >= 15


def test_two_tiers_are_found_and_none_is_invented():
    assert sum(run["groups"].item() == 2 for run in structures(TIERS, sim.tiers, 20)) >= 16
    equals = structures(TIERS, partial(sim.tiers, gap=0), 20)
    assert sum(run["groups"].item() == 1 for run in equals) >= 18


def test_the_intervals_of_a_penalised_fit_cover_each_kind_of_effect():
    shares = mean_coverage(lambda data: MODEL_I.fit(data, 1e3).intervals(), sim.season, 60)
    assert shares[["strengths", "global", "two groups"]].between(0.91, 0.99).all()
    assert shares["no effect"] > 0.94


def test_the_bootstrap_covers_what_a_penalty_shrinks():
    runs = map(sim.season, SEEDS[:8])
    table = pd.concat(
        sim.beside_truth(MODEL_I.fit(data, 5.0).bootstrap(30, n_jobs=1).tidy(), truth)
        for data, truth in runs
    )

    def shares(lower, upper):
        return table["true"].between(table[lower], table[upper]).groupby(table["kind"]).mean()

    assert shares("lower", "upper").min() > 0.88
    # Those also span the fit's own intervals. The draws alone are shrunk too, and cover less.
    assert 0.7 < shares("draw_lower", "draw_upper").min() < 0.88


def test_the_draws_of_a_penalised_fit_cover_alone_and_vary_as_its_estimates_do():
    model, tables = bt.Model(bt.Order(), bt.Abilities(fuse=True)), []
    for data, truth in map(sim.league, SEEDS[:12]):
        drawn = model.fit(data, 0.1).bootstrap(40, n_jobs=1).tidy()
        tables.append(sim.beside_truth(drawn, truth))
    table = pd.concat(tables)
    assert 0.87 < table["true"].between(table["draw_lower"], table["draw_upper"]).mean() < 0.97
    between_runs = table.groupby("item")["estimate"].var().mean()
    assert np.sqrt((table["std_error"] ** 2).mean() / between_runs) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("spread", [0.5, 3])
def test_thin_designs_cover(spread):
    simulate = partial(sim.thin, spread=spread)
    assert (
        0.92 < mean_coverage(lambda data: PLAIN.fit(data).intervals(), simulate, 12).item() < 0.97
    )


def test_five_subjects_cover():
    simulate = partial(sim.survey, n_subjects=5, effect=[0] * 5, repeats=4)
    assert mean_coverage(lambda data: PLAIN.fit(data).intervals(), simulate, 100).item() > 0.91


def test_goal_intervals_allow_for_subjects():
    simulate = partial(sim.goals, n_subjects=8, n_rounds=10)
    assert (
        mean_coverage(lambda data: bt.GoalModel().fit(data).intervals(), simulate, 60).item() > 0.92
    )


def test_true_hypotheses_stand_and_false_ones_fall():
    runs = [(MODEL_I.fit(data, 1e3).tests(), truth) for data, truth in map(sim.season, SEEDS[:30])]
    assert sum(sim.rejects_a_truth(*run) for run in runs) <= 3
    found = pd.concat(tests for tests, _ in runs).groupby(["term", "hypothesis"])["p_adjusted"]
    assert (
        found.median()[[("ShotsonGoal", "items differ"), ("Distance", "any effect")]].max() < 0.01
    )


@pytest.mark.parametrize("simulate", [sim.ladder, sim.thin])
def test_a_newcomer_leaves_the_others_alone(simulate):
    assert max(abs(sim.newcomer_effect(simulate(seed)[0])) for seed in SEEDS[:3]) < 0.02


def test_the_speed_of_a_walk_is_learnt_and_its_bands_cover():
    model = bt.Model(bt.Abilities(drift=True))
    data, truth = sim.walks(SEEDS[0], 0.3)
    speed, held = sim.walk_found(model.fit(data), truth)
    assert speed == pytest.approx(0.3, rel=0.2) and 0.92 < held < 0.97
    assert model.fit(sim.walks(SEEDS[1], 0.0)[0]).spreads()["spread"].iloc[-1] < 0.08


def test_tennis_forecasts_gain_from_pooling_and_drift(real_data):
    paths = sorted(real_data.glob("tennis-atp/atp_matches_2*.csv"))
    table = pd.concat([bt.read_table(path).assign(year=int(path.stem[-4:])) for path in paths])
    data = bt.Comparisons.from_wins(
        table, "winner_name", "loser_name", time="tourney_date", covariates=["surface"]
    )
    past, new = (data[rows.to_numpy()] for rows in (table["year"] < 2019, table["year"] == 2019))
    assert -np.log(PLAIN.fit(past).predict(new, unknown="average").iloc[:, 0]).mean() < 0.653
    by_surface = bt.Model(bt.Abilities(), bt.SubjectEffect("surface", pool=True)).fit(past)
    assert by_surface.ranking({"surface": "Clay"})["item"][0] == "Rafael Nadal"
    drifting = {"drift": bt.Model(bt.Abilities(drift=True))}
    assert bt.compare(drifting, data, bt.Rolling("7D", "2018-12-31")).tidy()["log_loss"][0] < 0.635


def test_the_default_tells_the_published_story_and_no_more(real_data):
    best = MODEL_I.cv(bt.datasets.load_bundesliga("2015/16")).best
    effects = best.effects().query("term != 'Ability'").set_index("term")
    assert effects.loc["Distance", "estimate"] > 0 > effects.loc["BallPossession", "estimate"]
    apart = effects.query("structure == 'grouped'")
    assert set(apart.index) == {"CompletionRate"} and apart["items"].iloc[0] == ("BAY",)


def test_one_effect_for_all_is_not_reported_as_none_for_some():
    model = bt.Model(bt.Order(), bt.Abilities(), bt.ItemEffect("z"))
    runs = structures(model, partial(sim.league, effect=np.full(18, 0.5)), 30)
    assert sum(run.loc["z", "false split"] for run in runs) <= 3


def test_a_trait_of_few_subjects_is_not_taken_for_an_effect():
    model = bt.Model(bt.Abilities(), bt.SubjectEffect("x"))
    runs = (sim.survey(seed, n_subjects=11, effect=[0] * 5, repeats=4) for seed in SEEDS)
    assert (
        sum(sim.rejects_a_truth(model.fit(data, 1e3).tests(), truth) for data, truth in runs) <= 9
    )
