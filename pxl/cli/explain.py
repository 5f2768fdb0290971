"""`pxl explain`."""

from collections.abc import Iterator
from enum import StrEnum
from json import dumps
from pathlib import Path
from textwrap import wrap
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pxl.cli import options
from pxl.cli.findings import finding_lists, print_findings
from pxl.cli.images import reads_images
from pxl.cli.output import example, plain, print_json, remark, say
from pxl.diagnostics import ERROR_RULES, Finding, PxlError, Span, counted, xy

if TYPE_CHECKING:
    from pxl.workspace.image_options import ImageOptions

app = typer.Typer()


class ExplainFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    DOT = "dot"


@app.command(epilog=example("explain hero.pxl", "explain hero.pxl --format dot | dot -Tsvg -o roles.svg"))
@reads_images
def explain(
    file: Annotated[Path, typer.Argument(help="A source or an image.", readable=False, show_default=False)],
    name: Annotated[str | None, typer.Option("--name", "-n", metavar="NAME", help="Only objects of this name.")] = None,
    sprite: options.SpriteName = None,
    style: Annotated[ExplainFormat, options.format_flag("dot is the role graph.")] = ExplainFormat.TEXT,
    json: options.Json = False,
    compat: options.CompatOption = None,
    no_project: options.NoProject = False,
    *,
    images: "ImageOptions",
) -> None:
    """List a file's objects, and how their tokens relate."""
    from pxl.services.describe import explaining
    from pxl.services.describe.role_graph import dot_text
    from pxl.workspace.art import open_art

    if name is not None and sprite is not None:
        raise typer.BadParameter("it cannot be used with --name", param_hint="--sprite")
    workspace = options.workspace(compat, no_project)
    findings, chosen = list[Finding](), []
    try:
        art = open_art(file, workspace, images)
        findings += art.findings
        for text in [*art.remarks, *[f"{file}: its roles are inferred"] * bool(art.cut and not art.given)]:
            remark(text)
        chosen = explaining.chosen_objects(art, workspace, name, sprite)
    except PxlError as error:
        findings.append(error.finding(Span.of_file(file)))
    print_findings(findings)
    failed = any(finding.rule in ERROR_RULES for finding in findings)
    if options.wants_json(style, json):
        print_json({"objects": [explaining.explain(one) for one in chosen], **finding_lists(findings)})
    elif style is ExplainFormat.TEXT:
        for index, one in enumerate(chosen):
            for line in [*[""] * bool(index), *_lines(explaining.explain(one))]:
                say(line)
    elif chosen or not failed:
        print(dot_text(explaining.graphs_of(chosen)), end="")
    raise typer.Exit(failed)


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
                plain(f"  {title}: {', '.join(items)}"), 100, subsequent_indent="    ", break_on_hyphens=False
            )
    yield from _graph_lines(data.get("tokens", []), data.get("relationships", []))


def _graph_lines(tokens: list[dict[str, Any]], links: list[dict[str, Any]]) -> Iterator[str]:
    """A row for each token, with the relationships of which it is the subject."""
    edges: dict[str, list[str]] = {}
    for link in links:
        notes = [f"match {link['match']}"] if "match" in link else []
        notes += ["optional"] * ("optional" in link) + ["BROKEN"] * (link["holds"] is False)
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
