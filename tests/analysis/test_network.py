"""The network that names parts, on art drawn here."""

import hashlib
from itertools import combinations

import numpy as np
import pytest
from artwork import SLIME

from pxl.analysis.network import KINDS, PARTS, TONES, predict, shipped_network
from pxl.networks import ExactArithmetic

from helpers import picture

# Each letter's colour, part and tone.
INKS = {
    "#": ((30, 22, 36), "outline", "outline"),
    "H": ((196, 72, 40), "hair", "base"),
    "h": ((140, 44, 36), "hair", "shadow"),
    "S": ((246, 201, 160), "skin", "base"),
    "s": ((214, 152, 116), "skin", "shadow"),
    "e": ((30, 22, 36), "eye", None),
    "T": ((60, 110, 210), "shirt", "base"),
    "t": ((40, 72, 150), "shirt", "shadow"),
    "L": ((84, 120, 64), "legs", "base"),
    "F": ((140, 44, 36), "shoes", None),  # The colour of the hair's shadow.
}
BOY = """
    ....######....
    ..##HHHHHH##..
    .#HHHHHHHHHH#.
    .#HHHHHHHHHh#.
    .#HHhHHHhHHh#.
    .#HhSShSSShh#.
    .#hSSeSSeSSh#.
    .#sSSeSSeSSs#.
    ..#SSSSSSSS#..
    ...#ssssss#...
    ..#TTTTTTTt#..
    .#TTTTTTTTtt#.
    .#TtTTTTTTtt#.
    .#SS#TTTt#SS#.
    ..##LLLLLL##..
    ...#LLLLLL#...
    ...#LL##LL#...
    ...#LL##LL#...
    ..#FFF##FFF#..
    ..####..####..
"""
POTION = """
    ....####....
    ....#ss#....
    ...######...
    ....#ww#....
    ...#wwww#...
    ..#wwwwww#..
    .#rrrrrrrr#.
    .#rwrrrrrr#.
    .#rrrrrrrr#.
    .#rrrrrrrr#.
    ..#rrrrrr#..
    ...######...
"""
LETTERS = np.array([list(row) for row in BOY.split()])


def boy():
    pixels = np.zeros((*LETTERS.shape, 4), np.uint8)
    for letter, (color, _, _) in INKS.items():
        pixels[letter == LETTERS] = *color, 255
    return pixels


def misread(prediction, letters=LETTERS):
    """The letters of the boy whose pixels, on average, are not given their part."""
    letters = letters[letters != "."]
    return [
        letter
        for letter, (_, part, _) in INKS.items()
        if prediction.parts[letters == letter, PARTS.index(part)].mean() < 0.6
    ]


def digest(predictions):
    arrays = (array for found in predictions for array in vars(found).values())
    return hashlib.sha256(b"".join(array.astype("<f8").tobytes() for array in arrays)).hexdigest()[:16]


def test_a_boy_has_his_parts_tones_and_ramps():
    found, letters = predict([boy()]), LETTERS[LETTERS != "."]
    assert misread(found) == []
    for letter, (_, _, tone) in INKS.items():
        assert tone in (None, TONES[found.tones[letter == letters].mean(axis=0).argmax()]), letter
    assert np.array_equal(found.detail > 0.5, letters == "e")
    color = dict(zip(letters, found.color))
    pairs = [
        one + other for one, other in combinations("HhSsTtL#", 2) if found.same_ramp[color[one], color[other]] > 0.5
    ]
    assert pairs == ["Hh", "Ss", "Tt"]


def test_characters_creatures_and_things_are_told_apart():
    found = [predict([figure]) for figure in (boy(), picture(SLIME), picture(POTION))]
    assert [KINDS[each.kinds.argmax()] for each in found] == ["character", "creature", "thing"]
    assert [each.parts[:, PARTS.index("eye")].max() > 0.5 for each in found] == [True, True, False]


def test_every_platform_gives_these_very_bits():
    """After retraining, put the new digest here."""
    found = [predict([boy(), boy()[:-3, ::-1]]), predict([picture(SLIME)]), predict([picture(POTION)])]
    assert digest(found) == "0435f8bd36b1e889"


@pytest.mark.parametrize("loudness", [1, 300])
def test_products_of_floats_equal_those_of_whole_numbers(loudness):
    """Even where activations are far larger than any that training saw."""

    class Checked(ExactArithmetic):
        def _product(self, name, values):
            weight = self.weights[f"{name}.weight"]
            rows = values.reshape(-1, len(weight))
            assert np.array_equal(rows, np.rint(rows))
            assert (abs(rows).astype(np.float64) @ abs(weight)).max() <= 2**24
            checked.add(f"{name}.weight")
            return super()._product(name, values)

    checked, weights = set(), dict(shipped_network().weights)
    weights["pixel.scale"] = weights["pixel.scale"] * loudness
    predict([boy()], Checked(weights))
    assert checked == {name for name in weights if name.endswith(".weight")}


def test_margins_hidden_colours_and_the_order_of_figures_change_nothing():
    framed = np.pad(boy(), ((3, 1), (0, 7), (0, 0)))
    framed[framed[..., 3] == 0] = 255, 0, 255, 0
    first, last = predict([boy(), boy()[:-3]]), predict([boy()[:-3], framed])
    area = np.count_nonzero(LETTERS != ".")
    assert np.array_equal(first.parts[:area], last.parts[-area:])


def test_reading_both_ways_gives_the_mean_of_each_figure_and_its_mirror_image():
    figures = [boy(), boy()[:-3, 2:]]
    plain, mirrored = predict(figures), predict([figure[:, ::-1] for figure in figures])
    both = predict(figures, both_ways=True)
    painted = figures[1][..., 3] > 0
    in_mirror = np.zeros(painted.shape)
    in_mirror[painted[:, ::-1]] = mirrored.detail[-painted.sum() :]
    assert np.allclose(2 * both.detail[-painted.sum() :], plain.detail[-painted.sum() :] + in_mirror[:, ::-1][painted])
    assert np.allclose(2 * both.same_ramp, plain.same_ramp + mirrored.same_ramp)
    assert np.allclose(2 * both.kinds, plain.kinds + mirrored.kinds)


def test_a_large_figure_is_read_reduced_and_keeps_its_eyes():
    found = predict([boy().repeat(9, axis=0).repeat(9, axis=1)])
    assert not {"e", "H", "S", "T"} & set(misread(found, LETTERS.repeat(9, axis=0).repeat(9, axis=1)))


@pytest.mark.parametrize("shape", [(1, 1), (1, 500), (500, 1), (2, 2), (300, 200)])
def test_noise_of_any_shape_gets_probabilities_and_is_no_character(shape):
    pixels = np.random.default_rng(0).integers(256, size=(*shape, 4), dtype=np.uint8)
    pixels[..., 3] = 255
    found = predict([pixels])
    assert np.allclose(found.parts.sum(axis=1), 1)
    assert KINDS[found.kinds.argmax()] != "character"
