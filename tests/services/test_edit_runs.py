"""Any run of edits leaves source that parses, draws the same pixels and keeps every comment."""

import random
import re
from pathlib import Path

import numpy as np
import pytest

from pxl.semantics.palette import Relation, Role
from pxl.services.edit import edits
from pxl.services.edit.service import edit
from pxl.services.requests import Unsaved, Workspace, load

from helpers import pxl, save, write

PALETTES = """// c1 the cast
{
  type: "palette", name: "day", /* c2 */
  colors: {
    "--warm": "#e9b", ink: "#112", // c3
    '{skin}': "var(--warm)", blush: { from: "skin", shift: { lightness: -9 /* c4 */ } },
    left: "#112", right: "#112", boots: "#4080c0"
  },
  ramps: { coat: { base: "#4080c0" /* c5 */ } },
  roles: { ink: "boundary", skin: "fill", left: "anchor", /* c6 */ right: "anchor" },
  relationships: {
    left: [{ type: "paired-with", target: "right" }, // c7
      { type: "contained-within", target: "skin" }],
    ink: { type: "adjacent-to", target: "{coat}" }, // c8
  },
}
{"type":"palette","name":"night","colors":{"ink":"#001","skin":"#768","blush":"#657","left":"#001","right":"#001",
  "boots":"#124","coat":"#124","coat_1":"#012","coat+1":"#235"}} // c9
"""
SPRITES = """{
  type: "sprite", name: "stand", size: [10, 12], palette: "@include:palettes#day",
  regions: {
    skin: { rect: [2, 1, 6, 4] }, // c10
    blush: { points: [[2, 4], /* c11 */ [7, 4]], within: "skin" },
    left: { points: [[3, 2]] }, right: { points: [[6, 2]], role: "anchor" },
    coat: { rect: [2, 5, 6, 4] }, fold: { rect: [2, 8, 6, 1], token: "coat_1" },
    boots: { union: [{ rect: [2, 9, 2, 2] }, { rect: [6, 9, 2, 2] }] }, // c12
    ink: { "auto-outline": ["skin", "coat", "boots"] },
  },
}
{
  type: "sprite", name: "step", palette: "@include:palettes", roles: { blush: "fill" /* c13 */ },
  legend: { "#": "ink", s: "skin", b: "blush", l: "left", r: "right", c: "coat", h: "coat+1", o: "boots" },
  map: [
    "..........", "..######..", ".#ssssss#.", ".#slssrs#.", // c14
    ".#ssssss#.", ".#bssssb#.", ".#chhccc#.", ".#cccccc#.", ".#cccccc#.", ".#oo##oo#.", ".#oo##oo#.", "..##..##..",
  ],
}
{ type: "sprite", name: "dusk", source: "stand", palette: "@include:palettes#night", transform: ["outline:ink"] }
{ type: "variant", name: "pale", base: "step", palette: { skin: "#fee" /* c15 */ } }
{ type: "animation", name: "walk", frames: ["stand", "step"], palette_cycle: { tokens: ["coat", "coat+1"] } }
{ type: "state-rules", name: "fight", rules: { ".hurt [token=skin]": { color: "blush" } } } // c16
"""
HERO = Path("hero.pxl")
NAMES = ["hair", "eye", "shoes", "a b", "fold", "skin", "outline"]


def random_edit(rng, tokens):
    one, other = rng.choice(tokens), rng.choice(tokens)
    x, y = rng.randrange(2, 8), rng.randrange(1, 11)
    return rng.choice([
        edits.Rename(one, rng.choice(NAMES)),
        edits.SetRole(one, rng.choice([*Role, None])),
        edits.SetParent(one, rng.choice([other, None])),
        edits.Relate(one, rng.choice(list(Relation)), other),
        edits.Unrelate(one),
        edits.Merge(one, rng.choice([name for name in tokens if tokens.colors[name] == tokens.colors[one]])),
        *(edits.NamePiece(x, y, rng.choice(NAMES), extent) for extent in ("piece", "piece", "ramp")),
    ])  # fmt: skip


class Tokens(list):
    def __init__(self, palette):
        super().__init__(palette.colors)
        self.colors = palette.colors


def comments(texts):
    return sorted(re.findall(r"(?://|/\*) (c\d+)", "".join(texts.values())))


@pytest.mark.parametrize("seed", range(8))
def test_a_run_of_edits_keeps_pixels_and_comments(seed):
    rng, texts, made = random.Random(seed), {HERO: SPRITES, Path("palettes.pxl"): PALETTES}, 0
    asset, written = load(Workspace(Unsaved(texts, None)), HERO), comments(texts)
    for _ in range(10):
        one = random_edit(rng, Tokens(asset.drawings[0].palette))
        report = edit(Workspace(Unsaved(texts, None)), HERO, [one], sprite=rng.choice(["stand", "step"]))
        # An edit that makes no sense is refused, but none fails in the making.
        assert "nothing was changed" not in "".join(finding.message for finding in report.findings), one
        texts, made = texts | report.data.texts, made + bool(report.data.texts)
        before, asset = asset, load(Workspace(Unsaved(texts, None)), HERO)
        assert not [finding for finding in asset.findings if finding.severity == "error"], one
        assert comments(texts) == written, one
        for old, new in zip(before.drawings, asset.drawings, strict=True):
            is_named = any(f'"{old.name}"' in remark.text for remark in report.remarks if "computed" in remark.text)
            assert np.array_equal(old.pixels, new.pixels) or (is_named and old.name in ("dusk", "pale")), one
    assert made >= 3


def test_a_folder_in_place_of_a_file_is_refused():
    save("a.png", "rb")
    run = pxl("edit", ".", "--piece", "0,0=hat")
    assert (run.status, "not an ordinary file" in run.said) == (1, True)


@pytest.mark.parametrize("arguments", [["edit", "--rename", "s=t"], ["draw", "-s", "a", "--erase", "0,0"]])
def test_broken_settings_are_named(arguments):
    write("pxl.toml", "[artwork")
    path = write("a.pxl", '{ type: "sprite", name: "a", palette: { s: "red" }, legend: { s: "s" }, map: ["s"] }')
    run = pxl(*arguments, path)
    assert (run.status, run.err.startswith("pxl.toml:1:")) == (1, True)
