"""A sheet and its source stay one piece of art while the sheet is edited."""

import random
import re
from pathlib import Path

import numpy as np
import pytest
from projects import built

import pxl as api
from pxl.services.update import shapes

from helpers import INKS, picture, pxl, save, write

A, B, C, D = ".##. #rr# #rr# .##.", "#### #bb# #bw# ....", ".#.. #gg# #wg# .###", "..#. .ww. .ww. .#.."
B2, EMPTY = "#### #bb# #bb# ....", ".... .... .... ...."
FLAGS = ["--grid", "4x4", "--margin", "3", "--spacing", "3", "--key", "#f6c9a0"]
LINE = '// pxl: imported with --grid 4x4 --margin 3 --spacing 3 --key "#f6c9a0"\n'
WALK = '{ type: "animation", name: "a", frames: ["a-1", "a-2"] }\n'


def sheet(*cells):
    pixels = np.pad(
        np.hstack([np.pad(picture(one), ((0, 0), (0, 3), (0, 0))) for one in cells]), ((3, 3), (3, 0), (0, 0))
    )
    pixels[pixels[..., 3] == 0] = INKS["s"]
    return save("a.png", pixels)


def start(*cells, added=""):
    assert pxl("import", sheet(*cells), *FLAGS).status == pxl("init").status == 0
    write("a.pxl", text() + added)


def text():
    return Path("a.pxl").read_text()


def update(*flags):
    run = pxl("import", "a.png", "--update", *flags)
    assert run.status == 0, run.said
    return run


def sprites():
    cells = {picture(one).tobytes(): one for one in (A, B, B2, C, D)}
    return {one.name: cells[one.pixels.tobytes()] for one in api.analyze("a.pxl").drawings}


def test_the_line_survives_and_serves_the_build_and_the_update():
    start(A, B, C)
    assert pxl("fmt", "a.pxl").status == 0 and text().startswith(LINE)
    built()
    write("a.pxl", "// Mine.\n" + text())
    sheet(A, B2, C)
    assert "run `pxl import a.png --update`;" in pxl("build").err
    update()
    assert sprites() == {"a-0": A, "a-1": B2, "a-2": C}
    assert text().startswith("// Mine.\n" + LINE) and text().count("imported with") == 1
    built()


@pytest.mark.parametrize(
    ("flags", "told"),
    [
        (["--split", "--key", "auto", "--pixel-size", "auto"], '--split --key "#f6c9a0" --pixel-size 2'),
        (["--max-colors", "2"], "--max-colors 2"),
        ([], ""),
    ],
)
def test_the_line_holds_what_was_found(flags, told):
    save("a.png", picture("sssssss srrsbbs srwsbgs sssssss").repeat(2, 0).repeat(2, 1))
    assert pxl("import", "a.png", *flags).status == pxl("init").status == 0
    assert text().startswith(f"// pxl: imported with {told}\n" if told else "{")
    assert "Saved" not in update().said
    built()


@pytest.mark.parametrize("by_flag", [True, False])
def test_a_flag_or_a_setting_comes_before_the_line(by_flag):
    start(A, B, C)
    write("a.pxl", text().replace("--spacing 3", "--spacing 1"))
    if not by_flag:
        write("pxl.toml", '[artwork."a.png"]\nspacing = 3')
    update(*["--spacing", "3"] * by_flag)
    assert text().startswith(LINE) and sprites() == {"a-0": A, "a-1": B, "a-2": C}


@pytest.mark.parametrize(
    "flags", ["--grid", "--grid 0x4", "--margin -1", "--key nope", "--grid 4 --split", "--output b"]
)
def test_a_damaged_line_is_reported_where_it_stands(flags):
    start(A, B)
    write("a.pxl", before := text().replace(LINE, f"// pxl: imported with {flags}\n"))
    for run in (pxl("import", "a.png", "--update"), pxl("build")):
        assert run.status == 1 and "a.pxl:1:" in run.err and "this comment cannot be read" in run.err
    assert text() == before


