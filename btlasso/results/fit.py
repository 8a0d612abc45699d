"""A paired-comparison model at one λ."""

from __future__ import annotations

from dataclasses import dataclass
from typing import get_args

import numpy as np
import pandas as pd

from .. import plots
from ..choices import LEVEL, ContestKind, Measure, PairedKind, Unknown
from ..data import Comparisons
from ..errors import ModelError, Option, check_choice
from ..report import Section
from . import chi_square, tables
from .fitted import Fitted
from .forecasts.contests import first_table
from .forecasts.lines import Lines
from .forecasts.normal import normal_table
from .forecasts.paired import chance_table, eta_table, strength_table
from .forecasts.prediction import NewRows, predictors, read_rows
from .judges import judge_table
from .text.sections import fit_sections
from .text.wording import extent, measures


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Fitted):
    """A model fitted at one λ. It has converged, or it would not have been returned."""

    def __repr__(self) -> str:
        return f"<Fit: {extent(self.info)}, {measures(self.info, self.estimate)}>"

    @property
    def lam(self) -> float:
        """The penalty λ. For refitted groups, it is the λ at which they were found."""
        return self.estimate.lam

    @property
    def objective(self) -> float:
        """The minimised value: minus the log-likelihood, plus the ridge and the penalty.

        For margins, the first part is half the sum of squared residuals over their variance.
        """
        return self.estimate.objective

    @property
    def optimality(self) -> float:
        """The largest violation of the optimality conditions, in units of the gradient."""
        return self.estimate.optimality

    def predict(
        self,
        new: NewRows,
        kind: PairedKind | ContestKind | None = None,
        unknown: Unknown = "error",
        *,
        neutral: bool | None = None,
        line: Lines | None = None,
        level: float | None = None,
    ) -> pd.DataFrame:
        """Predict comparisons. Under pooling or drift, probabilities average over the posterior.

        Parameters
        ----------
        new : Comparisons, or a frame with the training columns; outcomes are not needed.
        kind : "levels" gives the probability of each level, best for the first item leading;
            "cumulative" that of each level or better; "outcomes" win, draw and loss;
            "eta" the linear predictor; and "strength" each side's share of it. The normal family
            also has "margin", the expected one, and "handicap": win, push and loss once the `line`
            is added to the first item's margin. The default is "levels", but for the entrants of
            contests it is "first", the chance of coming first. Those also have "eta". Without a
            column of contests, all entrants are in one.
        unknown : "error" refuses new items, and pairs from unconnected groups. "average" gives a
            new item the mean effects, or draws it from their population where they are pooled,
            and takes such groups as equally strong. A new value of a categorical covariate is
            likewise drawn if it is pooled, and else missing.
        neutral : whether all rows are at a neutral venue, in place of a column that says so.
        line : for a handicap, one for all rows or one for each; by default 0.
        level : the coverage of intervals, which adds NAME_lower and NAME_upper for each column.

        Returns
        -------
        One row for each of `new`, with its index. A row that lacks a covariate gets NaN, as do
        its rivals in a contest.

        Examples
        --------
        >>> import btlasso as bt
        >>> season, _ = bt.datasets.simulate_league(n_teams=6)
        >>> fit = bt.Model(bt.Abilities()).fit(season)
        >>> list(fit.predict({"first": ["Elm"], "second": ["Fir"]}, "outcomes"))
        ['win', 'draw', 'loss']
        """
        data = read_rows(self.info.encoding, new, neutral)
        kinds = get_args(ContestKind if data.contests else PairedKind)
        kind = kind or kinds[0]
        if kind == "first" and not data.contests:
            raise ModelError(
                "the chance of coming first is for a fit of rankings or choices, and rows with "
                "one entrant each; for pairs, leave out ",
                Option("kind", kind),
            )
        check_choice("kind", kind, kinds)
        if line is not None and kind != "handicap":
            raise ModelError(Option("line"), " needs ", Option("kind", "handicap"))
        if kind in ("margin", "handicap") and not self.info.encoding.noise:
            raise ModelError(Option("kind", kind), " needs a fit with ", Option("family", "normal"))
        linear = predictors(self, data, unknown)
        if kind == "eta":
            return eta_table(linear, level)
        if kind == "strength":
            return strength_table(linear, level)
        if data.contests:
            return first_table(linear, data.contests, level)
        if self.info.encoding.noise:
            return normal_table(linear, kind, line, level)
        return chance_table(linear, kind, level)

    def effects(self) -> pd.DataFrame:
        """One row for each group of each term: its structure, estimate and tuple of items.

        Returns
        -------
        The columns term, structure, estimate (as in `tidy`) and items.

        Examples
        --------
        >>> import btlasso as bt
        >>> season, _ = bt.datasets.simulate_league(n_teams=6)
        >>> bt.Model(bt.Abilities(fuse=True)).fit(season, 100).effects()["structure"].tolist()
        ['excluded']
        """
        encoding, beta, rows = self.info.encoding, self.estimate.beta, []
        for block in encoding.blocks:
            items = np.array(encoding.labels(block), object)
            values, kind = beta[block.span], tables.structure(block, beta[block.span])
            if kind in ("excluded", "global"):
                members = tuple(items) if block.has_fused_values else encoding.items
                rows.append((block.name, kind, values[0], members, 1))
                continue
            component = tables.components(encoding, block)
            order, edges = tables.groups(encoding, block, beta)
            for group in np.split(order, edges[1:-1]):
                one, members = group[0], tuple(items[group])
                rows.append((block.name, kind, values[one], members, component[one] + 1))
        table = pd.DataFrame(rows, columns=["term", "structure", "estimate", "items", "component"])
        return table if encoding.component.any() else table.drop(columns="component")

    def importance(self, measure: Measure = "norm") -> pd.DataFrame:
        """Each term's importance, as `Path.importance` defines it."""
        return tables.importance(self.info.encoding, self.estimate.beta[None], measure)

    def judges(self, by: str | None = None, level: float = LEVEL) -> pd.DataFrame:
        """Each judge's side bias, tie habit and weight, the least trustworthy first.

        Parameters
        ----------
        by : the categorical covariate; by default the one with the most values.
        level : the coverage of the intervals.

        Returns
        -------
        The columns judge and comparisons, and with NAME_lower and NAME_upper: side_bias, the whole
        advantage of coming first, from `OrderEffect`; tie_habit, the factor on the thresholds,
        from `TieEffect`; and weight, from `Discrimination`. A weight below ½ whose interval lies
        below 1 has the flag "random", or "reversed" if it is below −½.
        """
        return judge_table(self, by, level)

    def plot_judges(self, by: str | None = None, level: float = LEVEL) -> plots.Figure:
        """`judges` as a figure."""
        return plots.judges.plot_judges(self.judges(by, level))

    def goodness(self, *, data: Comparisons | None = None) -> pd.Series:
        """The deviance against the shares observed for each pair, venue and covariate pattern.

        It is the residual deviance of R's ``glm`` on those counts.

        Parameters
        ----------
        data : the data that was fitted, which a loaded result no longer holds.

        Returns
        -------
        deviance, df and p_value. Where the chi-square does not hold, as when pairs seldom meet or
        a penalty shaped the fit, p_value is NaN. The Series' name says why, or that it is rough.

        Examples
        --------
        >>> import btlasso as bt
        >>> season, _ = bt.datasets.simulate_league()
        >>> fit = bt.Model(bt.Order(), bt.Abilities()).fit(season)
        >>> fit.goodness().name
        'no p-value, as too few comparisons share a pair and its covariates'
        """
        if self.info.encoding.noise:
            raise ModelError(
                "a normal model learns its deviation from the residuals, so their size cannot test "
                "it; see residuals() and misfit()"
            )
        return chi_square.goodness(self, self.fitter_for(data, "goodness").design)

    def refit(self, data: Comparisons | None = None, *, prune: bool = False) -> Fit:
        """Fit this fit's groups and zeros again without the penalty, which lifts the shrinkage.

        Its errors and intervals allow for the choice of the groups.

        Parameters
        ----------
        data : the data that was fitted, which a loaded result no longer holds.
        prune : first merge and drop the groups that the data does not support, as `Model.cv` does.

        Returns
        -------
        A `Fit` with the same groups, or with those that pruning kept.

        Examples
        --------
        >>> import btlasso as bt
        >>> season, _ = bt.datasets.simulate_league(n_teams=6)
        >>> shrunk = bt.Model(bt.Order(select=True), bt.Abilities()).fit(season, 0.1)
        >>> shrunk.refit().loglik > shrunk.loglik
        True
        """
        fitter = self.fitter_for(data, "refit")
        records = fitter.refit(self.estimate, prune=prune)
        return Fit(*records, fitter) if records else self

    def sections(self, figures: bool = True) -> list[Section]:
        """The findings, tables and figures of the report."""
        return fit_sections(self, figures)
