"""The fit of ``shared_rate="teams"``, where that rate is the product of a factor e^ρ for each team.

Where goals show little covariance, the likelihood is flat in a low ρ and then rises as a wall, so
the mode badly overstates the rate. The other coefficients are close to normal, and are integrated
out by Laplace's method. What is left, the ρs and their spread σ, is cheap enough to average over by
a short Metropolis run with a fixed seed. The ρs are then set to give each team its posterior mean
rate, and the other coefficients take their mode.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ..arrays import Floats, Ints, sum_by
from ..choices import SEED
from ..compiling import allocating_kernel
from ..design.design import Design
from ..design.goal_terms import TEAM_SHARED
from ..families.goals.bivariate import SHARED_RATE
from ..inference.approximation import Approximation, approximate
from ..inference.dense import DenseHessian
from ..inference.newton import LARGEST_DENSE, hessian
from ..inference.spreads import Hyperprior
from ..problem.prior import KNOWN
from ..problem.smooth import SmoothProblem

SHARED_PREDICTOR = 2  # the log of the shared rate
_WALL = -1.0  # roughly the ρ from which football's scores tell against a higher rate
_HIGHEST_RATE = math.exp(10)
_PINNED = 1e-8  # the variance of a link that holds a coefficient in place
_N_NODES, _MOST_SHARED = 32, 0.9  # the table ends at this share of the lower side's mean goals
# The likelihood is taken afresh for each run, and the first two only find where to take it.
_RUN_LENGTHS = (0.1, 0.1, 1.0)
_MOST_SWEEPS, _LEAST_SWEEPS, _MOST_WORK = 12_000, 200, 200_000_000


class _Likelihood(NamedTuple):
    """The log-likelihood of the pairs' shared rates, with the other coefficients integrated out.

    A rate makes the goals dependent, which `table` scores at multiples of `spacing`. It also adds
    to the mean goals: a rise d from `rate` scores slope·d − (curvature·d² − ‖dᵀ absorbed‖²)/2.
    """

    table: Floats  # (pair, node)
    spacing: Floats
    rate: Floats
    slope: Floats
    curvature: Floats
    absorbed: Floats  # (pair, coefficient): what the other coefficients make up for


def has_only_team_factors(design: Design) -> bool:
    """Whether the teams' factors alone make up the shared rate."""
    return TEAM_SHARED in design.pooling.names and SHARED_RATE.name not in design.encoding.sources


