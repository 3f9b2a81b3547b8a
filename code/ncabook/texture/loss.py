"""How far one heap of patches is from another. Where a patch lay plays no part."""

import numpy as np
import torch
from torch import Tensor

PATCH = 5  # pixels across
SOFTNESS = 0.02  # partners whose costs differ by less than this share a patch between them
BALANCINGS = 15
QUIET = 0.2  # a line with less variance than this is not turned up any further
LEAST_VARIANCE = 0.02  # of any direction in `whitening`, as a share of a pixel's
WHITENING = 0.5  # 0 leaves patches as they are; 1 makes every direction equally loud


def pyramid(pictures: Tensor, scales: int) -> list[Tensor]:
    """[count, height, width, 3] pictures, and ever more blurred copies of the same size."""
    levels = [pictures]
    for scale in range(scales - 1):
        for axis in (1, 2):
            sides = pictures.roll(2**scale, axis) + pictures.roll(-(2**scale), axis)
            pictures = pictures / 2 + sides / 4
        levels.append(pictures)
    return levels


def margin(scale: int, side: int = PATCH) -> int:
    """How far a patch, with its blur, reaches from its centre."""
    return 2**scale * (side // 2 + 1) - 1


def patches(
    level: Tensor, scale: int, count: int, rng: np.random.Generator, wrap: bool, side: int = PATCH
) -> Tensor:
    """Patches from random places, [count, side * side * 3]. Their pixels lie 2**scale apart."""
    pictures, height, width, colours = level.shape
    edge, offsets = 0 if wrap else margin(scale, side), 2**scale * (np.arange(side) - side // 2)
    which = rng.integers(pictures, size=(count, 1, 1))
    rows = (rng.integers(edge, height - edge, (count, 1, 1)) + offsets[:, None]) % height
    columns = (rng.integers(edge, width - edge, (count, 1, 1)) + offsets) % width
    index = torch.from_numpy((which * height + rows) * width + columns).to(level.device)
    return level.reshape(-1, colours).index_select(0, index.flatten()).reshape(count, -1)


def whitening(real: Tensor) -> Tensor:
    """A matrix that turns up the patches' fine detail, and gives them a spread of 1."""
    variances, axes = torch.linalg.eigh(torch.cov(real.T))
    gains = (variances + LEAST_VARIANCE * variances.mean()) ** (-WHITENING / 2)
    return axes * gains @ axes.T / (variances * gains**2).mean().sqrt()


def sliced(ours: Tensor, real: Tensor, directions: Tensor) -> Tensor:
    """Along a line, the cheapest way to move one heap onto another pairs them in sorted order."""
    directions = directions / (directions.norm(dim=1, keepdim=True) + 1e-8)
    places, wanted = directions @ ours.T, directions @ real.T  # [directions, patches]
    order = np.argsort(places.detach().cpu().numpy())  # numpy sorts several times faster
    places = places.gather(1, torch.from_numpy(order).to(places.device))
    wanted = torch.from_numpy(np.sort(wanted.cpu().numpy())).to(places.device)
    errors = (places - wanted).square().mean(dim=1)
    return (errors / (wanted.var(dim=1) + QUIET)).mean().sqrt()


def transport(ours: Tensor, theirs: Tensor) -> Tensor:
    """The mean cost of moving whole patches onto partners, when each partner is used once."""
    with torch.no_grad():
        cost = torch.cdist(ours, theirs).square_() / ours.shape[1]  # [ours, theirs]
        excess = cost - cost.amin(dim=1, keepdim=True)
        excess -= excess.amin(dim=0)
        plan = excess.div_(-SOFTNESS).clamp_(min=-30).exp_()
        taken = torch.ones_like(plan[0])
        for _ in range(BALANCINGS):  # Sinkhorn: rows, then columns, are scaled to sum to 1
            taken = 1 / ((1 / (plan @ taken)) @ plan)
        plan *= taken
        plan /= plan.sum(dim=1, keepdim=True)
    squares = ours.square().sum(dim=1) + plan @ theirs.square().sum(dim=1)
    return (squares - 2 * (ours * (plan @ theirs)).sum(dim=1)).mean() / ours.shape[1]
