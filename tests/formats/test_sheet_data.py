"""Frames, tags and pivots from the file beside a sheet."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from projects import built, data
from repositories import commit, git

from pxl.services.requests import Workspace, load

from helpers import picture, pxl, rgba, save, write

FRAMES = [picture(".... .rg. .rr. .bw. .b.."), picture(".... .... rrg. bbw. ...."), picture("g... .r.. .rr. .bw. ...b")]
INKS = "dd3333\n5ab450\n2850dc\nffffff\n"  # Only the red differs from the art's.


def strip(name="hero.png"):
    return save(name, np.hstack(FRAMES))


def rectangle(x, y, w, h):
    return {"x": x, "y": y, "w": w, "h": h}


def aseprite_json(name="hero.json", count=3, **meta):
    frames = {f"hero {n}.ase": {"frame": rectangle(4 * n, 0, 4, 5), "duration": 50 + n} for n in range(count)}
    return write(name, json.dumps({"frames": frames, "meta": {"image": "hero.png", **meta}}))


def packed_sheet(turns):
    """The first frame is trimmed, and has its right edge extruded. The second is trimmed and turned."""
    sheet = np.zeros((4, 6, 4), np.uint8)
    sheet[:, :2] = FRAMES[0][1:, 1:3]
    sheet[:, 2] = sheet[:, 1]
    sheet[:3, 4:] = np.rot90(FRAMES[1][2:4, :3], turns)
    return save("hero.png", sheet)


def texture_packer():
    packed_sheet(-1)
    first = {"frame": rectangle(0, 0, 2, 4), "spriteSourceSize": rectangle(1, 1, 2, 4), "pivot": {"x": 0.5, "y": 1}}
    second = {"frame": rectangle(4, 0, 3, 2), "spriteSourceSize": rectangle(0, 2, 3, 2), "rotated": True}
    frames = [{"filename": n, "sourceSize": {"w": 4, "h": 5}} | frame for n, frame in zip("ab", (first, second))]
    write("hero.json", json.dumps({"frames": frames, "animations": {"run": ["b", "a"]}}))


def old_atlas():
    packed_sheet(1)
    region = "run\n  rotate: {}\n  xy: {}\n  size: {}\n  orig: 4, 5\n  offset: {}\n  index: {}\n"
    regions = region.format("false", "0, 0", "2, 4", "1, 0", 2) + region.format("true", "4, 0", "3, 2", "0, 1", 1)
    write("hero.atlas", f"\nhero.png\nsize: 6,4\nformat: RGBA8888\nfilter: Nearest,Nearest\nrepeat: none\n{regions}")


def new_atlas():
    packed_sheet(1)
    text = "other.png\nsize:2,2\ngem\nbounds:0,0,2,2\n\nhero.png\nsize:6,4\nrun\nindex:2\nbounds:0,0,2,4\n"
    write("hero.atlas", text + "offsets:1,0,4,5\nrun\nindex:1\nbounds:4,0,3,2\noffsets:0,1,4,5\nrotate:90\n")


TILESET = """<?xml version="1.0" encoding="UTF-8"?>
<tileset name="hero" tilewidth="4" tileheight="5" objectalignment="bottom">
 <image source="{}" width="12" height="5"/>
 <tile id="1"><animation><frame tileid="2" duration="70"/><frame tileid="0" duration="90"/></animation></tile>
</tileset>"""
META = """fileFormatVersion: 2
TextureImporter:
  spriteMode: {}
  alignment: 7
  spriteSheet:
    sprites:
    - name: no
      rect: {{serializedVersion: 2, x: 0, y: 1, width: 4, height: 4}}
      alignment: 9
      pivot: {{x: 0.25, y: 0.25}}
      border: {{x: 1, y: 2, z: 0, w: 1}}
    - name: 007
      rect: {{x: 8, y: 0, width: 4, height: 5}}
      alignment: 1
      pivot: {{x: 0.5, y: 0.5}}
  userData:
