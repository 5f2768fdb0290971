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
from pxl.labels.likeness import ColorCounts, are_related, same_figures, share_in
from pxl.labels.stored import Labels, map_in
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette, Relation, Relationship
from pxl.semantics.parts import MATERIALS, Namer, part_of
from pxl.transforms.recolor.example_pixels import ExamplePixels
from pxl.transforms.recolor.materials import Materials, dyed

_FRAMES_COMPARED = 8  # This many frames of an example are enough to recognise its character.
_SAME_FIGURE_SHARE = 0.8  # A frame shows the example's figure if this share of its pixels has the example's colours.
_WHOLE_PART_SHARE = 0.8  # If this share of a part's pixels was recoloured, the artist meant the whole part.
_STEP_TOLERANCE = 0.08  # Two shades correspond if their steps in lightness from their bases differ by at most this.

ExampleToken = tuple[str, RGBA]  # The name of a token in the example, and its old colour.


@dataclass(frozen=True, eq=False)
class Example:
    """Frames with their tokens, and the same frames as an artist has recoloured them."""

    before: Sequence[Drawing]
    after: Sequence[Pixels]
    files: Sequence[Path] = ()  # The two files that the example was read from, if any.

    def __repr__(self) -> str:
        """Include a hash of the content, because the build's cache key for a variant is made from this text."""
        return f"<Example {self._digest}>"

    @cached_property
    def _digest(self) -> str:
        digest = hashlib.sha256()
        for drawing, pixels in zip(self.before, self.after):
            ramps = [(token, drawing.palette.base_of(token.name)) for token in drawing.tokens]
            digest.update(ascii(ramps).encode() + drawing.token_map.tobytes() + picture_hash(pixels).encode())
        return digest.hexdigest()

    @cached_property
    def outcomes(self) -> dict[ExampleToken, Counter[RGBA]]:
        """For each token, how many of its pixels got each new colour."""
        outcomes: dict[ExampleToken, Counter[RGBA]] = {}
        for drawing, pixels in zip(self.before, self.after, strict=True):
            painted = drawing.token_map >= 0
            pairs = np.column_stack([drawing.token_map[painted], packed(pixels)[painted]])
            distinct_pairs, counts = np.unique(pairs, axis=0, return_counts=True)
            for (token_index, new_color), count in zip(distinct_pairs, counts):
                token = drawing.tokens[token_index]
                new_colors = outcomes.setdefault((token.name, token.color), Counter())
                new_colors[unpacked(new_color)] += int(count)
        return outcomes

    @cached_property
    def ramps(self) -> dict[str, dict[RGBA, RGBA]]:
        """For the base of each ramp, a table from each old colour of the ramp to its commonest new colour."""
        found: dict[str, dict[RGBA, RGBA]] = {}
        for (name, color), counts in self.outcomes.items():
            [(commonest, _)] = counts.most_common(1)
            found.setdefault(self.palette.base_of(name), {})[color] = commonest
        return found

    @property
    def palette(self) -> Palette:
        return self.before[0].palette

    @property
    def changed_parts(self) -> list[str]:
        changed = [name for (name, old_color), new_colors in self.outcomes.items() if new_colors.keys() != {old_color}]
        return list(dict.fromkeys(material_of(self.palette.base_of(name)) for name in changed))

    def changed_share(self, part: str) -> float:
        """Return the share of this part's pixels that the example recolours."""
        own = [(color, counts) for (name, color), counts in self.outcomes.items() if part_of(name) == part]
        total = sum(counts.total() for _, counts in own)
        unchanged = sum(counts[color] for color, counts in own)
        return (total - unchanged) / max(total, 1)


def material_of(base: str) -> str:
    """Return the name by which a ramp is matched between characters: its part, or else the name of its base."""
    return part_of(base) or base


