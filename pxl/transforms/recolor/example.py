"""An example of a recolouring, and the colours that it gives to the tokens of a character."""

import hashlib
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from pxl.color.oklab import lightness
from pxl.color.pixels import Pixels, color_counts, packed, picture_hash, unpacked
from pxl.color.rgba import RGBA
from pxl.geometry.mask import EMPTY, Ints, Mask
from pxl.labels.likeness import are_related, same_figures, share_in
from pxl.labels.stored import Labels, map_in
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette, Relation, Relationship
from pxl.semantics.parts import MATERIALS, Namer, part_of
from pxl.transforms.recolor.example_pixels import ExamplePixels
from pxl.transforms.recolor.materials import Materials, dyed

_MOST_COMPARED = 8  # So many frames of an example are enough to tell whom it shows.
_OWN_COLORS = 0.8  # A frame of the example's own figure has this share of its pixels in the example's colours.
_WHOLE_PART = 0.8  # With this share of its pixels recoloured, a part was meant as a whole.
_SAME_STEP = 0.08  # In lightness: two shades that are about as far from their bases do the same job.


@dataclass(frozen=True, eq=False)
class Example:
    """Frames with their tokens, and the same frames as an artist has recoloured them."""

    before: Sequence[Drawing]
    after: Sequence[Pixels]
    files: Sequence[Path] = ()  # Those that were named for it.

    def __repr__(self) -> str:
        """A build's cache knows a variant by its repr."""
        return f"<Example {self._digest}>"

    @cached_property
    def _digest(self) -> str:
        digest = hashlib.sha256()
        for drawing, pixels in zip(self.before, self.after):
            ramps = [(token, drawing.palette.base_of(token.name)) for token in drawing.tokens]
            digest.update(ascii(ramps).encode() + drawing.token_map.tobytes() + picture_hash(pixels).encode())
        return digest.hexdigest()

    @cached_property
    def outcomes(self) -> dict[tuple[str, RGBA], Counter[RGBA]]:
        """For each token with its old colour: how many of its pixels got each new colour."""
        found: dict[tuple[str, RGBA], Counter[RGBA]] = {}
        for drawing, pixels in zip(self.before, self.after, strict=True):
            painted = drawing.token_map >= 0
            pairs = np.column_stack([drawing.token_map[painted], packed(pixels)[painted]])
            for (index, color), count in zip(*np.unique(pairs, axis=0, return_counts=True)):
                token = drawing.tokens[index]
                found.setdefault((token.name, token.color), Counter())[unpacked(color)] += int(count)
        return found

    @cached_property
    def ramps(self) -> dict[str, dict[RGBA, RGBA]]:
        """By its base: the commonest new colour for each colour of a ramp."""
        found: dict[str, dict[RGBA, RGBA]] = {}
        for (name, color), counts in self.outcomes.items():
            found.setdefault(self.palette.base_of(name), {})[color] = counts.most_common(1)[0][0]
        return found

    @property
    def palette(self) -> Palette:
        return self.before[0].palette

    @property
    def changed_parts(self) -> list[str]:
        changed = [name for (name, color), counts in self.outcomes.items() if counts.keys() != {color}]
        return list(dict.fromkeys(material_of(self.palette.base_of(name)) for name in changed))

    def changed_share(self, part: str) -> float:
        own = [(color, counts) for (name, color), counts in self.outcomes.items() if part_of(name) == part]
        total = sum(counts.total() for _, counts in own)
        return (total - sum(counts[color] for color, counts in own)) / max(total, 1)


def material_of(base: str) -> str:
    """What two characters can have in common: a part, or else the name of a ramp."""
    return part_of(base) or base


