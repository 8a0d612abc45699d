"""The distribution of a score: its log-likelihood with derivatives, and its grid.

A match has up to five linear predictors, at these positions of ``eta``:

=====  ============================================================================
0, 1   log λ1 and log λ2, the scoring rates of the first and the second side
2      log λ3, the shared rate (bivariate), or the dependence ρ (Dixon-Coles)
3, 4   the log odds of an extra draw, and the log of each side's mean goals in it
=====  ============================================================================
"""

import math

import numpy as np

from ..arrays import Floats, Ints
from ..compiling import allocating_kernel, inner

POISSON, DIXON_COLES, BIVARIATE, INFLATED = range(4)
N_PREDICTORS = 5
# Three rates of this size still leave P(0, 0) above the smallest float.
MOST_GOALS = 230
# How sharply the Dixon-Coles dependence levels off at the edge of its valid range, and the most
# that it takes from a score. Taking all would leave only rounding error in the log-likelihood.
_SHARPNESS, _MOST_TAKEN = 32, 0.999


@inner
def _low_score_factor(x: int, y: int, eta: Floats) -> tuple[float, float, float]:
    """Dixon and Coles's factor on a score of at most 1-1, less one.

    It is ∓ρc, where c is λ1λ2, λ1, λ2 or 1 for 0-0, 0-1, 1-0 and 1-1. Two of the four scores
    lose mass, and dividing ρ by the p-norm of 1 and their |ρ|c keeps both possible. Also returns
    the shares of those two scores in the norm.
    """
    rho = eta[2]
    if rho < 0:
        one, other = math.exp(eta[0]), math.exp(eta[1])
    else:
        one, other = math.exp(eta[0] + eta[1]), 1.0
    reach = rho / _MOST_TAKEN
    one, other = (reach * one) ** _SHARPNESS, (reach * other) ** _SHARPNESS
    norm = 1 + one + other
    shift = rho * math.exp((1 - x) * eta[0] + (1 - y) * eta[1]) / norm ** (1 / _SHARPNESS)
    return -shift if x == y else shift, one / norm, other / norm


@inner
def _adjust_low_score(x: int, y: int, eta: Floats, slope: Floats, curve: Floats) -> float:
    """Add the log of the Dixon-Coles factor, working in (log λ1, log λ2, log |ρ|)."""
    if eta[2] == 0:
        eta[2] = 1e-30  # the derivatives divide by ρ
    rho = eta[2]
    shift, share, other_share = _low_score_factor(x, y, eta)
    own = (1.0 - x, 1.0 - y, 1.0)
    positive = 1.0 if rho > 0 else 0.0
    one, other = (1.0, positive, 1.0), (0.0, 1 - positive, 1.0)
    units = (1.0, 1.0, 1 / rho)
    ratio = shift / (1 + shift)
    for a in range(3):
        mean_a = share * one[a] + other_share * other[a]
        slope[a] += ratio * (own[a] - mean_a) * units[a]
        for b in range(3):
            mean_b = share * one[b] + other_share * other[b]
            spread = share * one[a] * one[b] + other_share * other[a] * other[b] - mean_a * mean_b
            product = (own[a] - mean_a) * (own[b] - mean_b)
            # In ρ itself the leading terms cancel, so leave them out rather than subtract them.
            bend = -mean_a * (1 - mean_a) if a == b == 2 else product
            bend -= _SHARPNESS * spread
            curve[a, b] += (ratio * bend - ratio * ratio * product) * units[a] * units[b]
    return math.log1p(shift)


@inner
def _share_goals(x: int, y: int, eta: Floats, slope: Floats, curve: Floats) -> float:
    """Turn independent counts into bivariate ones by summing over k, the shared goals."""
    shared = math.exp(eta[2])
    ratio = math.exp(eta[2] - eta[0] - eta[1])
    term, total, mean, square, log_unit = 1.0, 1.0, 0.0, 0.0, 0.0
    for k in range(1, min(x, y) + 1):
        term *= ratio * (x - k + 1) * (y - k + 1) / k
        total += term
        mean += k * term
        square += k * k * term
        if total > 1e100:  # the sum for a high score would overflow
            log_unit += math.log(total)
            term, mean, square, total = term / total, mean / total, square / total, 1.0
    mean /= total
    variance = square / total - mean * mean
    signs = (-1.0, -1.0, 1.0)
    for a in range(3):
        slope[a] += signs[a] * mean
        for b in range(3):
            curve[a, b] += signs[a] * signs[b] * variance
    slope[2] -= shared
    curve[2, 2] -= shared
    return log_unit + math.log(total) - shared


@inner
def _mix_in_draws(x: int, y: int, eta: Floats, base: float, slope: Floats, curve: Floats) -> float:
    """Mix the log-likelihood `base` with extra draws, whose goals are Poisson."""
    chance = 1 / (1 + math.exp(-eta[3]))
    total = base
    if x == y:
        goals = math.exp(eta[4])
        extra = eta[3] + x * eta[4] - goals + math.lgamma(x + 1.0)
        total = max(base, extra) + math.log1p(math.exp(-abs(base - extra)))
        share = math.exp(extra - total)
        gap = (-slope[0], -slope[1], -slope[2], 1.0, x - goals)
        for a in range(N_PREDICTORS):
            slope[a] += share * gap[a]
            for b in range(N_PREDICTORS):
                curve[a, b] = (1 - share) * (curve[a, b] + share * gap[a] * gap[b])
        curve[4, 4] -= share * goals
    slope[3] -= chance
    curve[3, 3] -= chance * (1 - chance)
    return total + math.log1p(-chance)


