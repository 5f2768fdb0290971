import random
from pathlib import Path

import pytest

from pxl.color.names import color_name
from pxl.color.rgba import from_hex
from pxl.diagnostics import PxlError
from pxl.formats.palette_files import PALETTE_SUFFIXES, read_palette_file
from pxl.workspace.workspace import Workspace

from helpers import INKS, pxl, save, write

FILES = {
    "a.gpl": "GIMP Palette\nName: A\nColumns: 2\n# note\n255   0   0\tUntitled\n  0   0 255\t#0000FF\n",
    "a.pal": "JASC-PAL\r\n0100\r\n2\r\n255 0 0\r\n0 0 255\r\n\x1a",
    "a.hex": "\ufeffff0000\n\n#0000FFff",
    "a.txt": "; paint.net Palette File\nFFFF0000\nff0000ff ; sea\n",
}
SOURCE = """
{type: "palette", name: "day", colors: {_: "transparent", skin: "#f6c9a0", "deep-sea": "#2850dc80"}}
{type: "palette", name: "night", colors: {skin: "#806070"}}
{type: "palette", name: "broken", colors: {skin: "#12"}}
"""


def colors(written):
    return dict(Workspace().palette(written).colors)


@pytest.mark.parametrize("name", FILES)
def test_import_writes_valid_source(name):
    write(name, FILES[name])
    assert pxl("palettes", "import", name, "-n", "sea").status == 0
    assert colors("a.pxl#sea") == colors(name) == {"red": (255, 0, 0, 255), "blue": (0, 0, 255, 255)}
    assert pxl("validate", "a.pxl", "--strict").status == 0
    assert pxl("palettes", "show", name, "--json").json["palettes"][0]["name"] == "a"


def test_meaningful_names_are_kept_and_none_is_lost():
    write("a.gpl", "GIMP Palette\n255 0 0 Index 0\n0 0 9 Red\n1 1 1 Dark Skin\n2 2 2 dark skin\n3 3 3 dark-skin-2\n")
    assert list(colors("a.gpl")) == ["red-2", "red", "dark-skin", "dark-skin-3", "dark-skin-2"]


@pytest.mark.parametrize("suffix", PALETTE_SUFFIXES)
def test_export_and_back(suffix):
    write("cast.pxl", SOURCE)
    for written in ("cast.pxl", "cast.pxl#night", "@pico8", "gameboy"):
        assert pxl("palettes", "export", written, "-o", f"out{suffix}").status == 0
        visible = {name: color for name, color in colors(written).items() if color[3]}
        assert list(colors(f"out{suffix}").values()) == list(visible.values())
        if suffix == ".gpl" and "cast" in written:
            assert colors("out.gpl") == visible


def test_a_batch_goes_on_and_replaces_nothing_unasked():
    write("in/a.hex", "ff0000"), write("in/b.hex", "oops"), write("in/c.hex", "00ff00"), write("out/c.pxl", "mine")
    run = pxl("palettes", "import", "in", "-o", "out/")
    assert run.status == 1
    assert "b.hex:1:1" in run.said
    assert (list(colors("out/a.pxl")), Path("out/c.pxl").read_text()) == (["red"], "mine")
    assert pxl("palettes", "import", "in/c.hex", "-o", "out/", "--force").status == 0
    assert pxl("palettes", "export", "in/a.hex", "-o", "in/a.hex").status == 1


@pytest.mark.parametrize(
    "call", ["export pico8 -o a.png", "import a.hex -o a.gpl", "import a.hex b.hex -n one", "import a.hex -n @x"]
)
def test_wrong_calls(call):
    assert pxl("palettes", *call.split()).status == 2


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.gpl", "GIMP Palette\n1 2 3\n1 2 300 hot\n", r"a\.gpl:3:1: .* is not a colour"),
        ("a.gpl", "1 2 3\n", "does not begin with"),
        ("a.pal", "JASC-PAL\n0100\n2\n1 2 3\n", "should have 2 colours, but has 1"),
        ("a.pal", "RIFF\x10\x04\0\0PAL data", "binary file"),
        ("a.hex", "ff000\n", "RRGGBB"),
        ("a.txt", "; nothing\n", "no colours"),
        ("a.pxl", '{type: "palette", name: "a", colors: {skin: "#12"}}', r"a\.pxl:1:\d+: .*#12"),
    ],
)
def test_faults_are_placed(name, text, message):
    write(name, text)
    with pytest.raises(PxlError, match=message):
        colors(name)


@pytest.mark.parametrize(
    ("written", "message"),
    [("pico9", "pico8"), ("@pico9", "@pico8"), ("cast.pxl#dusk", "night"), ("no.gpl", "no file")],
)
def test_a_missing_palette(written, message):
    write("cast.pxl", SOURCE)
    with pytest.raises(PxlError, match=message):
        colors(written)


@pytest.mark.parametrize("name", FILES)
def test_damage_gives_a_palette_or_one_error(name):
    chance = random.Random(name)
    for _ in range(200):
        data = bytearray(FILES[name].encode()[: chance.randint(8, 90)])
        data[chance.randrange(len(data))] = chance.randrange(256)
        try:
            found = read_palette_file(write(name, bytes(data))).colors
        except PxlError as error:
            assert str(error).startswith(name)
        else:
            assert {len(bytes(color)) for color in found.values()} == {4}


def test_colours_have_their_everyday_names():
    names = {
        "#000": "black", "#fff": "white", "#808080": "grey", "#f00": "red", "#ff8000": "orange", "#ff0": "yellow",
        "#8b4513": "brown", "#d2b48c": "tan", "#808000": "olive", "#008000": "green", "#008080": "teal",
        "#0ff": "cyan", "#00f": "blue", "#000080": "navy", "#800080": "purple", "#ffc0cb": "pink",
    }  # fmt: skip
    assert {text: color_name(from_hex(text)) for text in names} == names


def test_a_folder_takes_a_gimp_palette():
    assert pxl("palettes", "export", "pico8", "-o", "out/").status == 0
    assert pxl("palettes", "show", "out/pico8.gpl", "--json").json["palettes"][0]["tokens"][1]["color"] == "#1d2b53ff"


def test_an_image_of_swatches_gives_its_colours_in_reading_order():
    palette = read_palette_file(save("swatches.png", "rr.gg bb.rr"))
    assert palette.colors == {"red": INKS["r"], "green": INKS["g"], "blue": INKS["b"]}


@pytest.mark.parametrize("data", [bytes(range(256)) * 3, b"\0\1\0\4" + b"\0\0\xff\xff\0\0\x10\x10\0\0" * 4])
def test_a_binary_file_is_not_blamed_on_its_encoding(data):
    with pytest.raises(PxlError, match="binary file"):
        read_palette_file(write("colors.act", data))


def test_an_export_names_what_it_leaves_out():
    write("p.pxl", '{type: "palette", name: "p", colors: {ink: "#000", air: "#0000"}, roles: {ink: "boundary"}}')
    run = pxl("palettes", "export", "p.pxl", "-o", "p.hex")
    assert run.status == 0 and "leaves out the names, the roles, the transparent tokens" in run.said


def test_a_text_file_is_replaced_only_if_it_is_a_palette():
    notes = write("notes.txt", "design notes")
    assert pxl("palettes", "export", "pico8", "-o", notes).status == 1
    assert notes.read_text() == "design notes"
    assert [pxl("palettes", "export", name, "-o", "colors.txt").status for name in ("pico8", "gameboy")] == [0, 0]
