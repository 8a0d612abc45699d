"""A forecaster made of others."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..choices import Unknown
from ..data import Comparisons, Schema, row_counts, rows_to_predict
from ..data.groupings import with_groupings
from ..data.usable import check_data, usable_rows
from ..errors import ModelError, check_choice, counted
from ..report import Section
from ..results.base import Result, Text
from ..results.fitted import Fitted
from ..results.forecasts.prediction import NewRows
from ..results.text.wording import Wording, note_lines
from .backtest import Backtest, Job
from .forecasters import (
    OUTCOMES,
    Forecaster,
    Forecasts,
    WithDraws,
    chances,
    check_forecaster,
    check_takes_contests,
    fit_forecaster,
    follows_time,
    outcomes,
)
from .pooling import Pool
from .splits import Folds, Rolling, check_splits

_DEFAULT_PERIODS = 40


class Stack:
    """Pools its members' forecasts, with weights learnt from their out-of-sample forecasts.

    The chance of each outcome is proportional to Π p^weight over the members, with one more factor
    on draws. Weights are at least zero, and a sum above one sharpens timid members.

    Parameters
    ----------
    members : unfitted models, such as `Model`, `Model.tuned`, `GoalModel` and `Odds`.
    splits : how the training data is split to learn the weights. In `compare` the default follows
        the comparison's own splits. Otherwise it is five folds, or if a member drifts or has a
        half-life, a rolling backtest of 40 periods.

    Examples
    --------
    >>> import btlasso as bt
    >>> season, _ = bt.datasets.simulate_league()
    >>> tiers = bt.Model(bt.Order(), bt.Abilities(fuse=True))
    >>> stack = bt.Stack(tiers.tuned(0.5), tiers.tuned(5.0)).fit(season)
    >>> list(stack.predict(season[:1]))
    ['win', 'draw', 'loss']
    """

    def __init__(self, *members: Forecaster, splits: Folds | Rolling | None = None) -> None:
        if not members:
            raise ModelError("a stack needs members, as in Stack(davidson, GoalModel())")
        for member in members:
            check_forecaster("each member of a stack", member)
        if splits is not None:
            check_splits(splits)
        self.members, self.splits = members, splits

    def __repr__(self) -> str:
        splits = [f"splits={self.splits!r}"] if self.splits else []
        return f"Stack({', '.join([*map(repr, self.members), *splits])})"

    @property
    def covariates(self) -> tuple[str, ...]:
        """The covariates that some member needs for a forecast."""
        return tuple(dict.fromkeys(name for member in self.members for name in member.covariates))

    def fit(self, data: Comparisons) -> "StackFit":
        """Learn the weights on splits of the data, and fit each member to all of it.

        Returns
        -------
        The `StackFit`.
        """
        check_data(data)
        check_takes_contests("a stack", self, data)
        data = with_groupings(data, self.covariates)
        fits = tuple(fit_forecaster(member, data) for member in self.members)
        splits = self.splits or self._default_splits(data)
        backtest = Backtest(data, splits)
        jobs = [Job(repr(member), member) for member in self.members]
        forecasts = _side_by_side(backtest.run(jobs, n_jobs=1, progress=False))
        held_out = backtest.held_out
        pool = Pool.learn(forecasts, outcomes(held_out), usable_rows(held_out).weight)
        used = counted(np.isfinite(forecasts).all(axis=(1, 2)).sum(), "forecast")
        method = f"The weights come from {used} out of sample, by {splits.describe(data)}."
        names = tuple(job.name for job in jobs)
        schema = data.schema.keeping(self.covariates)
        return StackFit(names, fits, pool, method, schema, self.covariates)

    def _default_splits(self, data: Comparisons) -> Folds | Rolling:
        if data.time is None or not any(map(follows_time, self.members)):
            return Folds(within=None)
        time = data.time[data.complete(time=True)]
        every = np.ptp(time) / _DEFAULT_PERIODS
        if time.dtype.kind == "M":
            return Rolling(f"{pd.Timedelta(every).days + 1}D")
        return Rolling(float(every) or 1.0)


def pool_forward(backtest: Backtest, members: Sequence[Forecasts]) -> Forecasts:
    """Pool each period of a rolling backtest, with weights from the forecasts of earlier ones."""
    forecasts, pooled = _side_by_side(members), Forecasts.blank(backtest.held_out).chances
    data, number, pool = backtest.held_out, backtest.number, None
    outcome, weights, counts = outcomes(data), data.weights(), row_counts(data)
    for now in np.unique(number[backtest.scored]):
        start, stop = np.searchsorted(number, [now, now + 1])
        # Weights are relative, and not even their mean may come from the future.
        scale = counts[:start].sum() / weights[:start].sum() if start else 1.0
        pool = Pool.learn(forecasts[:start], outcome[:start], scale * weights[:start], pool)
        pooled[start:stop] = pool.apply(forecasts[start:stop])
    return Forecasts(pooled, pooled.argmax(axis=1))


def _side_by_side(members: Sequence[Forecasts]) -> Floats:
    return np.stack([member.chances for member in members], axis=2)


@dataclass(frozen=True, eq=False, repr=False)
class StackFit(Result):
    """What `Stack.fit` gives. `members` holds the fit of each member."""

    names: tuple[str, ...]
    members: tuple[Any, ...]
    pool: Pool
    method: str
    schema: Schema
    covariates: tuple[str, ...]

    def __repr__(self) -> str:
        weights = ", ".join(f"{weight:.2f}" for weight in self.pool.weights)
        return f"<StackFit: {counted(len(self.members), 'member')}, weights {weights}>"

    @property
    def notes(self) -> tuple[str, ...]:
        """The members' notes, each once."""
        return tuple({note: None for fit in self.members for note in getattr(fit, "notes", ())})

    @property
    def _drifts(self) -> bool:
        fits = [fit.fit if isinstance(fit, WithDraws) else fit for fit in self.members]
        specs = [fit.info.encoding.spec for fit in fits if isinstance(fit, Fitted)]
        stacks = [fit for fit in fits if isinstance(fit, StackFit)]
        return any(spec.drifts for spec in specs) or any(stack._drifts for stack in stacks)

    def tidy(self) -> pd.DataFrame:
        """One row a member.

        Returns
        -------
        The columns member and weight.
        """
        return pd.DataFrame({"member": self.names, "weight": self.pool.weights})

    def predict(
        self,
        new: NewRows,
        kind: Literal["outcomes"] = "outcomes",
        unknown: Unknown = "error",
        *,
        neutral: bool | None = None,
    ) -> pd.DataFrame:
        """Pool the members' forecasts. The arguments are those of `Fit.predict`.

        Returns
        -------
        The columns win, draw and loss, with NaN where a member has no forecast.
        """
        check_choice("kind", kind, ("outcomes",))
        data = rows_to_predict(
            self.schema, new, self.covariates, neutral=neutral, time=self._drifts
        )
        forecasts = np.stack([chances(fit, data, unknown) for fit in self.members], axis=2)
        return pd.DataFrame(self.pool.apply(forecasts), data.index, OUTCOMES)

    def summary(self, wording: Wording = str) -> Text:
        """The weights and how they were learnt, to read."""
        rows = [f"{w:6.3f}  {name}" for name, w in zip(self.names, self.pool.weights, strict=True)]
        lines = [self.title, *self._findings, "", "Weight  Member", *rows]
        return Text("\n".join(lines + note_lines(self.notes, wording)))

    @property
    def _findings(self) -> list[str]:
        factor = np.exp(self.pool.draw_offset)
        return [self.method, f"The odds of a draw are then multiplied by {factor:.2f}."]

    @property
    def title(self) -> str:
        """The heading of the report."""
        return f"Stack of {counted(len(self.members), 'forecaster')}"

    def sections(self, figures: bool = True) -> list[Section]:
        """The weights, for the report."""
        weights = self.pool.weights
        answer = (
            f"Member {weights.argmax() + 1} has the most weight, {weights.max():.2f} of a total "
            f"of {weights.sum():.2f}."
        )
        lists = {"Notes": self.notes}
        return [Section("Findings", self._findings, [self.tidy()], answer=answer, lists=lists)]
