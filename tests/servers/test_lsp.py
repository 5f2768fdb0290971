"""`pxl lsp` over real standard input and output. The tests share one server, and each has its own folder."""

import asyncio
import base64
import io
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import pytest_asyncio
import pytest_lsp
from lsprotocol import types
from PIL import Image
from pygls.exceptions import JsonRpcException
from pygls.uris import from_fs_path
from pytest_lsp import ClientServerConfig, LanguageClient

from helpers import pxl, write

pytestmark = pytest.mark.asyncio(loop_scope="module")
COMMAND = [sys.executable, "-m", "pxl", "lsp"]

INK = """// The inks.
{ type: "palette", name: "ink", colors: { skin: "#5cc05a", eye: "white" }, roles: { eye: "anchor" } }
"""
FROG = """{
  type: "sprite", name: "frog", size: [4, 3], palette: "@include:../lib/ink#ink",
  regions: {
    /* 🐸🐸 */ skin: { rect: [0, 0, 4, 3] }, // All of it.
    eye: { points: [[1, 1]], within: "skin" },
  },
}
{ type: "animation", name: "sit", frames: ["frog", "frog"] }
"""


@pytest_lsp.fixture(config=ClientServerConfig(server_command=COMMAND), scope="module")
async def client(lsp_client: LanguageClient, tmp_path_factory):
    folder = types.WorkspaceFolder(tmp_path_factory.getbasetemp().as_uri(), "tests")
    capabilities = pytest_lsp.client_capabilities("visual-studio-code")
    lsp_client.registrations = []

    @lsp_client.feature(types.CLIENT_REGISTER_CAPABILITY)
    def register(params):
        lsp_client.registrations += params.registrations

    await lsp_client.initialize_session(types.InitializeParams(capabilities, workspace_folders=[folder]))
    yield
    await lsp_client.shutdown_session()


def units(text):
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def offset(text, position):
    lines = re.findall(r"[^\r\n]*(?:\r\n|\r|\n|\Z)", text)
    before = lines[position.line].encode("utf-16-le")[: 2 * position.character].decode("utf-16-le")
    return len("".join(lines[: position.line])) + len(before)


def covered(text, stretch):
    return text[offset(text, stretch.start) : offset(text, stretch.end)]


def applied(text, edits):
    changes = [(offset(text, one.range.start), offset(text, one.range.end), one.new_text) for one in edits]
    for start, end, new in sorted(changes, reverse=True):
        text = text[:start] + new + text[end:]
    return text


class Editor:
    def __init__(self, client):
        self.client, self.texts, self.version = client, {}, 0

    def uri(self, name):
        """A Windows drive has a small letter, as in the server's URIs. A real editor takes either."""
        return name if name.startswith("untitled:") else from_fs_path(str(Path(name).absolute()))

    def document(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    def type(self, name, text):
        self.version += 1
        self.client.diagnostics.pop(self.uri(name), None)
        if name in self.texts:
            document = types.VersionedTextDocumentIdentifier(self.version, self.uri(name))
            change = types.TextDocumentContentChangeWholeDocument(text)
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        else:
            item = types.TextDocumentItem(self.uri(name), "pxl", self.version, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        self.texts[name] = text

    def close(self, name):
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.document(name)))
        del self.texts[name]

    def at(self, name, word):
        """One character into the first such word."""
        *lines, last = self.texts[name][: self.texts[name].index(word) + 1].split("\n")
        return {"text_document": self.document(name), "position": types.Position(len(lines), units(last))}

    async def findings(self, name, *rules):
        """Wait until the file's findings are of these rules."""
        async with asyncio.timeout(60):
            while (found := self.client.diagnostics.get(self.uri(name))) is None or tuple(
                d.code for d in found
            ) != rules:
                await asyncio.sleep(0.01)
        return found

    async def renamed(self, name, word, new):
        edit = await self.client.text_document_rename_async(types.RenameParams(**self.at(name, word), new_name=new))
        names = {self.uri(one): one for one in ("art/frog.pxl", "lib/ink.pxl")}
        texts = {one: Path(one).read_bytes().decode() for one in names.values()} | self.texts
        return {names[uri]: applied(texts[names[uri]], edits) for uri, edits in edit.changes.items()}


@pytest_asyncio.fixture(loop_scope="module")
async def editor(client):
    write("lib/ink.pxl", INK)
    write("art/frog.pxl", FROG)
    editor = Editor(client)
    yield editor
    for name in list(editor.texts):
        editor.close(name)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
