"""The sandwich of a large problem, as a factor on each variance under the model.

It follows one estimate at a time, along the *direction* in which the variables move with it. There
each group's score is raised by the group's leverage, as in `sandwich.py`.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array

from ..arrays import Floats
from ..problem.smooth import as_sparse
from .approximation import Approximation
from .itemwise import ItemwiseHessian
from .sandwich import (
    MOST_DOF,
    WHOLE,
    Units,
    are_habits,
    as_dof,
    inverse_dof,
    row_leverages,
)


class Effects(NamedTuple):
    """What the units make of some variances under the model."""

    of_score: Floats
    of_estimate: Floats  # nearer to 1, since the prior's part stays as it is
    dof: Floats


class DesignEffects:
    """Those of a fit."""

    def __init__(self, fit: Approximation, units: Units) -> None:
        self.fit, self.units = fit, units
        self.is_habit = are_habits(fit.problem, units)

    def by_variable(self) -> Effects:
        """Those of each variable with all other items held. A walk has those of its level."""
        problem, every = self.fit.problem, np.arange(self.fit.problem.size)
        blocks = ItemwiseHessian(problem, self.fit.point.curvature, self.fit.precision)
        is_leader = ~np.isin(every, problem.prior.one[problem.steps])
        direction = is_leader.cumsum() - 1
        of_constants = blocks.covariance @ diags_array(1.0 - problem.is_knot)
        directions = (of_constants + diags_array(1.0 * problem.is_knot)) @ csr_array(
            (np.ones(problem.size), (every, direction))
        )
        variance = of_constants.diagonal()[is_leader]
        # In parts, as each row has a share in the direction of every effect of its items.
        parts = np.array_split(np.arange(len(variance)), max(blocks.layout.constants.shape[1], 1))
        found = [self._along(*self._by_row(directions[:, part]), variance[part]) for part in parts]
        of_score, of_estimate, dof = np.hstack(found)[:, direction]
        of_score[self.is_habit] = of_estimate[self.is_habit] = 1.0
        dof[self.is_habit] = MOST_DOF
        # Much of the doubt about one date is in the walk, which quiet rows do nothing to lessen.
        return Effects(of_score, np.maximum(of_estimate, problem.is_knot), dof)

    def of_variable(self, j: int, covariance: Floats) -> Effects:
        """Those of one variable, from its whole `covariance` with each other."""
        problem, point = self.fit.problem, self.fit.point
        moves = problem.eta(covariance)
        scores = np.einsum("ik,ik->i", point.slope, moves)[:, None]
        information = np.abs(np.einsum("ik,ikl,il->i", moves, point.curvature, moves))[:, None]
        found = self._along(csr_array(scores), csr_array(information), covariance[[j]])
        # A judge's own habits absorb more of a sum over all its rows than the leverages show.
        return found._replace(of_estimate=np.maximum(found.of_estimate, 1))

    @cached_property
    def _by_group(self) -> list[tuple[int, csr_array]]:
        return [(sign, self.units.by_group(group)) for sign, group in self.units.overlaps]

    @cached_property
    def _leverages(self) -> Floats:
        return row_leverages(self.fit).clip(0, 1)

    def _by_row(self, directions: csr_array) -> tuple[csr_array, csr_array]:
        """Each row's score and information along some directions, as (row, direction)."""
        problem, point = self.fit.problem, self.fit.point
        scores = problem.row_scores(point.slope) @ directions
        curvature, information = problem.own_curvature(point.curvature), csr_array(scores.shape)
        for k in np.unique(problem.predictor).tolist():
            entries = problem.value * curvature[:, k, problem.predictor]
            slopes = as_sparse(problem.column, entries, problem.size) @ directions
            information += (problem.matrix(k) @ directions) * slopes
        return scores, abs(information)

    def _along(self, scores: csr_array, information: csr_array, variance: Floats) -> Effects:
        """The effects on a `variance` under the model. What the rows leave of it is the prior's."""
        units, leverages = self.units, []
        of_rows = units.by_row(1) @ information + 1e-300
        variance = np.maximum(variance, of_rows)
        # What the fit absorbs of each row is taken from the model.
        seen = units.by_row(2) * self._leverages @ information
        if units.groupings:  # but for the estimate's own part, which raising brings back
            seen = np.maximum(seen - units.by_row(2) @ information**2 / variance, 0)
        else:
            seen += units.by_row(2) @ scores**2
        for sign, weight in self._by_group:
            leverage = csr_array(weight @ information / variance)
            whole = leverage * (leverage > WHOLE)  # these groups get the model's variance
            leverage -= whole
            raising = leverage.copy()
            raising.data = 1 / (1 - raising.data)
            raised = (weight @ scores) ** 2 * raising
            seen += sign * (raised.sum(axis=0) + whole.sum(axis=0) * variance)
            leverages.append((leverage, leverage * raising))
        seen, has_rows = np.maximum(seen, 0), of_rows > 1e-200
        of_estimate = np.where(has_rows, 1 + (seen - of_rows) / variance, 1.0)
        typical = float(np.median(of_estimate[has_rows])) if has_rows.any() else 1.0
        inverses = [inverse_dof(*each, typical) for each in leverages[: len(units.groupings)]]
        dof = as_dof(np.max([np.zeros(len(seen)), *inverses], axis=0))
        return Effects(seen / of_rows, of_estimate, dof)
