"""The kinds of number in these files. msgspec refuses one that is out of range, and names its place."""

from typing import Annotated

from msgspec import Meta

from pxl import limits

Length = Annotated[int, Meta(ge=0, le=limits.COORDINATE)]
Position = Annotated[int, Meta(ge=-limits.COORDINATE, le=limits.COORDINATE)]
Number = Annotated[float, Meta(ge=-limits.COORDINATE, le=limits.COORDINATE)]
