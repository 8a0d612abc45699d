"""What checks of a fit need: the moments of its rows, and whether a chi-square test holds."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, diags_array

from ..arrays import Bools, Floats, Ints, sum_by
from ..data import row_counts
from ..design.design import Design
from ..inference.gaussian import SMALL_RIDGE
from ..problem.scales import TIE
from ..problem.smooth import SmoothProblem
from .base import Estimated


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


def chi_square_obstacle(fit: Estimated, design: Design) -> str:
    """Why twice the log-likelihood does not follow a chi-square, if it does not."""
    info, estimate = fit.info, fit.estimate
    reasons = {
        "a penalty shaped the fit": estimate.is_selected or (design.spec.ridge or 0) > SMALL_RIDGE,
        "some terms are pooled": bool(info.spread_names),
        "some estimates are unbounded": bool(info.unbounded),
        "a subject's comparisons are not independent": bool(design.units.groupings),
        "the rows have weights": design.usable.importance is not None,
        "a proxy stands in for goals": bool(design.spec.proxy),
        "draws count as half wins": design.needs_sandwich,
    }
    return next((reason for reason, applies in reasons.items() if applies), "")


def patterns(design: Design) -> tuple[Ints, Bools]:
    """Each row's pattern of pair, venue and covariates, and whether the row is its mirror image."""
    data = design.usable.data
    is_neutral = np.full(len(data), not data.ordered) | (data.neutral is not None and data.neutral)
    is_mirrored = is_neutral & np.greater(*data.slots.lineups())
    used = (data.covariates[name] for name in design.spec.covariates)
    covariates = [own.sides for own in used if not own.teammates]  # traits go with the players
    keys = [is_neutral, *([data.time] if design.spec.drifts else [])]
    for sides in [tuple(data.slots.lineups()), *covariates]:
        keys += list(np.where(is_mirrored, sides[::-1], sides))
    table = pd.DataFrame(dict(enumerate(keys)))
    return table.groupby(list(table), sort=False).ngroup().to_numpy(), is_mirrored


def have_same_rows(one: Design, other: Design) -> bool:
    """Whether two designs hold the same comparisons with the same results."""
    a, b = one.usable.data, other.usable.data
    family = one.encoding.family
    result = "scores" if family.reads_scores else "margin" if family.has_unit else "outcome"
    fields = ["items", "whole_sides", "first", result]
    is_same = all(np.array_equal(getattr(a, name), getattr(b, name)) for name in fields)
    if a.contests or b.contests:
        results = zip((a.contests or (None,))[:3], (b.contests or (None,))[:3], strict=False)
        is_same = is_same and all(np.array_equal(np.asarray(x), np.asarray(y)) for x, y in results)
    return is_same and np.array_equal(row_counts(a), row_counts(b))


def is_nested(inner: Design, outer: Design) -> bool:
    """Whether `outer` can give the predictors that `inner` has at some random coefficients."""
    from scipy.sparse.linalg import lsmr

    if inner.problem.sums is not None or outer.problem.sums is not None:  # no regression shows it
        ours, theirs = (
            {(b.name, type(b.term), b.term.per_item) for b in d.encoding.blocks}
            for d in (inner, outer)
        )
        return ours <= theirs
    beta = np.random.default_rng(0).standard_normal(inner.problem.size) / inner.magnitude
    beta[-1] = 0.0
    target, problem = inner.problem.eta(beta)[inner.row_of], outer.problem
    target[inner.is_mirrored != outer.is_mirrored] *= -1
    # Both fits have the same thresholds, so only η can differ between them.
    n_predictors = 1 if inner.encoding.family.n_thresholds else target.shape[1]
    target, is_kept = target[:, :n_predictors].ravel(), problem.predictor < n_predictors
    row = np.arange(len(outer.row_of))[:, None] * n_predictors + problem.predictor[is_kept]
    column, value = (
        part[:, is_kept][outer.row_of].ravel() for part in (problem.column, problem.value)
    )
    matrix = csr_array((value, (row.ravel(), column)), (len(target), problem.size))[:, :-1]
    if contests := outer.usable.data.contests:  # only the differences within a contest count
        leader = contests.leading[contests.contest]
        matrix, target = matrix - matrix[leader], target - target[leader]
    norms = np.sqrt(matrix.power(2).sum(axis=0))
    matrix = matrix @ diags_array(1 / np.where(norms > 0, norms, 1))
    fitted = matrix @ lsmr(matrix, target, atol=1e-12, btol=1e-12, maxiter=20 * problem.size)[0]
    return bool(np.linalg.norm(fitted - target) <= 1e-6 * np.linalg.norm(target))
