"""What every fitted model offers, whatever its family."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd
import scipy

from .. import plots
from ..arrays import Floats
from ..choices import LEVEL, N_SEASONS, SEED, ContrastScale, Grouping, Unknown
from ..data import Comparisons, Schema, row_counts
from ..data.slots import Slots
from ..errors import DataError, ModelError, Option, check_choice, check_level, check_number
from ..families import PairedFamily
from ..fitting.bootstrap import Resampler
from ..fitting.warm_start import Earlier
from .base import Estimated, Text
from .bootstrap import N_DRAWS, Bootstrap, bootstrap
from .checks import chi_square_obstacle, have_same_rows, is_nested, moments
from .contrasts import STRENGTH, Reference, differences, levels_of
from .forecasts.prediction import NewRows, read_rows
from .forecasts.schedule import Points, split_season
from .forecasts.season import play_out
from .judges import as_typical, directions
from .next_pairs import Names, Pairs, next_pairs
from .rankings import Rankings
from .text import summaries
from .text.wording import Wording, extent, measures, method, model_name, note_lines

_MOST_VALUES = 10  # of a categorical covariate whose indicators are correlated


class Fitted(Rankings):
    """A fitted model. It has converged, or it would not have been returned."""

    @property
    def title(self) -> str:
        """The heading of the report."""
        return model_name(self.info.encoding)

    @property
    def items(self) -> tuple[str, ...]:
        """The items, by connected group and then by name."""
        return self.info.encoding.items

    @property
    def loglik(self) -> float:
        """The weighted log-likelihood; in a goal model with a proxy, that of the proxy."""
        return self.estimate.loglik

    @property
    def df(self) -> float:
        """Degrees of freedom: each group once, and a pooled term by what the data tells of it."""
        return self.estimate.df()

    @property
    def n_obs(self) -> int:
        """The number of comparisons used, counts included."""
        return self.info.n_obs

    @property
    def aic(self) -> float:
        """−2 log-likelihood + 2 df."""
        return -2 * self.loglik + 2 * self.df

    @property
    def bic(self) -> float:
        """−2 log-likelihood + log(n_obs) df."""
        return float(-2 * self.loglik + np.log(self.n_obs) * self.df)

    @property
    def unbounded(self) -> tuple[str, ...]:
        """Every estimate that the data does not bound; the notes name only the first few."""
        return self.info.unbounded

    @property
    def covariates(self) -> tuple[str, ...]:
        """The covariates that prediction needs."""
        return self.info.encoding.spec.covariates

    @property
    def schema(self) -> Schema:
        """The columns that new frames are read from."""
        return self.info.encoding.schema

    def summary(self, wording: Wording = str) -> Text:
        """What was done, and each term with its evidence.

        Where a penalty chose groups, those come first, and the evidence has a table of its own.
        Where a strength has several parts, such as attack and defence, it shows the ranking.

        Parameters
        ----------
        wording : rewords the notes, as the command line does to show flags.

        Returns
        -------
        Text to print. An indicator has its whole effect, and a long term only its two ends.

        Examples
        --------
        >>> import btlasso as bt
        >>> season, _ = bt.datasets.simulate_league()
        >>> fit = bt.Model(bt.Order(), bt.Abilities()).fit(season)
        >>> fit.summary().splitlines()[0]
        'Ordinal Bradley-Terry model: 306 comparisons of 18 items'
        """
        if len(self.info.encoding.strength_blocks) > 1:  # no one term shows who is best
            body = summaries.by_ranking(self, wording)
        else:
            body = summaries.by_term(self, wording)
        done = [*self._heading, *method(self.info, self.estimate, wording)]
        return Text("\n".join([*done, *body, *note_lines(self.notes, wording)]))

    @property
    def _heading(self) -> list[str]:
        return [f"{self.title}: {extent(self.info)}", measures(self.info, self.estimate)]

    def contrasts(
        self,
        term: str | Iterable[str] = STRENGTH,
        reference: Reference = None,
        scale: ContrastScale = "logit",
        *,
        level: float = LEVEL,
        data: Comparisons | None = None,
    ) -> pd.DataFrame:
        """Differences between the items, or the values of a category, in the covariate's own units.

        Parameters
        ----------
        term : one term or several. "Ability" compares the strengths of `ranking`. A number with one
            effect for all items has one row: the effect of one more unit.
        reference : the item or value to compare the others with, or a mapping from terms to theirs.
            Without one, all pairs of a term are compared, and Šidák's intervals and p-values allow
            for their number.
        scale : "logit" is the model's own. "probability" is the average change in the chance of
            being chosen (the AMCE). The average is over both sides of all fitted comparisons: the
            side gets each value in turn, and keeps its rival and all else. A draw counts half.
            In contests, it is the chance of coming first, over all entrants.
        level : the coverage of the intervals.
        data : for "probability", the data that was fitted, which a loaded result no longer holds.

        Returns
        -------
        The columns term, item, estimate, std_error, lower, upper and p_value. Among all pairs, an
        item reads "a − b".

        Examples
        --------
        >>> import btlasso as bt
        >>> season, _ = bt.datasets.simulate_league(n_teams=6)
        >>> fit = bt.Model(bt.Order(), bt.Abilities()).fit(season)
        >>> len(fit.contrasts()), len(fit.contrasts(reference="Elm", scale="probability"))
        (15, 5)
        """
        check_level(level)
        check_choice("scale", scale, get_args(ContrastScale))
        names = [term] if isinstance(term, str) else list(term)
        if not isinstance(reference, Mapping):
            reference = dict.fromkeys(names, reference)
        if stray := [name for name in reference if name not in names]:
            raise ModelError(f"{stray[0]!r} has a reference, so list it among the terms too")
        design = self.fitter_for(data, "contrasts").design if scale == "probability" else None
        parts = [
            differences(self, levels, reference.get(name), design, level)
            for name in names
            for levels in levels_of(self, name)
        ]
        if not parts:
            raise ModelError("name at least one term to compare")
        return pd.concat(parts, ignore_index=True)

    def plot_contrasts(
        self,
        term: str | Iterable[str] = STRENGTH,
        reference: Reference = None,
        scale: ContrastScale = "logit",
        *,
        level: float = LEVEL,
        data: Comparisons | None = None,
        ax: plots.Axes | None = None,
    ) -> plots.Figure:
        """`contrasts` as a forest plot."""
        table = self.contrasts(term, reference, scale, level=level, data=data)
        return plots.intervals.plot_contrasts(table, reference, scale, ax=ax)

    def residuals(self, *, data: Comparisons | None = None) -> pd.DataFrame:
        """Each fitted row's result beside the model's expectation.

        The result is the first item's, from 1 for the best level in even steps to 0 for the worst.
        In a goal model it is the goal difference, and in a normal one the margin. In a contest,
        each place is a choice among those left, and an entrant adds up its wins less its chances.

        Parameters
        ----------
        data : the data that was fitted, which a loaded result no longer holds.

        Returns
        -------
        The columns first, second, observed, expected, residual and comparisons, with the data's
        index. The residual is Pearson's, for a single one of the row's comparisons. Contests have
        contest, item and place before it.

        Examples
        --------
        >>> import btlasso as bt
        >>> season, _ = bt.datasets.simulate_league()
        >>> fit = bt.Model(bt.Order(), bt.Abilities()).fit(season)
        >>> fit.residuals().nsmallest(1, "residual")[["first", "second"]].to_numpy().tolist()
        [['Linden', 'Willow']]
        """
        design = self.fitter_for(data, "residuals").design
        observed, expected, variance = moments(design, self.estimate.beta)
        data = design.usable.data
        names = data.slots.names(data.items)
        columns = {
            "first": names[0],
            "second": names[-1],
            "observed": observed,
            "expected": expected,
            "residual": (observed - expected) / np.sqrt(variance),
            "comparisons": row_counts(data).astype(int),
        }
        if data.contests:
            entrants = replace(data, covariates={}).to_frame()[["contest", "item", "place"]]
            return entrants.assign(**{name: columns[name] for name in ("residual", "comparisons")})
        return pd.DataFrame(columns, data.index)

    def misfit(self, by: Grouping = "item", *, data: Comparisons | None = None) -> pd.DataFrame:
        """How erratic each item's results or each subject's answers are, the most erratic first.

        `outfit` is the mean of the squared `residuals`. `infit` weighs them by their variance, so
        that one upset counts for less. Both are near 1 where the model holds. For a subject, only
        the side that an answer takes counts, so a habit of ties or of strong words does not.

        Parameters
        ----------
        by : "item", or "subject" for judges.
        data : the data that was fitted, which a loaded result no longer holds.

        Returns
        -------
        The columns item or subject, infit, outfit and comparisons. Contests have no outfit, since
        an entrant's variance depends on how long it stayed without a place.

        Examples
        --------
        >>> import btlasso as bt
        >>> season, _ = bt.datasets.simulate_league()
        >>> fit = bt.Model(bt.Order(), bt.Abilities()).fit(season)
        >>> round(float(fit.misfit()["infit"].mean()), 1)
        1.0
        """
        design = self.fitter_for(data, "misfit").design
        check_choice("by", by, get_args(Grouping))
        data, weight = design.usable.data, design.usable.weight
        if by == "item":
            names, owners = pd.Index(data.items), data.slots
        elif data.subject is not None:
            names = pd.Index(data.subjects or range(data.subject.max() + 1))
            owners = Slots(data.subject[None])
        else:
            raise DataError("the data does not say who compared; read it with ", Option("subject"))

        def total(values: Floats) -> Floats:
            return owners.totals(values, len(names))

        has_levels = isinstance(design.encoding.family, PairedFamily) and not data.contests
        measure = directions if by == "subject" and has_levels else moments
        beta = self.estimate.beta
        beta = as_typical(design.encoding, beta) if by == "subject" else beta
        observed, expected, variance = measure(design, beta)
        weight = weight * (variance > 0)
        squares = weight * (observed - expected) ** 2
        counted = np.where(total(weight) > 0, 1.0, np.nan)  # a judge may only ever call ties
        columns = {
            by: names,
            "infit": counted * total(squares) / total(weight * variance),
            "outfit": counted * total(squares / np.where(weight > 0, variance, 1)) / total(weight),
            "comparisons": total(row_counts(data)).astype(int),
        }
        if data.contests:
            del columns["outfit"]
            if by == "subject":
                size = data.contests.sizes[data.contests.contest]
                columns["comparisons"] = total(row_counts(data) / size).round().astype(int)
        return pd.DataFrame(columns).sort_values("infit", ascending=False, ignore_index=True)

    def correlations(self, *, data: Comparisons | None = None) -> pd.DataFrame:
        """The correlations of the model's covariates, over both sides of the fitted rows.

        A categorical covariate enters by its indicators, unless it has more than ten values.

        Parameters
        ----------
        data : the data that was fitted, which a loaded result no longer holds.

        Returns
        -------
        A square table.

        Examples
        --------
        >>> import btlasso as bt
        >>> season, _ = bt.datasets.simulate_league()
        >>> fit = bt.Model(bt.GlobalEffect("Distance", "BallPossession")).fit(season)
        >>> float(fit.correlations().loc["Distance", "BallPossession"].round(2))
        -0.15
        """
        design = self.fitter_for(data, "correlations").design
        data, columns = design.usable.data, {}
        for scaling in [block.scaling for block in design.encoding.blocks if block.scaling]:
            is_one_column = scaling.label is not None or not scaling.labels
            if is_one_column and len(scaling.labels) <= _MOST_VALUES:
                covariate = data.covariates[scaling.covariate]
                sides = np.resize(covariate.sides, data.slots.item.shape).ravel()
                columns[scaling.name] = scaling.read(covariate, sides, allow_new=False)
        if len(columns) < 2:
            raise ModelError("correlations need a model with at least two covariates")
        weight = design.usable.weight * data.slots.present
        matrix = np.cov([*columns.values()], aweights=weight.ravel())
        deviation = np.sqrt(matrix.diagonal())
        return pd.DataFrame(matrix / deviation / deviation[:, None], [*columns], [*columns])

    def plot_correlations(
        self, *, data: Comparisons | None = None, ax: plots.Axes | None = None
    ) -> plots.Figure:
        """`correlations` as a heat map."""
        return plots.heatmaps.plot_correlations(self.correlations(data=data), ax=ax)

    def likelihood_ratio(self, other: Estimated, *, data: Comparisons | None = None) -> pd.Series:
        """Test whether the terms that one fit has beyond the other are needed.

        Both must be maximum likelihood fits to the same independent, unweighted comparisons.
        For any other fit, there is `tests`.

        Parameters
        ----------
        other : the same model with more terms, or with fewer.
        data : the data that was fitted, which a loaded result no longer holds.

        Returns
        -------
        statistic, df and p_value.

        Examples
        --------
        >>> import btlasso as bt
        >>> season, _ = bt.datasets.simulate_league()
        >>> fit = bt.Model(bt.Order(), bt.Abilities()).fit(season)
        >>> plain = bt.Model(bt.Abilities()).fit(season)
        >>> fit.likelihood_ratio(plain).round(3).to_dict()
        {'statistic': 10.642, 'df': 1.0, 'p_value': 0.001}
        """
        if not hasattr(other, "likelihood_ratio"):
            raise ModelError(f"likelihood_ratio takes another fit, not a {type(other).__name__}")
        small, large = sorted([self, other], key=lambda each: each.estimate.df())
        inner, outer = (each.fitter_for(data, "likelihood_ratio").design for each in (small, large))
        if obstacle := chi_square_obstacle(small, inner) or chi_square_obstacle(large, outer):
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
        if not have_same_rows(inner, outer):
            raise ModelError(
                "the fits used different comparisons; if a covariate has gaps, fit to data.dropna()"
            )
        df = large.estimate.df() - small.estimate.df()
        if not df or not is_nested(inner, outer):
            raise ModelError("neither model is the other with terms added; compare their aic")
        statistic = max(2 * (large.estimate.loglik - small.estimate.loglik), 0)
        p_value = scipy.special.chdtrc(df, statistic)
        if noise := outer.encoding.noise:  # the F test, which is exact for margins
            n_numbers, left = (len(noise.deviations) * n for n in (large.info.n_obs, noise.dof))
            p_value = scipy.special.fdtrc(df, left, np.expm1(statistic / n_numbers) * left / df)
        numbers = {"statistic": statistic, "df": df, "p_value": p_value}
        return pd.Series(numbers, name="likelihood ratio")

    def simulate(
        self,
        fixtures: NewRows,
        played: Comparisons | pd.DataFrame | None = None,
        n: int = N_SEASONS,
        seed: int | None = SEED,
        *,
        points: Points | None = None,
        unknown: Unknown = "error",
        neutral: bool | None = None,
    ) -> pd.DataFrame:
        """Play out a season many times, each with its own draw of the strengths.

        Level points are decided by goal difference and then goals, as far as there are scores,
        and else by lot. Abilities that leave `pool` open are shrunk by a learnt prior here, also
        where the fit kept to maximum likelihood. `btlasso.plot_season` draws the result.

        Parameters
        ----------
        fixtures : the matches to come, as for `predict`. Those in `played` are left out, and
            contests are known there by their name and time.
        played : the season's results so far, or its table with the columns item and points, and
            optionally difference, scored and group. Without it, all items start from nothing,
            unless `fixtures` are Comparisons of which only some have a result: those then count.
        n : the number of seasons.
        points : for a win, a draw and a loss, by default 3, 1 and 0. In contests, those of each
            place, by default one for each rival behind; wins then decide between level points.
        unknown, neutral : as for `predict`.

        Returns
        -------
        A row for each item, the best first: item, the expected points, and in the columns 1, 2, ...
        the chance of each final place. Groups that never meet are placed apart, and numbered in a
        leading column, group.

        Examples
        --------
        >>> import btlasso as bt
        >>> season, _ = bt.datasets.simulate_league(n_teams=4)
        >>> bt.GoalModel().fit(season[:6]).simulate(season[6:], season[:6]).columns.tolist()
        ['item', 'points', 1, 2, 3, 4]
        """
        check_number("n", n, 1, whole=True)
        season = split_season(read_rows(self.info.encoding, fixtures, neutral), played, points)
        return play_out(self, season, n, seed, unknown)

    def next_pairs(
        self,
        n: int,
        top: int | None = None,
        *,
        new: Names = (),
        among: Names | None = None,
        exclude: Pairs | None = None,
    ) -> pd.DataFrame:
        """The comparisons that are expected to say most about the strengths of `ranking`.

        Pairs that join unconnected groups or new items come first. A study whose pairs are chosen
        in this way is adaptive, so fit it with ``Abilities(pairing="adaptive")``.

        Parameters
        ----------
        n : the number of pairs. None comes twice, unless there are fewer than `n` to choose from.
        top : aim at finding the best so many items, and not at the strengths of all.
        new : items that have not been compared yet.
        among : choose only among these items and the new ones, as when others have retired.
        exclude : pairs to leave out, either way round: rows as for `predict`, or pairs of names.

        Returns
        -------
        The columns first and second, in the order of choice. Each item is first as often as
        second, give or take one.

        Examples
        --------
        >>> import btlasso as bt
        >>> season, _ = bt.datasets.simulate_league()
        >>> fit = bt.Model(bt.Abilities()).fit(season)
        >>> "Yucca" in fit.next_pairs(5, new="Yucca").loc[0].tolist()
        True
        """
        return next_pairs(self, n, top, new, among, exclude)

    def bootstrap(
        self,
        n_draws: int = N_DRAWS,
        level: float = LEVEL,
        seed: int | None = SEED,
        n_jobs: int | None = None,
        *,
        data: Comparisons | None = None,
        progress: bool = True,
    ) -> Bootstrap:
        """Fit again at this λ on draws of whole subjects, or of comparisons if there are none.

        Groups are found afresh in each draw. The arguments are those of
        `CrossValidation.bootstrap`.

        Returns
        -------
        The `Bootstrap`.

        Examples
        --------
        >>> import btlasso as bt
        >>> season, _ = bt.datasets.simulate_league(n_teams=6)
        >>> len(bt.Model(bt.Abilities()).fit(season).bootstrap(20, n_jobs=1).ranks())
        6
        """
        if self.estimate.stage == "refit" and not self.estimate.is_selected:
            raise ModelError(
                "this refit was saved by an earlier release, without the λ that its draws need to "
                "find their groups; use model.fit(data, lam).refit().bootstrap() with the λ that "
                "its notes give"
            )
        fitter = self.fitter_for(data, "bootstrap")
        resampler = Resampler(fitter.model, np.array([self.estimate.lam]), self.estimate.stage)
        return bootstrap(self, resampler, n_draws, level, seed, n_jobs, progress)


def as_earlier(fit: Fitted | None) -> Earlier | None:
    """What a new fit needs in order to start from this one."""
    if fit is None:
        return None
    if not isinstance(fit, Fitted):
        raise ModelError(f"start must be an earlier fit, such as cv.best, not {fit!r}")
    variances = dict(zip(fit.info.spread_names, fit.info.spreads.variance.tolist(), strict=True))
    return Earlier(fit.info.encoding, fit.estimate.beta, variances)
