"""The logit and the probit link: on arrays, and compiled for one row."""

import math
from collections.abc import Callable
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import scipy

from ..arrays import Floats
from ..choices import Link
from ..compiling import inner
from .elementary import exp, log

# Beyond this the logit loss is a straight line in η, and soon the exponential would overflow.
FAR = 500.0
_LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2
# −log F(x), its score F′/F, and its second derivative.
_Tail = tuple[float, float, float]


class Latent(NamedTuple):
    """The distribution F of the noise that a link assumes."""

    model: str  # whose model it gives
    quantile: Callable[[float], float]
    between: Callable[[Floats, Floats, Floats], Floats]  # F(upper + η) − F(lower + η)


def _logistic_between(upper: Floats, lower: Floats, eta: Floats) -> Floats:
    # As a product, the difference keeps its precision far out in both tails.
    eta = np.clip(eta, -FAR, FAR)
    gap = np.abs(np.expm1(lower - upper))
    return gap / (1 + np.exp(-upper - eta)) / (1 + np.exp(lower + eta))


def _normal_between(upper: Floats, lower: Floats, eta: Floats) -> Floats:
    # Φ is precise in its left tail only, so an interval on the right is mirrored.
    upper, lower = upper + eta, lower + eta
    side = np.where(upper > -lower, -1.0, 1.0)
    return np.abs(scipy.special.ndtr(side * upper) - scipy.special.ndtr(side * lower))


LATENT: dict[Link, Latent] = {
    "logit": Latent("Bradley-Terry", lambda p: math.log(p / (1 - p)), _logistic_between),
    "probit": Latent("Thurstone", NormalDist().inv_cdf, _normal_between),
}


@inner
def logit_tail(x: float) -> _Tail:
    """The tail of the logistic distribution."""
    small = exp(-abs(x))
    large = 1 / (1 + small)
    loss = max(-x, 0.0) + log(1 + small)
    return loss, large if x < 0 else small * large, small * large * large


@inner
def probit_tail(x: float) -> _Tail:
    """The tail of the normal distribution."""
    log_density = -x * x / 2 - _LOG_ROOT_TWO_PI
    if x < -10:  # Laplace's continued fraction for φ/Φ + x, which goes on where Φ underflows
        excess = 0.0
        for k in range(16, 0, -1):
            excess = k / (excess - x)
        score = excess - x
        return math.log(score) - log_density, score, score * excess
    small = math.erfc(abs(x) * 0.5**0.5) / 2
    loss = -math.log(small) if x < 0 else -math.log1p(-small)
    score = math.exp(log_density + loss)
    return loss, score, score * (score + x)
