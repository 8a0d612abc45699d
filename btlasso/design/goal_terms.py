"""The terms that make a goal model: its team effects, and its families' further parameters."""

from dataclasses import dataclass

from ..choices import SharedRate
from ..families.goals import VAGUE_DEVIATION, GoalFamily
from .terms import FIRST, SECOND, TO_OWN_RATE, Order, Route, Term

HOME = Order(name="Home")
TEAM_SHARED = "TeamShared"
_ROUTES = {
    "Attack": TO_OWN_RATE,
    "Defence": (Route(0, SECOND, -1.0), Route(1, FIRST, -1.0)),
    TEAM_SHARED: (Route(2, FIRST), Route(2, SECOND)),
}


@dataclass(frozen=True)
class TeamEffect(Term):
    """Each team's "Attack", "Defence" or part of the shared rate, "TeamShared"."""

    name: str
    pool: bool
    drift: bool = False

    @property
    def names(self) -> tuple[str, ...]:  # type: ignore[override]
        return (self.name,)

    @property
    def sum_zero(self) -> bool:  # type: ignore[override]
        return self.name != TEAM_SHARED

    def routes(self, usual: tuple[Route, ...]) -> tuple[Route, ...]:
        return _ROUTES[self.name]


@dataclass(frozen=True)
class Parameter(Term):
    """One coefficient that adds to some predictors, with its normal prior and starting value."""

    name: str
    predictors: tuple[int, ...]
    mean: float = 0.0
    deviation: float = VAGUE_DEVIATION
    start: float = 0.0
    per_item = False

    @property
    def names(self) -> tuple[str, ...]:  # type: ignore[override]
        return (self.name,)

    def routes(self, usual: tuple[Route, ...]) -> tuple[Route, ...]:
        return tuple(Route(predictor, FIRST) for predictor in self.predictors)


MEAN = Parameter("Mean", (0, 1))


def goal_terms(
    family: GoalFamily, shared_rate: SharedRate | None, pool: bool, drift: bool
) -> tuple[Term, ...]:
    """The terms of a goal model, before any covariates."""
    own: list[Term] = [
        Parameter(name, (predictor,), *numbers)
        for predictor, (name, *numbers) in enumerate(family.extras, 2)
    ]
    if shared_rate in ("teams", "both"):
        own.insert(1, TeamEffect(TEAM_SHARED, pool))
    if shared_rate == "teams":
        del own[0]  # the shared rate's intercept
    return MEAN, HOME, TeamEffect("Attack", pool, drift), TeamEffect("Defence", pool, drift), *own
