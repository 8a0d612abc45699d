"""The columns of a user's frame, read by type, with errors that name the cell at fault."""

import re
from collections.abc import Collection, Hashable, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from ..arrays import Bools, Floats, Ints
from ..errors import DataError, Message, Option, counted, listing
from .dates import DATES, NO_DATE, Dates, from_numbers, seem_stamps
from .names import EXACT_BELOW, Coded, garbled_twins, name_key, unify
from .numerals import NO_LABEL, Numerals, sole_mark
from .origin import decimal_advice

YES = frozenset({"true", "t", "yes", "y", "1", "x", "wahr", "ja", "vrai", "oui"})
NO = frozenset({"false", "f", "no", "n", "0", "falsch", "nein", "faux", "non", "-"})
LINE = "line of the file"
_SPREADSHEET_ERROR = re.compile(r"#(div/0|n/a|name\??|null|num|ref|value|spill|calc)[!?]")


@dataclass(frozen=True, eq=False)
class Column:
    """One column. Text is cleaned once per distinct value, never once per row."""

    name: Hashable
    values: Any  # a NumPy array or a pandas extension array
    index: pd.Index  # what errors call the rows
    is_labels: bool = False  # its frame declares it categorical
    rows: Ints | None = None  # where the values stand in `index`, if not in its own order
    respelt: Sequence[str] = ()  # cells of its file, such as 3.1 and 3.10, that became one number
    dayfirst: bool | None = None  # the order in which its file wrote these dates

    @cached_property
    def coded(self) -> Coded:
        """The column as positions in its distinct values."""
        try:
            return Coded.of(self.values)
        except TypeError as error:
            raise DataError(f"column {self.name!r} must hold single values: {error}") from None

    @property
    def keys(self) -> list[str]:
        """The `name_key` of each distinct value."""
        return self.coded.keys

    @cached_property
    def dates(self) -> Dates:
        """The distinct values, read as dates."""
        return Dates(self.coded.values)

    @cached_property
    def numerals(self) -> Numerals:
        """The distinct values, read as numbers."""
        return Numerals(self.coded.values)

    @property
    def is_numeric(self) -> bool:
        """Whether the column is stored as numbers or booleans."""
        return self.values.dtype.kind in "biuf"

    def take(self, rows: Ints) -> Self:
        """The values at these positions."""
        origin = rows if self.rows is None else self.rows[rows]
        return replace(self, values=self.values.take(rows), rows=origin)

    def respelling(self, values: Sequence[Any]) -> Self:
        """The column with another value in the place of each distinct one."""
        return replace(self, values=self.coded.spread(values, None, object))

    def among(self, keys: Set[str]) -> Bools:
        """Which cells have one of these keys. A missing cell has the empty key."""
        return self.coded.among(keys)

    def refuse(self, bad: Bools, problem: str, *remedy: str | Option) -> None:
        """Raise an error for the first of the `bad` rows, if there is one."""
        if not (n_bad := np.count_nonzero(bad)):
            return
        position = int(bad.argmax())
        value = self.values[position : position + 1].tolist()[0]
        row = position if self.rows is None else self.rows[position]
        label = self.index[row : row + 1].tolist()[0]
        where = f"line {label}" if self.index.name == LINE else f"row {label!r}"
        if isinstance(self.index, pd.RangeIndex) and self.index.start == 0:
            where += " (counting from 0)"
        first = "the first" if pd.isna(value) is True else f"first {value!r:.80}"
        raise DataError(
            f"column {self.name!r} has {counted(int(n_bad), 'value')} {problem}, "
            f"{first} at {where}; ",
            *remedy,
        )

    def refuse_values(self, bad: Any, problem: str, *remedy: str | Option) -> None:
        """As `refuse`, with one flag for each distinct value."""
        if any(bad):
            self.refuse(self.coded.spread(bad, False, bool), problem, *remedy)

    def names(self, missing: Collection[str] = ("",)) -> Coded:
        """The column as positions in its sorted names. See `read_names`."""
        names, (codes,) = read_names([self], missing)
        return Coded(codes, names)

    def numbers(self, remedy: str = "correct or empty those cells") -> Floats:
        """Finite numbers, with NaN for a missing one."""
        if not self.is_numeric:
            numbers = self._numbers_from_text(remedy)
        elif isinstance(self.values, np.ndarray):
            numbers = self.values.astype(float)
        else:
            numbers = self.values.to_numpy(float, na_value=np.nan, copy=True)
        if self.values.dtype.kind not in "biu":
            self.refuse(np.isinf(numbers), "of infinite size", "correct or empty those cells")
        return numbers

    def _numbers_from_text(self, remedy: str) -> Floats:
        self.refuse_values(self.numerals.is_word, "that cannot be read as a number", remedy)
        decimal = sole_mark([self.numerals])
        if decimal is None:
            has_comma = np.array(["," in str(value) for value in self.coded.values], bool)
            problem = "whose comma may mark decimals or thousands"
            remedy = Message("store them as numbers, or ", decimal_advice(","))
            self.refuse_values(self.numerals.is_ambiguous & has_comma, problem, remedy)
        return self.coded.spread(self.numerals.values(decimal or "."), np.nan, float)

    def amounts(self, if_fraction: str | None = None) -> Floats:
        """Numbers that are not negative. They must be whole if there is a remedy `if_fraction`."""
        numbers = self.numbers()
        self.refuse(numbers < 0, "below zero", "correct or drop those rows")
        if if_fraction is not None:
            self.refuse(numbers % 1 > 0, "with a fraction", if_fraction)
        return numbers

    def flags(self, yes: frozenset[str] = YES, no: frozenset[str] = NO) -> Bools:
        """True or false for each row. A column that only marks its true rows may have gaps."""
        remedy = "write true or false, or 1 or 0, in every row"
        is_other = [key not in yes and key not in no and key not in NO_LABEL for key in self.keys]
        self.refuse_values(is_other, "other than true or false", remedy)
        if not no.isdisjoint(self.keys):
            self.refuse(self.among(NO_LABEL), "missing", remedy)
        return self.among(yes)

    def times(self, dayfirst: bool | None = None) -> NDArray[Any]:
        """Dates as datetime64, in UTC if they have a zone, or else plain numbers."""
        if self.values.dtype.kind == "M":
            moments = pa.array(pd.Series(self.values))  # Arrow keeps zoned times in UTC
            return np.array(moments.cast(pa.timestamp("us"), safe=False), DATES)
        if self._has_written_dates:
            for fault in self.dates.faults(dayfirst):
                self.refuse_values(*fault)
            return self.coded.spread(self.dates.values(dayfirst), NO_DATE, DATES)
        times = from_numbers(self.numbers(), is_named_date="date" in name_key(self.name))
        if times.dtype.kind == "f" and seem_stamps(times):
            remedy = "write dates as 2019-08-31, or number the periods 1, 2, 3 and so on"
            self.refuse(times > 0, "like weeks, or dates in another form than 20190831", remedy)
        return times

    def date_order(self) -> bool | None:
        """Whether the day comes first, if the dates or their file have shown it."""
        shown = self.dates.shown_order if self._has_written_dates else None
        return self.dayfirst if shown is None else shown

    @cached_property
    def _has_written_dates(self) -> bool:
        if self.is_numeric or self.values.dtype.kind == "M":
            return False
        sample = Numerals(self.coded.values[:1000])
        return bool(sample.is_number.sum() < sample.is_word.sum())


def read_names(
    columns: Sequence[Column], missing: Collection[str] = ("",)
) -> tuple[tuple[str, ...], list[Ints]]:
    """As `unify`, but refusing names that were merged or split when they were saved or read."""
    names, codes = unify([column.coded for column in columns], missing)
    garbled = garbled_twins(names)
    for column in columns:
        if column.respelt and column.is_numeric:
            raise DataError(
                f"column {column.name!r} has the names {listing(map(repr, column.respelt))}, which "
                "are one number; spell them alike, or put a letter before each to keep them apart"
            )
        if column.values.dtype.kind == "f":
            is_rounded = np.abs(column.coded.values) >= EXACT_BELOW
            remedy = "store such ids as text, since a float has lost their last digits"
            column.refuse_values(is_rounded, "too long for a number", remedy)
        elif "\n#" in "\n".join(["", *column.keys]):
            is_error = [bool(_SPREADSHEET_ERROR.fullmatch(key)) for key in column.keys]
            column.refuse_values(is_error, "from a failed formula", "correct or empty those cells")
        if garbled:
            problem = "spelling another name in a second encoding"
            remedy = "correct those names, or read the table's parts from separate files"
            column.refuse(column.among(garbled), problem, remedy)
    return names, codes
