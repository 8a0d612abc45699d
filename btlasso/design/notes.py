"""What users should know about their data, in their own names."""

import numpy as np

from ..arrays import Bools
from ..data import Comparisons
from ..errors import counted, listing
from ..solvers.problem import Problem
from .checks import WEAK_PRIOR
from .encoding import Encoding


def about_missing(data: Comparisons, complete: Bools, covariates: tuple[str, ...]) -> list[str]:
    """How many rows were left out, and what they lack."""
    n_left_out = len(data) - np.count_nonzero(complete)
    if not n_left_out:
        return []
    has_basics = data.complete()
    lacking = {"the outcome": data.outcome < 0}
    lacking |= {repr(name): has_basics & ~data.complete((name,)) for name in covariates}
    lacking["the subject, weight or time"] = ~complete & ~np.any(list(lacking.values()), axis=0)
    causes = [f"{what} in {rows.sum():,}" for what, rows in lacking.items() if rows.any()]
    return [f"Left out {counted(n_left_out, 'row')} with missing values: {listing(causes)}."]


def about_fit(encoding: Encoding, problem: Problem, unbounded: tuple[str, ...]) -> list[str]:
    """Notes on unconnected, unbounded and thinly observed items, and on unused levels."""
    notes = _unconnected(encoding) + _thin(encoding, problem) + _unused_levels(encoding, problem)
    if unbounded:
        notes.append(
            "The data puts no finite bound on some estimates, as when an item never wins or never "
            f"loses, so unpenalised terms have a weak prior (ridge {WEAK_PRIOR}). "
            f"Unbounded: {listing(unbounded, 12)}."
        )
    return notes


def _unconnected(encoding: Encoding) -> list[str]:
    edges = encoding.component_edges.tolist()
    if len(edges) == 2:
        return []
    shown = [
        f"component {number} ({listing(encoding.items[low:high], 4)})"
        for number, (low, high) in enumerate(zip(edges[:20], edges[1:21], strict=False), 1)
        if high > low
    ]
    more = [f"{len(edges) - 21:,} more"] * (len(edges) > 21)
    return [
        f"The items fall into {len(edges) - 1:,} unconnected groups that never met, and each is "
        f"ranked on its own: {listing(shown + more, 21)}."
    ]


def _thin(encoding: Encoding, problem: Problem) -> list[str]:
    """Items with fewer distinct comparisons than unpenalised effects of their own."""
    tie = problem.tie
    own = [
        block
        for block in encoding.blocks
        if block.term.per_item and (tie[block.span] == np.arange(block.start, block.stop)).all()
    ]
    if not own or (len(own) == 1 and own[0].term.width == 2 and not own[0].scaling):
        return []
    used = np.bincount(problem.rows.column[problem.rows.value != 0], minlength=len(tie))
    seen = np.array([used[block.span] for block in own])
    thin = np.flatnonzero((seen.max(axis=0) < len(own)) | (seen.min(axis=0) == 0))
    if not len(thin):
        return []
    return [
        "Too few comparisons to determine every effect of "
        f"{listing(encoding.items[item] for item in thin)}; the ridge settles what is left open."
    ]


def _unused_levels(encoding: Encoding, problem: Problem) -> list[str]:
    if encoding.family_name == "binary":
        return []
    used = np.bincount(problem.rows.level, minlength=len(encoding.levels))
    unused = [repr(encoding.levels[k]) for k in np.flatnonzero(used + used[::-1] == 0)]
    if not unused:
        return []
    return [f"No comparison ended in {listing(unused)}, so predictions give that no weight."]
