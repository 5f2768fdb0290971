from pathlib import Path

import numpy as np
import pytest

import pxl as api
from pxl.color.oklab import distances, lightness, oklch
from pxl.semantics.palette import Palette, Relation, Relationship
from pxl.transforms.recolor.materials import Materials
from pxl.transforms.recolor.shades import with_colors

from helpers import EXAMPLES, INKS, picture, pxl, rgba, save, write

FACE = """// The cast.
{ type: "palette", name: "p",
  colors: { "--tan": "#d9a070", skin: "var(--tan)", /* warm */ shade: "#b07a58", deep: "#80503f", light: "#ecc090",
            sand: "#d9a070", eye: "#b08f7a", line: "#201820" },
  roles: { skin: "fill", shade: "shadow", deep: "shadow", light: "highlight", eye: "anchor", line: "boundary" },
  relationships: { shade: { type: "derives-from", target: "skin" }, deep: { type: "derives-from", target: "shade" },
                   light: { type: "derives-from", target: "skin" } } }
{ type: "sprite", name: "face", size: [7, 5], palette: "p", regions: {
  skin: { rect: [0, 0, 7, 5], z: 0 }, // All of it.
  shade: { rect: [5, 0, 1, 5], z: 1 }, deep: { rect: [6, 0, 1, 5], z: 1 }, light: { rect: [0, 0, 1, 4], z: 1 },
  sand: { points: [[0, 4]], z: 1 }, line: { points: [[4, 4]], z: 1 }, eye: { points: [[2, 2]], z: 1 } } }
"""


def colors_of(path):
    return {token.name: token.color for token in api.load(path).tokens}


def recolored(*flags, source=FACE):
    run = pxl("recolor", write("in.pxl", source), *flags, "-o", "out.pxl", "--strict")
    assert run.status == 0, run.said
    assert api.validate("out.pxl", strict=True) == []
    return colors_of("in.pxl"), colors_of("out.pxl")


def test_shades_follow_and_nothing_else_changes():
    old, new = recolored("--set", "skin=#5f8fb0")
    assert new["skin"] == (0x5F, 0x8F, 0xB0, 255)
    for shade in ("shade", "deep", "light"):
        before, after = (oklch(colors[shade]) - oklch(colors["skin"]) for colors in (old, new))
        assert 0.6 < after[0] / before[0] < 1.2 and abs(after[2]) < 30
    assert [token for token in old if old[token] == new[token]] == ["sand", "eye", "line"]


def test_a_shade_that_is_set_leads_its_own_shades():
    new = recolored("--set", "skin=#5f8fb0", "--set", "shade=#307040")[1]
    assert new["shade"] == (0x30, 0x70, 0x40, 255)
    assert np.argmax(new["deep"][:3]) == 1


def test_only_the_colours_change_in_the_text():
    new = recolored("--set", "deep=#402030")[1]
    assert Path("out.pxl").read_text() == FACE.replace("#80503f", "#402030")
    assert new["deep"] == (0x40, 0x20, 0x30, 255)


@pytest.mark.parametrize(
    "palette",
    [
        '{ type: "palette", name: "p", ramps: { a: { base: "#c04040" } } }',
        '{ type: "palette", name: "p", ramps: { a: { base: "#c04040" }, b: { base: "#444" } }, roles: { b: "fill" } }',
        '{ type: "palette", name: "p", colors: { a: "#c04040", a_1: { from: "a", shift: { lightness: -15 } } } }',
        '{ a: "#c04040", a_1: { from: "a", shift: { lightness: -15 } } }',
        '"@include:shared.pxl"',
    ],
)
def test_worked_out_colours_are_spelt_out_with_their_meaning(palette):
    write("shared.pxl", '{ type: "palette", name: "p", ramps: { a: { base: "#c04040" } } }')
    head, named = (palette, '"p"') if "type" in palette else ("", palette)
    regions = "regions: { a: { rect: [0, 0, 1, 1] }, /* mine */ a_1: { rect: [1, 0, 1, 1] } }"
    sprite = f'{{ type: "sprite", name: "s", size: [2, 1], palette: {named}, {regions} }}'
    old, new = recolored("--set", "a=#4060c0", source=f"{head}\n{sprite}\n")
    assert regions in Path("out.pxl").read_text()
    assert lightness(new["a_1"]) - lightness(new["a"]) == pytest.approx(
        lightness(old["a_1"]) - lightness(old["a"]), abs=0.03
    )
    shown = pxl("show", "out.pxl", "--json").json["sprites"][0]
    assert {token["name"]: token["role"] for token in shown["tokens"]}["a_1"] == "shadow"
    assert ("a_1", "derives-from", "a") in [
        (one["subject"], one["type"], one["target"]) for one in shown["relationships"]
    ]


def test_a_palette_file_is_recoloured_for_all_who_include_it():
    assert pxl("recolor", EXAMPLES / "palettes/world.pxl", "--set", "slime=red", "-o", "world.pxl").status == 0
    assert 'slime: "#ff0000"' in Path("world.pxl").read_text()


