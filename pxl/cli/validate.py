"""`pxl validate` and `pxl rules`."""

import sys
from enum import StrEnum
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Annotated

import typer

from pxl.cli import options
from pxl.cli.findings import as_annotation, failing_in_json, print_findings
from pxl.cli.images import reads_images
from pxl.cli.output import example, print_json, remark
from pxl.cli.process import piped_source
from pxl.diagnostics import STDIN, checking, finding_lists

if TYPE_CHECKING:
    from pxl.services.requests import ImageOptions

app = typer.Typer()


class ReportFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    GITHUB = "github"


def _rules_from(incomplete: str) -> list[str]:
    from pxl.services.check import checker

    return [rule.name for rule in checker.rules() if rule.name.startswith(incomplete)]


@app.command(epilog=example("validate --strict art/", "validate sprites/ --select recommended"))
@reads_images
def validate(
    paths: options.PathsOrHere = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    stdin: Annotated[bool, typer.Option("--stdin", help="Read source from standard input.")] = False,
    select: Annotated[
        list[str] | None,
        typer.Option(
            metavar="RULE", autocompletion=_rules_from, help='Switch on optional rules, "recommended" or "all".'
        ),
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="RULE", autocompletion=_rules_from, help="Switch off warnings.")
    ] = None,
    style: Annotated[ReportFormat, options.format_flag("How to print the findings.")] = ReportFormat.TEXT,
    json: options.Json = False,
    compat: options.CompatOption = None,
    no_project: options.NoProject = False,
    jobs: options.Jobs = None,
    *,
    images: "ImageOptions",
) -> None:
    """Check sprites and images for mistakes."""
    from pxl.services.check.checker import Checker, check_paths, summary
    from pxl.services.requests import Selection, rule_names

    with checking("--select"):
        selected = rule_names(select or ())
    with checking("--ignore"):
        ignored = rule_names(ignore or (), to_ignore=True)
    json = options.wants_json(style, json)
    checker = Checker(options.workspace(compat, no_project), Selection(selected, ignored, strict=strict), images)
    with failing_in_json(json, STDIN, valid=False):
        report = check_paths(checker, paths or ([] if stdin else [Path()]), jobs, piped_source() if stdin else None)
    for text in report.remarks:
        remark(text)
    if json:
        checked = {key: getattr(report.data, key) for key in ("files", "sprites", "relationships")}
        skipped = {"no_rules": report.data.no_rules, "excluded": report.data.excluded}
        counts = {"checked": checked, "skipped": skipped} if any(skipped.values()) else {"checked": checked}
        print_json({"valid": not report.failed, **finding_lists(report.findings), **counts})
    else:
        if style is ReportFormat.GITHUB:
            print("".join(f"{as_annotation(finding)}\n" for finding in report.findings), end="")
        else:
            print_findings(report.findings, sys.stdout)
        print(summary(report))
    raise typer.Exit(report.failed)


@app.command(epilog=example("rules not_contained"))
def rules(
    name: Annotated[str | None, typer.Argument(autocompletion=_rules_from, help="A rule to explain.")] = None,
    style: options.FormatOption = options.Format.TEXT,
    json: options.Json = False,
) -> None:
    """List the rules, or explain one with an example."""
    from pxl.services.check import checker

    with checking("NAME"):
        chosen = checker.rules(name)
    if options.wants_json(style, json):
        keys = ("name", "level", "recommended", "summary", "explanation", "example")
        print_json({"rules": [{key: getattr(rule, key) for key in keys} for rule in chosen]})
    elif not name:
        for rule in chosen:
            print(f"{rule.name:<22} {'recommended' if rule.recommended else rule.level:<12} {rule.summary}")
        print("\nWarnings fail under --strict. Optional rules warn once selected by name, and recommended ones")
        print("also with --select recommended. `pxl rules NAME` explains one.")
    else:
        rule = chosen[0]
        print(f"{rule.name} ({'recommended' if rule.recommended else rule.level})\n\n{rule.explanation}")
        if rule.example:
            print(f"\nExample:\n\n{indent(rule.example, '    ')}\n")
            print_findings(checker.example_findings(rule), sys.stdout)
