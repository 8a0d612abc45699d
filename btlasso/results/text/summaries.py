"""A fit as text to print: what was done, and each estimate with its evidence."""

import numpy as np

from ...choices import LEVEL
from ...design.encoding import Block
from ...design.spec import THRESHOLD
from ...errors import Message, Phrase, listing
from ...report import format_p_value
from ..base import Estimated
from ..coefficients import single_terms
from ..judges import about_flags, judge_table
from ..rankings import Rankings
from ..uncertainty import of_coefficients, unselected
from . import wording as say
from .findings import Effects, Finding, Group, findings

_HEADINGS = ["Estimate", "Std. error", f"{LEVEL:.0%} interval", "p-value"]
_MOST_NAMES, _MOST_RANKED = 40, 30
_NOT_SHOWN = "not shown"
_WHOLE_TABLE = Message(Phrase("tidy()", "coefficients.csv"))
_WHOLE_RANKING = Message(Phrase("ranking()", "ranking.csv"))

# A term's name, then the cells under the headings or none, and then free text.
Line = tuple[str, list[str], str]


def by_ranking(fit: Rankings, wording: say.Wording) -> list[str]:
    """The lines that show the single terms, and then the ranking, or of a long one both ends."""
    ranking = fit.ranking().drop(columns=["tier", "std_error"], errors="ignore")
    text = say.caveats(fit)
    for table in (single_terms(fit), ranking):
        text += ["", say.table_text(table, _MOST_RANKED)]
    if len(ranking) > _MOST_RANKED:
        text.append(f"{len(ranking) - _MOST_RANKED:,} more in {wording(_WHOLE_RANKING)}")
    return text


def by_term(fit: Estimated, wording: say.Wording) -> list[str]:
    """The lines that show each term with its evidence."""
    estimate, encoding = fit.estimate, fit.info.encoding
    lines, found = _threshold_lines(fit), findings(fit)
    for finding in found:
        lines += _finding_lines(
            finding._replace(tests=[]) if estimate.is_selected else finding, wording
        )
    text = [""]
    remarks = [*say.units(encoding), *say.about_evidence(estimate)]
    lines.insert(0, ("Term", _HEADINGS, "Items"))
    if not estimate.is_selected:
        text += _aligned(lines)
    else:
        kept = [(name, cells[:1], words) for name, cells, words in lines]
        text += ["The groups that were kept", *_aligned(kept)]
        if estimate.evidence.posterior():
            text += ["", "The evidence for each term", *_aligned(_evidence_lines(fit))]
        if not all(finding.has_effect for finding in found):
            remarks.append(f"An effect that is {_NOT_SHOWN} may still be there.")
    for by in encoding.judged:
        remarks += about_flags(judge_table(fit, by, LEVEL), by)
    if remarks:
        text += ["", say.wrap("", " ".join(remarks))]
    return text


def _threshold_lines(fit: Estimated) -> list[Line]:
    """Without draws a threshold is zero, or in Davidson's model left open, and says nothing."""
    estimate, lines = fit.estimate, list[Line]()
    shown = np.flatnonzero(estimate.beta[: fit.info.encoding.family.n_thresholds])
    if not len(shown):
        return []
    for k, row in zip(shown, of_coefficients(fit, LEVEL)[shown], strict=True):
        threshold = Group._make([(), 0, estimate.beta[k], *row[:3], np.nan])
        if not np.isnan(threshold.lower) or estimate.evidence.posterior() is None:
            lines.append((f"{THRESHOLD} {k + 1}", _cells(threshold, None), ""))
    return lines


def _evidence_lines(fit: Estimated) -> list[Line]:
    """For each term of the pooled model: its one effect or its items' average, and its tests."""
    lines: list[Line] = [("Term", ["Average", *_HEADINGS[1:]], "Tests")]
    for finding in findings(unselected(fit)):
        first, cells = finding.effects[0], [""] * len(_HEADINGS)
        if finding.n_blocks == 1 and first.overall:
            cells = _cells(first.overall, first.block)
        tested, *more = [say.evidence([test]) for test in finding.tests] or [""]
        lines.append((finding.label, cells, tested))
        lines += [("", [""] * len(cells), text) for text in more]
    return lines


def _cells(group: Group, block: Block | None) -> list[str]:
    estimate, error, lower, upper = (say.number(value, block) for value in group[2:6])
    p_value = "" if np.isnan(group.p_value) else format_p_value(group.p_value)
    return [estimate, error, f"{lower} to {upper}" if lower else "", p_value]


def _finding_lines(finding: Finding, wording: say.Wording) -> list[Line]:
    evidence, first = say.evidence(finding.tests), finding.effects[0]
    if finding.n_blocks == 1 and first.block.stop - first.block.start == 1:
        remark = _NOT_SHOWN if first.structure == "excluded" else ""
        return [(finding.label, _cells(first.groups[0], first.block), remark)]
    if finding.n_blocks == 1 or not finding.has_effect:
        heading = "; ".join(filter(None, [_shape(first), evidence]))
        return [(finding.label, [], heading), *_group_lines(first, wording)]
    heading = "by value"
    if len(finding.effects) < finding.n_blocks:
        heading += f", the {len(finding.effects)} most marked of {finding.n_blocks:,}"
    lines: list[Line] = [(finding.name, [], "; ".join(filter(None, [heading, evidence])))]
    for effects in finding.effects:
        groups = _group_lines(effects, wording) or [("", [], _NOT_SHOWN)]
        label = effects.block.scaling.label if effects.block.scaling else ""
        lines += [(f"  {label}", *groups[0][1:]), *groups[1:]]
    return lines


def _shape(effects: Effects) -> str:
    if effects.structure == "excluded":
        return _NOT_SHOWN
    return f"{effects.n_groups:,} groups" if effects.structure == "grouped" else effects.structure


def _group_lines(effects: Effects, wording: say.Wording) -> list[Line]:
    if effects.structure == "excluded":
        return []
    lines: list[Line] = []
    for group in effects.groups:
        names = ", ".join(group.members)
        if len(group.members) > _MOST_NAMES:
            names = listing(group.members, _MOST_NAMES)
        if effects.groups[-1].component:
            names += f" (component {group.component + 1})"
        if effects.structure == "global" and effects.block.term.per_item:
            names = "all"
        lines.append(("", _cells(group, effects.block), names))
    if n_hidden := effects.n_groups - len(lines):
        rest = f"{n_hidden:,} more in {wording(_WHOLE_TABLE)}"
        lines.insert(len(lines) // 2, ("", ["...", "", "", ""], rest))
    if effects.average:
        lines.insert(0, ("", _cells(effects.average, effects.block), "on average"))
    return lines


def _aligned(lines: list[Line]) -> list[str]:
    """The lines in columns. A column that holds only its heading is left out."""
    width = max(len(name) for name, *_ in lines) + 2
    columns = zip(*(cells for _, cells, _ in lines if cells), strict=True)
    widths = [max(map(len, column)) if any(column[1:]) else 0 for column in columns]
    text = []
    for name, cells, words in lines:
        numbers = [f"{cell:>{size}}  " for cell, size in zip(cells, widths, strict=False) if size]
        lead = f"{name:<{width}}{''.join(numbers)}"
        text.append(say.wrap(lead, words) if words else lead.rstrip())
    return text
