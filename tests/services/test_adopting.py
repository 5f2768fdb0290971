"""`pxl init` on a game that has art already."""

import subprocess
import tomllib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from projects import built, data

from pxl.semantics.parts import part_of
from pxl.services.adopt.settings_text import Atlas, Line, settings_text
from pxl.services.requests import Workspace, load

from helpers import EXAMPLES, ROOT, picture, pxl, rgba, save, write

BAT = "..####.. .#gggg#. #gllggd# #ggggdd# .#gddd#. ..####.."
RAT = "...##... ..#rr#.. .#rwrr#. #rrrrbb# #rrbbbb# .######."


def frame(art=BAT, step=0):
    return np.roll(np.pad(picture(art), ((5, 5), (4, 4), (0, 0))), step, 1)


def cycle(pattern, art=BAT, numbers=(1, 2, 3)):
    return [save(pattern.format(number), frame(art, step)) for step, number in enumerate(numbers)]


def adopt(*flags):
    run = pxl("init", *flags)
    assert run.status == 0, run.said
    check = pxl("validate", "--strict")
    assert check.status == 0, check.said
    built()
    return tomllib.loads(Path("pxl.toml").read_text("utf-8"))


def label_files():
    return sorted(path.as_posix() for path in Path().rglob("*.labels.pxl"))


def failing(*paths):
    return {finding["type"] for finding in pxl("validate", "--strict", "--json", *paths).json["errors"]}


def test_a_character_gets_one_line_and_its_cycles_play():
    cycle("art/bat/fly_{}.png"), cycle("art/bat/Idle/{}.png"), cycle("art/rat/run{}.png", RAT)
    settings = adopt()
    assert settings["validate"] == {"select": ["recommended"]}
    assert settings["artwork"] == {
        "**": {"partial_alpha": False, "inferred": True},
        "**/bat/**": {"sequence": True, "size": "16x16", "inferred": True},
        "**/rat/**": {"sequence": True, "size": "16x16", "inferred": True},
    }
    assert len(data("build/sprites.json")["animations"]) == 3
    assert "boundary" in Path("art/bat/bat.labels.pxl").read_text()
    assert label_files() == ["art/bat/bat.labels.pxl", "art/rat/rat.labels.pxl"]


def test_characters_in_one_folder_are_told_apart_by_name():
    cycle("sprites/bat_idle_f{}.png"), cycle("sprites/bat_run_f{}.png"), cycle("sprites/rat_run_f{}.png", RAT)
    adopt()
    assert label_files() == ["sprites/bat.labels.pxl", "sprites/rat.labels.pxl"]


def test_a_glob_that_lacks_its_outer_folder_is_told_what_would_match():
    cycle("art/bat/fly_{}.png"), adopt()
    write("pxl.toml", Path("pxl.toml").read_text("utf-8").replace('sources = ["**"]', 'sources = ["bat/**"]'))
    assert 'write "**/bat/**" to take art/bat/fly_1.png' in pxl("build").err


def test_erased_eyes_give_one_finding():
    pxl("render", EXAMPLES / "hero.pxl", "-o", "hero.png")
    whole = np.pad(rgba("hero.png"), ((0, 0), (1, 1), (0, 0)))
    Path("hero.png").unlink()
    for step in range(3):
        save(f"hero/walk_{step}.png", np.roll(whole, step - 1, 1))
    adopt()
    drawing = load(Workspace(), Path("hero/walk_1.png")).drawings[1]
    eyes = np.array([part_of(token.name) == "eye" for token in drawing.tokens] + [False])[drawing.token_map]
    whole[eyes] = drawing.palette.colors["skin"]
    assert failing(save("hero/walk_1.png", whole)) == {"lost_anchor"}


@pytest.mark.parametrize(
    "make",
    [
        lambda: (save("rock_1.png", frame()), save("rock_2.png", frame()[::-1, ::-1].copy())),
        lambda: [save(f"grass_{n}.png", np.roll(picture("ggdg glgg gggg dggl"), n, 0)) for n in range(4)],
        lambda: cycle("run_{}.png", numbers=(1, 2, 4)),
        lambda: (cycle("run_{}.png"), save("run_01.png", frame())),
        lambda: (cycle("run_{}.png"), save("run_4.png", frame()[1:])),
    ],
    ids=["two rocks", "tiles", "a missing number", "a number twice", "another size"],
)
def test_what_is_no_whole_cycle_is_built_as_stills(make):
    make(), adopt()
    assert not data("build/sprites.json").get("animations")


