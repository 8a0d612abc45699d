"""Write docs/reference.md from the signatures and docstrings of the public names.

Run it from the top of a clone, with the extra ``sklearn``: python docs/build_reference.py
"""

import dataclasses
import inspect
import re
from functools import cached_property
from pathlib import Path

import btlasso as bt
from btlasso.sklearn import PairClassifier

PAGE = Path(__file__).with_name("reference.md")
HEAD = """\
# Reference

The public names, after `import btlasso as bt`. `help(bt.Model.cv)` and the like give the keyword
options (`...` here), defaults, results and examples. What neither names is internal, and may
change. `python docs/build_reference.py` writes this page.
"""
SECTIONS = {
    "Data": "Comparisons read_table concat datasets.simulate_league datasets.simulate_races "
    "datasets.load_bundesliga datasets.load_gles datasets.load_football_data",
    "Paired-comparison models": "Model Order OrderEffect Abilities SubjectEffect ItemEffect "
    "GlobalEffect TieEffect Discrimination Grid sklearn.PairClassifier",
    "Results": "Fit Path CrossValidation Bootstrap load plot_season",
    "Goal models": "GoalModel GoalFit Posterior",
    "Comparing forecasts": "compare Folds Rolling Odds Scoreboard Stack StackFit",
    "Errors": "BTLassoError DataError ModelError LimitError ConvergenceError StorageError",
}
# The classes whose methods users call. The others are only passed to these.
WITH_MEMBERS = {"Comparisons", "Model", "Fit", "Path", "CrossValidation", "Bootstrap"}
WITH_MEMBERS |= {"GoalModel", "GoalFit", "Posterior", "Scoreboard", "Stack", "StackFit"}
# What one part of the package calls on another.
INTERNAL = {"schema", "title", "sections", "sampled", "fitter_for", "figure_sections", "spec"}
INTERNAL |= {"slots", "groupings", "has_own_margins"}
PROPERTIES = (property, cached_property)


def public_names():
    """Each public object under the name that follows ``btlasso.``."""
    found = {name: getattr(bt, name) for name in bt.__all__ if name != "datasets"}
    found |= {f"datasets.{name}": getattr(bt.datasets, name) for name in bt.datasets.__all__}
    return found | {"sklearn.PairClassifier": PairClassifier}


def members(owner):
    """A class's public methods and properties. Its docstring describes its fields."""
    fields = {f.name for f in dataclasses.fields(owner)} if dataclasses.is_dataclass(owner) else ()
    return {
        name: value
        for name, value in inspect.getmembers(owner)
        if not name.startswith("_") and name not in INTERNAL and name not in fields
        if inspect.isroutine(value) or isinstance(value, PROPERTIES)
    }


def signature(name, parameters, *, in_full):
    """A call with its parameters' names. Unless `in_full`, ``...`` stands for the keywords."""
    shown = [
        f"*{parameter.name}" if parameter.kind is parameter.VAR_POSITIONAL else parameter.name
        for parameter in parameters
        if in_full or parameter.kind is not parameter.KEYWORD_ONLY
    ]
    if len(shown) < len(parameters):
        shown.append("...")
    return f"{name}({', '.join(shown)})"


def first_sentence(value):
    paragraph = " ".join(inspect.getdoc(value).split("\n\n")[0].split())
    return re.split(r"(?<=[^.]\.) (?=[A-Z`\"])", paragraph)[0].replace("``", "`")


def entry(name, value):
    """Users construct neither data, results nor errors, so those show no parameters."""
    is_error = inspect.isclass(value) and issubclass(value, Exception)
    if not (is_error or value is bt.Comparisons or hasattr(value, "save")):
        name = signature(name, inspect.signature(value).parameters.values(), in_full=True)
    return f"- `{name}`: {first_sentence(value)}"


def calls(owner):
    """Each member as it is written on an instance."""
    written = {}
    for name, value in members(owner).items():
        if isinstance(value, PROPERTIES):
            written[name] = name
            continue
        parameters = list(inspect.signature(value).parameters.values())
        if not inspect.ismethod(value):  # a class method is bound already
            del parameters[0]
        written[name] = signature(name, parameters, in_full=False)
    return written


def member_line(owner):
    """The members in one list. A result that is like another lists only where it differs."""
    own, lead = calls(owner), "Members"
    if owner in (bt.CrossValidation, bt.Posterior):
        (base,) = owner.__bases__
        own = {name: call for name, call in own.items() if name not in members(base)}
        lead = f"Those of `{base.__name__}`, and"
    elif owner is bt.GoalFit:
        of_fit = members(bt.Fit)
        lacking = ", ".join(f"`{name}`" for name in of_fit if name not in own)
        own = {name: call for name, call in own.items() if name not in of_fit}
        lead = f"Those of `Fit` except {lacking}; and"
    return f"  - {lead}: {', '.join(f'`{call}`' for call in own.values())}."


def page():
    public, lines = public_names(), [HEAD]
    for heading, names in SECTIONS.items():
        lines += [f"## {heading}", ""]
        for name in names.split():
            lines.append(entry(name, public[name]))
            if name in WITH_MEMBERS:
                lines.append(member_line(public[name]))
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
