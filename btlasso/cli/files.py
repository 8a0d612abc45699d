"""A result as the files that a command writes: tables, figures and the report."""

import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from ..choices import LEVEL
from ..report import Picture, Section, render_page
from ..report.page import DPI
from .outputs import REPORT, Content
from .parser.values import MODEL

MODEL_FILES = ("coefficients.csv", "ranking.csv", "intervals.csv", "tests.csv", MODEL, REPORT)


def chosen_fit(result: Any) -> Any:
    """The fit that a cross-validation chose, and any other result as it is."""
    return getattr(result, "best", result)


def result_tables(result: Any, level: float = LEVEL, **ranking: Any) -> dict[str, pd.DataFrame]:
    """The tables that a fitted model has, by the names of their files."""
    fit = chosen_fit(result)
    tables = {"coefficients": fit.tidy(level)}
    if fit.schema.has_names or ranking:
        tables["ranking"] = fit.ranking(level=level, **ranking)
    if fit.estimate.evidence.posterior():
        tables["intervals"] = fit.intervals(level)
    if fit.estimate.evidence.tests():
        tables["tests"] = fit.tests()
    if fit.info.spread_names:
        tables["spreads"] = fit.spreads(level)
    if fit.info.encoding.judged:
        tables["judges"] = fit.judges(level=level)
    if fit.info.encoding.knots:
        tables["trajectories"] = fit.trajectories(level=level)
    return tables


def report_files(
    result: Any, sections: Sequence[Section], notes: Sequence[str] = (), saved: str = MODEL
) -> dict[str, Content]:
    """The `saved` result, its figures, and its report with the command's own notes."""
    about = [Section("How the data was used", notes)] if notes else []
    sections = [*sections[:1], *about, *sections[1:]]
    drawn = [replace(part, figures=[*map(Picture.of, part.figures)]) for part in sections]
    figures = {f"{name}.png": picture.png for name, picture in named_figures(drawn).items()}
    return {saved: result.save, **figures, REPORT: render_page(result.title, drawn).encode()}


def figure_files(figures: Mapping[str, Any], suffix: str = "png") -> dict[str, Content]:
    """Each of matplotlib's figures as a file."""
    files: dict[str, Content] = {}
    for name, figure in figures.items():
        figure.savefig(buffer := io.BytesIO(), format=suffix, dpi=DPI)
        files[f"{name}.{suffix}"] = buffer.getvalue()
    return files


def named_figures(sections: Sequence[Section]) -> dict[str, Any]:
    """The figures by file name: the section's title, or in a section of several, their labels."""
    named: dict[str, Any] = {}
    for section in sections:
        for figure in section.figures:
            label = figure.description if isinstance(figure, Picture) else str(figure.get_label())
            title = label if label and len(section.figures) > 1 else section.title
            name = "-".join(re.findall(r"\w+", title.casefold()))[:60]
            named[f"{name}-{len(named) + 1}" if name in named else name] = figure
    return named
