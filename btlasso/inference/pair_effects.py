"""Whether pairs of items have effects of their own, which no number of votes averages out."""

from collections.abc import Callable

import numpy as np
import scipy
from scipy.sparse import csr_array, diags_array

from .. import defaults
from ..arrays import Floats, Ints, combined, sum_by
from ..choices import SEED
from .approximation import Approximation
from .elimination import Elimination, lone_variables
from .newton import LARGEST_DENSE
from .posterior import is_exact, under_model
from .sandwich import PairEffects, Units, pair_scores, quadratic_forms

_N_REWEIGHTINGS = 8
_N_DRAWS, _N_DRAWS_OF_EFFECTS, _ACCURACY = 64, 16, 0.01


def find_pair_effects(
    sides: Ints, units: Units, fitted: Callable[[], Approximation]
) -> PairEffects | None:
    """The pairs' effects, if their residuals are larger than the model and the groupings imply.

    The variance is a weighted moment estimate. `fitted` gives a fit in which nothing is fused.
    """
    pair = combined([np.minimum(*sides), np.maximum(*sides)])
    counts = sum_by(pair, units.by_row(0))
    if len(counts) < 3 or counts @ counts < defaults.MANY_COMPARISONS * counts.sum():
        return None
    if not is_exact(fit := fitted()):
        return None
    problem, point = fit.problem, fit.point
    direction = np.where(sides[0] < sides[1], 1.0, -1.0)
    sign = csr_array((direction, (pair, np.arange(len(pair)))))
    slope, curvature = direction * point.slope[:, 0], point.curvature[:, 0, 0]
    information = np.maximum(sum_by(pair, problem.weight * curvature), 1e-100)
    scores = pair_scores(problem, point, sign)
    if len(counts) >= problem.size > LARGEST_DENSE:
        absorbed, spill = _simulated_parts(fit, sign, scores, information)
    else:
        absorbed, spill = _fitted_parts(fit, scores)
    left = np.clip(1 - absorbed / information, 1e-6, 1)  # by the fit
    if left.sum() < 1.5:  # as in a ladder, every pair is fitted exactly
        return None

    # Products of rows that share a group are noise. Only those of the others show the effects.
    apart = np.clip(1 - _within_groups(pair, curvature, units) / information**2, 0, 1)
    noise = _within_groups(pair, slope, units) * left / (1 - (1 - left) * (1 - apart))
    excess = sum_by(pair, problem.weight * slope) ** 2 - noise
    noise = np.maximum(noise, information * left)
    signal = np.maximum(information**2 * (2 * left - 1) + spill, 0) * apart  # of a unit variance

    signal[left < 1e-3] = 0.0
    if not signal.any():
        return None
    # The test is most powerful against effects that are as large as a typical pair's noise.
    weight = signal / (noise + signal * noise.sum() / signal.sum()) ** 2
    df = (weight @ noise) ** 2 / np.sum((weight * noise) ** 2 * apart / left)
    dispersion = 1 + weight @ excess / (weight @ noise)
    if df <= 0 or dispersion <= 1:
        return None
    are_shown = bool(scipy.special.chdtrc(df, df * dispersion) < defaults.PAIR_EFFECT_LEVEL)
    variance = 0.0
    for _ in range(_N_REWEIGHTINGS):  # half steps, as whole ones can swing between two values
        variance = (variance + max(weight @ excess / (weight @ signal), 0)) / 2
        expected = noise + variance * signal
        weight = signal / expected**2
    added = variance * np.average(information * apart, weights=1 - left + 1e-12)
    are_shown &= bool(added > defaults.SMALL_SHARE)
    are_shown |= bool(left.sum() >= defaults.ENOUGH_PAIRS and added > defaults.LARGE_SHARE)
    dof = (variance * weight @ signal) ** 2 / np.sum((weight * expected) ** 2 / left)
    return PairEffects(sign, float(variance), float(dof), are_shown) if variance else None


def _fitted_parts(fit: Approximation, scores: csr_array) -> tuple[Floats, Floats]:
    """Of S H⁻¹ Sᵀ for the pairs' `scores` S: the diagonal, and each row's sum of squares."""
    if scores.shape[0] < scores.shape[1] and not fit.problem.chain:  # few items, and many judges
        hessian = fit.problem.sparse_hessian(fit.point.curvature, fit.precision)
        between = _between(scores[:, :-1], hessian[:-1, :-1])
        return between.diagonal(), np.einsum("pq,pq->p", between, between)
    inverse = under_model(fit).matrix
    twice = inverse @ (scores.T @ scores @ inverse)
    return quadratic_forms(scores, inverse), quadratic_forms(scores, twice)


def _simulated_parts(
    fit: Approximation, sign: csr_array, scores: csr_array, information: Floats
) -> tuple[Floats, Floats]:
    """As `_fitted_parts`, in linear time: by fitting data that is drawn from the model."""
    problem, rng = fit.problem, np.random.default_rng(SEED)
    curvature = fit.point.curvature[:, 0]
    deviation = np.sqrt(np.maximum(problem.weight * curvature[:, 0], 1e-100))

    def signs(n: int) -> Floats:
        return 2.0 * rng.integers(2, size=n) - 1

    def fitted(score: Floats) -> Floats:
        return scores @ fit.hessian.solve(score, _ACCURACY)

    taken, kept, across = np.zeros((3, len(information)))
    for _ in range(_N_DRAWS):
        luck, truth = signs(len(deviation)), signs(len(fit.precision)) * np.sqrt(fit.precision)
        score = problem.gather(curvature * (luck / deviation)[:, None])
        part = fitted(score + problem.prior.gather(truth, problem.size))
        taken += part**2
        kept += (sign @ (luck * deviation) - part) ** 2
    # Both sums are noisy, but their ratio is close to the truth at either end.
    absorbed = information * taken / (taken + kept)
    for _ in range(_N_DRAWS_OF_EFFECTS):
        effects = signs(len(information))
        across += (fitted(effects @ scores) - absorbed * effects) ** 2
    return absorbed, absorbed**2 + across / _N_DRAWS_OF_EFFECTS


def _between(scores: csr_array, hessian: csr_array) -> Floats:
    """S H⁻¹ Sᵀ."""
    if (is_lone := lone_variables(hessian)) is None:
        dense = scores.toarray()
        return dense @ np.linalg.solve(hessian.toarray(), dense.T)
    own, extension, left = Elimination.of(hessian, is_lone)
    return _between(scores @ extension, left) + (scores @ diags_array(own) @ scores.T).toarray()


def _within_groups(pair: Ints, values: Floats, units: Units) -> Floats:
    """For each pair, the sum of the products of any two of its comparisons that share a group."""
    if not units.groupings:
        return sum_by(pair, units.by_row(2) * values**2)
    of_pair = csr_array((values, (np.arange(len(pair)), pair)))
    sums = ((sign, units.by_group(group) @ of_pair) for sign, group in units.overlaps)
    return np.sum([sign * (part**2).sum(axis=0) for sign, part in sums], axis=0)
