"""Real recorder processes. Each step waits for what the recorder prints."""

import io
import json
import random
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from threading import Timer

import numpy as np
import pytest
from image_files import aseprite, cel, layer
from PIL import Image
from repositories import git, needs_git, plain_environment

from pxl import PxlError, limits
from pxl.color.pixels import picture_hash
from pxl.replay.canvas import canvas_at, canvases
from pxl.replay.model import Track
from pxl.replay.reader import open_replay
from pxl.services.record.canvas import read_canvas
from pxl.services.record.record import Closed, Recorded, Recorder, Trouble, Watching
from pxl.workspace.workspace import Workspace

from helpers import needs_posix, picture, pxl, save, write

linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits another process's files")


class Running:
    def __init__(self, process):
        self.process = process

    def hears(self, words):
        line = self.process.stdout.readline()
        assert words in line
        return line

    def event(self, kind):
        return json.loads(self.hears(f'"event": "{kind}"'))

    def records(self, rows):
        event = self.event("recorded")
        assert np.array_equal(canvas_at(open_replay(Path(event["output"])), event["op"]), picture(rows))
        return Path(event["output"])

    def stop(self, how=signal.SIGTERM, status=0):
        self.process.send_signal(how)
        rest = self.process.stdout.read()
        assert self.process.wait() == status, rest
        return rest


@pytest.fixture
def record():
    with ExitStack() as stack:

        def start(*arguments, as_json=True):
            command = [sys.executable, "-Bm", "pxl", "replay", "record", "--base-dir", "kept", *map(str, arguments)]
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
            environment = plain_environment() | {"LOGNAME": "login"}
            process = stack.enter_context(subprocess.Popen(command + ["--json"] * as_json, env=environment, **pipes))
            patience = Timer(120, process.kill)
            patience.start()
            stack.callback(patience.cancel)
            stack.callback(process.kill)
            running = Running(process)
            running.watching = running.event("watching") if as_json else None
            return running

        yield start


def encoded(kind, *rows):
    if kind == "aseprite":
        first, *others = map(picture, rows)
        return aseprite(first.shape[1::-1], [layer(), cel(0, first)], *([cel(0, one)] for one in others))
    first, *others = (Image.fromarray(picture(one)) for one in rows)
    first.save(
        data := io.BytesIO(), kind, lossless=True, **({"save_all": True, "append_images": others} if others else {})
    )
    return data.getvalue()


def steps(path):
    return [pixels.tolist() for _, pixels in canvases(open_replay(path))]


@needs_posix
def test_every_way_of_saving_gives_one_op_and_half_a_file_gives_none(record):
    hero = save("hero.png", "#.. ...")
    recorder = record(hero)
    assert (recorder.watching["author"], recorder.watching["shared"]) == ("login", False)
    save(hero, "##. ...")
    output = recorder.records("##. ...")
    save("draft.png", "### ...").replace(hero)
    recorder.records("### ...")
    hero.unlink()
    save(hero, "### g..")
    recorder.records("### g..")
    data = encoded("png", "###r gg.r")
    with hero.open("wb", buffering=0) as file:
        file.write(data[:50])
        recorder.hears("warning: this save is not recorded: hero.png: this image is damaged")
        file.write(data[50:])
    recorder.records("###r gg.r")
    Image.fromarray(picture("###r gg.r")).save(hero, compress_level=0)
    save("draft.png", "#b").replace(hero)  # The recorder looks once more as it stops.
    last, closed = map(json.loads, recorder.stop(signal.SIGINT).splitlines())
    assert last["picture_sha256"] == picture_hash(picture("#b"))
    assert closed == {"event": "closed", "file": "hero.png", "output": str(output), "ops": 5}
    rows = ["#.. ...", "##. ...", "### ...", "### g..", "###r gg.r", "#b"]
    assert steps(output) == [picture(one).tolist() for one in rows]
    assert pxl("replay", "verify", output, "--image", hero).status == 0


