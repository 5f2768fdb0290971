"""The edits, as plain data."""

from typing import Annotated, Any, Literal, NamedTuple, get_args

import msgspec

from pxl.diagnostics import Point, PxlError, listed
from pxl.geometry.mask import Mask
from pxl.semantics.palette import Match, Relation, Role

Extent = Literal["piece", "token", "ramp"]


class _Edit(msgspec.Struct, tag_field="op", frozen=True, forbid_unknown_fields=True):
    pass


class Rename(_Edit, tag="rename", frozen=True):
    """Give a token a name that is free."""

    token: str
    to: str


class SetRole(_Edit, tag="role", frozen=True):
    """Say what a token is for. Null takes its role away."""

    token: str
    role: Role | None


class SetColor(_Edit, tag="color", frozen=True):
    """Give a token of a source file another CSS colour."""

    token: str
    color: str


class SetParent(_Edit, tag="parent", frozen=True):
    """Make a token a shade of another. Null makes it a base."""

    token: str
    parent: str | None


class Relate(_Edit, tag="relate", frozen=True):
    """Add a relationship."""

    token: str
    type: Relation
    target: str
    match: Match = Match.SYMMETRIC
    optional: bool = False


class Unrelate(_Edit, tag="unrelate", frozen=True):
    """Drop a token's relationships: all of them, or those of this type or with this target."""

    token: str
    type: Relation | None = None
    target: str | None = None


class Merge(_Edit, tag="merge", frozen=True):
    """Replace a token by another of the same colour."""

    token: str
    into: str


class NamePiece(_Edit, tag="piece", frozen=True):
    """Say that the piece at (x, y) is this part, such as "hair", in every frame.

    `extent` widens that to its whole token or ramp. `box` (x, y, width, height) takes all of its ramp in that box.
    """

    x: int
    y: int
    part: str
    extent: Extent = "piece"
    box: tuple[int, int, int, int] | None = None

    @property
    def point(self) -> Point:
        return self.x, self.y


class PaintPart(_Edit, tag="paint", frozen=True):
    """Say that these pixels are this part, in every frame. Each place is [x, y] or [x, y, width, height]."""

    places: Annotated[list[Annotated[list[int], msgspec.Meta(min_length=2, max_length=4)]], msgspec.Meta(min_length=1)]
    part: str

    @property
    def point(self) -> Point:
        """The corner of the first place."""
        x, y, *_ = self.places[0]
        return x, y


class NameOutlined(NamedTuple):
    """Say that the pixels which the studio has outlined are this part. Exactly those change, whatever the part."""

    masks: list[Mask]  # One mask, or a piece and its mirror image, the left one first.
    part: str
    spreads: bool  # Whether the same pixels change in the other frames too.

    @property
    def point(self) -> Point:
        return self.masks[0].first_point


Pointing = NamePiece | PaintPart | NameOutlined
Edit = Rename | SetRole | SetColor | SetParent | Relate | Unrelate | Merge | NamePiece | PaintPart


def read_edits(data: Any) -> list[Edit]:
    """Convert a list of JSON objects to edits.

    >>> read_edits([{"op": "rename", "token": "orange", "to": "hair"}])
    [Rename(token='orange', to='hair')]
    """
    try:
        return msgspec.convert(data, list[Edit])
    except msgspec.ValidationError as error:
        choices_by_field: dict[str, Any] = {"role": Role, "type": Relation, "match": Match, "extent": get_args(Extent)}
        for field, choices in choices_by_field.items():
            if str(error).endswith(f".{field}`"):  # msgspec's message ends with the place, as in "at `$[0].role`".
                raise PxlError(f"the {field} must be one of {listed(choices)}") from None
        advice = 'write [{"op": "rename", "token": "a", "to": "b"}]'
        raise PxlError(f"cannot read these edits: {error}", advice) from None
