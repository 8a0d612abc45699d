"""Sweep each size over three orders of magnitude, and across every switch between methods.

    python -m benchmarks.sweep [PATTERN]

It prints the processor seconds from `Comparisons` to a ranking with errors, for the sweeps whose
titles hold the pattern. It fails if any input takes more than twice as long as a larger one, and
over a tenth of a second. Below that, the luck of the data decides, through the number of rounds.
"""

import re
import sys
import time

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import btlasso as bt

from . import pairings

MOST_RATIO, NOTICEABLE = 2, 0.1
REPEATING = 0.5  # seconds; quicker work is run up to five times, and any other twice


def games(n_items, n_rows, n_dates=1, n_judges=1, *, goals=False):
    """Random pairs in which every item plays. The strengths drift, and judges favour a side."""
    rng = np.random.default_rng(1000)
    first = rng.permutation(np.arange(n_rows) % n_items)
    second = (first + rng.integers(1, n_items, n_rows)) % n_items
    date, judge = np.arange(n_rows) * n_dates // n_rows, np.arange(n_rows) % n_judges
    steps = rng.normal(0, 0.05, (min(n_dates, 100), n_items))
    strength, step = (
        rng.normal(0, 0.7, n_items) + steps.cumsum(axis=0),
        date * len(steps) // n_dates,
    )
    eta = strength[step, first] - strength[step, second] + rng.normal(0.2, 0.3, n_judges)[judge]
    won = eta > rng.logistic(size=n_rows)
    x, y = rng.poisson(1.3 * np.exp([eta / 4, -eta / 4])) if goals else (1 * won, 1 - won)
    table = {"first": first, "second": second, "x": x, "y": y, "date": date, "judge": judge}
    return bt.Comparisons.from_matches(
        pd.DataFrame(table).astype({"judge": "category"}),
        scores=("x", "y"),
        time="date" if n_dates > 1 else None,
        covariates=["judge"] if n_judges > 1 else [],
        allow_repeats=True,
    )


def races(n_items, n_contests, size):
    rng = np.random.default_rng(1000)
    item = np.array([rng.choice(n_items, size, replace=False) for _ in range(n_contests)])
    shown = rng.normal(0, 0.7, n_items)[item] + rng.gumbel(size=item.shape)
    table = {"item": item.ravel(), "place": 1 + (-shown).argsort(axis=1).argsort(axis=1).ravel()}
    contest = np.arange(n_contests).repeat(size)
    return bt.Comparisons.from_rankings(pd.DataFrame(table).assign(contest=contest))


def teams(n_players, n_rows, size):
    rng = np.random.default_rng(1000)
    player = np.array([rng.choice(n_players, 2 * size, replace=False) for _ in range(n_rows)])
    lead = rng.normal(0, 0.7 / size**0.5, n_players)[player] @ np.repeat([1, -1], size)
    player = np.where((lead > rng.logistic(size=n_rows))[:, None], player, player[:, ::-1])
    table = pd.DataFrame(player).add_prefix("slot ")
    sides = list(table.columns[:size]), list(table.columns[size:])
    return bt.Comparisons.from_wins(table, *sides, allow_repeats=True)


def scheduled(schedule, kind="binary", **sizes):
    played = schedule(np.random.default_rng(1000), pairings.PLAYS[kind], **sizes)
    return pairings.comparisons(played, kind)


