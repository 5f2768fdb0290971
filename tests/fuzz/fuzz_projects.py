"""What a project keeps beside its art: the baseline, settings, labels, sequences, touch-ups and comments."""

import json
import tomllib
from pathlib import Path

import image_files as make
from fuzz.fuzz_text import VOCABULARY, WORD, toml_text
from fuzz.game import BAT, FRAMES, INKS, game, tables, unchanged
from fuzz.harness import command, damaged, reworded
from fuzz.mutation import Mutator

from pxl.diagnostics import Source
from pxl.language.credit import credit_comment, read_credit
from pxl.services.update.import_comment import imported_numbers, with_imported_numbers

from helpers import rgba, save, write

NUMBERINGS = ["1", "2", "3", "4", "0", "02", "003", "(4)", "f4", "4 copy", "-4", "999999999", "9" * 30, "٤", "4.0", "x"]
SIZES = ["2", "2.0", "02", "0", "0.0001", "1", "0.5", "3", "9" * 99, "2,5", "2x-2", "2x-0", "1e3", ""]
IMPORTS = [
    {"type": "import", "from": "./run_*.png", "as": "hero"},
    {"type": "import", "from": "./bat.png", "sprites": ["bat-0"], "animations": ["fly"]},
    {"type": "variant", "name": "pale", "base": "hero:run_1", "palette": {"hair": "#fff"}},
    {"type": "animation", "name": "both", "frames": ["bat-0", "hero:run_2", "pale"]},
]
LABELS = [
    {
        "type": "labels",
        "name": "run",
        "version": 1,
        "images": ["run_1.png", "run_2.png"],
        "palette": "inks",
        "confidence": {"hair": 0.5},
    },
    {key: value for key, value in INKS.items() if key != "pieces"},
    {
        "type": "sprite",
        "name": "run_1",
        "palette": "inks",
        "legend": {"#": "ink", "r": "hair", "o": "shoes", "s": "skin"},
        "map": [".rr.", "#ss#", ".##.", ".oo."],
    },
]
SWAP = {
    "type": "labels",
    "name": "blue",
    "version": 1,
    "images": ["blue_1.png"],
    "swap_of": "run.labels.pxl",
    "colors": {"#2850dc": "#dc3232", "#181425": []},
}
LINKED_SETTINGS = """
artwork."bat.png" = { frames_from = "data/bat.atlas", max_colors = 2, inferred = true }
artwork."*.aseprite" = { ignore_layers = ["guide"] }
atlases.cast = { sources = ["run_1.png", "bat.png", "*.aseprite"], layers = ["body"] }
variants.blue = { sources = ["run_1.png"], like = ["run_1.png", "blue_1.png"] }
companions.normal = { suffix = "_n", fill = "#8080ff", exclude = ["bat.png"] }
companions.team = { mask = ["hair"], sources = ["run_*.png"] }
"""


def retyped(text, chance, vocabulary=VOCABULARY):
    if chance.random() < 0.2:
        return damaged(text.encode(), chance)
    return reworded(WORD.findall(text), vocabulary, chance).encode()


def checked(*arguments):
    run = command("validate", "--json", *arguments)
    assert run.json["valid"] == (run.status == 0)
    return run.status == 0


def baselines(chance):
    text = game("pxl", "bat")["pxl-baseline.txt"].decode()
    write("pxl.toml", '[validate]\nselect = ["faint_pixel"]\n[artwork."*.png"]\ngrid = "4x4"')
    head, _, lines = text.rpartition("again.\n")
    lines += "glass.png: faint_pixel within 0,0 7,7 [5feceb 46c997a440 f98711 0,0 eJz7/x8CACPkB/k=]\n"
    words = [*VOCABULARY, "%00", "%ff", "../", "/", " within ", " at ", "=======\n", "# pxl baseline 2\n"]
    write("pxl-baseline.txt", f"{head}\n".encode() + retyped(lines, chance, words))
    was_held = checked("--strict", ".")
    if command("validate", "--accept", ".").status == 0:
        assert checked("--strict", ".")
    return was_held


def artwork_settings(chance):
    art = {name: data for name, data in game().items() if name != "pxl.toml"}
    settings = Mutator(tables()).mutated(tables(), chance)
    write("pxl.toml", "\n".join(f"{toml_text(key)} = {toml_text(value)}" for key, value in settings.items()))
    checked(".")
    built = command("build", ".")
    assert unchanged(art)
    return built.status == 0


def labelled_runner():
    game("run_")
    save("blue_1.png", FRAMES[0].replace("r", "b"))
    write("run.labels.pxl", "\n".join(map(json.dumps, LABELS)))
    write("blue.labels.pxl", json.dumps(SWAP))


def linked_settings(chance):
    """The settings that name other files, layers and parts."""
    labelled_runner()
    save("bat.png", BAT)
    save("run_1_n.png", FRAMES[0].replace("r", "w"))
    write("data/bat.atlas", "../bat.png\nfly\nbounds:0,0,4,8\nfly\nbounds:4,0,4,8\n")
    chunks = [make.layer("body"), make.layer("guide"), make.cel(0, "rg bw"), make.cel(1, "#")]
    write("axe.aseprite", make.aseprite((2, 2), chunks))
    art = {path: path.read_bytes() for path in Path().glob("*.*")}
    settings = tomllib.loads(LINKED_SETTINGS)
    settings = Mutator(settings).mutated(settings, chance)
    write("pxl.toml", "\n".join(f"{toml_text(key)} = {toml_text(value)}" for key, value in settings.items()))
    checked(".")
    built = command("build", ".")
    assert unchanged(art)
    return built.status == 0