async def test_a_slip_is_marked_on_its_word_and_mended(editor, end):
    good = FROG.replace("\n", end)
    editor.type("art/frog.pxl", bad := good.replace("rect:", "symetric: 'x', rect:"))
    (found,) = await editor.findings("art/frog.pxl", "unknown_field")
    assert covered(bad, found.range) == "symetric"
    asked = types.CodeActionParams(editor.document("art/frog.pxl"), found.range, types.CodeActionContext([found]))
    respell, ignore = await editor.client.text_document_code_action_async(asked)
    assert applied(bad, respell.edit.changes[asked.text_document.uri]) == bad.replace("symetric", "symmetric")
    ignored = applied(bad, ignore.edit.changes[asked.text_document.uri])
    assert ignored == bad.replace("    /*", f"    // pxl: ignore[unknown_field]{end}    /*")
    editor.type("art/frog.pxl", ignored)
    await editor.findings("art/frog.pxl")


@pytest.mark.parametrize("in_project", [False, True])
async def test_unsaved_text_is_checked_in_the_files_that_use_it(editor, in_project):
    if in_project:
        write("pxl.toml", "")
    editor.type("lib/ink.pxl", INK.replace("skin", "hide"))
    (found,) = await editor.findings("art/frog.pxl", "undefined_token")
    assert covered(FROG, found.range) == "skin"
    editor.close("lib/ink.pxl")  # Without saving.
    await editor.findings("art/frog.pxl")


async def test_a_name_that_another_file_of_the_project_gains_is_found(editor):
    write("pxl.toml", "")
    editor.type("art/frog.pxl", FROG.replace("@include:../lib/ink#ink", "pond"))
    await editor.findings("art/frog.pxl", "missing_palette")
    editor.type("lib/ink.pxl", INK.replace('"ink"', '"pond"'))
    await editor.findings("art/frog.pxl")


async def test_a_change_on_the_disk_is_seen(editor):
    editor.type("art/frog.pxl", FROG)
    await editor.findings("art/frog.pxl")
    write("pxl.toml", "[validate]\nstrct = true\n")
    event = types.FileEvent(editor.uri("pxl.toml"), types.FileChangeType.Created)
    editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))
    assert (await editor.findings("pxl.toml", "unknown_field"))[0].range.start == types.Position(1, 0)


@pytest.mark.parametrize(
    "text, rule",
    [("{ type: ", "json_syntax"), ("{}\0\0", "unreadable_file"), ("\ufeff{ a: '\ud83d' }", "missing_type")],
)
async def test_a_document_that_is_in_no_file_or_is_odd_has_its_finding(editor, text, rule):
    editor.type("untitled:Untitled-1", text)
    await editor.findings("untitled:Untitled-1", rule)


async def test_completion_in_text_that_does_not_parse(editor):
    editor.type("art/frog.pxl", text := FROG.replace('within: "skin" },', 'within: "skin" },\n    wart: { token: "sk'))
    items = await editor.client.text_document_completion_async(
        types.CompletionParams(**editor.at("art/frog.pxl", "k\n"))
    )
    assert {item.label: item.detail for item in items} == {"skin": "#5cc05a", "eye": "#ffffff"}
    assert applied(text, [items[0].text_edit]) == text.replace('"sk\n', '"skin"\n')


async def test_hover_shows_the_token_in_its_picture(editor):
    editor.type("art/frog.pxl", FROG)
    hover = await editor.client.text_document_hover_async(types.HoverParams(**editor.at("art/frog.pxl", "eye")))
    assert "eye: #ffffff anchor" in hover.contents.value
    data = base64.b64decode(re.search(r"base64,([^)]*)", hover.contents.value)[1])
    pixels = np.array(Image.open(io.BytesIO(data)).convert("RGB").resize((4, 3), Image.Resampling.NEAREST))
    assert np.argwhere((pixels == 255).all(-1)).tolist() == [[1, 1]]


async def test_hover_says_what_a_field_means(editor):
    editor.type("art/frog.pxl", FROG)
    hover = await editor.client.text_document_hover_async(types.HoverParams(**editor.at("art/frog.pxl", "rect")))
    assert "rect: [x, y, width, height]" in hover.contents.value and covered(FROG, hover.range) == "rect"


async def test_definition_and_references_cross_files(editor):
    editor.type("art/frog.pxl", FROG)
    place = editor.at("art/frog.pxl", "skin")
    home = await editor.client.text_document_definition_async(types.DefinitionParams(**place))
    assert (home.uri, covered(INK, home.range)) == (editor.uri("lib/ink.pxl"), "skin")
    for with_home, texts in ((True, [FROG, FROG, INK]), (False, [FROG, FROG])):
        asked = types.ReferenceParams(context=types.ReferenceContext(with_home), **place)
        found = await editor.client.text_document_references_async(asked)
        assert [covered(text, one.range) for text, one in zip(texts, found, strict=True)] == ["skin"] * len(texts)


