"""The columns of a user's frame, read by type, with errors that name the cell at fault."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..arrays import Bools, Floats, Ints
from ..errors import DataError, counted, listing, suggestion
from .dates import DATES, Dates, from_serials, from_yyyymmdd
from .names import Coded, clean, name_key
from .numerals import NO_LABEL, Numerals, sole_mark
from .reading import RESPELT, Sheet, read_sheet

YES = frozenset({"true", "t", "yes", "y", "1", "x", "wahr", "ja", "vrai", "oui"})
NO = frozenset({"false", "f", "no", "n", "0", "falsch", "nein", "faux", "non", "-"})
_LINE = "line of the file"


@dataclass(frozen=True, eq=False)
class Column:
    """One column. Text is cleaned once per distinct value, never once per row."""

    name: Hashable
    values: Any  # a NumPy array or a pandas extension array
    index: pd.Index  # what errors call the rows
    is_labels: bool = False  # its frame declares it categorical
    rows: Ints | None = None  # where the values stand in `index`, if not in its own order
    respelt: Sequence[str] = ()  # cells of its file, such as 3.1 and 3.10, that became one number

    @cached_property
    def coded(self) -> Coded:
        """The column as positions in its distinct values."""
        try:
            return Coded.of(self.values)
        except TypeError as error:
            raise DataError(f"column {self.name!r} must hold single values: {error}") from None

    @cached_property
    def numerals(self) -> Numerals:
        """The distinct values, read as numbers."""
        return Numerals(self.coded.values)

    @property
    def is_numeric(self) -> bool:
        """Whether the column is stored as numbers or booleans."""
        return self.values.dtype.kind in "biuf"

    def take(self, rows: Ints) -> Column:
        """The values at these positions."""
        origin = rows if self.rows is None else self.rows[rows]
        return replace(self, values=self.values.take(rows), rows=origin)

    def as_names(self) -> Coded:
        """The column as the names of items or subjects, unless reading it has merged two."""
        if self.respelt and self.is_numeric:
            raise DataError(
                f"column {self.name!r} has the names {listing(map(repr, self.respelt))}, which are "
                "one number; spell them alike, or put a letter before each to keep them apart"
            )
        return self.coded

    def blanks(self) -> Bools:
        """Which cells are missing or hold nothing but spaces."""
        is_blank = [isinstance(value, str) and not clean(value) for value in self.coded.values]
        if not any(is_blank):
            return self.coded.codes < 0
        return self.coded.spread(is_blank, True, bool)

    def refuse(self, bad: Bools, problem: str, remedy: str) -> None:
        """Raise an error for the first of the `bad` rows, if there is one."""
        if not bad.any():
            return
        position = int(bad.argmax())
        value = self.values[position : position + 1].tolist()[0]
        row = position if self.rows is None else self.rows[position]
        label = self.index[row : row + 1].tolist()[0]
        where = f"line {label}" if self.index.name == _LINE else f"row {label!r}"
        if isinstance(self.index, pd.RangeIndex) and self.index.start == 0:
            where += " (counting from 0)"
        first = "the first" if pd.isna(value) else f"first {value!r}"
        raise DataError(
            f"column {self.name!r} has {counted(int(bad.sum()), 'value')} {problem}, "
            f"{first} at {where}; {remedy}"
        )

    def refuse_values(self, bad: Any, problem: str, remedy: str) -> None:
        """As `refuse`, with one flag for each distinct value."""
        if np.any(bad):
            self.refuse(self.coded.spread(bad, False, bool), problem, remedy)

    def numbers(self, remedy: str = "correct or empty those cells") -> Floats:
        """Finite numbers, with NaN for a missing one."""
        if not self.is_numeric:
            numbers = self._numbers_from_text(remedy)
        elif isinstance(self.values, np.ndarray):
            numbers = self.values.astype(float)
        else:
            numbers = self.values.to_numpy(float, na_value=np.nan, copy=True)
        self.refuse(np.isinf(numbers), "of infinite size", "correct or empty those cells")
        return numbers

    def _numbers_from_text(self, remedy: str) -> Floats:
        self.refuse_values(self.numerals.is_word, "that cannot be read as a number", remedy)
        decimal = sole_mark([self.numerals])
        if decimal is None:
            has_comma = np.array(["," in str(value) for value in self.coded.values], bool)
            self.refuse_values(
                self.numerals.is_ambiguous & has_comma,
                "whose comma may mark decimals or thousands",
                'read the file with read_table(path, decimal=",") or decimal="."',
            )
        return self.coded.spread(self.numerals.values(decimal or "."), np.nan, float)

    def amounts(self, *, whole: bool = False) -> Floats:
        """Numbers that are not negative, and on request whole."""
        numbers = self.numbers()
        self.refuse(numbers < 0, "below zero", "correct or drop those rows")
        if whole:
            remedy = "a count is a whole number, so pass fractions as weight="
            self.refuse(numbers % 1 > 0, "with a fraction", remedy)
        return numbers

    def flags(self, yes: frozenset[str] = YES, no: frozenset[str] = NO) -> Bools:
        """True or false for each row. A column that only marks its true rows may have gaps."""
        keys = [name_key(value) for value in self.coded.values]
        remedy = "write true or false, or 1 or 0, in every row"
        self.refuse_values(
            [key not in yes and key not in no and key not in NO_LABEL for key in keys],
            "other than true or false",
            remedy,
        )
        if not no.isdisjoint(keys):
            gaps = self.coded.spread([key in NO_LABEL for key in keys], True, bool)
            self.refuse(gaps, "missing", remedy)
        return self.coded.spread([key in yes for key in keys], False, bool)

    def times(self, dayfirst: bool | None = None) -> NDArray[Any]:
        """Dates as datetime64, in UTC if they have a zone, or else plain numbers."""
        if self.values.dtype.kind == "M":
            dates = self.values
            if not isinstance(dates, np.ndarray):
                dates = pd.to_datetime(dates, utc=True).tz_localize(None).to_numpy()
            return dates.astype(DATES)
        if self.is_numeric or self.numerals.is_number.sum() >= self.numerals.is_word.sum():
            numbers = self.numbers()
            dates = from_yyyymmdd(numbers)
            if dates is None and "date" in name_key(self.name):  # a cell that lost its format
                dates = from_serials(numbers)
            return numbers if dates is None else dates
        return self._dates_from_text(dayfirst)

    def _dates_from_text(self, dayfirst: bool | None) -> NDArray[Any]:
        dates = Dates(self.coded.values)
        remedy = "write dates with a year, such as 2019-08-31"
        self.refuse_values(dates.is_word, "that cannot be read as a date", remedy)
        self.refuse_values(
            dates.swapped(),
            "in which a spreadsheet seems to have swapped day and month",
            "the other dates stayed text, so import the column again as text or use the CSV file",
        )
        if dayfirst is None:
            self.refuse_values(
                dates.open_to_doubt(),
                "in which day and month cannot be told apart",
                "pass dayfirst=True or dayfirst=False, or write dates as 2019-08-31",
            )
            dayfirst = dates.likeliest_order()
        problem = f"that cannot have the {'day' if dayfirst else 'month'} first"
        self.refuse_values(dates.misfits(dayfirst), problem, "write all dates in one order")
        return self.coded.spread(dates.values(dayfirst), np.datetime64("NaT"), DATES)


class Table:
    """A view of some rows of a pandas or polars frame, a dict of columns or a file."""

    def __init__(self, frame: Any) -> None:
        lines = None
        if isinstance(frame, str | PathLike):
            frame = read_sheet(frame)
        if isinstance(frame, Sheet):
            frame, lines = frame.frame, pd.Index(frame.lines[frame.frame.index], name=_LINE)
        elif isinstance(frame, Mapping):
            try:
                frame = pd.DataFrame(frame)
            except ValueError as error:
                raise DataError(f"the columns do not make a table: {error}") from None
        elif not isinstance(frame, pd.DataFrame) and not hasattr(frame, "get_column"):
            raise DataError(
                f"expected a pandas or polars DataFrame or a file, not a {type(frame).__name__}"
            )
        if not len(frame):
            raise DataError("the table has no rows; check the file, or the filter that made it")
        self._frame = frame
        self._is_pandas = isinstance(frame, pd.DataFrame)
        self._index = frame.index if self._is_pandas else pd.RangeIndex(len(frame))
        self._labels = self._index if lines is None else lines
        self._rows: Ints | None = None
        self._columns: dict[Hashable, Column] = {}

    def __len__(self) -> int:
        return len(self._index if self._rows is None else self._rows)

    def __contains__(self, name: Hashable) -> bool:
        return bool(self._matching(name))

    def __getitem__(self, name: Hashable) -> Column:
        if not isinstance(name, Hashable):
            raise DataError(f"expected the name of one column, not a {type(name).__name__}")
        if name not in self._columns:
            column = self._whole_column(name)
            self._columns[name] = column if self._rows is None else column.take(self._rows)
        return self._columns[name]

    @property
    def names(self) -> list[Any]:
        """The names of the columns."""
        return self._frame.columns.tolist() if self._is_pandas else self._frame.columns

    @property
    def index(self) -> pd.Index:
        """The labels of the rows."""
        return self._index if self._rows is None else self._index[self._rows]

    def take(self, rows: Ints) -> Table:
        """The rows at these positions."""
        part = copy(self)
        part._rows = rows if self._rows is None else self._rows[rows]
        part._columns = {name: column.take(rows) for name, column in self._columns.items()}
        return part

    def first_present(self, *choices: tuple[Hashable, ...]) -> Any:
        """The first choice of columns that the table has in full, or None."""
        return next((names for names in choices if names and all(n in self for n in names)), None)

    def add(self, name: Hashable, values: Any) -> Column:
        """Add a derived column to this view, leaving the frame as it is."""
        self._columns[name] = Column(name, values, self._labels, rows=self._rows)
        return self._columns[name]

    def _matching(self, name: Hashable) -> list[Any]:
        if name in self._frame.columns:
            return [name]
        key = name_key(name)
        return [other for other in self.names if name_key(other) == key]

    def _whole_column(self, name: Hashable) -> Column:
        matches = self._matching(name)
        if not matches:
            raise DataError(f"there is no column {name!r}; {suggestion(name, self.names)}")
        series = self._frame[matches[0]]
        if len(matches) > 1 or isinstance(series, pd.DataFrame):
            raise DataError(f"several columns are named {name!r}; rename all but one")
        if not self._is_pandas:
            values = _from_polars(series)
        else:
            values = series.to_numpy() if isinstance(series.dtype, np.dtype) else series.array
        is_labels = type(series.dtype).__name__ in ("CategoricalDtype", "Categorical", "Enum")
        respelt = getattr(self._frame, "attrs", {}).get(RESPELT, {}).get(matches[0], ())
        return Column(name, values, self._labels, is_labels, respelt=respelt)


def _from_polars(series: Any) -> Any:
    """Text is coded by polars itself, so that no string is made for each row."""
    import polars as pl

    if series.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return series.to_numpy()
    text = series.cast(pl.String)
    distinct = text.unique().drop_nulls()
    codes = text.cast(pl.Enum(distinct)).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
    return pd.Categorical.from_codes(codes, distinct.to_list())
