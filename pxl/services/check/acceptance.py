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
_PAL_HEADER = re.compile(r"\A(?P<start>\s*\S+\s+\S+\s+)(?P<count>[0-9]+)")  # The third line counts the colours.


def can_accept(workspace: Workspace, finding: Finding) -> bool:
    return project_of(finding, workspace) is not None


def accept_findings(workspace: Workspace, findings: Sequence[Finding]) -> Report[None]:
    """Return the changes to palettes and baselines that accept just these findings."""
    report = Report(None, is_one_whole=True)
    rest = _add_colors(workspace, findings, ImageOptions(), report)
    for root, project_findings in by_project(rest, workspace).items():
        with report.catching(root / BASELINE_NAME):
            baseline = Baseline(root, workspace.files)
            entries = [*baseline.entries, *baseline.entries_for(project_findings)]
            _add_baseline_output(baseline, entries, len(project_findings), report)
    return report


def accept_broken_sequences(workspace: Workspace, findings: Sequence[Finding]) -> Report[None]:
    """Set `sequence = false` in the settings for numbered files that do not make an animation."""
    from pxl.workspace.settings_edits import with_tables

    report = Report(None, is_one_whole=True)
    texts: dict[Path, str] = {}
    for finding in filter(is_broken_sequence, findings):
        source = workspace.config(Path(finding.file)).source
        [glob] = map(str, finding.about)
        path = Path(source.name)
        texts[path] = with_tables(texts.get(path, source.text), "artwork", [glob], {"sequence": False})
        report.remarks.append(Remark(f"{quoted(glob)} is no longer an animation", "warning", file=source.name))
    for path, text in texts.items():
        data = encoded_like(text, workspace.files.read(path))
        report.outputs.append(Output(path, data, "the settings", replaces_source=True))
    return report


def accept_paths(checker: Checker, paths: Sequence[Path], checked: Report[Checked], run: Run) -> Report[None]:
    """Accept everything that the check of these paths found, and drop their baseline entries that match nothing."""
    workspace = checker.workspace
    roots = {workspace.config(path / FILE_NAME if workspace.files.is_folder(path) else path).root for path in paths}
    if roots == {None} and not by_project([*checked.findings, *checked.data.accepted], workspace):
        raise UsageError(f"a baseline belongs to a project, and there is no {FILE_NAME}; run pxl init", "--accept")
    if any(finding.file.endswith(FILE_NAME) and not can_accept(workspace, finding) for finding in checked.findings):
        # With broken settings nothing was checked, so every entry would seem unused.
        return Report(None, checked.findings, stopped=True)
    report = Report(None, is_one_whole=True)
    _add_colors(workspace, findings_to_settle(checked.findings, checker), checker.images, report)
    if report.outputs:  # A larger palette can change how an image is read, so check again with it.
        files = Unsaved({output.path: output.data for output in report.outputs}, workspace.files)
        checked = check_paths(
            replace(checker, workspace=workspace.with_files(files)), paths, run.jobs, progress=run.progress
        )
    # A repeat would show once the finding that it repeats is accepted, so it is accepted too.
    new_findings = findings_to_settle([*checked.findings, *checked.data.repeats], checker)
    to_accept = by_project([*checked.data.accepted, *new_findings], workspace)
    failed_files = {finding.file for finding in checked.findings if not can_accept(workspace, finding)}
    for root in sorted({*to_accept, *filter(None, roots)}):
        with report.catching(root / BASELINE_NAME):
            baseline = Baseline(root, workspace.files)
            _renew_baseline(baseline, to_accept.get(root, []), checker, paths, failed_files, report)
    return report


def findings_to_settle(findings: Sequence[Finding], checker: Checker) -> Sequence[Finding]:
    """Return the findings to fix or accept. In a check of a change, notes are left for a reviewer to see."""
    if not checker.change:
        return findings
    return [finding for finding in findings if finding.severity is not Severity.NOTE]


