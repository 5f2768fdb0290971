"""`pxl replay bundle`."""

import datetime
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from pxl.cli.options import FormatOption, Json, Paths, wants_json
from pxl.cli.output import example, printable, remark
from pxl.cli.replay.options import BaseDir, present, print_warnings
from pxl.diagnostics import PxlError, json_path
from pxl.services.record.folder import find_replay

_CREATE_EXAMPLE = "replay bundle create recordings/ -o bundles/ --project quest --secret quest.key"
commands = typer.Typer(
    short_help="Share recordings as a data set.",
    help="Share recordings as a data set, with only the authors who opted in.",
    epilog=example(_CREATE_EXAMPLE),
    no_args_is_help=True,
)
app = typer.Typer()
app.add_typer(commands, name="bundle")
Bundle = Annotated[
    Path, typer.Argument(metavar="BUNDLE", help="A bundle's folder.", readable=False, show_default=False)
]
Folder = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", readable=False, help="The folder to write in.")]
Replace = Annotated[bool, typer.Option("--force", "-f", help="Replace an existing output that differs.")]


@commands.command(epilog=example(_CREATE_EXAMPLE))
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
    vouch: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", readable=False, help="A recording that you know holds only its authors' work."),
    ] = None,
    notes: Annotated[bool, typer.Option("--notes", help="Share notes and commit messages too.")] = False,
    force: Replace = False,
    base_dir: BaseDir = None,
    style: FormatOption = "text",
    json: Json = False,
) -> None:
    """Make a bundle for each day from recordings."""
    from pxl.services.record.bundle import Creation

    paths = [find_replay(path, base_dir) for path in paths]
    if not project.strip() or printable(project) != project:
        raise typer.BadParameter("give a name, in printable characters", param_hint="--project")
    vouched = [find_replay(path, base_dir) for path in vouch or []]
    only_day = day.date() if day else None
    creation = Creation(output, project, secret, consent, only_day, vouched, notes, force)
    try:
        present(partial(creation, paths), wants_json(style, json), output)  # Calling `creation` makes the bundles.
    except PxlError:
        print_warnings(creation.warnings)
        raise
    finally:
        if creation.is_secret_new:
            remark(f"{secret}: this secret is new; keep it private, and use it for later bundles")


@commands.command(epilog=example("replay bundle verify bundles/quest-2026-03-01"))
def verify(bundle: Bundle, style: FormatOption = "text", json: Json = False) -> None:
    """Check every hash, count and reference."""
    from pxl.services.record import bundle as bundles

    json_if_failed = {"valid": False, "bundle": json_path(bundle)}
    present(partial(bundles.verify, bundle), wants_json(style, json), bundle, **json_if_failed)


@commands.command(epilog=example("replay bundle extract bundles/quest-2026-03-01 -o recordings/"))
def extract(
    bundle: Bundle,
    output: Folder,
    force: Replace = False,
    style: FormatOption = "text",
    json: Json = False,
) -> None:
    """Verify a bundle, and write its recordings."""
    from pxl.services.record import bundle as bundles

    present(partial(bundles.extract, bundle, output, force), wants_json(style, json), bundle)


@commands.command(epilog=example("replay bundle schema --json"))
def schema(style: FormatOption = "text", json: Json = False) -> None:
    """Print the reference page, or the JSON Schema."""
    from pxl.services.record import bundle as bundles

    print(bundles.schema(wants_json(style, json)), end="")
