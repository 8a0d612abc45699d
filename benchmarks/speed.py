"""Measure speed and memory, and print the tables of docs/performance.md.

The real data sets must be in the folder that BTLASSO_DATA names. It needs Linux.
"""

import argparse
import math
import os
import re
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from runner import HERE, Figures, Runner, best_of

PAGE = HERE.parent / "docs/performance.md"

# Title, our case, which is R's too, and how far the answers may lie apart. R only approximates
# the optimum, and its folds are not ours.
R_RACES = [
    ("Bundesliga 2015/16, path", "path Buli1516", 0.05),
    ("Bundesliga 2017/18, path", "path Buli1718", 0.05),
    ("Generated league, path", "path league", 0.05),
    ("Bundesliga 2015/16, grid and 10 folds", "cv Buli1516", 0.03),
    ("GLES, eight covariates, path", "path GLES", 0.05),
    ("GLESsmall, path", "path GLESsmall", 0.05),
]
VOTES = {"1.67 million Arena votes": "arena", "1 million generated votes": "votes 200 1000000"}
GOALS = {"Poisson": "poisson", "Dixon-Coles": "dixon_coles", "Bivariate Poisson": "bivariate"}
RANKINGS = "rankings 500 50000 5"
HISTORIES = {"All internationals": "internationals", "10,000 generated": "matches 100 10000 3650"}
# Title, our case, the peer's, and how far the answers may lie apart.
RACES = [
    ("Bundesliga 2015/16, path", "path Buli1516", "cvxpy path Buli1516 cvxpy", 1e-3),
    ("Bundesliga 2015/16, `proximal`", "path Buli1516 proximal", "cvxpy path Buli1516 cvxpy", 5e-3),
    *(  # the Arena's default is pooled, and the peers' is maximum likelihood
        (title, f"votes {table}", f"{peer} {table}", 0.05 if table == "arena" else 0.01)
        for peer in ("arena_rank", "evalica")
        for title, table in VOTES.items()
    ),
    ("The same as Python objects", "votes objects 200 1000000", "evalica votes 200 1000000", 0.01),
    ("The same, one object a name", "votes shared 200 1000000", "evalica shared 200 1000000", 0.01),
    ("50,000 rankings of five from 500 items", RANKINGS, f"choix {RANKINGS}", 0.01),
    *(
        (f"{model}, Premier League", f"goals {family} season", f"penaltyblog {family} season", 0.01)
        for model, family in GOALS.items()
    ),
]
# Title and our case.
LARGE = [
    ("Fused path, 5,000 items", "fused path 5000"),
    ("Fused cross-validation, 1,000 items", "fused cv 1000"),
    ("Four fused subject effects, 2,000 items", "subject_effects traits 2000 200000"),
    ("A fused categorical of 100 values, 200 items", "subject_effects topics 200 200000"),
    ("Poisson goals, 2,000 teams", "poisson fit 2000"),
    ("Poisson goals, 2,000 teams, with errors", "poisson errors 2000"),
    ("Rolling goals, 1,000 teams, 100,000 matches, 40 refits", "rolling"),
    ("The default fit of 100,000 items, with errors", "pooled 100000"),
    ("Drifting goals of the Premier League, with 380 forecasts", "premier_league"),
    ("Drift, 1 million matches of 20,000 players", "careers 20000 1000000"),
]
# Title, our case, the one to hold it against, and what that is.
COSTS = [
    (
        "The learnt prior, 8,000 items and 800,000 comparisons",
        *("abilities default 8000 800000", "abilities likelihood 8000 800000"),
        "Maximum likelihood",
    ),
    ("Drift of two players on 990 dates, with the ranking", "duel 990", "duel 3000", "3,000 dates"),
]
# Title, our case, and the same with ten times the rows.
ROWS = [
    ("Tennis, path", "tennis", "tennis 10"),
    ("1 million comparisons of 10,000 items", "crowd 1000000", "crowd 10000000"),
    ("Bundesliga 2015/16, path", "path Buli1516", "path Buli1516 newton 10"),
    ("GLES, eight covariates, path", "path GLES", "path GLES newton 10"),
    ("1.67 million Arena votes", "votes arena", "votes arena 10"),
]
READ_VOTES = "--first model_a --second model_b --outcome winner --levels model_a model_b"
READ_MATCHES = "--first HomeTeam --second AwayTeam --scores FTHG FTAG"
FIT_VOTES = f"fit votes.csv {READ_VOTES} --order none"
FIT_LEAGUE = (
    "fit league.csv --first first --second second --outcome outcome --levels 1 2 3 4 5 "
    "--order item --center item --item-effect "
    + " ".join(f"x{k}=x{k}_first,x{k}_second" for k in range(7))
)
# Title, feature, its table with a gap for the size, the usual size, and commands, of which the
# last is timed.
FEATURES = [
    (
        "Pooling, 4,000 votes on 400 items",
        *("pooling", "votes 400 {}", 4000, [f"{FIT_VOTES} --abilities pooled"]),
    ),
    ("Intervals and tests, a league of 306 matches", "inference", "league {}", 34, [FIT_LEAGUE]),
    (
        "Drift, 5,000 games of 100 players",
        *("drift", "careers 100 {}", 5000),
        [f"fit careers.csv {READ_VOTES} --order none --time day --drift"],
    ),
    (
        "Drifting goals, 1,900 matches of 20 teams",
        *("goals", "matches 20 {} 1825", 1900),
        [f"fit matches.csv {READ_MATCHES} --family poisson --time day --drift"],
    ),
    (
        "Pooled judges, 10,000 votes by 200 on 50 items",
        *("judges", "judges 50 {}", 10000),
        [f"fit judges.csv {READ_VOTES} --order global --order-effect judge --pool"],
    ),
    (
        "10,000 seasons of 380 fixtures",
        *("simulate", "matches 20 {}", 380),
        [
            f"fit matches.csv {READ_MATCHES} --family poisson",
            "simulate out/model.json fixtures.csv",
        ],
    ),
]
CORES = [
    ("Bundesliga 2015/16, grid and 10 folds", "cv Buli1516"),
    ("GLES, grid and 10 folds", "cv GLES"),
    ("Model I, 40 bootstrap draws at the defaults", "bundesliga default 40"),
]
FIRST_FIT = "import btlasso as bt; bt.Model(bt.Abilities()).fit(bt.datasets.simulate_league()[0])"
FIRST_PATH = FIRST_FIT.replace("Abilities()).fit", "Abilities(True)).path")
# Title, Python's arguments, and whether numba's cache starts empty.
COMMANDS = [
    ("`import btlasso`", "-c 'import btlasso'", False),
    ("`btlasso demo`", "-m btlasso demo --out demo --force", False),
    ("The first unpenalised fit after installing", f"-c '{FIRST_FIT}'", True),
    ("The first fused path after installing", f"-c '{FIRST_PATH}'", True),
    ("The first `btlasso demo` after installing", "-m btlasso demo --out demo --force", True),
]


