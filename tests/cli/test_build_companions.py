"""Maps and masks, on pages with an atlas's own layout."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from projects import built, cut, data, outputs, project
from repositories import commit, git, needs_git

from helpers import EXAMPLES, picture, pxl, rgba, save, write

NORMAL = '[companions.normal]\nsuffix = "_n"\n'
HEAD = """{type: "palette", name: "p", colors: {hair: "#a06030", locks: "#603010", skin: "#f6c9a0", "eye-left": "#000"},
  relationships: {locks: {type: "derives-from", target: "hair"}}}
{type: "sprite", name: "head", size: [4, 3], palette: "p", regions: {
  skin: {rect: [0, 0, 4, 3]}, hair: {rect: [0, 0, 3, 1]}, locks: {points: [[3, 0]]}, "eye-left": {points: [[1, 1]]}}}
"""


def frames(atlas, companion=None):
    """Each sprite's rectangle, from whichever page has it."""
    found = {}
    for page in Path("build").glob("*.json"):
        if page.stem == atlas or page.stem.startswith(f"{atlas}_"):
            image = page.with_suffix(f".{companion}.png" if companion else ".png")
            for name, box in data(page)["frames"].items():
                found[name] = cut(image, *(box[key] for key in "xywh"))
    return found


def inverted(pixels):
    """A map from which the art can be told, and which is as clear as the art is."""
    return np.where(pixels[..., 3:] > 0, pixels ^ np.array([255, 255, 255, 0], np.uint8), 0).astype(np.uint8)


def with_map(name, pixels):
    pixels = picture(pixels) if isinstance(pixels, str) else pixels
    save(f"art/{name}.png", pixels)
    save(f"art/{name}_n.png", inverted(pixels))


def assert_maps_match(atlas, names):
    art, maps = frames(atlas), frames(atlas, "normal")
    assert set(art) == set(names)
    for name in names:
        assert np.array_equal(maps[name], inverted(art[name])), name


def test_a_map_has_the_layout_of_every_page():
    random = np.random.default_rng(1)
    for number in range(12):
        rows = random.choice(list(".rgb"), random.integers(2, 6, 2))
        with_map(f"s{number}", np.pad(picture(" ".join(map("".join, rows))), ((1, 2), (2, 0), (0, 0))))
    project(f"{NORMAL}[defaults]\ntrim = true\nextrude = 1\nscale = 2\nmax_size = [32, 32]\npower_of_two = true")
    built()
    pages = [path for path in Path("build").glob("*.png") if "normal" not in path.name]
    assert len(pages) > 1
    for page in pages:
        assert np.array_equal(rgba(page.with_suffix(".normal.png")), inverted(rgba(page)))


@pytest.mark.parametrize("method", ["roles", "smooth", "nearest"])
def test_a_scaled_map_matches_the_scaled_sprite_pixel_for_pixel(method):
    with_map("girl", rgba(EXAMPLES / "game/art/cast/girl.png"))
    project(f'{NORMAL}[defaults]\nsizes = [0.5, 0.75, 1.5]\nmethod = "{method}"')
    built()
    for size in (0.5, 0.75, 1.5):
        assert_maps_match(f"game@{size}x", ["girl"])


def test_a_gradient_within_one_colour_stays_in_its_place():
    save("art/wall.png", "rrrr rrrr")
    save("art/wall_n.png", "ggbb ggbb")
    project(f"{NORMAL}[defaults]\nsizes = [0.5, 2]")
    built()
    assert np.array_equal(frames("game@0.5x", "normal")["wall"], picture("gb"))
    assert np.array_equal(frames("game@2x", "normal")["wall"], picture("ggggbbbb " * 4))


def test_sprites_share_a_rectangle_only_if_their_maps_agree_too():
    for name, normal in (("a", "g"), ("b", "g"), ("c", "b")):
        save(f"art/{name}.png", "r")
        save(f"art/{name}_n.png", normal)
    save("art/flat.png", "r")
    project(f'{NORMAL}fill = "#fff"\n[variants.x]\nsources = ["c.png"]\nhue = 90')
    built()
    boxes, maps = data("build/game.json")["frames"], frames("game", "normal")
    assert boxes["a"] == boxes["b"] != boxes["c"]
    assert np.array_equal(np.hstack([maps[name] for name in ("a", "c", "c_x", "flat")]), picture("gbbw"))


def test_a_map_is_cut_as_its_art_is():
    with_map("sheet", picture("rg.. bw.r").repeat(2, 0).repeat(2, 1))
    with_map("walk_1", "rg")
    with_map("walk_2", "gb")
    with_map("packed", "rg bw rr")
    entry = '{"frame": {"x": 0, "y": 0, "w": 3, "h": 2}, "rotated": true}'
    write("art/packed.json", f'{{"frames": {{"a": {entry}}}, "meta": {{"image": "packed.png"}}}}')
    cutting = '[artwork."sheet.png"]\ngrid = "1x2"\npixel_size = 2\n[artwork."walk*"]\nsequence = true'
    project(f"{NORMAL}{cutting}")
    built()
    assert_maps_match("game", ["sheet-0", "sheet-1", "sheet-2", "walk_1", "walk_2", "packed-0"])
    assert frames("game")["packed-0"].shape[:2] == (2, 3)


