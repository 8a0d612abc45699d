"""A season's table so far, its groups, and which of its fixtures are still to be played."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from ...arrays import Bools, Ints, combined
from ...choices import POINTS
from ...data import Comparisons, find_items
from ...data.standings import CRITERIA
from ...design.components import label_components
from ...errors import DataError, ModelError, Option, listing
from ...io.names import name_keys

Points: TypeAlias = Sequence[float]

# A schedule's first match may have been played this much before its date.
_EARLIEST = np.timedelta64(7, "D")


class Season(NamedTuple):
    """Where a season stands."""

    table: pd.DataFrame  # the `CRITERIA` so far, by item
    group: Ints  # each item's, from 0; places count within it
    ahead: Comparisons  # a row for each match to come, or for each entrant
    points: Points | None  # None gives an entrant one for each rival behind it


def split_season(
    fixtures: Comparisons, played: Comparisons | pd.DataFrame | None, points: Points | None
) -> Season:
    """Part what is decided from what is still to be played."""
    if not fixtures.contests:
        points = _checked(POINTS if points is None else points)
    has_result = fixtures.outcome >= 0
    # Fixtures that all have a result are being replayed, as in a backtest.
    is_over = np.zeros_like(has_result) if has_result.all() else has_result
    if isinstance(played, Comparisons):
        table = table_so_far(played, points)
        is_over = _are_among(fixtures, played[played.outcome >= 0])
    elif played is None:
        table = table_so_far(fixtures[is_over], points)
    else:
        table = _read_table(played)
    is_new = find_items(list(table.index), fixtures.items, "average") < 0
    table = table.reindex([*table.index, *np.array(fixtures.items, object)[is_new]])
    if not len(table):
        raise DataError("there are no fixtures and no results, so there is no season to simulate")
    rows = np.flatnonzero(~is_over)
    if fixtures.count is not None:
        rows = rows.repeat(np.nan_to_num(fixtures.count[rows], nan=1).round().astype(int))
    group = _groups(table, fixtures, points)
    ahead = fixtures[rows.tolist()]
    if ahead.contests and ahead.count is not None:  # each copy of a contest is one of its own
        contest = combined([ahead.contests.contest, np.arange(len(rows)) - rows.searchsorted(rows)])
        names = range(contest.max(initial=-1) + 1)
        ahead = replace(ahead, contests=ahead.contests._replace(contest=contest, names=names))
    return Season(table.reindex(columns=CRITERIA).fillna(0), group, ahead, points)


def _checked(points: Points) -> Points:
    are_three = np.shape(points) == (3,) and all(isinstance(each, Real) for each in points)
    if not (are_three and np.inf > points[0] >= points[1] >= points[2] > -np.inf):
        raise ModelError(
            f"points must be those for a win, a draw and a loss, such as (2, 1, 0), not {points!r}"
        )
    return points


def table_so_far(results: Comparisons, points: Points | None) -> pd.DataFrame:
    """The standings, with the group to which these matches tie each item."""
    table = results.standings(points)
    if table.empty:
        return table.assign(group=0)
    if results.contests:  # wins decide between level points, as goals do in a league
        table = table.assign(difference=table["won"])
    slots = results.slots.linked()
    group = label_components(*slots.meetings()[:2], len(table))
    return table.assign(group=pd.Series(group, results.items))


def _groups(table: pd.DataFrame, fixtures: Comparisons, points: Points | None) -> Ints:
    """Number the groups that the fixtures and the table's own groups connect."""
    place, n_items = find_items(list(table.index), fixtures.items), len(table)
    slots = fixtures.slots.linked()
    first, second, _ = slots.renumbered(place).meetings()
    if "group" in table:
        named = pd.factorize(table["group"])[0]
        members = np.flatnonzero(named >= 0)
        leaders = members[np.unique(named[members], return_index=True)[1]]
        first, second = np.append(first, members), np.append(second, leaders[named[members]])
        return label_components(first, second, n_items)
    if fixtures.contests or points is None:
        return np.zeros(n_items, int)
    # A league's last fixtures fall apart too, but into pairs, or parts too small for its points.
    group = label_components(first, second, n_items)
    smallest = np.bincount(group).min()
    is_league = smallest < 3 or table["points"].max() > 2 * (smallest - 1) * points[0]
    return np.zeros_like(group) if is_league else group


def _read_table(played: pd.DataFrame) -> pd.DataFrame:
    table = pd.DataFrame(played)
    table = table.set_index("item") if "item" in table else table
    if "points" not in table or isinstance(table.index, pd.RangeIndex):
        raise DataError(
            Option("played"),
            " takes Comparisons, such as those of Comparisons.from_matches, or a table with the "
            f"columns 'item' and 'points', not {listing(map(repr, table.columns))}",
        )
    table = table.rename(index=str)
    numbers = table.filter(CRITERIA).apply(pd.to_numeric, errors="coerce")
    is_repeated = pd.Index(name_keys(list(table.index))).duplicated()
    if len(faulty := table.index[is_repeated | ~np.isfinite(numbers).all(axis=1)]):
        raise DataError(f"the table so far needs one row of numbers for {faulty[0]!r}; correct it")
    return numbers.join(table.filter(["group"]))


