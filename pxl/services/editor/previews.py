"""Pictures of what is being typed: of one name, and of a whole file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pxl.color.rgba import to_hex
from pxl.diagnostics import Span, counted, has_error
from pxl.formats.cells import laid_out
from pxl.formats.emoji import emoji_text
from pxl.formats.png import data_url, thinned
from pxl.formats.role_sheet import BACKDROP
from pxl.geometry.mask import Mask
from pxl.labels.pointing import showing
from pxl.resolve.animations import animate
from pxl.semantics.drawing import Drawing, Pixels
from pxl.semantics.palette import Palette
from pxl.services.editor.names import ObjectUse, TokenUse
from pxl.workspace.loader import source_asset
from pxl.workspace.workspace import Workspace

_SIDE, _TEXT_SIDE = 160, 32  # Of a picture in a tooltip, in pixels and in characters.
_MOST_FRAMES, _MOST_COLORS, _MOST_TRIED = 8, 64, 20
_PREVIEW_PIXELS = 1 << 22  # In all that a preview shows, as it is sent again at each change.


class Tip(NamedTuple):
    title: str
    lines: Sequence[str] = ()
    pixels: Pixels | None = None


def tip(workspace: Workspace, use: TokenUse | ObjectUse) -> Tip:
    if isinstance(use, TokenUse):
        return _token_tip(workspace, use)
    module = use.target.module
    written = module.document.defined(use.group)[use.name]
    if use.group == "palette":
        return Tip(f"{use.name}: palette of {counted(len(written.colors), 'token')}", (), _swatches(written))
    if use.group == "picture" and (drawing := module.drawn(use.name).drawing):
        return Tip("{}: {}x{}".format(use.name, *drawing.size), (), drawing.pixels)
    if use.group == "animation" and (frames := animate(module, written, []).frames):
        title = f"{use.name}: {counted(len(frames), 'frame')}, {sum(frame.duration for frame in frames):,} ms"
        shown = [thinned(frame.drawing.pixels, _SIDE) for frame in frames[:_MOST_FRAMES]]
        return Tip(title, (), laid_out(shown, min(4, len(shown)), ""))
    return Tip(f"{use.name}: {use.group}")


def _token_tip(workspace: Workspace, use: TokenUse) -> Tip:
    """The picture is of a sprite that shows the token, with all else faded."""
    if not use.palette:
        return Tip(f"{use.name}: no palette here has this token")
    module, name = workspace.shared(use.owner.path), use.name
    tried = [use.owner.name] if use.owner.kind in ("sprite", "variant") else list(module.document.pictures)
    drawings = (module.drawn(one).drawing for one in tried[:_MOST_TRIED])
    own = (one for one in drawings if one and (len(tried) == 1 or one.palette.span == use.palette.span))
    drawing = next((one for one in own if name in one.drawn and name in one.palette.colors), None)
    palette = drawing.palette if drawing else use.palette
    title = " ".join([f"{name}:", to_hex(palette.colors[name]), palette.roles.get(name, "")]).rstrip()
    lines = [str(link) for link in palette.relationships if name in (link.subject, link.target)]
    if not drawing:
        return Tip(title, lines, np.array([[palette.colors[name]]], np.uint8))
    shows = showing(drawing, [name])
    faded = drawing.pixels.copy()
    faded[~shows, 3] //= 4
    return Tip(title, [*lines, f"{counted(int(shows.sum()), 'pixel')} in {drawing.name}"], faded)


def _swatches(palette: Palette) -> Pixels | None:
    cells = [np.array([[color]], np.uint8) for color in list(palette.colors.values())[:_MOST_COLORS]]
    return laid_out(cells, min(8, len(cells)), "") if cells else None


def tip_image(pixels: Pixels) -> str:
    """A data URL. It is enlarged here, as a tooltip would blur it, and laid on grey, to show in any theme."""
    pixels = thinned(pixels, _SIDE)
    zoom, share = min(24, _SIDE // max(pixels.shape[:2])), pixels[..., 3:] / 255
    shown = (pixels * share + np.array(BACKDROP) * (1 - share)).round().astype(np.uint8)
    shown[..., 3] = 255
    return data_url(shown.repeat(zoom, 0).repeat(zoom, 1))


def tip_text(pixels: Pixels) -> str:
    """For an editor in a terminal, where the empty margin would take too much room."""
    shows = Mask.of(pixels[..., 3] >= 128)
    return emoji_text(thinned(pixels[shows.box.slices], _TEXT_SIDE)) if shows else ""


def preview(workspace: Workspace, path: Path) -> dict[str, Any]:
    """Each picture and animation of a file, with its frames as data URLs."""
    asset, items, room = source_asset(workspace.shared(path)), [], _PREVIEW_PIXELS
    stills = [("picture", one.name, one.size, [(one.pixels, 0)]) for one in asset.drawings]
    played = [("animation", one.name, one.size, one.pictures()) for one in asset.animations if one.frames]
    lengths = [1] * len(stills) + [len(one.frames) for one in asset.animations if one.frames]
    for (kind, name, (width, height), frames), length in zip([*stills, *played], lengths):
        if (cost := width * height * length) <= room:
            room -= cost
            shown = [{"image": data_url(pixels), "duration": duration} for pixels, duration in frames]
            items.append({"kind": kind, "name": name, "width": width, "height": height, "frames": shown})
    return {"items": items, "leftOut": len(lengths) - len(items), "broken": has_error(asset.findings)}


def source_of(workspace: Workspace, path: Path, kind: str, name: str, x: int, y: int) -> Span | None:
    """Where a pixel of the preview is written: its region, its row of the map, or else its object."""
    module = workspace.shared(path)
    if not (written := module.document.defined("animation" if kind == "animation" else "picture").get(name)):
        return None
    drawing = module.drawn(name).drawing if kind == "picture" else None
    return (drawing and _pixel_span(drawing, x, y)) or written.span


def _pixel_span(drawing: Drawing, x: int, y: int) -> Span | None:
    if not (0 <= x < drawing.size[0] and 0 <= y < drawing.size[1]):
        return None
    if (index := int(drawing.region_map[y, x])) >= 0:
        span = drawing.regions[index].span
        return span if span.source.text else None
    return drawing.row_spans[y] if y < len(drawing.row_spans) else None
