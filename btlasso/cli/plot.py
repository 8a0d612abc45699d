"""``btlasso plot``: draw the figures of a saved result."""

from typing import Any

import btlasso as bt

from .files import figure_files, named_figures
from .flags import Flags, UsageError
from .outputs import OutputFolder

_PANELS = ("terms", "share_y", "per_unit")
_PATHS = ("log_lambda", "subtitles", "highlight")


def run(flags: Flags) -> None:
    """Write the figures."""
    result = bt.load(flags.saved)
    figures = named_figures(result.sections()) | _with_options(result, flags)
    if flags.items:
        if not (isinstance(result, bt.Fit | bt.GoalFit) and result.info.encoding.knots):
            raise UsageError("--items needs strengths that change over time; fit with --drift")
        figures["strength-over-time"] = result.plot_trajectories(flags.items)
    if not figures:
        raise UsageError(f"{flags.saved} holds a {type(result).__name__}, which has no figures")
    print(OutputFolder(flags).write(figure_files(figures, flags.format)))


def _with_options(result: Any, flags: Flags) -> dict[str, Any]:
    """The figures that the flags change, under the names that they have by default."""
    options = flags.given(*_PANELS, *_PATHS)
    if not options:
        return {}
    if not isinstance(result, bt.CrossValidation | bt.Path):
        flags.refuse(_PATHS, "with this result, which has no path; cross-validation gives one")
        if not isinstance(result, bt.Fit | bt.GoalFit | bt.Bootstrap):
            flags.refuse(_PANELS, "with this kind of result")
        name = "intervals" if isinstance(result, bt.Bootstrap) else "estimates"
        return {name: result.plot(**options)}
    if flags.subtitles:
        options["subtitles"] = dict(flags.subtitles)
    axis = flags.given("log_lambda")
    if isinstance(result, bt.Path):
        chosen, figures = [result.select("bic").lam], {}
    else:
        chosen, figures = [], {"cross-validation": result.plot_scores(**axis)}
    return figures | {
        "coefficient-paths": result.plot_paths(*chosen, **options),
        "variable-importance": result.plot_importance(*chosen, **axis),
    }
