"""`pxl explain`."""

from collections.abc import Iterator
from json import dumps
from pathlib import Path
from textwrap import wrap
from typing import Annotated, Any, Literal

import typer

from pxl.cli import options
from pxl.cli.images import Images, reads_images
from pxl.cli.output import example, print_json, say
from pxl.cli.reports import print_report
from pxl.diagnostics import counted, finding_lists, printable, xy

app = typer.Typer()

ExplainFormat = Literal["text", "json", "dot"]
_LINE_WIDTH = 100
_WIDEST_COLUMN = 40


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
    images: Images,
) -> None:
    """List a file's objects, and how their tokens relate."""
    from pxl.services.describe.explain import explain as describe
    from pxl.services.describe.explain import explain_file, graphs_of
    from pxl.services.describe.role_graph import dot_text

    if name is not None and sprite is not None:
        raise typer.BadParameter("it cannot be used with --name", param_hint="--sprite")
    report = explain_file(options.workspace(compat, no_project), file, images, name, sprite)
    print_report(report)
    if options.wants_json(style, json):
        print_json({"objects": list(map(describe, report.data)), **finding_lists(report.findings)})
    elif style == "text":
        for index, description in enumerate(map(describe, report.data)):
            if index > 0:
                print()
            for line in _lines(description):
                say(line)
    elif report.data or not report.failed:  # A file that could not be read gets no empty graph.
        print(dot_text(graphs_of(report.data)), end="")
    raise typer.Exit(report.failed)


def _lines(data: dict[str, Any]) -> Iterator[str]:
    """Yield the lines of one object. `data` is its JSON, whose keys depend on its type."""
    yield _heading(data)
    boxes = data.get("boxes", {})
    lists = {
        "uses": data.get("uses", []),
        "regions, bottom first": [region["name"] for region in data.get("regions", [])],
        "origin": [xy(data["origin"])] if "origin" in data else [],
        "boxes": [f"{name} {box['w']}x{box['h']} at ({box['x']}, {box['y']})" for name, box in boxes.items()],
        "frames": [f"{frame['sprite']} ({frame['duration']} ms)" for frame in data.get("frames", [])],
        "tags": [f"{name} {tag['start']}-{tag['end']}" for name, tag in data.get("tags", {}).items()],
    }
    lines = [f"{title}: {', '.join(items)}" for title, items in lists.items() if items]
    lines += [f"{key}: {dumps(value, ensure_ascii=False)}" for key, value in data.get("fields", {}).items()]
    for line in lines:
        yield from wrap(printable(f"  {line}"), _LINE_WIDTH, subsequent_indent="    ", break_on_hyphens=False)
    yield from _token_table(data.get("tokens", []), data.get("relationships", []))


def _heading(data: dict[str, Any]) -> str:
    details = []
    if "size" in data:
        details.append("{}x{}".format(*data["size"]))
    if "frames" in data:
        duration = sum(frame["duration"] for frame in data["frames"])
        details += [
            counted(len(data["frames"]), "frame"),
            f"{duration:,} ms",
            "loops" if data["loop"] else "plays once",
        ]
    if "tokens" in data:
        details.append(counted(len(data["tokens"]), "token"))
    if "line" in data:
        details.append(f"line {data['line']}")
    title = f"{data['type']} {data['name']}".rstrip()
    return f"{title}: {', '.join(details)}"


def _token_table(tokens: list[dict[str, Any]], links: list[dict[str, Any]]) -> Iterator[str]:
    """Yield a row for each token, with the relationships of which it is the subject. Empty columns are left out."""
    links_by_subject: dict[str, list[str]] = {}
    for link in links:
        links_by_subject.setdefault(link["subject"], []).append(_link_text(link))
    rows = []
    for token in tokens:
        color = token["color"].removesuffix("ff")  # The alpha of an opaque colour is left out.
        pixel_count = f"{token['pixel_count']:>5,} px" if "pixel_count" in token else ""
        own_links = links_by_subject.pop(token["name"], [])
        rows.append([token["name"], color, token["role"] or "", pixel_count, ", ".join(own_links)])
    for subject, own_links in links_by_subject.items():  # The subjects that were not popped above are not tokens.
        rows.append([subject, "", "", "", ", ".join(own_links)])
    widths = [min(_WIDEST_COLUMN, max(map(len, column))) for column in zip(*rows)]  # An empty column has width 0.
    for row in rows:
        texts = [text.ljust(width) for text, width in zip(row, widths) if width]
        yield "  " + "  ".join(texts).rstrip()


def _link_text(link: dict[str, Any]) -> str:
    details = []
    if "match" in link:
        details.append(f"match {link['match']}")
    if "optional" in link:
        details.append("optional")
    if link["holds"] is False:  # None means that it cannot be judged.
        details.append("BROKEN")
    text = f"{link['type']} {link['target']}"
    return f"{text} ({', '.join(details)})" if details else text
