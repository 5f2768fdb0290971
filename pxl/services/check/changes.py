"""`pxl validate --fix`, `--diff` and `--accept`: changing files, and telling what is wrong after that."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pxl.diagnostics import ERROR_RULES, Remark, counted
from pxl.services.batch import Run
from pxl.services.check.acceptance import accept_paths
from pxl.services.check.checker import Checker, check_paths
from pxl.services.check.fixes import Mended, fix_findings
from pxl.services.check.inspection import Checked, distinct
from pxl.services.report import Report
from pxl.services.writer import Writer


def preview_fixes(checker: Checker, paths: Sequence[Path], run: Run) -> Report[list[Mended]]:
    """Its findings are the errors, as a file that cannot be read may need fixes too."""
    findings = check_paths(checker, paths, run.jobs, progress=run.progress).findings
    report = fix_findings(checker.workspace, findings)
    report.findings += [finding for finding in findings if finding.rule in ERROR_RULES]
    return report


def fix_and_check(checker: Checker, paths: Sequence[Path], run: Run) -> Report[Checked]:
    checked = check_paths(checker, paths, run.jobs, progress=run.progress)
    fixed = fix_findings(checker.workspace, checked.findings)
    Writer().commit(fixed)
    saved = {output.path for output in fixed.outputs}
    for path, findings, _ in fixed.data:
        if path in saved:
            rules = ", ".join(dict.fromkeys(finding.rule for finding in findings))
            fixed.remarks.append(Remark(f"fixed {counted(len(findings), 'finding')}: {rules}", file=str(path)))
    return _joined(check_paths(checker, paths, run.jobs, progress=run.progress) if saved else checked, fixed)


def accept_and_check(checker: Checker, paths: Sequence[Path], run: Run) -> Report[Checked]:
    accepted = accept_paths(checker, paths, run)
    Writer().commit(accepted)
    return _joined(check_paths(checker, paths, run.jobs, progress=run.progress), accepted)


def _joined(checked: Report[Checked], change: Report[Any]) -> Report[Checked]:
    checked.add(change)
    checked.findings = distinct(checked.findings)
    return checked
