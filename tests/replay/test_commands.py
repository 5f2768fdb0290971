import os
import random
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence
from replay_files import drawn, put, resize, v0, v1

from pxl.replay.canvas import canvas_at
from pxl.replay.model import Put, Replay, Track
from pxl.replay.playback import Player, Seeker
from pxl.replay.reader import open_replay

from helpers import ROOT, picture, pxl, rgba, save, write

STAGES = ["... ... ...", "r.. ... ...", "r.. .b. ...", "... .b. ..g"]


def frames_of(path):
    with Image.open(path) as image:
        frames = [(np.array(f.convert("RGBA")), f.info["duration"]) for f in ImageSequence.Iterator(image)]
    return [((pixels * (pixels[..., 3:] > 0)).tolist(), duration) for pixels, duration in frames]


@pytest.mark.parametrize("name", ["a.gif", "a.apng", "a.webp"])
def test_a_timelapse_shows_each_op_with_hard_edges(name):
    assert pxl("replay", "render", drawn(*STAGES[1:]), "-o", name, "--scale", 3).status == 0
    expected = [picture(stage).repeat(3, 0).repeat(3, 1).tolist() for stage in STAGES]
    assert frames_of(name) == list(zip(expected, [100, 100, 100, 1000]))


def test_seconds_set_the_length_whatever_the_number_of_ops():
    v1([put(n % 3, n // 3 % 3, "rgbw"[n % 4]) for n in range(500)])
    pxl("replay", "render", "a.json", "-o", "a.webp", "--seconds", 2, "--fps", 30)
    frames = frames_of("a.webp")
    assert sum(duration for _, duration in frames) == 2000
    assert frames[-1][0] == canvas_at(open_replay(Path("a.json"))).tolist()
    assert "the limit is 10,000" in pxl("replay", "render", "a.json", "-o", "a.gif", "--seconds", 9999).err
    assert pxl("replay", "render", "a.json", "-o", "a.gif", "--seconds", "nan").status == 2


def test_a_timelapse_holds_all_that_was_drawn_but_not_a_blank_start():
    v1([resize(3, 1), put(2, 0, "r"), resize(1, 2)], np.zeros((9, 9, 4), np.uint8))
    assert pxl("replay", "render", "a.json", "-o", "a.gif", "--json").json["size"] == [3, 2]


@pytest.mark.parametrize(
    ("flags", "scale", "error"),
    [((), 172, 30), (("--scale", 15, "--crf", 0), 15, 3), (("--scale", 8, "--crf", 10), 8, 30)],
)
def test_an_mp4_decodes_to_the_same_frames(flags, scale, error):
    av = pytest.importorskip("av")
    run = pxl("replay", "render", drawn(*STAGES[1:]), "-o", "a.mp4", "--fps", 2, "--preset", "fast", *flags)
    assert (run.status, "some players" in run.err) == (0, scale % 2 == 1)
    with av.open("a.mp4") as video:
        assert video.streams.video[0].average_rate == 2
        assert video.streams.video[0].codec_context.colorspace == 1  # BT.709, which PyAV 14 must be told to heed.
        told = {"src_colorspace": "ITU709", "dst_colorspace": "ITU601"}
        frames = [frame.to_ndarray(format="rgb24", **told).astype(int) for frame in video.decode(video=0)]
    for frame, stage in zip(frames, [*STAGES, STAGES[-1]], strict=True):
        pixels = picture(stage)
        on_white = np.where(pixels[..., 3:] > 0, pixels[..., :3], 255).repeat(scale, 0).repeat(scale, 1)
        assert np.abs(frame - on_white).mean() < 3
        assert np.abs(frame - on_white).max() < error  # A blurred edge would be off by about 100.


def test_mp4_without_the_extra_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    run = pxl("replay", "render", v1([]), "-o", "a.mp4")
    assert (run.status, "pxl-toolkit[video]" in run.err, Path("a.mp4").exists()) == (1, True, False)


def test_render_leaves_its_inputs_alone():
    v0([[(0, 0, "transparent")]]), save("parent.png", "rr")
    assert pxl("replay", "render", "a.json", "--parent", "parent.png", "-o", "parent.png").status == 1
    assert rgba("parent.png").tolist() == picture("rr").tolist()
    assert pxl("replay", "render", "a.json", "-o", "a.json").status == 2


def test_verify_says_what_differs():
    drawn(*STAGES[1:])

    def verify(stage, *flags):
        return pxl("replay", "verify", "a.json", "--image", save("a.png", stage), *flags)

    assert verify(STAGES[3]) == (0, "a.json: ok: 3 ops, 3x3, the same as a.png\n", "")
    wrong = verify("... .r. ..g")
    assert wrong.status == 1
    assert "differs in 1 pixel: at (1, 1) the canvas has #2850dc and the image #dc3232" in wrong.out
    (error,) = verify("rr", "--json").json["errors"]
    assert (error["type"], error["message"]) == ("picture_mismatch", "the canvas is 3x3, and the image 2x1")
    assert verify(STAGES[2], "--max-ops", 2).out.startswith("a.json: ok: 2 ops of 3")


def test_a_trace_has_equal_hashes_for_equal_canvases():
    v1([put(0, 0, "r"), put(0, 0, "."), resize(9, 1)])
    first, painted, erased, resized = pxl("replay", "verify", "a.json", "--trace", "--json").json["trace"]
    assert first == erased and len({first, painted, resized}) == 3
    assert pxl("replay", "verify", "a.json", "--trace").out.splitlines()[1] == f"1 {painted}"


def test_verify_reports_damage_in_json_too():
    run = pxl("replay", "verify", v1([{"name": "Resize"}]), "--json")
    (error,) = run.json["errors"]
    assert (run.status, run.json["valid"]) == (1, False)
    assert (error["file"], error["message"]) == ("a.json", 'op 1: "size" is missing')


@pytest.mark.parametrize(("x", "status"), [(1, 0), (2, 1)])
def test_a_v0_file_takes_its_size_from_source_too(x, status):
    v0([[(x, 0, "#f00")]])
    sprite = '{type: "sprite", name: "e", size: [3, 2], palette: {a: "#f00"}, regions: {a: {points: [[1, 0]]}}}'
    run = pxl("replay", "verify", "a.json", "--image", write("e.pxl", sprite), "--json")
    assert (run.status, run.json["size"], run.json["warnings"]) == (status, [3, 2], [])
    assert pxl("replay", "info", "a.json", "--image", "e.pxl", "--json").json["size"] == [3, 2]


def test_render_replaces_a_parent_only_by_force_and_the_replay_never():
    call = "replay", "render", v0([[(0, 0, "#dc3232")]]), "--parent", save("p.png", picture("bb")), "-o", "p.png"
    assert "add --force" in pxl(*call).err and np.array_equal(rgba("p.png"), picture("bb"))
    assert pxl(*call, "--force").status == 0 and np.array_equal(rgba("p.png"), picture("rb"))
    run = pxl("replay", "render", v1([], name="r.png"), "-o", "r.png", "--force")
    assert run.status == 1 and "this is an input" in run.err and "--force" not in run.err


def test_the_timeline():
    v1([resize(5, 5), put(0, 0, "ggggg " * 5), put(0, 0, "rg"), put(1, 1, "r"), put(0, 0, ".."), resize(5, 5, "rbw")])
    events = pxl("replay", "info", "a.json", "--json").json["events"]
    assert [(event["op"], event["type"], event["text"]) for event in events] == [
        (1, "resize", "from 3x3 to 5x5"),
        (2, "color", "first use of #5ab450"),
        (2, "fill", "25 pixels of #5ab450"),
        (3, "color", "first use of #dc3232"),
        (5, "erase", "2 pixels"),
        (6, "paste", "3 pixels in 3 colours"),
        (6, "erase", "22 pixels"),
    ]


def test_a_long_timeline_is_cut_unless_asked_for():
    v1([put(0, 0, "r."[n % 2]) for n in range(80)])
    assert "and 11 more events" in pxl("replay", "info", "a.json").out
    assert pxl("replay", "info", "a.json", "--verbose").out.count("erase") == 40


def test_list_goes_on_past_a_bad_file(monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(Path("data").absolute()))
    assert "no replays" in pxl("replay", "list").err
    v1([resize(7, 2)], name="data/pxl/replays/b.json"), write("data/pxl/replays/a.json", "{")
    run = pxl("replay", "list")
    assert (run.status, run.out.splitlines()[1].split()) == (1, ["b.json", "pixie-v1", "7x2", "1", "-", "-"])
    assert "a.json" in run.err
    assert pxl("replay", "list", "nowhere").status == 1


def test_benchmark_gives_both_rates():
    result = pxl("replay", "benchmark", drawn(*STAGES[1:]), "--runs", 2, "--json").json
    assert result["ops"] == 3 and result["decode"]["ops_per_second"] > 0 and result["apply"]["ops_per_second"] > 0


class Counted(list):
    played = 0

    def __getitem__(self, index):
        self.played += 1
        return super().__getitem__(index)


def dabs(count, **track):
    rng = np.random.default_rng(3)
    frames = Counted([Put(n % 8, n // 8 % 8, rng.integers(1, 256, (1, 1, 4), np.uint8))] for n in range(count))
    return Replay("r", "test", np.zeros((8, 8, 4), np.uint8), [Track(frames, **track)])


@pytest.mark.parametrize("most_bytes", [1 << 20, 1000])
def test_a_seek_in_either_direction_plays_few_ops(most_bytes):
    replay, rng = dabs(1000), random.Random(4)
    seeker, frames = Seeker(replay, 16, most_bytes), replay.tracks[0].ops
    while seeker.look_ahead(1):
        pass
    assert (seeker.stride == 16) == (most_bytes > 1000)
    for target in [1000, 999, 0, *rng.sample(range(1000), 15)]:
        frames.played = 0
        seeker.seek(target)
        assert frames.played < seeker.stride
        assert np.array_equal(seeker.pixels, canvas_at(replay, target))


def test_the_players_keys_and_pace():
    player = Player(dabs(100), 2)
    player.advance(0.52)
    assert player.seeker.position == 10
    for key, position in [("left", 9), ("right", 10), ("5", 50), ("down", 40), ("home", 0), ("left", 0), ("end", 100)]:
        player.press(key)
        player.advance(1)
        assert player.seeker.position == position
    player.press(" ")
    assert (player.seeker.position, player.is_playing) == (0, True)


def test_an_artists_break_is_cut_short():
    player = Player(dabs(3, times=[200, 3_600_000, 3_600_500]), 1)
    player.advance(1.3)
    assert player.seeker.position == 2


def test_play_without_a_terminal_prints_the_last_canvas():
    assert pxl("replay", "play", v1([put(0, 0, "#.w")], "...")).out == "@@. ::\n"


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_play_in_a_terminal_obeys_keys_and_restores_it():
    import select
    import termios

    ours, theirs = os.openpty()
    before, seen = termios.tcgetattr(theirs), b""
    command = [sys.executable, "-m", "pxl", "replay", "play", drawn(*STAGES[1:]), "--speed", "0.01"]
    settings = os.environ | {"TERM": "xterm-256color", "PYTHONPATH": str(ROOT), "COLUMNS": "80", "LINES": "24"}
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=settings) as process:
        try:
            for keys, status in [(b"", b"op 0/3"), (b"\x1b[F\x1b[D", b"op 2/3  paused"), (b"\x03", b"Stopped at op 2")]:
                os.write(ours, keys)
                deadline = time.monotonic() + 20
                while status not in seen:
                    assert time.monotonic() < deadline, seen[-300:]
                    seen += os.read(ours, 1 << 16) if select.select([ours], [], [], 1)[0] else b""
            assert process.wait(20) == 0
        finally:
            process.kill()
    assert b"\x1b[?1049l" in seen and termios.tcgetattr(theirs) == before
    os.close(ours), os.close(theirs)
