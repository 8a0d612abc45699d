"""Whether the data can tell the unpenalised terms apart, and whether it bounds them."""

import numpy as np

from ..arrays import Bools, Floats, Ints, sum_by
from ..data import Comparisons
from ..errors import ModelError, listing
from ..solvers.hessian import Hessian
from ..solvers.problem import FIXED, Problem
from .encoding import Block, Encoding
from .spec import Spec
from .terms import Order

DEFAULT_RIDGE = 1e-4
WEAK_PRIOR = 0.25
# Separated fits move η by about 1 for each factor e in the ridge, and bounded ones by under 0.01.
_HANGING = 0.5
# So many wins in a row for the first item are a table of winners and losers, not a home effect.
_WINNERS_FIRST = 20


def check_order(spec: Spec, data: Comparisons) -> None:
    """Refuse an order term where coming first means nothing, or means having won."""
    for term in spec.terms:
        if not isinstance(term, Order):
            continue
        if not data.ordered:
            cause = "the data has no order of presentation (as with winners and losers)"
        elif data.neutral is not None and data.neutral.all():
            cause = "every comparison is neutral"
        elif len(data) >= _WINNERS_FIRST and 2 * data.outcome.max() < len(data.levels) - 1:
            cause = "the first item always wins, as in a table of winners and losers"
        else:
            continue
        raise ModelError(
            f"the order term {term.name!r} cannot be estimated: {cause}; remove it from the model"
        )


def check_identified(encoding: Encoding, problem: Problem) -> None:
    """Refuse a term whose whole effect on η the other free coefficients can reproduce.

    A generic combination of the term's columns is regressed on the others.
    """
    tie, rows = problem.tie, problem.rows
    is_variable = tie == np.arange(len(tie))
    spans: dict[str, slice] = {}
    freedom: dict[str, int] = {}
    for block in encoding.blocks:
        if n_free := int(is_variable[block.span].sum()):
            spans[block.source] = slice(spans.get(block.source, block.span).start, block.stop)
            n_sums = (len(encoding.component_edges) - 1) * block.term.sum_zero
            freedom[block.source] = freedom.get(block.source, 0) + n_free - n_sums

    # The smallest term gets the blame, and of equals the last.
    for name in sorted(spans, key=lambda name: (freedom[name], -spans[name].start)):
        if freedom[name] > max(1, sum(freedom.values()) - freedom[name]):
            continue  # the others are too few to imitate it
        span = spans[name]
        probe = np.zeros(len(tie))
        probe[span] = (2 + np.cos(tie[span] ** 2.0)) * (tie[span] != FIXED)
        effect = rows.eta(probe)
        others = tie.copy()
        others[span] = FIXED
        imitation = _regress(effect, problem._replace(tie=others))
        if np.linalg.norm(effect - rows.eta(imitation)) <= 1e-6 * np.linalg.norm(effect):
            raise ModelError(_confounded(name, spans, problem, imitation, effect))


def find_absorbed(encoding: Encoding, limit: Problem) -> list[Block]:
    """The blocks that the penalty can remove, and that the unpenalised terms can stand in for.

    Their columns are orthogonal to what a regression on those terms leaves of generic values.
    """
    removable = [block for block in encoding.blocks if (limit.tie[block.span] == FIXED).all()]
    if not removable:
        return []
    rows, size = limit.rows, len(limit.tie)
    generic = np.cos(np.arange(1.0, len(rows.level) + 1) ** 2)
    overlap = rows.cross(generic - rows.eta(_regress(generic, limit)), size)
    squares = sum_by(rows.column.ravel(), rows.value.ravel() ** 2, size)
    is_orthogonal = overlap**2 <= 1e-12 * squares
    return [block for block in removable if is_orthogonal[block.span].all()]


def _regress(values: Floats, problem: Problem) -> Floats:
    """The free coefficients whose η is nearest to a value for each row."""
    tie = problem.tie.copy()
    tie[: problem.family.n_thresholds] = FIXED
    hessian = Hessian(problem._replace(tie=tie, ridge=problem.ridge.removed()))
    return hessian.solve(problem.rows.cross(values, len(tie)), 1e-8)


def _confounded(
    name: str, spans: dict[str, slice], problem: Problem, imitation: Floats, effect: Floats
) -> str:
    partners = []
    for other, span in spans.items():
        part = np.zeros_like(imitation)
        part[span] = imitation[span]
        if np.linalg.norm(problem.rows.eta(part)) > 1e-4 * np.linalg.norm(effect):
            partners.append(other)
    if not partners:
        return f"{name!r} never differs between the two sides; remove it from the model"
    remedy = "Abilities(fuse=True)" if "Ability" in [name, *partners] else "select=True"
    return (
        f"the data cannot tell {name!r} from {listing(map(repr, partners))}, and no penalty "
        f"decides between them; remove one, or penalise one (such as {remedy}) and use λ > 0"
    )


def find_unbounded(encoding: Encoding, problem: Problem, beta: Floats) -> Bools:
    """Mark the coefficients that only the ridge keeps finite; none, if η does not hang on it."""
    hang = Hessian(problem, beta).solve(DEFAULT_RIDGE * beta, 1e-3)
    marked = np.zeros(len(beta), bool)
    if np.abs(problem.rows.eta(hang)).max() <= _HANGING:
        return marked
    reach = np.zeros(len(beta))
    np.maximum.at(reach, problem.rows.column.ravel(), np.abs(problem.rows.value).ravel())
    for block in encoding.blocks:
        if block.term.sum_zero:  # a runaway item drags the others the opposite way
            for part in np.split(hang[block.span], encoding.component_edges[1:-1]):
                part -= np.median(part)
    share = np.abs(hang) * reach
    return share >= min(_HANGING / 2, share.max() / 2)


def name_coefficients(encoding: Encoding, marked: Bools, tie: Ints) -> tuple[str, ...]:
    """Names such as "Ability of Nadal" for the marked coefficients."""
    names = []
    for block in encoding.blocks:
        here = np.flatnonzero(marked[block.span]).tolist()
        if here and (tie[block.span] == block.start).all():
            names.append(block.name)
        else:
            names += [f"{block.name} of {encoding.items[item]}" for item in here]
    return tuple(names)
