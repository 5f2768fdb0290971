"""The files of one target, from the pixels of its sources."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from math import ceil, sqrt
from pathlib import Path, PurePosixPath

import numpy as np

from pxl.diagnostics import Finding, PxlError, Span, quoted
from pxl.formats.picture import Warn
from pxl.formats.images import encode_animation
from pxl.formats.atlas.aseprite import aseprite_files, pixi_files
from pxl.formats.atlas.generic import generic_files
from pxl.formats.atlas.godot import GodotOptions, godot_files
from pxl.formats.atlas.libgdx import libgdx_files
from pxl.formats.atlas.model import Atlas, File
from pxl.formats.atlas.packer import pack
from pxl.formats.atlas.unity import UnityOptions, unity_files
from pxl.formats.cells import cell_size, laid_out
from pxl.formats.files import about, check_distinct, safe_name
from pxl.formats.png import encode_png, enlarged
from pxl.semantics.metadata import Metadata
from pxl.services.atlas_parts import Part, joined
from pxl.services.build.targets import AtlasTarget, SheetTarget
from pxl.workspace.discovery import is_source
from pxl.semantics.drawing import Pixels


def atlas_files(
    target: AtlasTarget, parts: Mapping[str, Part], src: Path, span: Span, findings: list[Finding]
) -> Iterator[File]:
    """Each engine gets a folder with all that it needs, images included."""
    problems: list[Finding] = []
    by_path = {}
    for name, part in parts.items():
        with about(src / name):
            part = (
                part.renamed(partial(_with_path, PurePosixPath(name))) if target.names == "path" else part
            ).enlarged(target.scale)
        by_path[str(src / name)] = part
        if reason := next(filter(None, map(target.packing.misfit, part.sprites)), None):
            advice = f"raise max_size of the atlas {quoted(target.title)}" + _grid_advice(name)
            problems.append(Finding("limit_exceeded", Span.of_file(src / name), reason, advice))
    by_paths = "" if target.names == "path" else ', or set names = "path"'
    whole = joined(
        by_path, problems, f"rename one, or list it under exclude{by_paths} for the atlas {quoted(target.title)}"
    )
    findings += problems
    if problems:
        return
    if not whole.sprites:
        raise PxlError(f"the sources of the atlas {quoted(target.title)} hold no sprite")
    atlas = pack(target.name, whole.sprites, whole.clips, target.packing)

    def warn(message: str) -> None:
        findings.append(Finding("lost_promise", span, message, "raise max_size"))

    findings += (Finding("lost_promise", span, loss) for loss in atlas.losses())
    if "generic" in target.exports or not target.exports:
        yield from atlas.images()
    for export in target.exports:
        if export == "generic":
            yield from generic_files(atlas)
        else:
            for path, data in (*atlas.images(), *_engine_files(export, atlas, target, warn)):
                yield f"{export}/{path}", data


def _grid_advice(name: str) -> str:
    return "" if is_source(Path(name)) else ", or give a sheet its grid under [artwork]"


def _with_path(file: PurePosixPath, name: str) -> str:
    """What is named after its file, as all of an image and of its import is, does not get the stem twice."""
    has_stem = re.fullmatch(rf"{re.escape(file.stem)}([-.]\d+)?", name)
    return "/".join([*(file.parent if has_stem else file.with_suffix("")).parts, name])


def _engine_files(export: str, atlas: Atlas, target: AtlasTarget, warn: Warn) -> Iterator[File]:
    table = {key: value for key, value in target.exports[export].items() if key != "atlas_format"}
    if export == "godot":
        return godot_files(atlas, GodotOptions(**table))
    if export == "unity":
        options = UnityOptions(**table)
        # At every size, a sprite takes the same room in the scene.
        options = replace(options, pixels_per_unit=options.pixels_per_unit * target.size)
        return unity_files(atlas, options, target.project)
    if export == "pixi":
        return pixi_files(atlas, warn)
    return libgdx_files(atlas) if export == "libgdx" else aseprite_files(atlas, warn)


def sheet_files(target: SheetTarget, parts: Mapping[str, Part], src: Path, findings: list[Finding]) -> Iterator[File]:
    """Named after the animations, in the folders that their files are in."""
    check_distinct(
        (f"{_sheet_stem(name, clip.name)}.png", f"the animation {quoted(clip.name)} of {src / name}")
        for name, part in parts.items()
        for clip in part.clips
    )
    for name, part in parts.items():
        span = Span.of_file(src / name)

        def warn(message: str, span: Span = span) -> None:
            findings.append(Finding("lost_promise", span, message))

        with about(src / name):
            pixels = {sprite.name: sprite.pixels for sprite in part.enlarged(target.scale).sprites}
            for clip in part.clips:
                stem = _sheet_stem(name, clip.name)
                frames = [pixels[frame] for frame in clip.frames]
                metadata = Metadata(text=part.sprites[0].credit, pixel_ratio=part.sprites[0].pixel_ratio, repeat=clip.repeat)
                yield f"{stem}.png", encode_png(_sheet(frames, target.sheet_layout), metadata)
                if target.preview:
                    shown = (enlarged(frame, target.preview_scale) for frame in _of_one_size(frames))
                    yield f"{stem}.gif", encode_animation(zip(shown, clip.durations), ".gif", loop=clip.loop, warn=warn, metadata=metadata)


def _sheet_stem(file: str, animation: str) -> PurePosixPath:
    return PurePosixPath("animations", file.removeprefix("animations/")).with_name(safe_name(animation))


def _of_one_size(frames: list[Pixels]) -> Iterator[Pixels]:
    width, height = cell_size(frames)
    return (np.pad(one, ((0, height - one.shape[0]), (0, width - one.shape[1]), (0, 0))) for one in frames)


def _sheet(frames: list[Pixels], layout: str) -> Pixels:
    columns = {"horizontal": len(frames), "vertical": 1, "grid": ceil(sqrt(len(frames)))}[layout]
    return laid_out(frames, columns, 'try sheet_layout = "grid"')
