"""Each entrant's chance of coming first, in time linear in the entrants."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy
from scipy.sparse import csr_array

from ...arrays import Floats, Ints, sum_by
from ...data.contests import Contests
from ...errors import check_level
from ...inference.gaussian import FromCovariance, FromPrecision, Gaussian
from ..uncertainty import require_posterior
from .paired import nodes_for
from .prediction import Predictors

_NUMBERS_AT_ONCE = 2_000_000
_N_STEPS = 4  # of Newton's method, which then leaves a contest's sum within about 1e-4 of 1


class Rivalry(NamedTuple):
    """Each entrant against the rest of its contest, at some strengths η.

    The favourite is treated apart, since the others' shares may be too small to show beside it.
    """

    contest: Ints
    favourite: Ints  # the row of each contest's
    log_odds: Floats  # of coming first
    share: Floats  # of e^η in the contest
    other_share: Floats  # likewise without the favourite, whose own is 0

    @classmethod
    def at(cls, contest: Ints, eta: Floats) -> "Rivalry":
        """For contests of two or more."""
        order = np.lexsort((-eta, contest))
        starts = np.flatnonzero(np.diff(contest[order], prepend=-1))
        favourite, second = order[starts], order[starts + 1]
        gap = eta - eta[second][contest]
        lead, gap[favourite] = gap[favourite], -np.inf
        total = sum_by(contest, np.exp(gap))
        lead -= np.log(total)
        log_other = gap - np.log(total)[contest]
        log_share = log_other + scipy.special.log_expit(-lead)[contest]
        log_odds = log_share - np.log1p(-np.exp(log_share))
        log_odds[favourite] = lead
        return cls(contest, favourite, log_odds, scipy.special.expit(log_odds), np.exp(log_other))

    def of_odds(self, from_all: Floats, from_others: Floats, power: int = 1) -> Floats:
        """The moves of the log odds, or with the `power` 2 their variances.

        They are given for each η's distance from the mean under `share`, and `other_share`.
        """
        moves = from_all / np.maximum(1 - self.share, 0.5) ** power
        moves[self.favourite] = from_others[self.favourite]
        return moves

    def moved(self, move: Floats) -> Floats:
        """How the log odds follow a small move of η."""
        of_all = sum_by(self.contest, self.share * move)[self.contest]
        of_others = sum_by(self.contest, self.other_share * move)[self.contest]
        return self.of_odds(move - of_all, move - of_others)

    def of_entrants(self, slope: Floats) -> Floats:
        """The slopes in η, from those in the log odds. It is the transpose of `moved`."""
        part = self.of_odds(slope, 0 * slope)
        own, of_favourite = part.copy(), slope[self.favourite]
        own[self.favourite] = of_favourite
        own -= self.share * sum_by(self.contest, part)[self.contest]
        return own - self.other_share * of_favourite[self.contest]


def first_table(linear: Predictors, contests: Contests, level: float | None) -> pd.DataFrame:
    """The chances of coming first, with bounds at a `level`."""
    estimate, contest, eta = linear.fit.estimate, contests.contest, linear.eta()[:, 0]
    # One entrant without a covariate leaves the chances of all its rivals unknown too.
    is_known = ((sum_by(contest, 1.0 * np.isnan(eta)) == 0) & (contests.sizes > 1))[contest]
    names = ["first"]
    if level is not None:
        check_level(level)
        names += ["first_lower", "first_upper"]
    table = np.full((len(eta), len(names)), np.nan)
    if not is_known.any():
        return pd.DataFrame(table, linear.index, names)
    rivalry = Rivalry.at(contests.take(np.flatnonzero(is_known)).contest, eta[is_known])
    column = np.minimum(linear.column[is_known], len(estimate.beta) - 1)
    value, unseen = linear.value[is_known], linear.unseen_covariance()[is_known, 0, 0]
    variances = _from_means(estimate.predictive(), column, value, unseen, rivalry)
    chance = table[is_known, 0] = _averaged(rivalry, *variances)
    if level is not None:
        posterior = require_posterior(estimate)
        variance = rivalry.of_odds(*_from_means(posterior, column, value, unseen, rivalry), power=2)
        if estimate.is_selected:  # the distance from the pooled model counts, as for pairs
            distance = ((posterior.mean - estimate.beta)[column] * value).sum(axis=1)
            variance += rivalry.moved(distance) ** 2
        quantile = scipy.special.stdtrit(posterior.dof_of(column, value), (1 + level) / 2)
        margin = quantile * np.sqrt(variance)
        # An average over the posterior lies a little off the centre, and must stay inside.
        table[is_known, 1] = np.minimum(scipy.special.expit(rivalry.log_odds - margin), chance)
        table[is_known, 2] = np.maximum(scipy.special.expit(rivalry.log_odds + margin), chance)
    return pd.DataFrame(table, linear.index, names)


def _averaged(rivalry: Rivalry, from_all: Floats, from_others: Floats) -> Floats:
    """The mean chances, with each entrant's log odds taken as normal.

    Doubt about the rivals raises the log of their total, by half their variance among themselves.
    That is right to second order. Where the doubt is large, the rise is scaled so that the
    chances of a contest add up to 1.
    """
    if not from_all.any():
        return rivalry.share
    contest, share = rivalry.contest, rivalry.share
    variance = rivalry.of_odds(from_all, from_others, power=2)
    within = sum_by(contest, share * from_all)[contest] / np.maximum(1 - share, 0.5)
    within = np.maximum(within - share * variance, 0)
    within[rivalry.favourite] = sum_by(contest, rivalry.other_share * from_others)
    deviation, scale = np.sqrt(variance), np.zeros(len(rivalry.favourite))
    for _ in range(_N_STEPS):
        centre = rivalry.log_odds - scale[contest] * within
        chance, slope = np.zeros((2, len(contest)))
        for node, weight in zip(*nodes_for(deviation), strict=True):
            here = scipy.special.expit(centre + node * deviation)
            chance += weight * here
            slope += weight * here * (1 - here)
        total = sum_by(contest, chance)
        scale += total * np.log(total) / (sum_by(contest, slope * within) + 1e-9)
    return chance / total[contest]


def _from_means(
    gaussian: Gaussian | None, column: Ints, value: Floats, unseen: Floats, rivalry: Rivalry
) -> tuple[Floats, Floats]:
    """The variance of each η's distance from its contest's mean, under both kinds of shares."""
    contest, own, found = rivalry.contest, unseen, []
    if gaussian:
        own = own + gaussian.of_sums(column, value[:, None])[:, 0, 0]
    for share in (rivalry.share, rivalry.other_share):
        with_mean = share * unseen
        if gaussian:
            with_mean += _with_means(gaussian, column, value, contest, share)
        of_mean = sum_by(contest, share * with_mean)[contest]
        found.append(np.maximum(own - 2 * with_mean + of_mean, 0))
    return found[0], found[1]


def _with_means(
    gaussian: Gaussian, column: Ints, value: Floats, contest: Ints, share: Floats
) -> Floats:
    """The covariance of each row's sum with the mean of those sums over its contest."""
    covariance, variable = gaussian.covariance, gaussian.variable[column]
    whole = covariance.matrix if isinstance(covariance, FromPrecision) else covariance.local
    owner = np.broadcast_to(contest[:, None], column.shape)
    entries = (value * share[:, None]).ravel(), (owner.ravel(), variable.ravel())
    means = csr_array(entries, (contest.max() + 1, whole.shape[0]))
    if isinstance(covariance, FromCovariance):
        local = (means @ covariance.local)[owner.ravel(), variable.ravel()].reshape(column.shape)
        factor = covariance.factor_of(np.arange(means.shape[1]))
        own = sum(part[:, None] * factor[at] for part, at in zip(value.T, variable.T, strict=True))
        return (local * value).sum(axis=1) + (own * (means @ factor)[contest]).sum(axis=1)
    found, step = np.empty(column.shape), 1 + _NUMBERS_AT_ONCE // means.shape[1]
    for low in range(0, means.shape[0], step):
        rows = np.flatnonzero((low <= contest) & (contest < low + step))
        image = means[low : low + step] @ covariance.matrix
        found[rows] = image[owner[rows] - low, variable[rows]]
    return (found * value).sum(axis=1)


def draw_places(contest: Ints, eta: Floats, rng: np.random.Generator) -> Ints:
    """How many finish ahead of each entrant, for strengths as (entrant, season)."""
    performance = eta + rng.gumbel(size=eta.shape)
    order = np.lexsort([-performance, np.broadcast_to(contest[:, None], eta.shape)], axis=0)
    in_order, n_ahead = np.sort(contest), np.empty(eta.shape, np.intp)
    seat = np.arange(len(contest)) - np.searchsorted(in_order, in_order)
    np.put_along_axis(n_ahead, order, seat[:, None], axis=0)
    return n_ahead