"""


def hero(path="hero.png"):
    return load(Workspace(), Path(path), analyze=False)


def played(asset):
    return {one.name: [asset.drawings.index(frame.drawing) for frame in one.frames] for one in asset.animations}


def test_aseprite_gives_frames_times_tags_and_slices():
    keys = [{"frame": 1, "bounds": rectangle(1, 1, 2, 3), "pivot": {"x": 1, "y": 3}}]
    tags = [{"name": "hit", "from": 1, "to": 2, "direction": "pingpong", "repeat": "2"}]
    strip(), aseprite_json(frameTags=tags, slices=[{"name": "body", "keys": keys}])
    asset = hero()
    assert_array_equal([drawing.pixels for drawing in asset.drawings], FRAMES)
    assert [frame.duration for frame in asset.animations[0].frames] == [50, 51, 52]
    assert asset.animations[0].tags == {"hit": (1, 2, False, None, "pingpong", 2)}
    assert [drawing.origin for drawing in asset.drawings] == [None, (2, 4), (2, 4)]
    assert asset.drawings[2].boxes == {"body": (1, 1, 2, 3)}


@pytest.mark.parametrize("make", [texture_packer, old_atlas, new_atlas])
def test_packed_frames_are_whole_and_upright(make):
    make()
    asset = hero()
    assert_array_equal([drawing.pixels for drawing in asset.drawings], FRAMES[:2])
    assert played(asset) == {"hero_run": [1, 0]}
    for drawing, frame in zip(asset.drawings, asset.layout.stated.frames):
        for y, x in np.argwhere(drawing.pixels[..., 3]).tolist():
            left, top = frame.in_cell((x, y))
            on_sheet = frame.cell.left + left, frame.cell.top + top
            assert_array_equal(rgba("hero.png")[on_sheet[::-1]], drawing.pixels[y, x])
            assert frame.from_sheet(on_sheet) == (x, y)


def test_a_pixel_of_a_packed_sheet_can_be_pointed_at():
    texture_packer()
    assert pxl("edit", "hero.png", "--piece", "1,0=gem").status == 0
    first = load(Workspace(), Path("hero.png")).drawings[0]
    assert first.tokens[first.token_map[1, 2]].name == "gem"
    assert "--sprite hero-1" in pxl("edit", "hero.png", "--piece", "4,0=boot").err


@pytest.mark.parametrize("make", [texture_packer, old_atlas])
def test_a_recoloured_sheet_keeps_its_packing_and_its_extruded_edges(make):
    make()
    expected = rgba("hero.png")
    expected[(expected == picture("r")[0, 0]).all(-1)] = 221, 51, 51, 255
    write("inks.hex", INKS)
    run = pxl("recolor", "hero.png", "--to-palette", "inks.hex", "-o", "new.png", "--strict")
    assert run.status == 0, run.said
    assert_array_equal(rgba("new.png"), expected)


def test_a_scaled_sheet_is_told_to_have_outgrown_its_file():
    strip(), aseprite_json()
    assert "hero.json does not describe the result" in pxl("scale", "hero.png", "--by", "2", "-o", "big.png").err
    assert rgba("big.png").shape == (10, 24, 4)


def test_tiled_gives_a_grid_and_animated_tiles():
    strip(), write("hero.tsx", TILESET.format("hero.png"))
    asset = hero()
    assert (played(asset), asset.drawings[0].origin) == ({"hero_tile1": [2, 0]}, (2, 5))
    assert [frame.duration for frame in asset.animations[0].frames] == [70, 90]


def test_unity_counts_from_the_bottom():
    strip(), write("hero.png.meta", META.format(2))
    first, second = hero().drawings
    assert_array_equal(first.pixels, FRAMES[0][:4])
    assert (first.origin, first.borders, second.origin) == ((1, 3), (1, 0, 1, 2), (0, 0))


def test_the_pivot_of_a_single_sprite_reaches_the_atlas_and_hinders_no_recolour():
    for number in (1, 2):
        save(f"run_{number}.png", FRAMES[number]), write(f"run_{number}.png.meta", META.format(1))
    write("pxl.toml", '[artwork]\n"*" = { sequence = true }\n[atlases.all]\nsources = ["*.png"]')
    built()
    assert data("build/all.json")["frames"]["run_2"]["origin"] == [2, 5]
    write("inks.hex", INKS)
    run = pxl("recolor", "run_1.png", "--to-palette", "inks.hex", "-o", "new/", "--strict")
    assert run.status == 0, run.said


def test_the_build_follows_a_file_that_comes_changes_and_goes():
    strip(), write("pxl.toml", '[atlases.all]\nsources = ["*.png"]')
    counts = []
    for change in (dict, aseprite_json, lambda: aseprite_json(count=2), Path("hero.json").unlink):
        change(), built()
        counts.append(len(data("build/all.json")["frames"]))
    assert counts == [1, 3, 2, 1]


def test_a_commit_that_changes_only_the_file_checks_its_sheet():
    git("init", "-q")
    strip(), aseprite_json(), write("pxl.toml", '[validate]\nselect = ["recommended"]'), commit("Add the hero")
    aseprite_json(count=4), git("add", "-A")
    run = pxl("validate", "--staged")
    assert (run.status, "frame 3 does not lie within hero.png" in run.said) == (1, True)


def test_init_finds_a_file_in_another_folder():
    strip("art/hero.png"), write("maps/people.tsx", TILESET.format("../art/hero.png"))
    assert pxl("init").status == 0
    assert 'frames_from = "maps/people.tsx"' in Path("pxl.toml").read_text()
    assert len(hero("art/hero.png").drawings) == 3
    assert pxl("validate", "--strict").status == 0


def test_an_import_can_be_updated():
    texture_packer()
    assert pxl("import", "hero.png", "-o", "hero.pxl").status == 0
    assert pxl("import", "hero.png", "--update", "-o", "hero.pxl").status == 0
    assert_array_equal([drawing.pixels for drawing in hero("hero.pxl").drawings], FRAMES[:2])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("hero.json", '{"health": 3, "frames": 4, // a comment'),
        ("hero.tsx", "export const Hero = () => <tileset />"),
        ("hero.png.meta", '{"importer": "image"}'),
        ("hero.tsx", TILESET.format("other.png")),
    ],
)
def test_other_files_of_its_name_are_left_alone(name, text):
    strip(), strip("other.png"), write(name, text)
    assert len(hero().drawings) == 1


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("hero.json", '{"frames": [{"frame": {"x": 0', "line 1 column 30"),
        ("hero.json", '{"frames": [{"frame": {"x": 9, "y": 0, "w": 4, "h": 5}}]}', "does not lie within hero.png"),
        ("hero.json", '{"frames": [{"frame": {"x": 0, "y": 0, "w": -4, "h": 5}}]}', "$.frames[0].frame.w"),
        ("hero.atlas", "hero.png\nsize: 24,10\na\nbounds: 0,0,4,5", "is for a sheet of 24x10"),
        ("hero.atlas", "hero.png\na\nbounds: 0,0,4,5\noffsets: 0,0,9999,9999", "the limit is 4096x4096"),
        ("hero.tsx", TILESET.format("hero.png").replace('"2"', '"3"'), "beyond the end"),
        ("hero.tsx", TILESET[:-5], "line 5"),
        ("hero.tsx", TILESET.format("hero.png").replace("name=", 'columns="2" name='), "saved for 2 columns"),
        ("hero.png.meta", "TextureImporter:\n  a: " + "[" * 200 + "]" * 200, "limit of 128"),
        ("hero.png.meta", "TextureImporter:\n<<<<<<< HEAD\n  a: 1", "line 2"),
    ],
    ids=range(10),
)
def test_a_bad_file_gets_one_message_and_can_be_switched_off(name, text, message):
    strip(), write(name, text)
    run = pxl("validate", "hero.png")
    assert (run.status, run.said.count("error["), name in run.said, message in run.said) == (1, 1, True, True), run.said
    write("pxl.toml", '[artwork]\n"hero.png" = { frames_from = false }')
    assert pxl("validate", "hero.png").status == 0


@pytest.mark.parametrize("last", [7, -1])
def test_tags_that_count_frames_which_were_not_exported_are_left_out(last):
    strip(), aseprite_json(frameTags=[{"name": "idle", "from": 0, "to": 1}, {"name": "run", "from": 2, "to": last}])
    asset = hero()
    assert (played(asset), asset.animations[0].tags) == ({"hero": [0, 1, 2]}, {})
    assert "hero.json: its tags are not used" in pxl("import", "hero.png").said


def test_a_long_sheet_may_have_a_tag_and_a_slice_key_for_every_frame():
    count = 1200
    frames = [{"frame": rectangle(0, 0, 4, 5)}] * count
    tags = [{"name": "", "from": n, "to": n} for n in range(count)]
    slices = [{"name": "body", "keys": [{"frame": n, "bounds": rectangle(n % 3, 0, 1, 1)} for n in range(count)]}]
    strip(), write("hero.json", json.dumps({"frames": frames, "meta": {"frameTags": tags, "slices": slices}}))
    asset = hero()
    assert asset.drawings[-1].boxes == {"body": (2, 0, 1, 1)}
    assert asset.animations[0].tags["tag-1200"].start == 1199


def test_an_atlas_plays_no_animation_that_goes_on_to_another_page():
    regions = "".join(f"{name}\nbounds:{4 * n},0,4,5\nindex:{n}\n" for name in ("run", "hop") for n in range(2))
    strip(), write("hero.atlas", f"hero.png\n{regions} \nhero2.png\nrun\nbounds:0,0,4,5\nindex:2\n")
    assert played(hero()) == {"hero_hop": [2, 3]}


def test_a_region_may_have_a_date_as_its_index_and_no_untrimmed_size():
    strip(), write("hero.atlas", "hero.png\nshot\n xy: 4, 0\n size: 4, 5\n orig: 0, 0\n index: 20240131\n")
    assert_array_equal(hero().drawings[0].pixels, FRAMES[1])


def test_old_unity_writes_fractions_without_a_zero():
    strip(), write("hero.png.meta", META.format(2).replace("x: 0.25", "x: -0.25").replace("0.", "."))
    assert hero().drawings[0].origin == (-1, 3)


def test_a_nine_patch_may_mark_only_its_content():
    pixels = picture("..... .rrr. .rrr. .....")
    pixels[-1, 2] = 0, 0, 0, 255
    [button] = hero(save("button.9.png", pixels)).drawings
    assert (button.pixels.shape, button.boxes) == ((2, 3, 4), {"content": (1, 0, 1, 2)})


def test_frames_that_share_a_key_are_all_read():
    strip()
    write("hero.json", aseprite_json().read_text().replace("hero 1.ase", "hero 0.ase"))
    assert len(load(Workspace(), Path("hero.png")).drawings) == 3


def test_art_outside_the_stated_frames_is_named():
    strip(), aseprite_json(count=2)
    assert "outside the frames of hero.json left out" in pxl("import", "hero.png").said


def test_a_blank_placeholder_is_left_whole():
    save("hero.png", np.zeros((5, 12, 4), np.uint8))
    write("hero.tsx", '<tileset tilewidth="4" tileheight="5"><image source="hero.png"/></tileset>')
    assert pxl("validate", "hero.png").status == 0


@pytest.mark.parametrize("name", ["hero.json", "hero.atlas", "hero.tsx", "hero.png.meta"])
def test_an_empty_description_is_named(name):
    strip(), write(name, "")
    run = pxl("show", "hero.png")
    assert run.status == 1 and name in run.err and "this file is empty" in run.err
    write("pxl.toml", '[artwork."hero.png"]\nframes_from = false')
    assert pxl("show", "hero.png").status == 0
