"""Leaderboards: strengths on a scale, with their ranks, bounds, tiers and differences."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, get_args

import numpy as np
import pandas as pd
import scipy

from .. import plots
from ..arrays import Floats, Ints
from ..choices import LEVEL, Scale
from ..data import find_items
from ..design.encoding import Encoding
from ..errors import ModelError, Option, check_choice, check_level, suggestion
from ..families.links import LATENT
from ..families.paired import as_outcomes
from ..inference import ranks
from ..inference.gaussian import Gaussian
from .base import Estimated
from .coefficients import Coefficients
from .drift import Time, band_variances, last_seen, require_knots, without_level
from .strengths import At, Strengths, centred
from .uncertainty import COLUMNS, as_columns, coefficient_variances, of_sums, uncertainty

_ITEMS_DRAWN = 8
_ELO_CENTRE, _ELO_PER_TENFOLD = 1000, 400


class Rankings(Coefficients):
    """The part of a fitted model that ranks and compares its items."""

    def ranking(
        self,
        at: At = None,
        *,
        scale: Scale = "logit",
        by: str | None = None,
        time: Time | None = None,
        level: float = LEVEL,
    ) -> pd.DataFrame:
        """Items by strength, without any advantage of order. Unconnected groups are ranked apart.

        Parameters
        ----------
        at : values of covariates, as in ``{"Age": 30, "Gender": "female"}``; one with a value per
            side also takes a mapping from items to values. Only items that were compared under a
            given category are ranked. Beside abilities, other covariates are held equal for all
            items, unless they are traits of the item or centred by item. "own" puts each item at
            its own means instead, and "equal" holds everything equal.
        scale : "logit" is the model's own, which for a normal family is points. "elo" lies around
            1000, with 400 points for an expected score of ten to one, in which a draw counts half.
            With draws, that is matched at the typical gap between two items, and else under the
            probit link or for margins at 75%. On "jod", one unit is a preference of 75%.
        by : a categorical covariate, for one ranking under each of its values.
        time : for drifting strengths; by default the last time of the data.
        level : the coverage of the intervals.

        Returns
        -------
        The columns rank, item, strength and tier; the strength's std_error, lower and upper;
        rank_lower and rank_upper, which hold for all items at once; comparisons; and under drift
        last_seen. No two items of a tier can be told apart. Under a penalty, tiers are the groups
        that it fused. A goal model's strength is attack plus defence, which are columns too unless
        there is a `time`.

        Examples
        --------
        >>> import btlasso as bt
        >>> season, _ = bt.datasets.simulate_league()
        >>> fit = bt.Model(bt.Order(), bt.Abilities()).fit(season)
        >>> fit.ranking(scale="elo").loc[:0, ["item", "rank_lower", "rank_upper"]]
             item  rank_lower  rank_upper
        0  Spruce           1          17
        """
        check_level(level)
        if by is None:
            return _ranking(self, at, time, scale, level)
        if isinstance(at, str) or by in (at or {}):
            raise ModelError(
                "beside ", Option("by", by), ", ", Option("at"), " takes values of other covariates"
            )
        parts = []
        for value, share in _shares(self.info.encoding, by).items():
            table = _ranking(self, {**(at or {}), by: value}, time, scale, level, share)
            table.insert(0, f"{by}_value" if by in table else by, value)
            parts.append(table)
        return pd.concat(parts, ignore_index=True)

    @property
    def reliability(self) -> float:
        """The share of the strengths' variance that is not error: scale separation reliability.

        It is NaN for a result without errors.

        Examples
        --------
        >>> import btlasso as bt
        >>> season, _ = bt.datasets.simulate_league()
        >>> fit = bt.Model(bt.Order(), bt.Abilities()).fit(season)
        >>> round(fit.reliability, 2)
        0.53
        """
        info, estimate = self.info, self.estimate
        if (
            posterior := estimate.evidence.posterior()
        ) is None or not info.encoding.schema.has_names:
            return np.nan
        strengths = Strengths(info)
        is_open = np.isnan(coefficient_variances(info.encoding, posterior))[strengths.column]
        known = np.flatnonzero(~(is_open & (strengths.value != 0)).any(axis=1))
        component, n = strengths.component[known], len(known)
        if n < 2:
            return np.nan
        variance = pd.Series(centred(strengths.of(posterior.mean)[known], component)).var()
        if n <= ranks.MOST_PAIRED:  # doubt about the level of all items together separates none
            error = without_level(strengths.covariance(posterior, known), component).sum() / (n - 1)
        else:
            error = strengths.variances(posterior)[known].mean()
        blocks = info.encoding.strength_blocks or info.encoding.blocks
        # Free estimates vary by the truth's variance plus the error's. A prior shrinks the error's.
        if any(b.pooled or (estimate.is_selected and b.term.penalised) for b in blocks):
            error *= 1 - error / max(variance + error, info.wide_variance)
        return 0.0 if variance <= error else float(1 - error / variance)

    def contrast(
        self,
        a: str,
        b: str,
        *,
        term: str | None = None,
        at: At = None,
        time: Time | None = None,
        level: float = LEVEL,
    ) -> pd.Series:
        """The difference between two items, with its error.

        Parameters
        ----------
        a, b : the items. The difference is `a` less `b`.
        term : compare their effects in this term, and not their strengths.
        at, time, level : as in `ranking`.

        Returns
        -------
        estimate, std_error, lower, upper and p_value. What the fit cannot give is NaN.

        Examples
        --------
        >>> import btlasso as bt
        >>> season, _ = bt.datasets.simulate_league()
        >>> fit = bt.Model(bt.Order(), bt.Abilities()).fit(season)
        >>> fit.contrast("Oak", "Elm").name
        'Oak − Elm'
        """
        check_level(level)
        encoding, signs = self.info.encoding, np.array([[1.0], [-1.0]])
        pair = find_items(encoding.items, [a, b])
        if np.ptp(encoding.component[pair]):
            raise ModelError(f"{a!r} and {b!r} belong to unconnected groups, which never met")
        if term is None:
            strengths = Strengths(self.info, at, time)
            where = strengths.position(pair)
            column, value = strengths.column[where], signs * strengths.value[where]
            unseen = strengths.unseen[where].sum()
        else:
            block = encoding.item_block(term)
            column, value = block.start + pair, signs
            unseen = 0.0 if block.term.largest_normal_error else np.nan  # which hides the errors
        column, value = column.reshape(1, -1), value.reshape(1, -1)
        gap = np.vdot(self.estimate.beta[column], value)
        errors = of_sums(self.estimate, column, value, level, unseen)[0]
        name = " − ".join(encoding.items[item] for item in pair)
        return pd.Series([gap, *errors], ["estimate", *COLUMNS], name=name)

    def trajectories(
        self, items: str | Iterable[str] | None = None, level: float = LEVEL
    ) -> pd.DataFrame:
        """Drifting strengths at each time that an item was compared, and at the last time.

        Parameters
        ----------
        items : one item or several; by default all.
        level : the coverage of the bands.

        Returns
        -------
        The columns item, time, strength, lower and upper. The bands are those of an item against
        the others of its time. Unlike those of `ranking`, these strengths leave covariates out.

        Examples
        --------
        >>> import btlasso as bt
        >>> season, _ = bt.datasets.simulate_league()
        >>> fit = bt.Model(bt.Abilities(drift=True)).fit(season)
        >>> len(fit.trajectories("Oak"))
        34
        """
        check_level(level)
        encoding, posterior = self.info.encoding, self.estimate.evidence.posterior()
        knots = require_knots(encoding)
        assert posterior is not None
        knot = np.arange(len(knots.time))
        column = np.column_stack([knot + b.walk for b in encoding.blocks if b.walk is not None])
        if items is not None:
            chosen = find_items(encoding.items, [items] if isinstance(items, str) else list(items))
            own = np.split(knot, knots.edges[1:-1])
            knot = np.concatenate([knot[:0], *(own[item] for item in chosen)])
        strength = self.estimate.beta[column[knot]].sum(axis=1)
        variance = band_variances(encoding, knots, posterior, column)[knot]
        quantile = scipy.special.stdtrit(posterior.dof_of(column[knot]), (1 + level) / 2)
        margin = quantile * np.sqrt(np.maximum(variance, 0))
        return pd.DataFrame(
            {
                "item": pd.Series(encoding.items).take(knots.item[knot]).array,
                "time": knots.as_time(knots.time[knot]),
                "strength": strength,
                "lower": strength - margin,
                "upper": strength + margin,
            }
        )

    def plot_ranking(
        self,
        at: At = None,
        *,
        scale: Scale = "logit",
        by: str | None = None,
        time: Time | None = None,
        level: float = LEVEL,
    ) -> plots.Figure:
        """The strengths of `ranking` with their intervals, in a panel for each value of `by`."""
        table = self.ranking(at, scale=scale, by=by, time=time, level=level)
        return plots.intervals.plot_ranking(table, by)

    def plot_ranks(self, at: At = None, *, ax: plots.Axes | None = None) -> plots.Figure:
        """The ranks of `ranking`, with the intervals that hold for all items at once."""
        table = self.ranking(at).drop(columns=COLUMNS, errors="ignore")
        return plots.intervals.plot_ranks(table, ax=ax)

    def plot_trajectories(
        self, items: str | Iterable[str] | None = None, *, ax: plots.Axes | None = None
    ) -> plots.Figure:
        """`trajectories` with their bands, by default of the items that end strongest."""
        items = self.ranking()["item"][:_ITEMS_DRAWN] if items is None else items
        return plots.trajectories.plot_trajectories(self.trajectories(items), ax=ax)


def _ranking(
    fit: Estimated, at: At, time: Time | None, scale: Scale, level: float, share: Floats | float = 1
) -> pd.DataFrame:
    """One ranking, which rests on this `share` of each item's comparisons."""
    info, estimate, encoding = fit.info, fit.estimate, fit.info.encoding
    strengths = Strengths(info, at, time)
    origin, unit = _origin_and_unit(fit, scale)
    strength = strengths.of(estimate.beta)
    more: dict[str, np.ndarray] = {"strength": origin + unit * strength}
    parts = {}
    if len(encoding.strength_blocks) > 1 and time is None:
        for block in encoding.strength_blocks:
            parts[block.name.lower()] = estimate.beta[block.span][strengths.items]
    if posterior := estimate.evidence.posterior():
        mean = strengths.of(posterior.mean) if estimate.is_selected else strength
        variance = strengths.variances(posterior)
        dof = posterior.dof_of(strengths.column, strengths.value)
        errors = unit * uncertainty(estimate, strength, mean, variance, dof, level)
        more |= as_columns(estimate, errors + np.array([0, origin, origin, 0]))
        del more["p_value"]
    # A goal fit of format 1 may know each coefficient's error, but not those of their sums.
    if posterior and not np.isnan(variance).all():
        bounds = _rank_bounds(strengths, posterior, strength, mean, variance, dof, level)
        place = rank(strengths.component, strength, "min")
        more["rank_lower"] = np.minimum(bounds.lower, place)
        more["rank_upper"] = np.maximum(bounds.upper, place)
        # A result of format 1, which has no counts, keeps the tiers that it was saved with.
        is_free = any(not block.term.fuse for block in encoding.strength_blocks)
        if (is_free or not estimate.is_selected) and info.comparisons is not None:
            more["tier"] = bounds.tier
    if info.comparisons is not None:
        counts = info.comparisons.round() * share
        more["comparisons"] = counts[strengths.items].round().astype(int)
    if info.last_seen is not None:
        more["last_seen"] = last_seen(info, time)[strengths.items]
    return ranking_table(strengths, strength, parts, more)


