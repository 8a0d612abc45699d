"""The items that a table's columns name, and the rows that hold no comparison."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from ..arrays import Bools, Ints
from ..errors import DataError, LimitError, Message, Option, Phrase, counted
from ..io import Table
from ..io.columns import Column, read_names
from ..io.names import Coded
from ..io.numerals import NO_NAME, UNPLAYED
from .lineups import (
    Side,
    find_lineups,
    lacks_players,
    player_columns,
    read_lineups,
    repeated_players,
)

_CORRECT = "correct or drop those rows"
_FILL_IN = "fill in the name or drop those rows"
NAME_REMEDY = Message(
    _FILL_IN,
    Phrase(" (pandas reads the name NA as missing, while btlasso.read_table keeps it)", ""),
)
DROP_SELF = Message("correct them, or leave them out with ", Option("drop_self", True))
_MOST_NAMES = 2_000_000
_STAND_INS = NO_NAME - {""}
_BYE = frozenset({"bye", "(bye)"})
_BLANK = "that name no items"


def read_item(column: Column) -> Coded:
    """The item that each row of a column names."""
    item = column.names()
    _check_named(column, item.codes)
    return item


def read_pairs(first: Column, second: Column, remedy: str = _CORRECT) -> Coded:
    """The items of two columns, as (side, row). Each row must name two different ones."""
    items, (one, other) = read_names([first, second])
    _check_named(first, one)
    _check_named(second, other)
    second.refuse(one == other, "setting an item against itself", remedy)
    return Coded(np.array([one, other]), items)


def _check_named(column: Column, item: Ints) -> None:
    column.refuse(item < 0, "missing", NAME_REMEDY)
    column.refuse(column.among(_STAND_INS), "standing in for a name", _FILL_IN)


def paired_rows(
    table: Table,
    first: Side,
    second: Side,
    results: Sequence[Hashable] = (),
    drop_self: bool | None = None,
) -> tuple[Table, Coded]:
    """The rows that compare two items or line-ups, and their items as (slot, row).

    See `without_blanks` for `results`. Rows to predict have no `drop_self`.
    """
    lineups = find_lineups(table, first, second)
    if lineups is None:
        table.check_header(first, second)
        _check_row_ids(table[first], table[second])
        names: list[Any] = [first, second]
    else:
        table.check_header(*lineups[0], *lineups[1])
        sides = [player_columns(table, own) for own in lineups]
        names = [*sides[0], *sides[1]]
    if lineups and results:
        lacking = lacks_players(table, sides[0]) | lacks_players(table, sides[1])
        table = _without(table, lacking & _unplayed(table, results), _BLANK)
    else:
        table = without_blanks(table, names, *results)
    if not all(_BYE.isdisjoint(table[name].keys) for name in names):
        has_bye = np.any([table[name].among(_BYE) for name in names], axis=0)
        table = _without(table, has_bye, "with a bye")
    if drop_self:
        what = "that name a player twice" if lineups else "of an item against itself"
        table = _without(table, repeated_players([table[name] for name in names]), what)
    remedy = _CORRECT if drop_self is None else DROP_SELF
    if lineups is None:
        return table, read_pairs(table[first], table[second], remedy)
    return table, read_lineups([[table[name] for name in side] for side in sides], remedy)


def _check_row_ids(*sides: Column) -> None:
    """Refuse millions of names that meet only a few others, before they are cleaned and sorted."""
    few, many = sorted(sides, key=lambda side: len(side.coded.values))
    if (n_names := len(many.coded.values)) > max(_MOST_NAMES, 10 * len(few.coded.values)):
        raise LimitError(
            f"column {many.name!r} has {n_names:,} different names, past the limit of "
            f"{_MOST_NAMES:,}; check that it holds items and not row ids"
        )


def without_blanks(table: Table, names: Iterable[Hashable], *results: Hashable) -> Table:
    """Leave out rows that hold no comparison, such as subheadings and fixtures still to be drawn.

    Such a row has none of its `names` or, where there are `results`, lacks a name and all those.
    """
    unnamed = [table[name].among(NO_NAME) for name in names]
    if not any(map(np.count_nonzero, unnamed)):
        return table
    if results:
        return _without(table, np.any(unnamed, axis=0) & _unplayed(table, results), _BLANK)
    return _without(table, np.all(unnamed, axis=0), _BLANK)


def _unplayed(table: Table, results: Sequence[Hashable]) -> Bools:
    return np.all([table[name].among(UNPLAYED) for name in results], axis=0)


def _without(table: Table, unwanted: Bools, what: str) -> Table:
    """The other rows, with a note unless these were blank."""
    if not unwanted.any():
        return table
    if unwanted.all():
        raise DataError(f"the table has only rows {what}; check the columns")
    notes = [] if what == _BLANK else [f"Left out {counted(int(unwanted.sum()), 'row')} {what}."]
    return table.take(np.flatnonzero(~unwanted), *notes)
