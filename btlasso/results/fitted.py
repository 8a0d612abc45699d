"""What every fitted model offers, whatever its family."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..choices import LEVEL, N_SEASONS, SEED, Unknown
from ..data import Comparisons, Schema
from ..errors import ModelError, check_number
from ..fitting.bootstrap import Resampler
from ..fitting.warm_start import Earlier
from .base import Text
from .bootstrap import N_DRAWS, Bootstrap, bootstrap
from .checks import Checks
from .contrasts import Contrasts
from .forecasts.prediction import NewRows, read_rows
from .forecasts.schedule import Points, split_season
from .forecasts.season import play_out
from .next_pairs import Planning
from .rankings import Rankings
from .text import summaries
from .text.wording import Wording, extent, measures, method, model_name, note_lines


class Fitted(Rankings, Contrasts, Checks, Planning):
    """A fitted model. It has converged, or it would not have been returned."""

    @property
    def title(self) -> str:
        """The heading of the report."""
        return model_name(self.info.encoding)

    @property
    def items(self) -> tuple[str, ...]:
        """The items, by connected group and then by name."""
        return self.info.encoding.items

    @property
    def loglik(self) -> float:
        """The weighted log-likelihood; in a goal model with a proxy, that of the proxy."""
        return self.estimate.loglik

    @property
    def df(self) -> float:
        """Degrees of freedom: each group once, and a pooled term by what the data tells of it."""
        return self.estimate.df()

    @property
    def n_obs(self) -> int:
        """The number of comparisons used, counts included."""
        return self.info.n_obs

    @property
    def aic(self) -> float:
        """−2 log-likelihood + 2 df."""
        return -2 * self.loglik + 2 * self.df

    @property
    def bic(self) -> float:
        """−2 log-likelihood + log(n_obs) df."""
        return float(-2 * self.loglik + np.log(self.n_obs) * self.df)

    @property
    def unbounded(self) -> tuple[str, ...]:
        """Every estimate that the data does not bound; the notes name only the first few."""
        return self.info.unbounded

    @property
    def covariates(self) -> tuple[str, ...]:
        """The covariates that prediction needs."""
        return self.info.encoding.spec.covariates

    @property
    def schema(self) -> Schema:
        """The columns that new frames are read from."""
        return self.info.encoding.schema

    def summary(self, wording: Wording = str) -> Text:
        """What was done, and each term with its evidence.

        Where a penalty chose groups, those come first, and the evidence has a table of its own.
        Where a strength has several parts, such as attack and defence, it shows the ranking.

        Parameters
        ----------
        wording : rewords the notes, as the command line does to show flags.

        Returns
        -------
        Text to print. An indicator has its whole effect, and a long term only its two ends.

        Examples
        --------
        >>> import btlasso as bt
        >>> season, _ = bt.datasets.simulate_league()
        >>> fit = bt.Model(bt.Order(), bt.Abilities()).fit(season)
        >>> fit.summary().splitlines()[0]
        'Ordinal Bradley-Terry model: 306 comparisons of 18 items'
        """
        if len(self.info.encoding.strength_blocks) > 1:  # no one term shows who is best
            body = summaries.by_ranking(self, wording)
        else:
            body = summaries.by_term(self, wording)
        done = [*self._heading, *method(self.info, self.estimate, wording)]
        return Text("\n".join([*done, *body, *note_lines(self.notes, wording)]))

    @property
    def _heading(self) -> list[str]:
        return [f"{self.title}: {extent(self.info)}", measures(self.info, self.estimate)]

    def simulate(
        self,
        fixtures: NewRows,
        played: Comparisons | pd.DataFrame | None = None,
        n: int = N_SEASONS,
        seed: int | None = SEED,
        *,
        points: Points | None = None,
        unknown: Unknown = "error",
        neutral: bool | None = None,
    ) -> pd.DataFrame:
        """Play out a season many times, each with its own draw of the strengths.

        Level points are decided by goal difference and then goals, as far as there are scores,
        and else by lot. Abilities that leave `pool` open are shrunk by a learnt prior here, also
        where the fit kept to maximum likelihood. `btlasso.plot_season` draws the result.

        Parameters
        ----------
        fixtures : the matches to come, as for `predict`. Those in `played` are left out, and
            contests are known there by their name and time.
        played : the season's results so far, or its table with the columns item and points, and
            optionally difference, scored and group. Without it, all items start from nothing,
            unless `fixtures` are Comparisons of which only some have a result: those then count.
        n : the number of seasons.
        points : for a win, a draw and a loss, by default 3, 1 and 0. In contests, those of each
            place, by default one for each rival behind; wins then decide between level points.
        unknown, neutral : as for `predict`.

        Returns
        -------
        A row for each item, the best first: item, the expected points, and in the columns 1, 2, ...
        the chance of each final place. Groups that never meet are placed apart, and numbered in a
        leading column, group.

        Examples
        --------
        >>> import btlasso as bt
        >>> season, _ = bt.datasets.simulate_league(n_teams=4)
        >>> bt.GoalModel().fit(season[:6]).simulate(season[6:], season[:6]).columns.tolist()
        ['item', 'points', 1, 2, 3, 4]
        """
        check_number("n", n, 1, whole=True)
        season = split_season(read_rows(self.info.encoding, fixtures, neutral), played, points)
        return play_out(self, season, n, seed, unknown)

    def bootstrap(
        self,
        n_draws: int = N_DRAWS,
        level: float = LEVEL,
        seed: int | None = SEED,
        n_jobs: int | None = None,
        *,
        data: Comparisons | None = None,
        progress: bool = True,
    ) -> Bootstrap:
        """Fit again at this λ on draws of whole subjects, or of comparisons if there are none.

        Groups are found afresh in each draw. The arguments are those of
        `CrossValidation.bootstrap`.

        Returns
        -------
        The `Bootstrap`.

        Examples
        --------
        >>> import btlasso as bt
        >>> season, _ = bt.datasets.simulate_league(n_teams=6)
        >>> len(bt.Model(bt.Abilities()).fit(season).bootstrap(20, n_jobs=1).ranks())
        6
        """
        if self.estimate.stage == "refit" and not self.estimate.is_selected:
            raise ModelError(
                "this refit was saved by an earlier release, without the λ that its draws need to "
                "find their groups; use model.fit(data, lam).refit().bootstrap() with the λ that "
                "its notes give"
            )
        fitter = self.fitter_for(data, "bootstrap")
        resampler = Resampler(fitter.model, np.array([self.estimate.lam]), self.estimate.stage)
        return bootstrap(self, resampler, n_draws, level, seed, n_jobs, progress)


def as_earlier(fit: Fitted | None) -> Earlier | None:
    """What a new fit needs in order to start from this one."""
    if fit is None:
        return None
    if not isinstance(fit, Fitted):
        raise ModelError(f"start must be an earlier fit, such as cv.best, not {fit!r}")
    variances = dict(zip(fit.info.spread_names, fit.info.spreads.variance.tolist(), strict=True))
    return Earlier(fit.info.encoding, fit.estimate.beta, variances)
