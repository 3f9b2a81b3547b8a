"""Train the network that reads pictures of mazes: `python tools/train_maze_reader.py MINUTES`.

It goes on from the package's weights, and saves over them each minute. Delete them first to start
afresh.
"""

import sys
import time
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any

import numpy as np
import torch
from maze_sketches import Sketch
from numpy.typing import NDArray
from safetensors.torch import load_file, save_file
from scipy import ndimage
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as surprise
from tqdm import tqdm

from ncabook.maze.files.network import WEIGHTS, Network, fit_of, levels_of, planes_of

# The count, height and width of sketches. Several sizes, since pictures come in any.
BATCHES = [(22, 64, 64), (14, 80, 80), (10, 96, 96)] * 2 + [(5, 128, 144), (2, 208, 224)]
VIEWS = (lambda x: x), (lambda x: x.mT), (lambda x: x.flip(2, 3)), (lambda x: x.mT.flip(2, 3))
SHELF = 6  # batches of each size that are held at once
WRONG_WAY = 0.08  # the share of sketches that are shown with their walls as the lighter part
HUE_ONLY = 20  # shades: walls this close to the floor's brightness may be shown either way
WORKERS = 2
RATES = 0.001, 0.0005  # Muon's and Adam's, which fall to 0 as the time runs out
WALL_SHARE, DOT_SHARE = 0.25, 0.4  # of a pixel. So a hairline has some that surely are wall
BOLDEST = 20  # the most that long odds multiply a pixel's loss
# Where a picture may mislead, the network is taught to give the true log odds divided by these. So
# one set of bars is strict there, and lenient with a clean drawing.
CAUTION_IF_SPOILED, CAUTION_UNDER_HUGE_DOT = 1.7, 2.2
ODDEST = 0.15  # a sketch's loss counts less and less above this


def batch_of(rng: np.random.Generator, count: int, height: int, width: int) -> list[Tensor]:
    """What is shown and wanted, how much each pixel counts, the caution, and the way round."""
    rows = []
    for _ in range(count):
        sketch = Sketch(rng, width, height)
        is_wrong_way = rng.random() < WRONG_WAY * (3 if sketch.style == "blocks" else 1)
        negative = (sketch.lead < 0) != is_wrong_way
        fits = negative == (sketch.lead < 0) or abs(sketch.lead) < HUE_ONLY
        planes = planes_of(sketch.pixels, levels_of(sketch.elsewhere, negative))
        facts = torch.tensor([[float(fits), sketch.is_spoiled, sketch.has_huge_dots]])
        rows.append((planes, torch.from_numpy(answers(sketch.truth))[None], facts))
    planes, truth, facts = map(torch.cat, zip(*rows, strict=True))
    fit, is_spoiled, has_huge_dots = facts.T
    caution = torch.ones(count, 4, 1, 1)
    caution[is_spoiled > 0, :2] = CAUTION_IF_SPOILED
    caution[has_huge_dots > 0, 1] = CAUTION_UNDER_HUGE_DOT
    wanted = truth > torch.tensor([WALL_SHARE, WALL_SHARE, DOT_SHARE, DOT_SHARE])[:, None, None]
    counts = importance(truth) * (fit * (1 - 0.6 * is_spoiled))[:, None, None, None]
    return [*(each.bfloat16() for each in (planes, wanted, counts, caution)), fit]


def answers(truth: NDArray[np.float32]) -> NDArray[np.float32]:
    """The share of each pixel that is each of the network's four things: [4, height, width]."""
    walls, *dots = np.moveaxis(truth, -1, 0)
    walled_off = np.full_like(walls, np.nan)  # far from a dot, there is no answer
    own_sides = []
    for dot in dots:
        each, _ = ndimage.label(ndimage.maximum_filter(dot > DOT_SHARE, 5))
        pieces, count = ndimage.label((each > 0) & (walls <= WALL_SHARE))
        sizes, owners = np.bincount(pieces.ravel(), dot.ravel()), np.zeros(count + 1, int)
        sizes[0], owners[pieces] = -1, each
        largest = np.zeros(each.max() + 1)
        np.maximum.at(largest, owners, sizes)
        own_sides.append((sizes == largest[owners])[pieces] | (pieces == 0))
    # A dot's own pixels overrule its neighbour's margin.
    for margin, (dot, own_side) in product((5, 1), zip(dots, own_sides, strict=True)):
        near = ndimage.maximum_filter(dot > DOT_SHARE, margin)
        walled_off[near] = np.where(own_side, walls, 1)[near]
    return np.stack([walls, walled_off, *dots])