def _renew_baseline(
    baseline: Baseline,
    findings: list[Finding],
    checker: Checker,
    paths: Sequence[Path],
    failed_files: set[str],
    report: Report[None],
) -> None:
    """Make the baseline hold these findings. Its other entries stay only if this run did not check them."""
    selection = checker.selection_for(baseline.root / FILE_NAME)
    is_whole_project = any(is_inside(baseline.root, path) for path in paths)

    def was_checked(entry: Entry) -> bool:
        file = baseline.root / entry.path
        if checker.change or str(file) in failed_files:
            return False
        # A file that is gone may have moved anywhere in the project, so only a check of all of it counts.
        is_in_paths = checker.workspace.files.is_file(file) and any(is_inside(file, path) for path in paths)
        return (is_whole_project or is_in_paths) and entry.rule in RULES and selection.is_on(entry.rule)

    new_count = baseline.accepts(findings).count(False)  # This also fills `baseline.used`.
    kept = [entry for entry in baseline.entries if entry not in baseline.used and not was_checked(entry)]
    _add_baseline_output(baseline, [*kept, *baseline.entries_for(findings)], new_count, report)


def _add_baseline_output(baseline: Baseline, entries: list[Entry], added: int, report: Report[None]) -> None:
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
    """Add the colours of `off_palette` findings to their palettes. Return the findings that are left to accept."""
    changed: dict[Path, bytes] = {}
    off_palette = [finding for finding in findings if finding.rule == "off_palette"]
    rest = [finding for finding in findings if finding.rule != "off_palette"]
    for file, file_findings in by_file(off_palette).items():
        current = workspace.with_files(Unsaved(changed, workspace.files))
        try:
            changed |= _palette_with_colors_of(current, Path(file), file_findings, options, report)
        except PxlError as error:
            report.remarks.append(Remark(f"its new colours go into the baseline, as {error.message}", file=file))
            rest += file_findings
    report.outputs += [Output(path, data, "a palette", replaces_source=True) for path, data in changed.items()]
    return rest


def _palette_with_colors_of(
    workspace: Workspace, image: Path, findings: list[Finding], options: ImageOptions, report: Report[None]
) -> dict[Path, bytes]:
    """Return the new content of the image's palette file, by its path, with the colours that the findings name."""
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
    path = Path(palette.span.source.name)
    namer = Namer(palette.colors)
    # The new tokens are named in the same way as those that the palette has.
    has_hex_names = any(token.name == hex_name(token.color) for token in palette.tokens)
    name_for = hex_name if has_hex_names else color_name
    added = {namer.claim(name_for(color)): color for color in lacking}
    data = _extended_palette_file(workspace, path, palette, added)
    report.remarks += [Remark(f"added {to_hex(added[name])} as {quoted(name)}", file=str(path)) for name in added]
    return {path: data}


def _extended_palette_file(workspace: Workspace, path: Path, palette: Palette, added: dict[str, RGBA]) -> bytes:
    """Return the palette file with these colours added, and the rest of it as it is written."""
    refusal = PxlError(f"they cannot be added to {path}")
    if not workspace.files.is_file(path) or not palette.span.source.text:
        raise refusal
    old = workspace.files.read(path)
    if is_source(path):
        document = workspace.open(path).document
        editor = Editor(document.source.text, document.comments)
        colors = {name: to_hex(color) for name, color in added.items()}
        put_entries(editor, document.nodes["palette", palette.name], "colors", colors)
        return encoded_like(editor.result(), old)
    suffix = path.suffix.lower()
    added_text = palette_file_text(Palette(palette.name, added), suffix)
    new_lines = added_text.splitlines()[-len(added) :]  # After its header, each format has one line for each colour.
    text = "\n".join([decode(old, path).rstrip("\n"), *new_lines, ""])
    if suffix == ".pal":
        text = _PAL_HEADER.sub(lambda header: f"{header['start']}{int(header['count']) + len(added)}", text)
    with suppress(PxlError):  # Read the result back, because the format may be unable to store alpha.
        data = encoded_like(text, old)
        if set(added.values()) <= set(decode_palette(data, path).colors.values()):
            return data
    raise refusal
