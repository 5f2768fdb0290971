"""What the studio asks about a character: the parts that pxl is least sure of."""

from collections import Counter
from collections.abc import Iterator

from pxl.geometry.mask import Mask
from pxl.labels.pointing import showing
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Role
from pxl.semantics.parts import MATERIALS, part_of
from pxl.services.studio.plain_data import Data, named_part
from pxl.services.studio.subject import Subject

_SURE = 0.9  # A guess with this chance of being right is not asked about.
_SMALLEST = 3  # Nor is a ramp that has fewer pixels than this in every frame.


def questions_about(subject: Subject) -> list[Data]:
    """Each names a ramp, and a drawing to point in. The least certain comes first."""
    # Any correction stores the changed frames as they are, so their question cannot wait.
    changed = sorted(_changed_pixels(subject), key=lambda question: -len(question["pixels"]))
    ramps = sorted(_doubtful_ramps(subject), key=lambda question: question["chance"])
    return [*changed[:1], *ramps]


def _changed_pixels(subject: Subject) -> Iterator[Data]:
    """Pixels that were painted after the labels were stored, and whose part could not be told from those."""
    for asset in subject.assets:
        for drawing in asset.drawings:
            doubt = asset.origins.doubts.get(drawing.name)
            if not doubt or not doubt.unsure or doubt.lost:
                continue
            for base in _ramp_areas(drawing):
                ramp = [name for name in drawing.drawn if drawing.palette.base_of(name) == base]
                pixels = doubt.unsure & Mask.of(showing(drawing, ramp))
                if pixels and part_of(base):  # A ramp without a name gets a question of its own.
                    yield {"ramp": base, "drawing": subject.numbers[drawing], "chance": 0, "pixels": pixels.points()}


def _doubtful_ramps(subject: Subject) -> Iterator[Data]:
    """Guesses that may well be wrong, and the materials of a figure that have no name yet."""
    largest: dict[str, tuple[int, Drawing]] = {}
    for drawing in subject.drawings:
        if drawing in subject.pointable and drawing.name not in subject.derived:
            for base, area in _ramp_areas(drawing).items():
                if base not in largest or area > largest[base][0]:
                    largest[base] = area, drawing
    is_figure = any(part_of(base) in MATERIALS and part_of(base) != "item" for base in largest)
    confidence = subject.assets[0].origins.confidence
    for base, (area, drawing) in sorted(largest.items(), key=lambda entry: -entry[1][0]):
        is_material = drawing.palette.roles.get(base) not in (Role.ANCHOR, Role.BOUNDARY)
        is_unnamed = is_figure and is_material and not named_part(base, drawing.palette)
        chance = 0 if is_unnamed else confidence.get(base, 1)
        if chance < _SURE and area >= _SMALLEST:
            yield {"ramp": base, "drawing": subject.numbers[drawing], "chance": chance, "pixels": None}


def _ramp_areas(drawing: Drawing) -> Counter[str]:
    areas: Counter[str] = Counter()
    for token, count in zip(drawing.tokens, drawing.pixel_counts):
        if count and token.role is not Role.ANCHOR:
            areas[drawing.palette.base_of(token.name)] += int(count)
    return areas
