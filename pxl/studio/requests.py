"""What the page may send. Each request's fields are the arguments of the Session's method of that name."""

from typing import Annotated

from msgspec import Meta, Struct

from pxl.services.edit.edits import Edit as OneEdit
from pxl.services.edit.edits import NamePiece, PaintPart

_Several = Meta(min_length=1, max_length=1024)


class Plain(Struct, forbid_unknown_fields=True):
    pass


class Names(Plain):
    names: Annotated[list[str], Meta(max_length=100)]


class View(Plain):
    name: str


class OfView(View):
    version: str


class Pictures(OfView):
    drawings: Annotated[list[int], Meta(min_length=1)]
    size: Annotated[int, Meta(ge=0)] | None = None
    variant: str | None = None
    colors: dict[str, str] = {}


class Edit(OfView):
    drawing: int
    edits: Annotated[list[OneEdit], _Several]


class Preview(OfView):
    drawing: int
    edits: Annotated[list[NamePiece | PaintPart], _Several]


class Findings(OfView):
    keys: Annotated[list[str], _Several]


class Keep(OfView):
    variant: str
    colors: dict[str, str]
    based_on: str | None = None
    also: list[str] = []
    replace: bool = False


class Since(Plain):
    count: int


REQUESTS: dict[str, type[Plain]] = {
    "overview": Plain,
    "thumbnails": Names,
    "counts": Names,
    "view": View,
    "pictures": Pictures,
    "preview": Preview,
    "reach": Preview,
    "edit": Edit,
    "fix": Findings,
    "accept": Findings,
    "keep": Keep,
    "undo": Plain,
    "redo": Plain,
}
