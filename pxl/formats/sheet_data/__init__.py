"""The files that say where the frames of a sheet lie. Each format has a module with a `read` function."""

import re
from importlib import import_module
from pathlib import Path

from pxl import limits
from pxl.color.pixels import Size
from pxl.formats.files import decode, too_large, unreadable
from pxl.semantics.sheet import SheetData

# Other files have these suffixes too, such as a game's own JSON, or TypeScript. So each format has a
# signature to search for. The fields are the module that reads the format, its title, and its signature.
_FORMATS = {
    ".json": ("frame_json", "a sheet's JSON", rb'"frame"\s*:\s*\{\s*"[xywh]"'),
    ".atlas": ("libgdx", "a libGDX atlas", rb"[\r\n][ \t]*(xy|bounds)[ \t]*:"),
    ".tsx": ("tiled", "a Tiled tileset", rb"\A[\s\x80-\xff]*(<[?!][^>]*>\s*)*<tileset\s"),
    ".meta": ("unity", "Unity's settings for a texture", rb"\bTextureImporter:"),
}
SHEET_DATA_SUFFIXES = tuple(_FORMATS)
WITHOUT_IT = "or set frames_from = false for the image under [artwork]"  # Advice on how to do without such a file.
_LONGEST_CAUSE = 200


def read_sheet_data(content: bytes, path: Path, size: Size) -> list[SheetData]:
    """Return what the file says of each image that it describes. `size` is that of the image which is being read."""
    if path.suffix.lower() not in _FORMATS:
        return []
    module_name, title, signature = _FORMATS[path.suffix.lower()]
    if not content.strip():  # An export that failed may leave such a file.
        raise unreadable(path, f"this file is empty, so it cannot be read as {title}", f"export it again, {WITHOUT_IT}")
    if content.startswith(b"version https://git-lfs"):
        raise unreadable(path, "this is a Git LFS pointer, not the file itself", f"run git lfs pull, {WITHOUT_IT}")
    if not re.search(signature, content.replace(b"\0", b"")):  # UTF-16 has zeros between its letters.
        return []
    if len(content) > limits.SHEET_DATA_BYTES:
        raise too_large(path, limits.SHEET_DATA_BYTES)
    text = decode(content, path)
    reader = import_module(f"{__name__}.{module_name}")  # It is imported only now, as YAML and XML are slow to load.
    try:
        sheets: list[SheetData] = reader.read(text, path, size)
    except (ValueError, RecursionError) as error:
        cause = " ".join(str(error).split())[:_LONGEST_CAUSE]  # A parser's message may have several lines.
        raise unreadable(path, f"this cannot be read as {title}: {cause}", f"export it again, {WITHOUT_IT}") from None
    return sheets
