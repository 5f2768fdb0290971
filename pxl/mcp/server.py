"""The tools that an assistant can call. Each tool's docstring is sent to the assistant as its description."""

import json
import os
import sys
from base64 import b64encode
from collections.abc import Callable
from functools import cache, wraps
from importlib.resources import files
from inspect import cleandoc
from pathlib import Path
from threading import Lock
from typing import Annotated, Any, Literal

import msgspec
from mcp.server import MCPServer
from mcp.types import CallToolResult, ImageContent, TextContent, ToolAnnotations
from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema

from pxl.diagnostics import PxlError, counted, json_path, listed, quoted
from pxl.release import version
from pxl.services.check.checker import summary
from pxl.services.check.fixes import fix_findings
from pxl.services.edit import service as editing
from pxl.services.edit import strokes as painting
from pxl.services.edit.edits import Edit, read_edits
from pxl.services.edit.queries import token_rows
from pxl.services.folder import Folder, Seen
from pxl.services.importer import ImportOptions, import_paths
from pxl.services.report import Report
from pxl.services.requests import ImageOptions, Run, Selection, is_source, rule_names
from pxl.services.transform.examples import read_example
from pxl.services.transform.recolor import recolorings
from pxl.services.transform.resize import Method, Scaling
from pxl.services.transform.transformer import Change, TransformOptions, transform_paths

_MAX_CHARACTERS = 100_000  # More would crowd out all else that an assistant has read.
_MAX_LIST_ITEMS = 50
_MAX_FILES_LISTED = 500
_INSTRUCTIONS = (
    "Pixel art in one folder: images, and .pxl source that says what each colour is for. Paths count from that folder. "
    "Call `guide` before writing source. A tool that changes files answers with their findings and their picture, read "
    "back from the disk: look at it before you say that the work is done. `outputs` lists all that was written."
)
_NUMBER_COUNTS = {"points": 2, "flood": 2, "circle": 3, "rect": 4, "line": 4, "ellipse": 4}
_DRY_RUN = Run(dry_run=True)  # The services write nothing. Folder.commit checks each output's path and writes it.


def text_result(text: str, *, failed: bool = False) -> CallToolResult:
    valid_text = text.encode(errors="replace").decode()  # In a file's name, what is not valid UTF-8 becomes "?".
    return CallToolResult(content=[TextContent(text=valid_text)], is_error=failed)


def report_result(report: Report[Any], *, failed: bool | None = None, **extra_fields: Any) -> CallToolResult:
    """Return the report as the commands' JSON, with long lists shortened, and with its picture if it has one."""
    shown = report.data if isinstance(report.data, Seen) else Seen()  # An empty Seen has no picture and no sprites.
    data = extra_fields | report.as_json()
    if shown.sprites:
        data["sprites"] = shown.sprites
    for key, value in list(data.items()):
        if isinstance(value, list) and len(value) > _MAX_LIST_ITEMS:
            data[key] = value[:_MAX_LIST_ITEMS]
            data[f"{key}_left_out"] = len(value) - _MAX_LIST_ITEMS
    result = text_result(json.dumps(data, ensure_ascii=False), failed=report.failed if failed is None else failed)
    if shown.picture:
        result.content.append(ImageContent(data=b64encode(shown.picture).decode(), mime_type="image/png"))
    return result


class _Server(MCPServer):
    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        """Refuse unknown arguments. The SDK would ignore a misspelt one, and the tool would do the wrong thing."""
        schemas = {tool.name: tool.input_schema for tool in await self.list_tools()}
        if schema := schemas.get(name):
            unknown = sorted(arguments.keys() - schema["properties"].keys())
            if unknown:
                known = listed(schema["properties"], most=12) or "none"
                return text_result(f"{name} has no argument {listed(unknown)}; it takes {known}", failed=True)
        return await super().call_tool(name, arguments, context)


server = _Server("pxl", instructions=_INSTRUCTIONS, version=version(), log_level="WARNING")
_folder = cache(Folder)  # `_folder()` returns the one Folder. It is made late, after `serve` has changed directory.
_one_at_a_time = Lock()  # Tools run in threads, and a workspace is not thread-safe.
Tool = Callable[..., CallToolResult]


def _edit_schema() -> dict[str, Any]:
    """Return the JSON schema of an edit with each `$ref` written out, because not every assistant follows those."""
    definitions = msgspec.json.schema(Edit)["$defs"]

    def inline_reference(schema: dict[str, Any]) -> Any:
        return definitions[schema["$ref"].removeprefix("#/$defs/")] if "$ref" in schema else schema

    edit_schemas = [schema for schema in definitions.values() if "properties" in schema]  # The others are enums.
    # A round trip through JSON applies the hook to every nested object.
    return {"anyOf": json.loads(json.dumps(edit_schemas), object_hook=inline_reference)}


