"""A fit's findings as sentences, each with its evidence."""

import numpy as np
import pandas as pd

from ...choices import LEVEL
from ...design.encoding import Block
from ...design.terms import ItemEffect, Order
from ...errors import listing
from ...fitting.hypotheses import ITEMS_DIFFER
from .findings import Effects, Finding, Group
from .wording import evidence, number

_MOST_NAMES, _MOST_RIVALS = 5, 3


def about_leader(ranking: pd.DataFrame) -> str:
    """Which item ranks first in a `Fit.ranking`, and how sure that is."""
    where = ""
    if "component" in ranking:
        ranking, where = ranking[ranking["component"] == 1], " in the largest connected group"
    leaders = ranking["item"][ranking["rank"] == 1]
    if len(leaders) == len(ranking):
        return f"No item ranks above another{where}."
    verb = "ranks" if len(leaders) == 1 else "rank"
    text = f"{listing(leaders, _MOST_NAMES)} {verb} first of {len(ranking):,}{where}"
    if "rank_lower" not in ranking:
        return f"{text}."
    rivals = ranking["item"][(ranking["rank_lower"] == 1) & (ranking["rank"] > 1)]
    if rivals.empty:
        return f"{text}, clearly ahead of the others."
    # A count would be mostly of items with too few comparisons to rule anything out.
    named = [*rivals[:_MOST_RIVALS], *["others"] * (len(rivals) > _MOST_RIVALS)]
    return f"{text}, but {listing(named)} could be first too."


def about_effects(findings: list[Finding]) -> list[str]:
    """Which terms beside the strengths clearly matter, and in which the items clearly differ."""
    findings = [finding for finding in findings if not finding.effects[0].block.is_strength]
    tests = [test for finding in findings for test in finding.tests if not np.isnan(test.p_value)]
    if not tests:
        return []
    clear = [test for test in tests if test.p_adjusted < 1 - LEVEL]
    if not clear:
        return [f"There is no clear effect of {listing({t.term: 0 for t in tests}, 8)}."]
    per_item = {finding.name for finding in findings if finding.effects[0].block.term.per_item}
    differ = [t.term for t in clear if t.hypothesis == ITEMS_DIFFER and t.term in per_item]
    alike = {test.term: 0 for test in clear if test.term not in differ}
    sentences = [
        f"{listing(alike, 8)} clearly matter{'s' * (len(alike) == 1)}.",
        f"The items clearly differ in the effect of {listing(differ, 8)}.",
    ]
    return [text for text, names in zip(sentences, (alike, differ), strict=True) if names]


def about_terms(findings: list[Finding]) -> list[str]:
    """A sentence for each term beside the strengths, and one for those that have no effect."""
    sentences, excluded = [], []
    for finding in findings:
        first, tested = finding.effects[0], evidence(finding.tests)
        if not finding.has_effect:
            smallest = min(finding.tests, key=lambda test: test.p_value, default=None)
            tested = evidence([smallest] if smallest else [])
            excluded.append(finding.name + (f" [{tested}]" if tested else ""))
        elif not first.block.is_strength:
            if finding.n_blocks == 1:
                text = f"{first.block.name}: {_about_block(first)}"
            else:
                text = f"{finding.name}: {_about_values(finding)}"
            sentences.append(f"{text}." + (f" {tested[0].upper()}{tested[1:]}." if tested else ""))
    return sentences + [f"No effect is left of {listing(excluded, 20)}."] * bool(excluded)


def _size(group: Group, block: Block) -> str:
    estimate, lower, upper = (number(v, block) for v in (group.estimate, group.lower, group.upper))
    return estimate + (f" ({lower} to {upper})" if lower else "")


def _size_with_items(group: Group, block: Block) -> str:
    names = listing(group.members, _MOST_NAMES)
    return _size(group, block) + (f" for {names}" if names else "")


def _about_block(effects: Effects) -> str:
    block = effects.block
    groups = [group for group in effects.groups if group.component == 0]
    if effects.structure != "global":
        shape = f"{effects.n_groups:,} groups, " * (effects.structure == "grouped")
        shape = f"{_size(effects.average, block)} on average, " if effects.average else shape
        if groups[0].estimate == groups[-1].estimate:
            return shape + _size_with_items(groups[0], block)
        highest, lowest = (_size_with_items(groups[at], block) for at in (0, -1))
        return f"{shape}from {highest} down to {lowest}"
    size, is_positive = _size(groups[0], block), groups[0].estimate > 0
    if groups[0].lower < 0 < groups[0].upper:
        return f"{size}, which could go either way"
    if block.term.is_order:
        side = "favours" if isinstance(block.term, Order) else "shifts the advantage towards"
        return f"{size}, which {side} the {'first' if is_positive else 'second'} side"
    cause = "it" if block.scaling and block.scaling.is_indicator else "more of it"
    whom = " every item alike" * isinstance(block.term, ItemEffect)
    return f"{size}, so {cause} {'helps' if is_positive else 'hurts'}{whom}"


def _about_values(finding: Finding) -> str:
    """The largest gains under a covariate's values. A gain under one is a loss under the others."""
    kept = [effects for effects in finding.effects if effects.structure != "excluded"]
    kept.sort(key=lambda effects: -effects.groups[0].estimate)
    parts = []
    for block, kind, _, (top, *_), _ in kept[:3]:
        assert block.scaling is not None
        size = _size(top, block) if kind == "global" else _size_with_items(top, block)
        parts.append(f"{size} under {block.scaling.label}")
    return "at its highest " + "; ".join(parts)
