"""The terms of a goal model, their priors, and where each sits in the coefficient vector."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..arrays import Bools, Floats, Ints
from ..storage import stored
from .kernels import N_PREDICTORS

FIRST, SECOND = 0, 1


@dataclass(frozen=True)
class Term:
    """One coefficient with a normal prior, or with `sides` one per team with a learnt deviation."""

    feeds: tuple[int, ...]  # the predictors of kernels.py that it adds to
    sides: tuple[int, ...] = ()  # whose coefficient goes to each of them
    mean: float = 0.0
    deviation: float = 10.0
    start: float = 0.0
    sign: float = 1.0  # -1 where results show the negative, so that higher is better


TERMS = {
    "Mean": Term((0, 1)),
    "Home": Term((0,)),
    "Attack": Term((0, 1), (FIRST, SECOND)),
    "Defence": Term((0, 1), (SECOND, FIRST), sign=-1.0),
    "Shared": Term((2,), start=-2.0),
    "TeamShared": Term((2, 2), (FIRST, SECOND), start=-0.5),
    "Dependence": Term((2,), deviation=0.25),
    "Inflation": Term((3,), mean=-4.0, deviation=1.5, start=-4.0),
    "DrawGoals": Term((4,), deviation=1.0),
}


@stored
@dataclass(frozen=True)
class Layout:
    """The coefficient vector of one model on one set of teams."""

    family: int  # as in kernels.py
    terms: tuple[str, ...]
    items: tuple[str, ...]

    @cached_property
    def blocks(self) -> dict[str, slice]:
        """The coefficients of each term."""
        blocks, start = {}, 0
        for name in self.terms:
            blocks[name] = slice(start, start + (len(self.items) if TERMS[name].sides else 1))
            start = blocks[name].stop
        return blocks

    @cached_property
    def team_blocks(self) -> dict[str, slice]:
        """The blocks with one coefficient per team, each of which has a σ."""
        return {name: block for name, block in self.blocks.items() if TERMS[name].sides}

    @property
    def size(self) -> int:
        """The number of coefficients."""
        return self.blocks[self.terms[-1]].stop

    @property
    def sigma_is_unbounded(self) -> bool:
        """Whether the shared rate has no intercept, so that only a huge σ can bring it to zero."""
        return "TeamShared" in self.terms and "Shared" not in self.terms

    @cached_property
    def feeds(self) -> Ints:
        """The predictor that each slot of `columns` adds to."""
        return np.array([feed for name in self.terms for feed in TERMS[name].feeds], np.int32)

    def spread(self, attribute: str) -> Floats:
        """An attribute of each term, repeated for each of its coefficients."""
        sizes = [block.stop - block.start for block in self.blocks.values()]
        return np.repeat([getattr(TERMS[name], attribute) for name in self.terms], sizes)

    def columns(self, first: Ints, second: Ints, neutral: Bools | None) -> Ints:
        """The coefficients that each match uses: -1 for an unknown team or an absent home side."""
        slots = []
        for name, block in self.blocks.items():
            term = TERMS[name]
            if term.sides:
                teams = [(first, second)[side] for side in term.sides]
                slots += [np.where(team < 0, -1, block.start + team) for team in teams]
            elif name == "Home" and neutral is not None:
                slots.append(np.where(neutral, -1, block.start))
            else:
                slots += [np.full(len(first), block.start)] * len(term.feeds)
        return np.stack(slots, axis=1, dtype=np.int32)

    def predictors(self, beta: Floats, columns: Ints) -> Floats:
        """The predictors as (..., match, predictor). An unknown team has the mean effects."""
        absent = columns < 0
        values = beta[..., columns]
        if absent.any():
            means = np.stack([beta[..., b].mean(axis=-1) for b in self.team_blocks.values()], -1)
            values = np.where(absent, (means @ self._team_slots)[..., None, :], values)
        return values @ np.eye(N_PREDICTORS)[self.feeds]

    def stranger_variances(self, sigmas: Floats, columns: Ints) -> Floats:
        """What unknown teams add to the variance of each log scoring rate: (..., match, side)."""
        variances = (sigmas**2 @ self._team_slots)[..., None, :] * (columns < 0)
        return variances @ (self.feeds[:, None] == [0, 1])

    @cached_property
    def _team_slots(self) -> Bools:
        """Which slots belong to each team block."""
        owners = np.array([name for name in self.terms for _ in TERMS[name].feeds])
        return np.array([owners == name for name in self.team_blocks])

    def table(self, **columns: NDArray[Any]) -> pd.DataFrame:
        """Label values that run over the coefficients and then, if they go on, over the σs."""
        labels = [
            (name, item)
            for name in self.terms
            for item in (self.items if name in self.team_blocks else [""])
        ]
        labels += [("Sigma", name) for name in self.team_blocks]
        values = pd.DataFrame(columns)
        return pd.DataFrame(labels[: len(values)], columns=["term", "item"]).join(values)
