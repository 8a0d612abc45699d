"""Bootstrap draws: redraw, carry out the whole procedure, and mark what a draw cannot speak for."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ..arrays import Bools, Floats, Ints
from ..choices import CV_FOLDS, RULE, Metric, Rule
from ..design.design import Design
from ..design.lineups import components_of
from ..errors import ConvergenceError, ModelError, check_number
from ..inference.sandwich import Units, hidden_shares, pair_scores, redrawing_excess
from ..parallel import random_seeds, run_tasks
from .bounds import find_unbounded
from .crossval import fit_unpenalised, scores_until_worse
from .estimate import Stage
from .fused import FusedModel
from .pruning import prune, refit
from .sample import Sample
from .smooth import Bounded

# Draws that fail are not a random sample, so more than this share of them could bend an interval.
_MOST_FAILED = 0.1


class Draw(NamedTuple):
    """A draw's λ and coefficients, which are NaN where it holds no evidence."""

    lam: float
    beta: Floats
    is_unbounded: bool


@dataclass(frozen=True, eq=False)
class Resampler:
    """Makes the draw that belongs to a seed, which chooses among several `lambdas` afresh."""

    model: FusedModel
    lambdas: Floats
    stage: Stage
    metric: Metric = "deviance"
    rule: Rule = RULE
    labels: Ints | None = None  # the user's own folds, in place of so many random ones
    n_folds: int = CV_FOLDS
    chosen: float = np.inf  # the λ of the data itself, which only saves time

    def __call__(self, seed: np.random.SeedSequence) -> Draw | None:
        """The draw, or None if it could not be fitted."""
        rng, sample = np.random.default_rng(seed), self.sample
        if len(self.lambdas) > 1 and self.labels is None:
            sample = sample.in_random_folds(self.n_folds, rng)
        sample = sample.redrawn(rng, self._damping)
        if len(self.lambdas) > 1 and len(sample.folds()) < 2:
            return None
        try:
            lam, beta, is_unbounded = self._fit(sample)
        except ConvergenceError:
            return None
        if self._noise:
            beta = beta + self._noise.draw(rng)
        is_informed = _informed(sample.design, sample.weight())
        return Draw(lam, np.where(is_informed, beta, np.nan), is_unbounded)

    def _fit(self, sample: Sample) -> Draw:
        model, design, lambdas, weight = self.model, sample.design, self.lambdas, sample.weight()
        lam = float(lambdas[0])
        if not design.penalised:
            fit = fit_unpenalised(model, weight)
            has_prior = len(design.problem.prior.one) or design.spec.ridge is not None
            is_unbounded = not has_prior and find_unbounded(design, fit, weight) is not None
            return Draw(lam, design.shown(fit.beta), is_unbounded)
        if len(lambdas) > 1:
            scores = scores_until_worse(model, sample, lambdas, self.metric, self.chosen)
            lam = float(lambdas[scores.choose(self.rule)])
        (beta,) = model.solve(np.array([lam]), weight).beta
        if self.stage == "pruned":
            beta = prune(model, sample, beta)
        if self.stage != "optimum":
            beta = design.shown(refit(model, beta, weight).fit.beta)
        return Draw(lam, beta, False)

    @cached_property
    def sample(self) -> Sample:
        """What is redrawn."""
        return Sample.of(self.model.design, self.labels)

    @cached_property
    def _damping(self) -> float:
        """It undoes that redrawing several groupings counts a row's own noise several times."""
        if len(groupings := self.sample.groupings) < 2:
            return 1.0
        if self.sample.contest is not None:
            groupings = tuple(group[self.sample.contest] for group in groupings)
        units = replace(self.model.design.units, groupings=groupings)
        return redrawing_excess(self.model.unfused_fit, units) ** -0.5

    @cached_property
    def _noise(self) -> "_Noise | None":
        return _Noise.of(self.model.base, self.model.units)


