"""The Gaussian approximation to a smooth problem's posterior, with its spreads learnt."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..problem.smooth import SmoothProblem
from .newton import (
    Hessian,
    Point,
    backtrack,
    evaluate,
    find_mode,
    guarded_curvature,
    hessian,
    is_dense,
)
from .products import MeanSteps, with_weights_held
from .propagation import WIDEST, move_sites, nodes_needed, update_sites
from .spreads import Hyperprior, Spreads

_MOST_ROUNDS = 150
# A spread that only creeps after so many rounds is one that the data hardly informs.
_MANY_ROUNDS, _CREEPING = 100, 0.01
# Until a step moves no predictor further than this, it is too early to judge spreads or sites.
_NEAR = 1.0
# All sites move at once, which would overshoot if they went the whole way.
_DAMPING = 0.8
_SHORT_STEP, _LONGEST_STRIDE = 0.5, 2.0  # of a log σ², and as a multiple of the proposed step
# The accuracy of a step. The gap between two regions shows in so few rows that only a fine step
# finds it, and only the abilities show its move. They must settle too, within a looser tolerance.
_ROUGH, _FINE, _LOOSER = 0.2, 0.003, 5.0
# From this mean variance of η on, the sites depend on the spreads. A second fit, with the spreads'
# variances raised by the factor `_NUDGE`, measures how much.
_WIDE_ROWS, _NUDGE = 0.5, 1.1


class Approximation(NamedTuple):
    """A posterior mean, with the quadratic that stands for each row, and the tangent there."""

    problem: SmoothProblem
    point: Point
    spreads: Spreads
    hessian: Hessian
    is_fallback: bool = False  # expectation propagation did not settle, so this is the mode
    tilt: Floats | None = None  # what adds to the gradient at a mean, as `products.py` says

    @property
    def beta(self) -> Floats:
        """The mean, by coefficient."""
        return self.point.beta[self.problem.variable]

    @property
    def precision(self) -> Floats:
        """The precision of each link."""
        return self.problem.prior.precision(self.spreads.variance)

    @property
    def gradient(self) -> Floats:
        """What would be zero at the exact solution."""
        gradient = self.problem.gradient(self.point.beta, self.point.slope, self.precision)
        return gradient if self.tilt is None else gradient + self.tilt


def at_mode(
    problem: SmoothProblem, start: Floats, variance: Floats, short_step: float = 0.0
) -> Approximation:
    """Laplace's approximation under given spreads, by `find_mode`. `start` is by coefficient."""
    problem = with_weights_held(problem, start)
    precision = problem.prior.precision(variance)
    point, system = find_mode(problem, precision, problem.variables(start), short_step)
    return Approximation(problem.along(point.tangent), point, Spreads.known(variance), system)


