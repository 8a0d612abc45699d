"""From comparisons to the density of a goal model, with what the user should know about them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, Ints
from ..data import Comparisons, Schema
from ..data.decay import HalfLife
from ..design.components import about_components, label_components
from ..errors import DataError, LimitError, counted
from ..storage import stored
from .density import Density
from .grids import goal_distributions
from .kernels import MOST_GOALS
from .layout import Layout

# The information matrix is dense, with up to three rows a team.
MOST_TEAMS = 2000


@stored
@dataclass(frozen=True, eq=False)
class GoalSetting:
    """What a goal model's result keeps of its options and data. It holds no rows."""

    name: str
    layout: Layout
    schema: Schema
    component: Ints  # each team's group of connected teams, from 0
    n_obs: int
    notes: tuple[str, ...]

    def noting(self, *notes: str) -> GoalSetting:
        """The same with more notes."""
        return replace(self, notes=(*self.notes, *notes))


@dataclass(frozen=True, eq=False)
class Matches:
    """The rows that a goal model uses."""

    data: Comparisons
    setting: GoalSetting
    density: Density
    scores: Ints  # the density has these too, unless it counts a proxy
    importance: Floats | None
    conversion: float  # the log of the goals per count in the density

    @classmethod
    def of(
        cls,
        given: Comparisons,
        name: str,
        family: int,
        terms: tuple[str, ...],
        half_life: HalfLife | None,
        proxy: str | None,
    ) -> Matches:
        """Check the data and lay out the model, whose `terms` follow attack and defence."""
        data, notes = _usable(given, half_life, proxy)
        if len(data.items) > MOST_TEAMS:
            raise LimitError(
                f"a goal model takes at most {MOST_TEAMS:,} teams, and the data has "
                f"{len(data.items):,}; check that first= and second= name the teams, or fit "
                "each league on its own"
            )
        has_home = data.ordered and (data.neutral is None or not data.neutral.all())
        if not has_home:
            notes.append("No match had a home side, so the model has no home effect.")
        layout = Layout(
            family, ("Mean", *["Home"] * has_home, "Attack", "Defence", *terms), data.items
        )
        weights = data.weights(half_life)
        scores = counts = _counts(data, "the score", data.scores)
        conversion = 0.0
        if proxy:
            counts = _counts(data, repr(proxy), _proxy_values(data, proxy))
            # Half a goal keeps the ratio finite before anyone has scored.
            goals, tries = (weights @ c.sum(axis=1) + weights.mean() / 2 for c in (scores, counts))
            conversion = float(np.log(goals / tries))
            notes.append(f"Teams are rated on {proxy}, at {goals / tries:.3f} goals for each.")

        component = label_components(data.first, data.second, len(data.items))
        n_obs = len(data) if data.count is None else int(data.count.sum())
        notes += about_components(data.items, component)
        setting = GoalSetting(name, layout, data.schema.keeping(), component, n_obs, tuple(notes))
        columns = layout.columns(data.first, data.second, data.neutral)
        density = Density(layout, columns, counts, weights)
        return cls(data, setting, density, scores, data.importance(half_life), conversion)

    def in_goals(self, beta: Floats) -> Floats:
        """The density's coefficients (along the last axis) with the mean turned into goals."""
        beta = beta.copy()
        beta[..., self.setting.layout.blocks["Mean"]] += self.conversion
        return beta

    def goal_shares(self, betas: Floats) -> Floats:
        """The share of matches by goals, as (observed or expected, side, goals).

        Expected shares average over the rows of `betas`. The last entry takes all higher scores.
        """
        layout, weights = self.setting.layout, self.density.weights / self.density.weights.sum()
        most = max(int(self.scores.max()), 5)
        observed = [np.bincount(side, weights, most + 1) for side in self.scores.T]
        etas = (layout.predictors(beta, self.density.columns) for beta in betas)
        expected = [goal_distributions(layout.family, eta, weights, most) for eta in etas]
        return np.array([observed, np.mean(expected, axis=0)])


def _usable(
    data: Comparisons, half_life: HalfLife | None, proxy: str | None
) -> tuple[Comparisons, list[str]]:
    if not isinstance(data, Comparisons):
        raise DataError(
            f"a goal model takes Comparisons, not a {type(data).__name__}; "
            "read the table with Comparisons.from_matches(..., scores=...)"
        )
    complete = data.complete([proxy] if proxy else [], scores=True, time=half_life is not None)
    used = complete & (data.weights(half_life) > 0)
    if not used.any():
        raise DataError("no match has a score and a positive weight, so there is nothing to fit")
    left_out = {"missing values": ~complete, "a weight of zero": complete & ~used}
    notes = [
        f"Left out {counted(rows.sum(), 'row')} with {cause}."
        for cause, rows in left_out.items()
        if rows.any()
    ]
    return (data if used.all() else data[used]), notes


def _proxy_values(data: Comparisons, proxy: str) -> Floats:
    covariate = data.covariates[proxy]
    if covariate.second is None or covariate.labels is not None:
        raise DataError(f"proxy {proxy!r} must be a count for each side, read from two columns")
    return np.column_stack(covariate.sides)


def _counts(data: Comparisons, what: str, values: Floats | None) -> Ints:
    assert values is not None
    invalid = (values < 0) | (values > MOST_GOALS) | (values != np.round(values))
    for row, side in np.argwhere(invalid)[:1]:
        raise DataError(
            f"a goal model needs whole numbers from 0 to {MOST_GOALS}, but {what} is "
            f"{values[row, side]:g} in row {data.index[row]}; correct it, or use Model, which "
            "takes any scores"
        )
    return np.ascontiguousarray(values, np.int32)
