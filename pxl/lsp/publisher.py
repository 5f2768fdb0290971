"""Sending findings as the text changes."""

import asyncio
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcInternalError

from pxl.diagnostics import Finding, Severity
from pxl.lsp.places import Places, path_of
from pxl.lsp.protocol import Server
from pxl.services.check.inspection import distinct_findings
from pxl.services.editor.findings import depends_on, findings_of, neighbors

_CHECK_DELAY_SECONDS = 0.005  # This lets a burst of keystrokes arrive before the changed file is checked.
_DEPENDENTS_DELAY_SECONDS = 0.3  # Other files are checked only after typing has paused for this long.
_MAX_FINDINGS_PER_FILE = 500

_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
    Severity.NOTE: types.DiagnosticSeverity.Information,
}


def diagnostic(finding: Finding, places: Places) -> types.Diagnostic:
    # `finding.notes` are other places that bear on it, each with a text. Only a real file has an absolute path to link.
    links = [(span, text) for span, text in finding.notes if text and Path(span.source.name).is_absolute()]
    return types.Diagnostic(
        places.range(finding.span),
        finding.with_remedy,
        _SEVERITIES[finding.severity],
        code=finding.rule,
        source="pxl",
        related_information=[types.DiagnosticRelatedInformation(places.location(span), text) for span, text in links],
    )


class Publisher:
    """Checks a changed file at once, and then the files that depend on it, until the next change interrupts."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._findings: dict[Path, list[Finding]] = {}  # For each checked file, what its check found in any file.
        self._unchecked: dict[Path, None] = {}  # This and `_changed` are dicts so as to be ordered sets.
        self._changed: dict[Path, None] = {}  # The files whose dependents are yet to be checked.
        # What was last sent for each file. A URI is no key, because a Windows drive has several spellings in one.
        self._sent: dict[Path, types.PublishDiagnosticsParams] = {}
        self._task: asyncio.Task[None] | None = None

    def changed(self, paths: Iterable[Path]) -> None:
        paths = dict.fromkeys(paths)
        self._unchecked |= paths
        self._changed |= paths
        if self._task:
            self._task.cancel()
        self._task = asyncio.get_running_loop().create_task(self._work())

    def forget(self, uri: str) -> None:
        """Clear the findings of a closed document, and check the documents that are still open."""
        places = self._server.places()
        self._unchecked, self._changed = {}, {}
        for path in self._findings.keys() - places.documents.keys():
            self._publish(path, findings=[], places=places)
        self._sent.pop(path_of(uri), None)
        self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics=[]))
        self.changed(places.documents)

    async def _work(self) -> None:
        """Check the changed files, and after a pause their dependents. Each `sleep` lets a new change cancel this."""
        await asyncio.sleep(_CHECK_DELAY_SECONDS)
        places = self._server.places()
        for path in reversed(list(self._unchecked)):  # The file that was added last is checked first.
            del self._unchecked[path]
            self._check(path, places)
            await asyncio.sleep(0)
        await asyncio.sleep(_DEPENDENTS_DELAY_SECONDS)
        await self._check_dependents()

    async def _check_dependents(self) -> None:
        places = self._server.places(search_again=True)
        checked = set()
        for changed in list(self._changed):
            # Check the file again, because a name that it uses may have moved since the last search.
            self._check(changed, places)
            for path in dict.fromkeys([*places.documents, *neighbors(places.workspace, changed, places.folders)]):
                is_unchecked = path not in checked and path != changed
                # `depends_on` misses a file whose link this change broke, so every file with findings is checked too.
                if is_unchecked and (path in self._findings or depends_on(places.workspace, path, changed)):
                    checked.add(path)
                    self._check(path, places)
                await asyncio.sleep(0)
            del self._changed[changed]

    def _check(self, path: Path, places: Places) -> None:
        try:
            exists = places.workspace.files.is_file(path)
            findings = findings_of(places.workspace, path, places.external_uses) if exists else []
            self._publish(path, findings, places)
        except Exception as error:  # Nothing awaits this task, so the error would otherwise go unreported.
            self._server.report_server_error(error, JsonRpcInternalError)

    def _publish(self, checked: Path, findings: list[Finding], places: Places) -> None:
        """Store what the check of one file found, and send the findings of each file that this affects."""
        before = self._findings.pop(checked, [])
        if findings:
            self._findings[checked] = findings
        files = {finding.file for finding in [*before, *findings] if Path(finding.file).is_absolute()}
        if checked in places.documents:
            files.add(str(checked))
        for file in sorted(files):
            self._send(Path(file), places)

    def _send(self, path: Path, places: Places) -> None:
        """Send the editor all the findings in one file, whichever file's check found them."""
        document = places.documents.get(path)
        all_findings = chain.from_iterable(self._findings.values())
        # Paths are compared, and not strings, so that letter case is ignored on Windows.
        findings = [finding for finding in all_findings if Path(finding.file) == path]
        if document and findings:
            # A finding from another file's check may refer to an older text of this file. One with no text is kept.
            text = places.text(path)
            findings = [finding for finding in findings if finding.span.source.text in (text, "")]
        diagnostics = [diagnostic(finding, places) for finding in distinct_findings(findings)[:_MAX_FINDINGS_PER_FILE]]
        params = types.PublishDiagnosticsParams(places.uri(path), diagnostics, document.version if document else None)
        # Nothing is sent twice, because VS Code drops a request for fixes whenever findings arrive.
        if params != self._sent.get(path):
            self._sent[path] = params
            self._server.text_document_publish_diagnostics(params)
