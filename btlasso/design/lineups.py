"""What changes in a model when sides have several players, and above all uneven numbers of them.

A constant added to all abilities cancels between even sides. Between uneven ones it is the worth
of an average extra player, which gets a term of its own so that abilities can still sum to zero.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Ints
from ..data import Comparisons
from ..data.slots import Slots
from ..errors import LimitError, ModelError, Option
from .components import label_components
from .goal_terms import TeamEffect
from .spec import Spec
from .terms import OwnAbility, SubjectEffect, Term, Value

MOST_MEETINGS = 60_000_000  # of two opposing players, over all rows


@dataclass(frozen=True)
class ExtraPlayer(Term):
    """What an average player adds to a side, in the `component` that has the uneven matches."""

    component: int = 0
    names = ("Extra player",)
    per_item = False

    @property
    def adds_strength(self) -> bool:
        return False

    def sides(self, data: Comparisons, u: Value, v: Value) -> tuple[Value, Value]:
        first, second = 1.0 * data.slots.sizes
        return first, second


class UnevenSubjectEffect(SubjectEffect):
    """A subject effect whose common level counts, as it favours the larger side or the smaller."""

    def _settle(self) -> None:
        vars(self).update(sum_zero=False)
        super()._settle()


def is_per_player(term: Term, data: Comparisons, name: str) -> bool:
    """Whether a term, or its covariate of this name, acts once a player, and not once a side."""
    if term.per_item or isinstance(term, OwnAbility):
        return True
    if isinstance(term, SubjectEffect):
        if term.on:
            return True
        name = term.through or name
    return name in data.covariates and bool(data.covariates[name].teammates)


def two_slots(data: Comparisons, pair: tuple[int, int]) -> Comparisons:
    """The rows as if only the players of these slots had met, which is how terms see them."""
    covariates = {
        name: own.with_sides([own.sides[slot] for slot in pair]) if own.teammates else own
        for name, own in data.covariates.items()
    }
    return replace(data, by_slot=data.by_slot[list(pair)], covariates=covariates)


def check_lineups(spec: Spec, data: Comparisons) -> None:
    """Refuse the models and the sizes that line-ups cannot have."""
    if not data.slots.are_lineups:
        return
    if any(isinstance(term, TeamEffect) for term in spec.terms):
        raise ModelError(
            "a goal model rates whole teams, so it cannot take line-ups; name each side's team "
            "in one column, or rate the players by their results with ",
            Option("family", "cumulative", python="Model(Abilities())"),
        )
    if (n_meetings := len(data) * (len(data.slots.side) // 2) ** 2) > MOST_MEETINGS:
        raise LimitError(
            f"these line-ups make {n_meetings:,} pairs of opponents (rows × the largest side "
            f"squared), past the limit of {MOST_MEETINGS:,}; use fewer rows"
        )


def components_of(slots: Slots, n_items: int) -> Ints:
    """Each item's connected group.

    Uneven matches show what a player is worth against nobody, which puts all theirs on one scale.
    """
    if not slots.are_lineups:
        return label_components(*slots.linked().meetings()[:2], n_items)
    uneven = slots.item[0, np.not_equal(*slots.sizes)]
    one = np.append(np.tile(slots.item[0], len(slots.side) - 1), uneven[:-1])
    return label_components(one, np.append(slots.item[1:], uneven[1:]), n_items)


def for_sizes(spec: Spec, data: Comparisons, component: Ints) -> Spec:
    """The model as it applies to the sizes of these sides."""
    uneven = (
        np.flatnonzero(np.not_equal(*data.slots.sizes)) if data.slots.are_lineups else np.arange(0)
    )
    terms: list[Term] = []
    for term in spec.terms:
        if isinstance(term, SubjectEffect) and term.per_item:
            kind = UnevenSubjectEffect if len(uneven) else SubjectEffect
            terms.append(kind(*term.names, fuse=term.fuse, pool=term.pool))
        elif not isinstance(term, ExtraPlayer):
            terms.append(term)
    if len(uneven) and rates_players(spec, data):
        terms.append(ExtraPlayer(int(component[data.first[uneven[0]]])))
    return spec if tuple(terms) == spec.terms else replace(spec, terms=tuple(terms))


def rates_players(spec: Spec, data: Comparisons) -> bool:
    """Whether the model measures players against an average one, whose own worth it leaves open."""
    has_traits = any(data.covariates[name].teammates for name in spec.covariates)
    return has_traits or any(term.follows_opponents for term in spec.terms)
