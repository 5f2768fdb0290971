"""Accepting findings, and what the baseline then hides."""

import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from pxl.services.check.checker import Checker, check_paths
from pxl.services.check.settling import accept_findings
from pxl.services.requests import Selection, Workspace

from helpers import picture, pxl, rgba, save, write

BASELINE = Path("pxl-baseline.txt")
BLOB = np.pad(picture("..####.. .#gggg#. #gllggd# #ggggdd# .#gddd#. ..####.."), ((3, 3), (3, 3), (0, 0)))
DUST, GREEN, RED = (0, 0, 0, 3), (90, 180, 80, 255), (220, 50, 50, 255)


def paint(name, color, *points):
    pixels = rgba(name) if Path(name).exists() else BLOB.copy()
    for x, y in points:
        pixels[y, x] = color
    return save(name, pixels)


def failing(*paths):
    report = pxl("validate", "--strict", "--json", *paths).json
    return sorted((finding["file"], finding["type"]) for finding in report["errors"])


@pytest.fixture(autouse=True)
def project(in_scratch_folder):
    write("pxl.toml", '[validate]\nselect = ["recommended"]\n')
    paint("art/old.png", DUST, (1, 1), (1, 9)), paint("art/clean.png", DUST)
    assert pxl("validate", "--strict", "--accept").status == 0


def shift(name):
    return save(name, np.pad(rgba(name), ((2, 0), (1, 0), (0, 0))))


@pytest.mark.parametrize(
    "edit",
    [
        lambda: paint("art/old.png", GREEN, (5, 5)),
        lambda: paint("art/old.png", 0, (1, 9)),
        lambda: shift("art/old.png"),
        lambda: shutil.move("art", "sprites"),
        lambda: shift(shutil.move("art/old.png", "art/new.png")),
        lambda: paint(shutil.move("art/old.png", "new.png"), GREEN, (5, 5)),
        lambda: (
            shutil.move("art/old.png", "a"),
            shutil.move("art/clean.png", "art/old.png"),
            shutil.move("a", "art/clean.png"),
        ),
    ],
    ids=["repainted", "half mended", "shifted", "moved", "renamed and shifted", "renamed and repainted", "swapped"],
)
def test_old_findings_stay_hidden(edit):
    edit()
    assert failing() == []


@pytest.mark.parametrize(
    "edit",
    [
        lambda: paint("art/old.png", DUST, (12, 1)),
        lambda: paint(paint("art/old.png", 0, (1, 1)), DUST, (0, 0)),
        lambda: paint(shutil.move("art/old.png", "new.png"), DUST, (12, 1)),
        lambda: paint("art/clean.png", DUST, (1, 1), (1, 9)),
    ],
    ids=["one more pixel", "one in place of another", "after a move", "the same in another file"],
)
def test_a_new_finding_is_reported(edit):
    path = edit()
    assert failing() == failing(path) == [(path.as_posix(), "faint_pixel")]


def test_a_finding_about_a_whole_token_survives_its_repainting():
    colors = '{ line: "#181425", body: "#5ab450", shade: "#327846", light: "#a0dc78", eye: "#fff" }'
    link = '{ body: { type: "adjacent-to", target: "eye" } }'
    write("p.pxl", f'{{ type: "palette", name: "p", colors: {colors}, relationships: {link} }}')
    write("pxl.toml", '[artwork."*.png"]\npalette = "p.pxl"\n')
    assert failing(paint("a.png", GREEN)) == [("a.png", "missing_partner")]
    pxl("validate", "--accept", "a.png")
    assert failing(paint("a.png", GREEN, (5, 5))) == []


def test_the_printed_command_accepts_the_change_and_no_other():
    paint("art/it's new.png", DUST, (5, 5)), paint("art/other.png", DUST, (0, 0))
    command = pxl("validate", "--strict", "art/it's new.png").out.splitlines()[-1]
    assert pxl(*shlex.split(command)[1:]).status == 0
    assert failing() == [("art/other.png", "faint_pixel")]
    lines = BASELINE.read_text().splitlines()[2:]
    assert [line.partition(":")[0] for line in lines] == ["art/it's new.png", "art/old.png"]


