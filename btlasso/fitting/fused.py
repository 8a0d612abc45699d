"""A design as a problem for the fused solvers, solved along λ under any row weights."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from .. import defaults
from ..arrays import Floats
from ..design.identification import check_identified
from ..design.penalties import build_penalty, zero_sums
from ..errors import ConvergenceError, ModelError, Option
from ..inference.approximation import Approximation, at_mode
from ..inference.pair_effects import find_pair_effects
from ..inference.sandwich import PairEffects, Units
from ..inference.spreads import Spreads
from ..parallel import one_blas_thread
from ..problem.penalty import Penalty
from ..problem.smooth import SmoothProblem
from ..solvers import SOLVERS
from ..solvers.hessian import smoother_trace
from ..solvers.newton import solve_newton
from ..solvers.optimality import Conditions
from ..solvers.solution import Solution
from .grid import Grid, Lambdas, given_lambdas
from .judges import holding_weights, is_misled
from .pooled import PooledModel
from .smooth import Bounded

# Adaptive weights are 1/max(|pilot difference|, this).
PILOT_FLOOR = 1e-6


class FusedModel:
    """The array problem of a paired model, with its pilot and its grid."""

    def __init__(self, base: Bounded) -> None:
        self.base, self.design = base, base.design

    @cached_property
    def pooled(self) -> PooledModel:
        """The model with a prior in place of the penalty."""
        return PooledModel.of(self.design, self.base.fit)

    @cached_property
    def unfused_fit(self) -> Approximation:
        """A fit to all the data that owes nothing to a penalty: the pooled one, or the base."""
        return self.pooled.posterior() if self.design.penalised else self.base.fit

    @cached_property
    def _pairs(self) -> PairEffects | None:
        design, spec = self.design, self.design.spec
        is_of_pairs = design.encoding.n_rates == 1 and len(design.slots.side) == 2
        if not spec.pair_effects or not is_of_pairs or spec.drifts:
            return None
        return find_pair_effects(design.slots.item, design.units, lambda: self.unfused_fit)

    @cached_property
    def units(self) -> Units | None:
        """What the data shows rows to share beyond the model, or None if its own errors hold."""
        if self._pairs and self._pairs.are_shown:
            return replace(self.design.units, pairs=self._pairs)
        return self.design.units if self.design.needs_sandwich else None

    @property
    def units_of_tests(self) -> Units | None:
        """A test of all items adds up their errors, so pairs' effects count before they show."""
        return replace(self.design.units, pairs=self._pairs) if self._pairs else self.units

    @cached_property
    def spreads(self) -> Spreads:
        """Those of the model's own pooled terms.

        In the base, what the penalised terms explain would count as noise and make them too small.
        """
        own = self.design.pooling.names
        if not (own and self.design.penalised):
            return self.base.fit.spreads
        names = self.pooled.design.pooling.names
        return self.unfused_fit.spreads.keeping([names.index(name) for name in own])

    @cached_property
    def problem(self) -> SmoothProblem:
        """The design's problem, with the spreads of its prior held at `spreads`."""
        problem = self.design.problem
        if problem.sums is not None and self.design.penalised:
            problem = holding_weights(self.design, self.unfused_fit.beta)
        return replace(problem, prior=problem.prior.given(self.spreads.variance))

    @cached_property
    def penalty(self) -> Penalty:
        """The penalty with equal weights."""
        design, encoding = self.design, self.design.encoding
        if design.penalised:
            penalty = build_penalty(encoding, design.tie)
        else:
            penalty = Penalty.none(encoding.size)
        sums, total = zero_sums(encoding), design.problem.weight.sum()
        information = design.magnitude[sums[:, 0]] ** 2 * total / (2 * len(encoding.items))
        sizes = sums[:, 1] - sums[:, 0]
        return penalty._replace(sum_zero=sums, sum_precision=information / sizes)

    @cached_property
    def beta_at_infinity(self) -> Floats:
        """The optimum at an infinite λ."""
        base = self.base.fit
        if base.problem.sums is None and not self.design.pooling.names:
            return base.beta
        held = replace(base.problem, prior=self.problem.prior.tied(base.problem.variable))
        return at_mode(held, base.beta, self.spreads.variance).beta

    @cached_property
    def adaptive_penalty(self) -> Penalty:
        """The penalty with the adaptive weights of the full data."""
        return self.adaptive_penalty_for(self.problem.weight)

    @cached_property
    def _tied(self) -> SmoothProblem:
        return self.problem.tied(self.design.tie)

    def conditions(self, beta: Floats) -> Conditions:
        """The full data's optimality conditions at some coefficients."""
        problem = self._tied
        penalty = self.adaptive_penalty.tied(problem.variable)
        return Conditions.of(problem, penalty, problem.variables(beta))

    @cached_property
    def _at_infinity(self) -> Conditions:
        return self.conditions(self.beta_at_infinity)

    @cached_property
    def lambda_max(self) -> float:
        """The smallest λ at which every penalised difference and value is zero."""
        if not self.design.penalised:
            return 0.0
        return np.inf if self.design.spec.norm == "l2" else self._at_infinity.lambda_max()

    def _fanned_out(self) -> float:
        """The λ by which every term's groups have split, from its typical score and weight."""
        spec, penalty, blocks = self.design.spec, self.adaptive_penalty, self.design.encoding.blocks
        if not spec.adaptive or spec.pilot_ridge is not None:
            return np.inf  # only a pooled pilot says how far apart the items are
        parting: dict[str, float] = {}
        starts = np.array([block.start for block in blocks])
        gradient = self._at_infinity.gradient[self._tied.variable]
        for members, strength in penalty.sets():
            if len(own := members[members < len(penalty.pilot) - 1]) > 2:
                score, gap = gradient[own].std(), penalty.pilot[own].std()
                source = blocks[np.searchsorted(starts, own[0], "right") - 1].source
                parting[source] = max(parting.get(source, 0.0), score * gap / (strength * len(own)))
        return max(
            defaults.FANNED_OUT * min(parting.values(), default=np.inf), 1e-6 * self.lambda_max
        )

    @one_blas_thread()
    def lambdas(self, lambdas: Lambdas) -> Floats:
        """The descending values of λ that a user's argument stands for."""
        if lambdas is not None and not isinstance(lambdas, Grid):
            values = given_lambdas(lambdas)
        elif self.lambda_max == np.inf:
            raise ModelError(
                Option("norm", "l2"),
                " has no λ_max to start a grid from; pass ",
                Option("lambdas", [100, 10, 1]),
                " or the like",
            )
        else:
            values = (lambdas or Grid()).below(
                self.lambda_max, self.lambda_max and self._fanned_out()
            )
        if self.design.penalised and values[-1] == 0:
            check_identified(self.design, self.design.tie)
        return values

    def path(
        self, lambdas: Floats, advance: Callable[[int], None] = lambda done: None
    ) -> Solution | None:
        """The full data's solution, or None if there is no penalty to solve for."""
        return self.solve(lambdas, None, advance) if self.design.penalised else None

    def solve(
        self,
        lambdas: Floats,
        weight: Floats | None = None,
        advance: Callable[[int], None] = lambda done: None,
        penalty: Penalty | None = None,
    ) -> Solution:
        """Solve along `lambdas`, on the full data or with new weights for the problem's rows.

        Their `penalty` may be known already, from `adaptive_penalty_for`.
        """
        design = self.design
        if weight is not None:
            start, tie = design.starting(weight, self.beta_at_infinity, design.tie)
            problem = self.problem.reweighted(weight).tied(tie)
            penalty = penalty or self.adaptive_penalty_for(weight)
        else:
            problem, penalty = self._tied, self.adaptive_penalty
            # Without a penalty, the other solvers check Newton's answer, so must not start from it.
            start = self.beta_at_infinity if design.penalised else design.start
        step = 1
        if design.penalised and design.encoding.judged and is_misled(design, self.unfused_fit.beta):
            # From λ = ∞ the ranking would stay upside down, so go upwards from the pooled fit.
            n_thresholds, step = problem.family.n_thresholds, -1
            start = np.append(start[:n_thresholds], self.unfused_fit.beta[n_thresholds:])
        penalty, start = penalty.tied(problem.variable), problem.variables(start)
        solve = SOLVERS[design.spec.solver]
        solution = solve(problem, penalty, lambdas[::step].copy(), start, advance)
        solution = Solution._make(part[::step] for part in solution)
        _check_converged(solution, lambdas, design.spec.solver)
        beta = solution.beta.take(problem.variable, axis=1)
        design.encoding.centre(beta)
        return solution._replace(beta=beta)

    def adaptive_penalty_for(self, weight: Floats) -> Penalty:
        """The penalty with the adaptive weights of some row weights."""
        spec = self.design.spec
        if not (spec.adaptive and self.design.penalised):
            return self.penalty
        if spec.pilot_ridge is None:
            pilot = self.pooled.pilot(weight)
        else:
            is_full = weight is self.problem.weight
            near = self.beta_at_infinity if is_full else self.adaptive_penalty.pilot
            pilot = self._ridge_pilot(float(spec.pilot_ridge), weight, near)
        return self.penalty._replace(pilot=pilot, floor=PILOT_FLOOR)

    def _ridge_pilot(self, ridge: float, weight: Floats, near: Floats) -> Floats:
        start, tie = self.design.starting(weight, near, self.design.tie)
        problem = replace(self.problem, ridge=np.full(len(start), ridge))
        problem, zero = problem.reweighted(weight).tied(tie), np.zeros(1)
        sums = self.penalty.without_sets().tied(problem.variable)
        # Adaptive weights magnify the pilot's errors, so it is solved more precisely.
        found = solve_newton(problem, sums, zero, problem.variables(start), precision=1e-9)
        _check_converged(found, zero, "newton")
        return found.beta[0, problem.variable]

    def smoother_trace(self, beta: Floats, lam: float) -> float:
        """The degrees of freedom of a fit with a squared penalty."""
        problem = self._tied
        penalty = self.adaptive_penalty.tied(problem.variable)
        return smoother_trace(problem, penalty, problem.variables(beta), lam)


def _check_converged(solution: Solution, lambdas: Floats, solver: str) -> None:
    if not solution.converged.all():
        at = solution.converged.argmin()
        raise ConvergenceError(
            f"the {solver} solver did not converge at λ = {lambdas[at]:g}: its optimality residual "
            f"is {solution.optimality[at]:.2g} after {solution.iterations[at]:.0f} iterations; "
            "try ",
            Option("ridge", 0.01) if solver == "newton" else Option("solver", "newton"),
            ", and centred and scaled covariates",
        )