def draw_many(
    resampler: Resampler, n_draws: int, seed: int | None, n_jobs: int | None, progress: bool
) -> list[Draw]:
    """The draws that could be fitted, of which there must be nine in ten."""
    check_number("n_draws", n_draws, 2, whole=True)
    if resampler.model.design.spec.drifts:
        raise ModelError("a drifting fit has no bootstrap; its trajectories have bands instead")
    resampler.sample.require_units("the bootstrap")
    seeds = random_seeds(seed).spawn(n_draws)
    results = run_tasks(
        resampler,
        seeds,
        n_jobs=n_jobs,
        progress=progress,
        label="Bootstrap",
        most_at_once=resampler.model.design.most_at_once,
    )
    draws = [draw for draw in results if draw is not None]
    if (n_failed := n_draws - len(draws)) > _MOST_FAILED * n_draws:
        raise ConvergenceError(
            f"{n_failed} of {n_draws} draws could not be fitted, too many for honest intervals; "
            "the fit's own intervals need no draws"
        )
    return draws


@dataclass(frozen=True, eq=False)
class _Noise:
    """The variation of the unpenalised coefficients that redrawing rows cannot produce.

    No draw makes an unbeaten item lose, changes an item's only match, or doubts a prior, so such
    items would seem the best known of all. This is how far the fit moves, to first order, under a
    random score with the variance of the prior, of what the residuals hide, and of the pairs' own
    effects.
    """

    base: Bounded
    by_row: Floats  # standard deviations of the score in each rate
    by_link: Floats
    by_pair: csr_array | None  # the score of one deviation of each pair's effect

    @classmethod
    def of(cls, base: Bounded, units: Units | None) -> "_Noise | None":
        """The noise of a design, or None if no item is that thin."""
        design, fit = base.design, base.fit
        hidden = hidden_shares(fit, design.units) * design.units.by_row(2)
        by_pair = None
        if units and (pairs := units.pairs):
            by_pair = pair_scores(fit.problem, fit.point, pairs.sign) * np.sqrt(pairs.variance)
        if not (hidden.any() or len(fit.precision)) and by_pair is None:
            return None
        variance = hidden[:, None] * np.maximum(fit.point.curvature.diagonal(axis1=1, axis2=2), 0)
        variance[:, design.encoding.n_rates :] = 0.0
        return cls(base, np.sqrt(variance), np.sqrt(fit.precision), by_pair)

    def draw(self, rng: np.random.Generator) -> Floats:
        """One random shift of the coefficients."""
        problem = replace(self.base.fit.problem, weight=np.ones(len(self.by_row)))
        score = problem.gather(self.by_row * rng.standard_normal(self.by_row.shape))
        of_links = self.by_link * rng.standard_normal(len(self.by_link))
        score += problem.prior.gather(of_links, len(score))
        if self.by_pair is not None:
            score += rng.standard_normal(self.by_pair.shape[0]) @ self.by_pair
        shift = self.base.fit.hessian.solve(score, 1e-6)[problem.variable]
        self.base.design.encoding.centre(shift)
        return shift


def _informed(design: Design, weight: Floats) -> Bools:
    """The coefficients that the drawn rows touch, or that a prior speaks for.

    A sum-zero effect only has meaning among linked items, so where a draw breaks a component into
    pieces, it speaks for the largest piece alone.
    """
    encoding, problem = design.encoding, design.problem.reweighted(weight)
    informed = np.ones(encoding.size, bool)
    touched = np.bincount(problem.column[problem.value != 0], minlength=encoding.size) > 0
    piece = components_of(design.slots.take(weight > 0), len(encoding.items))
    linked = piece == np.minimum.reduceat(piece, encoding.component_edges[:-1])[encoding.component]
    for block in encoding.blocks:
        if not block.pooled:
            informed[block.span] = touched[block.span] & (linked if block.term.sum_zero else True)
    return informed
