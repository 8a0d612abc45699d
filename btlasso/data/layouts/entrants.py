"""What all layouts of contests share: a row for each entrant, and the checks on those rows."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...arrays import Bools, Floats, Ints
from ...errors import DataError, LimitError, Message, Option, Phrase, all_of, listing
from ...io import Table
from ...io.columns import Column, read_names
from ...io.names import Coded, kinds_of, name_key, name_keys
from ...io.numerals import NO_NAME
from ..contests import Contests
from ..covariates import ITEM, Source, as_tuple
from ..fields import Details, Outcomes, Rows
from ..items import read_item, without_blanks
from ..outcomes import TWO_LEVELS
from ..slots import first_rows

MOST_ENTRANTS = 1_000_000  # in one contest; the largest marathons have about 60,000
_TELL_APART = Message("list the columns that tell the contests apart in ", Option("contest"))


@dataclass(frozen=True)
class ContestColumns:
    """The columns of a table with one row an entrant."""

    contest: tuple[Hashable, ...] = ("contest",)
    item: Hashable | None = "item"  # None for profiles, which have traits and no name
    position: Hashable | None = None


class Entrants(NamedTuple):
    """For each entrant: a row of the table, its contest, its item and its place."""

    table: Table
    contest: Coded
    item: Coded
    place: Floats  # inf is none
    is_first: Bools | None = None  # whether it had the first position
    column: Ints | None = None  # with one row a contest: which of its columns held it, or -1

    def take(self, rows: Ints) -> "Entrants":
        """Some of the entrants."""
        coded = self.contest.take(rows), self.item.take(rows)
        is_first = None if self.is_first is None else self.is_first[rows]
        column = None if self.column is None else self.column[rows]
        return Entrants(self.table.take(rows), *coded, self.place[rows], is_first, column)

    def count_by_contest(self, marked: Bools) -> Ints:
        """For each contest, how many of its entrants are marked."""
        return np.bincount(self.contest.codes[marked], minlength=len(self.contest.values))

    def names(self) -> Column:
        """The items as a column for errors, where the table has none."""
        return self.table[self.table.add("item", self.item.decoded(), part=0)]

    def as_rows(self, worst: Bools | None = None) -> Rows:
        """The entrants as comparisons. A contest without any place has no result."""
        place, contest = self.place, self.contest.codes.astype(np.int32, copy=False)
        has_result = np.isfinite(place) if worst is None else np.isfinite(place) | worst
        if not has_result.all():
            has_result = (self.count_by_contest(has_result) > 0)[contest]
            place = np.where(has_result, place, np.nan)
        return Rows(
            self.table,
            Coded(self.item.codes[None], self.item.values),
            Outcomes(TWO_LEVELS, np.subtract(has_result, 1, dtype=np.int32)),
            other=self.table,
            keeps_index=self.column is None,
            neutral=None if self.is_first is None else ~self.is_first,
            contests=Contests(contest, place, worst, self.contest.values),
        )


def check_one_layout(columns: ContestColumns, has_rank: bool, **by_contest: Any) -> None:
    """Refuse a mix of the options for one row an entrant and those for one row a contest."""
    given = [name for name, value in by_contest.items() if value is not None]
    if len(given) > 1:
        raise DataError(all_of(*given), " describe different tables; keep one")
    if given and (has_rank or columns != ContestColumns()):
        raise DataError(
            "with ",
            Option(given[0]),
            " each row is a whole contest, so leave out the columns of one row an entrant: ",
            all_of("contest", "item", "rank", "position"),
        )


def read_entrants(table: Table, columns: ContestColumns, *results: Hashable) -> Entrants:
    """A table with one row an entrant. Without columns of contests, all rows are one contest."""
    if names := columns.contest if columns.item is None else [columns.item]:
        table = without_blanks(table, names, *results)
    contest, sizes = _read_contests([table[name] for name in columns.contest], len(table))
    if sizes.max() > MOST_ENTRANTS:
        raise LimitError(
            f"a contest has {sizes.max():,} entrants, past the limit of {MOST_ENTRANTS:,}; ",
            _TELL_APART,
        )
    if columns.item is None:  # profiles go by their number in the contest
        number = pd.Series(contest.codes).groupby(contest.codes).cumcount().to_numpy()
        column = Column("profile", number + 1, table.index)
    else:
        column = table[columns.item]
    entrants = Entrants(table, contest, read_item(column), np.broadcast_to(np.inf, len(table)))
    check_once(entrants, Message("keep one row of each, or ", _TELL_APART), column)
    if sizes.min() < 2:
        (table[columns.contest[0]] if columns.contest else column).refuse(
            sizes[contest.codes] < 2,
            "in a contest of one",
            "a contest needs two entrants, so add the others or drop those rows, or check ",
            Option("contest"),
        )
    if columns.position is None:
        return entrants
    return entrants._replace(is_first=_are_first(entrants, table[columns.position]))


def read_unplayed(
    table: Table, trained: ContestColumns, needs_position: bool, covariates: Iterable[Hashable]
) -> Rows:
    """Entrants to predict, under the training names or those of ``Comparisons.to_frame()``."""
    contest = tuple(name for name in trained.contest if name in table)
    if len(contest) < len(trained.contest) and "contest" in table:
        contest = ("contest",)
    item, position = trained.item, None
    if item is not None:
        if not (present := table.first_present((item,), ("item",))):
            raise DataError(
                f"rows to predict need one row an entrant, named in column {item!r}, or one row a "
                f"pair in 'first' and 'second', not {listing(map(repr, table.names))}"
            )
        (item,) = present
    if needs_position and "neutral" not in table:
        position = trained.position or "position"
        if position not in table:
            raise DataError(
                f"the model has an effect of position, so give the rows the column {position!r}, "
                "or predict without that effect with ",
                Option("neutral", True),
            )
    if not contest:
        _check_one_contest(table, trained, [item, "position", "neutral", "place", *covariates])
    return read_entrants(table, ContestColumns(contest, item, position)).as_rows()


def _check_one_contest(table: Table, trained: ContestColumns, known: list[Any]) -> None:
    """Refuse rows without a column of contests, if another column could part them into some."""
    keys = name_keys([trained.position, *known])
    for name in table.names:
        if name_key(name) not in keys:
            sizes = pd.Series(table[name].values).astype(str).value_counts()
            if len(sizes) > 1 and sizes.min() > 1:
                raise DataError(
                    f"column {name!r} may tell several contests apart; if so, name it "
                    f"{trained.contest[0]!r}, and else add that column with one value for all rows"
                )


def _read_contests(columns: Sequence[Column], n_rows: int) -> tuple[Coded, Ints]:
    """The contests, numbered as they turn up, and how many rows each has."""
    if not columns:
        return Coded(np.zeros(n_rows, np.int32), [""]), np.array([n_rows])
    ids = columns[0].values if len(columns) == 1 else None
    if isinstance(ids, np.ndarray) and ids.dtype.kind in "iu" and (ids[1:] >= ids[:-1]).all():
        starts = np.flatnonzero(np.append(True, ids[1:] > ids[:-1]))  # which needs no hash table
        sizes = np.diff(starts, append=n_rows)
        codes: Ints = np.arange(len(starts), dtype=np.int32).repeat(sizes)
        return Coded(codes, ids[starts].tolist()), sizes
    # Whole numbers and dates have only one spelling.
    parts = [c.coded if c.values.dtype.kind in "iuM" else c.names(NO_NAME) for c in columns]
    for column, part in zip(columns, parts, strict=True):
        column.refuse(part.codes < 0, "missing", "name the contest in every row")
    codes = kinds_of([part.codes for part in parts])
    leading = first_rows(codes)
    if len(parts) == 1:
        names = Coded(parts[0].codes[leading], parts[0].values).decoded().tolist()
    else:
        cells = (Coded(part.codes[leading], part.texts).decoded() for part in parts)
        names = [*map(" / ".join, zip(*cells, strict=True))]
    return Coded(codes, names), np.bincount(codes)


def check_once(entrants: Entrants, remedy: str, names: Column | None = None) -> None:
    """Refuse an item that is in a contest twice. `names` is the table's own column of items."""
    contest, item = entrants.contest, entrants.item
    # Narrow numbers sort faster.
    key = contest.codes.astype(np.min_scalar_type(-1 - len(contest.values) * len(item.values)))
    key *= len(item.values)
    key += item.codes
    key.sort()
    if (key[1:] == key[:-1]).any():
        is_repeat = pd.Index(kinds_of([contest.codes, item.codes])).duplicated()
        (names or entrants.names()).refuse(is_repeat, "entered twice in one contest", remedy)


