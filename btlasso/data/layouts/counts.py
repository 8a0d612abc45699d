"""Counts per pair and level, and square matrices of wins."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints
from ...errors import DataError, Message, Option, Phrase, all_of, listing
from ...io import Frame, Table
from ...io.columns import Column
from ...io.names import Coded, clean, name_key, name_keys, positions
from ...io.origin import NO_HEADER
from ..covariates import as_tuple
from ..fields import Details, Outcomes, Rows
from ..items import DROP_SELF, paired_rows
from ..outcomes import THREE_LEVELS, TWO_LEVELS, note_unread_draws

_TOTALS = frozenset({"", "all", "sum", "total", "totals", "wins", "losses"})


def read_count_table(
    frame: Frame, first: Hashable, second: Hashable, counts: Any, details: Details, drop_self: bool
) -> Rows:
    """A table with a row for each pair, and for each level one or more columns of counts."""
    given = list(counts.values()) if isinstance(counts, Mapping) else as_tuple(counts)
    if len(given) < 2:
        raise DataError(
            "counts must name a column for each of two or more levels; for one column of counts "
            "beside one of outcomes, use ",
            Phrase("from_matches with outcome= and count=", "--outcome and --count"),
        )
    columns = [as_tuple(part) for part in given]
    usual = {2: TWO_LEVELS, 3: THREE_LEVELS}.get(len(given), [names[0] for names in columns])
    levels = tuple(map(clean, counts if isinstance(counts, Mapping) else usual))
    table = Table(frame, details.columns(first, second, *columns))
    table, items = paired_rows(table, first, second, (), drop_self)
    if len(given) == 2:
        won, lost = given
        note_unread_draws(table, sum(columns, ()), lambda name: Option("counts", [won, name, lost]))
    totals = np.column_stack([sum(_counts(table[name]) for name in names) for names in columns])
    rows, outcome = _filled(totals)
    outcomes, count = Outcomes(levels, outcome), totals[rows, outcome]
    return Rows(table.take(rows), items.take(rows), outcomes, keeps_index=False, count=count)


def _counts(column: Column) -> Floats:
    """Whole numbers, with zero for an empty cell."""
    remedy = "a count is a whole number; for halves, list pairs with a column of draws in "
    return np.nan_to_num(column.amounts(Message(remedy, Option("counts"))))


def _filled(counts: Floats) -> tuple[Ints, Ints]:
    rows, columns = np.nonzero(counts)
    if not rows.size:
        raise DataError("all counts are zero, so there are no comparisons")
    return rows, columns.astype(np.int32)


def read_matrix(table: Table, items: Sequence[Any] | None, drop_self: bool) -> Rows:
    """A matrix whose cells say how often the row's item beat the column's."""
    rows, columns, is_indexed = _names(table)
    cells, are_numbered = [table[name] for name in columns], columns == [*range(len(columns))]
    if items is None:
        items = _without_totals(rows, columns, cells)
    elif are_numbered or not _keys(items) <= _keys(rows + columns):
        if not len(items) == len(rows) == len(columns):
            raise DataError(
                f"items has {len(items)} names, but the matrix is {len(rows)} by {len(columns)}; ",
                NO_HEADER if table.origin.headings else "give one name for each row and column",
            )
        rows = columns = list(items)
    keys = name_keys(items)
    kept, places = (np.flatnonzero(np.isin(name_keys(side), keys)) for side in (rows, columns))
    rows, columns = [rows[i] for i in kept], [columns[j] for j in places]
    # A cross-tabulation has no row for those who never won, and no column for the unbeaten.
    is_crosstab = is_indexed and _keys(rows) & _keys(columns)
    unmatched = _keys(rows) ^ _keys(columns)
    if unmatched and not (is_crosstab and unmatched.isdisjoint(_TOTALS)):
        raise _mismatch(table, rows, columns)
    names, (winners, losers) = positions(rows, columns)
    for codes in (winners, losers):
        if (codes < 0).any() or len(set(codes)) < len(codes):
            raise DataError("each row and each column of a matrix of wins needs a name of its own")
    wins = np.zeros((len(winners), len(losers)))
    for j, place in enumerate(places):
        is_own = winners == losers[j]
        # Cross tables fill their diagonal with all sorts of marks, but a number may be a mistake.
        own = cells[place].take(kept[is_own])
        if not drop_self:
            is_count = np.abs(own.numerals.values(".")) > 0
            own.refuse_values(is_count, "on the diagonal, where an item meets itself", DROP_SELF)
        wins[~is_own, j] = _counts(cells[place].take(kept[~is_own]))
    won, lost = _filled(wins)
    pairs = Coded(np.array([winners[won], losers[lost]]), names).without_unused()
    outcomes = Outcomes(TWO_LEVELS, np.zeros(len(won), np.int32))
    return Rows(table, pairs, outcomes, keeps_index=False, count=wins[won, lost])


def _names(table: Table) -> tuple[list[Any], list[Any], bool]:
    """The names of the rows, the columns of counts, and whether the index named the rows."""
    headers, index = table.names, table.index.tolist()
    corner = next((name for name in headers if _holds_names(table[name])), headers[0])
    rest = [name for name in headers if name != corner]
    leading = ["" if pd.isna(name) else name for name in table[corner].values.tolist()]
    if _keys(index) == _keys(headers):
        return index, headers, True
    if _keys(leading) == _keys(rest):
        return leading, rest, False
    if not isinstance(table.index, pd.RangeIndex):
        return index, headers, True
    if not _holds_names(table[corner]) and len(index) == len(headers):
        return headers, headers, False
    return leading, rest, False


def _holds_names(column: Column) -> bool:
    """One word may be a mark on the diagonal."""
    return not column.is_numeric and bool(column.numerals.is_word.sum() > 1)


def _without_totals(rows: list[Any], columns: list[Any], cells: Sequence[Column]) -> list[Any]:
    """The names, but for those whose row and column add up all the others."""
    if min(len(rows), len(columns)) < 2:
        return rows + columns
    numbers = np.column_stack([_known_numbers(column) for column in cells])
    items: list[Any] = []
    for names, lines in [(columns, numbers.T), (rows, numbers)]:
        is_off = 2 * np.nan_to_num(lines) != np.nansum(lines, axis=0)
        # One empty cell may be the grand total.
        adds_up = (is_off <= np.isnan(lines)).all(axis=1) & (is_off.sum(axis=1) <= 1)
        items += compress(names, ~adds_up | ~(lines > 0).any(axis=1))
    doubtful = _keys(rows + columns) - _keys(items) - _TOTALS
    if doubtful and (min(numbers.shape) < 5 or np.nansum(numbers) < 100):  # sums may fit by chance
        *names, last = dict.fromkeys(columns + rows)
        raise DataError(
            f"{listing(repr(n) for n in (*names, last) if name_key(n) in doubtful)} may be totals "
            "of the others; list the real items, as in ",
            Option("items", [*dict.fromkeys(items)] or names),
        )
    return items


def _known_numbers(column: Column) -> Floats:
    """The cells that are numbers, with NaN for any others."""
    if column.is_numeric:
        return column.numbers()
    return column.coded.spread(column.numerals.values("."), np.nan, float)


def _mismatch(table: Table, rows: list[Any], columns: list[Any]) -> DataError:
    shared = [name for name in columns if name_key(name) in _keys(rows)]
    common = _keys(shared)
    unmatched = listing((repr(n) for n in [*rows, *columns] if name_key(n) not in common), 5)
    if table.origin.headings and not isinstance(rows[0], str):
        remedy: str = NO_HEADER
    elif len(shared) > 1:
        remedy = Message("correct the names, or choose the items with ", Option("items", shared))
    else:
        remedy = Message(
            "for a table with a row for each pair, name its columns in ",
            all_of("first", "second", "counts"),
            Phrase("", ", without --layout"),
        )
    return DataError(
        "a matrix of wins needs the same items in its rows and columns, but only one of the two "
        f"has {unmatched}; ",
        remedy,
    )


def _keys(names: Sequence[Any]) -> set[str]:
    return set(name_keys(names))
