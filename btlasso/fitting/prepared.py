"""A design with the fit that everything else starts from."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, Ints
from ..data import Comparisons
from ..design import notes as say
from ..design.design import Design, build_design
from ..design.identification import check_identified, find_absorbed
from ..design.penalties import tie_groups
from ..design.rows import goal_counts, is_thin
from ..design.spec import Spec
from ..errors import listing
from ..inference.approximation import Approximation
from ..inference.problem import Prior
from ..parallel import one_blas_thread
from .bounds import distinct_pairs
from .carrying import Earlier, carry_over
from .smooth import Bounded, Start, fit_bounded, fit_fading, with_links

# Where so many pairs, and this share of them, are decided without a doubt, the data is thin.
_MANY_SEPARATED, _SHARE_SEPARATED = 10, 0.25
# For each team, about a season.
_RECENT_MATCHES = 30


@dataclass(frozen=True, eq=False)
class Prepared:
    """A checked design and its `base`: the whole fit, or under a penalty that of an infinite λ.

    `links` is the prior that keeps the `unbounded` estimates finite, which the design includes.
    """

    design: Design
    base: Approximation
    links: Prior
    unbounded: tuple[str, ...]
    offset: Floats  # turns a goal model's rates of a proxy into rates of goals
    notes: tuple[str, ...]

    def shown(self, beta: Floats) -> Floats:
        """Fitted coefficients, along the last axis, as results give them."""
        beta = beta + self.offset
        self.design.encoding.centre(beta)
        return beta


@one_blas_thread()
def prepare(
    spec: Spec, given: Comparisons, *, penalised: bool, earlier: Earlier | None = None
) -> Prepared:
    """Encode the usable rows, check that they support the model, and settle on its prior.

    With ``penalised=False`` the penalty is left out. An `earlier` fit only saves time.
    """
    for thin in (False, True):
        design, tie = _checked(build_design(spec, given, penalised=penalised, thin=thin))
        start = Start(design.start, design.pooling.hyperprior.start)
        start = carry_over(earlier, design, start) if earlier else start
        if design.pooling.names and design.undecayed is not None and not penalised:
            design, bounded = fit_fading(design, tie, design.undecayed, start)
        else:
            bounded = fit_bounded(design, tie, design.problem.weight, start, learn=True)
        if not _is_mostly_unbounded(design, bounded):
            break
    names = say.name_coefficients(design.encoding, bounded.marked, tie)
    offset, about_proxy = _proxy_offset(design)
    notes = *design.notes, *about_proxy, *say.about_design(design, tie), *about_unbounded(names)
    design = with_links(design, bounded.links)
    return Prepared(design, bounded.fit, bounded.links, names, offset, notes)


def about_unbounded(names: tuple[str, ...]) -> list[str]:
    """A note on the estimates that got a prior of their own, if any did."""
    if not names:
        return []
    return [
        "The data puts no finite bound on some estimates, as when an item never wins or never "
        f"loses, so those alone have a weak prior. Unbounded: {listing(names, 12)}."
    ]


def _checked(design: Design) -> tuple[Design, Ints]:
    """The design without terms that can have no effect, and the ties of its base."""
    tie = design.tie
    if design.penalised:
        tie = tie_groups(design.encoding, tie, np.zeros(len(tie)))
    check_identified(design, tie)
    if design.penalised and (absorbed := find_absorbed(design, tie)):
        # Left in, they would take a share of the effect at a λ as small as the ridge.
        notes = *design.notes, say.about_absorbed(absorbed)
        design = replace(design.without(absorbed), notes=notes)
    return design, tie


def _is_mostly_unbounded(design: Design, bounded: Bounded) -> bool:
    """Whether abilities that may be pooled should be, as too few are left to learn a prior from."""
    marked = [block for block in design.encoding.blocks if bounded.marked[block.span].any()]
    may_pool = [b for b in marked if b.term.pool is None and not (b.pooled or b.term.fuse)]
    if not bounded.unbounded or not may_pool or any(block.scaling for block in marked):
        return False
    n_separated = distinct_pairs(design.sides[:, bounded.unbounded.rows]).shape[1]
    enough = max(_MANY_SEPARATED, _SHARE_SEPARATED * distinct_pairs(design.sides).shape[1])
    return n_separated >= enough and is_thin(design.usable.data, design.usable.weight)


def _proxy_offset(design: Design) -> tuple[Floats, list[str]]:
    offset, proxy, weight = np.zeros(design.encoding.size), design.spec.proxy, design.problem.weight
    if not proxy:
        return offset, []
    data = design.usable.data
    if design.spec.drifts and data.time is not None:  # how a proxy is counted can change too
        n_recent = min(_RECENT_MATCHES * len(data.items) // 2, len(data))
        weight = weight * (data.time >= np.sort(data.time)[-n_recent])
    counts = goal_counts(data, None), design.problem.observed
    # Half a goal keeps the ratio finite before anyone has scored.
    goals, tries = (weight @ count.sum(axis=1) + weight.mean() / 2 for count in counts)
    offset[design.encoding.blocks[0].span] = np.log(goals / tries)
    return offset, [f"Teams are rated on {proxy}, at {goals / tries:.3f} goals for each."]
