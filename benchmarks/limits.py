"""Inputs just within each size limit, and just past it.

    python -m benchmarks.limits [PATTERN]

Each runs in a process of its own, for the limits whose titles hold the pattern. It prints the peak
memory within the limit, with Python and the data, and the time to a refusal past it. It fails if
the first is over 8 GB, or if the second is over ten seconds.
"""

import re
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress

import numpy as np
import pandas as pd

import btlasso as bt

from . import sweep
from .sweep import DEFAULT, games, races, teams

MOST_MEGABYTES, MOST_SECONDS = 8000, 10
FUSED = bt.Abilities(fuse=True)


def votes(n_items, n_rows, n_levels=2, n_traits=0, n_topics=1):
    """Random pairs in which every item plays, with covariates that have no effect."""
    rng = np.random.default_rng(1000)
    first = rng.permutation(np.arange(n_rows, dtype=np.int32) % n_items)
    second = (first + rng.integers(1, n_items, n_rows, np.int32)) % n_items
    strength, thresholds = rng.normal(0, 0.7, n_items), np.arange(1, n_levels) - n_levels / 2
    outcome = np.digitize(
        rng.logistic(size=n_rows) - strength[first] + strength[second], thresholds
    )
    covariates = {f"x{k}": rng.normal(size=n_rows) for k in range(n_traits)}
    if n_topics > 1:
        covariates["topic"] = pd.Categorical(rng.integers(n_topics, size=n_rows))
    table = pd.DataFrame({"first": first, "second": second, "outcome": outcome, **covariates})
    return bt.Comparisons.from_matches(
        table,
        outcome="outcome",
        levels=range(n_levels),
        covariates=[*covariates],
        allow_repeats=True,
    )


def path(*terms):
    """Three values of λ, since more take only time."""
    return lambda data: bt.Model(*terms).path(data, bt.Grid(n=3), progress=False)


def squared(data):
    return bt.Model(FUSED, norm="l2").path(data, [100, 10, 1], progress=False)


def cross_validated(data):
    return bt.Model(FUSED).cv(data, lambdas=bt.Grid(n=3), progress=False).ranking()


def with_traits(data):
    return path(FUSED, bt.SubjectEffect(*data.covariates))(data)


def with_cvxpy(data):
    """At these sizes it takes ten minutes, and may give up."""
    terms = [FUSED, *map(bt.SubjectEffect, data.covariates)]
    with suppress(bt.ConvergenceError):
        bt.Model(*terms, solver="cvxpy").path(data, [0.01], progress=False)


def by_topic(data):
    return bt.Model(bt.Abilities(), bt.SubjectEffect("topic", pool=True)).fit(data).tidy()


def ratings(n_subjects):
    table = np.random.default_rng(1000).integers(10, size=(n_subjects, 100))
    frame = pd.DataFrame(table).add_prefix("item ")
    return bt.Comparisons.from_ratings(frame, items=list(frame.columns))


def favourites(n_ballots):
    """Each ballot names two of 1,000 items, and all others come last."""
    first = np.arange(n_ballots) % 1000
    frame = pd.DataFrame({"best": first, "next": (first + 1) % 1000})
    return bt.Comparisons.from_rankings(frame, places=["best", "next"], unranked="last")


def by_judges(n_rows):
    return sweep.by_judge(games(10_000, n_rows, 1, 1000))


MILLION = 1_000_000
# Title: the work, the data of a size, and the sizes within the limit and past it.
LIMITS = {
    "Fused items": (path(FUSED), lambda n: votes(n, 20 * n), 20_000, 20_001),
    "Penalised coefficients": (with_traits, lambda n: votes(20_000, 400_000, 2, n), 4, 5),
    "Coefficients": (DEFAULT, lambda n: votes(n, 4 * n), 2 * MILLION, 2 * MILLION + 1),
    "Teams": (sweep.GOALS, lambda n: games(n, 100 * n, goals=True), 20_000, 20_001),
    "Entrants": (DEFAULT, lambda n: races(n, 1, n), MILLION, MILLION + 1),
    "A squared penalty": (squared, lambda n: votes(n, 20 * n), 5999, 6000),
    "A penalty on contests": (path(FUSED), lambda n: races(n, 8 * n, 5), 5999, 6000),
    "Item steps": (by_topic, lambda n: votes(5, 50_000, n_topics=n), 1586, 1590),
    "Players of a side": (DEFAULT, lambda n: teams(5000, 6000, n), 100, 101),
    "Opposing players": (DEFAULT, lambda n: teams(100_000, n, 11), 495_000, 496_000),
    "Reading ratings": (ratings, int, 10_100, 10_200),
    "Reading unranked items": (favourites, int, 50_000, 50_001),
    "Memory, pooled": (DEFAULT, lambda n: votes(100_000, n * MILLION), 16, 17),
    "Memory, ties": (DEFAULT, lambda n: votes(100_000, n * MILLION, 3), 8, 9),
    "Memory, unpooled": (sweep.FREE, lambda n: votes(100_000, n * MILLION), 31, 32),
    "Memory, fused": (path(FUSED), lambda n: votes(20_000, n * MILLION), 13, 14),
    "Memory, cross-validated": (cross_validated, lambda n: votes(20_000, n * MILLION), 13, 14),
    "Memory, drift": (sweep.DRIFT, lambda n: games(50_000, n * 100_000, 5000), 36, 37),
    "Memory, goals": (sweep.GOALS, lambda n: games(20_000, n * 100_000, goals=True), 63, 65),
    "Memory, subjects": (DEFAULT, lambda n: by_judges(n * 100_000), 52, 53),
    "Memory, doubles": (DEFAULT, lambda n: teams(100_000, n * 100_000, 2), 81, 82),
    "Memory, races": (DEFAULT, lambda n: races(100_000, n * 100_000, 5), 26, 27),
    "Memory, topics": (by_topic, lambda n: votes(n, 100 * n, n_topics=100), 4600, 4750),
    "Memory, cvxpy's pairs": (with_cvxpy, lambda n: votes(n, 20 * n), 1360, 1370),
    "Memory, cvxpy's rows": (with_cvxpy, lambda n: votes(20, n * 1000, 3, 1), 400, 410),
}


def attempt(title, size):
    """Whether the input was refused, the seconds of the work, and the peak MB of the process."""
    work, data_of, *_ = LIMITS[title]
    start, is_refused = time.perf_counter(), False
    try:
        data = data_of(size)
        start = time.perf_counter()
        work(data)
    except bt.LimitError:
        is_refused = True
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return is_refused, time.perf_counter() - start, megabytes


def holds(title):
    """Print both sides of a limit, and return whether they are as they should be."""
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        within, past = pool.map(attempt, [title] * 2, LIMITS[title][2:])
    cells = (
        f"{'refused' if is_refused else 'done'} in {seconds:.1f} s, {megabytes:,.0f} MB"
        for is_refused, seconds, megabytes in (within, past)
    )
    print(f"{title}: {'; '.join(cells)}", flush=True)
    is_held = not within[0] and max(within[2], past[2]) <= MOST_MEGABYTES
    return is_held and past[0] and past[1] <= MOST_SECONDS


if __name__ == "__main__":
    titles = [title for title in LIMITS if re.search("".join(sys.argv[1:]), title)]
    if failed := [title for title in titles if not holds(title)]:
        sys.exit(f"these limits do not hold: {failed}")
