"""The uncertainty of a fit in which nothing was selected, and the tests of its terms."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..design.design import Design
from ..design.terms import Abilities
from ..inference.approximation import Approximation
from ..inference.gaussian import Centring, FromPrecision, Gaussian
from ..inference.itemwise import ItemwiseHessian
from ..inference.posterior import for_forecasts, for_intervals, has_exact_errors, is_exact
from ..inference.tracing import VAGUE, trace_spread
from .deviations import in_unit
from .estimate import Evidence, Lazy
from .fused import FusedModel
from .hypotheses import TermTest, run_tests


def evidence_of(model: FusedModel, free: Approximation | None = None) -> Evidence:
    """That of the model's unfused fit, or of the one that is `free` at the end of its path."""
    posterior = Lazy(_posterior, model, free)
    tests = Lazy(_tests, model, free, posterior)
    return Evidence(posterior, tests, Lazy(_pair_spread, model), Lazy(_ability_spread, model))


def predictive(design: Design, fit: Approximation) -> Gaussian:
    """The Gaussian that forecasts average over."""
    return in_unit(for_forecasts(fit, _centred(design, fit, is_exact(fit))), design.encoding.noise)


def _posterior(model: FusedModel, free: Approximation | None) -> Gaussian | None:
    design, fit = model.design, free or model.unfused_fit
    pooling = model.pooled.design.pooling if design.penalised and not free else design.pooling
    if not (pooling.names or is_exact(fit)):
        return None
    hyperprior = None if np.isnan(fit.spreads.df).all() else pooling.hyperprior
    centred = _centred(design, fit, has_exact_errors(fit, model.units))
    found = for_intervals(fit, model.units, hyperprior, centred)
    if design.slots.are_lineups and isinstance(found.covariance, FromPrecision):
        players = np.setdiff1d(found.variable[design.encoding.free_players], fit.problem.size - 1)
        found = replace(found, covariance=replace(found.covariance, players=players))
    return in_unit(replace(found, mean=design.shown(found.mean)), design.encoding.noise)


def _centred(design: Design, fit: Approximation, is_whole: bool) -> tuple[Centring, ...]:
    """The levels that no comparison shows. An exact covariance finds the free ones itself."""
    encoding, prior = design.encoding, fit.problem.prior
    has_prior = np.isin(fit.problem.variable, prior.one[prior.is_learnt])
    blocks = list(encoding.blocks)
    if is_whole and not design.slots.are_lineups:
        blocks = [block for block in blocks if block.pooled or has_prior[block.span].any()]
    return tuple(centring for block in blocks for centring in encoding.centring(block))


def _tests(
    model: FusedModel, free: Approximation | None, posterior: Lazy[Gaussian | None]
) -> tuple[TermTest, ...] | None:
    return run_tests(model.design, free or model.unfused_fit, model.units_of_tests, posterior())


def _pair_spread(model: FusedModel) -> float:
    variance = model.units.pairs.variance if model.units and model.units.pairs else 0.0
    return float(np.sqrt(variance)) * model.design.encoding.unit


def _ability_spread(model: FusedModel) -> Floats | None:
    design, base, (name,) = model.design, model.base.fit, Abilities.names
    pooling, is_whole = design.pooling, not design.penalised and design.usable.decay is None
    if name not in pooling.names or not is_whole:
        return None
    if design.spec.drifts and isinstance(base.hessian, ItemwiseHessian):  # it takes many refits
        return None
    spread = pooling.names.index(name)
    if base.spreads.information(pooling.hyperprior)[spread] >= VAGUE:
        return None
    return trace_spread(base, pooling.hyperprior, spread) * [[design.encoding.unit], [1]]
