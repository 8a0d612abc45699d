"""The values of λ along a path."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from ..arrays import Floats
from ..choices import N_LAMBDAS
from ..errors import ModelError, check_choice, check_number

Spacing = Literal["log", "linear"]


@dataclass(frozen=True)
class Grid:
    """`n` values of λ from λ_max down to `minimum`.

    Parameters
    ----------
    n : the number of values.
    minimum : the smallest λ, which may be 0. By default it is the λ at which the paths have fanned
        out: λ_max/1000, or less where a pooled pilot holds some term together for longer.
    spacing : "log" is even in log(λ + 10 × that default), and "linear" is even in λ.

    Examples
    --------
    >>> Grid(3, minimum=0, spacing="linear").below(8.0).tolist()
    [8.0, 4.0, 0.0]
    """

    n: int = N_LAMBDAS
    minimum: float | None = None
    spacing: Spacing = "log"

    def __post_init__(self) -> None:
        check_number("n", self.n, 1, whole=True)
        check_choice("spacing", self.spacing, get_args(Spacing))
        if self.minimum is not None:
            check_number("minimum", self.minimum)

    def below(self, lambda_max: float, fanned_out: float = np.inf) -> Floats:
        """The grid, descending from `lambda_max`. The last term has parted at `fanned_out`."""
        if lambda_max == 0 or self.n == 1:
            return np.array([lambda_max])
        usual = min(lambda_max / 1000, fanned_out)
        minimum = usual if self.minimum is None else self.minimum
        if minimum >= lambda_max:
            raise ModelError(
                f"the grid's minimum {minimum:g} is not below λ_max = {lambda_max:g}, "
                "where everything is fused; lower it"
            )
        share = np.arange(self.n) / (self.n - 1)
        if self.spacing == "log":
            top, shift = lambda_max + 10 * usual, 10 * usual
            lambdas = top * ((minimum + shift) / top) ** share - shift
        else:
            lambdas = lambda_max + share * (minimum - lambda_max)
        lambdas[0], lambdas[-1] = lambda_max, minimum
        return lambdas


Lambdas = Grid | Iterable[float] | None


def given_lambdas(lambdas: Iterable[float]) -> Floats:
    """A user's own values of λ, checked, without repeats and descending."""
    values = list(lambdas) if isinstance(lambdas, Iterable) else []
    if not values:
        raise ModelError(
            f"lambdas must be a list of at least one λ, or a Grid such as Grid(20), not {lambdas!r}"
        )
    for value in values:
        check_number("each λ", value)
    return np.array(sorted(set(map(float, values)), reverse=True))