def importance(truth: Tensor) -> Tensor:
    """Each pixel's weight in the loss: most where an error would open or close a way."""

    def mean(grid: Tensor, side: int) -> Tensor:
        return torch.from_numpy(ndimage.uniform_filter(grid.float().numpy(), (1, 1, side, side)))

    barriers = torch.where(truth[:, :2].isnan(), truth[:, :1], truth[:, :2])
    dots = truth[:, 2:].sum(dim=1, keepdim=True)
    share, dotted = mean(barriers > WALL_SHARE, 3), mean(dots, 5)
    is_solid, is_open = share > 0.99, share < 0.01
    inner = is_solid | is_open
    # A way does not depend on the rim of a thick wall or of a wide passage.
    beside_own = torch.where(barriers > WALL_SHARE, mean(is_solid, 3), mean(is_open, 3)) > 0.01
    is_rim = beside_own & ~inner | (barriers > 0.05) & (barriers < 0.45)
    near_edge = mean(~inner, 5) > 0.01
    of_barriers = torch.where(is_rim, 0.2, 0.35 + 0.65 * near_edge)
    of_barriers *= torch.cat([1 + (dotted > 0.01), 5 * torch.ones_like(dots)], dim=1)
    of_dots = 0.05 + 0.1 * near_edge[:, :1] + 0.1 * dots / dotted.clamp(min=0.04)  # however small
    is_clear = (truth < 0.12) | (truth > 0.38)  # in between, either answer will do
    return torch.cat([of_barriers, of_dots, of_dots], dim=1) * is_clear


def batches(rng: np.random.Generator) -> Iterator[list[Tensor]]:
    """A batch takes as long to draw as to learn from, so each serves again, turned over."""
    while True:
        shelf = [batch_of(rng, *shape) for shape in BATCHES * SHELF]
        for view, (*grids, fit) in product(VIEWS, shelf):
            turned = (view(each).contiguous(memory_format=torch.channels_last) for each in grids)
            yield [*turned, fit]


def loss_of(
    network: Network, planes: Tensor, wanted: Tensor, counts: Tensor, caution: Tensor, fit: Tensor
) -> Tensor:
    with torch.autocast("cpu", torch.bfloat16):
        odds, votes = (each.float() for each in network(planes))
    odds = odds * caution
    # Only long odds are ever acted on, so those count most. That does not move the best answer.
    boldness = (odds.detach() / 2).cosh().clamp(max=BOLDEST)
    boldness[:, 2:] = 1
    by_pixel = surprise(odds, wanted.float(), counts * boldness, reduction="none")
    by_sketch = by_pixel.mean((2, 3)).sum(dim=1)
    softened = ODDEST * (by_sketch / ODDEST).asinh()  # or one freak would outweigh its batch
    return softened.mean() + 0.03 * surprise(fit_of(votes), fit)


def train(network: Network, lessons: Iterable[list[Tensor]], seconds: float) -> None:
    inner = [each for each in network.parameters() if each.ndim == 4 and len(each) > 4]
    outer = [each for each in network.parameters() if each.ndim < 4 or len(each) <= 4]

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
    task = shared.share_memory(), 60 * float(sys.argv[1])
    workers, is_done = torch.multiprocessing.spawn(work, task, WORKERS, join=False), False
    while not is_done:
        is_done = workers.join(timeout=60)
        save_file({k: v.half().contiguous() for k, v in shared.state_dict().items()}, WEIGHTS)
