"""Trains the network that scales and turns sprites, and writes its weights. See docs/model.md."""

import argparse
from collections import deque
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
import torch
from learner import Learner
from scaling_lessons import Course, Lesson, read_sprites
from torch import Tensor

from pxl.networks import ONE, ExactArithmetic
from pxl.transforms.scale.network import (
    FREE,
    HEADS,
    LOOK_CHANNELS,
    color_features,
    judge_choices,
    pin_features,
    read_source,
    with_neighbours,
)

WEIGHTS = Path(__file__).parents[2] / "pxl" / "transforms" / "scale" / "network.npz"
STEPS = 16_000
BATCH = 24
NEW_LESSONS = 4  # In each step. Making a lesson costs more than learning from it, so each is used several times.
KEPT_LESSONS = 12_000
NEARLY_RIGHT = 7  # A colour this far from the right one, in traits, earns 1/e of the credit.
HOPELESS = 35  # A pixel with no choice this near to the right colour teaches nothing.


def loss_of(learner: Learner, lessons: Sequence[Lesson], pins: np.ndarray) -> Tensor:
    """How unlikely the right colours of the free pixels are."""

    def as_input(features: np.ndarray) -> Tensor:
        return torch.from_numpy(features).to(learner.precision) / ONE

    # The layers of all the lessons are numbered through, so that one table serves the batch.
    tables = [pin_features(lesson.traits) for lesson in lessons]
    sizes = np.array([len(table) for table in tables])
    starts = sizes.cumsum() - sizes

    def rows_of(layers: np.ndarray) -> np.ndarray:
        shape = (-1,) + (1,) * (layers.ndim - 1)
        return starts.reshape(shape) + layers + (layers < 0) * sizes.reshape(shape)

    reading = read_source(learner, as_input(np.array([lesson.features for lesson in lessons])))
    places, taste = judge_choices(learner, reading, as_input(np.vstack(tables)[rows_of(pins)]))

    is_free = pins == FREE
    choices = with_neighbours(np.array([lesson.choices for lesson in lessons]), pins)
    table = np.vstack([color_features(lesson.traits) for lesson in lessons])
    offered = torch.from_numpy(table.take(rows_of(choices)[is_free], axis=0))
    right = torch.from_numpy(table[rows_of(np.array([lesson.answer for lesson in lessons]))[is_free]])
    missing = torch.from_numpy(choices[is_free] == FREE) * 1e4

    free = torch.from_numpy(is_free)
    log_odds = places[free].float() + (offered @ taste[free].float()[..., None])[..., 0] / ONE - missing
    apart = torch.cdist(right[:, None, :LOOK_CHANNELS], offered[..., :LOOK_CHANNELS])[:, 0] + missing
    losses = log_odds.logsumexp(dim=1) - (log_odds - apart / NEARLY_RIGHT).logsumexp(dim=1)
    return losses[apart.amin(dim=1) < HOPELESS].mean()


def train(course: Course, steps: int, precision: torch.dtype) -> Learner:
    learner = Learner(HEADS, precision)
    kept: deque[Lesson] = deque(maxlen=KEPT_LESSONS)

    def loss_at(step: int) -> Tensor:
        if step == steps // 5 + 1:
            course.shrink_sprites(ExactArithmetic(learner.rounded({})))
        for _ in range(NEW_LESSONS if step else 8 * BATCH):
            kept.append(course.next_lesson())
        lessons = [kept[index] for index in course.rng.integers(len(kept), size=BATCH)]
        return loss_of(learner, lessons, np.array([course.pins(lesson) for lesson in lessons]))

    learner.fit(loss_at, steps, rate=0.012, weight_decay=0.04)
    return learner


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sprites", type=Path, nargs="+", required=True, help="folders of PACK/NAME.png")
    parser.add_argument("--hold-out", nargs="*", default=[], metavar="PACK", help="leave out; `*` is a wildcard")
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--bfloat16", action="store_true", help="much quicker, but only if the processor has it")
    parser.add_argument("-o", "--output", type=Path, default=WEIGHTS, help="by default pxl's own weights")
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(options.seed)

    sprites = read_sprites(options.sprites)
    sprites = [sprite for sprite in sprites if not any(fnmatch(sprite.pack, pattern) for pattern in options.hold_out)]
    if not sprites:
        raise SystemExit("no sprite is left to train on: they must lie in FOLDER/PACK/NAME.png")
    course = Course(sprites, np.random.default_rng(options.seed))
    learner = train(course, options.steps, torch.bfloat16 if options.bfloat16 else torch.float32)
    np.savez_compressed(options.output, **learner.rounded({}))
    print(f"wrote {options.output}")


if __name__ == "__main__":
    main()