@pytest.mark.parametrize("kind", ["png", "gif", "webp", "bmp", "aseprite"])
def test_no_part_of_a_file_is_taken_for_another_picture(kind):
    data = encoded(kind, *["#gr wb#", "ggr wbb"][: 1 if kind == "bmp" else 2])
    whole = read_canvas(write(f"hero.{kind}", data), Workspace())
    assert np.array_equal(whole, picture("#gr wb#" if kind == "bmp" else "#grggr wb#wbb"))
    for length in range(len(data)):
        try:
            part = read_canvas(write(f"hero.{kind}", data[:length]), Workspace())
        except PxlError:
            continue
        assert np.array_equal(part, whole), length


@needs_posix
@needs_git
@needs_posix
def test_a_folder_with_new_files_and_source_that_follows_its_palette(record):
    git("init", "-q")
    git("config", "user.name", "inker")
    git("config", "user.email", "inker@example.org")
    palette = '{type: "palette", name: "ink", colors: {a: "%s"}}'
    sprite = '{type: "sprite", name: "s", size: [2, 1], palette: "@include:../ink", regions: {a: {rect: [0, 0, 1, 1]}}}'
    write("ink.pxl", palette % "#dc3232")
    write("art/hero.pxl", sprite)
    save("art/untouched.png", "#")
    recorder = record("art", "not/yet.gif", "--share")
    write("ink.pxl", palette % "#2850dc")
    source = recorder.records("b.")
    write("art/hero.pxl", sprite[:-9])
    recorder.hears("hero.pxl:1:")
    write("art/hero.pxl", sprite.replace("0, 0, 1, 1", "0, 0, 2, 1"))
    recorder.records("bb")
    write("art/new/hero.aseprite", encoded("aseprite", "#. ..", ".# .."))
    animation = recorder.records("#..# ....")
    write("not/yet.gif", encoded("gif", "gw"))
    late = recorder.records("gw")
    recorder.stop()
    assert sorted(Path("kept").iterdir()) == sorted([source, animation, late])
    assert steps(late)[0] == picture("..").tolist()
    (track,) = open_replay(source).tracks
    assert (track.author, track.address, track.is_shared) == ("inker", "inker@example.org", True)
    assert pxl("replay", "verify", animation, "--image", "art/new/hero.aseprite").status == 0
    assert pxl("replay", "verify", source, "--image", "art/hero.pxl").status == 0


@pytest.mark.parametrize("seed", range(5))
def test_every_announced_save_outlasts_a_kill(record, seed):
    """Many files are saved at once, so that the kill finds the recorder at work."""
    chance, noise = random.Random(seed), np.random.default_rng(seed)
    saved = {f"{number}.png": [] for number in range(8)}
    recorder, heard = record(*saved), []
    for is_last in [False] * chance.randint(1, 3) + [True]:
        for name, pictures in saved.items():
            pictures.append(noise.integers(1, 256, (chance.randint(1, 40), 40, 4), np.uint8))
            save("draft.png", pictures[-1]).replace(name)
        heard += [recorder.event("recorded") for _ in range(chance.randint(1, 5) if is_last else len(saved))]
    time.sleep(chance.uniform(0, 0.004))
    recorder.process.kill()
    heard += [json.loads(line) for line in recorder.process.stdout if line.endswith("\n")]
    for name, pictures in saved.items():
        last = [event for event in heard if event["file"] == name][-1]
        drawn = steps(Path(last["output"]))[1:]
        assert len(drawn) >= last["op"]
        assert drawn == [pixels.tolist() for pixels in pictures[: len(drawn)]]
    assert "not closed" in pxl("replay", "verify", last["output"]).out
    assert pxl("replay", "convert", last["output"], "-o", "closed.pxlr").status == 0
    assert pxl("replay", "verify", "closed.pxlr", "--image", save("end.png", pictures[len(drawn) - 1])).status == 0


