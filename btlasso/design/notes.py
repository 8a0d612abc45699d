"""What users should know about their data, in their own names."""

import numpy as np

from ..arrays import Bools, Ints
from ..errors import Message, Option, counted, listing
from ..families.contests import TIER
from .design import Design
from .encoding import Block, Encoding
from .goal_terms import TeamEffect
from .measures import goals_per_proxy
from .terms import POOLED_ABILITIES, OwnAbility

_MOST_NAMED = 20
_MANY_TIED = 0.25


def about_design(design: Design, tie: Ints) -> list[str]:
    """Notes on rows left out, on unconnected and thinly observed items, and on unused levels."""
    notes = list(design.usable.notes)
    if proxy := design.spec.proxy:
        rate = goals_per_proxy(design.spec, design.usable)
        notes.append(f"Teams are rated on {proxy}, at {rate:.3f} goals for each.")
    notes += _components(design.encoding) + _own_abilities(design) + _too_few(design, tie)
    if not design.population.has_scale:
        notes.append(
            "No entrant has a second contest, so the data shows an order but no scale, and the "
            "spread of the abilities is set to 1."
        )
    for about in (_inseparable, _uneven, _unused_margin, _large_ties, _unused_levels):
        notes += about(design)
    return notes


def _inseparable(design: Design) -> list[str]:
    groups = design.usable.data.inseparable()
    if not (groups and any(block.term.per_item for block in design.encoding.blocks)):
        return []
    return [
        "Some players only ever appear together, so the results show their sum, and not how it "
        f"divides: {listing(map(' + '.join, groups), _MOST_NAMED)}."
    ]


def _uneven(design: Design) -> list[str]:
    """A blank cell may also be a name that was never filled in."""
    data = design.usable.data
    if not data.slots.are_lineups or not (is_uneven := np.not_equal(*data.slots.sizes)).any():
        return []
    return [
        f"The sides differ in size in {is_uneven.sum():,} of {counted(len(data), 'row')}, first in "
        f"row {data.index[is_uneven.argmax()]}."
    ]


def _unused_margin(design: Design) -> list[str]:
    family = design.encoding.family
    if not design.usable.data.has_own_margins or family.has_unit or family.reads_scores:
        return []
    return [
        Message(
            "This model takes only who won. For the margin, pass ", Option("family", "normal"), "."
        )
    ]


def _large_ties(design: Design) -> list[str]:
    problem = design.problem
    if not problem.family.has_contests:
        return []
    sizes = problem.observed[:, 1] * (problem.observed[:, 0] == TIER)
    share = problem.weight @ (sizes * (sizes > 2)) / (problem.weight @ sizes)
    if share < _MANY_TIED:
        return []
    return [
        f"{share:.0%} of the places are shared by three or more. Efron's approximation for ties "
        "then keeps the order, but can shrink the strengths by a fifth, beyond their intervals."
    ]


def _own_abilities(design: Design) -> list[str]:
    return [
        f"Items that lack a trait get an ability of their own: {listing(term.items, _MOST_NAMED)}. "
        "If one never won or never lost, its ability has no finite bound and no error."
        for term in design.spec.terms
        if isinstance(term, OwnAbility)
    ]


def about_absorbed(blocks: list[Block]) -> Message:
    """Why some penalised terms are zero at every λ."""
    return Message(
        f"The data says nothing on {listing(repr(block.name) for block in blocks)} that the "
        "unpenalised terms cannot say, so the penalty removes it at every λ. To let it compete, "
        "use ",
        POOLED_ABILITIES,
        ".",
    )


def about_unbounded(names: tuple[str, ...]) -> list[str]:
    """A note on the estimates that got a prior of their own, if any did."""
    if not names:
        return []
    return [
        "The data puts no finite bound on some estimates, as when an item never wins or never "
        f"loses, so those alone have a weak prior. Unbounded: {listing(names, 12)}."
    ]


def name_coefficients(encoding: Encoding, marked: Bools, tie: Ints) -> tuple[str, ...]:
    """Names such as "Ability of Nadal" for the marked coefficients."""
    names = []
    for block in encoding.blocks:
        here = np.flatnonzero(marked[block.span]).tolist()
        if here and (tie[block.span] == block.start).all():
            names.append(block.name)
        elif isinstance(block.term, TeamEffect) and block.is_strength:
            names += [encoding.items[at] for at in here]
        else:
            names += [f"{block.name} of {encoding.labels(block)[at]}" for at in here]
    return tuple(dict.fromkeys(names))  # a team once, for attack or defence


def _components(encoding: Encoding) -> list[str]:
    n_groups, edges = len(encoding.component_edges) - 1, encoding.component_edges
    if n_groups == 1:
        return []
    groups = [
        f"component {c + 1} ({listing(encoding.items[edges[c] : edges[c + 1]], 4)})"
        for c in range(min(n_groups, _MOST_NAMED))
    ]
    if n_groups > _MOST_NAMED:
        groups.append(f"{n_groups - _MOST_NAMED:,} more")
    return [
        f"The items fall into {n_groups:,} unconnected groups that never met, and each is "
        f"ranked on its own: {listing(groups, _MOST_NAMED + 1)}."
    ]


def _too_few(design: Design, tie: Ints) -> list[str]:
    """Items with fewer distinct comparisons than free effects of their own."""
    encoding, problem = design.encoding, design.problem
    own = [
        block
        for block in encoding.blocks
        if block.term.per_item and not block.pooled and (tie[block.span] == block.positions).all()
    ]
    if all(block.is_strength for block in own):
        return []
    used = np.bincount(problem.column[problem.value != 0], minlength=len(tie))
    seen = np.array([used[block.span] for block in own])
    thin = np.flatnonzero((seen.max(axis=0) < len(own)) | (seen.min(axis=0) == 0))
    if not len(thin):
        return []
    return [
        "Too few comparisons to determine every effect of "
        f"{listing(encoding.items[item] for item in thin)}; what is left open has no error."
    ]


def _unused_levels(design: Design) -> list[str]:
    family = design.problem.family
    if family.reads_scores or family.has_unit or family.splits_draws:
        return []
    levels = design.encoding.levels
    used = np.bincount(design.problem.observed[:, 0].astype(np.intp), minlength=len(levels))
    unused = [repr(levels[k]) for k in np.flatnonzero(used + used[::-1] == 0)]
    if not unused:
        return []
    return [f"No comparison ended in {listing(unused)}, so predictions give that no weight."]
