"""Edits as they are stored: their shapes in one list, and their pixels one after another."""

from typing import Annotated, NamedTuple

import msgspec
import numpy as np

from pxl import limits
from pxl.color.pixels import cleared
from pxl.diagnostics import PxlError
from pxl.formats import zstd
from pxl.replay.model import Dots, Edit, Put, Resize
from pxl.replay.recording.records import Block, Side, decoded, unpacked_exactly
from pxl.semantics.drawing import Pixels

_Extent = Annotated[int, msgspec.Meta(ge=0, le=limits.SPRITE_SIDE)]
_Place = Annotated[int, msgspec.Meta(ge=-limits.SPRITE_SIDE, le=limits.SPRITE_SIDE)]
_LEAST_WORK = 256  # An edit of no pixels still takes time.


class _Shape(msgspec.Struct, array_like=True, gc=False):
    pass


class PutShape(_Shape, tag="put"):
    x: _Place
    y: _Place
    width: _Extent
    height: _Extent


class DotsShape(_Shape, tag="dots"):
    count: Annotated[int, msgspec.Meta(ge=0, le=limits.SPRITE_SIDE**2)]


class ResizeShape(_Shape, tag="resize"):
    width: Side
    height: Side
    image: tuple[_Extent, _Extent] | None


Shape = PutShape | DotsShape | ResizeShape


def cells_of(shape: Shape) -> int:
    """How many groups of four bytes it takes from the pixel data."""
    if isinstance(shape, PutShape):
        return shape.width * shape.height
    if isinstance(shape, DotsShape):
        return 2 * shape.count
    return shape.image[0] * shape.image[1] if shape.image else 0


def work_of(shape: Shape) -> int:
    return max(_LEAST_WORK, cells_of(shape) + (shape.width * shape.height if isinstance(shape, ResizeShape) else 0))


def stored(edit: Edit) -> tuple[Shape, bytes]:
    """What no canvas is large enough to show is moved nearer, or left out."""
    side = limits.SPRITE_SIDE
    if isinstance(edit, Put):
        x, y = (max(-side, min(int(place), side)) for place in (edit.x, edit.y))
        return PutShape(x, y, edit.pixels.shape[1], edit.pixels.shape[0]), edit.pixels.tobytes()
    if isinstance(edit, Dots):
        on = (edit.xs >= 0) & (edit.xs < side) & (edit.ys >= 0) & (edit.ys < side)
        places = np.concatenate([edit.xs[on], edit.ys[on]]).astype("<u2")
        return DotsShape(len(places) // 2), places.tobytes() + edit.colors[on].tobytes()
    if edit.pixels is None:
        return ResizeShape(edit.width, edit.height, None), b""
    return ResizeShape(edit.width, edit.height, (edit.pixels.shape[1], edit.pixels.shape[0])), edit.pixels.tobytes()


class Unpacked(NamedTuple):
    """The frames of one block."""

    shapes: list[list[Shape]]
    starts: list[int]  # Each frame's first cell.
    cells: Pixels  # One row of four bytes for each.
    work: int

    @classmethod
    def of(cls, block: Block) -> "Unpacked":
        """The error gives the cause alone."""
        shapes = decoded(zstd.decompress(block.edits, limits.CHUNK_EDIT_BYTES), list[list[Shape]])
        if len(shapes) != block.count:
            raise PxlError(f"it holds {len(shapes):,} frames, not {block.count:,}")
        starts, total, work = [], 0, 0
        for frame in shapes:
            starts.append(total)
            for shape in frame:
                total += cells_of(shape)
                work += work_of(shape)
        if 4 * total > limits.CHUNK_PIXEL_BYTES:
            raise PxlError(f"its pixels would take more than {limits.CHUNK_PIXEL_BYTES >> 20} MiB")
        cells = np.frombuffer(unpacked_exactly(block.pixels, 4 * total), np.uint8).reshape(-1, 4)
        return cls(shapes, starts, cells, work)

    def edits(self, index: int) -> list[Edit]:
        edits: list[Edit] = []
        start = self.starts[index]
        for shape in self.shapes[index]:
            cells = self.cells[start : (start := start + cells_of(shape))].copy()
            if isinstance(shape, PutShape):
                edits.append(Put(shape.x, shape.y, cleared(cells).reshape(shape.height, shape.width, 4)))
            elif isinstance(shape, DotsShape):
                xs, ys = cells[: shape.count].view("<u2").astype(np.int32).reshape(2, shape.count)
                edits.append(Dots(xs, ys, cleared(cells[shape.count :])))
            else:
                image = cleared(cells).reshape(shape.image[1], shape.image[0], 4) if shape.image else None
                edits.append(Resize(shape.width, shape.height, image))
        return edits
