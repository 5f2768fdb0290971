"""Which rules are on, and running them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from pxl.diagnostics import ERROR_RULES, Finding, PxlError, did_you_mean, quoted
from pxl.rules.bitmap import Bitmap
from pxl.rules.registry import RULES, Rule, Scope
from pxl.semantics.drawing import Drawing
from pxl.semantics.relations import Status, judge

RECOMMENDED = frozenset(rule.name for rule in RULES.values() if rule.recommended)


def find_rule(name: str) -> Rule:
    if name not in RULES:
        advice = did_you_mean(name, [*RULES, "recommended"]) or "`pxl rules` lists them"
        raise PxlError(f"there is no rule {quoted(name)}", advice)
    return RULES[name]


def rule_names(written: Iterable[str], *, to_ignore: bool = False) -> frozenset[str]:
    """Return the rules that the entries name. An entry may list several with commas, or say "recommended".

    "all" names every optional rule. Among rules to ignore, it is refused as an unknown name.
    """
    names = set()
    parts = [part for entry in written for part in entry.split(",")]
    for name in map(str.strip, parts):
        if name == "all" and not to_ignore:
            names |= {rule.name for rule in RULES.values() if rule.optional}
        elif name == "recommended":
            names |= RECOMMENDED
        elif to_ignore and name in ERROR_RULES:
            raise PxlError(f"{name} is an error, and only warnings can be ignored", "mend it, or exclude the file")
        else:
            names.add(find_rule(name).name)
    return frozenset(names)


@dataclass(frozen=True)
class Selection:
    select: frozenset[str] = frozenset()
    ignore: frozenset[str] = frozenset()
    error: frozenset[str] = frozenset()
    strict: bool = False

    def over_project(self, project: "Selection") -> "Selection":
        """Combine these choices with a project's. Where they disagree, these win."""
        ignore = (project.ignore - self.select) | self.ignore
        strict = project.strict or self.strict
        return Selection(project.select | self.select, ignore, project.error | self.error, strict)

    def is_on(self, name: str) -> bool:
        if name in self.ignore:
            return False
        return not RULES[name].optional or name in self.select or name in self.error

    def has_rules_for(self, *scopes: Scope) -> bool:
        return any(scope in _checks_by_scope(self) for scope in scopes)

    @property
    def needs_roles(self) -> bool:
        """Whether a rule was chosen that can check an image only after its tokens have been inferred."""
        return any(RULES[name].optional and self.is_on(name) for name in (self.select | self.error) - RECOMMENDED)

    @property
    def covers_all_images(self) -> bool:
        """Whether a recommended rule was chosen. Those need no set-up, so they apply to every image."""
        return not RECOMMENDED.isdisjoint(self.select | self.error)

    def check_pixels(self, bitmap: Bitmap, *, only_between_frames: bool = False) -> list[Finding]:
        """Run the rules on pixels and on frames. A finding whose pixels an earlier one already covers is dropped."""
        findings = [] if only_between_frames else self.run("pixels", bitmap)
        if bitmap.other_frames:
            findings += self.run("frames", bitmap)
        kept: list[Finding] = []
        for finding in findings:
            is_covered = any(set(earlier.pixels).issuperset(finding.pixels) for earlier in kept)
            if not finding.pixels or not is_covered:
                kept.append(finding)
        return kept

    def run(self, scope: Scope, *subject: Any) -> list[Finding]:
        """Call the check of each rule of this scope that is on, with `subject` as its arguments."""
        checks = _checks_by_scope(self).get(scope, ())
        findings = [finding for check in checks for finding in check(*subject)]
        return [_as_note(finding) if RULES[finding.rule].is_note else finding for finding in findings]

    def check_drawing(self, drawing: Drawing) -> tuple[list[Finding], int]:
        """Return a drawing's findings, and how many relationships were checked."""
        findings = self.run("sprite", drawing)
        checked = 0
        for link in drawing.relationships:
            verdict = judge(drawing, link)
            if verdict.status is not Status.NOT_DRAWN:
                checked += 1
            # An open outline leaves its fill empty. That is reported as an open boundary, and not as a missing partner.
            lacks_partner = verdict.status is Status.MISSING_PARTNER and not _has_open_boundary(drawing)
            if verdict.status is Status.BROKEN or lacks_partner:
                findings += self.run("relationship", drawing, verdict)
        return findings, checked

    def findings_to_report(self, findings: Iterable[Finding]) -> Iterator[Finding]:
        """Drop the warnings that are ignored, and promote those that must fail."""
        for finding in findings:
            if finding.rule in ERROR_RULES:
                yield finding
            elif self.is_on(finding.rule) and not _has_ignore_comment(finding):
                must_fail = finding.rule in self.error or (self.strict and not finding.is_note)
                yield replace(finding, promoted=True) if must_fail else finding


@cache
def _checks_by_scope(selection: Selection) -> dict[Scope, list[Any]]:
    checks: dict[Scope, list[Any]] = {}
    for rule in RULES.values():
        if selection.is_on(rule.name):
            checks.setdefault(rule.scope, []).append(rule.check)
    return checks


def _as_note(finding: Finding) -> Finding:
    """Mark a flaw that artists often mean, and make its advice allow for that."""
    return replace(finding, is_note=True, suggestion=finding.suggestion and f"if it is not meant, {finding.suggestion}")


def _has_open_boundary(drawing: Drawing) -> bool:
    return any(
        region.open_walls and not region.shape and not region.span.ignores("open_boundary")
        for region in drawing.regions
    )


def _has_ignore_comment(finding: Finding) -> bool:
    return finding.span.ignores(finding.rule) or any(span.ignores(finding.rule) for span, _ in finding.notes)
