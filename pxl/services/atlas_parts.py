"""What one file gives to an atlas: plain pixels and names, with the roles left behind."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

from pxl.diagnostics import Finding, Span, quoted
from pxl.formats.atlas.model import Clip, Sprite
from pxl.formats.png import enlarged
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Borders, Drawing, Pixels


class Part(NamedTuple):
    sprites: list[Sprite]
    clips: list[Clip]

    def enlarged(self, factor: int) -> "Part":
        return self if factor == 1 else self._replace(sprites=[_enlarged(one, factor) for one in self.sprites])

    def only(self, names: Collection[str]) -> "Part":
        """These sprites, and the animations that need no other."""
        clips = [clip for clip in self.clips if all(name in names for name in clip.frames)]
        return Part([sprite for sprite in self.sprites if sprite.name in names], clips)

    def as_variant(self, name: str) -> "Part":
        sprites = [one._replace(drawn_from=one.drawn_from and f"{one.drawn_from}_{name}") for one in self.sprites]
        return Part(sprites, self.clips).renamed(lambda own: f"{own}_{name}")

    def with_companions(self, by_sprite: Mapping[str, Mapping[str, Pixels]]) -> "Part":
        return self._replace(sprites=[sprite._replace(companions=by_sprite[sprite.name]) for sprite in self.sprites])

    def renamed(self, rename: Callable[[str], str]) -> "Part":
        return Part(
            [sprite._replace(name=rename(sprite.name)) for sprite in self.sprites],
            [one._replace(name=rename(one.name), frames=list(map(rename, one.frames))) for one in self.clips],
        )


def named_drawings(asset: Asset) -> dict[str, Drawing]:
    """By the names that they have in an atlas."""
    return {name: drawing for drawing, name in _names(asset).items()}


def _names(asset: Asset) -> dict[Drawing, str]:
    """A frame that is none of the file's sprites, as one made from keyframes, is named after its animation."""
    names = {drawing: drawing.name for drawing in asset.drawings}
    for animation in asset.animations:
        for index, frame in enumerate(animation.frames):
            names.setdefault(frame.drawing, f"{animation.name}.{index}")
    return names


def part_of(asset: Asset) -> Part:
    names, clips = _names(asset), []
    for animation in (animation for animation in asset.animations if animation.frames):
        drawings, durations = zip(*animation.frames)
        frames = [names[drawing] for drawing in drawings]
        tags = {name: tag for name, tag in animation.tags.items() if 0 <= tag.start <= tag.end < len(frames)}
        times = [max(1, one) for one in durations]
        clips.append(Clip(animation.name, frames, times, animation.loop, tags, animation.repeat))
    own, credit, ratio = set(asset.drawings), asset.metadata.credit, asset.metadata.pixel_ratio
    sprites = [
        Sprite(name, one.pixels, one.origin, one.boxes, None if one in own else one.name, one.borders, credit, ratio)
        for one, name in names.items()
    ]
    if not asset.layout.cells:
        for index, events in enumerate(asset.metadata.events):
            sprites[index] = sprites[index]._replace(events=events)
    return Part(sprites, clips)


def joined(parts: Mapping[str, Part], findings: list[Finding], advice: str = "rename one") -> Part:
    """The parts of several files, by their paths, as one. A name that is used twice is an error."""
    files: dict[tuple[str, str], str] = {}

    def claim(kind: str, names: Iterable[str], file: str) -> None:
        for name in names:
            if earlier := files.get((kind, name)):
                message = f"the {kind} {quoted(name)} is also in {earlier}, and an atlas holds each name once"
                findings.append(Finding("invalid_value", Span.of_file(file), message, advice))
                return  # Two sheets of one name would clash in every cell.
            files[kind, name] = file

    whole = Part([], [])
    for file, part in parts.items():
        claim("sprite", (sprite.name for sprite in part.sprites), file)
        claim("animation", (one.name for clip in part.clips for one in clip.with_tagged()), file)
        whole.sprites.extend(part.sprites)
        whole.clips.extend(part.clips)
    return _without_copies(whole)


def _without_copies(whole: Part) -> Part:
    """A frame that only repeats a sprite of the atlas, as one taken from another file does, gives way to it."""
    if not any(sprite.drawn_from for sprite in whole.sprites):
        return whole

    def look(one: Sprite) -> object:
        boxes = sorted((name, *box) for name, box in one.boxes.items())
        return (one.drawn_from or one.name).rpartition("/")[2], one.size, one.origin, *boxes, one.pixels.tobytes()

    originals = {look(one): one.name for one in whole.sprites if not one.drawn_from}
    renamed = {one.name: name for one in whole.sprites if one.drawn_from and (name := originals.get(look(one)))}
    clips = [clip._replace(frames=[renamed.get(name, name) for name in clip.frames]) for clip in whole.clips]
    return Part([sprite for sprite in whole.sprites if sprite.name not in renamed], clips)


def _enlarged(sprite: Sprite, factor: int) -> Sprite:
    origin = sprite.origin and (sprite.origin[0] * factor, sprite.origin[1] * factor)
    boxes = {name: [side * factor for side in box] for name, box in sprite.boxes.items()}
    borders = sprite.borders and Borders(*(side * factor for side in sprite.borders))
    companions = {name: enlarged(pixels, factor) for name, pixels in sprite.companions.items()}
    pixels = enlarged(sprite.pixels, factor)
    return sprite._replace(pixels=pixels, origin=origin, boxes=boxes, borders=borders, companions=companions)