def label_files(chance):
    labelled_runner()
    name, objects = chance.choice([("run.labels.pxl", LABELS), ("run.labels.pxl", LABELS), ("blue.labels.pxl", [SWAP])])
    if chance.random() < 0.25:
        write(name, retyped(Path(name).read_text("utf-8"), chance))
    else:
        write(name, "\n".join(map(json.dumps, Mutator(objects).mutated(objects, chance))))
    files = {path: path.read_bytes() for path in Path().iterdir()}
    is_sound = checked(".")
    commands = [["show", "--json"], ["label"], ["edit", "--rename", "shoes=boots"], ["recolor", "--set", "hair=#0f0"]]
    arguments = chance.choice(commands)
    output = ["-o", "out/"] if "recolor" in arguments else []
    run = command(*arguments, chance.choice(["run_1.png", "run_2.png", "run_3.png", "blue_1.png"]), *output)
    assert run.status == 0 or unchanged(files)
    assert not is_sound or checked(".")
    return is_sound


def sequences(chance):
    write("pxl.toml", '[artwork."art/**"]\nsequence = true')
    stem = chance.choice(["run_", "run_", "run", "", "Run ", "é [a]-", "_", "-", "nul_", "f"])
    frames = dict(zip("123", FRAMES))
    for _ in range(chance.randrange(3)):
        frames.pop(chance.choice("123456"), None)
        frames[chance.choice(NUMBERINGS)] = chance.choice([*FRAMES, *FRAMES, BAT, "r", ".... .... .... ...."])
    paths = [save(f"art/{stem}{number}.png", rows) for number, rows in frames.items()]
    art, one = {path: path.read_bytes() for path in paths}, chance.choice(paths)
    match chance.randrange(4):
        case 0:
            run = command("import", one, "-o", "out/")
        case 1:
            run = command("scale", "art", "--by", 2, "--method", "nearest", "-o", "out/")
            for path in art if run.status == 0 else ():
                assert (rgba(Path("out", path.name))[::2, ::2] == rgba(path)).all()
        case 2:
            run = command("validate", "--select", "frame_size,blank_frame", "art")
        case _:
            run = command("build", ".")
    assert unchanged(art)
    return run.status == 0


def touchups(chance):
    files, name = game("run", "inks"), "run@2x.touchup"
    write(
        "pxl.toml",
        '[artwork."*.png"]\nsequence = true\n[atlases.a]\nsources = ["**"]\nsizes = [2, 3]\nmethod = "nearest"',
    )
    painted, record = rgba(f"{name}.png"), json.loads(files[f"{name}.json"])
    painted[0, 0] = 1, 2, 3, 255
    save(f"{name}.png", painted)
    match chance.randrange(6):
        case 0:
            write(f"{name}.json", retyped(files[f"{name}.json"].decode(), chance))
        case 1:
            save(f"{name}.png", painted[: chance.choice([1, 8]), : chance.choice([1, 8, 24])])
        case 2:
            old, name = name, f"{chance.choice(['run', 'run', 'run_1', 'inks', ''])}@{chance.choice(SIZES)}x.touchup"
            for suffix in chance.choice([[".png"], [".png", ".json"]]):
                Path(old + suffix).rename(name + suffix)
        case _:
            write(f"{name}.json", json.dumps(Mutator(record).mutated(record, chance)))
    if chance.random() < 0.3:
        save("run_1.png", FRAMES[2])
    art = {path: path.read_bytes() for path in Path().glob("*.png")}
    arguments = chance.choice([["validate", "--strict"], ["build"], ["touchup"], ["touchup", "--confirm"]])
    run = command(*arguments, ".")
    assert unchanged(art)
    return run.status == 0


def comments(chance):
    lines = ["// pxl: imported with --grid 4x4\n", "// pxl: imported sprites 0-2, 3 (v1)\n", "// Author: Ada\n"]
    at = chance.randrange(3)
    lines[at] = reworded(WORD.findall(lines[at]), [*VOCABULARY, "99999", "0-99999,", "--split", "--key"], chance)
    head = "".join(lines)
    written = credit_comment(read_credit(head))
    assert all(line.startswith("// ") for line in written.splitlines())
    if numbers := imported_numbers(Source("a.pxl", head)):
        assert imported_numbers(Source("a.pxl", with_imported_numbers("", numbers))) == numbers
    assert command("import", save("bat.png", BAT), "--grid", "4x4").status == 0
    text = Path("bat.pxl").read_text("utf-8")
    before = write("bat.pxl", head + text[text.index("{") :]).read_bytes()
    save("bat.png", BAT.replace("w", "r"))
    run = command("import", "bat.png", "--update")
    assert run.status == 0 or unchanged({"bat.pxl": before})
    return run.status == 0


def pieces(chance):
    game("pxl.toml", "run_")
    own = {"pieces": INKS["pieces"]}
    write("inks.pxl", json.dumps(INKS | Mutator(own).mutated(own, chance)))
    arguments = chance.choice([["mask"], ["mask"], ["edit", "--rename", "shoes=boots"], ["edit", "--piece", "1,0=hat"]])
    return command(*arguments, "run_1.png").status == 0


def image_imports(chance):
    game("pxl.toml", "run_", "bat", "inks")
    objects = Mutator(IMPORTS).mutated(IMPORTS, chance)
    write("scene.pxl", "\n".join(map(json.dumps, objects)))
    if chance.random() < 0.2:
        path = Path(chance.choice(["bat.png", "run_2.png"]))
        write(path, damaged(path.read_bytes(), chance))
    is_sound = checked("scene.pxl")
    command("render", "scene.pxl", "-o", "out/")
    return is_sound
