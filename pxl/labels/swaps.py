"""A swap is another character in other colours. It stores only which colours its own stand for."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from pxl.color.pixels import Pixels, channels, color_counts, packed, unpacked
from pxl.color.rgba import RGBA
from pxl.geometry.mask import Bits
from pxl.labels.labelling import Labelling, look_up, packed_colors, renumbered
from pxl.labels.stored import Labels
from pxl.semantics.palette import Palette, Relation, Relationship
from pxl.semantics.parts import Namer

# For each colour of the swap that is not simply the original's: the original's colours that it stands for.
SwapColors = Mapping[RGBA, Sequence[RGBA]]

_MOST_FRAMES = 0.5  # At least this share of a swap's frames have the silhouette of one of the original's.
# The shares of pixels that a table of colours must explain: in one direction, and in the other.
_CONSISTENT, _MOSTLY_CONSISTENT = 0.98, 0.8


def silhouette(frame: Pixels) -> tuple[int, bytes]:
    return len(frame), np.packbits(frame[..., 3] > 0).tobytes()


def counterparts(frames: Sequence[Pixels], others: Sequence[Pixels]) -> dict[int, Pixels]:
    """By the index of each frame: the one of the others that is this frame in other colours, if any is."""
    by_silhouette: dict[object, list[Pixels]] = {}
    for other in others:
        by_silhouette.setdefault(silhouette(other), []).append(other)
    found = {}
    for index, frame in enumerate(frames):
        candidates = by_silhouette.get(silhouette(frame), [])
        tables = [_color_pairs(other, frame) for other in candidates]
        if tables:
            # A front and a back view may have one silhouette. The right one gives the fewest pairs of colours.
            best = int(np.argmin([len(table) for table in tables]))
            if _is_consistent(tables[best]):
                found[index] = candidates[best]
    return found


def swap_colors(original: Sequence[Pixels], swap: Sequence[Pixels]) -> SwapColors | None:
    """None, unless the second frames are the first in other colours."""
    paired, pairs = counterparts(swap, original), Counter[tuple[int, int]]()
    for index, frame in paired.items():
        pairs += _color_pairs(frame, swap[index])
    if len(paired) < _MOST_FRAMES * len(swap) or not _is_consistent(pairs) or all(old == new for old, new in pairs):
        return None
    sources: dict[RGBA, list[RGBA]] = {}
    totals = Counter[int]()
    for (old, _), count in pairs.items():
        totals[old] += count
    for (old, new), count in sorted(pairs.items(), key=lambda item: (-item[1], item[0])):
        # A few pixels that were repainted by hand do not make two colours one.
        if unpacked(new) not in sources or 2 * count > totals[old]:
            sources.setdefault(unpacked(new), []).append(unpacked(old))
    return {color: olds for color, olds in sources.items() if olds != [color]}


def _color_pairs(old: Pixels, new: Pixels) -> Counter[tuple[int, int]]:
    keys = (packed(old).astype(np.uint64) << np.uint64(32)) + packed(new)
    pairs, counts = np.unique(keys[old[..., 3] > 0], return_counts=True)
    return Counter({divmod(pair, 1 << 32): count for pair, count in zip(pairs.tolist(), counts.tolist())})


def _is_consistent(pairs: Counter[tuple[int, int]]) -> bool:
    """A swap may part one colour in two, or make two colours one. A different drawing does much of both."""
    shares = []
    for side in (0, 1):
        largest: dict[int, int] = {}
        for pair, count in pairs.items():
            largest[pair[side]] = max(largest.get(pair[side], 0), count)
        shares.append(sum(largest.values()) / max(1, pairs.total()))
    return max(shares) >= _CONSISTENT and min(shares) >= _MOSTLY_CONSISTENT


def token_colors(original: Palette, colors: SwapColors) -> dict[str, RGBA]:
    """The colour that each of the original's tokens has in the swap."""
    became = {old: color for color, olds in reversed(list(colors.items())) for old in olds}
    return {name: became.get(color, color) for name, color in original.colors.items()}


def redrawn_pixels(palette: Palette, colors: SwapColors, original: Pixels, swap: Pixels) -> Bits:
    """Where a frame and its swap differ by more than colours. `palette` is the original's, as it was labelled."""
    old, new = packed(original), packed(swap)
    is_labelled = np.isin(old, packed_colors(list(palette.colors.values())))
    redrawn: Bits = (old == 0) != (new == 0)
    # A colour that the swap has gained since says nothing of the original.
    for color in {*colors, *token_colors(palette, colors).values()}:
        stands_for = packed_colors(list(colors.get(color, [color])))
        differs = (new == packed_colors([color])) & (new != old) & ~np.isin(old, stands_for)
        # If the original's hair has got a new colour, a swap that has its own is as right as before.
        is_replaced = color in colors and not np.isin(old, stands_for).any()
        redrawn |= differs & is_labelled if is_replaced else differs
    return redrawn