def _origin_and_unit(fit: Estimated, scale: Scale) -> tuple[float, float]:
    encoding = fit.info.encoding
    check_choice("scale", scale, get_args(Scale))
    if scale == "logit":
        return 0, 1
    if encoding.family.has_log_rates:
        raise ModelError(
            "a goal model's strengths are log ratios of goals, not odds of winning; leave out ",
            Option("scale", scale),
        )
    jod = 1 / LATENT[encoding.spec.link].quantile(0.75)
    if encoding.noise:
        jod = 1 / (LATENT["probit"].quantile(0.75) * encoding.noise.deviations[0])
    if scale == "jod":
        return 0, jod
    return _ELO_CENTRE, _ELO_PER_TENFOLD * (_log_odds_per_unit(fit) or np.log10(3) * jod)


def _log_odds_per_unit(fit: Estimated) -> float | None:
    """log₁₀ of the ratio of two items' expected scores, per unit of their gap; None without draws.

    It is not quite constant, so it is taken at the root mean square of the gaps.
    """
    if fit.info.encoding.noise:  # a margin is normal with draws or without
        return None
    family, beta = fit.info.encoding.paired_family, fit.estimate.beta
    strength = Strengths(fit.info, None, None).of(beta)
    gap = max(float(np.sqrt(2 * np.var(strength, ddof=1))), 1e-3)
    chances = family.probabilities(beta[: family.n_thresholds], np.array([gap]))[0]
    win, draw, loss = as_outcomes(chances)
    return float(np.log10((win + draw / 2) / (loss + draw / 2)) / gap) if draw else None


