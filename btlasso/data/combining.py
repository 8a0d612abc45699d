"""Joining sets of comparisons."""

from collections.abc import Iterable, Sequence, Sized
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Ints
from ..errors import DataError, Option
from ..io.dates import NO_DATE
from ..io.names import Coded, name_key, unify
from .base import BaseComparisons, Data
from .contests import Contests
from .covariates import Covariate, Source, as_values
from .layouts.entrants import ContestColumns
from .outcomes import TWO_LEVELS
from .schema import Schema


def concat(parts: Iterable[Data]) -> Data:
    """Join comparisons that have the same levels, such as several seasons.

    Items, subjects and labels are matched by name. What one part lacks is missing in its rows,
    except that counts and weights are 1. The index is kept unless its labels would repeat.
    Contests stay apart, whatever their names, and beside them a win is a contest of two.

    Returns
    -------
    Comparisons

    Examples
    --------
    >>> import btlasso as bt
    >>> spring = bt.Comparisons.from_wins({"winner": ["Ash"], "loser": ["Elm"]})
    >>> autumn = bt.Comparisons.from_wins({"winner": ["Oak"], "loser": ["Ash"]})
    >>> bt.concat([spring, autumn])
    <Comparisons: 2 rows, 3 items, 2 levels>
    """
    sets = [] if isinstance(parts, BaseComparisons) else list(parts)
    if not sets or not all(isinstance(part, BaseComparisons) for part in sets):
        raise DataError("concat takes a list of one or more Comparisons")
    lead = sets[0]
    if len(sets) == 1 and lead.index.is_unique:
        return lead
    if any(part.contests is not None for part in sets):
        sets = [_as_contests(part) if part.contests is None else part for part in sets]
        lead = sets[0]
    contests = [part.contests for part in sets if part.contests is not None]
    for part in sets:
        if [*map(name_key, part.levels)] != [*map(name_key, lead.levels)]:
            raise DataError(
                f"cannot join comparisons with the levels {list(lead.levels)} and "
                f"{list(part.levels)}; read all parts with the same ",
                Option("levels"),
                " or ",
                Option("margins"),
            )
    if len({part.odds.shape[1] for part in sets if part.odds is not None}) > 1:
        raise DataError("only some parts have odds on a draw; read those without ", Option("odds"))
    if len(clocks := {part.time.dtype.kind for part in sets if part.time is not None}) > 1:
        raise DataError("cannot join comparisons timed by dates with others timed by numbers")
    if len({(part.subject is None, *sorted([*part.grouped_by][1:])) for part in sets}) > 1:
        raise DataError(
            "only some parts have subjects, or they differ in their groupings; read all with the "
            "same ",
            Option("subject"),
        )
    n_slots = max(len(part.by_slot) for part in sets)
    items = _joined([Coded(_widened(part.by_slot, n_slots), part.items) for part in sets])
    index = lead.index.append([part.index for part in sets[1:]])
    ordered = any(part.ordered for part in sets)
    # Beside ordered rows, those without an order are in effect neutral.
    neutral = [p.neutral if p.ordered == ordered else np.ones(len(p), bool) for p in sets]
    names = dict.fromkeys(name for part in sets for name in part.covariates)
    return replace(
        lead,
        items=tuple(items.values),
        by_slot=items.codes,
        outcome=np.concatenate([part.outcome for part in sets]),
        covariates={name: _join_covariate(name, sets, n_slots) for name in names},
        index=index if index.is_unique else pd.RangeIndex(len(index)),
        schema=_join_schemas([part.schema for part in sets], ordered),
        ordered=ordered,
        count=_join([part.count for part in sets], sets, 1),
        weight=_join([part.weight for part in sets], sets, 1),
        neutral=_join(neutral, sets, False),
        time=_join([part.time for part in sets], sets, NO_DATE if "M" in clocks else np.nan),
        scores=_join([part.scores for part in sets], sets, np.nan),
        margin=_join([part.margin for part in sets], sets, np.nan),
        odds=_join([part.odds for part in sets], sets, np.nan),
        notes=tuple(dict.fromkeys(note for part in sets for note in part.notes)),
        grouped_by=_join_groupings(sets),
        contests=_join_contests(contests) if contests else None,
    )


def _as_contests(pairs: Data) -> Data:
    """Wins and losses as contests of two."""
    is_decisive = np.isin(pairs.outcome, [-1, 0, len(pairs.levels) - 1])
    if pairs.slots.are_lineups or not is_decisive.all():
        raise DataError(
            "only wins and losses of single items can be joined with contests, and these "
            "comparisons have draws, grades or line-ups"
        )
    contest, side = np.divmod(np.arange(2 * len(pairs), dtype=np.int32), 2)
    both = pairs[contest]
    place = np.where(both.outcome < 0, np.nan, 1.0 + ((both.outcome > 0) != side))
    covariates = {
        name: c.with_sides([np.where(side, c.sides[-1], c.first)] * len(c.sides))
        for name, c in both.covariates.items()
    }
    sources = {name: replace(s, columns=(name,)) for name, s in pairs.schema.covariates.items()}
    columns = ContestColumns(item="item" if pairs.schema.has_names else None)
    is_neutral = (side == 1) | (both.neutral is not None and both.neutral)
    return replace(
        both,
        levels=TWO_LEVELS,
        by_slot=pairs.by_slot.T.reshape(1, -1),
        outcome=np.minimum(both.outcome, 0),
        covariates=covariates,
        schema=Schema(TWO_LEVELS, covariates=sources, time=pairs.schema.time, contests=columns),
        neutral=is_neutral if pairs.ordered else None,
        scores=None,
        margin=None,
        odds=None,
        contests=Contests(contest, place, None, range(len(pairs))),
    )


