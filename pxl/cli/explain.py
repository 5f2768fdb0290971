"""`pxl explain`."""

from collections.abc import Iterator
from json import dumps
from pathlib import Path
from textwrap import wrap
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from pxl.cli import options
from pxl.cli.images import reads_images
from pxl.cli.output import example, print_json, printable, say
from pxl.cli.reports import print_report
from pxl.diagnostics import counted, finding_lists, xy

if TYPE_CHECKING:
    from pxl.services.requests import ImageOptions

app = typer.Typer()

ExplainFormat = Literal["text", "json", "dot"]


@app.command(epilog=example("explain hero.pxl", "explain hero.pxl --format dot | dot -Tsvg -o roles.svg"))
@reads_images
def explain(
    file: Annotated[Path, typer.Argument(help="A source or an image.", readable=False, show_default=False)],
    name: Annotated[str | None, typer.Option("--name", "-n", metavar="NAME", help="Only objects of this name.")] = None,
    sprite: options.SpriteName = None,
    style: Annotated[ExplainFormat, options.format_flag("dot is the role graph.")] = "text",
    json: options.Json = False,
    compat: options.CompatOption = None,
    no_project: options.NoProject = False,
    *,
    images: "ImageOptions",
) -> None:
    """List a file's objects, and how their tokens relate."""
    from pxl.services.describe import explain as objects
    from pxl.services.describe.role_graph import dot_text

    if name is not None and sprite is not None:
        raise typer.BadParameter("it cannot be used with --name", param_hint="--sprite")
    report = objects.explain_file(options.workspace(compat, no_project), file, images, name, sprite)
    print_report(report)
    if options.wants_json(style, json):
        print_json({"objects": [objects.explain(one) for one in report.data], **finding_lists(report.findings)})
    elif style == "text":
        for index, one in enumerate(report.data):
            if index:
                print()
            for line in _lines(objects.explain(one)):
                say(line)
    elif report.data or not report.failed:
        print(dot_text(objects.graphs_of(report.data)), end="")
    raise typer.Exit(report.failed)


def _lines(data: dict[str, Any]) -> Iterator[str]:
    details = ["{}x{}".format(*data["size"])] if "size" in data else []
    if "frames" in data:
        length = sum(frame["duration"] for frame in data["frames"])
        details += [counted(len(data["frames"]), "frame"), f"{length:,} ms", "loops" if data["loop"] else "plays once"]
    details += [counted(len(data["tokens"]), "token")] if "tokens" in data else []
    details += [f"line {data['line']}"] if "line" in data else []
    yield f"{data['type']} {data['name']}".rstrip() + f": {', '.join(details)}"
    lists = {
        "uses": data.get("uses", []),
        "regions, bottom first": [region["name"] for region in data.get("regions", [])],
        "origin": [xy(data["origin"])] if "origin" in data else [],
        "boxes": [f"{name} {b['w']}x{b['h']} at ({b['x']}, {b['y']})" for name, b in data.get("boxes", {}).items()],
        "frames": [f"{frame['sprite']} ({frame['duration']} ms)" for frame in data.get("frames", [])],
        "tags": [f"{name} {tag['start']}-{tag['end']}" for name, tag in data.get("tags", {}).items()],
    }
    fields = [(key, [dumps(value, ensure_ascii=False)]) for key, value in data.get("fields", {}).items()]
    for title, items in [*lists.items(), *fields]:
        if items:
            yield from wrap(
                printable(f"  {title}: {', '.join(items)}"), 100, subsequent_indent="    ", break_on_hyphens=False
            )
    yield from _graph_lines(data.get("tokens", []), data.get("relationships", []))


def _graph_lines(tokens: list[dict[str, Any]], links: list[dict[str, Any]]) -> Iterator[str]:
    """A row for each token, with the relationships of which it is the subject."""
    edges: dict[str, list[str]] = {}
    for link in links:
        notes = [f"match {link['match']}"] if "match" in link else []
        notes += [
            note for note, is_so in (("optional", "optional" in link), ("BROKEN", link["holds"] is False)) if is_so
        ]
        text = f"{link['type']} {link['target']}" + (f" ({', '.join(notes)})" if notes else "")
        edges.setdefault(link["subject"], []).append(text)
    rows = [
        [
            token["name"],
            token["color"].removesuffix("ff"),
            token["role"] or "",
            f"{token['pixel_count']:>5,} px" if "pixel_count" in token else "",
            ", ".join(edges.pop(token["name"], [])),
        ]
        for token in tokens
    ]
    rows += [[subject, "", "", "", ", ".join(own)] for subject, own in edges.items()]
    widths = [min(40, max(map(len, column))) for column in zip(*rows)]
    for row in rows:
        yield "  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths) if width).rstrip()
