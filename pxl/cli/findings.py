"""Findings as text, as JSON and as GitHub annotations."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TextIO

from pxl.cli.output import print_json, printable, remark, same_width, styled, wants_color
from pxl.diagnostics import Finding, PxlError, Remark, Severity, Span, UsageError, counted, finding_lists

_QUOTE_WIDTH = 100
_COLUMNS_BEFORE_SPAN = 30  # A line that is too long to quote is shown from this far before the finding.
_LONGEST_MESSAGE = 600
_LONGEST_NOTE = 300
# A commit hook's report should fit in 40 lines. The summary, the next steps and pre-commit's own lines take the rest.
_MOST_LINES = 28
_MOST_REMARKS = 3
_MOST_FILES = 4


def print_findings(findings: Iterable[Finding], stream: TextIO | None = None) -> None:
    stream = stream or sys.stderr
    for finding in findings:
        lines = list(_lines(finding, wants_color(stream)))
        print(*lines, sep="\n", file=stream)
        if len(lines) > 2:  # A long finding is set apart from the next by a blank line.
            print(file=stream)


def print_briefly(findings: Sequence[Finding], remarks: Sequence[Remark]) -> None:
    """Print a report in full if it is short. Otherwise print what fails first, and group the rest by rule."""
    if len(remarks) + _line_count(findings) <= _MOST_LINES:
        for text in remarks:
            remark(text)
        print_findings(findings, sys.stdout)
        return
    warnings = [text for text in remarks if text.kind in ("warning", "loss")]
    for text in warnings[:_MOST_REMARKS]:
        remark(text)
    lines_left = _MOST_LINES - _MOST_REMARKS - 1  # One line is kept for saying that the report is shortened.
    failing = [finding for finding in findings if finding.severity is not Severity.NOTE]
    if _line_count(failing) < lines_left:
        print_findings(failing, sys.stdout)
        notes = [finding for finding in findings if finding.severity is Severity.NOTE]
        _print_by_rule(notes, lines_left - _line_count(failing))
    else:
        _print_by_rule(findings, lines_left)
    print("This report is shortened. Without --strict, pxl validate lists everything.")


def _line_count(findings: Sequence[Finding]) -> int:
    """Count the lines of these findings, with a blank one after each. Counting may stop once it passes _MOST_LINES."""
    return sum(len(list(_lines(finding, color=False))) + 1 for finding in findings[:_MOST_LINES])


def _print_by_rule(findings: Sequence[Finding], lines_left: int) -> None:
    """Print one finding for each rule, errors first. Once the lines are used up, the other rules are only counted."""
    groups: dict[tuple[int, str], list[Finding]] = {}
    for finding in findings:
        severity_rank = list(Severity).index(finding.severity)
        groups.setdefault((severity_rank, finding.rule), []).append(finding)
    left_out: list[str] = []
    for (_rank, rule), group in sorted(groups.items()):
        lines = _group_lines(group, wants_color(sys.stdout))
        if left_out or len(lines) >= lines_left:  # Once one rule is left out, all later ones are too.
            left_out.append(f"{len(group):,} {rule}")
        else:
            print(*lines, sep="\n")
            lines_left -= len(lines)
    if left_out:
        print(f"Also found: {', '.join(left_out)}.")


def _group_lines(findings: Sequence[Finding], color: bool) -> list[str]:
    """Return the lines of the first finding, shortened, and a line that says in which files the others are."""
    first, *others = findings
    shortened = replace(first, sketch=(), notes=())
    heading, *details = _lines(shortened, color)
    lines = [heading] if first.severity is Severity.NOTE else [heading, *details]
    if others:
        files = list(dict.fromkeys(printable(finding.file) for finding in others))
        where = ", ".join(files[:_MOST_FILES])
        if len(files) > _MOST_FILES:
            where += f" and {counted(len(files) - _MOST_FILES, 'other file')}"
        lines.append(f"  and {len(others):,} more in {where}")
    return lines


def complain(error: PxlError) -> None:
    """Print an error on stderr. If it has a place in a file, it is printed as a finding."""
    if error.span:
        print_findings([_as_error_finding(error, error.span)])
    else:
        remark(f"error: {error}")


def _as_error_finding(error: PxlError, default_span: Span) -> Finding:
    """Return a finding whose severity is "error", even if the error's rule would only warn."""
    return replace(error.finding(default_span), promoted=True)


def _lines(finding: Finding, color: bool) -> Iterator[str]:
    """Yield a finding's heading, its line of source, its sketch of the pixels, its notes and its suggestion."""
    place = styled(printable(finding.span), "bold", color)
    kind = styled(f"{finding.severity}[{finding.rule}]", finding.severity, color)
    yield f"{place}: {kind}: {printable(finding.message)[:_LONGEST_MESSAGE]}"
    if finding.span.source.text:
        line, carets = _quote(finding.span)
        number = f"{finding.line:>5}"
        yield f"{number} | {line}".rstrip()
        yield f"{' ' * len(number)} | {styled(carets, finding.severity, color)}"
    for row in finding.sketch:  # In a sketch, X marks a faulty pixel.
        yield "      " + printable(row).replace(" X", " " + styled("X", "error", color))
    for span, text in finding.notes:
        if text:
            prefix = f"{printable(span)}: " if span.source.text else ""
            yield f"  {prefix}{printable(text)[:_LONGEST_NOTE]}"
    if finding.suggestion:
        yield f"  {styled('help', 'help', color)}: {printable(finding.suggestion)[:_LONGEST_MESSAGE]}"


def _quote(span: Span) -> tuple[str, str]:
    """Return the span's line, clipped if it is long, and a line of carets that marks the span below it."""
    line = span.source.line_text(span.line)
    column = span.column - 1  # A span counts its columns from 1.
    latest_start = len(line) - _QUOTE_WIDTH  # From here, the quote reaches the end of the line.
    start = max(0, min(column - _COLUMNS_BEFORE_SPAN, latest_start))
    end = min(start + _QUOTE_WIDTH, len(line))
    dots_before = "..." if start else ""
    dots_after = "..." if end < len(line) else ""
    indent = len(dots_before) + column - start
    caret_count = max(1, min(span.end - span.start, end - column))
    quote = dots_before + same_width(line[start:end]) + dots_after
    return quote, " " * indent + "^" * caret_count


@contextmanager
def failing_in_json(as_json: bool, file: object, /, **other_keys: Any) -> Iterator[None]:
    """With `as_json`, print an error that is raised in the block as a JSON object, and raise it again.

    The object also has the `other_keys`. An error that has no place is said to be in `file`.
    """
    try:
        yield
    except PxlError as error:
        if as_json and not isinstance(error, UsageError):
            finding = _as_error_finding(error, Span.of_file(file))
            print_json(other_keys | finding_lists([finding]))
        raise


def as_annotation(finding: Finding, path: str) -> str:
    """Return a finding as a GitHub Actions workflow command. `path` is relative to the top of the repository."""
    lines = [finding.message, *finding.sketch]
    if finding.suggestion:
        lines.append(f"help: {finding.suggestion}")
    # GitHub needs percent encoding for line breaks (%0A), and for the characters that delimit the command's fields.
    message = "%0A".join(printable(line).replace("%", "%25") for line in lines)
    file = printable(path).replace("%", "%25").replace(":", "%3A").replace(",", "%2C")
    level = "notice" if finding.severity is Severity.NOTE else finding.severity
    return f"::{level} file={file},line={finding.line},col={finding.column},title={finding.rule}::{message}"
