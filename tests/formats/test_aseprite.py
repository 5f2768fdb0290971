import tracemalloc

import image_files as make
import numpy as np
import pytest
from image_files import cel, layer
from numpy.testing import assert_array_equal

from pxl.diagnostics import PxlError
from pxl.formats.images import pixels_of, read_image
from pxl.semantics.animation import Tag

from helpers import CORPUS, INKS, needs_corpus, picture, rgba, write

HIDDEN, BACKGROUND, REFERENCE = 0, 9, 65


def read(size, *frames, **header):
    return read_image(write("art.aseprite", make.aseprite(size, *frames, **header)))


def shows(size, chunks, rows, **header):
    assert_array_equal(read(size, chunks, **header).frames[0], picture(rows))


def test_only_the_transparent_index_is_transparent():
    colors = make.palette(INKS["#"], INKS["g"], INKS["r"])
    shows((3, 1), [colors, layer(), cel(0, [[0, 1, 2]])], "#g.", depth=8, transparent=2)
    shows((3, 1), [colors, layer(flags=BACKGROUND), cel(0, [[0, 1, 2]])], "#gr", depth=8, transparent=2)


def test_hidden_layers_and_groups_are_not_drawn():
    layers = [layer(group=True), layer(level=1), layer(level=1, flags=HIDDEN)]
    layers += [layer(group=True, flags=HIDDEN), layer(level=1), layer(flags=REFERENCE)]
    shows((4, 1), [*layers, cel(1, "g"), cel(2, "r", x=1), cel(4, "b", x=2), cel(5, "w", x=3)], "g...")


def test_grey_raw_and_overhanging_cels():
    shows((2, 1), [layer(), cel(0, [[[255, 255], [90, 0]]], raw=True)], "w.", depth=16)
    shows((2, 2), [layer(), layer(), cel(0, "rg bw", x=-1, y=1), cel(1, "r", x=9)], ".. g.")


def test_a_palette_may_change_between_frames():
    first = [make.palette(INKS["."], INKS["g"]), layer(), cel(0, [[1]])]
    found = read((1, 1), first, [make.palette(INKS["."], INKS["r"]), make.linked(0, 0)], depth=8)
    assert_array_equal(found.frames, [picture("g"), picture("r")])


@pytest.mark.parametrize(("flags", "alpha"), [(1, 64), (0, 128)])
def test_layer_opacity_counts_where_the_header_says_so(flags, alpha):
    found = read((1, 1), [layer(opacity=128), cel(0, "w", opacity=128)], flags=flags)
    assert found.frames[0].tolist() == [[[255, 255, 255, alpha]]]


@pytest.mark.parametrize(("flags", "alpha"), [(3, 128), (1, 255)])
def test_a_group_fades_as_one_where_the_header_says_so(flags, alpha):
    layers = [layer(group=True, opacity=128), layer("body", level=1), layer("hat", level=1)]
    found = read((1, 1), [*layers, cel(1, "g"), cel(2, "w")], flags=flags)
    assert found.frames[0].tolist() == [[[255, 255, 255, alpha]]]
    assert list(found.evidence[0].layers) == ["hat"]


@pytest.mark.parametrize(
    ("blend", "expected"),
    [
        (1, [40, 160]), (2, [211, 244]), (3, [80, 233]), (4, [51, 200]), (5, [200, 204]), (6, [236, 255]),
        (7, [0, 190]), (8, [167, 233]), (9, [87, 218]), (10, [149, 4]), (11, [171, 84]), (16, [251, 255]),
        (17, [0, 4]), (18, [65, 255]),
    ],
)  # fmt: skip
def test_blend_modes(blend, expected):
    chunks = [layer(), layer(blend=blend), cel(0, [[[51, 204, 0, 255]]]), cel(1, [[[200, 200, 0, 255]] * 2])]
    blended, alone = read((2, 1), chunks).frames[0][0].tolist()
    assert blended[:2] == expected
    assert alone == [200, 200, 0, 255]


@pytest.mark.parametrize(
    ("blend", "expected"), [(12, [128] * 3), (13, [128] * 3), (14, [112, 112, 255]), (15, [28] * 3)]
)
def test_blue_over_grey_in_the_modes_of_hue_and_luminosity(blend, expected):
    chunks = [layer(), layer(blend=blend), cel(0, [[[128, 128, 128, 255]]]), cel(1, [[[0, 0, 255, 255]]])]
    assert read((1, 1), chunks).frames[0][0, 0, :3].tolist() == pytest.approx(expected, abs=1)


@needs_corpus
def test_blend_modes_match_the_exports_of_aseprite_exactly():
    paths = sorted(CORPUS.glob("blends/*.ase"))
    assert paths
    for path in paths:
        if "hue" not in path.name and "saturation" not in path.name:  # Those exports are older than 1.3.15.1.
            assert_array_equal(read_image(path).frames[0], pixels_of(rgba(path.with_suffix(".png"))), path.name)


@pytest.mark.parametrize("color", [(200, 60, 60), (60, 200, 60), (60, 60, 200), (200, 200, 60), (60, 200, 200)])
@pytest.mark.parametrize("blend", [12, 13])
def test_a_colour_with_two_equal_channels_keeps_its_own_hue_and_saturation(color, blend):
    pixels = [[[*color, 255]]]
    found = read((1, 1), [layer(), layer(blend=blend), cel(0, pixels), cel(1, pixels)])
    assert found.frames[0][0, 0, :3].tolist() == pytest.approx(color, abs=1)


