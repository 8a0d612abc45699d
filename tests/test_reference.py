"""Every public name has a docstring and a place in docs/reference.md, which invents none."""

import dataclasses
import inspect
import re
from typing import Any

import pytest

import btlasso as bt
from btlasso.sklearn import PairClassifier
from tests.conftest import ROOT

TEXT = (ROOT / "docs" / "reference.md").read_text("utf-8")
SECTIONS = dict(re.findall(r"^### (.*)\n((?s:.*?))(?=^#|\Z)", TEXT, re.MULTILINE))
PUBLIC = {name: getattr(home, name) for home in (bt, bt.datasets) for name in home.__all__}
CLASSES = [name for heading in SECTIONS for name in heading.split(" and ") if name in PUBLIC]
# What one part of the package calls on another.
INTERNAL = {"of", "run", "by_likelihood", "shrunk", "sample", "schema", "title"}
INTERNAL |= {"sections", "sampled", "fitter_for", "figure_sections", "spec", "SAVED_PROPERTIES"}


def calls(text):
    """Each name in code type, with the parameters that are shown for it."""
    found = re.findall(r"`(\w+)(?:\(([^)`]*)\))?`", text)
    return [(name, re.findall(r"\w+", parameters)) for name, parameters in found]


def names(text):
    return {name for name, _ in calls(text)}


def section_of(name):
    own = next(text for heading, text in SECTIONS.items() if name in heading.split(" and "))
    return own + SECTIONS["Every result"] * hasattr(PUBLIC[name], "save")


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_is_documented(name):
    assert name in names(TEXT) or name in CLASSES
    assert PUBLIC[name].__doc__ and not PUBLIC[name].__doc__.startswith(f"{name}(")


@pytest.mark.parametrize("name", CLASSES)
def test_the_methods_of_a_class_are_documented(name):
    owner = PUBLIC[name]
    fields = {f.name for f in dataclasses.fields(owner)} if dataclasses.is_dataclass(owner) else ()
    members = {member for member in dir(owner) if member[0] != "_" and member not in fields}
    assert members - INTERNAL <= names(section_of(name))
    assert all(inspect.getdoc(getattr(owner, member)) for member in members)


def test_the_parameters_that_are_shown_exist():
    shown = [(PUBLIC[name], listed) for name, listed in calls(TEXT) if name in PUBLIC]
    for owner in CLASSES:
        own = [call for call in calls(section_of(owner)) if hasattr(PUBLIC[owner], call[0])]
        shown += [(getattr(PUBLIC[owner], name), listed) for name, listed in own]
    shown = [(function, listed) for function, listed in shown if listed]
    assert len(shown) > 50
    for function, listed in shown:
        assert set(listed) <= set(inspect.signature(function).parameters), function


def public_callables():
    """The functions, the constructors that users call, and the methods that the page lists."""
    found = {name: value for name, value in PUBLIC.items() if not name.endswith("Error")}
    for owner in CLASSES:
        listed = {name: getattr(PUBLIC[owner], name, None) for name in names(section_of(owner))}
        found |= {f"{owner}.{name}": value for name, value in listed.items()}
    found["PairClassifier"] = PairClassifier
    return {name: found[name] for name in sorted(found) if callable(found[name])}


CALLABLES = public_callables()


def test_every_signature_names_its_options():
    def hides_options(function):
        parameters = inspect.signature(function).parameters.values()
        return any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)

    assert len(CALLABLES) > 100
    assert [name for name, function in CALLABLES.items() if hides_options(function)] == []


def test_every_function_says_what_it_returns():
    def is_vague(function):
        """It needs a real type, and a docstring of several parts needs one on the result."""
        returned = inspect.signature(function).return_annotation
        if returned in (inspect.Signature.empty, Any, "Any"):
            return True
        text = inspect.getdoc(function)
        return returned is not None and "Parameters\n--" in text and "Returns\n--" not in text

    functions = {name: value for name, value in CALLABLES.items() if not inspect.isclass(value)}
    assert [name for name, function in functions.items() if is_vague(function)] == []
