"""The seven promises of scaling, on seeded random creatures at random sizes, judged with scikit-image."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import ndimage
from skimage.measure import label

import pxl as api
from pxl.language.writer import source_text
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette, Relation, Relationship, Role
from pxl.semantics.relations import Status, judge
from pxl.transforms.scale.methods import scale_drawings, scaled_size
from pxl.transforms.scale.rotation import rotate_drawings

from helpers import EXAMPLES, picture, write

INK = (20, 16, 30, 255)
COLORS = {
    "outline": INK, "fur": (200, 140, 70, 255), "shade": (150, 95, 60, 255), "coat": (60, 110, 200, 255),
    "left": INK, "right": INK, "button": (255, 255, 255, 255),
}  # fmt: skip
OUTLINE, FUR, SHADE, COAT, LEFT, RIGHT, BUTTON = range(7)
ROLES = dict(zip(COLORS, map(Role, ["boundary", "fill", "shadow", "fill", "anchor", "anchor", "anchor"])))
LINKS = [
    Relationship("shade", Relation.DERIVES_FROM, "fur"),
    Relationship("left", Relation.PAIRED_WITH, "right"),
    Relationship("right", Relation.CONTAINED_WITHIN, "fur"),
    Relationship("button", Relation.CONTAINED_WITHIN, "coat"),
    Relationship("coat", Relation.ADJACENT_TO, "fur"),
]
PALETTE = Palette("creature", COLORS, ROLES, LINKS)
SEEDS = range(120)


def creature(seed):
    """A head with two eyes in the outline's colour, on a coat with a button. Odd seeds are not symmetric."""
    rng = np.random.default_rng(seed)
    width, height = rng.integers(20, 40, 2)
    ys, xs = np.indices((height, width))
    across, neck = np.abs(xs - (width - 1) / 2), int(height * rng.uniform(0.5, 0.6))
    head = (across / (width * rng.uniform(0.33, 0.4))) ** 2 + ((ys - neck * 0.6) / (neck * 0.47)) ** 2 <= 1
    coat = (across < width * rng.uniform(0.2, 0.35)) & (ys >= neck) & (ys < height - 2)
    if seed % 2:
        coat |= (np.abs(ys - neck - 3) <= rng.integers(2)) & (xs > 1) & (xs < width / 2)
    flat = np.where(coat, COAT, np.where(head & (ys > 1), FUR, -1))
    flat[(flat == FUR) & ((xs > 0.75 * width) if seed % 2 else (ys < neck * 0.3))] = SHADE
    flat[ndimage.binary_dilation(flat >= 0, iterations=1 + (seed % 5 == 0)) & (flat < 0)] = OUTLINE
    x, y, (w, h) = int(width * 0.36), int(neck * 0.55), rng.integers(1, 3, 2)
    flat[y : y + h, x : x + w], flat[y : y + h, width - x - w : width - x] = LEFT, RIGHT
    flat[(neck + height - 2) // 2, (width - 1) // 2 : width // 2 + 1] = BUTTON
    return Drawing("c", (int(width), int(height)), PALETTE, flat=flat.astype(np.int32), origin=(0, int(height)))


@cache
def case(seed, *, roomy):
    """A creature, its scaled self and what was reported lost. Not roomy, any size goes, down to 1x1."""
    source, rng = creature(seed), np.random.default_rng([seed, 1])
    size = scaled_size(source.size, rng.uniform(0.55, 1.9) if seed % 3 == 0 else rng.uniform(0.55, 0.95))
    if not roomy:
        size = (1, 1) if seed < 4 else tuple(rng.integers(1, 14 if seed % 4 else 60, 2).tolist())
    result, losses = scale_drawings([source], size)[0]
    assert result.size == size
    return source, result, " ".join(loss.message for loss in losses)


def everything():
    return [(seed, *case(seed, roomy=roomy)) for roomy in (True, False) for seed in SEEDS]


def count(bits):
    return label(bits, connectivity=2).max()


def shows(drawing, name):
    return drawing.token_map == [token.name for token in drawing.tokens].index(name)


def is_closed(drawing):
    painted = drawing.token_map >= 0
    return drawing.has_role(Role.BOUNDARY)[painted & ~ndimage.binary_erosion(painted)].all()


def stands_apart(drawing, name):
    own = shows(drawing, name)
    same_color = (drawing.pixels == COLORS[name]).all(-1)
    return own.any() and not (ndimage.binary_dilation(own) & same_color & ~own).any()


def test_no_new_colour_and_the_meaning_carries_over():
    for seed, source, result, _ in everything():
        assert result.tokens == source.tokens, seed
        assert {*map(tuple, result.pixels.reshape(-1, 4))} <= {*COLORS.values(), (0, 0, 0, 0)}, seed
        assert result.origin == (0, result.size[1]), seed


def test_anchors_survive_apart_and_near_their_places():
    for seed in SEEDS:
        source, result, _ = case(seed, roomy=True)
        zoom = np.divide(result.size, source.size)[::-1]
        for name in ("left", "right", "button"):
            assert stands_apart(result, name), (seed, name)
            was, now = (np.argwhere(shows(one, name)).mean(0) + 0.5 for one in (source, result))
            assert np.abs(was * zoom - now).max() <= 2, (seed, name)


def test_the_outline_stays_closed_and_connected_and_the_silhouette_whole_at_any_size():
    for seed, _, result, _ in everything():
        assert is_closed(result), (seed, result.size)
        assert count(result.token_map >= 0) == count(result.has_role(Role.BOUNDARY)) == 1, (seed, result.size)


def test_anchors_in_the_outline_and_of_its_colour_leave_it_closed():
    for seed in range(1, 40, 2):
        source = creature(seed)
        flat, painted = source.flat.copy(), source.flat >= 0
        on_rim = painted & ~ndimage.binary_erosion(painted)
        flat[on_rim & (np.indices(flat.shape)[0] // 6 == 1)] = LEFT
        for by in (0.75, 0.5):
            pixels = scale_drawings([replace(source, flat=flat)], scaled_size(source.size, by))[0][0].pixels
            solid = pixels[..., 3] > 0
            assert (pixels[solid & ~ndimage.binary_erosion(solid)] == INK).all(), (seed, by)


def test_the_outer_of_two_outlines_stays_whole():
    white = COLORS["button"]
    palette = Palette("sticker", COLORS, ROLES | {"button": Role.BOUNDARY}, [])
    for seed in range(1, 40, 2):
        flat = np.pad(creature(seed).flat, 2, constant_values=-1)
        flat[ndimage.binary_dilation(flat >= 0) & (flat < 0)] = BUTTON
        source = Drawing("c", flat.shape[::-1], palette, flat=flat)
        pixels = scale_drawings([source], scaled_size(source.size, 0.5))[0][0].pixels
        solid = pixels[..., 3] > 0
        assert (pixels[solid & ~ndimage.binary_erosion(solid)] == white).all(), seed


def test_relationships_still_hold_and_symmetry_stays():
    for seed in SEEDS:
        source, result, lost = case(seed, roomy=True)
        assert not lost, seed
        held = [link for link in source.relationships if judge(source, link).status is Status.HOLDS]
        assert len(held) >= 3
        assert all(judge(result, link).status is Status.HOLDS for link in held), seed
    for seed, source, result, _ in everything():
        if np.array_equal(source.pixels, source.pixels[:, ::-1]):
            assert np.array_equal(result.pixels, result.pixels[:, ::-1]), (seed, result.size)


def test_fill_gives_way_first_and_shades_stay_on_their_parent():
    shrunk = [
        (source, result)
        for seed in SEEDS
        for source, result, _ in [case(seed, roomy=True)]
        if result.size < source.size
    ]
    for source, result in shrunk:
        fill, anchors = (result.has_role(role).sum() / source.has_role(role).sum() for role in (Role.FILL, Role.ANCHOR))
        assert fill < 1
        assert anchors >= min(0.25, fill)
        parts, beside_parent = (
            label(shows(result, "shade"), connectivity=2),
            ndimage.binary_dilation(shows(result, "fur"), np.ones((3, 3))),
        )
        assert set(parts[beside_parent]) | {0} == set(parts.ravel())
    kept = {
        role: sum(b.has_role(role).sum() for _, b in shrunk) / sum(a.has_role(role).sum() for a, _ in shrunk)
        for role in ROLES.values()
    }
    assert kept[Role.FILL] < min(kept[Role.ANCHOR], kept[Role.BOUNDARY])


def test_what_stands_still_in_an_animation_does_not_shimmer():
    for seed in SEEDS[:40]:
        first = creature(seed)
        frames = [first]
        for shift in (1, 2):
            flat = first.flat.copy()
            flat[-4, (flat[-4] == COAT) & (np.arange(first.size[0]) % 3 == shift)] = FUR
            frames.append(replace(first, flat=flat))
        results = [one.drawing.pixels for one in scale_drawings(frames, scaled_size(first.size, 0.5 + seed / 100))]
        head = len(results[0]) // 2
        assert all(np.array_equal(results[0][:head], other[:head]) for other in results), seed


def test_nothing_is_lost_in_silence():
    cramped = 0
    for seed, source, result, lost in everything():
        for name in ("left", "right", "button"):
            assert stands_apart(result, name) or f'anchor "{name}"' in lost, (seed, name)
        for link in source.relationships:
            if judge(source, link).status is Status.HOLDS and judge(result, link).status in (
                Status.BROKEN,
                Status.MISSING_PARTNER,
            ):
                assert str(link) in lost, (seed, link)
        cramped += bool(lost)
    assert cramped > 20


@pytest.mark.parametrize("side", [1, 2, 5, 8, 11, 16, 21, 24, 27, 32, 41, 48])
@pytest.mark.filterwarnings("ignore::pxl.PxlWarning")
def test_scaled_source_passes_strict_validation(side):
    for drawing in (
        api.load(EXAMPLES / "hero.pxl"),
        api.load(EXAMPLES / "slime.pxl"),
        api.load(EXAMPLES / "items.pxl"),
        api.load(write("creature.pxl", source_text([creature(side)]))),
    ):
        [path] = api.save(result := api.scale(drawing, to=side), "small.pxl", force=True)
        assert [str(finding) for finding in api.validate(path, strict=True)] == []
        assert np.array_equal(api.load(path).pixels, result.pixels)


def test_a_whole_factor_doubles_pixels_and_smooth_leaves_anchors_crisp():
    source = creature(1)
    size = scaled_size(source.size, 2)
    plain, smooth = (scale_drawings([source], size, method)[0].drawing for method in ("roles", "smooth"))
    assert np.array_equal(plain.pixels, source.pixels.repeat(2, 0).repeat(2, 1))
    assert not np.array_equal(smooth.pixels, plain.pixels)
    assert np.array_equal(smooth.has_role(Role.ANCHOR), plain.has_role(Role.ANCHOR))
    assert is_closed(smooth)


def test_quarter_turns_are_exact():
    source = creature(3)
    for quarters in range(-4, 5):
        assert np.array_equal(
            rotate_drawings([source], 90 * quarters)[0].drawing.pixels, np.rot90(source.pixels, -quarters)
        )


def test_any_turn_keeps_the_outline_and_the_anchors():
    for seed in SEEDS[:40]:
        result, losses = rotate_drawings([creature(seed)], 7 + 9 * seed)[0]
        assert is_closed(result), seed
        assert count(result.token_map >= 0) == 1, seed
        assert all(stands_apart(result, name) for name in ("left", "right", "button")), seed
        assert not losses, seed
        assert api.validate(write("turned.pxl", source_text([result])), strict=True) == [], seed


def test_equal_boxes_shrink_alike_wherever_they_sit():
    for left in (0, 1):
        flat = np.full((16, 16), -1, np.int32)
        flat[4:12, left : left + 8], flat[5:11, left + 1 : left + 7] = OUTLINE, FUR
        result = scale_drawings([Drawing("box", (16, 16), replace(PALETTE, relationships=[]), flat=flat)], (8, 8))[
            0
        ].drawing
        assert is_closed(result)
        assert shows(result, "fur").sum() >= 4


@pytest.mark.parametrize("side", [12, 8])
def test_a_thin_ring_keeps_both_eyes(side):
    flat = np.full((16, 16), OUTLINE, np.int32)
    flat[1:-1, 1:-1], flat[6, 5], flat[6, 10] = FUR, LEFT, RIGHT
    result, losses = scale_drawings([Drawing("ring", (16, 16), PALETTE, flat=flat)], (side, side))[0]
    assert is_closed(result)
    assert stands_apart(result, "left")
    assert stands_apart(result, "right")
    assert not losses


def test_a_gentle_bulge_does_not_become_a_thorn():
    solid = api.scale(api.load(EXAMPLES / "slime.pxl"), 0.5).token_map >= 0
    assert min(np.count_nonzero(column) for column in solid.T if column.any()) > 1


@pytest.mark.parametrize("eyes", ["sss#sss#sss", "ss##sss##ss", "ssss#s#ssss"])
def test_a_figure_that_lies_off_centre_does_not_lean(eyes):
    rows = ["...###########..", *["..#sssssssssss#."] * 4, *[f"..#{eyes}#."] * 2, *["..#sssssssssss#."] * 2]
    rows += ["...#sssssssss#..", *["..#bbbbbbbbbbb#."] * 2, *[".#ssbbbbbbbbbss#"] * 3, "..#############."]
    result = api.scale(api.load(picture(" ".join(rows))), 0.5)
    solid = (result.token_map >= 0)[:, (result.token_map >= 0).any(0)]
    assert np.array_equal(solid, solid[:, ::-1])


@pytest.mark.parametrize("factor", [1.1, 1.25, 1.5, 2.5])
def test_enlarging_loses_nothing(factor):
    for seed in SEEDS[:8]:
        source = creature(seed)
        assert not scale_drawings([source], scaled_size(source.size, factor))[0].losses, seed


@pytest.mark.parametrize("factor", [2, 3])
def test_thin_enlarges_with_an_outline_of_one_pixel(factor):
    for seed in (1, 2, 3, 4):
        source = creature(seed)
        result, losses = scale_drawings([source], scaled_size(source.size, factor), "thin")[0]
        assert is_closed(result), seed
        # Pixels that are only repeated would make it `factor` times as thick.
        assert shows(result, "outline").sum() < 1.2 * factor * shows(source, "outline").sum(), seed
        assert shows(result, "left").sum() == factor**2 * shows(source, "left").sum()
        assert not losses


def test_without_its_outline_the_fill_has_the_room():
    for seed in (1, 2, 3, 4):
        source = creature(seed)
        size = scaled_size(source.size, 0.5)
        closed, bare = (scale_drawings([source], size, outline=keeps)[0].drawing for keeps in (True, False))
        assert shows(bare, "outline").sum() <= 2, seed  # Where it ran inwards, at the neck.
        assert bare.has_role(Role.FILL).sum() > closed.has_role(Role.FILL).sum()
        assert stands_apart(bare, "left")


def drawn(*rows):
    tokens = {".": -1, "#": OUTLINE, "f": FUR, "s": SHADE, "c": COAT}
    flat = np.array([[tokens[letter] for letter in row] for row in rows], np.int32)
    return Drawing("item", flat.shape[::-1], replace(PALETTE, relationships=[]), flat=flat)


def test_a_halved_heart_keeps_its_notch_and_its_point():
    half = ["..####.", ".#ffff#", *["#ffffff"] * 4, *("." * k + "#" + "f" * (6 - k) for k in range(1, 7))]
    heart = drawn("." * 14, *(row + row[::-1] for row in half), "." * 14)
    fill = shows(scale_drawings([heart], (7, 7))[0].drawing, "fur")
    rows = fill[fill.any(1)]
    assert label(rows[0]).max() == 2
    assert rows[-1].sum() == 1


def test_a_thin_shaft_keeps_its_colour_inside_its_outline():
    shaft = drawn("." * 10, "...####...", *["...#cc#..."] * 4, *["...#f#...."] * 8, "....#.....", "." * 10)
    result = scale_drawings([shaft], (5, 8))[0].drawing
    assert is_closed(result)
    assert shows(result, "coat").any()
    assert shows(result, "fur").any(1).sum() >= 3


def test_an_inner_line_stays_whole_and_texture_gets_no_denser():
    for row in (8, 9):
        rows = ["#" + "f" * 18 + "#" for _ in range(20)]
        rows[0] = rows[row] = rows[-1] = "#" * 20
        rows[4], rows[15] = "#" + "fffsff" * 3 + "#", "#" + "fsffff" * 3 + "#"
        result = scale_drawings([drawn(*rows)], (10, 10))[0].drawing
        assert shows(result, "outline")[:, 2:-2].all(1).sum() == 3
        assert shows(result, "shade").sum() <= 2  # A quarter of its six dots, rounded up.


def test_anchors_too_many_to_place_are_still_counted():
    flat = np.full((140, 140), FUR, np.int32)
    flat[1::3, 1::3] = BUTTON
    field = Drawing("field", (140, 140), replace(PALETTE, relationships=[]), flat=flat)
    result, [loss] = scale_drawings([field], (35, 35))[0]
    assert f"{47 * 47 - shows(result, 'button').sum():,} pieces of its anchors" in loss.message


def test_many_like_anchors_are_a_texture_that_thins_out():
    flat = np.full((16, 16), FUR, np.int32)
    flat[1::3, 1::3] = BUTTON
    result, losses = scale_drawings(
        [Drawing("berry", (16, 16), replace(PALETTE, relationships=[]), flat=flat)], (8, 8)
    )[0]
    seeds = shows(result, "button")
    assert 4 <= seeds.sum() == count(seeds) < 25
    assert not losses


def test_a_spot_that_is_no_anchor_is_kept_where_it_fits():
    for x, y in ((6, 6), (7, 6), (6, 7), (7, 7)):
        flat = np.full((16, 16), FUR, np.int32)
        flat[y, x] = COAT
        result = scale_drawings([Drawing("spot", (16, 16), replace(PALETTE, relationships=[]), flat=flat)], (8, 8))[0]
        assert shows(result.drawing, "coat").sum() == 1


@pytest.mark.parametrize("by", [0.75, 0.5])
def test_twin_eyes_stay_alike_above_unlike_cheeks(by):
    colors = {"outline": INK, "skin": COLORS["fur"], "eye": INK, "eye-white": (255,) * 4, "cheek": (220, 40, 40, 255)}
    roles = dict(zip(colors, map(Role, ["boundary", "fill", "anchor", "anchor", "anchor"])))
    flat = np.pad(np.ones((22, 22), np.int32), 1)
    for left, cheek in ((7, 2), (13, 3)):
        flat[8:11, left : left + 3], flat[9:11, left], flat[11, left : left + cheek] = 2, 3, 4
    source = Drawing("face", (24, 24), Palette("face", colors, roles, []), flat=flat)
    result = scale_drawings([source], scaled_size(source.size, by))[0][0]
    eyes = label(shows(result, "eye") | shows(result, "eye-white"), connectivity=2)
    one, other = (np.where(eyes > 0, result.token_map, -1)[place] for place in ndimage.find_objects(eyes))
    assert np.array_equal(one, other)
