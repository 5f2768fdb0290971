"""A palette with a person's corrections, as it was first written."""

from pathlib import Path

from helpers import pxl, save


def test_marked_pieces_count_over_any_guess():
    palette = Path(__file__).with_name("pieces") / "elf-palette.pxl"
    grid = pxl("mask", save("elf.png", "rrrr ssss ssss ssss .rr."), "--palette", palette, "--json").json["grid"]
    assert [row[1] for row in grid] == ["shoes", "skin", "skin", "skin", "hair"]
