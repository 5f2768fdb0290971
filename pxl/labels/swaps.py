"""A swap is another character in other colours. It stores only a table from its colours to the original's."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from pxl.color.pixels import Pixels, channels, color_counts, packed, unpacked
from pxl.color.rgba import RGBA
from pxl.geometry.mask import Bits, Mask, renumbered
from pxl.labels.carry import NONE
from pxl.labels.counterparts import PAIR_BASE, color_pairs, counterparts, is_consistent
from pxl.labels.labelling import Labelling, look_up, packed_colors
from pxl.semantics.palette import Palette, Relation, Relationship
from pxl.semantics.parts import Namer

if TYPE_CHECKING:
    from pxl.labels.stored import Labels

# For each colour of the swap that is not simply the original's: the original's colours that it stands for.
# A colour that only the swap has, as on a badge of its own, stands for itself.
SwapColors = Mapping[RGBA, Sequence[RGBA]]

_MIN_MATCHED_SHARE = 0.5  # At least this share of a swap's frames have the silhouette of one of the original's.


def swap_colors(original: Sequence[Pixels], swap: Sequence[Pixels]) -> SwapColors | None:
    """Return the swap's table of colours, or None if its frames are not the original's in other colours."""
    matched = counterparts(swap, original)
    pairs: Counter[tuple[int, int]] = Counter()
    for index, frame in matched.items():
        pairs += color_pairs(frame, swap[index])
    is_unchanged = all(old == new for old, new in pairs)
    if len(matched) < _MIN_MATCHED_SHARE * len(swap) or not is_consistent(pairs) or is_unchanged:
        return None
    old_totals: Counter[int] = Counter()
    for (old, _), count in pairs.items():
        old_totals[old] += count
    table: dict[RGBA, list[RGBA]] = {}
    commonest_first = sorted(pairs, key=lambda pair: (-pairs[pair], pair))
    for old, new in commonest_first:
        # A colour stands for a second old colour only if it took most of that colour's pixels, not just a few.
        if unpacked(new) not in table or pairs[old, new] > old_totals[old] / 2:
            table.setdefault(unpacked(new), []).append(unpacked(old))
    return {color: old_colors for color, old_colors in table.items() if old_colors != [color]}


def token_colors(original: Palette, colors: SwapColors) -> dict[str, RGBA]:
    """Return the colour that each of the original's tokens has in the swap."""
    new_color: dict[RGBA, RGBA] = {}
    for color, old_colors in colors.items():
        for old in old_colors:
            new_color.setdefault(old, color)
    return {name: new_color.get(color, color) for name, color in original.colors.items()}


def _own_colors(colors: SwapColors) -> set[RGBA]:
    return {color for color, old_colors in colors.items() if list(old_colors) == [color]}


def _known_colors(original: Palette, table: SwapColors) -> set[RGBA]:
    """Return the colours of the swap that stand for a colour of the original, including those that it left alone."""
    swap_color_of_token = token_colors(original, table)
    all_colors = set(table.keys()) | set(swap_color_of_token.values())
    return all_colors - _own_colors(table)


def redrawn_pixels(palette: Palette, table: SwapColors, original: Pixels, swap: Pixels) -> Bits:
    """Return where a frame and its swap differ by more than colours. `palette` is the original's stored palette."""
    old, new = packed(original), packed(swap)
    is_labelled = np.isin(old, packed_colors(list(palette.colors.values())))
    redrawn: Bits = (old == 0) != (new == 0)
    # Only the swap's known colours are judged, since a colour that it has gained says nothing about the original.
    for color in _known_colors(palette, table):
        stands_for = list(table.get(color, [color]))  # The original's colours that this colour of the swap replaces.
        has_expected_color = np.isin(old, packed_colors(stands_for))
        differs = (new == packed_colors([color])) & (new != old) & ~has_expected_color
        # If the original shows none of those colours any more, it was recoloured. Its new colours are not judged.
        was_original_recolored = color in table and not has_expected_color.any()
        if was_original_recolored:
            differs &= is_labelled
        redrawn |= differs
    return redrawn


def recolored_original(colors: SwapColors, before: Palette, after: Palette) -> SwapColors:
    """Update a swap's table after its original's palette has changed, so that the swap keeps its labels."""
    table = dict(colors)
    for name, swap_color in token_colors(before, colors).items():
        stands_for = table.get(swap_color, [swap_color])
        was_recolored = after.colors[name] != before.colors[name]
        if was_recolored and after.colors[name] not in stands_for:
            table[swap_color] = [*stands_for, after.colors[name]]
    return table