def test_without_the_line_nothing_is_wrecked_and_no_wrong_guess_is_printed():
    start(A, B, C)
    write("a.pxl", before := text().replace(LINE, ""))
    sheet(D, B2, C)
    assert "`pxl import a.png --update` with the flags of its import" in pxl("build").err
    for flags in ([], ["--grid", "8x8"]):
        run = pxl("import", "a.png", "--update", *flags)
        assert run.status == 1 and "add --force" in run.err and text() == before
    update(*FLAGS)
    assert text().startswith(LINE)


def test_force_lets_most_sprites_go():
    start(A, B, C)
    sheet(B)
    assert pxl("import", "a.png", "--update").status == 1
    update("--force")
    assert sprites() == {"a-1": B}


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([A, D, B, C], {"a-0": A, "a-3": D, "a-1": B, "a-2": C}),
        ([D, A, B, C], {"a-3": D, "a-0": A, "a-1": B, "a-2": C}),
        ([A, D, B2, C], {"a-0": A, "a-3": D, "a-1": B2, "a-2": C}),
        ([A, B2, D, C], {"a-0": A, "a-1": B2, "a-3": D, "a-2": C}),
        ([EMPTY, B, C], {"a-1": B, "a-2": C}),
        ([EMPTY, B2, C], {"a-1": B2, "a-2": C}),
        ([EMPTY, B, C, D], {"a-1": B, "a-2": C, "a-3": D}),
        ([A, EMPTY, C], {"a-0": A, "a-1": B, "a-2": C}),  # The animation plays it.
        ([A, A, C], {"a-0": A, "a-1": A, "a-2": C}),
        ([B, B, C], {"a-0": B, "a-1": B, "a-2": C}),
        ([C, B, A], {"a-0": A, "a-1": B, "a-2": C}),
    ],
)
def test_sprites_keep_their_names_and_the_build_asks_for_an_update_only_if_one_is_due(cells, expected):
    start(A, B, C, added=WALK)
    before = text()
    sheet(*cells)
    status = pxl("build").status
    update()
    assert list(sprites().items()) == list(expected.items()) and text().endswith(WALK)
    assert status == (text() != before)
    built()
    assert "Saved" not in update().said


def test_renamed_added_and_mirrored_sprites_are_left_in_peace():
    own = '{ type: "sprite", name: "own", palette: "a", legend: { o: "red" }, map: ["o"] }\n'
    start(A, B, C, added=own + '{ type: "sprite", name: "left", source: "a-2", transform: ["mirror-h"] }\n')
    write("a.pxl", text().replace('"a-1"', '"duck"'))
    sheet(A, B2, C, D)
    update()
    drawn = {one.name: one.pixels for one in api.analyze("a.pxl").drawings}
    assert list(drawn) == ["a-0", "duck", "a-2", "a-3", "own", "left"] and own in text()
    assert np.array_equal(drawn["duck"], picture(B2))
    built()


@pytest.mark.parametrize("seed", range(8))
def test_any_run_of_edits_ends_in_agreement(seed):
    rng, cells = random.Random(seed), [A, B, EMPTY, C, A, EMPTY]
    start(*cells, added=WALK)
    for _ in range(4):
        for index in rng.sample(range(1, 6), 2):
            cells[index] = rng.choice([A, B, B2, C, D, EMPTY])
        sheet(*cells)
        update("--force")
        built()
        assert "Saved" not in update().said


def test_a_sprite_that_mending_gets_wrong_is_traced_anew(monkeypatch):
    start(A, B, C)
    monkeypatch.setattr(shapes, "_mend_regions", lambda *_: None)
    sheet(A, B2, C)
    update()
    assert sprites() == {"a-0": A, "a-1": B2, "a-2": C}


def test_each_file_of_a_shared_palette_gets_its_own_counts():
    save("art/a.png", A), save("art/b.png", B)
    for flags in (["--analyze", "--palette-out", "p.pxl"], ["--palette", "p.pxl"]):
        lines = re.findall(r"4x4, (\d) colours; ([^;\n]*)", pxl("import", "art", *flags).said)
        assert [(int(colors), sum(map(int, re.findall(r"\d", roles)))) for colors, roles in lines] == [(2, 2), (3, 3)]
