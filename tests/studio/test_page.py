"""The page, in Chromium."""

import re
import shutil
import tomllib
from pathlib import Path

import numpy as np
from built_sprites import built
from labelled import boy, parts, tokens
from playwright.sync_api import expect

from helpers import EXAMPLES, pxl, rgba, save, write

PREVIEW = "#previews canvas[data-factor='1']"
HAIR, GREEN = [0xCC, 0x44, 0x33, 255], [0x20, 0xA0, 0x40, 255]
CHECKED = '[validate]\nselect = ["recommended"]\n'
GIRL = EXAMPLES / "game/art/cast/girl.png"
FRONT, BACK = 0, 3  # The places of two of the boy's views on the stage.


def figure(view):
    return f"#views figure[data-number='{view}']"


def shown_box(page, view):
    """The stage leaves out empty margins."""
    return [int(side) for side in page.get_attribute(f"{figure(view)} svg", "viewBox").split()]


def place(page, x, y, view=0):
    left, top, width, _ = shown_box(page, view)
    box = page.locator(f"{figure(view)} canvas").bounding_box()
    zoom = box["width"] / width
    return box["x"] + (x - left + 0.5) * zoom, box["y"] + (y - top + 0.5) * zoom


def stroke(page, start, end, button="left"):
    page.mouse.move(*place(page, *start))
    page.mouse.down(button=button)
    page.mouse.move(*place(page, *end))
    page.mouse.up(button=button)


def wait_for_stage(page, x, y, color, view=0):
    left, top, _, _ = shown_box(page, view)
    wait_for_pixel(page, f"{figure(view)} canvas", int(x) - left, int(y) - top, color)


def wait_for_spotlight(page, mask, view):
    """Pixels outside the spotlight are dimmed."""
    left, top, width, height = shown_box(page, view)
    page.wait_for_function(
        """([selector, lit]) => {
            const canvas = document.querySelector(selector);
            const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
            return lit.every((isLit, place) => isLit === (data[4 * place + 3] === 255));
        }""",
        arg=[f"{figure(view)} canvas", mask[top : top + height, left : left + width].ravel().tolist()],
        polling=100,
    )


def wait_for_picture(page, selector, pixels):
    page.wait_for_function(
        """([selector, pixels]) => {
            const canvas = document.querySelector(selector);
            const { width, height } = canvas ?? {};
            return width && String(canvas.getContext("2d").getImageData(0, 0, width, height).data) === String(pixels);
        }""",
        arg=[selector, pixels.ravel().tolist()],
        polling=100,
    )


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


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def cards(page):
    return page.locator(".card:visible .label")


def wait_for_saves(page):
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")


def keep(page, name, **colors):
    for part, color in colors.items():
        page.get_by_label(f"Colour of {part}", exact=True).fill(color)
    page.get_by_label("Name of the variant").fill(name)
    button(page, "Keep").click()
    wait_for_saves(page)


def variants():
    return tomllib.loads(Path("game/pxl.toml").read_text())["variants"]


def spotted(path, *points):
    """The girl, with a faint pixel at each point."""
    pixels = rgba(GIRL).copy()
    for x, y in points:
        pixels[y, x] = (200, 30, 30, 3)
    return save(path, pixels)


def with_confidence(label_file, confidence):
    write(label_file, Path(label_file).read_text().replace("version: 1,", f"version: 1, confidence: {confidence},"))


def token_at(path, x, y):
    return pxl("mask", path, "--json").json["grid"][y][x]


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


def test_an_outside_save_blocks_only_the_steps_in_its_own_file(elf, visit):
    before = elf.read_text()
    orc = write("game/orc.pxl", before.replace('"elf"', '"orc"'))
    page = visit()
    for name in ("elf.pxl", "orc.pxl"):
        page.locator(f".card[title='{name}']").click()
        expect(page.locator("#views figure")).to_have_attribute("data-name", name[:3])
        page.mouse.click(*place(page, 1, 5))
        button(page, "shoes").click()
        wait_for_saves(page)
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


# Findings.


def test_a_finding_lies_on_its_pixel_and_is_fixed_or_accepted(visit):
    write("game/pxl.toml", CHECKED)
    image = spotted("game/girl.png", (1, 1))
    faulty, page = rgba(image), visit()
    expect(page.locator(".card .badge.findings")).to_have_text("1")
    expect(page.locator("#views path:is(.warning, .note)")).to_have_attribute("d", "M1 1h1M1 2h1M1 1v1M2 1v1")
    button(page, "Fix").click()
    expect(page.locator("#verdict")).to_have_text("Nothing found.")
    assert np.array_equal(rgba(image), rgba(GIRL))
    button(page, "Undo").click()
    button(page, "Accept").click()
    expect(page.locator("#verdict")).to_have_text("Nothing new. 1 finding accepted.")
    expect(page.locator("#findings .accepted")).to_contain_text("faint_pixel")
    assert np.array_equal(rgba(image), faulty)
    assert pxl("validate", "--strict", "game").status == 0


