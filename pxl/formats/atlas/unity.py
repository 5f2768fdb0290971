"""Unity: a texture's import settings with its sprites, animation clips, and the same rectangles as JSON.

Identifiers come from names, so a scene keeps its sprites when they move on the page.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from math import gcd
from typing import Any

from pxl import limits
from pxl.diagnostics import quoted
from pxl.formats.atlas.model import Atlas, Clip, File, Page, Placed, json_file, text_file
from pxl.formats.files import check_distinct, safe_name

_CUSTOM_PIVOT = 9  # With this alignment, Unity uses the sprite's own pivot.


@dataclass(frozen=True)
class UnityOptions:
    pixels_per_unit: float = 16
    filter_mode: str = "point"
    generate_meta: bool = True
    generate_anim: bool = True
    generate_json: bool = True


def unity_files(
    atlas: Atlas, options: UnityOptions, project: str = "", data_images: Iterable[str] = ()
) -> Iterator[File]:
    """Yield the files that the options ask for. `data_images` names the images that only shaders read."""
    if options.generate_meta:
        for image in data_images:  # Without settings, Unity would resize, compress and filter these.
            guid = _digest(f"{project}/{image}")
            settings = _texture_settings(guid, limits.IMAGE_SIDE, options, has_sprites=False)
            yield text_file(f"{image}.meta", [settings])
    guids = [_digest(f"{project}/{page.name}") for page in atlas.pages]
    for page, guid in zip(atlas.pages, guids):
        if options.generate_json:
            yield _page_json(page)
        if options.generate_meta:
            yield text_file(f"{page.image}.meta", _import_settings(page, guid, options))
    # A clip finds its sprites by the identifiers in the .meta file, so it is useless without that file.
    clips = atlas.playable if options.generate_anim and options.generate_meta else []
    paths = [f"{atlas.name}/{safe_name(clip.name)}.anim" for clip in clips]
    check_distinct((path, f"the animation {quoted(clip.name)}") for path, clip in zip(paths, clips))
    for path, clip in zip(paths, clips):
        references = [_sprite_reference(name, page_guid=guids[atlas.frames[name].page]) for name in clip.frames]
        yield text_file(path, _clip(clip, references))


def _sprite_reference(name: str, page_guid: str) -> str:
    return f"{{fileID: {_id(name)}, guid: {page_guid}, type: 3}}"


def _page_json(page: Page) -> File:
    sprites = []
    for name, placed in page.frames.items():
        events = {"events": placed.sprite.events} if placed.sprite.events else {}
        sprites.append({"name": name, **_geometry(placed, page), **events})
    width, height = page.size
    size = {"width": width, "height": height}
    return json_file(f"{page.name}.json", {"texture": page.image, "textureSize": size, "sprites": sprites})


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:32]


def _id(name: str) -> int:
    return int(_digest(name)[:15], 16) + 1  # Unity wants a 64-bit number, and takes 0 to mean no object.


def _string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _geometry(placed: Placed, page: Page) -> dict[str, Any]:
    """Return a sprite's rectangle, pivot and border. Unity counts y from the bottom, and a pivot in fractions."""
    _, page_height = page.size
    y = page_height - placed.y - placed.height
    pivot_x, pivot_y = placed.sprite.pivot
    geometry: dict[str, Any] = {
        "rect": {"x": placed.x, "y": y, "width": placed.width, "height": placed.height},
        "pivot": {"x": (pivot_x - placed.left) / placed.width, "y": 1 - (pivot_y - placed.top) / placed.height},
    }
    if borders := placed.sprite.borders:
        geometry["border"] = {"x": borders.left, "y": borders.bottom, "z": borders.right, "w": borders.top}
    return geometry


