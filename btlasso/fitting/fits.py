"""From a model and data to the records of its fits."""

from dataclasses import replace
from functools import cached_property
from operator import attrgetter

import numpy as np

from ..arrays import Floats, Ints
from ..data import Comparisons, row_counts
from ..design.notes import about_design, about_unbounded, name_coefficients
from ..design.penalties import count_free, tie_groups
from ..design.rows import used_rows
from ..design.spec import Spec
from ..design.terms import POOLED_ABILITIES, Abilities
from ..design.walks import as_number
from ..errors import DataError, Message, Option, counted, listing
from ..inference import newton
from ..inference.approximation import Approximation, at_mode
from ..inference.posterior import LARGEST_EXACT, is_exact
from ..parallel import one_blas_thread
from ..solvers.solution import Solution
from . import pruning
from .bounds import find_unbounded
from .deviations import profile_loglik, with_learnt_deviations
from .estimate import NO_GAUSSIAN, Estimate, Evidence, FitInfo, Lazy, Stage
from .evidence import evidence_of, predictive
from .fused import FusedModel
from .judges import among_typical
from .prepared import prepare
from .sample import Sample
from .smooth import Bounded, n_identified
from .warm_start import Earlier


class Fitter:
    """A model and its data, with all that its fits share. Results keep it until they are saved."""

    def __init__(self, model: FusedModel) -> None:
        self.model, self.design = model, model.design
        self.lambda_max = Lazy(getattr, model, "lambda_max")  # a given grid may never need it

    @classmethod
    @one_blas_thread()
    def of(
        cls, spec: Spec, data: Comparisons, *, penalised: bool, earlier: Earlier | None = None
    ) -> "Fitter":
        """Prepare a model for some data. The normal family repeats that to learn its deviations."""
        rows = used_rows(spec, data)
        model = FusedModel(prepare(rows, penalised=penalised, earlier=earlier))
        return cls(with_learnt_deviations(rows, model) if rows.family.has_unit else model)

    @classmethod
    @one_blas_thread()
    def again(cls, info: FitInfo, estimate: Estimate, data: Comparisons, purpose: str) -> "Fitter":
        """The fitter of a result that was loaded, from the data that it was fitted to."""
        spec = info.encoding.spec
        if not any(block.pooled for block in info.encoding.blocks if block.is_strength):
            # It stays a likelihood fit, whatever the default of the release that opens it.
            terms = (replace(t, pool=False) if t == Abilities() else t for t in spec.terms)
            spec = replace(spec, terms=tuple(terms))
        fitter = cls.of(spec, data, penalised=info.penalised)
        ours, theirs = info.encoding, fitter.design.encoding
        layout = attrgetter("items", "n_shown", "data_levels")
        is_same, rounding = layout(ours) == layout(theirs), 1e-8 + fitter.design.problem.rounding
        if not (
            is_same and np.isclose(fitter._loglik(estimate.beta), estimate.loglik, 1e-9, rounding)
        ):
            raise DataError(f"{purpose} needs the data that this result was fitted to, not other")
        if (fitter.info.n_subjects, fitter.info.n_groups) != (info.n_subjects, info.n_groups):
            raise DataError(
                f"this result was fitted to {counted(info.n_subjects, 'subject')}"
                + "".join(f" and grouped by {name!r}" for name in info.n_groups)
                + f"; for {purpose}, read the data with the same ",
                Option("subject"),
            )
        return fitter

    def _loglik(self, beta: Floats) -> float:
        if len(beta) != len(self.design.offset):
            return np.nan
        if self.design.encoding.noise:
            return profile_loglik(self.design, beta)
        return -newton.evaluate(self.design.problem, beta - self.design.offset).loss

    @cached_property
    def info(self) -> FitInfo:
        """What the fits have in common."""
        design, data, base = self.design, self.design.usable.data, self.model.base
        count = design.problem.weight
        if design.usable.importance is not None:
            count = design.by_row(row_counts(data))
        n_obs = count.sum()
        if data.contests:  # the second rows of the entrants lie at the end
            count = count * (np.arange(len(count)) < len(data))
            n_obs = row_counts(data)[data.contests.leading].sum()
        notes = *about_design(design, base.tie), *about_unbounded(base.unbounded)
        if base.fit.is_fallback:
            notes += (
                "Expectation propagation did not settle, so the fit is at the posterior mode, "
                "where the spread of thin data comes out too small.",
            )
        if not (design.penalised or design.pooling.names or is_exact(base.fit)):
            cause = f"there are over {LARGEST_EXACT:,} coefficients and none is pooled"
            advice = Message("They come with ", POOLED_ABILITIES, ".")
            notes += (Message(f"No standard errors, as {cause}. ", advice),)
        return FitInfo(
            design.encoding,
            int(n_obs),
            0 if data.subject is None else int(np.count_nonzero(np.bincount(data.subject))),
            design.slots.totals(count, len(data.items)),
            design.penalised,
            base.unbounded,
            notes,
            design.pooling.names,
            among_typical(design, self.model.spreads)._replace(
                variance=self.model.spreads.variance * design.encoding.unit**2
            ),
            {name: len(groups.values) for name, groups in [*data.grouped_by.items()][1:]},
            self._last_seen(),
            design.population.schedule,
        )

    def _last_seen(self) -> Floats | None:
        design, time = self.design, self.design.usable.data.time
        if time is None or not design.spec.drifts:
            return None
        last = np.full(len(design.encoding.items), -np.inf)
        for item in design.slots.item:
            np.maximum.at(last, item[design.row_of], as_number(time))
        return last

    def fit(self, lam: float) -> tuple[FitInfo, Estimate]:
        """The records of the fit at one λ."""
        lambdas = self.model.lambdas([lam])
        info, (estimate,) = self.along(lambdas, self.model.path(lambdas))
        return info, estimate

    def along(
        self, lambdas: Floats, solution: Solution | None
    ) -> tuple[FitInfo, tuple[Estimate, ...]]:
        """The records of a path. Without a penalty, the base is the fit at every λ."""
        if solution is None:
            return self.info, (self._in_unit(self._unpenalised()),) * len(lambdas)
        numbers = np.column_stack([solution.loglik, solution.objective, solution.optimality])
        estimates = []
        for lam, beta, figures in zip(lambdas.tolist(), solution.beta, numbers, strict=True):
            loglik, objective, optimality = figures.tolist()
            df = Lazy(self._df_on_path, beta, lam)
            found = Estimate(
                lam, "optimum", beta, loglik, objective, optimality, df, self._evidence
            )
            estimates.append(self._in_unit(found))
        if lambdas[-1] > 0:
            return self.info, tuple(estimates)
        design, problem = self.design, self.design.problem.tied(self.design.tie)
        free = at_mode(problem, solution.beta[-1], self.model.spreads.variance)
        df, evidence = Lazy(self._df, free, design.tie), evidence_of(self.model, free)
        estimates[-1] = replace(estimates[-1], df=df, evidence=evidence)
        return self.info.with_notes(self._about_zero(free)), tuple(estimates)

    @one_blas_thread()
    def refit(self, estimate: Estimate, *, prune: bool) -> tuple[FitInfo, Estimate] | None:
        """The records of an estimate's groups without the penalty, or None if nothing changes."""
        design, model, weight = self.design, self.model, self.design.problem.weight
        beta = estimate.beta / design.encoding.unit
        if prunes := prune and design.has_groups and estimate.stage != "pruned":
            beta = pruning.prune(model, Sample.of(design), beta)
        elif not estimate.is_shrunk:
            return None
        groups = pruning.refit(model, beta, weight)
        if prunes:
            groups = pruning.restore(model, self._evidence.tests() or (), groups)
        info = self.info.with_notes(about_unbounded(groups.unbounded))
        refitted = self._estimate(estimate.lam, "pruned" if prunes else "refit", groups)
        return replace(info, unbounded=info.unbounded + groups.unbounded), self._in_unit(refitted)

    def _in_unit(self, estimate: Estimate) -> Estimate:
        """In the unit of a normal family's results."""
        if (noise := self.design.encoding.noise) is None:
            return estimate
        beta = estimate.beta * noise.unit
        return replace(estimate, beta=beta, loglik=self._loglik(beta))

    def _unpenalised(self) -> Estimate:
        estimate = self._estimate(0.0, "optimum", self.model.base)
        if self.design.spec.solver == "newton" or self.design.pooling.names:
            return estimate
        solution = self.model.solve(np.zeros(1))._asdict()
        solved = ("beta", "loglik", "objective", "optimality")
        return replace(estimate, **{name: solution[name][0] for name in solved})

    def _estimate(self, lam: float, stage: Stage, bounded: Bounded) -> Estimate:
        design, fit = self.design, bounded.fit
        return Estimate(
            lam,
            stage,
            design.shown(fit.beta),
            -fit.point.loss,
            newton.objective(fit.problem, fit.point, fit.precision),
            newton.optimality(fit.problem, fit.gradient),
            Lazy(self._df, fit, bounded.tie),
            self._evidence,
            Lazy(predictive, design, fit) if design.pooling.names else NO_GAUSSIAN,
        )

    @cached_property
    def _evidence(self) -> Evidence:
        """What all fits share, whatever groups a penalty chose."""
        return evidence_of(self.model)

    def _df(self, fit: Approximation, tie: Ints) -> float:
        return n_identified(self.design, fit, tie) + self._pooled_df + self._n_deviations

    @property
    def _n_deviations(self) -> int:
        noise = self.design.encoding.noise
        return len(noise.deviations) if noise else 0

    @property
    def _pooled_df(self) -> float:
        return float(self.model.spreads.df.sum()) if self.design.pooling.names else 0

    def _df_on_path(self, beta: Floats, lam: float) -> float:
        design = self.design
        if design.spec.norm == "l2":
            return self.model.smoother_trace(beta, lam) + self._n_deviations
        tie = tie_groups(design.encoding, design.tie, beta)
        return count_free(design.encoding, tie) + self._pooled_df + self._n_deviations

    def _about_zero(self, free: Approximation) -> list[str]:
        design = self.design
        if design.spec.ridge is not None:
            return []
        if not (found := find_unbounded(design, free, design.problem.weight)):
            return []
        names = listing(name_coefficients(design.encoding, found.coefficients, design.tie))
        return [
            Message(
                f"At λ = 0 the data puts no finite bound on {names}, so the size of those "
                "estimates means nothing there. A single fit with ",
                Option("lam", 0),
                " gives them a weak prior.",
            )
        ]
