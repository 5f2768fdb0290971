"""`pxl edit`, on source and on images."""

from pathlib import Path

import numpy as np
import pytest

from helpers import picture, pxl, save, write

PALETTE = """{
  type: "palette", name: "p",
  colors: { ink: "#181425", skin: "#f6c9a0", red: "#dc3232", // hair and boots
    dark: "#327846", eye: "#2850dc" },
  roles: { ink: "boundary", skin: "fill", red: "fill", dark: "shadow", eye: "fill" },
  relationships: { dark: { type: "derives-from", target: "red" } },
}
"""
STAND = ".#rrrd#. #ssssss# #sbssbs# #ssssss# .#ssss#. .rr##rr. ........"
BOB = "........ .#rrdd#. #ssssss# #sbssbs# .#ssss#. .#ssss#. rr####rr"
LEGEND = '{ "#": "ink", s: "skin", r: "red", d: "dark", b: "eye" }'


def sprite(name, rows):
    return f'{{ type: "sprite", name: "{name}", palette: "p", legend: {LEGEND}, map: {rows.split()} }}\n'


def grid(path, *flags):
    return pxl("mask", path, "--json", *flags).json["grid"]


def meaning(path, *flags):
    shown = pxl("show", "--json", path, *flags).json["sprites"][0]
    return {token["name"]: token.get("role") for token in shown["tokens"]}


@pytest.fixture
def hero():
    return write("hero.pxl", PALETTE + sprite("stand", STAND) + sprite("bob", BOB))


def test_a_rename_changes_only_the_name_in_every_file_concerned():
    write("pxl.toml", "")
    write("palettes/p.pxl", PALETTE.replace("\n", "\r\n"))
    write("cast/a.pxl", sprite("a", STAND) + '{ type: "variant", name: "b", base: "a", palette: { "{red}": "red" } }')
    other = write("other.pxl", PALETTE.replace('"p"', '"q"')).read_bytes()
    before = Path("cast/a.pxl").read_text()
    assert pxl("edit", "palettes/p.pxl", "--rename", "red=hair").status == 0
    assert Path("palettes/p.pxl").read_bytes() == PALETTE.replace("\n", "\r\n").replace("red", "hair").encode()
    assert Path("cast/a.pxl").read_text() == before.replace('r: "red"', 'r: "hair"').replace("{red}", "{hair}")
    assert Path("other.pxl").read_bytes() == other


def test_repeated_flags_apply_in_the_order_typed(hero):
    flags = ["--parent", "dark=none", "--role=dark=fill", "--rename", "dark=cap", "--parent", "red=cap"]
    assert pxl("edit", *flags[:2], hero, *flags[2:], "--role", "cap=anchor").status == 0
    assert 'red: { type: "derives-from", target: "cap" }' in hero.read_text()
    assert meaning(hero)["cap"] == "anchor"


def test_an_empty_palette_is_said_to_have_no_tokens():
    run = pxl("edit", write("empty.pxl", '{ type: "palette", name: "p", colors: {} }'), "--rename", "a=b")
    assert (run.status, "there are none" in run.err) == (1, True)


def knight(rows):
    """A sprite whose blue shirt has a pale blue highlight `h`, and a yellow one `y`."""
    palette = """{
      type: "palette", name: "p",
      colors: { ink: "#111", shirt: "#35a", "shirt-highlight": "#68d", "shirt-highlight-2": "#fe4", skin: "#eb9" },
      roles: { ink: "boundary", shirt: "fill", "shirt-highlight": "highlight", "shirt-highlight-2": "highlight" },
      relationships: {
        "shirt-highlight": { type: "derives-from", target: "shirt" },
        "shirt-highlight-2": { type: "derives-from", target: "shirt" },
      },
    }"""
    legend = '{ "#": "ink", t: "shirt", h: "shirt-highlight", y: "shirt-highlight-2", s: "skin" }'
    return write("knight.pxl", palette + sprite("knight", rows).replace(LEGEND, legend))


