"""Files and folders under the names that people give them."""

import os
from pathlib import PureWindowsPath
from unicodedata import normalize

import pytest

from pxl.services import hints

from helpers import pxl, save, write

PALETTE = '{type: "palette", name: "NAME", colors: {a: "#181425"}}'
SPRITE = '{type: "sprite", name: "s", size: [1, 1], palette: "PALETTE", regions: {a: {points: [[0, 0]]}}}'


def checked(*arguments):
    report = pxl("validate", "--strict", "--json", *arguments).json
    assert report["errors"] == []
    return report["checked"]["files"]


@pytest.mark.parametrize("name", ["cook's", 'the \\"best\\"', "a#b"])
def test_a_palette_is_found_in_its_project_whatever_its_name(name):
    write("pxl.toml", "")
    write("p.pxl", PALETTE.replace("NAME", name))
    write("s.pxl", SPRITE.replace("PALETTE", name))
    assert checked("p.pxl") == 2


@pytest.mark.parametrize(("folder", "typed"), [("C#", "p"), ("C#", "p#ink"), ("no#1", "p.pxl"), ("no#1", "p.pxl#ink")])
def test_a_folder_may_have_a_hash_sign(folder, typed):
    write("pxl.toml", f'[artwork."*.png"]\npalette = "{folder}/{typed}"')
    palette = write(f"{folder}/p.pxl", PALETTE.replace("NAME", "ink"))
    write("s.pxl", SPRITE.replace("PALETTE", f"@include:{folder}/{typed}"))
    save("a.png", "#")
    assert checked(palette) == 3
    assert pxl("import", "a.png", "-o", "out/").status == 0 and checked("out/a.pxl") == 1


@pytest.mark.parametrize(("stored", "typed"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_an_accent_is_the_same_however_it_is_encoded(stored, typed):
    write(normalize(stored, "décor/héros/été.pxl"), PALETTE.replace("NAME", "ink"))
    write(normalize(stored, "décor/s.pxl"), SPRITE.replace("PALETTE", normalize(typed, "@include:héros/été")))
    folder = normalize(typed, '{type: "import", from: "héros/"}')
    write(
        normalize(stored, "décor/t.pxl"),
        folder + SPRITE.replace("PALETTE", normalize(stored, "été:ink")).replace('"s"', '"t"'),
    )
    write("pxl.toml", normalize(typed, '[project]\nsrc = "décor"'))
    assert checked() == 3
    assert pxl("build").status == 0


def test_a_hint_has_forward_slashes_on_windows(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(os, "name", "nt")
        hint = hints.command(["import", PureWindowsPath("art/a@2x.png"), PureWindowsPath("my art/b.png"), "@nes"])
    assert hint == 'pxl import art/a@2x.png "my art/b.png" "@nes"'
