"""The findings of the files that are shown, and how the page tells one from another."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from pxl.diagnostics import Finding
from pxl.rules.selection import Selection
from pxl.services.check.checker import Checker
from pxl.workspace.workspace import Workspace


def findings_of(workspace: Workspace, paths: Sequence[Path]) -> list[Finding]:
    """By the project's rules, without what its baseline holds."""
    checker = Checker(workspace, Selection())
    report = checker.together([path for path in paths if not workspace.config(path).excludes(path)])
    report.data.usage.clear()  # That a token is unused can only be told from the whole project.
    return checker.finished(report).findings


def finding_key(finding: Finding) -> str:
    facts = finding.file, finding.span.start, finding.rule, finding.message, finding.frame, finding.pixels
    fix = finding.fix and (finding.fix.title, finding.fix.pixels)
    return hashlib.sha256(ascii((facts, fix)).encode()).hexdigest()[:16]
