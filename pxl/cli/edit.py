"""`pxl edit`, `pxl draw` and `pxl mask`."""

import re
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pxl.cli import options
from pxl.cli.findings import failing_in_json
from pxl.cli.help import names_in_typed_order
from pxl.cli.images import Images, reads_image_files
from pxl.cli.output import example, print_json, remark, same_width, say
from pxl.cli.reports import print_messages
from pxl.diagnostics import UsageError, checking, json_path, quoted

if TYPE_CHECKING:
    from pxl.services.report import Report
    from pxl.services.requests import Workspace

app = typer.Typer()

File = Annotated[Path, typer.Argument(metavar="FILE", parser=Path, show_default=False)]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Write nothing, and print the lines that would change.")]


# For each flag of `edit` that is written TOKEN=VALUE: the field of the edit that holds the value.
_VALUE_FIELDS = {"rename": "to", "role": "role", "color": "color", "parent": "parent", "merge": "into"}
_EDIT_FLAGS = ("piece", "paint", "relate", "unrelate", *_VALUE_FIELDS)
# How the value of each flag of `draw` is written.
_SHAPE_FORMS = {
    "set": "X,Y=TOKEN", "erase": "X,Y", "rect": "X,Y,W,H=TOKEN", "line": "X1,Y1,X2,Y2=TOKEN", "flood": "X,Y=TOKEN",
    "circle": "CX,CY,R=TOKEN", "ellipse": "CX,CY,RX,RY=TOKEN",
}  # fmt: skip
_QUERY_FORMS = {"sample": "X,Y", "neighbors": "X,Y", "region": "X,Y,W,H"}
Repeated = list[str] | None  # The values of a flag that may be given several times.


