"""Any replay as a Pixie v1 file, with the fields that its editor needs for undo."""

import base64
import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from pxl.color.pixels import Size, packed, size_of, unpacked
from pxl.color.rgba import to_hex
from pxl.diagnostics import PxlError
from pxl.replay.canvas import NOWHERE, Canvas, at_op, canvas_at
from pxl.replay.model import Edit, Replay, Resize
from pxl.replay.pixie.lzstring import compress
from pxl.semantics.drawing import Pixels

_PALETTE_COLORS = 32  # As many as the editor's own palette has.


def _size(size: Size) -> dict[str, int]:
    return {"width": size[0], "height": size[1]}


def _image(pixels: Pixels) -> dict[str, Any]:
    return {"data": compress(base64.b64encode(pixels.tobytes())), **_size(size_of(pixels))}


def _command(edit: Edit, canvas: Canvas) -> dict[str, Any] | None:
    if isinstance(edit, Resize):
        command = {"name": "Resize", "size": _size((edit.width, edit.height)), "sizePrevious": _size(canvas.size)}
        image = {} if edit.pixels is None else {"imageData": _image(edit.pixels)}
        before = _image(canvas.pixels)
        canvas.apply(edit)
        return command | image | {"imageDataPrevious": before}
    if (box := canvas.reach(edit)) is NOWHERE:
        return None
    before = _image(canvas.pixels[box.slices])
    canvas.apply(edit)
    after = _image(canvas.pixels[box.slices])
    return {"name": "PutImageData", "x": box.left, "y": box.top, "imageData": after, "imageDataPrevious": before}


def _palette(pixels: Pixels) -> list[str]:
    colors, counts = np.unique(packed(pixels)[pixels[..., 3] == 255], return_counts=True)
    return [to_hex(unpacked(color)) for color in colors[np.argsort(-counts, kind="stable")[:_PALETTE_COLORS]].tolist()]


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def pixie_text(replay: Replay) -> Iterator[str]:
    """The file, an op at a time."""
    yield f'{{"version":"1","palette":{_json(_palette(canvas_at(replay)))},"history":['
    canvas = Canvas(replay.start)
    for op in replay.ops():
        try:
            commands = [command for edit in op.edits if (command := _command(edit, canvas))]
        except PxlError as error:
            raise at_op(error, op.number, replay.name) from None
        yield "," * (op.number > 1) + _json(
            commands[0] if len(commands) == 1 else {"name": "Composite", "commands": commands}
        )
    yield f'],"initialState":{_json(_image(replay.start))}}}\n'
