"""The commands and their flags. Nothing heavy is imported here."""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

from ..errors import suggestion
from .outputs import COMPARISON, MODEL

LAYOUTS = ("football-data", "matches", "sides", "wins", "counts", "matrix", "wide", "ratings", "r")
GOAL_FAMILIES = ("poisson", "bivariate", "dixon_coles")
FAMILIES = ("cumulative", "davidson", "binary", *GOAL_FAMILIES)

_COLUMN: dict[str, Any] = {"metavar": "COL"}
_COLUMNS: dict[str, Any] = {"metavar": "COL", "nargs": "+"}
# A switch is None until it is set, as every other flag is.
_ON: dict[str, Any] = {"action": "store_const", "const": True}
_OFF: dict[str, Any] = {"action": "store_const", "const": False}
_REPEATED: dict[str, Any] = {"action": "extend", "nargs": "+"}


class _Command(ArgumentParser):
    """A command's parser, which meets a misspelt flag with the closest ones."""

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        flags = [name for action in self._actions for name in action.option_strings]
        for word in takewhile("--".__ne__, args):
            name = word.partition("=")[0]
            if name.startswith("--") and " " not in name and name not in flags:
                self.error(f"there is no flag {name}; {suggestion(name, flags)}")
        return super().parse_known_args(args, namespace)


def build_parser() -> ArgumentParser:
    """The parser of the whole program."""
    parser = ArgumentParser(
        prog="btlasso",
        description="Penalised paired-comparison models. Start with: btlasso demo",
        epilog="btlasso COMMAND --help describes a command.",
    )
    commands = parser.add_subparsers(
        dest="command", metavar="COMMAND", required=True, parser_class=_Command
    )
    for name, summary, usage, add_flags in [
        ("demo", "analyse a simulated or a real season", None, _demo),
        ("fit", "fit a model to your files", "%(prog)s FILE [FILE ...] [options]", _fit),
        ("plot", "draw the figures of a saved result", None, _plot),
        ("predict", "predict fixtures from a saved model", None, _predict),
        ("compare", "score forecasts against each other", "%(prog)s FILE ... [options]", _compare),
    ]:
        description = f"{summary.capitalize()}."
        add_flags(
            commands.add_parser(
                name, help=summary, description=description, usage=usage, allow_abbrev=False
            )
        )
    return parser


def _demo(parser: ArgumentParser) -> None:
    parser.add_argument(
        "data",
        nargs="?",
        choices=["bundesliga"],
        help="the real 2015/16 season, downloaded once; by default a simulated league",
    )
    _output(parser, "btlasso-demo")


def _fit(parser: ArgumentParser) -> None:
    _data(parser, "btlasso-fit")
    _terms(parser)
    _model(parser)
    _tuning(parser)


