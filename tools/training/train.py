"""Trains the network that names parts, and writes its weights. See docs/model.md."""

import argparse
import time
from collections.abc import Iterator, Sequence
from dataclasses import fields
from fnmatch import fnmatch
from pathlib import Path

import labels
import numpy as np
import torch
from canvases import ALPHA, DETAIL, PART, TONE, YES, Example, from_sprite
from dolls import Wardrobe
from learner import HEADS, Learner, Muon
from marks import best_temperatures, marks
from torch import Tensor
from variations import Supply

from pxl.analysis.network import KINDS, predict
from pxl.analysis.network_inputs import GRID, Inputs, measure
from pxl.analysis.network_layers import ExactArithmetic

WEIGHTS = Path(__file__).parents[2] / "pxl" / "analysis" / "network.npz"
STEPS = 3600
BATCH = 16
FRESH = 8  # Of each batch, this many examples are new. The others were made for an earlier one.
KEPT = 4000  # How many examples are kept to be shown again.
LOSS_WEIGHTS = {"parts": 1.0, "tones": 0.4, "detail": 1.0, "kind": 0.25}
DETAIL_WEIGHT = 3  # Eyes and other details are few pixels, and would else be learnt last.
THING_WEIGHT = 2  # Things are scarcer among the examples than in a game.
# A run with --hold-out prints by how much to multiply these.
TEMPERATURES = {"parts": 1.2, "tones": 0.9, "detail": 1.0, "kind": 1.8}

Lesson = tuple[Inputs, dict[str, np.ndarray]]


def lesson(example: Example) -> Lesson:
    """An example's inputs, and the right answers for each head."""
    pixels = example.canvas[example.canvas[..., ALPHA] > 0]
    kind = np.array([1 << KINDS.index(example.kind)])
    answers = {"parts": pixels[:, PART], "tones": pixels[:, TONE], "detail": pixels[:, DETAIL], "kind": kind}
    return measure(example.canvas[..., :4].astype(np.uint8)), answers


def merged(figures: Sequence[Inputs]) -> Inputs:
    """Several figures as one set of inputs, each numbered after those before it."""
    columns: dict[str, list[np.ndarray]] = {field.name: [] for field in fields(Inputs)}
    pixels = pieces = colors = 0
    likeness = np.zeros([sum(len(figure.likeness) for figure in figures)] * 2, np.int64)
    for number, figure in enumerate(figures):
        columns["features"].append(figure.features)
        columns["window"].append(np.where(figure.window > 0, figure.window + pixels, 0))
        columns["cell"].append(figure.cell + number * GRID * GRID)
        columns["piece"].append(figure.piece + pieces)
        columns["color"].append(figure.color + colors)
        columns["figure"].append(figure.figure + number)
        own = slice(colors, colors + len(figure.likeness))
        likeness[own, own] = figure.likeness
        pixels, pieces, colors = pixels + len(figure.cell), pieces + figure.piece.max() + 1, own.stop
    columns["likeness"].append(likeness)
    return Inputs(**{name: np.concatenate(arrays) for name, arrays in columns.items()})


def batches(supply: Supply) -> Iterator[Lesson]:
    """Making an example costs nearly as much as learning from it, so some are shown twice."""
    kept = [lesson(supply.draw()) for _ in range(BATCH)]
    while True:
        fresh = [lesson(supply.draw()) for _ in range(FRESH)]
        chosen = fresh + [kept[index] for index in supply.rng.integers(len(kept), size=BATCH - FRESH)]
        kept = (kept + fresh)[-KEPT:]
        answers = {head: np.concatenate([answers[head] for _, answers in chosen]) for head in HEADS}
        yield merged([inputs for inputs, _ in chosen]), answers


