"""The studio's findings and settings, in Chromium."""

import re
from pathlib import Path

import numpy as np
from labelled import boy
from playwright.sync_api import expect
from studio_page import (
    CHECKED,
    GIRL,
    button,
    cards,
    keep,
    spotted,
    variants,
)

from helpers import pxl, rgba, save, write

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
