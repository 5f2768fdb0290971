from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import pxl

from helpers import EXAMPLES, picture, rgba, save
from helpers import pxl as command

HERO = EXAMPLES / "hero.pxl"
pytestmark = pytest.mark.filterwarnings("ignore::pxl.PxlWarning")


def test_every_public_name_is_there():
    from pxl import api

    assert pxl.__all__ == api.__all__
    assert all(getattr(pxl, name).__doc__ for name in pxl.__all__)


@pytest.mark.parametrize("given", [str, Path, rgba, lambda path: Image.fromarray(rgba(path)), pxl.load, pxl.analyze])
def test_every_kind_of_input_gives_the_pixels_of_the_command(given):
    pxl.save(pxl.load(HERO), "hero.png")
    command("scale", "hero.png", "--by", 0.75, "-o", "small.png")
    assert np.array_equal(pxl.scale(given("hero.png"), 0.75).to_image(), rgba("small.png"))


def test_an_animation_and_a_sheet_are_saved_as_the_command_saves_them():
    save("sheet.png", np.hstack([pxl.load(HERO).pixels] * 2))
    size = pxl.load(HERO).size
    command("scale", "sheet.png", "--grid", "{}x{}".format(*size), "--by", 0.5, "-o", "a.png")
    command("scale", EXAMPLES / "slime.pxl", "--by", 0.5, "-o", "a.gif")
    assert pxl.save(pxl.scale("sheet.png", 0.5, grid=size), "b.png") == [Path("b.png")]
    pxl.save(pxl.scale(EXAMPLES / "slime.pxl", 0.5), "b.gif")
    assert all(Path(f"a.{kind}").read_bytes() == Path(f"b.{kind}").read_bytes() for kind in ("png", "gif"))


def test_a_drawing_gives_a_drawing_and_changes_chain():
    hero = pxl.load(HERO)
    result = pxl.rotate(pxl.recolor(pxl.scale(hero, 2), {"skin": (141, 85, 36)}), 90)
    assert result.size == (2 * hero.size[1], 2 * hero.size[0])
    assert (141, 85, 36, 255) in {token.color for token in result.tokens}
    pxl.save(pxl.recolor(pxl.scale(HERO, 2), hue=90, tokens="skin"), "big.pxl")
    assert pxl.load("big.pxl").size == (2 * hero.size[0], 2 * hero.size[1])


def test_cells_of_an_array_by_name():
    cells = pxl.analyze(picture("rr.. gg.b"), grid=2).drawings
    assert [cell.name for cell in cells] == ["sprite-0", "sprite-1"]
    assert np.array_equal(pxl.load(picture("rr.. gg.b"), "sprite-1", grid="2x2").pixels, picture(".. .b"))


def test_losses_warn_at_the_callers_line_or_raise():
    with pytest.warns(pxl.PxlWarning) as caught:
        pxl.scale(HERO, to=(2, 2))
    assert {(one.message.finding.rule, one.filename) for one in caught} == {("lost_promise", __file__)}
    with pytest.raises(pxl.PxlError) as raised:
        pxl.scale(HERO, to=(2, 2), strict=True)
    assert raised.value.rule == "lost_promise"


def test_save_loses_nothing_unasked():
    pxl.save(pxl.load(HERO), "hero.pxl")
    with pytest.raises(pxl.PxlError, match="left as it is"):
        pxl.save(pxl.scale("hero.pxl", 2), "hero.pxl")
    with pytest.raises(pxl.PxlError, match="translucency"):
        pxl.save(np.full((1, 1, 4), 99, np.uint8), "veil.gif", strict=True)
    assert not Path("veil.gif").exists()
    pxl.save(pxl.scale("hero.pxl", to=64), "hero.pxl", force=True)
    assert pxl.load("hero.pxl").size == (64, 64)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pxl.scale(HERO), "either"),
        (lambda: pxl.scale(HERO, (8, 8)), "number"),
        (lambda: pxl.scale(HERO, to=(8.5, 8)), "not a size"),
        (lambda: pxl.scale(HERO, 2, method="cubic"), "no method"),
        (lambda: pxl.scale("nowhere.png", 2), "no such file"),
        (lambda: pxl.scale(np.zeros((4, 4)), 2), "shape"),
        (lambda: pxl.scale(pxl.load(HERO), 2, grid=8), "where an image is read"),
        (lambda: pxl.rotate(HERO, float("nan")), "finite"),
        (lambda: pxl.recolor(HERO), "nothing to recolour"),
        (lambda: pxl.recolor(HERO, {"skin": (300, 0, 0)}), "not a colour"),
        (lambda: pxl.recolor(HERO, {"skni": "red"}), 'did you mean "skin"'),
        (lambda: pxl.load(HERO, "hreo"), 'did you mean "hero"'),
        (lambda: pxl.load(EXAMPLES / "palettes/world.pxl"), "no sprite"),
        (lambda: pxl.save(HERO, "hero.jpg"), "format"),
    ],
)
def test_bad_values(call, message):
    with pytest.raises(pxl.PxlError, match=message):
        call()


@pytest.mark.parametrize("opened", [pxl.load, pxl.analyze, lambda path: pxl.scale(pxl.load(path), 2)])
def test_an_input_is_replaced_only_when_asked(opened):
    before = save("a.png", "rg").read_bytes()
    with pytest.raises(pxl.PxlError, match="an input"):
        pxl.save(opened("a.png"), "a.png")
    assert Path("a.png").read_bytes() == before


def test_validate_takes_what_the_command_takes():
    pxl.save(pxl.load(picture("rr. ... ..g")), "a.pxl")
    assert {finding.rule for finding in pxl.validate(select="stray_pixel")} == {"stray_pixel"}
    assert [finding.rule for finding in pxl.validate(save("b.png", "b"), palette="a.pxl")] == ["off_palette"]


def test_an_error_has_its_place():
    Path("a.pxl").write_text("\n {]")
    with pytest.raises(pxl.PxlError) as raised:
        pxl.load("a.pxl")
    assert (raised.value.file, raised.value.line, raised.value.rule) == ("a.pxl", 2, "json_syntax")


def test_broken_settings_are_not_passed_over():
    Path("pxl.toml").write_text('[artwork."*.png"]\ngrid = 2x2')
    with pytest.raises(pxl.PxlError, match=r"pxl\.toml"):
        pxl.load(save("a.png", "rg"))
    assert command("show", "a.png").status == 1