def _texture_settings(guid: str, side: int, options: UnityOptions, *, has_sprites: bool) -> str:
    """Return the start of a texture's .meta file. `side` is the texture's longer side."""
    # Unity shrinks a texture that exceeds maxTextureSize, which must be a power of two and is 2048 by default.
    max_size = max(2048, 2 ** (side - 1).bit_length())
    return f"""fileFormatVersion: 2
guid: {guid}
TextureImporter:
  serializedVersion: 12
  mipmaps:
    enableMipMap: 0
    sRGBTexture: {int(has_sprites)}
  maxTextureSize: {max_size}
  textureSettings:
    serializedVersion: 2
    filterMode: {int(has_sprites and options.filter_mode == "bilinear")}
    wrapU: 1
    wrapV: 1
    wrapW: 1
  nPOTScale: 0
  spriteMode: {2 if has_sprites else 0}
  spriteMeshType: 0
  spritePixelsToUnits: {options.pixels_per_unit:g}
  alphaUsage: 1
  alphaIsTransparency: {int(has_sprites)}
  textureType: {8 if has_sprites else 0}
  textureShape: 1
  platformSettings:
  - serializedVersion: 3
    buildTarget: DefaultTexturePlatform
    maxTextureSize: {max_size}
    textureFormat: -1
    textureCompression: 0"""


def _import_settings(page: Page, guid: str, options: UnityOptions) -> list[str]:
    head = _texture_settings(guid, max(page.size), options, has_sprites=True)
    head += "\n  spriteSheet:\n    serializedVersion: 2\n    sprites:"
    sprites = [_sprite(name, **_geometry(placed, page)) for name, placed in page.frames.items()]
    id_table = [f"      {_string(name)}: {_id(name)}" for name in page.frames]
    return [head, *sprites, "    nameFileIdTable:", *id_table]


def _sprite(name: str, rect: dict[str, int], pivot: dict[str, float], border: dict[str, int] | None = None) -> str:
    sides = ", ".join(f"{key}: {border[key] if border else 0}" for key in "xyzw")
    return f"""    - serializedVersion: 2
      name: {_string(name)}
      rect:
        serializedVersion: 2
        x: {rect["x"]}
        y: {rect["y"]}
        width: {rect["width"]}
        height: {rect["height"]}
      alignment: {_CUSTOM_PIVOT}
      pivot: {{x: {round(pivot["x"], 6)}, y: {round(pivot["y"], 6)}}}
      border: {{{sides}}}
      spriteID: {_digest(name)}
      internalID: {_id(name)}"""


def _clip(clip: Clip, frames: list[str]) -> list[str]:
    """Return the text of an AnimationClip. `frames` holds Unity's reference to the sprite of each frame."""
    sample_duration = gcd(*clip.durations)
    *starts, length = accumulate(clip.durations, initial=0)
    # Unity shows the last keyframe for one sample only, so a last frame that is longer gets a second keyframe.
    keyframes = dict(zip(starts, frames))
    keyframes[length - sample_duration] = frames[-1]
    curve = "\n".join(f"    - time: {time / 1000}\n      value: {frame}" for time, frame in keyframes.items())
    mapping = "\n".join(f"    - {frame}" for frame in keyframes.values())
    text = f"""%YAML 1.1
%TAG !u! tag:unity3d.com,2011:
--- !u!74 &7400000
AnimationClip:
  m_Name: {_string(safe_name(clip.name))}
  serializedVersion: 6
  m_Legacy: 0
  m_PPtrCurves:
  - curve:
{curve}
    attribute: m_Sprite
    path: ""
    classID: 212
    script: {{fileID: 0}}
  m_SampleRate: {round(1000 / sample_duration, 6)}
  m_ClipBindingConstant:
    genericBindings:
    - serializedVersion: 2
      path: 0
      attribute: 0
      script: {{fileID: 0}}
      typeID: 212
      customType: 23
      isPPtrCurve: 1
    pptrCurveMapping:
{mapping}
  m_AnimationClipSettings:
    serializedVersion: 2
    m_StartTime: 0
    m_StopTime: {length / 1000}
    m_LoopTime: {int(clip.loop)}"""
    return [text]
