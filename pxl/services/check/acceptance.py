"""Accepting an intended change: a new colour goes into its palette, and anything else into the baseline."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pxl.color.names import color_name, hex_name
from pxl.color.rgba import RGBA, to_hex
from pxl.diagnostics import Finding, PxlError, Remark, Severity, UsageError, by_file, counted, quoted
from pxl.formats.files import decode, encoded_like
from pxl.formats.palette_files import decode_palette, palette_file_text
from pxl.language.text_edits import Editor
from pxl.language.token_edits import put_entries
from pxl.rules.registry import RULES
from pxl.semantics.palette import Palette
from pxl.semantics.parts import Namer
from pxl.services.batch import Run
from pxl.services.check.baseline import Baseline, by_project, project_of
from pxl.services.check.baseline_file import BASELINE_NAME, Entry
from pxl.services.check.build_settings import is_broken_sequence
from pxl.services.check.checker import Checker, check_paths
from pxl.services.check.inspection import Checked
from pxl.services.report import Output, Report
from pxl.workspace.discovery import is_inside, is_source
from pxl.workspace.files import Unsaved
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.image_reading import options_for
from pxl.workspace.settings import FILE_NAME
from pxl.workspace.workspace import Workspace

_MOST_NEW_COLORS = 32  # An image with more is not drawn in this palette, and would swamp it.


def can_accept(workspace: Workspace, finding: Finding) -> bool:
    return project_of(finding, workspace) is not None


def accept_findings(workspace: Workspace, findings: Sequence[Finding]) -> Report[None]:
    """The outputs that make just these findings pass."""
    report = Report(None, is_one_whole=True)
    rest = _add_colors(workspace, findings, ImageOptions(), report)
    for root, own in by_project(rest, workspace).items():
        try:
            baseline = Baseline(root, workspace.files)
            _save(baseline, [*baseline.entries, *baseline.entries_for(own)], len(own), report)
        except PxlError as error:
            report.fail(error, root / BASELINE_NAME)
    return report


def part_sequences(workspace: Workspace, findings: Sequence[Finding]) -> Report[None]:
    """To accept numbered files that make no animation, the settings must stop asking for one."""
    from pxl.workspace.settings_edits import with_tables

    report, texts = Report(None, is_one_whole=True), dict[Path, str]()
    for finding in filter(is_broken_sequence, findings):
        source, glob = workspace.config(Path(finding.file)).source, str(finding.about[0])
        path = Path(source.name)
        texts[path] = with_tables(texts.get(path, source.text), "artwork", [glob], {"sequence": False})
        report.remarks.append(Remark(f"{quoted(glob)} is no longer an animation", "warning", file=source.name))
    for path, text in texts.items():
        data = encoded_like(text, workspace.files.read(path))
        report.outputs.append(Output(path, data, "the settings", replaces_source=True))
    return report


def accept_paths(checker: Checker, paths: Sequence[Path], checked: Report[Checked], run: Run) -> Report[None]:
    """Accept all that the check of these files found. Their entries that no longer hold anything are dropped."""
    workspace, report = checker.workspace, Report(None, is_one_whole=True)
    roots = {workspace.config(path / FILE_NAME if workspace.files.is_folder(path) else path).root for path in paths}
    if roots == {None} and not by_project([*checked.findings, *checked.data.accepted], workspace):
        raise UsageError(f"a baseline belongs to a project, and there is no {FILE_NAME}; run pxl init", "--accept")
    if any(finding.file.endswith(FILE_NAME) and not can_accept(workspace, finding) for finding in checked.findings):
        return Report(None, checked.findings, stopped=True)  # Nothing was checked, so every entry would seem unused.
    _add_colors(workspace, _to_accept(checked.findings, checker), checker.images, report)
    if report.outputs:  # A colour that is in the palette may be read in another way, so what is left is found anew.
        files = Unsaved({output.path: output.data for output in report.outputs}, workspace.files)
        checked = check_paths(replace(checker, workspace=workspace.over(files)), paths, run.jobs, progress=run.progress)
    groups = by_project([*checked.data.accepted, *_to_accept(checked.findings, checker)], workspace)
    unread = {finding.file for finding in checked.findings if not can_accept(workspace, finding)}
    for root in sorted({*groups, *filter(None, roots)}):
        try:
            _renew(Baseline(root, workspace.files), groups.get(root, []), checker, paths, unread, report)
        except PxlError as error:
            report.fail(error, root / BASELINE_NAME)
    return report


def _to_accept(findings: Sequence[Finding], checker: Checker) -> list[Finding]:
    """Settling a change leaves its notes alone: they stop nothing, and a reviewer should still see them."""
    return [finding for finding in findings if not (checker.change and finding.severity is Severity.NOTE)]


def _renew(
    baseline: Baseline,
    findings: list[Finding],
    checker: Checker,
    paths: Sequence[Path],
    unread: set[str],
    report: Report[None],
) -> None:
    files, selection = checker.workspace.files, checker.selection_for(baseline.root / FILE_NAME)
    is_whole = any(is_inside(baseline.root, path) for path in paths)

    def was_sought(entry: Entry) -> bool:
        """A file that is gone may have moved to any part of the project."""
        if checker.change:
            return False
        file = baseline.root / entry.path
        is_named = is_whole or (files.is_file(file) and any(is_inside(file, path) for path in paths))
        return is_named and str(file) not in unread and entry.rule in RULES and selection.is_on(entry.rule)

    is_held, renewed = baseline.held(findings), baseline.entries_for(findings)
    kept = [entry for entry in baseline.entries if entry not in baseline.used and not was_sought(entry)]
    _save(baseline, [*kept, *renewed], is_held.count(False), report)


def _save(baseline: Baseline, entries: list[Entry], added: int, report: Report[None]) -> None:
    path = baseline.root / BASELINE_NAME
    if baseline.damage:
        report.remarks.append(Remark("left out the lines that could not be read", "warning", file=str(path)))
    if added:
        report.remarks.append(Remark(f"accepted {counted(added, 'finding')}", file=str(path)))
    if baseline.damage or set(entries) != set(baseline.entries):
        report.outputs.append(Output(path, baseline.encoded(entries), "the baseline", replaces_source=True))


def _add_colors(
    workspace: Workspace, findings: Sequence[Finding], options: ImageOptions, report: Report[None]
) -> list[Finding]:
    """Returns the findings that no palette could take."""
    changed: dict[Path, bytes] = {}
    rest = [finding for finding in findings if finding.rule != "off_palette"]
    for file, own in by_file(finding for finding in findings if finding.rule == "off_palette").items():
        current = workspace.over(Unsaved(changed, workspace.files))
        try:
            changed |= _with_colors_of(current, Path(file), own, options, report)
        except PxlError as error:
            report.remarks.append(Remark(f"its new colours go into the baseline, as {error.message}", file=file))
            rest += own
    report.outputs += [Output(path, data, "a palette", replaces_source=True) for path, data in changed.items()]
    return rest


def _with_colors_of(
    workspace: Workspace, image: Path, findings: list[Finding], options: ImageOptions, report: Report[None]
) -> dict[Path, bytes]:
    """The image's palette file, with the colours that these findings are about."""
    from pxl.analysis.mosaic import index_colors
    from pxl.workspace.image_frames import read_frames

    options = options_for(workspace, image, options)
    palette = workspace.palette(options.palette or "", options.palette_folder)
    used, _ = index_colors(read_frames(image, workspace.files, options, hints=False).frames)
    lacking = [color for color in used if color not in palette.colors.values()]
    if len(lacking) > _MOST_NEW_COLORS:
        raise PxlError(f"there are more than {_MOST_NEW_COLORS}")
    named = {color for finding in findings for color in finding.about}
    lacking = [color for color in lacking if to_hex(color) in named]
    if not lacking:
        return {}
    namer, path = Namer(palette.colors), Path(palette.span.source.name)
    name_for = hex_name if any(token.name == hex_name(token.color) for token in palette.tokens) else color_name
    added = {namer.claim(name_for(color)): color for color in lacking}
    data = _extended(workspace, path, palette, added)
    report.remarks += [Remark(f"added {to_hex(added[name])} as {quoted(name)}", file=str(path)) for name in added]
    return {path: data}


def _extended(workspace: Workspace, path: Path, palette: Palette, added: dict[str, RGBA]) -> bytes:
    """All that the file holds stays as it is written."""
    suffix = path.suffix.lower()
    if workspace.files.is_file(path) and palette.span.source.text:
        old = workspace.files.read(path)
        if is_source(path):
            document = workspace.open(path).document
            editor = Editor(document.source.text, document.comments)
            colors = {name: to_hex(color) for name, color in added.items()}
            put_entries(editor, document.nodes["palette", palette.name], "colors", colors)
            return encoded_like(editor.result(), old)
        lines = palette_file_text(Palette(palette.name, added), suffix).splitlines()[-len(added) :]
        text = "\n".join([decode(old, path).rstrip("\n"), *lines, ""])
        if suffix == ".pal":  # Its third line counts the colours.
            text = re.sub(r"\A(\s*\S+\s+\S+\s+)([0-9]+)", lambda head: f"{head[1]}{int(head[2]) + len(added)}", text)
        with suppress(PxlError):  # The file's kind may hold no alpha.
            if {*added.values()} <= {*decode_palette(data := encoded_like(text, old), path).colors.values()}:
                return data
    raise PxlError(f"they cannot be added to {path}")
