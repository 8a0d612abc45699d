"""The priors of an encoding, as links between coefficients, and the ties of its hidden ones."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..families.goals import VAGUE_DEVIATION
from ..inference.problem import Prior
from ..inference.spreads import Hyperprior
from ..ties import FIXED
from .encoding import Block, Encoding
from .goal_terms import Parameter, TeamEffect
from .walks import RESOLUTION, Knots

DRIFT = "{} drift"
# The prior variance of the gap between the entrants' mean and the others'. Data soon outweighs it.
_ENTRY_VARIANCE = 1.0


class _Belief(NamedTuple):
    """What is assumed of one spread, in the terms of `Hyperprior`."""

    start: float
    floor: float
    ceiling: float = 64.0  # a judge who never errs would drive a spread up without end
    power: float = 0.0
    rate: float = 0.0
    inverse_rate: float = 0.0


# σ is exponential with mean 2. As a density of log σ that has a factor σ (power 1), which keeps a
# few items from suggesting a spread of zero. Most of many effects do not differ between items, so
# `build_pooling` divides that power among them.
_OF_EFFECTS = _Belief(start=0.25, floor=1e-6, power=1.0, rate=0.5)
# σ is inverse-gamma(1, 1), as in Miller (2019).
_OF_TEAMS = _Belief(start=0.35**2, floor=1e-6, power=-1.0, inverse_rate=1.0)


class Pooling(NamedTuple):
    """A prior, the name of each of its spreads, and what is assumed of them."""

    prior: Prior
    names: tuple[str, ...]
    hyperprior: Hyperprior


def build_pooling(
    encoding: Encoding, magnitude: Floats, entrants: Bools | None, also: Collection[str] = ()
) -> Pooling:
    """The prior of the pooled blocks, and of the sources named in `also` as if they were."""
    pooled = {name: run for name, run in encoding.sources.items() if run[0].pooled or name in also}
    links, names, beliefs = _fixed_links(encoding) if pooled else [], list[str](), []
    n_effects = sum(not blocks[0].is_strength for blocks in pooled.values())
    for name, blocks in pooled.items():
        spread = len(names)
        links += [_population(encoding, block, entrants, spread, len(blocks)) for block in blocks]
        names.append(name)
        belief = _OF_TEAMS if isinstance(blocks[0].term, TeamEffect) else _OF_EFFECTS
        if belief is _OF_EFFECTS and not blocks[0].is_strength:
            belief = belief._replace(power=belief.power / n_effects)
        unit = magnitude[blocks[0].start] if len(blocks) == 1 else 1.0
        beliefs.append(np.array(belief) * unit ** np.array([-2, -2, -2, 0, 1, -1]))
        if encoding.knots and blocks[0].walk is not None:
            links.append(_steps(encoding.knots, blocks[0].walk, spread + 1))
            names.append(DRIFT.format(name))
            # The variances are those of the whole span, and the data alone decides on the speed.
            beliefs.append(np.array(_Belief(start=0.3, floor=1e-3)) / encoding.knots.span)
    hyperprior = Hyperprior(*np.reshape(beliefs, (-1, len(_Belief._fields))).T)
    return Pooling(Prior.joined(*links), tuple(names), hyperprior)


def _fixed_links(encoding: Encoding) -> list[Prior]:
    """Beside a learnt prior, thresholds and a goal model's single coefficients have fixed ones."""
    # Where all is drawn or nothing is upset, a threshold and a spread could run away together.
    thresholds = np.arange(encoding.family.n_thresholds)
    links = [Prior.of(thresholds, encoding.size - 1, VAGUE_DEVIATION**2)]
    if not encoding.spec.of_goals:
        return links
    for block in encoding.blocks:
        if not block.pooled:
            term = block.term if isinstance(block.term, Parameter) else Parameter(block.name, ())
            variance = term.deviation**2
            links.append(Prior.of(block.positions, encoding.size - 1, variance, mean=term.mean))
    return links


def _population(
    encoding: Encoding, block: Block, entrants: Bools | None, spread: int, n_blocks: int
) -> Prior:
    """Each coefficient, or the start of its walk, is drawn from around the block's centre."""
    members = block.positions
    if encoding.knots and block.walk is not None:
        members = block.walk + encoding.knots.edges[:-1]
    centre = encoding.size - 1 if block.centre is None else block.centre
    # The values of a categorical covariate share the spread of their whole effects.
    scale = block.scaling.scale**2 if block.scaling and n_blocks > 1 else 1.0
    if block.entry is None or entrants is None:
        return Prior.of(members, centre, scale, spread)
    own = Prior.of(members, np.where(entrants, block.entry, centre), scale, spread)
    return Prior.joined(own, Prior.of([block.entry], centre, _ENTRY_VARIANCE))


def _steps(knots: Knots, first_knot: int, spread: int) -> Prior:
    later = 1 + np.flatnonzero(np.diff(knots.item) == 0)
    gaps = np.maximum(knots.time[later] - knots.time[later - 1], RESOLUTION * knots.span)
    return Prior.of(first_knot + later, first_knot + later - 1, gaps, spread)


def hidden_ties(encoding: Encoding, pooled: Collection[str]) -> Ints:
    """Ties that leave every block free, and drop the centres of those that are not `pooled`."""
    tie = np.arange(encoding.size)
    tie[-1] = FIXED
    for block in encoding.blocks:
        if block.centre is not None and block.source not in pooled:
            tie[block.centre] = FIXED
        if encoding.knots and block.walk is not None:
            tie[block.span] = block.walk + encoding.knots.edges[1:] - 1
    return tie
