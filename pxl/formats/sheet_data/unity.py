"""The `.meta` of a texture in Unity: its sprites, with their pivots and borders. Unity counts from the bottom left."""

import re
from pathlib import Path
from typing import Annotated, Any

import msgspec
import yaml
from msgspec import Meta, Struct, field

from pxl import limits
from pxl.color.pixels import Size
from pxl.formats.sheet_data.fields import Number
from pxl.geometry.mask import Box
from pxl.semantics.drawing import Borders
from pxl.semantics.sheet import PackedFrame, SheetData, pivot_point

_SINGLE, _MULTIPLE = 1, 2  # The values of spriteMode for a texture that is one sprite, and for a sheet.
# The pivot for each value of Unity's SpriteAlignment. The next value means that the sprite states its own pivot.
_PIVOTS = [(0.5, 0.5), (0, 1), (0.5, 1), (1, 1), (0, 0.5), (1, 0.5), (0, 0), (0.5, 0), (1, 0)]
_Alignment = Annotated[int, Meta(ge=0, le=len(_PIVOTS))]


class _Vector(Struct, frozen=True):
    x: Number = 0
    y: Number = 0
    z: Number = 0
    w: Number = 0


class _Rect(Struct):
    x: Number
    y: Number
    width: Number
    height: Number


class _Sprite(Struct):
    rect: _Rect
    alignment: _Alignment = 0
    pivot: _Vector = _Vector()
    border: _Vector = _Vector()


class _Sheet(Struct):
    sprites: list[_Sprite] = []


class _Importer(Struct, rename="camel"):
    sprite_mode: int = 0
    alignment: _Alignment = 0
    sprite_pivot: _Vector = _Vector()
    sprite_border: _Vector = _Vector()
    sprite_sheet: _Sheet = field(default_factory=_Sheet)


class _File(Struct):
    importer: _Importer = field(name="TextureImporter")


def read(text: str, path: Path, size: Size) -> list[SheetData]:
    text = re.sub(r"(?<=[ -])\.(?=[0-9])", "0.", text)  # Unity 4 and 5 write 0.5 as .5, which msgspec refuses.
    importer = msgspec.convert(_load(text), _File, strict=False).importer
    sprites = importer.sprite_sheet.sprites if importer.sprite_mode == _MULTIPLE else []
    has_pivot_or_borders = importer.alignment != 0 or importer.sprite_border != _Vector()  # 0 is the default, centred.
    if importer.sprite_mode == _SINGLE and has_pivot_or_borders:
        whole_image = _Rect(0, 0, *size)
        sprites = [_Sprite(whole_image, importer.alignment, importer.sprite_pivot, importer.sprite_border)]
    _, sheet_height = size
    frames = [_frame(sprite, sheet_height) for sprite in sprites]
    return [SheetData(path, image="", frames=frames)] if frames else []


def _load(text: str) -> Any:
    """Parse YAML, with every scalar as text. The nesting is checked first, as LibYAML would overflow its stack."""
    depth = 0
    try:
        for event in yaml.parse(text, yaml.CBaseLoader):
            if isinstance(event, yaml.CollectionStartEvent):
                depth += 1
            elif isinstance(event, yaml.CollectionEndEvent):
                depth -= 1
            if depth > limits.NESTING:
                raise ValueError(f"it is nested deeper than the limit of {limits.NESTING} levels")
        return yaml.load(text, yaml.CBaseLoader)
    except yaml.YAMLError as error:  # Its message calls the file "<unicode string>", which would puzzle the user.
        raise ValueError(str(error).replace('in "<unicode string>", ', "at ")) from None


def _frame(sprite: _Sprite, sheet_height: int) -> PackedFrame:
    rect, border = sprite.rect, sprite.border
    left, bottom = round(rect.x), sheet_height - round(rect.y)
    width, height = round(rect.width), round(rect.height)
    is_custom = sprite.alignment == len(_PIVOTS)
    x, y = (sprite.pivot.x, sprite.pivot.y) if is_custom else _PIVOTS[sprite.alignment]
    origin = pivot_point(x, 1 - y, (width, height))  # Unity's y is a share of the height, counted from the bottom.
    borders = Borders(left=round(border.x), bottom=round(border.y), right=round(border.z), top=round(border.w))
    cell = Box(left, bottom - height, left + width, bottom)
    return PackedFrame(cell, (width, height), origin=origin, borders=borders if any(borders) else None)
