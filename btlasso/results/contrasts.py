"""Tables of differences between items, or between the values of a category."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple, TypeAlias, get_args

import numpy as np
import pandas as pd
from numpy.polynomial import chebyshev
from scipy.sparse import csr_array

from .. import plots
from ..arrays import Floats, Ints, sum_by
from ..choices import LEVEL, ContrastScale
from ..data import Comparisons, find_items
from ..design.design import Design
from ..design.encoding import Block
from ..design.lineups import is_per_player
from ..design.terms import GlobalEffect
from ..errors import LimitError, ModelError, Option, Phrase, check_choice, check_level, suggestion
from ..families.paired import as_outcomes
from ..inference.posterior import LARGEST_EXACT
from ..inference.ranks import MOST_PAIRED
from ..problem.scales import DISCRIMINATION
from . import tables
from .base import Estimated
from .forecasts.contests import Rivalry
from .strengths import Strengths
from .uncertainty import COLUMNS, NO_ERRORS, coefficient_variances, of_sums, uncertainty

Reference: TypeAlias = str | Mapping[str, str | None] | None
_STRENGTH = "Ability"
_STEP = 1e-5  # of the numerical derivatives


class Contrasts(Estimated):
    """The part of a fitted model that compares the levels of its terms."""

    def contrasts(
        self,
        term: str | Iterable[str] = _STRENGTH,
        reference: Reference = None,
        scale: ContrastScale = "logit",
        *,
        level: float = LEVEL,
        data: Comparisons | None = None,
    ) -> pd.DataFrame:
        """Differences between the items, or the values of a category, in the covariate's own units.

        Parameters
        ----------
        term : one term or several. "Ability" compares the strengths of `ranking`. A number with one
            effect for all items has one row: the effect of one more unit.
        reference : the item or value to compare the others with, or a mapping from terms to theirs.
            Without one, all pairs of a term are compared, and Šidák's intervals and p-values allow
            for their number.
        scale : "logit" is the model's own. "probability" is the average change in the chance of
            being chosen (the AMCE). The average is over both sides of all fitted comparisons: the
            side gets each value in turn, and keeps its rival and all else. A draw counts half.
            In contests, it is the chance of coming first, over all entrants.
        level : the coverage of the intervals.
        data : for "probability", the data that was fitted, which a loaded result no longer holds.

        Returns
        -------
        The columns term, item, estimate, std_error, lower, upper and p_value. Among all pairs, an
        item reads "a − b".

        Examples
        --------
        >>> import btlasso as bt
        >>> season, _ = bt.datasets.simulate_league(n_teams=6)
        >>> fit = bt.Model(bt.Order(), bt.Abilities()).fit(season)
        >>> len(fit.contrasts()), len(fit.contrasts(reference="Elm", scale="probability"))
        (15, 5)
        """
        check_level(level)
        check_choice("scale", scale, get_args(ContrastScale))
        names = [term] if isinstance(term, str) else list(term)
        if not isinstance(reference, Mapping):
            reference = dict.fromkeys(names, reference)
        if stray := [name for name in reference if name not in names]:
            raise ModelError(f"{stray[0]!r} has a reference, so list it among the terms too")
        design = self.fitter_for(data, "contrasts").design if scale == "probability" else None
        parts = [
            _differences(self, levels, reference.get(name), design, level)
            for name in names
            for levels in _levels_of(self, name)
        ]
        if not parts:
            raise ModelError("name at least one term to compare")
        return pd.concat(parts, ignore_index=True)

    def plot_contrasts(
        self,
        term: str | Iterable[str] = _STRENGTH,
        reference: Reference = None,
        scale: ContrastScale = "logit",
        *,
        level: float = LEVEL,
        data: Comparisons | None = None,
        ax: plots.Axes | None = None,
    ) -> plots.Figure:
        """`contrasts` as a forest plot."""
        table = self.contrasts(term, reference, scale, level=level, data=data)
        return plots.intervals.plot_contrasts(table, reference, scale, ax=ax)


class _Levels(NamedTuple):
    """What is compared: level r has the effect Σ_c value[r, c] β[column[r, c]]."""

    term: str
    names: tuple[str, ...]  # none for a number, whose levels are 0 and 1
    column: Ints
    value: Floats
    component: Ints  # levels of different components cannot be compared
    block: Block | None = None  # None for the items' strengths


def _levels_of(fit: Estimated, term: str) -> Iterator[_Levels]:
    """The levels of a term. One with an effect per item has a set for each of its columns."""
    encoding = fit.info.encoding
    if term == _STRENGTH and encoding.schema.has_names:
        strengths = Strengths(fit.info)
        names = tuple(encoding.items[item] for item in strengths.items)
        yield _Levels(term, names, strengths.column, strengths.value, strengths.component)
        return
    blocks = encoding.sources.get(term) or [b for b in encoding.blocks if b.name == term]
    if not blocks:
        raise ModelError(f"the model has no term {term!r}; {suggestion(term, encoding.sources)}")
    if not blocks[0].term.per_item:
        first, (column, value) = blocks[0], tables.by_value(encoding.sources[blocks[0].source])
        names = first.scaling.labels if first.scaling else ()
        yield _Levels(first.source, names, column, value, np.zeros(len(column), int), first)
        return
    for block in blocks:
        value = np.full((len(encoding.items), 1), 1 / tables.shown_scale(block, per_unit=True))
        component = tables.components(encoding, block)
        yield _Levels(block.name, encoding.items, block.positions[:, None], value, component, block)


def _pairs(levels: _Levels, reference: str | None) -> tuple[Ints, Ints, list[str]]:
    """The two levels of each difference, and its name."""
    names, component = levels.names, levels.component
    if not names:
        return np.array([1]), np.array([0]), [""]
    if reference is None:
        if len(names) > MOST_PAIRED:
            raise LimitError(
                f"all pairs of {len(names):,} lie past the limit of {MOST_PAIRED:,}; pass a ",
                Phrase("reference=", "reference, as in --contrasts TERM=REFERENCE"),
            )
        one, other = np.nonzero(np.triu(component[:, None] == component, 1))
        return one, other, [f"{names[a]} − {names[b]}" for a, b in zip(one, other, strict=True)]
    if (base := find_items(names, [reference], "average")[0]) < 0:
        raise ModelError(f"{levels.term!r} has no {reference!r}; {suggestion(reference, names)}")
    one = np.setdiff1d(np.flatnonzero(component == component[base]), base)
    return one, np.full(len(one), base), [names[a] for a in one]


def _differences(
    fit: Estimated, levels: _Levels, reference: str | None, design: Design | None, level: float
) -> pd.DataFrame:
    """The differences of one set of levels, as probabilities if there is a `design`."""
    estimate, posterior = fit.estimate, fit.estimate.evidence.posterior()
    one, other, names = _pairs(levels, reference)
    column = np.hstack([levels.column[one], levels.column[other]])
    value = np.hstack([levels.value[one], -levels.value[other]])
    n_tests = max(len(one), 1) if reference is None else 1
    level **= 1 / n_tests  # Šidák's rule
    if design is None:
        gap = (estimate.beta[column] * value).sum(axis=1)
        errors = of_sums(estimate, column, value, level)
    else:
        chances, gradient = _chances(design, levels, estimate.beta)
        gap, errors = chances[one] - chances[other], np.tile(NO_ERRORS, (len(one), 1))
        if posterior:
            matrix = gradient @ posterior.among(np.arange(gradient.shape[1])) @ gradient.T
            variance = matrix[one, one] + matrix[other, other] - 2 * matrix[one, other]
            moved = gradient @ (posterior.mean - estimate.beta)[: gradient.shape[1]]
            mean, dof = gap + moved[one] - moved[other], posterior.dof_of(column, value)
            errors = uncertainty(estimate, gap, mean, variance, dof, level)
    if posterior and levels.block:
        is_open = np.isnan(coefficient_variances(fit.info.encoding, posterior))[levels.column[:, 0]]
        is_open &= levels.value[:, 0] != 0  # the reference of a category has no coefficient
        errors[is_open[one] | is_open[other]] = np.nan
    with np.errstate(divide="ignore"):
        errors[:, -1] = -np.expm1(n_tests * np.log1p(-errors[:, -1]))
    labelled = {"term": levels.term, "item": names, "estimate": gap}
    return pd.DataFrame(labelled | dict(zip(COLUMNS, errors.T, strict=True)))


def _chances(design: Design, levels: _Levels, beta: Floats) -> tuple[Floats, Floats]:
    """Each level's average chance of being chosen, and its gradient."""
    encoding, data, block = design.encoding, design.usable.data, levels.block
    is_of_side = block is None or isinstance(block.term, GlobalEffect)
    option = Option("contrast_scale", "probability", python='scale="probability"')
    if encoding.n_rates > 1 or encoding.spec.drifts or not is_of_side:
        raise ModelError(
            "only the fixed strengths and the global effects of a paired model have an average "
            "chance of being chosen; leave out ",
            option,
        )
    name = block.scaling.covariate if block and block.scaling else ""
    if data.slots.are_lineups and (block is None or is_per_player(block.term, data, name)):
        raise ModelError(
            "in line-ups a whole side is chosen, so a player has no average chance of it; predict "
            "the line-ups in question, or leave out ",
            option,
        )
    if encoding.n_shown > LARGEST_EXACT:
        raise LimitError(f"probabilities take at most {LARGEST_EXACT:,} coefficients")
    if block is None:
        own = find_items(levels.names, data.items)[np.array([data.first, data.second])]
    elif block.scaling and levels.names:
        covariate = block.term.covariate(data, block.scaling.covariate)
        own = np.array([block.scaling.codes(covariate, side, False) for side in covariate.sides])
    else:
        own = np.zeros((2, len(data)), int)
    own = own[:1] if data.contests else own
    effects = np.zeros((len(levels.column), encoding.size))
    np.add.at(effects, (np.arange(len(effects))[:, None], levels.column), levels.value)
    return _average_chances(design, beta, effects[:, : encoding.n_shown], own)


