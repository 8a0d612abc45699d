"""How well a goal model's distribution fits the scores of its matches."""

import math

import numpy as np
import scipy

from ..arrays import Floats, sum_by
from ..design.design import Design
from ..design.goal_terms import NORMAL_SCORES
from ..design.measures import goal_counts, measures
from ..errors import Message
from ..families import GoalFamily
from ..families.gaussian import Noise
from .estimate import Estimate

_DRAWS_FOR_GOAL_SHARES = 100
_BINS_IN_A_UNIT, _UNITS_BINNED = 3, 5
# Scores plainly are not Poisson if the variance of margins or totals is off by this factor, and
# chance is ruled out at this level. Under so many goals a side, normal scores would be no remedy.
_PLAINLY_OFF, _MISFIT_LEVEL, _FEWEST_POINTS = 4 / 3, 1e-4, 4.0


def goal_shares(design: Design, betas: Floats) -> Floats:
    """The share of matches by goals, as (observed or expected, side, goals).

    Expected shares average over the rows of `betas`. The last entry takes all higher scores.
    """
    if noise := design.encoding.noise:
        return _binned_shares(design, betas[0], noise)
    problem = design.problem
    scores = goal_counts(design.usable.data, None).astype(int)
    assert isinstance(problem.family, GoalFamily)
    weights, most = problem.weight / problem.weight.sum(), max(int(scores.max()), 5)
    by_match = design.usable.weight
    observed = [np.bincount(side, by_match / by_match.sum(), most + 1) for side in scores.T]
    betas = betas[:: max(1, len(betas) // _DRAWS_FOR_GOAL_SHARES)]
    expected = [
        problem.family.goal_distributions(problem.eta(beta), weights, most) for beta in betas
    ]
    return np.array([observed, np.mean(expected, axis=0)])


def score_bins(noise: Noise) -> tuple[Floats, float]:
    """The middles of the bins in which normal scores are counted, and their width."""
    width, middle = noise.unit / _BINS_IN_A_UNIT, noise.centre
    if grain := noise.grain:  # an odd number of grains, so that no score lies on an edge
        width, middle = grain * (2 * (width // (2 * grain)) + 1), grain * round(middle / grain)
    n = np.ceil(_UNITS_BINNED * noise.unit / width)
    return middle + width * np.arange(-n, n + 1), width


def _binned_shares(design: Design, beta: Floats, noise: Noise) -> Floats:
    middles, width = score_bins(noise)
    edges, weight = middles[1:] - width / 2, design.usable.weight / design.usable.weight.sum()
    scores = measures(design.encoding.family, design.usable.data).T
    observed = [sum_by(np.searchsorted(edges, side), weight, len(middles)) for side in scores]
    means, deviation = design.problem.eta(beta)[design.row_of], math.hypot(*noise.deviations) / 2
    below = np.array([weight @ scipy.special.ndtr((edge - means) / deviation) for edge in edges])
    return np.array([observed, np.diff(below.T, prepend=0, append=1)])


def about_misfit(design: Design, estimate: Estimate) -> list[str]:
    """A note if margins or totals vary far more or less than independent Poisson counts do."""
    problem = design.problem
    if design.spec.family not in ("poisson", "dixon_coles") or design.spec.proxy:
        return []
    if np.average(problem.observed.mean(axis=1), weights=problem.weight) < _FEWEST_POINTS:
        return []
    rates, total = np.exp(problem.eta(estimate.beta)[:, :2]), problem.weight.sum()
    n_matches = total**2 / design.units.by_row(2).sum()
    squares = problem.weight @ np.square((problem.observed - rates) @ [[1, 1], [-1, 1]])
    of_poisson = problem.weight @ rates.sum(axis=1)
    # The fit may have spent its degrees of freedom on either, so neither test relies on that.
    left = n_matches - np.array([[0], [min(estimate.df(), n_matches - 1)]])
    statistic = n_matches * squares / of_poisson
    too_large = scipy.special.chdtrc(left[0], statistic) < _MISFIT_LEVEL
    too_small = scipy.special.chdtr(left[1], statistic) < _MISFIT_LEVEL
    ratio = statistic / left.mean()
    if not ((too_large & (ratio > _PLAINLY_OFF)) | (too_small & (ratio < 1 / _PLAINLY_OFF))).any():
        return []
    margin, of_total, implied = np.sqrt(np.append(ratio, 1) * of_poisson / total)
    return [
        Message(
            f"These scores do not vary as Poisson counts do: margins by {margin:.1f} and totals "
            f"by {of_total:.1f}, where the model implies {implied:.1f} for both. So its chances "
            "and errors are wrong; use ",
            NORMAL_SCORES,
            ".",
        )
    ]
