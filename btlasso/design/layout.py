"""Laying out a model's coefficients for some data, within the limits on size."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..data import Comparisons, find_items
from ..errors import LimitError, ModelError, Option, suggestion
from .encoding import Block, Encoding
from .goal_terms import TeamEffect
from .measures import first_noise
from .population import Population
from .rows import UsedRows
from .scaling import MAX_CATEGORIES, Scaler
from .spec import Spec
from .terms import Abilities, Order, SubjectEffect, Term
from .walks import Knots

MAX_FUSED_ITEMS = 20_000
MAX_PENALISED = 100_000
MAX_DENSE = 5_999
MAX_STATED_PAIRS = 1_000_000  # cvxpy states each pair, in over 2 kB
MAX_COEFFICIENTS = 2_000_000
MAX_TEAMS = 20_000
MAX_ITEM_ENTRIES = 100_000_000
MAX_ITEM_STEPS = 20_000_000_000
MAX_MEGABYTES = 7_000  # of 8 GB, which also hold Python and the data
# Peak bytes of a fit with its errors, as measured. A row costs as much as five entries beside its
# own and those of its curvature. A plain fit keeps fewer copies, and a penalised one more.
_ENTRIES_OF_ROW, _BYTES_OF_KNOT = 5, 550
_BYTES_OF_PLAIN_ENTRY, _BYTES_OF_ENTRY, _BYTES_OF_PENALISED_ENTRY = 28, 52, 64
_BYTES_OF_COEFFICIENT, _BYTES_OF_ITEM_ENTRY, _BYTES_OF_GROUPED = 500, 140, 500
_ROW_IDS = "check that the item columns hold names and not row ids"


class _Extent(NamedTuple):
    """The room that one name of a term takes."""

    term: Term
    n_blocks: int
    n_coefficients: int
    n_touched: int  # the blocks that each row touches


def check_limits(rows: UsedRows, *, penalised: bool) -> None:
    """Refuse what cannot fit whatever the prior and the scaling, which are costly to find."""
    _check_items(rows.spec, rows.data, penalised)
    _check_size(rows, list(_least_extents(rows.spec, rows.data, penalised)), penalised, thin=False)


def encode(rows: UsedRows, population: Population, *, penalised: bool) -> Encoding:
    """Lay out the coefficients, and learn the scaling of the covariates."""
    spec, data, thin = rows.spec, rows.data, population.schedule is not None
    n_items = len(data.items)
    if not data.schema.has_names and any(term.per_item for term in spec.terms):
        raise ModelError(
            "profiles have no names, so no term can have an effect for each item; use only ",
            Option("global_effect", python="GlobalEffect"),
            ", or read the data with ",
            Option("item"),
        )
    scaler = Scaler(rows, penalised) if spec.covariates else None
    knots = None
    if spec.drifts:
        assert data.time is not None
        knots = Knots.of(rows.slots.item, data.time)

    blocks: list[Block] = []
    size = rows.family.n_thresholds
    for term in spec.terms:
        pooled = term.drift or (thin and not term.fuse if term.pool is None else term.pool)
        for name in term.names:
            for scaling in scaler.scalings(term, name) if scaler else [None]:
                length = len(scaling.labels) if scaling and scaling.is_compact else 1
                length = n_items if term.per_item else length
                blocks.append(Block(term, scaling, size, size + length, pooled))
                size += length
    for at, block in enumerate(blocks):
        if _has_centre(spec, block):
            blocks[at], size = replace(blocks[at], centre=size), size + 1
        if population.entrants is not None and block.pooled and block.is_strength:
            blocks[at], size = replace(blocks[at], entry=size), size + 1
        if knots and block.term.drift:
            blocks[at], size = replace(blocks[at], walk=size), size + len(knots.time)

    by_component = np.argsort(rows.position)
    items = tuple(map(data.items.__getitem__, by_component.tolist()))
    schema, component = data.schema.keeping(spec.covariates), rows.component[by_component]
    encoding = Encoding(spec, items, component, data.levels, tuple(blocks), size + 1, schema, knots)
    if rows.family.has_unit:
        encoding = replace(encoding, noise=first_noise(rows.family, data, rows.weight))
    _check_size(rows, list(_extents(encoding)), penalised, thin)
    return encoding


def _has_centre(spec: Spec, block: Block) -> bool:
    """Whether the block has a common level that no other term provides."""
    if block.term.per_item:
        return not (block.term.sum_zero or isinstance(block.term, TeamEffect))
    has_order = any(isinstance(term, Order) for term in spec.terms)
    return block.pooled and block.term.is_order and not has_order


def _check_items(spec: Spec, data: Comparisons, penalised: bool) -> None:
    if len(data.items) > MAX_TEAMS and any(isinstance(term, TeamEffect) for term in spec.terms):
        raise LimitError(
            f"a goal model takes at most {MAX_TEAMS:,} teams, and the data has "
            f"{len(data.items):,}; {_ROW_IDS}, or fit each league on its own"
        )
    for term in spec.terms:
        if isinstance(term, SubjectEffect) and term.on:
            is_unknown = find_items(data.items, term.on, "average") < 0
            if is_unknown.any():
                item = term.on[is_unknown.argmax()]
                raise ModelError(f"the data has no item {item!r}; {suggestion(item, data.items)}")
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


def _check_size(rows: UsedRows, extents: list[_Extent], penalised: bool, thin: bool) -> None:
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
    n_fused = sum(each.n_blocks for each in extents if each.term.per_item and each.term.fuse)
    n_pairs = n_fused * math.comb(len(data.items), 2)
    if penalised and spec.solver == "cvxpy" and n_pairs > MAX_STATED_PAIRS:
        raise LimitError(
            f"the model fuses {n_pairs:,} pairs, past cvxpy's limit of {MAX_STATED_PAIRS:,}; pass ",
            Option("solver", "newton"),
        )
    of_entry = _BYTES_OF_PLAIN_ENTRY
    if penalised:
        of_entry = _BYTES_OF_PENALISED_ENTRY
    elif thin or rows.family.n_rates > 1 or any(term.pool or term.drift for term in spec.terms):
        of_entry = _BYTES_OF_ENTRY
    if (megabytes := _peak_bytes(rows, extents, n_knots, of_entry) // 10**6) > MAX_MEGABYTES:
        of_drift = ", or coarser times, such as months" if n_knots else ""
        raise LimitError(
            f"this model of {len(data):,} rows would take about {megabytes:,} MB, past the limit "
            f"of {MAX_MEGABYTES:,}; use fewer rows or covariates{of_drift}"
        )


def _peak_bytes(rows: UsedRows, extents: list[_Extent], n_knots: int, of_entry: int) -> int:
    family, slots, given = rows.family, rows.slots, rows.usable.data
    width = sum(each.n_touched * (len(slots.side) if each.term.per_item else 1) for each in extents)
    n_entries = _ENTRIES_OF_ROW + width * family.n_rates + family.n_predictors**2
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
