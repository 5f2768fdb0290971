"""Keeps README.md and docs/ true. tools/docs/page_examples.py says how to write an example."""

import re
import runpy

import pytest

from pxl.workspace.settings_schema import SCHEMA, UNUSED

from helpers import ROOT

examples = runpy.run_path(str(ROOT / "tools/docs/page_examples.py"))
reference = runpy.run_path(str(ROOT / "tools/docs/reference.py"))
each_page = pytest.mark.parametrize("page", examples["PAGES"], ids=lambda page: page.name)
STALE = "run `python tools/docs/update.py`, and read what it changed"


@each_page
def test_examples_run_and_print_what_is_shown(page):
    text = page.read_text("utf-8")
    assert examples["run_page"](text) == text, STALE


@each_page
def test_links(page):
    prose = examples["FENCE"].sub("", page.read_text("utf-8"))
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_reference_is_that_of_the_code():
    for name, text in reference["reference_pages"]().items():
        assert (ROOT / "docs" / name).read_text("utf-8") == text, STALE


def settings_without_help(table):
    for key, value in table.items():
        if isinstance(value, dict):
            yield from settings_without_help(value)
        elif not value.help and value is not UNUSED:
            yield key


def test_every_setting_has_help():
    assert list(settings_without_help(SCHEMA)) == []
