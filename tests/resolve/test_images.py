"""Source that imports images."""

import numpy as np
from sources import findings

from helpers import picture, pxl, rgba, save, write

PALETTE = '{type: "palette", name: "p", colors: {cap: "#dc3232", leg: "#2850dc"}, roles: {cap: "fill", leg: "fill"}}'


def test_a_picture_is_recoloured_by_the_tokens_of_its_palette_and_follows_a_rename():
    save("hero.png", "rr. .bb")
    write("p.pxl", PALETTE)
    write("pxl.toml", '[artwork."hero.png"]\npalette = "p.pxl"\n')
    source = write(
        "a.pxl",
        '{type: "import", from: "./hero.png"} {type: "variant", name: "v", base: "hero", palette: {cap: "#fff"}}',
    )
    assert pxl("edit", "hero.png", "--rename", "cap=hat").status == 0
    assert "{hat:" in source.read_text()
    assert pxl("render", source, "-o", "v.png").status == 0
    assert np.array_equal(rgba("v.png"), picture("ww. .bb"))


def test_the_cells_of_a_sheet_are_frames():
    save("sheet.png", "r.bg rrbb")
    write("pxl.toml", '[artwork."sheet.png"]\ngrid = "2x2"\n')
    write(
        "a.pxl", '{type: "import", from: "./sheet.png"} {type: "animation", name: "a", frames: ["sheet-1", "sheet-0"]}'
    )
    assert pxl("render", "a.pxl", "--spritesheet", "-o", "a.png").status == 0
    assert np.array_equal(rgba("a.png"), picture("bgr. bbrr"))


def test_numbered_files_are_an_animation():
    for number, ink in zip((8, 9, 10), "rgb"):
        save(f"run_{number}.png", ink)
    save("run_fast_1.png", "w")
    text = '{type: "import", from: "./run_*.png"} {type: "animation", name: "a", source: "run", transform: ["reverse"]}'
    assert pxl("render", write("a.pxl", text), "--spritesheet", "-o", "a.png").status == 0
    assert np.array_equal(rgba("a.png"), picture("bgr"))
    save("run_12.png", "w")
    assert "has no frame 11" in findings(text)[0]["message"]
    assert "no images" in findings(text.replace("run_", "walk_"))[0]["message"]


def test_a_damaged_image_is_named():
    write("hero.png", b"\x89PNG\r\n")
    (finding,) = findings('{type: "import", from: "./hero.png"}')
    assert (finding["file"], finding["type"]) == ("hero.png", "unreadable_file")
