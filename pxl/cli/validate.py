"""`pxl validate` and `pxl rules`."""

import sys
from functools import partial
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Annotated, Any, Literal, NoReturn

import typer

from pxl.cli import options
from pxl.cli.findings import as_annotation, failing_in_json, print_briefly, print_findings
from pxl.cli.hints import typed_options
from pxl.cli.images import Images, reads_images
from pxl.cli.output import example, print_json, remark, say
from pxl.cli.process import piped_source
from pxl.cli.reports import print_messages, with_progress
from pxl.diagnostics import STDIN, UsageError, checking, counted, finding_lists, json_path

if TYPE_CHECKING:
    from pxl.services.check.checker import Checker
    from pxl.services.check.fixes import Mended
    from pxl.services.check.inspection import Checked
    from pxl.services.report import Report
    from pxl.services.requests import Workspace

app = typer.Typer()

ReportFormat = Literal["text", "json", "github", "html"]
# A suggested command repeats the flags of this call, except these.
_NOT_REPEATED = ("--strict", "--fix", "--accept", "--format", "--jobs")


def _rules_starting_with(incomplete: str) -> list[str]:
    from pxl.services.check import checker

    return [rule.name for rule in checker.rules() if rule.name.startswith(incomplete)]


@app.command(
    epilog=example("validate --strict --staged", "validate --fix --select recommended", "validate --format html")
)
@reads_images
def validate(
    call: typer.Context,
    paths: options.PathsOrHere = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too, and group a long report.")] = False,
    staged: Annotated[bool, typer.Option("--staged", help="Check what the next git commit changes.")] = False,
    since: Annotated[
        str | None, typer.Option(metavar="REV", help="Check what has changed since this git revision.")
    ] = None,
    stdin: Annotated[bool, typer.Option("--stdin", help="Read source from standard input.")] = False,
    select: Annotated[
        list[str] | None,
        typer.Option(
            metavar="RULE",
            autocompletion=_rules_starting_with,
            help='Switch on optional rules, "recommended" or "all".',
        ),
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="RULE", autocompletion=_rules_starting_with, help="Switch off warnings.")
    ] = None,
    fix: Annotated[bool, typer.Option("--fix", help="Mend what is safe to mend, and report the rest.")] = False,
    diff: Annotated[bool, typer.Option("--diff", help="Show what --fix would change, and change nothing.")] = False,
    accept: Annotated[
        bool,
        typer.Option("--accept", help="Put new colours into their palettes, and other findings into the baseline."),
    ] = False,
    no_baseline: Annotated[bool, typer.Option("--no-baseline", help="Report accepted findings too.")] = False,
    style: Annotated[ReportFormat, options.format_flag("How to print the findings.")] = "text",
    json: options.Json = False,
    compat: options.CompatOption = None,
    no_project: options.NoProject = False,
    jobs: options.Jobs = None,
    *,
    images: Images,
) -> None:
    """Check sprites and images for mistakes."""
    from pxl.services.check.checker import Checker, check_paths, summary
    from pxl.services.requests import Run, Selection, rule_names

    with checking("--select"):
        selected = rule_names(select or ())
    with checking("--ignore"):
        ignored = rule_names(ignore or (), to_ignore=True)
    style = "json" if json else style
    _refuse_clashes(stdin=stdin, accept=accept, diff=diff)
    _refuse_clashes(stdin=stdin, fix=fix, diff=diff)
    _refuse_clashes(stdin=stdin, staged=staged, since=since is not None)
    _refuse_clashes(diff=diff, format=style != "text")
    selection = Selection(selected, ignored, strict=strict)
    use_baseline = accept or not no_baseline  # --accept overrides --no-baseline.
    checker = Checker(options.workspace(compat, no_project), selection, images, use_baseline=use_baseline)
    if not paths:
        paths = [] if stdin else [Path()]
    run = Run(jobs, progress=partial(with_progress, description="Checking"))
    json_if_failed = {"valid": False}
    with failing_in_json(style == "json", STDIN, **json_if_failed):  # An error that names no file is blamed on stdin.
        if staged or since is not None:
            checker = checker.limited_to_change(since, paths[0])  # The first path tells which repository is meant.
        if accept or fix or diff:
            from pxl.services.check.settling import preview_fixes, settle

            if diff:
                _print_diff_and_exit(preview_fixes(checker, paths, run))
            report = settle(checker, paths, run, fix=fix, accept=accept)
        else:
            report = check_paths(checker, paths, jobs, piped_source() if stdin else None, run.progress)
    has_saved_files = bool(report.outputs)
    if style == "text" and strict and not has_saved_files:
        print_briefly(report.findings, report.remarks)
        print(summary(report))
    else:
        _print(report, style, checker.workspace)
    if style == "text" and (report.failed or has_saved_files):
        _print_next_steps(report, checker, paths, call)
    raise typer.Exit(report.failed)


