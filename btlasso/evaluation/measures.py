"""Tables that sum up forecasts of held-out matches."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints, sum_by
from ..data import Comparisons, row_counts
from ..data.usable import order_obstacle, usable_rows
from ..fitting.scores import deviance, ranked_probability_score
from ..inference.sandwich import Units
from .forecasters import DRAW, OUTCOMES, Forecasts, outcomes

Loss = Literal["log_loss", "rps", "winner_loss"]
# In a smaller bin, chance alone moves the observed share by more than five points.
_MOST_BINS, _FEWEST_IN_BIN = 10, 75
_QUANTILES = {"low": 0.05, "q1": 0.25, "median": 0.5, "q3": 0.75, "high": 0.95}


class Marks(NamedTuple):
    """How one model did on each match or contest."""

    losses: dict[str, Floats]
    hits: Floats
    true_chance: Floats  # that which it gave to what happened


class Measures:
    """Several models' forecasts of the same matches."""

    whole = "all"  # the label of all rows together

    def __init__(self, forecasts: Mapping[str, Forecasts], data: Comparisons) -> None:
        self.forecasts, self.data = forecasts, data
        self._outcome, self._weights = outcomes(data), usable_rows(data).weight
        self._ended_in = {name: self._outcome == k for k, name in enumerate(OUTCOMES)}
        self._marks = {name: self._mark(*forecasts[name]) for name in forecasts}

    def _mark(self, chances: Floats, calls: Ints) -> Marks:
        losses = {
            "log_loss": deviance(chances, self._outcome) / 2,
            "rps": ranked_probability_score(chances, self._outcome),
        }
        # Between equal sides a call counts half, so order cannot help.
        is_toss = (np.abs(chances[:, 0] - chances[:, 2]) < 1e-9) & (calls != DRAW)
        hits = np.where(is_toss, (self._outcome != DRAW) / 2, calls == self._outcome)
        return Marks(losses, hits, chances[np.arange(len(chances)), self._outcome])

    def _mean(self, values: Floats | Bools, rows: Bools | Ints | slice = slice(None)) -> float:
        weights = self._weights[rows]
        return float(weights @ values[rows] / weights.sum()) if len(weights) else np.nan

    def _std_error(self, values: Floats) -> float:
        """The error of a mean over independent groups, or else over independent comparisons."""
        data = self.data
        influence = self._weights * (values - self._mean(values)) / self._weights.sum()
        counts = row_counts(data)
        if not data.groupings:
            return _of_sum(influence, counts)
        # Rows that share several groups count once. No grouping may lower the error of another.
        overlaps = Units(np.arange(len(data)), counts, None, data.groupings).overlaps
        sums = [(sign, sum_by(group, influence)) for sign, group in overlaps]
        variances = [sign * _of_sum(part, np.ones(len(part))) ** 2 for sign, part in sums]
        return float(np.sqrt(np.fmax.reduce([sum(variances), *variances[: len(data.groupings)]])))

    def scores(self) -> pd.DataFrame:
        """Each model's mean losses, and the share of matches of each outcome that it called."""
        rows = []
        for name, (losses, hits, _) in self._marks.items():
            means = {metric: self._mean(loss) for metric, loss in losses.items()}
            shares = {f"hits_{end}": self._mean(hits, at) for end, at in self._ended_in.items()}
            rows.append({"model": name, **means, "hits": self._mean(hits), **shares})
        return pd.DataFrame(rows)

    def differences(self) -> pd.DataFrame:
        """Each model's mean loss less each other's, with the error of the paired difference."""
        rows, metrics = [], next(iter(self._marks.values())).losses
        for metric, name, other in product(metrics, self.forecasts, self.forecasts):
            gaps = self._marks[name].losses[metric] - self._marks[other].losses[metric]
            rows.append((metric, name, other, self._mean(gaps), self._std_error(gaps)))
        return pd.DataFrame(rows, columns=["metric", "model", "other", "difference", "std_error"])

    def calibration(self) -> pd.DataFrame:
        """Mean forecast against observed frequency, in bins of about equally many matches."""
        rows = [(name, *row) for name, f in self.forecasts.items() for row in self._bins(f.chances)]
        return pd.DataFrame(rows, columns=["model", "outcome", "forecast", "observed", "n"])

    def _bins(self, chances: Floats) -> Iterator[tuple[object, ...]]:
        result, weights = self._outcome, self._weights
        # Without an order, the winner may always come first, so take both sides' view.
        if order_obstacle(self.data) is not None:
            result, weights = np.concatenate([result, 2 - result]), np.tile(weights / 2, 2)
            chances = np.vstack([chances, chances[:, ::-1]])
        for k, outcome in enumerate(OUTCOMES):
            yield from calibration_bins(
                outcome, chances[:, k], result == k, weights, len(self.data)
            )

    def edges(self, baseline: str) -> pd.DataFrame:
        """Quantiles of each model's probability for the true outcome less the baseline's."""
        table, groups = [], {self.whole: np.ones(len(self.data), bool)} | self._ended_in
        for name, (outcome, rows) in product(self.forecasts, groups.items()):
            if name != baseline and rows.any():
                edge = (self._marks[name].true_chance - self._marks[baseline].true_chance)[rows]
                levels, weights = list(_QUANTILES.values()), self._weights[rows]
                quantiles = np.quantile(edge, levels, method="inverted_cdf", weights=weights)
                table.append((name, outcome, *quantiles, np.average(edge, weights=weights)))
        return pd.DataFrame(table, columns=["model", "outcome", *_QUANTILES, "mean"])

    def rows(self) -> pd.DataFrame:
        """One row for each model and match."""
        matches = self.data.to_frame()
        if self.data.slots.are_lineups:
            matches["first"], matches["second"] = self.data.slots.names(self.data.items)
        matches = matches.filter(["time", "first", "second", "count"])
        matches["outcome"] = np.array(OUTCOMES)[self._outcome]
        tables = []
        for name, (chances, calls) in self.forecasts.items():
            columns = dict(zip(OUTCOMES, chances.T, strict=True))
            tables.append(matches.assign(model=name, **columns, call=np.array(OUTCOMES)[calls]))
        return pd.concat(tables)


def calibration_bins(
    event: str, chance: Floats, happened: Floats | Bools, weights: Floats, n_rows: int
) -> Iterator[tuple[object, ...]]:
    """For each bin, the event, its mean chance, how often it happened, and the weight."""
    n_bins = int(np.clip(n_rows // _FEWEST_IN_BIN, 1, _MOST_BINS))
    # By value, so that equal forecasts share a bin whatever the order of the rows.
    bins = np.digitize(chance, np.quantile(chance, np.arange(1, n_bins) / n_bins))
    for chosen in bins == np.unique(bins)[:, None]:
        means = np.average((chance[chosen], happened[chosen]), axis=1, weights=weights[chosen])
        yield event, *means, weights[chosen].sum()


def best_model(scores: pd.DataFrame) -> str:
    """The one with the lowest log loss."""
    return str(scores.at[scores["log_loss"].idxmin(), "model"])


def _of_sum(influence: Floats, counts: Floats) -> float:
    """The error of a sum of independent parts, each of which stands for `counts` equal ones."""
    n = counts.sum()
    return float(np.sqrt((influence**2 / counts).sum() * n / (n - 1))) if n > 1 else np.nan
