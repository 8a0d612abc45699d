"""The priors of an encoding, as links between coefficients, and the ties of its hidden ones."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from .. import defaults
from ..arrays import Bools, Floats, Ints
from ..families.goals import VAGUE_DEVIATION
from ..inference.spreads import Hyperprior
from ..problem.prior import NO_PRIOR, Opponents, Prior
from ..ties import FIXED
from .encoding import Block, Encoding
from .goal_terms import PACE, STRENGTH, Parameter, TeamEffect
from .population import Population
from .scale_terms import Discrimination
from .terms import Abilities
from .walks import RESOLUTION, Knots

DRIFT = "{} drift"
LEANING = {STRENGTH, *Abilities.names}  # the spreads of what may resemble its opponents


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
# Weights lie around 1, so their σ has the mean ½.
_OF_WEIGHTS = _Belief(start=0.1, floor=1e-6, ceiling=1.0, power=1.0, rate=2.0)
# σ is inverse-gamma(1, 1), as in Miller (2019).
_OF_TEAMS = _Belief(start=0.35**2, floor=1e-6, power=-1.0, inverse_rate=1.0)
# Teams differ far less in pace, and may not at all: σ is gamma with shape ½ and rate 4.
_OF_PACE = _Belief(start=0.01, floor=1e-6, power=0.5, rate=4.0)
# The variances of a walk are those of the whole span, and the data alone decides on its speed.
_OF_WALK = _Belief(start=0.3, floor=1e-3)


class Pooling(NamedTuple):
    """A prior, the name of each of its spreads, and what is assumed of them."""

    prior: Prior
    names: tuple[str, ...]
    hyperprior: Hyperprior


def build_pooling(
    encoding: Encoding, magnitude: Floats, population: Population, also: Collection[str] = ()
) -> Pooling:
    """The prior of the pooled blocks, and of the sources named in `also` as if they were."""
    pooled = {name: run for name, run in encoding.sources.items() if run[0].pooled or name in also}
    n_effects = sum(not blocks[0].is_strength for blocks in pooled.values())
    links, beliefs = dict[str, Prior](), dict[str, Floats]()
    for source, blocks in pooled.items():
        block, spread = blocks[0], len(beliefs)
        name = next(name for name in block.term.spreads(source) if name not in beliefs)
        unit = magnitude[block.start] if len(blocks) == 1 else 1.0
        belief = _belief(block, name, population, n_effects)
        beliefs[name] = np.array(belief) * unit ** np.array([-2, -2, -2, 0, 1, -1])
        parts = [_population(encoding, b, population.entrants, spread, len(blocks)) for b in blocks]
        if mixture := population.mixtures.get(source):  # its spread has been learnt with it
            scale = mixture.variances / mixture.variance
            parts[0] = parts[0]._replace(mean=mixture.means, scale=scale)
            beliefs[name][:3] = mixture.variance  # as the start, the floor and the ceiling
        if encoding.knots and block.walk is not None:
            parts.append(_steps(encoding.knots, block.walk, spread + 1))
            beliefs[DRIFT.format(name)] = np.array(_OF_WALK) / encoding.knots.span
        links[name] = Prior.joined(*parts)
        if name == PACE:
            links[STRENGTH] = _as_strength_and_pace(links[STRENGTH], links.pop(PACE))
    if population.opponents:
        for name in links.keys() & LEANING:
            links[name] = _leaning(links[name], population.opponents, population)
    prior = Prior.joined(*_fixed_links(encoding), *links.values()) if links else NO_PRIOR
    hyperprior = Hyperprior(*np.reshape([*beliefs.values()], (-1, len(_Belief._fields))).T)
    return Pooling(prior, tuple(beliefs), hyperprior)


def _belief(block: Block, name: str, population: Population, n_effects: int) -> _Belief:
    if isinstance(block.term, TeamEffect):
        return _OF_PACE if name == PACE else _OF_TEAMS
    if not block.is_strength:
        belief = _OF_WEIGHTS if isinstance(block.term, Discrimination) else _OF_EFFECTS
        return belief._replace(power=belief.power / n_effects)
    if not population.has_scale:
        return _OF_EFFECTS._replace(start=1.0, floor=1.0, ceiling=1.0)
    schedule = population.schedule
    if schedule and block.pooled and block.term.pool is None and not block.term.drift:
        least = max(schedule.least_variance, _OF_EFFECTS.floor)
        return _OF_EFFECTS._replace(start=max(_OF_EFFECTS.start, least), floor=least)
    return _OF_EFFECTS


def _as_strength_and_pace(of_attack: Prior, of_defence: Prior) -> Prior:
    """The links of attack become those of attack + defence, and the others of the difference."""
    both = Prior.joined(of_attack, of_defence)
    # The rotation divides the sum and the difference by √2.
    scale = np.where(both.is_learnt, both.scale / 2, both.scale)
    return both._replace(scale=scale, pairs=np.arange(len(scale)).reshape(2, -1))


def _leaning(prior: Prior, opponents: Opponents, population: Population) -> Prior:
    """The prior whose first links, one for each item, are mixed with their opponents'.

    They are scaled so that the spread is still that of the abilities where pairs are random.
    """
    items, scale = np.arange(opponents.edges[-1]), prior.scale.copy()
    scale[items] *= opponents.variance
    bridges, strangers = population.bridges, population.strangers
    bridges = bridges._replace(one=prior.one[bridges.one], other=prior.one[bridges.other])
    strangers = strangers._replace(one=prior.one[strangers.one], other=prior.other[strangers.one])
    return Prior.joined(
        prior._replace(scale=scale, leaning=items, opponents=opponents), bridges, strangers
    )


def _fixed_links(encoding: Encoding) -> list[Prior]:
    """Beside a learnt prior, thresholds have a fixed one, as have an intercept and its like."""
    # Where all is drawn or nothing is upset, a threshold and a spread could run away together.
    thresholds = np.arange(encoding.family.n_thresholds)
    links = [Prior.of(thresholds, encoding.size - 1, VAGUE_DEVIATION**2)]
    if not encoding.intercept:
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
    return Prior.joined(own, Prior.of([block.entry], centre, defaults.ENTRY_VARIANCE))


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