@needs_posix
def test_two_recorders_started_apart_merge_in_true_order(record):
    inker = record(save("a/hero.png", "...."), "--author", "inker")
    save("a/hero.png", "#...")
    first = inker.records("#...")
    colorist = record(save("b/hero.png", "#..."), "--author", "colorist")
    save("a/hero.png", "##..")
    inker.records("##..")
    save("b/hero.png", "#gg.")
    second = colorist.records("#gg.")
    save("a/hero.png", "###.")
    inker.records("###.")
    save("b/hero.png", "#ggd")
    colorist.records("#ggd")
    inker.stop()
    colorist.stop(signal.SIGINT)
    run = pxl("replay", "merge", second, first, "-o", "both.pxlr")
    assert (run.status, run.err) == (0, "")
    assert [op.author for op in open_replay(Path("both.pxlr")).ops()] == [
        "inker",
        "inker",
        "colorist",
        "inker",
        "colorist",
    ]
    assert steps(Path("both.pxlr"))[1:] == [picture(one).tolist() for one in ("#...", "##..", "#gg.", "#g#.", "#g#d")]


@linux
def test_a_full_disk_delays_saves_and_loses_none_that_were_announced(record):
    import resource

    def leave_room(size):
        most = resource.prlimit(recorder.process.pid, resource.RLIMIT_FSIZE)[1]
        resource.prlimit(recorder.process.pid, resource.RLIMIT_FSIZE, (most if size is None else size, most))

    recorder = record("hero.png")
    leave_room(20)
    save("hero.png", "#..")
    recorder.hears("saves wait in memory")
    leave_room(None)
    output = recorder.records("#..")
    leave_room(output.stat().st_size + 20)
    save("hero.png", "##.")
    recorder.hears("saves wait in memory")
    assert len(open_replay(output)) == 1
    leave_room(None)
    recorder.records("##.")
    leave_room(output.stat().st_size + 20)
    save("hero.png", "###")
    recorder.hears("saves wait in memory")
    assert "it holds 2 saves, and lost 1 save" in recorder.stop(status=1)
    assert steps(output)[-1] == picture("##.").tolist()
    assert list(Path("kept").iterdir()) == [output]


@needs_posix
def test_what_a_person_reads_and_a_recording_that_is_moved_away(record):
    recorder = record("hero.png", "--author", "inker", as_json=False)
    recorder.hears("hero.png is not there yet")
    recorder.hears("Recording hero.png as inker into kept. Ctrl-C stops.")
    save("hero.png", "#.")
    output = Path(recorder.hears("hero.png: op 1, in kept").split()[-1])
    output.rename("moved.pxlr")
    save("hero.png", "##")
    recorder.hears("hero.png: op 2")
    assert recorder.stop(signal.SIGTERM) == f"Saved: {output} (2 ops)\n"
    assert pxl("replay", "verify", output, "--image", "hero.png").status == 0


def test_a_recording_that_reaches_a_limit_goes_on_in_another(monkeypatch):
    monkeypatch.setattr(limits, "REPLAY_OPS", 2)
    waiting, heard = ["#..", "##.", "###"], []

    def tell(news):
        heard.append(news)
        if isinstance(news, Watching | Recorded):
            save("hero.png", waiting.pop(0)) if waiting else recorder.stop.set()

    recorder = Recorder([Path("hero.png")], Path("kept"), Track([], "inker"), tell)
    assert recorder.run() == []
    assert ["goes on in a new file" in news.text for news in heard if isinstance(news, Trouble)] == [True]
    assert [news.ops for news in heard if isinstance(news, Closed)] == [2, 1]
    monkeypatch.setattr(limits, "REPLAY_OPS", 3)
    assert pxl("replay", "merge", *Path("kept").iterdir(), "-o", "all.pxlr").err == ""
    assert steps(Path("all.pxlr")) == [picture(one).tolist() for one in ("...", "#..", "##.", "###")]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["hero.psd"], "this kind of file cannot be recorded"),
        (["atr"], "there is no such file or folder"),
        (["hero.png", "--base-dir", "hero.psd"], "it is not a folder"),
        (["hero.png", "--author", " "], "the name is empty"),
    ],
)
def test_what_cannot_be_recorded_is_refused_at_once(arguments, words):
    write("hero.psd", "8BPS")
    run = pxl("replay", "record", "--base-dir", "kept", *arguments)
    assert run.status
    assert words in run.err
