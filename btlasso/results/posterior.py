"""A goal model's posterior draws."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats
from ..choices import LEVEL
from ..errors import check_level, counted
from ..fitting.sampling import optional
from .goals import GoalFit

if TYPE_CHECKING:
    from arviz import InferenceData
    from xarray import DataTree


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Posterior(GoalFit):
    """Draws from the posterior of a goal model. Forecasts average over all of them."""

    betas: Floats  # (chain, draw, coefficient)
    sigmas: Floats  # (chain, draw, spread)
    diverged: Bools  # (chain, draw)
    diagnostics: pd.DataFrame  # r_hat, ess_bulk and ess_tail, with the rows of `tidy`

    @property
    def divergences(self) -> int:
        """The number of draws whose trajectory diverged. It should be zero."""
        return int(self.diverged.sum())

    @property
    def r_hat(self) -> float:
        """The largest rank-normalised R-hat. It should be at most 1.01."""
        return float(self.diagnostics["r_hat"].max(skipna=False))

    @property
    def ess(self) -> float:
        """The smallest effective sample size, in the bulk or the tails."""
        return float(self.diagnostics[["ess_bulk", "ess_tail"]].to_numpy().min())

    @property
    def _measures(self) -> str:
        return (
            f"{self.diverged.size:,} draws, {counted(self.divergences, 'divergence')}, "
            f"R-hat {self.r_hat:.3f}, effective size {self.ess:,.0f}"
        )

    def tidy(self, level: float = LEVEL, *, std_errors: bool = True) -> pd.DataFrame:
        """One row a coefficient or σ, with r_hat, ess_bulk and ess_tail.

        `estimate` and `std_error` are the posterior mean and deviation, and `lower` and `upper`
        bound the central interval.
        """
        shown = np.dstack([self.betas[..., : self.info.encoding.n_shown], self.sigmas])
        moments = _summarised(shown, level)
        table = super().tidy(std_errors=False).assign(estimate=moments["estimate"])
        return table.assign(**moments).join(self.diagnostics) if std_errors else table

    def spreads(self, level: float = LEVEL) -> pd.DataFrame:
        """Each σ's posterior mean and central interval: term, spread, lower and upper."""
        table = pd.DataFrame({"term": self.info.spread_names, **_summarised(self.sigmas, level)})
        return table.drop(columns="std_error").rename(columns={"estimate": "spread"})

    def to_arviz(self) -> InferenceData | DataTree:
        """The draws for ArviZ, as in ``arviz.plot_pair(it, var_names=["Mean", "Home", "Sigma"])``.

        Each term is a variable. Team effects lie along ``item``, and "Sigma" along ``effect``.
        It is InferenceData for ArviZ 0.x, and for later releases a DataTree.
        """
        arviz, xarray, sample = optional("arviz"), optional("xarray"), ("chain", "draw")
        encoding, variables = self.info.encoding, dict[str, Any]()
        numbers = {name: np.arange(n) for name, n in zip(sample, self.diverged.shape, strict=True)}
        names = {"effect": list(self.info.spread_names)}
        for block in encoding.blocks:
            if (labels := encoding.labels(block)) == ("",):
                variables[block.name] = sample, self.betas[..., block.start]
                continue
            along = "item" if block.term.per_item else f"{block.name} value"
            variables[block.name] = (*sample, along), self.betas[..., block.span]
            names[along] = list(labels)
        variables["Sigma"] = (*sample, "effect"), self.sigmas
        groups = {
            "posterior": xarray.Dataset(variables, numbers | names),
            "sample_stats": xarray.Dataset({"diverging": (sample, self.diverged)}, numbers),
        }
        if arviz.__version__.startswith("0."):
            return arviz.InferenceData(**groups)
        return xarray.DataTree.from_dict(groups)

    @property
    def sampled(self) -> tuple[Floats, Floats]:
        """The coefficients and the spreads' variances, a row a draw."""
        n_draws = self.diverged.size
        return self.betas.reshape(n_draws, -1), self.sigmas.reshape(n_draws, -1) ** 2


def _summarised(values: Floats, level: float) -> dict[str, Floats]:
    """The mean, deviation and central interval of some values by (chain, draw)."""
    check_level(level)
    lower, upper = np.quantile(values, [(1 - level) / 2, (1 + level) / 2], axis=(0, 1))
    mean, deviation = values.mean(axis=(0, 1)), values.std(axis=(0, 1))
    return {"estimate": mean, "std_error": deviation, "lower": lower, "upper": upper}
