"""What the studio asks about a character: the parts that pxl is least sure of."""

from collections import Counter
from collections.abc import Iterator

from pxl.geometry.mask import Mask
from pxl.labels.pointing import showing
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Role
from pxl.semantics.parts import MATERIALS, part_of
from pxl.services.studio.open_character import OpenCharacter
from pxl.services.studio.plain_data import Data, named_part

_CERTAIN_CHANCE = 0.9  # A guess with this chance of being right is not asked about.
_MIN_RAMP_PIXELS = 3  # A ramp that has fewer pixels than this in every frame is not asked about.


def questions_about(character: OpenCharacter) -> list[Data]:
    """Return the questions to ask, the least certain first. Each names a ramp, and a drawing that shows it."""
    # Repainted pixels are asked about first, because any correction stores their guessed labels as facts.
    changed = sorted(_changed_pixels(character), key=lambda question: -len(question["pixels"]))
    ramps = sorted(_doubtful_ramps(character), key=lambda question: question["chance"])
    largest_change = changed[:1]  # Only one is asked about, because its answer stores the labels of the others too.
    return [*largest_change, *ramps]


def _changed_pixels(character: OpenCharacter) -> Iterator[Data]:
    """Yield a question for each ramp's pixels that were repainted after labelling, and whose part is uncertain."""
    for asset in character.assets:
        for drawing in asset.drawings:
            doubt = asset.origins.doubts.get(drawing.name)
            if doubt is None or not doubt.unsure:
                continue
            if doubt.redrawn or doubt.lost:
                continue  # A frame is not asked about if it was wholly redrawn, or if an eye was painted over.
            for base in _ramp_areas(drawing):
                if not part_of(base):
                    continue  # `_doubtful_ramps` asks about the ramps that have no part.
                ramp = [name for name in drawing.drawn if drawing.palette.base_of(name) == base]
                pixels = doubt.unsure & Mask.of(showing(drawing, ramp))
                if pixels:
                    yield {"ramp": base, "drawing": character.numbers[drawing], "chance": 0, "pixels": pixels.points()}


def _doubtful_ramps(character: OpenCharacter) -> Iterator[Data]:
    """Yield a question for each ramp whose guessed part may be wrong, and for each unnamed material of a body."""
    # Each ramp is asked about in the drawing that shows the most of it.
    largest_areas: Counter[str] = Counter()
    best_drawings: dict[str, Drawing] = {}
    for drawing in character.drawings:
        is_computed_frame = drawing not in character.editable_drawings
        is_made_from_another = drawing.name in character.derived
        if is_computed_frame or is_made_from_another:
            continue  # Its original is asked about instead.
        for base, area in _ramp_areas(drawing).items():
            if area > largest_areas[base]:
                largest_areas[base] = area
                best_drawings[base] = drawing
    has_body = any(part_of(base) in MATERIALS and part_of(base) != "item" for base in largest_areas)
    confidence = character.assets[0].origins.confidence
    for base, area in largest_areas.most_common():
        drawing = best_drawings[base]
        is_material = drawing.palette.roles.get(base) not in (Role.ANCHOR, Role.BOUNDARY)
        is_unnamed = has_body and is_material and not named_part(base, drawing.palette)
        chance = 0 if is_unnamed else confidence.get(base, 1)  # A part that was not guessed is certain.
        if chance < _CERTAIN_CHANCE and area >= _MIN_RAMP_PIXELS:
            yield {"ramp": base, "drawing": character.numbers[drawing], "chance": chance, "pixels": None}


def _ramp_areas(drawing: Drawing) -> Counter[str]:
    areas: Counter[str] = Counter()
    for token, count in zip(drawing.tokens, drawing.pixel_counts):
        if count and token.role is not Role.ANCHOR:
            areas[drawing.palette.base_of(token.name)] += int(count)
    return areas
