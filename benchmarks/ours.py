"""btlasso's side of each case. speed.py runs: python ours.py FOLDER CASE [ARGUMENT ...]

A case writes what its peers need into the folder, and returns the work to time and a function
that turns the result into named numbers.
"""

import json
import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from stopwatch import measure

import btlasso as bt

FOLDER = Path(sys.argv[1])
DATA = Path(os.environ["BTLASSO_DATA"])
MATCH = "Distance BallPossession TacklingRate ShotsonGoal CompletionRate FoulsSuffered Offside"
VOTER = "Age Gender EastWest PersEcon Abitur Unemployment Church Migration"


def r_case(name, solver="newton"):
    """A model with the ridges that btllasso.R gives R, and its data."""
    if name == "GLES":
        terms = [bt.Abilities(), bt.SubjectEffect(*VOTER.split())]
        return bt.Model(*terms, pilot_ridge=1e-4), bt.datasets.load_gles()
    if name == "GLESsmall":
        issues = bt.ItemEffect("Climate", "Immigration", center="item")
        terms = [bt.Abilities(), bt.SubjectEffect("Age", "Gender"), issues]
        return bt.Model(*terms, pilot_ridge=1e-4), bt.datasets.load_gles(small=True)
    year = "1516" if name == "ModelII" else name[4:]
    data = bt.datasets.load_bundesliga(f"20{year[:2]}/{year[2:]}")
    statistics = [name for name in [*MATCH.split(), "Corners"] if name in data.covariates]
    terms = [bt.Abilities(), bt.ItemEffect(*statistics, center="item")]
    if name == "ModelII":
        terms = [bt.ItemEffect(*statistics)]
    home = bt.Order(per_item=True, split=True, name="Home")
    return bt.Model(home, *terms, ridge=1e-2, pilot_ridge=1e-2, solver=solver), data


def by_r_name(path):
    """Each coefficient along the path, under the name that R gives it."""
    table = path.tidy()
    prefix = (table["term"] + ".").replace({"Ability.": "", "Threshold.": "theta."})
    return table["estimate"].groupby(prefix + table["item"]).agg(list).to_dict()


def repeated(data, times):
    """So many times the rows, none of which can be merged with another."""
    if times == "1":
        return data
    many = bt.concat([data] * int(times))
    rng = np.random.default_rng(0)
    for covariate in many.covariates.values():
        for side in covariate.sides:
            side += np.nanstd(side) / 10 * rng.standard_normal(len(side))
    return many


def path(name, solver="newton", times="1"):
    model, data = r_case(name, solver)
    data, grid = repeated(data, times), FOLDER / "lambdas.txt"
    if not grid.exists():  # a separate process, so that the first call here is the first
        np.savetxt(grid, r_case(name)[0].path(data).lambdas)
        os.execv(sys.executable, [sys.executable, *sys.argv])
    lambdas = np.loadtxt(grid)
    return lambda: model.path(data, lambdas, progress=False), by_r_name


def cv(name):
    model, data = r_case(name)
    return (
        lambda: model.cv(data, progress=False),
        lambda result: {"score": [result.scores["score"].min() / len(data)]},
    )


def votes(times="1"):
    arena = json.loads((DATA / "llm-votes/chatbotarena_20240814.json").read_text())
    counts = np.array(arena["Y"]) * int(times)
    cell = np.random.default_rng(0).permutation(np.arange(counts.size).repeat(counts.ravel()))
    names, pairs = pd.Series(arena["models"]), np.array(arena["X"])
    columns = {
        "model_a": names.take(pairs[cell // 4, 0]),
        "model_b": names.take(pairs[cell // 4, 1]),
        "winner": pd.Series(["model_a", "model_b", "tie", "tie"]).take(cell % 4),
    }
    frame = pd.DataFrame({name: column.array for name, column in columns.items()})
    if times == "1":
        frame.to_csv(FOLDER / "votes.csv", index=False)
    model = bt.Model(bt.Abilities(), family="binary")

    def work():
        levels = ["model_a", "tie", "model_b"]
        data = bt.Comparisons.from_matches(
            frame, "model_a", "model_b", outcome="winner", levels=levels
        )
        return model.fit(data).tidy()

    return work, lambda table: {row.item: [row.estimate] for row in table.itertuples()}


def goals(family, times="1"):
    frame = pd.read_csv(DATA / "football-data/E0-1819.csv")
    frame = pd.concat([frame] * int(times), ignore_index=True)
    frame.to_csv(FOLDER / "season.csv", index=False)
    model = bt.GoalModel(family, prior=None)

    def work():
        scores = ("FTHG", "FTAG")
        return model.fit(bt.Comparisons.from_matches(frame, "HomeTeam", "AwayTeam", scores=scores))

    return work, lambda fit: {"loglik": [fit.loglik]}


def international(times="1"):
    frame = bt.read_table(DATA / "international-results/results.csv")
    data = bt.Comparisons.from_matches(
        frame, "home_team", "away_team", scores=("home_score", "away_score"), neutral="neutral"
    )
    model, data = bt.Model(bt.Order(), bt.Abilities(fuse=True)), repeated(data, times)
    return lambda: model.path(data, progress=False), no_answer


def tennis(times="1"):
    frame = pd.concat(map(bt.read_table, sorted(DATA.glob("tennis-atp/*.csv"))))
    serve = {name: (f"w_{name}", f"l_{name}") for name in ("ace", "df", "1stIn")}
    data = bt.Comparisons.from_wins(frame, "winner_name", "loser_name", covariates=serve)
    model, data = bt.Model(bt.Abilities(), bt.ItemEffect(*serve)), repeated(data, times)
    return lambda: model.path(data, progress=False), no_answer


def crowd(n_rows):
    rng, n_rows, n_items = np.random.default_rng(0), int(n_rows), 10_000
    first = rng.integers(n_items, size=n_rows)
    second = (first + rng.integers(1, n_items, size=n_rows)) % n_items
    ability = rng.standard_normal(n_items)
    won = ability[first] - ability[second] > rng.logistic(size=n_rows)
    names = pd.Series([f"item {number}" for number in range(n_items)])
    winner, loser = np.where(won, first, second), np.where(won, second, first)
    frame = pd.DataFrame({"winner": names.take(winner).array, "loser": names.take(loser).array})
    model = bt.Model(bt.Abilities())
    return lambda: model.fit(bt.Comparisons.from_wins(frame)).tidy(std_errors=False), no_answer


def bootstrap():
    effects = bt.ItemEffect(*MATCH.split(), center="item")
    model = bt.Model(bt.Order(per_item=True, name="Home"), bt.Abilities(), effects)
    result = model.cv(bt.datasets.load_bundesliga("2015/16"))
    return lambda: result.bootstrap(500, progress=False), no_answer


def no_answer(result):
    return {}


if __name__ == "__main__":
    measure(*globals()[sys.argv[2]](*sys.argv[3:]), FOLDER)
