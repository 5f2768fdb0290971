"""`pxl validate --fix`, `--diff` and `--accept`, and the one command that a failed check offers.

Accepting an `off_palette` finding adds its colour to the palette. Any other finding goes into the baseline.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from pxl.color.names import color_name, hex_name
from pxl.color.rgba import RGBA, to_hex
from pxl.diagnostics import ERROR_RULES, Finding, PxlError, Remark, Severity, UsageError, by_file, counted, quoted
from pxl.formats.files import decode, encoded_like
from pxl.formats.git import repository_root
from pxl.formats.images import LAYERED_SUFFIXES
from pxl.formats.palette_files import decode_palette, palette_file_text
from pxl.language.text_edits import Editor
from pxl.language.token_edits import put_entries
from pxl.rules.registry import RULES
from pxl.semantics.palette import Palette
from pxl.semantics.parts import Namer
from pxl.services.batch import Run
from pxl.services.check.baseline import Baseline, by_project, project_of
from pxl.services.check.baseline_file import BASELINE_NAME, Entry
from pxl.services.check.build_faults import is_broken_sequence
from pxl.services.check.checker import Checker, check_paths
from pxl.services.check.fixes import Mended, fix_findings
from pxl.services.check.inspection import Checked, distinct_findings
from pxl.services.hints import command
from pxl.services.report import Output, Report
from pxl.services.writer import Writer
from pxl.workspace.discovery import is_inside, is_source
from pxl.workspace.files import Staged, Unsaved
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.image_reading import options_for
from pxl.workspace.settings import FILE_NAME
from pxl.workspace.workspace import Workspace

_MOST_FILES_IN_COMMAND = 12
_MOST_NEW_COLORS = 32  # An image with more is not drawn in this palette, and would swamp it.
_PAL_HEADER = re.compile(r"\A(?P<start>\s*\S+\s+\S+\s+)(?P<count>[0-9]+)")  # The third line counts the colours.


def preview_fixes(checker: Checker, paths: Sequence[Path], run: Run) -> Report[list[Mended]]:
    """Work out the fixes without saving them. Errors are reported too, as an unreadable file may need fixes."""
    findings = check_paths(checker, paths, run.jobs, progress=run.progress).findings
    report = _fixes(checker, findings)
    report.findings += [finding for finding in findings if finding.rule in ERROR_RULES]
    return report


def settle(checker: Checker, paths: Sequence[Path], run: Run, *, fix: bool, accept: bool) -> Report[Checked]:
    """Mend what is safe to mend, accept the rest, and tell what is wrong after that."""
    actions = Report(None)
    checked = check_paths(checker, paths, run.jobs, progress=run.progress)

    def save_and_check_again(step: Report[Any]) -> None:
        nonlocal checker, checked
        checker = _save(step, checker)
        actions.add(step)
        if step.outputs:
            checked = check_paths(checker, paths, run.jobs, progress=run.progress)

    if fix:
        fixed = _fixes(checker, checked.findings)
        save_and_check_again(fixed)
        saved = {output.path for output in fixed.outputs}
        for path, findings, _ in fixed.data:
            if path in saved:
                rules = ", ".join(dict.fromkeys(finding.rule for finding in findings))
                actions.remarks.append(Remark(f"fixed {counted(len(findings), 'finding')}: {rules}", file=str(path)))
    if accept:
        save_and_check_again(_accept_broken_sequences(checker.workspace, checked.findings))
        save_and_check_again(_accept_paths(checker, paths, checked, run))
    checked.add(actions)
    checked.findings = distinct_findings(checked.findings)
    return checked


def _fixes(checker: Checker, findings: Sequence[Finding]) -> Report[list[Mended]]:
    return fix_findings(checker.workspace, _findings_to_settle(findings, checker))


def _save(report: Report[Any], checker: Checker) -> Checker:
    """Write the outputs, and stage them if they were made from staged files. Returns a checker that sees them."""
    change, files = checker.change, checker.workspace.files
    # A file that has unstaged changes is changed only in git's index, because writing over it would lose them.
    index_only = []
    if isinstance(files, Staged):
        index_only = [output for output in report.outputs if files.differs_on_disk(output.path)]
    report.outputs = [output for output in report.outputs if output not in index_only]
    Writer().commit(report)
    has_outputs = report.outputs or index_only
    if not (has_outputs and change and change.repository):
        return checker
    if isinstance(files, Staged):
        change.repository.stage(output.path for output in report.outputs)
    for output in index_only:
        change.repository.stage_content(output.path, output.data)
        text = "only its staged version was changed, as the file has other changes; git add will undo this"
        report.remarks.append(Remark(text, "warning", file=str(output.path)))
    report.outputs += index_only
    return checker.limited_to_change(change.since, change.repository.top)  # This asks git again what has changed.


def next_steps(
    report: Report[Checked], checker: Checker, paths: Sequence[Path], flags: Sequence[str], *, has_fixed: bool
) -> Iterator[tuple[str, str]]:
    """Yield each next step's purpose and its command. `flags` are the flags that decided what was found."""
    fixable, acceptable = [], []
    for finding in report.findings:
        if finding.severity is not Severity.ERROR:
            continue
        if not has_fixed and _can_fix(finding, checker):
            fixable.append(finding)
        elif _should_offer_to_accept(finding, checker):
            acceptable.append(finding)
    # The commands `git commit -a` and `git commit FILE` use a temporary index, which is gone after a failed hook.
    index = Path(os.environ.get("GIT_INDEX_FILE", ""))
    is_index_temporary = "--staged" in flags and index.suffix == ".lock"
    if is_index_temporary:
        flags = ["--since", "HEAD", *(flag for flag in flags if flag != "--staged")]
    files = list(dict.fromkeys(Path(finding.file) for finding in [*fixable, *acceptable]))
    # With --staged or --since, git picks the files. It cannot pick the same ones again once its index is gone.
    git_picks_files = checker.change is not None and not is_index_temporary
    are_too_many = len(files) > max(_MOST_FILES_IN_COMMAND, len(paths))
    names_settings = any(file.name == FILE_NAME for file in files)  # Naming pxl.toml would check the whole project.
    if git_picks_files or are_too_many or names_settings:
        # Repeat the paths of this run instead. The current folder is the default, so it needs no argument.
        files = [] if list(paths) == [Path()] else list(paths)
    if fixable and acceptable:
        purpose = "To mend what is safe to mend, and accept the rest as meant"
        yield purpose, command(["validate", "--fix", "--accept", *flags, *files])
    elif fixable:
        yield "To mend it", command(["validate", "--fix", *flags, *files])
    elif acceptable:
        yield "If the change is meant, accept it", command(["validate", "--accept", *flags, *files])
    commit_names_files = is_index_temporary and index.name.startswith("next-index")  # `git commit FILE` makes it.
    if acceptable and commit_names_files:
        yield "Then name the baseline in the commit too", f"git commit FILES {BASELINE_NAME}"
    are_outputs_staged = isinstance(checker.workspace.files, Staged)
    if report.outputs and not are_outputs_staged and repository_root(report.outputs[0].path.parent):
        written = [output.path for output in report.outputs]
        yield "A hook sees only what is staged, so next", command(["add", *written], program="git")


