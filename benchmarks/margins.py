"""Print the normal families' coverage, their NBA forecasts, and how often Poisson's note appears.

Run: python benchmarks/margins.py [coverage] [nba] [alarms] [--seed FIRST]
`nba` reads nba/nba.games.stats.csv under BTLASSO_DATA: see docs/datasets.md.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import btlasso as bt

HOME, MARGIN, TOTAL = 3.0, 12.0, 19.0
N_RUNS = 400
TERMS = bt.Order(), bt.Abilities()


def league(rng, n_teams, n_games, spread=5.0, walk=0.0):
    """Games in rounds of random pairs, and the teams' strengths in the last round."""
    n_rounds = 2 * n_games // n_teams
    first, second = np.hstack([rng.permutation(n_teams).reshape(2, -1) for _ in range(n_rounds)])
    day = np.arange(len(first)) // (n_teams // 2)
    steps = rng.normal(0, walk / n_rounds**0.5, (n_rounds, n_teams))
    strength, pace = rng.normal(0, spread, n_teams) + steps.cumsum(0), rng.normal(0, 5, n_teams)
    margin = rng.normal(HOME + strength[day, first] - strength[day, second], MARGIN)
    total = rng.normal(210 + pace[first] + pace[second], TOTAL)
    frame = {"first": first, "second": second, "day": day}
    frame |= {"x": np.round((total + margin) / 2), "y": np.round((total - margin) / 2)}
    return bt.Comparisons.from_matches(frame, scores=("x", "y"), time="day"), strength[-1]


def covered(fit, strength):
    """The shares of intervals that hold the strengths, the home effect and the deviation."""
    ranking = fit.ranking()
    truth = pd.Series(strength[ranking["item"].astype(int)])
    truth -= truth.groupby(ranking.get("component", 0 * truth)).transform("mean")
    home = fit.tidy().query("term in ('Order', 'Home')").iloc[0]
    deviation = fit.spreads().set_index("term").loc["Margin"]
    return {
        "strengths": truth.between(ranking["lower"], ranking["upper"]).mean(),
        "home": home["lower"] <= HOME <= home["upper"],
        "deviation": deviation["lower"] <= MARGIN <= deviation["upper"],
    }


def coverage(seed):
    margins, scores = bt.Model(*TERMS, family="normal"), bt.GoalModel("normal")
    drifting = bt.Model(bt.Order(), bt.Abilities(drift=True), family="normal")
    cases = {
        "margins, 4 teams, 12 games": (margins, 4, 12),
        "margins, 30 teams, 15 games": (margins, 30, 15),
        "margins, 30 teams, 30 games": (margins, 30, 30),
        "margins, 30 teams, 45 games": (margins, 30, 45),
        "margins, 30 teams, 150 games": (margins, 30, 150),
        "margins, 30 teams, 1,230 games": (margins, 30, 1230),
        "margins, 30 teams 20 deviations apart, 90 games": (margins, 30, 90, 240),
        "margins, drift, 20 teams, 400 games": (drifting, 20, 400, 5, 5),
        "scores, 6 teams, 15 games": (scores, 6, 15),
        "scores, 30 teams, 45 games": (scores, 30, 45),
        "scores, 30 teams, 1,230 games": (scores, 30, 1230),
        "scores, drift, 20 teams, 400 games": (bt.GoalModel("normal", drift=True), 20, 400, 5, 5),
    }
    for name, (model, *sizes) in cases.items():
        runs = []
        for run in range(N_RUNS // (4 if model.spec.drifts else 1)):
            data, strength = league(np.random.default_rng(seed + run), *sizes)
            runs.append(covered(model.fit(data), strength))
        shares = ", ".join(
            f"{what} {share:.1%}" for what, share in pd.DataFrame(runs).mean().items()
        )
        print(f"{name}: {shares}", flush=True)


def nba_games():
    file = Path(os.environ["BTLASSO_DATA"]) / "nba" / "nba.games.stats.csv"
    rows = pd.read_csv(file).query("Home == 'Home'").sort_values("Date", kind="stable")
    scores = "TeamPoints", "OpponentPoints"
    return bt.Comparisons.from_matches(rows, "Team", "Opponent", scores=scores, time="Date")


def forwards(model, games, by_season):
    """Each week's forecasts from the earlier games, or from those of its own season."""
    week = (games.time - games.time.min()) // np.timedelta64(7, "D")
    season = np.append(0, np.diff(week) > 8).cumsum()
    fit, parts = None, []
    for now in np.unique(week[season > 0]):
        new = games[week == now]
        is_past = (week < now) & ((season == season[week == now][0]) | (not by_season))
        if is_past.sum() < 100:
            continue
        fit = model.fit(games[is_past], start=fit)
        won = fit.predict(new, "outcomes").to_numpy()[:, [0, 2]]
        part = {"loss": -np.log(np.where(new.margin > 0, *won.T) / won.sum(axis=1))}
        if isinstance(model, bt.GoalModel):
            line = np.floor(fit.predict(new, "goals").sum(axis=1).to_numpy()) + 0.5
            for side, gap in [("over", 20), ("under", -20)]:
                part[f"{side} forecast"] = fit.predict(new, "total", line=line + gap)[
                    side
                ].to_numpy()
                part[f"{side} seen"] = (new.scores.sum(axis=1) - line - gap) * gap > 0
        parts.append(pd.DataFrame(part))
    return pd.concat(parts)


def nba(seed):
    """The line is the model's own expected total. Over and under are 20 points from it."""
    games, drifting = nba_games(), (bt.Order(), bt.Abilities(drift=True))
    print(*bt.GoalModel().fit(games).notes)
    cases = {
        "normal scores, this season": (bt.GoalModel("normal"), True),
        "Poisson, this season": (bt.GoalModel(), True),
        "margins, this season": (bt.Model(*TERMS, family="normal"), True),
        "wins, this season": (bt.Model(*TERMS), True),
        "normal scores, all seasons": (bt.GoalModel("normal"), False),
        "normal scores, drift": (bt.GoalModel("normal", drift=True), False),
        "margins, drift": (bt.Model(*drifting, family="normal"), False),
        "wins, drift": (bt.Model(*drifting), False),
    }
    for name, (model, by_season) in cases.items():
        table = forwards(model, games, by_season)
        means = ", ".join(f"{what} {mean:.3f}" for what, mean in table.mean().items())
        print(f"{name}, {len(table):,} games: {means}", flush=True)


def alarms(seed):
    """Poisson scores at the level of football, hockey, handball and basketball."""
    for mean in (1.4, 3, 28, 105):
        for n_games in (30, 306):
            n_notes = 0
            for run in range(N_RUNS):
                rng = np.random.default_rng(seed + run)
                attack, defence = rng.normal(0, 0.3 / mean**0.3, (2, 18))
                first = rng.integers(18, size=n_games)
                second = (first + rng.integers(1, 18, n_games)) % 18
                rates = np.exp([attack[first] - defence[second], attack[second] - defence[first]])
                x, y = rng.poisson(mean * rates)
                frame = {"first": first, "second": second, "x": x, "y": y}
                fit = bt.GoalModel().fit(bt.Comparisons.from_matches(frame, scores=("x", "y")))
                n_notes += any("Poisson" in note for note in fit.notes)
            print(f"{mean} goals a side, {n_games} games: {n_notes} notes in {N_RUNS}", flush=True)


if __name__ == "__main__":
    first_seed = int(sys.argv[-1]) if "--seed" in sys.argv else 1000
    parts = [part for part in (coverage, nba, alarms) if part.__name__ in sys.argv]
    for part in parts or (coverage, nba, alarms):
        part(first_seed)
