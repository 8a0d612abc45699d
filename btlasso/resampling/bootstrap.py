"""One bootstrap draw: redraw, choose λ if asked, fit, and note what the draw cannot speak for."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats
from ..design.checks import WEAK_PRIOR, find_unbounded
from ..design.components import label_components
from ..design.design import Design
from ..design.uncertainty import unseen_rows
from ..errors import ConvergenceError
from ..parallel import one_blas_thread
from ..solvers.hessian import Hessian
from ..solvers.problem import Rows
from .crossval import choose, pool, score_fold
from .sample import Resample


class Draw(NamedTuple):
    """A draw's λ and coefficients, which are NaN where it holds no evidence."""

    lam: float
    beta: Floats
    is_unbounded: bool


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
        with one_blas_thread():
            is_unbounded = self._is_unbounded(beta, weight)
            if self._noise:
                beta = beta + self._noise.draw(rng)
        beta = np.where(_informed(sample.design, weight), beta, np.nan)
        return Draw(float(self.lambdas[at]), beta, is_unbounded)

    @cached_property
    def _noise(self) -> "_Noise | None":
        return _Noise.of(self.sample.design)

    def _is_unbounded(self, beta: Floats, weight: Floats) -> bool:
        """Whether only the small ridge keeps a draw of an unpenalised model finite."""
        design = self.sample.design
        if design.penalised or design.unbounded or design.spec.ridge is not None:
            return False
        drawn = design.limit._replace(rows=design.limit.rows.reweighted(weight))
        return bool(find_unbounded(design.encoding, drawn, beta).any())


@dataclass(frozen=True, eq=False)
class _Noise:
    """The variation of the unpenalised coefficients that redrawing rows cannot produce.

    No draw makes an unbeaten item lose, or changes an item's only match, so such items would seem
    the best known of all. This is how far the fit moves, to first order, under a random score with
    the variance of the weak prior and of `unseen_rows`.
    """

    hessian: Hessian
    rows: Rows
    by_row: Floats  # standard deviations of the score
    by_coefficient: Floats

    @classmethod
    def of(cls, design: Design) -> "_Noise | None":
        """The noise of a design, or None if no item is that thin."""
        limit, beta = design.limit, design.base.beta[0]
        rows = unseen_rows(design, limit)
        if not (design.unbounded or len(rows.level)):
            return None
        curvature = Hessian(limit._replace(rows=rows), beta).local.curvature[:, 0]
        has_prior = (limit.ridge.strength == WEAK_PRIOR) & bool(design.unbounded)
        return cls(Hessian(limit, beta), rows, np.sqrt(curvature), np.sqrt(WEAK_PRIOR * has_prior))

    def draw(self, rng: np.random.Generator) -> Floats:
        """One random shift of the coefficients."""
        score = self.by_coefficient * rng.standard_normal(len(self.by_coefficient))
        for low, high in self.hessian.problem.ridge.sum_zero:
            score[low:high] -= score[low:high].mean()
        score += self.rows.cross(self.by_row * rng.standard_normal(len(self.by_row)), len(score))
        return self.hessian.solve(score, 1e-6)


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