async def test_rename_changes_every_file_and_keeps_its_line_ends(editor):
    write("art/frog.pxl", crlf := FROG.replace("\n", "\r\n"))
    editor.type("lib/ink.pxl", unsaved := "// Not saved.\n" + INK)
    assert await editor.renamed("lib/ink.pxl", "skin", "hide") == {
        "lib/ink.pxl": unsaved.replace("skin", "hide"),
        "art/frog.pxl": crlf.replace("skin", "hide"),
    }
    assert await editor.renamed("lib/ink.pxl", 'ink"', "pond") == {
        "lib/ink.pxl": unsaved.replace('"ink"', '"pond"'),
        "art/frog.pxl": crlf.replace("#ink", "#pond"),
    }
    assert Path("lib/ink.pxl").read_text() == INK
    with pytest.raises(JsonRpcException, match='there is a token "eye" already'):
        await editor.renamed("lib/ink.pxl", "skin", "eye")


async def test_symbols_and_swatches(editor):
    editor.type("lib/ink.pxl", INK)
    document = editor.document("lib/ink.pxl")
    (palette,) = await editor.client.text_document_document_symbol_async(types.DocumentSymbolParams(document))
    assert (palette.name, [one.name for one in palette.children]) == ("ink", ["skin", "eye"])
    skin, eye = await editor.client.text_document_document_color_async(types.DocumentColorParams(document))
    assert (covered(INK, skin.range), eye.color) == ("#5cc05a", types.Color(1.0, 1.0, 1.0, 1.0))
    asked = types.ColorPresentationParams(document, types.Color(1.0, 0.0, 0.0, 1.0), eye.range)
    (picked,) = await editor.client.text_document_color_presentation_async(asked)
    assert applied(INK, [picked.text_edit]) == INK.replace("white", "#ff0000")


async def test_formatting_is_that_of_the_command(editor):
    editor.type("art/frog.pxl", text := FROG.replace(", ", ",").replace("\n", "\r\n").rstrip())
    asked = types.DocumentFormattingParams(editor.document("art/frog.pxl"), types.FormattingOptions(4, True))
    path = write("copy.pxl", text)
    pxl("fmt", path)
    assert (
        text != applied(text, await editor.client.text_document_formatting_async(asked)) == path.read_bytes().decode()
    )


async def test_the_preview_has_each_picture_and_leads_back_to_the_source(editor):
    editor.type("art/frog.pxl", FROG)

    def run(command, *arguments):
        asked = types.ExecuteCommandParams(command, [editor.uri("art/frog.pxl"), *arguments])
        return editor.client.workspace_execute_command_async(asked)

    assert [(one["name"], len(one["frames"])) for one in (await run("pxl.pictures"))["items"]] == [
        ("frog", 1),
        ("sit", 2),
    ]
    assert (await run("pxl.sourceOfPixel", "picture", "frog", 1, 1))["range"]["start"] == {"line": 4, "character": 4}


async def test_malformed_messages_get_errors_and_the_server_goes_on():
    def request(number, method, **more):
        return json.dumps({"jsonrpc": "2.0", "id": number, "method": method, **more}).encode()

    nowhere = {"textDocument": {"uri": Path("gone.pxl").absolute().as_uri()}, "position": {"line": 99, "character": 99}}
    bodies = [
        request(1, "textDocument/hover", params=nowhere),
        request(2, "initialize", params={"capabilities": {}}),
        b"{ not JSON",
        b"[1, 2]",
        request(3, "textDocument/hover", params={"position": "here"}),
        request(4, "no/such", params={}),
        request(5, "textDocument/hover", params=nowhere),
        request(6, "workspace/executeCommand", params={"command": "pxl.pictures", "arguments": []}),
        request(7, "shutdown"),
        b'{"jsonrpc": "2.0", "method": "exit"}',
    ]
    sent = b"".join(b"Content-Length: %d\r\n\r\n%s" % (len(body), body) for body in bodies)
    run = subprocess.run(COMMAND, input=sent, capture_output=True, timeout=60)
    replies = [json.loads(body) for body in re.split(rb"Content-Length.*?\r\n\r\n", run.stdout, flags=re.DOTALL)[1:]]
    failed = {reply["id"]: "error" in reply for reply in replies if "id" in reply}
    assert failed == {1: True, 2: False, None: True, 3: True, 4: True, 5: True, 6: True, 7: False}
    assert (run.returncode, run.stderr) == (0, b"")


async def test_the_editor_is_asked_to_watch_every_kind_of_file_that_a_source_can_use(client):
    async with asyncio.timeout(60):
        while not client.registrations:
            await asyncio.sleep(0.01)
    [watcher] = client.registrations[0].register_options["watchers"]
    endings = re.fullmatch(r"\*\*/\*\{(.*)\}", watcher["globPattern"])[1].split(",")
    for name in ("a.pxl", "pxl.toml", "pxl-baseline.txt", "a.png", "a.webp", "a.bmp", "a.aseprite", "a.gpl"):
        assert name.endswith(tuple(endings)), name
