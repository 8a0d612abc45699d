"""Rankings with one row an entrant, one column an item or one column a place."""

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints
from ...choices import Unranked
from ...errors import DataError, LimitError, Message, Option, counted
from ...io import Table
from ...io.columns import Column
from ...io.names import Coded, name_keys, positions, without_marks
from ..covariates import as_tuple
from ..fields import Details, Rows
from .entrants import (
    ContestColumns,
    Entrants,
    listed_columns,
    named_in_cells,
    one_row_each,
    read_entrants,
    spread_covariates,
)
from .surveys import MOST_COMPARISONS, read_grid

# While places are read, NaN is a blank, inf took part and got no place, and -inf never started.
_DID_NOT_FINISH = frozenset(
    {"dnf", "ret", "retired", "dq", "dsq", "disqualified", "nc", "unranked", "unplaced", "inf"}
)
_DID_NOT_START = frozenset({"dns", "dnq", "dnpq", "dnp", "scr", "scratched"})
_WRITTEN_PLACE = re.compile(r"(?:[t=#p][ -]?)?(\d+) ?(?:st|nd|rd|th|[.=t])?")  # T3, =3 or 3rd
_NO_VOTE = frozenset({"overvote", "undervote", "skipped"})  # on ranked ballots
_AS_MISSING = Message(
    "write places and times as plain numbers, or list the codes for no place in ", Option("missing")
)
_AS_SCORES = Message(
    "for scores of which the lowest wins, pass ", Option("higher_is_better", False)
)
_ABOUT_ZERO = Message(_AS_SCORES, ", or for no place ", Option("missing", [0]))
_UNLISTED = Message(
    "An item that a ranking does not list took no part in it. If it came behind, pass ",
    Option("unranked", "last"),
    ".",
)


class Places(NamedTuple):
    """The options that say what the places mean; ``Comparisons.from_rankings`` describes them."""

    unranked: Unranked | None
    missing: Sequence[Any]
    higher_is_better: bool | None  # None for places, among which 0 may be none


def read_by_entrant(table: Table, columns: ContestColumns, rank: Hashable, rules: Places) -> Rows:
    """One row an entrant. The row shows that it took part, so without a place it came behind."""
    entrants = read_entrants(table, columns, rank)
    place = _places(entrants.table[rank], rules)
    if rules.higher_is_better is None and (place == 0).any():
        if _count_from_zero(place, entrants.contest.codes):
            note = "Place 0 is the best. If it means no place, pass ", Option("missing", [0]), "."
            entrants.table.notes += (Message(*note),)
        else:
            place[place == 0] = np.nan
    entrants = entrants._replace(place=place)
    if not np.isfinite(place).all():
        place[np.isnan(place)] = np.inf
        entrants = _settled(entrants, rules)
    return entrants.as_rows()


def read_by_item(table: Table, items: Any, rules: Places, details: Details) -> Rows:
    """One row a contest, and a column of places for each of the `items`."""
    if not isinstance(items, Mapping):
        items = listed_columns(table, items, details.columns(), "items")
    table, item, grid = read_grid(table, items, lambda column: _places(column, rules))
    if rules.higher_is_better is None and (grid == 0).any():
        if _count_from_zero(grid.ravel(), np.arange(len(grid)).repeat(len(items))):
            raise DataError(
                "the rankings have one 0 each, which may be the best place or no place; ",
                _ABOUT_ZERO,
            )
        grid[grid == 0] = np.nan
    if rules.unranked == "last":
        grid[np.isnan(grid)] = np.inf
    elif rules.unranked is None and np.isnan(grid).any():
        table.notes += (_UNLISTED,)
    entrants = one_row_each(table, Coded(np.where(np.isnan(grid), -1, item.codes), item.values))
    entrants = _settled(entrants._replace(place=grid[~np.isnan(grid)]), rules)
    return entrants.as_rows()._replace(sources=spread_covariates(entrants, details, len(items)))


def read_by_place(table: Table, places: Any, rules: Places, details: Details) -> Rows:
    """One row a contest, whose columns name the winner, the second and so on."""
    columns = listed_columns(table, places, details.columns(), "places")
    grid = named_in_cells(table, columns)
    grid.codes[grid.among(_NO_VOTE.union(name_keys(as_tuple(rules.missing))))] = -1
    entrants = one_row_each(table, grid)
    if rules.higher_is_better:
        entrants = entrants._replace(place=-entrants.place)
    entrants = _with_unlisted(entrants, rules)
    return entrants.as_rows()._replace(sources=spread_covariates(entrants, details, len(columns)))


def read_orders(table: Table, rules: Places) -> Rows:
    """The table of a PrefLib file, which knows the alternatives that an order does not list."""
    items, (_, codes) = positions(table.origin.alternatives, table["item"].coded.values)
    item = Coded(table["item"].coded.spread(codes, -1, np.int32), items)
    place, no_column = _places(table["place"], rules), np.full(len(table), -1)
    entrants = Entrants(table, table["contest"].coded, item, place, column=no_column)
    return _with_unlisted(entrants, rules).as_rows()


