"""The findings that the page shows, and how it tells one from another."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from pxl.diagnostics import Finding, has_error, json_path, listed
from pxl.rules.selection import Selection
from pxl.services.check.build_faults import unmatched_settings
from pxl.services.check.checker import Checker
from pxl.services.check.inspection import Checked
from pxl.services.check.scope import project_files
from pxl.services.hints import as_setting, command
from pxl.services.report import Report
from pxl.services.studio.open_character import OpenCharacter
from pxl.workspace.discovery import LABELS_SUFFIX, Input, path_from
from pxl.workspace.settings import FILE_NAME
from pxl.workspace.subjects import subject_words, words_of
from pxl.workspace.workspace import Workspace


def check_files(workspace: Workspace, paths: Sequence[Path]) -> Report[Checked]:
    """Check these files by the project's rules. The report's data also lists the findings that the baseline accepts."""
    checker = Checker(workspace, Selection())
    covered = checker.files_to_check(map(Input, paths), Checked())
    report = checker.check_files(covered)
    report.data.usage.clear()  # Only a check of the whole project can show that a token is unused.
    return checker.finish_report(report)


def notes_on(workspace: Workspace, character: OpenCharacter) -> Iterator[str]:
    """Yield notes on which of the character's files no rule checks, and on settings that it seems to lack."""
    config = workspace.config(character.path)
    checker = Checker(workspace, Selection())  # An empty selection leaves the choice of rules to the project.
    inputs = [Input(path) for path in character.files]
    unused_counts = Checked()
    covered = checker.files_to_check(inputs, unused_counts)
    skipped = [path for path in character.files if path not in covered]
    names = listed((path.name for path in skipped), most=3)
    if skipped and config.excludes(skipped[0]):
        yield f"Not checked: `exclude` in {FILE_NAME} leaves out {names}."
    elif skipped:
        yield f'Not checked: no rule covers {names}. In {FILE_NAME}, give `[validate]` `select = ["recommended"]`.'
    for remark in character.assets[0].remarks:
        if remark.kind == "hint":
            relative_path = character.path.relative_to(config.root or character.path.parent)
            yield as_setting(remark, json_path(relative_path))
    yield from _notes_on_joining(workspace, character.path)


def _notes_on_joining(workspace: Workspace, image: Path) -> Iterator[str]:
    """Say how to join a character such as `nurse_back` to the `nurse` beside it."""
    for own in workspace.label_files.mentioning(image):
        own_name = own.name.removesuffix(LABELS_SUFFIX)
        if own_name[-1:].isdigit():  # `slime_2` is most likely another slime.
            continue
        for other in workspace.label_files.mentions(own.parent):
            name = other.name.removesuffix(LABELS_SUFFIX)
            if other != own and tuple(words_of(name)) == subject_words(own_name):
                root = workspace.config(image).root or Path()
                paths = [path_from(root, path) for path in (other, *workspace.label_files.mentions(own.parent)[own])]
                yield f"If this is {name} too, delete {own.name} and run `{command(['label', '--join', *paths])}`."


def check_settings(workspace: Workspace, root: Path) -> list[Finding]:
    """What is wrong with the project's own settings and baseline."""
    config = workspace.config(root / FILE_NAME)
    if not config.root:
        return []
    findings = list(config.findings)
    if not has_error(findings):
        findings += unmatched_settings(workspace, config, project_files(workspace, root))
    report = Report(Checked(), list(config.selection.findings_to_report(findings)))
    checker = Checker(workspace, Selection())  # An empty selection leaves the choice of rules to the project.
    with_baseline_applied = checker.finish_report(report, roots=[root])
    return with_baseline_applied.findings


def finding_key(finding: Finding) -> str:
    """Return a short hash by which the page refers to a finding."""
    facts = finding.file, finding.span.start, finding.rule, finding.message, finding.frame, finding.pixels
    fix = finding.fix and (finding.fix.title, finding.fix.pixels)
    return hashlib.sha256(ascii((facts, fix)).encode()).hexdigest()[:16]
