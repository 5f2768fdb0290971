"""What a replay command found: on stderr as it comes up, and in the `errors` and `warnings` of its JSON."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NoReturn

import typer

from pxl.cli.findings import failing_in_json
from pxl.cli.options import Format, wants_json
from pxl.cli.output import print_json, remark, say
from pxl.diagnostics import Finding, finding_lists
from pxl.replay.findings import in_words


@dataclass
class Report:
    is_json: bool
    findings: list[Finding] = field(default_factory=list)

    def warn(self, warnings: Iterable[Finding]) -> None:
        for warning in warnings:
            self.findings.append(warning)
            remark(f"{warning.file}: warning: {in_words(warning)}")

    def result(self, facts: dict[str, Any], *lines: str) -> None:
        """The facts as JSON, or else the lines."""
        if self.is_json:
            print_json(facts | finding_lists(self.findings))
        else:
            for line in lines:
                say(line)

    def verdict(self, file: object, errors: list[Finding], facts: dict[str, Any], summary: str) -> NoReturn:
        self.findings += errors
        lines = [f"{file}: failed: {in_words(error)}" for error in errors] or [f"{file}: ok: {summary}"]
        self.result({"valid": not errors} | facts, *lines)
        raise typer.Exit(bool(errors))


@contextmanager
def reporting(style: Format, json: bool, subject: object, **if_failed: Any) -> Iterator[Report]:
    """An error raised inside is printed as JSON too, with the keys in `if_failed`."""
    report = Report(wants_json(style, json))
    with failing_in_json(report.is_json, subject, **if_failed):
        yield report