class Imitation:
    """An example, applied to the frames of one character. `palette` has the new colours.

    If the example gives a token several colours, the token takes the commonest, and `mixed` lists them all. With
    `may_split`, each further colour gets a new token. `guessed` has the bases of the ramps whose parts are unconfirmed.
    """

    def __init__(
        self, example: Example, palette: Palette, frames: Sequence[Drawing], guessed: Collection[str], may_split: bool
    ) -> None:
        self._old = palette
        self._example_counts = [color_counts(drawing.pixels) for drawing in example.before[:_FRAMES_COMPARED]]
        frame_counts = {frame: color_counts(frame.pixels) for frame in frames}
        self.is_same_character = any(same_figures(counts, frame_counts) for counts in self._example_counts)
        self._guessed_tokens: set[str] = set()
        if self.is_same_character:
            self._guessed_tokens = self._guessed_tokens_of_example_figure(frame_counts, guessed)
            example = _with_tokens_of(example, palette, frames)
        self._example = example
        self._example_pixels = ExamplePixels(example.before, example.after)
        self._matches = {name: self._matching_example_tokens(name) for name in palette.colors}

        choices = {name: self._color_choices(name) for name in palette.colors if self._matches[name]}
        commonest_colors = {name: colors[0] for name, colors in choices.items()}
        new_palette = self._new_palette(frames, commonest_colors)
        self.mixed = {name: colors for name, colors in choices.items() if self.is_same_character and len(colors) > 1}
        self.palette, self._index_of_token_and_color = _with_extra_tokens(new_palette, self.mixed if may_split else {})

    def _guessed_tokens_of_example_figure(
        self, frame_counts: Mapping[Drawing, ColorCounts], guessed: Collection[str]
    ) -> set[str]:
        """Return the guessed tokens of the frames that show the example's figure. A sheet may show others too."""
        example_colors = {color for counts in self._example_counts for color in counts}
        tokens = set()
        for frame, counts in frame_counts.items():
            if share_in(counts, example_colors) >= _SAME_FIGURE_SHARE:
                tokens |= {name for name in frame.drawn if self._old.base_of(name) in guessed}
        return tokens

    def _matching_example_tokens(self, name: str) -> list[ExampleToken]:
        """Return the example's tokens that show how to recolour the token `name`. They all have its old colour."""
        example = self._example
        color = self._old.colors[name]
        same_color = [(other, old_color) for other, old_color in example.outcomes if old_color == color]
        # A guess may be right in the example and wrong in another view, so every pixel of its colour is evidence.
        if name in self._guessed_tokens:
            return same_color
        if (name, color) in example.outcomes:
            return [(name, color)]
        material = material_of(self._old.base_of(name))
        matches = []
        for example_name, _ in same_color:
            example_base = example.palette.base_of(example_name)
            new_by_old = example.ramps[example_base]
            # An unchanged colour is no evidence: a black outline on brown hair says nothing about black hair.
            if material_of(example_base) == material and new_by_old[color] != color:
                matches.append((example_name, color))
        return matches

    def _color_choices(self, name: str) -> list[RGBA]:
        """Return the new colours of a token's matches, sorted by how often the token itself got each, then by total."""
        outcomes = self._example.outcomes
        own_counts = outcomes.get((name, self._old.colors[name]), Counter())
        all_counts = sum((outcomes[token] for token in self._matches[name]), Counter[RGBA]())
        return sorted(all_counts, key=lambda color: (-own_counts[color], -all_counts[color], color))

    def _new_palette(self, frames: Sequence[Drawing], shown: dict[str, RGBA]) -> Palette:
        """Start from the new colours that the example shows directly, and infer those of the other tokens."""
        materials = Materials(self._old, frames)
        known = self._colors_from_same_parts(materials, shown) | shown
        known = self._colors_of_secondary_ramps(materials, known) | known
        return materials.completed(known)

    def _colors_from_same_parts(self, materials: Materials, known: Collection[str]) -> dict[str, RGBA]:
        """Recolour each ramp whose base is not `known` like the example's ramp of the same name."""
        colors: dict[str, RGBA] = {}
        for example_base, new_by_old in self._example.ramps.items():
            example_base_color = self._example.palette.colors.get(example_base)
            if example_base_color is None or example_base_color not in new_by_old:
                continue  # The example does not show what becomes of this base.
            # A character that has no `hair` may have a `hair-2`. The first of `bases` is the largest such ramp.
            bases = [example_base] if example_base in self._old.colors else materials.other_ramps(example_base)
            if bases and bases[0] not in known:
                colors |= _copy_ramp_colors(self._old, bases[0], example_base_color, new_by_old)
        return colors

    def _colors_of_secondary_ramps(self, materials: Materials, known: Mapping[str, RGBA]) -> dict[str, RGBA]:
        """If the example recolours a whole part, also recolour the ramps of that part that it does not show."""
        colors: dict[str, RGBA] = {}
        old = self._old.colors
        known_bases = {self._old.base_of(name) for name in known}
        for part in MATERIALS:
            # On a sheet of many people, the shirt of the example may be `shirt-4`.
            bases = [base for base in (part, *materials.other_ramps(part)) if base in old]
            changed_bases = [base for base in bases if base in known and known[base] != old[base]]
            if changed_bases and self._example.changed_share(part) >= _WHOLE_PART_SHARE:
                main = changed_bases[0]
                colors |= {base: dyed(old[base], old[main], known[main]) for base in bases if base not in known_bases}
        return colors

    def split_tokens(self, drawing: Drawing) -> tuple[Ints, Mask]:
        """Choose a colour for each pixel of a mixed token. Return the new token map, and the uncertain pixels."""
        mixed = [name for name in drawing.drawn if name in self.mixed]
        counts = color_counts(drawing.pixels) if mixed else {}
        # The example's pixels say nothing about a frame of another figure, as a sheet may have.
        if not any(are_related(example_counts, counts) for example_counts in self._example_counts):
            return drawing.token_map, EMPTY
        token_map = drawing.token_map.copy()
        uncertain = np.zeros(token_map.shape, bool)
        masks = [drawing.token_map == self._old.indexes[name] for name in mixed]
        example_names = [[example_name for example_name, _ in self._matches[name]] for name in mixed]
        results = self._example_pixels.new_colors(drawing, masks, example_names)
        for name, mask, (colors, is_uncertain) in zip(mixed, masks, results):
            token_map[mask] = [self._index_of_token_and_color[name, unpacked(color)] for color in colors]
            uncertain[mask] = is_uncertain
        return token_map, Mask.of(uncertain)


