"""A model's terms and options, checked."""

from collections import Counter
from dataclasses import dataclass

from ..errors import ModelError, check_choice, check_number
from ..solvers import SOLVERS
from ..solvers.families import FAMILIES
from ..storage import stored
from .terms import Term

THRESHOLD = "Threshold"


@stored
@dataclass(frozen=True)
class Spec:
    """Everything that `Model` was given, which documents the fields."""

    terms: tuple[Term, ...]
    family: str
    adaptive: bool
    balance: bool
    scale: bool
    norm: str
    ridge: float | None
    pilot_ridge: float
    half_life: float | str | None
    solver: str

    def __post_init__(self) -> None:
        if not self.terms or not all(isinstance(term, Term) for term in self.terms):
            raise ModelError(
                f"Model takes terms, as in Model(Order(), Abilities()), not {self.terms!r}"
            )
        names = Counter([THRESHOLD, *(name for term in self.terms for name in term.names)])
        name, times = names.most_common(1)[0]
        if times > 1:
            raise ModelError(f"two terms share the name {name!r}; remove or rename one")
        check_choice("family", self.family, FAMILIES)
        check_choice("norm", self.norm, ("l1", "l2"))
        check_choice("solver", self.solver, tuple(SOLVERS))
        for option in ("adaptive", "balance", "scale"):
            check_choice(option, getattr(self, option), (True, False))
        check_number("pilot_ridge", self.pilot_ridge)
        if self.ridge is not None:
            check_number("ridge", self.ridge)

    @property
    def covariates(self) -> tuple[str, ...]:
        """The names of the covariates that the model uses."""
        return tuple(name for term in self.terms for name in term.covariates)

    @property
    def penalised(self) -> bool:
        """Whether λ acts on any term."""
        return any(term.penalised for term in self.terms)
