"""Pictures of what is being typed: of one name, and of a whole file."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pxl.color.rgba import to_hex
from pxl.diagnostics import Span, counted, has_error
from pxl.formats.cells import sheet_of_cells
from pxl.formats.emoji import emoji_text
from pxl.formats.png import data_url, shrunk_to_fit
from pxl.formats.role_sheet import BACKDROP
from pxl.geometry.mask import Mask
from pxl.labels.pointing import showing
from pxl.resolve.animations import animate
from pxl.semantics.drawing import Drawing, Pixels
from pxl.semantics.palette import Palette
from pxl.services.editor.names import ObjectUse, TokenUse
from pxl.workspace.loader import source_asset
from pxl.workspace.workspace import Workspace

_SIDE = 160  # A tooltip's picture is at most this many pixels wide and high.
_TEXT_SIDE = 32  # A picture made of text is at most this many characters wide and high.
_MAX_ZOOM = 24
_MAX_FRAMES = 8
_FRAME_COLUMNS = 4
_MAX_COLORS = 64
_COLOR_COLUMNS = 8
_MAX_SPRITES_SEARCHED = 20
_PREVIEW_PIXELS = 1 << 22  # A preview shows at most this many pixels in all, as it is sent again after each change.


class Tip(NamedTuple):
    title: str
    lines: Sequence[str] = ()
    pixels: Pixels | None = None


def tip(workspace: Workspace, use: TokenUse | ObjectUse) -> Tip:
    """Return the tooltip for a token or an object."""
    if isinstance(use, TokenUse):
        return _token_tip(workspace, use)
    module = use.target.module
    definition = module.document.defined(use.group)[use.name]
    if use.group == "palette":
        return Tip(f"{use.name}: palette of {counted(len(definition.colors), 'token')}", pixels=_swatches(definition))
    if use.group == "picture":
        drawing = module.drawn(use.name).drawing
        if drawing:
            width, height = drawing.size
            return Tip(f"{use.name}: {width}x{height}", pixels=drawing.pixels)
    if use.group == "animation":
        frames = animate(module, definition, findings=[]).frames
        if frames:
            title = f"{use.name}: {counted(len(frames), 'frame')}, {sum(frame.duration for frame in frames):,} ms"
            pictures = [shrunk_to_fit(frame.drawing.pixels, _SIDE) for frame in frames[:_MAX_FRAMES]]
            return Tip(title, pixels=sheet_of_cells(pictures, min(_FRAME_COLUMNS, len(pictures)), advice=""))
    return Tip(f"{use.name}: {use.group}")


def _token_tip(workspace: Workspace, use: TokenUse) -> Tip:
    """Return a token's tooltip. Its picture is a sprite in which all other tokens are faded, or else the colour."""
    name = use.name
    if not use.palette:
        return Tip(f"{name}: no palette here has this token")
    drawing = _sprite_showing(workspace, use, use.palette)
    palette = drawing.palette if drawing else use.palette
    title = f"{name}: {to_hex(palette.colors[name])} {palette.roles.get(name, '')}".rstrip()
    lines = [str(link) for link in palette.relationships if name in (link.subject, link.target)]
    if not drawing:
        return Tip(title, lines, np.array([[palette.colors[name]]], np.uint8))
    has_token = showing(drawing, [name])
    faded = drawing.pixels.copy()
    faded[~has_token, 3] //= 4  # The other pixels keep a quarter of their alpha.
    return Tip(title, [*lines, f"{counted(int(has_token.sum()), 'pixel')} in {drawing.name}"], faded)


def _sprite_showing(workspace: Workspace, use: TokenUse, palette: Palette) -> Drawing | None:
    """Find a sprite that shows the token: the sprite that mentions it, or else one in that file with its palette."""
    module = workspace.open_cached(use.owner.path)
    names = [use.owner.name] if use.owner.kind in ("sprite", "variant") else list(module.document.pictures)
    for name in names[:_MAX_SPRITES_SEARCHED]:
        drawing = module.drawn(name).drawing
        if not drawing or use.name not in drawing.drawn or use.name not in drawing.palette.colors:
            continue
        has_same_palette = drawing.palette.span == palette.span
        is_only_candidate = len(names) == 1
        if has_same_palette or is_only_candidate:
            return drawing
    return None