def test_a_source_takes_the_map_of_the_image_that_it_was_imported_from():
    with_map("sheet", "rg bw")
    with_map("gem", "rgb")
    project(NORMAL)
    assert pxl("import", "art/sheet.png", "--grid", "1x2").status == pxl("import", "art/gem.png").status == 0
    write("art/sheet.pxl", Path("art/sheet.pxl").read_text().replace('"sheet-1"', '"door"'))
    Path("art/gem.png").unlink()
    built()
    assert_maps_match("game", ["sheet-0", "door", "gem"])


def test_a_changed_added_or_deleted_map_reads_only_its_own_art_again():
    with_map("a", "r")
    save("art/b.png", "g")
    project(NORMAL)
    built()
    for normal in ("b", "w"):
        save("art/b_n.png", normal)
        assert "Read 1 of" in built().err
        assert np.array_equal(frames("game", "normal")["b"], picture(normal))
    Path("art/b_n.png").unlink()
    built()
    assert not frames("game", "normal")["b"].any()
    project()
    built()
    assert set(outputs()) == {"game.png", "game.json"}


def test_a_map_is_no_art_but_a_view_to_the_north_is():
    with_map("hero", "rg")
    save("art/walk_n.png", "r")
    project(f'{NORMAL}[artwork."*"]\nsize = ["2x1", "1x1"]\nmax_colors = 2')
    save("art/hero_n.png", np.array([[(1, 2, 3, 4), (5, 6, 7, 255)]], np.uint8))
    built()
    assert set(frames("game")) == {"hero", "walk_n"}
    assert "Checked 3 files" in pxl("validate", "--strict").said
    assert pxl("recolor", "art", "--set", "#dc3232=blue", "-o", "blue/").status == 0
    assert {path.name for path in Path("blue").glob("*.png")} == {"hero.png", "walk_n.png"}


def test_a_mask_has_its_parts_in_greys_that_keep_their_shading():
    masks = '[companions.hair]\nmask = ["hair"]\n[companions.glow]\nmask = ["eye"]\n'
    project(f'{masks}[defaults]\nsizes = [1, 2]\nvariants = "indexed"\n[export.pixi]\nenabled = true', cast=HEAD)
    built()
    hair = rgba("build/pixi/game.hair.png")
    assert np.array_equal(hair[:, :3], picture("www ... ...")) and not hair[1:].any()
    assert hair[0, 3].tolist() == [208, 208, 208, 255]
    assert np.array_equal(rgba("build/game.glow.png"), picture(".... .w.. ...."))
    assert np.array_equal(rgba("build/game@2x.hair.png"), hair.repeat(2, 0).repeat(2, 1))


def test_the_mask_of_an_image_covers_what_a_recolour_changes():
    save("art/girl.png", rgba(EXAMPLES / "game/art/cast/girl.png"))
    variant = '[variants.x]\nset = { hair = "#0f0" }\n'
    project(f'[companions.hair]\nmask = ["hair"]\n{variant}[defaults]\nsizes = [1, 0.75]')
    built()
    for atlas in ("game", "game@0.75x"):
        art, mask = frames(atlas), frames(atlas, "hair")
        assert np.array_equal(mask["girl"][..., 3] > 0, (art["girl"] != art["girl_x"]).any(-1))
        assert np.array_equal(mask["girl"], mask["girl_x"]) and mask["girl"].any()


def two_frames():
    first, second = (Image.fromarray(picture(rows)) for rows in ("rg", "gr"))
    first.save("art/hero_n.png", save_all=True, append_images=[second])


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (
            lambda: save("art/hero_n.png", "rgb"),
            "hero_n.png: error[invalid_value]: this map is 3x1, but hero.png is 2x1",
        ),
        (two_frames, "this map has 2 frames, but hero.png has 1"),
        (lambda: write("art/hero_n.png", ""), "hero_n.png: error[unreadable_file]"),
        (lambda: Path("art/walk_2_n.png").unlink(), "add walk_2_n.png"),
        (lambda: project('[companions.x]\nmask = ["hiar"]'), 'did you mean "hair"'),
        (lambda: project("[companions.x]"), "needs either a suffix or a mask"),
        (lambda: project('[companions.index]\nsuffix = "_n"'), 'cannot be called "index"'),
        (lambda: project('[companions."../x"]\nsuffix = "_n"'), "cannot be called"),
        (lambda: project(f'{NORMAL}fill = "#12"'), '"#12"'),
    ],
)
def test_a_fault_gets_one_message_from_build_and_validate_and_the_output_stays(spoil, said):
    for name in ("hero", "walk_1", "walk_2"):
        with_map(name, "rg")
    project(f'{NORMAL}[artwork."walk*"]\nsequence = true\n[defaults]\nsizes = [1, 2]', cast=HEAD)
    built()
    before = outputs()
    spoil()
    for command in ("build", "build", "validate"):
        run = pxl(command)
        assert run.status == 1 and run.said.count("error[") == 1 and said in run.said, run.said
    assert outputs() == before


def test_a_suffix_that_no_file_has():
    save("art/hero.png", "r")
    project(NORMAL)
    for command in ("build", "validate"):
        assert 'no art has a map whose name ends in "_n"' in pxl(command).said


@needs_git
@pytest.mark.parametrize("changed", ["art/hero.png", "art/hero_n.png"])
def test_the_hook_sees_either_file_change_its_size(changed):
    with_map("hero", "rg")
    project(NORMAL)
    git("init", "-q")
    commit("art")
    save(changed, "rgb")
    git("add", "-A")
    for scope in ("--staged", changed):
        run = pxl("validate", scope)
        assert run.status == 1 and "this map is" in run.said
