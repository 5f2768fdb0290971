"""What one file contributes to an atlas: plain pixels and names, without roles."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

from pxl.diagnostics import Finding, Span, quoted
from pxl.formats.atlas.model import Clip, Sprite
from pxl.formats.png import enlarged
from pxl.semantics.animation import Animation
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Borders, Drawing, Pixels


class SpriteSet(NamedTuple):
    """The sprites and animations that one file, or several, contribute to an atlas."""

    sprites: list[Sprite]
    clips: list[Clip]

    def enlarged(self, factor: int) -> "SpriteSet":
        if factor == 1:
            return self
        return self._replace(sprites=[_enlarged(sprite, factor) for sprite in self.sprites])

    def only(self, names: Collection[str]) -> "SpriteSet":
        """Keep only the named sprites, and the animations whose frames are all among them."""
        clips = [clip for clip in self.clips if all(name in names for name in clip.frames)]
        return SpriteSet([sprite for sprite in self.sprites if sprite.name in names], clips)

    def as_variant(self, variant: str) -> "SpriteSet":
        """Add the variant's name to the end of every name, including the names that frames were drawn from."""
        sprites = [
            sprite._replace(drawn_from=f"{sprite.drawn_from}_{variant}") if sprite.drawn_from else sprite
            for sprite in self.sprites
        ]
        return SpriteSet(sprites, self.clips).renamed(lambda name: f"{name}_{variant}")

    def with_companions(self, by_sprite: Mapping[str, Mapping[str, Pixels]]) -> "SpriteSet":
        return self._replace(sprites=[sprite._replace(companions=by_sprite[sprite.name]) for sprite in self.sprites])

    def renamed(self, rename: Callable[[str], str]) -> "SpriteSet":
        return SpriteSet(
            [sprite._replace(name=rename(sprite.name)) for sprite in self.sprites],
            [clip._replace(name=rename(clip.name), frames=list(map(rename, clip.frames))) for clip in self.clips],
        )


def named_drawings(asset: Asset) -> dict[str, Drawing]:
    """Return an asset's drawings by the names that they have in an atlas."""
    return {name: drawing for drawing, name in _names(asset).items()}


def _names(asset: Asset) -> dict[Drawing, str]:
    """Name each drawing. A frame that is not a sprite, as when it comes from keyframes, is named "animation.index"."""
    names = {drawing: drawing.name for drawing in asset.drawings}
    for animation in asset.animations:
        for index, frame in enumerate(animation.frames):
            names.setdefault(frame.drawing, f"{animation.name}.{index}")
    return names


def sprites_of(asset: Asset) -> SpriteSet:
    names = _names(asset)
    clips = [_clip(animation, names) for animation in asset.animations if animation.frames]
    file_drawings = set(asset.drawings)
    sprites = []
    for drawing, name in names.items():
        # A frame that an animation generates, as from keyframes, keeps the name of the sprite that it is made from.
        is_generated = drawing not in file_drawings
        drawn_from = drawing.name if is_generated else None
        sprite = Sprite(name, drawing.pixels, drawing.origin, drawing.boxes, drawn_from, drawing.borders)
        sprites.append(sprite._replace(credit=asset.metadata.credit, pixel_ratio=asset.metadata.pixel_ratio))
    if not asset.layout.cells:  # Events belong to the frames of an animation, so the cells of a sheet get none.
        for index, events in enumerate(asset.metadata.events):
            sprites[index] = sprites[index]._replace(events=events)
    return SpriteSet(sprites, clips)


def _clip(animation: Animation, names: Mapping[Drawing, str]) -> Clip:
    frames = [names[frame.drawing] for frame in animation.frames]
    durations = [max(1, frame.duration) for frame in animation.frames]
    tags = {name: tag for name, tag in animation.tags.items() if 0 <= tag.start <= tag.end < len(frames)}
    return Clip(animation.name, frames, durations, animation.loop, tags, animation.repeat)


def joined(by_file: Mapping[str, SpriteSet], findings: list[Finding], advice: str = "rename one") -> SpriteSet:
    """Join the sprites of several files into one set. A name that is used twice adds an error to `findings`."""
    file_of: dict[tuple[str, str], str] = {}

    def register(kind: str, names: Iterable[str], file: str) -> None:
        for name in names:
            if earlier := file_of.get((kind, name)):
                message = f"the {kind} {quoted(name)} is also in {earlier}, and an atlas holds each name once"
                findings.append(Finding("invalid_value", Span.of_file(file), message, advice))
                return  # One finding is enough, since two sheets of the same name would clash in every cell.
            file_of[kind, name] = file

    whole = SpriteSet([], [])
    for file, sprite_set in by_file.items():
        register("sprite", (sprite.name for sprite in sprite_set.sprites), file)
        clips_and_tags = [tagged for clip in sprite_set.clips for tagged in clip.with_tagged()]
        register("animation", (clip.name for clip in clips_and_tags), file)
        whole.sprites.extend(sprite_set.sprites)
        whole.clips.extend(sprite_set.clips)
    return _without_copies(whole)


def _without_copies(whole: SpriteSet) -> SpriteSet:
    """Replace each frame that only repeats a sprite of the atlas, such as one from another file, with that sprite."""
    frames = [sprite for sprite in whole.sprites if sprite.drawn_from]  # These were generated by animations.
    if not frames:
        return whole
    originals = {_content(sprite): sprite.name for sprite in whole.sprites if not sprite.drawn_from}
    replacements = {}
    for frame in frames:
        if original := originals.get(_content(frame)):
            replacements[frame.name] = original
    clips = [clip._replace(frames=[replacements.get(name, name) for name in clip.frames]) for clip in whole.clips]
    return SpriteSet([sprite for sprite in whole.sprites if sprite.name not in replacements], clips)


def _content(sprite: Sprite) -> object:
    """Return a key that a sprite shares with each frame that repeats it unchanged."""
    *_, name_without_folders = (sprite.drawn_from or sprite.name).split("/")
    boxes = frozenset((name, *box) for name, box in sprite.boxes.items())
    return name_without_folders, sprite.size, sprite.origin, boxes, sprite.pixels.tobytes()


def _enlarged(sprite: Sprite, factor: int) -> Sprite:
    origin = (sprite.origin[0] * factor, sprite.origin[1] * factor) if sprite.origin else None
    boxes = {name: [side * factor for side in box] for name, box in sprite.boxes.items()}
    borders = Borders(*(side * factor for side in sprite.borders)) if sprite.borders else None
    companions = {name: enlarged(pixels, factor) for name, pixels in sprite.companions.items()}
    pixels = enlarged(sprite.pixels, factor)
    return sprite._replace(pixels=pixels, origin=origin, boxes=boxes, borders=borders, companions=companions)
