"""The studio's previews and variants, in Chromium."""

from pathlib import Path

import numpy as np
from built_sprites import built
from labelled import boy, parts
from playwright.sync_api import expect
from studio_page import GREEN, button, keep, place, ramp, variants, wait_for_picture, wait_for_saves, wait_for_stage

from helpers import pxl, rgba, save, write

# Variants and sizes.


def test_the_previews_are_what_the_build_makes_with_its_sizes_method_and_touch_ups(visit):
    front = boy("game")[0]
    write("game/pxl.toml", '[atlases.cast]\nsources = ["**"]\nsizes = [1, 0.5, 0.6]\nmethod = "nearest"\n')
    assert pxl("touchup", front, "--by", "0.5").status == 0
    touchup = Path("game/boy_front@0.5x.touchup.png")
    painted = rgba(touchup).copy()
    painted[0, :] = rgba(front)[15, 8]
    save(touchup, painted)
    page = visit()
    keep(page, "green", shirt="#20a040")
    assert pxl("build", "game").status == 0
    expect(page.locator("#previews figcaption")).to_have_text(["×0.5", "×0.6", "×1"])
    for sprite in ("boy_front", "boy_front_green"):
        for factor, atlas in (("0.5", "cast@0.5x"), ("0.6", "cast@0.6x"), ("1", "cast")):
            wait_for_picture(page, f"canvas[data-factor='{factor}']", built(sprite, atlas))
        button(page, "green").click()
    assert built("boy_front_green", "cast@0.5x")[0, :, 3].all()


def test_keep_takes_all_of_the_shown_variant_and_all_of_the_character(visit):
    boy("game")
    write("game/pxl.toml", '# Ours.\n[variants.odd]\nhue = 90\ntokens = ["shirt"]\n')
    page = visit()
    button(page, "odd").click()
    keep(page, "odder", hair="#20a040")
    assert variants()["odder"] == {"sources": ["boy_*"], "hue": 90, "tokens": ["shirt"], "set": {"hair": "#20a040"}}
    assert Path("game/pxl.toml").read_text().startswith("# Ours.\n")
    save("game/boy_walk_left.png", rgba("game/boy_side.png")[:, ::-1])
    expect(page.locator("#views figure")).to_have_count(5)
    assert pxl("build", "game").status == 0
    assert (built("boy_walk_left_odder") == GREEN).all(-1).any()


def test_keep_asks_before_it_replaces_a_variant(elf, visit):
    write("game/pxl.toml", '[variants.red]\nhue = 40\nset = { shirt = "red" }\n')
    before, page = variants(), visit()
    keep(page, "red", hair="#20a040")
    expect(page.locator("#consent")).to_contain_text('There is a variant "red" already')
    page.locator("#consent").get_by_role("button", name="Cancel").click()
    assert variants() == before
    keep(page, "red")
    button(page, "Replace").click()
    wait_for_saves(page)
    assert variants() == {"red": {"set": {"hair": "#20a040"}}}


def test_a_variant_is_given_to_another_character_or_to_all_that_are_listed(elf, visit):
    for name in ("orc", "orc-chief"):
        write(f"game/orcs/{name}.pxl", elf.read_text().replace('"elf"', f'"{name}"'))
    page = visit()
    keep(page, "green", hair="#20a040")
    page.locator(".card[title='orcs/orc.pxl']").click()
    page.locator("#variants .foreign").click()
    wait_for_stage(page, 1, 0, GREEN)
    keep(page, "green")
    page.get_by_label("Find a character").fill("orc")
    page.get_by_label("Keep it for").select_option("for all 2")
    keep(page, "pale", skin="#ffffff")
    assert variants() == {
        "green": {"sources": ["elf.pxl", "orcs/orc.pxl"], "set": {"hair": "#20a040"}},
        "pale": {"sources": ["orcs/**"], "set": {"skin": "#ffffff"}},
    }


def test_the_preview_is_what_a_typed_name_gets(visit):
    front = boy("game")[0]
    page = visit(front)
    with page.expect_response(lambda answer: "reach" in answer.url) as previewed:
        page.mouse.click(*place(page, 8, 15))
    page.get_by_label("Another name").fill("coat")
    shown = {tuple(point) for point in previewed.value.json()["pixels"][0]}
    page.keyboard.press("Enter")
    expect(ramp(page, "coat")).to_be_visible()
    assert shown == {(x, y) for y, x in np.argwhere(parts(front) == "coat").tolist()}