def _are_among(fixtures: Comparisons, results: Comparisons) -> Bools:
    """Which fixtures are among the results, although the same two items may well meet again.

    Times tell. Without them, so does the same row of the same table, and failing that a round
    robin that is only complete if repeated pairings count once.
    """
    if fixtures.contests or results.contests:
        return _among_contests(fixtures, results)
    if fixtures.slots.are_lineups or results.slots.are_lineups:
        return _are_among(_as_teams(fixtures), _as_teams(results))
    place = find_items(results.items, fixtures.items, "average").astype(np.int64)
    place[place < 0] = len(results.items) + np.arange(np.count_nonzero(place < 0))
    ahead = pd.DataFrame({"first": place[fixtures.first], "second": place[fixtures.second]})
    behind = pd.DataFrame({"first": results.first, "second": results.second})
    if not _matched(_either_way(ahead), _either_way(behind)).any():
        return np.zeros(len(fixtures), bool)
    if not (fixtures.ordered and results.ordered):
        ahead, behind = _either_way(ahead), _either_way(behind)
    times = [_days(data) for data in (fixtures, results)]
    are_timed = times[0].dtype == times[1].dtype and all(time.notna().any() for time in times)
    if are_timed and pd.concat(times).nunique() > 1:
        return _played_by_time(ahead.assign(time=times[0]), behind.assign(time=times[1]))

    repeats = _matched(ahead, behind)
    together, once = pd.concat([ahead, behind]), pd.concat([ahead[~repeats], behind])
    is_even = together.value_counts().nunique() == 1
    # Two tables may also number their rows alike, as when the second half repeats the first.
    needs_outcome = (fixtures.outcome >= 0).any() or (is_even and len(fixtures) == len(results))
    labels = [
        pairs.assign(row=list(map(str, data.index)), outcome=data.outcome if needs_outcome else 0)
        for pairs, data in [(ahead, fixtures), (behind, results)]
    ]
    if (same_rows := _matched(*labels)).sum() == len(results):
        return same_rows
    is_whole = repeats.sum() == len(results) and not is_even
    return repeats & (_is_round_robin(once) and (is_whole or not _is_round_robin(together)))


def _among_contests(fixtures: Comparisons, results: Comparisons) -> Bools:
    """Which entrants' contests have the name of a result, and its day if both are known."""
    if not (fixtures.contests and results.contests):
        raise DataError("the fixtures and the results so far must both be contests, or both pairs")
    names = find_items([*map(str, results.contests.names)], fixtures.contests.names, "average")
    found = names[fixtures.contests.contest]
    ahead, behind = _days(fixtures).to_numpy(), _days(results).to_numpy()
    if ahead.dtype != behind.dtype or not len(behind):
        return found >= 0
    behind = behind[results.contests.leading][found]
    return (found >= 0) & ~((ahead < behind) | (ahead > behind))


def _as_teams(data: Comparisons) -> Comparisons:
    """The comparisons with each line-up as one item."""
    teams = [
        " + ".join(sorted(name_keys(s.split(" + ")))) for s in data.slots.names(data.items).ravel()
    ]
    codes, names = pd.factorize(np.array(teams, object))
    return replace(data, items=tuple(names), by_slot=codes.reshape(2, -1))


def _played_by_time(ahead: pd.DataFrame, behind: pd.DataFrame) -> Bools:
    """Match fixtures and results on the same day, and then those whose date has moved.

    A list of the matches to come repeats earlier pairings too. So dates are taken to have moved
    only in a schedule that lists most of the results since its first day.
    """
    same_day = _matched(_either_way(ahead), _either_way(behind))
    start = ahead["time"].min()
    earliest = start - _EARLIEST if ahead["time"].dtype.kind == "M" else start
    is_open = ~_matched(_either_way(behind), _either_way(ahead))
    fixtures = ahead[~same_day].sort_values("time", kind="stable")
    overdue = fixtures["time"] <= behind["time"].max()
    moved, results = _paired(fixtures[overdue], behind[is_open & ~(behind["time"] < earliest)])
    if 2 * (same_day.sum() + len(moved)) > (behind["time"] >= start).sum():
        early, _ = _paired(fixtures[~overdue], results[~(results["time"] < start)])
        return same_day | ahead.index.isin([*moved, *early])
    # Every match so far may have been brought forward, as by another time zone.
    pairs = ahead[["first", "second"]]
    moved, results = _paired(fixtures, behind[is_open])
    if results.empty and _is_round_robin(pairs):
        is_whole = not _is_round_robin(pd.concat([pairs, behind[["first", "second"]]]))
        return same_day | (ahead.index.isin(moved) & is_whole)
    return same_day


def _paired(fixtures: pd.DataFrame, results: pd.DataFrame) -> tuple[pd.Index, pd.DataFrame]:
    """The fixtures that have the pairing of a result, and the results that are left over."""
    ours, theirs = fixtures[["first", "second"]], results[["first", "second"]]
    return fixtures.index[_matched(ours, theirs)], results[~_matched(theirs, ours)]


def _either_way(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows without regard to which item comes first, as at a neutral venue."""
    low, high = np.sort(rows[["first", "second"]].to_numpy(), axis=1).T
    return rows.assign(first=low, second=high)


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