@allocating_kernel
def log_likelihood(
    family: int,
    goals: Ints,
    weights: Floats,
    columns: Ints,
    feeds: Ints,
    beta: Floats,
    slopes: Floats,
    gradient: Floats,
    information: Floats,
) -> float:
    """The weighted log-likelihood, without its constant −Σ w log(x! y!).

    Coefficient ``columns[i, s]`` (none if negative) adds to predictor ``feeds[s]`` of match i.
    Adds to `gradient`, and unless they are empty fills `slopes` (each match's gradient in its
    predictors) and adds the negative Hessian to `information`.
    """
    eta, slope = np.empty(N_PREDICTORS), np.empty(N_PREDICTORS)
    curve = np.empty((N_PREDICTORS, N_PREDICTORS))
    total = 0.0
    for i in range(len(goals)):
        x, y = goals[i, 0], goals[i, 1]
        for a in range(N_PREDICTORS):
            eta[a] = slope[a] = 0.0
            for b in range(N_PREDICTORS):
                curve[a, b] = 0.0
        for s in range(len(feeds)):
            if columns[i, s] >= 0:
                eta[feeds[s]] += beta[columns[i, s]]

        first, second = math.exp(eta[0]), math.exp(eta[1])
        value = x * eta[0] + y * eta[1] - first - second
        slope[0], slope[1] = x - first, y - second
        curve[0, 0], curve[1, 1] = -first, -second
        if family == DIXON_COLES and x <= 1 and y <= 1:
            value += _adjust_low_score(x, y, eta, slope, curve)
        if family >= BIVARIATE:
            value += _share_goals(x, y, eta, slope, curve)
        if family == INFLATED:
            value = _mix_in_draws(x, y, eta, value, slope, curve)

        total += weights[i] * value
        for a in range(slopes.shape[1]):
            slopes[i, a] = slope[a]
        for s in range(len(feeds)):
            column = columns[i, s]
            if column < 0:
                continue
            gradient[column] += weights[i] * slope[feeds[s]]
            for t in range(len(feeds) if len(information) else 0):
                if columns[i, t] >= 0:
                    information[column, columns[i, t]] -= weights[i] * curve[feeds[s], feeds[t]]
    return total


@inner
def _rate(log_rate: float) -> float:
    return min(math.exp(log_rate), MOST_GOALS)


@inner
def _reach(mean: float) -> int:
    """A number of goals that a Poisson count with this mean reaches with chance below 1e-9."""
    return int(mean + 6 * math.sqrt(mean) + 8)


@inner
def _fill_grid(family: int, eta: Floats, grid: Floats) -> int:
    """Write P(x, y) into the corner of `grid` that holds its mass, and return that corner's size.

    Uses the recurrence x P(x, y) = λ1 P(x − 1, y) + λ3 P(x − 1, y − 1).
    """
    first, second = _rate(eta[0]), _rate(eta[1])
    shared = _rate(eta[2]) if family >= BIVARIATE else 0.0
    drawn = _rate(eta[4]) if family == INFLATED else 0.0
    extra = 1 / (1 + math.exp(-eta[3])) if family == INFLATED else 0.0
    size = _reach(max(max(first, second) + shared, drawn))
    grid[0, 0] = (1 - extra) * math.exp(-first - second - shared)
    for y in range(1, size):
        grid[0, y] = grid[0, y - 1] * second / y
    for x in range(1, size):
        alone, together = first / x, shared / x
        grid[x, 0] = alone * grid[x - 1, 0]
        for y in range(1, size):
            grid[x, y] = alone * grid[x - 1, y] + together * grid[x - 1, y - 1]
    if family == DIXON_COLES:
        for x in range(2):
            for y in range(2):
                grid[x, y] *= 1 + _low_score_factor(x, y, eta)[0]
    if family == INFLATED:
        extra *= math.exp(-drawn)
        for x in range(size):
            grid[x, x] += extra
            extra *= drawn / (x + 1)
    return size


@allocating_kernel
def average_grids(
    family: int, eta: Floats, shares: Floats, outcomes: Floats, goals: Floats, scores: Floats
) -> None:
    """Average each match's score grid over the nodes ``eta[match, node]``, weighted by `shares`.

    Adds win, draw and loss to `outcomes`, each side's expected goals to `goals`, and the grid to
    `scores`, whose last row and column also take all higher scores.
    """
    widest = _reach(2.0 * MOST_GOALS)
    grid, mean = np.empty((widest, widest)), np.empty((widest, widest))
    last = scores.shape[1] - 1
    for i in range(len(eta)):
        used = 0
        for node in range(len(shares)):
            size = _fill_grid(family, eta[i, node], grid)
            for x in range(size):
                for y in range(used if x < used else 0, size):
                    mean[x, y] = 0.0
                for y in range(size):
                    mean[x, y] += shares[node] * grid[x, y]
            used = max(used, size)
        for x in range(used):
            for y in range(used):
                outcomes[i, (x <= y) + (x < y)] += mean[x, y]
                goals[i, 0] += x * mean[x, y]
                goals[i, 1] += y * mean[x, y]
                scores[i, min(x, last), min(y, last)] += mean[x, y]