def recolored_original(colors: SwapColors, before: Palette, after: Palette) -> SwapColors:
    """The table for a swap whose original has been given new colours, so that the swap keeps its labels."""
    table = dict(colors)
    for name, own in token_colors(before, colors).items():
        stands_for = table.get(own, [own])
        was_recolored = after.colors[name] != before.colors[name]
        if was_recolored and after.colors[name] not in stands_for:
            table[own] = [*stands_for, after.colors[name]]
    return table


def with_new_swap_colors(
    colors: SwapColors, palette: Palette, original: Sequence[Pixels], swap: Sequence[Pixels]
) -> SwapColors:
    """The table for a swap that has been given new colours. `palette` is the original's."""
    known = {*colors, *token_colors(palette, colors).values()}
    new = {unpacked(color) for frame in swap for color in color_counts(frame)} - known
    if not new:
        return colors
    found = swap_colors(original, swap) or {}
    added = {color: olds for color, olds in found.items() if color in new and olds[0] in palette.tokens_by_color}
    return {**added, **colors}


def in_tokens_of(palette: Palette, labelling: Labelling) -> Labelling:
    """A swap's own shade counts as its base. Any other colour that the original lacks counts as empty."""
    names = [name if name in palette.colors else labelling.palette.base_of(name) for name in labelling.palette.colors]
    numbers = [palette.indexes.get(name, -1) for name in names]
    return Labelling(palette, [renumbered(tokens, numbers) for tokens in labelling.maps], labelling.doubts)


def read_as_original(labels: Labels, colors: SwapColors, frames: Sequence[Pixels]) -> Labelling:
    """A swap's frames with the original's tokens, in the original's colours."""
    # Colours that the swap has made one are one in the original too, while its labels are carried.
    merged = {other: olds[0] for olds in colors.values() for other in olds[1:]}
    table = merged | {color: merged.get(olds[0], olds[0]) for color, olds in colors.items()}
    palette = labels.palette
    simpler = replace(palette, colors={name: merged.get(color, color) for name, color in palette.colors.items()})
    reader = Labels(simpler, [reference.labels for reference in labels.references.all]) if merged else labels
    keys, values = packed_colors(list(table)), packed_colors(list(table.values()))
    translated = []
    for frame in frames:
        own = packed(frame)
        translated.append(channels(np.where(np.isin(own, keys), look_up(own, keys, values, 0), own).astype(np.uint32)))
    labelling = reader.read(translated)
    return replace(labelling, palette=replace(labelling.palette, colors={**labelling.palette.colors, **palette.colors}))


def in_own_colors(labelling: Labelling, colors: SwapColors, frames: Sequence[Pixels]) -> Labelling:
    """The labelling of `read_as_original`, in the swap's colours. A token that shows in two gets a second token."""
    palette, names = labelling.palette, list(labelling.palette.colors)
    keys = [(tokens.astype(np.int64) << 32) + packed(frame) for tokens, frame in zip(labelling.maps, frames)]
    pairs, counts = np.unique(np.concatenate([key[key >= 0] for key in keys]), return_counts=True)
    own = token_colors(palette, colors)
    roles, links, namer = dict(palette.roles), list(palette.relationships), Namer(names)
    numbers, seen = np.empty(len(pairs) + 1, np.int32), set[int]()
    for place in np.argsort(-counts, kind="stable").tolist():
        index, color = divmod(int(pairs[place]), 1 << 32)
        name = names[index]
        if index not in seen:
            seen.add(index)
            numbers[place] = index
            own[name] = unpacked(color)
            continue
        second = namer.claim(name)
        numbers[place] = len(own)
        own[second] = unpacked(color)
        if name in roles:
            roles[second] = roles[name]
        if parent := palette.parent_of(name):
            links.append(Relationship(second, Relation.DERIVES_FROM, parent))
    maps = [np.where(key < 0, -1, numbers[pairs.searchsorted(key)]).astype(np.int32) for key in keys]
    return Labelling(replace(palette, colors=own, roles=roles, relationships=links), maps, labelling.doubts)
