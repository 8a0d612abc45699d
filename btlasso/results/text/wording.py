"""The phrases that summaries and reports share."""

import textwrap
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import pandas as pd

from ...defaults import Schedule
from ...design.encoding import Block, Encoding
from ...design.priors import DRIFT, LEANING
from ...design.scale_terms import ScaleTerm
from ...errors import Message, Option, counted
from ...fitting.estimate import Estimate, FitInfo
from ...fitting.hypotheses import TermTest
from ...report import format_p_value
from ..base import Estimated
from ..uncertainty import skewed_blocks

Wording: TypeAlias = Callable[[str], str]

_WIDTH = 100
# Outside this range, adjusting a p-value changes no reader's mind.
_BEYOND_DOUBT, _NOTABLE = 0.005, 0.1
_PAIRING_SOURCES = {
    "given": "As given",
    "time": "By the times",
    "order": "By the order of the rows",
}


def model_name(encoding: Encoding) -> str:
    """Such as "Ordinal Bradley-Terry model", or "Dixon-Coles, maximum likelihood"."""
    spec, name = encoding.spec, encoding.family.title
    subtitle = next((term.subtitle for term in spec.terms if term.subtitle), "")
    if not subtitle:
        return name
    name += f" on {spec.proxy}, {subtitle}" if spec.proxy else f", {subtitle}"
    return name if spec.half_life is None else f"{name}, half-life {spec.half_life}"


def extent(info: FitInfo) -> str:
    """Such as "306 comparisons of 18 items"."""
    sides = f"{len(info.encoding.items):,} items" if info.encoding.schema.has_names else "profiles"
    if info.encoding.family.has_contests:
        return f"{counted(info.n_obs, 'contest')} among {sides}"
    return f"{counted(info.n_obs, 'comparison')} of {sides}"


def measures(info: FitInfo, estimate: Estimate) -> str:
    """λ, the log-likelihood and the degrees of freedom."""
    penalty = f"λ = {estimate.lam:.4g}" if info.penalised else "no penalty"
    return f"{penalty}, log-likelihood {estimate.loglik:,.2f}, df {round(estimate.df(), 2):g}"


def method(info: FitInfo, estimate: Estimate, wording: Wording = str) -> list[str]:
    """What was done beyond maximum likelihood, a sentence for each thing."""
    sentences = []
    spreads = dict(zip(info.spread_names, np.sqrt(info.spreads.variance), strict=True))
    for name in info.spread_names:
        if info.encoding.knots and DRIFT.format(name) in spreads:
            unit = "a year" if info.encoding.knots.is_date else "a unit of time"
            speed = spreads.pop(DRIFT.format(name))
            sentences.append(
                f"{name} drifts by {speed:.3g} in {unit}, and is shown at the last time."
            )
        elif name in spreads:
            kind, why = "learnt", ""
            if np.isclose(spreads[name] ** 2, info.wide_variance, atol=0):
                kind, why = "wide", ", as most pairs have met"
            elif name in LEANING and info.schedule and info.schedule.rho:
                why = " around each item's opponents"
            sentences.append(f"{name} is pooled with a {kind} spread of {spreads[name]:.3g}{why}.")
    if noise := info.encoding.noise:
        totals = "".join(f", and totals by {each:.3g}" for each in noise.deviations[1:])
        sentences.append(
            f"Margins vary around their expectation by {noise.deviations[0]:.3g}{totals}."
        )
    if info.schedule:
        sentences += _about_pairing(info.schedule, wording)
    if info.unbounded:
        sentences.append(f"Only {counted(len(info.unbounded), 'unbounded estimate')} got a prior.")
    if estimate.stage != "optimum":
        done = "pruned and refitted" if estimate.stage == "pruned" else "refitted"
        sentences.append(f"The groups were {done} without the penalty.")
    if info.n_subjects > 1 and estimate.evidence.posterior():
        others = "".join(f", and by {name} ({n:,})" for name, n in info.n_groups.items())
        sentences.append(
            f"Errors are clustered by subject, of which there are {info.n_subjects:,}{others}."
        )
    if spread := estimate.evidence.pair_spread():
        sentences.append(
            f"Errors allow for pairs' own effects, which have a spread of {spread:.2g}."
        )
    return sentences


