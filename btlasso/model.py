"""The paired-comparison model: fit it, follow its path, or cross-validate it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import cast, get_args

import pandas as pd
from numpy.random import default_rng

from .choices import (
    CV_FOLDS,
    PAIRED_FAMILIES,
    RULE,
    SEED,
    Link,
    Metric,
    Norm,
    Rule,
    SolverName,
)
from .data import Comparisons
from .data.decay import HalfLife
from .design.spec import Spec, as_saved
from .design.terms import Term
from .errors import ModelError, Option, Phrase, check_choice, check_number
from .fitting.crossval import about_edges, cross_validate, metric_for
from .fitting.fits import Fitter
from .fitting.given_folds import FoldsLike, fold_labels
from .fitting.grid import Grid, Lambdas, given_lambdas
from .fitting.sample import Sample
from .parallel import one_blas_thread, progress_bar, random_seeds
from .results.crossval import CrossValidation
from .results.fit import Fit
from .results.fitted import as_earlier
from .results.path import Path


class Model:
    """An ordinal Bradley-Terry model whose linear predictor η is the sum of `terms`.

    Fitting minimises −Σ w log P(Y = y) + (ridge/2) ‖β‖² + λ Σ_blocks b (Σ_{r<s} a_rs |β_r − β_s|
    if fused, + Σ_r a_r |β_r| if selected). See Schauberger and Tutz (2019), J. Stat. Softw. 88(9).
    Pooled and drifting terms have a normal prior instead, whose spread is learnt.

    Parameters
    ----------
    terms : `Order`, `Abilities`, `SubjectEffect`, `ItemEffect`, `GlobalEffect`, `OrderEffect`,
        `TieEffect` and `Discrimination`.
    family : "cumulative" has P(Y ≤ k) = σ(θ_k + η) for any number of levels. "davidson" has win,
        draw and loss in proportion to e^(η/2), ν and e^(−η/2). "binary" has P(win) = σ(η), and
        counts a draw as half a win. "normal" takes the margin as normal around η, with a learnt
        deviation, so that effects are in points.
    link : σ is the logistic function for "logit", and the normal one for "probit" (Thurstone).
    adaptive : take each weight a as 1/|the same difference in a pilot fit|. Otherwise a = 1.
    balance : take b as a block's free coefficients over its penalty terms. Otherwise b = 1.
    scale : divide each covariate by its standard deviation.
    norm : "l1" forms groups. "l2" squares each absolute value, and only shrinks.
    ridge : None is 1e-4, with a learnt prior unless most pairs have met. A number turns that off.
    pilot_ridge : None takes the pilot from the model with its penalised terms pooled. A number
        takes it from the unpenalised fit with that ridge, as the published method does.
    half_life : halve a row's weight for each such span of age: a number in the unit of the
        data's time, or a duration such as "365D" for dates.
    solver : "newton", "proximal" or "cvxpy". All minimise the same objective.
    indicators : for covariates with two values, the one that the effect belongs to, as in
        ``{"Hand": "left"}``. By default it is the rarer.
    pair_effects : widen the errors where pairs that met often depart from the model by more than
        chance. No estimate changes.

    Examples
    --------
    >>> import btlasso as bt
    >>> season, _ = bt.datasets.simulate_league()
    >>> bt.Model(bt.Order(), bt.Abilities()).fit(season).df
    20
    """

    def __init__(
        self,
        *terms: Term,
        family: str = "cumulative",
        link: Link = "logit",
        adaptive: bool = True,
        balance: bool = True,
        scale: bool = True,
        norm: Norm = "l1",
        ridge: float | None = None,
        pilot_ridge: float | None = None,
        half_life: HalfLife | None = None,
        solver: SolverName = "newton",
        indicators: Mapping[str, str] | None = None,
        pair_effects: bool = True,
    ) -> None:
        check_choice("family", family, PAIRED_FAMILIES)
        self.spec = Spec(
            terms,
            family,
            half_life=as_saved(half_life),
            link=link,
            adaptive=adaptive,
            balance=balance,
            scale=scale,
            norm=norm,
            ridge=ridge,
            pilot_ridge=pilot_ridge,
            solver=solver,
            indicators=dict(indicators or {}),
            pair_effects=pair_effects,
        )
        self.spec.family_for(3)  # it refuses a link that the family lacks

    def __repr__(self) -> str:
        defaults = Model.__init__.__kwdefaults__ or {}
        options = {name: getattr(self.spec, name) for name in defaults}
        changed = [f"{k}={v!r}" for k, v in options.items() if v not in (defaults[k], {})]
        return f"Model({', '.join([*map(repr, self.spec.terms), *changed])})"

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

    @one_blas_thread()
    def fit(self, data: Comparisons, lam: float | None = None, *, start: Fit | None = None) -> Fit:
        """Fit at one λ.

        Parameters
        ----------
        lam : the penalty, which a model has if and only if some term is penalised.
        start : an earlier fit, such as last week's. It saves time under pooling or drift.

        Returns
        -------
        The `Fit`.

        Examples
        --------
        >>> import btlasso as bt
        >>> season, _ = bt.datasets.simulate_league()
        >>> bt.Model(bt.Order(), bt.Abilities(fuse=True)).fit(season, 2.0).lam
        2.0
        """
        if lam is None and self.penalised:
            raise ModelError(
                "this model has penalised terms, so pass ",
                Option("lam"),
                Phrase(" (0 for no penalty), or let model.cv(data) choose it", ""),
            )
        check_number("lam", 0 if lam is None else lam)
        fitter, _ = self._fitter(data, [lam or 0.0], Option("lam"), start)
        return Fit(*fitter.fit(lam or 0.0), fitter)

    @one_blas_thread()
    def path(self, data: Comparisons, lambdas: Lambdas = None, *, progress: bool = True) -> Path:
        """Fit along a grid of λ.

        Parameters
        ----------
        lambdas : your own values, a `Grid`, or by default ``Grid()``, from λ_max down.
        progress : show a bar on long runs.

        Returns
        -------
        The `Path`, which holds a `Fit` for each λ.

        Examples
        --------
        >>> import btlasso as bt
        >>> season, _ = bt.datasets.simulate_league()
        >>> len(bt.Model(bt.Order(), bt.Abilities(fuse=True)).path(season, bt.Grid(5)))
        5
        """
        fitter, lambdas = self._fitter(data, lambdas, Option("lambdas"))
        grid = fitter.model.lambdas(lambdas)
        with progress_bar("Path", len(grid), progress) as bar:
            solution = fitter.model.path(grid, lambda done: bar.update(done - bar.n))
        return Path(*fitter.along(grid, solution), fitter.lambda_max, fitter)

    @one_blas_thread()
    def cv(
        self,
        data: Comparisons,
        lambdas: Lambdas = None,
        folds: FoldsLike = CV_FOLDS,
        metric: Metric | None = None,
        rule: Rule = RULE,
        seed: int | None = SEED,
        n_jobs: int | None = None,
        *,
        prune: bool = True,
        progress: bool = True,
    ) -> CrossValidation:
        """Choose λ by cross-validation, and keep the groups that stand up to a test.

        Parameters
        ----------
        lambdas : as in `path`.
        folds : a number of random folds, which keep whole subjects together; a label per row; or a
            splitter of scikit-learn's, whose groups are the subjects.
        metric : "rps" (ranked probability score) or "deviance". None is "rps" where the outcome
            has levels.
        rule : "min" takes the lowest score, and "1se" the largest λ within a standard error of it.
        seed : the same seed gives the same result for any `n_jobs`.
        n_jobs : the number of joblib workers; by default all cores, within the limit on memory.
        prune : merge the groups that the data cannot tell apart, and refit without the penalty.
            With False, the best fit is the point on the path.
        progress : show a bar on long runs.

        Returns
        -------
        The `CrossValidation`, whose `best` is the chosen `Fit`.

        Examples
        --------
        >>> import btlasso as bt
        >>> season, _ = bt.datasets.simulate_league()
        >>> cv = bt.Model(bt.Order(per_item=True), bt.Abilities()).cv(season)
        >>> cv.best.effects().query("term == 'Order'")["structure"].tolist()
        ['global']
        """
        check_choice("metric", metric, (None, *get_args(Metric)))
        check_choice("rule", rule, get_args(Rule))
        check_choice("prune", prune, (True, False))
        fitter, lambdas = self._fitter(data, lambdas, Option("lambdas"))
        labels = fold_labels(fitter.design, folds)
        sample = Sample.of(fitter.design, labels)
        if labels is None:
            sample = sample.in_random_folds(cast(int, folds), default_rng(random_seeds(seed)))
        metric, grid = metric_for(fitter.design, metric), fitter.model.lambdas(lambdas)
        solution, scores = cross_validate(
            fitter.model, sample, grid, metric, n_jobs=n_jobs, progress=progress
        )
        chosen = scores.choose(rule)
        edges = about_edges(grid, chosen, fitter.lambda_max)
        info, estimates = fitter.along(grid, solution)
        path = Path(info.with_notes(edges), estimates, fitter.lambda_max, fitter)
        best = path[chosen]
        if prune and fitter.design.has_groups:
            best = best.refit(prune=True)
            best = replace(best, info=best.info.with_notes(edges))
        return CrossValidation(
            best.info,
            best.estimate,
            fitter,
            path=path,
            scores=pd.DataFrame({"lam": grid} | scores._asdict()),
            chosen=chosen,
            metric=metric,
            rule=rule,
            n_folds=len(sample.folds()),
            own_folds=labels is not None,
            fold_labels=labels,
        )

    def tuned(
        self,
        lam: float | None = None,
        *,
        lambdas: Lambdas = None,
        folds: int = CV_FOLDS,
        metric: Metric | None = None,
        rule: Rule = RULE,
        seed: int | None = SEED,
        prune: bool = True,
    ) -> "Tuned":
        """This model with its way of choosing λ, for `compare`, `Stack` and scikit-learn.

        Parameters
        ----------
        lam : a fixed λ. Without it, each fit is the best of `cv` under the other options.

        Returns
        -------
        A model whose ``fit(data)`` needs no λ.

        Examples
        --------
        >>> import btlasso as bt
        >>> season, _ = bt.datasets.simulate_league()
        >>> bt.Model(bt.Abilities(fuse=True)).tuned(2.0).fit(season).lam
        2.0
        """
        if lambdas is not None and not isinstance(lambdas, Grid):
            lambdas = tuple(given_lambdas(lambdas).tolist())
        tuned = Tuned(self, lam, lambdas, folds, metric, rule, seed, prune)
        if (lam is not None or not self.penalised) and tuned != Tuned(self, lam):
            raise ModelError("with a fixed λ or no penalty, nothing is left to cross-validate")
        return tuned

    def _fitter(
        self, data: Comparisons, lambdas: Lambdas, option: Option, start: Fit | None = None
    ) -> tuple[Fitter, Lambdas]:
        """The prepared design, which has a penalty only if one acts somewhere on the grid."""
        penalised = self.penalised
        wants_penalty = lambdas is not None
        if lambdas is not None and not isinstance(lambdas, Grid):
            lambdas = given_lambdas(lambdas)
            penalised = wants_penalty = bool(lambdas.any())
        if wants_penalty and not self.penalised:
            raise ModelError("no term is penalised, so λ would have no effect; leave out ", option)
        return Fitter.of(self.spec, data, penalised=penalised, earlier=as_earlier(start)), lambdas


@dataclass(frozen=True)
class Tuned:
    """A model and its way of choosing λ, as `Model.tuned` makes it."""

    model: Model
    lam: float | None = None
    lambdas: Lambdas = None
    folds: int = CV_FOLDS
    metric: Metric | None = None
    rule: Rule = RULE
    seed: int | None = SEED
    prune: bool = True

    @property
    def covariates(self) -> tuple[str, ...]:
        """The names of the covariates that the model uses."""
        return self.model.covariates

    @property
    def spec(self) -> Spec:
        """The model's terms and options."""
        return self.model.spec

    def fit(self, data: Comparisons, *, start: Fit | None = None) -> Fit:
        """The fit at the fixed λ, or at the one that these rows choose."""
        if self.lam is not None or not self.model.penalised:
            return self.model.fit(data, self.lam, start=start)
        options = self.lambdas, self.folds, self.metric, self.rule, self.seed
        return self.model.cv(data, *options, n_jobs=1, prune=self.prune, progress=False).best
