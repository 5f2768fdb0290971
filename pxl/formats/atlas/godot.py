"""Godot 4 text resources: an AtlasTexture for each sprite, and SpriteFrames and an AnimationLibrary for each atlas."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate

from pxl.diagnostics import PxlError, quoted
from pxl.formats.atlas.model import Atlas, Clip, File, Placed, Sprite, json_file, text_file
from pxl.formats.files import check_distinct, safe_name


@dataclass(frozen=True)
class GodotOptions:
    resource_path: str | None = None  # With none, a resource finds its image by a relative path.
    sprite_frames: bool = True
    animation_player: bool = True


def godot_files(atlas: Atlas, options: GodotOptions) -> Iterator[File]:
    def images(numbers: Iterable[int], up: str = "") -> list[str]:
        folder = options.resource_path.removesuffix("/") + "/" if options.resource_path else up
        paths = {number: _string(folder + atlas.pages[number].image) for number in sorted(set(numbers))}
        return [f'[ext_resource type="Texture2D" path={path} id="{number + 1}"]' for number, path in paths.items()]

    files = {name: f"{atlas.name}/{safe_name(name)}.tres" for name in atlas.frames}
    styles = {name: f"{atlas.name}/{safe_name(name)}.style.tres" for name in files if atlas.frames[name].sprite.borders}
    check_distinct((path, f"the sprite {quoted(name)}") for name, path in (*files.items(), *styles.items()))
    for name, placed in atlas.frames.items():
        blocks = images([placed.page], "../")
        yield _resource(files[name], "AtlasTexture", blocks, _texture(placed))
        if borders := placed.sprite.borders:
            lines = [f'texture = ExtResource("{placed.page + 1}")', f"region_rect = {_region(placed)}"]
            lines += [f"texture_margin_{side} = {width}.0" for side, width in borders._asdict().items()]
            yield _resource(styles[name], "StyleBoxTexture", blocks, "\n".join(lines))
    if not atlas.clips:
        return
    used = dict.fromkeys(name for clip in atlas.clips for name in clip.frames)
    ids = {name: f"AtlasTexture_{index}" for index, name in enumerate(used)}
    blocks = images(atlas.frames[name].page for name in used)
    blocks += [f'[sub_resource type="AtlasTexture" id="{ids[name]}"]\n{_texture(atlas.frames[name])}' for name in used]
    if options.sprite_frames:
        animations = ", ".join(_sprite_frames(clip, ids) for clip in atlas.playable)
        yield _resource(f"{atlas.name}_frames.tres", "SpriteFrames", blocks, f"animations = [{animations}]")
    if options.animation_player:
        # Once one animation moves the sprite to its origin, every other has to say where its own lies.
        has_origins = any(atlas.frames[name].sprite.origin for name in used)
        offsets = {name: _offset(atlas.frames[name].sprite) for name in used} if has_origins else {}
        blocks += [_animation(index, clip, ids, offsets) for index, clip in enumerate(atlas.playable)]
        yield _resource(f"{atlas.name}_animations.tres", "AnimationLibrary", blocks, _library(atlas.playable))


def godot_json_files(atlas: Atlas) -> Iterator[File]:
    """What Pixelsrc calls its Godot format. Godot itself does not read it."""
    for page in atlas.pages:
        sprites = [{"name": name, "region": placed.rectangle} for name, placed in page.frames.items()]
        texture = {"image": page.image, "size": dict(zip("wh", page.size)), "sprites": sprites}
        yield json_file(f"{page.name}.json", {"textures": [texture]})


def _string(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text).replace("\n", "\\n").replace("\r", "\\r") + '"'


def _resource(path: str, kind: str, blocks: list[str], body: str) -> File:
    header = f'[gd_resource type="{kind}" load_steps={len(blocks) + 1} format=3]'
    return text_file(path, ["\n\n".join([header, *blocks, f"[resource]\n{body}"])])


def _region(placed: Placed) -> str:
    return f"Rect2({placed.x}, {placed.y}, {placed.width}, {placed.height})"


def _texture(placed: Placed) -> str:
    sprite, lines = placed.sprite, [f'atlas = ExtResource("{placed.page + 1}")', f"region = {_region(placed)}"]
    if placed.is_trimmed:
        lost_width, lost_height = sprite.size[0] - placed.width, sprite.size[1] - placed.height
        lines.append(f"margin = Rect2({placed.left}, {placed.top}, {lost_width}, {lost_height})")
    if sprite.origin:  # A texture has no origin, so a script has to read it.
        lines.append(f"metadata/origin = Vector2({sprite.origin[0]}, {sprite.origin[1]})")
    if sprite.events:
        lines.append(f"metadata/events = PackedStringArray({', '.join(map(_string, sprite.events))})")
    return "\n".join(lines)


def _offset(sprite: Sprite) -> str:
    """What puts the origin of a centred Sprite2D at its position."""
    x, y = (side / 2 - at for side, at in zip(sprite.size, sprite.pivot))
    return f"Vector2({x:g}, {y:g})"


def _sprite_frames(clip: Clip, ids: dict[str, str]) -> str:
    """Godot counts a frame's duration in ticks of the animation's speed, and lengthens one of under 0.01 ticks."""
    tick = min(clip.durations)
    frames = ", ".join(
        f'{{\n"duration": {round(duration / tick, 6)},\n"texture": SubResource("{ids[name]}")\n}}'
        for name, duration in zip(clip.frames, clip.durations)
    )
    rest = f'"loop": {str(clip.loop).lower()},\n"name": &{_string(clip.name)},\n"speed": {round(1000 / tick, 6)}'
    return f'{{\n"frames": [{frames}],\n{rest}\n}}'


def _animation(index: int, clip: Clip, ids: dict[str, str], offsets: dict[str, str]) -> str:
    """It sets the texture of a node called Sprite2D in steps, and its offset if there are any."""
    *starts, length = (time / 1000 for time in accumulate(clip.durations, initial=0))
    tracks = [_track(0, "texture", starts, [f'SubResource("{ids[name]}")' for name in clip.frames])]
    if offsets:
        tracks.append(_track(1, "offset", starts, [offsets[name] for name in clip.frames]))
    return f"""[sub_resource type="Animation" id="Animation_{index}"]
resource_name = {_string(clip.name)}
length = {length}
loop_mode = {int(clip.loop)}
""" + "\n".join(tracks)


def _track(number: int, name: str, starts: list[float], values: list[str]) -> str:
    return f"""tracks/{number}/type = "value"
tracks/{number}/path = NodePath("Sprite2D:{name}")
tracks/{number}/interp = 0
tracks/{number}/keys = {{
"times": PackedFloat32Array({", ".join(map(str, starts))}),
"transitions": PackedFloat32Array({", ".join("1" for _ in starts)}),
"update": 1,
"values": [{", ".join(values)}]
}}"""


def _library(clips: list[Clip]) -> str:
    entries: dict[str, str] = {}
    owners: dict[str, str] = {}
    for index, clip in enumerate(clips):
        name = re.sub(r"[/:,\[]", "_", clip.name)  # A library refuses these.
        if name in owners:
            both = f"the animations {quoted(owners[name])} and {quoted(clip.name)}"
            raise PxlError(f"{both} would both be called {quoted(name)} in Godot", "rename one")
        owners[name] = clip.name
        entries[name] = f'&{_string(name)}: SubResource("Animation_{index}")'
    return "_data = {\n" + ",\n".join(entries.values()) + "\n}"