EditData = Annotated[dict[str, Any], WithJsonSchema(_edit_schema())]
Grid = Annotated[str | None, Field(description='Cuts a sheet into cells: "16x16" or "auto".')]
Sprite = Annotated[str | None, Field(description="The name of one sprite or animation in the file.")]
Output = Annotated[str | None, Field(description='A file, or a folder that ends in "/". By default beside the input.')]
Overwrite = Annotated[bool, Field(description="Whether a source or a hand-made file may be replaced.")]
Select = Annotated[list[str], Field(description='Optional rules to add: names, "recommended" or "all".')]


class Stroke(BaseModel):
    model_config = ConfigDict(extra="forbid")
    kind: Literal["points", "rect", "line", "flood", "circle", "ellipse"]
    numbers: list[Annotated[int, Field(ge=0, le=10_000)]] = Field(
        description="points, flood: [x,y]. rect: [x,y,w,h]. line: [x1,y1,x2,y2]. circle: [x,y,r]. ellipse: [x,y,rx,ry]."
    )
    token: str = Field(description='One of the palette, or "_" to erase.')


def serve(folder: Path) -> None:
    os.chdir(folder)
    if settings_file := _folder().outer_settings():
        print(f"{settings_file} lies outside this folder, so its settings do not apply", file=sys.stderr)
    server.run()


def _tool(*, writes: bool) -> Callable[[Tool], Tool]:
    """Return a decorator that registers a tool. Each call holds the lock, rereads files and answers with any error."""

    def register(tool: Tool) -> Tool:
        @wraps(tool)
        def guarded(**arguments: Any) -> CallToolResult:
            try:
                with _one_at_a_time:
                    _folder().workspace.refresh()
                    return tool(**arguments)
            except (PxlError, OSError) as error:
                return text_result(str(error), failed=True)

        hints = ToolAnnotations(read_only_hint=not writes, open_world_hint=False)
        server.add_tool(guarded, description=cleandoc(tool.__doc__ or ""), annotations=hints, structured_output=False)
        return tool

    return register


@server.resource("pxl://guide", name="guide", mime_type="text/markdown")
def _guide() -> str:
    """The language of .pxl files, in short."""
    return files("pxl.mcp").joinpath("guide.md").read_text("utf-8")


@_tool(writes=False)
def guide() -> CallToolResult:
    """The language of .pxl files, in short, with an example."""
    return text_result(_guide())


@_tool(writes=False)
def list_art(folder: str = ".") -> CallToolResult:
    """The source files and images below a folder."""
    paths = [json_path(path) for path in _folder().art(_folder().path(folder))]
    lines = paths[:_MAX_FILES_LISTED]
    if len(paths) > _MAX_FILES_LISTED:
        lines.append(f"... and {counted(len(paths) - _MAX_FILES_LISTED, 'more file')}: name a folder")
    return text_result("\n".join(lines) or "There is no art here.")


@_tool(writes=False)
def read(path: str, sprite: Sprite = None, grid: Grid = None) -> CallToolResult:
    """The text of a source file. With `sprite`, and for an image: which token is at each pixel, as rows of letters."""
    file = _folder().path(path)
    workspace = _folder().workspace
    if is_source(file) and sprite is None:
        text = workspace.files.text(file)
    else:
        text = token_rows(workspace, file, sprite, ImageOptions(grid))
    if len(text) > _MAX_CHARACTERS:
        raise PxlError(f"{quoted(path)} would take {len(text):,} characters", "choose a `sprite`, or use `show`")
    return text_result(text)


@_tool(writes=False)
def show(path: str, sprite: Sprite = None, roles: bool = False, grid: Grid = None) -> CallToolResult:
    """A picture of a source file, an image or a folder. `roles` adds tokens and roles, inferred for an image."""
    return report_result(_folder().look([_folder().path(path)], sprite, ImageOptions(grid), roles=roles))


@_tool(writes=False)
def check(path: str = ".", select: Select = [], grid: Grid = None) -> CallToolResult:  # noqa: B006
    """What is wrong in a file or a folder. Select "recommended" to find stray pixels and other slips in images."""
    report = _folder().check([_folder().path(path)], Selection(rule_names(select)), ImageOptions(grid))
    # Findings are this tool's normal answer, so it fails only if a file could not be read.
    is_unreadable = any(finding.rule == "unreadable_file" for finding in report.findings)
    return report_result(report, failed=is_unreadable, summary=summary(report))


@_tool(writes=True)
def fix(path: str, select: Select = ["recommended"], grid: Grid = None) -> CallToolResult:  # noqa: B006
    """Mend, in place, those findings of `check` that have a safe fix, such as a faint stray pixel."""
    folder = _folder()
    target = folder.path(path)
    selection = Selection(rule_names(select))
    images = ImageOptions(grid)
    report = fix_findings(folder.workspace, folder.check([target], selection, images).findings)
    fixed = [str(finding) for mended_file in report.data for finding in mended_file.findings]
    file_to_show = None if target.is_dir() else target  # With None, the files that were written are shown.
    result = folder.commit(report, subject=file_to_show, images=images, selection=selection)
    return report_result(result, fixed=fixed if result.outputs else [])