def _flag(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


def _shape_flag(name: str, help: str) -> Any:
    return typer.Option(f"--{name}", metavar=_SHAPE_FORMS[name], help=help)


def _numbers(text: str, form: str, flag: str) -> list[int]:
    """Parse numbers such as "3,4". `form`, such as "X,Y=PART", shows how many there must be."""
    numbers = text.split(",")
    are_whole = all(re.fullmatch(r"\s*[0-9]{1,6}\s*", number) for number in numbers)
    if not are_whole or text.count(",") != form.count(","):
        raise UsageError(f"write {form}, in whole numbers from 0, and not {quoted(text)}", flag)
    return list(map(int, numbers))


def _token(text: str) -> str:
    """Remove the quotes and braces that a name may have been copied with, as in "{skin}"."""
    return text.strip().strip("\"'").removeprefix("{").removesuffix("}")


def _split_at_equals(text: str, form: str, flag: str) -> tuple[str, str]:
    """Return what is before and after the "=". `form` and `flag` are for the error message."""
    left, _, right = text.partition("=")
    if not (_token(left) and _token(right)):
        raise UsageError(f"write {form}, and not {quoted(text)}", flag)
    return _token(left), _token(right)


def _edit_fields(name: str, text: str, extent: str, box: str | None) -> dict[str, Any]:
    """Parse the value `text` of the flag `name` into the fields of an edit. `extent` and `box` apply to --piece."""
    flag = f"--{name}"
    if name == "piece":
        point, part = _split_at_equals(text, "X,Y=PART", flag)
        box_numbers = _numbers(box, "X,Y,W,H", "--box") if box else None
        x, y = _numbers(point, "X,Y=PART", flag)
        return {"x": x, "y": y, "part": part, "extent": extent, "box": box_numbers}
    if name == "paint":
        places_text, part = _split_at_equals(text, "X,Y=PART", flag)
        places_text = re.sub(r"\s*,\s*", ",", places_text)  # Spaces separate the places, except beside a comma.
        places = []
        for place in places_text.split():
            form = "X,Y,W,H=PART" if place.count(",") > 1 else "X,Y=PART"
            places.append(_numbers(place, form, flag))
        return {"places": places, "part": part}
    if name in _VALUE_FIELDS:
        token, value = _split_at_equals(text, "TOKEN=VALUE", flag)
        removes_value = name in ("role", "parent") and value == "none"
        return {"token": token, _VALUE_FIELDS[name]: None if removes_value else value}
    # What is left is --relate, which needs all three words, and --unrelate, which needs only the token.
    words = list(map(_token, text.split(":")))
    fields = {field: word for field, word in zip(("token", "type", "target"), words) if word}
    required = {"token", "type", "target"} if name == "relate" else {"token"}
    if len(words) > 3 or not required.issubset(fields):
        raise UsageError(f"write TOKEN:TYPE:TARGET, as eye:contained-within:skin, and not {quoted(text)}", flag)
    return fields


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
    piece: Annotated[Repeated, _flag("X,Y=PART", "The piece at this pixel is that part, in every frame.")] = None,
    extent: Annotated[str, typer.Option(metavar="piece|token|ramp", help="How much --piece takes.")] = "piece",
    box: Annotated[
        str | None, typer.Option(metavar="X,Y,W,H", help="--piece takes all of its material in this box, and no more.")
    ] = None,
    paint: Annotated[
        Repeated, _flag("PLACES=PART", "These pixels are that part, in every frame: X,Y or X,Y,W,H, parted by spaces.")
    ] = None,
    rename: Annotated[Repeated, _flag("TOKEN=NAME", "Rename a token wherever it is named.")] = None,
    role: Annotated[Repeated, _flag("TOKEN=ROLE", "boundary, anchor, fill, shadow, highlight or none.")] = None,
    color: Annotated[Repeated, _flag("TOKEN=COLOR", "Give a token of a source another colour.")] = None,
    parent: Annotated[Repeated, _flag("TOKEN=BASE", "Make a token a shade of another, or of none.")] = None,
    relate: Annotated[Repeated, _flag("TOKEN:TYPE:TARGET", "Add a relationship.")] = None,
    unrelate: Annotated[Repeated, _flag("TOKEN[:TYPE[:TARGET]]", "Drop these relationships.")] = None,
    merge: Annotated[Repeated, _flag("TOKEN=OTHER", "Replace a token by another of its colour.")] = None,
    sprite: Annotated[
        str | None, typer.Option("--sprite", "-s", metavar="NAME", help="The sprite, frame or palette that is meant.")
    ] = None,
    dry_run: DryRun = False,
    json: options.JsonReport = False,
    *,
    images: Images,
) -> None:
    """Correct what the colours of a source or an image mean. Comments stay, and only --color changes pixels.

    Each flag may be repeated, and they apply in the order in which they are typed. An image is never changed:
    its corrections go into its label file, which is made if there is none.
    """
    from pxl.services.edit import service
    from pxl.services.edit.edits import read_edits

    has_piece_to_cut = bool(piece) and extent == "piece"
    if box and not has_piece_to_cut:
        raise UsageError("it needs a --piece to limit, and cannot be used with --extent", "--box")
    edits = []
    unread_texts = {name: iter(call.params[name] or ()) for name in _EDIT_FLAGS}
    for name in names_in_typed_order(call):
        if name in _EDIT_FLAGS:
            text = next(unread_texts[name])
            with checking(f"--{name}"):  # An error in the block is reported against this flag.
                edits += read_edits([{"op": name, **_edit_fields(name, text, extent, box)}])
    if not edits:
        raise UsageError("say what to change, as with --piece 7,2=hair or --rename orange=skin", "FILE")
    workspace = options.workspace()
    path, *other_frames = paths
    report = service.edit(workspace, path, edits, sprite=sprite, also=other_frames, options=images)
    _finish(workspace, report, dry_run=dry_run, json=json)


