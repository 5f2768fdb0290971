"""The requests that the language server answers."""

import logging
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from lsprotocol import types

from pxl.color.rgba import to_byte, to_hex
from pxl.diagnostics import PxlError, raise_first_error
from pxl.lsp.places import Places, path_of
from pxl.lsp.protocol import Handler, Server, refusing
from pxl.lsp.publisher import Publisher, diagnostic
from pxl.services.editor import contents, names, previews
from pxl.services.editor.completion import completions, field_at
from pxl.services.editor.findings import findings_of, quick_fixes

_COMPLETION_KINDS = {
    "field": types.CompletionItemKind.Property,
    "choice": types.CompletionItemKind.EnumMember,
    "token": types.CompletionItemKind.Color,
    "name": types.CompletionItemKind.Reference,
}
_SYMBOL_KINDS = {
    "palette": types.SymbolKind.Enum,
    "token": types.SymbolKind.EnumMember,
    "region": types.SymbolKind.Field,
    "tag": types.SymbolKind.Field,
    "animation": types.SymbolKind.Event,
    "import": types.SymbolKind.Module,
}
_IN_TERMINALS = ("neovim", "helix", "vim", "kak")  # These read Markdown, and would show an image's data as text.
_MOST_FIXED = 5  # Findings for which one request seeks fixes. Each is tried out.
_WATCHED = "**/{*.pxl,*.jsonl,pxl.toml,pxl-baseline.txt,*.png,*.gif,*.ase,*.aseprite}"

server = Server()
_publisher = Publisher(server)


def serve() -> None:
    logging.getLogger("pygls").setLevel(logging.CRITICAL)  # It would print a traceback for each refusal.
    with open(sys.stdout.fileno(), "wb", closefd=False) as output:  # pygls closes what it is given.
        server.start_io(stdout=output)


def _request(method: str, options: Any = None) -> Callable[[Handler], Handler]:
    return lambda handler: server.feature(method, options)(refusing(handler))


def _use_at(params: Any, *, searches: bool = False) -> tuple[Places, names.TokenUse | names.ObjectUse | None]:
    places, path = server.places(searches=searches), path_of(params.text_document.uri)
    return places, names.use_at(places.workspace, path, places.offset(path, params.position))


@server.feature(types.INITIALIZE)
def greeted(params: types.InitializeParams) -> None:
    server.client_name = params.client_info.name if params.client_info else ""


@server.feature(types.INITIALIZED)
def watch_files(params: types.InitializedParams) -> None:
    offered = server.client_capabilities.workspace and server.client_capabilities.workspace.did_change_watched_files
    if offered and offered.dynamic_registration:
        options = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher(_WATCHED)])
        registration = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        server.client_register_capability(types.RegistrationParams([registration]))


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def opened(params: types.DidOpenTextDocumentParams) -> None:
    _publisher.changed([path_of(params.text_document.uri)])


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def changed(params: types.DidChangeTextDocumentParams) -> None:
    _publisher.changed([path_of(params.text_document.uri)])


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def closed(params: types.DidCloseTextDocumentParams) -> None:
    _publisher.forget(params.text_document.uri)


@server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def changed_on_disk(params: types.DidChangeWatchedFilesParams) -> None:
    _publisher.changed(server.places().documents)


@_request(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix]))
def code_actions(params: types.CodeActionParams) -> list[types.CodeAction]:
    places, path = server.places(), path_of(params.text_document.uri)
    lines = range(params.range.start.line + 1, params.range.end.line + 2)
    findings = findings_of(places.workspace, path, places.elsewhere)
    here = [one for one in findings if one.file == str(path) and one.line < lines.stop and one.end_line >= lines.start]
    return [
        types.CodeAction(
            fix.title,
            types.CodeActionKind.QuickFix,
            [diagnostic(finding, places)],
            edit=types.WorkspaceEdit({params.text_document.uri: places.edits(path, list(fix.edits))}),
        )
        for finding in here[:_MOST_FIXED]
        for fix in quick_fixes(places.workspace, finding, places.elsewhere)
    ]


@_request(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(['"', "'"]))
def complete(params: types.CompletionParams) -> list[types.CompletionItem]:
    places, path = server.places(), path_of(params.text_document.uri)
    return [
        types.CompletionItem(
            one.label,
            kind=_COMPLETION_KINDS[one.kind],
            detail=one.detail or None,
            text_edit=types.TextEdit(places.range(one.span), one.text),
        )
        for one in completions(places.workspace, path, places.offset(path, params.position))
    ]


