"""What a layout finds in a table, and the optional columns that all layouts share."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints
from ..errors import DataError, Message, Option
from ..io import Table
from ..io.columns import NO, YES, Column
from ..io.grid import IfPresent
from ..io.names import Coded
from ..io.numerals import NO_NAME
from .contests import Contests
from .covariates import Source, as_tuple, is_constant

AS_WEIGHT = Message("a count is a whole number, so pass fractions as ", Option("weight"))
_DRAW_FLAGS = ("draw", "drawn", "tie", "tied", "is draw", "is tie", "isdraw", "istie", "undecided")
DRAW_COLUMNS = (*_DRAW_FLAGS, "draws", "ties", "result", "outcome")  # which may show unread draws


class Details(NamedTuple):
    """The options that all layouts share; ``Comparisons.from_matches`` describes them."""

    sources: Mapping[str, Source] = {}
    subject: Hashable | Sequence[Hashable] | None = None
    count: Hashable | None = None  # type: ignore[assignment]
    weight: Hashable | None = None
    time: Hashable | None = None
    dayfirst: bool | None = None
    neutral: Hashable | None = None
    odds: Sequence[Hashable] | None = None

    def columns(self, *others: Any) -> Iterator[Hashable]:
        """The columns that these options name, and `others`, each a name, several or None."""
        own = (self.subject, self.count, self.weight, self.neutral, self.time, self.odds)
        for option in (*others, *own):
            yield from as_tuple(option)
        yield from map(IfPresent, DRAW_COLUMNS)
        for source in self.sources.values():
            yield from (part for part in source.columns if not is_constant(part, source.columns))


class Outcomes(NamedTuple):
    """Each row's position in `levels`, or -1, and the scores and margin where there are any."""

    levels: tuple[str, ...]
    outcome: Ints
    scores: Floats | None = None
    margin: Floats | None = None


class Rows(NamedTuple):
    """What a layout finds in a table: for each comparison a row, its items and an outcome."""

    table: Table
    items: Coded  # as (slot, row)
    outcomes: Outcomes
    other: Table | None = None  # the second side's rows, where it has its own
    keeps_index: bool = True  # False where one row of the table makes several comparisons
    # What some layouts work out themselves:
    count: Floats | None = None  # type: ignore[assignment]
    neutral: Bools | None = None
    subjects: Coded | None = None
    contests: Contests | None = None
    sources: Mapping[str, Source] = {}  # in place of those that were given


def read_fields(rows: Rows, details: Details) -> dict[str, Any]:
    """The fields of `Comparisons` that the rows and the optional columns give."""
    table = rows.table
    fields: dict[str, Any] = {"items": tuple(rows.items.values), "by_slot": rows.items.codes}
    fields |= rows.outcomes._asdict()
    fields["index"] = table.index if rows.keeps_index else pd.RangeIndex(len(rows.outcomes.outcome))
    fields.update(count=rows.count, neutral=rows.neutral, contests=rows.contests)
    if details.count is not None and rows.count is None:
        fields["count"] = table[details.count].amounts(AS_WEIGHT)
    if details.weight is not None:
        fields["weight"] = table[details.weight].amounts()
    if details.neutral is not None:
        marked = table[details.neutral].flags(YES | {"neutral"}, NO | {"home"})
        fields["neutral"] = marked if rows.neutral is None else marked | rows.neutral
    if details.time is not None:
        fields["time"] = table[details.time].times(details.dayfirst)
    elif details.dayfirst is not None:
        raise DataError(Option("dayfirst"), " needs a column of dates; name it in ", Option("time"))
    if names := as_tuple(details.subject):
        fields["grouped_by"] = {str(name): table[name].names(NO_NAME) for name in names}
    elif rows.subjects is not None:
        fields["grouped_by"] = {"subject": rows.subjects}
    if details.odds is not None:
        fields["odds"] = _read_odds([table[name] for name in as_tuple(details.odds)])
    return fields


def _read_odds(columns: Sequence[Column]) -> Floats:
    if len(columns) not in (2, 3):
        raise DataError("odds must name the columns of decimal odds on win, any draw, and loss")
    odds = np.column_stack([column.numbers() for column in columns])
    odds[odds == 0] = np.nan  # no price was offered
    for column, prices in zip(columns, odds.T, strict=True):
        column.refuse(prices < 1, "below 1", "give decimal odds, which include the stake")
    return odds
