"""What the rules about a team's requirements are handed: an image file, and what `[artwork]` asks of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from pxl.color.pixels import Size
from pxl.diagnostics import Span
from pxl.rules.bitmap import Bitmap
from pxl.semantics.drawing import Drawing
from pxl.semantics.metadata import Metadata


@dataclass(frozen=True)
class Requirements:
    """Each field is a key of `[artwork]`. The defaults ask for nothing."""

    size: Sequence[Size] = ()
    multiple_of: Size = (1, 1)
    max_colors: int | None = None
    max_cell_colors: int | None = None
    max_tile_colors: int | None = None
    tile: Size = (8, 8)
    partial_alpha: bool = True
    indexed: bool = False
    frames: int | None = None
    required_tokens: Sequence[str] = ()
    seamless: str = ""
    credit: bool | str = False


@dataclass(frozen=True)
class Artwork:
    span: Span
    size: Size  # The size of the whole image.
    pictures: Sequence[Bitmap]  # The whole image, or each frame of an animated one.
    cells: Sequence[Bitmap]  # The filled cells of a sheet. For any other image, the same as `pictures`.
    drawings: Sequence[Drawing]  # Those cells with their tokens, if the image has a palette.
    frame_count: int  # The number of its frames, of its filled cells, or of the files in its sequence.
    first_frame: Span  # A fault of a whole numbered animation is reported on its first file.
    metadata: Metadata
