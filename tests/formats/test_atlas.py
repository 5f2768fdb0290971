"""Packing, and each export read back as its engine reads it."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from projects import WALK, block, built, cut, data, project

from pxl.formats.atlas.godot import GodotOptions, godot_files
from pxl.formats.atlas.json_data import generic_files, pixi_files
from pxl.formats.atlas.libgdx import libgdx_files
from pxl.formats.atlas.model import Clip, Sprite
from pxl.formats.atlas.packer import Packing, pack
from pxl.formats.atlas.unity import UnityOptions, unity_files
from pxl.semantics.animation import Tag
from pxl.semantics.drawing import Borders

from helpers import picture, pxl, rgba, save

COLORS = {(255, 0, 0): "a", (0, 0, 255): "b", (255, 215, 0): "c"}


def sprite_at(image, x, y, w, h):
    pixels = cut(image, *map(int, (x, y, w, h)))
    assert pixels.shape == (6, 4, 4) and (pixels == pixels[0, 0]).all()
    return COLORS[tuple(pixels[0, 0, :3])]


def export(name, more=""):
    project(f"[export.{name}]\nenabled = true\n{more}", hero=WALK, items=block("tall", "gold", (3, 9)))
    return built()


@pytest.mark.parametrize("seed", range(40))
def test_random_sprites_keep_their_pixels_and_their_distance(seed):
    random = np.random.default_rng(seed)
    padding, ring, is_power = int(random.integers(3)), int(random.integers(3)), bool(seed % 2)
    packing = Packing(tuple(random.integers(32, 100, 2).tolist()), padding, ring, is_power)
    shapes = random.integers(1, 28, (random.integers(1, 50), 2))
    sprites = [Sprite(str(n), random.integers(1, 256, (*shape, 4), np.uint8)) for n, shape in enumerate(shapes)]
    atlas = pack("a", sprites, [Clip("c", [one.name for one in sprites[::5]], [])], packing)
    assert sum(len(page.frames) for page in atlas.pages) == len(sprites)
    for page in atlas.pages:
        assert all(side <= most for side, most in zip(page.size, packing.max_size))
        assert not is_power or all(side.bit_count() == 1 for side in page.size)
        taken = np.zeros(np.add(page.pixels.shape[:2], padding), int)
        for sprite, _, x, y, w, h, *_ in page.frames.values():
            ringed = np.pad(sprite.pixels, ((ring, ring), (ring, ring), (0, 0)), "edge")
            assert np.array_equal(page.pixels[y - ring : y + h + ring, x - ring : x + w + ring], ringed)
            taken[y - ring : y + h + ring + padding, x - ring : x + w + ring + padding] += 1
        assert taken.max() == 1


def test_an_animation_keeps_to_one_page_and_its_like_frames_share_a_place():
    sprites = [Sprite(str(n), np.full((4, 4, 4), n % 6, np.uint8)) for n in range(7)]
    atlas = pack(
        "a",
        sprites,
        [Clip("x", list("024"), []), Clip("y", list("135"), []), Clip("z", list("06"), [])],
        Packing((8, 8)),
    )
    assert {page.name: "".join(page.frames) for page in atlas.pages} == {"a": "0246", "a_1": "135"}
    assert atlas.frames["0"].rectangle == atlas.frames["6"].rectangle


@pytest.mark.parametrize(
    ("direction", "loop", "order"),
    [
        ("reverse", True, "dcb"),
        ("pingpong", True, "bcdc"),
        ("pingpong", False, "bcdcb"),
        ("pingpong_reverse", True, "dcbc"),
    ],
)
def test_a_tag_plays_in_its_direction(direction, loop, order):
    _, tagged = Clip("x", "abcd", [10] * 4, True, {"t": Tag(1, 3, loop, 20, direction)}).with_tagged()
    assert tagged == Clip("x.t", list(order), [50] * len(order), loop)


def test_generic():
    export("generic")
    tags = {"end": {"from": 2, "to": 3, "loop": False}}
    walk = {"frames": list("abac"), "fps": 7, "durations": [100, 100, 100, 250], "loop": True, "tags": tags}
    assert data("build/game.json")["animations"] == {"walk": walk}


def test_aseprite():
    export("aseprite")
    sheet = data("build/aseprite/game.json")
    played = {}
    for tag in sheet["meta"]["frameTags"]:
        keys = [str(index) for index in range(tag["from"], tag["to"] + 1)]
        assert sheet["animations"][tag["name"]] == keys == list(sheet["frames"])[tag["from"] : tag["to"] + 1]
        frames = map(sheet["frames"].get, keys)
        played[tag["name"]] = [
            (sprite_at("build/aseprite/game.png", **one["frame"]), one["duration"]) for one in frames
        ]
    assert played == {"walk": [("a", 100), ("b", 100), ("a", 100), ("c", 250)], "walk.end": [("a", 100), ("c", 250)]}
    assert sheet["frames"]["a.png"]["anchor"] == {"x": 0.25, "y": 1}


@pytest.mark.parametrize("name", ["aseprite", "pixi"])
def test_an_animation_that_an_export_would_lack_fails_the_build(name):
    project(f"[export.{name}]\nenabled = true\n[defaults]\nmax_size = [4, 9]", hero=WALK)
    run = pxl("build")
    assert run.status == 1 and '"walk" spans pages' in run.err


def test_libgdx_on_several_pages():
    export("libgdx", "[defaults]\nmax_size = [4, 9]")
    regions = {}
    for page in Path("build/libgdx/game.atlas").read_text().split("\n\n"):
        image = f"build/libgdx/{page.split()[0]}"
        for name, x, y, w, h, index in re.findall(
            r"(.+)\n  rotate.*\n  xy: (.+), (.+)\n  size: (.+), (.+)\n.*\n.*\n  index: (.+)", page
        ):
            regions[name, int(index)] = image, x, y, w, h
    assert [sprite_at(*regions["walk", index]) for index in range(4)] == list("abac")
    assert sprite_at(*regions["b", -1]) == "b"


def test_libgdx_refuses_a_name_that_it_would_misread():
    project("[export.libgdx]\nenabled = true", hero=block("a:b"))
    run = pxl("build")
    assert run.status == 1 and 'cannot hold the name "a:b"' in run.err


def godot_sprites(path):
    text = Path(path).read_text()
    assert f"load_steps={text.count('_resource type')} format=3" in text
    images = {id: Path(path).parent / file for file, id in re.findall(r'\[ext_resource .*path="(.*)" id="(.*)"', text)}
    textures = re.findall(r'(?:id="(\w+)"|resource)\]\natlas = ExtResource\("(.*)"\)\nregion = Rect2\((.*)\)', text)
    return text, {id: sprite_at(images[page], *box.split(",")) for id, page, box in textures}


def test_godot_on_several_pages():
    export("godot", "[defaults]\nmax_size = [4, 9]")
    assert godot_sprites("build/godot/game/b.tres")[1] == {"": "b"}
    text, sprites = godot_sprites("build/godot/game_frames.tres")
    frames = [(sprites[id], float(ticks)) for ticks, id in re.findall(r'"duration": (.*),\n.*\("(.*)"\)', text)]
    assert frames[:4] == [("a", 1), ("b", 1), ("a", 1), ("c", 2.5)]
    assert '"loop": true,\n"name": &"walk",\n"speed": 10.0' in text and '"loop": false,\n"name": &"walk.end"' in text
    text, sprites = godot_sprites("build/godot/game_animations.tres")
    assert [sprites[id] for id in re.findall(r'\("(AtlasTexture_\d)"\)', text)] == list("abacac")
    assert "length = 0.55\nloop_mode = 1" in text and "PackedFloat32Array(0.0, 0.1, 0.2, 0.3)" in text


@pytest.mark.parametrize(("folder", "path"), [("res://", "res://game.png"), ("res://art/", "res://art/game.png")])
def test_godot_resource_path(folder, path):
    export("godot", f'resource_path = "{folder}"\nanimation_player = false')
    assert f'path="{path}"' in Path("build/godot/game/a.tres").read_text()
    assert not Path("build/godot/game_animations.tres").exists()


def test_unity():
    export("unity", "pixels_per_unit = 8\n[defaults]\nsizes = [1, 2]")
    meta, height = Path("build/unity/game.png.meta").read_text(), len(rgba("build/unity/game.png"))
    found = re.findall(r'name: "(.)"\n.*\n.*\n.*x: (.*)\n.*y: (.*)\n(?:.*\n){6}.*internalID: (.*)', meta)
    assert [sprite_at("build/unity/game.png", x, height - int(y) - 6, 4, 6) for _, x, y, _ in found] == list("abc")
    guid, names = re.search(r"guid: (\w{32})", meta)[1], {id: name for name, *_, id in found}
    clip = Path("build/unity/game/walk.anim").read_text()
    keys = [(float(time), names[id]) for time, id in re.findall(rf"time: (.*)\n.*fileID: (\d+), guid: {guid}", clip)]
    assert keys == [(0, "a"), (0.1, "b"), (0.2, "a"), (0.3, "c"), (0.5, "c")]
    assert "m_StopTime: 0.55" in clip and "pivot: {x: 0.25, y: 0.0}" in meta
    assert data("build/unity/game.json")["sprites"][0]["pivot"] == {"x": 0.25, "y": 0}
    large = Path("build/unity/game@2x.png.meta").read_text()
    assert "spritePixelsToUnits: 16\n" in large and guid not in large


@pytest.mark.parametrize(
    ("direction", "repeat", "order"),
    [
        ("forward", 2, "abcabc"),
        ("pingpong", 1, "abc"),
        ("pingpong", 2, "abcba"),
        ("pingpong", 3, "abcbabc"),
        ("pingpong_reverse", 1, "cba"),
    ],
)
def test_a_repeat_count_is_spelt_out(direction, repeat, order):
    _, tagged = Clip("x", "abc", [10] * 3, True, {"t": Tag(0, 2, False, None, direction, repeat)}).with_tagged()
    assert ("".join(tagged.frames), tagged.loop) == (order, False)


def test_a_count_too_high_to_spell_out_loops_and_is_named():
    atlas = pack("a", [Sprite("s", picture("r"))], [Clip("x", "s", [10], False, {}, 65535)], Packing((8, 8)))
    assert [(clip.frames, clip.loop) for clip in atlas.playable] == [(["s"], True)]
    assert list(atlas.losses()) == ['"x" repeats for more than 10,000 frames, so it loops']


def test_equal_sprites_share_a_rectangle_unless_that_would_split_an_animation():
    sprites = [Sprite(name, picture(ink)) for name, ink in zip("abcd", "rgrb")]
    clips = [Clip("x", "ab", []), Clip("y", "cd", [])]
    assert pack("a", sprites, [], Packing((3, 1))).pages[0].size == (3, 1)
    assert ["".join(page.frames) for page in pack("a", sprites, clips, Packing((2, 1))).pages] == ["ab", "cd"]


@pytest.mark.parametrize("seed", range(10))
def test_trimmed_sprites_can_be_put_together_again(seed):
    random = np.random.default_rng(seed)
    inks = [picture(rows) for rows in ("r", "rg", "r g", ".")]
    sprites = [Sprite(str(n), np.pad(inks[n % 4], [*random.integers(3, size=(2, 2)), (0, 0)])) for n in range(20)]
    ring = seed % 2
    (page,) = pack("a", sprites, [], Packing((99, 99), extrude=ring, trim=True)).pages
    for sprite, _, x, y, w, h, left, top in page.frames.values():
        whole = np.pad(sprite.pixels, ((ring, ring), (ring, ring), (0, 0)), "edge")
        kept = whole[top : top + h + 2 * ring, left : left + w + 2 * ring]
        assert np.array_equal(page.pixels[y - ring : y + h + ring, x - ring : x + w + ring], kept)
        assert kept.sum() == whole.sum() or ring
    assert ring or len({(one.x, one.y) for one in page.frames.values()}) == 4


def test_trimming_origins_and_borders_in_each_engine():
    dot = Sprite("dot", picture(".... .rr. .... ...."), origin=(2, 4))
    panel = Sprite(
        "panel", picture("...... .gggg. ...... ...... ...... ...... ...... ......"), borders=Borders(1, 2, 3, 4)
    )
    atlas = pack("a", [dot, panel], [Clip("x", ["dot"], [100])], Packing((64, 64), trim=True))

    def text(files):
        return "".join(content.decode() for _, content in files)

    frames = json.loads(text(generic_files(atlas)))["frames"]
    assert (frames["dot"]["source"], frames["dot"]["origin"]) == ({"x": 1, "y": 1, "w": 4, "h": 4}, [2, 4])
    assert frames["panel"]["borders"] == {"left": 1, "right": 2, "top": 3, "bottom": 4} and frames["panel"]["w"] == 6
    frames = json.loads(text(pixi_files(atlas, print)))["frames"]
    assert frames["a/dot"]["spriteSourceSize"] == {"x": 1, "y": 1, "w": 2, "h": 1} and frames["a/dot"]["trimmed"]
    assert frames["a/dot"]["anchor"] == {"x": 0.5, "y": 1}
    assert frames["a/panel"]["scale9Borders"] == {"x": 1, "y": 3, "w": 3, "h": 1}
    libgdx = text(libgdx_files(atlas))
    assert "size: 2, 1\n  orig: 4, 4\n  offset: 1, 2\n" in libgdx and "size: 6, 8\n  split: 1, 2, 3, 4\n" in libgdx
    unity = text(unity_files(atlas, UnityOptions()))
    assert "pivot: {x: 0.5, y: -2.0}" in unity and "border: {x: 1, y: 4, z: 2, w: 3}" in unity
    godot = text(godot_files(atlas, GodotOptions()))
    assert "margin = Rect2(1, 1, 2, 3)" in godot and '"values": [Vector2(0, -2)]' in godot
    assert "texture_margin_right = 2.0\ntexture_margin_top = 3.0" in godot


def test_two_pixi_atlases_have_no_frame_key_in_common():
    atlases = '[atlases.one]\nsources = ["hero/**"]\n[atlases.two]\nsources = ["hero/**"]'
    export("pixi", atlases)
    one, two = data("build/pixi/one.json"), data("build/pixi/two.json")
    assert not one["frames"].keys() & two["frames"].keys()
    played = [sprite_at("build/pixi/two.png", **two["frames"][key]["frame"]) for key in two["animations"]["walk"]]
    assert (played, two["timing"]["walk"]) == (list("abac"), {"durations": [100, 100, 100, 250], "loop": True})


@pytest.mark.parametrize(("name", "default"), [("aseprite", 0.5), ("pixi", 0)])
def test_if_one_frame_has_an_anchor_all_have(name, default):
    export(name)
    anchors = [frame["anchor"] for frame in data(f"build/{name}/game.json")["frames"].values()]
    assert {(anchor["x"], anchor["y"]) for anchor in anchors} == {(0.25, 1), (default, default)}
    project(f"[export.{name}]\nenabled = true", hero=block("a"))
    built()
    assert "anchor" not in Path(f"build/{name}/game.json").read_text()


def test_godot_need_not_lengthen_a_short_frame():
    atlas = pack("a", [Sprite("s", picture("r"))], [Clip("x", "sss", [8000, 8000, 40])], Packing((8, 8)))
    text = dict(godot_files(atlas, GodotOptions()))["a_frames.tres"].decode()
    speed = float(re.search(r'"speed": (.*)', text)[1])
    ticks = map(float, re.findall(r'"duration": (.*),', text))
    assert [1000 * max(0.01, count) / speed for count in ticks] == [8000, 8000, 40]


def test_engines_import_the_index_texture_as_it_is():
    export("unity", '[defaults]\nvariants = "indexed"\n[variants.x]\nhue = 90')
    assert (rgba("build/unity/game.index.png")[..., 3] == 255).all()
    for image in ("index", "palettes"):
        meta = Path(f"build/unity/game.{image}.png.meta").read_text()
        assert all(line in meta for line in ("sRGBTexture: 0", "filterMode: 0", "nPOTScale: 0", "Compression: 0"))


BUTTON = "..KK... .gggggK Kgrrrg. .ggggg. .ggggg. ...KKK."


def nine_patch(name, rows=BUTTON):
    pixels = picture(rows.replace("K", "#"))
    pixels[(pixels == picture("#")).all(-1)] = (0, 0, 0, 255)
    return save(name, pixels)


def test_a_nine_patch_png_is_packed_without_its_marks():
    nine_patch("art/button.9.png")
    project("[export.libgdx]\nenabled = true\n[defaults]\nsizes = [1, 2]")
    built()
    assert np.array_equal(rgba("build/game.png"), picture("ggggg grrrg ggggg ggggg"))
    regions = Path("build/libgdx/game.atlas").read_text()
    assert "\nbutton\n" in regions and "split: 1, 2, 1, 2\n  pad: 2, 0, 0, 3\n" in regions
    assert "split: 2, 4, 2, 4\n  pad: 4, 0, 0, 6\n" in Path("build/libgdx/game@2x.atlas").read_text()


def test_a_nine_patch_png_keeps_its_marks_and_its_source():
    project()
    before = rgba(nine_patch("art/button.9.png", BUTTON.replace("Kgr", "KKr")))
    assert pxl("recolor", "art/button.9.png", "--set", "#000=#fff", "-o", "new.9.png", "--strict").status == 0
    assert np.argwhere((rgba("new.9.png") != before).any(-1)).tolist() == [[2, 1]]
    assert pxl("import", "art/button.9.png").status == 0
    nine_patch("art/button.9.png")
    assert pxl("import", "art/button.9.png", "--update").status == 0
    built()
    assert list(data("build/game.json")["frames"]) == ["button"]
    assert np.array_equal(rgba("build/game.png"), picture("ggggg grrrg ggggg ggggg"))


@pytest.mark.parametrize(("rows", "others"), [(BUTTON, ["walk.8"]), (BUTTON.replace(".", "r", 1), [])])
def test_other_files_that_end_in_9_are_packed_whole(rows, others):
    project()
    for name in ("walk.9", *others):
        nine_patch(f"art/{name}.png", rows)
    built()
    assert data("build/game.json")["frames"]["walk.9"]["w"] == 7


@pytest.mark.parametrize(("call", "shape"), [("scale --by 2", (8, 10)), ("rotate --degrees 180", (4, 5))])
def test_a_reshaped_nine_patch_png_names_the_borders_that_it_loses(call, shape):
    run = pxl(*call.split(), nine_patch("button.9.png"), "-o", "new.png")
    assert "the nine-slice borders" in run.err and rgba("new.png").shape[:2] == shape
