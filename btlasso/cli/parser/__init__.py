"""The commands and their flags. Nothing heavy is imported here, so that help is quick."""

import sys
from argparse import Action, ArgumentParser
from collections.abc import Mapping, Sequence
from functools import cache

from ... import choices
from ...errors import suggestion
from ..flags import Flags
from .data import add_data, add_file_format, add_outcomes
from .declaring import Command, one_of, words
from .models import FAMILIES, add_fit_options, add_shared_options, add_workers
from .values import saved_result


def parse(argv: Sequence[str] | None) -> Flags:
    """Parse a command line, and meet a misspelt flag with the closest ones."""
    argv = sys.argv[1:] if argv is None else argv
    parser, commands = _build(next((word for word in argv if word in _COMMANDS), None))
    flags, unknown = parser.parse_known_args(argv, Flags())
    command = commands[flags.command]
    for word in unknown:
        name = word.partition("=")[0]
        if name.startswith("--") and name.strip("-"):
            command.error(f"there is no flag {name}; {suggestion(name, command.flags)}")
    if unknown:
        command.error(
            f"cannot place {' '.join(unknown)}; name the files first, put quotes around a name "
            "with spaces, and join values that start with a dash to their flag, as in "
            "--levels=++,+,-,--"
        )
    return flags


def flags_of(command: str) -> Mapping[str, Action]:
    """A command's flags by name, such as ``--half-life``."""
    return _build(command)[1][command].flags


@cache
def _build(chosen: str | None) -> tuple[ArgumentParser, Mapping[str, Command]]:
    """All commands, of which only the chosen one needs its flags."""
    parser = ArgumentParser(
        prog="btlasso",
        description="Penalised paired-comparison models. Start with: btlasso demo",
        epilog="btlasso COMMAND --help describes a command.",
    )
    commands = parser.add_subparsers(
        dest="command", metavar="COMMAND", required=True, parser_class=Command
    )
    for name, (summary, add_flags) in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        if name == chosen:
            add_flags(command)
    return parser, commands.choices


def _demo(command: Command) -> None:
    about = "the real 2015/16 season, downloaded once; by default a simulated league"
    command.group()("data", about, nargs="?", choices=["bundesliga"])
    _output(command, "btlasso-demo", json=False)


def _fit(command: Command) -> None:
    _output(command, "btlasso-fit")
    add_data(command)
    add_fit_options(command)


def _plot(command: Command) -> None:
    _output(command, json=False)
    add = command.group()
    add("saved RESULT", "such as DIR/model.json", type=saved_result)
    add("--format", choices=["png", "pdf", "svg"], default="%(default)s")
    command.set_defaults(format="png")
    add("--terms TERM ...", "the panels to draw, in order")
    add("--share-y", "give all panels the same range")
    add("--per-unit", "show paths per original unit, not per standard deviation")
    add("--no-log-lambda", "plot against lambda itself")
    add("--subtitles TERM=TEXT ...", "under the titles")
    add("--highlight ITEM ...", "colour only these items' paths")
    add("--items ITEM ...", "whose drifting strengths to draw")


def _predict(command: Command) -> None:
    _output(command, about="the folder for predictions.csv, or a file that ends in .csv")
    _fixtures(command)
    paired, goals = (", ".join(words(kinds)) for kinds in (choices.PairedKind, choices.GoalKind))
    add = command.group()
    add(
        "--kind KIND",
        f"{paired}; for entrants, first, eta; for a goal model, {goals}",
        default="the first",
    )
    add("--line X", "of a total, or the first team's handicap")
    add("--level X", "add intervals of this coverage, such as 0.95")
    add("--max-goals N", "where the grid of scores ends")


def _simulate(command: Command) -> None:
    _output(command)
    _fixtures(command)
    add = command.group()
    add("-n/--n N", "the number of seasons", default=choices.N_SEASONS)
    add("--seed N", default=choices.SEED)
    about = "for a win, a draw and a loss; in contests for each place, or else one a rival beaten"
    add("--points X ...", about, " ".join(map(str, choices.POINTS)))
    about = "The fixtures that have a result count as played. A football-data file needs no flag."
    add = command.group("the season so far", about)
    add("--played FILE", "the results in a file of their own, or a table of item and points")
    add_outcomes(add)
    add("--rank COL", "the places, with one row an entrant")
    add("--draws WORD ...", "words for a draw among winners' names")
    add("--missing WORD ...", "labels that mean no result")
    add("--drop-self", "leave out results of an item against itself")
    add("--allow-repeats", "accept results that seem to hold each match twice")
    add("--competition NAME", "the Div or League to take from football-data files")


def _next(command: Command) -> None:
    _output(command, about="the folder for pairs.csv, or a file that ends in .csv")
    add = command.group()
    add("saved MODEL", "such as DIR/model.json", type=saved_result)
    add("-n/--n N", "the number of pairs", required=True)
    add("--top N", "aim at finding the best N items, and not at all strengths")
    add("--new ITEM ...", "items that have not been compared yet")
    add("--among ITEM ...", "choose only among these items and the new ones")
    add("--exclude FILE", "pairs to leave out, in the training columns or in first and second")
    add_file_format(command)


def _fixtures(command: Command) -> None:
    add = command.group()
    add("saved MODEL", "such as DIR/model.json", type=saved_result)
    add("fixtures FILE", "the training columns; - is stdin", metavar="FIXTURES")
    add("--unknown", "what a new item is", **one_of(choices.Unknown))
    add("--[no-]neutral", "whether all venues are neutral, or none")
    add_file_format(command)


def _compare(command: Command) -> None:
    _output(command, "btlasso-compare")
    add_data(command)
    add = command.group("comparison")
    add(
        "--models MODEL ...",
        "any of %(choices)s; stack pools the others, but not the odds",
        default="binary, davidson, poisson, dixon_coles, normal and odds, as the data suits them",
        choices=[*FAMILIES, "stack", "odds"],
    )
    add("--rolling SPAN", "forecast from the past only, in steps such as 7D")
    add("--start TIME", "the first date to forecast, as in 2011-07-01")
    add("--folds N", "else, random folds in each season", default=choices.COMPARE_FOLDS)
    add_shared_options(add)
    add_workers(add)


def _output(
    command: Command, folder: str = "", about: str = "the output folder", json: bool = True
) -> None:
    add = command.group()
    add("--out DIR", about, default=folder or "beside the saved result")
    command.set_defaults(out=folder or None)
    add("--force", "overwrite files that btlasso did not write")
    if json:
        add("--json", "print the tables as JSON")


_COMMANDS = {
    "demo": ("analyse a simulated or a real season", _demo),
    "fit": ("fit a model to your files", _fit),
    "plot": ("draw the figures of a saved result", _plot),
    "predict": ("predict fixtures from a saved model", _predict),
    "simulate": ("play out a season many times from a saved model", _simulate),
    "next": ("choose the pairs to compare next from a saved model", _next),
    "compare": ("score forecasts against each other", _compare),
}
