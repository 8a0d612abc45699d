"""Finding the table among the cells of a text file or a sheet."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from statistics import median_high
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from ..arrays import Bools
from ..errors import DataError, suggestion
from .dates import Dates
from .names import Coded, are_clean, clean, name_key, name_keys
from .numerals import Numerals
from .origin import NO_HEADER, Origin

# The columns to read, or a function that finds them in the header. None, or none found, is all.
Choice: TypeAlias = Iterable[Hashable] | Callable[[Sequence[Any]], "Choice"] | None
SAMPLE_ROWS = 50


class IfPresent(str):
    """The name of a wanted column that a file need not have."""


class Grid(NamedTuple):
    """A table's cells, clean but not yet read as numbers or dates."""

    columns: list[tuple[str, Coded]]  # with their names, which may repeat
    lines: pd.Index
    others: list[Coded]  # the top of each column that was not chosen, which may show a decimal mark
    origin: Origin
    delimiter: str | None = None


class Head(NamedTuple):
    """The first rows of a file, and where the table begins in them."""

    rows: list[list[Any]]
    top: int  # the header, or without one the first row of data
    names: list[str]  # empty for a column without a name
    has_header: bool

    @classmethod
    def of(cls, rows: Sequence[Sequence[Any]], has_header: bool = True) -> "Head":
        """Begin at the first row that is about as full as the table's: titles are sparser."""
        cells = [_cleaned(row) for row in rows]
        filled = {n: [i for i, cell in enumerate(row) if cell != ""] for n, row in enumerate(cells)}
        filled = dict([(n, places) for n, places in filled.items() if places][:SAMPLE_ROWS])
        if not filled:
            raise DataError("it holds no table")
        if not has_header:  # a sparse first row is data, unless it is a title in one cell
            top = next((n for n, places in filled.items() if len(places) > 1), min(filled))
            width = max(len(cells[top]), median_high(len(cells[n]) for n in filled if n >= top))
            return cls(cells, top, [str(position + 1) for position in range(width)], False)
        usual = np.quantile([len(places) for places in filled.values()], 0.75, method="higher")
        corner = min(places[0] for places in filled.values())

        def fullness(n: int) -> int:
            """The corner above a column of row names is often empty, and R leaves it out."""
            is_short = len(cells[n]) + 1 == usual and n == 0
            return len(filled[n]) + (len(filled[n]) > 1 and (filled[n][0] > corner or is_short))

        top = next(n for n in filled if fullness(n) >= 0.7 * usual)
        return cls(cells, top, [clean(cell) for cell in cells[top][: filled[top][-1] + 1]], True)

    @property
    def start(self) -> int:
        """The first row of data."""
        return self.top + self.has_header

    @property
    def labels(self) -> list[str]:
        """The name of each column in the frame."""
        return [name or f"Unnamed: {position}" for position, name in enumerate(self.names)]

    def choose(self, wanted: Choice) -> list[int]:
        """The positions of the wanted columns."""
        try:
            return choose(self.labels, wanted)
        except DataError as error:
            samples = {position: self.sample(position) for position in range(len(self.names))}
            if self.has_header and _headings(self.names, samples):
                raise DataError(error.message, "; ", NO_HEADER) from None
            raise

    def sample(self, position: int) -> Coded:
        """The first cells of a column."""
        cells = [row[position] for row in self.rows[self.start :] if position < len(row)]
        return without_empty(Coded.of(np.array(cells, object)))

    def grid(
        self,
        chosen: Sequence[int],
        read: Callable[[int], Coded],
        origin: Origin,
        delimiter: str | None = None,
    ) -> Grid:
        """The `chosen` columns, as `read` gives them, without empty rows or repeated headers."""
        columns = {position: without_empty(read(position)) for position in chosen}
        is_data = np.logical_or.reduce([column.codes >= 0 for column in columns.values()])
        is_data[: self.start] = False
        others = {i: self.sample(i) for i in range(len(self.names)) if i not in columns}
        is_repeat = self._like_header(columns) if self.has_header else np.zeros_like(is_data)
        witness = next((position for position in others if self.names[position]), None)
        # Columns A and B may hold items A and B, so a column that was not chosen must agree too.
        if witness is not None and is_repeat[self.start :].any():
            is_repeat &= self._like_header({witness: without_empty(read(witness))})
        lines, body = _rows_of(columns, is_data & ~is_repeat)
        origin.headings = _headings(self.names, body | others) if self.has_header else {}
        if origin.headings and not any(origin.headings.values()):
            lines, body = _rows_of(columns, is_data)  # rows that equal such a header are data
        labels = self.labels
        kept = [i for i, c in body.items() if c.values or (self.has_header and self.names[i])]
        named = [(labels[position], body[position]) for position in kept]
        return Grid(named, lines, list(others.values()), origin, delimiter)

    def _like_header(self, columns: Mapping[int, Coded]) -> Bools:
        return np.logical_and.reduce([c.codes == c.codes[self.top] for c in columns.values()])


def choose(names: Sequence[Any], wanted: Choice) -> list[int]:
    """The positions of the wanted columns."""
    if callable(wanted):
        return choose(names, wanted(names))
    given, keys = [] if wanted is None else list(wanted), name_keys(names)
    for name in given:
        if name_key(name) not in keys and not isinstance(name, IfPresent):
            raise DataError(f"there is no column {name!r}; {suggestion(name, names)}")
    return np.flatnonzero(np.isin(keys, name_keys(given))).tolist() or list(range(len(names)))


def without_empty(column: Coded) -> Coded:
    """The column with its text cleaned, and empty cells missing."""
    cleaned = _cleaned(column.values)
    if cleaned is column.values and "" not in cleaned:
        return column
    merged, values = pd.factorize(np.array([None if c == "" else c for c in cleaned], object))
    return Coded(column.spread(merged, -1, column.codes.dtype), values.tolist())


def _cleaned(cells: Sequence[Any]) -> Any:
    if are_clean(cells):
        return cells
    return [clean(cell) if isinstance(cell, str) else cell for cell in cells]


def _rows_of(columns: Mapping[int, Coded], mask: Bools) -> tuple[pd.Index, dict[int, Coded]]:
    """The line numbers and the cells of the marked rows. One run of rows needs no copy."""
    start, count = int(mask.argmax()), int(np.count_nonzero(mask))
    rows = slice(start, start + count) if mask[start : start + count].all() else mask
    cells = {i: Coded(c.codes[rows], c.values).without_unused() for i, c in columns.items()}
    return pd.RangeIndex(1, len(mask) + 1)[rows], cells


def _headings(names: Sequence[str], columns: Mapping[int, Coded]) -> dict[str, bool]:
    """For each name, whether it differs from the data below it. Empty for an ordinary header."""
    headings = {}
    for position, column in columns.items():
        if not (name := names[position]) or not column.values:
            continue
        pair = [name, column.values[0]]
        is_word = Numerals(pair).is_word & Dates(pair).is_word
        recurs = not is_word[0] or any(name in other.values for other in columns.values())
        headings[name] = bool(is_word[0] != is_word[1] or not recurs)
        if sum(headings.values()) > 1:
            return {}
    return {} if all(headings.values()) else headings
