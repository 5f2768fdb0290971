"""A review as lines for a terminal, as Markdown for a pull request, and as plain data."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from pxl.diagnostics import Finding, counted, finding_lists, json_path, listed, printable
from pxl.services.check.checker import severity_counts
from pxl.services.diff.review import CharacterChange, FileChange, Review
from pxl.services.diff.summaries import as_data
from pxl.services.report import Report

_LONGEST_MARKDOWN = 60_000  # A comment on GitHub holds 65,536 characters.
_MOST_FINDINGS = 5  # At most this many are listed for one character.


def preface(report: Report[Review]) -> Iterator[str]:
    """Yield the lines that describe the whole change."""
    yield report.data.summary
    yield f"Checked as by pxl validate --strict: {severity_counts(report.findings) or 'no findings'}."
    if report.data.other_files:
        yield f"Settings and labels that changed: {listed(map(json_path, report.data.other_files), most=4)}."


def _finding_lines(findings: Sequence[Finding]) -> Iterator[str]:
    for finding in findings[:_MOST_FINDINGS]:
        yield f"{json_path(finding.file)}: {finding.severity}[{finding.rule}]: {finding.message}"
    if len(findings) > _MOST_FINDINGS:
        yield f"and {counted(len(findings) - _MOST_FINDINGS, 'more finding')}"


def review_lines(report: Report[Review]) -> Iterator[str]:
    for character in report.data.characters:
        yield f"{character.name}: {character.status}"
        yield from (f"  {sentence.text}" for sentence in character.sentences)
        yield from (f"  {line}" for line in _finding_lines(character.findings))
    yield from _finding_lines(report.data.other_findings)
    yield from preface(report)


def review_markdown(report: Report[Review]) -> str:
    review = report.data
    lines = ["## Art changes", "", _escaped(" ".join(preface(report))), ""]
    for remark in report.remarks:
        lines += [f"> {_escaped(str(remark))}", ""]
    lines += [f"- {_escaped(line)}" for line in _finding_lines(review.other_findings)]
    if review.characters:
        lines += ["", "| Character | What changed | Findings |", "|---|---|---|"]
    length = sum(map(len, lines))
    for index, row in enumerate(map(_row, review.characters)):
        length += len(row) + len("\n")
        if length > _LONGEST_MARKDOWN:
            left_out = counted(len(review.characters) - index, "more character")
            lines += ["", f"And {left_out}, which the HTML page shows."]
            break
        lines.append(row)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).rstrip()  # Several blank lines become one.


def _row(character: CharacterChange) -> str:
    words = "<br>".join(_escaped(sentence.text) for sentence in character.sentences)
    findings = "<br>".join(map(_escaped, _finding_lines(character.findings)))
    return f"| **{_escaped(character.name)}** | {words} | {findings} |"


def _escaped(text: str) -> str:
    """Escape text for Markdown, so that it makes no markup or link and notifies nobody. The result is ASCII."""
    text = re.sub(r"[][\\`*_~<>|&$!]", r"\\\g<0>", printable(text).strip())  # Put a backslash before each.
    # A zero-width space breaks up mentions, references to issues, and addresses.
    text = re.sub(r"[@#]|:(?=//)|(?<=www)\.", r"\g<0>&#8203;", text)
    return text.encode("ascii", "xmlcharrefreplace").decode()


def review_data(report: Report[Review]) -> dict[str, Any]:
    characters = []
    for character in report.data.characters:
        summary = [sentence.text for sentence in character.sentences]
        files = [_file_data(file) for file in character.files]
        characters.append({"name": character.name, "status": character.status, "summary": summary, "files": files})
    return {"characters": characters, **finding_lists(report.findings)}


def _file_data(file: FileChange) -> dict[str, Any]:
    paths = {"file": json_path(file.path), "old_file": json_path(file.old_path)}
    return {**paths, "status": file.status, "differences": list(map(as_data, file.differences))}