@_tool(writes=True)
def write(path: str, text: str, overwrite: Overwrite = False) -> CallToolResult:
    """Save .pxl source. Text that has errors is not saved, and the answer lists them."""
    folder = _folder()
    report = folder.source(folder.path(path), text)
    return report_result(folder.commit(report, overwrite=overwrite))


@_tool(writes=True)
def edit(path: str, edits: list[EditData], sprite: Sprite = None, grid: Grid = None) -> CallToolResult:
    """Correct what art means, in every file concerned, keeping comments. All the edits are made, or none.

    Only "color" changes pixels. An image is never changed: its corrections go into the label file beside it.
    """
    folder = _folder()
    file = folder.path(path)
    images = ImageOptions(grid)
    report = editing.edit(folder.workspace, file, read_edits(edits), sprite=sprite, options=images)
    return report_result(folder.commit(report, subject=file, sprite=sprite, images=images, roles=True))


@_tool(writes=True)
def draw(path: str, sprite: str, strokes: list[Stroke]) -> CallToolResult:
    """Paint on a sprite of a source file, each stroke over the last. (0, 0) is the top left."""
    folder = _folder()
    file = folder.path(path)
    for stroke in strokes:
        expected_count = _NUMBER_COUNTS[stroke.kind]
        if len(stroke.numbers) != expected_count:
            raise PxlError(f"{quoted(stroke.kind)} takes {expected_count} numbers, not {len(stroke.numbers)}")
    to_paint = [painting.Stroke(stroke.kind, stroke.numbers, stroke.token) for stroke in strokes]
    report = painting.draw(folder.workspace, file, sprite, to_paint)
    return report_result(folder.commit(report, subject=file, sprite=sprite))


@_tool(writes=True)
def import_image(
    path: str, output: Output = None, analyze: bool = True, grid: Grid = None, overwrite: Overwrite = False
) -> CallToolResult:
    """Turn an image into source that draws the same pixels. `analyze` infers parts and roles; `edit` corrects them."""
    folder = _folder()
    options = ImportOptions(ImageOptions(grid), folder.destination(output), analyze=analyze, as_map=True)
    report = import_paths(folder.workspace, [folder.path(path)], options, _DRY_RUN)
    return report_result(folder.commit(report, overwrite=overwrite, roles=analyze))


@_tool(writes=True)
def scale(
    path: str,
    by: Annotated[float | None, Field(description="A factor, such as 0.5.")] = None,
    to: Annotated[list[int] | None, Field(description="Or the width and height.", min_length=2, max_length=2)] = None,
    method: Method = "roles",
    output: Output = None,
    sprite: Sprite = None,
    grid: Grid = None,
    overwrite: Overwrite = False,
) -> CallToolResult:
    """Write a resized copy, with its outlines closed and its details kept. An `output` in .png renders source."""
    size = (to[0], to[1]) if to else None
    return _transform(path, [Scaling(by, size, method)], output, sprite, grid, overwrite)


@_tool(writes=True)
def recolor(
    path: str,
    colors: Annotated[dict[str, str], Field(description='By token, part or hex colour: {"hair": "#c33"}.')] = {},  # noqa: B006
    like: Annotated[tuple[str, str] | None, Field(description="Follow an example: a frame, and it recoloured.")] = None,
    to_palette: Annotated[str | None, Field(description='Use only the colours of a file, or of "@pico8".')] = None,
    output: Output = None,
    sprite: Sprite = None,
    grid: Grid = None,
    overwrite: Overwrite = False,
) -> CallToolResult:
    """Write a copy in other colours, in which shades follow their base. `show` with `roles` names the tokens."""
    if not colors and to_palette is None and not like:
        raise PxlError("give `colors`, `like` or `to_palette`")
    folder = _folder()
    example = None
    if like:
        before, after = like
        example = read_example(folder.workspace, folder.path(before), folder.path(after), ImageOptions(grid))
    assignments = [f"{name}={color}" for name, color in colors.items()]
    changes = recolorings(folder.workspace, assignments, hues=None, tokens=(), to_palette=to_palette, like=example)
    return _transform(path, list(changes), output, sprite, grid, overwrite)


def _transform(
    path: str, changes: list[Change], output: str | None, sprite: str | None, grid: str | None, overwrite: bool
) -> CallToolResult:
    folder = _folder()
    options = TransformOptions(ImageOptions(grid), folder.destination(output), sprite)
    report = transform_paths(folder.workspace, [folder.path(path)], changes, options, _DRY_RUN)
    return report_result(folder.commit(report, overwrite=overwrite))
