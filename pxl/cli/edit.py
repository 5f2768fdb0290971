"""`pxl edit`, `pxl draw` and `pxl mask`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pxl.cli import options
from pxl.cli.images import reads_image_files
from pxl.cli.output import example, print_json, remark, same_width, say
from pxl.cli.reports import print_report
from pxl.diagnostics import UsageError, checking, json_path, quoted

if TYPE_CHECKING:
    from pxl.services.report import Report
    from pxl.services.requests import Workspace

app = typer.Typer()

File = Annotated[Path, typer.Argument(metavar="FILE", parser=Path, show_default=False)]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Write nothing, and print the lines that would change.")]


def _many(metavar: str, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help)


def _numbers(text: str, form: str, flag: str) -> list[int]:
    parts = text.split(",")
    if len(parts) != form.partition("=")[0].count(",") + 1 or not all(
        re.fullmatch(r"\s*[0-9]{1,6}\s*", one) for one in parts
    ):
        raise UsageError(f"write {form}, in whole numbers from 0, and not {quoted(text)}", flag)
    return list(map(int, parts))


def _token(text: str) -> str:
    return text.strip().strip("\"'").removeprefix("{").removesuffix("}")


def _sides(text: str, form: str, flag: str) -> tuple[str, str]:
    left, _, right = text.partition("=")
    if not (_token(left) and _token(right)):
        raise UsageError(f"write {form}, and not {quoted(text)}", flag)
    return _token(left), _token(right)


# For each flag of `edit` that is written TOKEN=VALUE: the field that holds the value.
_VALUE_FIELDS = {"rename": "to", "role": "role", "color": "color", "parent": "parent", "merge": "into"}


def _edit_fields(name: str, text: str, extent: str, box: str | None) -> dict[str, Any]:
    flag = f"--{name}"
    if name == "piece":
        point, part = _sides(text, "X,Y=PART", flag)
        corners = _numbers(box, "X,Y,W,H", "--box") if box else None
        return dict(zip("xy", _numbers(point, "X,Y=PART", flag)), part=part, extent=extent, box=corners)
    if name == "paint":
        places, part = _sides(text, "X,Y=PART", flag)
        places = re.sub(r"\s*,\s*", ",", places)
        forms = {place: "X,Y,W,H=PART" if place.count(",") > 1 else "X,Y=PART" for place in places.split()}
        return {"places": [_numbers(place, form, flag) for place, form in forms.items()], "part": part}
    if name in _VALUE_FIELDS:
        token, value = _sides(text, "TOKEN=VALUE", flag)
        return {"token": token, _VALUE_FIELDS[name]: None if value == "none" and name in ("role", "parent") else value}
    words = list(map(_token, text.split(":")))
    if len(words) > 3 or not words[0] or (name == "relate" and (len(words) < 3 or not all(words))):
        raise UsageError(f"write TOKEN:TYPE:TARGET, as eye:contained-within:skin, and not {quoted(text)}", flag)
    return {field: word for field, word in zip(("token", "type", "target"), words) if word}


@app.command(
    epilog=example(
        "edit hero.pxl --rename hair=mane --role mane=fill",
        "edit hero.pxl --piece 12,5=hat --piece 12,20=shirt",
        "edit hero.pxl --piece 12,9=hair --box 8,8,8,4",
        "edit hero.pxl --relate mouth:contained-within:skin --dry-run",
    )
)
@reads_image_files
def edit(
    call: typer.Context,
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="A source, or an image and more frames of its character.", parser=Path),
    ],
    piece: Annotated[
        list[str] | None, _many("X,Y=PART", "The piece at this pixel is that part, in every frame.")
    ] = None,
    extent: Annotated[str, typer.Option(metavar="piece|token|ramp", help="How much --piece takes.")] = "piece",
    box: Annotated[
        str | None, typer.Option(metavar="X,Y,W,H", help="--piece takes only what lies in this box.")
    ] = None,
    paint: Annotated[
        list[str] | None, _many("PLACES=PART", "Just these pixels are that part: X,Y or X,Y,W,H, parted by spaces.")
    ] = None,
    rename: Annotated[list[str] | None, _many("TOKEN=NAME", "Rename a token wherever it is named.")] = None,
    role: Annotated[list[str] | None, _many("TOKEN=ROLE", "boundary, anchor, fill, shadow, highlight or none.")] = None,
    color: Annotated[list[str] | None, _many("TOKEN=COLOR", "Give a token of a source another colour.")] = None,
    parent: Annotated[list[str] | None, _many("TOKEN=BASE", "Make a token a shade of another, or of none.")] = None,
    relate: Annotated[list[str] | None, _many("TOKEN:TYPE:TARGET", "Add a relationship.")] = None,
    unrelate: Annotated[list[str] | None, _many("TOKEN[:TYPE[:TARGET]]", "Drop these relationships.")] = None,
    merge: Annotated[list[str] | None, _many("TOKEN=OTHER", "Replace a token by another of its colour.")] = None,
    sprite: Annotated[
        str | None, typer.Option("--sprite", "-s", metavar="NAME", help="The sprite, frame or palette that is meant.")
    ] = None,
    dry_run: DryRun = False,
    json: options.JsonReport = False,
    *,
    images: Any,
) -> None:
    """Correct what the colours of a source or an image mean. Comments stay, and only --color changes pixels.

    Each flag may be repeated, and they apply in the order in which they first appear. An image is never changed:
    its corrections go into its label file, which is made if there is none.
    """
    from pxl.services.edit import service
    from pxl.services.edit.edits import read_edits

    if box and (not piece or extent != "piece"):
        raise UsageError("it cuts a --piece, and does not go with --extent", "--box")
    edits = []
    for name, texts in call.params.items():
        if name in ("piece", "paint", "relate", "unrelate", *_VALUE_FIELDS) and texts:
            with checking(f"--{name}"):
                edits += read_edits([{"op": name, **_edit_fields(name, text, extent, box)} for text in texts])
    if not edits:
        raise UsageError("say what to change, as with --piece 7,2=hair or --rename orange=skin", "FILE")
    workspace = options.workspace()
    report = service.edit(workspace, paths[0], edits, sprite=sprite, also=paths[1:], options=images)
    _finish(workspace, report, dry_run=dry_run, json=json)


def _finish(workspace: "Workspace", report: "Report[Any]", *, dry_run: bool, json: bool, force: bool = False) -> None:
    from pxl.services.edit.service import differences
    from pxl.services.writer import Writer

    changes = differences(workspace, report.data.texts) if dry_run or json else {}
    if not dry_run:
        Writer(force=force).commit(report)
    if json:
        moved = [
            {"file": json_path(path), "sprite": name, "pixels": pixels.points()}
            for path, name, pixels in report.data.pixels
        ]
        diffs = {json_path(path): lines for path, lines in changes.items()}
        print_json(report.as_json() | {"diffs": diffs, "changed": moved})
        raise typer.Exit(report.failed)
    print_report(report, None)
    if dry_run:
        for line in (line for lines in changes.values() for line in lines):
            print(same_width(line))
    else:
        for output in report.outputs:
            remark(f"Saved: {output.path}")
    if not (report.outputs or report.failed):
        say("No changes.")
    raise typer.Exit(report.failed)


_SHAPE_FORMS = {
    "set": "X,Y=TOKEN", "erase": "X,Y", "rect": "X,Y,W,H=TOKEN", "line": "X1,Y1,X2,Y2=TOKEN", "flood": "X,Y=TOKEN",
    "circle": "CX,CY,R=TOKEN", "ellipse": "CX,CY,RX,RY=TOKEN",
}  # fmt: skip


def _shapes(name: str, help: str) -> Any:
    return _many(_SHAPE_FORMS[name], help, f"--{name}")


@app.command(
    epilog=example("draw hero.pxl -s hero --set 5,7=eye --erase 0,0", "draw hero.pxl -s hero --flood 8,3=hair")
)
def draw(
    path: File,
    sprite: Annotated[str | None, typer.Option("--sprite", "-s", metavar="NAME", help="The sprite to draw on.")] = None,
    points: Annotated[list[str] | None, _shapes("set", "Paint a pixel.")] = None,
    erase: Annotated[list[str] | None, _shapes("erase", "Clear a pixel.")] = None,
    rect: Annotated[list[str] | None, _shapes("rect", "Paint a filled rectangle.")] = None,
    line: Annotated[list[str] | None, _shapes("line", "Paint a line.")] = None,
    flood: Annotated[list[str] | None, _shapes("flood", "Paint the area of one token around a pixel.")] = None,
    circle: Annotated[list[str] | None, _shapes("circle", "Paint a filled circle.")] = None,
    ellipse: Annotated[list[str] | None, _shapes("ellipse", "Paint a filled ellipse.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write here, and leave FILE.")
    ] = None,
    force: options.Force = False,
    dry_run: DryRun = False,
    json: options.JsonReport = False,
) -> None:
    """Paint pixels and shapes on a sprite, in its source. All else in the file stays as it is written.

    Each flag may be repeated. They apply in the order of this list, each over what is there by then.
    """
    from pxl.services.edit import strokes
    from pxl.services.lookup import sole_sprite

    drawn = []
    for (name, form), texts in zip(_SHAPE_FORMS.items(), (points, erase, rect, line, flood, circle, ellipse)):
        for text in texts or ():
            place, token = (text, "_") if name == "erase" else _sides(text, form, f"--{name}")
            kind: Any = "points" if name in ("set", "erase") else name
            drawn.append(strokes.Stroke(kind, _numbers(place, form, f"--{name}"), token))
    workspace = options.workspace()
    report = strokes.draw(workspace, path, sprite or sole_sprite(workspace, path), drawn, output)
    _finish(workspace, report, dry_run=dry_run, json=json, force=force)


@app.command(
    epilog=example(
        "mask hero.pxl -s hero", "mask hero.pxl -s hero --sample 7,2", "mask hero.pxl -s hero --bounds eye --json"
    )
)
@reads_image_files
def mask(
    path: File,
    sprite: Annotated[str | None, typer.Option("--sprite", "-s", metavar="NAME", help="The sprite to read.")] = None,
    listing: Annotated[bool, typer.Option("--list", help="The file's sprites, compositions and animations.")] = False,
    query: Annotated[str | None, typer.Option(metavar="TOKEN", help="Each pixel that shows a token.")] = None,
    bounds: Annotated[str | None, typer.Option(metavar="TOKEN", help="The box round a token.")] = None,
    sample: Annotated[str | None, typer.Option(metavar="X,Y", help="The token at a pixel.")] = None,
    neighbors: Annotated[str | None, typer.Option(metavar="X,Y", help="That, and the four beside it.")] = None,
    region: Annotated[str | None, typer.Option(metavar="X,Y,W,H", help="The tokens in a rectangle.")] = None,
    count: Annotated[bool, typer.Option("--count", help="How many pixels show each token.")] = False,
    json: Annotated[bool, typer.Option("--json", help="Print the answer as JSON.")] = False,
    *,
    images: Any,
) -> None:
    """Say which token shows at which pixel, with _ for none. Of several questions, the first in this list counts."""
    from pxl.services.edit.queries import Query, ask
    from pxl.services.lookup import sole_sprite

    given = {
        "list": listing,
        "query": query,
        "bounds": bounds,
        "sample": sample,
        "neighbors": neighbors,
        "region": region,
        "count": count,
    }
    kind: Any = next((name for name, value in given.items() if value not in (None, False)), "grid")
    text, form = str(given.get(kind)), {"sample": "X,Y", "neighbors": "X,Y", "region": "X,Y,W,H"}.get(kind)
    question = Query(kind, numbers=tuple(_numbers(text, form, f"--{kind}"))) if form else Query(kind, _token(text))
    workspace = options.workspace()
    report = ask(workspace, path, sprite or ("" if listing else sole_sprite(workspace, path, images)), question, images)
    print_report(report, None)
    if json:
        print_json(report.as_json() if report.failed else report.data)
    else:
        _print_answer(report.data)
    raise typer.Exit(report.failed)


def _print_answer(answer: dict[str, Any]) -> None:
    for key, value in answer.items():
        if key == "grid":
            width = max((len(name) for row in value for name in row), default=0)
            for row in value:
                say(" ".join(name.ljust(width) for name in row).rstrip())
        elif isinstance(value, list) and key in ("sprites", "compositions", "animations"):
            for entry in value:
                details = {name: one for name, one in entry.items() if name != "name"}
                say(f"{key[:-1]} {entry['name']}: {_words(details)}")
        else:
            say(f"{key}: {_words(value)}")


def _words(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {_words(one)}" for key, one in value.items())
    if isinstance(value, list):
        return (" " if value and isinstance(value[0], list) else ",").join(map(_words, value))
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)
