"""The result of each fitted row, with its expectation and variance."""

import numpy as np

from ..arrays import Floats, Ints, sum_by
from ..design.design import Design
from ..design.encoding import Encoding
from ..families.paired import as_outcomes
from ..problem.scales import TIE
from ..problem.smooth import SmoothProblem


def row_eta(design: Design, beta: Floats) -> Floats:
    """The predictors of each row in use, with its sides as the data has them."""
    eta = design.problem.predictors(beta)[0][design.row_of]
    eta[design.is_mirrored, 0] *= -1
    return eta


def row_thresholds(design: Design, beta: Floats) -> Floats:
    """The thresholds, for each row in use if they differ."""
    family, problem = design.encoding.family, design.problem
    if problem.sums is None or not family.n_thresholds:
        return beta[: family.n_thresholds]
    habit = problem.row_sums(beta)[design.row_of, TIE, None]
    return design.encoding.paired_family.widened(beta[: family.n_thresholds], habit)[0]


def level_shares(design: Design) -> Floats:
    """How much of each row went to each level. A split draw goes half to either side."""
    level = design.problem.observed[design.row_of, 0]
    if design.encoding.family.splits_draws:
        shares = np.column_stack([1 - level / 2, level / 2])
    else:
        shares = np.eye(len(design.encoding.levels))[level.astype(np.intp)]
    return np.where(design.is_mirrored[:, None], shares[:, ::-1], shares)


def moments(design: Design, beta: Floats) -> tuple[Floats, Floats, Floats]:
    """Each row's result for the first item, with its expectation and variance."""
    family, data = design.encoding.family, design.usable.data
    if design.source is not None:
        return _of_entrants(design.problem, design.source, len(data), beta)
    expected, variance = family.result_moments(row_thresholds(design, beta), row_eta(design, beta))
    if family.reads_scores or family.has_unit:
        assert data.margin is not None
        return data.margin, expected, variance
    shares, weight = level_shares(design), design.usable.weight
    observed = shares @ np.linspace(1, 0, shares.shape[1])
    if family.splits_draws:  # half a win varies less than a win or a loss
        lost = float(weight @ (observed * (1 - observed)) / (weight @ variance))
        variance *= max(1 - lost, 0.01)
    return observed, expected, np.maximum(variance, np.finfo(float).eps)


def _of_entrants(
    problem: SmoothProblem, source: Ints, n_entrants: int, beta: Floats
) -> tuple[Floats, Floats, Floats]:
    """An entrant's result is its score: the places that it took, less its chances of them."""
    eta, tangent = problem.predictors(beta)
    found, along = problem.derivatives(eta, tangent), problem.along(tangent)
    score = -along.own_slope(found.slope)[:, 0]
    score[n_entrants:] *= -1  # these rows choose the worst
    variance = sum_by(source, along.own_curvature(found.curvature)[:, 0, 0])
    return sum_by(source, score), np.zeros(n_entrants), np.maximum(variance, np.finfo(float).eps)


def as_typical(encoding: Encoding, beta: Floats) -> Floats:
    """The coefficients without the scales, whose weights would explain any answers away."""
    beta = beta.copy()
    for block in encoding.blocks:
        if block.term.is_scale:
            beta[block.span] = 0.0
    return beta


def directions(design: Design, beta: Floats) -> tuple[Floats, Floats, Floats]:
    """Whether the first item won each row, with that event's chance and variance.

    Only the side that an answer takes can go against the ranking. So a tie has zeros, a margin
    counts for nothing, and the chance is that given that the answer is no tie.
    """
    family, eta = design.encoding.paired_family, row_eta(design, beta)[:, 0]
    win, _, loss = as_outcomes(family.probabilities(beta[: family.n_thresholds], eta))
    won, _, lost = as_outcomes(level_shares(design))
    is_decided, chance = won != lost, win / np.maximum(win + loss, np.finfo(float).tiny)
    variance = np.maximum(chance * (1 - chance), np.finfo(float).eps)
    return won * is_decided, chance * is_decided, variance * is_decided