@pytest.mark.parametrize("row", ["#tthy#", "#tt#h#", "#ts#y#"], ids=["other hue", "not joined", "both"])
def test_a_box_takes_every_shade_of_the_material_in_it(row):
    path = knight(f"#thyt# ###### {row} ######")
    before = grid(path)
    assert pxl("edit", path, "--piece", "1,2=legs", "--box", "0,1,6,3").status == 0
    after = grid(path)
    parts = [token.partition("-")[0] for token in after[2]]
    assert parts == [{"#": "ink", "s": "skin"}.get(letter, "legs") for letter in row]
    assert (after[:2], after[3]) == (before[:2], before[3])


def test_a_box_gives_an_anchor_only_the_token_that_is_pointed_at():
    path = knight("tttt thty tthh")
    assert pxl("edit", path, "--piece", "1,1=mouth", "--box", "0,1,3,2").status == 0
    assert np.argwhere(np.array(grid(path)) == "mouth").tolist() == [[1, 1], [2, 2]]


def test_a_box_on_an_inner_line_leaves_the_outline():
    path = knight(".######. .#tttt#. .###t##. .#tttt#. .######.")
    assert pxl("edit", path, "--piece", "2,2=belt", "--box", "0,2,8,1").status == 0
    assert grid(path)[2][1:-1] == ["ink", "belt", "belt", "shirt", "belt", "ink"]


def test_a_piece_takes_its_shades_and_its_twin_in_every_frame(hero):
    assert pxl("edit", hero, "--piece", "1,5=shoes", "--piece", "2,0=hair").status == 0
    assert grid(hero, "-s", "stand")[5] == ["_", "shoes", "shoes", "ink", "ink", "shoes", "shoes", "_"]
    bob = grid(hero, "-s", "bob")
    assert (bob[1][2:6], bob[6][::7]) == (["hair", "hair", "hair-shadow", "hair-shadow"], ["shoes", "shoes"])
    assert '"hair-shadow": { type: "derives-from", target: "hair" }' in hero.read_text()
    assert "// hair and boots" in hero.read_text()
    assert pxl("validate", "--strict", hero).status == 0


def test_an_eye_becomes_a_pair_of_anchors(hero):
    pxl("edit", hero, "--piece", "5,2=eye")
    assert grid(hero, "-s", "bob")[3][2:6:3] == ["eye-left", "eye-right"]
    assert meaning(hero)["eye-left"] == meaning(hero)["eye-right"] == "anchor"
    assert "paired-with" in hero.read_text()
    assert pxl("validate", "--strict", hero).status == 0


def test_role_parent_colour_and_relationships(hero):
    flags = ["--role", "eye=anchor", "--relate", "eye:contained-within:skin", "--parent", "dark=skin"]
    assert pxl("edit", hero, *flags, "--color", "red=#327846", "--merge", "red=dark").status == 0
    assert meaning(hero) == {"ink": "boundary", "skin": "fill", "dark": "shadow", "eye": "anchor"}
    assert 'dark: { type: "derives-from", target: "skin" }, eye: { type: "contained-within"' in hero.read_text()
    pxl("edit", hero, "--unrelate", "eye", "--parent", "dark=none")
    assert "target" not in hero.read_text()
    assert meaning(hero)["dark"] == "fill"


def test_a_dry_run_shows_the_lines_and_writes_nothing(hero):
    before = hero.read_bytes()
    assert '+    dark: "#327846", pupil: "#2850dc" },' in pxl("edit", hero, "--rename", "eye=pupil", "--dry-run").out
    assert list(pxl("edit", hero, "--rename", "eye=pupil", "--dry-run", "--json").json["diffs"]) == ["hero.pxl"]
    assert pxl("edit", hero, "--role", "eye=fill").out == "No changes.\n"
    assert hero.read_bytes() == before


@pytest.mark.parametrize(
    ("flags", "status", "said"),
    [
        ("--rename skni=x", 1, 'did you mean "skin"'),
        ("--role eye=anchor --rename red=skin", 1, "merge the two"),
        ("--merge red=skin", 1, "would change pixels"),
        ("--parent red=dark", 1, "derive from itself"),
        ("--color red=nope", 1, "nope"),
        ("--piece 0,0=hair", 1, "is empty"),
        ("--piece 9,0=hair", 1, "off the canvas of 8x7"),
        ("--piece 2,0=hair -s stnad", 1, 'did you mean "stand"'),
        ("--role eye=pupil", 2, '"boundary", "anchor"'),
        ("--piece 2=hair", 2, "X,Y=PART"),
        ("", 2, "say what to change"),
    ],
)
def test_an_edit_that_cannot_be_made_changes_nothing(hero, flags, status, said):
    before, run = hero.read_bytes(), pxl("edit", hero, *flags.split())
    assert (run.status, hero.read_bytes()) == (status, before)
    assert said in run.err


