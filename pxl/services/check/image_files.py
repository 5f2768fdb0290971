"""An image as the rules on pixels see it: its frames or cells, each with the other frames of its animation."""

import os
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from itertools import chain, groupby, islice, pairwise, takewhile
from pathlib import Path

from pxl.analysis.sheets import grid_cells
from pxl.color.rgba import RGBA
from pxl.diagnostics import Finding, Point, PxlError, Span, xy
from pxl.formats.images import IMAGE_SUFFIXES
from pxl.geometry.mask import Box
from pxl.labels.labelling import packed_colors
from pxl.rules.bitmap import NEAREST, Bitmap, nearest
from pxl.rules.sketch import PIXELS_LISTED
from pxl.rules.view_color import has_near_colors
from pxl.semantics.palette import Role
from pxl.workspace.discovery import RealPaths
from pxl.workspace.files import Unsaved
from pxl.workspace.image_frames import ImageFrames, read_frames
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.image_reading import options_for
from pxl.workspace.label_files import LabelFile
from pxl.workspace.sequences import frame_number, numbered_groups
from pxl.workspace.workspace import Workspace

_NINE_PATCH_GUIDE: RGBA = (0, 0, 0, 255)  # The colour of the lines round a nine-patch image, such as "box.9.png".
_LARGEST_NUMBERED = 512  # Larger numbered files are pages of an atlas, or screens, and too large to keep.
_MOST_RECENT_FILES = 4 * NEAREST


class ImageFile:
    def __init__(self, path: Path, image: ImageFrames, declared: Sequence[RGBA] = ()) -> None:
        self.path = path
        self.image = image
        self.span = Span.of_file(path)
        self.declared = declared  # The colours that the image is meant to have.

    @cached_property
    def pictures(self) -> list[Bitmap]:
        """The whole image, or each frame of an animated one."""
        frames, stem = self.image.picture.frames, self.path.stem
        if len(frames) == 1:
            return [Bitmap(stem, frames[0], self.span, declared=self.declared)]
        return [
            Bitmap(f"{stem}-{index}", pixels, self.span, title=f"frame {index}", frame=index, declared=self.declared)
            for index, pixels in enumerate(frames)
        ]

    @cached_property
    def sprites(self) -> list[Bitmap]:
        """The filled cells of a sheet, or else the pictures. They are named as the file's drawings are."""
        layout, frames = self.image.layout, self.image.frames
        # A file that describes the sheet may trim or turn frames. They are checked as they lie on the sheet,
        # because that is where a fix is painted.
        if layout.stated:
            frames = [self.pictures[0].pixels[box.slices] for box in layout.cells]
        cells = []
        for index, (box, pixels) in enumerate(zip(layout.cells, frames)):
            name = layout.frame_name(self.path.stem, index)
            corner = (box.left, box.top)
            cells.append(Bitmap(name, pixels, self.span, corner, title=f"cell {index}", declared=self.declared))
        return cells or self.pictures

    @property
    def is_one_sprite(self) -> bool:
        return len(self.pictures) == 1 and not self.image.layout.cells

    def possible_animations(self) -> Iterator[list[Bitmap]]:
        """Yield the sprites in groups that may each be an animation: a sheet's rows, or a file's tags."""
        layout = self.image.layout
        # `layout.stated` is the file that describes a sheet. Aseprite's JSON makes all cells one unnamed animation.
        unnamed_clips = [clip for clip in layout.stated.clips if not clip.name] if layout.stated else []
        is_one_animation = bool(layout.grid and unnamed_clips)  # Cells that form no grid may be unrelated sprites.
        if layout.grid and not layout.stated:
            yield from self._rows(grid_cells(layout.grid, *layout.size))
        elif layout.cells and not is_one_animation:
            yield from ([cell] for cell in self.sprites)  # Nothing says which of these cells belong together.
        else:
            animation = unnamed_clips[0] if unnamed_clips else self.image.picture
            boundaries = {0, len(self.sprites)}
            for tag in animation.tags.values():
                boundaries |= {tag.start, tag.end + 1}
            yield from (self.sprites[start:end] for start, end in pairwise(sorted(boundaries)))

    def _rows(self, boxes: Sequence[Box]) -> Iterator[list[Bitmap]]:
        """Yield the cells of each row of a grid. A grid of one column counts as one row."""
        filled = {cell.origin: cell for cell in self.sprites}

        def cell_at(box: Box) -> Bitmap:
            corner = (box.left, box.top)
            return filled.get(corner) or replace(self.pictures[0].cut(box), title=f"the cell at {xy(corner)}")

        if len({box.left for box in boxes}) == 1:  # The grid has one column.
            rows = [list(boxes)]
        else:
            rows = [list(row) for _, row in groupby(boxes, lambda box: box.top)]
        for row in rows:
            # A row may end early, so a blank cell is a frame only between filled ones.
            columns = [column for column, box in enumerate(row) if (box.left, box.top) in filled]
            if columns:
                yield [cell_at(box) for box in row[min(columns) : max(columns) + 1]]

    def as_stored(self, finding: Finding) -> Finding:
        """Convert a finding's pixels and fix to those of the stored file, which may be enlarged or keyed."""
        scale, key = self.image.layout.pixel_size, self.image.layout.key
        if scale == 1 and not key:
            return finding
        width, height = self.image.stored_size

        def block(x: int, y: int) -> list[Point]:
            columns = range(x * scale, min(width, (x + 1) * scale))
            rows = range(y * scale, min(height, (y + 1) * scale))
            return [(column, row) for row in rows for column in columns]

        # In an enlarged image that was then cropped, the blocks may start anywhere, so no fix is safe.
        is_cropped = (width / scale, height / scale) != self.image.layout.size
        fix = None if is_cropped else finding.fix
        if fix:
            painted = []
            for x, y, color in fix.pixels:
                is_erased = color[3] == 0  # Its alpha is 0.
                stored_color = key if key and is_erased else color
                painted += [(column, row, stored_color) for column, row in block(x, y)]
            fix = fix._replace(pixels=tuple(painted))
        pixels = chain.from_iterable(block(*pixel) for pixel in finding.pixels)
        return replace(finding, pixels=tuple(islice(pixels, PIXELS_LISTED)), fix=fix)


