"""The findings of one file as it is typed, the files that it affects, and the ways to fix a finding."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path

from pxl.diagnostics import ERROR_RULES, Finding, Fix, PxlError, Span, quoted
from pxl.formats.palette_files import PALETTE_SUFFIXES
from pxl.language.layout import key_text
from pxl.rules.selection import Selection
from pxl.services.check.checker import Checker
from pxl.services.check.inspection import PalettePlace, PaletteUse
from pxl.workspace.discovery import ART_SUFFIXES, SOURCE_SUFFIXES, is_same_place, is_source, walk
from pxl.workspace.files import Unsaved
from pxl.workspace.settings import FILE_NAME
from pxl.workspace.workspace import Workspace

# Takes a file, and returns the tokens that other files use from each of its palettes.
ExternalUses = Callable[[Path], Mapping[str, set[str]]]
# A change to any of these files can change a source's findings. The baseline is among the ".txt" files.
WATCHED_GLOB = "**/*{" + ",".join([*ART_SUFFIXES, *PALETTE_SUFFIXES, FILE_NAME]) + "}"
_DID_YOU_MEAN = re.compile(r'did you mean "([^"\\]+)"\?')
_QUOTED = re.compile(r'"([^"]+)"')


def findings_of(workspace: Workspace, path: Path, external_uses: ExternalUses | None = None) -> list[Finding]:
    """Return what `pxl validate` finds for a source file and its settings. A finding may be in a file that it uses."""
    config = workspace.config(path)
    if config.excludes(path):
        return []
    checker = Checker(workspace, Selection())
    report = checker.check_file(path)
    # A token is unused only if no file uses it. So judge only this file's palettes, and count other files' uses.
    usage = {place: use for place, use in report.data.usage.items() if place.defining_file == str(path)}
    if checker.selection_for(path).is_on("unused_token"):
        external_uses = external_uses or external_uses_in(workspace, folders=())
        with suppress(PxlError):  # The check has already reported a file that cannot be read.
            for name, palette in workspace.open_cached(path).document.palettes.items():
                if tokens := external_uses(path).get(name):
                    place = PalettePlace(str(path), palette.span.start)
                    use = usage.setdefault(place, PaletteUse(palette, drawn_tokens=set()))
                    use.drawn_tokens.update(tokens)
    report.data.usage = usage
    if config.root:
        report.findings += checker.selection_for(config.root / FILE_NAME).findings_to_report(config.findings)
    return checker.finish_report(report, [config.root] if config.root else []).findings


def external_uses_in(workspace: Workspace, folders: Sequence[Path]) -> ExternalUses:
    """Return a function that finds a file's external uses. It is cached, because it has to check many files."""

    @cache
    def external_uses(path: Path) -> dict[str, set[str]]:
        users = [neighbor for neighbor in neighbors(workspace, path, folders) if depends_on(workspace, neighbor, path)]
        usage = Checker(workspace, Selection()).check_files(users).data.usage
        return {use.palette.name: use.drawn_tokens for place, use in usage.items() if place.defining_file == str(path)}

    return external_uses


def neighbors(workspace: Workspace, path: Path, folders: Sequence[Path]) -> Iterator[Path]:
    """Yield the other source files of this file's project, or else of the first of `folders` that contains it."""
    enclosing_folder = next((folder for folder in folders if path.is_relative_to(folder)), None)
    root = workspace.config(path).root or enclosing_folder
    if not root:
        return
    for file in walk(root, SOURCE_SUFFIXES, findings=[], skips=workspace.is_output, files=workspace.files):
        if not is_same_place(file, path):
            yield file


def depends_on(workspace: Workspace, path: Path, changed: Path) -> bool:
    """Return whether a change to the file `changed` can change the findings of the file `path`."""
    return is_source(path) and workspace.index(path).is_affected(path, {os.path.realpath(changed)})


def quick_fixes(workspace: Workspace, finding: Finding, external_uses: ExternalUses | None = None) -> Iterator[Fix]:
    """Yield the finding's own fix. Then yield a respelling and an ignore comment, if each removes the finding."""
    if finding.fix and finding.fix.edits:
        yield finding.fix
    candidates = [fix for fix in (_spelling_fix(finding), _ignore_fix(finding)) if fix]
    if not candidates:
        return
    count_before = _count_equal_findings(workspace, finding, external_uses)
    for fix in candidates:
        span, replacement = fix.edits[0]  # Each of these fixes has one edit.
        new_text = span.source.text[: span.start] + replacement + span.source.text[span.end :]
        fixed_files = Unsaved({Path(finding.file): new_text}, workspace.files)
        fixed_workspace = workspace.with_files(fixed_files, same_names=True)
        if _count_equal_findings(fixed_workspace, finding, external_uses) < count_before:
            yield fix


def _count_equal_findings(workspace: Workspace, finding: Finding, external_uses: ExternalUses | None) -> int:
    findings = findings_of(workspace, Path(finding.file), external_uses)
    return sum(found.rule == finding.rule and found.message == finding.message for found in findings)


def _spelling_fix(finding: Finding) -> Fix | None:
    """Return a fix that replaces a misspelt word with the word that the finding's "did you mean" suggests."""
    suggestion = _DID_YOU_MEAN.search(finding.suggestion or "")
    if not suggestion:
        return None
    intended = suggestion[1]
    # The misspelt word is one that the message quotes, or the last part of a quoted path.
    quoted_words = _QUOTED.findall(finding.message)
    file_names = [word.split("/")[-1] for word in quoted_words]
    suspects = {*quoted_words, *file_names} - {intended}
    most_similar_first = sorted(suspects, key=lambda word: (-SequenceMatcher(None, word, intended).ratio(), word))
    # The word is in the finding's span, or later on the same line.
    source, start, end = finding.span
    line_end = source.line_starts[finding.line - 1] + len(source.line_text(finding.line))
    for word in most_similar_first:
        whole_word = re.compile(rf"(?<![\w-]){re.escape(word)}(?![\w-])(?P<colon> *:)?")
        if match := whole_word.search(source.text, start, max(end, line_end)):
            is_after_quote = source.text[match.start() - 1] in ('"', "'")
            is_unquoted_key = match["colon"] and not is_after_quote
            replacement = key_text(intended) if is_unquoted_key else intended
            span = Span(source, match.start(), match.start() + len(word))
            return Fix(f"Change to {quoted(intended)}", edits=((span, replacement),))
    return None


def _ignore_fix(finding: Finding) -> Fix | None:
    """Return a fix that puts an ignore comment above the finding's line. An error cannot be ignored."""
    if finding.rule in ERROR_RULES:
        return None
    source = finding.span.source
    line = source.line_text(finding.line)
    line_start = source.line_starts[finding.line - 1]
    indentation = line.removesuffix(line.lstrip())
    comment = f"{indentation}// pxl: ignore[{finding.rule}]\n"
    return Fix(f"Ignore {finding.rule} here", edits=((Span(source, line_start, line_start), comment),))