def test_a_strip_gets_its_grid():
    save("bat/Fly (16x16).png", np.hstack([frame(step=step) for step in range(4)]))
    assert adopt()["artwork"]["**/bat/**"] == {"grid": "16x16", "sequence": True}


@pytest.mark.parametrize("own", [None, "art/ours.hex"])
def test_a_shared_palette(own):
    for index, name in enumerate("abcdefgh"):
        save(f"tiles/{name}.png", np.roll(picture("ggdg glgg gggg dggl"), index, 1))
    if own:
        write(own, "5ab450\n327846\na0dc78\nffffff\n")
    assert adopt()["artwork"]["**"]["palette"] == (own or "palettes/shared.pxl")
    run = pxl("validate", "--strict", save("tiles/new.png", "gggg gggg rrrr rrrr"))
    assert run.status == 0 and "note[off_palette]" in run.out


def test_a_shared_palette_leaves_the_parts_their_names():
    for index, name in enumerate("abcdefgh"):
        save(f"{name}.png", frame(step=index % 3))
    assert adopt()["artwork"]["**"]["palette"] == "palettes/shared.pxl"
    inside, outside = (load(Workspace(use_project=use), Path("a.png")).drawings[0] for use in (True, False))
    assert inside.drawn == outside.drawn


def test_a_character_shares_no_palette_with_itself():
    for action in ("idle", "run", "jump", "hit"):
        cycle(f"bat/{action}_{{}}.png"), cycle(f"rat/{action}_{{}}.png", RAT)
    assert "palette" not in adopt()["artwork"]["**"]


def test_what_is_not_the_games_art_is_left_alone():
    subprocess.run(["git", "init", "-q"], check=True)
    cycle("art/bat/fly_{}.png"), write(".gitignore", "cache/\n"), write("art/broken.png", b"\x89PNG")
    write("levels.jsonl", '{"level": 1}\n')
    save("art/sky.png", np.random.default_rng(1).integers(0, 256, (150, 200, 3), np.uint8))
    for name in ("addons/ui/icon.png", "cache/a.png", "dist/a.png", "art/Screenshot 1.png", "art/target/a.png"):
        save(name, frame())
    left = ["addons", "art/Screenshot 1.png", "art/broken.png", "art/sky.png", "cache", "dist", "levels.jsonl"]
    assert sorted(adopt()["validate"]["exclude"]) == left
    assert len(data("build/sprites.json")["frames"]) == 4


def test_an_image_that_git_lfs_has_not_fetched_is_named_and_not_excluded():
    cycle("art/bat/fly_{}.png"), write("art/hero.png", "version https://git-lfs.github.com/spec/v1\n")
    run = pxl("init")
    assert run.status == 0 and "git lfs pull" in run.err and "hero" not in Path("pxl.toml").read_text()


def test_no_file_is_replaced():
    subprocess.run(["git", "init", "-q"], check=True)
    flawed = frame()
    flawed[0, 0] = 0, 0, 0, 3
    cycle("bat/fly_{}.png"), save("bat/fly_2.png", flawed)
    own = {"palettes/bat.pxl": "// Mine.\n", ".gitattributes": "* -text\n", ".pre-commit-config.yaml": "repos: []\n"}
    for name, text in own.items():
        write(name, text)
    adopt()
    assert {name: Path(name).read_text() for name in own} == own
    assert "faint_pixel" in pxl("validate", "--no-baseline").out


def test_labels_that_are_older_than_their_art_are_kept():
    cycle("bat/fly_{}.png")
    pxl("label", ".")
    [labels] = map(Path, label_files())
    text = labels.read_text("utf-8")
    save("bat/fly_2.png", frame(BAT.replace("ll", "rr"))), save("bat/fly_4.png", frame(step=3))
    adopt()
    assert labels.read_text("utf-8") == text


