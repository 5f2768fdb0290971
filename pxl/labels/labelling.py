"""A Labelling: frames whose every pixel has a token of one palette."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from pxl import limits
from pxl.color.names import color_name
from pxl.color.pixels import Colors, Pixels, packed, unpacked
from pxl.color.rgba import RGBA
from pxl.geometry.mask import Ints, renumbered
from pxl.semantics.asset import Doubt
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette, Relationship, Role
from pxl.semantics.parts import MATERIALS, Namer, part_of


@dataclass(frozen=True)
class Labelling:
    palette: Palette
    maps: Sequence[Ints]  # Each frame as indexes into the palette, with -1 where it is empty.
    doubts: Sequence[Doubt] = ()  # One for each frame, or none.
    # For the network's guesses: the confidence in each token's role and in each relationship, and the reason.
    reasons: Mapping[str | Relationship, tuple[float, str]] = field(default_factory=dict)

    def drawings(self) -> list[Drawing]:
        return [Drawing("", (tokens.shape[1], tokens.shape[0]), self.palette, flat=tokens) for tokens in self.maps]

    @property
    def part_confidence(self) -> dict[str, float]:
        """For each material's base whose part was guessed, the chance that the guess is right, the lowest first."""
        bases = [name for name, role in self.palette.roles.items() if role is Role.FILL and part_of(name) in MATERIALS]
        confidences = {subject: confidence for subject, (confidence, _) in self.reasons.items()}
        guesses = sorted((round(confidences[name], 2), name) for name in bases if name in confidences)
        return {name: confidence for confidence, name in guesses}


def packed_colors(colors: Sequence[RGBA]) -> Colors:
    return packed(np.array(colors, np.uint8).reshape(-1, 4))


def named_by_color(frames: Sequence[Pixels], name: str, names: Mapping[RGBA, str] | None = None) -> Labelling:
    """Make one token for each colour, the most used first, with no roles. `names` may give some their names."""
    painted = np.concatenate([packed(frame)[frame[..., 3] > 0] for frame in frames])
    colors, counts = np.unique(painted, return_counts=True)
    if len(colors) > limits.COLORS:
        message = f"this has {len(colors):,} colours; the limit is {limits.COLORS:,}"
        raise limits.exceeded(message, "reduce them with --max-colors")
    names = names or {}
    namer = Namer(names.values())
    commonest_first = colors[np.argsort(-counts, kind="stable")]
    tokens = {}
    for color in map(unpacked, commonest_first):
        token = names.get(color) or namer.claim(color_name(color))
        tokens[token] = color
    palette = Palette(name, tokens)
    return Labelling(palette, by_color(palette, frames))


def usual_token(palette: Palette, color: RGBA) -> str:
    """Return the token that a colour stands for by default: its first token that is not an anchor, if any."""
    names = palette.tokens_by_color[color]
    return next((name for name in names if palette.roles.get(name) is not Role.ANCHOR), names[0])


def by_color(palette: Palette, frames: Sequence[Pixels]) -> list[Ints]:
    """Return each frame with the usual token of each colour, and -1 where the palette lacks the colour."""
    colors, tokens = _usual_tokens(palette)
    return [look_up(packed(frame), colors, tokens, missing=-1) for frame in frames]


@lru_cache(maxsize=2)
def _usual_tokens(palette: Palette) -> tuple[Colors, Ints]:
    colors = [color for color in palette.tokens_by_color if color[3] > 0]  # Transparent colours are left out.
    indexes = [palette.indexes[usual_token(palette, color)] for color in colors]
    return packed_colors(colors), np.array(indexes, np.int32)


def look_up(colors: Colors, keys: Colors, values: Ints | Colors, missing: int) -> Ints:
    """Map each colour through the table of `keys` and `values`. A colour that is not a key gives `missing`."""
    if not len(keys):
        return np.full(colors.shape, missing, np.int32)
    order = keys.argsort()
    sorted_places = keys.searchsorted(colors, sorter=order)
    places = order[np.minimum(sorted_places, len(keys) - 1)]  # A colour above every key would point past the end.
    return np.where(keys[places] == colors, values[places], missing)


def with_frames_read_anew(kept: Labelling, anew: Labelling, is_anew: Sequence[bool]) -> Labelling:
    """Add newly guessed frames to a labelling, which keeps its tokens. `is_anew` gives the order of all the frames."""
    both = joined([kept, anew])
    old = kept.palette
    old_names = frozenset(old.colors.keys())
    added_links = [link for link in both.palette.derivations if link.subject not in old_names]
    palette = replace(both.palette, relationships=[*old.relationships, *added_links])
    kept_frames = zip(kept.maps, kept.doubts)
    # The old tokens' relationships may not hold in the new frames, so the rules are told not to check them there.
    new_frame_doubt = Doubt(unchecked=old_names)
    new_frames = ((tokens, new_frame_doubt) for tokens in both.maps[len(kept.maps) :])
    frames = [next(new_frames if is_new else kept_frames) for is_new in is_anew]
    return Labelling(palette, [tokens for tokens, _ in frames], [doubt for _, doubt in frames])


def joined(labellings: Sequence[Labelling]) -> Labelling:
    """Combine several characters' labellings under one palette. A name is numbered if its colours differ."""
    if len(labellings) == 1:
        return labellings[0]
    colors: dict[str, RGBA] = {}
    roles: dict[str, Role] = {}
    links: dict[str, Relationship] = {}
    maps: list[Ints] = []
    doubts: list[Doubt] = []
    namer = Namer(name for labelling in labellings for name in labelling.palette.colors)
    for labelling in labellings:
        new_names = {}
        for name, color in labelling.palette.colors.items():
            is_taken = name in colors and colors[name] != color
            new_names[name] = namer.claim(name) if is_taken else name
            colors[new_names[name]] = color
        # Where characters share a token, the earlier character's role and base win.
        new_roles = {new_names[name]: role for name, role in labelling.palette.roles.items() if name in new_names}
        roles = new_roles | roles
        for link in labelling.palette.derivations:
            if link.subject in new_names and link.target in new_names:
                renamed = link._replace(subject=new_names[link.subject], target=new_names[link.target])
                links.setdefault(renamed.subject, renamed)
        indexes = {name: index for index, name in enumerate(colors)}
        new_indexes = [indexes[name] for name in new_names.values()]
        maps += [renumbered(tokens, new_indexes) for tokens in labelling.maps]
        doubts += labelling.doubts or [Doubt()] * len(labelling.maps)
    # A relationship about shapes holds for one character only, so none is kept.
    palette = replace(labellings[0].palette, colors=colors, roles=roles, relationships=list(links.values()))
    return Labelling(palette, maps, doubts)
