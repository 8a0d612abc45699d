"""What each coefficient means. It is frozen at fitting, and replayed on folds and new data."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints, sum_by
from ..data import Comparisons, Schema
from ..errors import LimitError, ModelError, suggestion
from ..solvers.families import Family
from ..solvers.linear import LARGEST_FACTOR
from ..storage import stored
from .components import label_components
from .scaling import Sample, Scaling
from .spec import Spec
from .terms import Term

MAX_FUSED_ITEMS = 5_000
MAX_PENALISED = 20_000
MAX_COEFFICIENTS = 2_000_000
MAX_ENTRIES = 400_000_000


@stored
@dataclass(frozen=True, eq=False)
class Block:
    """The coefficients ``beta[start:stop]`` of one covariate, the order term or the abilities."""

    term: Term
    scaling: Scaling | None
    start: int
    stop: int

    @property
    def name(self) -> str:
        """The block's name in tables."""
        return self.scaling.name if self.scaling else self.term.names[0]

    @property
    def source(self) -> str:
        """The name in the model, which the indicators of a categorical covariate share."""
        return self.scaling.covariate if self.scaling else self.name

    @property
    def span(self) -> slice:
        """Where the block lies in β."""
        return slice(self.start, self.stop)


@stored
@dataclass(frozen=True, eq=False)
class Encoding:
    """The layout of β: thresholds, then the blocks, then the solvers' anchor."""

    items: tuple[str, ...]  # by component, largest first, and then as in the data
    component: Ints
    family_name: str
    data_levels: tuple[str, ...]
    blocks: tuple[Block, ...]
    schema: Schema

    @cached_property
    def family(self) -> Family:
        """The outcome family."""
        return Family.named(self.family_name, len(self.data_levels))

    @property
    def levels(self) -> tuple[str, ...]:
        """The levels that the family predicts."""
        merged = {"binary": ("win", "loss"), "davidson": ("win", "draw", "loss")}
        levels = merged.get(self.family_name, self.data_levels)
        return self.data_levels if len(levels) == len(self.data_levels) else levels

    @property
    def size(self) -> int:
        """The length of β, with the anchor."""
        return self.blocks[-1].stop + 1

    @cached_property
    def component_edges(self) -> Ints:
        """Component c holds ``items[edges[c]:edges[c + 1]]``."""
        return np.searchsorted(self.component, np.arange(self.component[-1] + 2))

    def item_block(self, name: str) -> Block:
        """The block of that name, which must have a coefficient for each item."""
        blocks = {block.name: block for block in self.blocks if block.term.per_item}
        if name not in blocks:
            raise ModelError(f"no term {name!r} has an effect per item; {suggestion(name, blocks)}")
        return blocks[name]

    def pools(self, block: Block) -> Ints:
        """The edges in β of the parts of a block whose coefficients can be compared and fused."""
        if block.term.sum_zero:
            return block.start + self.component_edges
        return np.array([block.start, block.stop])

    def entries(self, data: Comparisons, position: Ints) -> tuple[Ints, Floats]:
        """Each row's coefficients and their values. ``position[data.first]`` is in `items`."""
        first, second = position[data.first], position[data.second]
        shape = sum(block.term.width for block in self.blocks), len(first)
        column, value = np.empty(shape, np.uint32), np.empty(shape)
        at = 0
        for block in self.blocks:
            u, v = block.term.sides(block.scaling, data, first, second)
            column[at] = block.start + first if block.term.per_item else block.start
            if block.term.width == 2:
                column[at + 1], value[at], value[at + 1] = block.start + second, u, -v
            else:
                value[at] = u - v
            at += block.term.width
        return column.T.copy(), value.T.copy()

    def strengths(self, beta: Floats, data: Comparisons, position: Ints) -> tuple[Floats, Floats]:
        """Each side's share of η. An item at position −1 has the mean of each block."""
        first, second = position[data.first], position[data.second]
        strength = np.zeros((2, len(first)))
        for block in self.blocks:
            effect = np.broadcast_to(beta[block.span], len(self.items))
            effect = np.append(effect, effect.mean())
            u, v = block.term.sides(block.scaling, data, first, second)
            strength[0] += u * effect[first]
            strength[1] += v * effect[second]
        return strength[0], strength[1]


def encode(spec: Spec, data: Comparisons, weight: Floats) -> tuple[Encoding, Ints]:
    """Learn the encoding from complete rows. Also return where each of their items went."""
    n_items = len(data.items)
    component = label_components(data.first, data.second, n_items)
    by_component = np.argsort(component, kind="stable")
    position = np.argsort(by_component).astype(np.int32)
    _check_items(spec, n_items)

    sample = _stack(data, position, weight) if spec.covariates else None
    blocks: list[Block] = []
    start = Family.named(spec.family, len(data.levels)).n_thresholds
    for term in spec.terms:
        for scaling in term.scalings(data, sample, spec.scale) if sample else [None]:
            blocks.append(Block(term, scaling, start, start + (n_items if term.per_item else 1)))
            start = blocks[-1].stop
    _check_size(spec, blocks, len(data))
    items = tuple(data.items[item] for item in by_component.tolist())
    schema = data.schema.keeping(spec.covariates)
    encoding = Encoding(
        items, component[by_component], spec.family, data.levels, tuple(blocks), schema
    )
    return encoding, position


def _stack(data: Comparisons, position: Ints, weight: Floats) -> Sample:
    item = position[np.concatenate([data.first, data.second])].astype(np.intp)
    both = np.concatenate([weight, weight])
    outcome = np.concatenate([data.outcome, len(data.levels) - 1 - data.outcome])
    return Sample(item, both, sum_by(item, both), outcome)


def _check_items(spec: Spec, n_items: int) -> None:
    for term in spec.terms:
        if term.per_item and term.fuse and n_items > MAX_FUSED_ITEMS:
            raise LimitError(
                f"{term.names[0]!r} would fuse {n_items:,} items, past the limit of "
                f"{MAX_FUSED_ITEMS:,}; check that the item columns hold names and not row ids, "
                "or pass fuse=False"
            )


def _check_size(spec: Spec, blocks: list[Block], n_rows: int) -> None:
    penalised = sum(block.stop - block.start for block in blocks if block.term.penalised)
    coefficients = blocks[-1].stop
    squared = spec.norm == "l2" and spec.penalised
    entries = n_rows * sum(block.term.width for block in blocks)
    for amount, limit, what in (
        (penalised, MAX_PENALISED, "penalised coefficients"),
        (coefficients, MAX_COEFFICIENTS, "coefficients"),
        (coefficients * squared, LARGEST_FACTOR - 1, "coefficients under norm='l2'"),
        (entries, MAX_ENTRIES, "design entries (rows times the coefficients that a row touches)"),
    ):
        if amount > limit:
            raise LimitError(
                f"the model has {amount:,} {what}, past the limit of {limit:,}; check that the "
                "item columns hold names and not row ids, or use fewer covariates"
            )
