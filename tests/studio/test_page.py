"""Showing and correcting characters in the studio, in Chromium."""

import re
import shutil
from pathlib import Path

import numpy as np
from labelled import boy, parts, tokens
from playwright.sync_api import expect
from studio_page import (
    BACK,
    FRONT,
    GREEN,
    HAIR,
    PREVIEW,
    WALK,
    button,
    cards,
    place,
    ramp,
    stroke,
    token_at,
    wait_for_pixel,
    wait_for_saves,
    wait_for_spotlight,
    wait_for_stage,
    with_confidence,
)

from helpers import EXAMPLES, pxl, rgba, save, write

# Naming parts.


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
    page.locator("#views").focus()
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
    wait_for_stage(page, 1, 2, [255, 45, 120, 255])


def test_a_typed_name_needs_no_click_in_its_field(elf, visit):
    page = visit()
    page.mouse.click(*place(page, 1, 5))
    expect(page.locator("#prompt")).to_have_text("This is")
    page.keyboard.type("legs\n")
    expect(ramp(page, "legs")).to_be_visible()
    assert token_at(elf, 1, 5) == "legs"


def test_a_shade_is_dragged_to_another_ramp_and_a_stroke_takes_several_pieces(elf, visit):
    page = visit()
    page.get_by_label("The shade hair-shadow").drag_to(ramp(page, "shirt"))
    expect(ramp(page, "shirt").locator(".shade")).to_have_count(2)
    assert token_at(elf, 4, 0) == "shirt-shadow"
    stroke(page, (1, 4), (1, 5))
    page.get_by_role("button", name="legs", exact=True).click()
    expect(ramp(page, "legs").locator(".shade")).to_have_count(2)
    assert [token_at(elf, 1, y).partition("-")[0] for y in (0, 4, 5)] == ["hair", "legs", "legs"]


def test_a_clicked_shade_takes_a_role(elf, visit):
    page = visit()
    page.get_by_label("The shade hair-shadow").click()
    page.locator("#actions").get_by_label("Role").select_option("highlight")
    wait_for_saves(page)
    assert '"hair-shadow": "highlight"' in elf.read_text()


def test_a_card_is_a_character_whose_views_all_show_a_correction_and_a_tried_colour(visit):
    images = boy("game", has_boots=False)
    save("game/gem.png", "rr rr")
    page = visit()
    expect(cards(page)).to_have_text(["boy", "gem"])
    expect(page.locator("#views figcaption")).to_have_text(["front", "front_walk", "side", "back"])
    front, back = images[:2]
    y, x = np.argwhere(parts(front) == "hair")[-1]
    page.mouse.click(*place(page, x, y))
    boots_from_behind = parts(back) == "hair"
    boots_from_behind[:19] = False
    wait_for_spotlight(page, boots_from_behind, BACK)
    button(page, "shoes").click()
    page.get_by_label("Colour of shoes").fill("#20a040")
    assert np.array_equal(parts(back) == "shoes", boots_from_behind)
    for view, image in ((FRONT, front), (BACK, back)):
        y, x = np.argwhere(tokens(image) == "shoes")[0]
        wait_for_stage(page, x, y, GREEN, view)


def test_it_asks_about_the_least_certain_part_first_and_then_the_least_certain_character(elf, visit):
    front = boy("game/z")[0]
    with_confidence("game/z/boy.labels.pxl", "{ skin: 0.99, legs: 0.7, hair: 0.4, shirt: 0.6 }")
    save("game/gem.png", "rr rr")
    page, prompt = visit(), "#prompt"
    expect(page.locator(".badge.questions")).to_have_text(["", "", "3?"])
    page.keyboard.press("Enter")
    expect(page.locator(prompt)).to_contain_text("Is this hair?40% sure")
    wait_for_spotlight(page, parts(front) == "hair", FRONT)
    for key, question in (("1", "Is this shirt?"), ("Enter", "Is this legs?"), ("s", "Click a piece")):
        page.keyboard.press(key)
        expect(page.locator(prompt)).to_contain_text(question)
    sprite = pxl("show", front, "--json").json["sprites"][0]
    assert sprite["confidence"] == {"skin": 0.99, "legs": 0.7}
    assert "skin-2-shadow" in tokens(front) and "hair" not in parts(front)
    button(page, "Unsure").click()
    expect(cards(page)).to_have_text(["boy"])
    expect(page.locator(".card:visible .badge.questions")).to_have_text("1?")


def test_it_asks_about_the_ramps_that_have_no_name(elf, visit):
    write(elf, elf.read_text().replace("hair", "red").replace("shirt", "blue"))
    page = visit()
    for part in ("hair", "shirt"):
        expect(page.locator("#prompt")).to_contain_text("What is this?")
        button(page, part).click()
        expect(ramp(page, part)).to_be_visible()
    assert [token_at(elf, 1, y) for y in (0, 4)] == ["hair", "shirt"]


