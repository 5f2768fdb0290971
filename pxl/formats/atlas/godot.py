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
    resource_path: str | None = None  # Without this, a resource refers to its image by a relative path.
    sprite_frames: bool = True
    animation_player: bool = True


def godot_files(atlas: Atlas, options: GodotOptions) -> Iterator[File]:
    yield from _sprite_files(atlas, options)
    if atlas.clips:
        yield from _animation_files(atlas, options)


def _page_references(atlas: Atlas, page_numbers: Iterable[int], options: GodotOptions, to_pages: str = "") -> list[str]:
    """Return a line that refers to each page's image. `to_pages` is the images' folder, relative to the resource."""
    folder = options.resource_path.removesuffix("/") + "/" if options.resource_path else to_pages
    paths = {number: _string(folder + atlas.pages[number].image) for number in sorted(set(page_numbers))}
    return [f'[ext_resource type="Texture2D" path={path} id="{number + 1}"]' for number, path in paths.items()]


def _sprite_files(atlas: Atlas, options: GodotOptions) -> Iterator[File]:
    """Yield an AtlasTexture for each sprite, and also a StyleBoxTexture for each sprite that has borders."""
    paths = {name: f"{atlas.name}/{safe_name(name)}.tres" for name in atlas.frames}
    bordered = [name for name, placed in atlas.frames.items() if placed.sprite.borders]
    style_paths = {name: f"{atlas.name}/{safe_name(name)}.style.tres" for name in bordered}
    all_paths = [*paths.items(), *style_paths.items()]
    check_distinct((path, f"the sprite {quoted(name)}") for name, path in all_paths)  # This raises if two paths clash.
    for name, placed in atlas.frames.items():
        blocks = _page_references(atlas, [placed.page], options, to_pages="../")
        yield _resource(paths[name], "AtlasTexture", blocks, _texture(placed))
        if borders := placed.sprite.borders:
            lines = [f'texture = ExtResource("{placed.page + 1}")', f"region_rect = {_region(placed)}"]
            lines += [f"texture_margin_{side} = {width}.0" for side, width in borders._asdict().items()]
            yield _resource(style_paths[name], "StyleBoxTexture", blocks, "\n".join(lines))


def _animation_files(atlas: Atlas, options: GodotOptions) -> Iterator[File]:
    """Yield the atlas's animations as SpriteFrames and as an AnimationLibrary, as far as the options ask for them."""
    used = {name: atlas.frames[name] for clip in atlas.clips for name in clip.frames}
    ids = {name: f"AtlasTexture_{index}" for index, name in enumerate(used)}
    blocks = _page_references(atlas, (placed.page for placed in used.values()), options)
    blocks += [f'[sub_resource type="AtlasTexture" id="{ids[name]}"]\n{_texture(used[name])}' for name in used]
    if options.sprite_frames:
        animations = ", ".join(_sprite_frames(clip, ids) for clip in atlas.playable)
        yield _resource(f"{atlas.name}_frames.tres", "SpriteFrames", blocks, f"animations = [{animations}]")
    if options.animation_player:
        # A node keeps its offset between animations. So if any frame has an origin, every frame must set an offset.
        has_origins = any(placed.sprite.origin for placed in used.values())
        offsets = {name: _offset(placed.sprite) for name, placed in used.items()} if has_origins else {}
        blocks += [_animation(index, clip, ids, offsets) for index, clip in enumerate(atlas.playable)]
        yield _resource(f"{atlas.name}_animations.tres", "AnimationLibrary", blocks, _library(atlas.playable))


def godot_json_files(atlas: Atlas) -> Iterator[File]:
    """Yield the JSON that Pixelsrc calls its Godot format. Godot itself does not read it."""
    for page in atlas.pages:
        sprites = [{"name": name, "region": placed.rectangle} for name, placed in page.frames.items()]
        texture = {"image": page.image, "size": {"w": page.size[0], "h": page.size[1]}, "sprites": sprites}
        yield json_file(f"{page.name}.json", {"textures": [texture]})


def _string(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("\r", "\\r")
    return f'"{escaped}"'


def _resource(path: str, kind: str, blocks: list[str], body: str) -> File:
    header = f'[gd_resource type="{kind}" load_steps={len(blocks) + 1} format=3]'
    return text_file(path, ["\n\n".join([header, *blocks, f"[resource]\n{body}"])])


def _region(placed: Placed) -> str:
    return f"Rect2({placed.x}, {placed.y}, {placed.width}, {placed.height})"


def _texture(placed: Placed) -> str:
    sprite = placed.sprite
    lines = [f'atlas = ExtResource("{placed.page + 1}")', f"region = {_region(placed)}"]
    if placed.is_trimmed:
        lost_width, lost_height = sprite.size[0] - placed.width, sprite.size[1] - placed.height
        lines.append(f"margin = Rect2({placed.left}, {placed.top}, {lost_width}, {lost_height})")
    if sprite.origin:  # Godot's textures have no origin, so it is stored as metadata for the game's scripts.
        lines.append(f"metadata/origin = Vector2({sprite.origin[0]}, {sprite.origin[1]})")
    if sprite.events:
        lines.append(f"metadata/events = PackedStringArray({', '.join(map(_string, sprite.events))})")
    return "\n".join(lines)


def _offset(sprite: Sprite) -> str:
    """Return the offset that puts the sprite's origin at the position of a centred Sprite2D."""
    x = sprite.size[0] / 2 - sprite.pivot[0]
    y = sprite.size[1] / 2 - sprite.pivot[1]
    return f"Vector2({x:g}, {y:g})"


def _sprite_frames(clip: Clip, ids: dict[str, str]) -> str:
    """Return one animation of a SpriteFrames resource."""
    # Godot counts durations in ticks, and lengthens any below 0.01 ticks. So the shortest frame is made one tick.
    tick = min(clip.durations)
    frames = ", ".join(
        f'{{\n"duration": {round(duration / tick, 6)},\n"texture": SubResource("{ids[name]}")\n}}'
        for name, duration in zip(clip.frames, clip.durations)
    )
    loop = "true" if clip.loop else "false"
    name = "&" + _string(clip.name)  # In Godot, an ampersand marks a string as a StringName.
    ticks_per_second = round(1000 / tick, 6)
    return f'{{\n"frames": [{frames}],\n"loop": {loop},\n"name": {name},\n"speed": {ticks_per_second}\n}}'


def _animation(index: int, clip: Clip, ids: dict[str, str], offsets: dict[str, str]) -> str:
    """Return an Animation that sets the texture of a node called Sprite2D, and its offset if `offsets` has any."""
    starts = [milliseconds / 1000 for milliseconds in accumulate(clip.durations, initial=0)]
    length = starts.pop()  # The last of the running totals is the end of the last frame.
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
    entries = []
    original_names: dict[str, str] = {}
    for index, clip in enumerate(clips):
        name = re.sub(r"[/:,\[]", "_", clip.name)  # Godot refuses these characters in an animation's name.
        if name in original_names:
            both = f"the animations {quoted(original_names[name])} and {quoted(clip.name)}"
            raise PxlError(f"{both} would both be called {quoted(name)} in Godot", "rename one")
        original_names[name] = clip.name
        entries.append(f'&{_string(name)}: SubResource("Animation_{index}")')
    return "_data = {\n" + ",\n".join(entries) + "\n}"