def test_a_swap_inherits_what_its_original_has_accepted_and_no_more():
    save("art/swap.png", rgba("art/old.png")[..., [1, 0, 2, 3]])
    assert failing() == []
    assert failing(paint("art/swap.png", DUST, (12, 1))) == [("art/swap.png", "faint_pixel")]


def test_a_deleted_file_excuses_no_other_art():
    Path("art/old.png").unlink()
    save("art/other.png", BLOB.repeat(2, 0))
    assert failing(paint("art/other.png", DUST, (1, 1))) == [("art/other.png", "faint_pixel")]


def test_a_large_finding_is_held_pixel_for_pixel():
    write("pxl.toml", '[artwork."glass.png"]\npartial_alpha = false\n')
    pane = np.full((20, 20, 4), 128, np.uint8)
    pane[5:15, 5:15, 3] = 255
    pxl("validate", "--accept", save("glass.png", pane))
    assert failing(paint("glass.png", GREEN, (0, 0), (1, 0))) == []
    assert failing(paint("glass.png", (1, 2, 3, 99), (9, 9))) == [("glass.png", "partial_alpha")]
    write(BASELINE, BASELINE.read_text().replace(" eJ", " AA"))
    assert ("pxl-baseline.txt", "unreadable_file") in failing()


def test_an_accepted_size_hides_no_other():
    write("pxl.toml", '[artwork."art/clean.png"]\nsize = "8x8"\n')
    assert pxl("validate", "--strict", "--accept").status == 0
    assert failing(shift("art/clean.png")) == [("art/clean.png", "wrong_size")]


def test_a_finding_stays_accepted_when_its_wording_changes():
    paint("a.png", DUST, (0, 0))
    (finding,) = check_paths(Checker(Workspace(), Selection()), [Path("a.png")]).findings
    (output,) = accept_findings(Workspace(), [replace(finding, message='"other" words, #123456 and 7')]).outputs
    output.path.write_bytes(output.data)
    assert failing() == []


def test_accepting_follows_moves_and_drops_what_was_mended():
    shutil.move("art", "sprites")
    pxl("validate", "--accept")
    assert "sprites/old.png" in BASELINE.read_text() and "art/" not in BASELINE.read_text()
    paint("sprites/old.png", 0, (1, 1), (1, 9)), pxl("validate", "--accept", "sprites/old.png")
    assert "old.png" not in BASELINE.read_text()


@pytest.mark.parametrize("flags", [["art/clean.png"], ["--ignore", "faint_pixel"]])
def test_accepting_keeps_what_was_not_looked_for(flags):
    before = BASELINE.read_bytes()
    pxl("validate", "--accept", *flags)
    assert BASELINE.read_bytes() == before


def test_accepting_with_broken_settings_changes_nothing():
    before = BASELINE.read_bytes()
    write("pxl.toml", "[validate")
    assert pxl("validate", "--accept").status == 1 and BASELINE.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "p.pxl",
            '// Ours.\n{ type: "palette", name: "p",\n'
            '  colors: { a: "#181425", b: "#5ab450", c: "#327846", d: "#a0dc78" } }\n',
        ),
        ("p.gpl", "GIMP Palette\r\n# Ours.\r\n24 20 37\r\n90 180 80\r\n50 120 70\r\n160 220 120"),
        ("p.pal", "JASC-PAL\r\n0100\r\n4\r\n24 20 37\r\n90 180 80\r\n50 120 70\r\n160 220 120\r\n"),
        ("p.hex", "181425\n5ab450\n327846\na0dc78\n"),
    ],
)
def test_a_new_colour_goes_into_its_palette(name, text):
    write(name, text), write("pxl.toml", f'[artwork."*.png"]\npalette = "{name}"\n')
    before = BASELINE.read_bytes()
    paint("a.png", RED, (5, 5), (6, 5)), paint("b.png", RED, (5, 5))
    assert pxl("validate", "--accept", "a.png", "b.png").err.count("added #dc3232") == 1
    assert failing(paint("c.png", RED, (7, 6)), name) == [] and BASELINE.read_bytes() == before
    assert ("Ours" in Path(name).read_text()) == ("Ours" in text)