def approximate(
    problem: SmoothProblem,
    start: Floats,
    variance: Floats,
    hyperprior: Hyperprior | None,
    *,
    propagate: bool,
    tolerance: float,
    widest: float = WIDEST,
) -> Approximation:
    """Move the mean, the sites and the spreads in turn, until none of them changes.

    Parameters
    ----------
    start : the coefficients to start from.
    variance : the spreads' σ² to start from. Without a `hyperprior` they stay as they are.
    propagate : use expectation propagation, and not the curvature at the mode.
    tolerance : the root-mean-square change of η, and the change of a log σ², that counts as none.
    widest : the largest deviation of η that the sites follow.
    """
    point, first_variance = evaluate(problem, problem.variables(start)), variance
    system: Hessian | None = None
    n_nodes, damping, moves = 0, _DAMPING, np.zeros_like(point.eta)
    stride: Floats = np.ones(len(variance))
    step = np.zeros(len(variance))
    accuracy, steps = _FINE if is_dense(problem) else _ROUGH, MeanSteps()
    # With no sites or messages to settle too, short steps can follow the secant.
    is_smooth = is_dense(problem) and problem.sums is None and not propagate
    secant_below = _SHORT_STEP if is_smooth else 0.0
    for n_rounds in range(_MOST_ROUNDS):
        if n_rounds == _MANY_ROUNDS:
            tolerance = max(tolerance, _CREEPING)
        problem, precision = problem.along(point.tangent), problem.prior.precision(variance)
        gradient = problem.gradient(point.beta, point.slope, precision)
        curvature = point.curvature if n_nodes else guarded_curvature(point, moves)
        system = hessian(problem.stiffened(point.slope), curvature, precision, system)
        direction = steps.step(point, system, gradient, problem, precision, accuracy)
        before = point.eta
        if has_sites := n_nodes > 0:
            point = move_sites(problem, point, direction)
        else:
            point = backtrack(problem, precision, point, gradient, direction, steps.tilt)
        moves, last = point.eta - before, moves
        if not has_sites and np.abs(moves).max() > _NEAR:
            continue
        swings = has_sites and np.vdot(moves, last) < -0.5 * np.vdot(last, last)
        damping = damping / 2 if swings else min(_DAMPING, 1.1 * damping)

        spreads = Spreads.measure(problem, point.beta, variance, system)
        unsettled = np.sqrt(np.vdot(moves, moves) / len(moves)) * _DAMPING / damping
        if hyperprior:
            proposed = spreads.step(hyperprior)
            stride = next_stride(stride, step, proposed, secant_below)
            step = stride * proposed
            unsettled = max(unsettled, spreads.size_of(step, hyperprior))
        if problem.prior.opponents:
            abilities = problem.prior.one[problem.prior.leaning]
            unsettled = max(unsettled, np.std(direction[abilities]) / _LOOSER)
        is_settled = unsettled <= tolerance and accuracy == _FINE
        if unsettled <= _LOOSER * tolerance:
            accuracy = _FINE
        if is_settled and has_sites == propagate:
            point = point._replace(loss=evaluate(problem, point.beta).loss) if has_sites else point
            if problem.chain and hyperprior:  # one large contest ties all its entrants together
                spreads = spreads.with_solved_signal(problem, point.beta, system)
            fit = Approximation(
                problem.along(point.tangent), point, spreads, system, tilt=steps.tilt
            )
            is_wide = (
                has_sites and system.row_variances()[problem.with_loss, 0].mean() >= _WIDE_ROWS
            )
            return with_corrected_signal(fit, tolerance) if is_wide and hyperprior else fit
        variance = variance * np.exp(step)
        if propagate:
            if not np.isfinite(of_rows := system.row_variances()[:, 0]).all():
                break
            n_nodes = max(n_nodes, nodes_needed(of_rows[problem.with_loss], widest))
            point = update_sites(problem, point, of_rows, n_nodes, damping, widest)
    if propagate:  # it has no guarantee of settling, which the mode has
        fit = approximate(
            problem, start, first_variance, hyperprior, propagate=False, tolerance=tolerance
        )
        return fit._replace(is_fallback=True)
    # Spreads that circle between two modes are as good anywhere on their way.
    fit = at_mode(problem, point.beta[problem.variable], variance)
    return fit._replace(spreads=Spreads.measure(problem, fit.point.beta, variance, fit.hessian))


def next_stride(stride: Floats, step: Floats, proposed: Floats, secant_below: float) -> Floats:
    """The share of each proposed step to take: by the secant, where the last `step` was short."""
    # A spread that turns back has overshot, so its steps shorten.
    cautious = np.where(proposed * step < 0, stride / 2, np.minimum(1, 1.3 * stride))
    closed = 1 - proposed * stride / np.where(step == 0, np.inf, step)
    secant = (stride / np.maximum(closed, 0.1)).clip(cautious, _LONGEST_STRIDE)
    return np.where((step != 0) & (np.abs(step) < secant_below), secant, cautious)


def with_corrected_signal(fit: Approximation, tolerance: float) -> Approximation:
    """Allow for sites that change with the spreads, which makes those harder to learn."""
    here, variance = fit.spreads, fit.spreads.variance * _NUDGE
    there = approximate(fit.problem, fit.beta, variance, None, propagate=True, tolerance=tolerance)
    fall = here.squares - here.df - (there.spreads.squares - there.spreads.df)
    signal = fall / (np.maximum(here.df, 1e-12) * (1 - 1 / _NUDGE))
    signal = np.clip(signal, here.signal / 10, here.signal)
    return fit._replace(spreads=here._replace(signal=signal))
