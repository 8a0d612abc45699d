"""Sides of several players, from a column for each player or from cells that hold lists."""

import re
from ast import literal_eval
from collections.abc import Hashable, Sequence
from itertools import zip_longest
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from ..arrays import Bools, Ints
from ..errors import DataError, LimitError
from ..io import Table
from ..io.columns import Column, read_names
from ..io.names import Coded
from ..io.numerals import NO_NAME
from .covariates import as_tuple

Side: TypeAlias = Hashable | Sequence[Hashable]  # a column, or those of a side's players
Lineups: TypeAlias = tuple[tuple[Hashable, ...], ...]  # the columns of each side

MOST_PLAYERS = 100  # of a side
NOBODY = frozenset({"", "-", "--", "---"})
# These stand for a player whose name is not known, and leaving one out would shrink the side.
UNNAMED = NO_NAME - NOBODY
_LISTS = (list, tuple, set, frozenset, np.ndarray)
_QUOTED = r"""('[^'\\]*'|"[^"\\]*")"""
_SAVED_LIST = re.compile(rf"\[{_QUOTED}(, ?{_QUOTED})*\]")  # as pandas writes one into a text file


def find_lineups(table: Table, *sides: Any) -> Lineups | None:
    """The columns of each side, or None if each is a plain column of names."""
    is_one = [isinstance(s, Hashable) and (not isinstance(s, tuple) or s in table) for s in sides]
    if all(is_one) and not any(_holds_lists(table[side]) for side in sides):
        return None
    columns = tuple((s,) if one else as_tuple(s) for s, one in zip(sides, is_one, strict=True))
    if not all(columns):
        raise DataError("each side needs at least one column of players")
    return columns


def side_columns(table: Table, first: Side, second: Side) -> dict[str, Any]:
    """The fields that tell a schema where the two sides were found."""
    lineups = find_lineups(table, first, second)
    return {"lineups": lineups} if lineups else {"first": first, "second": second}


def numbered(column: str, n_players: int) -> tuple[str, ...]:
    """The columns that one side's players, or their values, have in ``to_frame()``."""
    return tuple(f"{column}_{k}" for k in range(1, n_players + 1))


def standard_lineups(table: Table) -> Lineups | None:
    """The columns of players that ``to_frame()`` wrote, if the table has them."""
    if "first_1" not in table:
        return None
    sides = (numbered(side, MOST_PLAYERS) for side in ("first", "second"))
    lineups = tuple(tuple(name for name in names if name in table.names) for names in sides)
    return lineups if all(lineups) else None


def _holds_lists(column: Column) -> bool:
    """A tuple can be one item's name, so it takes a list of columns to make it a line-up."""
    if column.values.dtype.kind != "O":
        return False
    if len(column.values) and _is_saved_list(column.values[0]):
        return True
    try:
        _ = column.coded
    except (DataError, pa.ArrowNotImplementedError):
        return any(isinstance(cell, _LISTS) for cell in column.values)
    return False


def player_columns(table: Table, names: Sequence[Hashable]) -> list[Hashable]:
    """A column for each place of a side. For one that holds lists, several are added."""
    columns = []
    for name in names:
        column = table[name]
        if column.values.dtype.kind != "O" or not (
            _holds_lists(column) or any(isinstance(v, _LISTS) for v in column.coded.values)
        ):
            columns.append(name)
            continue
        cells = [_players(cell) for cell in column.values]
        _check_size(max(map(len, cells)))
        for part, players in enumerate(list(zip_longest(*cells)) or [(None,) * len(cells)]):
            columns.append(table.add(name, np.fromiter(players, object, len(cells)), part))
    _check_size(len(columns))
    return columns


def _is_saved_list(cell: Any) -> bool:
    return isinstance(cell, str) and bool(_SAVED_LIST.fullmatch(cell))


def _players(cell: Any) -> Any:
    if _is_saved_list(cell):
        return literal_eval(cell)
    if isinstance(cell, set | frozenset):  # their own order changes from run to run
        return sorted(cell, key=str)
    return cell if isinstance(cell, _LISTS) else (cell,)


def _check_size(n_players: int) -> None:
    if n_players > MOST_PLAYERS:
        raise LimitError(
            f"a side has {n_players:,} players, past the limit of {MOST_PLAYERS}; compare whole "
            "teams by name instead"
        )


def lacks_players(table: Table, side: Sequence[Hashable]) -> Bools:
    """The rows in which a side is empty, or has a player who is still to be named."""
    is_empty = np.all([table[name].among(NOBODY) for name in side], axis=0)
    return is_empty | np.any([table[name].among(UNNAMED) for name in side], axis=0)


def repeated_players(columns: Sequence[Column]) -> Bools:
    """The rows that name some player twice."""
    return np.any(_are_repeats(np.array(read_names(columns, NO_NAME)[1])), axis=0)


def _are_repeats(players: Ints) -> Bools:
    return np.array(
        [(own >= 0) & (players[:k] == own).any(axis=0) for k, own in enumerate(players)]
    )


def read_lineups(sides: Sequence[Sequence[Column]], remedy: str) -> Coded:
    """The players that two sides' columns name, as (slot, row). `remedy` is for a repeat."""
    columns = [*sides[0], *sides[1]]
    for column in columns:
        advice = "fill in the name, or empty the cell if the side had one player fewer"
        column.refuse(column.among(UNNAMED), "standing in for a name", advice)
    items, codes = read_names(columns, NOBODY)
    players = np.array(codes)
    for column, is_repeat in zip(columns, _are_repeats(players), strict=True):
        column.refuse(is_repeat, "naming a player twice in one match", remedy)
    by_side = np.split(players, [len(sides[0])])
    width = max(int((own >= 0).sum(axis=0).max()) for own in by_side)
    item = np.full((2 * max(width, 1), players.shape[1]), -1, np.int32)
    for side, own in enumerate(by_side):
        problem = "missing where its side has no other player"
        sides[side][0].refuse((own < 0).all(axis=0), problem, "fill in a name or drop those rows")
        own = np.take_along_axis(own, np.argsort(own < 0, axis=0, kind="stable"), axis=0)[:width]
        slots = item[side::2]
        slots[: len(own)] = own
        slots[:] = np.where(slots < 0, own[0], slots)
    return Coded(item, items)
