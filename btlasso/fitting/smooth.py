"""Fits without a penalty: by maximum likelihood, or under a prior that is learnt."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..design.design import Design
from ..design.notes import name_coefficients
from ..design.penalties import count_free
from ..design.terms import Abilities
from ..inference.approximation import Approximation, approximate, at_mode
from ..inference.gaussian import FromPrecision
from ..inference.newton import is_dense
from ..inference.posterior import is_exact
from ..inference.tracing import averaged
from ..problem.smooth import SmoothProblem
from .bounds import bounding_prior, find_unbounded
from .shared_rate import has_only_team_factors, settle_team_factors

_MOST_BOUNDING_ROUNDS = 8
_ROUGH_TOLERANCE = 0.1


class Start(NamedTuple):
    """Coefficients and the spreads' variances to begin with."""

    beta: Floats
    variance: Floats


class Bounded(NamedTuple):
    """A fit under some ties. Its design has the links that keep unbounded estimates finite."""

    design: Design
    tie: Ints
    fit: Approximation
    is_unbounded: Bools

    @property
    def unbounded(self) -> tuple[str, ...]:
        """The names of those estimates."""
        return name_coefficients(self.design.encoding, self.is_unbounded, self.tie)


def fit_tied(
    design: Design, tie: Ints, weight: Floats, start: Start, *, learn: bool, rough: bool = False
) -> Approximation:
    """Fit under some ties and row weights. The spreads are learnt, or stay as they start."""
    problem = design.problem.reweighted(weight).tied(tie)
    if not design.pooling.names:
        return at_mode(problem, *start)
    return settle(design, problem, start, learn=learn, rough=rough)


def settle(
    design: Design, problem: SmoothProblem, start: Start, *, learn: bool, rough: bool = False
) -> Approximation:
    """The posterior under a prior, by expectation propagation where the abilities have one.

    Beside free abilities the mean lies further from zero than the truth, and the mode does better.
    """
    hyperprior = design.pooling.hyperprior if learn else None
    has_prior = np.bincount(problem.prior.one[problem.prior.is_learnt], minlength=problem.size) > 0
    strengths = (block.start for block in design.encoding.blocks if block.is_strength)
    is_pooled = any(has_prior[problem.variable[j]] for j in strengths)
    propagate = is_pooled and not problem.family.is_nearly_normal
    tolerance = (1e-4 if propagate else 1e-5) if is_dense(problem) else 2e-3
    if rough:
        tolerance = _ROUGH_TOLERANCE
    if has_only_team_factors(design):
        return settle_team_factors(design, problem, *start, hyperprior, tolerance)
    fit = approximate(problem, *start, hyperprior, propagate=propagate, tolerance=tolerance)
    schedule = design.population.schedule
    if propagate and hyperprior and schedule and schedule.adaptivity and not rough:
        (block,), prior = design.encoding.sources[Abilities.names[0]], problem.prior
        own = problem.variable[block.positions if block.walk is None else block.walk]
        return averaged(fit, hyperprior, prior.spread[np.isin(prior.one, own)].max(), tolerance)
    return fit


def fit_bounded(design: Design, tie: Ints, weight: Floats, start: Start, *, learn: bool) -> Bounded:
    """As `fit_tied`, with a prior on what the data leaves unbounded, unless a ridge is given."""
    fit, is_unbounded = fit_tied(design, tie, weight, start, learn=learn), np.zeros(len(tie), bool)
    if not _may_run_away(design, tie):
        return Bounded(design, tie, fit, is_unbounded)
    for _ in range(_MOST_BOUNDING_ROUNDS):
        if not (unbounded := find_unbounded(design, fit, weight)):
            break
        design = design.with_links(bounding_prior(design, fit, unbounded))
        fit = fit_tied(design, tie, weight, start, learn=learn)
        is_unbounded |= unbounded.coefficients
    return Bounded(design, tie, fit, is_unbounded)


def _may_run_away(design: Design, tie: Ints) -> bool:
    if design.spec.ridge is not None or (design.encoding.intercept and design.pooling.names):
        return False  # every coefficient has a prior
    return any(not b.pooled and (tie[b.span] >= 0).any() for b in design.encoding.blocks)


def fit_fading(design: Design, tie: Ints, start: Start) -> Bounded:
    """Fit pooled terms under a half-life, around their level in the long run.

    Decay says which strengths are wanted, not that old matches show less of how items differ. So
    the spreads come from all rows at full weight, and as an item's record fades it falls back on
    its own past, not on the mean of all. That past is the part of each row that has faded, so
    that no row counts twice.
    """
    overall = fit_bounded(design, tie, design.undecayed, start, learn=True).fit
    start, weight = Start(overall.beta, overall.spreads.variance), design.problem.weight
    faded = np.maximum(design.undecayed - weight, 1e-9 * design.undecayed)
    past, prior = fit_bounded(design, tie, faded, start, learn=False).fit, design.problem.prior
    prior = prior._replace(mean=prior.mean + prior.gaps(past.beta) * prior.is_learnt)
    design = replace(design, problem=replace(design.problem, prior=prior))
    now = fit_bounded(design, tie, weight, start, learn=False)
    return now._replace(fit=now.fit._replace(spreads=overall.spreads))


def n_identified(design: Design, fit: Approximation, tie: Ints) -> int:
    """The rank of the design. Covariates and line-ups can leave it short of what ties say."""
    blocks = design.encoding.blocks
    has_item_effects = any(block.term.per_item and not block.is_strength for block in blocks)
    may_be_short = has_item_effects or design.slots.are_lineups
    if design.pooling.names or not is_exact(fit) or not may_be_short:
        return count_free(design.encoding, tie)
    problem = replace(fit.problem, weight=np.ones(len(fit.problem.weight)))
    curvature = np.tile(np.eye(problem.family.n_predictors), (len(problem.weight), 1, 1))
    gram = problem.information(curvature, np.zeros(0))
    null_space = FromPrecision(gram, problem.ridge[:-1], None, gram[:, :0]).null_space
    return len(gram) - null_space.shape[1]
