"""The findings of one file as it is typed, the files that it bears on, and the ways to mend a finding."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path

from pxl.diagnostics import ERROR_RULES, Finding, Fix, PxlError, Span, quoted
from pxl.language.layout import key_text
from pxl.rules.selection import Selection
from pxl.services.check.checker import Checker
from pxl.workspace.discovery import SOURCE_SUFFIXES, is_same_place, is_source, walk
from pxl.workspace.files import Unsaved
from pxl.workspace.settings import FILE_NAME
from pxl.workspace.workspace import Workspace

Elsewhere = Callable[[Path], Mapping[str, set[str]]]  # For each palette of a file, the tokens that other files draw.
_GUESS = re.compile(r'did you mean "([^"\\]+)"\?')
_QUOTED = re.compile(r'"([^"]+)"')


def findings_of(workspace: Workspace, path: Path, elsewhere: Elsewhere | None = None) -> list[Finding]:
    """What `pxl validate` says of a source file and its settings. Some may lie in the files that it draws on."""
    config, checker = workspace.config(path), Checker(workspace, Selection())
    if config.excludes(path):
        return []
    report = checker(path)
    # Only all the users of a palette together can tell that a token is unused.
    usage = report.data.usage = {place: one for place, one in report.data.usage.items() if place[0] == str(path)}
    if checker.selection_for(path).is_on("unused_token"):
        elsewhere = elsewhere or drawn_elsewhere(workspace, ())
        with suppress(PxlError):  # A file that cannot be read has its finding.
            for name, palette in workspace.shared(path).document.palettes.items():
                if tokens := elsewhere(path).get(name):
                    usage.setdefault((str(path), palette.span.start), (palette, set()))[1].update(tokens)
    if config.root:
        report.findings += checker.selection_for(config.root / FILE_NAME).sifted(config.findings)
    return checker.finished(report, [config.root] if config.root else []).findings


def drawn_elsewhere(workspace: Workspace, folders: Sequence[Path]) -> Elsewhere:
    """It keeps its answers, as they take a check of many files."""

    @cache
    def drawn(path: Path) -> dict[str, set[str]]:
        users = [other for other in neighbors(workspace, path, folders) if draws_on(workspace, other, path)]
        usage = Checker(workspace, Selection()).together(users).data.usage
        return {palette.name: tokens for (file, _), (palette, tokens) in usage.items() if file == str(path)}

    return drawn


def neighbors(workspace: Workspace, path: Path, folders: Sequence[Path]) -> Iterator[Path]:
    """The other source files of its project. Outside one, those of the editor's folder that holds it."""
    top = workspace.config(path).root or next((one for one in folders if path.is_relative_to(one)), None)
    for other in walk(top, SOURCE_SUFFIXES, [], workspace.is_output, workspace.files) if top else ():
        if not is_same_place(other, path):
            yield other


def draws_on(workspace: Workspace, path: Path, changed: Path) -> bool:
    """Whether a change to that file can change the findings of this one."""
    return is_source(path) and workspace.index(path).is_affected(path, {os.path.realpath(changed)})


def quick_fixes(workspace: Workspace, finding: Finding, elsewhere: Elsewhere | None = None) -> Iterator[Fix]:
    """The finding's own fix; then the name that was meant, and an ignore comment, each only if it is seen to work."""
    if finding.fix and finding.fix.edits:
        yield finding.fix
    tried = [fix for fix in (_respelling(finding), _ignoring(finding)) if fix]
    before = _count(workspace, finding, elsewhere) if tried else 0
    for fix in tried:
        span, text = fix.edits[0]
        mended = span.source.text[: span.start] + text + span.source.text[span.end :]
        files = Unsaved({Path(finding.file): mended}, workspace.files)
        if _count(workspace.over(files, same_names=True), finding, elsewhere) < before:
            yield fix


def _count(workspace: Workspace, finding: Finding, elsewhere: Elsewhere | None) -> int:
    findings = findings_of(workspace, Path(finding.file), elsewhere)
    return sum((one.rule, one.message) == (finding.rule, finding.message) for one in findings)


def _respelling(finding: Finding) -> Fix | None:
    """The misspelt word is one that the message quotes. It stands in the finding's span, or later on that line."""
    if not (guess := _GUESS.search(finding.suggestion or "")):
        return None
    meant, (source, start, end) = guess[1], finding.span
    end = max(end, source.line_starts[finding.line - 1] + len(source.line_text(finding.line)))
    words = {part for word in _QUOTED.findall(finding.message) for part in (word, word.rpartition("/")[2])} - {meant}
    for word in sorted(words, key=lambda word: (-SequenceMatcher(None, word, meant).ratio(), word)):
        if found := re.compile(rf"(?<![\w-]){re.escape(word)}(?![\w-])( *:)?").search(source.text, start, end):
            is_bare_key = found[1] and source.text[found.start() - 1] not in "\"'"
            place = Span(source, found.start(), found.start() + len(word))
            return Fix(f"Change to {quoted(meant)}", edits=((place, key_text(meant) if is_bare_key else meant),))
    return None


def _ignoring(finding: Finding) -> Fix | None:
    if finding.rule in ERROR_RULES:
        return None
    source = finding.span.source
    line, start = source.line_text(finding.line), source.line_starts[finding.line - 1]
    comment = f"{line[: len(line) - len(line.lstrip())]}// pxl: ignore[{finding.rule}]\n"
    return Fix(f"Ignore {finding.rule} here", edits=((Span(source, start, start), comment),))
