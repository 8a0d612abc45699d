"""Each rule of btlasso/defaults.py, with a figure that is measured with it and without it.

Run: python -m benchmarks.rules [priors] [groups]
It needs BTLASSO_DATA.
"""

import os
import time
from functools import cache, partial
from itertools import permutations
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

import btlasso as bt
from btlasso import defaults

from . import contest_simulations, judges, pairings
from . import simulations as sim

PLAIN, BINARY = bt.Model(bt.Abilities()), pairings.PLAYS["binary"]
SEEDS = range(sim.FIRST_SEED, sim.FIRST_SEED + 30)
TIERS, EFFECTS = bt.Model(bt.Abilities(fuse=True)), bt.Model(bt.Abilities(), bt.ItemEffect("z"))


def over_seeds(measure, n_runs=None):
    return np.mean([measure(np.random.default_rng(seed)) for seed in SEEDS[:n_runs]])


def error_on(schedule, model=PLAIN):
    """The root mean square error of the abilities."""

    def error(rng):
        games = schedule(rng, BINARY)
        return pairings.judged(model.fit(pairings.comparisons(games)), games)[1]

    return over_seeds(error)


def round_robin(rng, play, n_items=20, spread=0.6):
    pairs = list(permutations(range(n_items), 2))
    return pairings.fixed(rng, play, rng.normal(0, spread, n_items), pairs)


def distance_from_likelihood(rng):
    data = pairings.comparisons(round_robin(rng, BINARY))
    free = bt.Model(bt.Abilities(pool=False)).fit(data)
    return np.abs(PLAIN.fit(data).estimate.beta - free.estimate.beta).max()


def largest_jump(rng):
    data = pairings.comparisons(round_robin(rng, BINARY))
    scales = [PLAIN.fit(data[:n_rows]).estimate.beta.std() for n_rows in range(150, 220)]
    return np.abs(np.diff(scales)).max()


def error_beside_a_faded_item(rng):
    games = pairings.at_random(rng, BINARY, 20, 300)
    games.first[:6] = 20
    model = bt.Model(bt.Abilities(), half_life=200)
    return model.fit(pairings.comparisons(games, dated=True)).ranking()["std_error"].median()


def leagues_with_cup_ties(rng, play):
    return pairings.regions(rng, play, size=20, gap=1.0, n_each=38, n_across=2)


def lead_of_an_unbeaten_item(rng):
    games = round_robin(rng, BINARY, 10, 1.5)
    won = pairings.Games(None, np.full(10, 10), np.arange(10), np.tile([0, 1], (10, 1)), 0)
    data = bt.concat([pairings.comparisons(games), pairings.comparisons(won)])
    strength = PLAIN.fit(data).ranking().set_index("item")["strength"]
    return strength["10"] - strength.drop("10").max()


def height_of_a_long_ladder():
    steps = np.arange(999)
    table = {"winner": np.r_[steps, steps + 1], "loser": np.r_[steps + 1, steps]}
    data = bt.Comparisons.from_wins(table | {"n": np.repeat([60, 20], 999)}, count="n")
    return np.ptp(bt.Model(bt.Abilities(pool=False)).fit(data).estimate.beta) / (999 * np.log(3))


def error_of_newcomers(rng):
    games = pairings.with_newcomers(rng, BINARY)
    ranking = PLAIN.fit(pairings.comparisons(games)).ranking()
    error = ranking["strength"] - games.ability[ranking["item"].astype(int)]
    return np.sqrt(np.mean((error - error.median())[ranking["item"].astype(int) >= 40] ** 2))


def lead_of_a_small_group(lam=None):
    """Padania over Brazil in 2014 and 2015, when its group hardly met the other nations."""
    table = bt.read_table(Path(os.environ["BTLASSO_DATA"], "international-results/results.csv"))
    table = table[table["date"].dt.year.isin([2014, 2015])]
    data = bt.Comparisons.from_matches(
        table, "home_team", "away_team", scores=("home_score", "away_score"), neutral="neutral"
    )
    model = bt.Model(bt.Order(select=bool(lam)), bt.Abilities(pairing="fixed"))
    try:
        strength = model.fit(data, lam).ranking().set_index("item")["strength"]
    except bt.ConvergenceError:
        return np.inf
    return strength["Padania"] - strength["Brazil"]