def _swatches(palette: Palette) -> Pixels | None:
    cells = [np.array([[color]], np.uint8) for color in list(palette.colors.values())[:_MAX_COLORS]]
    return sheet_of_cells(cells, min(_COLOR_COLUMNS, len(cells)), advice="") if cells else None


def tip_image(pixels: Pixels) -> str:
    """Return a picture as a data URL. It is enlarged so that no editor blurs it, and put on grey to suit any theme."""
    pixels = shrunk_to_fit(pixels, _SIDE)
    zoom = min(_MAX_ZOOM, _SIDE // max(pixels.shape[:2]))
    alpha = pixels[..., 3:] / 255
    shown = (pixels * alpha + np.array(BACKDROP) * (1 - alpha)).round().astype(np.uint8)
    shown[..., 3] = 255
    return data_url(shown.repeat(zoom, axis=0).repeat(zoom, axis=1))


def tip_text(pixels: Pixels) -> str:
    """Return a picture as emoji, without its empty margin, for an editor in a terminal."""
    visible = Mask.of(pixels[..., 3] >= 128)  # These pixels are at least half opaque.
    return emoji_text(shrunk_to_fit(pixels[visible.box.slices], _TEXT_SIDE)) if visible else ""


def preview(workspace: Workspace, path: Path) -> dict[str, Any]:
    """Describe each picture and animation of a file, with its frames as data URLs, as far as the pixel budget goes."""
    asset = source_asset(workspace.open_cached(path))
    animations = [animation for animation in asset.animations if animation.frames]
    items = []
    budget = _PREVIEW_PIXELS
    for drawing in asset.drawings:
        pixel_count = math.prod(drawing.size)
        if pixel_count <= budget:
            budget -= pixel_count
            only_frame = drawing.pixels, 0  # A still picture has no duration.
            items.append(_preview_item("picture", drawing.name, drawing.size, [only_frame]))
    for animation in animations:
        pixel_count = math.prod(animation.size) * len(animation.frames)
        if pixel_count <= budget:
            budget -= pixel_count
            items.append(_preview_item("animation", animation.name, animation.size, animation.pictures()))
    left_out = len(asset.drawings) + len(animations) - len(items)
    return {"items": items, "leftOut": left_out, "broken": has_error(asset.findings)}


def _preview_item(kind: str, name: str, size: tuple[int, int], frames: Iterable[tuple[Pixels, int]]) -> dict[str, Any]:
    images = [{"image": data_url(pixels), "duration": duration} for pixels, duration in frames]
    width, height = size
    return {"kind": kind, "name": name, "width": width, "height": height, "frames": images}


def source_of(workspace: Workspace, path: Path, kind: str, name: str, x: int, y: int) -> Span | None:
    """Return the text that paints a pixel of the preview: its region, its row of the map, or else its whole object."""
    module = workspace.open_cached(path)
    group = "animation" if kind == "animation" else "picture"
    definition = module.document.defined(group).get(name)
    if not definition:
        return None
    whole_object: Span = definition.span
    if kind != "picture":  # A pixel is traced only in a still picture.
        return whole_object
    drawing = module.drawn(name).drawing
    pixel_span = _pixel_span(drawing, x, y) if drawing else None
    return pixel_span or whole_object


def _pixel_span(drawing: Drawing, x: int, y: int) -> Span | None:
    width, height = drawing.size
    if not (0 <= x < width and 0 <= y < height):
        return None
    index = int(drawing.region_map[y, x])  # This is -1 if no region paints the pixel.
    if index >= 0:
        span = drawing.regions[index].span
        return span if span.source.text else None  # A region that was not read from text has no place to show.
    return drawing.row_spans[y] if y < len(drawing.row_spans) else None
