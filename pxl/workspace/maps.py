"""The artist's own maps, such as the normal map `hero_n.png`. A map lies beside its art, and is not art itself."""

from collections.abc import Sequence
from pathlib import Path

from pxl.formats.images import IMAGE_SUFFIXES
from pxl.workspace.discovery import ART_SUFFIXES
from pxl.workspace.sequences import Projects


def map_of(workspace: Projects, art: Path, ending: str) -> Path | None:
    """Return the image whose name is the art's plus an ending such as "_n". The art's own format is preferred."""
    own_format_first = sorted(IMAGE_SUFFIXES, key=lambda suffix: suffix != art.suffix.lower())
    maps = _existing(workspace, art.parent, art.stem + ending, own_format_first)
    return maps[0] if maps else None


def art_with_map(workspace: Projects, path: Path) -> list[Path]:
    """Return the art that this image is a map of. With no `walk.png` beside it, `walk_n.png` is ordinary art."""
    config = workspace.config(path)
    found = []
    for companion in config.get("companions", default={}).values():
        ending = companion.get("suffix")  # This is the end of the stem, such as "_n", and not a file type.
        is_named_like_map = ending and path.stem.endswith(ending) and path.suffix.lower() in IMAGE_SUFFIXES
        if not is_named_like_map:
            continue
        sources, exclude = companion.get("sources", ["**"]), companion.get("exclude", [])
        candidates = _existing(workspace, path.parent, path.stem.removesuffix(ending), ART_SUFFIXES)
        found += [art for art in candidates if config.matches(art, sources) and not config.matches(art, exclude)]
    return found


def _existing(workspace: Projects, folder: Path, stem: str, suffixes: Sequence[str]) -> list[Path]:
    """Return the files that have this stem and one of the suffixes, in lower or upper case."""
    paths = (folder / (stem + suffix) for suffix in [*suffixes, *map(str.upper, suffixes)])
    return [path for path in paths if workspace.files.is_file(path)]
