"""What the public functions return. Each class has a stable interface, and hides the internal type behind it."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from types import MappingProxyType
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from pxl import diagnostics
from pxl.diagnostics import Severity, listed
from pxl.semantics import drawing as drawings
from pxl.semantics.asset import Asset
from pxl.semantics.palette import Token
from pxl.services.describe.plain_data import verdicts
from pxl.services.export import still_image, with_sprites

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass(frozen=True, kw_only=True)
class Relationship:
    """How one token relates to another, and whether that holds in the drawing."""

    subject: str
    type: str  # "derives-from", "contained-within", "adjacent-to" or "paired-with".
    target: str
    holds: bool


class Drawing:
    """One sprite, frame or cell. It never changes. `load` and `Art.drawings` give them."""

    def __init__(self, _drawing: drawings.Drawing, _whole: Asset) -> None:
        self._drawing = _drawing
        self._asset = Asset(
            _whole.path, [_drawing], origins=_whole.origins, metadata=_whole.metadata, inputs=_whole.inputs
        )

    def __repr__(self) -> str:
        return repr(self._drawing)

    @property
    def name(self) -> str:
        return self._drawing.name

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self._drawing.size

    @property
    def origin(self) -> tuple[int, int] | None:
        return self._drawing.origin

    @property
    def boxes(self) -> Mapping[str, tuple[int, int, int, int]]:
        """Each as x, y, width and height."""
        return MappingProxyType(self._drawing.boxes)

    @property
    def tokens(self) -> tuple[Token, ...]:
        return self._drawing.tokens

    @property
    def relationships(self) -> tuple[Relationship, ...]:
        """The relationships between the tokens that this drawing shows."""
        return tuple(
            Relationship(subject=link.subject, type=link.type.value, target=link.target, holds=holds)
            for link, holds in verdicts(self._drawing)
        )

    @property
    def pixels(self) -> NDArray[np.uint8]:
        """RGBA, `[y, x, channel]`. Read-only."""
        return self._drawing.pixels

    @property
    def token_map(self) -> NDArray[np.int32]:
        """The index into `tokens` of what shows at `[y, x]`, or -1. Read-only."""
        return self._drawing.token_map

    def to_image(self) -> "Image":
        from PIL import Image

        return Image.fromarray(self.pixels)


class Art:
    """All that a file or an image holds: one sprite or many, with their animations or their sheet."""

    def __init__(self, _asset: Asset) -> None:
        self._asset = replace(_asset, findings=(), remarks=())
        self._drawings = tuple(Drawing(drawing, _asset) for drawing in _asset.drawings)

    def __repr__(self) -> str:
        return f"<Art of {self._asset.path}: {listed(drawing.name for drawing in self.drawings)}>"

    @property
    def drawings(self) -> tuple[Drawing, ...]:
        """The sprites, frames or cells, in order."""
        return self._drawings

    def to_image(self) -> "Image":
        """The picture or the whole sheet; of an animation or a source file, the first sprite."""
        from PIL import Image

        return Image.fromarray(still_image(with_sprites(self._asset)))


@dataclass(frozen=True, kw_only=True)
class Finding:
    """Something wrong, where it is, and what to do about it. Lines and columns count from 1."""

    rule: str
    severity: Severity
    file: str
    line: int
    column: int
    end_line: int = 1
    end_column: int = 1  # The first column after the faulty text.
    message: str
    suggestion: str | None
    sprite: str | None
    pixels: tuple[tuple[int, int], ...]
    origin: tuple[int, int] = (0, 0)  # On a sheet, the top left corner of the cell. `pixels` are relative to it.

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}: {self.severity}[{self.rule}]: {self.message}"


def public_finding(finding: diagnostics.Finding) -> Finding:
    """Convert an internal finding. On a sheet, its pixels become relative to the corner of their cell."""
    values = {field.name: getattr(finding, field.name) for field in fields(Finding)}
    return replace(Finding(**values), pixels=finding.pixels_from_origin)


class PxlWarning(UserWarning):
    """A promise could not be kept, or the input has a fault that does not stop the work."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding)
        self.finding = finding
