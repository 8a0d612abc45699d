"""A goal model's posterior draws."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints
from ..errors import ModelError, check_level, check_number, counted
from ..storage import stored
from . import sampling
from .matches import Matches
from .result import GoalResult

_GOOD_R_HAT = 1.01
_DRAWS_FOR_GOAL_SHARES = 100


@stored
@dataclass(frozen=True, eq=False, repr=False)
class Posterior(GoalResult):
    """Draws from the posterior of a goal model. Forecasts average over all of them."""

    values: Floats  # (chain, draw, the coefficients and then the σs)
    diverged: Bools  # (chain, draw)
    diagnostics: pd.DataFrame  # r_hat, ess_bulk and ess_tail, a row for each value

    @classmethod
    def sample(
        cls,
        matches: Matches,
        seed: int | None,
        draws: int,
        tune: int,
        chains: int,
        target_accept: float,
        progress: bool,
    ) -> Posterior:
        """Run the sampler, and note any sign that it went wrong."""
        check_number("seed", seed or 0, whole=True)
        check_number("draws", draws, 10, whole=True)
        check_number("tune", tune, 50, whole=True)
        check_number("chains", chains, 2, whole=True)  # R-hat compares chains
        check_number("target_accept", target_accept, 0.5)
        if target_accept >= 1:
            raise ModelError(f"target_accept must be below 1, such as 0.99, not {target_accept!r}")
        values, diverged = sampling.run_nuts(
            matches.density,
            progress,
            seed=seed,
            draws=draws,
            tune=tune,
            chains=chains,
            target_accept=target_accept,
        )
        values, diagnostics = matches.in_goals(values), sampling.diagnose(values)
        notes = []
        if diverged.any():
            notes.append(
                f"{counted(diverged.sum(), 'draw')} diverged, so the draws may be biased; "
                "sample again with target_accept=0.99."
            )
        if not (r_hat := diagnostics["r_hat"].max(skipna=False)) <= _GOOD_R_HAT:
            notes.append(f"The chains disagree (R-hat {r_hat:.3f}); sample again with more draws.")
        betas = values.reshape(draws * chains, -1)[:, : matches.setting.layout.size]
        shares = matches.goal_shares(betas[:: max(1, len(betas) // _DRAWS_FOR_GOAL_SHARES)])
        return cls(matches.setting.noting(*notes), shares, values, diverged, diagnostics)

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

    @property
    def _shown(self) -> Floats:
        """The draws with the signs of the tables."""
        layout = self.setting.layout
        return self.values * np.append(layout.spread("sign"), np.ones(len(layout.team_blocks)))

    def tidy(self, level: float = 0.95) -> pd.DataFrame:
        """One row a coefficient or σ, with r_hat, ess_bulk and ess_tail.

        `estimate` and `std_error` are the posterior mean and deviation, and `lower` and `upper`
        bound the central interval.
        """
        check_level(level)
        draws = self._shown.reshape(self.diverged.size, -1)
        lower, upper = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=0)
        return self.setting.layout.table(
            estimate=draws.mean(axis=0), std_error=draws.std(axis=0), lower=lower, upper=upper
        ).join(self.diagnostics)

    def to_arviz(self) -> Any:
        """The draws for ArviZ, as in ``arviz.plot_pair(it, var_names=["Mean", "Home", "Sigma"])``.

        Each term is a variable. Team effects lie along ``item``, and "Sigma" along ``effect``.
        """
        return sampling.to_arviz(self.setting.layout, self._shown, self.diverged)

    @property
    def _shares(self) -> Floats:
        return np.full(self.diverged.size, 1 / self.diverged.size)

    def _nodes(self, columns: Ints) -> Floats:
        layout = self.setting.layout
        betas, sigmas = np.split(self.values.reshape(self.diverged.size, -1), [layout.size], 1)
        eta = layout.predictors(betas, columns)
        # A new team's effects are drawn from the prior, the same way in every call.
        noise = np.random.default_rng(0).standard_normal((len(betas), 1, 2))
        eta[..., :2] += noise * np.sqrt(layout.stranger_variances(sigmas, columns))
        return eta.swapaxes(0, 1)
