"""The ranking as the flags ask for it, in print and in the report."""

from argparse import Namespace
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

import btlasso as bt

from ..choices import LEVEL
from ..errors import Option, check_level
from ..report import Section, format_p_value
from ..results.tables import as_shown, single_rows
from ..results.text import wording as say
from .files import chosen_fit
from .flags import UsageError, given, refuse
from .parser.values import number_or_text

_MOST_ROWS, _LEADERS, _LEADERS_BY_VALUE = 150, 30, 10  # of more rows, the leaders are printed
_SCALES = {"elo": "the Elo scale", "jod": "the JOD scale", "logit": "the model's own scale"}


def ranking_options(arguments: Namespace, data: bt.Comparisons) -> dict[str, Any]:
    """The user's options of `Fit.ranking`, checked as far as is possible before a fit."""
    if arguments.level is not None:
        check_level(arguments.level)
    if not arguments.drift:
        refuse(arguments, ["at_time"], "without --drift")
    if arguments.by and arguments.by not in data.covariates:
        effect = Option("subject_effect", arguments.by)
        raise UsageError("--by needs an effect of that name; add ", effect, " --pool")
    names = {"ranking_scale": "scale", "at_time": "time", "by": "by", "level": "level"}
    options = {names[name]: value for name, value in given(arguments, names).items()}
    return options | ({"at": _at(arguments.at, data)} if arguments.at else {})


def _at(words: list[str], data: bt.Comparisons) -> str | dict[str, float | str]:
    if len(words) == 1 and "=" not in words[0]:
        return words[0]
    values = {}
    for name, equals, value in (word.partition("=") for word in words):
        if not equals:
            raise UsageError(f"--at takes own, equal or words such as Age=30, not also {name!r}")
        is_label = name in data.covariates and data.covariates[name].labels
        values[name] = value if is_label else number_or_text(value)
    return values


@dataclass(frozen=True)
class RankedResult:
    """A result with its `tables`, which were made with these `options` of the ranking."""

    result: Any
    tables: Mapping[str, pd.DataFrame]
    options: Mapping[str, Any]

    @property
    def notes(self) -> tuple[str, ...]:
        """Those of the result."""
        return tuple(self.result.notes)

    def in_report(self, sections: list[Section]) -> list[Section]:
        """The report's sections, with this ranking in place of the default one."""
        if not self.options:
            return sections
        findings, *others = (section for section in sections if section.title != "Ranking")
        return [findings, Section("Ranking", [self._caption], [self.tables["ranking"]]), *others]

    def summary(self, wording: say.Wording) -> str:
        """A leaderboard where that says everything, and else the result's own summary."""
        fit = chosen_fit(self.result)
        info, encoding = fit.info, fit.info.encoding
        single = single_rows(encoding)
        strengths = [block for block in encoding.blocks if block.is_strength]
        is_board = 0 < len(strengths) == len(encoding.blocks) - len(single)
        if isinstance(fit, bt.GoalFit):  # its own summary holds the default ranking
            is_board = bool(self.options)
        if fit.estimate.is_selected or not is_board:
            asked = [self._leaderboard] if self.options else []
            return "\n\n".join([self.result.summary(wording), *asked])
        heading = [f"{fit.title}: {say.extent(info)}", say.measures(info, fit.estimate)]
        rows = [*range(encoding.blocks[0].start), *single]
        overall = as_shown(encoding, self.tables["coefficients"][: encoding.n_shown]).iloc[rows]
        units = say.units(encoding)
        terms = overall.filter(["term", "estimate", "std_error", "lower", "upper", "p_value"])
        terms["term"] = (overall["term"] + " " + overall["item"]).str.strip()
        if fit.covariates:
            terms["per_unit"] = overall["per_unit"]
        parts = [
            "\n".join([*heading, *say.method(info, fit.estimate)]),
            self._leaderboard,
            "\n".join([_text(terms, "term"), *units]) if rows else "",
            "\n".join(say.note_lines(self.notes, wording)).strip("\n"),
        ]
        return "\n\n".join(filter(None, parts))

    @property
    def _caption(self) -> str:
        options, caption = self.options, f"Ranking on {_SCALES[self.options.get('scale', 'logit')]}"
        if isinstance(at := options.get("at"), str):
            caption += {"own": " at each item's own means", "equal": " with all else equal"}[at]
        elif at:
            values = (f"{name} = {value}".removesuffix(".0") for name, value in at.items())
            caption += f" at {', '.join(values)}"
        if "time" in options:
            caption += f" as of {options['time']}".removesuffix(".0")
        if "rank_lower" not in self.tables["ranking"]:
            return f"{caption}."
        level = 100 * options.get("level", LEVEL)
        return f"{caption}, with {level:g}% intervals. Those of the ranks hold all at once."

    @property
    def _leaderboard(self) -> str:
        table = shown = self.tables["ranking"].drop(columns=["std_error", "tier"], errors="ignore")
        if len(table) > _MOST_ROWS:
            by_value = table.groupby(table.columns[0], sort=False).head(_LEADERS_BY_VALUE)
            shown = by_value[:_MOST_ROWS] if "by" in self.options else table[:_LEADERS]
        text = _text(shown, "item", 0 if self.options.get("scale") == "elo" else 3)
        more = [f"{len(table) - len(shown):,} more in ranking.csv"] * (len(shown) < len(table))
        return "\n".join([self._caption, text, *more])


def _text(table: pd.DataFrame, names: str, decimals: int = 3) -> str:
    """A table with its column of `names` flush left."""
    width = max(len(names), table[names].str.len().max())
    table = table.assign(**{names: table[names].str.ljust(width)})
    return table.rename(columns={names: names.ljust(width)}).to_string(
        index=False,
        na_rep="",
        float_format=f"{{:z.{decimals}f}}".format,
        formatters={"p_value": format_p_value},
    )
