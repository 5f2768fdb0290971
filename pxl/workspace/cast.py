"""The images of one request that show the same character, which are read together so that they share their tokens."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pxl.diagnostics import PxlError
from pxl.semantics.asset import Asset
from pxl.workspace.discovery import is_source
from pxl.workspace.image_assets import load_images, options_for, read_image
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.workspace import Workspace

_POSE_WORDS = "front back side left right up down north south east west idle stand walk run jump fall attack hit hurt"
_POSE = re.compile(rf"(?<![a-z])({_POSE_WORDS.replace(' ', '|')}|anim|frame|f)(?![a-z])|\d+$|[\W_]")
_TELLING_COLORS = 8  # With fewer in common, two characters of one game's palette can look alike.
_MOST_COLORS = 256
_MOST_PIXELS = 1 << 18  # A larger image is read alone.
_MOST_FILES = 256  # In one reading.


class Cast:
    """Finds the groups at once, and reads each when one of its files is first asked for."""

    def __init__(self, workspace: Workspace, paths: Sequence[Path], options: ImageOptions) -> None:
        self._workspace, self._options = workspace, options
        images = sorted({path for path in paths if not is_source(path)})
        self.groups = self._find_groups(images)
        self._groups = {path: group for group in self.groups for path in group}
        self._read: dict[Path, Asset] = {}  # Each waits here until it is asked for.

    def __contains__(self, path: Path) -> bool:
        return path in self._groups

    def group(self, path: Path) -> list[Path]:
        """The images of this one's character, which may be itself alone."""
        return self._groups.get(path, [path])

    def load(self, path: Path, **choices: Any) -> Asset:
        """One of a group. Its palette has only the tokens that it needs."""
        if path not in self._read:
            self._read |= load_together(self._workspace, self._groups[path], self._options, **choices)
        return self._read.pop(path)

    def _find_groups(self, paths: list[Path]) -> list[list[Path]]:
        if len(paths) < 2:
            return []
        from pxl.analysis.characters import Look, group_looks, look_of
        from pxl.analysis.mosaic import packed
        from pxl.color.quantizer import looks_like_pixel_art

        looks: dict[Path, Look] = {}
        for path in paths:
            with suppress(PxlError):  # It is told when the file's turn comes.
                options = options_for(self._workspace, path, self._options)
                image = None if options.palette else read_image(self._workspace, path, options, hints=False)
                if (
                    image
                    and looks_like_pixel_art(image.picture.frames[0])
                    and not image.evidence
                    and sum(frame.size for frame in image.frames) <= 4 * _MOST_PIXELS
                ):
                    look = look_of([packed(frame) for frame in image.frames], empty=0)
                    looks |= {path: look} if len(look) <= _MOST_COLORS else {}
        paths, subjects = list(looks), [(path.parent, _POSE.sub("", path.stem.lower())) for path in looks]

        def may_join(one: int, other: int) -> bool:
            common = looks[paths[one]].keys() & looks[paths[other]].keys()
            return subjects[one] == subjects[other] or len(common) >= _TELLING_COLORS

        groups: dict[int, list[Path]] = {}
        for path, first in zip(paths, group_looks(list(looks.values()), may_join)):
            groups.setdefault(first, []).append(path)
        return [group for group in groups.values() if 1 < len(group) <= _MOST_FILES]


def load_together(
    workspace: Workspace, group: Sequence[Path], options: ImageOptions, **choices: Any
) -> dict[Path, Asset]:
    return dict(zip(group, map(_with_own_palette, load_images(workspace, group, options, **choices))))


def _with_own_palette(asset: Asset) -> Asset:
    """Without the tokens that only other files draw."""

    shared = asset.drawings[0].palette
    used = {name for drawing in asset.drawings for name in drawing.drawn}
    used |= {link.target for link in shared.derivations if link.subject in used}
    colors = {name: color for name, color in shared.colors.items() if name in used}
    palette = replace(
        shared,
        name=asset.stem,
        colors=colors,
        roles={name: role for name, role in shared.roles.items() if name in used},
        relationships=[link for link in shared.relationships if {link.subject, link.target} <= used],
    )
    places = np.array([*(palette.indexes.get(name, -1) for name in shared.colors), -1], np.int32)
    drawings = {one: replace(one, palette=palette, flat=places[one.token_map]) for one in asset.drawings}
    animations = [
        replace(one, frames=[frame._replace(drawing=drawings[frame.drawing]) for frame in one.frames])
        for one in asset.animations
    ]
    return replace(asset, drawings=list(drawings.values()), animations=animations)
