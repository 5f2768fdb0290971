"""Converting between the editor's documents and positions, and pxl's files and spans."""

import re
from pathlib import Path

from lsprotocol import types
from pygls.uris import from_fs_path, to_fs_path
from pygls.workspace import Workspace as Documents

from pxl.diagnostics import PxlError, Source, Span
from pxl.services.editor.findings import ExternalUses, external_uses_in
from pxl.services.requests import Unsaved, Workspace, is_source

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def path_of(uri: str) -> Path:
    """Return a document's path, with a source suffix. One that has no file is placed in the current folder."""
    uri_as_file_name = re.sub(r"[^\w.-]", "_", uri)
    path = Path(to_fs_path(uri) or uri_as_file_name).absolute()
    return path if is_source(path) else Path(f"{path}.pxl")


def _readable_text(text: str) -> str:
    """Replace a byte order mark and any lone surrogate, which pxl would drop or refuse, without moving any column."""
    text = _LONE_SURROGATE.sub("\ufffd", text)
    return f" {text[1:]}" if text.startswith("\ufeff") else text


class Places:
    """The files as they are at one moment. Open documents are read from the editor, and the rest from the disk."""

    def __init__(self, documents: Documents, base: Workspace, earlier: "Places | None") -> None:
        """If `earlier` is given, reuse what it found out about the project's other files."""
        self._codec = documents.position_codec
        self.documents = {path_of(document.uri): document for document in documents.text_documents.values()}
        folder_uris = [folder.uri for folder in documents.folders.values()] or [documents.root_uri or ""]
        self.folders = [Path(path) for path in map(to_fs_path, folder_uris) if path]
        files = Unsaved({path: _readable_text(document.source) for path, document in self.documents.items()})
        if earlier:
            self.workspace: Workspace = earlier.workspace.with_files(files, same_names=True)
            self.external_uses: ExternalUses = earlier.external_uses
        else:
            self.workspace = base.with_files(files)
            self.external_uses = external_uses_in(self.workspace, self.folders)

    def uri(self, file: str | Path) -> str:
        document = self.documents.get(Path(file))
        return document.uri if document else from_fs_path(str(file)) or ""

    def text(self, path: Path) -> str:
        """Return the file's text, or "" if it cannot be read. That error is reported as a finding."""
        try:
            return self.workspace.files.text(path)
        except PxlError:
            return ""

    def offset(self, path: Path, position: types.Position) -> int:
        """Convert the editor's position, whose columns usually count UTF-16 units, to an index into the text."""
        source = Source(str(path), self.text(path))
        if position.line >= len(source.line_starts):
            return len(source.text)
        line = source.line_text(position.line + 1)  # The protocol counts lines from 0, and a Source from 1.
        # The codec is given only this line, which is therefore its line 0.
        column = self._codec.position_from_client_units([f"{line}\n"], types.Position(0, position.character)).character
        return source.line_starts[position.line] + min(column, len(line))

    def _position(self, source: Source, offset: int) -> types.Position:
        line = source.line_at(offset) - 1  # The protocol counts lines from 0.
        before = source.text[source.line_starts[line] : offset]
        column = len(before) if before.isascii() else self._codec.client_num_units(before)
        return types.Position(line, column)

    def range(self, span: Span) -> types.Range:
        start = self._position(span.source, span.start)
        end = self._position(span.source, max(span.start, span.end))
        return types.Range(start, end)

    def location(self, span: Span) -> types.Location:
        return types.Location(self.uri(span.source.name), self.range(span))

    def edits(self, path: Path, changes: list[tuple[Span, str]]) -> list[types.TextEdit]:
        """Convert replacements to the protocol's edits, using the line endings that the file has."""
        line_ending = "\r\n" if b"\r\n" in self.workspace.files.read(path) else "\n"
        return [types.TextEdit(self.range(span), text.replace("\n", line_ending)) for span, text in changes]
