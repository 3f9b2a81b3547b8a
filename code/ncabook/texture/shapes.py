"""Two losses on shapes too wide for a small patch. Pictures are grey: [count, height, width]."""

from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ncabook.texture.loss import patches, whitening

SHAPE = 13  # pixels across a patch that can hold a blade of grass
BOLD = 0.15  # the share of the picture's wide patches, by contrast, that the rule must hold
CLEANING = 0.6  # at 1, a patch matches best with all its grain wiped off

ANGLES = np.arange(16) * np.pi / 16
RADIUS, LENGTH = 4, 1.8  # of a ridge filter, and its spread along the ridge, in pixels
REACHES = (4, 8)  # a straight ridge goes on this far, both ways
SOFTNESS = 0.4  # of the least along a ridge and the greatest over angles, in standard deviations


class Coverage:
    """Each of the picture's bold patches looks for its likeness among ours."""

    def __init__(self, picture: Tensor, rng: np.random.Generator) -> None:
        wide = _wide_patches(picture, 2**15, rng, wrap=False)
        self.whitening = whitening(wide)
        wide = wide @ self.whitening
        self.bold = functional.normalize(wide[wide.norm(dim=1).topk(int(BOLD * len(wide)))[1]])

    def __call__(self, woven: Tensor, rng: np.random.Generator) -> Tensor:
        """1 less the mean correlation of the pairs."""
        ours = _wide_patches(woven, 2048, rng, wrap=True) @ self.whitening.to(woven)
        size = ours.norm(dim=1, keepdim=True).clamp(min=1e-3)
        ours = ours / (size**CLEANING * size.detach() ** (1 - CLEANING))
        real = self.bold[rng.integers(len(self.bold), size=512)].to(woven)
        likest = torch.from_numpy((real @ ours.detach().T).cpu().numpy().argmax(axis=1))
        return 1 - (ours.index_select(0, likest.to(woven.device)) * real).sum(dim=1).mean()


class Straightness:
    """Ours should have as many straight, bright ridges as the picture, at whatever angle."""

    def __init__(self, picture: Tensor) -> None:
        filters = _ridge_filters()
        self.filters = filters / functional.conv2d(picture[:, None], filters).std()
        edge = min(RADIUS + max(REACHES), min(picture.shape[1:]) // 4)  # the picture is no torus
        self.wanted = self.ridges(picture)[..., edge:-edge, edge:-edge].flatten(1).sort().values
        self.spread = self.wanted.std(dim=1, keepdim=True).clamp(min=0.1)

    def __call__(self, woven: Tensor, rng: np.random.Generator) -> Tensor:
        """The distance between the two heaps of ridges, paired in sorted order."""
        ours = self.ridges(woven).flatten(1)
        order = torch.from_numpy(np.argsort(ours.detach().cpu().numpy())).to(woven.device)
        ranks = np.linspace(0, self.wanted.shape[1], 2 * ours.shape[1] + 1)[1::2].astype(int)
        errors = ours.gather(1, order) - self.wanted[:, ranks].to(woven)
        return (errors / self.spread.to(woven)).square().mean().sqrt()

    def ridges(self, pictures: Tensor) -> Tensor:
        """The strongest ridge through each pixel, [reaches, count, height, width].

        A ridge is as strong as its weakest part.
        """
        wrapped = functional.pad(pictures[:, None], (RADIUS,) * 4, mode="circular")
        short = functional.conv2d(wrapped, self.filters.to(pictures))  # [count, angles, ...]
        weakness = (-short.clamp(-12, 12) / SOFTNESS).exp().flatten(1)
        total, found = weakness, []
        for reach in REACHES:
            for places in (_along(*pictures.shape[1:], way) for way in (reach, -reach)):
                total = total + weakness.index_select(1, places.to(pictures.device))
            found.append(SOFTNESS * total.view_as(short).reciprocal().sum(dim=1).log())
        return torch.stack(found)


def _wide_patches(pictures: Tensor, count: int, rng: np.random.Generator, wrap: bool) -> Tensor:
    wide = patches(pictures[..., None], 0, count, rng, wrap, SHAPE)
    return wide - wide.mean(dim=1, keepdim=True)


def _ridge_filters() -> Tensor:
    """[angles, 1, side, side]: a short bright line between dark sides. A round spot gives 0."""
    y, x = np.mgrid[-RADIUS : RADIUS + 1, -RADIUS : RADIUS + 1]
    filters = []
    for cos, sin in zip(np.cos(ANGLES), np.sin(ANGLES), strict=True):
        along, across = x * cos + y * sin, y * cos - x * sin
        window = np.exp(-((along / LENGTH) ** 2 + across**2) / 2)
        line = window * (np.average(across**2, weights=window) - across**2)
        filters.append(line / np.linalg.norm(line))
    return torch.tensor(filters - np.mean(filters, axis=0)).float()[:, None]


@cache
def _along(height: int, width: int, reach: int) -> Tensor:
    """For each angle and pixel of a torus, the flat index of the one that lies so far along."""
    angle, y, x = np.indices((len(ANGLES), height, width))
    down, across = (np.rint(reach * way(ANGLES[angle])).astype(int) for way in (np.sin, np.cos))
    places = np.ravel_multi_index((angle, y + down, x + across), angle.shape, mode="wrap")
    return torch.from_numpy(places.ravel())
