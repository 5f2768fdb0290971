"""`pxl draw` and `pxl mask`."""

import pytest

from helpers import pxl, write

PALETTE = '{ type: "palette", name: "p", colors: { a: "#111", b: "#888", c: "#eee" }, roles: { b: "fill" } } // mine\n'
REGIONS = """{
  type: "sprite", name: "s", size: [5, 3], palette: "p",
  regions: {
    a: { rect: [0, 0, 2, 3], role: "fill" }, // left
    b: { points: [[4, 0]], z: 50 },
  },
}
"""
MAP = '{ type: "sprite", name: "s", palette: "p", legend: { a: "a", b: "b" }, map: ["aa..b", "aa...", "aa..."] }\n'


def rows(path):
    return " ".join("".join(row) for row in pxl("mask", path, "--json").json["grid"])


@pytest.mark.parametrize("sprite", [REGIONS, MAP], ids=["regions", "map"])
@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--set 0,0={b} --set 4,0=a --set 3,2='c'", "ba__a aa___ aa_c_"),
        ("--erase 1,1 --erase 4,0", "aa___ a____ aa___"),
        ("--rect 1,1,9,9=c", "aa__b acccc acccc"),
        ("--line 0,0,2,0=c --line 4,1,4,2=c", "ccc_b aa__c aa__c"),
        ("--flood 3,1=c --flood 0,0=b", "bbccb bbccc bbccc"),
        ("--circle 2,1,1=b --set 2,1=c", "aab_b abbb_ aab__"),
        ("--ellipse 2,1,1,1=a --erase 0,0", "_aa_b aaaa_ aaa__"),
    ],
)
def test_each_stroke_shows_and_the_rest_of_the_file_stays(sprite, flags, expected):
    path = write("a.pxl", PALETTE + sprite)
    run = pxl("draw", path, "-s", "s", *flags.split())
    assert (run.status, run.err, rows(path)) == (0, "Saved: a.pxl\n", expected)
    assert path.read_text().startswith(PALETTE)
    assert sprite is MAP or ('role: "fill" }, // left' in path.read_text() and "z: 50" in path.read_text())


def test_a_dry_run_and_another_output_leave_the_file():
    path = write("a.pxl", PALETTE + REGIONS)
    assert "+    b: { points: [[4, 0], [3, 0]], z: 50 }," in pxl("draw", path, "--set", "3,0=b", "--dry-run").out
    assert pxl("draw", path, "--set", "4,0=b", "--dry-run").out == "No changes.\n"
    assert pxl("draw", path, "--set", "3,0=b", "-o", "b.pxl").status == 0
    assert (rows("b.pxl")[:5], path.read_text()) == ("aa_bb", PALETTE + REGIONS)
    assert pxl("draw", path, "--set", "2,0=b", "-o", "b.pxl").status == 1


@pytest.mark.parametrize(
    ("call", "status", "said"),
    [
        ("draw --set 0,0=a", 2, '"s", "t"'),
        ("draw -s u --set 0,0=a", 1, 'no sprite "u"'),
        ("draw -s s --set 0=a", 2, "X,Y=TOKEN"),
        ("draw -s s --set 0,0=z", 1, 'no token "z"'),
        ("draw -s s --set 9,0=a", 1, "canvas of 5x3"),
        ("draw -s t --set 0,0=a", 1, "no shapes of its own"),
        ("mask", 2, '"s", "t"'),
        ("mask -s u", 1, 'no sprite "u"'),
        ("mask -s s --sample 5,0", 1, "off the canvas"),
        ("mask -s s --region 1,1", 2, "X,Y,W,H"),
    ],
)
def test_bad_requests(call, status, said):
    run = pxl(*call.split(), write("a.pxl", PALETTE + REGIONS + '{ type: "sprite", name: "t", source: "s" }'))
    assert (run.status, said in run.err) == (status, True)


@pytest.mark.parametrize(
    ("field", "said"),
    [
        ('palette: "gone",', '"gone"'),
        ('palette: "@gone",', '"@gone"'),
        ('palette: "@include:gone.pxl",', "gone.pxl"),
        ("", "has no palette"),
    ],
)
def test_drawing_without_a_palette_names_the_cause(field, said):
    text = REGIONS.replace('palette: "p",', field)
    path = write("a.pxl", text)
    run = pxl("draw", path, "--set", "3,0=a")
    assert (run.status, path.read_text()) == (1, text)
    assert said in run.err
    assert "no token" not in run.err


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--query {b} --count", {"token": "{b}", "count": 1, "coords": [[4, 0]]}),
        ("--bounds a", {"token": "{a}", "bounds": [0, 0, 2, 3], "pixel_count": 6}),
        ("--bounds c", {"token": "{c}", "bounds": None, "pixel_count": 0}),
        ("--sample 2,0", {"x": 2, "y": 0, "token": "{_}"}),
        ("--neighbors 4,0", {"x": 4, "y": 0, "token": "{b}", "neighbors": {"down": "{_}", "left": "{_}"}}),
        ("--region 3,0,4,1", {"x": 3, "y": 0, "width": 2, "height": 1, "grid": [["_", "b"]], "clamped": True}),
        ("--count", {"tokens": {"{_}": 8, "{a}": 6, "{b}": 1}, "total": 15}),
    ],
)
def test_mask_answers_in_the_json_of_pixelsrc(flags, expected):
    path = write("a.pxl", PALETTE + REGIONS)
    assert pxl("mask", path, "-s", "s", "--json", *flags.split()).json == expected
    assert pxl("mask", path, *flags.split()).out.startswith(f"{next(iter(expected))}: ")


def test_mask_lists_a_file():
    more = """{ type: "composition", name: "c", layers: [{ sprite: "s" }] }
        { type: "animation", name: "w", frames: ["s", "c"], duration: 50 }"""
    assert pxl("mask", write("a.pxl", PALETTE + REGIONS + more), "--list", "--json").json == {
        "sprites": [{"name": "s", "format": "regions", "size": [5, 3], "palette": "p", "region_count": 2}],
        "compositions": [{"name": "c", "layer_count": 1, "size": [5, 3]}],
        "animations": [{"name": "w", "frame_count": 2, "duration_ms": 100, "format": "frames"}],
    }