def _are_first(entrants: Entrants, column: Column) -> Bools:
    """Who is in the first position. That is 1, unless every contest counts from 0."""
    position = column.numbers()
    is_first = position == (0 if (entrants.count_by_contest(position == 0) == 1).all() else 1)
    if not is_first.any():
        raise DataError(f"column {column.name!r} has no position 1; number each contest's from 1")
    return is_first


def listed_columns(table: Table, names: Any, taken: Iterable[Any], option: str) -> list[Any]:
    """Two or more columns. A pattern such as ``rank*`` is for all not yet `taken`, by number."""
    used, found = set(name_keys([*map(str, taken)])), []
    for name in as_tuple(names):
        if name in table or "*" not in str(name):
            found.append(name)
            continue
        free = (other for other in table.names if name_key(other) not in used)
        matching = [other for other in free if fnmatchcase(str(other).lower(), name.lower())]
        numbers = {other: [*map(int, re.findall(r"\d+", str(other)))] for other in matching}
        found += sorted(matching, key=numbers.__getitem__) if all(numbers.values()) else matching
    if len(found) < 2 or len(set(name_keys(found))) < len(found):
        raise DataError(
            Option(option, names),
            f" must name two or more different columns of {listing(map(repr, table.names))}",
        )
    return found


def named_in_cells(table: Table, columns: Sequence[Hashable]) -> Coded:
    """The item that each cell names, as (row, column), or -1."""
    names, codes = read_names([table[name] for name in columns], NO_NAME)
    grid = np.column_stack(codes)
    for padding in ("NA", "0"):  # R ends short rows with these, but either may be a name too
        if padding in names:
            is_pad = grid == names.index(padding)
            is_followed = np.maximum.accumulate(((grid >= 0) & ~is_pad)[:, ::-1], axis=1)[:, ::-1]
            if not (is_pad & is_followed).any():
                grid[is_pad] = -1
    return Coded(grid, names)