def _about_pairing(schedule: Schedule, wording: Wording) -> list[str]:
    """What the prior assumes of how opponents were chosen, where that could matter."""
    if not (schedule.structure or schedule.adaptivity or schedule.source == "given"):
        return [] if schedule.completeness == 1 else ["The pairing is taken as random."]
    kind = "fixed, so that items which meet may be alike"
    if schedule.adaptivity:
        degree = "partly adaptive" if schedule.adaptivity < 1 else "adaptive"
        kind = f"{degree}: results chose the opponents"
    if schedule.source != "assumed":
        return [f"{_PAIRING_SOURCES[schedule.source]}, the pairing is {kind}."]
    doubt = Message(
        "The order of the rows cannot tell whether results chose the opponents. If they did, pass ",
        Option("pairing", "adaptive"),
        ".",
    )
    return [f"The pairing is taken as {kind}.", wording(doubt)]


def units(encoding: Encoding) -> list[str]:
    """What the size of a covariate's effect refers to."""
    kinds = {block.scaling.is_indicator for block in encoding.blocks if block.scaling}
    unit = "standard deviation" if encoding.spec.scale else "unit"
    sentences = {
        False: f"The effect of a number is per {unit}.",
        True: "An indicator has its whole effect. Two values of a category differ by the "
        "difference of their effects.",
    }
    scales = {
        block.term.meaning: None for block in encoding.blocks if isinstance(block.term, ScaleTerm)
    }
    return [*(sentences[kind] for kind in sorted(kinds)), *scales]


def caveats(fit: Estimated) -> list[str]:
    """The `units`, and which pooled terms have no intervals."""
    skewed = [block.name for block in skewed_blocks(fit) if block.pooled]
    return units(fit.info.encoding) + [
        f"{name} is too far from normal for intervals without sampling." for name in skewed
    ]


def about_evidence(estimate: Estimate) -> list[str]:
    """Where the intervals and the tests come from."""
    sentences = []
    if estimate.is_selected and estimate.evidence.posterior():
        sentences.append(
            "The evidence comes from the model with its penalised terms pooled, so the choice of "
            "groups does not bias it."
        )
    if len({test.term for test in estimate.evidence.tests() or ()}) > 1:
        sentences.append("Where a p-value is adjusted, it allows for the tests of all terms.")
    return sentences


def p_is(value: float) -> str:
    """Such as "p = 0.031" or "p < 0.001"."""
    text = format_p_value(value)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def evidence(tests: list[TermTest]) -> str:
    """Such as "any effect p = 0.004 (0.036 adjusted), items differ p = 0.412"."""
    parts = []
    for _, hypothesis, p_value, p_adjusted in tests:
        if np.isnan(p_value):
            continue
        text, adjusted = f"{hypothesis} {p_is(p_value)}", format_p_value(p_adjusted)
        matters = p_value < _NOTABLE and p_adjusted > _BEYOND_DOUBT
        if matters and adjusted != format_p_value(p_value):
            text += f" ({adjusted} adjusted)"
        parts.append(text)
    return ", ".join(parts)


def number(value: float, block: Block | None = None) -> str:
    """An exact zero is "0". Only an unscaled covariate's effect can be tiny and still matter."""
    if value == 0 or np.isnan(value):
        return "0" if value == 0 else ""
    scaling = block.scaling if block else None
    unscaled = scaling is not None and scaling.scale == 1 and not scaling.is_indicator
    return f"{value:.1e}" if unscaled and not 5e-3 <= abs(value) < 1e4 else f"{value:z.3f}"


def table_text(table: pd.DataFrame, most_rows: int | None = None) -> str:
    """A table to print. Of a longer one, the middle is left out."""
    number = "{:z.3f}".format
    return table.to_string(index=False, float_format=number, na_rep="", max_rows=most_rows)


def note_lines(notes: tuple[str, ...], wording: Wording) -> list[str]:
    """Notes as wrapped lines, after an empty one."""
    wrapped = [wrap("Note: ", wording(note)) for note in notes]
    return ["", *wrapped] if notes else []


def wrap(lead: str, text: str) -> str:
    """Text in lines that are indented as far as its `lead` is long."""
    return textwrap.fill(
        text,
        max(_WIDTH, len(lead) + 40),
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_long_words=False,
        break_on_hyphens=False,
    )
