"""Each limit from both sides. tests/benchmarks/limits.py tries the sides that take seconds."""

import pytest
from limit_cases import CASES

from pxl import PxlError, limits
from pxl.services.record.scan import parse_ids

from helpers import ROOT, pxl


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.is_quick_at])
def test_input_at_a_limit_is_taken(name):
    run = pxl(*CASES[name].command(CASES[name].limit).split())
    assert run.status == 0, run.said


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.is_quick_past])
def test_one_more_is_refused_by_name(name):
    run = pxl(*CASES[name].command(CASES[name].limit + 1).split())
    assert run.status and CASES[name].named in run.said, run.said


def test_a_range_of_ids():
    assert len(parse_ids(f"1-{limits.SCAN_IDS}")) == limits.SCAN_IDS
    with pytest.raises(PxlError, match="the limit is 10,000,000"):
        parse_ids(f"0-{limits.SCAN_IDS}")


def test_the_manual_gives_every_limit():
    rows = [line for line in (ROOT / "docs/limits.md").read_text("utf-8").splitlines() if line.startswith("|")]
    for name, limit in vars(limits).items():
        if name.isupper():
            forms = [f"{limit >> 20} MiB"] if name.endswith("BYTES") else [f"{limit:,}", f"{limit}×{limit}"]
            assert any(f"`{name}`" in row and any(form in row for form in forms) for row in rows), name
