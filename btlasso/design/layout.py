"""Laying out a model's coefficients for some data."""

from dataclasses import replace

import numpy as np

from ..data import Comparisons, find_items
from ..errors import ModelError, Option, suggestion
from .encoding import Block, Encoding
from .goal_terms import TeamEffect
from .measures import first_noise
from .population import Population
from .rows import UsedRows
from .scaling import Scaler
from .spec import Spec
from .terms import Order, SubjectEffect
from .walks import Knots


def encode(rows: UsedRows, population: Population, *, penalised: bool) -> Encoding:
    """Lay out the coefficients, and learn the scaling of the covariates."""
    spec, data, thin = rows.spec, rows.data, population.schedule is not None
    n_items = len(data.items)
    _check_named_items(spec, data)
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
    return encoding


def _check_named_items(spec: Spec, data: Comparisons) -> None:
    for term in spec.terms:
        if isinstance(term, SubjectEffect) and term.on:
            is_unknown = find_items(data.items, term.on, "average") < 0
            if is_unknown.any():
                item = term.on[is_unknown.argmax()]
                raise ModelError(f"the data has no item {item!r}; {suggestion(item, data.items)}")


def _has_centre(spec: Spec, block: Block) -> bool:
    """Whether the block has a common level that no other term provides."""
    if block.term.per_item:
        return not (block.term.sum_zero or isinstance(block.term, TeamEffect))
    has_order = any(isinstance(term, Order) for term in spec.terms)
    return block.pooled and block.term.is_order and not has_order
