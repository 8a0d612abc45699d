"""The limits on a model's size, and the memory that its fit takes."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..data import Comparisons
from ..errors import LimitError, Option
from .encoding import Encoding
from .goal_terms import TeamEffect
from .population import Population, is_surely_thin
from .rows import UsedRows
from .scaling import MAX_CATEGORIES
from .spec import Spec
from .terms import Abilities, Term

MAX_FUSED_ITEMS = 20_000
MAX_PENALISED = 100_000
MAX_DENSE = 5_999
MAX_COEFFICIENTS = 2_000_000
MAX_TEAMS = 20_000
MAX_ITEM_ENTRIES = 100_000_000
MAX_ITEM_STEPS = 20_000_000_000
MAX_MEGABYTES = 7_000  # of 8 GB, which also hold Python and the data
# Peak bytes of a fit with its errors, as measured. A row costs as much as five entries beside its
# own and those of its curvature. A plain fit keeps fewer copies, and a penalised one more.
_ENTRIES_OF_ROW, _BYTES_OF_KNOT, _BYTES_OF_DENSE = 5, 550, 35
_BYTES_OF_PLAIN_ENTRY, _BYTES_OF_ENTRY, _BYTES_OF_PENALISED_ENTRY = 28, 52, 64
_BYTES_OF_COEFFICIENT, _BYTES_OF_ITEM_ENTRY, _BYTES_OF_GROUPED = 500, 140, 500
# cvxpy states each fused pair, row and entry, and each entrant once for every place in its contest.
_STATED_PAIR, _STATED_ROW, _STATED_ENTRY, _STATED_PLACE = 7_000, 16_000, 300, 2_000
_ROW_IDS = "check that the item columns hold names and not row ids"


class _Extent(NamedTuple):
    """The room that one name of a term takes."""

    term: Term
    n_blocks: int
    n_coefficients: int
    n_touched: int  # the blocks that each row touches


def check_limits(rows: UsedRows, *, penalised: bool) -> None:
    """Refuse what cannot fit, before the prior and the scaling, which are costly to find."""
    _check_items(rows.spec, rows.data, penalised)
    extents = list(_least_extents(rows.spec, rows.data, penalised))
    _check_size(rows, extents, penalised, is_surely_thin(rows))


def checked_memory(
    rows: UsedRows, encoding: Encoding, population: Population, *, penalised: bool
) -> int:
    """The MB that a fit takes at most, if it lies within all limits."""
    return _check_size(rows, list(_extents(encoding)), penalised, population.schedule is not None)


def _check_items(spec: Spec, data: Comparisons, penalised: bool) -> None:
    if len(data.items) > MAX_TEAMS and any(isinstance(term, TeamEffect) for term in spec.terms):
        raise LimitError(
            f"a goal model takes at most {MAX_TEAMS:,} teams, and the data has "
            f"{len(data.items):,}; {_ROW_IDS}, or fit each league on its own"
        )
    for term in spec.terms:
        if penalised and term.per_item and term.fuse and len(data.items) > MAX_FUSED_ITEMS:
            free = Option("abilities", "free", python="Abilities()")
            raise LimitError(
                f"{term.names[0]!r} would fuse {len(data.items):,} items, past the limit of "
                f"{MAX_FUSED_ITEMS:,}; {_ROW_IDS}, or use ",
                free if isinstance(term, Abilities) else Option("pool", True),
            )


def _least_extents(spec: Spec, data: Comparisons, penalised: bool) -> Iterator[_Extent]:
    """Lower bounds, from the numbers of items and of categorical values alone."""
    for term in spec.terms:
        for name in term.names:
            n_blocks = 1
            if term.covariates and (covariate := term.covariate(data, name)).labels:
                n_values = np.count_nonzero(np.bincount(covariate.first.astype(np.intp)))
                n_blocks = max(int(n_values) - 1, 1)
            if n_blocks >= MAX_CATEGORIES and not term.pool:
                continue  # scaling refuses it, with better advice
            may_be_compact = term.pool or (penalised and term.penalised and term.per_item)
            n_coefficients = n_blocks * (len(data.items) if term.per_item else 1)
            is_compact = may_be_compact and term.center != "item"
            yield _Extent(term, n_blocks, n_coefficients, 1 if is_compact else n_blocks)


def _extents(encoding: Encoding) -> Iterator[_Extent]:
    for run in encoding.sources.values():
        n_touched = 1 if run[0].is_compact else len(run)
        yield _Extent(run[0].term, len(run), run[-1].stop - run[0].start, n_touched)


def _check_size(rows: UsedRows, extents: list[_Extent], penalised: bool, thin: bool) -> int:
    """Refuse a model past a limit, or give the MB that it takes."""
    spec, data = rows.spec, rows.data
    coefficients = sum(each.n_coefficients for each in extents)
    n_penalised = penalised * sum(each.n_coefficients for each in extents if each.term.penalised)
    squared = spec.norm == "l2" and penalised
    is_paired = rows.family.has_kernels and not any(term.is_scale for term in spec.terms)
    per_item = sum(each.n_blocks for each in extents if each.term.per_item)
    n_knots = sum(term.drift for term in spec.terms)
    if n_knots and data.time is not None:  # at most one for each item and date
        n_knots *= min(data.slots.item.size, len(data.items) * len(pd.unique(data.time)))
    for amount, limit, what in (
        (n_penalised, MAX_PENALISED, "penalised coefficients"),
        (coefficients, MAX_COEFFICIENTS, "coefficients"),
        (coefficients * squared, MAX_DENSE, "coefficients under a squared penalty"),
        (coefficients * (penalised and not is_paired), MAX_DENSE, "coefficients beside a penalty"),
        (
            (coefficients + n_knots) * per_item,
            MAX_ITEM_ENTRIES,
            "item entries (coefficients × those of an item)",
        ),
        (len(data.items) * per_item**3, MAX_ITEM_STEPS, "item steps (items × their effects cubed)"),
    ):
        if amount > limit:
            raise LimitError(
                f"the model has {amount:,} {what}, past the limit of {limit:,}; {_ROW_IDS}, or "
                "use fewer covariates"
            )
    stated = _stated_bytes(rows, extents) // 10**6 if penalised and spec.solver == "cvxpy" else 0
    if stated > MAX_MEGABYTES:
        raise LimitError(
            f"cvxpy would take about {stated:,} MB, past the limit of {MAX_MEGABYTES:,}; pass ",
            Option("solver", "newton"),
        )
    of_entry = _BYTES_OF_PLAIN_ENTRY
    if penalised:
        of_entry = _BYTES_OF_PENALISED_ENTRY
    elif thin or rows.family.n_rates > 1 or any(term.pool or term.drift for term in spec.terms):
        of_entry = _BYTES_OF_ENTRY
    dense = coefficients**2 * _BYTES_OF_DENSE if penalised and (squared or not is_paired) else 0
    megabytes = (_peak_bytes(rows, extents, n_knots, of_entry) + dense) // 10**6
    if megabytes > MAX_MEGABYTES:
        of_drift = ", or coarser times, such as months" if n_knots else ""
        raise LimitError(
            f"this model of {len(rows.usable.data):,} rows would take about {megabytes:,} MB, past "
            f"the limit of {MAX_MEGABYTES:,}; use fewer rows or covariates{of_drift}"
        )
    return max(megabytes, stated)


def _row_width(rows: UsedRows, extents: list[_Extent]) -> int:
    n_slots = len(rows.slots.side)
    return sum(each.n_touched * (n_slots if each.term.per_item else 1) for each in extents)


def _stated_bytes(rows: UsedRows, extents: list[_Extent]) -> int:
    data = rows.data
    n_fused = sum(each.n_blocks for each in extents if each.term.per_item and each.term.fuse)
    n_places = int(np.square(data.contests.sizes, dtype=float).sum()) if data.contests else 0
    return (
        n_fused * math.comb(len(data.items), 2) * _STATED_PAIR
        + len(data) * (_STATED_ROW + _row_width(rows, extents) * _STATED_ENTRY)
        + n_places * _STATED_PLACE
    )


def _peak_bytes(rows: UsedRows, extents: list[_Extent], n_knots: int, of_entry: int) -> int:
    family, slots, given = rows.family, rows.slots, rows.usable.data
    n_entries = (
        _ENTRIES_OF_ROW + _row_width(rows, extents) * family.n_rates + family.n_predictors**2
    )
    n_entries += 3 * family.has_contests + 6 * slots.are_lineups
    coefficients = sum(each.n_coefficients for each in extents)
    n_further_of_item = max(sum(each.n_blocks for each in extents if each.term.per_item) - 1, 0)
    return (
        len(rows.data) * n_entries * of_entry
        + n_knots * family.n_rates * _BYTES_OF_KNOT
        + coefficients * _BYTES_OF_COEFFICIENT * (5 if slots.are_lineups else 1)
        + (coefficients + n_knots) * n_further_of_item * _BYTES_OF_ITEM_ENTRY
        + len(given) * (2 ** len(given.groupings) - 1) * _BYTES_OF_GROUPED
    )
