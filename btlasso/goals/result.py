"""What a fitted and a sampled goal model have in common: predictions, tables and figures."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..data import Comparisons, Schema, find_items
from ..errors import DataError, ModelError, check_choice, check_number, counted
from ..report import Section
from ..results.base import Result, Text
from ..results.wording import note_lines
from .grids import Forecast, forecast
from .kernels import MOST_GOALS
from .matches import GoalSetting

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

KINDS = ("outcomes", "goals", "scores")
_BATCH_SIZE = 1_000_000  # numbers held at once while predicting


@dataclass(frozen=True, eq=False, repr=False)
class GoalResult(Result):
    """A subclass gives `tidy`, and the values of the predictors that forecasts average over."""

    setting: GoalSetting
    goal_shares: Floats

    def tidy(self, level: float = 0.95) -> pd.DataFrame:
        """One row a coefficient: term, item, estimate, std_error, lower and upper."""
        raise NotImplementedError

    @property
    def _measures(self) -> str:
        raise NotImplementedError

    @property
    def _shares(self) -> Floats:
        """The weight of each node in a forecast."""
        raise NotImplementedError

    def _nodes(self, columns: Ints) -> Floats:
        """The predictors, as (match, node, predictor)."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.title}; {self._extent}>"

    @property
    def _extent(self) -> str:
        matches = f"{self.n_obs:,} match{'es' * (self.n_obs != 1)}"
        return f"{matches} of {counted(len(self.items), 'team')}, {self._measures}"

    @property
    def title(self) -> str:
        """The model in words."""
        return self.setting.name

    @property
    def items(self) -> tuple[str, ...]:
        """The teams."""
        return self.setting.layout.items

    @property
    def n_obs(self) -> int:
        """The number of matches used, counts included."""
        return self.setting.n_obs

    @property
    def notes(self) -> tuple[str, ...]:
        """What you should know: rows left out, thin data, unconnected teams, sampler trouble."""
        return self.setting.notes

    @property
    def schema(self) -> Schema:
        """The columns that new frames are read from."""
        return self.setting.schema

    @property
    def covariates(self) -> tuple[str, ...]:
        """The covariates that prediction needs, of which a goal model has none."""
        return ()

    def predict(
        self, new: Any, kind: str = "outcomes", unknown: str = "error", *, max_goals: int = 10
    ) -> pd.DataFrame:
        """Predict matches, with one row for each and the index of `new`.

        Parameters
        ----------
        new : Comparisons, or a frame with the training columns; scores are not needed.
        kind : "outcomes" gives win, draw and loss for the first team; "goals" the expected goals
            of first and second; "scores" the chance of each score from "0-0" to "10+-10+".
        unknown : "error" refuses new teams, and pairs from unconnected groups. "average" takes a
            new team to be any one of the fitted population, and such groups as equally strong.
        max_goals : where the score grid ends. Its last row and column take all higher scores.
        """
        check_choice("kind", kind, KINDS)
        data = self.schema.read(new)
        predicted = self._forecast(data, unknown, max_goals if kind == "scores" else 1)
        if kind == "outcomes":
            return pd.DataFrame(predicted.outcomes, data.index, ["win", "draw", "loss"])
        if kind == "goals":
            return pd.DataFrame(predicted.goals, data.index, ["first", "second"])
        goals = _goal_labels(max_goals)
        scores = [f"{x}-{y}" for x in goals for y in goals]
        return pd.DataFrame(predicted.scores.reshape(-1, len(scores)), data.index, scores)

    def score_grid(
        self,
        first: Any,
        second: Any,
        *,
        neutral: bool = False,
        unknown: str = "error",
        max_goals: int = 10,
    ) -> pd.DataFrame:
        """One match's chance of each score: the first team's goals down, the second's across."""
        fixture = pd.DataFrame({"first": [first], "second": [second], "neutral": [neutral]})
        grid = self._forecast(self.schema.read(fixture), unknown, max_goals).scores[0]
        goals = _goal_labels(max_goals)
        return pd.DataFrame(grid, pd.Index(goals, name=first), pd.Index(goals, name=second))

    def _forecast(self, data: Comparisons, unknown: str, max_goals: int) -> Forecast:
        check_number("max_goals", max_goals, 1, whole=True)
        if max_goals > MOST_GOALS:
            raise ModelError(f"max_goals must be at most {MOST_GOALS}, not {max_goals}")
        layout, shares = self.setting.layout, self._shares
        position = find_items(layout.items, data.items, unknown)
        first, second = position[data.first], position[data.second]
        apart = self.setting.component[first] != self.setting.component[second]
        for row in np.flatnonzero(apart & (unknown == "error"))[:1]:
            raise DataError(
                f"{layout.items[first[row]]!r} and {layout.items[second[row]]!r} (row "
                f"{data.index[row]}) are in unconnected groups, which never met; "
                'pass unknown="average" to take the groups as equally strong'
            )
        columns = layout.columns(first, second, data.neutral)
        batches = np.array_split(columns, 1 + columns.size * len(shares) // _BATCH_SIZE)
        parts = [forecast(layout.family, self._nodes(b), shares, max_goals) for b in batches]
        return Forecast(*map(np.concatenate, zip(*parts, strict=True)))

    def ranking(self) -> pd.DataFrame:
        """Teams by strength, which is attack plus defence. Unconnected groups are ranked apart."""
        estimate, blocks = self.tidy()["estimate"].to_numpy(), self.setting.layout.blocks
        attack, defence = estimate[blocks["Attack"]], estimate[blocks["Defence"]]
        table = pd.DataFrame(
            {
                "component": self.setting.component + 1,
                "item": self.items,
                "strength": attack + defence,
                "attack": attack,
                "defence": defence,
            }
        )
        strengths = table["strength"].round(6).groupby(table["component"])
        table.insert(1, "rank", strengths.rank(method="min", ascending=False).astype(int))
        table = table.sort_values(["component", "rank"], ignore_index=True)
        return table if self.setting.component.any() else table.drop(columns="component")

    def goal_counts(self) -> pd.DataFrame:
        """The share of matches in which each side scored 0, 1, ... goals: observed and expected."""
        observed, expected = self.goal_shares
        rows = pd.MultiIndex.from_product([["first", "second"], range(observed.shape[1])])
        table = pd.DataFrame({"observed": observed.ravel(), "expected": expected.ravel()}, rows)
        return table.reset_index(names=["side", "goals"])

    def summary(self) -> Text:
        """The model, its overall terms, the ranking and the notes, to read."""
        tables = [
            table.to_string(index=False, float_format="{:.3f}".format, na_rep="")
            for table in (self._overall(), self.ranking())
        ]
        parts = [f"{self.title}\n{self._extent}", *tables, "\n".join(note_lines(self.notes))]
        return Text("\n\n".join(part.strip("\n") for part in parts if part))

    def _overall(self) -> pd.DataFrame:
        table = self.tidy()
        return table[~table["term"].isin(self.setting.layout.team_blocks)]

    def plot(self, level: float = 0.95) -> Figure:
        """Each team's effects with their intervals, a panel per term."""
        from ..plots.intervals import plot_intervals

        return plot_intervals(self.tidy(level), terms=self.setting.layout.team_blocks)

    def plot_attack_defence(self, ax: Axes | None = None) -> Figure:
        """Attack against defence, with a named point for each team."""
        from ..plots.goals import plot_attack_defence

        return plot_attack_defence(self.ranking(), ax=ax)

    def plot_goals(self) -> Figure:
        """How often each side scored each number of goals, against how often the model expects."""
        from ..plots.goals import plot_goals

        return plot_goals(self.goal_counts())

    def sections(self, figures: bool = True) -> list[Section]:
        """The findings, tables and figures of the report."""
        overall, ranking = self._overall(), self.ranking()
        findings = [f"{self.title}: {self._extent}.", *_findings(overall, ranking)]
        findings += [f"Note: {note}" for note in self.notes]
        about = "Strength is attack plus defence, on the log scale of goals. Higher is better."
        teams = [self.plot_attack_defence(), self.plot()] if figures else []
        return [
            Section("Findings", findings, [overall]),
            Section("Teams", [about], [ranking], teams),
            *([Section("Goals", figures=[self.plot_goals()])] if figures else []),
            Section("Coefficients", tables=[self.tidy()]),
        ]


def _goal_labels(max_goals: int) -> list[str]:
    return [*map(str, range(max_goals)), f"{max_goals}+"]


def _findings(overall: pd.DataFrame, ranking: pd.DataFrame) -> list[str]:
    findings = [
        f"Playing at home multiplies a team's goals by {np.exp(home):.2f}."
        for home in overall.loc[overall["term"] == "Home", "estimate"]
    ]
    if "component" not in ranking and ranking["rank"].max() > 1:
        leaders = ranking.set_index("item")[["strength", "attack", "defence"]].idxmax()
        findings.append(
            "{} is the strongest team. {} has the best attack and {} the best defence.".format(
                *leaders
            )
        )
    return findings
