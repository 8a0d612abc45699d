"""The goal model: its options, and the two ways to estimate it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import get_args

from .choices import GOAL_FAMILIES, SEED, Pairing, Prior, SharedRate
from .data import Comparisons
from .data.decay import HalfLife
from .design.goal_terms import goal_terms
from .design.spec import Spec, as_saved
from .design.terms import GlobalEffect, OrderEffect
from .errors import ModelError, Option, check_choice, check_number
from .families import goal_family
from .fitting.estimate import Lazy
from .fitting.fits import Fitter
from .fitting.goals import about_misfit, goal_shares
from .fitting.sampling import FIT_INSTEAD, draw_posterior
from .results.fitted import as_earlier
from .results.goals import GoalFit
from .results.posterior import Posterior


@dataclass(frozen=True, repr=False)
class GoalModel:
    """A model of both sides' goals, from each team's attack and defence.

    The scoring rates are log λ1 = mean + home + attack_first − defence_second and
    log λ2 = mean + attack_second − defence_first.

    Parameters
    ----------
    family : "poisson" has independent counts. "bivariate" adds the same Poisson(λ3) count to both
        (Karlis and Ntzoufras 2005). "dixon_coles" adjusts the four scores up to 1-1. None is
        "poisson", or "dixon_coles" for the goals of drifting teams: a long history shows how many
        more draws a league has than independent counts would give. "normal" is for points, as in
        basketball: the two sums above are then the expected scores themselves, and the margin and
        the total are normal, each with a learnt deviation.
    shared_rate : for "bivariate", log λ3 is τ ("intercept", the default), ρ_first + ρ_second
        ("teams") or their sum ("both").
    inflate_draws : for "bivariate", mix in extra draws.
    prior : "hierarchical" shrinks each team's strength (attack + defence) and its pace (attack −
        defence) by as much as the data calls for. "miller" has the independent priors of Miller
        (2019), as do his models with a shared rate of "teams" or "both". None is maximum
        likelihood.
    half_life : halve a match's weight for each such span of age: a number in the unit of the
        data's time, or a duration such as "365D" for dates.
    proxy : for "poisson", a value per side, such as "Shots" or expected goals, to rate the teams on
        in place of goals. Each unit is taken to become a goal with the same chance. Only past
        matches need it.
    drift : let strength and pace follow random walks over the data's time, at learnt speeds.
    terms : `OrderEffect` terms, which add to the first side's log rate, and `GlobalEffect` terms,
        which add to each side's own.
    pairing : as in `Abilities`, for the hierarchical prior.

    Examples
    --------
    >>> import btlasso as bt
    >>> season, _ = bt.datasets.simulate_league()
    >>> bt.GoalModel("dixon_coles").fit(season).predict(season[:2]).columns.tolist()
    ['win', 'draw', 'loss']
    """

    family: str | None = None
    shared_rate: SharedRate | None = None
    inflate_draws: bool = False
    prior: Prior = "hierarchical"
    half_life: HalfLife | None = None
    proxy: str | None = None
    drift: bool = False
    terms: Sequence[OrderEffect | GlobalEffect] = ()
    pairing: Pairing | None = None

    def __post_init__(self) -> None:
        if self.family is None:
            object.__setattr__(self, "family", self._usual_family)
        check_choice("family", self.family, GOAL_FAMILIES)
        check_choice("shared_rate", self.shared_rate, (None, *get_args(SharedRate)))
        check_choice("prior", self.prior, get_args(Prior))
        check_choice("pairing", self.pairing, (None, *get_args(Pairing)))
        if self.pairing and self._prior != "hierarchical":
            raise ModelError(
                "this model's prior takes no notice of the pairing; leave out ",
                Option("pairing", self.pairing),
            )
        if self.family == "normal" and self.prior == "miller":
            raise ModelError("Miller's prior is for counts; leave out ", Option("prior", "miller"))
        for option in ("inflate_draws", "drift"):
            check_choice(option, getattr(self, option), (False, True))
        needs = {"shared_rate": "bivariate", "inflate_draws": "bivariate", "proxy": "poisson"}
        for option, family in needs.items():
            if (value := getattr(self, option)) and self.family != family:
                raise ModelError(Option(option, value), " needs ", Option("family", family))
        if not isinstance(self.proxy, str | None):
            raise ModelError(f"proxy must name one covariate, such as 'Shots', not {self.proxy!r}")
        terms = tuple(self.terms) if isinstance(self.terms, Sequence) else (self.terms,)
        object.__setattr__(self, "terms", terms)
        if not all(isinstance(t, OrderEffect | GlobalEffect) and not t.penalised for t in terms):
            raise ModelError(
                f"a goal model takes OrderEffect and GlobalEffect without select, not {terms!r}"
            )
        pooled = {
            "shared_rate": self.shared_rate in ("teams", "both") and self.shared_rate,
            "drift": self.drift,
            "pool": any(term.pool for term in terms),
        }
        for option, value in pooled.items():
            if value and self.prior is None:
                raise ModelError(
                    Option(option, value),
                    " has no maximum-likelihood estimate; keep the default prior",
                )
        self.spec  # noqa: B018  # it checks what all models have in common

    def __repr__(self) -> str:
        options = [(field.name, getattr(self, field.name), field.default) for field in fields(self)]
        options[0] = "family", self.family, self._usual_family
        changed = [f"{name}={value!r}" for name, value, default in options if value != default]
        return f"GoalModel({', '.join(changed)})"

    @property
    def _usual_family(self) -> str:
        return "dixon_coles" if self.drift and not self.proxy else "poisson"

    @property
    def _prior(self) -> Prior:
        return "miller" if self.shared_rate in ("teams", "both") else self.prior

    @cached_property
    def spec(self) -> Spec:
        """The model in the form that all models share."""
        assert self.family is not None
        family = goal_family(self.family, self.inflate_draws)
        own = goal_terms(family, self.shared_rate, self._prior, self.drift, self.pairing)
        return Spec(
            (*own, *self.terms),
            self.family,
            as_saved(self.half_life),
            inflate_draws=self.inflate_draws,
            proxy=self.proxy,
        )

    @property
    def covariates(self) -> tuple[str, ...]:
        """The covariates that a forecast needs."""
        return self.spec.covariates

    def fit(self, data: Comparisons, *, start: GoalFit | None = None) -> GoalFit:
        """The posterior mode with a normal approximation, or the maximum-likelihood fit.

        Parameters
        ----------
        data : matches with their scores.
        start : an earlier fit, such as last week's. It saves time under the prior.

        Returns
        -------
        The `GoalFit`.

        Examples
        --------
        >>> import btlasso as bt
        >>> season, _ = bt.datasets.simulate_league()
        >>> bt.GoalModel().fit(season).spreads()["term"].tolist()
        ['Strength', 'Pace']
        """
        fitter = Fitter.of(self.spec, data, penalised=False, earlier=as_earlier(start))
        info, estimate = fitter.fit(0.0)
        shares = Lazy(goal_shares, fitter.design, estimate.beta[None])
        info = info.with_notes(about_misfit(fitter.design, estimate))
        return GoalFit(info, estimate, fitter, goal_shares=shares)

    def sample(
        self,
        data: Comparisons,
        seed: int | None = SEED,
        *,
        draws: int = 1000,
        tune: int = 500,
        chains: int = 4,
        target_accept: float = 0.9,
        progress: bool = True,
    ) -> Posterior:
        """Draw from the posterior by NUTS. This needs the extra ``bayes``.

        Parameters
        ----------
        data : matches with their scores.
        seed : the same seed gives the same draws.
        draws, tune, chains : each of the chains keeps `draws` draws after `tune` steps of warm-up.
        target_accept : nearer to 1 takes smaller steps, which is the remedy for divergences.
        progress : show a bar in a terminal or notebook.

        Returns
        -------
        The `Posterior`.
        """
        if self.prior is None:
            raise ModelError("sampling needs a prior; leave out ", Option("prior", None))
        if self.family == "normal":
            raise ModelError(
                "normal scores have a normal posterior, so need no sampler; ", FIT_INSTEAD
            )
        if self.drift:
            raise ModelError("drifting strengths cannot be sampled; ", FIT_INSTEAD)
        check_number("seed", seed or 0, whole=True)
        check_number("draws", draws, 10, whole=True)
        check_number("tune", tune, 50, whole=True)
        check_number("chains", chains, 2, whole=True)  # R-hat compares chains
        check_number("target_accept", target_accept, 0.5)
        if target_accept >= 1:
            raise ModelError(f"target_accept must be below 1, such as 0.99, not {target_accept!r}")
        fitter = Fitter.of(self.spec, data, penalised=False)
        if fitter.design.units.groupings:
            raise ModelError(
                "the sampler takes matches as independent, so its intervals would be too narrow "
                "for data with subjects; ",
                FIT_INSTEAD,
                ", or leave out ",
                Option("subject"),
            )
        settings = {"draws": draws, "tune": tune, "chains": chains, "target_accept": target_accept}
        info, estimate, drawn = draw_posterior(fitter, progress, seed=seed, **settings)
        shares = Lazy(goal_shares, fitter.design, drawn.betas.reshape(drawn.diverged.size, -1))
        return Posterior(info, estimate, fitter, goal_shares=shares, **drawn._asdict())