def _should_offer_to_accept(finding: Finding, checker: Checker) -> bool:
    is_slip_in_settings = Path(finding.file).name == FILE_NAME and finding.rule not in ("lost_palette", "missing_art")
    if is_slip_in_settings or not checker.use_baseline:
        return False
    return can_accept(checker.workspace, finding) or is_broken_sequence(finding)


def _can_fix(finding: Finding, checker: Checker) -> bool:
    is_layered = finding.file.lower().endswith(LAYERED_SUFFIXES)
    return bool(finding.fix) and not is_layered and checker.workspace.files.is_file(finding.file)


def can_accept(workspace: Workspace, finding: Finding) -> bool:
    return project_of(finding, workspace) is not None


def accept_findings(workspace: Workspace, findings: Sequence[Finding]) -> Report[None]:
    """Return the changes to palettes and baselines that accept just these findings."""
    report = Report(None, is_one_whole=True)  # Either all its outputs are written, or none is.
    remaining_findings = _accept_into_palettes(workspace, findings, ImageOptions(), report=report)
    for root, project_findings in by_project(remaining_findings, workspace).items():
        with report.catching(root / BASELINE_NAME):
            baseline = Baseline(root, workspace.files)
            entries = [*baseline.entries, *baseline.entries_for(project_findings)]
            _add_baseline_output(baseline, entries, len(project_findings), report)
    return report


def _accept_broken_sequences(workspace: Workspace, findings: Sequence[Finding]) -> Report[None]:
    """Set `sequence = false` in the settings for numbered files that do not make an animation."""
    from pxl.workspace.settings_edits import with_tables

    report = Report(None, is_one_whole=True)  # Either all its outputs are written, or none is.
    texts: dict[Path, str] = {}
    for finding in filter(is_broken_sequence, findings):
        settings = workspace.config(Path(finding.file)).source  # This has the name and the text of pxl.toml.
        [glob] = map(str, finding.about)  # Such a finding is about one glob, which matches the numbered files.
        path = Path(settings.name)
        texts[path] = with_tables(texts.get(path, settings.text), "artwork", [glob], {"sequence": False})
        report.remarks.append(Remark(f"{quoted(glob)} is no longer an animation", "warning", file=settings.name))
    for path, text in texts.items():
        data = encoded_like(text, workspace.files.read(path))
        report.outputs.append(Output(path, data, "the settings", replaces_source=True))
    return report


