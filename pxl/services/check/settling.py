"""`pxl validate --fix`, `--diff` and `--accept`, and the one command that a failed check offers."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pxl.diagnostics import ERROR_RULES, Finding, Remark, Severity, counted
from pxl.formats.git import repository_root
from pxl.formats.images import LAYERED_SUFFIXES
from pxl.services.batch import Run
from pxl.services.check.acceptance import accept_broken_sequences, accept_paths, can_accept, findings_to_settle
from pxl.services.check.baseline_file import BASELINE_NAME
from pxl.services.check.build_settings import is_broken_sequence
from pxl.services.check.checker import Checker, check_paths
from pxl.services.check.fixes import Mended, fix_findings
from pxl.services.check.inspection import Checked, distinct_findings
from pxl.services.hints import command
from pxl.services.report import Report
from pxl.services.writer import Writer
from pxl.workspace.files import Staged
from pxl.workspace.settings import FILE_NAME

_MOST_NAMED = 12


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
        save_and_check_again(accept_broken_sequences(checker.workspace, checked.findings))
        save_and_check_again(accept_paths(checker, paths, checked, run))
    checked.add(actions)
    checked.findings = distinct_findings(checked.findings)
    return checked


def _fixes(checker: Checker, findings: Sequence[Finding]) -> Report[list[Mended]]:
    return fix_findings(checker.workspace, findings_to_settle(findings, checker))


def _save(report: Report[Any], checker: Checker) -> Checker:
    """Write the outputs, and stage them if they were made from staged files. Returns a checker that sees them."""
    change, files = checker.change, checker.workspace.files
    # A file that has unstaged changes is changed only in git's index, because writing over it would lose them.
    index_only = []
    if isinstance(files, Staged):
        index_only = [output for output in report.outputs if files.differs_on_disk(output.path)]
    report.outputs = [output for output in report.outputs if output not in index_only]
    Writer().commit(report)
    if not (change and change.repository and (report.outputs or index_only)):
        return checker
    if isinstance(files, Staged):
        change.repository.stage(output.path for output in report.outputs)
    for output in index_only:
        change.repository.stage_content(output.path, output.data)
        text = "only its staged version was changed, as the file has other changes; git add will undo this"
        report.remarks.append(Remark(text, "warning", file=str(output.path)))
    report.outputs += index_only
    return checker.limited_to_change(change.since, change.repository.top)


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
        elif _may_be_meant(finding, checker):
            acceptable.append(finding)
    # The commands `git commit -a` and `git commit FILE` use a temporary index, which is gone after a failed hook.
    index = Path(os.environ.get("GIT_INDEX_FILE", ""))
    is_index_temporary = "--staged" in flags and index.suffix == ".lock"
    if is_index_temporary:
        flags = ["--since", "HEAD", *(flag for flag in flags if flag != "--staged")]
    files = list(dict.fromkeys(Path(finding.file) for finding in [*fixable, *acceptable]))
    git_picks_files = checker.change and not is_index_temporary
    are_too_many = len(files) > max(_MOST_NAMED, len(paths))
    names_settings = any(file.name == FILE_NAME for file in files)  # Naming it checks the whole project.
    if git_picks_files or are_too_many or names_settings:
        files = [] if list(paths) == [Path()] else list(paths)  # Repeat the paths of this run instead.
    if fixable and acceptable:
        purpose = "To mend what is safe to mend, and accept the rest as meant"
        yield purpose, command(["validate", "--fix", "--accept", *flags, *files])
    elif fixable:
        yield "To mend it", command(["validate", "--fix", *flags, *files])
    elif acceptable:
        yield "If the change is meant, accept it", command(["validate", "--accept", *flags, *files])
    commit_names_files = is_index_temporary and index.name.startswith("next-index")
    if acceptable and commit_names_files:
        yield "Then name the baseline in the commit too", f"git commit FILES {BASELINE_NAME}"
    are_outputs_staged = isinstance(checker.workspace.files, Staged)
    if report.outputs and not are_outputs_staged and repository_root(report.outputs[0].path.parent):
        staging = command(["add", *(output.path for output in report.outputs)])
        yield "A hook sees only what is staged, so next", staging.replace("pxl", "git", 1)


def _may_be_meant(finding: Finding, checker: Checker) -> bool:
    is_slip_in_settings = Path(finding.file).name == FILE_NAME and finding.rule != "lost_palette"
    if is_slip_in_settings or not checker.use_baseline:
        return False
    return can_accept(checker.workspace, finding) or is_broken_sequence(finding)


def _can_fix(finding: Finding, checker: Checker) -> bool:
    is_layered = finding.file.lower().endswith(LAYERED_SUFFIXES)
    return bool(finding.fix) and not is_layered and checker.workspace.files.is_file(finding.file)