@_request(types.TEXT_DOCUMENT_HOVER)
def hover(params: types.HoverParams) -> types.Hover | None:
    places, use = _use_at(params)
    path = path_of(params.text_document.uri)
    if use:
        span, tip = use.span, previews.tip(places.workspace, use)
    elif field := field_at(places.workspace, path, places.offset(path, params.position)):
        span, tip = field[0], previews.Tip(field[1])
    else:
        return None
    wishes = server.client_capabilities.text_document and server.client_capabilities.text_document.hover
    has_markdown = not (wishes and wishes.content_format) or types.MarkupKind.Markdown in wishes.content_format
    has_images = has_markdown and not any(name in server.client_name.lower() for name in _IN_TERMINALS)
    blocks = [_as_text([tip.title], has_markdown)]
    if tip.pixels is not None and has_images:
        blocks.append(f"![picture]({previews.tip_image(tip.pixels)})")
    elif tip.pixels is not None:
        blocks.append(_as_text(previews.tip_text(tip.pixels).split("\n"), has_markdown))
    if tip.lines:
        blocks.append(_as_text(tip.lines, has_markdown))
    kind = types.MarkupKind.Markdown if has_markdown else types.MarkupKind.PlainText
    return types.Hover(types.MarkupContent(kind, "\n\n".join(blocks)), places.range(span))


def _as_text(lines: Sequence[str], is_markdown: bool) -> str:
    """In a block of code, a name cannot become a link."""
    plain = [" ".join(line.replace("```", "'''").splitlines()) for line in lines]
    return "\n".join(["```text", *plain, "```"] if is_markdown else plain)


@_request(types.TEXT_DOCUMENT_DEFINITION)
def definition(params: types.DefinitionParams) -> types.Location | None:
    places, use = _use_at(params)
    return places.location(span) if use and (span := names.definition(use)) else None


@_request(types.TEXT_DOCUMENT_REFERENCES)
def references(params: types.ReferenceParams) -> list[types.Location]:
    places, use = _use_at(params, searches=True)
    spans = names.references(places.workspace, use, places.folders) if use else []
    if use and not params.context.include_declaration and (home := names.definition(use)):
        spans = [
            one for one in spans if not (one.source.name == home.source.name and home.start <= one.start < home.end)
        ]
    return [places.location(span) for span in spans]


@_request(types.TEXT_DOCUMENT_PREPARE_RENAME)
def prepare_rename(params: types.PrepareRenameParams) -> types.PrepareRenamePlaceholder | None:
    places, use = _use_at(params)
    return use and types.PrepareRenamePlaceholder(places.range(use.span), use.name)


@_request(types.TEXT_DOCUMENT_RENAME)
def rename(params: types.RenameParams) -> types.WorkspaceEdit:
    places, use = _use_at(params, searches=True)
    if not use:
        raise PxlError("there is no token or name here", "put the cursor on one, in an object with no syntax error")
    report = names.rename(places.workspace, use, params.new_name, places.folders)
    raise_first_error(report.findings)
    for remark in report.remarks:
        if remark.kind == "warning":
            server.window_show_message(types.ShowMessageParams(types.MessageType.Warning, remark.text))
    return types.WorkspaceEdit(
        {places.uri(path): _edits(places, path, text) for path, text in report.data.texts.items()}
    )


def _edits(places: Places, path: Path, text: str) -> list[types.TextEdit]:
    return places.edits(path, contents.changes(places.workspace, path, text))


@_request(types.TEXT_DOCUMENT_FORMATTING)
def format_document(params: types.DocumentFormattingParams) -> list[types.TextEdit]:
    places, path = server.places(), path_of(params.text_document.uri)
    return _edits(places, path, contents.formatted(places.workspace, path))


@_request(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def document_symbols(params: types.DocumentSymbolParams) -> list[types.DocumentSymbol]:
    places = server.places()

    def converted(one: contents.Symbol) -> types.DocumentSymbol:
        kind, parts = _SYMBOL_KINDS.get(one.kind, types.SymbolKind.Object), list(map(converted, one.parts))
        whole, head = places.range(one.whole), places.range(one.head)
        return types.DocumentSymbol(one.name, kind, whole, head, one.kind, children=parts)

    with suppress(PxlError):  # An editor asks unbidden, and the file has its finding.
        return list(map(converted, contents.symbols(places.workspace, path_of(params.text_document.uri))))
    return []


@_request(types.TEXT_DOCUMENT_DOCUMENT_COLOR)
def colors(params: types.DocumentColorParams) -> list[types.ColorInformation]:
    places = server.places()
    with suppress(PxlError):
        return [
            types.ColorInformation(places.range(span), types.Color(*(channel / 255 for channel in color)))
            for span, color in contents.swatches(places.workspace, path_of(params.text_document.uri))
        ]
    return []


@_request(types.TEXT_DOCUMENT_COLOR_PRESENTATION)
def color_text(params: types.ColorPresentationParams) -> list[types.ColorPresentation]:
    color = params.color
    text = to_hex((to_byte(color.red), to_byte(color.green), to_byte(color.blue), to_byte(color.alpha)))
    return [types.ColorPresentation(text, types.TextEdit(params.range, text))]


@server.command("pxl.pictures")
@refusing
def pictures(uri: str) -> dict[str, Any]:
    return previews.preview(server.places().workspace, path_of(uri))


@server.command("pxl.sourceOfPixel")
@refusing
def source_of_pixel(uri: str, kind: str, name: str, x: int, y: int) -> types.Location | None:
    places = server.places()
    span = previews.source_of(places.workspace, path_of(uri), kind, name, x, y)
    return places.location(span) if span else None