def _with_tokens_of(example: Example, palette: Palette, frames: Sequence[Drawing]) -> Example:
    """Label the example with this character's tokens. It may be a copy of a frame, with other tokens of its own."""
    labels = Labels(palette, [map_in(palette, frame) for frame in frames])
    labelled = labels.read([frame.pixels for frame in example.before])
    return replace(example, before=labelled.drawings())


def _copy_ramp_colors(
    palette: Palette, base: str, example_base: RGBA, new_by_old: Mapping[RGBA, RGBA]
) -> dict[str, RGBA]:
    """Give a ramp the new colours of a ramp in the example, whose base had the colour `example_base`.

    Shades are paired in order of their distance from the base. A pair is used only if the two distances are similar.
    """
    if new_by_old[example_base] == example_base:  # The example left its base unchanged, so this base stays too.
        return {base: palette.colors[base]}
    colors = {base: new_by_old[example_base]}
    base_lightness = lightness(palette.colors[base])
    own_steps = [(lightness(palette.colors[name]) - base_lightness, name) for name in palette.shades_of(base)]
    example_steps = [(lightness(old) - lightness(example_base), new) for old, new in new_by_old.items() if old != new]
    for sign in (-1, 1):  # First the darker shades, and then the lighter ones.
        own_side = sorted((abs(step), name) for step, name in own_steps if sign * step > 0)
        example_side = sorted((abs(step), new) for step, new in example_steps if sign * step > 0)
        for (own_distance, name), (example_distance, new) in zip(own_side, example_side):
            if abs(own_distance - example_distance) <= _STEP_TOLERANCE:
                colors[name] = new
    return colors


def _with_extra_tokens(
    palette: Palette, mixed: Mapping[str, Sequence[RGBA]]
) -> tuple[Palette, dict[tuple[str, RGBA], int]]:
    """Add a token for each further colour of a mixed token. Also return the index for each token and colour."""
    colors = dict(palette.colors)
    roles = dict(palette.roles)
    relationships = list(palette.relationships)
    namer = Namer(colors)
    indexes = {}
    for name, (main_color, *further_colors) in mixed.items():
        indexes[name, main_color] = palette.indexes[name]
        for color in further_colors:
            extra_token = namer.claim(name)
            indexes[name, color] = len(colors)
            colors[extra_token] = color
            if name in roles:
                roles[extra_token] = roles[name]
            if parent := palette.parent_of(name):
                relationships.append(Relationship(extra_token, Relation.DERIVES_FROM, parent))
    return replace(palette, colors=colors, roles=roles, relationships=relationships), indexes
