"""The exponential and the logarithm, in arithmetic that the processor does for four rows at once.

`math.exp` and `math.log` are calls into the C library, which numba makes for one number at a time.
A loop over rows is about three times as fast with these.
"""

import math

import numpy as np

from ..compiling import inner

_LOG_TWO = math.log(2)
# A float is a sign, an exponent that is raised by the bias, and so many binary digits.
_BIAS, _DIGITS = 1023, 52
_ROOT_HALF = int(np.float64(0.5**0.5).view(np.int64))  # its bits
# Taylor's coefficients, the highest first, as far as they matter to a float.
_EXP = tuple(1 / math.factorial(n) for n in range(13, -1, -1))
_ARTANH = tuple(1 / n for n in range(19, 0, -2))


@inner
def exp(x: float) -> float:
    """e^x, for x up to 709. With x = k log 2 + r, that is 2^k times Taylor's series in r."""
    k = np.floor(x * (1 / _LOG_TWO) + 0.5)
    r, odd, even = x - k * _LOG_TWO, _EXP[0], _EXP[1]
    for n in range(2, len(_EXP), 2):  # two sums, so that neither waits for the other
        odd, even = odd * (r * r) + _EXP[n], even * (r * r) + _EXP[n + 1]
    # Adding 2^52 leaves a whole number in the last digits, from where it moves to the exponent.
    power = np.int64(np.float64(k + _BIAS + 2.0**_DIGITS).view(np.int64) << _DIGITS)
    return 0.0 if x < -708 else (even + r * odd) * power.view(np.float64)


@inner
def log(x: float) -> float:
    """log x, for x above 1e-307. With x = 2^k m, that is k log 2 + 2 artanh((m − 1) / (m + 1))."""
    bits = np.float64(x).view(np.int64)
    k = (bits - _ROOT_HALF) >> _DIGITS
    m = np.int64(bits - (k << _DIGITS)).view(np.float64)
    s, series = (m - 1) / (m + 1), _ARTANH[0]
    for n in range(1, len(_ARTANH)):
        series = series * (s * s) + _ARTANH[n]
    return np.int32(k) * _LOG_TWO + 2 * s * series if x < math.inf else x
