"""The model along a grid of λ."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..design.design import Design
from ..design.notes import about_no_penalty
from ..design.terms import Abilities
from ..errors import check_choice
from ..report import Section
from ..solvers.problem import Solution
from ..storage import stored
from . import tables, wording
from .base import Result, Text
from .estimate import Estimate, Setting
from .fit import Fit

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@stored
@dataclass(frozen=True, eq=False, repr=False)
class Path(Result):
    """Fits at descending λ. ``path[i]`` is the `Fit` at ``path.lambdas[i]``."""

    setting: Setting
    estimates: tuple[Estimate, ...]

    SAVED_PROPERTIES = ("lambda_max",)

    @classmethod
    def of(cls, design: Design, lambdas: Floats, solution: Solution, *notes: str) -> Path:
        """The path of a solution, with further notes."""
        setting = Setting.of(design, *about_no_penalty(design, lambdas, solution.beta[-1]), *notes)
        return cls(setting, Estimate.along(design, lambdas, solution))

    def __repr__(self) -> str:
        return f"<Path: {wording.extent(self.setting)}, {self._grid}>"

    def __len__(self) -> int:
        return len(self.estimates)

    def __getitem__(self, position: int) -> Fit:
        return Fit(self.setting, self.estimates[operator.index(position)])

    def __iter__(self) -> Iterator[Fit]:
        return (Fit(self.setting, estimate) for estimate in self.estimates)

    @property
    def _grid(self) -> str:
        first, last = self.lambdas[[0, -1]]
        return f"{len(self)} λ from {first:.4g} to {last:.4g}" if len(self) > 1 else f"λ = {last:g}"

    @property
    def _betas(self) -> Floats:
        return np.array([estimate.beta for estimate in self.estimates])

    @property
    def lambdas(self) -> Floats:
        """The values of λ, descending."""
        return np.array([estimate.lam for estimate in self.estimates])

    @cached_property
    def lambda_max(self) -> float:
        """The smallest λ at which everything penalised is fused or zero; infinite for "l2"."""
        assert self.setting.design is not None
        return self.setting.design.lambda_max

    @property
    def notes(self) -> tuple[str, ...]:
        """What you should know: rows left out, thin data, unconnected items."""
        return self.setting.notes

    def tidy(self) -> pd.DataFrame:
        """The tidy tables of all fits, one after another, with a `lam` column."""
        table = tables.coefficient_table(self.setting.encoding, self._betas)
        table.insert(0, "lam", self.lambdas.repeat(len(table) // len(self)))
        return table

    def importance(self, measure: str = "norm") -> pd.DataFrame:
        """The importance of each term at each λ, with columns lam, term and importance.

        "norm" is the L2 norm of a term's effects over the items, where a global effect counts
        once for each item. "penalty" is the size of its penalty, without weights.
        """
        size = tables.importance(self.setting.encoding, self._betas, measure)
        return pd.DataFrame(
            {
                "lam": self.lambdas.repeat(len(size)),
                "term": list(size) * len(self),
                "importance": np.column_stack([*size.values()]).ravel(),
            }
        )

    def criteria(self) -> pd.DataFrame:
        """One row for each λ: lam, df, loglik, aic and bic."""
        columns = ["lam", "df", "loglik", "aic", "bic"]
        return pd.DataFrame({name: [getattr(fit, name) for fit in self] for name in columns})

    def select(self, criterion: str = "bic") -> Fit:
        """The fit with the lowest "aic" or "bic"; of equals, the one with the largest λ."""
        check_choice("criterion", criterion, ("aic", "bic"))
        return self[int(self.criteria()[criterion].round(7).argmin())]

    def summary(self) -> Text:
        """The table of `criteria`, to read."""
        heading = f"{wording.model_name(self.setting.encoding)}: {wording.extent(self.setting)}"
        table = self.criteria().to_string(index=False, float_format="{:.3f}".format)
        return Text("\n".join([heading, "", table, *wording.note_lines(self.notes)]))

    def plot_paths(self, chosen: float | None = None, **options: Any) -> Figure:
        """Coefficient paths: a panel per term and a line per item, with a `chosen` λ marked.

        The options are `terms`, `share_y`, `per_unit`, `log_lambda`, `subtitles` and `highlight`.
        """
        from ..plots.paths import plot_paths

        return plot_paths(self.tidy(), chosen, **options)

    def plot_importance(
        self, chosen: float | None = None, *, measure: str = "norm", **options: Any
    ) -> Figure:
        """A line for each term's `importance`. The options are `log_lambda` and `ax`."""
        from ..plots.paths import plot_importance

        table = self.importance(measure)
        # Abilities would dwarf the covariates, so they are drawn only for want of any.
        if self.setting.spec.covariates:
            table = table[~table["term"].isin(Abilities.names)]
        return plot_importance(table, chosen, **options)

    @property
    def title(self) -> str:
        """The heading of the report."""
        return f"{wording.model_name(self.setting.encoding)} along λ"

    def sections(self, figures: bool = True) -> list[Section]:
        """The findings, tables and figures of the report."""
        best = self.select("bic")
        remark = f"Of {self._grid}, this one has the lowest BIC."
        return [
            wording.overview(self.setting, best.estimate, remark),
            *(self.figure_sections(best.lam) if figures else []),
            Section("Information criteria", tables=[self.criteria()]),
            *best.table_sections(),
        ]

    def figure_sections(self, chosen: float) -> list[Section]:
        """The path figures with their explanations, for a report."""
        paths = (
            "Each line is one item's effect. The penalty is strongest on the left, where items "
            "share an effect or have none, and they part as it weakens."
        )
        importance = "The size of each term's effects over all items. Early risers matter most."
        return [
            Section("Coefficient paths", [paths], figures=[self.plot_paths(chosen)]),
            Section("Variable importance", [importance], figures=[self.plot_importance(chosen)]),
        ]
