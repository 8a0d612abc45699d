"""``btlasso compare``: score several models' forecasts on the same held-out matches."""

from argparse import Namespace
from typing import Any

import numpy as np

import btlasso as bt

from .files import report_files, table_file
from .flags import UsageError, given, refuse
from .models import has_order
from .outputs import COMPARISON, REPORT, OutputFolder
from .parser import GOAL_FAMILIES
from .reading import read_data

_NAMES = {
    "binary": "Bradley-Terry",
    "cumulative": "Ordinal",
    "davidson": "Davidson",
    "poisson": "Poisson",
    "bivariate": "Bivariate Poisson",
    "dixon_coles": "Dixon-Coles",
}
_MOST_GOALS = 50  # of one side in one match; higher scores are points, not goals
_SCORES, _FORECASTS = "scores.csv", "forecasts.csv"
_HINDSIGHT = (
    "Note: folds train on later matches too. To forecast from the past alone, use --rolling."
)


def run(arguments: Namespace) -> str:
    """Compare, write the files, and return what to print."""
    folder = OutputFolder(arguments.out, arguments.force)
    folder.check([_SCORES, _FORECASTS, COMPARISON, REPORT])
    splits = _splits(arguments)
    data = read_data(arguments)
    board = bt.compare(_models(arguments, data), data, splits, **given(arguments, ["n_jobs"]))
    files = {
        _SCORES: table_file(board.tidy()),
        _FORECASTS: table_file(board.forecasts()),
        COMPARISON: board.save,
    }
    written = folder.write(files | report_files(board.title, board.sections()))
    notes = [_HINDSIGHT] if data.time is not None and isinstance(splits, bt.Folds) else []
    return "\n\n".join([board.summary(), *notes, written])


def _splits(arguments: Namespace) -> bt.Folds | bt.Rolling:
    if arguments.rolling is not None:
        refuse(arguments, ["folds", "seed"], "with --rolling")
        return bt.Rolling(arguments.rolling, arguments.start)
    refuse(arguments, ["start"], "without --rolling")
    count = [] if arguments.folds is None else [arguments.folds]
    return bt.Folds(*count, **given(arguments, ["seed"]))


def _models(arguments: Namespace, data: bt.Comparisons) -> dict[str, Any]:
    wanted, decay = arguments.models or _suited(data), given(arguments, ["half_life"])
    terms = [bt.Order(), bt.Abilities()] if has_order(data) else [bt.Abilities()]
    models: dict[str, Any] = {
        _NAMES[family]: bt.GoalModel(family, **decay)
        if family in GOAL_FAMILIES
        else bt.Model(*terms, family=family, **decay)
        for family in wanted
        if family in _NAMES
    }
    if "stack" in wanted:
        if len(models) < 2:
            raise UsageError("a stack needs two models, as in --models davidson poisson stack")
        models["Stack"] = bt.Stack(*models.values())
    if "odds" in wanted:
        models["Odds"] = bt.Odds()
    return models


def _suited(data: bt.Comparisons) -> list[str]:
    """The default models that the data can support. Basketball points, say, are not goals."""
    scores = np.empty(0) if data.scores is None else data.scores[~np.isnan(data.scores)]
    has_goals = scores.size and np.isin(scores, range(_MOST_GOALS + 1)).all()
    goal_models = ["poisson", "dixon_coles"] if has_goals else []
    return ["binary", "davidson", *goal_models, *([] if data.odds is None else ["odds"])]
