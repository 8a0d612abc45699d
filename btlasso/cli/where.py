"""The row filter ``--where``. A condition is compared as a number, a date or text, never run."""

import re
from collections.abc import Container, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Bools
from ..errors import counted, listing, suggestion
from ..io import Sheet, Table
from ..io.columns import Column
from ..io.names import name_key
from .flags import UsageError
from .parser.values import Condition, number_or_text

_DATE = re.compile(r"(18|19|20)\d\d|\d{4}-\d\d(-\d\d([ T]\d\d:\d\d(:\d\d)?)?)?")


class RowFilter:
    """Keeps the rows that meet all conditions, and counts them over the files."""

    def __init__(self, conditions: Sequence[Condition]) -> None:
        self.columns = [condition.column for condition in conditions]
        self._conditions = conditions
        self._n_rows = self._n_kept = 0
        self._labels: dict[Condition, dict[str, Any]] = {}  # of each text column under =, by key

    def apply(self, sheet: Sheet, dayfirst: bool | None) -> Sheet | None:
        """The rows to keep, or None if there are none."""
        if not self._conditions:
            return sheet
        table = Table(sheet)
        kept = np.all([self._meets(table[c.column], c, dayfirst) for c in self._conditions], axis=0)
        self._n_rows += len(kept)
        self._n_kept += int(kept.sum())
        return sheet._replace(frame=sheet.frame[kept]) if kept.any() else None

    def finish(self) -> list[str]:
        """A note on the rows kept. A value that no file has is refused, as it may be misspelt."""
        if not self._conditions:
            return []
        for condition, labels in self._labels.items():
            for value in _values(condition, labels):
                if name_key(value) not in labels:
                    hint = suggestion(value, labels.values())
                    raise UsageError(f"no row has {value!r} in column {condition.column!r}; {hint}")
        conditions = listing(self._conditions)
        if not self._n_kept:
            raise UsageError(f"no row has {conditions}; change or leave out a --where")
        return [f"Kept {self._n_kept:,} of {counted(self._n_rows, 'row')}, where {conditions}."]

    def _meets(self, column: Column, condition: Condition, dayfirst: bool | None) -> Bools:
        if condition.relation in ("=", "!="):
            return self._equals(column, condition, dayfirst) == (condition.relation == "=")
        cells, low, high = _on_one_scale(column, condition, dayfirst)
        above = {">": cells > high, ">=": cells >= low}
        return np.asarray((above | {"<": cells < low, "<=": cells <= high})[condition.relation])

    def _equals(self, column: Column, condition: Condition, dayfirst: bool | None) -> Bools:
        """An empty cell equals only an empty value."""
        if not condition.value:
            return column.among({""})
        if column.values.dtype.kind in "iufM" or _are_dates(column, condition):
            parts = (condition._replace(value=value) for value in _values(condition, ()))
            ranges = (_on_one_scale(column, part, dayfirst) for part in parts)
            return np.any([(low <= cells) & (cells <= high) for cells, low, high in ranges], axis=0)
        labels = dict(zip(column.keys, column.coded.values, strict=True))
        if condition.relation == "=":
            self._labels.setdefault(condition, {}).update(labels)
        return column.among(set(map(name_key, _values(condition, labels))))


def _values(condition: Condition, keys: Container[str]) -> list[str]:
    """Commas part the values, unless a cell holds the whole text."""
    whole = condition.value
    return [whole] if name_key(whole) in keys else [part.strip() for part in whole.split(",")]


def _are_dates(column: Column, condition: Condition) -> bool:
    """Whether a date is asked of dates that stayed text, as those of doubtful order do."""
    value = condition.value.partition(",")[0]
    is_date = _DATE.fullmatch(value)
    return bool(is_date and name_key(value) not in column.keys and not column.dates.is_word.any())


def _on_one_scale(
    column: Column, condition: Condition, dayfirst: bool | None
) -> tuple[Any, Any, Any]:
    """The cells, and the value's lowest and highest point: a date stands for its whole span."""
    value = condition.value
    is_dated = column.values.dtype.kind == "M"
    if _DATE.fullmatch(value):  # numbers such as 20200131 are dates too
        cells = column.times(dayfirst)
        if is_dated := cells.dtype.kind == "M":
            try:
                period = pd.Period(value)
            except ValueError:
                raise UsageError(f"--where {str(condition)!r} names no real date") from None
            return cells, period.start_time.to_datetime64(), period.end_time.to_datetime64()
    number = number_or_text(value)
    if is_dated or isinstance(number, str):
        needed = "a date such as 2020-01-31, 2020-01 or 2020" if is_dated else "a number"
        raise UsageError(f"--where {str(condition)!r} needs {needed} after {condition.relation}")
    return column.numbers(), number, number