def one_row_each(table: Table, grid: Coded) -> Entrants:
    """The entrants of a table with one row a contest, placed by their column of the `grid`."""
    row, column = np.nonzero(grid.codes >= 0)
    if not len(row):
        raise DataError("the columns hold no entrants; check their names, and the gaps")
    labels = table.index if table.index.is_unique else pd.RangeIndex(len(table))
    contest = Coded(row, labels.to_flat_index().tolist()).without_unused()
    item = Coded(grid.codes[row, column], grid.values).without_unused()
    entrants = Entrants(table.take(row), contest, item, column + 1.0, column=column)
    check_once(entrants, "name each item once a row")
    return entrants


def spread_covariates(entrants: Entrants, details: Details, n_columns: int) -> dict[str, Source]:
    """Add a column for each covariate that has one for each entrant, and give the new sources.

    Those are a pattern such as ``price_{item}``, and a list with a column for each of the layout's.
    """
    table, item, column, spread = entrants.table, entrants.item, entrants.column, {}
    for name, source in details.sources.items():
        if source.is_pattern:
            table.add_picked(name, source.columns_for(item.values), item.codes)
        elif len(source.columns) == 1:
            continue
        elif len(source.columns) == n_columns and column is not None and column.min() >= 0:
            table.add_picked(name, source.columns, column)
        else:
            raise DataError(
                f"covariate {name!r} needs one column, a pattern such as '{name}_{ITEM}', or a "
                f"column for each of the {n_columns} that hold all the entrants"
            )
        spread[name] = replace(source, columns=(name,))
    return spread


def check_shared(table: Table, details: Details, fields: Mapping[str, Any]) -> None:
    """Refuse a column that belongs to the contest, and differs between its entrants."""
    groupings = (grouping.codes for grouping in fields.get("grouped_by", {}).values())
    shared = [*zip(as_tuple(details.subject), groupings, repeat(_TELL_APART))]
    for name in ("count", "weight", "time"):
        if fields.get(name) is not None:
            shared.append((getattr(details, name), fields[name], _TELL_APART))
    as_own = Phrase("pass an entrant's own in covariates=", "make it an item or a global effect")
    for name, source in details.sources.items():
        if len(source.columns) > 1:
            raise DataError(f"covariate {name!r} takes one column, as each entrant has a row")
        if not source.sided:
            shared.append((source.columns[0], fields["covariates"][name].first, Message(as_own)))
    if not shared:
        return
    contests = fields["contests"]
    leader = contests.leading[contests.contest]
    for name, values, remedy in shared:
        differs = (values != values[leader]) & ~(np.isnan(values) & np.isnan(values[leader]))
        problem = "unlike that in the first row of their contest"
        table[name].refuse(differs, problem, "give all its rows one value, or ", remedy)