def regions(n_items, kind="binary"):
    """Regions of 10, with one game across for every four items."""
    sizes = {"n_regions": max(n_items // 10, 2), "size": 10, "n_across": n_items // 4}
    return scheduled(pairings.regions, kind, gap=30 / n_items, **sizes)


def repeated(rng, play, n_items):
    """Each item plays eight games against each of about eight random opponents."""
    first = np.arange(4 * n_items) % n_items
    pairs = np.column_stack([first, (first + rng.integers(1, n_items, len(first))) % n_items])
    return pairings.fixed(rng, play, rng.normal(0, 0.7, n_items), pairs.repeat(8, axis=0))


def by_judge(data):
    frame = data.to_frame()
    return bt.Comparisons.from_matches(
        frame, scores=("score_first", "score_second"), subject="judge"
    )


def ranked(model, **options):
    return lambda data: model.fit(data, **options).ranking()


DEFAULT = ranked(bt.Model(bt.Abilities()))
FREE = ranked(bt.Model(bt.Abilities(pool=False)))
DRIFT = ranked(bt.Model(bt.Abilities(drift=True)))
BIASES = ranked(bt.Model(bt.Order(), bt.Abilities(), bt.OrderEffect("judge", pool=True)))
HABITS = ranked(
    bt.Model(
        bt.Abilities(), bt.TieEffect("judge", pool=True), bt.Discrimination("judge", pool=True)
    )
)
MARGINS = ranked(bt.Model(bt.Abilities(), family="normal"))
GOALS, DRIFTING_GOALS = ranked(bt.GoalModel()), ranked(bt.GoalModel(drift=True))
# Both sides of each switch: dense Hessians, ranks from all pairs, and exact errors.
ITEMS = [20, 100, 200, 290, 340, 400, 500, 690, 720, 1000, 1500, 2000, 2100, 4900, 5100, 20_000]
DATES = [10, 20, 45, 55, 100, 170, 200, 340, 360, 990, 1010, 3000, 10_000]
ROWS = [1000, 3000, 10_000, 100_000, 1_000_000]


def fused(data):
    return bt.Model(bt.Abilities(fuse=True)).path(data, progress=False)


def chosen(data):
    return bt.Model(bt.Abilities(fuse=True)).cv(data, n_jobs=1, progress=False).ranking()


# Maximum likelihood has no errors past 5,000 items, so that is other work.
# Title: the work, the sizes, and the data of a size.
SWEEPS = {
    "Items, default": (DEFAULT, ITEMS, lambda n: games(n, 20 * n)),
    "Items, four games each": (DEFAULT, ITEMS, lambda n: games(n, 2 * n)),
    "Items, Swiss rounds": (DEFAULT, ITEMS, lambda n: scheduled(pairings.swiss, n_items=n)),
    "Items, near opponents": (DEFAULT, ITEMS[1:], lambda n: scheduled(pairings.nearby, n_items=n)),
    "Items, a ladder": (DEFAULT, ITEMS, lambda n: scheduled(pairings.ladder, n_items=n)),
    "Items, repeated pairs": (DEFAULT, ITEMS, lambda n: scheduled(repeated, n_items=n)),
    "Items, regions": (DEFAULT, ITEMS, regions),
    "Items, goals in regions": (GOALS, [n // 2 for n in ITEMS], lambda n: regions(n, "goals")),
    "Items, maximum likelihood": (FREE, ITEMS[:-2], lambda n: games(n, 20 * n)),
    "Items, fused path": (fused, [5, *ITEMS[:-1]], lambda n: games(n, 20 * n)),
    "Items, drift": (DRIFT, [2, 6, 7, 20, 200, 2000], lambda n: games(n, 150 * n, 300)),
    "Items, goals": (GOALS, [n // 2 for n in ITEMS], lambda n: games(n, 20 * n, goals=True)),
    "Items, margins": (MARGINS, ITEMS, lambda n: games(n, 20 * n, goals=True)),
    "Items, doubles": (DEFAULT, ITEMS, lambda n: teams(n, 10 * n, 2)),
    "Items, races": (DEFAULT, ITEMS, lambda n: races(n, 4 * n, 5)),
    "Items, 50 subjects": (DEFAULT, ITEMS, lambda n: by_judge(games(n, 20 * n, 1, 50))),
    "Items, cross-validated": (chosen, [5, *ITEMS[:-3]], lambda n: games(n, 20 * n)),
    "Rows, default": (DEFAULT, ROWS, lambda n: games(200, n)),
    "Rows, fused path": (fused, ROWS, lambda n: games(200, n)),
    "Rows, drift": (DRIFT, ROWS, lambda n: games(200, n, 300)),
    "Rows, goals": (GOALS, ROWS, lambda n: games(200, n, goals=True)),
    "Dates, 2 players": (DRIFT, DATES, lambda n: games(2, n, n)),
    "Dates, 6 players": (DRIFT, DATES, lambda n: games(6, 2 * n, n)),
    "Dates, 20 players": (DRIFT, DATES, lambda n: games(20, 5 * n, n)),
    "Dates, goals of 4 teams": (DRIFTING_GOALS, DATES, lambda n: games(4, n, n, goals=True)),
    "Entrants, of 300 items": (DEFAULT, [2, 3, 5, 10, 30, 100, 300], lambda n: races(300, 1000, n)),
    "Entrants, of 3,000 items": (DEFAULT, [3, 30, 300, 3000], lambda n: races(3000, 100, n)),
    "Judges' biases, 5 items": (BIASES, ITEMS, lambda n: games(5, 20 * n, 1, n)),
    "Judges' biases, 50 items": (BIASES, ITEMS, lambda n: games(50, 20 * n, 1, n)),
    "Judges' habits": (HABITS, ITEMS, lambda n: games(50, 20 * n, 1, n, goals=True)),
    "Judges' habits, as subjects too": (
        HABITS,
        ITEMS,
        lambda n: by_judge(games(50, 20 * n, 1, n, goals=True)),
    ),
    "Players a side": (DEFAULT, [1, 2, 5, 11, 30, 100], lambda n: teams(1000, 3000, n)),
    "Judges as subjects": (DEFAULT, ITEMS, lambda n: by_judge(games(50, 20 * n, 1, n))),
}


def seconds(work, data):
    runs = []
    while len(runs) < 2 or (len(runs) < 5 and sum(runs) < REPEATING):  # the first may compile
        start = time.process_time()
        work(data)
        runs.append(time.process_time() - start)
    return min(runs)


def sweep(title):
    """Print the time of each size, and return whether one is too long beside a later one."""
    work, sizes, data_of = SWEEPS[title]
    times = np.array([seconds(work, data_of(size)) for size in sizes])
    ratios = times / np.minimum.accumulate(times[::-1])[::-1]
    cells = ", ".join(f"{size:,}: {taken:.3f}" for size, taken in zip(sizes, times, strict=True))
    worst = f"{ratios.max():.1f} at {sizes[ratios.argmax()]:,}"
    print(f"{title} (worst ratio {worst})\n    {cells}", flush=True)
    return ((ratios > MOST_RATIO) & (times > NOTICEABLE)).any()


if __name__ == "__main__":
    threadpool_limits(1)  # idle threads would count as processor time
    titles = [title for title in SWEEPS if re.search("".join(sys.argv[1:]), title)]
    if cliffs := [title for title in titles if sweep(title)]:
        sys.exit(f"a smaller input takes over twice as long as a larger one in: {cliffs}")