def _rank_bounds(
    strengths: Strengths,
    posterior: Gaussian,
    strength: Floats,
    mean: Floats,
    variance: Floats,
    dof: Floats,
    level: float,
) -> ranks.RankBounds:
    """The bounds under the posterior's `mean`, with tiers in the order of the fit's `strength`."""
    order = np.lexsort((-strength.round(9), strengths.component))
    mean, component, dof = mean[order], strengths.component[order], dof[order]
    if len(order) <= ranks.MOST_PAIRED:
        covariance = strengths.covariance(posterior, order)
        bounds = ranks.from_pairs(mean, covariance, component, level, dof)
    else:
        bounds = ranks.from_intervals(mean, variance[order], component, level, dof)
    return ranks.RankBounds._make(part[np.argsort(order)] for part in bounds)


def categories(encoding: Encoding) -> dict[str, tuple[str, ...]]:
    """The categorical covariates under which the items can rank differently, with their values."""
    return {
        block.scaling.covariate: block.scaling.labels
        for block in encoding.blocks
        if block.scaling and block.scaling.is_indicator and not block.scaling.is_trait
        if block.term.adds_strength and (block.term.per_item or block.scaling.loading is not None)
    }


def _shares(encoding: Encoding, by: str) -> dict[str | int, Floats]:
    """For each value of a covariate, the share of each item's comparisons that had it."""
    if by not in (known := categories(encoding)):
        raise ModelError(
            Option("by"),
            " takes a categorical covariate whose effect differs between items, as that of ",
            Option("subject_effect", by, python=f"SubjectEffect({by!r}, pool=True)"),
            f" does; {suggestion(by, known)}",
        )
    scalings = [b.scaling for b in encoding.blocks if b.scaling and b.scaling.covariate == by]
    shares = {1 if s.label is None else s.label: s.typical[:-1] for s in scalings}
    values: tuple[str | int, ...] = known[by] or (0, 1)
    rest = 1 - np.sum([*shares.values()], axis=0)
    return {value: shares.get(value, rest) for value in values}


def rank(component: Ints, strength: Floats, method: Literal["min", "max", "dense"]) -> Ints:
    """Ranks within each component along the last axis, from 1 for the strongest.

    Rounding error does not separate items. `method` is how pandas ranks ties.
    """
    table = pd.DataFrame(np.atleast_2d(strength).T.round(9))
    places = table.groupby(component).rank(method, ascending=False)
    return places.to_numpy(int).T.reshape(strength.shape)


def ranking_table(
    strengths: Strengths, strength: Floats, parts: dict[str, Floats], more: dict[str, np.ndarray]
) -> pd.DataFrame:
    """Items by rank, with the `parts` of their strength and `more` columns, a group at a time."""
    encoding, component = strengths.encoding, strengths.component
    places, names = rank(component, strength, "min"), [encoding.items[r] for r in strengths.items]
    numbers = {"strength": strength, **parts, "tier": rank(component, strength, "dense")}
    table = pd.DataFrame({"rank": places, "item": names} | numbers | more)
    if encoding.component.any():
        table.insert(0, "component", component + 1)
    return table.iloc[np.lexsort((places, component))].reset_index(drop=True)
