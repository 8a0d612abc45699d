"""The paired-comparison model: fit it, follow its path, or cross-validate it."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any

import numpy as np

from .data import Comparisons
from .data.decay import HalfLife, duration
from .design.grid import Grid, Lambdas, given_lambdas
from .design.prepare import prepare
from .design.spec import Spec
from .design.terms import Term
from .errors import ModelError, check_number
from .parallel import progress_bar
from .results.crossval import CrossValidation
from .results.fit import Fit
from .results.path import Path


class Model:
    """An ordinal Bradley-Terry model whose linear predictor η is the sum of `terms`.

    Fitting minimises −Σ w log P(Y = y) + (ridge/2) ‖β‖² + λ Σ_blocks b (Σ_{r<s} a_rs |β_r − β_s|
    if fused, + Σ_r a_r |β_r| if selected). See Schauberger and Tutz (2019), J. Stat. Softw. 88(9).

    Parameters
    ----------
    terms : `Order`, `Abilities`, `SubjectEffect`, `ItemEffect` and `GlobalEffect` terms.
    family : "cumulative" has P(Y ≤ k) = σ(θ_k + η) for any number of levels. "davidson" has win,
        draw and loss in proportion to e^(η/2), ν and e^(−η/2). "binary" has P(win) = σ(η), and
        counts a draw as half a win.
    adaptive : take each weight a as 1/|the same difference in an unpenalised pilot fit|, which
        gives sparser groups. Otherwise a = 1, which often predicts slightly better.
    balance : take b as a block's free coefficients over its penalty terms. Otherwise b = 1.
    scale : divide each covariate by its standard deviation.
    norm : "l1" forms groups. "l2" squares each absolute value, and only shrinks.
    ridge : None is 1e-4, raised to 0.25 on unpenalised terms if the data does not bound them.
    pilot_ridge : the ridge of the pilot fit.
    half_life : halve a row's weight for each such span of age: a number in the unit of the
        data's time, or a duration such as "365D" for dates.
    solver : "newton", "proximal" or "cvxpy". All minimise the same objective.
    """

    def __init__(
        self,
        *terms: Term,
        family: str = "cumulative",
        adaptive: bool = True,
        balance: bool = True,
        scale: bool = True,
        norm: str = "l1",
        ridge: float | None = None,
        pilot_ridge: float = 0.25,
        half_life: HalfLife | None = None,
        solver: str = "newton",
    ) -> None:
        if isinstance(half_life, timedelta | np.timedelta64):  # as text, it can be saved
            half_life = f"{duration('half_life', half_life) / np.timedelta64(1, 's'):f}s"
        self.spec = Spec(
            terms, family, adaptive, balance, scale, norm, ridge, pilot_ridge, half_life, solver
        )

    def __repr__(self) -> str:
        defaults = Model.__init__.__kwdefaults__ or {}
        changed = {k: v for k, v in vars(self.spec).items() if defaults.get(k, v) != v}
        arguments = [*map(repr, self.spec.terms), *(f"{k}={v!r}" for k, v in changed.items())]
        return f"Model({', '.join(arguments)})"

    @property
    def covariates(self) -> tuple[str, ...]:
        """The names of the covariates that the model uses."""
        return self.spec.covariates

    @property
    def penalised(self) -> bool:
        """Whether λ acts on any term."""
        return self.spec.penalised

    @property
    def family(self) -> str:
        """The outcome family."""
        return self.spec.family

    @property
    def half_life(self) -> float | str | None:
        """The half-life of time decay, if any."""
        return self.spec.half_life

    def fit(self, data: Comparisons, lam: float | None = None) -> Fit:
        """Fit at one λ, which may be left out only if nothing is penalised."""
        if lam is None and self.penalised:
            raise ModelError(
                "this model has penalised terms, so pass lam= (0 for no penalty), "
                "or let model.cv(data) choose it"
            )
        check_number("lam", 0 if lam is None else lam)
        return self.path(data, [lam or 0.0], progress=False)[0]

    def path(self, data: Comparisons, lambdas: Lambdas = None, *, progress: bool = True) -> Path:
        """Fit along `lambdas`: your own values, a `Grid`, or by default 30 values below λ_max."""
        lambdas, penalised = self._checked(lambdas)
        design = prepare(self.spec, data, penalised=penalised)
        grid = design.lambdas(lambdas)
        with progress_bar("Path", len(grid), progress) as bar:
            solution = design.solve(grid, advance=lambda done: bar.update(done - bar.n))
        return Path.of(design, grid, solution)

    def cv(
        self,
        data: Comparisons,
        lambdas: Lambdas = None,
        folds: int | Iterable[Any] = 10,
        metric: str = "rps",
        rule: str = "min",
        seed: int | None = 0,
        n_jobs: int | None = None,
        *,
        progress: bool = True,
    ) -> CrossValidation:
        """Choose λ by cross-validation.

        Parameters
        ----------
        lambdas : as in `path`.
        folds : a number of random folds, which keep whole subjects together, or a label per row.
        metric : "rps" (ranked probability score) or "deviance".
        rule : "min" takes the lowest score, and "1se" the largest λ within a standard error of it.
        seed : the same seed gives the same result for any `n_jobs`.
        n_jobs : the number of joblib workers; by default all cores.
        progress : show a bar on long runs.
        """
        lambdas, penalised = self._checked(lambdas)
        design = prepare(self.spec, data, penalised=penalised)
        return CrossValidation.run(design, lambdas, folds, metric, rule, seed, n_jobs, progress)

    def _checked(self, lambdas: Lambdas) -> tuple[Lambdas, bool]:
        """The grid, and whether a penalty acts anywhere on it."""
        if lambdas is None or isinstance(lambdas, Grid):
            return lambdas, self.penalised
        values = given_lambdas(lambdas)
        return values, self.penalised and bool(values.any())
