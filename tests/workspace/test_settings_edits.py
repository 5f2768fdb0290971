"""Adding a variant or a palette to the settings, however they are laid out."""

import tomllib
from pathlib import Path

import numpy as np
import pytest

from pxl.services.studio.session import Session

from helpers import picture, pxl, save, write

GEM = '{ type: "sprite", name: "gem", palette: { stone: "#c2f" }, legend: { s: "stone" }, map: ["s"] }'


@pytest.mark.parametrize("name", ["a", "b", "new"])
@pytest.mark.parametrize(
    "text",
    [
        '[variants.a]\nhue = 3\n[project]\nname = "x"\n[variants.b]\nset.stone = "#123"\n',
        '[variants.a]\nhue = 3\n[variants.b]\nhue = 4\n[project]\nname = "x"\n[variants.b.set]\nstone = "#123"\n',
        'variants = { a = { hue = 3 }, b = { set = { stone = "#123" } } }',
        'variants.a.hue = 3\nvariants.b.hue = 4\nvariants.b.set.stone = "#123"\nproject.name = "x"\n',
        '[variants]\na.hue = 3\na.sources = ["**"]\nb = { hue = 4 }\n',
    ],
)
def test_only_that_variant_changes(text, name):
    write("pxl.toml", text), write("gem.pxl", GEM)
    session, expected = Session(Path()), tomllib.loads(text)
    session.keep("gem.pxl", session.view("gem.pxl")["version"], name, {"stone": "#c33"}, replace=True)
    expected["variants"].setdefault(name, {"sources": ["gem.pxl"]})["set"] = {"stone": "#cc3333"}
    expected["variants"][name].pop("hue", None)
    assert tomllib.loads(Path("pxl.toml").read_text()) == expected


def test_a_correction_leaves_dotted_settings_where_they_belong():
    text = 'artwork."a.png".max_colors = 4\nartwork."b.png".max_colors = 5\nvalidate.strict = true\n'
    write("pxl.toml", text)
    assert pxl("edit", save("c.png", "rr bb"), "--grid", "2x1", "--piece", "0,0=hat").status == 0
    expected = tomllib.loads(text)
    expected["artwork"]["c.png"] = {"grid": "2x1"}
    assert tomllib.loads(Path("pxl.toml").read_text()) == expected


@pytest.mark.parametrize("command", [["edit", "--piece", "1,1=hat"], ["label"]])
def test_a_cut_saved_outside_a_project_leaves_checking_on_and_init_keeps_it(command):
    # From its name, init would cut this sheet in another way.
    sheet = save("run 8x8.png", np.tile(picture("rrrr bbbb"), (4, 12, 1)))
    faint = picture("rr rr")
    faint[0, 0, 3] = 3
    save("faint.png", faint)
    assert pxl(command[0], sheet, "--grid", "16x8", *command[1:]).status == 0
    assert "faint_pixel" in pxl("validate", ".").said
    labelled = pxl("mask", sheet, "--sprite", "run 8x8-0", "--json").json

    assert pxl("init").status == 0
    settings = tomllib.loads(Path("pxl.toml").read_text())
    assert settings["artwork"] == {"run 8x8.png": {"grid": "16x8"}} and "atlases" in settings
    assert pxl("mask", sheet, "--sprite", "run 8x8-0", "--json").json == labelled
    assert pxl("validate", "--strict").status == 0


def test_init_leaves_begun_settings_that_clash_with_its_own():
    save("run 8x8.png", np.tile(picture("rrrr bbbb"), (4, 12, 1)))
    pxl("label", save("c.png", "rr bb"), "--grid", "2x1")
    text = Path("pxl.toml").read_text() + '[artwork]\n"d.png" = { grid = "2x2" }\n'
    write("pxl.toml", text)
    assert "a project already" in pxl("init").err
    assert Path("pxl.toml").read_text() == text
