"""Optimality conditions by minimum cuts: how far a point is from the optimum, and λ_max."""

import numpy as np

from ..arrays import Floats
from .cuts import Network
from .groups import Groups, bond, number_variables, regroup, split
from .problem import Problem, Solution
from .smooth import Local, evaluate


class Conditions:
    """The gradient and the groups of one point."""

    def __init__(self, problem: Problem, beta: Floats) -> None:
        self.problem, self.beta = problem, beta
        self.gradient, self.pull = np.empty((2, len(beta)))
        self.loss, self.smooth = evaluate(
            problem.rows, problem.family, problem.ridge, beta, Local.blank(problem), self.gradient
        )
        self.groups = Groups.blank(problem.penalty)
        self.network = Network.blank(problem.penalty)
        self.penalty = regroup(problem.penalty, beta, self.groups, self.pull)

    def _cut(self, lam: float, low: int, high: int, tolerance: float) -> tuple[float, Groups]:
        """The largest surplus among some members, and the groups after one round of splits."""
        penalty, unit = self.problem.penalty, self.problem.unit
        groups = Groups._make(part.copy() for part in self.groups)
        arguments = -self.gradient - lam * self.pull, unit, unit, tolerance, low, high, False
        return split(penalty, lam, groups, self.network, *arguments), groups

    def residual(self, lam: float) -> float:
        """The largest net force on a group, or surplus of a cut: zero at the optimum."""
        _, _, penalty, _, tie, unit = self.problem
        variable = np.empty_like(tie)
        size = number_variables(penalty, self.groups, tie, variable)
        net = np.bincount(variable, (self.gradient + lam * self.pull) / unit)[:size]
        n_members = 0 if penalty.squared else len(penalty.members)
        surplus, _ = self._cut(lam, 0, n_members, self.problem.tolerance / 100)
        return max(surplus, float(np.abs(net).max(initial=0.0)))

    def record(self, solution: Solution, at: int, lam: float, iterations: int) -> None:
        """Enter this point in a solution, all but whether it has converged."""
        solution.beta[at], solution.iterations[at] = self.beta, iterations
        solution.loglik[at] = -self.loss
        solution.objective[at] = self.smooth + lam * self.penalty
        solution.optimality[at] = self.residual(lam)

    def lambda_max(self) -> float:
        """The smallest λ that holds every group of this fully fused point together.

        That is the largest ratio of force to weight over all subsets. Each cut finds the subset
        with the most surplus at the present λ, whose ratio is the next λ (Dinkelbach's method).
        """
        penalty, tolerance = self.problem.penalty, self.problem.tolerance
        lam, start = 0.0, penalty.start.tolist()
        for low, high, strength in zip(start[:-1], start[1:], penalty.strength, strict=True):
            while True:
                least = tolerance / 100 if lam else tolerance
                surplus, groups = self._cut(lam, low, high, least)
                if surplus <= least:
                    break
                middle = low + 1 + int(groups.opens[low + 1 : high].argmax())
                weight = strength * bond(groups.pilot, penalty.floor, low, middle, high)
                lam += surplus * self.problem.unit[penalty.members[low]] / weight
        return float(lam)
