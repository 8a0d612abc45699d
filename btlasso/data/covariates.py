"""Covariates: their values, and where in a frame those come from."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints
from ..errors import DataError, Message, Option, Phrase, suggestion
from ..io import Table
from ..io.columns import Column, read_names
from ..io.names import Coded
from ..io.numerals import NO_LABEL

# Names with their column or pair of columns, or just columns, which then lend their names.
Columns: TypeAlias = Mapping[str, Any] | Iterable[str]
_NUMBER_REMEDY = Message(
    "correct or empty those cells, or name the covariate in ", Option("categorical")
)
ITEM = "{item}"
_TRUTH = {"true": 1.0, "false": 0.0}
_WITH_UNIT = re.compile(r"\s*[-+]?\d[\d.,]*\s*[^\W\d][^\d]*")


@dataclass(frozen=True, eq=False)
class Covariate:
    """One covariate: a value per side, or with ``second=None`` one value for the subject.

    NaN is missing. For a categorical covariate the values are positions in `labels`. In line-ups,
    a trait of the players has values for the slots of the `teammates` too.
    """

    first: Floats
    second: Floats | None = None
    labels: tuple[str, ...] | None = None
    known_before: bool = False
    teammates: tuple[Floats, ...] = ()

    @property
    def sides(self) -> tuple[Floats, ...]:
        """The values: one array for a subject covariate, and otherwise one a side or a slot."""
        return (self.first,) if self.second is None else (self.first, self.second, *self.teammates)

    def with_sides(self, sides: Sequence[Floats]) -> Self:
        """The same covariate with other values."""
        second = sides[1] if len(sides) > 1 else None
        return replace(self, first=sides[0], second=second, teammates=tuple(sides[2:]))

    def coded(self) -> list[Coded]:
        """Each side of a categorical covariate as positions in its labels."""
        codes = np.nan_to_num(self.sides, nan=-1).astype(np.int32)
        return [Coded(side, self.labels or ()) for side in codes]


@dataclass(frozen=True)
class Source:
    """Where a covariate is found in a frame, and how it is read."""

    columns: tuple[Hashable, ...]
    sided: bool  # a value per side, even if it comes from one column of two rows
    # "number"; "text", in which NA is missing; "labels", all taken as they are; or "auto"
    kind: str = "auto"
    known_before: bool = False
    by_item: Mapping[str, Any] | None = None  # the values, if they came from a table of items

    @property
    def is_pattern(self) -> bool:
        """Whether a name such as ``price_{item}`` stands for a column for each item."""
        return len(self.columns) == 1 and ITEM in str(self.columns[0])

    def columns_for(self, items: Sequence[str]) -> list[str]:
        """The columns that a pattern stands for."""
        return [str(self.columns[0]).replace(ITEM, item) for item in items]

    def columns_in(self, table: Table, other: Table | None) -> list[Column]:
        """The covariate's columns. `other` holds the second side's rows, where it has its own."""
        if other is not None and self.sided and len(self.columns) == 1:
            return [table[self.columns[0]], other[self.columns[0]]]
        return [
            Column(part, np.full(len(table), part, float), table.index)
            if is_constant(part, self.columns) and part not in table.names
            else table[part]
            for part in self.columns
        ]

    def read(self, columns: Sequence[Column]) -> Covariate:
        """The covariate held by one column for the subject, or by one for each side."""
        labels = None
        if self.kind == "number":
            sides = [_as_numbers(column) for column in columns]
        else:
            missing = NO_LABEL if self.kind == "text" else ("",)
            labels, codes = read_names(columns, missing)
            sides = [as_values(side) for side in codes]
        return Covariate(sides[0], None, labels, self.known_before).with_sides(sides)


def _as_numbers(column: Column) -> Floats:
    """A covariate that was boolean in training comes back from a CSV file as True and False."""
    if not column.is_numeric and set(column.keys) - NO_LABEL <= _TRUTH.keys():
        return column.coded.spread([_TRUTH.get(key, np.nan) for key in column.keys], np.nan, float)
    return column.numbers(_NUMBER_REMEDY)


def as_values(codes: Ints) -> Floats:
    """Positions in a list of labels, in the form that `Covariate` keeps them."""
    return np.where(codes < 0, np.nan, codes)


def standard_columns(name: str, sided: bool) -> tuple[str, ...]:
    """The columns that a covariate has in ``Comparisons.to_frame()``."""
    return (f"{name}_first", f"{name}_second") if sided else (name,)


def as_tuple(value: Any) -> tuple[Any, ...]:
    """A sequence as a tuple, and one name as a tuple of one."""
    if value is None:
        return ()
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)


def is_constant(part: object, parts: Sequence[object]) -> bool:
    """Whether a part of a covariate is a number for all rows, which stands beside a column."""
    return isinstance(part, Real) and any(isinstance(other, str) for other in parts)


def sources_of(
    covariates: Columns | None,
    categorical: Iterable[str] = (),
    known_before: Iterable[str] = (),
    subject_covariates: Columns | None = None,
    has_own_rows: bool = False,
) -> dict[str, Source]:
    """The sources that a constructor's options name.

    If each side `has_own_rows`, one column of `covariates` gives a value for each.
    """
    own = _named_columns(covariates)
    columns, sources = own | _named_columns(subject_covariates), {}
    labelled, known = as_tuple(categorical), as_tuple(known_before)
    check_covariates((*labelled, *known), columns)
    for name, parts in columns.items():
        sided = len(parts) > 1 or ITEM in str(parts) or (has_own_rows and name in own)
        sources[name] = Source(
            parts, sided, "labels" if name in labelled else "auto", name in known
        )
    return sources


def _named_columns(covariates: Columns | None) -> dict[str, tuple[Hashable, ...]]:
    """The columns of each covariate, however they were given."""
    if not isinstance(covariates, Mapping):
        for column in as_tuple(covariates):
            if len(as_tuple(column)) != 1:
                raise DataError(f"give the columns a name, as in covariates={{'Name': {column!r}}}")
        covariates = {column: column for column in as_tuple(covariates)}
    for name, columns in covariates.items():
        if any(isinstance(part, list) for part in as_tuple(columns)):
            raise DataError(
                f"covariate {name!r} takes one column a side, such as its players' total; for a "
                "trait of each player, use with_item_covariates"
            )
    return {str(name): as_tuple(columns) for name, columns in covariates.items()}


def read_covariates(
    sources: Mapping[str, Source], table: Table, other: Table | None = None
) -> tuple[dict[str, Source], dict[str, Covariate]]:
    """The sources, each with its kind decided from its values, and those values."""
    settled, covariates = {}, {}
    for name, source in sources.items():
        if len(source.columns) not in (1, 2):
            raise DataError(
                f"covariate {name!r} needs one column, or a pair with one for each side, "
                f"not {source.columns!r}"
            )
        columns = source.columns_in(table, other)
        settled[name] = replace(source, kind=_kind_of(columns)) if source.kind == "auto" else source
        covariates[name] = settled[name].read(columns)
    return settled, covariates


def check_covariates(names: Iterable[str], known: Mapping[str, Any]) -> None:
    """Refuse a name that is not among the known covariates."""
    for name in names:
        if name not in known:
            columns = Phrase(
                "name its columns in covariates=", f"name its columns as {name}=COLUMN"
            )
            raise DataError(
                f"the data has no covariate {name!r}; ",
                suggestion(name, known) if known else columns,
            )


def _kind_of(columns: Sequence[Column]) -> str:
    """Text is a column of numbers, with mistakes to report, if half its cells are numbers."""
    if any(column.is_labels for column in columns):
        return "labels"
    numbers = words = 0
    for column in columns:
        if column.values.dtype.kind in "Mm":
            raise DataError(
                f"column {column.name!r} holds dates or durations; pass it as ",
                Option("time"),
                ", or turn it into numbers to use it as a covariate",
            )
        if not column.is_numeric:
            measured = _are_measurements(column.coded.values)
            numbers += column.coded.spread(column.numerals.is_number | measured, False, bool).sum()
            words += column.coded.spread(column.numerals.is_word & ~measured, False, bool).sum()
        elif len(columns) > 1:
            numbers += (~pd.isna(column.values)).sum()
    return "number" if numbers >= words else "text"


def _are_measurements(cells: Sequence[Any]) -> Bools:
    """Mark cells such as "12 km", if there are too many different ones for a scale of labels."""
    marked = np.array([bool(_WITH_UNIT.fullmatch(str(cell))) for cell in cells], bool)
    return marked & (marked.sum() > 12)
