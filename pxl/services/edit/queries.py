"""Asking which token is at which pixel: the work of `pxl mask`. The answers have the shape of Pixelsrc's JSON."""

from collections import Counter
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from pxl.diagnostics import PxlError, Remark, did_you_mean, listed, quoted, raise_first_error, xy
from pxl.geometry.mask import Box, Mask
from pxl.language.sprite_edits import ERASER
from pxl.language.values import token_name
from pxl.language.writer import source_text
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing
from pxl.services.report import Report
from pxl.workspace.discovery import is_source
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.loader import load
from pxl.workspace.workspace import Workspace

Answer = dict[str, Any]
_STEPS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}


class Query(NamedTuple):
    kind: Literal["list", "query", "bounds", "sample", "neighbors", "region", "count", "grid"] = "grid"
    token: str = ""
    numbers: tuple[int, ...] = ()


def ask(
    workspace: Workspace, path: Path, sprite: str, query: Query, options: ImageOptions | None = None
) -> Report[Answer]:
    """Answer a query about a picture as it is rendered."""
    report = Report[Answer]({})
    with report.catching(path):
        workspace.refresh()
        asset = load(workspace, path, options)
        raise_first_error(asset.findings)
        if query.kind == "list":
            report.data = _listing(workspace, asset)
        else:
            report.data = _answer(_chosen(asset, sprite), query)
    if report.data.get("clamped"):
        report.remarks.append(Remark("the region was cut to the canvas", "warning"))
    return report


def token_rows(workspace: Workspace, path: Path, sprite: str | None, options: ImageOptions) -> str:
    """Return the source text of a sprite, by default the first, written as rows of letters."""
    asset = load(workspace, path, options)
    raise_first_error(asset.findings)
    name = sprite or next((drawing.name for drawing in asset.drawings), "")
    return source_text([_chosen(asset, name)], [], as_map=True)


def _chosen(asset: Asset, name: str) -> Drawing:
    drawings = {drawing.name: drawing for drawing in asset.drawings}
    if name not in drawings:
        advice = did_you_mean(name, drawings) or f"there are {listed(drawings, most=20) or 'none'}"
        raise PxlError(f"there is no sprite {quoted(name)}", advice, rule="unknown_reference")
    return drawings[name]


def _braced(token: str) -> str:
    return "{" + token + "}"


def _answer(drawing: Drawing, query: Query) -> Answer:
    token_names = [token.name for token in drawing.tokens]
    name_by_index = np.array([*token_names, ERASER], object)  # An empty pixel has the index -1, so it gets ERASER.
    names = name_by_index[drawing.token_map]
    width, height = drawing.size
    if query.kind == "grid":
        return {"sprite": drawing.name, "width": width, "height": height, "grid": names.tolist()}
    if query.kind == "count":
        counts = Counter(names.ravel().tolist()).most_common()
        return {"tokens": {_braced(name): count for name, count in counts}, "total": width * height}
    if query.kind in ("query", "bounds"):
        token = token_name(query.token)
        mask = Mask.of(names == token)
        if query.kind == "query":
            return {"token": _braced(token), "count": len(mask), "coords": [list(point) for point in mask.points()]}
        bounds = [mask.box.left, mask.box.top, mask.box.width, mask.box.height] if mask else None
        return {"token": _braced(token), "bounds": bounds, "pixel_count": len(mask)}

    x, y, *size = query.numbers  # Only a "region" query has a size.
    canvas = Mask.filled(drawing.canvas)
    if (x, y) not in canvas:
        advice = "pixels count from (0, 0), at the top left"
        raise PxlError(f"{xy((x, y))} lies off the canvas of {width}x{height}", advice)
    if query.kind == "region":
        asked = Box(0, 0, *size).moved(x, y)
        box = asked & drawing.canvas
        grid = names[box.slices].tolist()
        return {"x": x, "y": y, "width": box.width, "height": box.height, "grid": grid, "clamped": box != asked}
    answer: Answer = {"x": x, "y": y, "token": _braced(names[y, x])}
    if query.kind == "neighbors":
        steps = {side: (dx, dy) for side, (dx, dy) in _STEPS.items() if (x + dx, y + dy) in canvas}
        answer["neighbors"] = {side: _braced(names[y + dy, x + dx]) for side, (dx, dy) in steps.items()}
    return answer


def _listing(workspace: Workspace, asset: Asset) -> Answer:
    """Describe each picture and animation. The fields about written objects are left out for an image."""
    nodes: dict[tuple[str, str], Any] = {}  # The written objects, by type and name.
    if is_source(asset.path):
        nodes = workspace.open_cached(asset.path).document.nodes
    sprites, compositions, animations = [], [], []
    for drawing in asset.drawings:
        entry: Answer = {"name": drawing.name, "size": list(drawing.size)}
        sprite = nodes.get(("sprite", drawing.name), {})
        composition = nodes.get(("composition", drawing.name))
        if composition and not sprite:
            compositions.append(entry | {"layer_count": len(composition.get("layers", ()))})
            continue
        is_variant = not sprite and ("variant", drawing.name) in nodes
        has_rows_of_tokens = drawing.flat is not None
        entry["format"] = "grid" if has_rows_of_tokens else "regions"
        if is_variant or "source" in sprite:  # It is made from another picture.
            entry["format"] = "source"
        if isinstance(sprite.get("palette"), str):
            entry["palette"] = sprite["palette"]
        if sprite.get("regions"):
            entry["region_count"] = len(sprite["regions"])
        sprites.append(entry)
    for animation in asset.animations:
        keyframes = nodes.get(("animation", animation.name), {}).get("keyframes")
        animations.append({
            "name": animation.name,
            "frame_count": len(keyframes or animation.frames),
            "duration_ms": sum(frame.duration for frame in animation.frames),
            "format": "keyframes" if keyframes else "frames",
        })  # fmt: skip
    return {"sprites": sprites, "compositions": compositions, "animations": animations}
