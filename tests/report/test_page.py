import base64
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from btlasso.report import Picture, Section, render_fragment, render_page

MARKUP = '<script>alert("x")</script> & {{ 7 * 7 }}'


class Page(HTMLParser):
    """The tags of a page, and the text of each."""

    def __init__(self, html):
        super().__init__()
        self.tags = []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append({"tag": tag, "text": "", **dict(attrs)})

    def handle_data(self, data):
        self.tags[-1]["text"] += data.strip()

    def handle_decl(self, decl):
        self.handle_starttag(decl, [])

    def all(self, tag, part="text"):
        return [found[part] for found in self.tags if found["tag"] == tag]


def cells(frame):
    return Page(render_fragment([Section("", tables=[frame])])).all("td")


def test_names_stay_text_everywhere():
    table, figure = pd.DataFrame({MARKUP: [MARKUP]}), Figure((1, 1), label=MARKUP)
    page = Page(render_page(MARKUP, 3 * [Section(MARKUP, [MARKUP], [table], [figure])]))
    assert not page.all("script")
    for tag in ["title", "h1", "a", "h2", "p", "th", "td"]:
        assert set(page.all(tag)) == {MARKUP}
    assert set(page.all("img", "alt")) == {MARKUP}


def test_the_page_refers_to_nothing_outside_itself():
    picture = Picture.of(Figure((1, 1)))
    page = Page(render_page("Report", [Section(name, figures=[picture]) for name in "abc"]))
    targets = {f"#{anchor}" for anchor in page.all("h2", "id")}
    links = {tag[key] for tag in page.tags for key in ("src", "href") if key in tag}
    assert {link for link in links if not link.startswith("data:")} == targets
    assert base64.b64decode(page.all("img", "src")[0].split(",")[1]) == picture.png


def test_a_fragment_leaves_the_notebook_alone():
    page = Page(render_fragment([Section("Title", ["text"])]))
    assert not page.all("html")
    assert all(rule.startswith(".btlasso") for rule in page.all("style")[0].splitlines())


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        ([-1.23456, 0.0, 2e-7, np.nan, np.inf], ["-1.235", "0", "2.0e-07", "", "inf"]),
        ([1.0, np.nan, 2016.0], ["1", "", "2016"]),
        (pd.array([1, None], "Int64"), ["1", ""]),
        ([True, False], ["yes", "no"]),
        (["NA", None], ["NA", ""]),
        ([], []),
    ],
)
def test_cells_are_readable(values, shown):
    assert cells(pd.DataFrame({"x": values})) == shown


def test_an_index_shows_only_if_it_holds_labels():
    assert cells(pd.DataFrame({"x": [5]}, index=[7])) == ["5"]
    assert cells(pd.DataFrame({"x": [5]}, index=["Köln"])) == ["Köln", "5"]
    assert cells(pd.DataFrame({"x": [5]}, index=pd.Index([7], name="x"))) == ["7", "5"]


def test_reports_do_not_need_matplotlib():
    code = "import sys, btlasso.report as r; r.render_fragment([]); print(*sys.modules)"
    assert "matplotlib" not in subprocess.check_output([sys.executable, "-c", code], text=True)


def test_a_table_that_scrolls_says_how_long_it_is():
    tables = [pd.DataFrame({"x": range(n_rows)}) for n_rows in (50, 1200)]
    page = render_page("Long", [Section("Tables", tables=tables)])
    assert page.count("the table scrolls") == page.count("1,200 rows; the table scrolls") == 1
