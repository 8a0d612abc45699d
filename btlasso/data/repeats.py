"""Tables that hold each match twice, which would make every standard error too small."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Ints
from ..errors import DataError, Message, Option, Phrase
from ..io.names import kinds_of
from .base import BaseComparisons, describe_row

_INSIST = Message("if every row is a comparison of its own, pass ", Option("allow_repeats", True))
# Equal rows are of one kind. Chance doubles or mirrors a kind at most half the time, and so all of
# 20 kinds once in a million.
_LEAST_KINDS = 20
_RUN = 100  # so many neighbouring kinds show that a part of a table was pasted twice
_MOST_ROWS = 50_000


def check_repeats(data: BaseComparisons) -> None:
    """Refuse rows that are repeated, or mirrored, more regularly than chance can explain."""
    chosen = data.outcome >= 0
    if len(data) > _MOST_ROWS:  # keep all rows of one pair in 64, whichever item comes first
        first, second = data.slots.lineups().astype(np.uint8)  # narrow numbers are quicker
        chosen &= (first ^ second) & 63 == 1
    rows = np.flatnonzero(chosen)
    if len(rows) < _LEAST_KINDS / 2:
        return
    _check_mirrors(data, rows)
    if data.time is not None:
        _check_copies(data, data.time, rows[~np.isnan(data.time[rows])])


def _check_copies(data: BaseComparisons, time: NDArray[Any], rows: Ints) -> None:
    """Look for a run of dated rows of which nearly all occur twice, or three times."""
    # One number for a time and a pair: if few of those repeat, no rows were copied.
    first, second = data.slots.lineups()
    meetings = np.sort(time.view(np.int64)[rows] + first[rows] * 65_537 + second[rows])
    if np.count_nonzero(meetings[1:] == meetings[:-1]) < _LEAST_KINDS - 1:
        return
    sides = [side for c in data.covariates.values() if not c.teammates for side in c.sides]
    scores = () if data.scores is None else data.scores.T
    keys = [time, first, second, data.outcome, *data.groupings, data.count, data.weight]
    keys += [*scores, data.margin, *sides]
    kind = kinds_of([key[rows] for key in keys if key is not None])
    sizes = np.bincount(kind)
    run = min(len(sizes), _RUN)
    if run < _LEAST_KINDS:
        return
    for copies in (2, 3):
        is_copied = sizes % copies == 0
        in_run = np.convolve(is_copied, np.ones(run), "valid")
        if in_run.max() >= run - 1 - run // 40:
            start = in_run.argmax()
            one, other = rows[kind == start + is_copied[start:].argmax()][:2]
            raise DataError(
                "rows repeat far more than chance allows, as if pasted twice or listed once for "
                f"each side, such as {_described(data, one, other)} at the same time; drop the "
                "copies, or ",
                _INSIST,
            )


def _check_mirrors(data: BaseComparisons, rows: Ints) -> None:
    """Look for a table in which nearly every row has a twin with the sides swapped."""
    count = np.ones(len(rows)) if data.count is None else np.nan_to_num(data.count[rows])
    outcome = data.outcome[rows]
    mirrored = len(data.levels) - 1 - outcome
    lead = np.sign(mirrored - outcome)
    if abs(count @ lead) > count.max() + count.sum() / 20 or (count % 1).any():
        return
    first, second = (side[rows] for side in data.slots.lineups())
    is_swapped = first > second
    keys = [np.minimum(first, second), first ^ second, np.where(is_swapped, mirrored, outcome)]
    keys += [field[rows] for field in (data.time, *data.groupings) if field is not None]
    if data.scores is not None:
        keys += [data.scores[rows].sum(axis=1)]
    if data.margin is not None:
        keys += [np.abs(data.margin[rows])]
    kind = kinds_of(keys)
    sizes = np.bincount(kind, count)
    unmatched = np.abs(np.bincount(kind, np.where(is_swapped, -count, count)))
    # By chance, a kind is unmatched by about the root of its size.
    is_close = len(sizes) >= 2 * _LEAST_KINDS and np.mean(unmatched**2 / sizes.clip(1)) <= 0.05
    if not (is_close or unmatched.sum() <= 1) or np.log2(2 + sizes).sum() < 2 * _LEAST_KINDS:
        return
    # Where the stronger item always wins, a return match mirrors the first one.
    if data.time is None and _upsets(first, second, lead) < _LEAST_KINDS / 2:
        return
    twins = kind == unmatched.argmin()
    one, other = rows[twins.argmax()], rows[(twins & (is_swapped != is_swapped[twins][0])).argmax()]
    raise DataError(
        "nearly every row has a twin with the sides swapped, such as "
        f"{_described(data, one, other)}, so each match would count twice; keep one row of each, "
        "read two rows a match with ",
        Phrase("Comparisons.from_sides", "--item and --opponent"),
        ", or ",
        _INSIST,
    )


def _upsets(first: Ints, second: Ints, lead: Ints) -> int:
    """How many rows were not won by the item with the better record."""
    sides = np.concatenate([first, second])
    record = np.bincount(sides, np.concatenate([lead, -lead])) / np.bincount(sides).clip(1)
    return int(np.count_nonzero(lead * (record[first] - record[second]) <= 0))


def _described(data: BaseComparisons, one: int, other: int) -> str:
    return f"rows {data.index[one]} and {data.index[other]} ({describe_row(data, one)})"
