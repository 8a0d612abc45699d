"""Which rows a model can use, what each counts for, and the guards that all models share."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats
from ..errors import DataError, ModelError, Phrase, counted, listing
from .base import describe_row, row_counts
from .comparisons import Comparisons
from .covariates import as_tuple
from .decay import HalfLife, decay

# So many wins for one side, and none for the other, are no home effect but a sorted table.
_ONE_SIDED_WINS = 20
# Longer than the break between two seasons.
_LONGEST_BREAK = np.timedelta64(300, "D")


class Usable(NamedTuple):
    """The rows that a model uses."""

    used: Bools  # a mask of the given rows
    data: Comparisons  # those rows
    weight: Floats  # count × importance, all positive
    importance: Floats | None  # relative weight × decay
    decay: Floats | None  # 1 at the latest row
    notes: tuple[str, ...]


def check_data(data: object) -> None:
    """Refuse a frame, or a list of seasons."""
    if not isinstance(data, Comparisons):
        raise DataError(
            f"a model is fitted to Comparisons, not to a {type(data).__name__}; read a table with "
            "Comparisons.from_matches, and join several with concat"
        )


def usable_rows(
    data: Comparisons,
    covariates: Iterable[str] = (),
    *,
    scores: bool = False,
    half_life: HalfLife | None = None,
) -> Usable:
    """Leave out the rows that lack what a model needs or count for nothing, and weigh the rest.

    A count is a number of comparisons. A weight is relative: it is divided by its mean over the
    comparisons in use, so its unit changes nothing.
    """
    check_data(data)
    names = as_tuple(covariates)
    complete = data.complete(names, scores=scores, time=half_life is not None)
    if data.contests is not None and not complete.any() and (data.outcome >= 0).any():
        having = f" that have {listing(map(repr, names))}" if names else ""
        raise DataError(f"no contest has an order among its entrants{having}; check the places")
    if not complete.any():
        needs = listing(["a score" if scores else "an outcome", *map(repr, names)])
        raise DataError(f"no row has all that the model needs ({needs}); check the missing values")
    used = complete.copy()
    for factor in (data.count, data.weight):
        if factor is not None:
            used &= factor > 0
    if not used.any():
        raise DataError("every row has a count or weight of zero, so there is nothing to fit")
    rows = data if used.all() else data[used]

    decayed = None
    if half_life is not None:
        decayed = decay(rows.time, rows.outcome >= 0, half_life)
        check_times(rows)
        if not (is_recent := decayed > 0).all():  # a thousand half-lives underflow
            used[used] = is_recent
            rows, decayed = rows[is_recent], decayed[is_recent]
    importance = decayed
    if rows.weight is not None and rows.weight.min() < rows.weight.max():
        relative = rows.weight / np.average(rows.weight, weights=rows.count)
        importance = relative if decayed is None else relative * decayed
    weight = row_counts(rows) * (1 if importance is None else importance)

    notes = list(data.notes)
    if data.contests is not None:
        notes += _about_contests(data, complete, names, half_life is not None)
    elif not complete.all():
        notes.append(_about_missing(data, complete, names, scores))
    if n_weightless := int(np.count_nonzero(complete)) - len(rows):
        notes.append(f"Left out {counted(n_weightless, 'row')} with a weight of zero.")
    return Usable(used, rows, weight, importance, decayed, tuple(notes))


def _about_contests(
    data: Comparisons, complete: Bools, covariates: tuple[str, ...], time: bool
) -> list[str]:
    """The entrants that were left out for missing values, and then the contests without order."""
    assert data.contests is not None
    if complete.all():
        return []
    notes, entrants = [], replace(data, contests=None)
    if not (has_values := entrants.complete(covariates, time=time)).all():
        notes.append(_about_missing(entrants, has_values, covariates, False))
    if n_contests := len(np.unique(data.contests.contest[has_values & ~complete])):
        notes.append(f"Left out {counted(n_contests, 'contest')} with no entrant ahead of another.")
    return notes


def _about_missing(
    data: Comparisons, complete: Bools, covariates: tuple[str, ...], scores: bool
) -> str:
    """How many rows were left out, and what they lack if that is more than the outcome."""
    has_basics = data.complete()
    lacking = {"the outcome": data.outcome < 0}
    if scores:
        lacking["the score"] = has_basics & ~data.complete(scores=True)
    lacking |= {repr(name): has_basics & ~data.complete((name,)) for name in covariates}
    lacking["the subject, weight or time"] = ~complete & ~np.any(list(lacking.values()), axis=0)
    causes = [f"{what} in {rows.sum():,}" for what, rows in lacking.items() if rows.any()]
    are_unplayed = (complete | lacking["the outcome"]).all()
    detail = "" if are_unplayed else f": {listing(causes)}"
    return f"Left out {counted((~complete).sum(), 'row')} with missing values{detail}."


def check_times(data: Comparisons) -> None:
    """Refuse a few rows whose time lies far from all the others, as a mistyped year does.

    Far means several times the longest pause among the other rows, and longer than a break
    between seasons. Early rows, and times that are plain numbers, must also lie further off than
    the others' whole span.
    """
    if data.time is None:
        return
    played = (data.outcome >= 0) & ~np.isnan(data.time)
    times = np.sort(data.time[played])
    if len(times) < 5:
        return
    few = min(max(len(times) // 50, 1), 10)
    gaps, span = np.diff(times), times[-1 - few] - times[few]
    pauses = gaps[few:-few]
    # Among few different times, one long pause arises by chance.
    far = pauses.max() * (3 if np.count_nonzero(pauses) >= 20 else 10)
    far = max(far, _LONGEST_BREAK if times.dtype.kind == "M" else span)
    if not far:  # all the others share one number, which gives no scale
        return
    if gaps[-few:].max() > far:
        stray, side, nearest = times[-1], "after", times[-1 - few + np.argmax(gaps[-few:] > far)]
    elif gaps[:few].max() > 3 * max(far, span):
        stray, side, nearest = times[0], "before", times[1 + gaps[:few].argmax()]
    else:
        return
    row = int(np.argmax(played & (data.time == stray)))
    stray, nearest = (
        time.astype("datetime64[D]") if time.dtype.kind == "M" else f"{time:.10g}"
        for time in (stray, nearest)
    )
    raise DataError(
        f"row {data.index[row]} ({describe_row(data, row)}) has the time {stray}, far {side} the "
        f"others ({nearest}), as if it were mistyped; correct or drop that row"
    )


def order_obstacle(data: Comparisons) -> str | None:
    """Why the data cannot show an effect of coming first, or None if it can."""
    if not data.ordered:
        return "the data has no order of presentation (as with winners and losers)"
    if data.neutral is not None and data.neutral.all():
        return "every comparison is neutral"
    if data.contests is not None:
        return None
    rows = data.outcome >= 0 if data.neutral is None else (data.outcome >= 0) & ~data.neutral
    n_levels = len(data.levels)
    wins, losses = (
        np.count_nonzero(rows & won) if data.count is None else np.nansum(data.count[rows & won])
        for won in (data.outcome < n_levels // 2, data.outcome > (n_levels - 1) // 2)
    )
    if min(wins, losses) == 0 and max(wins, losses) >= _ONE_SIDED_WINS:
        side = "first" if wins else "second"
        return f"the {side} item always wins or draws, as in a table of winners and losers"
    return None


def check_order(data: Comparisons, term_name: str) -> None:
    """Refuse an order term or home effect where coming first means nothing, or means having won."""
    if cause := order_obstacle(data):
        reread = "read the data with ordered=False, and " if data.ordered else ""
        raise ModelError(
            f"the order term {term_name!r} cannot be estimated: {cause}; ",
            Phrase(f"{reread}if the model lists that term, remove it", "pass --order none"),
        )
