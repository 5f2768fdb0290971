"""The built-in palettes."""

from functools import cache
from importlib.resources import files

from pxl.diagnostics import PxlError, Source, did_you_mean, listed, quoted
from pxl.language.document import read_document
from pxl.semantics.palette import Palette


@cache
def builtin_names() -> list[str]:
    file_names = [file.name for file in files("pxl_palettes").iterdir()]
    return sorted(name.removesuffix(".pxl") for name in file_names if name.endswith(".pxl"))


@cache
def builtin_palette(name: str) -> Palette:
    """The palette of this name, with or without its "@"."""
    name = name.removeprefix("@")
    if name not in builtin_names():
        known = [f"@{builtin}" for builtin in builtin_names()]
        advice = did_you_mean(f"@{name}", known) or f"there are {listed(known)}"
        raise PxlError(f"there is no built-in palette {quoted('@' + name)}", advice, rule="missing_palette")
    text = files("pxl_palettes").joinpath(f"{name}.pxl").read_text("utf-8")
    return read_document(Source(f"@{name}", text)).palettes[name]
