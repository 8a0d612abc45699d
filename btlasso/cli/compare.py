"""``btlasso compare``: score several models' forecasts on the same held-out matches."""

from dataclasses import replace
from typing import Any

import numpy as np

import btlasso as bt

from ..evaluation.forecasters import Forecaster
from .files import report_files
from .finishing import finish
from .flags import Flags, UsageError
from .models import abilities
from .order import choose_order, with_order
from .outputs import REPORT, OutputFolder
from .parser.models import FAMILIES, GOAL_MODELS
from .parser.values import COMPARISON
from .reading import read_data

# Where a model is not called after its family, as Dixon-Coles is.
_NAMES = {
    "binary": "Bradley-Terry",
    "cumulative": "Ordinal",
    "bivariate": "Bivariate Poisson",
    "normal": "Normal margin",
    "normal_scores": "Normal scores",
}
_MOST_GOALS = 50  # of one side in one match; higher scores are points, not goals
_HINDSIGHT = "Folds train on later matches too. To forecast from the past alone, use --rolling."


def run(flags: Flags) -> None:
    """Compare, write the files, and print the scores."""
    OutputFolder(flags).check(["scores.csv", "forecasts.csv", COMPARISON, REPORT])
    splits = _splits(flags)
    data, notes = read_data(flags)
    order, about_order = choose_order(flags, data)
    notes += about_order
    data = with_order(data, order)
    if data.time is not None and isinstance(splits, bt.Folds):
        notes.append(_HINDSIGHT)
    board = bt.compare(_models(flags, data), data, splits, **flags.given("n_jobs"))
    tables = {"scores": board.tidy(), "forecasts": board.forecasts()}
    finish(flags, [board], tables, notes, report_files(board, board.sections(), notes, COMPARISON))


def _splits(flags: Flags) -> bt.Folds | bt.Rolling:
    if flags.rolling is not None:
        flags.refuse(["folds", "seed"], "with --rolling")
        return bt.Rolling(flags.rolling, flags.start)
    flags.refuse(["start"], "without --rolling")
    return bt.Folds(*flags.given("folds").values(), **flags.given("seed"))


def _models(flags: Flags, data: bt.Comparisons) -> dict[str, Forecaster]:
    if data.contests:
        return _of_contests(flags, data)
    wanted: list[Any] = flags.models or _suited(data, flags.link)
    families = [name for name in wanted if name in FAMILIES]
    if all(family in GOAL_MODELS for family in families):
        flags.refuse(["abilities", "link"], "without a paired model, such as --models binary")
    names = {family: _NAMES.get(family, family.title().replace("_", "-")) for family in families}
    if flags.link == "probit":
        names["binary"] = "Thurstone"
    terms = [bt.Order(), *abilities(flags)] if data.ordered else abilities(flags)
    goal_options = flags.given("half_life", "drift", "pairing")
    models: dict[str, Forecaster] = {
        names[family]: bt.GoalModel(GOAL_MODELS[family], **goal_options)
        if family in GOAL_MODELS
        else bt.Model(*terms, family=family, **flags.given("half_life", "link"))
        for family in families
    }
    if "stack" in wanted:
        if len(models) < 2:
            raise UsageError("a stack needs two models, as in --models davidson poisson stack")
        models["Stack"] = bt.Stack(*models.values())
    if "odds" in wanted:
        models["Odds"] = bt.Odds()
    return models


def _of_contests(flags: Flags, data: bt.Comparisons) -> dict[str, Forecaster]:
    """The model that the flags describe, beside the same without each thing that it adds."""
    flags.refuse(["models", "link"], "with rankings or choices, which have one likelihood")
    order, decay = [bt.Order()] if data.ordered else [], flags.given("half_life")
    terms = abilities(flags)
    models: dict[str, Forecaster] = {"Plackett-Luce": bt.Model(*order, *terms, **decay)}
    if order and terms:
        models["Without position"] = bt.Model(*terms, **decay)
    if decay or flags.drift:
        models["Without time"] = bt.Model(*order, *(replace(t, drift=False) for t in terms))
    return models


def _suited(data: bt.Comparisons, link: str | None) -> list[str]:
    """The default models that the data can support. Basketball points, say, are not goals."""
    scores = np.empty(0) if data.scores is None else data.scores[~np.isnan(data.scores)]
    has_goals = scores.size and np.isin(scores, range(_MOST_GOALS + 1)).all()
    by_size = ["poisson", "dixon_coles"] if has_goals and not data.slots.are_lineups else []
    is_margin = data.margin is not None and data.scores is None
    is_in_points = is_margin or scores.max(initial=0) > _MOST_GOALS
    if is_in_points and len(data.levels) == 3 and not link:
        by_size = ["normal"]
    with_draws = "cumulative" if link == "probit" else "davidson"
    return ["binary", with_draws, *by_size, *([] if data.odds is None else ["odds"])]
