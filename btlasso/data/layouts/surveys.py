"""Surveys, in which each subject compares several pairs or rates several items."""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints, combined, sum_by
from ...errors import DataError, LimitError, Message, Option, Phrase, listing
from ...io import Table
from ...io.columns import Column
from ...io.names import Coded, clean, name_key, name_keys, positions
from ..covariates import ITEM, as_tuple
from ..fields import Details, Outcomes, Rows
from ..items import DROP_SELF, read_item, without_blanks
from ..outcomes import Results, check_levels, from_labels, graded

MOST_COMPARISONS = 50_000_000
_SUMMARY = "Left out the last row, which holds the totals or means of the others."
_RANKS = Message(
    "The ratings look like ranks, and were broken into pairs. For the exact likelihood of "
    "rankings, in which 1 is best, use ",
    Phrase("Comparisons.from_rankings", "--layout rankings, with --items or --contest and --rank"),
    ".",
)


def read_wide(
    table: Table, pairs: Any, separator: str, results: Results, details: Details, drop_self: bool
) -> Rows:
    """A survey with one column a pair, as ``Comparisons.from_wide`` describes it."""
    named = _two_sides(_found(table, separator, details) if pairs is None else pairs, separator)
    if own := [name for name, (a, b) in named.items() if name_key(a) == name_key(b)]:
        if not drop_self or len(own) == len(named):
            raise DataError(
                f"the columns {listing(map(repr, own))} set an item against itself; ", DROP_SELF
            )
        named = {name: sides for name, sides in named.items() if name not in own}
    names, codes = positions(*zip(*named.values(), strict=True))
    sides = np.array(codes)  # as (side, column)
    if pairs is None:
        _check_connected(list(named), *codes)
    answers = [
        from_labels(table[name], results, Coded(own, names))
        for name, own in zip(named, sides.T, strict=True)
    ]
    outcome = np.column_stack([answer.outcome for answer in answers]).ravel()
    outcomes, items = Outcomes(answers[0].levels, outcome), Coded(np.tile(sides, len(table)), names)
    if results.levels is not None:
        check_levels(outcomes, items)
    rows = np.repeat(np.arange(len(table)), len(named))
    return _by_subject(table, rows, items, outcomes, details)


def _by_subject(
    table: Table, rows: Ints, items: Coded, outcomes: Outcomes, details: Details
) -> Rows:
    """Comparisons that come from these `rows` of a table with one row a subject."""
    own, other = table.take(rows), table.take(rows)
    for source in details.sources.values():
        if source.is_pattern:
            for side, item in zip((own, other), items.codes, strict=True):
                side.add_picked(source.columns[0], source.columns_for(items.values), item)
    # Row numbers are no names: two surveys share them by accident.
    is_named = table.index.dtype.kind not in "iu" and table.index.is_unique
    names = tuple(map(clean, table.index.tolist())) if is_named else range(len(table))
    subjects = Coded(rows.astype(np.int32), names).without_unused()
    return Rows(own, items, outcomes, other, keeps_index=False, subjects=subjects)


def _found(table: Table, separator: str, details: Details) -> list[str]:
    """The columns that are named like a pair, and serve no other purpose."""
    used = [*details.columns(), f"Unnamed: {ITEM}"]
    others = "|".join(re.escape(str(name)).replace(re.escape(ITEM), ".+") for name in used)
    return [n for n in map(str, table.names) if separator in n and not re.fullmatch(others, n)]


def _two_sides(pairs: Any, separator: str) -> dict[Hashable, tuple[Any, ...]]:
    if not isinstance(pairs, Mapping):
        pairs = {name: str(name).split(separator) for name in as_tuple(pairs)}
    if not pairs:
        raise DataError(
            f"no column is named like 'A{separator}B'; pass ",
            Option("separator"),
            ", or give each column its two items, as in ",
            Option("pairs", {"V1": ("A", "B"), "V2": ("A", "C")}),
        )
    for name, sides in pairs.items():
        if len(as_tuple(sides)) != 2 or not all(map(name_key, sides)):
            raise DataError(
                f"column {name!r} does not name two items; list the columns of answers in ",
                Option("pairs"),
                ", or give each its items, as in ",
                Option("pairs", {name: ("A", "B")}),
            )
    return {name: as_tuple(sides) for name, sides in pairs.items()}


def _check_connected(columns: list[Hashable], first: Ints, second: Ints) -> None:
    """Refuse a column such as "Q7: gender", whose two "items" meet none of the others."""
    from scipy.sparse import coo_array, csgraph

    n_items = max(first.max(), second.max()) + 1
    edges = coo_array((np.ones(len(columns)), (first, second)), (n_items, n_items))
    _, group = csgraph.connected_components(edges, False)
    is_main = group[first] == np.bincount(group[first]).argmax()
    if not is_main.all():
        main = [name for name, inside in zip(columns, is_main, strict=True) if inside]
        strays = listing(repr(name) for name in columns if name not in main)
        raise DataError(
            f"no item of {strays} meets those of the other columns, so that may be no pair; list "
            "the columns of answers, as in ",
            Option("pairs", main),
        )


