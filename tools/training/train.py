"""Trains the network that names parts, and writes its weights. See docs/model.md."""

import argparse
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path

import labels
import numpy as np
import torch
from analysis_scores import import_marks, part_marks, summary
from canvases import by_character, from_sprites
from dolls import Wardrobe
from grouping import padded
from learner import Learner
from lessons import Lesson, lessons
from torch import Tensor
from variations import Supply

from pxl.analysis.analyzer import interpret
from pxl.analysis.mosaic import index_colors
from pxl.analysis.network import PARTS, predict
from pxl.analysis.network_layers import scores
from pxl.analysis.structure import Structure
from pxl.networks import ExactArithmetic

WEIGHTS = Path(__file__).parents[2] / "pxl" / "analysis" / "network.npz"
STEPS = 13_000
LOSS_WEIGHTS = {"parts": 1.0, "tones": 0.4, "detail": 1.0, "ramp": 1.5, "kind": 0.2}
# The share of channels that training hides from a layer, by the end of its name. Else it learns each sprite by heart.
DROPOUT = {"whole": 0.2, "from_whole": 0.2, "summary": 0.1, "kind": 0.3, "from4": 0.2, "from_color": 0.1}
GRID_DROPOUT = 0.12
# The network is too sure of styles that it never saw. These make the `sure` figures of --hold-out come true.
TEMPERATURES = {"parts": 1.25, "kind": 1.6}


def loss_of(found: dict[str, Tensor], lesson: Lesson) -> Tensor:
    """How unlikely the right answers are."""
    total = torch.zeros(())
    for head, log_odds in found.items():
        # With the choices first, PyTorch works on many rows at once.
        probabilities = log_odds.T.float().contiguous().softmax(dim=0)
        is_right = padded(lesson.answers[head]) >> np.arange(len(probabilities))[:, None] & 1
        losses = -((probabilities * torch.from_numpy(is_right).float()).sum(dim=0) + 1e-6).log()
        total += LOSS_WEIGHTS[head] * losses @ torch.from_numpy(padded(lesson.weights[head])).float()
    return total


def train(supply: Supply, steps: int, precision: torch.dtype, start: Path | None) -> Learner:
    learner = Learner(list(LOSS_WEIGHTS), precision, DROPOUT, GRID_DROPOUT)
    if start:
        with np.load(start) as arrays:
            learner.start_from(arrays, TEMPERATURES)
    course = lessons(supply)

    def loss_at(step: int) -> Tensor:
        lesson = next(course)
        return loss_of(scores(learner, lesson.inputs), lesson)

    learner.fit(loss_at, steps, rate=0.009, weight_decay=0.08)
    return learner


def report(characters: Sequence[Sequence[labels.Sprite]], network: ExactArithmetic) -> None:
    """Print the scores of each pixel's likeliest part, and those of the finished import."""
    alone, finished = [], []
    for views in characters:
        frames = [sprite.pixels for sprite in views]
        likeliest = iter(predict(frames, network).parts.argmax(axis=1))
        found = [
            np.array([[PARTS[next(likeliest)] if alpha else "" for alpha in row] for row in frame[..., 3]])
            for frame in frames
        ]
        alone += part_marks(views, found) if views[0].kind == "character" else []
        structure = Structure(*index_colors(frames), is_one_character=True, network=network)
        finished += import_marks(views, interpret(structure, "", {}))
    for title, marks in {"the network alone": alone, "the import": finished}.items():
        print(f"{title}:", "; ".join(f"{name} {figure:.3f}" for name, figure in summary(marks).items()))


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sprites", type=Path, nargs="+", required=True, help="folders of the labelled sprites")
    parser.add_argument("--layers", type=Path, nargs="*", default=[], help="folders of PACK/PART/NAME.png")
    parser.add_argument("--labels", type=Path, default=labels.LABELS, help="the folder of labels")
    parser.add_argument("--hold-out", nargs="*", default=[], metavar="PACK", help="score on these; `*` is a wildcard")
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--start", type=Path, metavar="WEIGHTS", help="go on training these, and not new ones")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--bfloat16", action="store_true", help="much quicker, but only if the processor has it")
    parser.add_argument("-o", "--output", type=Path, help="by default pxl's own weights, if no pack is held out")
    return parser.parse_args()


def main() -> None:
    options = arguments()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(options.seed)

    def is_held_out(pack: str) -> bool:
        return any(fnmatch(pack, pattern) for pattern in options.hold_out)

    sprites = labels.load(options.sprites, options.labels)
    shown = [from_sprites(views) for views in by_character(sprites) if not is_held_out(views[0].pack)]
    held_out = [views for views in by_character(sprites) if is_held_out(views[0].pack)]
    if not shown:
        raise SystemExit(f"no sprite is left to train on: {len(sprites)} have a label in {options.labels}")
    if options.hold_out and not held_out:
        packs = sorted({sprite.pack for sprite in sprites})
        raise SystemExit(f"--hold-out names none of the packs: {', '.join(packs)}")
    wardrobes = [Wardrobe(skin.parent) for folder in options.layers for skin in sorted(folder.glob("*/skin"))]
    wardrobes = [wardrobe for wardrobe in wardrobes if not is_held_out(wardrobe.style)]
    print(f"{len(shown)} characters and {len(wardrobes)} packs of layers; {len(held_out)} held out", flush=True)

    supply = Supply(shown, wardrobes, np.random.default_rng(options.seed))
    learner = train(supply, options.steps, torch.bfloat16 if options.bfloat16 else torch.float32, options.start)
    weights = learner.rounded(TEMPERATURES)
    output = options.output or (None if held_out else WEIGHTS)
    if output:
        np.savez_compressed(output, **weights)
        print(f"wrote {output}")
    if held_out:
        report(held_out, ExactArithmetic(weights))


if __name__ == "__main__":
    main()