def with_new_swap_colors(
    colors: SwapColors, palette: Palette, original: Sequence[Pixels], swap: Sequence[Pixels]
) -> SwapColors:
    """Add to a swap's table the colours that its frames have gained. `palette` is the original's."""
    known = _known_colors(palette, colors)
    shown = {unpacked(color) for frame in swap for color in color_counts(frame)}
    new = shown - known
    if not new:
        return colors
    found = swap_colors(original, swap) or {}
    # A new colour stands for itself, unless the frames show which of the original's it replaces.
    added: dict[RGBA, Sequence[RGBA]] = {color: [color] for color in sorted(new - palette.tokens_by_color.keys())}
    for color, old_colors in found.items():
        commonest_old_color = old_colors[0]
        if color in new and commonest_old_color in palette.tokens_by_color:
            added[color] = old_colors
    return {**colors, **added}


def in_tokens_of(palette: Palette, labelling: Labelling) -> Labelling:
    """Renumber a labelling for this palette. A shade that it lacks becomes its base, and any other token empty."""
    names = [name if name in palette.colors else labelling.palette.base_of(name) for name in labelling.palette.colors]
    new_indexes = [palette.indexes.get(name, NONE) for name in names]
    return Labelling(palette, [renumbered(tokens, new_indexes) for tokens in labelling.maps], labelling.doubts)


def merged_colors(colors: SwapColors) -> dict[RGBA, RGBA]:
    """Where one colour of the swap stands for several of the original's, map each of the later ones to the first."""
    return {old: first for first, *rest in colors.values() for old in rest}


def read_as_original(labels: "Labels", colors: SwapColors, frames: Sequence[Pixels]) -> Labelling:
    """Label a swap's frames with the original's tokens, in the original's colours."""
    merged = merged_colors(colors)
    palette = labels.palette
    if merged:
        labels = labels.in_colors({name: merged.get(color, color) for name, color in palette.colors.items()})

    to_original = dict(merged)  # The frames may still hold colours of the original, which must be merged too.
    for color, (first, *_) in colors.items():
        # `first` is in `merged` if another entry of the table lists it after its own first colour.
        to_original[color] = merged.get(first, first)
    keys = packed_colors(list(to_original))
    values = packed_colors(list(to_original.values()))
    translated = []
    for pixels in map(packed, frames):
        recolored = np.where(np.isin(pixels, keys), look_up(pixels, keys, values, missing=0), pixels)
        translated.append(channels(recolored.astype(np.uint32)))
    labelling = labels.read(translated)
    unmerged_colors = {**labelling.palette.colors, **palette.colors}
    own_colors = packed_colors(list(_own_colors(colors)))  # These were there when the swap was labelled.
    doubts = []
    for frame, doubt in zip(frames, labelling.doubts):
        unsure = doubt.unsure
        if unsure:
            has_own_color = np.isin(packed(frame), own_colors)
            unsure = unsure - Mask.of(has_own_color)
        # A frame counts as redrawn, or unlike every labelled frame, only while some of its pixels are still unsure.
        doubts.append(doubt._replace(unsure=unsure, redrawn=doubt.redrawn and bool(unsure)))
    return Labelling(replace(labelling.palette, colors=unmerged_colors), labelling.maps, doubts)


def in_own_colors(labelling: Labelling, colors: SwapColors, frames: Sequence[Pixels]) -> Labelling:
    """Give the result of `read_as_original` the swap's colours. A token that shows in two colours is split."""
    palette = labelling.palette
    names = list(palette.colors)
    # Each pixel's token and colour are packed into one number, its code. An empty pixel's code is negative.
    code_maps = [tokens.astype(np.int64) * PAIR_BASE + packed(frame) for tokens, frame in zip(labelling.maps, frames)]
    codes, counts = np.unique(np.concatenate([code_map[code_map >= 0] for code_map in code_maps]), return_counts=True)
    new_colors = token_colors(palette, colors)
    roles = dict(palette.roles)
    links = list(palette.relationships)
    namer = Namer(names)
    token_of_code = np.empty(max(len(codes), 1), np.int32)  # Empty pixels look up entry 0, so it must exist.
    colored: set[str] = set()
    for position in np.argsort(-counts, kind="stable").tolist():  # Each token keeps its commonest colour.
        index, color = divmod(int(codes[position]), PAIR_BASE)
        name = names[index]
        if name not in colored:
            colored.add(name)
            token_of_code[position] = index
            new_colors[name] = unpacked(color)
            continue
        second_name = namer.claim(name)
        new_colors[second_name] = unpacked(color)
        token_of_code[position] = len(new_colors) - 1  # The new token is the last of the new palette.
        if name in roles:
            roles[second_name] = roles[name]
        if parent := palette.parent_of(name):
            links.append(Relationship(second_name, Relation.DERIVES_FROM, parent))
    maps = []
    for code_map in code_maps:
        tokens = token_of_code[codes.searchsorted(code_map)]
        maps.append(np.where(code_map < 0, NONE, tokens).astype(np.int32))
    return Labelling(replace(palette, colors=new_colors, roles=roles, relationships=links), maps, labelling.doubts)
