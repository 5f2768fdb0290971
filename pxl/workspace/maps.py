"""The artist's own maps, such as `hero_n.png`. A map lies beside its art, and is no art itself."""

from pathlib import Path

from pxl.formats.images import IMAGE_SUFFIXES
from pxl.workspace.discovery import ART_SUFFIXES
from pxl.workspace.sequences import Projects


def map_of(workspace: Projects, art: Path, ending: str) -> Path | None:
    """The image that has this ending after the art's name. One of the art's own format comes first."""
    suffixes = sorted(IMAGE_SUFFIXES, key=lambda suffix: suffix != art.suffix.lower())
    return next(iter(_existing(workspace, art, art.stem + ending, suffixes)), None)


def art_of(workspace: Projects, path: Path) -> list[Path]:
    """The files whose map this is. With no `walk.png` beside it, `walk_n.png` is art like any other."""
    config = workspace.config(path)
    found = []
    for table in config.get("companions", default={}).values():
        ending = table.get("suffix")
        if ending and path.stem.endswith(ending) and path.suffix.lower() in IMAGE_SUFFIXES:
            for art in _existing(workspace, path, path.stem.removesuffix(ending), list(ART_SUFFIXES)):
                is_taken = config.matches(art, table.get("sources", ["**"]))
                if is_taken and not config.matches(art, table.get("exclude", [])):
                    found.append(art)
    return found


def _existing(workspace: Projects, beside: Path, stem: str, suffixes: list[str]) -> list[Path]:
    paths = (beside.with_name(stem + suffix) for suffix in [*suffixes, *map(str.upper, suffixes)])
    return [path for path in paths if workspace.files.is_file(path)]
