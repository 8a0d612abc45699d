"""The rows that a model uses, before any coefficient exists."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, sum_by
from ..data import Comparisons
from ..data.groupings import with_groupings
from ..data.slots import Slots
from ..data.usable import Usable, check_data, check_order, check_times, usable_rows
from ..errors import DataError, Option
from ..families import Family
from .contests import Stages, for_contests, in_stages
from .goal_terms import HOME, MEAN
from .lineups import check_lineups, components_of, for_sizes
from .measures import goal_counts, with_margins
from .missing_traits import fill_traits, with_own_abilities
from .scale_terms import check_scales
from .spec import Spec


class UsedRows(NamedTuple):
    """The usable comparisons, with repeats as one row: comparison i is ``data[row_of[i]]``."""

    spec: Spec  # as it applies to these rows
    family: Family
    usable: Usable
    data: Comparisons
    weight: Floats
    row_of: Ints
    component: Ints  # of each of the data's items
    position: Ints  # of each of them in the encoding, which goes by component
    slots: Slots  # with those positions
    stages: Stages | None  # of contests


def used_rows(spec: Spec, given: Comparisons) -> UsedRows:
    """Find the rows that a model can use, and which of their items are connected."""
    check_data(given)
    by_value = (n for t in spec.terms if (t.pool or t.fuses) and not t.per_item for n in t.names)
    spec, usable = _usable(spec, with_groupings(given, spec.covariates, by_value))
    data, family = usable.data, spec.family_for(len(usable.data.levels))
    check_lineups(spec, data)
    check_scales(spec.terms, data, family)
    row_of: Ints
    has_numbers = family.reads_scores or family.has_unit
    if spec.covariates or spec.drifts or has_numbers or data.slots.are_lineups or data.contests:
        weight, row_of = usable.weight, np.arange(len(data))
    else:
        has_order = any(term.is_order for term in spec.terms)
        data, weight, row_of = merge_repeats(data, usable.weight, either_way=not has_order)
    component: Ints = np.zeros(len(data.items), np.int64)  # traits alone put all on one scale
    if any(term.sum_zero for term in spec.terms):
        component = components_of(data.slots, len(data.items))
    spec = for_sizes(spec, data, component)
    position = np.argsort(np.argsort(component, kind="stable")).astype(np.int32)
    slots = data.slots.renumbered(position)
    stages = in_stages(data.contests, slots.item[0]) if data.contests else None
    return UsedRows(spec, family, usable, data, weight, row_of, component, position, slots, stages)


def _usable(spec: Spec, given: Comparisons) -> tuple[Spec, Usable]:
    """The rows in use, which must support the order terms, and the model as it applies to them."""
    needs = (*spec.covariates, spec.proxy) if spec.proxy else spec.covariates
    if given.contests:
        spec = for_contests(spec)
    given, lacking = fill_traits(spec, given)
    family = spec.family_for(n_levels=3)  # what it reads is the same for any number
    reads_scores, has_unit = family.reads_scores, family.has_unit
    if has_unit and not reads_scores:
        given = with_margins(given)
    usable = usable_rows(given, needs, scores=reads_scores, half_life=spec.half_life)
    spec = with_own_abilities(spec, tuple(sorted(lacking.intersection(usable.data.items))))
    if spec.drifts:
        usable = _dated(usable)
    data = usable.data
    if MEAN in spec.terms and (
        not data.ordered or (data.neutral is not None and data.neutral.all())
    ):
        spec = replace(spec, terms=tuple(term for term in spec.terms if term != HOME))
        note = "No match had a home side, so the model has no home effect."
        usable = usable._replace(notes=(*usable.notes, note))
    if reads_scores and not has_unit:  # impossible scores would pass for a one-sided table
        goal_counts(data, None)
    if order_terms := [term for term in spec.terms if term.is_order]:
        check_order(data, order_terms[0].names[0])
    return spec, usable


def _dated(usable: Usable) -> Usable:
    data = usable.data
    if data.time is None:
        raise DataError(
            "drift needs the time of each comparison; read the data with ", Option("time")
        )
    if np.isnan(data.time).any():
        row = np.isnan(data.time).argmax()
        raise DataError(
            f"drift needs the time of each comparison, and row {data.index[row]} has none; "
            "fill it in, or drop such rows"
        )
    if data.time.min() == data.time.max():
        raise DataError("all comparisons have the same time; leave out ", Option("drift", True))
    check_times(data)
    return usable


def merge_repeats(
    data: Comparisons, weight: Floats, *, either_way: bool
) -> tuple[Comparisons, Floats, Ints]:
    """One row for each pairing and result, its weight, and where each comparison went.

    With `either_way`, a pairing and its mirror image are the same.
    The rows keep an order that the data gave them, so that no name decides on a fold.
    """
    row_of = np.arange(len(data), dtype=np.int32)
    keys: list[tuple[Ints | Bools, int]]
    keys = [(data.second, len(data.items)), (data.outcome, len(data.levels))]
    if data.neutral is not None:
        keys.append((data.neutral, 2))
    n_cells = len(data.items) * math.prod(size for _, size in keys)
    if n_cells > min(32 * len(data), 2**25):
        return data, weight, row_of
    cell = data.first.astype(np.intp)
    for key, size in keys:  # in place, since fresh memory is the main cost on millions of rows
        cell *= size
        cell += key
    shape = len(data.items), len(data.items), len(data.levels), -1
    totals, last = sum_by(cell, weight, n_cells).reshape(shape), np.full(n_cells, -1, np.int32)
    last[cell] = row_of
    last = last.reshape(shape)
    if either_way:
        totals = totals + totals.swapaxes(0, 1)[:, :, ::-1]
        last = np.maximum(last, last.swapaxes(0, 1)[:, :, ::-1])
    is_kept = np.zeros(len(data) + 1, bool)
    is_kept[last] = True
    kept = np.flatnonzero(is_kept[:-1])
    if len(kept) == len(data):
        return data, weight, row_of
    row_of[kept] = np.arange(len(kept))
    row_of[last.ravel()].take(cell, out=row_of, mode="clip")
    return data[kept], totals.ravel()[cell[kept]], row_of
