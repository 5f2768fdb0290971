"""Adding a variant or a palette to the settings, however they are laid out."""

import tomllib
from pathlib import Path

import pytest

from pxl.services.studio.session import Session

from helpers import pxl, save, write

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
