"""Time btlasso beside each installed peer, on the same work and cores, and check the answers.

    BTLASSO_DATA=FOLDER python benchmarks/speed.py [--peers PYTHON] [WORD ...]

Words choose the rows whose titles hold one of them. Each figure comes from a process of its own.
It needs Linux, to pin processes to cores.
"""

import argparse
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).parent
# Title, our case, the peers, the ratio aimed at, and how far the answers may lie apart.
# R only approximates the optimum, and its folds are not ours.
RACES = [
    ("Bundesliga 2015/16, path", "path Buli1516", ["R path Buli1516"], 400, 0.05),
    ("Bundesliga 2014/15, path", "path Buli1415", ["R path Buli1415"], 200, 0.05),
    ("Bundesliga 2016/17, path", "path Buli1617", ["R path Buli1617"], 200, 0.05),
    ("Bundesliga 2017/18, path", "path Buli1718", ["R path Buli1718"], 200, 0.05),
    ("Model II, path", "path ModelII", ["R path ModelII"], 200, 0.05),
    ("Bundesliga 2015/16, grid and 10 folds", "cv Buli1516", ["R cv Buli1516"], 250, 0.03),
    ("GLES, eight covariates, path", "path GLES", ["R path GLES"], 250, 0.05),
    ("GLESsmall, path", "path GLESsmall", ["R path GLESsmall"], 100, 0.05),
    ("Solver newton", "path Buli1516", ["cvxpy path Buli1516 cvxpy"], 10, 1e-3),
    ("Solver proximal", "path Buli1516 proximal", ["cvxpy path Buli1516 cvxpy"], 10, 5e-3),
    ("1.67 million votes", "votes", ["evalica", "arena_rank"], 5, 0.01),
    ("Poisson goals", "goals poisson", ["penaltyblog poisson"], 5, 0.01),
    ("Dixon-Coles goals", "goals dixon_coles", ["penaltyblog dixon_coles"], 5, 0.01),
    ("Bivariate Poisson goals", "goals bivariate", ["penaltyblog bivariate"], 5, 0.01),
]
# Title, our case, and the same with ten times the rows.
SIZES = [
    ("International results, path", "international 1", "international 10"),
    ("Tennis, path", "tennis 1", "tennis 10"),
    ("1 million comparisons of 10,000 items", "crowd 1000000", "crowd 10000000"),
    ("Bundesliga 2015/16, path", "path Buli1516 newton 1", "path Buli1516 newton 10"),
    ("GLES, eight covariates, path", "path GLES newton 1", "path GLES newton 10"),
    ("1.67 million votes", "votes 1", "votes 10"),
    ("Dixon-Coles goals", "goals dixon_coles 1", "goals dixon_coles 10"),
]
# Title, our case, and how many pairs of runs to take the middle one of.
CORES = [
    ("Bundesliga 2015/16, grid and 10 folds", "cv Buli1516", 7),
    ("GLES, grid and 10 folds", "cv GLES", 3),
    ("Model I, 500 bootstrap draws with 10 folds", "bootstrap", 1),
]
FIRST_FIT = (
    "import btlasso as bt; bt.Model(bt.Abilities(True)).path(bt.datasets.simulate_league()[0])"
)
# Title, Python's arguments, and whether numba's cache starts empty.
COMMANDS = [
    ("import btlasso", ["-c", "import btlasso"], False),
    ("btlasso --help", ["-m", "btlasso", "--help"], False),
    ("btlasso demo", ["-m", "btlasso", "demo", "--out", "demo"], False),
    ("btlasso demo bundesliga", ["-m", "btlasso", "demo", "bundesliga", "--out", "demo"], False),
    ("The first fit after installing", ["-c", FIRST_FIT], True),
]