def test_an_edit_that_would_move_a_shape_is_refused():
    ring = 'regions: { ink: { "auto-outline": "red" } },'
    path = write(
        "a.pxl",
        PALETTE.replace("#327846", "#dc3232")
        + sprite("a", "....... .r...d. .......").replace("legend", f"{ring} legend"),
    )
    run = pxl("edit", path, "--merge", "dark=red")
    assert (run.status, "would change the pixels" in run.err) == (1, True)


def test_a_correction_to_an_image_holds_on_its_later_versions():
    image, _ = save("art/hero.png", STAND), write("art/p.pxl", PALETTE)
    write("pxl.toml", '[artwork."art/hero.png"]\npalette = "art/p.pxl"\n')
    before = image.read_bytes()
    assert pxl("edit", image, "--piece", "1,5=shoes", "--rename", "red=hair").status == 0
    assert image.read_bytes() == before
    assert (grid(image)[0][2], grid(image)[5][1:7:5]) == ("hair", ["shoes", "shoes"])
    later = np.pad(picture(STAND.replace(".rr##rr. ........", ".rr##rr. .r....r.")), ((5, 0), (4, 0), (0, 0)))
    save(image, later)
    assert (grid(image)[5][6], grid(image)[11][5:11:5]) == ("hair", ["shoes", "shoes"])
    assert pxl("validate", "--strict").status == 0
    assert "pxl recolor" in pxl("edit", image, "--color", "hair=blue").err


def test_an_image_without_labels_gets_a_label_file():
    image, _ = save("art/hero [1].png", STAND), write("pxl.toml", "# Mine.\n[validate]\nstrict = true\n")
    assert pxl("edit", image, "--piece", "1,5=flippers").status == 0
    assert Path("pxl.toml").read_text() == "# Mine.\n[validate]\nstrict = true\n"
    assert Path("art/hero [1].labels.pxl").exists()
    assert grid(image)[5][1] == "flippers" != grid(image)[0][2]
    assert pxl("validate").status == 0


def test_numbered_frames_are_corrected_together():
    for number, rows in enumerate((STAND, BOB), 1):
        save(f"art/run_{number}.png", rows)
    assert pxl("edit", "art/run_2.png", "--piece", "0,6=flippers").status == 0
    assert not Path("pxl.toml").exists()
    assert grid("art/run_1.png")[5][1] == "flippers"
    assert pxl("edit", "art/run_1.png", "--piece", "1,5=fins").status == 0
    assert grid("art/run_2.png")[6][0] == "fins"
    assert "flippers" not in Path("art/art.labels.pxl").read_text()


def test_a_piece_of_a_region_whose_token_has_no_colour_is_refused():
    write("p.pxl", '{type: "palette", name: "p", colors: {cork: "#a73"}}')
    regions = "regions: {glass: {rect: [0, 0, 2, 2]}}"
    path = write("a.pxl", f'{{type: "sprite", name: "a", size: [2, 2], palette: "@include:p", {regions}}}')
    run = pxl("edit", path, "--piece", "0,0=cork")
    assert run.status == 1 and '"glass", which its palette lacks' in run.err


def test_a_piece_whose_token_has_no_colour_is_refused(hero):
    write(hero, hero.read_text().replace('r: "red"', 'r: "rad"'))
    assert 'did you mean "red"' in pxl("edit", hero, "--piece", "2,0=hair").err


def test_a_token_that_is_drawn_in_two_roles_moves_only_where_it_is_pointed_at():
    write(
        "two.pxl",
        """{ type: "sprite", name: "s", size: [2, 5], palette: { red: "#c43" }, regions: {
  top: { rect: [0, 0, 2, 1], token: "red", role: "fill" },
  low: { rect: [0, 4, 2, 1], token: "red", role: "shadow" } } }""",
    )
    assert pxl("edit", "two.pxl", "--piece", "0,0=hair").status == 0
    rows = grid("two.pxl", "--sprite", "s")
    assert (rows[0], rows[4]) == (["hair", "hair"], ["red", "red"])