def _finish(workspace: "Workspace", report: "Report[Any]", *, dry_run: bool, json: bool, force: bool = False) -> None:
    """Write the edited files unless this is a dry run, print what has changed, and exit."""
    from pxl.services.edit.service import differences
    from pxl.services.writer import Writer

    diff_lines = differences(workspace, report.data.texts) if dry_run or json else {}
    if not dry_run:
        Writer(force=force).commit(report)
    if json:
        changed_pixels = [
            {"file": json_path(path), "sprite": name, "pixels": pixels.points()}
            for path, name, pixels in report.data.pixels
        ]
        diffs = {json_path(path): lines for path, lines in diff_lines.items()}
        print_json(report.as_json() | {"diffs": diffs, "changed": changed_pixels})
        raise typer.Exit(report.failed)
    print_messages(report)
    if dry_run:
        for line in chain.from_iterable(diff_lines.values()):
            print(same_width(line))
    else:
        for output in report.outputs:
            remark(f"Saved: {output.path}")
    if not (report.outputs or report.failed):
        say("No changes.")
    raise typer.Exit(report.failed)


@app.command(
    epilog=example("draw hero.pxl -s hero --set 5,7=eye --erase 0,0", "draw hero.pxl -s hero --flood 8,3=hair")
)
def draw(
    path: File,
    sprite: Annotated[str | None, typer.Option("--sprite", "-s", metavar="NAME", help="The sprite to draw on.")] = None,
    points: Annotated[Repeated, _shape_flag("set", "Paint a pixel.")] = None,
    erase: Annotated[Repeated, _shape_flag("erase", "Clear a pixel.")] = None,
    rect: Annotated[Repeated, _shape_flag("rect", "Paint a filled rectangle.")] = None,
    line: Annotated[Repeated, _shape_flag("line", "Paint a line.")] = None,
    flood: Annotated[Repeated, _shape_flag("flood", "Paint the area of one token around a pixel.")] = None,
    circle: Annotated[Repeated, _shape_flag("circle", "Paint a filled circle.")] = None,
    ellipse: Annotated[Repeated, _shape_flag("ellipse", "Paint a filled ellipse.")] = None,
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
    texts_by_flag = {
        "set": points, "erase": erase, "rect": rect, "line": line, "flood": flood, "circle": circle, "ellipse": ellipse,
    }  # fmt: skip
    for name, texts in texts_by_flag.items():
        form = _SHAPE_FORMS[name]
        kind: Any = "points" if name in ("set", "erase") else name
        for text in texts or ():
            # Erasing is painting with "_", the transparent token.
            place, token = (text, "_") if name == "erase" else _split_at_equals(text, form, f"--{name}")
            drawn.append(strokes.Stroke(kind, _numbers(place, form, f"--{name}"), token))
    workspace = options.workspace()
    with failing_in_json(json, path, outputs=[], remarks=[]):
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
    images: Images,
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
    asked = [name for name, value in given.items() if value not in (None, False)]
    kind: Any = asked[0] if asked else "grid"
    if kind in _QUERY_FORMS:
        numbers = _numbers(str(given[kind]), _QUERY_FORMS[kind], f"--{kind}")
        question = Query(kind, numbers=tuple(numbers))
    elif kind in ("query", "bounds"):
        question = Query(kind, token=_token(str(given[kind])))
    else:
        question = Query(kind)
    workspace = options.workspace()
    with failing_in_json(json, path, outputs=[], remarks=[]):
        if not (sprite or listing):
            sprite = sole_sprite(workspace, path, images)
        report = ask(workspace, path, sprite or "", question, images)
    print_messages(report)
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
                details = {name: detail for name, detail in entry.items() if name != "name"}
                say(f"{key.removesuffix('s')} {entry['name']}: {_as_text(details)}")
        else:
            say(f"{key}: {_as_text(value)}")


def _as_text(value: Any) -> str:
    """
    >>> _as_text({"pixels": [[1, 2], [3, 4]], "box": None})
    'pixels 1,2 3,4, box none'
    """
    if isinstance(value, dict):
        return ", ".join(f"{key} {_as_text(inner)}" for key, inner in value.items())
    if isinstance(value, list):
        is_nested = value and isinstance(value[0], list)
        separator = " " if is_nested else ","
        return separator.join(map(_as_text, value))
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)
