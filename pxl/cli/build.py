"""`pxl build`."""

import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pxl.cli import options
from pxl.cli.findings import complain, failing_in_json
from pxl.cli.output import example, print_json, remark, say, wants_color
from pxl.cli.reports import print_messages, print_report, with_progress
from pxl.diagnostics import PxlError, counted, json_path

if TYPE_CHECKING:
    from pxl.services.build.builder import Built
    from pxl.services.report import Report

app = typer.Typer()

_FILES_LISTED = 20
_CLEAR_SCREEN = "\x1b[2J\x1b[H"


@app.command(epilog=example("build", "build --watch", "build --sheet build/variants.png"))
def build(
    folder: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="A folder of the project. [default: .]", exists=True)
    ] = Path(),
    out: Annotated[
        Path | None, typer.Option("--output", "--out", "-o", metavar="DIR", help="Another output folder.")
    ] = None,
    src: Annotated[Path | None, typer.Option("--src", metavar="DIR", help="Another source folder.")] = None,
    watch: Annotated[bool, typer.Option("--watch", "-w", help="Build again after every save.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would change, and change nothing.")] = False,
    force: Annotated[bool, typer.Option("--force", "-f", help="Make all anew, over edited files too.")] = False,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="List every output, changed or not.")] = False,
    sheet: options.VariantSheet = None,
    jobs: options.Jobs = None,
    json: options.JsonReport = False,
) -> None:
    """Pack a project's art into atlases for game engines. Only what has changed is redone."""
    from pxl.services.build import builder
    from pxl.services.requests import Run

    open_project = partial(builder.open_project, folder, src, out)
    run = Run(jobs, force, dry_run, progress=partial(with_progress, description="Building"))
    show = _print_json if json else partial(_print_build, dry_run=dry_run, verbose=verbose)
    if not watch:
        with failing_in_json(json, folder, outputs=[], remarks=[]):
            report = builder.build(open_project(), run, sheet)
        show(report)
        raise typer.Exit(report.failed)
    from pxl.services.build import watcher

    with suppress(KeyboardInterrupt):
        for result in watcher.watch(open_project, run, sheet):
            if isinstance(result, PxlError):
                complain(result)
                continue
            config, report = result
            takes_escape_codes = wants_color(sys.stderr)
            if takes_escape_codes and config.get("watch", "clear_screen", default=True):
                print(_CLEAR_SCREEN, end="", file=sys.stderr, flush=True)
            show(report)
            remark("Watching for changes. Ctrl-C stops.")


@app.command(epilog=example("touchup art/hero.png --by 0.5", "touchup --confirm art/hero@0.5x.touchup.png"))
def touchup(
    paths: options.Paths,
    by: Annotated[
        float | None,
        typer.Option(
            metavar="FACTOR", parser=options.factor, help="The size to paint. [default: each that the project builds]"
        ),
    ] = None,
    sprite: options.SpriteName = None,
    confirm: Annotated[
        bool, typer.Option("--confirm", help="Record that a touch-up fits its original as that is now.")
    ] = False,
    json: options.JsonReport = False,
) -> None:
    """Save scaled art beside its original, for you to paint over. The build then uses what you paint."""
    from pxl.services.requests import Workspace
    from pxl.services.touchup.command import confirm_touchups, start_touchups

    if confirm and (by is not None or sprite is not None):
        raise typer.BadParameter("it takes neither --by nor --sprite; name the touch-up", param_hint="--confirm")
    report = confirm_touchups(Workspace(), paths) if confirm else start_touchups(Workspace(), paths, by, sprite)
    print_report(report, as_json=json)
    if json:
        print_json(report.as_json())
    raise typer.Exit(report.failed)


def _print_json(report: "Report[Built]") -> None:
    print_messages(report)
    removed = [json_path(path) for path in report.data.removed]
    unchanged = [json_path(path) for path in report.data.unchanged]
    print_json(report.as_json() | {"removed": removed, "unchanged": unchanged})
    sys.stdout.flush()


def _print_build(report: "Report[Built]", dry_run: bool, verbose: bool) -> None:
    print_messages(report)
    if report.failed:
        remark("The build failed. The output is as it was.")
        return
    built = report.data
    saved, removed = ("Would save", "Would remove") if dry_run else ("Saved", "Removed")
    paths_by_verb = {
        saved: [output.path for output in report.outputs],
        removed: built.removed,
        "Unchanged": built.unchanged if verbose else [],
    }
    for verb, paths in paths_by_verb.items():
        shown = paths if verbose or dry_run else paths[:_FILES_LISTED]
        for path in shown:
            say(f"{verb}: {path}")
        if len(shown) < len(paths):
            remark(f"... and {len(paths) - len(shown):,} more, which --verbose lists.")
    sys.stdout.flush()
    changes = f"{len(report.outputs):,} {'to save' if dry_run else 'saved'}, {len(built.unchanged):,} up to date"
    remark(f"Read {built.read:,} of {counted(built.sources, 'source')}. Outputs: {changes}.")
