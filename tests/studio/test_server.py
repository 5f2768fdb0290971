"""What the server refuses, and what it never overwrites."""

import base64
import json
import shutil
import signal
import socket
import subprocess
import sys
import tomllib
from pathlib import Path

import httpx
import numpy as np
import pytest
from built_sprites import built
from labelled import boy, parts, tokens

from helpers import EXAMPLES, needs_posix, pxl, rgba, save, write

SHOES = {"drawing": 0, "edits": [{"op": "piece", "x": 1, "y": 5, "part": "shoes"}]}


def ask(client, request, **fields):
    return client.post(f"/api/{request}", content=json.dumps(fields))


def shown(client, name="elf.pxl"):
    return {"name": name, "version": ask(client, "view", name=name).json()["version"]}


def test_only_its_own_page_with_its_token_is_answered(client, elf):
    before, token, port = elf.read_bytes(), client.headers["X-Pxl-Token"], client.base_url.port
    edit = json.dumps(shown(client) | SHOES)
    for headers in (
        {"X-Pxl-Token": ""},
        {"X-Pxl-Token": token[:-1]},
        {"X-Pxl-Token": b"\xe9"},
        {"Host": f"example.test:{port}"},
        {"Host": "127.0.0.1"},
        {"Origin": "http://example.test"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
    ):
        assert client.post("/api/edit", content=edit, headers=headers).status_code == 403, headers
    assert elf.read_bytes() == before
    assert client.get("/").status_code == client.get("/", params={"token": "é"}).status_code == 403
    assert client.get("/static/main.js", headers={"Host": "example.test"}).status_code == 403
    page = client.get("/", params={"token": token})
    assert page.status_code == 200
    assert page.headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")
    assert client.base_url.host == "127.0.0.1"


def test_nothing_outside_the_project_is_read(client, elf):
    outside = write("secret.pxl", elf.read_text())
    names = ["../secret.pxl", str(outside.absolute()), "art/../../secret.pxl", "pxl.toml", "a\0.png"]
    if sys.platform != "win32":  # On Windows a file's name may hold half of a surrogate pair.
        names.append("\ud800.png")
    for name in names:
        assert ask(client, "view", name=name).status_code == 404, name
        assert ask(client, "edit", name=name, version="", **SHOES).status_code == 404
        assert ask(client, "thumbnails", names=[name]).json() == {name: None}
    write("game/spy.pxl", '{ type: "sprite", name: "spy", palette: "@include:../secret.pxl", size: [1, 1] }')
    view = ask(client, "view", name="spy.pxl").json()
    assert view["broken"] and "#cc4433" not in json.dumps(view)
    assert client.get("/static/..%2Fapp.py").status_code == 404


@needs_posix
def test_a_link_that_leaves_the_project_is_neither_read_nor_written(client, elf):
    outside = write("elsewhere/secret.pxl", elf.read_text())
    Path("game/link.pxl").symlink_to(outside.absolute())
    Path("game/linked").symlink_to(outside.parent.absolute())
    assert [card["files"] for card in ask(client, "overview").json()["cards"]] == [["elf.pxl"]]
    for name in ("link.pxl", "linked/secret.pxl"):
        assert ask(client, "view", name=name).status_code == 404
    save("game/gem.png", "rr rr")
    Path("game/gem.labels.pxl").symlink_to(Path("elsewhere/new.pxl").absolute())
    piece = {"op": "piece", "x": 0, "y": 0, "part": "item"}
    assert ask(client, "edit", **shown(client, "gem.png"), drawing=0, edits=[piece]).status_code == 404
    assert list(Path("elsewhere").iterdir()) == [outside]


def test_a_file_that_changed_is_not_overwritten_by_an_edit_an_undo_or_a_redo(client, elf):
    first, seen = elf.read_text(), shown(client)
    write(elf, theirs := first + "// Mine.\n")
    assert ask(client, "edit", **seen, **SHOES).status_code == 409
    assert elf.read_text() == theirs
    assert ask(client, "edit", **shown(client), **SHOES).json()["saved"] == ["elf.pxl"]
    for request in ("undo", "redo"):
        ours = elf.read_text()
        write(elf, ours + "// More.\n")
        refusal = ask(client, request)
        assert (refusal.status_code, elf.read_text()) == (409, ours + "// More.\n")
        assert refusal.json() == {"error": "elf.pxl has been changed elsewhere, and was left as it is"}
        write(elf, ours)
        assert ask(client, request).status_code == 200
        assert elf.read_text() != ours


def test_undoing_the_first_edit_of_an_image_removes_its_label_file(client):
    image = Path(shutil.copy(EXAMPLES / "game/art/cast/girl.png", "game"))
    before = {path: path.read_bytes() for path in Path("game").iterdir()}
    piece = {"op": "piece", "x": 9, "y": 21, "part": "legs"}
    answer = ask(client, "edit", **shown(client, image.name), drawing=0, edits=[piece]).json()
    assert sorted(answer["saved"]) == ["girl.labels.pxl"]
    assert "legs" in [token["name"] for token in ask(client, "view", name=image.name).json()["tables"][0]]
    assert ask(client, "undo").status_code == 200
    assert {path: path.read_bytes() for path in Path("game").iterdir()} == before


def test_a_finding_on_an_enlarged_sheet_is_placed_in_its_cell(client):
    girl = rgba(EXAMPLES / "game/art/cast/girl.png")
    sheet = np.hstack([girl, girl])
    sheet[1, 24 + 2] = (200, 30, 30, 3)
    save("game/sheet.png", sheet.repeat(2, 0).repeat(2, 1))
    write("game/pxl.toml", '[validate]\nselect = ["recommended"]\n[artwork."*.png"]\ngrid = 24\npixel_size = 2\n')
    findings = ask(client, "view", name="sheet.png").json()["findings"]
    assert [(one["drawing"], one["pixels"]) for one in findings] == [(1, [[2, 1]])]


def test_a_variant_gains_colours_only_with_consent_and_keeps_its_comment(client):
    other = '[variants.blue]\nsources = ["orc.pxl"]\nset = { hair = "blue" }\n'
    settings = write("game/pxl.toml", f'{other}\n[variants.red]\nset = {{ hair = "red" }}  # Fiery.\n')
    assert ask(client, "keep", **shown(client), variant="blue", colors={"hair": "#123"}).status_code == 428
    more = {"variant": "red", "based_on": "red", "colors": {"shirt": "#123"}}
    assert ask(client, "keep", **shown(client), **more).status_code == 428
    assert ask(client, "keep", **shown(client), **more, replace=True).status_code == 200
    assert other in settings.read_text() and "# Fiery." in settings.read_text()
    assert tomllib.loads(settings.read_text())["variants"]["red"] == {"set": {"hair": "red", "shirt": "#112233"}}


@pytest.mark.parametrize(
    "own, others, sources",
    [
        ("orc/walk_1 orc/walk_2", "", ["orc/**"]),
        ("orc/run/1 orc/idle/1", "", ["orc/**"]),
        ("art/Orc-front art/Orc-back", "art/orchid", ["art/Orc-*"]),
        ("orc/orc_front orc/orc_back", "orc/axe", ["orc/orc_*"]),
        ("orc_idle orc_run_1 orc_run_2", "orc_axe_big", ["orc_idle.png", "orc_run_[0-9]*.png"]),
        ("[x]/orc", "", ["[[]x]/orc.png"]),
    ],
)
def test_a_variant_names_its_character_by_the_widest_glob_that_takes_no_other_art(client, own, others, sources):
    for name in own.split():
        save(f"game/{name}.png", ".r. rrr")
    for name in others.split():
        save(f"game/{name}.png", ".b. bbb")
    seen = shown(client, f"{own.split()[0]}.png")
    token = ask(client, "view", name=seen["name"]).json()["tables"][0][0]["name"]
    assert ask(client, "keep", **seen, variant="pale", colors={token: "#fee"}).status_code == 200
    assert tomllib.loads(Path("game/pxl.toml").read_text())["variants"]["pale"]["sources"] == sources


def test_a_copy_of_a_variant_leaves_out_the_parts_that_would_stop_the_build(client, elf):
    write("game/orc.pxl", elf.read_text().replace('"elf"', '"orc"').replace("shirt", "hat"))
    table = 'sources = ["orc.pxl"]\nset = { hat = "red", skin = "tan" }\nhue = 30\ntokens = ["hat"]\n'
    settings = write("game/pxl.toml", f"[variants.a]\n{table}")
    assert ask(client, "keep", **shown(client), variant="b", based_on="a", colors={}).status_code == 200
    assert tomllib.loads(settings.read_text())["variants"]["b"] == {"sources": ["elf.pxl"], "set": {"skin": "tan"}}
    assert pxl("build", "game").status == 0


def test_a_variant_by_example_is_shown_in_another_view_as_it_is_built(client):
    front, back = boy("game")[:2]
    pixels = rgba(front).copy()
    pixels[parts(front) == "hair"] //= np.array([2, 1, 1, 1], np.uint8)
    save("game/example.png", pixels)
    write("game/pxl.toml", '[variants.dark]\nsources = ["boy_*"]\nlike = ["boy_front.png", "example.png"]\n')
    view = ask(client, "view", name=back.name).json()
    answer = ask(client, "pictures", **shown(client, back.name), drawings=[view["first"]], variant="dark").json()
    assert pxl("build", "game").status == 0
    assert base64.b64decode(answer["pictures"][0]["rgba"]) == built("boy_back_dark").tobytes() != rgba(back).tobytes()


def test_an_image_is_on_the_card_of_the_source_that_a_build_takes_in_its_place(client):
    pxl("import", save("game/gem.png", "rr rr"))
    save("game/rock.png", "bb bb")
    write("game/rock.pxl", '{ type: "palette", name: "rock", colors: { stone: "#00f" } }')
    cards = [card["files"] for card in ask(client, "overview").json()["cards"]]
    assert cards == [["elf.pxl"], ["gem.pxl", "gem.png"], ["rock.png"], ["rock.pxl"]]
    assert shown(client, "gem.png")["version"] == shown(client, "gem.pxl")["version"]


def test_a_picture_that_is_made_of_others_gets_no_question_as_it_could_not_be_corrected(client):
    shutil.copytree(EXAMPLES, "game/meadow")
    assert ask(client, "view", name="meadow/meadow.pxl").json()["questions"] == []


def test_a_bad_request_gets_a_reason(client, elf):
    before, seen = elf.read_bytes(), shown(client)
    for body in (b"", b"{", b"[]", b"\xff\xfe\x00", b"[" * 100_000, b'{"name": 1}', b'{"name": "a", "\\ud800": 1}'):
        answer = client.post("/api/view", content=body)
        assert (answer.status_code, answer.json()["error"][:11]) == (400, "cannot read"), body[:20]
    assert client.post("/api/view", content=b" " * (2 << 20)).status_code == 413
    assert client.get("/api/undo").status_code == 405
    piece = SHOES["edits"][0]
    for request, fields, status in (
        ("project", {}, 404),
        ("undo", {}, 422),
        ("redo", {}, 422),
        ("changes", {"count": "1"}, 400),
        ("edit", seen | SHOES | {"drawing": -1}, 422),
        ("edit", seen | {"drawing": 0, "edits": [{"op": "paint"}]}, 400),
        ("edit", seen | {"drawing": 0, "edits": [piece | {"x": 10**30}]}, 422),
        ("edit", seen | {"drawing": 0, "edits": [piece | {"x": -1}]}, 422),
        ("edit", seen | {"drawing": 0, "edits": [piece | {"part": "\ud800"}]}, 422),
        ("edit", seen | {"drawing": 0, "edits": [{"op": "parent", "token": "hair", "parent": "hair"}]}, 422),
        ("pictures", seen | {"drawings": [7]}, 422),
        ("pictures", seen | {"drawings": [0], "size": -1}, 400),
        ("pictures", seen | {"drawings": [0], "size": 9}, 409),
        ("pictures", seen | {"drawings": [0], "colors": {"hair": "no colour"}}, 422),
        ("pictures", seen | {"drawings": [0], "colors": {"#z": "red"}}, 422),
        ("keep", seen | {"variant": "red", "colors": {"hair": "red"}, "also": ["../elf.pxl"]}, 404),
        ("keep", seen | {"variant": "a]\n[b", "colors": {"hair": "red"}}, 422),
        ("keep", seen | {"variant": "red", "colors": {"tail": "red"}}, 422),
        ("keep", seen | {"variant": "red", "colors": {}}, 422),
        ("fix", seen | {"keys": ["gone"]}, 409),
        ("accept", seen | {"keys": []}, 400),
    ):
        answer = ask(client, request, **fields)
        assert answer.status_code == status and answer.json()["error"], (request, fields)
    assert elf.read_bytes() == before


@pytest.mark.parametrize(
    "name, content", [("cut.png", b"\x89PNG\r\n"), ("none.pxl", None), ("pxl.toml", b"[project"), ("x.pxl", b"\0\1")]
)
def test_a_file_that_cannot_be_read_is_shown_with_its_error(client, name, content):
    if content:
        write(f"game/{name}", content)
    name = name.replace("pxl.toml", "elf.pxl")
    view = ask(client, "view", name=name).json()
    assert view["broken"] and view["findings"][0]["severity"] == "error"
    assert ask(client, "overview").status_code == ask(client, "thumbnails", names=[name]).status_code == 200
    assert ask(client, "counts", names=[name]).status_code == 200


@needs_posix
def test_the_command_prints_its_address_and_stops_at_ctrl_c(elf):
    command = [sys.executable, "-m", "pxl", "studio", str(elf), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            page = httpx.get(process.stdout.readline().strip(), trust_env=False, timeout=60)
        finally:
            process.send_signal(signal.SIGINT)
        assert "pxl studio" in page.text
        assert process.communicate(timeout=60)[1] == "The studio is open at that address. Ctrl-C stops it.\n"
    assert process.returncode == 0


def test_the_command_says_why_it_cannot_start(elf, monkeypatch):
    assert "there is no such file or folder" in pxl("studio", "nowhere").err
    assert "neither an image nor source" in pxl("studio", "game/pxl.toml").err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is taken" in pxl("studio", "game", "--port", taken.getsockname()[1]).err
    monkeypatch.delitem(sys.modules, "pxl.studio.server")
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    run = pxl("studio", "game")
    assert run.status == 1 and 'needs the "studio" extra' in run.err


def test_a_pair_that_is_named_by_one_side_gets_both_sides(client):
    front, *_ = boy("game")
    boot = {"op": "piece", "x": 5, "y": 22, "part": "shoes"}
    answer = ask(client, "name_outlined", **shown(client, "boy_back.png"), drawing=0, edits=[boot], part="boot-left")
    assert answer.is_success, answer.text
    assert [tokens(front)[22, x] for x in (5, 11)] == ["boot-left", "boot-right"]
