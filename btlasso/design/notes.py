"""What users should know about their data, in their own names."""

import numpy as np

from ..arrays import Bools, Floats
from ..data import Comparisons
from ..errors import counted, listing
from ..solvers.problem import Problem
from .checks import WEAK_PRIOR, find_unbounded, name_coefficients
from .components import about_components
from .design import Design
from .encoding import Block, Encoding
from .uncertainty import MAX_COEFFICIENTS_WITH_ERRORS

# With fewer rows, all may pair up by chance.
_MIRRORED_ROWS = 40


def about_missing(data: Comparisons, complete: Bools, covariates: tuple[str, ...]) -> list[str]:
    """How many rows were left out, and what they lack."""
    n_left_out = len(data) - int(complete.sum())
    if not n_left_out:
        return []
    has_basics = data.complete()
    lacking = {"the outcome": data.outcome < 0}
    lacking |= {repr(name): has_basics & ~data.complete((name,)) for name in covariates}
    lacking["the subject, weight or time"] = ~complete & ~np.any(list(lacking.values()), axis=0)
    causes = [f"{what} in {rows.sum():,}" for what, rows in lacking.items() if rows.any()]
    return [f"Left out {counted(n_left_out, 'row')} with missing values: {listing(causes)}."]


def about_mirrors(data: Comparisons) -> list[str]:
    """Warn of a table with a row for each side of a match, read as one row a match."""
    n_levels = len(data.levels)
    is_balanced = 2 * data.outcome.sum(dtype=np.int64) == len(data) * (n_levels - 1)
    if data.count is not None or len(data) < _MIRRORED_ROWS or not is_balanced:
        return []
    shape = len(data.items), len(data.items), n_levels
    rows = np.ravel_multi_index((data.first, data.second, data.outcome), shape)
    mirrors = np.ravel_multi_index((data.second, data.first, n_levels - 1 - data.outcome), shape)
    if (np.sort(rows) != np.sort(mirrors)).any():
        return []
    return [
        "Every row has a mirror image, with the sides swapped, so each match may count twice. "
        "Read a table of two rows a match with Comparisons.from_sides, or --item and --opponent."
    ]


def about_absorbed(blocks: list[Block]) -> list[str]:
    """Why some penalised terms are zero at every λ."""
    return [
        f"The data says nothing on {listing(repr(block.name) for block in blocks)} that the "
        "unpenalised terms cannot say, so the penalty removes it at every λ. To let it compete, "
        "penalise those too, as with Abilities(fuse=True)."
    ]


def about_fit(encoding: Encoding, problem: Problem, unbounded: tuple[str, ...]) -> list[str]:
    """Notes on unconnected, unbounded and thinly observed items, and on unused levels."""
    notes = about_components(encoding.items, encoding.component)
    notes += _thin(encoding, problem) + _unused_levels(encoding, problem)
    if unbounded:
        notes.append(
            "The data puts no finite bound on some estimates, as when an item never wins or never "
            f"loses, so unpenalised terms have a weak prior (ridge {WEAK_PRIOR}). "
            f"Unbounded: {listing(unbounded, 12)}."
        )
    return notes


def about_no_penalty(design: Design, lambdas: Floats, beta: Floats) -> list[str]:
    """What is wrong with the last fit of a path, if its λ is zero."""
    encoding = design.encoding
    notes: list[str] = []
    if lambdas[-1] > 0 and design.penalised:
        return notes
    if encoding.size - 1 > MAX_COEFFICIENTS_WITH_ERRORS:
        notes.append(
            f"No standard errors, as there are over {MAX_COEFFICIENTS_WITH_ERRORS:,} coefficients; "
            "bootstrap() gives intervals."
        )
    if design.penalised and design.spec.ridge is None:
        free = design.problem.unpenalised()
        if names := name_coefficients(encoding, find_unbounded(encoding, free, beta), free.tie):
            notes.append(
                f"At λ = 0 the data puts no finite bound on {listing(names)}, so the size of those "
                "estimates means nothing there; fit(data, lam=0) gives them a weak prior."
            )
    return notes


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
