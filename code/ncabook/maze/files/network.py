"""The small network that tells a picture's walls and dots. tools/train_maze_reader.py trains it."""

from functools import cache
from itertools import pairwise, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from safetensors.torch import load_file
from scipy import ndimage
from torch import Tensor, nn
from torch.nn import functional

WEIGHTS = Path(__file__).with_name("network.safetensors")
PLANES = 16
WIDTHS = 16, 32, 48, 64, 64  # of each level, from the finest
FALLING, RISING = (1, 2, 3, 4, 3), (1, 2, 3, 3)  # its layers, on the way down and on the way up
STRIDE = 2 ** (len(WIDTHS) - 1)  # a picture's sides are multiples of this
TILE, OVERLAP = 512, 64  # the square that is read at once, and its context on each side
Y_CB_CR = np.array([[0.299, -0.169, 0.5], [0.587, -0.331, -0.419], [0.114, 0.5, -0.081]], "f4")


class Network(nn.Module):
    """A U-Net. It takes the walls to be the darker part, and says how well that fits."""

    def __init__(self) -> None:
        super().__init__()
        steps = list(pairwise(WIDTHS))
        self.first = nn.Conv2d(PLANES, WIDTHS[0], 3, padding=1)
        self.falling = nn.ModuleList(map(_Residual, WIDTHS, FALLING))
        self.down = nn.ModuleList(nn.Conv2d(fine, coarse, 2, 2) for fine, coarse in steps)
        self.up = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in steps)
        self.rising = nn.ModuleList(map(_Residual, WIDTHS, RISING))
        self.read_out, self.vote = nn.Conv2d(WIDTHS[0], 4, 1), nn.Conv2d(WIDTHS[-1], 2, 1)

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        """Log odds, [batch, 4, height, width], and the votes that `fit_of` counts.

        The odds are of wall; of being walled off from the dot that lies here; of a green dot; and
        of a red one. The second can be sure where the exact place of a hidden wall cannot.
        """
        levels = [self.falling[0](self.first(planes))]
        for down, block in zip(self.down, self.falling[1:], strict=True):
            levels.append(block(down(levels[-1])))
        found = levels.pop()
        votes = self.vote(found).flatten(2)  # [batch, 2, places]
        for up, block in zip(self.up[::-1], self.rising[::-1], strict=True):
            found = block(levels.pop() + functional.interpolate(up(found), scale_factor=2))
        return self.read_out(found), votes


class _Residual(nn.ModuleList):
    def __init__(self, width: int, depth: int) -> None:
        super().__init__(nn.Conv2d(width, width, 3, padding=1) for _ in range(depth))

    def forward(self, features: Tensor) -> Tensor:
        for layer in self:
            features = features + layer(features.relu())
        return features


def fit_of(votes: Tensor) -> Tensor:
    """Log odds that the walls are the darker part. Each place has an opinion, and a weight."""
    return (votes[:, 0] * votes[:, 1].softmax(dim=-1)).sum(dim=-1)


class Levels(NamedTuple):
    """What holds for a whole picture, so that its tiles are read alike."""

    negative: bool  # whether it is shown with light and dark exchanged. It keeps its hues
    darkest: float
    paper: float
    blue: float  # the paper's hue
    red: float
    grain: float


def levels_of(pixels: NDArray[np.uint8], negative: bool) -> Levels:
    planes = _grey_and_hues(pixels, negative)
    grey, smooth = planes[0, ::2, ::2], ndimage.uniform_filter(planes[0], 3)[::2, ::2]
    darkest, paper = np.quantile(grey, [0.005, 0.85]).tolist()
    is_paper = grey >= paper - 10
    blue, red = np.median(planes[1:, ::2, ::2][:, is_paper], axis=1)
    grain = np.quantile(abs(grey - smooth)[is_paper], 0.6)
    return Levels(negative, darkest, paper, blue, red, grain)


def _grey_and_hues(pixels: NDArray[np.uint8], negative: bool) -> NDArray[np.float32]:
    planes = np.tensordot(Y_CB_CR, pixels, (0, 2))  # [3, height, width]
    planes[0] = 255 - planes[0] if negative else planes[0]
    return planes


def planes_of(pixels: NDArray[np.uint8], levels: Levels) -> Tensor:
    """What the network is shown: [1, PLANES, height, width]."""
    negative, darkest, paper, paper_blue, paper_red, grain = levels
    grey, blue, red = _grey_and_hues(pixels, negative)
    smooth, blue, red = ndimage.uniform_filter(grey, 3), blue - paper_blue, red - paper_red
    # Ink is what a pixel lacks of the paper beneath, which shows when strokes are closed over.
    near, far = ndimage.grey_closing(grey, 7), ndimage.grey_closing(smooth, 21)
    inks = paper - grey, near - grey, far - grey
    # Faint differences are magnified, and strong ones are not.
    faint = np.arcsinh([*(ink / 12 for ink in inks), (grey - smooth) / 4, blue / 16, red / 16])
    strong = [ink / max(paper - darkest, 32) for ink in inks]
    r, g, b = np.moveaxis(pixels, -1, 0).astype(np.float32)
    dots = (r - np.maximum(g, b)).clip(0) / 100, (g - np.maximum(r, b)).clip(0) / 100
    whole = (np.full_like(grey, each) for each in (np.arcsinh(grain) / 2, negative, 1))
    kinds = *faint / 2, *np.clip(strong, -2, 2), *dots, grey / 128 - 1, red / 64, *whole
    planes = torch.from_numpy(np.stack(kinds, dtype=np.float32))[None]
    return planes.contiguous(memory_format=torch.channels_last)


@torch.no_grad()
def look(image: Image.Image, negative: bool, shrink: int) -> tuple[NDArray[np.float32], float]:
    """The log odds from two looks, the second turned over: [2, 4, height, width]. And `fit_of`."""

    def turn(grids: Tensor) -> Tensor:
        return grids.mT.flip(2, 3).contiguous(memory_format=torch.channels_last)

    small = image.reduce(shrink)
    padding = (0, -small.height % STRIDE), (0, -small.width % STRIDE), (0, 0)
    pixels = np.pad(np.asarray(small), padding, "edge")
    levels, odds = levels_of(pixels, negative), torch.empty(2, 4, *pixels.shape[:2])
    votes: list[Tensor] = []
    for rows, columns in product(*map(_tiles, pixels.shape[:2])):
        planes = planes_of(pixels[rows.seen, columns.seen], levels)
        (first, vote), (second, other_vote) = _trained()(planes), _trained()(turn(planes))
        both = torch.cat([first, turn(second)])
        odds[..., rows.place, columns.place] = both[..., rows.kept, columns.kept]
        votes += vote, other_vote
    odds = functional.interpolate(odds, scale_factor=shrink, mode="bilinear")
    return odds[..., : image.height, : image.width].numpy(), float(fit_of(torch.cat(votes, 2)))


class _Span(NamedTuple):
    seen: slice  # of the picture
    kept: slice  # of what was seen
    place: slice  # of the picture


def _tiles(side: int) -> list[_Span]:
    step = TILE if side > TILE + 2 * OVERLAP else side
    return [
        _Span(
            slice(max(0, first - OVERLAP), first + step + OVERLAP),
            slice(min(first, OVERLAP), min(first, OVERLAP) + step),
            slice(first, first + step),
        )
        for first in range(0, side, step)
    ]


@cache
def _trained() -> Network:
    with torch.device("meta"):  # so that torch's random numbers are left as they were
        network = Network()
    network.load_state_dict(load_file(WEIGHTS), assign=True)
    return network.float()