def duration(seconds):
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def cell(figures):
    return figures.stopped or f"{duration(figures.seconds)}, {figures.memory:,.0f} MB"


def ratio(slow, quick):
    """The ratio of two times. It is a lower bound if the first run met its cap."""
    if quick.stopped or slow.seconds is None:
        return ""
    value = slow.seconds / quick.seconds
    return "over " * bool(slow.stopped) + f"{value:,.{(value < 10) + (value < 2)}f}"


def growth(usual, large):
    if usual.stopped or large.stopped:
        return cell(usual), cell(large), ""
    factors = f"{large.seconds / usual.seconds:.1f}, {large.memory / usual.memory:.1f}"
    return cell(usual), cell(large), factors


def apart(own, other, allowed, rough):
    """The largest difference between two answers, or for a rough peer the root mean square."""
    if own.stopped or other.stopped:
        return ""
    if own.answer.keys() != other.answer.keys():
        return "other names (too far)"
    pairs = (zip(own.answer[key], other.answer[key], strict=True) for key in own.answer)
    gaps = [abs(a - b) for pair in pairs for a, b in pair]
    distance = math.hypot(*gaps) / math.sqrt(len(gaps)) if rough else max(gaps)
    if distance > allowed and own.answer.get("loglik", 0) > other.answer.get("loglik", 0):
        return f"{distance:.1g} (ours is higher)"
    return f"{distance:.1g}" + " (too far)" * (not distance <= allowed)