def settle_team_factors(
    design: Design,
    problem: SmoothProblem,
    beta: Floats,
    variance: Floats,
    hyperprior: Hyperprior | None,
    tolerance: float,
) -> Approximation:
    """As `approximate`. In the problem that it returns, each ρ has a normal link of its own."""
    spread, prior = design.pooling.names.index(TEAM_SHARED), problem.prior
    links = prior.spread == spread
    teams = prior.one[links]
    sides = np.sort(problem.column[:, problem.predictor == SHARED_PREDICTOR] - teams[0], axis=1)
    pairs, pair = np.unique(sides, axis=0, return_inverse=True)

    def linked(mean: Floats, scale: Floats | float) -> SmoothProblem:
        means, scales = prior.mean.copy(), prior.scale.copy()
        means[links], scales[links] = mean, scale
        spreads = np.where(links, KNOWN, prior.spread)
        return replace(problem, prior=prior._replace(mean=means, scale=scales, spread=spreads))

    def fit_at(rho: Floats, beta: Floats, variance: Floats) -> Approximation:
        pinned = linked(rho, _PINNED)
        return approximate(pinned, beta, variance, hyperprior, propagate=False, tolerance=tolerance)

    state = np.append(np.full(len(teams), _WALL), 0.0)
    fit, rng = fit_at(state[:-1], beta, variance), np.random.default_rng(SEED)
    # The run takes the teams in an order that owes nothing to their names.
    order = np.argsort(problem.gather(fit.point.slope)[teams])
    pairs = np.argsort(order)[pairs]
    n_met = np.bincount(pairs.ravel(), minlength=len(teams))
    by_team = np.argsort(pairs.ravel(), kind="stable") // 2
    # Unsigned indices spare the kernel its tests for those that count from the end.
    schedule = pairs.astype(np.uint64), by_team.astype(np.uint64), np.append(0, n_met.cumsum())
    weight = sum_by(pair.ravel(), problem.weight)
    meetings = csr_array((weight, tuple(pairs.T)), (len(teams), len(teams)))
    belief = design.pooling.hyperprior
    of_sigma = belief.power[spread], belief.rate[spread], belief.inverse_rate[spread]
    for length in _RUN_LENGTHS:
        likelihood = _likelihood(fit, pair.ravel())
        work = likelihood.absorbed.size + 30 * len(pairs)
        n_sweeps = int(length * np.clip(_MOST_WORK // work, _LEAST_SWEEPS, _MOST_SWEEPS))
        rates, log_sigma = _run(*likelihood, *schedule, *of_sigma, rng, state, n_sweeps)
        shared_goals = sum_by(pairs.ravel(), (weight * rates).repeat(2), len(teams))
        rho = _matching(meetings + meetings.T, shared_goals)[np.argsort(order)]
        fit = fit_at(rho, fit.beta, fit.spreads.variance)

    # Looser links with the same mode pass the doubt about the ρs on to the other coefficients.
    slope = -problem.gather(fit.point.slope)[teams]
    scale = 1 / (np.exp(-2 * min(log_sigma, 0)) + 2 * np.maximum(slope, 0))
    loose = linked(fit.point.beta[teams] - slope * scale, scale)
    variance = fit.spreads.variance.copy()
    variance[spread] = np.exp(2 * log_sigma)
    system = hessian(loose, fit.point.curvature, loose.prior.precision(variance))
    return Approximation(loose, fit.point, fit.spreads._replace(variance=variance), system)


def _matching(meetings: csr_array, shared_goals: Floats) -> Floats:
    """The ρs under which each team's matches have so many shared goals.

    One further, typical match for each team keeps them moderate where few teams have met.
    """
    typical = np.sqrt(shared_goals.sum() / meetings.sum() + 1e-6)
    factor = np.full(len(shared_goals), typical)
    for _ in range(100):
        factor = np.sqrt(factor * (shared_goals + typical**2) / (meetings @ factor + typical))
    return np.log(factor)


def _likelihood(fit: Approximation, pair: Ints) -> _Likelihood:
    """The likelihood around a fit. `pair` numbers the pair of teams in each row."""
    problem, eta = fit.problem, fit.point.eta.copy()
    own, shared = np.exp(eta[:, :2]), np.exp(eta[:, SHARED_PREDICTOR])
    means, by_pair = own + shared[:, None], csr_array((problem.weight, (pair, range(len(pair)))))
    most, spacing = _MOST_SHARED * means.min(axis=1), np.zeros(by_pair.shape[0])
    np.maximum.at(spacing, pair, most / (_N_NODES - 1))
    table = np.empty((len(spacing), _N_NODES))
    for node in range(_N_NODES):
        rate = np.clip(node * spacing[pair], 1e-9 * most, most)[:, None]
        eta[:, :3] = np.log(np.hstack([means - rate, rate]))
        table[:, node] = -(by_pair @ problem.family.derivatives(problem.observed, eta).loss)
    # The table goes on as its last step does. That far out, a higher rate only adds goals.
    table[:, -1] = table[:, -2] - spacing * by_pair.sum(axis=1)
    now = sum_by(pair, shared) / np.bincount(pair)
    if problem.size > LARGEST_DENSE:  # take attack and defence to make up for all of the rise
        return _Likelihood(table, spacing, now, 0 * now, 0 * now, np.zeros((len(now), 0)))

    # The information on the means is that of a normal pair with the same covariance matrix.
    determinant = means.prod(axis=1) - shared**2
    of_own, across = own**2 * means[:, ::-1] / determinant[:, None], own.prod(axis=1) / determinant
    curvature = np.tile(np.eye(eta.shape[1]), (len(eta), 1, 1))
    curvature[:, [0, 1], [0, 1]], curvature[:, [0, 1], [1, 0]] = of_own, -(across * shared)[:, None]
    on_own = problem.predictor < SHARED_PREDICTOR
    used, column = np.unique(problem.column[:, on_own], return_inverse=True)
    value, rows = problem.value[:, on_own] * across[:, None], np.arange(len(eta))
    cross = by_pair @ csr_array((value.ravel(), (rows.repeat(on_own.sum()), column.ravel())))
    covariance = DenseHessian(problem, curvature, fit.precision).covariance[np.ix_(used, used)]
    # A higher shared rate leaves the own rates less certain, which their integral gains from.
    gain = fit.hessian.row_variances()[:, :2] * of_own * (1 / own - (shared / determinant)[:, None])
    slope = by_pair @ (gain - fit.point.slope[:, :2] / own).sum(axis=1)
    curvature = by_pair @ (own.sum(axis=1) / determinant)
    return _Likelihood(
        table, spacing, now, slope, curvature, cross @ np.linalg.cholesky(covariance)
    )


@allocating_kernel
def _run(
    table: Floats,
    spacing: Floats,
    rate: Floats,
    slope: Floats,
    curvature: Floats,
    absorbed: Floats,
    pairs: Ints,
    by_team: Ints,
    edges: Ints,
    power: float,
    sigma_rate: float,
    inverse_rate: float,
    rng: np.random.Generator,
    state: Floats,
    n_sweeps: int,
) -> tuple[Floats, float]:
    """The mean of each pair's rate, and of log σ. `state` holds the ρs and log σ, and moves on.

    Team r is in the pairs ``by_team[edges[r]:edges[r + 1]]``. A sweep proposes to move each ρ,
    then σ, then to shift all ρs, and then to stretch them together with σ.
    """
    n = len(state) - 1
    every: Ints = np.arange(len(rate)).astype(np.uint64)
    trial, factor = state.copy(), np.empty(n)  # each e^ρ of the trial
    now, then = rate.copy(), rate.copy()
    score, then_score = np.zeros(len(rate)), np.zeros(len(rate))
    made_up, then_made_up = np.zeros(absorbed.shape[1]), np.zeros(absorbed.shape[1])
    total, total_log_sigma, sigma = np.zeros(len(rate)), 0.0, math.exp(state[n])
    for sweep in range(n_sweeps):
        for move in range(-(sweep == 0), n + 3):  # the first only brings the rates up to `state`
            # Steps of many sizes suit both the wall and the plain beside it.
            step = rng.standard_normal() * math.exp(1 - 3 * rng.random())
            low, high, changed = 0, n, every
            if 0 <= move < n:
                low, high, changed = move, move + 1, by_team[edges[move] : edges[move + 1]]
                trial[move] += step * sigma
            elif move == n:
                trial[n] += step / math.sqrt(n)
                changed = every[:0]
            elif move == n + 1:
                for r in range(n):
                    trial[r] += step * sigma / n
            elif move == n + 2:
                stretch = math.exp(step / math.sqrt(n))
                for r in range(n):
                    trial[r] = _WALL + (state[r] - _WALL) * stretch
                trial[n] += step / math.sqrt(n)
            new_sigma = sigma if trial[n] == state[n] else math.exp(trial[n])
            gain = (power - n * (move == n)) * (trial[n] - state[n])
            gain -= sigma_rate * (new_sigma - sigma) + inverse_rate * (1 / new_sigma - 1 / sigma)
            for r in range(low, high):
                gain -= ((trial[r] / new_sigma) ** 2 - (state[r] / sigma) ** 2) / 2
                factor[r] = math.exp(trial[r])
            for k in range(len(made_up)):
                then_made_up[k] = made_up[k]
            for p in changed:
                then[p] = min(factor[pairs[p, 0]] * factor[pairs[p, 1]], _HIGHEST_RATE)
                place, rise = then[p] / spacing[p], then[p] - now[p]
                node = int(min(place, table.shape[1] - 2))
                left, right = table[p, np.uint64(node)], table[p, np.uint64(node + 1)]
                then_score[p] = left + (place - node) * (right - left)
                gain += then_score[p] - score[p]
                gain += rise * (slope[p] - curvature[p] * ((then[p] + now[p]) / 2 - rate[p]))
                for k in range(len(made_up)):
                    then_made_up[k] += rise * absorbed[p, k]
            for k in range(len(made_up)):
                gain += (then_made_up[k] ** 2 - made_up[k] ** 2) / 2
            if math.log(rng.random()) < gain or move < 0:
                for r in range(low, high):
                    state[r] = trial[r]
                for p in changed:
                    now[p], score[p] = then[p], then_score[p]
                state[n], sigma, made_up, then_made_up = trial[n], new_sigma, then_made_up, made_up
            else:
                for r in range(low, high):
                    trial[r], factor[r] = state[r], math.exp(state[r])
                trial[n] = state[n]
        for pair in range(len(total)):
            total[pair] += now[pair]
        total_log_sigma += state[n]
    return total / n_sweeps, total_log_sigma / n_sweeps