def test_an_unknown_blend_mode_is_refused_unless_it_is_hidden():
    with pytest.raises(PxlError, match=r'art\.aseprite: layer "tint" has the blend mode number 19'):
        read((1, 1), [layer("tint", blend=19), cel(0, "r")])
    shows((1, 1), [layer("tint", blend=19, flags=HIDDEN), cel(0, "r")], ".")


def test_an_indexed_sprite_ignores_opacity_and_blend_modes():
    chunks = [make.palette(INKS["."], INKS["g"], INKS["r"]), layer(), layer(opacity=100, blend=1)]
    shows((2, 1), [*chunks, cel(0, [[1, 1]]), cel(1, [[0, 2]], opacity=9)], "gr", depth=8)


def test_a_palette_chunk_may_be_empty():
    shows((1, 1), [make.palette(), layer(), cel(0, "r")], "r")


@pytest.mark.parametrize(("z", "top"), [(0, "b"), (1, "b"), (2, "r")])
def test_z_index_moves_a_cel_past_that_many_layers(z, top):
    shows((2, 1), [layer(), layer(), layer(), cel(0, "rr", z=z), cel(1, "gg"), cel(2, "b")], top + "gr"[z > 0])


@pytest.mark.parametrize(("flags", "z", "top"), [(3, 1, "b"), (3, 2, "r"), (1, 3, "b"), (1, 4, "r")])
def test_z_index_counts_only_siblings_where_groups_are_composed(flags, z, top):
    layers = [layer(), layer(group=True), layer(level=1), layer(level=1), layer()]
    shows((1, 1), [*layers, cel(0, "r", z=z), cel(4, "b")], top, flags=flags)


def test_linked_cels_durations_and_tags():
    tags = make.tags(("walk", 0, 1, 2, 0), ("walk", 1, 7, 1, 1), ("", 0, 0, 0, 0))
    found = read((2, 1), [layer(), tags, cel(0, "r", x=1)], [], [make.linked(0, 0)], durations=[40, 50, 60])
    assert_array_equal(found.frames, [picture(".r"), picture(".."), picture(".r")])
    assert found.durations == [40, 50, 60]
    assert found.tags == {
        "walk": Tag(0, 1, direction="pingpong"),
        "walk-2": Tag(1, 2, False, direction="reverse"),
        "tag": Tag(0, 0),
    }


def test_tiles_and_their_flips():
    tiles = [[1, 1 | make.FLIP_X, 0], [1 | make.FLIP_Y, 1 | make.FLIP_DIAGONAL, 1 | make.FLIP_DIAGONAL | make.FLIP_X]]
    chunks = [make.tileset(".. ..", "rg bw"), layer(tileset=0), make.tilemap(0, tiles)]
    shows((6, 4), chunks, "rggr.. bwwb.. bwrbbr rggwwg")


def test_slices_give_boxes_and_an_origin():
    slices = [make.slice_of("hit", (1, 1, 2, 3, 4), (2, 0, 0, 0, 0)), make.slice_of("feet", (0, 2, 6, 4, 2, 2, 1))]
    found = read((8, 8), [layer(), *slices], [], [])
    assert list(found.origins) == [(4, 7)] * 3
    assert [boxes.get("hit") for boxes in found.boxes] == [None, (1, 2, 3, 4), None]


def test_layers_are_evidence():
    layers = [layer("body"), layer("eyes", group=True), layer("Layer 2", level=1)]
    (evidence,) = read((3, 1), [*layers, cel(0, "ggg"), cel(2, "#", x=1)]).evidence
    assert {name: mask.points() for name, mask in evidence.layers.items()} == {
        "body": [(0, 0), (2, 0)],
        "eyes": [(1, 0)],
    }
    assert_array_equal(evidence.under, picture(".g."))


@pytest.mark.parametrize(
    ("chunks", "message"),
    [
        ([layer(), make.linked(0, 0)], "linked to one that is not there"),
        ([layer(), cel(1, "r")], "on no layer"),
        ([layer(level=1)], "in no group"),
        ([layer(), cel(0, "r", size=(2, 2))], "pixels are missing"),
        ([layer(), cel(0, "r", size=(65535, 65535))], "the limit is 8192x8192"),
        ([layer(tileset=0), make.tilemap(0, [[1]])], "has no tileset"),
        ([make.tileset("r", external=True), layer(tileset=0), make.tilemap(0, [[1]])], "in another file"),
    ],
)
def test_what_cannot_be_drawn_is_named(chunks, message):
    with pytest.raises(PxlError, match=message):
        read((2, 2), chunks)


def test_no_more_is_unpacked_than_a_cel_needs():
    path = write("art.ase", make.aseprite((1, 1), [layer(), cel(0, np.full((2048, 2048, 4), 255), size=(1, 1))]))
    read_image(path)  # Loads the modules.
    tracemalloc.start()
    found = read_image(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1 << 20
    assert_array_equal(found.frames, [picture("w")])


@needs_corpus
def test_frames_equal_aseprites_own_exports():
    exports = sorted(CORPUS.glob("artwork/ase_*.frame*.png"))
    assert exports
    for export in exports:
        stem, frame = export.stem.split(".frame")
        assert_array_equal(read_image(export.with_name(f"{stem}.aseprite")).frames[int(frame)], pixels_of(rgba(export)))
