"""Source that a command writes to another folder still finds its palettes and imports."""

from pathlib import Path

import pytest

from helpers import EXAMPLES, needs_posix, pxl, rgba, save, write

PALETTE = '{ type: "palette", name: "p", colors: { a: "#111", b: "#888" } }\n'
SPRITE = '{ type: "sprite", name: "s", size: [2, 2], palette: "p", regions: { a: { rect: [0, 0, 2, 2] } } } // mine\n'
ERASE = ["-s", "s", "--erase", "0,0"]


def importing(path):
    return f'{{ type: "import", from: "{path}" }}\n'


def assert_sound(path):
    run = pxl("validate", path)
    assert run.status == 0, run.said


@pytest.mark.parametrize(
    "command",
    ["draw --erase 8,8", "draw --erase 0,0", "recolor --to-palette pico8", "scale --by 2", "rotate --degrees 90"],
)
def test_each_command_that_writes_source_elsewhere(command):
    run = pxl(*command.split(), EXAMPLES / "slime.pxl", "-o", "far/away/slime.pxl")
    assert run.status == 0, run.said
    assert_sound("far/away/slime.pxl")


@pytest.mark.parametrize(
    ("written", "output", "expected"),
    [
        ("@include:shared/p.pxl", "out/a.pxl", "@include:../art/shared/p.pxl"),
        ("@include:shared/p#p", "a.pxl", "@include:art/shared/p.pxl#p"),
        ("@include:shared/p", "art/b.pxl", "@include:shared/p"),
        ("./shared/p", "out/a.pxl", "../art/shared/p"),
        ("./shared/", "a.pxl", "./art/shared/"),
        ("../art/shared/p.pxl", "art/shared/a.pxl", "./p.pxl"),
    ],
)
def test_only_the_path_changes(written, output, expected):
    def source(path):
        if path.startswith("@"):
            return SPRITE.replace('"p"', f'"{path}"')
        return importing(path) + (SPRITE.replace('"p"', '"p:p"') if path.endswith("/") else SPRITE)

    write("art/shared/p.pxl", PALETTE)
    write("art/a.pxl", source(written))
    assert pxl("draw", "art/a.pxl", "--set", "0,0=a", "-o", output).status == 0
    assert (Path(output).read_text(), Path("art/a.pxl").read_text()) == (source(expected), source(written))
    assert_sound(output)


def test_imported_images_are_found_and_the_stroke_is_kept():
    save("art/run_1.png", "#g")
    save("art/run_2.png", "g#")
    write("art/a.pxl", importing("./run_*.png") + PALETTE + SPRITE)
    assert pxl("draw", "art/a.pxl", *ERASE, "-o", "out/a.pxl").status == 0
    assert_sound("out/a.pxl")
    assert pxl("render", "out/a.pxl", "--sprite", "s", "-o", "s.png").status == 0
    assert rgba("s.png")[..., 3].tolist() == [[0, 255], [255, 255]]


@pytest.mark.parametrize(("output", "expected"), [("game/new/a.pxl", "shared/p"), ("a.pxl", "./game/shared/p")])
def test_a_path_from_the_projects_folder_changes_only_outside_the_project(output, expected):
    write("game/pxl.toml", "")
    write("game/shared/p.pxl", PALETTE)
    write("game/art/a.pxl", importing("shared/p") + SPRITE)
    assert pxl("draw", "game/art/a.pxl", *ERASE, "-o", output).status == 0
    assert Path(output).read_text().startswith(importing(expected))
    assert_sound(output)


def test_a_name_that_only_the_project_supplies_cannot_leave_it():
    write("game/pxl.toml", "")
    write("game/p.pxl", PALETTE)
    write("game/a.pxl", SPRITE)
    run = pxl("draw", "game/a.pxl", *ERASE, "-o", "a.pxl")
    assert run.status == 1 and "outside that project" in run.err
    assert (Path("a.pxl").exists(), Path("game/a.pxl").read_text()) == (False, SPRITE)
    assert pxl("draw", "game/a.pxl", *ERASE, "-o", "game/new/a.pxl").status == 0
    assert_sound("game/new/a.pxl")


def test_a_label_file_stays_with_its_images():
    labels = '{ type: "labels", name: "a", version: 1, images: ["s.png"], palette: "p" }'
    write("a.labels.pxl", labels + PALETTE + SPRITE)
    run = pxl("draw", "a.labels.pxl", *ERASE, "-o", "out/a.labels.pxl")
    assert run.status == 1 and "stay with its images" in run.err and not Path("out").exists()


@needs_posix
@pytest.mark.parametrize(
    "call", [["draw", "a.pxl", *ERASE], ["import", "dot.png", "--palette-out", "new.pxl"]], ids=["draw", "import"]
)
def test_the_other_folder_is_a_link(call):
    save("dot.png", "#g")
    write("p.pxl", PALETTE)
    write("a.pxl", SPRITE.replace('"p"', '"@include:p.pxl"'))
    Path("far/away").mkdir(parents=True)
    Path("out").symlink_to("far/away")
    assert pxl(*call, "-o", "out/a.pxl").status == 0
    assert_sound("out/a.pxl")