class ImageReader:
    """Reads a batch of images, and keeps the last few, as each numbered file is compared with those beside it."""

    def __init__(self, workspace: Workspace, options: ImageOptions, paths_to: Mapping[str, list[Path]]) -> None:
        self.workspace = workspace
        self.options = options
        self._paths_to = paths_to  # For each real path, the paths that lead to it, directly or through a link.
        self._real_path = RealPaths()
        self._palette = cache(workspace.palette)
        self._names = cache(lambda folder: sorted(workspace.files.file_names(folder), key=str.casefold))
        self._sprites_of = lru_cache(2)(self._read_sprites)  # This keeps a swap and its original.
        self._frames_with_color = cache(self._count_frames)
        self._sequences: dict[Path, list[Path]] = {}
        self._recent: dict[Path, ImageFile | None] = {}  # None marks a file that cannot be a numbered frame.

    def read(self, path: Path, *, hints: bool = False) -> ImageFile:
        known = self._recent.get(path)
        if known and not hints:  # A kept file may have been read without hints.
            return known
        options = options_for(self.workspace, path, self.options)
        image = read_frames(path, self.workspace.files, options, hints=hints)
        file = ImageFile(path, image, self.declared_colors(path))
        may_be_frame = file.is_one_sprite and max(file.image.layout.size) <= _LARGEST_NUMBERED
        self._keep(path, file if may_be_frame else None)
        return file

    def read_version(self, path: Path, data: bytes) -> ImageFile:
        """Read `data` as another version of this file, with the file's settings."""
        options = options_for(self.workspace, path, self.options)
        return ImageFile(path, read_frames(path, Unsaved({path: data}, self.workspace.files), options, hints=False))

    def _read_sprites(self, label_file: LabelFile) -> list[Bitmap]:
        """Return the sprites of a label file's images. An unreadable image is skipped, and reported when checked."""
        sprites: list[Bitmap] = []
        for path in label_file.images:
            with suppress(PxlError):
                sprites += self.read(path).sprites
        return sprites

    def _count_frames(self, label_file: LabelFile) -> Counter[int]:
        return Counter(color for sprite in self._sprites_of(label_file) for color in sprite.color_counts)

    def add_character_facts(self, sprite: Bitmap, label_file: LabelFile) -> None:
        """Set the sprite's `frames_with_color`, and for a swap its `original`, from the character's label file."""
        labelled_colors = packed_colors(list(label_file.token_colors.values()))
        colors, _ = sprite.histogram
        # Counting the frames is slow, and the rule `view_color` needs the counts only if some colours are near.
        if has_near_colors(colors, labelled_colors):
            sprite.frames_with_color = self._frames_with_color(label_file)
        if not label_file.original:
            return
        frames = [frame for frame in self._sprites_of(label_file.original) if frame.size == sprite.size]

        def differences(frame: Bitmap) -> tuple[int, int]:
            """Compare silhouettes first and then colours, because a front and a back view may share a silhouette."""
            return int((frame.visible != sprite.visible).sum()), int((frame.colors != sprite.colors).sum())

        if frames:
            closest = min(frames, key=differences)
            [drawing] = label_file.labels.read([closest.pixels]).drawings()
            sprite.original = replace(drawing, name=closest.name)

    def sizes_of_nearby_images(self, path: Path) -> list[tuple[int, int]]:
        """Return the sizes of the images that come next to this one by name."""
        names = [name for name in self._names(path.parent) if name.lower().endswith(IMAGE_SUFFIXES)]
        sizes = []
        for index in nearest(names.index(path.name), len(names)):
            with suppress(PxlError):
                sizes.append(self.read(path.with_name(names[index])).pictures[0].size)
        return sizes

    def declared_colors(self, path: Path) -> list[RGBA]:
        """Return the colours that the image is meant to have. Each symbolic link to it may add a palette."""
        colors = [_NINE_PATCH_GUIDE] if path.name.lower().endswith(".9.png") else []
        real_path = self._real_path(path)
        aliases = {path, *self._paths_to.get(real_path, ())}
        if real_path != os.path.abspath(path):
            aliases.add(Path(real_path))
        for alias in sorted(aliases):
            options = options_for(self.workspace, alias, self.options)
            if options.palette:
                colors += self._palette(options.palette, options.palette_folder).colors.values()
            # The colours of anchors count too, because an eye's colour is often very near the outline's on purpose.
            label_file = self.workspace.label_files.naming(alias)
            if label_file:
                roles = label_file.labels.palette.roles
                colors += [color for token, color in label_file.token_colors.items() if roles.get(token) is Role.ANCHOR]
        return colors

    def _keep(self, path: Path, file: ImageFile | None) -> None:
        self._recent[path] = file
        if len(self._recent) > _MOST_RECENT_FILES:
            oldest = next(iter(self._recent))
            del self._recent[oldest]

    def sequence(self, path: Path) -> list[Path]:
        """Return all the numbered files of this file's sequence, or else the file alone."""
        numbered = frame_number(path)
        if numbered and path not in self._sequences:
            stem = numbered.stem.casefold()
            # The names are sorted, so those that begin with the stem lie together.
            names = self._names(path.parent)
            start = bisect_left(names, stem, key=str.casefold)
            alike = takewhile(lambda name: name.casefold().startswith(stem), names[start:])
            for group in numbered_groups(map(path.with_name, alike)):
                self._sequences |= dict.fromkeys(group, group)  # Each file of the group maps to the group.
        return self._sequences.get(path, [path])

    def nearby_frames(self, path: Path) -> list[Bitmap]:
        """Return the pictures of the nearest numbered files. An unreadable one is reported when it is checked."""
        paths = self.sequence(path)
        if len(paths) < 3:  # With only two files, there is no telling which is the damaged one.
            return []
        found = []
        for index in nearest(paths.index(path), len(paths)):
            neighbor = paths[index]
            if neighbor not in self._recent:
                try:
                    self.read(neighbor)  # This adds it to `_recent`.
                except PxlError:
                    self._keep(neighbor, None)
            file = self._recent[neighbor]
            if file:
                found.append(file.pictures[0])
        return found
