"""The bookmaker as one more forecaster."""

from dataclasses import dataclass
from typing import ClassVar, Literal, get_args

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..choices import Unknown
from ..data import Comparisons, Schema, rows_to_predict
from ..data.usable import check_data
from ..errors import DataError, Option, Phrase, check_choice
from ..report import Section
from ..results.base import Result, Text
from ..results.forecasts.prediction import NewRows
from ..results.text.wording import Wording
from .forecasters import DRAW, OUTCOMES, check_draws_are_ties, outcomes


@dataclass(frozen=True)
class Odds:
    """Forecasts from the data's decimal odds: their inverses, scaled to sum to one.

    Odds on win and loss alone give a draw no chance.

    Examples
    --------
    >>> import btlasso as bt
    >>> match = dict(home=["Ash"], away=["Elm"], x=[1], y=[0], H=[1.9], D=[3.8], A=[3.8])
    >>> data = bt.Comparisons.from_matches(
    ...     match, "home", "away", scores=("x", "y"), odds=("H", "D", "A")
    ... )
    >>> bt.Odds().fit(data).predict(data)
       win  draw  loss
    0  0.5  0.25  0.25
    """

    covariates: ClassVar[tuple[str, ...]] = ()

    def fit(self, data: Comparisons) -> "OddsFit":
        """Remember which columns hold the odds. There is nothing to estimate."""
        check_data(data)
        if _odds(data).shape[1] == 2 and (is_draw := outcomes(data) == DRAW).any():
            raise DataError(
                f"row {data.index[is_draw.argmax()]} is a draw, which odds on win and loss rule "
                "out; leave out the draws, or name the columns for win, draw and loss in ",
                Option("odds"),
            )
        check_draws_are_ties(data)
        return OddsFit(data.schema.keeping())


@dataclass(frozen=True, eq=False, repr=False)
class OddsFit(Result):
    """Reads the odds of new matches as probabilities."""

    schema: Schema
    covariates: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    title = "Bookmaker's odds"

    def __repr__(self) -> str:
        return "<OddsFit>"

    def predict(
        self,
        new: NewRows,
        kind: Literal["outcomes"] = "outcomes",
        unknown: Unknown = "error",
        *,
        neutral: bool | None = None,
    ) -> pd.DataFrame:
        """As `Fit.predict`. Odds know every team and venue, so the options change nothing.

        Returns
        -------
        The columns win, draw and loss, with NaN where a match has no odds.
        """
        check_choice("kind", kind, ("outcomes",))
        check_choice("unknown", unknown, get_args(Unknown))
        data = rows_to_predict(self.schema, new, neutral=False)
        inverse = np.reciprocal(_odds(data))
        if inverse.shape[1] == 2:
            inverse = np.insert(inverse, DRAW, 0, axis=1)
        return pd.DataFrame(inverse / inverse.sum(axis=1, keepdims=True), data.index, OUTCOMES)

    def summary(self, wording: Wording = str) -> Text:
        """What the forecasts are."""
        return Text("Probabilities are the inverse odds, scaled to sum to one.")

    def sections(self, figures: bool = True) -> list[Section]:
        """The report, which has no estimates to show."""
        return [Section("Findings", answer=self.summary())]


def _odds(data: Comparisons) -> Floats:
    if data.odds is None:
        raise DataError(
            "the data has no odds; name the columns of decimal odds on win, any draw, and loss in ",
            Option("odds"),
            Phrase(" when reading it, or leave Odds() out", ", or leave odds out of --models"),
        )
    return data.odds
