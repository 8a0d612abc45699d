"""The result of comparing forecasters."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

from .. import plots
from ..errors import ModelError, check_choice, counted
from ..report import Section
from ..results.base import Result, Text
from ..results.text.wording import Wording, note_lines
from .measures import Loss, Measures, best_model

_HEADINGS = {"log_loss": "Log loss", "rps": "RPS", "winner_loss": "Winner"}


@dataclass(frozen=True, eq=False, repr=False)
class Scoreboard(Result):
    """How well each model forecast the same `n_obs` held-out matches.

    `baseline` names the model that the others are measured against. `calibration` and `edges` are
    the tables behind the two figures.

    Examples
    --------
    >>> import btlasso as bt
    >>> season, _ = bt.datasets.simulate_league()
    >>> board = bt.compare({"Home": bt.Model(bt.Order()), "Goals": bt.GoalModel()}, season)
    >>> board.n_obs, board.differences()["model"].tolist()
    (306, ['Home', 'Goals'])
    """

    method: str
    n_obs: int
    baseline: str
    notes: tuple[str, ...]
    scores: pd.DataFrame
    pairs: pd.DataFrame
    calibration: pd.DataFrame
    edges: pd.DataFrame
    measures: Measures | None = None  # it holds the matches, and so is never saved

    title = "Forecast comparison"

    def __repr__(self) -> str:
        return (
            f"<Scoreboard: {counted(len(self.scores), 'model')} on "
            f"{self._counted}, best {best_model(self.scores)} with log loss "
            f"{self.scores['log_loss'].min():.4f}>"
        )

    def __str__(self) -> str:
        return str(self.summary())

    @property
    def _metrics(self) -> list[str]:
        return [metric for metric in _HEADINGS if metric in self.scores]

    @property
    def _counted(self) -> str:
        return counted(self.n_obs, "contest" if "winner_loss" in self.scores else "comparison")

    def tidy(self) -> pd.DataFrame:
        """One row a model, in the order given.

        Returns
        -------
        `log_loss` and `rps` (ranked probability score) are means, and lower is better. Each has a
        ``_diff`` from the baseline and that difference's ``_std_error``. `hits` is the share of
        matches called right, and ``hits_win`` that share among wins, and so on. For contests,
        `log_loss` is that of the whole result at the estimates, `winner_loss` that of the chance of
        coming first, in place of `rps`, and a hit is a favourite that won.
        """
        table = self.scores.copy()
        for metric in self._metrics:
            pairs = self.pairs[self.pairs["metric"] == metric]
            pairs = pairs[pairs["other"] == self.baseline]
            after = list(table).index(metric) + 1
            table.insert(after, f"{metric}_std_error", pairs["std_error"].to_numpy())
            table.insert(after, f"{metric}_diff", pairs["difference"].to_numpy())
        return table

    def differences(self, metric: Loss = "log_loss") -> pd.DataFrame:
        """For each pair of models, the mean loss of one less that of the other.

        Parameters
        ----------
        metric : "log_loss", "rps", or for contests "winner_loss".

        Returns
        -------
        The columns model, other, difference and std_error.
        """
        check_choice("metric", metric, self._metrics)
        pairs = self.pairs
        chosen = (pairs["metric"] == metric) & (pairs["model"] != pairs["other"])
        return pairs[chosen].drop(columns="metric").reset_index(drop=True)

    def forecasts(self) -> pd.DataFrame:
        """One row for each model and match.

        Returns
        -------
        The match's time, items and outcome, and the model with its win, draw, loss and call. For
        contests, a row is an entrant, with its place and the model's first and eta.
        """
        if self.measures is None:
            raise ModelError("a saved comparison holds no matches; run compare again to get them")
        return self.measures.rows()

    def summary(self, wording: Wording = str) -> Text:
        """The scores as a table to read, best first, and the notes."""
        lines = [self._extent, self._legend, "", self._readable().to_string(index=False)]
        return Text("\n".join(lines + note_lines(self.notes, wording)))

    @property
    def _extent(self) -> str:
        return f"Forecasts of {self._counted}, by {self.method}."

    @property
    def _legend(self) -> str:
        legend = f"Differences are from {self.baseline}, ± one standard error."
        if "winner_loss" in self.scores:
            legend += " Winner is the log loss of the first place alone."
        return f"Lower losses are better. {legend}"

    def _readable(self) -> pd.DataFrame:
        table = self.tidy().sort_values("log_loss", kind="stable", ignore_index=True)
        shown = pd.DataFrame({"Model": table["model"]})
        for metric in self._metrics:
            heading = _HEADINGS[metric]
            gaps = map(
                "{:+.4f} ± {:.4f}".format, table[f"{metric}_diff"], table[f"{metric}_std_error"]
            )
            shown[heading] = table[metric].map("{:.4f}".format)
            shown[f"Δ {heading}"] = pd.Series([*gaps]).mask(table["model"] == self.baseline, "")
        hits = {"hits": "Hits", "hits_win": "Wins", "hits_draw": "Draws", "hits_loss": "Losses"}
        for column, shares in table.filter([*hits]).items():
            shown[hits[str(column)]] = shares.map("{:.1%}".format).mask(shares.isna(), "")
        return shown

    def plot_calibration(self) -> plots.Figure:
        """How often each outcome happened, against the chance that each model gave it."""
        return plots.forecasts.plot_calibration(self.calibration)

    def plot_edges(self) -> plots.Figure:
        """Box plots of each model's probability for the true outcome less the baseline's."""
        if self.edges.empty:
            raise ModelError("there is only one model; compare it with another, such as Odds()")
        return plots.forecasts.plot_edges(self.edges, self.baseline)

    def sections(self, figures: bool = True) -> list[Section]:
        """The findings, tables and figures of the report."""
        about, lists = [self._extent, self._legend], {"Notes": self.notes}
        sections = [
            Section("Findings", about, [self._readable()], answer=self._verdict(), lists=lists)
        ]
        if figures:
            about = ["A well calibrated model lies on the diagonal."]
            sections.append(Section("Calibration", about, figures=[self.plot_calibration()]))
        if figures and not self.edges.empty:
            sections.append(Section(f"Against {self.baseline}", figures=[self.plot_edges()]))
        return sections

    def _verdict(self) -> str:
        leader, pairs = best_model(self.scores), self.differences()
        verdict, rivals = f"{leader} has the lowest log loss.", pairs[pairs["other"] == leader]
        if rivals.empty:
            return verdict
        rival = rivals.iloc[rivals["difference"].argmin()]
        size = "more" if rival["difference"] > 2 * rival["std_error"] else "no more"
        return f"{verdict} Its lead over {rival['model']} is {size} than two standard errors."
