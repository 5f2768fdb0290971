"""Every command that writes files tells of them in JSON, in one shape."""

from pathlib import Path

import pytest

from helpers import pxl, save, write

DOT = '{type: "sprite", name: "dot", size: [1, 1], palette: {a: "#000"}, regions: {a: {points: [[0, 0]]}}}'


@pytest.mark.parametrize(
    ("call", "outputs"),
    [
        ("import a.png -o out/", ["out/a.pxl"]),
        ("render dot.pxl -o out/", ["out/dot.png"]),
        ("scale a.png --by 2 -o out/", ["out/a.png"]),
        ("rotate a.png --degrees 90 -o out/", ["out/a.png"]),
        ("recolor dot.pxl --set a=red -o out/", ["out/dot.pxl"]),
        ("fmt dot.pxl", ["dot.pxl"]),
    ],
)
def test_outputs_and_failures(call, outputs):
    save("a.png", "#g gg")
    write("dot.pxl", DOT)
    run = pxl(*call.split(), "--json")
    assert (run.status, run.json["outputs"], run.json["errors"]) == (0, outputs, [])
    assert all(Path(output).exists() for output in outputs)
    run = pxl(*call.replace("a.png", "no.png").replace("dot.pxl", "no.pxl").split(), "--json")
    assert (run.status, run.json["outputs"]) == (1, [])
    assert [error["type"] for error in run.json["errors"]] == ["unreadable_file"]


@pytest.mark.parametrize("call", ["draw no.pxl --set 0,0=a", "mask no.pxl"])
def test_a_missing_file_is_reported_though_no_sprite_is_named(call):
    run = pxl(*call.split(), "--json")
    assert (run.status, [error["type"] for error in run.json["errors"]]) == (1, ["unreadable_file"])


def test_a_build_lists_what_it_wrote_and_what_it_kept():
    assert pxl("build", "--json").json["errors"][0]["message"].startswith("there is no pxl.toml")
    write("pxl.toml", "")
    write("dot.pxl", DOT)
    first, second = pxl("build", "--json").json, pxl("build", "--json").json
    assert first["outputs"] == second["unchanged"] == ["build/atlas.png", "build/atlas.json"]
    assert second["outputs"] == second["removed"] == []
