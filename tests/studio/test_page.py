"""The page, in Chromium."""

import shutil
import tomllib
from pathlib import Path

import numpy as np
from labelled import boy, parts
from playwright.sync_api import expect

from helpers import EXAMPLES, pxl, rgba, save, write

STAGE, PREVIEW = "#picture", "#previews canvas[data-factor='1']"
HAIR, GREEN = [0xCC, 0x44, 0x33, 255], [0x20, 0xA0, 0x40, 255]


def place(page, x, y):
    box = page.locator(STAGE).bounding_box()
    zoom = box["width"] / int(page.get_attribute(STAGE, "width"))
    return box["x"] + (x + 0.5) * zoom, box["y"] + (y + 0.5) * zoom


def wait_for_pixel(page, canvas, x, y, color):
    page.wait_for_function(
        """([canvas, x, y, color]) => {
            const copy = new OffscreenCanvas(1, 1).getContext("2d");
            const shown = document.querySelector(canvas);
            if (shown?.width) copy.drawImage(shown, -x, -y);
            return String(copy.getImageData(0, 0, 1, 1).data) === String(color);
        }""",
        arg=[canvas, x, y, list(map(int, color))],
        polling=100,
    )


def ramp(page, name):
    return page.locator(f"#ramps li[data-ramp='{name}']")


def token_at(path, x, y):
    return pxl("mask", path, "--json").json["grid"][y][x]


def test_two_clicks_correct_an_import_and_its_recolour_and_keep_its_comments(visit):
    image, source = EXAMPLES / "game/art/cast/girl.png", Path("game/girl.pxl")
    assert pxl("import", "--analyze", image, "-o", source).status == 0
    assert pxl("edit", source, "--piece", "8,22=hair").status == 0  # Wrong, however well the import reads her.
    comments = ["// Drawn for the first level.", "/* keep these warm */"]
    write(source, comments[0] + "\n" + source.read_text().replace("colors: {", f"colors: {{ {comments[1]}"))
    page = visit(source)
    page.get_by_label("Colour of hair", exact=True).fill("#20a040")
    wait_for_pixel(page, PREVIEW, 10, 2, GREEN)
    shoe = rgba(image)[22, 8]
    read = "canvas => [...canvas.getContext('2d').getImageData(8, 22, 1, 1).data]"
    assert page.locator(PREVIEW).evaluate(read) != shoe.tolist()

    page.mouse.click(*place(page, 8, 22))
    page.get_by_role("button", name="shoes", exact=True).click()

    wait_for_pixel(page, PREVIEW, 8, 22, shoe)
    wait_for_pixel(page, PREVIEW, 10, 2, GREEN)
    assert token_at(source, 8, 22) == token_at(source, 14, 22) == "shoes"
    assert all(comment in source.read_text() for comment in comments)
    assert pxl("render", source, "-o", "drawn.png").status == 0
    assert np.array_equal(rgba("drawn.png"), rgba(image))
    for factor, width in (("0.5", "12"), ("0.75", "18"), ("1.5", "36")):
        expect(page.locator(f"canvas[data-factor='{factor}']")).to_have_attribute("width", width)


def test_keys_alone_name_a_piece_undo_it_and_redo_it(elf, visit):
    before, page = elf.read_bytes(), visit()
    page.locator("#board").focus()
    for key in ("ArrowDown", "ArrowDown", "ArrowRight", "Enter", "6"):
        page.keyboard.press(key)
    expect(ramp(page, "shoes")).to_be_visible()
    assert token_at(elf, 1, 5) == "shoes"
    page.keyboard.press("Control+z")
    expect(ramp(page, "shoes")).to_have_count(0)
    assert elf.read_bytes() == before
    page.keyboard.press("Control+Shift+z")
    expect(ramp(page, "shoes")).to_be_visible()
    page.keyboard.press("r")
    expect(page.locator("#legend")).to_contain_text("anchor")
    wait_for_pixel(page, STAGE, 1, 2, [255, 45, 120, 255])


def test_a_name_typed_at_the_menu_needs_no_click_in_its_field(elf, visit):
    page = visit()
    page.mouse.click(*place(page, 1, 5))
    expect(page.locator("#menu")).to_be_visible()
    page.keyboard.type("legs\n")
    expect(ramp(page, "legs")).to_be_visible()
    assert token_at(elf, 1, 5) == "legs"


def test_a_shade_is_dragged_to_another_ramp_and_a_stroke_takes_several_pieces(elf, visit):
    page = visit()
    page.get_by_label("The shade hair-shadow").drag_to(ramp(page, "shirt"))
    expect(ramp(page, "shirt").locator(".shade")).to_have_count(2)
    assert token_at(elf, 4, 0) == "shirt-shadow"
    page.mouse.move(*place(page, 1, 4))
    page.mouse.down()
    page.mouse.move(*place(page, 1, 5))
    page.mouse.up()
    page.get_by_role("button", name="legs", exact=True).click()
    expect(ramp(page, "legs").locator(".shade")).to_have_count(2)
    assert [token_at(elf, 1, y).partition("-")[0] for y in (0, 4, 5)] == ["hair", "legs", "legs"]


