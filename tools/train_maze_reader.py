"""Train the network that reads pictures of mazes, and replace its weights in the package.

`python tools/train_maze_reader.py` takes about an hour on two cores that have bfloat16.
"""

from collections.abc import Iterator
from itertools import islice, product
from typing import Any

import numpy as np
import torch
from maze_sketches import Sketch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional
from torch.nn.functional import binary_cross_entropy_with_logits as surprise
from torch.utils.data import DataLoader
from tqdm import tqdm

from ncabook.maze.files.network import WEIGHTS, Network, fit_of, planes_of

UPDATES = 44_000
# The count, height and width of sketches. Several sizes, since pictures come in any.
BATCHES = (10, 96, 96), (20, 64, 64), (14, 80, 80), (10, 96, 96), (20, 64, 64), (4, 144, 160)
VIEWS = (lambda x: x), (lambda x: x.mT), (lambda x: x.flip(2, 3)), (lambda x: x.mT.flip(2, 3))
SHELF = 60  # batches that are held at once
WRONG_WAY = 0.1  # the share of sketches that are shown with their walls as the lighter part
HUE_ONLY = 20  # shades: walls this close to the floor's brightness may be shown either way


def batch_of(number: Any) -> list[Tensor]:
    """What is shown, what is wanted, how much each pixel counts, and which way round it is."""
    rng, rows = np.random.default_rng(number), []
    count, height, width = BATCHES[number % len(BATCHES)]
    for _ in range(count):
        sketch = Sketch(rng, width, height)
        negative = (sketch.lead < 0) != (rng.random() < WRONG_WAY)
        fits = negative == (sketch.lead < 0) or abs(sketch.lead) < HUE_ONLY
        truth = torch.from_numpy(sketch.truth).permute(2, 0, 1)[None]
        rows.append((planes_of(sketch.pixels, negative), truth, torch.tensor([float(fits)])))
    planes, truth, fit = map(torch.cat, zip(*rows, strict=True))
    # A pixel is wall if a quarter of it is, so that a hairline has some that surely are.
    wanted = truth > torch.tensor([0.25, 0.4, 0.4])[:, None, None]
    counts = importance(truth) * fit[:, None, None, None]
    return [*(each.bfloat16() for each in (planes, wanted, counts)), fit]


def importance(truth: Tensor) -> Tensor:
    """Each pixel's weight in the loss. Unweighted, it would be mostly about broad areas."""

    def mean(grid: Tensor, side: int) -> Tensor:
        return functional.avg_pool2d(grid, side, 1, side // 2, count_include_pad=False)

    walls, dots = truth[:, :1], truth[:, 1:].sum(dim=1, keepdim=True)
    near_edge, dotted = mean((walls - mean(walls, 3)).abs(), 5) > 1e-3, mean(dots, 5)
    of_walls = (0.3 + 0.7 * near_edge) * (1 + 1.5 * (dotted > 0))
    of_dots = 0.1 + 0.2 * near_edge + 0.2 * dots / dotted.clamp(min=0.04)  # small ones count too
    is_clear = (truth < 0.12) | (truth > 0.38)  # in between, either answer will do
    return torch.cat([of_walls, of_dots, of_dots], dim=1) * is_clear


def batches() -> Iterator[list[Tensor]]:
    """A batch takes as long to draw as to learn from, so each serves again, turned over."""
    numbers: Any = range(-(-UPDATES // len(VIEWS)))
    loader = DataLoader(numbers, None, collate_fn=batch_of, num_workers=1, prefetch_factor=SHELF)
    drawn = iter(loader)
    while shelf := [[each.clone() for each in batch] for batch in islice(drawn, SHELF)]:
        for view, (*grids, fit) in product(VIEWS, shelf):
            turned = (view(each).contiguous(memory_format=torch.channels_last) for each in grids)
            yield [*turned, fit]


def train() -> Network:
    torch.manual_seed(0)
    network = Network().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    inner = [each for each in network.parameters() if each.ndim == 4 and len(each) > 3]
    outer = [each for each in network.parameters() if each.ndim < 4 or len(each) <= 3]
    network.read_out.bias.data[1:] = -5  # dots are rare

    def as_matrix(weights: Tensor) -> Tensor:
        return weights.detach().permute(0, 2, 3, 1).view(len(weights), -1)

    matrices = [as_matrix(each) for each in inner]
    optimisers: list[Any] = [
        torch.optim.Muon(matrices, 0.004, weight_decay=0.03),
        torch.optim.Adam(outer, 0.002, (0.9, 0.99), fused=True),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(each, lambda k: min((k + 1) / 100, 1 - k / UPDATES))
        for each in optimisers
    ]
    for planes, wanted, counts, fit in (bar := tqdm(batches(), total=UPDATES)):
        with torch.autocast("cpu", torch.bfloat16):
            odds, votes = network(planes)
        by_pixel = surprise(odds.float(), wanted.float(), counts.float(), reduction="none")
        losses = torch.cat([by_pixel.mean((0, 2, 3)), surprise(fit_of(votes.float()), fit)[None]])
        network.zero_grad()
        (losses @ torch.tensor([1, 1, 1, 0.04])).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 0.2)
        for matrix, weights in zip(matrices, inner, strict=True):
            matrix.grad = as_matrix(weights.grad)
        for part in (*optimisers, *schedules):
            part.step()
        bar.set_postfix(loss=f"{losses[0].item():.4f}", refresh=False)
    return network


if __name__ == "__main__":
    torch.set_num_threads(1)  # the sketches take another core
    save_file({k: v.half().contiguous() for k, v in train().state_dict().items()}, WEIGHTS)