def _accept_paths(checker: Checker, paths: Sequence[Path], checked: Report[Checked], run: Run) -> Report[None]:
    """Accept everything that the check of these paths found, and drop their baseline entries that match nothing."""
    workspace = checker.workspace
    # Settings are looked up for a file, so a folder is replaced by the pxl.toml that it may hold.
    file_paths = [path / FILE_NAME if workspace.files.is_folder(path) else path for path in paths]
    roots = {workspace.config(path).root for path in file_paths}
    are_outside_projects = roots == {None}
    if are_outside_projects and not by_project([*checked.findings, *checked.data.accepted], workspace):
        raise UsageError(f"a baseline belongs to a project, and there is no {FILE_NAME}; run pxl init", "--accept")
    settings_findings = [finding for finding in checked.findings if finding.file.endswith(FILE_NAME)]
    are_settings_broken = any(not can_accept(workspace, finding) for finding in settings_findings)
    if are_settings_broken:  # Nothing was checked, so every entry would seem unused.
        return Report(None, findings=checked.findings, stopped=True)
    report = Report(None, is_one_whole=True)  # Either all its outputs are written, or none is.
    _accept_into_palettes(workspace, _findings_to_settle(checked.findings, checker), checker.images, report=report)
    if report.outputs:  # A larger palette can change how an image is read, so check again with it.
        files = Unsaved({output.path: output.data for output in report.outputs}, workspace.files)
        with_new_colors = replace(checker, workspace=workspace.with_files(files))
        checked = check_paths(with_new_colors, paths, run.jobs, progress=run.progress)
    # A finding that was hidden because it repeats another would appear once that one is accepted, so accept both.
    new_findings = _findings_to_settle([*checked.findings, *checked.data.repeats], checker)
    to_accept = by_project([*checked.data.accepted, *new_findings], workspace)
    failed_files = {finding.file for finding in checked.findings if not can_accept(workspace, finding)}
    for root in sorted(to_accept.keys() | {root for root in roots if root}):
        with report.catching(root / BASELINE_NAME):
            baseline = Baseline(root, workspace.files)
            _renew_baseline(baseline, to_accept.get(root, []), checker, paths, failed_files, report)
    return report


def _findings_to_settle(findings: Sequence[Finding], checker: Checker) -> Sequence[Finding]:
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
        if checker.change or str(file) in failed_files:  # Neither a check of a change nor a failed check is complete.
            return False
        was_file_read = checker.workspace.files.is_file(file) and any(is_inside(file, path) for path in paths)
        # A file that is gone may have moved anywhere, so only a check of the whole project covers it.
        was_file_covered = was_file_read or is_whole_project
        return was_file_covered and entry.rule in RULES and selection.is_on(entry.rule)

    already_accepted = baseline.use_entries_for(findings)
    new_count = len(findings) - len(already_accepted)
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


def _accept_into_palettes(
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
        raise PxlError(f"there are more than {_MOST_NEW_COLORS}")  # The caller puts this into a longer sentence.
    reported_colors = {hex_color for finding in findings for hex_color in finding.about}
    lacking = [color for color in lacking if to_hex(color) in reported_colors]
    if not lacking:
        return {}
    path = Path(palette.span.source.name)
    namer = Namer(palette.colors)
    # The new tokens are named in the same way as those that the palette has.
    has_hex_names = any(token.name == hex_name(token.color) for token in palette.tokens)
    name_for = hex_name if has_hex_names else color_name
    added = {namer.claim(name_for(color)): color for color in lacking}  # `claim` makes each name unique.
    data = _extended_palette_file(workspace, path, palette, added)
    report.remarks += [Remark(f"added {to_hex(added[name])} as {quoted(name)}", file=str(path)) for name in added]
    return {path: data}


def _extended_palette_file(workspace: Workspace, path: Path, palette: Palette, added: dict[str, RGBA]) -> bytes:
    """Return the palette file with these colours added, and the rest of it as it is written."""
    refusal = PxlError(f"they cannot be added to {path}")
    is_text_file = workspace.files.is_file(path) and palette.span.source.text  # It is neither built in nor an image.
    if not is_text_file:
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
    if suffix == ".pal":  # Its header has the number of colours, which must grow too.
        text = _PAL_HEADER.sub(lambda header: f"{header['start']}{int(header['count']) + len(added)}", text)
    with suppress(PxlError):  # Read the result back, because the format may be unable to store alpha.
        data = encoded_like(text, old)
        if set(added.values()) <= set(decode_palette(data, path).colors.values()):
            return data
    raise refusal