def test_it_asks_about_new_pixels_until_they_are_confirmed(visit):
    back = boy("game")[1]
    pixels = rgba(back).copy()
    is_new = np.zeros(pixels.shape[:2], bool)
    is_new[15, 8:10] = True
    pixels[is_new] = pixels[15, 8] + (20, 20, 20, 0)
    save(back, pixels)
    page = visit()
    expect(page.locator("#prompt")).to_contain_text("Are these new pixels shirt?")
    wait_for_spotlight(page, is_new, BACK)
    page.keyboard.press("Enter")
    expect(page.locator("#prompt")).to_contain_text("No questions")
    assert "unsure of" not in pxl("show", back).said


def test_the_brush_cuts_a_piece_in_several_strokes_and_keeps_to_its_ramp(elf, visit):
    page = visit()
    page.keyboard.press("b")
    page.get_by_label("Size of the brush").fill("3")
    stroke(page, (1, 4), (1, 4))
    stroke(page, (4, 4), (3, 4))
    page.get_by_label("Size of the brush").fill("1")
    stroke(page, (2, 4), (3, 4), "right")
    expect(page.locator("#prompt")).to_contain_text("2 pixels")
    page.keyboard.press("7")
    expect(ramp(page, "cloak")).to_be_visible()
    assert np.argwhere(parts(elf) == "cloak").tolist() == [[4, 1], [4, 4]]


def test_a_key_changes_exactly_what_is_outlined_whatever_the_part(visit):
    front, back, *_ = boy("game")
    for old in ("legs", "shoes"):  # All his clothes become one suit, which `pxl edit --piece` would cut by height.
        y, x = np.argwhere(parts(front) == old)[0]
        assert pxl("edit", front, "--piece", f"{x},{y}=shirt", "--extent", "ramp").status == 0
    before = {view: parts(image) for view, image in ((FRONT, front), (BACK, back))}
    page = visit()
    with page.expect_response(lambda answer: "reach" in answer.url) as reached:
        page.mouse.click(*place(page, 8, 15))
    outlined = {view: np.zeros(old.shape, bool) for view, old in before.items()}
    for view, mask in outlined.items():
        for x, y in reached.value.json()["pixels"][view]:
            mask[y, x] = True
        assert mask.sum() > 20
        wait_for_spotlight(page, mask, view)
    page.keyboard.press("6")
    expect(ramp(page, "shoes")).to_be_visible()
    for view, image in ((FRONT, front), (BACK, back)):
        assert np.array_equal(parts(image) != before[view], outlined[view])


def test_the_brush_keeps_to_its_view_unless_it_is_told_to_spread(visit):
    front, *others = boy("game")
    before = [tokens(image) for image in others]
    page = visit()
    page.keyboard.press("b")
    page.get_by_label("Size of the brush").fill("1")
    stroke(page, (7, 15), (9, 15))
    expect(button(page, "This view")).to_have_attribute("aria-pressed", "true")
    brushed = np.zeros(before[0].shape, bool)
    brushed[15, 7:10] = True
    button(page, "All views").click()
    wait_for_spotlight(page, brushed, WALK)
    page.mouse.click(*place(page, 8, 15, WALK), button="right")  # This erases the outline there, and only there.
    wait_for_spotlight(page, np.zeros_like(brushed), WALK)
    page.keyboard.press("7")
    expect(ramp(page, "cloak")).to_be_visible()
    assert pxl("label", "game").status == 0
    assert np.array_equal(parts(front) == "cloak", brushed)
    assert np.array_equal([tokens(image) for image in others], before)


def test_a_clicked_piece_can_be_kept_to_its_view(visit):
    front, *others = boy("game")
    page = visit()
    page.mouse.click(*place(page, 8, 15))
    button(page, "This view").click()
    page.keyboard.press("7")
    expect(ramp(page, "cloak")).to_be_visible()
    assert [image for image in (front, *others) if "cloak" in parts(image)] == [front]


def test_news_reads_as_a_success_covers_no_card_and_goes_with_its_character(visit):
    boy("game")
    save("game/gem.png", "rr rr")
    page = visit()
    page.mouse.click(*place(page, 8, 10))  # His face does not show from behind.
    page.keyboard.press("7")
    news = page.locator("#toast")
    expect(news).to_have_text(re.compile(r"^Saved boy.labels.pxl\d+ pixels"))
    box = news.bounding_box()
    assert box["y"] + box["height"] <= page.locator("nav").bounding_box()["y"]
    page.locator(".card[title='gem.png']").click()
    assert news.is_hidden()


def test_it_says_how_to_join_a_view_that_was_taken_for_another_character(visit):
    boy("game", views=["front"])
    write("game/pxl.toml", "")
    [back] = boy("apart", views=["back"])
    back = back.rename("game/boy_back.png")
    apart = Path("apart/boy.labels.pxl").rename("game/boy_back.labels.pxl")
    page = visit(back)
    expect(page.locator("#findings")).to_contain_text(
        "If this is boy too, delete boy_back.labels.pxl and run pxl label --join boy.labels.pxl boy_back.png"
    )
    refused = pxl("label", "--join", "game/boy.labels.pxl", back)
    assert refused.status and "delete a label file" in refused.said
    apart.unlink()
    assert pxl("label", "--join", "game/boy.labels.pxl", back).status == 0
    assert "boy_back.png" in Path("game/boy.labels.pxl").read_text()
    expect(page.locator("#views figcaption")).to_have_text(["front", "back"])


