"""Out-of-sample forecasts of several models on the same splits."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ..arrays import combined
from ..data import Comparisons
from ..errors import BTLassoError
from ..io.names import Coded
from ..parallel import run_tasks
from .forecasters import Forecaster, Forecasts, fit_forecaster, forecast
from .splits import Folds, Part, Rolling, Split

# A backtest is cut into runs of periods, and within a run each fit starts from the one before.
# Since the length of a run is fixed, the result does not depend on the number of workers.
_PERIODS_IN_A_RUN = 10


class Job(NamedTuple):
    """A model to run on the splits. `warm_up` adds the unscored ones."""

    name: str
    model: Forecaster
    warm_up: bool = False


class Backtest:
    """Some data in its splits. `held_out` has the test rows of all, one split after another."""

    def __init__(self, data: Comparisons, plan: Folds | Rolling) -> None:
        self.data, self.splits, self.rolling = data, plan.split(data), isinstance(plan, Rolling)
        rows, counts = zip(*(split.test for split in self.splits), strict=True)
        count = None if counts[0] is None else np.concatenate(counts)
        self.held_out = Part(np.concatenate(rows), count).of(data)
        # For each held-out row: its split, and whether it counts.
        self.number = np.repeat(range(len(rows)), [*map(len, rows)])
        self.scored = np.array([split.scored for split in self.splits])[self.number]
        if count is not None and (contests := self.held_out.contests):
            # The copies of a counted contest may lie in several folds, and must not merge.
            apart = contests._replace(contest=combined([contests.contest, self.number]))
            names = np.empty(apart.contest.max() + 1, object)
            names[apart.contest] = Coded(contests.contest, contests.names).decoded()
            self.held_out = replace(self.held_out, contests=apart._replace(names=names.tolist()))

    def run(self, jobs: Sequence[Job], n_jobs: int | None, progress: bool) -> list[Forecasts]:
        """Each job's forecasts of `held_out`."""
        step = _PERIODS_IN_A_RUN if self.rolling else 1
        runs = [self.splits[low : low + step] for low in range(0, len(self.splits), step)]
        work = partial(_forecast_run, self.data, jobs)
        results = run_tasks(work, runs, n_jobs=n_jobs, progress=progress, label="Splits")
        by_job = zip(*chain.from_iterable(results), strict=True)
        return [self._joined(job, parts) for job, parts in zip(jobs, by_job, strict=True)]

    def _joined(self, job: Job, parts: Sequence[Forecasts | BTLassoError]) -> Forecasts:
        """A model may fail only at the start of a rolling backtest, while the past is too thin."""
        joined, has_begun = [], not self.rolling
        for split, part in zip(self.splits, parts, strict=True):
            if isinstance(part, Forecasts):
                has_begun |= split.scored
                joined.append(part)
            elif has_begun or split is self.splits[-1]:
                raise type(part)(f"{job.name}: ", part.message) from None
            else:
                joined.append(Forecasts.blank(split.test.of(self.data)))
        return Forecasts(*map(np.concatenate, zip(*joined, strict=True)))


def _forecast_run(
    data: Comparisons, jobs: Sequence[Job], splits: Sequence[Split]
) -> list[list[Forecasts | BTLassoError]]:
    """Each job's forecasts of each split, or why it could make none."""
    fits: list[Any] = [None] * len(jobs)  # each job's last fit, from which its next one starts
    results: list[list[Forecasts | BTLassoError]] = []
    for split in splits:
        train, test = split.train.of(data), split.test.of(data)
        results.append([Forecasts.blank(test)] * len(jobs))
        for at, job in enumerate(jobs):
            if split.scored or job.warm_up:
                try:
                    fits[at] = fit_forecaster(job.model, train, fits[at])
                    results[-1][at] = forecast(fits[at], test)
                except BTLassoError as error:
                    results[-1][at] = error
    return results