def join_seasons(seasons: Sequence[Data]) -> Data:
    """Join files, unless two hold the same result, as a season and an early copy of it do."""
    data = concat(seasons)
    if len(seasons) == 1 or data.time is None:
        return data
    file = np.repeat(np.arange(len(seasons)), [len(season) for season in seasons])
    keys = pd.DataFrame({"time": data.time, "first": data.first, "second": data.second})
    keys = keys.assign(file=file)[data.complete(time=True)].drop_duplicates()
    if len(again := keys[keys.duplicated(["time", "first", "second"])]):
        time, first, second, file = again.iloc[0]
        raise DataError(
            f"file {file + 1} repeats matches of an earlier one, such as {data.items[first]} "
            f"against {data.items[second]} on {time}, which would count twice; leave one out"
        )
    return data


def _join(arrays: Sequence[Any], sets: Sequence[Sized], filler: Any) -> Any:
    model = next((array for array in arrays if array is not None), None)
    if model is None:
        return None
    return np.concatenate(
        [
            np.full((len(part), *model.shape[1:]), filler, model.dtype) if array is None else array
            for array, part in zip(arrays, sets, strict=True)
        ]
    )


def _joined(columns: Sequence[Coded]) -> Coded:
    names, codes = unify(columns)
    return Coded(np.concatenate(codes, axis=-1), names)


def _widened(by_slot: Any, n_slots: int) -> Any:
    """The items or values of some slots, with empty slots added up to `n_slots`."""
    return np.asarray(by_slot)[
        [slot if slot < len(by_slot) else slot % 2 for slot in range(n_slots)]
    ]


def _apart(columns: Sequence[Coded]) -> Ints:
    """The codes of several columns, of which each has values of its own."""
    starts = accumulate((len(column.values) for column in columns), initial=0)
    shifted = [
        np.where(c.codes < 0, -1, c.codes + start)
        for c, start in zip(columns, starts, strict=False)
    ]
    return np.concatenate(shifted).astype(np.int32)


def _join_groupings(sets: Sequence[BaseComparisons]) -> dict[str, Coded]:
    """Subjects are matched whatever their column, and further groupings by theirs."""
    if not sets[0].grouped_by:
        return {}
    column, *others = sets[0].grouped_by
    subjects = [next(iter(part.grouped_by.values())) for part in sets]
    if all(part.subjects is not None for part in sets):
        joined = {column: _joined(subjects)}
    else:  # subjects without names are different people in each part
        joined = {column: Coded(_apart(subjects), range(sum(len(s.values) for s in subjects)))}
    return joined | {name: _joined([part.grouped_by[name] for part in sets]) for name in others}


def _join_contests(parts: Sequence[Contests]) -> Contests:
    """The contests of several parts, which stay apart even where they have the same name."""
    names = tuple(name for part in parts for name in part.names)
    if len(set(map(str, names))) < len(names):
        names = tuple(f"{name} ({i})" for i, part in enumerate(parts, 1) for name in part.names)
    contest = _apart([Coded(part.contest, part.names) for part in parts])
    worst = _join([part.worst for part in parts], [part.place for part in parts], False)
    return Contests(contest, np.concatenate([part.place for part in parts]), worst, names)


def _join_covariate(name: str, sets: Sequence[BaseComparisons], n_slots: int) -> Covariate:
    given = {i: part.covariates[name] for i, part in enumerate(sets) if name in part.covariates}
    # A covariate without any values says nothing of its kind.
    given = {i: c for i, c in given.items() if not np.isnan(c.sides).all()} or given
    if any(covariate.teammates for covariate in given.values()):  # a trait of the players
        for i, c in given.items():
            if len(c.sides) == len(sets[i].by_slot):
                given[i] = c.with_sides(_widened(c.sides, n_slots))
    if len({(len(c.sides), c.labels is None) for c in given.values()}) > 1:
        raise DataError(
            f"covariate {name!r} is not of one kind in all parts: numbers or labels, for the "
            "subject or for each side; read all parts with the same covariates and ",
            Option("categorical"),
        )
    lead = next(iter(given.values()))
    width, labels = len(lead.sides), None
    values = [side for covariate in given.values() for side in covariate.sides]
    if lead.labels is not None:
        labels, codes = unify([side for covariate in given.values() for side in covariate.coded()])
        values = [as_values(side) for side in codes]
    by_side = [dict(zip(given, values[side::width], strict=True)) for side in range(width)]
    sides = [_join([side.get(i) for i in range(len(sets))], sets, np.nan) for side in by_side]
    known_before = all(covariate.known_before for covariate in given.values())
    return replace(lead.with_sides(sides), labels=labels, known_before=known_before)


def _join_schemas(schemas: Sequence[Schema], ordered: bool) -> Schema:
    sources: dict[str, Source] = {}
    for schema in schemas:
        for name, source in schema.covariates.items():
            earlier = sources.setdefault(name, source)
            if earlier.by_item and source.by_item:  # the later value is the one to predict with
                sources[name] = replace(earlier, by_item={**earlier.by_item, **source.by_item})
    columns: dict[str, Any] = {
        field: next((getattr(s, field) for s in schemas if getattr(s, field) is not None), None)
        for field in ("neutral", "time", "odds", "dayfirst", "lineups")
    }
    return replace(schemas[0], ordered=ordered, covariates=sources, **columns)