def _average_chances(
    design: Design, beta: Floats, effects: Floats, own: Ints
) -> tuple[Floats, Floats]:
    """The mean chance of a side that is given each level in turn, and its gradient in β.

    Level r adds ``effects[r] @ β`` to its side, and ``own[side, i]`` is that side's level in
    comparison i. A draw counts half. An entrant is one side, against the rest of its contest.
    """
    problem, family, n_shown = design.problem, design.encoding.chance_family, effects.shape[1]
    beta, thresholds = beta[:n_shown], beta[: family.n_thresholds]
    on_eta = problem.value * (problem.predictor == 0)
    if problem.sums is not None:  # the chances are those before the typical judge
        on_eta *= problem.sums != DISCRIMINATION
    places = np.indices(on_eta.shape)[0].ravel(), problem.column.ravel()
    rows = csr_array((on_eta.ravel(), places), (len(on_eta), problem.size))[:, :n_shown]
    # Every family is symmetric, so the second side's η is the negative of the first's.
    sign = np.where(design.is_mirrored, -1.0, 1.0) * [[1], [-1]][: len(own)]
    weight = np.broadcast_to(design.usable.weight, own.shape) / (
        len(own) * design.usable.weight.sum()
    )
    effect = effects @ beta
    own_eta, contests = (rows @ beta)[design.row_of], design.usable.data.contests
    rivalry = Rivalry.at(contests.contest, own_eta) if contests else None
    rest = sign * (rivalry.log_odds if rivalry else own_eta) - effect[own]

    def chance(thresholds: Floats, eta: Floats) -> Floats:
        win, draw, _ = as_outcomes(family.probabilities(thresholds, eta))
        return win + draw / 2

    def averaged(size: float) -> Floats:
        """The mean chance at this effect, its slope in that, and the rest of its gradient."""
        eta, move = rest + size, _STEP * design.encoding.unit
        here = chance(thresholds, eta)
        slope = weight * (chance(thresholds, eta + move) - here) / move
        of_eta = rivalry.of_entrants(slope[0]) if rivalry else (sign * slope).sum(axis=0)
        gradient = sum_by(design.row_of, of_eta, rows.shape[0]) @ rows
        gradient -= sum_by(own.ravel(), slope.ravel(), len(effect)) @ effects
        for k, step in enumerate(_STEP * np.eye(len(thresholds))):
            gradient[k] = np.vdot(weight, chance(thresholds - step, eta) - here) / -_STEP
        return np.concatenate([[np.vdot(weight, here), slope.sum()], gradient])

    noise = design.encoding.noise
    found = _interpolated(averaged, effect, noise.deviations[0] if noise else 1.0)
    return found[:, 0], found[:, 2:] + found[:, [1]] * effects


def _interpolated(function: Callable[[float], Floats], points: Floats, unit: float) -> Floats:
    """A function that bends like a link in this `unit`, to nine digits, as a row for each point.

    Each call runs through all comparisons, so many points share the calls at Chebyshev's nodes.
    """
    middle, reach = (points.max() + points.min()) / 2, np.ptp(points) / 2 + unit
    degree = 8 + int(8 * reach / unit)
    if len(points) <= degree:
        return np.array([function(point) for point in points])
    nodes = chebyshev.chebpts1(degree + 1)
    series = chebyshev.chebfit(nodes, [function(middle + reach * node) for node in nodes], degree)
    return chebyshev.chebvander((points - middle) / reach, degree) @ series
