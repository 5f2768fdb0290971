"""`pxl replay bundle`."""

import datetime
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pxl.cli.options import Format, FormatOption, Json, Paths, wants_json
from pxl.cli.output import example, plain, remark
from pxl.cli.replay.options import BaseDir
from pxl.cli.replay.reporting import reporting
from pxl.diagnostics import counted, json_path
from pxl.replay.folder import located

if TYPE_CHECKING:
    from pxl.replay.bundle.writer import Summary

_CREATE = "replay bundle create recordings/ -o bundles/ --project quest --secret quest.key"
commands = typer.Typer(
    short_help="Share recordings as a data set.",
    help="Share recordings as a data set, with only the authors who opted in.",
    epilog=example(_CREATE),
    no_args_is_help=True,
)
app = typer.Typer()
app.add_typer(commands, name="bundle")
Bundle = Annotated[
    Path, typer.Argument(metavar="BUNDLE", help="A bundle's folder.", readable=False, show_default=False)
]
Folder = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", readable=False, help="The folder to write in.")]
Replace = Annotated[bool, typer.Option("--force", "-f", help="Replace an existing output that differs.")]


def _facts(path: Path, summary: "Summary") -> dict[str, Any]:
    return {"bundle": json_path(path)} | summary._asdict() | {"day": summary.day.isoformat()}


def _in_words(summary: "Summary") -> str:
    text = f"{counted(summary.ops, 'op')} by {counted(summary.author_count, 'author')}"
    return f"{text} in {counted(summary.recording_count, 'recording')}, {counted(summary.left_out, 'op')} left out"


@commands.command(epilog=example(_CREATE))
def create(
    paths: Paths,
    output: Folder,
    project: Annotated[str, typer.Option("--project", metavar="NAME", help="Names the bundles, and is shown in them.")],
    secret: Annotated[
        Path, typer.Option(metavar="FILE", readable=False, help="The key to the pseudonyms. It is made if missing.")
    ],
    consent: Annotated[
        Path | None,
        typer.Option(metavar="FILE", readable=False, help="More authors who agreed: a name or an address to a line."),
    ] = None,
    day: Annotated[
        datetime.datetime | None,
        typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="Only this day, in UTC. [default: all]"),
    ] = None,
    common_palette: Annotated[
        bool,
        typer.Option("--common-palette", help="Keep colours that others used too. A copy of their work then passes."),
    ] = False,
    force: Replace = False,
    base_dir: BaseDir = None,
    style: FormatOption = Format.TEXT,
    json: Json = False,
) -> None:
    """Make a bundle for each day from recordings."""
    from pxl.services.record.bundle import Creation

    paths = [located(path, base_dir) for path in paths]
    if not project.strip() or plain(project) != project:
        raise typer.BadParameter("give a name, in printable characters", param_hint="--project")
    creation = Creation(output, project, secret, consent, day.date() if day else None, common_palette, force)
    with reporting(style, json, output) as report:
        try:
            made = creation(paths)
        finally:
            if creation.is_secret_new:
                remark(f"{secret}: this secret is new; keep it private, and use it for later bundles")
            report.warn(creation.warnings)
    bundles = [_facts(path, summary) | {"held_back": held} for path, summary, held in made]
    report.result({"bundles": bundles}, *(f"Saved: {path} ({_in_words(summary)})" for path, summary, _ in made))


@commands.command(epilog=example("replay bundle verify bundles/quest-2026-03-01"))
def verify(
    bundle: Bundle,
    style: FormatOption = Format.TEXT,
    json: Json = False,
) -> None:
    """Check every hash, count and reference."""
    from pxl.replay.bundle.reader import verify_bundle

    with reporting(style, json, bundle, valid=False, bundle=json_path(bundle)) as report:
        summary = verify_bundle(bundle)
    report.warn(summary.warnings(bundle))
    report.verdict(bundle, [], _facts(bundle, summary), _in_words(summary))


@commands.command(epilog=example("replay bundle extract bundles/quest-2026-03-01 -o recordings/"))
def extract(
    bundle: Bundle,
    output: Folder,
    force: Replace = False,
    style: FormatOption = Format.TEXT,
    json: Json = False,
) -> None:
    """Verify a bundle, and write its recordings."""
    from pxl.services.record import bundle as bundles

    with reporting(style, json, bundle) as report:
        paths = bundles.extract(bundle, output, force)
    facts = {"bundle": json_path(bundle), "recordings": list(map(json_path, paths))}
    report.result(facts, *(f"Saved: {path}" for path in paths))


@commands.command(epilog=example("replay bundle schema --json"))
def schema(style: FormatOption = Format.TEXT, json: Json = False) -> None:
    """Print the reference page, or the JSON Schema."""
    from pxl.replay.bundle.reference import json_schema, reference_page

    if wants_json(style, json):
        print(dumps(json_schema(), indent=2))
    else:
        print(reference_page(), end="")