def _plot(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("result", type=_result, metavar="RESULT", help="a saved result, such as DIR/model.json")
    _output(parser, None)
    add("--format", choices=["png", "pdf", "svg"], default="png", help="default: png")
    add("--terms", metavar="TERM", **_REPEATED, help="the panels to draw, in order")
    add("--share-y", **_ON, help="give all panels the same range")
    add("--per-unit", **_ON, help="show paths per original unit, not per standard deviation")
    add("--no-log-lambda", dest="log_lambda", **_OFF, help="plot against λ, not log(λ + 1)")
    add("--subtitles", type=_named, metavar="TERM=TEXT", **_REPEATED, help="lines under titles")
    add("--highlight", metavar="ITEM", **_REPEATED, help="colour only these items' paths")


def _predict(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=_result, metavar="MODEL", help="a saved model, such as DIR/model.json")
    add("fixtures", type=_path, metavar="FIXTURES", help="the training columns; no outcome needed")
    _output(parser, None, "the folder for predictions.csv, or a file that ends in .csv")
    add(
        "--kind",
        help="levels (default), outcomes, cumulative, eta or strength; for a goal model, "
        "outcomes (default), goals or scores",
    )
    add("--unknown", choices=["error", "average"], help="what a new item is (default: error)")
    _file_format(parser)


def _compare(parser: ArgumentParser) -> None:
    _data(parser, "btlasso-compare")
    add = parser.add_argument_group("comparison").add_argument
    add(
        "--models",
        choices=[*FAMILIES, "stack", "odds"],
        metavar="MODEL",
        **_REPEATED,
        help="any of %(choices)s (default: binary, davidson, poisson, dixon_coles and odds, as "
        "far as the data allows); stack pools the others, but not the odds",
    )
    add("--rolling", type=_span, metavar="STEP", help="forecast from the past only, as in 7D")
    add("--start", type=_span, metavar="DATE", help="the first date to forecast, as in 2011-07-01")
    add("--folds", type=int, metavar="N", help="else, random folds in each season (default: 5)")
    add("--half-life", type=_span, metavar="SPAN", help="time decay, as in 365D")
    add("--seed", type=int, metavar="N", help="of the folds (default: 0)")
    add("--n-jobs", type=int, metavar="N", help="workers (default: 1)")


def _output(parser: ArgumentParser, default: str | None, what: str = "the output folder") -> None:
    add, shown = parser.add_argument, default or "beside the saved result"
    add("--out", type=_path, default=default, metavar="DIR", help=f"{what} (default: {shown})")
    add("--force", action="store_true", help="overwrite files that btlasso did not write")


def _file_format(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("where a file does not show its format").add_argument
    add("--dayfirst", action=BooleanOptionalAction, help="whether 01/02/2019 is in February")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, . or ,")
    add("--encoding", metavar="NAME", help="such as cp1252")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")


def _data(parser: ArgumentParser, out: str) -> None:
    def group(title: str) -> Any:
        return parser.add_argument_group(title).add_argument

    add = parser.add_argument
    add("files", type=_path, nargs="+", metavar="FILE", help="CSV, TSV, xlsx or .RData")
    _output(parser, out)
    add(
        "--layout",
        choices=LAYOUTS,
        metavar="LAYOUT",
        help="one of %(choices)s; by default it follows from the flags below, and with none of "
        "them the files are from football-data.co.uk",
    )
    add = group("matches: one row a comparison")
    add("--first", **_COLUMN, help="the home side, or the item shown first")
    add("--second", **_COLUMN, help="the other item")
    add("--scores", **_COLUMNS, help="the two scores, or one column such as 2-1")
    add("--margins", type=float, nargs="+", metavar="N", help="1 2 grades leads into five levels")
    add("--outcome", **_COLUMN, help="a column of labels, or without --levels the winner's name")
    add("--levels", nargs="+", metavar="L", help="the labels, best for first leading; A+B merges")
    add = group("sides: two rows a match (also takes --margins, --outcome and --levels)")
    add("--item", **_COLUMN, help="the row's own team")
    add("--match", **_COLUMNS, help="what identifies a match")
    add("--opponent", **_COLUMN, help="the other team; with --time it stands in for --match")
    add("--home", **_COLUMN, help="marks the home side")
    add("--score", **_COLUMN, help="the row's own score")
    add = group("wins: a winner and a loser")
    add("--winner", **_COLUMN)
    add("--loser", **_COLUMN)
    add = group("counts: one row a pair, with --first and --second (or --layout matrix)")
    add("--counts", **_COLUMNS, help="a column a level, best for first leading; A+B adds two")
    add = group("wide: one row a subject, one column a pair (--layout wide, with --levels)")
    add("--pairs", **_COLUMNS, help="the columns of answers (default: all named like A:B)")
    add("--separator", metavar="TEXT", help="between the two names (default: a colon)")
    add = group("ratings: compare every two items that a subject rated (also takes --margins)")
    add("--items", **_COLUMNS, help="one row a subject: the columns of ratings")
    add("--rating", **_COLUMN, help="one row a rating, with --subject and --item")
    add("--no-higher-is-better", dest="higher_is_better", **_OFF, help="for ranks: 1 is best")
    add = group("further columns")
    add("--subject", **_COLUMN, help="who compared; folds and draws keep a subject together")
    add("--count", **_COLUMN, help="how many identical comparisons a row stands for")
    add("--weight", **_COLUMN, help="a row's importance")
    add("--neutral", **_COLUMN, help="marks neutral venues")
    add("--time", **_COLUMN, help="the date or round")
    add("--odds", nargs=3, **_COLUMN, help="decimal odds on win, draw and loss")
    add("--ordered", action=BooleanOptionalAction, help="whether coming first means anything")
    add("--bookmaker", metavar="PREFIX", help="whose football-data odds (default: B365)")
    add("--response", metavar="NAME", help="the response in an .RData file that has several")
    _file_format(parser)


def _terms(parser: ArgumentParser) -> None:
    add = parser.add_argument_group(
        "terms",
        "An EFFECT is NAME=COL1,COL2 for a column per side, NAME=COL, or a plain name: a column, "
        "or a football-data statistic such as Shots.",
    ).add_argument
    add(
        "--order",
        choices=["none", "global", "item"],
        help="the effect of coming first (default: global if the data has an order)",
    )
    add("--order-name", metavar="NAME", help="its name in tables, such as Home (default: Order)")
    add("--split", **_ON, help="with --order item, count an item's effect at home and away")
    add("--abilities", choices=["none", "free", "fused"], help="default: free")
    effect = partial(add, type=_effect, metavar="EFFECT", **_REPEATED)
    effect("--item-effect", help="a value per side, with an effect per item")
    effect("--global-effect", help="a value per side, with one effect for all")
    effect("--subject-effect", help="a trait of the subject, with an effect per item")
    add("--categorical", metavar="NAME", **_REPEATED, help="effects whose numbers are labels")
    add("--center", choices=["overall", "item", "none"], help="of item effects (default: overall)")
    add("--no-fuse", dest="fuse", **_OFF, help="do not pull items' effects together")
    add(
        "--select",
        action=BooleanOptionalAction,
        help="let the penalty remove item and global effects (default: item effects only)",
    )
    for kind in ("item", "subject"):
        add(f"--{kind}-table", type=_path, metavar="FILE", help=f"covariates, a row per {kind}")
        add(f"--{kind}-key", **_COLUMN, help="its column of names (default: the first)")


def _model(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("model").add_argument
    add("--family", choices=FAMILIES, metavar="NAME", help="%(choices)s (default: cumulative)")
    add("--half-life", type=_span, metavar="SPAN", help="time decay: 365D, or a number of rounds")
    add("--no-adaptive", dest="adaptive", **_OFF, help="weigh all differences alike")
    add("--no-balance", dest="balance", **_OFF, help="do not balance the blocks' penalties")
    add("--no-scale", dest="scale", **_OFF, help="keep covariates in their own units")
    add("--norm", choices=["l1", "l2"], help="l2 shrinks without grouping (default: l1)")
    add("--ridge", type=float, metavar="X", help="default: 1e-4, more on separated data")
    add("--pilot-ridge", type=float, metavar="X", help="default: 0.25")
    add("--solver", choices=["newton", "proximal", "cvxpy"], help="default: newton")
    add = parser.add_argument_group(f"goal models ({', '.join(GOAL_FAMILIES)})").add_argument
    add("--prior", choices=["hierarchical", "none"], help="none is maximum likelihood")
    add("--shared-rate", choices=["intercept", "teams", "both"], help="of the bivariate model")
    add("--inflate-draws", **_ON, help="extra mass on draws in the bivariate model")
    add("--proxy", metavar="NAME", help="rate teams on a football-data statistic, such as Shots")
    add("--sample", **_ON, help="draw from the posterior; needs btlasso[bayes]")


def _tuning(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("choosing λ (by default, cross-validation)").add_argument
    add("--lam", type=float, metavar="X", help="fit at this λ")
    add("--criterion", choices=["aic", "bic"], help="choose by an information criterion")
    add("--lambdas", type=float, nargs="+", metavar="X", help="your own grid")
    add("--n-lambdas", type=int, metavar="N", help="the size of the grid (default: 30)")
    add("--min-lambda", type=float, metavar="X", help="its end (default: a thousandth of its top)")
    add("--folds", type=int, metavar="N", help="default: 10")
    add("--metric", choices=["rps", "deviance"], help="default: rps")
    add("--rule", choices=["min", "1se"], help="default: min")
    add = parser.add_argument_group("resampling").add_argument
    add("--bootstrap", type=int, metavar="N", help="add intervals from N draws, such as 500")
    add("--level", type=float, metavar="X", help="their coverage (default: 0.95)")
    add("--seed", type=int, metavar="N", help="default: 0")
    add("--n-jobs", type=int, metavar="N", help="workers (default: all cores)")


def _path(text: str) -> Path:
    return Path(text).expanduser()


def _result(text: str) -> Path:
    """A saved result, or the output folder that holds one."""
    path = _path(text)
    if not path.is_dir():
        return path
    return path / (COMPARISON if (path / COMPARISON).exists() else MODEL)


def _span(text: str) -> float | str:
    """A number in the unit of a numeric time, or a duration such as 7D."""
    try:
        return float(text)
    except ValueError:
        return text


def _named(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name.strip() and equals and value.strip()):
        raise ArgumentTypeError(f"{text!r} needs a name before = and something after it")
    return name.strip(), value


def _effect(text: str) -> tuple[str, tuple[str, ...]]:
    if "=" not in text:
        return text, (text,)
    name, columns = _named(text)
    return name, tuple(column.strip() for column in columns.split(","))
