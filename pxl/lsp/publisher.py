"""Sending findings as the text changes."""

import asyncio
from collections.abc import Iterable
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcInternalError

from pxl.diagnostics import Finding, Severity
from pxl.lsp.places import Places
from pxl.lsp.protocol import Server
from pxl.services.check.inspection import distinct
from pxl.services.editor.findings import draws_on, findings_of, neighbors

# Seconds without a keystroke. The first lets a burst of them arrive; the second keeps other files out of their way.
_BEFORE_OWN, _BEFORE_OTHERS = 0.005, 0.3
_MOST_SHOWN = 500  # In one file.

_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
    Severity.NOTE: types.DiagnosticSeverity.Information,
}


def diagnostic(finding: Finding, places: Places) -> types.Diagnostic:
    notes = [(span, text) for span, text in finding.notes if text and Path(span.source.name).is_absolute()]
    return types.Diagnostic(
        places.range(finding.span),
        finding.with_remedy,
        _SEVERITIES[finding.severity],
        code=finding.rule,
        source="pxl",
        related_information=[types.DiagnosticRelatedInformation(places.location(at), text) for at, text in notes],
    )


def _said(findings: list[Finding]) -> list[tuple[str, str, list[str]]]:
    return [(str(one), one.span.source.text, [str(span) for span, _ in one.notes]) for one in findings]


class Publisher:
    """Checks a changed file at once, and then those that draw on it, until the next change interrupts it."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._found: dict[Path, list[Finding]] = {}  # By the file that was checked. They may lie in others.
        self._unchecked: dict[Path, None] = {}
        self._changed: dict[Path, None] = {}  # Those whose users are yet to be checked.
        self._sent: dict[str, types.PublishDiagnosticsParams] = {}  # The last, for each URI.
        self._task: asyncio.Task[None] | None = None

    def changed(self, paths: Iterable[Path]) -> None:
        paths = dict.fromkeys(paths)
        self._unchecked |= paths
        self._changed |= paths
        if self._task:
            self._task.cancel()
        self._task = asyncio.get_running_loop().create_task(self._work())

    def forget(self, uri: str) -> None:
        """After a document is closed, only what the open ones lead to is kept."""
        places = self._server.places()
        self._unchecked, self._changed = {}, {}
        for path in self._found.keys() - places.documents.keys():
            self._publish(path, [], places)
        self._sent.pop(uri, None)
        self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
        self.changed(places.documents)

    async def _work(self) -> None:
        await asyncio.sleep(_BEFORE_OWN)
        places = self._server.places()
        for path in reversed(list(self._unchecked)):
            del self._unchecked[path]
            self._check(path, places)
            await asyncio.sleep(0)
        await asyncio.sleep(_BEFORE_OTHERS)
        places, checked = self._server.places(searches=True), set()
        for path in list(self._changed):
            self._check(path, places, only_news=True)  # A name may have moved to another file since the last search.
            for other in dict.fromkeys([*places.documents, *neighbors(places.workspace, path, places.folders)]):
                # One that has findings may have lost its link to the changed file with this very change.
                is_due = other not in checked and other != path
                if is_due and (other in self._found or draws_on(places.workspace, other, path)):
                    checked.add(other)
                    self._check(other, places, only_news=True)
                await asyncio.sleep(0)
            del self._changed[path]

    def _check(self, path: Path, places: Places, *, only_news: bool = False) -> None:
        try:
            exists = places.workspace.files.is_file(path)
            findings = findings_of(places.workspace, path, places.elsewhere) if exists else []
            if not only_news or _said(findings) != _said(self._found.get(path, [])):
                self._publish(path, findings, places)
        except Exception as error:  # No request waits for this task, so nobody else would tell.
            self._server.report_server_error(error, JsonRpcInternalError)

    def _publish(self, checked: Path, findings: list[Finding], places: Places) -> None:
        before = self._found.pop(checked, [])
        if findings:
            self._found[checked] = findings
        files = {finding.file for finding in [*before, *findings] if Path(finding.file).is_absolute()}
        for file in sorted(files | {str(checked)} if checked in places.documents else files):
            self._send(Path(file), places)

    def _send(self, path: Path, places: Places) -> None:
        name, document = str(path), places.documents.get(path)
        findings = [one for found in self._found.values() for one in found if one.file == name]
        if document and findings:
            text = places.text(path)  # What was found by way of another file may be of an older text.
            findings = [one for one in findings if one.span.source.text in (text, "")]
        shown = [diagnostic(one, places) for one in distinct(findings)[:_MOST_SHOWN]]
        params = types.PublishDiagnosticsParams(places.uri(path), shown, document.version if document else None)
        if params != self._sent.get(params.uri):  # VS Code drops a request for fixes whenever findings arrive.
            self._sent[params.uri] = params
            self._server.text_document_publish_diagnostics(params)
