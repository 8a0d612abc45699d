"""Scoring a grid of λ on held-out folds, and choosing from it."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..solvers.families import BINARY, Family
from ..solvers.problem import Rows
from .sample import Resample
from .scores import METRICS

RULES = ("min", "1se")
_ROWS_AT_ONCE = 4096


class FoldScore(NamedTuple):
    """One fold's summed score at each λ, and its held-out weight."""

    score: Floats
    weight: float


def score_fold(sample: Resample, fold: int, lambdas: Floats, metric: str) -> FoldScore:
    """Fit without a fold, at λ scaled to the training weight, and score the fold."""
    held_out = sample.cells.fold == fold
    training, testing = sample.weight(~held_out), sample.weight(held_out)
    share = training.sum() / (training.sum() + testing.sum())
    beta = sample.design.solve(lambdas * share, training).beta
    rows = sample.design.problem.rows.reweighted(testing)
    score = np.zeros(len(lambdas))
    for low in range(0, len(rows.level), _ROWS_AT_ONCE):
        part = Rows._make(array[low : low + _ROWS_AT_ONCE] for array in rows)
        score += part.weight @ _row_scores(sample.design.problem.family, part, beta, metric)
    return FoldScore(score, float(testing.sum()))


def _row_scores(family: Family, rows: Rows, beta: Floats, metric: str) -> Floats:
    probabilities = family.probabilities(beta[:, : family.n_thresholds], rows.eta(beta.T))
    score, level = METRICS[metric], rows.level[:, None].astype(np.intp)
    if family.kind == BINARY:  # a draw is half a win for each side
        return (score(probabilities, level // 2) + score(probabilities, (level + 1) // 2)) / 2
    return score(probabilities, level)


def pool(folds: list[FoldScore]) -> tuple[Floats, Floats, Floats]:
    """The summed score, the mean score, and that mean's standard error between folds."""
    scores = np.array([fold.score for fold in folds])
    weight = np.array([fold.weight for fold in folds])
    total = scores.sum(axis=0)
    mean = total / weight.sum()
    spread = weight @ (scores / weight[:, None] - mean) ** 2 / weight.sum()
    return total, mean, np.sqrt(spread / (len(folds) - 1))


def choose(mean: Floats, std_error: Floats, rule: str) -> int:
    """The position of the largest λ at the minimum, or within a standard error of it."""
    best = int(mean.argmin())
    # Fits that are equal but for rounding error go to the simpler one.
    allowed = mean[best] * (1 + 1e-9) + (std_error[best] if rule == "1se" else 0.0)
    return int((mean <= allowed).argmax())
