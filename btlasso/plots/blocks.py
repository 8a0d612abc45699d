"""Choosing which blocks of a coefficient table a figure shows, and which items it names."""

from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from ..errors import ModelError, suggestion
from .style import MOST_NAMES

EXTREMES = 25  # named at each end of a block that has too many items to name


def known_names(names: str | Iterable[object], known: Collection[str], noun: str) -> list[str]:
    """One name or several as a list without repeats. An unknown name is refused."""
    wanted = [names] if isinstance(names, str) else [*dict.fromkeys(map(str, names))]
    for name in wanted:
        if name not in known:
            raise ModelError(f"there is no {noun} {name!r} to plot; {suggestion(name, known)}")
    return wanted


def split_blocks(table: pd.DataFrame, terms: str | Iterable[str] | None) -> dict[str, pd.DataFrame]:
    """The rows of each term asked for, or by default of all but the thresholds."""
    blocks = {str(term): rows for term, rows in table.groupby("term", sort=False, observed=True)}
    default = [term for term in blocks if term != "Threshold"]
    wanted = default if terms is None else known_names(terms, blocks, "term")
    if not wanted:
        raise ModelError("there is no term to plot; name at least one in terms=")
    return {term: blocks[term] for term in wanted}


def nameable(values: pd.Series) -> pd.Index:
    """The labels of all values from the largest down, or of the extremes if there are too many."""
    ranked = values.sort_values(ascending=False, kind="stable").index
    return ranked if len(ranked) <= MOST_NAMES else ranked[np.r_[:EXTREMES, -EXTREMES:0]]
