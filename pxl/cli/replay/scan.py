"""`pxl replay scan`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pxl import limits
from pxl.cli.findings import failing_in_json, print_findings
from pxl.cli.options import Json, format_flag
from pxl.cli.output import example, remark, say
from pxl.cli.replay.options import BaseDir
from pxl.diagnostics import NOWHERE, Finding, PxlError, checking, counted, finding_lists
from pxl.replay.folder import located

if TYPE_CHECKING:
    from pxl.replay.scan.ids import Ids
    from pxl.replay.scan.scanner import Record
    from pxl.services.record.sources import Files

    Work = Files | Ids

app = typer.Typer()
_CONNECTIONS = 4


class Style(StrEnum):
    TEXT = "text"
    JSON = "json"
    JSONL = "jsonl"
    CSV = "csv"
    HTML = "html"


@app.command(epilog=example("replay scan archive/ -o review.html", "replay scan --ids 110000-110500 -o scan.jsonl"))
def scan(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="PATH...", help="Replays, or folders to search.", readable=False, show_default=False),
    ] = None,
    ids: Annotated[str | None, typer.Option(metavar="A-B", help="Fetch these sprites' replays instead.")] = None,
    base_url: Annotated[
        str | None, typer.Option(metavar="TEMPLATE", help="An address with {id} and {shard}. [default: Pixie's]")
    ] = None,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="PATH", help="A .jsonl, .csv or .html file. A scan resumes from it."),
    ] = None,
    style: Annotated[Style | None, format_flag("How to give the result. [default: as -o ends, or text]")] = None,
    json: Json = False,
    no_pixels: Annotated[bool, typer.Option("--no-pixels", help="Read the structure alone.")] = False,
    reviewed: Annotated[
        Path | None, typer.Option(metavar="FILE", readable=False, help="Sources or ids to leave out, one to a line.")
    ] = None,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="How long to wait for a silent server.")] = 20,
    retries: Annotated[int, typer.Option(min=0, max=20, metavar="N", help="Further tries of a failed request.")] = 3,
    jobs: Annotated[
        int | None,
        typer.Option("--jobs", "-j", min=1, metavar="N", help="Processes, or with --ids connections (4; at most 8)."),
    ] = None,
    base_dir: BaseDir = None,
    force: Annotated[bool, typer.Option("--force", "-f", help="Replace the output instead of resuming.")] = False,
) -> None:
    """Sort an archive for a person's review.

    Its signals order that review, and are never verdicts.
    """
    from pxl.replay.scan import report
    from pxl.replay.scan.reviewed import Reviewed
    from pxl.replay.scan.scanner import Scanner
    from pxl.services.record.sources import Files, find_replays

    paths = [located(path, base_dir) for path in paths or []]
    if bool(paths) == (ids is not None) or (paths and base_url is not None):
        raise typer.BadParameter("name files or folders, or else give --ids, which --base-url goes with")
    if not 0 < timeout <= 3600:
        raise typer.BadParameter("give a time above 0, up to 3600", param_hint="--timeout")
    style, path = _destination(Style.JSON if json else style, output)
    with failing_in_json(style is Style.JSON, reviewed):
        scanner, left_out = Scanner(not no_pixels, thumbnails=style is Style.HTML), Reviewed(reviewed)
    findings: list[Finding] = []
    if ids is None:
        work: Work = Files(find_replays(paths, findings), left_out, scanner, jobs)
    else:
        from pxl.replay.scan.fetcher import PIXIE_URL, Archive, checked_template
        from pxl.replay.scan.ids import Ids, parse_ids

        with checking("--base-url"):
            template = checked_template(PIXIE_URL if base_url is None else base_url)
        connections = min(jobs or _CONNECTIONS, limits.FETCH_CONNECTIONS)
        archive = Archive(template, scanner, connections=connections, timeout=timeout, retries=retries)
        with checking("--ids"):
            work = Ids(parse_ids(ids), left_out, archive)
    print_findings(findings)
    errors = _run(work, style, report.log_path(path) if path and style is Style.HTML else path, force, findings)
    if path and style is Style.HTML:
        report.write_report(path, left_out.holds)
    if path:
        say(f"Saved: {path}")
    raise typer.Exit(bool(errors or findings))


def _destination(style: Style | None, output: str | None) -> tuple[Style, Path | None]:
    from pxl.services.requests import Destination

    destination, saved = Destination.of(output), {f".{one}": one for one in (Style.JSONL, Style.CSV, Style.HTML)}
    if output is None and style is not Style.HTML:
        return style or Style.TEXT, None
    if style in (Style.TEXT, Style.JSON):
        raise typer.BadParameter(f"{style} goes to standard output; save jsonl, csv or html", param_hint="--output")
    if destination.folder:
        style = style or Style.HTML
        return style, destination.folder / ("index.html" if style is Style.HTML else f"scan.{style}")
    named = saved.get(destination.suffix or "")
    if not named or style not in (None, named):
        ending = f".{style}" if style else ".jsonl, .csv or .html"
        raise typer.BadParameter(f"give a file that ends in {ending}, or a folder", param_hint="--output")
    return named, destination.file


def _run(work: "Work", style: Style, log: Path | None, afresh: bool, findings: list[Finding]) -> int:
    """Returns the number of errors."""
    from pxl.cli.reports import with_progress
    from pxl.replay.scan.log import CSV, JSON_LINES, appending, resume
    from pxl.replay.scan.signals import DISCLAIMER
    from pxl.replay.scan.tally import Tally

    form = CSV if style is Style.CSV else JSON_LINES
    if done := resume(log, form, work.is_due, afresh=afresh) if log else set():
        remark(f"{log}: going on after {counted(len(done), 'replay')}; --force starts afresh")
    total, records = work.scan(done)
    tally = Tally()
    with appending(log, form) if log else _printing(style, findings) as emit:
        for record in with_progress(records, total, "Scanning"):
            emit(record)
            tally.add(record)
    remark(tally)
    if tally.flagged:
        remark(DISCLAIMER)
    return tally.errors


@contextmanager
def _printing(style: Style, findings: list[Finding]) -> Iterator[Callable[["Record"], None]]:
    from pxl.replay.scan.log import CSV, JSON_LINES

    separator = ""

    def emit(record: "Record") -> None:
        nonlocal separator
        if style is Style.TEXT:
            _print_text(record)
        elif style is Style.JSON:
            print(separator + dumps(record), end="")
            separator = ", "
        else:
            print((CSV if style is Style.CSV else JSON_LINES).line(record), end="")
        sys.stdout.flush()

    print({Style.CSV: CSV.header, Style.JSON: '{"replays": ['}.get(style, ""), end="")
    try:
        yield emit
    except PxlError as error:
        findings = [*findings, error.finding(NOWHERE)]
        raise
    finally:
        if style is Style.JSON:
            print("], " + dumps(finding_lists(findings))[1:])


def _print_text(record: "Record") -> None:
    if "error" in record:
        say(f"{record['source']}: error: {record['error']}")
    for signal in record["signals"]:
        say(f"{record['source']}: {signal['name']} ({signal['severity']}): {signal['reason']}")
    for warning in record.get("warnings", ()):
        say(f"{record['source']}: warning: {'; '.join(filter(None, [warning['message'], warning.get('suggestion')]))}")
