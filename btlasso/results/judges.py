"""Each judge's side bias, tie habit and weight, as a table and in a report."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .. import defaults, plots
from ..choices import LEVEL
from ..design.encoding import Block, Encoding
from ..design.scale_terms import Discrimination, TieEffect
from ..design.terms import Order, OrderEffect
from ..errors import ModelError, Option, check_level, listing, suggestion
from ..report import Section
from .base import Estimated
from .tables import by_value
from .uncertainty import of_sums

_COLUMNS = {OrderEffect: "side_bias", TieEffect: "tie_habit", Discrimination: "weight"}
_LEGEND = {
    "side_bias": "A side bias above 0 favours the first side.",
    "tie_habit": "A tie habit above 1 means more ties than is typical.",
    "weight": "A weight of 1 is typical, 0 is answering at random, and below 0 is in reverse.",
}
_MOST_NAMED = 12


def judge_table(fit: Estimated, by: str | None, level: float) -> pd.DataFrame:
    """`Fit.judges`."""
    check_level(level)
    encoding, estimate = fit.info.encoding, fit.estimate
    habits = _habits(encoding, by)
    scaling = next(iter(habits.values()))[0].scaling
    assert scaling is not None
    table = pd.DataFrame({"judge": scaling.labels})
    if scaling.counts is not None:
        table["comparisons"] = scaling.counts.astype(int)
    for name, blocks in habits.items():
        column, value = by_value(blocks)
        for block in encoding.blocks:  # a side bias includes the common one
            if name == "side_bias" and isinstance(block.term, Order) and not block.term.per_item:
                column = np.insert(column, 0, block.start, axis=1)
                value = np.insert(value, 0, 1.0, axis=1)
        centre = (estimate.beta[column] * value).sum(axis=1)
        numbers = np.column_stack([centre, of_sums(estimate, column, value, level)[:, 1:3]])
        if name == "tie_habit":
            numbers = np.exp(numbers)
        elif name == "weight":
            numbers += 1
        table[[name, f"{name}_lower", f"{name}_upper"]] = numbers
    if "weight" in habits:
        table["flag"] = defaults.judge_flags(
            table["weight"].to_numpy(), table["weight_upper"].to_numpy()
        )
    return table.sort_values(list(habits)[::-1], kind="stable", ignore_index=True)


def _habits(encoding: Encoding, by: str | None) -> dict[str, list[Block]]:
    """The blocks behind each column, for one covariate; by default that with the most values."""
    found: dict[str, dict[str, list[Block]]] = {}
    n_values = {}
    for kind, column in _COLUMNS.items():
        for blocks in encoding.sources.values():
            scaling = blocks[0].scaling
            if isinstance(blocks[0].term, kind) and scaling and scaling.labels:
                found.setdefault(scaling.covariate, {})[column] = blocks
                n_values[scaling.covariate] = len(scaling.labels)
    if not found:
        raise ModelError(
            "the model has no effect for each judge; add one, such as ",
            Option("discrimination", "judge", python="Discrimination('judge', pool=True)"),
        )
    if by is None:
        by = max(encoding.judged or found, key=n_values.__getitem__)
    if by not in found:
        raise ModelError(f"the model has no habits by {by!r}; {suggestion(by, found)}")
    return found[by]


def about_flags(table: pd.DataFrame, by: str) -> list[str]:
    """A sentence on whom a `judge_table` flags, if it has weights."""
    if "flag" not in table:
        return []
    found = [
        f"{words}: {listing(names, _MOST_NAMED)}."
        for flag, words in [("random", "Nearly at random"), ("reversed", "In reverse")]
        if len(names := table["judge"][table["flag"] == flag])
    ]
    count = f"{(table['flag'] != '').sum():,} of the {len(table):,} values of {by}"
    return [" ".join([f"The answers are flagged for {count}.", *found])]


def judge_sections(fit: Estimated, figures: bool) -> list[Section]:
    """The table and the figure of each covariate that scales the comparisons."""
    sections, judged = [], fit.info.encoding.judged
    for by in judged:
        table = judge_table(fit, by, LEVEL)
        legend = [text for name, text in _LEGEND.items() if name in table]
        paragraphs = [
            *about_flags(table, by),
            " ".join([*legend, f"Intervals are at {LEVEL:.0%}."]),
        ]
        drawn = [plots.judges.plot_judges(table)] if figures else []
        title = "Judges" if len(judged) == 1 else f"Judges by {by}"
        sections.append(Section(title, paragraphs, [table], drawn))
    return sections
