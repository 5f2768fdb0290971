"""The requests that the language server answers."""

import logging
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from lsprotocol import types

from pxl.color.rgba import to_byte, to_hex
from pxl.diagnostics import PxlError, Span, raise_first_error
from pxl.lsp.places import Places, path_of
from pxl.lsp.protocol import Handler, Server, refusing
from pxl.lsp.publisher import Publisher, diagnostic
from pxl.services.editor import contents, names, previews
from pxl.services.editor.completion import completions, field_at
from pxl.services.editor.findings import WATCHED_GLOB, findings_of, quick_fixes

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
_TERMINAL_EDITORS = ("neovim", "helix", "vim", "kak")  # These read Markdown, and would show an image's data as text.
_MAX_FINDINGS_FIXED = 5  # One request offers fixes for at most this many findings, as each fix is tested.

server = Server()
_publisher = Publisher(server)


def serve() -> None:
    logging.getLogger("pygls").setLevel(logging.CRITICAL)  # It would print a traceback for each refusal.
    with open(sys.stdout.fileno(), "wb", closefd=False) as output:  # pygls would close stdout itself.
        server.start_io(stdout=output)


def _request(method: str, options: Any = None) -> Callable[[Handler], Handler]:
    """Return a decorator that registers a request's handler, whose PxlError is shown in the editor."""
    return lambda handler: server.feature(method, options)(refusing(handler))


def _use_at(params: Any, *, search_again: bool = False) -> tuple[Places, names.TokenUse | names.ObjectUse | None]:
    """Return the files as they are now, and the token or object that is named at the cursor."""
    places = server.places(search_again=search_again)
    path = path_of(params.text_document.uri)
    return places, names.use_at(places.workspace, path, places.offset(path, params.position))


@server.feature(types.INITIALIZE)
def initialize(params: types.InitializeParams) -> None:
    server.client_name = params.client_info.name if params.client_info else ""


@server.feature(types.INITIALIZED)
def watch_files(params: types.InitializedParams) -> None:
    capabilities = server.client_capabilities.workspace
    capability = capabilities and capabilities.did_change_watched_files
    if capability and capability.dynamic_registration:
        options = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher(WATCHED_GLOB)])
        registration = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        server.client_register_capability(types.RegistrationParams([registration]))


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def opened_or_changed(params: types.DidOpenTextDocumentParams | types.DidChangeTextDocumentParams) -> None:
    _publisher.changed([path_of(params.text_document.uri)])


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def closed(params: types.DidCloseTextDocumentParams) -> None:
    _publisher.forget(params.text_document.uri)


@server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def changed_on_disk(params: types.DidChangeWatchedFilesParams) -> None:
    _publisher.changed(server.places().documents)


@_request(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix]))
def code_actions(params: types.CodeActionParams) -> list[types.CodeAction]:
    places = server.places()
    path = path_of(params.text_document.uri)
    # The protocol counts lines from 0, and a finding counts them from 1.
    first_line = params.range.start.line + 1
    last_line = params.range.end.line + 1
    selected = [
        finding
        for finding in findings_of(places.workspace, path, places.external_uses)
        if finding.file == str(path) and finding.line <= last_line and finding.end_line >= first_line
    ]
    actions = []
    for finding in selected[:_MAX_FINDINGS_FIXED]:
        for fix in quick_fixes(places.workspace, finding, places.external_uses):
            edit = types.WorkspaceEdit({params.text_document.uri: places.edits(path, list(fix.edits))})
            diagnostics = [diagnostic(finding, places)]
            actions.append(types.CodeAction(fix.title, types.CodeActionKind.QuickFix, diagnostics, edit=edit))
    return actions


@_request(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=['"', "'"]))
def complete(params: types.CompletionParams) -> list[types.CompletionItem]:
    places = server.places()
    path = path_of(params.text_document.uri)
    return [
        types.CompletionItem(
            completion.label,
            kind=_COMPLETION_KINDS[completion.kind],
            detail=completion.detail or None,
            text_edit=types.TextEdit(places.range(completion.span), completion.text),
        )
        for completion in completions(places.workspace, path, places.offset(path, params.position))
    ]