def test_a_colour_that_a_built_in_palette_lacks_goes_into_the_baseline():
    write("pxl.toml", '[artwork."*.png"]\npalette = "@1bit"\n')
    assert pxl("validate", "--strict", "--accept", paint("a.png", RED)).status == 0
    assert failing(paint("a.png", RED, (5, 5))) == [("a.png", "off_palette")]


def test_a_finding_in_source_survives_new_lines_above_it():
    text = """{ type: "sprite", name: "s", size: [5, 4], palette: "@1bit",
      regions: { white: { rect: [1, 1, 2, 2] }, black: { points: [[3, 2]], within: "white" } } }\n"""
    pxl("validate", "--accept", write("a.pxl", text))
    assert failing(write("a.pxl", "// More.\n" + text)) == []
    assert ("a.pxl", "not_contained") in failing(write("a.pxl", text + text.replace('"s"', '"t"')))


@pytest.mark.parametrize(
    ("damage", "said"), [("<<<<<<< HEAD\n=======\n>>>>>>> other\n", "merge conflict"), ("a\nb\n", "2 lines")]
)
def test_a_damaged_baseline_gets_one_message_and_the_rest_holds(damage, said):
    write(BASELINE, damage + BASELINE.read_text()), paint("art/new.png", DUST, (0, 0))
    assert failing() == [("art/new.png", "faint_pixel"), ("pxl-baseline.txt", "unreadable_file")]
    assert said in pxl("validate", "art/clean.png").out
    assert pxl("validate", "--strict", "--accept").status == 0


@pytest.mark.parametrize("content", ["# pxl baseline 3\n", b"\x89PNG\r\n\x1a\n\0\0\0\0"])
def test_a_baseline_that_cannot_be_read_is_not_replaced(content):
    before = write(BASELINE, content).read_bytes()
    assert failing() == [("art/old.png", "faint_pixel"), ("pxl-baseline.txt", "unreadable_file")]
    assert pxl("validate", "--accept").status == 1 and BASELINE.read_bytes() == before


def test_a_baseline_as_a_merge_or_windows_leaves_it():
    lines = BASELINE.read_text().splitlines()
    write(BASELINE, "\ufeff" + "\r\n".join([*lines, "", lines[-1]]))
    assert failing() == failing(BASELINE) == []


def test_an_error_cannot_be_accepted():
    write("art/cut.png", b"\x89PNG")
    run = pxl("validate", "--accept")
    assert run.status == 1 and "--accept" not in run.out and "cut.png" not in BASELINE.read_text()


def test_outside_a_project_there_is_nothing_to_accept():
    Path("pxl.toml").unlink()
    run = pxl("validate", "--accept", "art/old.png")
    assert run.status == 2 and "pxl init" in run.err


def test_chosen_findings_are_accepted_without_writing():
    paint("a.png", DUST, (0, 0)), paint("b.png", DUST, (0, 0))
    findings = check_paths(Checker(Workspace(), Selection()), [Path()]).findings
    (output,) = accept_findings(Workspace(), findings[:1]).outputs
    assert len(failing()) == 2
    output.path.write_bytes(output.data)
    assert failing() == [("b.png", "faint_pixel")]


def test_accepting_more_keeps_the_comments_and_line_ends():
    text = BASELINE.read_text().replace("art/old.png", "# Ada wants these sparks.\nart/old.png", 1) + "# The end.\n"
    write(BASELINE, text.replace("\n", "\r\n"))
    paint("art/new.png", DUST, (2, 1))
    assert pxl("validate", "--strict", "--accept").status == 0
    lines = [line.partition(":")[0] for line in BASELINE.read_bytes().decode().split("\r\n")[2:]]
    assert lines[-5:] == ["art/new.png", "# Ada wants these sparks.", "art/old.png", "# The end.", ""]
