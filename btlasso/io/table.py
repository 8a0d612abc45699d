"""A view of a user's frame or file, whatever library it comes from."""

from collections.abc import Hashable, Mapping, Sequence
from copy import copy
from os import PathLike
from typing import Any, Protocol, Self, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from ..arrays import Ints
from ..errors import DataError, Message, listing, suggestion
from ..files import FilePath
from .columns import LINE, Column
from .formats import from_arrow
from .grid import Choice
from .names import name_key, name_keys
from .origin import NO_HEADER, Origin
from .reading import Sheet, read_sheet


class _ArrowFrame(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Frame: TypeAlias = pd.DataFrame | _ArrowFrame | Mapping[Any, Any] | Sheet | FilePath


class Table:
    """A view of some rows of a pandas, polars or Arrow frame, a dict of columns or a file.

    Only the `needed` columns are read, if they are given. A named index serves as a column too.
    """

    def __init__(self, source: Frame, needed: Choice = None) -> None:
        frame, lines = opened(source, needed)
        if not len(frame):
            raise DataError("the table has no rows; check the file, or the filter that made it")
        self._frame, self.origin = frame, Origin.of(frame)
        self._labels = frame.index
        if lines is not None:
            is_whole = frame.index.equals(pd.RangeIndex(len(lines)))
            self._labels = (lines if is_whole else lines[frame.index]).rename(LINE)
        self._rows: Ints | None = None
        self._taken_from: tuple[Table, Ints] | None = None
        self._columns: dict[Hashable, Column] = {}
        self.notes = self.origin.notes  # what a result should say about these rows

    def __len__(self) -> int:
        return len(self._frame.index if self._rows is None else self._rows)

    def __contains__(self, name: Hashable) -> bool:
        return bool(self._matching(name))

    def __getitem__(self, name: Hashable) -> Column:
        if not isinstance(name, Hashable):
            raise DataError(f"expected the name of one column, not a {type(name).__name__}")
        if name not in self._columns:
            if self._taken_from:
                table, rows = self._taken_from
                self._columns[name] = table[name].take(rows)
            else:
                self._columns[name] = self._whole_column(name)
        return self._columns[name]

    @property
    def names(self) -> list[Any]:
        """The names of the columns."""
        return list(self._frame.columns)

    @property
    def index(self) -> pd.Index:
        """The labels of the rows."""
        return self._frame.index if self._rows is None else self._frame.index[self._rows]

    def take(self, rows: Ints, *notes: str) -> Self:
        """The rows at these positions, with any notes on the others."""
        part = copy(self)
        part._rows = rows if self._rows is None else self._rows[rows]
        # Columns are taken on demand: a wide table's would be copied for each of its cells.
        part._taken_from, part._columns = (self, rows), {}
        part.notes += notes
        return part

    def first_present(self, *choices: tuple[Hashable, ...]) -> Any:
        """The first choice of columns that the table has in full, or None."""
        return next((names for names in choices if names and all(n in self for n in names)), None)

    def add(self, name: Hashable, values: Any, part: int | None = None) -> Hashable:
        """Add a derived column, or a `part` of one, to this view, and say what to call it."""
        key = name if part is None else f"{name}[{part}]"
        self._columns[key] = Column(name, values, self._labels, rows=self._rows)
        return key

    def add_picked(self, name: Hashable, columns: Sequence[Hashable], which: Ints) -> None:
        """Add a column in which each row has its cell of ``columns[which[row]]``."""
        cells = pd.concat([pd.Series(self._whole_column(column).values) for column in columns])
        rows = np.arange(len(self)) if self._rows is None else self._rows
        self.add(name, _values(cells.take(which.astype(np.intp) * len(self._frame) + rows)))

    def check_header(self, *items: Hashable) -> None:
        """Refuse a first row that looks like one more comparison of these columns' items."""
        if not (headings := self.origin.headings):
            return
        unlike_data = [name for name, is_heading in headings.items() if is_heading]
        if {*name_keys(unlike_data)} <= {*name_keys(items)} <= {*name_keys([*headings])}:
            raise DataError(
                f"the first row ({listing(map(repr, headings), 4)}) looks like a comparison; ",
                NO_HEADER,
                ", which names the columns '1', '2' and so on; otherwise rename the columns",
            )

    def _matching(self, name: Hashable) -> list[Any]:
        if name in self._frame.columns:
            return [name]
        key, levels = name_key(name), filter(None, self._frame.index.names)
        columns = [other for other in self.names if name_key(other) == key]
        return columns or [level for level in levels if name_key(level) == key]

    def _whole_column(self, name: Hashable) -> Column:
        matches = self._matching(name)
        if not matches:
            hint = Message("; ", NO_HEADER) if self.origin.headings else ""
            raise DataError(f"there is no column {name!r}; {suggestion(name, self.names)}", hint)
        (found, *others), frame = matches, self._frame
        series = frame[found] if found in frame else frame.index.get_level_values(found)
        if others or isinstance(series, pd.DataFrame):
            raise DataError(f"several columns are named {name!r}; rename all but one")
        return Column(
            name,
            _values(series),
            self._labels,
            # A text file's columns are categorical only to save memory.
            is_labels=isinstance(series.dtype, pd.CategoricalDtype) and self._labels.name != LINE,
            respelt=self.origin.respelt.get(found, ()),
            dayfirst=self.origin.dayfirst.get(found),
        )


def _values(series: pd.Series | pd.Index) -> Any:
    return series.values if isinstance(series.dtype, np.dtype) else series.array


def opened(source: Any, needed: Choice = None, **of_file: Any) -> Sheet:
    """A pandas frame, and for a file the line of each row."""
    if isinstance(source, str | PathLike):
        return read_sheet(source, needed, **of_file)
    if isinstance(source, Sheet):
        return source
    if hasattr(type(source), "get_column"):  # Arrow lacks polars' longest integers
        longest = [name for name, kind in source.schema.items() if str(kind).endswith("Int128")]
        source = source.cast(dict.fromkeys(longest, str))
    if hasattr(source, "__arrow_c_stream__") and hasattr(type(source), "schema"):
        source = from_arrow(pa.table(source), needed)
    if isinstance(source, Mapping):
        try:
            source = pd.DataFrame(dict(source))
        except ValueError as error:
            raise DataError(f"the columns do not make a table: {error}") from None
    if not isinstance(source, pd.DataFrame):
        raise DataError(
            f"expected a pandas or polars DataFrame or a file, not a {type(source).__name__}"
        )
    return Sheet(source, None)
