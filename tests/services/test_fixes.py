"""`pxl validate --fix`, `--diff`, and the formats for review."""

import base64
import io
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from pxl.diagnostics import Finding, Fix, Source, Span
from pxl.formats.images import encode_picture
from pxl.formats.picture import Picture
from pxl.services.check.fixes import fix_findings
from pxl.services.requests import Workspace

from helpers import picture, pxl, rgba, save, write

BLOB = np.pad(picture("..####.. .#gggg#. #gllggd# #ggggdd# .#gddd#. ..####.."), ((3, 3), (3, 3), (0, 0)))
FLAWED = BLOB.copy()
FLAWED[1, 1], FLAWED[6, 6] = (0, 0, 0, 3), (91, 180, 80, 255)


def validate(*flags):
    return pxl("validate", "--select", "recommended", "--strict", *flags)


def test_the_diff_shows_what_the_fix_does():
    before = save("a.png", FLAWED).read_bytes()
    assert "pxl validate --fix --select recommended a.png" in validate("a.png").out
    run = validate("--diff")
    assert "(6, 6) #5bb450 -> #5ab450" in run.out and run.status == 1 and Path("a.png").read_bytes() == before
    assert validate("--fix").status == 0 and (rgba("a.png") == BLOB).all()
    assert validate("--diff").status == 0


def test_mode_palette_and_text_are_kept():
    colors, indexes = np.unique(FLAWED.reshape(-1, 4), axis=0, return_inverse=True)
    image, text = (
        Image.frombytes("P", FLAWED.shape[1::-1], indexes.astype(np.uint8).tobytes()),
        PngImagePlugin.PngInfo(),
    )
    image.putpalette(colors.tobytes(), "RGBA"), text.add_text("Author", "Ann")
    image.save("a.png", pnginfo=text)
    assert validate("--fix").status == 0 and (rgba("a.png") == BLOB).all()
    with Image.open("a.png") as fixed:
        assert (fixed.mode, fixed.getpalette(), fixed.text) == ("P", colors[:, :3].ravel().tolist(), {"Author": "Ann"})


@pytest.mark.parametrize(
    ("make", "flags"),
    [
        (lambda cell: np.hstack([BLOB, cell]), ["--grid", "14x12"]),
        (lambda cell: cell.repeat(3, 0).repeat(3, 1), ["--pixel-size", "3"]),
    ],
    ids=["sheet", "enlarged"],
)
def test_the_fix_lands_on_the_files_own_pixels(make, flags):
    save("a.png", make(FLAWED))
    assert validate("--fix", *flags).status == 0 and (rgba("a.png") == make(BLOB)).all()


def test_only_the_flawed_frame_changes():
    moved = np.roll(BLOB, 1, 1)
    write("a.png", encode_picture(Picture([moved, FLAWED], [100, 200]), ".png"))
    assert (1, "erase it") in [(one["frame"], one.get("fix")) for one in validate("--json").json["errors"]]
    validate("--fix")
    assert Path("a.png").read_bytes() == encode_picture(Picture([moved, BLOB], [100, 200]), ".png")


def test_a_layered_or_damaged_file_is_left_and_the_rest_are_fixed():
    before = write("a.aseprite", encode_picture(Picture([FLAWED]), ".aseprite")).read_bytes()
    write("b.png", b"\x89PNG"), save("c.png", FLAWED)
    run = validate("--fix")
    assert run.status == 1 and "in your editor" in run.err and Path("a.aseprite").read_bytes() == before
    assert (rgba("c.png") == BLOB).all()


def test_a_fix_to_source_keeps_its_line_ends_and_is_refused_once_stale():
    write("a.pxl", "one\r\ntwo\r\n")
    span = Span(Source("a.pxl", "one\ntwo\n"), 4, 7)
    finding = Finding("speck", span, "", fix=Fix("", edits=((span, "2"),)))
    assert fix_findings(Workspace(), [finding, finding]).outputs[0].data == b"one\r\n2\r\n"
    write("a.pxl", "three")
    assert fix_findings(Workspace(), [finding]).outputs == []


def test_the_page_shows_each_finding_beside_its_fix_and_names_stay_text():
    save("a&lt;é.png", FLAWED), write("b.pxl", '{ type: "<script>" }')
    page = validate("--format", "html").out
    assert page.isascii() and "a&amp;lt;&#233;.png" in page and "<script" not in page
    pictures = [rgba(io.BytesIO(base64.b64decode(data))) for data in re.findall(r'base64,([^"]*)', page)]
    assert [int((one != BLOB).any(-1).sum()) for one in pictures] == [2, 1, 2, 1]


def test_annotations_count_from_the_top_of_the_repository(monkeypatch):
    Path(".git").mkdir(), save("game/art/a.png", FLAWED)
    monkeypatch.chdir("game")
    assert "file=game/art/a.png," in validate("--format", "github").out


def test_the_page_passes_no_control_character_to_the_terminal():
    name = r"a\u001b[2J\n::error::\u202e"
    fields = 'size: [1, 1], palette: {a: "red"}, regions: {a: {rect: [0, 0, 9, 9]}}'
    write("a.pxl", f'{{type: "sprite", name: "{name}", {fields}}} // \x1b\x07')
    page = validate("--format", "html").out
    assert r"a\x1b[2J\n::error::\u202e" in page
    assert page.replace("\n", "").isprintable()
