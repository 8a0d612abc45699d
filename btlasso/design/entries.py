"""The rows of the design: which coefficients each comparison touches, and by how much."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..data import Comparisons
from ..data.slots import Slots
from ..problem.smooth import SHARED
from .encoding import Block, Encoding
from .lineups import is_per_player, two_slots
from .scaling import MISSING, NEW
from .terms import GlobalEffect, Value

_ROWS_AT_ONCE = 8192


class Entry(NamedTuple):
    """One entry of every row: `value` times coefficient `column` adds to `predictor`."""

    block: Block  # for a compact covariate, its first
    predictor: int
    side: int  # whose coefficient it is, or SHARED
    slot: int  # likewise
    # NEW for a pooled value that the model has not seen; NEW − 1 − k for a new item and value k.
    column: Ints | int
    value: Value


def entries(
    encoding: Encoding, data: Comparisons, position: Ints, allow_new: bool = False
) -> Iterator[Entry]:
    """The entries of some rows, a slot at a time. Item r is ``encoding.items[position[r]]``.

    With `allow_new`, an unknown categorical value is new where it is pooled, and else missing.
    """
    slots = data.slots.renumbered(position)
    # An entrant of a contest has no second side, and its own slot stands in for that.
    pairs = [(0, 0)] if data.contests else list(zip(slots.on(0), slots.on(1), strict=True))
    present = data.slots.present
    for run in encoding.sources.values():
        for block in run[:1] if run[0].is_compact else run:
            name = block.scaling.covariate if block.scaling else ""
            if not (data.slots.are_lineups and is_per_player(block.term, data, name)):
                yield from _of_slots(encoding, run, block, data, slots, pairs[0], allow_new)
                continue
            for pair in pairs:
                two = two_slots(data, pair)
                for entry in _of_slots(encoding, run, block, two, slots, pair, allow_new):
                    yield entry._replace(value=entry.value * present[entry.slot])


def _of_slots(
    encoding: Encoding,
    run: list[Block],
    block: Block,
    data: Comparisons,
    slots: Slots,
    pair: tuple[int, int],
    allow_new: bool,
) -> Iterator[Entry]:
    """A block's entries for one slot of each side."""
    items = slots.item[pair[0]], slots.item[pair[1]]
    has_typical = encoding.has_typical(block)
    if block.is_compact:
        codes, values = _compact(run, data, allow_new or has_typical)
    else:
        codes, values = [0, 0], _standardised(block, data, items, allow_new or has_typical)
    if has_typical:
        codes, values = _or_typical(block, codes[0], values[0])
    sides = block.term.sides(data, *values)
    if isinstance(block.term, GlobalEffect):
        sides = _without_lacking(block, sides, items)
    for predictor, side, sign in encoding.routes(block):
        if side and data.contests:
            continue
        code, item = codes[side], items[side] if block.term.per_item else 0
        stride = len(encoding.items) if block.term.per_item else 1
        column = block.start + code * stride + item
        if allow_new:
            column = np.where(code == NEW, NEW, np.where(item == NEW, NEW - 1 - code, column))
        yield Entry(block, predictor, side, pair[side], column, sign * sides[side])


def _or_typical(
    block: Block, code: Ints | int, value: Value
) -> tuple[list[Ints | int], list[Value]]:
    """A judge's entry. A new or missing one has the block's centre, or else no effect."""
    is_known = ~np.isnan(value) & np.not_equal(code, NEW)
    centre = 0 if block.centre is None else block.centre - block.start
    code, value = np.where(is_known, code, centre), np.where(is_known, value, float(centre > 0))
    return [code, code], [value, value]


def _without_lacking(
    block: Block, sides: tuple[Value, Value], items: tuple[Ints, Ints]
) -> tuple[Value, Value]:
    """The values of a trait, with zero for the items that have an ability in its place."""
    if block.scaling is None or block.scaling.loading is None:
        return sides
    has_trait = np.append(block.scaling.loading, 1) > 0  # a new item comes last
    return np.where(has_trait[items[0]], sides[0], 0), np.where(has_trait[items[1]], sides[1], 0)


def _standardised(
    block: Block, data: Comparisons, items: tuple[Ints, Ints], allow_new: bool
) -> list[Value]:
    if not (scaling := block.scaling):
        return [1.0, 1.0]
    covariate = block.term.covariate(data, scaling.covariate)
    values: list[Value] = [
        scaling.standardise(scaling.read(covariate, side, allow_new), item)
        for side, item in zip(covariate.sides, items, strict=False)
    ]
    return [values[0], values[-1]]


def _compact(
    run: list[Block], data: Comparisons, allow_new: bool
) -> tuple[list[Ints | int], list[Value]]:
    """For each side, the position of its value, and its indicator."""
    block, scaling = run[0], run[0].scaling
    assert scaling is not None
    covariate = block.term.covariate(data, scaling.covariate)
    codes = [scaling.codes(covariate, side, allow_new) for side in covariate.sides]
    indicator = np.ones(len(scaling.labels) + 2)
    indicator[: len(run)] = [1 / each.scaling.scale for each in run if each.scaling]
    indicator[MISSING], indicator[NEW] = np.nan, 1.0 if block.pooled else np.nan
    both = codes[0], codes[-1]
    return [np.where(side == MISSING, 0, side) for side in both], [indicator[side] for side in both]


def merged(found: Iterator[Entry]) -> list[Entry]:
    """The entries, with the two sides of a global effect on the same predictor as one."""
    result: list[Entry] = []
    for entry in found:
        block = entry.block
        is_pooled_trait = block.is_compact and block.scaling and block.scaling.is_trait
        if not (block.term.per_item or is_pooled_trait):
            entry = entry._replace(side=SHARED, slot=SHARED)
            if result and result[-1][:2] == entry[:2] and not block.is_compact:
                entry = entry._replace(value=result.pop().value + entry.value)
        result.append(entry)
    return result


def stacked(found: list[Entry], n_rows: int) -> tuple[Ints, Floats]:
    """The columns and the values, as (row, entry)."""
    column, value = np.empty((n_rows, len(found)), np.uint32), np.empty((n_rows, len(found)))
    for low in range(0, n_rows, _ROWS_AT_ONCE):  # so that they stay in the processor's cache
        rows = slice(low, low + _ROWS_AT_ONCE)
        for at, entry in enumerate(found):
            for table, own in ((column, entry.column), (value, entry.value)):
                table[rows, at] = own[rows] if isinstance(own, np.ndarray) and own.ndim else own
    return column, value
