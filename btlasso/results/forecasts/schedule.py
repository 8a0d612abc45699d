"""A season's table so far, and which of its fixtures are still to be played."""

import numpy as np
import pandas as pd

from ...arrays import Bools, Ints
from ...data import Comparisons, find_items
from ...data.tables import CRITERIA
from ...errors import DataError, Option, listing
from ...io.names import name_keys


def split_season(
    fixtures: Comparisons,
    played: Comparisons | pd.DataFrame | None,
    points: tuple[float, float, float],
) -> tuple[pd.DataFrame, Comparisons]:
    """The `CRITERIA` so far for each item of the season, and a row for each match to come."""
    has_result = fixtures.outcome >= 0
    # Fixtures that all have a result are being replayed, as in a backtest.
    is_over = has_result & ~has_result.all()
    if isinstance(played, Comparisons):
        table, results = played.standings(points), played[played.outcome >= 0]
        is_over = _are_among(fixtures, results)
    elif played is None:
        table = fixtures[is_over].standings(points)
    else:
        table = _read_table(played)
    is_new = find_items(list(table.index), fixtures.items, "average") < 0
    items = [*table.index, *np.array(fixtures.items, object)[is_new]]
    rows = np.flatnonzero(~is_over)
    if fixtures.count is not None:
        rows = rows.repeat(np.nan_to_num(fixtures.count[rows], nan=1).round().astype(int))
    return table.reindex(items, columns=CRITERIA).fillna(0), fixtures[rows.tolist()]


def _read_table(played: pd.DataFrame) -> pd.DataFrame:
    table = pd.DataFrame(played)
    table = table.set_index("item") if "item" in table else table
    if "points" not in table or isinstance(table.index, pd.RangeIndex):
        raise DataError(
            Option("played"),
            " takes Comparisons, such as those of Comparisons.from_matches, or a table with the "
            f"columns 'item' and 'points', not {listing(map(repr, table.columns))}",
        )
    table = table.filter(CRITERIA).apply(pd.to_numeric, errors="coerce").rename(index=str)
    is_repeated = pd.Index(name_keys(list(table.index))).duplicated()
    for item in table.index[is_repeated | ~np.isfinite(table).all(axis=1)][:1]:
        raise DataError(f"the table so far needs one row of numbers for {item!r}; correct it")
    return table


def _are_among(fixtures: Comparisons, results: Comparisons) -> Bools:
    """Which fixtures are among the results, although the same two items may well meet again.

    Times tell. Without them, so does the same row of the same table, and failing that a round
    robin that is only complete if repeated pairings count once.
    """
    place = find_items(results.items, fixtures.items, "average").astype(np.int64)
    place[place < 0] = len(results.items) + np.arange(np.count_nonzero(place < 0))
    ahead = pd.DataFrame({"first": place[fixtures.first], "second": place[fixtures.second]})
    behind = pd.DataFrame({"first": results.first, "second": results.second})
    repeats = _matched(ahead, behind)
    if not repeats.any():
        return repeats
    times = [_days(data) for data in (fixtures, results)]
    are_timed = times[0].dtype == times[1].dtype and all(time.notna().any() for time in times)
    if are_timed and pd.concat(times).nunique() > 1:
        return _matched(ahead.assign(time=times[0]), behind.assign(time=times[1]))

    together, once = pd.concat([ahead, behind]), pd.concat([ahead[~repeats], behind])
    is_even = together.value_counts().nunique() == 1
    # Two tables may also number their rows alike, as when the second half repeats the first.
    needs_outcome = (fixtures.outcome >= 0).any() or (is_even and len(fixtures) == len(results))
    labels = [
        pairs.assign(row=list(map(str, data.index)), outcome=data.outcome * needs_outcome)
        for pairs, data in [(ahead, fixtures), (behind, results)]
    ]
    if (same_rows := _matched(*labels)).sum() == len(results):
        return same_rows
    is_whole = repeats.sum() == len(results) and not is_even
    return repeats & (_is_round_robin(once) and (is_whole or not _is_round_robin(together)))


def _days(data: Comparisons) -> pd.Series:
    """The times, without the hour that only one of two tables may give."""
    time = np.full(len(data), np.nan) if data.time is None else data.time
    return pd.Series(time.astype("datetime64[D]") if time.dtype.kind == "M" else time)


def _matched(rows: pd.DataFrame, others: pd.DataFrame) -> Bools:
    """Which rows equal one of the others, each of which stands for one row only."""
    ours, theirs = (
        pd.MultiIndex.from_frame(f.assign(copy=f.groupby(list(f), dropna=False).cumcount()))
        for f in (rows, others)
    )
    return ours.isin(theirs)


def _is_round_robin(pairs: pd.DataFrame) -> bool:
    """Whether each of three or more items meets each other equally often."""
    sides: Ints = np.sort(pairs.to_numpy(), axis=1)
    n_items, meetings = len(np.unique(sides)), np.unique(sides, axis=0, return_counts=True)[1]
    return n_items > 2 and 2 * len(meetings) == n_items * (n_items - 1) and not np.ptp(meetings)