def run(command, folder, n_cores=1, **environment):
    """Run a command on so many cores. Return its seconds and its peak memory in MB."""
    cores = sorted(os.sched_getaffinity(0))[:n_cores]
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=os.environ | environment,
            stdout=log,
            stderr=log,
            preexec_fn=lambda: os.sched_setaffinity(0, cores),
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            sys.exit(f"{command} failed:\n{log.read()}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def figures(program, case, folder, n_cores=1):
    """Run one case of one program."""
    _, memory = run([*program, folder, *case.split()], folder, n_cores)
    return json.loads(Path(folder, "figures.json").read_text()) | {"memory": memory}


def ours(case, folder=None, n_cores=1):
    with tempfile.TemporaryDirectory() as own:
        return figures([sys.executable, HERE / "ours.py"], case, folder or own, n_cores)


def theirs(peer, folder, python):
    """A peer's figures, or None if it is not installed."""
    name, _, case = peer.partition(" ")
    if name == "cvxpy":
        return ours(case, folder)
    if name == "R":
        program, probe = ["Rscript", HERE / "btllasso.R"], ["Rscript", "-e", "library(BTLLasso)"]
    else:
        program, probe, case = [python, HERE / "peers.py"], [python, "-c", f"import {name}"], peer
    if not shutil.which(probe[0]) or subprocess.run(probe, capture_output=True).returncode:
        return None
    return figures(program, case, folder)


def distance(one, other, rough):
    """The largest difference between two answers, or for a rough peer the root mean square."""
    if one.keys() != other.keys():
        return math.inf
    gaps = [abs(a - b) for key in one for a, b in zip(one[key], other[key], strict=True)]
    return math.hypot(*gaps) / math.sqrt(len(gaps)) if rough else max(gaps)


def duration(seconds):
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def cells(measured):
    return f"{duration(measured['warm'])}, {measured['memory']:,.0f} MB"


def line(*columns):
    print(f"| {' | '.join(columns)} |", flush=True)


def table(rows, words, *header):
    """The chosen rows, under a heading if there are any."""
    rows = [row for row in rows if not words or any(word in row[0] for word in words)]
    if rows:
        print()
        line(*header)
        line(*["---"] * len(header))
    return rows


def race(words, python):
    """Print the ratios, and return whether all answers agreed."""
    agreed = True
    header = "Work", "btlasso", "First call", "Peer", "Its time", "First call", "Ratio", "Aim"
    for title, case, peers, aim, allowed in table(RACES, words, *header, "Apart"):
        with tempfile.TemporaryDirectory() as folder:
            own = ours(case, folder)
            for peer in peers:
                start = title, cells(own), duration(own["first"]), peer.split()[0]
                if (other := theirs(peer, folder, python)) is None:
                    line(*start, "not installed", *[""] * 4)
                    continue
                apart = distance(own["answer"], other["answer"], rough=peer.startswith("R "))
                agreed &= apart <= allowed
                ratio = f"**{other['warm'] / own['warm']:,.0f}**"
                verdict = f"{apart:.1g}{'' if apart <= allowed else ' (too far)'}"
                line(*start, cells(other), duration(other["first"]), ratio, str(aim), verdict)
    return agreed


def budgets(words):
    for title, *cases in table(SIZES, words, "Work", "As it is", "Ten times the rows", "Factor"):
        small, large = map(ours, cases)
        time_factor, memory_factor = (large[key] / small[key] for key in ("warm", "memory"))
        line(title, cells(small), cells(large), f"{time_factor:.1f}, {memory_factor:.1f}")
    for title, case, n_pairs in table(CORES, words, "Work", "One core", "Two cores", "Gain"):
        pairs = [(ours(case), ours(case, n_cores=2)) for _ in range(n_pairs)]
        one, two = sorted(pairs, key=lambda pair: pair[0]["warm"] / pair[1]["warm"])[n_pairs // 2]
        line(title, cells(one), cells(two), f"{one['warm'] / two['warm']:.2f}")
    for title, arguments, cold in table(COMMANDS, words, "In a new process", "Time"):
        runs = []
        for _ in range(3):
            with tempfile.TemporaryDirectory() as folder:
                cache = {"NUMBA_CACHE_DIR": folder} if cold else {}
                runs.append(run([sys.executable, *arguments], folder, **cache))
        seconds, memory = sorted(runs)[1]
        line(title, cells({"warm": seconds, "memory": memory}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--peers", default=sys.executable, help="the Python that has the peers")
    options = parser.parse_args()
    if "BTLASSO_DATA" not in os.environ:
        parser.error("set BTLASSO_DATA to the folder of real data sets (docs/datasets.md)")
    os.environ["BTLASSO_DATA"] = str(Path(os.environ["BTLASSO_DATA"]).resolve())
    all_agreed = race(options.words, options.peers)
    budgets(options.words)
    sys.exit(None if all_agreed else "some answers lie too far apart")
