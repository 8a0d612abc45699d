"""Fitting any kind of model so that it forecasts win, draw and loss."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..choices import Unknown
from ..data import Comparisons
from ..data.outcomes import THREE_LEVELS
from ..data.usable import usable_rows
from ..errors import DataError, ModelError, Option
from ..fitting.grid import Grid
from ..goal_model import GoalModel
from ..model import Model, Tuned
from ..results.fit import Fit
from ..results.forecasts.prediction import NewRows

OUTCOMES = list(THREE_LEVELS)
DRAW = OUTCOMES.index("draw")
# At 2, the weaker side of a lopsided match would have no chance of winning.
_LARGEST_DRAW_FACTOR = 1.9


class Forecaster(Protocol):
    """A `Model`, tuned or not, a `GoalModel`, `Odds`, a `Stack`, or your own class like those."""

    @property
    def covariates(self) -> tuple[str, ...]:
        """The covariates that a forecast needs."""

    def fit(self, data: Comparisons) -> Any:
        """Something whose ``predict(new, kind="outcomes", unknown="average")`` is a frame."""


class Forecasts(NamedTuple):
    """One model's forecasts of the held-out rows, with NaN where it made none."""

    chances: Floats  # win, draw and loss; for an entrant, the chance of coming first, and η
    calls: Ints

    @classmethod
    def blank(cls, data: Comparisons) -> "Forecasts":
        """No forecasts of these rows."""
        chances = np.full((len(data), 2 if data.contests else 3), np.nan)
        return cls(chances, np.zeros(len(data), int))


def check_forecaster(name: str, model: object) -> None:
    """Refuse what cannot be refitted on each split, such as a finished fit or a class."""
    if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "covariates")):
        raise ModelError(
            f"{name} must be an unfitted model, such as Model(...), GoalModel(), Odds() or "
            f"Stack(...), not {model!r}"
        )
    tuned = model.tuned() if isinstance(model, Model) else model
    if not isinstance(tuned, Tuned) or not tuned.spec.penalised or tuned.lam is not None:
        return
    if tuned.spec.norm == "l2" and isinstance(tuned.lambdas, Grid | None):
        raise ModelError(
            f"{name} has norm='l2', which has no λ_max to start a grid from; list the values to "
            "choose among, as in Model(...).tuned(lambdas=[100, 10, 1])"
        )


def outcomes(data: Comparisons) -> Ints:
    """Each row's position in `OUTCOMES`. Graded levels are merged."""
    return np.sign(2 * data.outcome - (len(data.levels) - 1)) + DRAW


def check_draws_are_ties(data: Comparisons) -> None:
    """Refuse margins that count a narrow win as a draw, which goals and odds do not forecast."""
    if data.margin is None:
        return
    lead = np.round(data.margin, 10)
    if (is_narrow_win := (outcomes(data) == DRAW) & (np.abs(lead) > 0)).any():
        row = is_narrow_win.argmax()
        result = f"a margin of {lead[row]:g}"
        if data.scores is not None:
            result = "{:g}-{:g}".format(*data.scores[row])
        raise DataError(
            f"the data counts {result} (row {data.index[row]}) as a draw, but normal models, goal "
            "models and odds forecast level scores; read it without ",
            Option("margins"),
        )


def follows_time(model: Forecaster) -> bool:
    """Whether a model weighs the past by its age, so that random folds would misjudge it."""
    if isinstance(model, Model | Tuned | GoalModel):
        return model.spec.drifts or model.spec.half_life is not None
    members = getattr(model, "members", ())
    return bool(getattr(model, "half_life", None)) or any(map(follows_time, members))


def fit_forecaster(model: Forecaster, data: Comparisons, last: Any = None) -> Any:
    """Fit a model on these rows alone, from which a penalised one also chooses its λ.

    Its `last` fit, to the rows up to an earlier time, only serves as a start.
    """
    model = model.tuned() if isinstance(model, Model) else model
    last = last.fit if isinstance(last, WithDraws) else last
    if isinstance(model, GoalModel):
        check_draws_are_ties(data)
        return model.fit(data, start=last)
    if not isinstance(model, Tuned):
        return model.fit(data)
    if model.spec.family == "normal":
        check_draws_are_ties(data)
    fit = model.fit(data, start=last)
    return WithDraws.of(fit, data, model.model) if model.spec.family == "binary" else fit


def chances(fit: Any, new: Comparisons, unknown: Unknown = "average") -> Floats:
    """A fit's probabilities of `OUTCOMES`."""
    table = fit.predict(new, kind="outcomes", unknown=unknown)
    # Selecting columns in pandas takes half as long as a week's forecasts do.
    return (table if table.columns.tolist() == OUTCOMES else table[OUTCOMES]).to_numpy(float)


def forecast(fit: Any, new: Comparisons) -> Forecasts:
    """A fit's chances, and the outcome that it names for each match: as a rule, the likeliest."""
    if new.contests:
        found = np.hstack([fit.predict(new, kind, "average") for kind in ("first", "eta")])
    else:
        found = chances(fit, new)
    return Forecasts(
        found, fit.calls(found) if isinstance(fit, WithDraws) else found.argmax(axis=1)
    )


def check_takes_contests(name: str, model: object, data: Comparisons) -> None:
    """Refuse a forecaster of win, draw and loss for rankings and choices."""
    if data.contests and not isinstance(model, Model | Tuned):
        raise ModelError(
            f"{name} forecasts win, draw and loss, which rankings and choices do not have; "
            "compare plain or tuned Models on them"
        )


@dataclass(frozen=True, eq=False)
class WithDraws:
    """A plain Bradley-Terry fit, given draws at the rate of its training matches.

    Its p counts a draw as half a win, so a draw with chance c·p(1 − p) takes half from each side.
    """

    fit: Fit
    draw_factor: float  # c
    closeness: float  # it calls a draw where P(win) and P(loss) differ by less

    @classmethod
    def of(cls, fit: Fit, data: Comparisons, model: Model) -> "WithDraws | Fit":
        """Add the draws of `data` to the fit. Data without draws leaves it as it is."""
        usable = usable_rows(data, model.covariates, half_life=model.half_life)
        data, weights = usable.data, usable.weight
        rate = np.average(outcomes(data) == DRAW, weights=weights)
        if not rate:
            return fit
        win = chances(fit, data)[:, 0]
        draw_factor = rate / np.average(win * (1 - win), weights=weights)
        closeness = np.quantile(abs(2 * win - 1), rate, method="inverted_cdf", weights=weights)
        return cls(fit, min(float(draw_factor), _LARGEST_DRAW_FACTOR), float(closeness))

    @property
    def notes(self) -> tuple[str, ...]:
        """The notes of the fit."""
        return self.fit.notes

    def predict(self, new: NewRows, kind: Literal["outcomes"], unknown: Unknown) -> pd.DataFrame:
        """Win, draw and loss."""
        plain = self.fit.predict(new, kind=kind, unknown=unknown)
        draw = self.draw_factor * plain["win"] * plain["loss"]
        return plain + np.outer(draw, [-0.5, 1, -0.5])

    def calls(self, forecasts: Floats) -> Ints:
        """The favourite, or a draw in the closest matches."""
        lead = forecasts[:, 0] - forecasts[:, 2]
        return np.where(abs(lead) <= self.closeness + 1e-12, DRAW, np.where(lead > 0, 0, 2))