@pytest.mark.parametrize("seed", range(60))
def test_random_ramps_stay_in_order(seed):
    random = np.random.default_rng(seed)
    ramp = sorted({(*random.integers(256, size=3).tolist(), 255) for _ in range(7)}, key=lightness)
    names, base = [f"step{index}" for index in range(len(ramp))], f"step{random.integers(7)}"
    links = [Relationship(name, Relation.DERIVES_FROM, base) for name in names if name != base]
    color = (*random.integers(12, 244, size=3).tolist(), 255)
    palette = Palette("p", dict(zip(names, ramp)), relationships=links)
    for new in (with_colors(palette, {base: color}).colors, Materials(palette, []).recolored({base: color}).colors):
        assert new[base] == color
        assert (np.diff([lightness(new[name]) for name in names]) > 0).all()


def test_a_grey_gets_grey_shades():
    new = recolored("--set", "skin=#808080")[1]
    assert all(len(set(new[shade][:3])) == 1 for shade in ("shade", "deep", "light"))


@pytest.mark.parametrize(("color", "lost"), [("black", "no longer darker"), ("#b08f7a", 'anchor "eye"')])
def test_what_cannot_be_kept_is_named(color, lost):
    run = pxl("recolor", write("in.pxl", FACE), "--set", f"skin={color}", "--strict", "-o", "out.png")
    assert (run.status, lost in run.err, Path("out.png").exists()) == (1, True, False)


def test_hues_make_a_family_that_keeps_eyes_and_outline():
    assert pxl("recolor", write("in.pxl", FACE), "--hues", 3, "-o", "out/").status == 0
    family = [colors_of(f"out/in_hue{degrees}.pxl") for degrees in (0, 120, 240)]
    assert family[0] == colors_of("in.pxl")
    assert np.diff([oklch(one["skin"])[2] for one in family]) % 360 == pytest.approx([120, 120], abs=3)
    assert [len({one[token] for one in family}) for token in ("eye", "line", "deep", "sand")] == [1, 1, 3, 3]


def test_art_that_becomes_the_key_colour_is_a_loss():
    run = pxl("recolor", save("in.png", "bbbb bggb bggb bbbb"), "--key", "#2850dc", "--set", "green=#2850dc")
    assert "the key colour" in run.err


def test_hues_of_one_token():
    assert pxl("recolor", write("in.pxl", FACE), "--hues", 2, "--token", "sand").status == 0
    old, new = colors_of("in.pxl"), colors_of("in_hue180.pxl")
    assert [token for token in old if old[token] != new[token]] == ["sand"]


def test_to_palette_keeps_apart_what_the_nearest_colours_would_merge():
    offered = ["000000", "503030", "705040", "d0a078", "fff0d0", "ffffff"]
    old, new = recolored("--to-palette", write("few.hex", "\n".join(offered)))
    colors = [(*bytes.fromhex(one), 255) for one in offered]
    assert len(set(distances([old["skin"], old["light"], old["eye"]], colors).argmin(1))) == 1
    assert set(new.values()) <= set(colors)
    assert (np.diff([lightness(new[token]) for token in ("deep", "shade", "skin", "light")]) > 0).all()
    assert distances(new["eye"], new["skin"]) > 0.06


def test_a_palette_with_too_few_colours_warns():
    run = pxl("recolor", write("in.pxl", FACE), "--to-palette", "1bit", "-o", "out.png")
    assert (run.status, "lost_promise" in run.err) == (0, True)
    assert set(np.unique(rgba("out.png"))) == {0, 255}


def test_an_image_is_recoloured_by_its_inferred_ramp():
    save("blob.png", "######## #llgggg# #lggggg# #gggggg# #gggggd# #gggddd# #dddddd# ########")
    assert pxl("recolor", "blob.png", "--set", "green=#c04040").status == 0
    old, new = rgba("blob.png"), rgba("blob_recolored.png")
    assert (new[1:-1, 1:-1, :3].argmax(-1) == 0).all()
    assert np.array_equal(old[0], new[0])


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--set", "skni=red"], 1, 'did you mean "skin"'),
        (["--hues", "2", "--token", "hat"], 1, 'no token "hat"'),
        (["--set", "skin=#12"], 2, "not a colour"),
        (["--set", "skin"], 2, "skin=#8d5524"),
        (["--set", "skin=red", "--set", "skin=blue"], 2, "two colours"),
        (["--to-palette", "pico9"], 2, "pico8"),
        (["--hues", "0"], 2, "--hues"),
        (["--set", "skin=red", "--token", "skin"], 2, "--hues"),
        ([], 2, "--set"),
    ],
)
def test_bad_calls_write_nothing(flags, status, message):
    run = pxl("recolor", write("in.pxl", FACE), *flags, "-o", "out/")
    assert (run.status, message in run.err, Path("out").exists()) == (status, True, False), run.err