def test_the_first_keep_leaves_checking_on_and_init_completes_its_settings(visit):
    boy("game")
    spotted("game/girl.png", (1, 1))
    page = visit()
    keep(page, "green", hair="#20a040")
    kept = variants()
    assert "faint_pixel" in pxl("validate", "game").said
    assert pxl("init", "game").status == 0
    assert variants() == kept and "[atlases.sprites]" in Path("game/pxl.toml").read_text()
    assert "a project already" in pxl("init", "game").err


def test_a_finding_is_accepted_without_a_project_and_that_is_undone_whole(visit):
    spotted("game/a.png", (1, 1))
    spotted("game/b.png", (2, 1))
    page = visit()
    button(page, "Accept").click()
    expect(page.locator("#verdict")).to_contain_text("1 finding accepted")
    said = pxl("validate", "game").said
    assert "b.png" in said and "a.png" not in said
    button(page, "Undo").click()
    expect(button(page, "Accept")).to_be_visible()
    assert sorted(path.name for path in Path("game").iterdir()) == ["a.png", "b.png"]


def test_the_findings_filter_lists_just_the_faulty_characters_as_files_and_settings_change(elf, visit):
    settings = write("game/pxl.toml", CHECKED)
    for number in range(14):
        write(f"game/colours-{number}.pxl", f'{{ type: "palette", name: "p{number}", colors: {{ a: "#f00" }} }}')
    clean, _ = spotted("game/y.png"), spotted("game/z.png", (1, 1))
    page = visit(elf)
    button(page, "Findings").click()
    expect(cards(page)).to_have_text(["z"])
    expect(page.locator("#gallery-note")).to_be_empty()
    spotted(clean, (1, 1))
    expect(cards(page)).to_have_text(["y", "z"])
    write(settings, "[validate")
    expect(page.locator("#findings")).to_contain_text("this is not TOML")
    write(settings, CHECKED + 'exclude = ["z.png"]\n')
    expect(cards(page)).to_have_text(["y"])


def test_faults_of_the_settings_are_shown_and_unchecked_art_is_not_called_sound(visit):
    settings = write("game/pxl.toml", CHECKED + 'exclude = ["gem.png"]\nstrcit = true\n')
    save("game/gem.png", "rr rr")
    page = visit()
    findings = page.locator("#findings")
    expect(findings).to_contain_text('did you mean "strict"?')
    expect(findings).to_contain_text('Not checked: exclude in pxl.toml leaves out "gem.png"')
    write(settings, '[artwork."gone.png"]\nmax_colors = 4\n')
    expect(findings).to_contain_text('"gone.png" names no image')
    write(settings, '[artwork."gem.png"]\nmax_colors = 4\n')
    expect(page.locator("#verdict")).to_have_text("Nothing found.")
    save("game/rock.png", "bb bb")
    page.locator(".card[title='rock.png']").click()
    expect(findings).to_contain_text('Not checked: no rule covers "rock.png"')
    expect(page.locator("#verdict")).to_be_empty()


def test_a_small_screen_shows_three_findings_whose_help_is_not_for_a_terminal(visit):
    regions = """{ box: { rect: [0, 0, 1, 1] }, a: { rect: [0, 1, 3, 1], within: "box" },
        b: { rect: [0, 2, 3, 1], within: "box" }, c: { rect: [0, 3, 3, 1], within: "box" } }"""
    palette = '{ box: "#111", a: "#f00", b: "#0f0", c: "#00f" }'
    source = write(
        "game/x.pxl", f'{{ type: "sprite", name: "x", size: [4, 4], palette: {palette}, regions: {regions} }}'
    )
    page = visit()
    rows = page.locator("#findings li", has_text="remove the marked pixels")
    expect(rows).to_have_count(3)
    for row in rows.all():
        expect(row).to_be_in_viewport(ratio=1)
    report = pxl("validate", source, "--format", "html").out
    assert "remove the marked pixels" in report and not re.search(r"\bX\b", re.sub("<[^>]*>", "", report))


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


def test_the_preview_follows_a_typed_name_and_is_what_gets_saved(visit):
    front = boy("game")[0]
    page = visit(front)
    page.mouse.click(*place(page, 8, 15))
    with page.expect_response(
        lambda answer: "preview" in answer.url and "coat" in answer.request.post_data
    ) as previewed:
        page.get_by_label("Another name").fill("coat")
    shown = {tuple(point) for point in previewed.value.json()["pixels"]}
    page.keyboard.press("Enter")
    expect(ramp(page, "coat")).to_be_visible()
    assert shown == {(x, y) for y, x in np.argwhere(parts(front) == "coat").tolist()}
