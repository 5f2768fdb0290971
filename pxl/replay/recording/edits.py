"""Edits as they are stored: their shapes in one list, and their data one after another.

A shape is an edit's kind, place and size. The data is counted in words of four bytes, which hold one pixel each.
"""

from typing import Annotated, NamedTuple

import msgspec
import numpy as np

from pxl import limits
from pxl.color.pixels import clear_hidden_colors, size_of
from pxl.diagnostics import PxlError
from pxl.formats import zstd
from pxl.replay.canvas import dots_within
from pxl.replay.model import Dots, Edit, Put, Resize
from pxl.replay.recording.records import Block, Side, decoded, unpacked_exactly
from pxl.semantics.drawing import Pixels

_Extent = Annotated[int, msgspec.Meta(ge=0, le=limits.SPRITE_SIDE)]
_Place = Annotated[int, msgspec.Meta(ge=-limits.SPRITE_SIDE, le=limits.SPRITE_SIDE)]
_LEAST_WORK = 256  # Work is counted in pixels, but an edit of no pixels still takes time.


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
    image: tuple[_Extent, _Extent] | None  # The width and height of the pixels that replace the canvas, if any do.


Shape = PutShape | DotsShape | ResizeShape


def word_count(shape: Shape) -> int:
    """Return how many words of data the edit has."""
    if isinstance(shape, PutShape):
        return shape.width * shape.height
    if isinstance(shape, DotsShape):
        return 2 * shape.count  # A dot has a colour, and two coordinates of 16 bits.
    image_width, image_height = shape.image or (0, 0)
    return image_width * image_height


def work_of(shape: Shape) -> int:
    """Return roughly how many pixels playing the edit writes."""
    new_canvas_area = shape.width * shape.height if isinstance(shape, ResizeShape) else 0
    return max(_LEAST_WORK, word_count(shape) + new_canvas_area)


def encode_edit(edit: Edit) -> tuple[Shape, bytes]:
    """Return the edit's shape and data. Far off the canvas, a rectangle's place is clamped and dots are dropped."""
    side = limits.SPRITE_SIDE
    if isinstance(edit, Put):
        x = max(-side, min(int(edit.x), side))
        y = max(-side, min(int(edit.y), side))
        return PutShape(x, y, *size_of(edit.pixels)), edit.pixels.tobytes()
    if isinstance(edit, Dots):
        xs, ys, colors = dots_within(edit, side, side)
        places = np.concatenate([xs, ys]).astype("<u2")  # Each takes 16 bits, little-endian.
        return DotsShape(len(xs)), places.tobytes() + colors.tobytes()
    if edit.pixels is None:
        return ResizeShape(edit.width, edit.height, image=None), b""
    return ResizeShape(edit.width, edit.height, image=size_of(edit.pixels)), edit.pixels.tobytes()


class Unpacked(NamedTuple):
    """The ops of one block."""

    shapes: list[list[Shape]]
    starts: list[int]  # The index of each op's first word.
    words: Pixels  # One row of four bytes for each word.
    work: int

    @classmethod
    def of(cls, block: Block) -> "Unpacked":
        """Decompress and check a block. A PxlError gives only the cause, and the caller adds the place."""
        shapes = decoded(zstd.decompress(block.edits, limits.CHUNK_EDIT_BYTES), list[list[Shape]])
        if len(shapes) != block.count:
            raise PxlError(f"it holds {len(shapes):,} frames, not {block.count:,}")
        starts = []
        total_words = work = 0
        for op_shapes in shapes:
            starts.append(total_words)
            for shape in op_shapes:
                total_words += word_count(shape)
                work += work_of(shape)
        total_bytes = 4 * total_words
        if total_bytes > limits.CHUNK_PIXEL_BYTES:
            raise PxlError(f"its pixels would take more than {limits.CHUNK_PIXEL_BYTES >> 20} MiB")
        words = np.frombuffer(unpacked_exactly(block.pixels, total_bytes), np.uint8).reshape(-1, 4)
        return cls(shapes, starts, words, work)

    def edits(self, index: int) -> list[Edit]:
        """Return the edits of the block's op at `index`."""
        edits: list[Edit] = []
        start = self.starts[index]
        for shape in self.shapes[index]:
            end = start + word_count(shape)
            words = self.words[start:end].copy()
            start = end
            if isinstance(shape, PutShape):
                edits.append(Put(shape.x, shape.y, clear_hidden_colors(words).reshape(shape.height, shape.width, 4)))
            elif isinstance(shape, DotsShape):
                coordinate_words, color_words = words[: shape.count], words[shape.count :]
                # Each word holds two little-endian numbers of 16 bits. All the xs come first, and then all the ys.
                coordinates = coordinate_words.view("<u2").ravel().astype(np.int32)
                xs, ys = coordinates[: shape.count], coordinates[shape.count :]
                edits.append(Dots(xs, ys, clear_hidden_colors(color_words)))
            else:
                image_width, image_height = shape.image or (0, 0)
                image = clear_hidden_colors(words).reshape(image_height, image_width, 4) if shape.image else None
                edits.append(Resize(shape.width, shape.height, image))
        return edits
