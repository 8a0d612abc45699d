"""The README, the docs and the examples work as they are written."""

import re
import runpy
import shlex
import sys
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import pytest

from btlasso.cli import main
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = sorted((ROOT / "examples").glob("*.py"))
FENCED = re.compile(r"^```(\w*)[^\n]*\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SHELLS = ("sh", "bash", "shell", "console")


class Block(NamedTuple):
    language: str
    code: str
    lines_above: int


def blocks(text):
    return [Block(m[1], m[2], text.count("\n", 0, m.start(2))) for m in FENCED.finditer(text)]


def commands(script):
    """The arguments of each line that calls btlasso."""
    lines = [line.removeprefix("$ ") for line in script.replace("\\\n", " ").splitlines()]
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("btlasso ")]


def run_page(page):
    """Run the blocks from the top down. A traceback points to the page's own lines."""
    namespace = {"__name__": "__main__"}
    for language, code, lines_above in blocks(page.read_text("utf-8")):
        if language == "python":
            exec(compile("\n" * lines_above + code, page, "exec"), namespace)
        for arguments in commands(code) if language in SHELLS else []:
            try:
                status = main(arguments)
            except SystemExit as stop:  # as after --help
                status = stop.code
            assert status == 0, f"btlasso {shlex.join(arguments)}"


def prose(page):
    return FENCED.sub("", page.read_text("utf-8"))


def anchors(page):
    """The anchors that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ +(.*?) *$", prose(page), re.MULTILINE)
    slugs = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
    return {f"{slug}-{n}" if n else slug for slug in slugs for n in range(slugs.count(slug))}


def broken_links(page):
    def resolves(link):
        url = urlsplit(link)
        if url.scheme:
            return True
        target = page.parent / unquote(url.path) if url.path else page
        return target.exists() and (not url.fragment or unquote(url.fragment) in anchors(target))

    links = re.findall(r"\]\(([^)\s]+)", re.sub(r"`[^`]*`", "", prose(page)))
    return [link for link in links if not resolves(link)]


@pytest.fixture
def beside_the_data(real_data, tmp_path, monkeypatch):
    """Work in a scratch folder of links to the real data, so that nothing is written there."""
    for folder in filter(lambda path: path.is_dir(), real_data.iterdir()):
        (tmp_path / folder.name).mkdir()
        for file in folder.iterdir():
            (tmp_path / folder.name / file.name).symlink_to(file)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_code_of_a_page_runs(page, beside_the_data):
    run_page(page)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_of_a_page_resolve(page):
    assert broken_links(page) == []


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_an_example_runs(example, beside_the_data, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", [str(example), "output"])
    runpy.run_path(str(example), run_name="__main__")
    assert list((tmp_path / "output").glob("*.png"))


def test_faults_in_a_page_are_found(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = tmp_path / "page.md"
    page.write_text("# A `b.c`\n[1](#a-bc) [2](page.md#d) [3](gone.md)\n```python\n# D\n1 / 0\n```")
    assert broken_links(page) == ["page.md#d", "gone.md"]
    with pytest.raises(ZeroDivisionError):
        run_page(page)
    page.write_text("```sh\npip install .\nbtlasso fit \\\n  gone.csv  # a remark\n```")
    with pytest.raises(AssertionError, match=r"btlasso fit gone.csv"):
        run_page(page)