@_request(types.TEXT_DOCUMENT_HOVER)
def hover(params: types.HoverParams) -> types.Hover | None:
    places, use = _use_at(params)
    if use:
        return types.Hover(_tip_content(previews.tip(places.workspace, use)), places.range(use.span))
    path = path_of(params.text_document.uri)
    if field := field_at(places.workspace, path, places.offset(path, params.position)):
        span, meaning = field
        return types.Hover(_tip_content(previews.Tip(meaning)), places.range(span))
    return None


def _tip_content(tip: previews.Tip) -> types.MarkupContent:
    """Format a tooltip with as much as the editor can show: an image, Markdown, or plain text."""
    has_markdown = _editor_shows_markdown()
    is_in_terminal = any(name in server.client_name.lower() for name in _TERMINAL_EDITORS)
    blocks = [_as_text([tip.title], has_markdown)]
    if tip.pixels is not None:
        if has_markdown and not is_in_terminal:
            blocks.append(f"![picture]({previews.tip_image(tip.pixels)})")
        else:
            blocks.append(_as_text(previews.tip_text(tip.pixels).split("\n"), has_markdown))
    if tip.lines:
        blocks.append(_as_text(tip.lines, has_markdown))
    kind = types.MarkupKind.Markdown if has_markdown else types.MarkupKind.PlainText
    return types.MarkupContent(kind, "\n\n".join(blocks))


def _editor_shows_markdown() -> bool:
    """Return whether tooltips may be in Markdown. That is assumed if the editor lists no formats."""
    capabilities = server.client_capabilities.text_document
    if not (capabilities and capabilities.hover and capabilities.hover.content_format):
        return True
    return types.MarkupKind.Markdown in capabilities.hover.content_format


def _as_text(lines: Sequence[str], is_markdown: bool) -> str:
    """Join lines for a tooltip. In Markdown they go in a code block, so that a name cannot become a link."""
    without_fences = [line.replace("```", "'''") for line in lines]  # Three backticks would end the block.
    plain = [" ".join(line.splitlines()) for line in without_fences]
    return "\n".join(["```text", *plain, "```"] if is_markdown else plain)


@_request(types.TEXT_DOCUMENT_DEFINITION)
def definition(params: types.DefinitionParams) -> types.Location | None:
    places, use = _use_at(params)
    span = names.definition(use) if use else None
    return places.location(span) if span else None


@_request(types.TEXT_DOCUMENT_REFERENCES)
def references(params: types.ReferenceParams) -> list[types.Location]:
    places, use = _use_at(params, search_again=True)
    if not use:
        return []
    spans = names.references(places.workspace, use, places.folders)
    if not params.context.include_declaration and (declaration := names.definition(use)):
        spans = [span for span in spans if not _starts_inside(span, declaration)]
    return [places.location(span) for span in spans]


def _starts_inside(span: Span, outer: Span) -> bool:
    return span.source.name == outer.source.name and outer.start <= span.start < outer.end


@_request(types.TEXT_DOCUMENT_PREPARE_RENAME)
def prepare_rename(params: types.PrepareRenameParams) -> types.PrepareRenamePlaceholder | None:
    places, use = _use_at(params)
    return types.PrepareRenamePlaceholder(places.range(use.span), use.name) if use else None


@_request(types.TEXT_DOCUMENT_RENAME)
def rename(params: types.RenameParams) -> types.WorkspaceEdit:
    places, use = _use_at(params, search_again=True)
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
    places = server.places()
    path = path_of(params.text_document.uri)
    return _edits(places, path, contents.formatted(places.workspace, path))


@_request(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def document_symbols(params: types.DocumentSymbolParams) -> list[types.DocumentSymbol]:
    places = server.places()

    def to_protocol(symbol: contents.Symbol) -> types.DocumentSymbol:
        kind = _SYMBOL_KINDS.get(symbol.kind, types.SymbolKind.Object)
        parts = [to_protocol(part) for part in symbol.parts]
        whole, head = places.range(symbol.whole), places.range(symbol.head)
        return types.DocumentSymbol(symbol.name, kind, whole, head, detail=symbol.kind, children=parts)

    with suppress(PxlError):  # The user did not ask for this, and a finding already shows the error.
        return list(map(to_protocol, contents.symbols(places.workspace, path_of(params.text_document.uri))))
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