BOY = """{ type: "sprite", name: "boy", size: [8, 2],
  palette: { line: "#201820", hair: "#c83c3c", "hair-shadow": "#8c2434", "hair-light": "#f0826e", shoes: "#8c2434",
             shirt: "#3c9c4c", "shirt-shadow": "#246c3c", leaf: "#48b040" },
  roles: { line: "boundary", "hair-shadow": "shadow", "hair-light": "highlight", "shirt-shadow": "shadow" },
  relationships: { "hair-shadow": { type: "derives-from", target: "hair" },
    "hair-light": { type: "derives-from", target: "hair" }, "shirt-shadow": { type: "derives-from", target: "shirt" } },
  legend: { "#": "line", h: "hair", d: "hair-shadow", l: "hair-light", b: "shoes",
    s: "shirt", t: "shirt-shadow", g: "leaf" },
  map: ["#lhhhdd#", "#sssttgb"] }
"""
HAIR = ["hair", "hair-shadow", "hair-light"]


@pytest.mark.parametrize(
    ("name", "leader", "changed"),
    [
        ("#C83C3C", "hair", HAIR),
        ("#f0826e", "hair-light", HAIR),
        ("#8c2434", "hair-shadow", [*HAIR, "shoes"]),
        ("red", "hair", HAIR),
        ("green", "shirt", ["shirt", "shirt-shadow"]),
        ("green-2", "leaf", ["leaf"]),
    ],
)
def test_a_colour_or_a_colour_word_names_a_material(name, leader, changed):
    old, new = recolored("--set", f"{name}=#5070d0", source=BOY)
    assert new[leader] == (0x50, 0x70, 0xD0, 255)
    assert [token for token in old if old[token] != new[token]] == changed
    assert lightness(new["hair-shadow"]) < lightness(new["hair"]) < lightness(new["hair-light"])


def test_a_colour_word_chooses_whose_hue_turns():
    assert pxl("recolor", write("in.pxl", BOY), "--hues", 2, "--token", "green").status == 0
    old, new = colors_of("in.pxl"), colors_of("in_hue180.pxl")
    assert [token for token in old if old[token] != new[token]] == ["shirt", "shirt-shadow"]


def test_blue_hair_gets_no_teal_shadow():
    new = recolored("--set", "hair=#3050d0", source=BOY)[1]
    assert -3 < oklch(new["hair-shadow"])[2] - oklch(new["hair"])[2] < 25


def test_dark_hair_stays_clear_of_the_outline():
    new = recolored("--set", "hair=#483038", source=BOY)[1]
    assert lightness(new["hair-shadow"]) - lightness(new["line"]) > 0.045


def test_a_slight_change_moves_the_shades_slightly():
    old, new = recolored("--set", "hair=#ca3c3c", source=BOY)
    assert max(distances(old[token], new[token]).item() for token in HAIR) < 0.01


def test_in_a_batch_a_file_that_lacks_the_part_is_named_and_the_rest_go_on():
    write("cast/boy.pxl", BOY)
    write("cast/a.pxl", FACE)
    run = pxl("recolor", "cast", "--set", "hair=#e8c860", "-o", "out/")
    assert (run.status, run.err.replace("\\", "/")) == (0, 'cast/a.pxl: warning: it has no "hair" to recolour\n')
    assert colors_of("out/boy.pxl")["hair"] == (0xE8, 0xC8, 0x60, 255)
    assert colors_of("out/a.pxl") == colors_of("cast/a.pxl")


@pytest.mark.parametrize(("name", "advice"), [("hiar", 'did you mean "hair"'), ("#c83c3d", "the nearest is #c83c3c")])
def test_a_name_that_no_file_has_stops_the_batch_before_it_writes(name, advice):
    write("cast/boy.pxl", BOY)
    write("cast/a.pxl", FACE)
    run = pxl("recolor", "cast", "--set", f"{name}=red", "-o", "out/")
    assert (run.status, advice in run.err, Path("out").exists()) == (1, True, False)


def test_one_stray_colour_moves_nothing_else_in_art_that_has_the_palette():
    clean = picture("######## #llgggg# #lggggg# #gggggg# #gggggd# #gggddd# #dddddd# ########")
    stray = clean.copy()
    stray[3, 3, :3] += np.uint8([1, 0, 2])
    greens = write("greens.hex", "\n".join(bytes(INKS[ink][:3]).hex() for ink in "#dgl"))
    assert pxl("recolor", save("in.png", stray), "--to-palette", greens, "--strict", "-o", "out.png").status == 0
    assert np.array_equal(rgba("out.png"), clean)


def test_a_variant_in_source_keeps_the_offsets_of_its_shades():
    write("in.pxl", FACE + '{ type: "variant", name: "cold", base: "face", derive: true, palette: {skin: "#5f8fb0"} }')
    old, new = ({token.name: token.color for token in api.load("in.pxl", name).tokens} for name in ("face", "cold"))
    for shade in ("shade", "deep", "light"):
        before, after = (oklch(colors[shade]) - oklch(colors["skin"]) for colors in (old, new))
        assert (abs(before - after) < (0.005, 0.005, 3)).all()
