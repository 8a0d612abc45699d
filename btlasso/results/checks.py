"""Checks of a fit against the rows that it was fitted to."""

from __future__ import annotations

from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd

from .. import plots
from ..arrays import Floats
from ..choices import Grouping
from ..data import Comparisons, row_counts
from ..data.slots import Slots
from ..errors import DataError, ModelError, Option, check_choice
from ..families import PairedFamily
from . import chi_square
from .base import Estimated
from .moments import as_typical, directions, moments

_MOST_VALUES = 10  # of a categorical covariate whose indicators are correlated


class Checks(Estimated):
    """The part of a fitted model that needs its data."""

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
            names = pd.Index(next(iter(data.grouped_by.values())).values)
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
        if not isinstance(other, Checks):
            raise ModelError(f"likelihood_ratio takes another fit, not a {type(other).__name__}")
        small, large = sorted([self, other], key=lambda each: each.estimate.df())
        inner, outer = (each.fitter_for(data, "likelihood_ratio").design for each in (small, large))
        return chi_square.likelihood_ratio(small, large, inner, outer)