def test_a_file_called_palettes_is_not_in_the_way():
    for index, name in enumerate("abcdefgh"):
        save(f"{name}.png", frame(step=index % 3))
    write("palettes", "Mine.")
    assert adopt()["artwork"]["**"]["palette"] == "pxl-palettes/shared.pxl"


def test_odd_names_stay_names():
    cycle("[x] é's #1/a b {}.png")
    adopt()
    assert len(data("build/sprites.json")["animations"]) == 1


def test_an_export_beside_its_original_is_packed_once():
    save("bat.png", frame())
    first, *rest = (Image.fromarray(frame(step=step)) for step in range(3))
    first.save("bat.gif", save_all=True, append_images=rest, disposal=2)
    assert adopt()["atlases"]["sprites"]["exclude"] == ["bat.gif"]


def test_the_hooks_ask_git_what_has_changed():
    subprocess.run(["git", "init", "-q"], check=True)
    cycle("bat/fly_{}.png")
    assert "entry: pxl validate --strict --staged" in pxl("init").err
    for file in (".pre-commit-config.yaml", ROOT / ".pre-commit-hooks.yaml"):
        text = Path(file).read_text()
        assert "--staged" in text and "always_run: true" in text and "pass_filenames: false" in text


def test_the_advice_names_the_folder():
    flawed = frame()
    flawed[0, 0] = 0, 0, 0, 3
    save("my game/bat.png", flawed)
    assert "To see them: pxl validate 'my game' --no-baseline" in pxl("init", "my game").err.replace('"', "'")


def test_a_sheet_of_many_soft_colours_is_no_photo():
    glow = np.random.default_rng(1).integers(1, 256, (160, 160, 4), np.uint8)
    glow[::16] = glow[:, ::16] = 0
    save("swarm.png", glow)
    assert "exclude" not in adopt()["validate"]


def test_an_unsure_sheet_stays_whole_and_gets_a_picture():
    sheet = np.zeros((8, 64, 4), np.uint8)
    for left in (0, 12, 23, 36):
        sheet[:6, left : left + 8] = picture(RAT)
    save("art/rats.png", sheet)
    run = pxl("init")
    assert "Left 1 sheet whole" in run.err, run.err
    assert "grid" not in Path("pxl.toml").read_text()
    (shown,) = Path("build/likely-cuts/art").iterdir()
    assert f'"art/rats.png" = {{ grid = "{shown.name.split(".")[-2]}" }}' in run.err
    assert rgba(shown).shape == (48, 384, 4)
    built()


def test_the_line_for_an_unsure_sheet_has_the_whole_of_a_long_path():
    sheet = np.zeros((8, 64, 4), np.uint8)
    for left in (0, 12, 23, 36):
        sheet[:6, left : left + 8] = picture(RAT)
    name = f"{'long-folder/' * 5}rats.png"
    save(name, sheet)
    assert f'"{name}" = {{ grid = ' in pxl("init").err


def test_the_settings_of_a_large_game_are_short_and_say_the_same():
    tables = [Line(f"**/monsters/beast{n}_*.png", {"sequence": True, "size": f"{n}x16"}, 3) for n in range(250)]
    tables += [Line(f"**/sheets/hero{n}.png", {"grid": f"{8 + n % 9}x16"}, 1) for n in range(200)]
    copies = [f"monsters/beast{n}_1.gif" for n in range(50)]
    write("pxl.toml", text := settings_text({"name": "a"}, [], {}, tables, Atlas(copies), "minimal"))
    assert len(text.splitlines()) <= 100
    assert max(map(len, text.splitlines())) <= 120
    config = Workspace().config(Path("a.png"))
    assert all(config.artwork(Path(f"sheets/hero{n}.png")) == {"grid": f"{8 + n % 9}x16"} for n in range(200))
    assert all(config.artwork(Path(f"monsters/beast{n}_2.png")) == {"sequence": True} for n in range(250))
    assert config.artwork(Path("monsters/beast250_1.png")) == {}
    assert all(config.matches(Path(copy), config.get("atlases", "sprites", "exclude")) for copy in copies)
