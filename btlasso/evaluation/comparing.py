"""Comparing forecasters on the same splits."""

from collections.abc import Mapping
from itertools import chain

import numpy as np

from ..data import Comparisons, row_counts
from ..data.covariates import check_covariates
from ..data.groupings import with_groupings
from ..data.usable import check_data
from ..errors import DataError, ModelError, Option, check_choice, counted, listing
from .backtest import Backtest, Job
from .contests import ContestMeasures
from .forecasters import Forecaster, Forecasts, check_forecaster, check_takes_contests
from .measures import Measures, best_model
from .odds import Odds
from .scoreboard import Scoreboard
from .splits import Folds, Rolling, check_splits
from .stack import Stack, pool_forward


def compare(
    models: Mapping[str, Forecaster],
    data: Comparisons,
    splits: Folds | Rolling | None = None,
    *,
    baseline: str | None = None,
    n_jobs: int | None = 1,
    progress: bool = True,
) -> Scoreboard:
    """Score forecasts of win, draw and loss out of sample, on the rows that all models predict.

    Each model is fitted afresh on each split's training rows, from which it also takes its scaling,
    its λ and, for a stack, its weights. A team that is not in them counts as an average one.
    Rankings and choices are held out whole, and scored by their log-likelihood.

    Parameters
    ----------
    models : names and unfitted models: `Model`, `GoalModel`, `Odds` or `Stack`. A penalised `Model`
        takes the defaults of `cv`; `Model.tuned` gives it a fixed λ, or other ways to choose one.
    data : the matches.
    splits : `Folds`, by default five, or `Rolling`. A rolling backtest refuses covariates that
        are not marked ``known_before``.
    baseline : the model that the others are measured against. By default it is the bookmaker, or
        without one the model with the lowest log loss.
    n_jobs : the number of joblib workers, or None for all cores. More than one pays off where a
        fit is slow, as with penalised models. The result is the same.
    progress : show a bar on long runs.

    Returns
    -------
    The `Scoreboard`.

    Examples
    --------
    >>> import btlasso as bt
    >>> season, _ = bt.datasets.simulate_league()
    >>> tiers = bt.Model(bt.Order(), bt.Abilities(fuse=True))
    >>> board = bt.compare({"Home": bt.Model(bt.Order()), "Tiers": tiers.tuned(1.0)}, season)
    >>> board.baseline
    'Tiers'
    """
    splits = Folds() if splits is None else splits
    _check(models, data, splits)
    data = with_groupings(data, (name for model in models.values() for name in model.covariates))
    check_choice("baseline", baseline, (None, *models))
    notes = [*data.notes, *_about_hindsight(models, data, splits)]
    backtest = Backtest(data, splits)
    forecasts = _forecast(models, backtest, n_jobs, progress)

    lacking = {
        name: backtest.scored & np.isnan(f.chances).any(axis=1) for name, f in forecasts.items()
    }
    kept = backtest.scored & ~np.any(list(lacking.values()), axis=0)
    gaps = listing(f"{name} lacks {rows.sum():,}" for name, rows in lacking.items() if rows.any())
    if not kept.any():
        raise DataError(f"no row has a forecast from every model: {gaps}; leave a model out")
    if gaps:
        left_out = counted(backtest.scored.sum() - kept.sum(), "held-out row")
        notes.append(f"Left out {left_out} that some model could not forecast: {gaps}.")
    if unplayed := int(np.sum(~data.complete(time=backtest.rolling))):
        notes.append(f"Left out {counted(unplayed, 'row')} with no outcome, or another gap.")

    scored = {name: Forecasts(f.chances[kept], f.calls[kept]) for name, f in forecasts.items()}
    measures = (ContestMeasures if data.contests else Measures)(scored, backtest.held_out[kept])
    if isinstance(measures, ContestMeasures):
        notes.append(measures.about_chance())
    scores, n_obs = measures.scores(), int(row_counts(measures.data).sum())
    if baseline is None:
        bookmakers = (name for name, model in models.items() if isinstance(model, Odds))
        baseline = next(bookmakers, best_model(scores))
    tables = scores, measures.differences(), measures.calibration(), measures.edges(baseline)
    return Scoreboard(splits.describe(data), n_obs, baseline, tuple(notes), *tables, measures)


def _check(models: Mapping[str, Forecaster], data: Comparisons, splits: object) -> None:
    if not (isinstance(models, Mapping) and models and all(isinstance(n, str) for n in models)):
        raise ModelError('models must map names to models, as in {"Poisson": GoalModel()}')
    check_data(data)
    check_splits(splits)
    for name, model in models.items():
        check_forecaster(repr(name), model)
        check_takes_contests(repr(name), model, data)
        check_covariates(model.covariates, with_groupings(data, model.covariates).covariates)


def _about_hindsight(
    models: Mapping[str, Forecaster], data: Comparisons, splits: Folds | Rolling
) -> list[str]:
    """Refuse covariates from after the match in a backtest, and point them out in folds."""
    late = {
        name: [c for c in model.covariates if not data.covariates[c].known_before]
        for name, model in models.items()
    }
    uses = {name: listing(map(repr, names)) for name, names in late.items() if names}
    if uses and isinstance(splits, Rolling):
        raise ModelError(
            "; ".join(f"{name} uses {names}" for name, names in uses.items()),
            ", which may be known only after the match, so a backtest would see the future. If "
            "they are known beforehand, add ",
            Option("known_before", [*dict.fromkeys(chain(*late.values()))]),
            " when reading the data; else use Folds() to explain past results",
        )
    return [
        f"{name} explains results and does not forecast them: it uses {names}, not marked as "
        "known before the match."
        for name, names in uses.items()
    ]


def _forecast(
    models: Mapping[str, Forecaster], backtest: Backtest, n_jobs: int | None, progress: bool
) -> dict[str, Forecasts]:
    """Run each distinct model once.

    A rolling stack learns from its members' forecasts of earlier periods. Folds allow no such
    reuse, because the forecasts of one fold were trained on the others.
    """
    jobs: dict[int, Job] = {}
    pooled: dict[str, Stack] = {}
    for name, model in models.items():
        if isinstance(model, Stack) and model.splits is None:
            if backtest.rolling:
                pooled[name] = model
                jobs |= {id(member): Job(name, member, warm_up=True) for member in model.members}
                continue
            jobs[id(model)] = Job(name, Stack(*model.members, splits=Folds(within=None)))
        jobs.setdefault(id(model), Job(name, model))
    done = dict(zip(jobs, backtest.run(list(jobs.values()), n_jobs, progress), strict=True))
    return {
        name: pool_forward(backtest, [done[id(member)] for member in pooled[name].members])
        if name in pooled
        else done[id(model)]
        for name, model in models.items()
    }
