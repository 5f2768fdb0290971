import base64
import csv
import json
import random
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from replay_files import compress, image, put, resize, v0, v1, v1_text

from pxl import limits
from pxl.diagnostics import PxlError
from pxl.replay.canvas import canvas_at
from pxl.replay.model import Put, Replay, Track
from pxl.replay.pixie.lzstring import decompress
from pxl.replay.reader import open_replay

from helpers import CORPUS, needs_corpus, picture, pxl, rgba, save, write

RED, BLUE = "rgba(220, 50, 50, 1)", "rgba(40, 80, 220, 1)"


def rendered(*flags):
    run = pxl("replay", "render", "a.json", "-o", "out.png", *flags)
    assert run.status == 0, run.said
    return rgba("out.png").tolist(), run.err


def shows(text):
    return picture(text).tolist(), ""


def refusal(*flags):
    run = pxl("replay", "render", "a.json", "-o", "out.png", *flags)
    assert (run.status, run.err.count("error"), Path("out.png").exists()) == (1, 1, False), run.said
    assert run.err.startswith("a.json: error[")
    return run.err


def test_the_codec_reads_what_the_editor_wrote():
    assert base64.b64decode(decompress("II0XjI==", 8)) == bytes(4)
    assert compress("AAAAAA==").rstrip("=")[:5] == "II0Xj"


def test_the_codec_returns_any_text_and_never_a_byte_more():
    rng = random.Random(1)
    for _ in range(200):
        text = "".join(rng.choices("AB/+cdefg="[: rng.randint(1, 10)], k=rng.randint(1, 900)))
        assert decompress(compress(text), len(text)) == text.encode()
        with pytest.raises(PxlError, match="more than its size"):
            decompress(compress(text), len(text) - 1)


def test_a_put_overwrites_with_transparency_and_is_clipped():
    v1([put(-1, -1, "ww w."), put(2, 1, "bb .b bb"), put(9, 9, "w")], "rrr rrr rrr")
    assert rendered() == shows(".rr rrb rr.")
    assert rendered("--at", 0) == shows("rrr rrr rrr")
    assert rendered("--at", 1) == shows(".rr rrr rrr")
    assert "there is no op 4: it has 3 ops" in pxl("replay", "render", "a.json", "-o", "b.png", "--at", 4).err


def test_a_resize_keeps_the_top_left_or_takes_its_image():
    v1([resize(1, 2), resize(3, 2), resize(3, 2, "b")], "rg gr")
    assert rendered("--at", 2) == shows("r.. g..")
    assert rendered() == shows("b.. ...")


def test_a_composite_is_one_op_however_it_nests():
    inner = {"name": "Composite", "commands": [put(1, 0, "g"), {"name": "Composite", "commands": []}]}
    v1([{"name": "Composite", "commands": [put(0, 0, "rr"), inner]}, put(2, 0, "b")], "...")
    assert rendered("--at", 1) == shows("rg.")


def test_an_unknown_op_is_applied_or_else_reported():
    v1([put(0, 0, "r", "Stamp"), {"name": "Flip\x1b[2J"}, put(1, 0, "g")], "..")
    pixels, said = rendered()
    assert pixels == picture("rg").tolist()
    assert said.startswith('a.json: warning: op 2: "Flip\\x1b[2J" is unknown')
    assert pxl("replay", "info", "a.json", "--json").json["ops"] == 3


def test_a_prefix_and_stale_undo_data_are_passed_over():
    op = put(0, 0, "r") | {"imageDataPrevious": {"data": "?"}}
    op["imageData"]["data"] = "lz;" + op["imageData"]["data"]
    v1([op], ".")
    assert rendered() == shows("r")


def test_v0_overwrites_and_rounds_as_a_browser_does():
    v0([
        [(x, 0, RED) for x in range(4)],
        [(0, 0, "rgba(91, 110, 225, 0)"), (1, 0, "transparent"), (2, 0, BLUE), (2, 0, "rgba(172, 50, 50, 0.1)")],
        [(3, 0, "rgba(1, 2, 3, 1e-7)"), (-1, 0, RED), (4, 0, RED)],
    ])  # fmt: skip
    assert rendered("--size", "4x1") == ([[[0] * 4, [0] * 4, [177, 49, 49, 26], [0] * 4]], "")


def test_where_a_v0_size_comes_from():
    v0([[(1, 0, RED), (-1, 9, RED)]])
    save("parent.png", "ggg"), save("final.png", ".... ....")
    assert rendered("--parent", "parent.png") == shows("grg")
    assert rendered("--parent", "parent.png", "--image", "final.png") == shows("grg. ....")
    assert rendered("--parent", "parent.png", "--image", "final.png", "--size", "2x1") == shows("gr")
    pixels, said = rendered()
    assert pixels == picture(".r").tolist()
    assert "the drawn extent, 2x1" in said


def test_flags_that_a_v1_file_does_not_need_are_said_to_be_unused():
    v1([])
    assert "--size and --parent are not used" in rendered("--size", "8x8")[1]


def altered(**fields):
    return put(0, 0, "rg gr") | {"imageData": image("rg gr") | fields}