def race(run, case, peer, allowed):
    own, other = run.ours(case), run.peer(peer)
    distance = apart(own, other, allowed, rough=peer.startswith("R "))
    return cell(own), cell(other), ratio(other, own), distance


def r(run, chosen):
    yield "Work", "btlasso", "R", "Ratio", "Apart"
    for title, case, allowed in chosen(R_RACES):
        yield title, *race(run, case, f"R {case}", allowed)


def peers(run, chosen):
    yield "Work", "Peer", "btlasso", "The peer", "Ratio", "Apart"
    for title, case, peer, allowed in chosen(RACES):
        yield title, peer.split()[0].replace("_", "-"), *race(run, case, peer, allowed)


def drift(run, chosen):
    yield "Matches", "btlasso", "kickscore", "Ratio", "whr", "Ratio"
    for title, table in chosen(HISTORIES.items()):
        own = run.ours(f"drift {table}")
        others = [run.peer(f"{peer} {table}") for peer in ("kickscore", "whr")]
        yield (
            title,
            cell(own),
            *(text for other in others for text in (cell(other), ratio(other, own))),
        )


def doubles(run, chosen):
    yield "Matches", "btlasso", "TrueSkill Through Time", "Ratio"
    for title, table in chosen([("ATP doubles, 2017 to 2019", "atp_doubles")]):
        own, other = run.ours(f"doubles {table}"), run.peer(f"trueskillthroughtime {table}")
        yield title, cell(own), cell(other), ratio(other, own)


def defaults(run, chosen):
    yield "Work", "Defaults", "Published method", "Factor"
    for title, _ in chosen([("Model I, grid and 10 folds", None)]):
        own, published = run.ours("bundesliga default"), run.ours("bundesliga published")
        yield title, cell(own), cell(published), ratio(own, published)


def costs(run, chosen):
    yield "Work", "btlasso", "Beside", "Which takes", "Factor"
    for title, case, other, name in chosen(COSTS):
        own, beside = run.ours(case), run.ours(other)
        yield title, cell(own), name, cell(beside), ratio(own, beside)


def tests(run, chosen):
    yield "Work", "On the clock, with two cores"
    for title, _ in chosen([("The README's tests, from a cold cache", None)]):
        environment = {name: value for name, value in os.environ.items() if name != "BTLASSO_DATA"}
        began = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-m", "pytest", "-q", "-n", "2", "--dist", "worksteal"],
            cwd=HERE.parent,
            env=environment | {"NUMBA_CACHE_DIR": str(run.folder / "kernels")},
            capture_output=True,
        )
        yield title, "failed" if done.returncode else duration(time.perf_counter() - began)


def large(run, chosen):
    yield "Work", "btlasso"
    for title, case in chosen(LARGE):
        own = run.ours(case)
        title += "".join(f" (within {gap:.1%} of exact)" for gap in own.answer.get("error", ()))
        yield title, cell(own)
    for title, table in chosen([("`btlasso fit` on a CSV file of 1 GB", "gigabyte")]):
        run.write(table)
        command = f"-m btlasso fit {table}.csv {READ_VOTES} --out large --force"
        yield title, cell(run.command(command))
        (run.folder / f"{table}.csv").unlink(missing_ok=True)


def rows(run, chosen):
    yield "Work", "As it is", "Ten times the rows", "Factors"
    for title, *cases in chosen(ROWS):
        yield title, *growth(*map(run.ours, cases))


def features(run, chosen):
    yield "Work", "Through", "Usual size", "Ten times the rows", "Factors"
    for title, name, table, size, commands in chosen(FEATURES):
        tables = [table.format(size), table.format(10 * size)]
        yield title, "Python", *growth(*(run.ours(f"feature {name} {table}") for table in tables))
        if commands:
            timed = [last_command(run, table, commands) for table in tables]
            yield "", f"`btlasso {commands[-1].split()[0]}`", *growth(*timed)


def last_command(run, table, commands):
    run.write(table)
    if table.startswith("matches"):  # as fixtures, they have their teams and no result
        lines = (run.folder / "matches.csv").read_text().splitlines()
        fixtures = [",".join(line.split(",")[:2]) for line in lines]
        (run.folder / "fixtures.csv").write_text("\n".join(fixtures))
    return [run.command(f"-m btlasso {command} --out out --force") for command in commands][-1]