def _ratings(column: Column, missing: Sequence[Any]) -> Floats:
    if codes := set(name_keys(as_tuple(missing))):
        cells = zip(column.keys, column.coded.values, strict=True)
        column = column.respelling([None if key in codes else cell for key, cell in cells])
    remedy = Message("correct those cells, or list the codes for no answer in ", Option("missing"))
    return column.numbers(remedy)


def read_by_subject(table: Table, items: Any, results: Results, details: Details) -> Rows:
    """A table with one row a subject, and a column of ratings for each of the `items`."""
    table, item, grid = read_grid(table, items, lambda column: _ratings(column, results.missing))
    rater, slot = np.indices(grid.shape).reshape(2, -1)
    rated = Coded(item.codes[slot], item.values)
    places, outcomes = _compared(table, rater, rated.codes, grid.ravel(), results)
    return _by_subject(table, rater[places[0]], rated.take(places), outcomes, details)


def read_by_rating(
    table: Table, item: Any, rating: Any, results: Results, details: Details
) -> Rows:
    """A table with one row a rating. Those are compared that agree in all columns of subjects."""
    who = as_tuple(details.subject)
    table = without_blanks(table, [*who, item], rating)
    rater = combined([read_item(table[name]).codes for name in who])
    rated = read_item(table[item])
    table[item].refuse(
        pd.Index(rater.astype(np.int64) * len(rated.values) + rated.codes).duplicated(),
        "that the same subject has rated before",
        "keep one rating for each subject and item, such as their mean",
    )
    ratings = _ratings(table[rating], results.missing)
    places, outcomes = _compared(table, rater, rated.codes, ratings, results)
    own, other = table.take(places[0]), table.take(places[1])
    return Rows(own, rated.take(places), outcomes, other, keeps_index=False)


def read_grid(
    table: Table, items: Any, read: Callable[[Column], Floats]
) -> tuple[Table, Coded, Floats]:
    """The rows, each column's item, and their numbers, without a last row that sums them up."""
    named = items if isinstance(items, Mapping) else {name: name for name in as_tuple(items)}
    names, (codes,) = positions(list(named))
    if len(names) < max(len(named), 2):
        raise DataError(f"items must name two or more different items, not {list(named)}")
    grid = np.column_stack([read(table[name]) for name in named.values()])
    if len(grid) > 3 and _is_summary(grid[-1], grid[:-1]):
        table, grid = table.take(np.arange(len(grid) - 1), _SUMMARY), grid[:-1]
    return table, Coded(codes, names), grid


def _about_ranks(rater: Ints, ratings: Floats) -> tuple[str, ...]:
    """A note if nearly all subjects used each of the numbers 1, 2, 3 and so on just once."""
    n = np.bincount(rater).astype(float)
    has_sums = sum_by(rater, ratings) == n * (n + 1) / 2
    has_squares = sum_by(rater, ratings**2) == n * (n + 1) * (2 * n + 1) / 6
    is_ranking = (has_sums & has_squares)[n > 2]
    return (_RANKS,) if len(is_ranking) and is_ranking.mean() >= 0.9 else ()


def _is_summary(last: Floats, others: Floats) -> bool:
    """Whether a row holds the others' sums or means, and lies off the scale that they use."""
    sums, sizes = np.nansum(others, axis=0), np.count_nonzero(~np.isnan(others), axis=0)
    if np.allclose(last, sums):
        return bool((last > np.nanmax(others, initial=0)).any())
    are_means = np.allclose(last, sums / sizes.clip(1), atol=0.051)
    return bool(are_means and (last % 1 > 0).any() and not (others % 1 > 0).any())


def _compared(
    table: Table, rater: Ints, rated: Ints, ratings: Floats, results: Results
) -> tuple[Ints, Outcomes]:
    """The positions of every two ratings by one rater, as (side, row), and their outcomes."""
    given = np.flatnonzero(~np.isnan(ratings))
    sizes = np.bincount(rater[given])
    total = int(sizes @ (sizes - 1)) // 2
    if not total:
        raise DataError("no subject rated two items; check the column of subjects, and the gaps")
    if total > MOST_COMPARISONS:
        raise LimitError(
            f"these ratings make {total:,} comparisons, past the limit of {MOST_COMPARISONS:,}; "
            "check the columns of subjects and items, or keep fewer items"
        )
    order = given[np.lexsort((rated[given], rater[given]))]
    position = np.arange(len(order))
    later = np.searchsorted(rater[order], rater[order], side="right") - position - 1
    one = np.repeat(position, later)
    other = one + 1 + np.arange(total) - (later.cumsum() - later)[one]
    places = order[np.array([one, other])]
    table.notes += _about_ranks(rater[given], ratings[given])
    return places, graded(np.subtract(*ratings[places]), results.margins)
