"""Tables that sum up forecasts of held-out rankings and choices."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints, sum_by
from ..data import Comparisons
from ..data.contests import Contests
from ..design.contests import in_stages
from ..families import PlackettLuce
from ..problem.chain import Chain
from .forecasters import Forecasts
from .measures import Marks, Measures, calibration_bins


class ContestMeasures(Measures):
    """The forecasts are of the `entrants`, and `data` has a row for each of their contests."""

    whole = "first"  # the one outcome that has a chance

    def __init__(self, forecasts: Mapping[str, Forecasts], entrants: Comparisons) -> None:
        assert entrants.contests is not None
        self.entrants, self.contests = entrants, entrants.contests
        # Each entrant's share of the first place. If only a worst is known, the others share.
        place, worst = self.contests.place, self.contests.worst
        rank = np.where(np.isfinite(place), place, np.finfo(float).max)
        self._won = self._first_by(rank if worst is None else np.where(worst, np.inf, rank))
        super().__init__(forecasts, replace(entrants, contests=None)[self.contests.leading])
        self._ended_in = {}

    def _first_by(self, rank: Floats) -> Floats:
        return self.contests._replace(place=rank).points([1])

    def _mark(self, chances: Floats, calls: Ints) -> Marks:
        (first, eta), contest, has_won = chances.T, self.contests.contest, self._won > 0
        true_chance = sum_by(contest, first * has_won)
        losses = {
            "log_loss": contest_losses(self.contests, eta),
            "winner_loss": -np.log(np.maximum(true_chance, 1e-300)),
        }
        # Joint favourites share the call, so order cannot help.
        hits = sum_by(contest, self._first_by(-first.round(9)) * has_won)
        return Marks(losses, hits, true_chance)

    def about_chance(self) -> str:
        """A note on what no knowledge at all would score."""
        loss = self._mean(contest_losses(self.contests, np.zeros(len(self.entrants))))
        return f"Equal strengths would have a log loss of {loss:.4f}."

    def _bins(self, chances: Floats) -> Iterator[tuple[object, ...]]:
        weights = self._weights[self.contests.contest]
        return calibration_bins(self.whole, chances[:, 0], self._won, weights, len(weights))

    def rows(self) -> pd.DataFrame:
        """One row for each model and entrant."""
        entrants = self.entrants.to_frame()
        entrants = entrants.filter(["time", "contest", "item", "place", "worst", "count"])
        return pd.concat(
            entrants.assign(model=name, first=chances[:, 0], eta=chances[:, 1])
            for name, (chances, _) in self.forecasts.items()
        )


def contest_losses(contests: Contests, eta: Floats) -> Floats:
    """Minus the log-likelihood of each contest, at its entrants' strengths."""
    source, observed = in_stages(contests, np.arange(len(eta)))
    strengths = eta[source, None]
    strengths[len(eta) :] *= -1
    _, log_odds = Chain.at(observed[:, 0].astype(np.int8), strengths, None)
    return sum_by(contests.contest[source], PlackettLuce(2).derivatives(observed, log_odds).loss)