def test_after_one_unnamed_ramp_it_asks_about_the_next(elf, visit):
    write(elf, elf.read_text().replace("hair", "red").replace("shirt", "blue"))
    page = visit()
    page.mouse.click(*place(page, 1, 0))
    for part in ("hair", "shirt", "shoes"):
        page.locator("#menu").get_by_role("button", name=part, exact=True).click()
        expect(ramp(page, part)).to_be_visible()
    assert [token_at(elf, 1, y) for y in (0, 4, 5)] == ["hair", "shirt", "shoes"]


def test_it_follows_saves_and_keeps_the_picture_through_a_broken_one(elf, visit):
    text, page = elf.read_text(), visit()
    write("game/elf.tmp", text.replace("#c43", "#20a040")).replace(elf)
    wait_for_pixel(page, STAGE, 1, 0, GREEN)
    wait_for_pixel(page, ".card img", 1, 0, GREEN)
    write(elf, text.replace('"#eb9"', '"#eb9'))
    expect(page.locator("#broken")).to_be_visible()
    expect(page.locator("#findings")).to_contain_text("json_syntax")
    expect(page.locator(".card.broken")).to_be_visible()
    wait_for_pixel(page, STAGE, 1, 0, GREEN)
    wait_for_pixel(page, ".card img", 1, 0, GREEN)
    write(elf, text)
    wait_for_pixel(page, STAGE, 1, 0, HAIR)
    expect(page.locator("#broken")).to_be_hidden()
    save("game/new/gem.png", "rr rr")
    expect(page.locator(".card[title='new/gem.png'] img")).to_be_visible()


def test_colours_are_kept_as_a_variant_that_the_build_makes(elf, visit):
    page = visit()
    page.get_by_label("Colour of hair").fill("#20a040")
    page.get_by_label("Name of the variant").fill("green")
    page.get_by_role("button", name="Keep").click()
    expect(page.locator("#variants button")).to_have_attribute("aria-pressed", "true")
    wait_for_pixel(page, PREVIEW, 1, 0, GREEN)
    settings = Path("game/pxl.toml").read_text()
    assert settings.startswith("# Our settings.\n")
    assert tomllib.loads(settings)["variants"] == {"green": {"sources": ["elf.pxl"], "set": {"hair": "#20a040"}}}
    assert pxl("build", "game").status == 0
    assert (rgba(next(Path("game/build").rglob("game.png"))) == GREEN).all(-1).any()


def test_a_finding_lies_on_its_pixel_and_is_fixed_or_accepted(visit):
    write("game/pxl.toml", '[validate]\nselect = ["recommended"]\n')
    clean = rgba(EXAMPLES / "game/art/cast/girl.png")
    faulty = clean.copy()
    faulty[1, 1] = (200, 30, 30, 3)
    image, page = save("game/girl.png", faulty), visit()
    expect(page.locator(".card .badge")).to_have_text("1")
    zoom = page.locator(STAGE).bounding_box()["width"] / 24
    wait_for_pixel(page, "#overlay", round(zoom * 1.5), round(zoom), [0xFF, 0xC1, 0x5E, 255])
    page.get_by_role("button", name="Fix", exact=True).click()
    expect(page.locator("#findings")).to_contain_text("Nothing found")
    assert np.array_equal(rgba(image), clean)
    page.get_by_role("button", name="Undo").click()
    page.get_by_role("button", name="Accept").click()
    expect(page.locator("#findings")).to_contain_text("Nothing found")
    assert np.array_equal(rgba(image), faulty)
    assert pxl("validate", "--strict", "game").status == 0


def test_numbered_frames_play_and_cards_load_as_they_are_scrolled_to(visit):
    shutil.copytree(EXAMPLES / "game/art/cast/boy", "game/boy")
    for number in range(40):
        save(f"game/gems/gem-{number:03}-a.png", "rr rr")
    page = visit("game")
    expect(page.locator("#frames button")).to_have_count(4)
    page.get_by_role("button", name="Play").click()
    page.wait_for_function("() => document.querySelector('#frames').children[2].ariaCurrent === 'true'")
    page.get_by_role("button", name="Pause").click()
    last = page.locator(".card").last
    expect(last.locator("img")).to_have_count(0)
    last.scroll_into_view_if_needed()
    expect(last.locator("img")).to_be_visible()


def test_names_are_shown_as_text(elf, visit):
    markup = "<img src=x onerror=alert(1)>"
    write(elf, elf.read_text().replace('"shirt"', "shirt").replace("shirt", f'"{markup}"'))
    write("game/pxl.toml", f'[project]\nname = "{markup}"\n')
    page = visit()
    expect(page.locator("#project")).to_have_text(markup)
    expect(page.locator("#ramps")).to_contain_text(markup)
    expect(page.locator("img[src=x]")).to_have_count(0)


def test_the_preview_follows_a_typed_name_and_is_what_gets_saved(visit):
    front = boy("game")[0]
    page = visit(front)
    page.mouse.click(*place(page, 8, 15))
    with page.expect_response(lambda answer: '"part":"coat"' in (answer.request.post_data or "")) as previewed:
        page.get_by_label("Another name").fill("coat")
    shown = {tuple(point) for point in previewed.value.json()["pixels"]}
    page.keyboard.press("Enter")
    expect(ramp(page, "coat")).to_be_visible()
    assert shown == {(x, y) for y, x in np.argwhere(parts(front) == "coat").tolist()}
