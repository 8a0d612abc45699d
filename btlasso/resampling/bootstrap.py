"""One bootstrap draw: redraw, choose λ if asked, fit, and note what the draw cannot speak for."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats
from ..design.components import label_components
from ..design.design import Design
from ..errors import ConvergenceError
from .crossval import choose, pool, score_fold
from .sample import Resample


class Draw(NamedTuple):
    """A draw's λ and coefficients, which are NaN where it holds no evidence."""

    lam: float
    beta: Floats


@dataclass(frozen=True, eq=False)
class Drawer:
    """Makes the draw that belongs to a seed. With several `lambdas` it cross-validates them."""

    sample: Resample
    lambdas: Floats
    n_folds: int | None = None  # None keeps the sample's own folds
    metric: str = "rps"
    rule: str = "min"

    def __call__(self, seed: np.random.SeedSequence) -> Draw | None:
        """The draw, or None if it could not be fitted."""
        rng, sample = np.random.default_rng(seed), self.sample
        tuned = len(self.lambdas) > 1
        if tuned and self.n_folds:
            sample = sample.dealt(self.n_folds, rng)
        sample = sample.redrawn(rng)
        folds, weight, at = sample.cells.folds(), sample.weight(), 0
        if tuned and len(folds) < 2:
            return None
        try:
            if tuned:
                scores = [score_fold(sample, fold, self.lambdas, self.metric) for fold in folds]
                at = choose(*pool(scores)[1:], self.rule)
            beta = sample.design.solve(self.lambdas[at : at + 1], weight).beta[0]
        except ConvergenceError:
            return None
        return Draw(
            float(self.lambdas[at]), np.where(_informed(sample.design, weight), beta, np.nan)
        )


def _informed(design: Design, weight: Floats) -> Bools:
    """The coefficients that the drawn rows touch.

    A sum-zero effect only has meaning among linked items, so where a draw breaks a component into
    pieces, it speaks for the largest piece alone.
    """
    encoding, rows = design.encoding, design.problem.rows.reweighted(weight)
    informed = np.zeros(encoding.size, bool)
    informed[: encoding.family.n_thresholds] = informed[-1] = True
    informed[rows.column[rows.value != 0]] = True
    at, linked = 0, None
    for block in encoding.blocks:
        if block.term.sum_zero:
            if linked is None:
                first, second = (rows.column[:, at : at + 2] - np.uint32(block.start)).T
                piece = label_components(first, second, len(encoding.items))
                largest = np.minimum.reduceat(piece, encoding.component_edges[:-1])
                linked = piece == largest[encoding.component]
            informed[block.span] &= linked
        at += block.term.width
    return informed