def _places(column: Column, rules: Places) -> Floats:
    """A column's places, of which the lowest is the best."""
    skipped = set(name_keys(as_tuple(rules.missing)))
    if column.values.dtype.kind == "m":
        place = np.asarray(column.values / np.timedelta64(1, "s"))
    elif column.is_numeric and not skipped:  # which may hold inf, as ``to_frame`` writes it
        place = pd.Series(column.values).to_numpy(float, na_value=np.nan, copy=True)
    else:
        cells, marks = list(column.coded.values), np.zeros(len(column.coded.values))
        for at, key in enumerate(column.keys):
            word = without_marks(key)
            if key in skipped:
                cells[at] = None
            elif word in _DID_NOT_FINISH or word in _DID_NOT_START:
                cells[at], marks[at] = None, np.inf if word in _DID_NOT_FINISH else -np.inf
            elif isinstance(cells[at], str) and (written := _WRITTEN_PLACE.fullmatch(word)):
                cells[at] = written[1]
        place = column.respelling(cells).numbers(_AS_MISSING)
        mark = column.coded.spread(marks, 0, float)
        place = np.where(mark == 0, place, mark)
    is_given = np.isfinite(place)
    if rules.higher_is_better:
        return np.where(is_given, -place, place)
    if rules.higher_is_better is None:
        remedy = _AS_SCORES, ", or list the codes for no place in ", Option("missing")
        column.refuse(is_given & (place < 0), "below zero, where 1 is the best place", *remedy)
    return place


def _count_from_zero(place: Floats, contest: Ints) -> bool:
    """Whether 0 looks like the winner's place. It can be no place only if most contests have 1."""
    zeros = np.bincount(contest, place == 0)[np.bincount(contest, place > 0) > 0]
    if len(zeros) and zeros.all() and np.median(zeros) == 1:
        return True
    has_places = np.bincount(contest, np.isfinite(place) & (place > 0)) > 0
    if has_places.any() and np.mean(np.bincount(contest, place == 1)[has_places] > 0) < 0.9:
        raise DataError(
            "the places do not start at 1, so 0 may be the best score or no place; ", _ABOUT_ZERO
        )
    return False


def _with_unlisted(entrants: Entrants, rules: Places) -> Entrants:
    """As `_settled`, for orders that may leave out some of the items."""
    contest, item, n_given = entrants.contest, entrants.item, len(entrants.place)
    n_cells = len(contest.values) * len(item.values)
    if rules.unranked is None and n_given < n_cells:
        entrants.table.notes += (_UNLISTED,)
    if rules.unranked != "last":
        return _settled(entrants._replace(item=item.without_unused()), rules)
    if n_cells > MOST_COMPARISONS:
        raise LimitError(
            f"all items in all contests make {n_cells:,} entrants, past the limit of "
            f"{MOST_COMPARISONS:,}; leave out ",
            Option("unranked", "last"),
        )
    source = np.full((len(contest.values), len(item.values)), -1)
    source[contest.codes, item.codes] = np.arange(n_given)
    # An added entrant begins as a copy of a rival, for the columns of their contest.
    full = entrants.take(np.where(source < 0, source.max(axis=1, keepdims=True), source).ravel())
    is_added = source.ravel() < 0
    assert full.column is not None
    full.place[is_added], full.column[is_added] = np.inf, -1
    everyone = np.tile(np.arange(len(item.values), dtype=np.int32), len(source))
    return full._replace(item=Coded(everyone, item.values))


def _settled(entrants: Entrants, rules: Places) -> Entrants:
    """The entrants that count and still have a rival, with notes on the others."""
    table, contest, place = entrants.table, entrants.contest.codes, entrants.place
    kept = place > -np.inf
    if not kept.all():
        table.notes += (f"Left out {counted(int(np.sum(~kept)), 'entrant')} that did not start.",)
    if (is_unranked := place == np.inf).any():
        is_unranked &= entrants.count_by_contest(np.isfinite(place))[contest] > 0
    if rules.unranked == "absent":
        kept &= ~is_unranked
    elif rules.unranked is None and is_unranked.any():
        start = f"Without a place, {counted(is_unranked.sum(), 'entrant')} came behind the others. "
        advice = "To leave those out, pass ", Option("unranked", "absent"), "."
        table.notes += (Message(start, *advice),)
    is_lone = entrants.count_by_contest(kept) < 2
    if is_lone.all():
        raise DataError(
            "every contest is a contest of one; check the columns, or if the items without a "
            "place came behind, pass ",
            Option("unranked", "last"),
        )
    if n_lone := int(is_lone.sum()):
        table.notes += (f"Left out {counted(n_lone, 'contest')} with fewer than two entrants.",)
        kept &= ~is_lone[contest]
    return entrants if kept.all() else entrants.take(np.flatnonzero(kept))
