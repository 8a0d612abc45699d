"""Coefficients as labelled tables."""

from collections.abc import Mapping
from typing import Any, get_args

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..choices import Measure
from ..design.encoding import Block, Encoding
from ..design.spec import THRESHOLD
from ..errors import check_choice
from ..fitting.estimate import Estimate

# The columns that are in the units of a coefficient.
SIZES = ["estimate", "std_error", "lower", "upper", "draw_lower", "draw_upper"]


def labels(encoding: Encoding) -> dict[str, Any]:
    """The term and the item of each coefficient."""
    n = encoding.family.n_thresholds
    term, item = [THRESHOLD] * n, [str(k + 1) for k in range(n)]
    for block in encoding.blocks:
        term += [block.name] * (block.stop - block.start)
        item += encoding.labels(block)
    return {"term": term, "item": item}


def without_zero_thresholds(table: pd.DataFrame) -> pd.DataFrame:
    """A table of coefficients without its thresholds, if the data has just wins and losses."""
    is_threshold = table["term"] == THRESHOLD
    if table["estimate"][is_threshold].any():
        return table
    return table[~is_threshold].reset_index(drop=True)


def single_rows(encoding: Encoding) -> list[int]:
    """The rows of the terms that have one coefficient, such as a home effect."""
    return [block.start for block in encoding.blocks if encoding.labels(block) == ("",)]


def shown_scale(block: Block, per_unit: bool = False) -> float:
    """What divides a block's coefficients for people to read: an indicator's effect is whole."""
    scaling = block.scaling
    return scaling.scale if scaling and (per_unit or scaling.is_indicator) else 1.0


def scales(encoding: Encoding, per_unit: bool = True) -> Floats:
    """What divides each coefficient to give it per original unit, or else as it is shown."""
    scale = np.ones(encoding.n_shown)
    for block in encoding.blocks:
        scale[block.span] = shown_scale(block, per_unit)
    return scale


def as_shown(encoding: Encoding, table: pd.DataFrame, per_unit: bool = False) -> pd.DataFrame:
    """The coefficients of one or more fits, with the whole effect of each indicator."""
    scale = np.resize(scales(encoding, per_unit), len(table))
    return table.assign(**table.filter(SIZES).div(scale, axis=0))


def by_value(blocks: list[Block]) -> tuple[Ints, Floats]:
    """For a covariate with one effect for all items: value r has value[r, 0] β[column[r, 0]].

    A number has the values 0 and 1. A value without a block has no effect.
    """
    first = blocks[0]
    names = first.scaling.labels if first.scaling else ()
    if first.is_compact:
        return first.positions[:, None], np.ones((len(names), 1))
    column, value = np.full((len(names) or 2, 1), first.start), np.zeros((len(names) or 2, 1))
    for block in blocks:
        at = names.index(block.scaling.label) if block.scaling and names else 1
        column[at], value[at] = block.start, 1 / shown_scale(block, per_unit=True)
    return column, value


def components(encoding: Encoding, block: Block) -> Ints:
    """For each of a block's coefficients, the connected group within which it can be compared."""
    return encoding.component if block.term.sum_zero else np.zeros(block.stop - block.start, int)


def groups(encoding: Encoding, block: Block, beta: Floats) -> tuple[Ints, Ints]:
    """A block's coefficients from the highest down, and the edges between those that differ."""
    values, component = beta[block.span], components(encoding, block)
    order = np.lexsort((-values, component))
    rounding = 1e-13 * np.abs(values).max()  # items with equal records can differ by this much
    differs = (np.abs(np.diff(values[order])) > rounding) | (np.diff(component[order]) != 0)
    return order, np.flatnonzero(np.concatenate([[True], differs, [True]]))


def coefficient_columns(
    encoding: Encoding, betas: Floats, errors: Mapping[str, Floats]
) -> dict[str, Any]:
    """One row for each coefficient of each row of `betas`, with any columns of `errors`."""
    shown, scale = betas[:, : encoding.n_shown], scales(encoding)
    group = np.indices(shown.shape)[1] + 1  # each threshold is a group
    for numbers, beta in zip(group, betas, strict=True):
        for block in encoding.blocks:
            order, edges = groups(encoding, block, beta)
            # Groups count from 1, but one that was selected away gets 0.
            is_counted = (beta[block.start + order[edges[:-1]]] != 0) | (not block.term.select)
            numbers[block.start + order] = (is_counted.cumsum() * is_counted).repeat(np.diff(edges))
    columns = {name: column * len(betas) for name, column in labels(encoding).items()}
    columns |= {"estimate": shown.ravel(), **errors, "per_unit": (shown / scale).ravel()}
    columns |= {f"per_unit_{name}": errors[name] / scale for name in errors if name in SIZES}
    return columns | {"group": group.ravel()}


def structure(block: Block, values: Floats) -> str:
    """Whether a block's known effects are all zero, all equal, in groups, or all different."""
    distinct = np.unique(values[~np.isnan(values)])
    if not distinct.any() or (len(distinct) == 1 and block.has_free_level):
        return "excluded"
    if len(distinct) == 1:
        return "global"
    return "grouped" if block.term.penalised and len(distinct) < len(values) else "individual"


def chosen_structure(estimate: Estimate, block: Block) -> str:
    """As `structure`, but values that are equal only by chance form no group."""
    if estimate.is_selected and block.term.penalised:
        return structure(block, estimate.beta[block.span])
    return "individual" if block.stop - block.start > 1 else "global"


def importance(encoding: Encoding, betas: Floats, measure: Measure) -> pd.DataFrame:
    """The importance of each term, for one row of `betas` after another."""
    check_choice("measure", measure, get_args(Measure))
    total: dict[str, Floats] = {}
    for block in encoding.blocks:
        values = betas[:, block.span]
        m = values.shape[1]
        if measure == "norm":
            size = (values**2).sum(axis=1) * len(encoding.items) / m
        else:
            size = np.abs(values).sum(axis=1) if block.term.select else np.zeros(len(values))
            if block.term.fuse:
                edges = encoding.comparable(block) - block.start
                size += sum(map(_sum_of_gaps, np.split(values, edges[1:-1], axis=1)))
        total[block.source] = total.get(block.source, 0.0) + size
    sizes = np.column_stack([*total.values()]).ravel()
    sizes = np.sqrt(sizes) if measure == "norm" else sizes
    return pd.DataFrame({"term": list(total) * len(betas), "importance": sizes})


def _sum_of_gaps(values: Floats) -> Floats:
    """Σ |a − b| over all pairs in each row. Of n sorted values, k (n − k) pairs span gap k."""
    n = values.shape[1]
    return np.diff(np.sort(values), axis=1) @ (np.arange(1, n) * np.arange(n - 1, 0, -1))
