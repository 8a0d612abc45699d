"""The goal model: its options, and the two ways to estimate it."""

from dataclasses import dataclass, fields, replace
from datetime import timedelta

from ..data import Comparisons
from ..errors import ModelError, check_choice
from ..parallel import one_blas_thread
from . import kernels
from .fit import GoalFit
from .matches import Matches
from .posterior import Posterior

_FAMILIES = {
    "poisson": (kernels.POISSON, "Independent Poisson"),
    "bivariate": (kernels.BIVARIATE, "Bivariate Poisson"),
    "dixon_coles": (kernels.DIXON_COLES, "Dixon-Coles"),
}
_SHARED_TERMS = {
    "intercept": ("Shared",),
    "teams": ("TeamShared",),
    "both": ("Shared", "TeamShared"),
}


@dataclass(frozen=True, repr=False)
class GoalModel:
    """A model of both sides' goals, from each team's attack and defence.

    The scoring rates are log λ1 = mean + home + attack_first − defence_second and
    log λ2 = mean + attack_second − defence_first.

    Parameters
    ----------
    family : "poisson" has independent counts. "bivariate" adds the same Poisson(λ3) count to both
        (Karlis and Ntzoufras 2005). "dixon_coles" adjusts the four scores up to 1-1.
    shared_rate : for "bivariate", log λ3 is τ ("intercept", the default), ρ_first + ρ_second
        ("teams") or their sum ("both").
    inflate_draws : for "bivariate", mix in extra draws.
    prior : "hierarchical" shrinks the team effects by as much as the data calls for. None is
        maximum likelihood.
    half_life : halve a match's weight for each such span of age: a number in the unit of the
        data's time, or a duration such as "365D" for dates.
    proxy : for "poisson", a count per side, such as "Shots", to rate the teams on in place of
        goals. Each is taken to become a goal with the same chance. Only past matches need it.
    """

    family: str = "poisson"
    shared_rate: str | None = None
    inflate_draws: bool = False
    prior: str | None = "hierarchical"
    half_life: float | str | timedelta | None = None
    proxy: str | None = None

    def __post_init__(self) -> None:
        check_choice("family", self.family, tuple(_FAMILIES))
        check_choice("shared_rate", self.shared_rate, (None, *_SHARED_TERMS))
        check_choice("inflate_draws", self.inflate_draws, (False, True))
        check_choice("prior", self.prior, ("hierarchical", None))
        for option, family in [
            ("shared_rate", "bivariate"),
            ("inflate_draws", "bivariate"),
            ("proxy", "poisson"),
        ]:
            if getattr(self, option) and self.family != family:
                raise ModelError(f"{option} needs family={family!r}, not {self.family!r}")
        if self.prior is None and self.shared_rate in ("teams", "both"):
            raise ModelError(
                f"shared_rate={self.shared_rate!r} has no maximum-likelihood estimate; "
                "keep the default prior, or use shared_rate='intercept'"
            )
        if not isinstance(self.proxy, str | None):
            raise ModelError(f"proxy must name one covariate, such as 'Shots', not {self.proxy!r}")

    def __repr__(self) -> str:
        options = [(field.name, getattr(self, field.name), field.default) for field in fields(self)]
        changed = [f"{name}={value!r}" for name, value, default in options if value != default]
        return f"GoalModel({', '.join(changed)})"

    @property
    def covariates(self) -> tuple[str, ...]:
        """The covariates that a forecast needs, of which a goal model has none."""
        return ()

    def fit(self, data: Comparisons) -> GoalFit:
        """The posterior mode with a normal approximation, or the maximum-likelihood fit."""
        matches = self._matches(data)
        with one_blas_thread():
            return GoalFit.shrunk(matches) if self.prior else GoalFit.by_likelihood(matches)

    def sample(
        self,
        data: Comparisons,
        seed: int | None = 0,
        *,
        draws: int = 1000,
        tune: int = 500,
        chains: int = 4,
        target_accept: float = 0.9,
        progress: bool = True,
    ) -> Posterior:
        """Draw from the posterior by NUTS. This needs ``pip install "btlasso[bayes]"``.

        Each chain keeps `draws` draws after `tune` steps of warm-up. A `target_accept` nearer
        to 1 takes smaller steps, which is the remedy for divergences.
        """
        if self.prior is None:
            raise ModelError("sampling needs a prior; leave out prior=None, or use fit")
        return Posterior.sample(
            self._matches(data), seed, draws, tune, chains, target_accept, progress
        )

    def _matches(self, data: Comparisons) -> Matches:
        family, name = _FAMILIES[self.family]
        terms: tuple[str, ...] = ("Dependence",) if self.family == "dixon_coles" else ()
        if self.family == "bivariate":
            terms = _SHARED_TERMS[self.shared_rate or "intercept"]
        if self.inflate_draws:
            family, terms = kernels.INFLATED, (*terms, "Inflation", "DrawGoals")
            name += " with extra draws"
        name += f" on {self.proxy}" if self.proxy else ""
        name += ", hierarchical" if self.prior else ", maximum likelihood"
        name += "" if self.half_life is None else f", half-life {self.half_life}"
        matches = Matches.of(data, name, family, terms, self.half_life, self.proxy)
        if self.prior and data.subject is not None:
            note = "The intervals ignore subjects; prior=None gives errors clustered by subject."
            return replace(matches, setting=matches.setting.noting(note))
        return matches
