"""Tests by twice the log-likelihood: of the fit to the counts, and between nested models."""

from typing import Any

import numpy as np
import pandas as pd
import scipy
from scipy.sparse import csr_array, diags_array

from ..arrays import Bools, Floats, Ints, sum_by
from ..data import Comparisons, row_counts
from ..design.design import Design
from ..errors import ModelError, Option
from ..inference.gaussian import SMALL_RIDGE
from .base import Estimated
from .moments import level_shares, row_eta, row_thresholds

# With fewer comparisons for each pattern and level, the deviance is nowhere near a chi-square.
_FEWEST_PER_CELL = 2
# Cochran's rule: at most a fifth of the expected counts should be below five.
_SMALL_COUNT, _SHARE_SMALL = 5, 0.2


def goodness(fit: Estimated, design: Design) -> pd.Series:
    """`Fit.goodness`, for the design that was fitted."""
    if design.usable.data.contests:
        raise ModelError(
            "contests have too many possible results to count how often each came up; see "
            "misfit(), or test further terms with likelihood_ratio()"
        )
    pattern, is_mirrored = _patterns(design)

    def by_pattern(shares: Floats) -> Floats:
        shares = np.where(is_mirrored[:, None], shares[:, ::-1], shares)
        return np.column_stack(
            [sum_by(pattern, design.usable.weight * level) for level in shares.T]
        )

    observed = by_pattern(level_shares(design))
    family, eta = design.encoding.paired_family, row_eta(design, fit.estimate.beta)[:, 0]
    expected = by_pattern(family.probabilities(row_thresholds(design, fit.estimate.beta), eta))
    deviance = 2 * float(scipy.special.rel_entr(observed, expected).sum())
    # A level that neither side ever had gets no probability, and so no degree of freedom.
    expected = expected[:, (observed + observed[:, ::-1]).any(axis=0)]
    df = expected.size - len(expected) - fit.estimate.df()
    obstacle = _obstacle(fit, design)
    if row_counts(design.usable.data).sum() < _FEWEST_PER_CELL * expected.size:
        obstacle = "too few comparisons share a pair and its covariates"
    elif df <= 0:
        obstacle = "the model has a coefficient for every pattern"
    name = f"no p-value, as {obstacle}" if obstacle else "goodness of fit"
    if not obstacle and (share := (expected < _SMALL_COUNT).mean()) > _SHARE_SMALL:
        name = f"a rough p-value, as {share:.0%} of the expected counts are below {_SMALL_COUNT}"
    p_value = np.nan if obstacle else scipy.special.chdtrc(df, max(deviance, 0))
    return pd.Series({"deviance": deviance, "df": df, "p_value": p_value}, name=name)


def likelihood_ratio(small: Estimated, large: Estimated, inner: Design, outer: Design) -> pd.Series:
    """`Fit.likelihood_ratio`, for the design of each fit."""
    if obstacle := _obstacle(small, inner) or _obstacle(large, outer):
        raise ModelError(
            f"a likelihood ratio has no chi-square distribution here, as {obstacle}; "
            "use tests() of the larger fit, which allows for that"
        )
    families = inner.encoding.family, outer.encoding.family
    names = [family.name for family in families]
    if families[0] != families[1] and names != ["poisson", "dixon_coles"]:
        raise ModelError(
            "both fits need the same ",
            Option("family"),
            " and ",
            Option("link"),
            "; or compare aic",
        )
    if not _have_same_rows(inner, outer):
        raise ModelError(
            "the fits used different comparisons; if a covariate has gaps, fit to data.dropna()"
        )
    df = large.estimate.df() - small.estimate.df()
    if not df or not _is_nested(inner, outer):
        raise ModelError("neither model is the other with terms added; compare their aic")
    statistic = max(2 * (large.estimate.loglik - small.estimate.loglik), 0)
    p_value = scipy.special.chdtrc(df, statistic)
    if noise := outer.encoding.noise:  # the F test, which is exact for margins
        n_numbers, left = (len(noise.deviations) * n for n in (large.info.n_obs, noise.dof))
        p_value = scipy.special.fdtrc(df, left, np.expm1(statistic / n_numbers) * left / df)
    numbers = {"statistic": statistic, "df": df, "p_value": p_value}
    return pd.Series(numbers, name="likelihood ratio")


def _obstacle(fit: Estimated, design: Design) -> str:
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


def _patterns(design: Design) -> tuple[Ints, Bools]:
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


def _have_same_rows(one: Design, other: Design) -> bool:
    """Whether two designs hold the same comparisons with the same results."""

    def facts(data: Comparisons) -> list[Any]:
        family = one.encoding.family
        result = "scores" if family.reads_scores else "margin" if family.has_unit else "outcome"
        places = data.contests[:3] if data.contests else [None] * 3
        sides = data.items, data.slots.lineups(), data.first
        return [*sides, getattr(data, result), row_counts(data), *places]

    return all(map(np.array_equal, facts(one.usable.data), facts(other.usable.data)))


def _is_nested(inner: Design, outer: Design) -> bool:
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