class Imitation:
    """An example, applied to the frames of one character.

    A token that the example gives several colours takes the commonest. With `may_part`, each of the others gets a
    new token. `guessed` has the bases of the ramps whose parts nobody has confirmed.
    """

    def __init__(
        self, example: Example, palette: Palette, frames: Sequence[Drawing], guessed: Collection[str], may_part: bool
    ) -> None:
        self._old = palette
        self._figures = [color_counts(drawing.pixels) for drawing in example.before[:_MOST_COMPARED]]
        counts = {frame: color_counts(frame.pixels) for frame in frames}
        self.is_same_character = any(same_figures(figure, counts) for figure in self._figures)
        # A sheet may show other people too, whose tokens are not to be judged by their colours.
        colors = {color for figure in self._figures for color in figure}
        own = {name for frame in frames if share_in(counts[frame], colors) >= _OWN_COLORS for name in frame.drawn}
        self._by_color = {name for name in own if palette.base_of(name) in guessed and self.is_same_character}
        if self.is_same_character:
            # The example may be a copy of a frame, or a cell cut from a sheet. It must have this character's tokens.
            labels = Labels(palette, [map_in(palette, frame) for frame in frames])
            example = replace(example, before=labels.read([frame.pixels for frame in example.before]).drawings())
        self._example, self._pixels = example, ExamplePixels(example.before, example.after)
        self._witnesses = {name: self._witnesses_of(name) for name in palette.colors}

        choices = {name: self._choices(name) for name in palette.colors if self._witnesses[name]}
        known = {name: colors[0] for name, colors in choices.items()}
        materials = Materials(palette, frames)
        known = self._by_parts(materials, known) | known
        palette = materials.completed(self._other_materials(materials, known) | known)
        self.mixed = {name: colors for name, colors in choices.items() if len(colors) > 1 and self.is_same_character}
        self.palette, self._indexes = _with_second_tokens(palette, self.mixed if may_part else {})

    def _witnesses_of(self, name: str) -> list[tuple[str, RGBA]]:
        """The example's tokens that show what becomes of this one. They all have its colour."""
        color, base = self._old.colors[name], self._old.base_of(name)
        own = self._example.outcomes.get((name, color), ())
        same_color = [token for token in self._example.outcomes if token[1] == color]
        # A guessed token is trusted only where the example bears it out.
        if name in self._by_color and len(own) != 1:
            return same_color
        if own:
            return [(name, color)]
        bases = {token: self._example.palette.base_of(token[0]) for token in same_color}
        same_part = [token for token in same_color if material_of(bases[token]) == material_of(base)]
        # That the outline of brown hair stayed black says nothing of what becomes of black hair.
        return [token for token in same_part if self._example.ramps[bases[token]][color] != color]

    def _choices(self, name: str) -> list[RGBA]:
        """The commonest comes first, and those of the token itself before those of others."""
        outcomes = self._example.outcomes
        own = outcomes.get((name, self._old.colors[name]), Counter())
        counts = sum((outcomes[token] for token in self._witnesses[name]), Counter[RGBA]())
        return sorted(counts, key=lambda color: (-own[color], -counts[color], color))

    def _by_parts(self, materials: Materials, known: Collection[str]) -> dict[str, RGBA]:
        """A ramp whose base the example does not show takes the colours of the example's ramp of that name."""
        colors: dict[str, RGBA] = {}
        for base, ramp in self._example.ramps.items():
            old_base = self._example.palette.colors.get(base)
            # A character that has no `hair` may have a `hair-2`.
            found = [base] if base in self._old.colors else materials.other_ramps(base)
            if found and found[0] not in known and old_base in ramp:
                own = {name: self._old.colors[name] for name in (found[0], *sorted(self._old.shades_of(found[0])))}
                colors |= _step_by_step(own, old_base, ramp)
        return colors

    def _other_materials(self, materials: Materials, known: Mapping[str, RGBA]) -> dict[str, RGBA]:
        """Where the example recolours all of a part, those of its materials that it does not show are dyed too."""
        colors: dict[str, RGBA] = {}
        old, shown = self._old.colors, set(map(self._old.base_of, known))
        for part in MATERIALS:
            # On a sheet of many people, the shirt of the example may be `shirt-4`.
            bases = [base for base in (part, *materials.other_ramps(part)) if base in old]
            leader = next((base for base in bases if known.get(base, old[base]) != old[base]), None)
            if leader and self._example.changed_share(part) >= _WHOLE_PART:
                colors |= {base: dyed(old[base], old[leader], known[leader]) for base in bases if base not in shown}
        return colors

    def parted(self, drawing: Drawing) -> tuple[Ints, Mask]:
        """A frame of an image as indexes into the new palette, and the pixels whose colour is a close call."""
        mixed = [name for name in drawing.drawn if name in self.mixed]
        counts = color_counts(drawing.pixels) if mixed else {}
        if not any(are_related(figure, counts) for figure in self._figures):
            return drawing.token_map, EMPTY
        tokens, unsure = drawing.token_map.copy(), np.zeros(drawing.token_map.shape, bool)
        masks = [drawing.token_map == self._old.indexes[name] for name in mixed]
        questions = [(mask, [witness for witness, _ in self._witnesses[name]]) for name, mask in zip(mixed, masks)]
        for name, mask, (colors, is_close) in zip(mixed, masks, self._pixels.new_colors(drawing, questions)):
            tokens[mask] = [self._indexes[name, unpacked(color)] for color in colors]
            unsure[mask] = is_close
        return tokens, Mask.of(unsure)


def _step_by_step(own: Mapping[str, RGBA], old_base: RGBA, ramp: Mapping[RGBA, RGBA]) -> dict[str, RGBA]:
    """Give a base, the first of `own`, the new base of the example's ramp, and its shades the new shades that fit."""
    base, *shades = own
    if ramp[old_base] == old_base:
        return {base: own[base]}
    colors = {base: ramp[old_base]}
    for sign in (-1, 1):
        ours = sorted((sign * (lightness(own[name]) - lightness(own[base])), name) for name in shades)
        theirs = sorted((sign * (lightness(old) - lightness(old_base)), new) for old, new in ramp.items() if old != new)
        pairs = zip((step for step in ours if step[0] > 0), (step for step in theirs if step[0] > 0))
        colors |= {name: new for (step, name), (their_step, new) in pairs if abs(step - their_step) <= _SAME_STEP}
    return colors


def _with_second_tokens(
    palette: Palette, mixed: Mapping[str, Sequence[RGBA]]
) -> tuple[Palette, dict[tuple[str, RGBA], int]]:
    """Add a token for each further colour of the `mixed` ones. Also returns the index for each token and colour."""
    colors, roles, links = dict(palette.colors), dict(palette.roles), list(palette.relationships)
    namer, indexes = Namer(colors), {}
    for name, (first, *others) in mixed.items():
        indexes[name, first] = palette.indexes[name]
        for color in others:
            second = namer.claim(name)
            indexes[name, color] = len(colors)
            colors[second] = color
            if name in roles:
                roles[second] = roles[name]
            if parent := palette.parent_of(name):
                links.append(Relationship(second, Relation.DERIVES_FROM, parent))
    return replace(palette, colors=colors, roles=roles, relationships=links), indexes
