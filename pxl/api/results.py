"""What the public functions return. Each shows only what is kept for good, and hides the type that does the work."""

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

    def __init__(self, _held: drawings.Drawing, _whole: Asset) -> None:
        self._held = _held
        self._alone = Asset(
            _whole.path, [_held], origins=_whole.origins, metadata=_whole.metadata, inputs=_whole.inputs
        )

    def __repr__(self) -> str:
        return repr(self._held)

    @property
    def name(self) -> str:
        return self._held.name

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self._held.size

    @property
    def origin(self) -> tuple[int, int] | None:
        return self._held.origin

    @property
    def boxes(self) -> Mapping[str, tuple[int, int, int, int]]:
        """Each as x, y, width and height."""
        return MappingProxyType(self._held.boxes)

    @property
    def tokens(self) -> tuple[Token, ...]:
        return self._held.tokens

    @property
    def relationships(self) -> tuple[Relationship, ...]:
        """Those that bear on what it draws."""
        return tuple(
            Relationship(subject=link.subject, type=link.type.value, target=link.target, holds=holds)
            for link, holds in verdicts(self._held)
        )

    @property
    def pixels(self) -> NDArray[np.uint8]:
        """RGBA, `[y, x, channel]`. Read-only."""
        return self._held.pixels

    @property
    def token_map(self) -> NDArray[np.int32]:
        """The index into `tokens` of what shows at `[y, x]`, or -1. Read-only."""
        return self._held.token_map

    def to_image(self) -> "Image":
        from PIL import Image

        return Image.fromarray(self.pixels)


class Art:
    """All that a file or an image holds: one sprite or many, with their animations or their sheet."""

    def __init__(self, _held: Asset) -> None:
        self._held = replace(_held, findings=(), remarks=())
        self._drawings = tuple(Drawing(drawing, _held) for drawing in _held.drawings)

    def __repr__(self) -> str:
        return f"<Art of {self._held.path}: {listed(drawing.name for drawing in self.drawings)}>"

    @property
    def drawings(self) -> tuple[Drawing, ...]:
        """The sprites, frames or cells, in order."""
        return self._drawings

    def to_image(self) -> "Image":
        """The picture or the whole sheet; of an animation or a source file, the first sprite."""
        from PIL import Image

        return Image.fromarray(still_image(with_sprites(self._held)))


@dataclass(frozen=True, kw_only=True)
class Finding:
    """Something wrong, where it is, and what to do about it. Lines and columns count from 1."""

    rule: str
    severity: Severity
    file: str
    line: int
    column: int
    end_line: int = 1
    end_column: int = 1  # Just after the place.
    message: str
    suggestion: str | None
    sprite: str | None
    pixels: tuple[tuple[int, int], ...]
    origin: tuple[int, int] = (0, 0)  # Where on a sheet `pixels` count from.

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}: {self.severity}[{self.rule}]: {self.message}"


def public(finding: diagnostics.Finding) -> Finding:
    values = {field.name: getattr(finding, field.name) for field in fields(Finding)}
    return replace(Finding(**values), pixels=finding.pixels_from_origin)


class PxlWarning(UserWarning):
    """A promise could not be kept, or the input has a fault that does not stop the work."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding)
        self.finding = finding
