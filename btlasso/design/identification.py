"""Whether the data can tell the terms apart that neither a penalty nor a prior holds."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats, Ints
from ..errors import Message, ModelError, Option, listing
from ..inference.newton import hessian
from ..problem.prior import NO_PRIOR
from ..problem.smooth import SmoothProblem
from ..ties import FIXED
from .design import Design
from .encoding import Block
from .terms import POOLED_ABILITIES

# No user picks this seed. A simulated covariate from the same stream would not be generic.
_GENERIC_SEED = 0x9E3779B97F4A7C15


def check_identified(design: Design, tie: Ints) -> None:
    """Refuse a term whose whole effect on the predictors the other free terms can reproduce.

    A generic combination of the term's columns is regressed on the others.
    """
    encoding, tie = design.encoding, _only_free(design, tie)
    is_variable = tie == np.arange(len(tie))
    spans: dict[str, slice] = {}
    freedom: dict[str, int] = {}
    for name, blocks in encoding.sources.items():
        span = slice(blocks[0].start, blocks[-1].stop)
        if n_free := int(is_variable[span].sum()):
            n_sums = (len(encoding.component_edges) - 1) * len(blocks) * blocks[0].term.sum_zero
            spans[name], freedom[name] = span, n_free - n_sums

    # The error names the first term that fails, so try small terms first, and later before earlier.
    for name in sorted(spans, key=lambda name: (freedom[name], -spans[name].start)):
        if freedom[name] > max(1, sum(freedom.values()) - freedom[name]):
            continue  # the others are too few to imitate it
        if encoding.intercept and not encoding.sources[name][0].scaling:
            continue  # the first matches of a season may leave the terms of the rates open
        span, problem = spans[name], _generic_tangent(design)
        probe, others = np.zeros(len(tie)), tie.copy()
        probe[span], others[span] = (2 + np.cos(tie[span] ** 2.0)) * (tie[span] != FIXED), FIXED
        effect = problem.eta(probe)
        imitation, residual = _regress(problem, others, effect)
        if np.linalg.norm(residual) <= 1e-6 * np.linalg.norm(effect):
            raise ModelError(_confounded(design, name, spans, imitation, effect))


def find_absorbed(design: Design, limit: Ints) -> list[Block]:
    """The blocks that the penalty can remove, and that the unpenalised terms can stand in for.

    Their columns are orthogonal to what a regression on those terms leaves of generic values.
    """
    removable = [
        b for b in design.encoding.blocks if b.term.penalised and (limit[b.span] == FIXED).all()
    ]
    removable = [block for block in removable if not block.term.is_scale]
    if not removable:
        return []
    problem = replace(_generic_tangent(design), weight=np.ones(len(design.problem.weight)))
    generic = np.zeros((len(problem.weight), problem.family.n_predictors))
    generic[:, 0] = np.random.default_rng(_GENERIC_SEED).uniform(-1, 1, len(generic))
    _, residual = _regress(problem, _only_free(design, limit), generic)
    overlap = problem.gather(residual)
    is_orthogonal = overlap**2 <= 1e-12 * problem.squares(problem.weight)
    return [block for block in removable if is_orthogonal[block.span].all()]


def _generic_tangent(design: Design) -> SmoothProblem:
    """The problem near a point where no coefficient is zero, so that each scale acts."""
    if not design.problem.is_curved:
        return design.problem
    generic = np.random.default_rng(_GENERIC_SEED + 1).uniform(0.1, 0.3, design.problem.size)
    return design.problem.at(generic / design.magnitude * (design.tie != FIXED))


def _only_free(design: Design, tie: Ints) -> Ints:
    """The ties without thresholds, hidden coefficients, pooled blocks and uncentred indicators."""
    free = np.full(len(tie), FIXED)
    for block in design.encoding.blocks:
        if not (block.pooled or block.is_compact):
            free[block.span] = tie[block.span]
    extra, strengths = design.encoding.extra_player, design.encoding.strength_blocks
    if extra and any((free[block.span] != FIXED).all() for block in strengths):
        free[extra.span] = FIXED  # free abilities hold it already, as their common level
    return free


def _regress(problem: SmoothProblem, tie: Ints, values: Floats) -> tuple[Floats, Floats]:
    """The free coefficients whose predictors are nearest to the rows' values, and the residual."""
    if (tie == FIXED).all():
        return np.zeros(len(tie)), values
    n_rows, n_predictors = values.shape
    plain = replace(problem, weight=np.ones(n_rows), ridge=np.zeros(len(tie)), prior=NO_PRIOR)
    plain, curvature = plain.tied(tie), np.tile(np.eye(n_predictors), (n_rows, 1, 1))
    nearest = hessian(plain, curvature, np.zeros(0)).solve(plain.gather(values), 1e-8)
    return nearest[plain.variable], values - plain.eta(nearest)


def _confounded(
    design: Design, name: str, spans: dict[str, slice], imitation: Floats, effect: Floats
) -> Message:
    partners, problem = [], _generic_tangent(design)
    for other, span in spans.items():
        part = np.zeros_like(imitation)
        part[span] = imitation[span]
        if np.linalg.norm(problem.eta(part)) > 1e-4 * np.linalg.norm(effect):
            partners.append(other)
    if not partners:
        return Message(f"{name!r} never differs between the two sides; remove it from the model")
    cause = f"the data cannot tell {name!r} from {listing(map(repr, partners))}; remove one"
    if design.encoding.intercept:
        return Message(cause, "" if design.pooling.names else ", or keep the default prior")
    if "Ability" not in [name, *partners]:
        return Message(cause)
    fused = Option("abilities", "fused", python="Abilities(fuse=True)")
    return Message(cause, ", or use ", POOLED_ABILITIES, ", or ", fused, " with λ > 0")
