"""Train the network that reads pictures of mazes: `python tools/train_maze_reader.py MINUTES`.

It goes on from the package's weights, and replaces them. Delete them first to start afresh.
"""

import sys
import time
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any

import numpy as np
import torch
from maze_sketches import Sketch
from safetensors.torch import load_file, save_file
from scipy import ndimage
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as surprise
from tqdm import tqdm

from ncabook.maze.files.network import WEIGHTS, Network, fit_of, planes_of

# The count, height and width of sketches. Several sizes, since pictures come in any.
BATCHES = (10, 96, 96), (20, 64, 64), (14, 80, 80), (10, 96, 96), (7, 112, 112), (4, 144, 160)
VIEWS = (lambda x: x), (lambda x: x.mT), (lambda x: x.flip(2, 3)), (lambda x: x.mT.flip(2, 3))
SHELF = 8  # batches of each size that are held at once
WRONG_WAY = 0.08  # the share of sketches that are shown with their walls as the lighter part
HUE_ONLY = 20  # shades: walls this close to the floor's brightness may be shown either way
WORKERS = 2
RATES = 0.0015, 0.0006  # Muon's and Adam's, which fall to 0 as the time runs out
BOLDEST = 20  # the most that long odds multiply a pixel's loss
ODDEST = 0.15  # a sketch's loss counts less and less above this


def batch_of(rng: np.random.Generator, count: int, height: int, width: int) -> list[Tensor]:
    """What is shown, what is wanted, how much each pixel counts, and which way round it is."""
    rows = []
    for _ in range(count):
        sketch = Sketch(rng, width, height)
        negative = (sketch.lead < 0) != (rng.random() < WRONG_WAY)
        fits = negative == (sketch.lead < 0) or abs(sketch.lead) < HUE_ONLY
        truth = torch.from_numpy(sketch.truth).permute(2, 0, 1)[None]
        facts = torch.tensor([[float(fits), sketch.is_spoiled]])
        rows.append((planes_of(sketch.pixels, negative), truth, facts))
    planes, truth, facts = map(torch.cat, zip(*rows, strict=True))
    fit, is_spoiled = facts.T
    # A pixel is wall if a quarter of it is, so that a hairline has some that surely are.
    wanted = truth > torch.tensor([0.25, 0.4, 0.4])[:, None, None]
    counts = importance(truth) * (fit * (1 - 0.6 * is_spoiled))[:, None, None, None]
    return [*(each.bfloat16() for each in (planes, wanted, counts)), fit]


def importance(truth: Tensor) -> Tensor:
    """Each pixel's weight in the loss: most where an error would open or close a way."""

    def mean(grid: Tensor, side: int) -> Tensor:
        return torch.from_numpy(ndimage.uniform_filter(grid.float().numpy(), (1, 1, side, side)))

    walls, dots = truth[:, :1], truth[:, 1:].sum(dim=1, keepdim=True)
    share, dotted = mean(walls > 0.25, 3), mean(dots, 5)
    inner = (share < 0.01) | (share > 0.99)
    # A way does not depend on the rim of a thick wall or of a wide passage.
    beside_own = torch.where(walls > 0.25, mean(share > 0.99, 3), mean(share < 0.01, 3)) > 0.01
    is_rim = beside_own & ~inner | (walls > 0.05) & (walls < 0.45)
    near_edge = mean(~inner, 5) > 0.01
    of_walls = torch.where(is_rim, 0.2, 0.35 + 0.65 * near_edge) * (1 + 3 * (dotted > 0.01))
    of_dots = 0.05 + 0.1 * near_edge + 0.1 * dots / dotted.clamp(min=0.04)  # small ones count too
    is_clear = (truth < 0.12) | (truth > 0.38)  # in between, either answer will do
    return torch.cat([of_walls, of_dots, of_dots], dim=1) * is_clear


def batches(rng: np.random.Generator) -> Iterator[list[Tensor]]:
    """A batch takes as long to draw as to learn from, so each serves again, turned over."""
    while True:
        shelf = [batch_of(rng, *shape) for shape in BATCHES * SHELF]
        for view, (*grids, fit) in product(VIEWS, shelf):
            turned = (view(each).contiguous(memory_format=torch.channels_last) for each in grids)
            yield [*turned, fit]


def loss_of(
    network: Network, planes: Tensor, wanted: Tensor, counts: Tensor, fit: Tensor
) -> Tensor:
    with torch.autocast("cpu", torch.bfloat16):
        odds, votes = (each.float() for each in network(planes))
    # Only long odds are ever acted on, so those count most. The best answer is still the true odds.
    boldness = (odds.detach() / 2).cosh().clamp(max=BOLDEST)
    boldness[:, 1:] = 1
    by_pixel = surprise(odds, wanted.float(), counts * boldness, reduction="none")
    by_sketch = by_pixel.mean((2, 3)).sum(dim=1)
    softened = ODDEST * (by_sketch / ODDEST).asinh()  # or one freak would outweigh its batch
    return softened.mean() + 0.03 * surprise(fit_of(votes), fit)


def train(network: Network, lessons: Iterable[list[Tensor]], seconds: float) -> None:
    inner = [each for each in network.parameters() if each.ndim == 4 and len(each) > 3]
    outer = [each for each in network.parameters() if each.ndim < 4 or len(each) <= 3]

    def as_matrix(weights: Any) -> Tensor:
        return weights.detach().permute(0, 2, 3, 1).view(len(weights), -1)

    matrices, end = [as_matrix(each) for each in inner], time.monotonic() + seconds
    optimisers: list[Any] = [
        torch.optim.Muon(matrices, weight_decay=0.02, ns_steps=4),
        torch.optim.Adam(outer, betas=(0.9, 0.99), fused=True),
    ]
    for update, lesson in enumerate(lessons, start=1):
        if (left := (end - time.monotonic()) / seconds) <= 0:
            return
        network.zero_grad()
        loss_of(network, *lesson).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 0.7)
        for matrix, weights in zip(matrices, inner, strict=True):
            matrix.grad = as_matrix(weights.grad)
        for optimiser, rate in zip(optimisers, RATES, strict=True):
            optimiser.param_groups[0]["lr"] = rate * min(update / 100, left)
            optimiser.step()


def work(worker: int, network: Network, seconds: float) -> None:
    """Each worker draws its own sketches, and all change the one network as they go."""
    torch.set_num_threads(1)
    lessons = batches(np.random.default_rng([worker, int(seconds)]))
    train(network, tqdm(lessons, position=worker, unit=" updates"), seconds)


if __name__ == "__main__":
    shared = Network().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    if WEIGHTS.exists():
        shared.load_state_dict(load_file(WEIGHTS))
    torch.multiprocessing.spawn(work, (shared.share_memory(), 60 * float(sys.argv[1])), WORKERS)
    save_file({k: v.half().contiguous() for k, v in shared.state_dict().items()}, WEIGHTS)
