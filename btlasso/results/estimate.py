"""The two halves of a fit: what all λ share, and the numbers of one λ."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..arrays import Floats
from ..data import Comparisons
from ..design.design import Design
from ..design.encoding import Encoding
from ..design.penalties import tie_groups
from ..design.prepare import prepare
from ..design.spec import Spec
from ..design.uncertainty import (
    MAX_COEFFICIENTS_WITH_ERRORS,
    count_free,
    covariance,
    smoother_trace,
)
from ..errors import DataError, counted
from ..solvers.problem import Solution
from ..storage import TRANSIENT, stored


@stored
@dataclass(frozen=True, eq=False)
class Setting:
    """The model, what it learnt of the data, and, until it is saved, the data itself."""

    spec: Spec
    encoding: Encoding
    n_obs: int
    n_subjects: int
    notes: tuple[str, ...]
    unbounded: tuple[str, ...]
    penalised: bool
    groups_of: Floats | None  # for a refit, the coefficients whose groups it keeps
    design: Design | None = field(default=None, metadata=TRANSIENT)

    @classmethod
    def of(cls, design: Design, *notes: str, groups_of: Floats | None = None) -> "Setting":
        """The setting of a design, with further notes."""
        data = design.data
        n_obs = len(data) if data.count is None else int(data.count.sum())
        return cls(
            design.spec,
            design.encoding,
            n_obs,
            0 if data.subject is None else len(np.unique(data.subject)),
            design.notes + notes,
            design.unbounded,
            design.penalised,
            groups_of,
            design,
        )

    def design_for(self, data: Comparisons | None, estimate: "Estimate", purpose: str) -> Design:
        """The design that was fitted, rebuilt from `data` if that is given."""
        if data is None:
            if self.design is None:
                raise DataError(
                    f"a loaded result holds no data rows; pass the data, as in {purpose}(data=data)"
                )
            return self.design
        design = prepare(self.spec, data, penalised=self.penalised, groups_of=self.groups_of)
        ours, theirs = self.encoding, design.encoding
        if (ours.items, ours.size, ours.levels) != (theirs.items, theirs.size, theirs.levels) or (
            not np.isclose(design.loglik(estimate.beta), estimate.loglik, 1e-9)
        ):
            raise DataError(f"{purpose} needs the data that this result was fitted to, not other")
        if Setting.of(design).n_subjects != self.n_subjects:
            raise DataError(
                f"this result was fitted to {counted(self.n_subjects, 'subject')}; for {purpose}, "
                "read the data with the same subject="
            )
        return design


@stored
@dataclass(frozen=True, eq=False)
class Estimate:
    """The optimum at one λ."""

    lam: float
    beta: Floats
    loglik: float
    objective: float
    optimality: float
    iterations: int
    design: Design | None = field(default=None, metadata=TRANSIENT)

    SAVED_PROPERTIES = ("df", "covariance")

    @classmethod
    def along(cls, design: Design, lambdas: Floats, solution: Solution) -> tuple["Estimate", ...]:
        """One estimate for each λ of a solution."""
        numbers = solution.loglik, solution.objective, solution.optimality
        columns = [part.tolist() for part in (*numbers, solution.iterations.astype(int))]
        rows = zip(lambdas.tolist(), solution.beta, *columns, strict=True)
        return tuple(cls(*row, design=design) for row in rows)  # type: ignore[misc]

    @cached_property
    def df(self) -> float:
        """The free thresholds and coefficients, counting each group once."""
        design = self.design
        assert design is not None
        encoding, tie = design.encoding, design.problem.tie
        if design.penalised and self.lam > 0:
            if design.spec.norm == "l2":
                return smoother_trace(design, self.beta, self.lam)
            n = encoding.family.n_thresholds
            tie = np.concatenate([tie[:n], tie_groups(encoding, self.beta)[n:]])
        return count_free(encoding, design.problem._replace(tie=tie))

    @cached_property
    def covariance(self) -> Floats | None:
        """The covariance of β, where nothing is penalised and it fits in memory."""
        assert self.design is not None
        if self.design.penalised and self.lam > 0:
            return None
        if len(self.beta) - 1 > MAX_COEFFICIENTS_WITH_ERRORS:
            return None
        return covariance(self.design, self.beta)
