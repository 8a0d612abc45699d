"""The rest of a season, played out many times."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from ...arrays import Bools, Floats, Ints
from ...choices import Unknown
from ...data import find_items
from ...data.contests import points_for
from ...data.slots import Slots
from ...design.encoding import Block
from ...errors import DataError, LimitError, ModelError
from ...inference.gaussian import Gaussian
from ...parallel import one_blas_thread, random_seeds
from ..base import Estimated
from ..uncertainty import require_posterior
from .contests import draw_places
from .prediction import Predictors, Unseen, predictors
from .schedule import Season

MOST_ITEMS = 2_000
MOST_MATCHES = 2_000_000_000  # over all seasons
_N_SHARES = 1_000
_MATCHES_AT_ONCE = 100_000


@one_blas_thread()
def play_out(
    fit: Estimated, season: Season, n: int, seed: int | None, unknown: Unknown
) -> pd.DataFrame:
    """The expected points and the chances of the final places, over `n` seasons."""
    encoding, rng = fit.info.encoding, np.random.default_rng(random_seeds(seed))
    table, group, ahead, points = season
    items = list(table.index)
    if len(items) > MOST_ITEMS:
        raise LimitError(f"a season has at most {MOST_ITEMS:,} items, not {len(items):,}")
    if n * (size := max(len(ahead), len(items))) > MOST_MATCHES:
        raise LimitError(f"for a season of this size, n must be at most {MOST_MATCHES // size:,}")
    find_items(encoding.items, items, unknown)  # a misspelt name would become a further item
    linear = predictors(fit, ahead, unknown, ahead=True)
    if len(lacking := np.flatnonzero(np.isnan(linear.value).any(axis=1))):
        raise DataError(
            f"the fixture in row {ahead.index[lacking[0]]} lacks a covariate that the model uses; "
            "fill it in, or simulate from a model without match statistics"
        )

    place = find_items(items, ahead.items)
    first, second = (_incidence(ahead.slots, side, place, len(items)) for side in (0, 1))
    sizes = np.bincount(group)
    places = np.concatenate([np.arange(size) for size in sizes])  # of items in order of group
    counts, total = np.zeros((len(items), sizes.max())), np.zeros(len(items))
    thresholds = linear.thresholds()
    if thresholds.ndim > 1:  # each match has its own, for all seasons
        thresholds = thresholds[:, None]
    for eta in _draw_predictors(linear, n, len(items), rng):
        tally = np.repeat(table.to_numpy(float).T[..., None], eta.shape[1], axis=-1)
        if contests := ahead.contests:
            n_ahead = draw_places(contests.contest, eta[..., 0], rng)
            tally[0] += first @ points_for(n_ahead, contests.sizes[contests.contest, None], points)
            tally[1] += first @ (n_ahead == 0)
        else:
            lead, scores = encoding.family.draw_results(thresholds, eta, rng)
            if scores is not None:
                home, away = np.moveaxis(scores, -1, 0)
                tally[1] += (first - second) @ (home - away)
                tally[2] += first @ home + second @ away
            earned = np.array(points, float)
            tally[0] += first @ earned[1 - lead] + second @ earned[1 + lead]
        # Rounding error in a sum of fractional points must not decide a tie.
        keys = [rng.random(tally[0].shape), *-tally[::-1].round(9)]
        order = np.lexsort([*keys, np.broadcast_to(group[:, None], tally[0].shape)], axis=0)
        np.add.at(counts, (order, places[:, None]), 1)
        total += tally[0].sum(axis=1)

    chances = pd.DataFrame(counts / n, columns=np.arange(sizes.max()) + 1)
    result = pd.DataFrame({"item": items, "points": total / n}).join(chances)
    if group.any():
        result.insert(0, "group", group + 1)
    best_first = np.lexsort([counts @ np.arange(sizes.max()), -total.round(6), group])
    return result.take(best_first).reset_index(drop=True)


def _incidence(slots: Slots, side: int, place: Ints, n_items: int) -> csr_array:
    """The matrix that sums a value for each match by the items of one side."""
    item, present = place[slots.item[side::2]], slots.present[side::2]
    entries = item[present], np.nonzero(present)[1]
    return csr_array((np.ones(present.sum()), entries), (n_items, item.shape[1]))


def _draw_predictors(
    linear: Predictors, n: int, n_items: int, rng: np.random.Generator
) -> Iterator[Floats]:
    """The predictors as (match, season, predictor), for some of the `n` seasons at a time.

    As in a forecast, the normal approximation, new items and drift move only η or the two
    scoring rates. A sampler's draws move every predictor.
    """
    fit, rates = linear.fit, linear.of_rates()
    encoding, gaussian = fit.info.encoding, None if fit.sampled else _gaussian(fit)
    betas, variances = fit.sampled or (fit.estimate.beta[None], fit.info.spreads.variance[None])
    (n_matches, width), n_rates = linear.column.shape, encoding.n_rates
    used, position = np.unique(linear.column, return_inverse=True)
    entries = np.arange(n_matches).repeat(width), position.ravel()
    maps = [
        csr_array(((linear.value * route).ravel(), entries), (n_matches, len(used)))
        for route in linear.routing
    ]
    betas = linear.extended(betas)[:, used].T
    root, shift = np.zeros((len(used), 0)), np.zeros((n_rates, n_matches, 1))
    if gaussian and n_matches:
        covariance = gaussian.among(np.minimum(used, encoding.size - 1))
        for block in _to_shrink(fit):
            is_own = (block.start <= used) & (used < block.stop)
            precision = 0.0
            if block.pooled:
                precision = 1 / variances[0, fit.info.spread_names.index(block.source)]
            betas, covariance = _shrunk(betas, covariance, is_own, precision)
        values, vectors = np.linalg.eigh(covariance)
        root = vectors * np.sqrt(np.maximum(values, 0))
        if encoding.family.has_log_rates:  # so that the drawn rates have the estimate as their mean
            shift = rates.covariance(gaussian).diagonal(axis1=1, axis2=2).T[..., None] / 2
    unseen = [part for part in rates.unseen if part.elapsed.any()]
    spreads = sorted({part.spread for part in unseen})
    walks = [_Walks([part for part in unseen if part.spread == spread]) for spread in spreads]

    step = 1 + _MATCHES_AT_ONCE // max(n_matches, n_items)
    for size in np.diff([*range(0, n, step), n]):
        draw = rng.integers(betas.shape[1], size=size)
        beta, noise = betas[:, draw], root @ rng.standard_normal((root.shape[1], size))
        eta = np.array([to @ (beta + noise if k < n_rates else beta) for k, to in enumerate(maps)])
        eta[:n_rates] += linear.offset - shift
        for spread, walk in zip(spreads, walks, strict=True):
            walk.add_to(eta, np.sqrt(variances[draw, spread]), rng)
        yield np.moveaxis(eta, 0, -1)


def _gaussian(fit: Estimated) -> Gaussian:
    gaussian = fit.estimate.predictive() or require_posterior(fit.estimate)
    if np.isnan(gaussian.among(np.arange(2))[0, 1]):
        raise ModelError("this result was saved without covariances; fit the model again")
    return gaussian


def _to_shrink(fit: Estimated) -> list[Block]:
    """The default abilities, where a nearly full schedule gave them a wide prior or none."""
    encoding, schedule = fit.info.encoding, fit.info.schedule
    if encoding.spec.ridge is not None or fit.estimate.is_selected:
        return []
    return [
        block
        for block in encoding.strength_blocks
        if block.term.pool is None and block.walk is None
        if not block.pooled or (schedule and schedule.completeness)
    ]


def _shrunk(beta: Floats, covariance: Floats, is_own: Bools, given: float) -> tuple[Floats, Floats]:
    """The Gaussian under a normal prior on some strengths, whose spread is learnt from them.

    Maximum likelihood sets items too far apart, which would make the leaders' chances too high.
    The Gaussian already holds a prior of the precision `given`.
    """
    if (n := int(is_own.sum())) < 4:
        return beta, covariance
    centring = np.eye(n) - 1 / n
    gaps, across = centring @ beta[is_own], centring @ covariance[is_own]
    noise = across[:, is_own] @ centring
    error = np.trace(noise) / (n - 1)
    kept = 1 - error * given  # the share of each gap that the given prior has left
    # The share that a gap should keep, averaged over a flat prior on the spread.
    shares = (np.arange(_N_SHARES) + 0.5) / _N_SHARES
    log_density = (n - 4) / 2 * np.log1p(-shares) - np.log(shares) / 2
    log_density -= (1 - shares) * np.sum(gaps**2) / (2 * error * kept)
    share = np.average(shares, weights=np.exp(log_density - log_density.max()))
    further = max(kept / share - 1, 0) / error
    gain = further * np.linalg.solve(further * noise + np.eye(n), across).T
    return beta - gain @ gaps, covariance - gain @ across


class _Walks:
    """The random walks of one spread. An item keeps its own through all matches of a season."""

    def __init__(self, parts: list[Unseen]) -> None:
        stops = np.concatenate([np.column_stack([part.owner, part.elapsed]) for part in parts])
        stops, position = np.unique(stops, axis=0, return_inverse=True)
        self.parts, self.position = parts, position.reshape(len(parts), -1)
        owner, elapsed = stops.T
        self.start = np.searchsorted(owner, owner)
        is_start = self.start == np.arange(len(owner))
        self.step = np.sqrt(np.where(is_start, elapsed, np.diff(elapsed, prepend=0)))

    def add_to(self, eta: Floats, sigma: Floats, rng: np.random.Generator) -> None:
        """Add a walk with each season's σ to `eta` (predictor, match, season)."""
        steps = self.step[:, None] * sigma * rng.standard_normal((len(self.step), len(sigma)))
        walked = steps.cumsum(axis=0)
        walked -= (walked - steps)[self.start]
        for part, position in zip(self.parts, self.position, strict=True):
            eta[part.predictor] += part.value[:, None] * walked[position]