def _refuse_clashes(**flags: bool) -> None:
    """Raise UsageError if more than one of these flags is set."""
    given = [name for name, is_set in flags.items() if is_set]
    if len(given) > 1:
        first, second, *_ = given
        raise UsageError(f"it cannot be used with --{first}", f"--{second}")


def _print_diff_and_exit(report: "Report[list[Mended]]") -> NoReturn:
    for mended in report.data:
        for line in mended.diff:
            say(line)
    print_messages(report)
    count = sum(len(mended.findings) for mended in report.data)
    remark(f"Would fix {counted(count, 'finding')} in {counted(len(report.data), 'file')}.")
    raise typer.Exit(report.failed or count > 0)


def _print(report: "Report[Checked]", style: ReportFormat, workspace: "Workspace") -> None:
    from pxl.services.check.checker import summary

    for text in report.remarks:
        remark(text)
    if style == "json":
        print_json(_as_json(report))
        return
    for output in report.outputs:
        remark(f"Saved: {output.path}")
    if style == "html":
        from pxl.services.check.html_report import html_page

        print(html_page(workspace, report.findings, summary(report)))
        return
    if style == "github":
        from pxl.services.check.change import repository_path

        for finding in report.findings:
            print(as_annotation(finding, repository_path(finding.file)))
    else:
        print_findings(report.findings, sys.stdout)
    print(summary(report))


def _as_json(report: "Report[Checked]") -> dict[str, Any]:
    checked = report.data
    data: dict[str, Any] = {"valid": not report.failed, **finding_lists(report.findings)}
    data["checked"] = {"files": checked.files, "sprites": checked.sprites, "relationships": checked.relationships}
    data.setdefault("notes", [])
    if checked.no_rules or checked.excluded:
        data["skipped"] = {"no_rules": checked.no_rules, "excluded": checked.excluded}
    if checked.accepted:
        data["accepted"] = len(checked.accepted)
    if report.outputs:
        data["outputs"] = [json_path(output.path) for output in report.outputs]
    return data


def _print_next_steps(report: "Report[Checked]", checker: "Checker", paths: list[Path], call: typer.Context) -> None:
    from pxl.services.check.settling import next_steps

    repeated_options = [words for flag, words in typed_options(call).items() if flag not in _NOT_REPEATED]
    flags = [word for words in repeated_options for word in words]
    for purpose, command in next_steps(report, checker, paths, flags, has_fixed=call.params["fix"]):
        say(f"{purpose}:")
        say(f"    {command}")


@app.command(epilog=example("rules not_contained"))
def rules(
    name: Annotated[str | None, typer.Argument(autocompletion=_rules_starting_with, help="A rule to explain.")] = None,
    style: options.FormatOption = "text",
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
            print(f"{rule.name:<22} {_level_name(rule.level, rule.recommended):<17} {rule.summary}")
        print("\nWarnings fail under --strict. Optional rules warn once selected by name, and recommended ones")
        print("also with --select recommended. A note never fails. `pxl rules NAME` explains one.")
    else:
        [rule] = chosen
        print(f"{rule.name} ({_level_name(rule.level, rule.recommended)})\n\n{rule.explanation}")
        if rule.example:
            print(f"\nExample:\n\n{indent(rule.example, '    ')}\n")
            print_findings(checker.example_findings(rule), sys.stdout)


def _level_name(level: str, is_recommended: bool) -> str:
    """Return a rule's level as `pxl rules` shows it, which also says whether the rule is recommended."""
    if not is_recommended:
        return level
    return "recommended note" if level == "note" else "recommended"
