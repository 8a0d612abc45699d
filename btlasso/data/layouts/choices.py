"""Choices from a set, and best-worst tasks."""

from collections.abc import Hashable, Sequence
from string import ascii_lowercase
from typing import Any

import numpy as np

from ...arrays import Bools, Ints
from ...errors import Message, Option
from ...io import Table
from ...io.columns import NO, YES, Column
from ...io.names import Coded, name_key, name_keys, positions
from ...io.numerals import NO_NAME, NO_VALUE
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

_BEST = YES | {"best", "most", "chosen"}
_WORST = frozenset({"-1", "worst", "least"})  # where one column marks both ends
_AS_MISSING = Message("correct those cells, or list the codes for no choice in ", Option("missing"))


def read_by_alternative(
    table: Table, columns: ContestColumns, answers: Sequence[Hashable], missing: Sequence[Any]
) -> Rows:
    """One row an entrant. The `answers` mark the best and any worst, or name them."""
    entrants = read_entrants(table, columns, *answers)
    blanks = NO_VALUE | set(name_keys(as_tuple(missing)))
    marks = []
    for column, words in zip((entrants.table[a] for a in answers), (_BEST, _WORST), strict=False):
        is_flags = set(column.keys) <= _BEST | _WORST | NO | blanks
        if is_flags and not _names_one_item(entrants, column):
            marks.append(column.among((words | YES) - blanks))
            if len(answers) == 1 and not (_WORST - blanks).isdisjoint(column.keys):
                marks.append(column.among(_WORST - blanks))
        else:
            marks.append(_named(entrants, column, blanks, [entrants.item]))
    if len(answers) == 2 and name_key(answers[0]) == name_key(answers[1]):
        marks[1] &= ~marks[0]
    return _as_rows(entrants, marks, answers)


def read_by_task(
    table: Table,
    shown: Any,
    items: Any,
    answers: Sequence[Hashable],
    missing: Sequence[Any],
    ordered: bool,
    details: Details,
) -> Rows:
    """One row a choice, among the items in the columns `shown`, or always the same `items`."""
    if shown is not None:
        headings = listed_columns(table, shown, details.columns(answers), "shown")
        grid = named_in_cells(table, headings)
    else:
        names, (codes,) = positions(headings := list(as_tuple(items)))
        grid = Coded(np.tile(codes, (len(table), 1)), names)
    entrants = one_row_each(table, grid)
    if (is_lone := np.bincount(entrants.contest.codes) < 2).any():
        remedy = "add its rivals, or drop the row"
        entrants.names().refuse(is_lone[entrants.contest.codes], "in a contest of one", remedy)
    if ordered:
        entrants = entrants._replace(is_first=np.diff(entrants.contest.codes, prepend=-1) > 0)
    # An answer may also say where the item stood: by its column, its number or its letter.
    numbers = [str(number + 1) for number in range(len(headings))]
    labels = [headings, numbers, *([[*ascii_lowercase]] if len(headings) <= 26 else [])]
    assert entrants.column is not None
    ways = [entrants.item, *(Coded(entrants.column, each) for each in labels)]
    blanks = NO_VALUE | NO_NAME | set(name_keys(as_tuple(missing)))
    marks = [_named(entrants, entrants.table[name], blanks, ways) for name in answers]
    sources = spread_covariates(entrants, details, len(headings))
    return _as_rows(entrants, marks, answers)._replace(sources=sources)


def _names_one_item(entrants: Entrants, column: Column) -> bool:
    """Whether what looks like flags is an item's name, such as 1, in all rows of each contest."""
    codes, contest = column.coded.codes, entrants.contest.codes
    some = np.empty(len(entrants.contest.values), codes.dtype)
    some[contest] = codes
    return set(column.keys) <= set(entrants.item.keys) and bool((codes == some[contest]).all())


def _named(entrants: Entrants, column: Column, blanks: frozenset[str], ways: list[Coded]) -> Bools:
    """The entrants that a column names, in the first of the `ways` that fits all its answers."""
    contest, faults = entrants.contest.codes, []
    for way in ways:
        known = {key: at for at, key in enumerate(way.keys)}
        said = [known.get(key, -1 if key in blanks else -2) for key in column.keys]
        answer: Ints = column.coded.spread(said, -1, np.int64)
        # Each answer must be among its contest's entrants, whichever of their rows it stands in.
        start = contest.astype(np.int64) * len(way.values)
        given, own = np.where(answer < 0, answer, start + answer), start + way.codes
        faults.append((answer != -1) & ~np.isin(given, own))
        if not faults[-1].any():
            break
    fault = min(faults, key=np.count_nonzero)
    if len(ways) > 1:  # one cell of the table stands in all rows of its contest
        fault &= np.diff(contest, prepend=-1) > 0
    column.refuse(fault, "naming no entrant of the contest", _AS_MISSING)
    return np.isin(own, given)


def _as_rows(entrants: Entrants, marks: list[Bools], answers: Sequence[Hashable]) -> Rows:
    """Check that each contest has at most one best and one worst, and that they differ."""
    columns, contest = [entrants.table[answers[0]], entrants.table[answers[-1]]], entrants.contest
    for marked, column in zip(marks, columns, strict=False):
        if (counts := entrants.count_by_contest(marked)).max() > 1:
            column.refuse(
                marked & (counts > 1)[contest.codes],
                "making two or more choices in a contest, where one is allowed",
                "keep one, or list the columns that tell the contests apart in ",
                Option("contest"),
                ", or read equal choices as a ranking with ties",
            )
    best, worst = marks[0], marks[1] if len(marks) > 1 else None
    if worst is not None:
        columns[1].refuse(best & worst, "for the entrant that is also the best", "correct one")
    return entrants._replace(place=np.where(best, 1.0, np.inf)).as_rows(worst)
