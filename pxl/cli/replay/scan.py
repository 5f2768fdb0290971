"""`pxl replay scan`."""

import sys
from collections.abc import Iterable
from functools import partial
from json import dumps
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from pxl.cli.findings import failing_in_json, print_findings
from pxl.cli.options import Json, format_flag
from pxl.cli.output import example, remark, say
from pxl.cli.replay.options import BaseDir
from pxl.cli.reports import print_report, with_progress
from pxl.diagnostics import NOWHERE, Finding, PxlError, finding_lists
from pxl.services.record.folder import find_replay

app = typer.Typer()

Style = Literal["text", "json", "jsonl", "csv", "html"]
_SAVED_AS: dict[str, Style] = {".jsonl": "jsonl", ".csv": "csv", ".html": "html"}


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
    from pxl.services.record.scan import Scan, ScanOptions
    from pxl.services.requests import Run

    paths = [find_replay(path, base_dir) for path in paths or []]
    scans_files = paths and ids is None and base_url is None
    scans_ids = ids is not None and not paths
    if not (scans_files or scans_ids):
        raise typer.BadParameter("name files or folders, or else give --ids, which --base-url goes with")
    if not 0 < timeout <= 3600:
        raise typer.BadParameter("give a time above 0, up to 3600", param_hint="--timeout")
    style, path = _destination("json" if json else style, output)
    run = Run(jobs, force, progress=partial(with_progress, description="Scanning"), listener=print_report)
    options = ScanOptions(paths, ids, base_url, reviewed, reads_pixels=not no_pixels, timeout=timeout, retries=retries)
    with failing_in_json(style == "json", reviewed):  # An error that has no place is attributed to the --reviewed file.
        work = Scan(options, style, path, run)
    print_findings(work.report.findings)
    if path:
        for _ in work.records():  # Iterating runs the scan, which writes each record to the file.
            pass
    else:
        _print_records(work.records(), style, work.report.findings)
    for text in work.report.remarks:
        remark(text)
    if path:
        say(f"Saved: {path}")
    raise typer.Exit(work.report.failed)


def _destination(style: Style | None, output: str | None) -> tuple[Style, Path | None]:
    """Return the format and the file to write, from `--format` and `-o`. The file is None for standard output."""
    from pxl.services.requests import Destination

    destination = Destination.of(output)
    if output is None and style != "html":  # HTML is always written to a file.
        return style or "text", None
    if style in ("text", "json"):
        raise typer.BadParameter(f"{style} goes to standard output; save jsonl, csv or html", param_hint="--output")
    if destination.folder:
        style = style or "html"
        return style, destination.folder / ("index.html" if style == "html" else f"scan.{style}")
    suffix_style = _SAVED_AS.get(destination.suffix or "")
    contradicts_suffix = style is not None and style != suffix_style
    if not suffix_style or contradicts_suffix:
        ending = f".{style}" if style else ".jsonl, .csv or .html"
        raise typer.BadParameter(f"give a file that ends in {ending}, or a folder", param_hint="--output")
    return suffix_style, destination.file


def _print_records(records: Iterable[dict[str, Any]], style: Style, findings: list[Finding]) -> None:
    """Print each record as soon as it is scanned. JSON is closed properly even if the scan fails."""
    from pxl.services.record.scan import log_format

    if style == "csv":
        print(log_format(style).header, end="")
    elif style == "json":
        print('{"replays": [', end="")
    try:
        for index, record in enumerate(records):
            if style == "text":
                _print_text(record)
            elif style == "json":
                print((", " if index else "") + dumps(record), end="")
            else:
                print(log_format(style).line(record), end="")
            sys.stdout.flush()
    except PxlError as error:
        findings = [*findings, error.finding(NOWHERE)]
        raise
    finally:
        if style == "json":
            remaining_members = dumps(finding_lists(findings)).removeprefix("{")  # Its "}" closes the whole object.
            print("], " + remaining_members)


def _print_text(record: dict[str, Any]) -> None:
    if "error" in record:
        say(f"{record['source']}: error: {record['error']}")
    for signal in record["signals"]:
        say(f"{record['source']}: {signal['name']} ({signal['severity']}): {signal['reason']}")
    for warning in record.get("warnings", ()):
        text = "; ".join(filter(None, [warning["message"], warning.get("suggestion")]))
        say(f"{record['source']}: warning: {text}")
