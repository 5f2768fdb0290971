"""`validate` finds the names that an atlas would hold twice, as `build` does."""

import pytest
from projects import block, project

from helpers import pxl, save, write

SEQUENCES = '[artwork."**"]\nsequence = true'
SHEETS = '[artwork."**"]\ngrid = "1x1"\nanimations.walk = { row = 0 }'
APART = '[atlases.a]\nsources = ["a/**"]\n[atlases.b]\nsources = ["b/**"]'
BY_PATHS = '[atlases.a]\nsources = ["**"]\nnames = "path"'


@pytest.mark.parametrize(
    ("files", "settings", "clashes"),
    [
        ("a/idle.png b/idle.png", "", True),
        ("a/idle.png b/idle.png", APART, False),
        ("a/idle.png b/idle.png", BY_PATHS, False),
        ("a/idle.png a/idle.gif", BY_PATHS, True),
        ("a/idle.png b/idle.png", '[atlases.a]\nsources = ["**"]\nexclude = ["b/**"]', False),
        ("a/run_1.png a/run_2.png b/run_3.png b/run_4.png", "", False),
        ("a/run_1.png a/run_2.png b/run_3.png b/run_4.png", SEQUENCES, True),
        ("a/bat.png a/rat.png", SHEETS, True),
        ("a/gem.png b/items.pxl", "", True),
        ("a/loot.pxl b/items.pxl", "", True),
        ("a/hero.png a/hero_red.png", "[variants.red]\nhue = 90", True),
        ("a/hero.png a/hero_red.png", '[variants.red]\nhue = 90\n[defaults]\nvariants = "indexed"', False),
    ],
)
def test_validate_agrees_with_build(files, settings, clashes):
    project(settings)
    paths = [f"art/{name}" for name in files.split()]
    for path in paths:
        write(path, block("gem")) if path.endswith(".pxl") else save(path, "rg")
    build = pxl("build")
    errors = [line for line in build.err.splitlines() if "error[" in line]
    assert bool(errors) == clashes
    for scope in (".", paths[0], paths[-1]):
        run = pxl("validate", scope)
        assert run.status == clashes and all(line in run.said for line in errors), run.said


def test_a_project_that_is_only_checked_may_repeat_a_name():
    write("pxl.toml", '[validate]\nselect = ["recommended"]')
    save("a/idle.png", "rg")
    save("b/idle.png", "rg")
    assert pxl("validate").status == 0