def error_among_judges(n_runs, **setting):
    return judges.trust(SEEDS[:n_runs], **setting)["error"]


def rank_of_a_loser(rng):
    """A newcomer who lost to each of the best 30 of 200."""
    lost = pairings.Games(None, np.arange(170, 200), np.full(30, 200), np.tile([0, 1], (30, 1)), 0)
    data = bt.concat(map(pairings.comparisons, (pairings.nearby(rng, BINARY), lost)))
    return PLAIN.fit(data).ranking().set_index("item")["rank"]["200"]


def error_of_guests(rng):
    """Of three drivers with one race each, beside twenty with thirty."""
    ability = rng.standard_normal(23)
    fields = [np.append(np.arange(20), np.arange(20, 23)[race : race + 1]) for race in range(30)]
    data = bt.Comparisons.from_rankings(contest_simulations.ranked(rng, ability, fields))
    guests = PLAIN.fit(data).ranking().query("comparisons == 1")
    return np.abs(
        guests["strength"] - (ability - ability.mean())[guests["item"].astype(int)]
    ).mean()


@cache
def premier_league():
    paths = sorted(Path(os.environ["BTLASSO_DATA"]).glob("football-data/E0*.csv"))
    return [bt.Comparisons.from_football_data(path) for path in paths]


def forecast_loss(model):
    """The log loss of each Premier League season from the sixth on, from all before it."""
    seasons, chances = premier_league(), []
    for at in range(5, 10):
        forecast = model.fit(bt.concat(seasons[:at])).predict(seasons[at], unknown="average")
        chances += np.choose(seasons[at].outcome, forecast.T.values).tolist()
    return -np.log(chances).mean()


def early_season_loss(rng):
    data = pairings.football(rng)
    chances = bt.GoalModel().fit(data[:50]).predict(data[50:])
    return -np.log(np.choose(data.outcome[50:], chances.T.values)).mean()


@cache
def tennis():
    paths = sorted(Path(os.environ["BTLASSO_DATA"]).glob("tennis-atp/atp_matches_2*.csv"))
    read = partial(bt.Comparisons.from_wins, time="tourney_date")
    return [read(bt.read_table(path), "winner_name", "loser_name") for path in paths]


def tennis_loss():
    *past, new = tennis()
    return -np.log(PLAIN.fit(bt.concat(past)).predict(new, unknown="average").iloc[:, 0]).mean()


def coverage_of_votes(design):
    runs = (sim.votes(seed, **sim.DEPENDENT[design]) for seed in range(1000, 1100))
    return np.mean([sim.coverage(PLAIN.fit(data).intervals(), truth) for data, truth in runs])


def with_and_without(rules):
    for switched_off, figure, measure in rules:
        with mock.patch.multiple(defaults, **switched_off):
            without = measure()
        yield {"rule": next(iter(switched_off)), "figure": figure, "on": measure(), "off": without}


