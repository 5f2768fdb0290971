"""`render --state` and `--nine-slice`."""

import pytest
from sources import rules

from helpers import pxl, rgba, write

FACE = """{type: "sprite", name: "s", size: [3, 1], palette: {skin: "#804020", skin_lit: "#c08040", eye: "#00f"},
 roles: {skin: "fill", eye: "anchor"},
 regions: {skin: {rect: [0, 0, 2, 1]}, skin_lit: {points: [[2, 0]]}, eye: {points: [[1, 0]]}}}
"""
PANEL = """{type: "sprite", name: "s", palette: {a: "#100", b: "#200", c: "#300", d: "#400"},
 legend: {a: "a", b: "b", c: "c", d: "d"}, map: ["abcd", "ddda"], nine_slice: {left: 1, right: 1, top: 1, bottom: 0}}
"""


def states(written, name="r"):
    return f'{{type: "state-rules", name: "{name}", rules: {written}}}\n'


def drawn(text, *flags):
    run = pxl("render", write("art.pxl", text), "-o", "s.png", "--strict", *flags)
    assert run.status == 0, run.said
    return " ".join(bytes(pixel).hex().removesuffix("ff") for pixel in rgba("s.png")[0])


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ('{".hurt [role=fill]": {color: "red"}}', "ff0000 0000ff c08040"),
        ('{".hurt [token*=skin]": {filter: "brightness(50%)"}}', "402010 0000ff 604020"),
        ('{".hurt [token=eye]": {filter: "invert() grayscale(1)"}}', "804020 ededed c08040"),
        ('{".hurt [token=eye]": {filter: "hue-rotate(180deg)"}}', "804020 252500 c08040"),
        ('{".hurt": {opacity: 0.5}, ".hurt [token=eye]": {opacity: 1}}', "80402080 0000ff c0804080"),
        ('{".hurt .cold": {color: "eye"}, ".hurt": {}}', "804020 0000ff c08040"),
        ('{".hurt": {filter: "drop-shadow(1px 0 0 rgb(1 2 3))"}}', "804020 0000ff c08040 010203"),
        ('[{selector: ".hurt [token=eye]", apply: {visible: false}}]', "804020 804020 c08040"),
        ('[{selector: ".hurt [role=fill]", apply: {z: 5}}]', "804020 804020 c08040"),
        ('[{selector: ".hurt [token=eye]", apply: {transform: "translate(-1, 0)"}}]', "0000ff 804020 c08040"),
    ],
)
def test_effects(written, expected):
    assert drawn(FACE + states(written), "--state", "hurt") == expected
    assert drawn(FACE + states(written)) == "804020 0000ff c08040"


def test_several_states_and_a_named_set():
    text = FACE + states('{".a .b": {color: "eye"}}') + states('{".a [token=eye]": {color: "#fff"}}', "other")
    assert drawn(text, "--state", "a b") == drawn(text, "--state", "a", "--state", "b") == "0000ff ffffff 0000ff"
    assert drawn(text.replace("roles:", '"state-rules": "r", roles:'), "--state", "a,b") == "0000ff 0000ff 0000ff"


def test_an_animation_in_a_state():
    text = FACE + states('{".a": {color: "eye"}}') + '{type: "animation", name: "n", frames: ["s", "s"]}'
    assert drawn(text, "--spritesheet", "--state", "a") == " ".join(["0000ff"] * 6)


def test_a_flag_that_changes_nothing_is_an_error(tmp_path):
    source = write("art.pxl", FACE + states('{".hurt": {}}'))
    for flags, words in ((["--state", "hurd"], 'did you mean "hurt"'), (["--nine-slice", "9x9"], "no sprite here")):
        run = pxl("render", source, "-o", "s.png", *flags)
        assert (run.status, words in run.err, (tmp_path / "s.png").exists()) == (1, True, False)


@pytest.mark.parametrize(
    ("written", "rule"),
    [
        ('{"hurt": {}}', "invalid_value"),
        ('{"[role=fil]": {}}', "invalid_value"),
        ('{".a": {filter: "blur(2px)"}}', "invalid_value"),
        ('{".a": {animation: "shake"}}', "unsupported"),
        ('{".a": {colour: "red"}}', "unknown_field"),
    ],
)
def test_wrong_rules(written, rule):
    assert rules(FACE + states(written)) == [rule]


def test_nine_slice():
    assert drawn(PANEL, "--nine-slice", "7x3") == "110000 220000 220000 220000 330000 330000 440000"
    assert rgba("s.png")[:, 0, 0].tolist() == [17, 68, 68]
    run = pxl("render", "art.pxl", "--nine-slice", "1x1", "-o", "s.png")
    assert (run.status, "leave no room" in run.err, rgba("s.png").shape) == (0, True, (2, 4, 4))
