"""``btlasso fit``: fit a model to the user's files."""

from typing import Any

import btlasso as bt

from ..choices import N_LAMBDAS
from ..report import Section
from .files import MODEL_FILES, report_files, result_tables
from .finishing import finish
from .flags import Flags, UsageError
from .models import goal_model, paired_model, pooled_ids
from .order import choose_order, with_order
from .outputs import OutputFolder
from .parser.models import GOAL_MODELS
from .ranking import contrasts, ranking_options, summary, with_ranking
from .reading import read_data

_GRID = ("lambdas", "n_lambdas", "min_lambda")
_CV = ("folds", "metric", "rule")
_TUNING = ("criterion", *_GRID, *_CV, "prune")
_WORKERS = ("seed", "n_jobs")
_SAMPLER = ("tune", "chains", "target_accept")


def run(flags: Flags) -> None:
    """Fit, write the files, and print the findings."""
    OutputFolder(flags).check(MODEL_FILES)
    sampler = _take_sampler(flags)
    data, notes = read_data(flags)
    ids, about_ids = pooled_ids(flags, data)
    if ids:
        flags.categorical = [*(flags.categorical or ()), *ids]
        data, notes = read_data(flags)
    order, about_order = choose_order(flags, data)
    notes += [*about_ids, *about_order]
    options = ranking_options(flags, data)
    if flags.family in GOAL_MODELS:
        flags.refuse(["lam", *_TUNING], "with a goal model")
        model, data = goal_model(flags, data), with_order(data, order)
        result: Any = model.sample(data, **sampler) if flags.sample else model.fit(data)
        sections = result.sections()
    else:
        result, sections = _fit_pairs(flags, paired_model(flags, data, order), data)
    tables, saved = result_tables(result, **options), {}
    printed = [result if flags.json else summary(result, tables, options)]
    if options and "ranking" in tables:
        sections = with_ranking(sections, tables["ranking"], options)
    if flags.contrasts:
        tables["contrasts"], section, text = contrasts(flags, result)
        sections.insert(1, section)
        printed.append(text)
    if flags.bootstrap is not None:
        boot = result.bootstrap(flags.bootstrap, **flags.given("level", *_WORKERS))
        titles = {section.title for section in sections}
        sections += [section for section in boot.sections() if section.title not in titles]
        printed.append(boot)
        tables["intervals"], saved["bootstrap.json"] = boot.tidy(), boot.save
    finish(flags, printed, tables, notes, report_files(result, sections, notes) | saved)


def _take_sampler(flags: Flags) -> dict[str, Any]:
    """The sampler's options. With ``--sample``, ``--draws`` is their number, not a word."""
    if not flags.sample:
        flags.refuse(_SAMPLER, "without --sample")
        return {}
    flags.refuse(["bootstrap"], "with --sample, which gives the intervals")
    options = flags.given("seed", *_SAMPLER)
    if flags.draws:
        number, flags.draws = flags.draws[-1], None
        if not number.isdecimal():
            raise UsageError(f"with --sample, --draws is a number such as 1000, not {number!r}")
        options["draws"] = int(number)
    return options


def _fit_pairs(flags: Flags, model: bt.Model, data: bt.Comparisons) -> tuple[Any, list[Section]]:
    if not model.penalised:
        reason = "where nothing is penalised; add --abilities fused, --order item or an item effect"
        reason = "with --pool, which takes the place of the penalty" if flags.pool else reason
        flags.refuse([*_TUNING, *(["lam"] if flags.lam else [])], reason)
    if flags.lam is not None or not model.penalised:
        flags.refuse(_TUNING, "with --lam, which fixes λ")
        fit = model.fit(data, flags.lam)
        return fit, fit.sections()
    if flags.criterion:
        flags.refuse(_CV, "with --criterion, which replaces cross-validation")
        path = model.path(data, _grid(flags))
        fit = path.select(flags.criterion)
        has_groups = model.spec.norm == "l1"
        kept = fit.refit(prune=True) if has_groups and flags.prune is not False else None
        criteria = Section("Information criteria", tables=[path.criteria()])
        fit = kept or fit
        return fit, [*fit.sections(), *path.figure_sections(fit.lam, kept), criteria]
    cv = model.cv(data, _grid(flags), **flags.given(*_CV, "prune", *_WORKERS))
    return cv, cv.sections()


def _grid(flags: Flags) -> list[float] | bt.Grid:
    if flags.lambdas:
        flags.refuse(["n_lambdas", "min_lambda"], "with --lambdas, which gives the whole grid")
        return list(flags.lambdas)
    return bt.Grid(N_LAMBDAS if flags.n_lambdas is None else flags.n_lambdas, flags.min_lambda)
