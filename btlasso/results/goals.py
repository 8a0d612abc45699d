"""A fitted goal model: its forecasts, figures and report."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import get_args

import numpy as np
import pandas as pd

from .. import plots
from ..arrays import Floats
from ..choices import LEVEL, GoalKind, Unknown
from ..data import Comparisons, find_items, row_counts
from ..data.usable import usable_rows
from ..design.goal_terms import HOME
from ..design.measures import goal_counts
from ..errors import ModelError, Option, check_choice, counted
from ..fitting.estimate import Lazy
from ..fitting.goals import score_bins
from ..report import Section
from .coefficients import single_terms
from .fitted import Fitted
from .forecasts.goals import goal_labels, goal_table
from .forecasts.lines import Lines
from .forecasts.normal import normal_table
from .forecasts.prediction import NewRows, predictors, read_rows
from .text.findings import findings
from .text.sections import ranking_sections
from .text.sentences import about_leader
from .text.wording import caveats, method

_MAX_GOALS = 10


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class GoalFit(Fitted):
    """A fitted goal model. It has converged, or it would not have been returned."""

    goal_shares: Lazy[Floats]  # (observed or expected, side, goals)

    _lists_spreads = True

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.title}; {self._extent}>"

    @property
    def _in_points(self) -> bool:
        return self.info.encoding.family.has_unit

    @property
    def _measures(self) -> str:
        return f"log-likelihood {self.loglik:.3f}"

    @property
    def _extent(self) -> str:
        matches = "1 match" if self.n_obs == 1 else f"{self.n_obs:,} matches"
        return f"{matches} of {counted(len(self.items), 'team')}, {self._measures}"

    @property
    def _heading(self) -> list[str]:
        return [self.title, self._extent]

    def predict(
        self,
        new: NewRows,
        kind: GoalKind = "outcomes",
        unknown: Unknown = "error",
        *,
        neutral: bool | None = None,
        max_goals: int = _MAX_GOALS,
        line: Lines | None = None,
        level: float | None = None,
    ) -> pd.DataFrame:
        """Predict matches, averaging over the uncertainty of the strengths under a prior.

        Parameters
        ----------
        new : Comparisons, or a frame with the training columns; scores are not needed.
        kind : "outcomes" gives win, draw and loss for the first team; "goals" the expected goals
            of first and second; "scores" the chance of each score from "0-0" to "10+-10+";
            "total" over and under the `line`; "handicap" win and loss once the `line` is added to
            the first team's goals; and "both_score" yes and no. Normal scores have neither that
            nor "scores", and their total needs a `line`.
        unknown : "error" refuses new teams, and pairs from unconnected groups. "average" takes a
            new team to be any one of the fitted population, and such groups as equally strong.
        neutral : whether all matches are at a neutral venue, in place of a column that says so.
        max_goals : where the score grid ends. Its last row and column take all higher scores.
        line : one for all matches, or one for each; by default 2.5 for a total and 0 for a
            handicap. A whole line adds the column push. A quarter line is half a stake on each
            neighbouring line, and gives the expected shares of the stake.
        level : the coverage of intervals, which adds NAME_lower and NAME_upper for each column.
            They hold the doubt about the two scoring rates.

        Returns
        -------
        One row for each of `new`. A row that lacks a covariate or a line gets NaN.

        Examples
        --------
        >>> import btlasso as bt
        >>> season, _ = bt.datasets.simulate_league()
        >>> bt.GoalModel().fit(season).predict(season[:2], "total", line=3).columns.tolist()
        ['over', 'push', 'under']
        """
        check_choice("kind", kind, get_args(GoalKind))
        if line is not None and kind not in ("total", "handicap"):
            raise ModelError(Option("line"), " needs ", Option("kind", "total"), " or a handicap")
        linear = predictors(self, read_rows(self.info.encoding, new, neutral), unknown)
        if self.info.encoding.noise:
            return normal_table(linear, kind, line, level)
        return goal_table(linear, kind, line, max_goals, level)

    def score_grid(
        self,
        first: str,
        second: str,
        *,
        neutral: bool = False,
        unknown: Unknown = "error",
        max_goals: int = _MAX_GOALS,
    ) -> pd.DataFrame:
        """One match's chance of each score.

        Parameters
        ----------
        first, second : the two teams. The first is at home, unless the venue is `neutral`.
        unknown, max_goals : as in `predict`.

        Returns
        -------
        A square table, with the first team's goals down and the second's across.

        Examples
        --------
        >>> import btlasso as bt
        >>> season, _ = bt.datasets.simulate_league()
        >>> bt.GoalModel().fit(season).score_grid("Oak", "Elm", max_goals=2).columns.tolist()
        ['0', '1', '2+']
        """
        match = pd.DataFrame({"first": [first], "second": [second]})
        chances = self.predict(match, "scores", unknown, neutral=neutral, max_goals=max_goals)
        down, across = (pd.Index(goal_labels(max_goals), name=team) for team in (first, second))
        return pd.DataFrame(chances.to_numpy().reshape(len(down), -1), down, across)

    def goal_counts(self) -> pd.DataFrame:
        """The share of matches in which each side scored 0, 1, ... goals: observed and expected.

        Normal scores are counted in bins, of which `goals` has the middle.
        """
        (observed, expected), noise = self.goal_shares(), self.info.encoding.noise
        goals = score_bins(noise)[0] if noise else np.arange(observed.shape[1])
        rows = pd.MultiIndex.from_product([["first", "second"], goals.tolist()])
        table = pd.DataFrame({"observed": observed.ravel(), "expected": expected.ravel()}, rows)
        return table.reset_index(names=["side", "goals"])

    def plot_attack_defence(self, ax: plots.Axes | None = None) -> plots.Figure:
        """Attack against defence, with a named point for each team."""
        return plots.goals.plot_attack_defence(self.ranking(), self._in_points, ax=ax)

    def plot_goals(self) -> plots.Figure:
        """How often each side scored each number of goals, against how often the model expects."""
        return plots.goals.plot_goals(self.goal_counts(), self._in_points)

    def plot_strength_attack(self, paired: Fitted, ax: plots.Axes | None = None) -> plots.Figure:
        """Each team's strength in a model of results, such as Davidson's, against its attack.

        Parameters
        ----------
        paired : a `Fit` to the same teams.
        ax : the axes to draw on.

        Returns
        -------
        The figure.
        """
        teams, others = self.ranking(), paired.ranking()
        place = find_items(list(others["item"]), list(teams["item"]), "average")
        if (place < 0).all():
            raise ModelError("the two fits have no team in common; fit both to the same matches")
        strength = others["strength"].reindex(place).to_numpy()
        table = teams.assign(strength=strength)
        return plots.goals.plot_strength_attack(table, self._in_points, ax=ax)

    def plot_score_counts(
        self, ax: plots.Axes | None = None, *, data: Comparisons | None = None
    ) -> plots.Figure:
        """Home against away goals, with a circle for each score whose area is its count.

        A loaded result needs the `data` that it was fitted to.
        """
        if self._in_points:
            raise ModelError("normal scores are too many to count one by one; use plot_goals()")
        rows = (
            self.fitter_for(None, "plot_score_counts").design.usable
            if data is None
            else usable_rows(data, scores=True)
        )
        home, away = goal_counts(rows.data, None).astype(int).T
        count = row_counts(rows.data)
        return plots.goals.plot_score_counts(pd.crosstab(home, away, count, aggfunc="sum"), ax=ax)

    def sections(self, figures: bool = True) -> list[Section]:
        """The findings, tables and figures of the report."""
        overall, ranking, table = single_terms(self), self.ranking(), self.tidy()
        differ = all(f.supports() for f in findings(self) if f.effects[0].block.is_strength)
        best = _about_teams(ranking) if differ else []
        answer = " ".join([about_leader(ranking), *best, *_about_home(overall, self._in_points)])
        done = [f"Fitted to {self._extent}.", *method(self.info, self.estimate), *caveats(self)]
        lists = {"Notes": list(self.notes)}
        overview = Section("Findings", [" ".join(done)], [overall], answer=answer, lists=lists)
        teams, *over_time = ranking_sections(self, ranking, figures)
        scale = "in points" if self._in_points else "on the log scale of goals"
        about = f"Strength is attack plus defence, {scale}. Higher is better."
        teams = replace(teams, paragraphs=[" ".join([about, *teams.paragraphs])])
        sections = [overview, teams]
        if figures:
            terms = [block.name for block in self.info.encoding.blocks if len(block.positions) > 1]
            effects = [self.plot_attack_defence(), self.plot(terms=terms)]
            sections += [Section("Attack and defence", figures=effects), *over_time]
            sections.append(
                Section("Scores" if self._in_points else "Goals", figures=[self.plot_goals()])
            )
        return [*sections, Section("Estimates", tables=[table.drop(overall.index)], folded=True)]


def _about_home(overall: pd.DataFrame, in_points: bool) -> list[str]:
    home = overall[overall["term"] == HOME.name].filter(["estimate", "lower", "upper"])
    if home.empty:
        return []
    size, *bounds = home.iloc[0] if in_points else np.exp(home.iloc[0])
    interval = f" ({LEVEL:.0%} interval {bounds[0]:.2f} to {bounds[1]:.2f})" if bounds else ""
    verb = "changes a team's score" if in_points else "multiplies a team's goals"
    return [f"Playing at home {verb} by {size:.2f}{interval}."]


def _about_teams(ranking: pd.DataFrame) -> list[str]:
    if "component" in ranking or ranking["rank"].max() == 1:
        return []
    attack, defence = ranking.set_index("item")[["attack", "defence"]].idxmax()
    other = "" if defence == attack else f"{defence} "
    return [f"{attack} has the best attack and {other}the best defence."]
