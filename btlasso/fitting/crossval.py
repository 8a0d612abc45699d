"""Scoring a grid of λ on held-out folds, and choosing from it."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np

from .. import defaults
from ..arrays import Floats
from ..choices import Metric, Rule
from ..design.design import Design
from ..errors import Message, ModelError, Option
from ..families import PairedFamily
from ..inference.approximation import Approximation
from ..inference.newton import evaluate
from ..parallel import run_tasks
from ..problem.penalty import Penalty
from ..problem.scales import scaled_chances
from ..problem.smooth import SmoothProblem
from ..solvers.solution import Solution
from .fused import FusedModel
from .sample import Sample
from .scores import METRICS
from .smooth import Start, fit_tied

_ROWS_AT_ONCE = 4096


class FoldScore(NamedTuple):
    """One fold's summed score at each λ, and its held-out weight."""

    score: Floats
    weight: float


class Scores(NamedTuple):
    """At each λ: the summed score, the mean score, and that mean's standard error between folds."""

    score: Floats
    mean: Floats
    std_error: Floats

    @classmethod
    def of(cls, folds: list[FoldScore]) -> "Scores":
        """The folds' scores together."""
        scores = np.array([fold.score for fold in folds])
        weight = np.array([fold.weight for fold in folds])
        total = scores.sum(axis=0)
        mean = total / weight.sum()
        spread = weight @ (scores / weight[:, None] - mean) ** 2 / weight.sum()
        return cls(total, mean, np.sqrt(spread / (len(folds) - 1)))

    def choose(self, rule: Rule) -> int:
        """The position of the largest λ at the minimum, or within a standard error of it."""
        best = int(self.mean.argmin())
        # Fits that are equal but for rounding error go to the simpler one.
        allowed = self.mean[best] * (1 + 1e-9) + (self.std_error[best] if rule == "1se" else 0.0)
        return int((self.mean <= allowed).argmax())


def metric_for(design: Design, metric: Metric | None) -> Metric:
    """The score of the held-out rows, which the family must have."""
    family = design.encoding.family
    if metric and metric not in family.metrics:
        raise ModelError(
            f"the {family.title} has no such score; leave out ", Option("metric", metric)
        )
    return metric or family.metrics[0]


def cross_validate(
    model: FusedModel, sample: Sample, lambdas: Floats, metric: Metric, **workers: Any
) -> tuple[Solution | None, Scores]:
    """The path of all the data and the folds' scores, side by side on `run_tasks`'s `workers`."""
    work = partial(_path_or_fold, model, sample, lambdas, metric)
    workers |= {"label": "Cross-validation", "most_at_once": model.design.most_at_once}
    path, *folds = run_tasks(work, [None, *sample.folds()], **workers)
    return path, Scores.of(folds)


def _path_or_fold(
    model: FusedModel, sample: Sample, lambdas: Floats, metric: Metric, fold: int | None
) -> Any:
    return model.path(lambdas) if fold is None else score_fold(model, sample, lambdas, metric, fold)


def fit_unpenalised(model: FusedModel, weight: Floats) -> Approximation:
    """The fit of a model without a penalty under new row weights, at the data's own spreads."""
    beta, tie = model.design.starting(weight, model.base.fit.beta, model.design.tie)
    return fit_tied(model.design, tie, weight, Start(beta, model.spreads.variance), learn=False)


def score_fold(
    model: FusedModel,
    sample: Sample,
    lambdas: Floats,
    metric: Metric,
    fold: int,
    penalty: Penalty | None = None,
) -> FoldScore:
    """Fit without a fold, at λ scaled to the training weight, and score the fold."""
    is_training, is_tested = sample.training(fold), sample.fold == fold
    training, testing = sample.weight(is_training), sample.weight(is_tested)
    if model.design.penalised:
        share = sample.total(is_training) / sample.total()
        beta = model.solve(lambdas * share, training, penalty=penalty).beta
    else:
        beta = model.design.shown(fit_unpenalised(model, training).beta)[None]
    score = _summed_scores(model.design.problem.reweighted(testing), beta, metric)
    return FoldScore(np.broadcast_to(score, len(lambdas)), sample.total(is_tested))


def scores_until_worse(
    model: FusedModel, sample: Sample, lambdas: Floats, metric: Metric, expected: float
) -> Scores:
    """The scores down the grid, without its costly lower half if the best is clearly above it.

    Stopping halfway has a cost too, so it is tried only if the best is `expected` up there.
    """
    penalties = {
        f: model.adaptive_penalty_for(sample.weight(sample.training(f))) for f in sample.folds()
    }

    def scores(part: Floats) -> Scores:
        return Scores.of([score_fold(model, sample, part, metric, *f) for f in penalties.items()])

    upper, lower = np.array_split(lambdas, 2)
    is_convex = model.problem.sums is None  # otherwise a path must be followed whole
    if expected <= upper[-1] or not is_convex:
        return scores(lambdas)
    found = scores(upper)
    best = found.mean.argmin()
    if found.mean[-1] - found.mean[best] > defaults.CLEARLY_WORSE * found.std_error[best]:
        return found
    return Scores._make(np.hstack([found, scores(lower)]))


def _summed_scores(tested: SmoothProblem, beta: Floats, metric: Metric) -> Floats:
    """The score of all rows, for each row of `beta`."""
    if not tested.family.has_kernels:
        return np.array([2 * evaluate(tested, each).loss for each in beta])
    family, level = cast(PairedFamily, tested.family), tested.observed.astype(np.intp)
    thresholds, score = beta[:, : family.n_thresholds], np.zeros(len(beta))
    measure = METRICS[metric]
    for low in range(0, len(level), _ROWS_AT_ONCE):
        rows = np.arange(low, min(low + _ROWS_AT_ONCE, len(level)))
        part, own = tested.take(rows, tested.weight[rows]), level[rows]
        sums = np.stack([part.row_sums(each) for each in beta], axis=1)
        if tested.sums is None:
            chances = family.probabilities(thresholds, sums[..., 0])
        else:
            chances = scaled_chances(family, thresholds, sums)
        halves = [own // 2, (own + 1) // 2] if family.splits_draws else [own]
        score += part.weight @ sum(measure(chances, half) for half in halves) / len(halves)
    return score


def about_edges(lambdas: Floats, chosen: int, lambda_max: Callable[[], float]) -> list[str]:
    """A note if the chosen λ lies on the edge of its grid."""
    lam = lambdas[chosen]
    if len(lambdas) == 1 or lam == 0 or 0 < chosen < len(lambdas) - 1:
        return []
    edge = f"The chosen λ = {lam:.4g} lies on the {'lower' if chosen else 'upper'} edge of the grid"
    if chosen:
        lower = Option("min_lambda", 0, python="lambdas=Grid(minimum=0)")
        return [Message(f"{edge}, so a smaller one may be better; try ", lower, ".")]
    fused = "everything penalised is fused or zero"
    return [f"{edge}: {fused if lam >= lambda_max() else 'a larger one may be better'}."]