def priors():
    """The rules on priors and errors."""
    short_ladder = partial(pairings.ladder, n_items=12)
    shots = bt.GoalModel(drift=True, proxy="ShotsOnTarget")
    yield from with_and_without(
        [
            (
                {"MET_SHARE": (1, 2)},
                "a league's distance from maximum likelihood",
                partial(over_seeds, distance_from_likelihood),
            ),
            ({"NEUTRAL_VARIANCE": 0}, "jump by one row", partial(over_seeds, largest_jump, 8)),
            ({"FADED": 1e-300}, "median error", partial(over_seeds, error_beside_a_faded_item, 5)),
            (
                {"MOST_UNBOUNDED": np.inf},
                "error, widely spread items",
                partial(error_on, partial(round_robin, n_items=8, spread=4)),
            ),
            ({"MIXING_RATIO": (99, 98)}, "log loss", partial(over_seeds, early_season_loss)),
            ({"SIGN_OF_ADAPTING": (9, 10)}, "error, Elo", partial(error_on, pairings.by_elo)),
            ({"CHANCE": 0}, "error, a short ladder", partial(error_on, short_ladder)),
            ({"KNOCKOUT_SHARE": 0}, "log loss, ATP", tennis_loss),
            ({"USUAL_SCATTER": 1e12}, "error, newcomers", partial(over_seeds, error_of_newcomers)),
            ({"MOST_PASSES": 1}, "error, with hubs", partial(error_on, pairings.with_newcomers)),
            ({"GROWTH": 0}, "error, with hubs", partial(error_on, pairings.with_newcomers)),
            ({"TAIL": 0}, "a small group's lead, penalised", partial(lead_of_a_small_group, 1.0)),
            ({"LOOSE": np.inf}, "a small group's lead", lead_of_a_small_group),
            ({"SURPRISE": 1e6}, "a loser's rank", partial(over_seeds, rank_of_a_loser, 10)),
            ({"FEWEST_CONTESTS": (-1, 0)}, "error, guests", partial(over_seeds, error_of_guests)),
            ({"BRIDGE_VARIANCE": 1e9}, "error", partial(error_on, leagues_with_cup_ties)),
            (
                {"SEPARATED": np.inf},
                "error, with an unbeaten item",
                partial(error_on, partial(round_robin, n_items=8, spread=1.5)),
            ),
            ({"CLOSE": np.inf}, "its lead", partial(over_seeds, lead_of_an_unbeaten_item)),
            ({"share_of_ridge": lambda _: 1}, "share of the height", height_of_a_long_ladder),
            ({"HEAD_START": 1e12}, "log loss", partial(forecast_loss, bt.GoalModel(drift=True))),
            ({"RECENT_MATCHES": 10**6}, "log loss", partial(forecast_loss, shots)),
            ({"MANY_COMPARISONS": np.inf}, "coverage", partial(coverage_of_votes, "Pairs")),
            ({"LARGE_SHARE": np.inf}, "coverage", partial(coverage_of_votes, "Pairs of 8 items")),
            ({"TELLING": np.inf}, "error, bad judges", partial(error_among_judges, 8)),
            (
                {"TELLING": 0},
                "error, four votes each",
                partial(error_among_judges, 6, n_judges=600, n_each=4, bad=0.0),
            ),
        ]
    )


def values_at_the_end():
    """How many different values Model I has at the smallest λ of its path."""
    model = bt.Model(*sim.MODEL_I_TERMS)
    return np.mean([model.path(sim.season(seed)[0])[-1].df for seed in SEEDS[:5]])


def found_groups(model, simulate, column):
    """The mean of a column of `sim.structure`, over the terms that are fused."""
    tables = [
        sim.structure(model.cv(data, n_jobs=1, progress=False).best, truth)
        for data, truth in map(simulate, range(sim.FIRST_SEED, sim.FIRST_SEED + 200))
    ]
    return pd.concat(tables).query("kind != 'strengths'")[column].mean()


def df_of_the_election_survey():
    data = bt.datasets.load_gles()
    traits = "Age", "Gender", "EastWest", "PersEcon", "Abitur", "Unemployment", "Church"
    model = bt.Model(bt.Abilities(), bt.SubjectEffect(*traits, "Migration"))
    return model.cv(data, rule="1se", seed=SEEDS[0], progress=False).best.df


def seconds_of_ten_draws():
    result = bt.Model(*sim.MODEL_I_TERMS).cv(sim.season(SEEDS[0])[0], progress=False)
    start = time.process_time()
    result.bootstrap(10, n_jobs=1, progress=False)
    return time.process_time() - start


def groups():
    """The rules of the pilot, the grid and pruning."""
    effects = sim.effects_of_z()
    outlier = partial(
        found_groups, EFFECTS, partial(sim.league, effect=effects["A lone outlier of 2"])
    )
    tiers = partial(found_groups, TIERS, sim.tiers)
    yield from with_and_without(
        [
            ({"LEAST_PILOT_VARIANCE": 1e-12}, "values at the path's end", values_at_the_end),
            ({"MOST_OUTLIERS": 0}, "exact groups, an outlier", partial(outlier, "exact")),
            ({"FANNED_OUT": np.inf}, "values at the path's end", values_at_the_end),
            ({"MOST_SHAPES": 1}, "groups, two tiers", partial(tiers, "groups")),
            ({"MOST_REASSIGNMENTS": 0}, "exact groups, two tiers", partial(tiers, "exact")),
            ({"BEYOND_DOUBT": 0}, "df, a survey by the 1se rule", df_of_the_election_survey),
            ({"CLEARLY_WORSE": np.inf}, "seconds, ten draws", seconds_of_ten_draws),
        ]
    )


if __name__ == "__main__":
    sim.run_studies(__doc__, priors, groups)