def test_nothing_covers_the_views_while_a_piece_or_a_shade_is_named(visit):
    boy("game")
    page = visit()
    is_uncovered = """() => [...document.querySelectorAll("#views svg")].every((view) => {
        const { left, right, top, bottom } = view.getBoundingClientRect();
        const corners = [[left + 1, top + 1], [right - 1, top + 1], [left + 1, bottom - 1], [right - 1, bottom - 1]];
        return corners.every((corner) => document.elementFromPoint(...corner) === view);
    })"""
    page.mouse.click(*place(page, 8, 15))
    expect(page.get_by_label("shoes", exact=True)).to_be_in_viewport(ratio=1)
    assert page.evaluate(is_uncovered)
    page.get_by_label("The shade hair-shadow").click()
    expect(page.locator("#actions").get_by_label("Role")).to_be_in_viewport(ratio=1)
    assert page.evaluate(is_uncovered)


# Undoing, and following saves.


def test_ctrl_z_undoes_while_a_piece_is_being_named(elf, visit):
    before, page = elf.read_bytes(), visit()
    page.mouse.click(*place(page, 1, 5))
    button(page, "shoes").click()
    expect(ramp(page, "shoes")).to_be_visible()
    page.mouse.click(*place(page, 1, 4))
    page.get_by_label("Another name").focus()
    page.keyboard.press("Control+z")
    expect(ramp(page, "shoes")).to_have_count(0)
    assert elf.read_bytes() == before


def correct_elf_and_then_orc(page):
    for name in ("elf.pxl", "orc.pxl"):
        page.locator(f".card[title='{name}']").click()
        expect(page.locator("#views figure")).to_have_attribute("data-name", name[:3])
        page.mouse.click(*place(page, 1, 5))
        button(page, "shoes").click()
        wait_for_saves(page)


def test_undo_takes_back_the_open_characters_step_and_leaves_later_ones(elf, visit):
    before = elf.read_text()
    orc = write("game/orc.pxl", before.replace('"elf"', '"orc"'))
    page = visit()
    correct_elf_and_then_orc(page)
    page.locator(".card[title='elf.pxl']").click()
    expect(button(page, "Undo")).to_have_attribute("title", "Undo a correction of elf")
    page.keyboard.press("Control+z")
    expect(ramp(page, "shoes")).to_have_count(0)
    assert elf.read_text() == before
    assert token_at(orc, 1, 5) == "shoes"


def test_an_outside_save_blocks_only_the_steps_in_its_own_file(elf, visit):
    before = elf.read_text()
    orc = write("game/orc.pxl", before.replace('"elf"', '"orc"'))
    page = visit()
    correct_elf_and_then_orc(page)
    theirs = orc.read_text() + "// Mine.\n"
    write(orc, theirs)
    page.keyboard.press("Control+z")
    expect(page.locator("#file")).to_have_text("elf.pxl")
    expect(page.locator("#toast")).to_contain_text("orc.pxl has been changed elsewhere")
    assert (elf.read_text(), orc.read_text()) == (before, theirs)


def test_it_follows_saves_and_keeps_the_picture_through_a_broken_one(elf, visit):
    text, page = elf.read_text(), visit()
    write("game/elf.tmp", text.replace("#c43", "#20a040")).replace(elf)
    wait_for_stage(page, 1, 0, GREEN)
    wait_for_pixel(page, ".card img", 1, 0, GREEN)
    write(elf, text.replace('"#eb9"', '"#eb9'))
    expect(page.locator("#broken")).to_be_visible()
    expect(page.locator("#findings")).to_contain_text("json_syntax")
    expect(page.locator(".card.broken")).to_be_visible()
    wait_for_stage(page, 1, 0, GREEN)
    wait_for_pixel(page, ".card img", 1, 0, GREEN)
    write(elf, text)
    wait_for_stage(page, 1, 0, HAIR)
    expect(page.locator("#broken")).to_be_hidden()
    save("game/new/gem.png", "rr rr")
    expect(page.locator(".card[title='new/gem.png'] img")).to_be_visible()


def test_a_character_stays_open_when_the_file_that_it_was_opened_by_is_deleted(visit):
    front = boy("game")[0]
    page = visit(front)
    front.unlink()
    expect(page.locator("#views figcaption")).to_have_text(["front_walk", "side", "back"])
    expect(page.locator(".card[aria-current]")).to_have_count(1)


# The rest.


def test_numbered_frames_play_and_cards_load_as_they_are_scrolled_to(visit):
    shutil.copytree(EXAMPLES / "game/art/cast/boy", "game/boy")
    for number in range(40):
        save(f"game/gems/gem-{number:03}-a.png", "rr rr")
    page = visit("game")
    expect(page.locator("#views figure")).to_have_count(4)
    page.get_by_role("button", name="Play").click()
    page.wait_for_function("() => document.querySelector('#previews').dataset.drawing === '2'")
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
