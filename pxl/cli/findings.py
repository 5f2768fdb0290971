"""Findings as text, as JSON and as GitHub annotations."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TextIO

from pxl.cli.output import print_json, printable, remark, same_width, styled, wants_color
from pxl.diagnostics import Finding, PxlError, Remark, Severity, Span, UsageError, counted, finding_lists

_QUOTE_WIDTH = 100
# With the summary, the command that settles it all and pre-commit's own lines, a blocked artist reads 40 at most.
_MOST_LINES = 28
_MOST_REMARKS, _MOST_FILES = 3, 4


def print_findings(findings: Iterable[Finding], stream: TextIO | None = None) -> None:
    stream = stream or sys.stderr
    for finding in findings:
        lines = list(_text(finding, wants_color(stream)))
        print(*lines, sep="\n", end="\n\n" if len(lines) > 2 else "\n", file=stream)


def print_briefly(findings: Sequence[Finding], remarks: Sequence[Remark]) -> None:
    """All of it if it is short. Otherwise what fails comes first, and each rule's findings are told together."""
    failing = [finding for finding in findings if finding.severity is not Severity.NOTE]
    if len(remarks) + _length(findings) <= _MOST_LINES:
        for text in remarks:
            remark(text)
        print_findings(findings, sys.stdout)
        return
    warnings = [text for text in remarks if text.kind in ("warning", "loss")]
    for text in warnings[:_MOST_REMARKS]:
        remark(text)
    room = _MOST_LINES - _MOST_REMARKS - 1
    if _length(failing) < room:
        print_findings(failing, sys.stdout)
        room -= _length(failing)
        findings = [finding for finding in findings if finding.severity is Severity.NOTE]
    groups: dict[tuple[int, str], list[Finding]] = {}
    for finding in findings:
        groups.setdefault((list(Severity).index(finding.severity), finding.rule), []).append(finding)
    left_out: list[str] = []
    for key, group in sorted(groups.items()):
        lines = _group_text(group, wants_color(sys.stdout))
        if left_out or len(lines) >= room:
            left_out.append(f"{len(group):,} {key[1]}")
        else:
            print(*lines, sep="\n")
            room -= len(lines)
    if left_out:
        print(f"Also found: {', '.join(left_out)}.")
    print("This report is shortened. Without --strict, pxl validate lists everything.")


def _length(findings: Sequence[Finding]) -> int:
    """In lines, with the blank one after each. It is not counted far past the limit."""
    return sum(len(list(_text(finding, color=False))) + 1 for finding in findings[:_MOST_LINES])


def _group_text(findings: Sequence[Finding], color: bool) -> list[str]:
    first, *others = findings
    lines = list(_text(replace(first, sketch=(), notes=()), color))
    if first.severity is Severity.NOTE:
        lines = lines[:1]
    if others:
        files = list(dict.fromkeys(printable(finding.file) for finding in others))
        rest = f" and {counted(len(files) - _MOST_FILES, 'other file')}" if len(files) > _MOST_FILES else ""
        lines.append(f"  and {len(others):,} more in {', '.join(files[:_MOST_FILES])}{rest}")
    return lines


def complain(error: PxlError) -> None:
    """An error with a place reads as any finding does."""
    if error.span:
        print_findings([replace(error.finding(error.span), promoted=True)])
    else:
        remark(f"error: {error}")


def _text(finding: Finding, color: bool) -> Iterator[str]:
    label = styled(f"{finding.severity}[{finding.rule}]", finding.severity, color)
    yield f"{styled(printable(finding.span), 'bold', color)}: {label}: {printable(finding.message)[:600]}"
    if finding.span.source.text:
        line, carets = _quote(finding.span)
        number = f"{finding.line:>5}"
        yield f"{number} | {line}".rstrip()
        yield f"{' ' * len(number)} | {styled(carets, finding.severity, color)}"
    for row in finding.sketch:
        yield "      " + printable(row).replace(" X", " " + styled("X", "error", color))
    for span, words in finding.notes:
        if words:
            yield (
                f"  {printable(span)}: {printable(words)[:300]}" if span.source.text else f"  {printable(words)[:300]}"
            )
    if finding.suggestion:
        yield f"  {styled('help', 'help', color)}: {printable(finding.suggestion)[:600]}"


def _quote(span: Span) -> tuple[str, str]:
    """The line, clipped round the span, and the carets to go under it."""
    line, column = span.source.line_text(span.line), span.column - 1
    start = max(0, min(column - 30, len(line) - _QUOTE_WIDTH))
    shown = same_width(line[start : start + _QUOTE_WIDTH])
    length = max(1, min(span.end - span.start, start + len(shown) - column))
    before, after = "..." if start else "", "..." if start + _QUOTE_WIDTH < len(line) else ""
    return before + shown + after, " " * (len(before) + column - start) + "^" * length


@contextmanager
def failing_in_json(is_json: bool, file: object, /, **empty: Any) -> Iterator[None]:
    """An error that ends the command is also printed as an object, with the keys in `empty`.

    `file` is the place of an error that has none.
    """
    try:
        yield
    except PxlError as error:
        if is_json and not isinstance(error, UsageError):
            print_json(empty | finding_lists([replace(error.finding(Span.of_file(file)), promoted=True)]))
        raise


def as_annotation(finding: Finding, path: str) -> str:
    """A GitHub Actions workflow command. `path` counts from the top of the repository."""
    lines = [finding.message, *finding.sketch, *([f"help: {finding.suggestion}"] if finding.suggestion else [])]
    message = "%0A".join(printable(line).replace("%", "%25") for line in lines)
    file = printable(path).replace("%", "%25").replace(":", "%3A").replace(",", "%2C")
    level = "notice" if finding.severity is Severity.NOTE else finding.severity
    return f"::{level} file={file},line={finding.line},col={finding.column},title={finding.rule}::{message}"