@pytest.mark.parametrize(
    ("op", "cause"),
    [
        (altered(width=1), "unpacks to more than its size holds"),
        (altered(width=3), "unpacks to 16 bytes, not 24"),
        (altered(data=image("rg gr")["data"][:9]), "cut short"),
        (altered(data=""), "cut short"),
        (altered(data="é!"), "not base64"),
        (altered(data="////"), "cannot be unpacked"),
        (altered(data=compress("????")), "does not unpack to pixels"),
        (altered(data=None), '"data" is null, not text'),
        (altered(width=-2), '"width" is -2'),
        (altered(height=5000), "the limit is 4096x4096"),
        (put(0.5, 0, "r"), '"x" is 0.5, not a whole number'),
        (put(True, 0, "r"), '"x" is true'),
        (put(0, 10**30, "r"), "the limit is 1,000,000"),
        (resize(0, 4), '"width" is 0'),
        (resize(100_000, 100_000), "the canvas is 100000x100000; the limit"),
        ({"name": "PutImageData"}, '"imageData" is missing'),
        ({"name": "Composite", "commands": [7]}, "it is 7, not a command"),
    ],
)
def test_damage_names_the_op_and_the_cause(op, cause):
    v1([put(0, 0, "r"), op])
    assert "op 2: " in (said := refusal())
    assert cause in said


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("<html>", "not a replay"),
        ('{"name": "game"}', 'no "history"'),
        ('{"history": [', "cut short"),
        ('{"history": [} ]', "line 1, column 14"),
        ('{"history": [], "initialState": {"data": "", "width": 1, "height": 1}}', "initialState: "),
        ("[" * 100_000, "nested deeper"),
        (f"[{'9' * 9000}]", "too long"),
        ("[1, 2]", "it holds no list of pixels"),
        ("[[], 2]", "op 2: it is 2, not a list"),
        ('[[], [{"x": 0, "y": 0, "color": "reddish"}]]', 'op 2: "reddish" is not a colour'),
        ('[[{"x": NaN, "y": 0, "color": "transparent"}]]', '"x" is NaN'),
        ('[[{"x": 90000, "y": 0, "color": "transparent"}]]', "give the true size"),
    ],
    ids=lambda value: value[:20],
)
def test_files_that_are_not_replays(text, cause):
    write("a.json", text)
    assert cause in refusal()


def test_composites_nest_only_so_deep():
    op = put(0, 0, "r")
    for _ in range(limits.NESTING + 1):
        op = {"name": "Composite", "commands": [op]}
    v1([op])
    assert "op 1: it is nested deeper" in refusal()


def test_small_ops_cannot_ask_for_endless_work():
    v1([resize(4096, 4096)] * 300)
    assert "op 257: the ops up to here write more than the limit" in refusal()


def test_a_blob_that_inflates_is_refused_before_memory_is_spent():
    # Each code repeats the output before it and one more letter: 20,000 of them would give 200 MB.
    bits = "00" + f"{ord('A'):08b}"[::-1] + "".join(f"{code:b}"[::-1] for code in range(4, 20_000))
    data = int(bits + "0" * (-len(bits) % 24), 2).to_bytes(-(-len(bits) // 24) * 3)
    v1([put(0, 0, "r") | {"imageData": {"data": base64.b64encode(data).decode(), "width": 64, "height": 64}}])
    assert "more than its size holds" in refusal()
    tracemalloc.start()
    refusal()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 << 20


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_by_a_text_editor(encoding):
    text = json.dumps(json.loads(v1_text([put(0, 0, "r")], ".")), indent=2).replace("\n", "\r\n")
    write("a.json", text.encode(encoding))
    assert rendered() == shows("r")


def test_any_one_changed_byte_gives_a_picture_or_a_message():
    rng = random.Random(2)
    v1([resize(4, 4, "rg gr"), {"name": "Composite", "commands": [put(1, 1, "bw wb")]}], name="1.json")
    v0([[(0, 0, RED), (2, 1, "rgba(1, 2, 3, 0.5)")]], name="0.json")
    refused = 0
    for whole in (Path("1.json").read_bytes(), Path("0.json").read_bytes()):
        for at in range(len(whole)):
            path = write("a.json", whole[:at] + bytes([rng.choice(b'09A/"[]{}-.e\xff')]) + whole[at + 1 :])
            try:
                assert canvas_at(open_replay(path)).shape[2] == 4
            except PxlError as error:
                refused += str(error).startswith("a.json: ")
    assert refused > 300


def test_tracks_play_in_the_order_of_the_shared_clock():
    def dab(x, ink):
        return [Put(x, 0, picture(ink))]

    late = Track([dab(0, "b"), dab(1, "b")], "late", [0, 500], started=1100)
    early = Track([dab(0, "r"), dab(1, "r")], "early", [0, 900], started=1000)
    replay = Replay("r", "test", picture(".."), [late, early])
    assert [(op.author, op.time) for op in replay.ops()] == [("early", 0), ("late", 100), ("late", 600), ("early", 900)]
    assert (replay.started, replay.duration) == (1000, 900)
    assert np.array_equal(canvas_at(replay), picture("br"))
    assert np.array_equal(canvas_at(replay.only("late")), picture("bb"))


@needs_corpus
def test_every_picture_is_the_editors_own():
    folder = CORPUS / "replays"
    for row in csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t"):
        file, final = folder / row["file"], folder / row["final_png"]
        parent = file.with_suffix(".parent.png")
        replay = open_replay(file, saved=partial(rgba, final), parent=parent if parent.exists() else None)
        assert np.array_equal(canvas_at(replay), rgba(final)), file.name
        for step in folder.glob(f"{file.stem}.step-*.png"):
            assert np.array_equal(canvas_at(replay, int(step.stem.rpartition("-")[2])), rgba(step)), step.name
