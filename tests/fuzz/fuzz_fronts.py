"""The arguments of edit, draw and mask, and the requests of the studio's page, an editor and an assistant."""

import asyncio
import json
from functools import cache
from pathlib import Path
from unittest import mock

from fuzz.fuzz_text import VOCABULARY, WORD
from fuzz.game import GEM, game, spoil, unchanged
from fuzz.harness import command, reworded
from fuzz.mutation import Mutator

ARGUMENTS = {
    "edit": "--piece 1,1=hat --rename stone=jewel --role stone=fill --color stone=#f80 --parent glint=stone "
    "--relate stone:contained-within:edge --unrelate stone --merge glint=stone",
    "draw": "--set 1,1=edge --erase 1,0 --rect 0,0,2,2=stone --line 0,0,3,2=glint --flood 1,1=edge "
    "--circle 1,1,2=edge --ellipse 1,1,2,1=edge",
    "mask": "--query stone --bounds edge --sample 1,1 --neighbors 0,0 --region 0,0,2,2",
}
EDITS = [
    {"op": "piece", "x": 1, "y": 1, "part": "hat", "extent": "ramp"},
    {"op": "rename", "token": "stone", "to": "jewel"},
    {"op": "color", "token": "stone", "color": "#f80"},
    {"op": "parent", "token": "glint", "parent": "stone"},
    {"op": "relate", "token": "stone", "type": "contained-within", "target": "edge"},
    {"op": "merge", "token": "shoes", "into": "hair"},
]
TOOLS = {
    "list_art": {"folder": "."},
    "read": {"path": "bat.png", "sprite": "bat-0", "grid": "4x4"},
    "show": {"path": "gem.pxl", "sprite": "gem", "roles": True},
    "check": {"path": "gem.pxl", "select": ["all"]},
    "fix": {"path": "bat.png"},
    "write": {"path": "new.pxl", "text": GEM},
    "edit": {"path": "gem.pxl", "edits": EDITS[:2], "sprite": "gem"},
    "draw": {
        "path": "gem.pxl",
        "sprite": "gem",
        "strokes": [{"kind": "circle", "numbers": [1, 1, 2], "token": "edge"}],
    },
    "import_image": {"path": "bat.png", "output": "out/", "analyze": False},
    "scale": {"path": "gem.pxl", "by": 2, "output": "big.png", "sprite": "gem"},
    "recolor": {"path": "gem.pxl", "colors": {"stone": "#c33"}, "to_palette": "@pico8"},
}
AT_A_PLACE = ["hover", "completion", "definition", "references", "prepareRename", "rename", "codeAction"]


def mutated(data, chance):
    return Mutator(data).mutated(data, chance) if chance.random() < 0.9 else data


def edit_arguments(chance):
    files, name = game("gem"), chance.choice(list(ARGUMENTS))
    is_spoilt = spoil(files, chance)
    words = ARGUMENTS[name].split()
    flag, value = chance.choice(list(zip(words[::2], words[1::2])))
    vocabulary = chance.choice([VOCABULARY, ["0", "3", "4", "999999", "edge", "stone", "_", "none", "\udcff"]])
    value = reworded(WORD.findall(value), vocabulary, chance)
    run = command(name, "gem.pxl", "-s", chance.choice(["gem", "chip"]), f"{flag}={value}", statuses=(0, 1, 2))
    assert unchanged(files) or (run.status == 0 and (is_spoilt or command("validate", "gem.pxl").status == 0))
    return run.status == 0


def studio_requests(chance):
    from starlette.testclient import TestClient

    from pxl.services.studio.session import Session
    from pxl.studio.app import make_app

    files, name = game(), chance.choice(["gem.pxl", "gem.pxl", "run_1.png"])
    is_spoilt = spoil(files, chance)
    app = make_app(Session(Path()), "token", 80)
    with TestClient(app, "http://localhost", headers={"X-Pxl-Token": "token"}) as client:
        version = client.post("/api/view", json={"name": name}).json().get("version", "")
        colors = {"stone" if name == "gem.pxl" else "hair": "#c33"}
        requests = {
            "pictures": {"drawings": [0, 1], "size": 0, "colors": colors, "variant": "blue"},
            "reach": {"drawing": 0, "edits": [chance.choice(EDITS)]},
            "edit": {"drawing": 0, "edits": [chance.choice(EDITS)]},
            "name_outlined": {"drawing": 0, "edits": [chance.choice(EDITS)], "part": "hat", "spreads": False},
            "keep": {"variant": chance.choice(["red", "blue", "dusk"]), "colors": colors},
            "accept": {"keys": ["a"]},
        }
        route = chance.choice([*requests, "edit", "edit", "counts", "thumbnails", "view"])
        if route in requests:
            body = {"name": name, "version": version} | mutated(requests[route], chance)
        else:
            body = mutated({"name": name} if route == "view" else {"names": [name, "bat.png"]}, chance)
        answer = client.post(f"/api/{route}", content=json.dumps(body))
        assert answer.is_success or answer.json()["error"]
        if answer.is_success and route in ("edit", "name_outlined", "keep") and answer.json()["saved"]:
            assert command("build", ".").status == 0 or route != "keep" or is_spoilt
            assert client.post("/api/undo", json={}).is_success
    assert unchanged(files)
    return answer.is_success


def assistant_calls(chance):
    from mcp.server.mcpserver.exceptions import ToolError
    from pydantic import ValidationError

    from pxl.mcp import server
    from pxl.services.folder import Folder

    files, tool = game("gem", "bat"), chance.choice(list(TOOLS))
    spoil(files, chance)
    with mock.patch.object(server, "_folder", cache(Folder)):
        try:
            failed = asyncio.run(server.server.call_tool(tool, mutated(TOOLS[tool], chance))).is_error
        except ToolError as error:
            if not isinstance(error.__cause__, ValidationError):
                raise error.__cause__ or error from None
            failed = True
    assert unchanged(files) or (not failed and tool in ("fix", "edit", "draw"))
    return not failed


def editor_requests(chance):
    from lsprotocol import types
    from pygls.exceptions import JsonRpcException
    from pygls.workspace import Workspace

    from pxl.lsp.server import server

    spoil(game("gem"), chance)
    uri = Path("gem.pxl").absolute().as_uri()
    text = reworded(WORD.findall(GEM), [*VOCABULARY, *"{}'", "/*", "\ud83d", "\r\n"], chance)
    documents = Workspace(Path.cwd().as_uri())
    documents.put_text_document(types.TextDocumentItem(uri, "pxl", 1, text))
    answered = True
    with (
        mock.patch.multiple(
            server.protocol, _workspace=documents, client_capabilities=types.ClientCapabilities(), create=True
        ),
        mock.patch.multiple(server, _latest=None, window_show_message=mock.DEFAULT),
    ):
        for method in [*chance.sample(AT_A_PLACE, 4), chance.choice(["formatting", "documentSymbol", "documentColor"])]:
            place = {"line": chance.randrange(7), "character": chance.choice([*range(120), 2**31 - 1])}
            params = {
                "textDocument": {"uri": uri},
                "position": place,
                "range": {"start": place, "end": place},
                "context": {"includeDeclaration": False, "diagnostics": [], "triggerKind": 1},
                "options": {"tabSize": 2, "insertSpaces": True},
                "newName": chance.choice(VOCABULARY),
            }
            message = {"jsonrpc": "2.0", "id": 1, "method": f"textDocument/{method}", "params": params}
            request = server.protocol.structure_message(message)
            try:
                server.protocol.fm.features[request.method](request.params)
            except JsonRpcException:
                answered = False
    return answered