def cores(run, chosen):
    def on_clock(figures):
        return figures if figures.stopped else Figures(figures.wall, figures.memory)

    yield "Work", "One core", "Two cores", "Gain"
    for title, case in chosen(CORES):
        one, two = (on_clock(run.ours(case, n_cores)) for n_cores in (1, 2))
        yield title, cell(one), cell(two), ratio(one, two)


def start(run, chosen):
    yield "In a new process", "btlasso"
    for title, arguments, cold in chosen(COMMANDS):
        yield title, cell(best_of(3, partial(run.command, arguments, cold=cold)))


def versions(run, chosen):
    def said(*command):
        try:
            return subprocess.run(command, capture_output=True, text=True, timeout=60).stdout
        except (OSError, subprocess.TimeoutExpired):
            return ""

    def installed(python, *names):
        listed = f"(d.name + ' ' + d.version for d in distributions() if d.name in {names})"
        code = f"from importlib.metadata import distributions; print(*sorted{listed}, sep=', ')"
        return said(python, "-c", code).strip()

    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    ours = installed(sys.executable, "numba", "numpy", "scipy", "pandas", "pyarrow", "cvxpy")
    others = "evalica", "arena-rank", "penaltyblog", "kickscore", "whr", "choix"
    others += ("trueskillthroughtime",)
    about_r = "cat('R', format(getRversion()), 'with BTLLasso', format(packageVersion('BTLLasso')))"
    yield "Part", "Measured with"
    yield "Machine", f"{os.cpu_count()} cores, {''.join(processor[:1])}"
    yield "btlasso", f"Python {sys.version.split()[0]}, {ours}"
    yield (
        "Peers",
        ", ".join(filter(None, [said("Rscript", "-e", about_r), installed(run.peers, *others)])),
    )


IN_TURN = (
    versions,
    defaults,
    peers,
    drift,
    doubles,
    start,
    features,
    rows,
    cores,
    r,
    costs,
    large,
    tests,
)
SECTIONS = {section.__name__: section for section in IN_TURN}


def show(section):
    """Print a section's table, each row as soon as it is measured, and return it."""
    lines = []
    for row in section:
        for cells in [row] if lines else [row, ["---"] * len(row)]:
            lines.append(f"| {' | '.join(cells)} |\n")
            print(lines[-1], end="", flush=True)
    return "".join(lines)


def write(name, table):
    """Replace the table that follows the section's mark on the page."""
    mark = f"<!-- speed.py {name} -->\n"
    page, n_found = re.subn(
        re.escape(mark) + r"(\n(\|.*\n)+)?",
        lambda _: f"{mark}\n{table}",
        PAGE.read_text(encoding="utf-8"),
    )
    if not n_found:
        sys.exit(f"{PAGE} lacks the mark {mark}")
    PAGE.write_text(page, encoding="utf-8")


def parse():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sections", nargs="*", help=f"of {', '.join(SECTIONS)} (default: all but tests)"
    )
    parser.add_argument("--peers", default=sys.executable, help="the Python that has the peers")
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--write", action="store_true", help="put each table into the page")
    either.add_argument("--only", default="", help="a pattern that the rows' titles must hold")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()}; choose from {', '.join(SECTIONS)}")
    if "BTLASSO_DATA" not in os.environ:
        parser.error("set BTLASSO_DATA to the folder of real data sets (docs/datasets.md)")
    os.environ["BTLASSO_DATA"] = str(Path(os.environ["BTLASSO_DATA"]).resolve())
    return options


def main():
    options, tables = parse(), ""

    def chosen(rows):
        return [row for row in rows if re.search(options.only, row[0])]

    with tempfile.TemporaryDirectory() as folder:
        python = os.path.abspath(options.peers) if os.sep in options.peers else options.peers  # noqa: PTH100
        run = Runner(Path(folder), python)
        for name in options.sections or [name for name in SECTIONS if name != "tests"]:
            began = time.perf_counter()
            tables += (table := show(SECTIONS[name](run, chosen)))
            if options.write:
                write(name, table)
            print(f"\n({name} took {time.perf_counter() - began:.0f} s)\n", flush=True)
    if "too far" in tables or "failed" in tables:
        sys.exit("some case failed, or its answers lie too far apart")


if __name__ == "__main__":
    main()
