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
    """A picture is read as it is rendered."""
    report = Report[Answer]({})
    try:
        workspace.refresh()
        asset = load(workspace, path, options)
        raise_first_error(asset.findings)
        if query.kind == "list":
            report.data = _listing(workspace, asset)
        else:
            report.data = _answer(_chosen(asset, sprite), query)
    except PxlError as error:
        return report.fail(error, path)
    if report.data.get("clamped"):
        report.remarks.append(Remark("the region was cut to the canvas", "warning"))
    return report


def token_rows(workspace: Workspace, path: Path, sprite: str | None, options: ImageOptions) -> str:
    """A sprite, by default the first, as source with a map."""
    asset = load(workspace, path, options)
    raise_first_error(asset.findings)
    name = sprite or next((drawing.name for drawing in asset.drawings), "")
    return source_text([_chosen(asset, name)], [], as_map=True)


def _chosen(asset: Asset, name: str) -> Drawing:
    drawings = {drawing.name: drawing for drawing in asset.drawings}
    if name not in drawings:
        advice = did_you_mean(name, drawings) or f"there are {listed(drawings, 20) or 'none'}"
        raise PxlError(f"there is no sprite {quoted(name)}", advice, rule="unknown_reference")
    return drawings[name]


def _braced(token: str) -> str:
    return f"{{{token}}}"


def _answer(drawing: Drawing, query: Query) -> Answer:
    names = np.array([*(token.name for token in drawing.tokens), ERASER], object)[drawing.token_map]
    width, height = drawing.size
    if query.kind in ("query", "bounds"):
        token = token_name(query.token)
        mask = Mask.of(names == token)
        if query.kind == "query":
            return {"token": _braced(token), "count": len(mask), "coords": [list(point) for point in mask.points()]}
        bounds = [mask.box.left, mask.box.top, mask.box.width, mask.box.height] if mask else None
        return {"token": _braced(token), "bounds": bounds, "pixel_count": len(mask)}
    if query.kind == "count":
        counts = Counter(names.ravel().tolist()).most_common()
        return {"tokens": {_braced(name): count for name, count in counts}, "total": width * height}
    if query.kind == "grid":
        return {"sprite": drawing.name, "width": width, "height": height, "grid": names.tolist()}
    (x, y, *size), canvas = query.numbers, Mask.filled(drawing.canvas)
    if (x, y) not in canvas:
        raise PxlError(
            f"{xy((x, y))} lies off the canvas of {width}x{height}", "pixels count from (0, 0), at the top left"
        )
    if query.kind == "region":
        box = (asked := Box(0, 0, *size).moved(x, y)) & drawing.canvas
        return {
            "x": x,
            "y": y,
            "width": box.width,
            "height": box.height,
            "grid": names[box.slices].tolist(),
            "clamped": box != asked,
        }
    answer: Answer = {"x": x, "y": y, "token": _braced(names[y, x])}
    if query.kind == "neighbors":
        steps = {side: (x + dx, y + dy) for side, (dx, dy) in _STEPS.items()}
        answer["neighbors"] = {side: _braced(names[at[1], at[0]]) for side, at in steps.items() if at in canvas}
    return answer


def _listing(workspace: Workspace, asset: Asset) -> Answer:
    nodes: dict[tuple[str, str], Any] = (
        workspace.open_cached(asset.path).document.nodes if is_source(asset.path) else {}
    )
    sprites, compositions, animations = [], [], []
    for drawing in asset.drawings:
        entry: Answer = {"name": drawing.name, "size": list(drawing.size)}
        node = nodes.get(("sprite", drawing.name), {})
        if not node and (composition := nodes.get(("composition", drawing.name))):
            compositions.append(entry | {"layer_count": len(composition.get("layers", ()))})
            continue
        is_derived = "source" in node or (not node and ("variant", drawing.name) in nodes)
        entry["format"] = "source" if is_derived else "regions" if drawing.flat is None else "grid"
        if isinstance(node.get("palette"), str):
            entry["palette"] = node["palette"]
        if node.get("regions"):
            entry["region_count"] = len(node["regions"])
        sprites.append(entry)
    for one in asset.animations:
        keys = nodes.get(("animation", one.name), {}).get("keyframes")
        animations.append({
            "name": one.name,
            "frame_count": len(keys or one.frames),
            "duration_ms": sum(frame.duration for frame in one.frames),
            "format": "keyframes" if keys else "frames",
        })  # fmt: skip
    return {"sprites": sprites, "compositions": compositions, "animations": animations}
