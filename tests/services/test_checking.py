"""Projects: `[validate]` in pxl.toml, and the files that a commit affects."""

from pathlib import Path

import pytest
from sources import rows, rules, sprite

from pxl.workspace import workspace

from helpers import pxl, save, write

OFF_CANVAS = sprite("a: {rect: [4, 0, 2, 2]}")
STRAY = sprite("a: {points: [[0, 0], [1, 0], [4, 4]]}")


@pytest.mark.parametrize(
    ("settings", "text", "flags", "found", "status"),
    [
        ("", OFF_CANVAS, [], ["out_of_canvas"], 0),
        ("strict = true", OFF_CANVAS, [], ["out_of_canvas"], 1),
        ('error = ["out_of_canvas"]', OFF_CANVAS, [], ["out_of_canvas"], 1),
        ('ignore = ["out_of_canvas"]', OFF_CANVAS, ["--strict"], [], 0),
        ('ignore = ["out_of_canvas"]', OFF_CANVAS, ["--select", "out_of_canvas"], ["out_of_canvas"], 0),
        ('ignore = ["out_of_canvas"]', OFF_CANVAS, ["--no-project"], ["out_of_canvas"], 0),
        ('exclude = ["art.*"]', OFF_CANVAS, ["--strict"], [], 0),
        ('select = ["stray_pixel"]', STRAY, [], ["stray_pixel"], 0),
        ('select = ["stray_pixel"]', STRAY, ["--ignore", "stray_pixel"], [], 0),
        ('selct = ["stray_pixel"]', STRAY, [], ["unknown_field"], 0),
        ('select = ["stray"]', STRAY, [], ["invalid_value"], 1),
        ('ignore = ["json_syntax"]', STRAY, [], ["invalid_value"], 1),
        ("select = [", STRAY, [], ["invalid_value"], 1),
    ],
)
def test_settings(settings, text, flags, found, status):
    write("pxl.toml", f"[validate]\n{settings}\n")
    assert rules(text, *flags) == found
    assert pxl("validate", "art.pxl", *flags).status == status


def test_compat_in_a_project():
    write("pxl.toml", '[project]\ncompat = "pixelsrc"\n')
    assert rows(sprite('a: {points: [[0, 0]], symmetric: "x"}', (5, 1))) == "a..a."


@pytest.fixture
def project():
    write("pxl.toml", '[project]\nname = "game"\n')
    write("lib/ink.pxl", """{type: "palette", name: "ink", colors: {a: "#000", b: "#fff"},
        relationships: {a: {type: "adjacent-to", target: "b"}}}""")  # fmt: skip
    apart = "a: {points: [[0, 0]]}, b: {points: [[4, 4]]}"
    write("cast/user.pxl", sprite(apart, palette='"@include:../lib/ink"', name="user"))
    write("cast/other.pxl", OFF_CANVAS)


def faults(*arguments):
    return [finding["type"] for finding in pxl("validate", "--strict", "--json", *arguments).json["errors"]]


def test_a_palette_alone_rechecks_the_sprites_that_include_it(project):
    assert faults("lib/ink.pxl") == ["not_adjacent"]
    assert faults("lib/ink.pxl", "cast/user.pxl") == ["not_adjacent"]
    assert faults("lib/ink.pxl", "--no-project") == []


def test_a_renamed_palette_rechecks_the_sprites_that_have_lost_it(project):
    Path("lib/ink.pxl").rename("lib/paint.pxl")
    assert faults("lib/paint.pxl") == ["unresolved_import"]


def test_the_settings_alone_recheck_everything(project):
    assert sorted(faults("pxl.toml")) == ["not_adjacent", "out_of_canvas"]


def test_a_fault_in_a_shared_palette_is_reported_once():
    write("ink.pxl", '{type: "palette", name: "ink", colors: {a: "#00"}}')
    for name in "xy":
        write(f"{name}.pxl", sprite("a: {points: [[0, 0]]}", palette='"@include:ink"'))
    assert faults(".") == ["invalid_color"]


def test_a_hook_on_an_image_parses_no_other_palette(monkeypatch):
    write("pxl.toml", '[artwork]\n"a.png" = { palette = "a-palette.pxl" }\n"b.png" = { palette = "b-palette.pxl" }\n')
    for name in "ab":
        write(f"{name}-palette.pxl", f'{{type: "palette", name: "{name}", colors: {{red: "#dc3232"}}}}')
        save(f"{name}.png", "rr rr")
    parsed, read = set(), workspace.read_document
    monkeypatch.setattr(workspace, "read_document", lambda source: parsed.add(source.name) or read(source))
    assert pxl("validate", "--strict", "a.png").status == 0
    assert parsed == {"a-palette.pxl"}


@pytest.mark.parametrize(
    ("settings", "source"),
    [
        ('[artwork]\n"user.png" = { palette = "colors.PNG" }', ""),
        ("", '{type: "import", from: "./colors.PNG"}'),
    ],
)
def test_a_hook_on_an_image_checks_what_draws_on_it(settings, source):
    write("pxl.toml", settings), write("user.pxl", source)
    save("colors.PNG", "rb"), save("user.png", "rr rr")
    files = pxl("validate", "--select", "recommended", "--json", "colors.PNG").json["checked"]["files"]
    assert files == 2
