"""The *base*, which all else starts from: the fit at λ = ∞, or the only one without a penalty."""

from dataclasses import replace

import numpy as np

from .. import defaults
from ..arrays import Ints
from ..design.design import Design, build_design
from ..design.identification import check_identified, find_absorbed
from ..design.notes import about_absorbed
from ..design.penalties import tie_groups
from ..design.rows import UsedRows
from .judges import check_upright, with_typical_judges
from .smooth import Bounded, Start, fit_bounded, fit_fading
from .strangers import with_room_for_strangers
from .warm_start import Earlier, warm_start, with_earlier_noise


def prepare(rows: UsedRows, *, penalised: bool, earlier: Earlier | None) -> Bounded:
    """Encode the rows, check that they support the model, settle on its prior, and fit the base.

    With ``penalised=False`` the penalty is left out. An `earlier` fit only saves time.
    """
    base = _fit_base(build_design(rows, penalised=penalised), earlier)
    if _needs_pooling(base):  # only a fit shows whether the maximum is finite
        base = _fit_base(build_design(rows, penalised=penalised, unbounded=True), earlier)
    check_upright(base.design, base.fit.beta)
    return base


def _fit_base(design: Design, earlier: Earlier | None) -> Bounded:
    design, tie = _checked(with_earlier_noise(design, earlier))
    start = Start(design.start, design.pooling.hyperprior.start)
    if earlier:
        start = warm_start(earlier, design, start)
    if design.problem.sums is not None:
        design, start = with_typical_judges(design, tie, start)
    if design.problem.prior.opponents:
        design, start = with_room_for_strangers(design, tie, start)
    if design.pooling.names and design.usable.decay is not None and not design.penalised:
        return fit_fading(design, tie, start)
    return fit_bounded(design, tie, design.problem.weight, start, learn=True)


def _checked(design: Design) -> tuple[Design, Ints]:
    """The design without terms that can have no effect, and the ties of its base."""
    tie = design.tie
    if design.penalised:
        tie = tie_groups(design.encoding, tie, np.zeros(len(tie)))
    check_identified(design, tie)
    if design.penalised and (absorbed := find_absorbed(design, tie)):
        # Left in, they would take a share of the effect at a λ as small as the ridge.
        usable = design.usable._replace(notes=(*design.usable.notes, about_absorbed(absorbed)))
        design = replace(design.without(absorbed), usable=usable)
    return design, tie


def _needs_pooling(base: Bounded) -> bool:
    """Whether more abilities are unbounded than a newcomer or two, and they may be pooled."""
    blocks = [block for block in base.design.encoding.blocks if base.is_unbounded[block.span].any()]
    if any(block.scaling for block in blocks):  # a covariate is the cause
        return False
    may_pool = (b for b in blocks if b.term.pool is None and not (b.pooled or b.term.fuse))
    return any(base.is_unbounded[block.span].sum() > defaults.MOST_UNBOUNDED for block in may_pool)
