"""The deviations of a normal family: learning them, and taking a fit back to the results' unit.

Each fit holds the deviations fixed, so that its problem is least squares. They are then set from
its residuals and their degrees of freedom, and it is repeated. Under a penalty that fit is the
pooled model, so one deviation holds along the whole path.
"""

from dataclasses import replace

import numpy as np
import scipy

from ..arrays import Floats
from ..design.design import Design
from ..design.goal_terms import PACE, STRENGTH
from ..design.measures import measures
from ..design.penalties import count_free
from ..design.rows import UsedRows
from ..design.terms import POOLED_ABILITIES
from ..errors import DataError, counted
from ..families.gaussian import GaussianFamily, Noise
from ..inference.gaussian import FromCovariance, FromPrecision, Gaussian
from ..inference.spreads import Spreads
from .fused import FusedModel
from .prepared import prepare
from .smooth import n_identified
from .warm_start import Earlier

_MOST_ROUNDS = 30
_TOLERANCE = 1e-3  # of a log deviation
_LEAST = 1e-4  # of the unit; with less noise, rounding error would keep a fit from converging
_LONGEST_STRIDE = 10.0


def with_learnt_deviations(rows: UsedRows, model: FusedModel) -> FusedModel:
    """The model prepared anew from its rows, until the deviations have settled."""
    last = None  # the log deviations, and their move
    for _ in range(_MOST_ROUNDS):
        design, base, noise = model.design, model.base.fit, model.design.encoding.noise
        assert noise is not None
        now, found = np.log(noise.deviations), _measured(model)
        move, stride = np.log(found.deviations) - now, 1.0
        if last is not None:
            if np.abs(move).max() <= _TOLERANCE:
                break
            # On thin data the noise and a spread give way to each other slowly: take the secant.
            closing = (last[1] - move) / (now - last[0] + 1e-300)
            stride = 1 / np.clip(closing, 1 / _LONGEST_STRIDE, 2)
        last, step = (now, move), move + np.clip((stride - 1) * move, -0.5, 0.5)
        deviations = np.maximum(np.exp(now + step), _LEAST * noise.unit)
        band = _draw_band(design, model.unfused_fit.point.eta, deviations[0])
        found = replace(found, deviations=tuple(deviations.tolist()), draw_band=band)
        variances = zip(design.pooling.names, base.spreads.variance * noise.unit**2, strict=True)
        beta = (base.beta + design.offset) * noise.unit
        earlier = Earlier(replace(design.encoding, noise=found), beta, dict(variances))
        model = FusedModel(prepare(rows, penalised=design.penalised, earlier=earlier))
    return model


def _measured(model: FusedModel) -> Noise:
    """The deviations that the residuals show. Without a prior they are those of least squares."""
    design, fit = model.design, model.unfused_fit
    family, noise, problem = fit.problem.family, design.encoding.noise, fit.problem
    assert isinstance(family, GaussianFamily)
    assert noise is not None
    if design.penalised:
        pooling = model.pooled.design.pooling
        n_outliers = pooling.prior.is_learnt.sum() - problem.prior.is_learnt.sum()
        n_free = count_free(design.encoding, model.pooled.common) + max(n_outliers, 0)
    else:
        pooling, n_free = design.pooling, n_identified(design, fit, design.tie)
    spreads = fit.spreads
    if pooling.names and design.usable.decay is not None:  # they were learnt without the decay
        spreads = Spreads.measure(problem, fit.point.beta, spreads.variance, fit.hessian)
    share = np.full((len(pooling.names), family.n_rates), 1 / family.n_rates)  # by axis
    for axis, name in enumerate([STRENGTH, PACE][: family.n_rates]):
        share[[each.startswith(name) for each in pooling.names]] = np.eye(family.n_rates)[axis]

    total = problem.weight.sum()
    typical = design.units.by_row(2).sum() / total  # the weight of a comparison
    left = total / typical - n_free / family.n_rates - spreads.df @ share
    squares = family.squares(problem.observed - fit.point.eta, problem.weight) / typical
    if pooling.names:  # a deviation has a spread's prior: exponential, with a mean of 2 units
        now = family.deviations
        variance = (squares + now**2) / (np.maximum(left, 0) + now / 2)
        # What may be noise as well as spread says less of the deviation. Forecasts need only their
        # sum, so at least half counts.
        shared = spreads.df * (1 - spreads.signal)
        lost = shared + shared**2 / (2 * spreads.information(pooling.hyperprior))
        left = np.maximum(left - lost @ share, left / 2) + 1  # the prior counts as one
    elif left.min() < 0.5:
        raise DataError(
            f"the model fits {counted(round(total / typical), 'comparison')} exactly, so nothing "
            "shows how much results vary; add comparisons, drop terms, or ",
            "keep the default prior" if design.encoding.intercept else "use ",
            "" if design.encoding.intercept else POOLED_ABILITIES,
        )
    else:
        variance = squares / left
    deviations = noise.unit * np.maximum(np.sqrt(variance), _LEAST)
    return replace(noise, deviations=tuple(deviations.tolist()), dof=max(float(left.min()), 1.0))


def _draw_band(design: Design, eta: Floats, deviation: float) -> float:
    """The band around zero in which as many margins are expected as there were draws.

    Half of the grain would not do, as many sports play on until one side wins.
    """
    family, weight, unit = design.problem.family, design.problem.weight, design.encoding.unit
    assert isinstance(family, GaussianFamily)
    is_draw = np.abs(design.problem.observed @ family.axes[0]) < 1e-9
    if not (n_draws := min(weight @ is_draw, 0.99 * weight.sum())):
        return 0.0
    lead = eta @ family.axes[0] * unit / deviation

    def excess(band: float) -> float:
        within = scipy.special.ndtr(band - lead) - scipy.special.ndtr(-band - lead)
        return float(weight @ within - n_draws)

    return deviation * scipy.optimize.brentq(excess, 0, np.abs(lead).max() + 3, xtol=1e-10)


def profile_loglik(design: Design, beta: Floats) -> float:
    """The log-likelihood of coefficients in the results' unit, at the deviations that suit them."""
    family, usable = design.encoding.family, design.usable
    assert isinstance(family, GaussianFamily)
    residual = measures(family, usable.data) - design.problem.eta(beta)[design.row_of]
    return family.profile_loglik(residual, usable.weight)


def in_unit(gaussian: Gaussian, noise: Noise | None) -> Gaussian:
    """A fit's Gaussian in the results' unit, allowing for deviations that were learnt."""
    if noise is None:
        return gaussian
    form, unit = gaussian.covariance, noise.unit
    if isinstance(form, FromPrecision):
        form = replace(form, unit=unit)
    else:
        form = FromCovariance(form.local * unit**2, form.factor * unit, form.cell)
    dof = np.minimum(gaussian.dof, noise.dof)
    return Gaussian(gaussian.mean * unit, gaussian.variable, form, dof if dof.ndim else float(dof))