def loss_of(found: dict[str, Tensor], inputs: Inputs, answers: dict[str, np.ndarray]) -> Tensor:
    """How unlikely the right answers are. A small figure counts nearly as much as a large one."""
    weights = np.bincount(inputs.figure)[inputs.figure] ** -0.75
    weights = weights / weights.sum() * np.where(answers["detail"] == YES, DETAIL_WEIGHT, 1)
    figure_weights = np.where(answers["kind"] == 1 << KINDS.index("thing"), THING_WEIGHT, 1) / BATCH
    total = torch.zeros(())
    for head, log_odds in found.items():
        right = torch.from_numpy((answers[head] >> np.arange(log_odds.shape[1])[:, None] & 1).astype(np.float32))
        # With the choices first, PyTorch works on many pixels at once.
        losses = -((log_odds.T.contiguous().softmax(dim=0) * right).sum(dim=0) + 1e-6).log()
        total += LOSS_WEIGHTS[head] * losses @ torch.from_numpy(figure_weights if head == "kind" else weights).float()
    return total


def train(supply: Supply, steps: int) -> Learner:
    learner, lessons = Learner(), batches(supply)
    learner(next(lessons)[0])
    hidden = [weight for name, weight in learner.weights.items() if name not in HEADS]
    others = [*(learner.weights[head] for head in HEADS), *learner.biases.values()]
    optimizers = [Muon(hidden, lr=0.012, weight_decay=0.08), torch.optim.Adam(others, lr=0.003, fused=True)]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min((step + 1) / 30, 1, 1.4 * (1 - step / steps)))
        for optimizer in optimizers
    ]
    losses = []
    for step, (inputs, answers) in zip(range(1, steps + 1), lessons):
        loss = loss_of(learner(inputs), inputs, answers)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(hidden + others, 2, foreach=True)
        for optimizer, schedule in zip(optimizers, schedules):
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
        losses.append(loss.item())
        if step % 250 == 0:
            print(f"step {step} of {steps}: loss {np.mean(losses[-250:]):.3f}, {time.process_time():.0f} s", flush=True)
    return learner


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sprites", type=Path, nargs="+", required=True, help="folders of the labelled sprites")
    parser.add_argument("--layers", type=Path, nargs="*", default=[], help="folders of PACK/PART/NAME.png")
    parser.add_argument("--labels", type=Path, default=labels.LABELS, help="the folder of labels")
    parser.add_argument("--hold-out", nargs="*", default=[], metavar="PACK", help="score on these; `*` is a wildcard")
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("-o", "--output", type=Path, help="by default pxl's own weights, if no pack is held out")
    return parser.parse_args()


def main() -> None:
    options = arguments()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(options.seed)

    def is_held_out(pack: str) -> bool:
        return any(fnmatch(pack, pattern) for pattern in options.hold_out)

    examples = [from_sprite(sprite) for sprite in labels.load(options.sprites, options.labels)]
    shown = [example for example in examples if not is_held_out(example.pack)]
    held_out = [example for example in examples if is_held_out(example.pack)]
    if not shown:
        raise SystemExit(f"no sprite is left to train on: {len(examples)} have a label in {options.labels}")
    if options.hold_out and not held_out:
        raise SystemExit(f"--hold-out names none of the packs: {', '.join(sorted({e.pack for e in examples}))}")
    wardrobes = [Wardrobe(skin.parent) for folder in options.layers for skin in sorted(folder.glob("*/skin"))]
    wardrobes = [wardrobe for wardrobe in wardrobes if not is_held_out(wardrobe.style)]
    print(f"{len(shown)} sprites and {len(wardrobes)} packs of layers; {len(held_out)} sprites held out", flush=True)

    learner = train(Supply(shown, wardrobes, np.random.default_rng(options.seed)), options.steps)
    weights = learner.rounded(TEMPERATURES)
    if output := options.output or (None if held_out else WEIGHTS):
        np.savez_compressed(output, **weights)
        print(f"wrote {output}")
    if held_out:
        figures = [example.canvas[..., :4].astype(np.uint8) for example in held_out]
        predictions = predict(figures, ExactArithmetic(weights))
        for name, mark in marks(held_out, predictions).items():
            print(f"{name}: {mark:.3f}")
        print("multiply the temperatures by", best_temperatures(held_out, predictions))


if __name__ == "__main__":
    main()
