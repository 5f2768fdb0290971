"""What a file stores besides its pixels."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from pxl.color.pixels import Pixels
from pxl.color.rgba import RGBA, TRANSPARENT

XMP = "XML:com.adobe.xmp"
_XMP_CREDIT = ("creator", "rights", "license", "attributionName", "Credit", "UsageTerms", "WebStatement")
_CREDIT = re.compile(r"author|artist|creator|copyright|licen[cs]e|credit|attribution|source|rights|disclaimer", re.I)
_STOCK_KEY = re.compile(r"Software|Creation Time|date:.*")
_STOCK_COMMENT = re.compile(r"\W*(created|made|edited|optimi[sz]ed|resized|cropped) (with|using)\b", re.I)


class LayerChoice(NamedTuple):
    """Layers and groups of an Aseprite file, each by its name or as `group/layer`."""

    only: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()


AS_SAVED = LayerChoice()


@dataclass(frozen=True, eq=False)
class Metadata:
    format: str = ""  # The format's name in the table of formats.
    mode: str = "RGBA"  # As Pillow names them: RGBA, RGB, LA, L, or P for indexed.
    depth: int = 8  # Bits in a channel, or in an index.
    palette: Sequence[RGBA] = ()  # In the file's order, with unused entries and the colour under alpha 0.
    master: Sequence[RGBA] = ()  # The palette that its colours were mapped onto, if they were.
    indexes: Sequence[Pixels] = ()  # Each frame as indexes into `palette`, if those are known.
    key: tuple[int, ...] | None = None  # The samples that stand for transparent, in a mode with no alpha.
    text: Mapping[str, str] = field(default_factory=dict)  # By PNG's keywords, such as Author and Copyright.
    pixel_ratio: tuple[int, int] = (1, 1)  # A pixel's width to its height.
    repeat: int = 1  # How often it plays, if it does not loop.
    backing: RGBA | None = TRANSPARENT  # The colour under alpha 0. None where the art's own colours are bled there.
    chunks: Sequence[tuple[bytes, bytes]] = ()  # Copied as they are into a new file of the same format.
    format_only: Sequence[str] = ()  # Descriptions of what those chunks hold, which other formats lose.
    is_described: bool = False  # Whether a file beside the image keeps its origins, boxes and borders.
    unread: Sequence[str] = ()  # Content that pxl does not read. Only repainting the file keeps it.
    file_bytes: bytes = field(default=b"", repr=False)  # The whole file. Dropped as soon as a pixel is moved.
    layers: Sequence[str] = ()  # The names of the layers that were flattened.
    layer_choice: LayerChoice = AS_SAVED  # How those layers were chosen.
    events: Sequence[Sequence[str]] = ()  # The user data of each frame's cels.
    files: Sequence["Metadata"] = ()  # For a sequence of numbered files, the metadata of each file.

    def reshaped(self, quarter_turns: int = 0) -> "Metadata":
        """Return the metadata for pixels that were scaled, or turned clockwise."""
        return replace(
            self,
            indexes=[np.rot90(indexes, -quarter_turns) for indexes in self.indexes],
            pixel_ratio=self.pixel_ratio[::-1] if quarter_turns % 2 else self.pixel_ratio,
            file_bytes=b"",
            files=[file.reshaped(quarter_turns) for file in self.files],
        )

    @property
    def plain_text(self) -> dict[str, str]:
        """The text entries, with any XMP replaced by the credit that it holds."""
        text = {key: value for key, value in self.text.items() if key != XMP}
        credit = _xmp_credit(self.text[XMP]) if XMP in self.text else ""
        if credit:
            text["Credit"] = f"{text['Credit']}\n{credit}" if "Credit" in text else credit
        return text

    @property
    def credit(self) -> dict[str, str]:
        """The text that may say who made it and on what terms, without the notes that programs add."""
        return {key: value for key, value in self.plain_text.items() if value.strip() and _is_credit(key, value)}

    @property
    def notes(self) -> list[str]:
        """The keys of the text entries, except for credit, the comment, and the program's name and dates."""
        known_keys = {"Comment", *self.credit}
        return [key for key in self.text if key not in known_keys and not _STOCK_KEY.fullmatch(key)]

    def as_comment(self) -> str:
        """Join the text entries, for a format that can store only one comment."""
        return "\n".join(value if key == "Comment" else f"{key}: {value}" for key, value in self.plain_text.items())


def _is_credit(key: str, value: str) -> bool:
    if key == "Comment":
        return not _STOCK_COMMENT.match(value)
    return bool(_CREDIT.search(key))


def _is_credit_property(name: str) -> bool:
    return name.split("}")[-1] in _XMP_CREDIT  # ElementTree writes a name as "{namespace}name".


def _xmp_credit(xmp: str) -> str:
    """Return the authors and licence terms in an XMP document, each on a line."""
    from xml.etree import ElementTree

    try:
        root = ElementTree.fromstring(xmp.strip("\0 \r\n"))
    except (ElementTree.ParseError, ValueError):
        return ""
    found = []
    for element in root.iter():  # A property is an element, or an attribute of one.
        if _is_credit_property(element.tag):
            found += [*element.itertext(), *element.attrib.values()]
        found += [value for name, value in element.attrib.items() if _is_credit_property(name)]
    distinct_lines = dict.fromkeys(text.strip() for text in found if text.strip())
    return "\n".join(distinct_lines)
