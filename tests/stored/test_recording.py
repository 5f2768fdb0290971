"""Files as version 1 wrote them. Every later release must open them, so they are never made anew."""

from pathlib import Path

import numpy as np
import pytest

from helpers import picture, pxl, rgba

RECORDING = Path(__file__).parent / "v1" / "slime.pxlr"


@pytest.mark.parametrize(
    ("at", "rows"),
    [
        (0, "... .s. ..."),
        (2, "### #g# ###"),
        (3, "###.. #g#.. ###.. ....."),
        (4, "####. #gg#. ####. ....."),
        (1025, "####. #lg#. ####. ....b"),
        (1034, "####. #wg#. ####. ....r"),
    ],
)
def test_it_has_its_pictures(at, rows):
    pxl("replay", "render", RECORDING, "--at", at, "-o", "a.png")
    assert np.array_equal(rgba("a.png"), picture(rows))


def test_it_has_its_authors_times_and_notes():
    info = pxl("replay", "info", RECORDING, "--json").json
    assert (info["artwork"], info["started"], info["duration"]) == ("slime.png", 1_700_000_000_000, 6029)
    assert [(one["author"], one["ops"], one["shared"]) for one in info["contributions"]] == [
        ("inker", 3, True),
        ("painter", 1031, False),
    ]
    assert [event["text"] for event in info["events"] if event["type"] == "note"] == ["Outline"]


@pytest.mark.parametrize("command", ["verify", "verify-checkpoints"])
def test_it_and_its_sidecar_verify(command):
    assert pxl("replay", command, RECORDING).status == 0


def test_a_recording_has_its_sources():
    assert pxl("replay", "info", RECORDING, "--json").json["sources"] is None
    sources = pxl("replay", "info", Path(__file__).parent / "v2" / "traced.pxlr", "--json").json["sources"]
    assert [tuple(source.values()) for source in sources] == [
        ("it builds on slime.png of commit 3f2a9c1", "painter <painter@example.org>", None),
        ("it starts on a picture", None, "0" * 64),
    ]
