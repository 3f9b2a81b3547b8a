"""The small network that tells a picture's walls and dots. tools/train_maze_reader.py trains it."""

from functools import cache
from itertools import pairwise
from pathlib import Path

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
FALLING, RISING = (1, 2, 3, 3, 2), (1, 2, 2, 2)  # its layers, on the way down and on the way up
STRIDE = 2 ** (len(WIDTHS) - 1)  # a picture's sides are multiples of this
STRIP, OVERLAP = 512, 64  # rows that are read at once, and rows of context on each side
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
        self.read_out, self.vote = nn.Conv2d(WIDTHS[0], 3, 1), nn.Conv2d(WIDTHS[-1], 2, 1)

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        """Log odds of wall, green dot and red dot, [batch, 3, height, width]; and the `votes`."""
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


def planes_of(pixels: NDArray[np.uint8], negative: bool) -> Tensor:
    """What the network is shown: [1, PLANES, height, width]. A negative keeps its hues."""
    grey, blue, red = np.moveaxis(pixels @ Y_CB_CR, -1, 0)
    grey = 255 - grey if negative else grey
    smooth = ndimage.uniform_filter(grey, 3)
    darkest, paper = np.quantile(grey[::2, ::2], [0.005, 0.85]).tolist()
    # Ink is what a pixel lacks of the paper beneath, which shows when strokes are closed over.
    near, far = ndimage.grey_closing(grey, 7), ndimage.grey_closing(smooth, 21)
    inks = paper - grey, near - grey, far - grey
    is_paper = grey[::2, ::2] >= paper - 10
    blue, red = (hue - np.median(hue[::2, ::2][is_paper]) for hue in (blue, red))
    grain = np.quantile(abs(grey - smooth)[::2, ::2][is_paper], 0.6)
    # Faint differences are magnified, and strong ones are not.
    faint = np.arcsinh([*(ink / 12 for ink in inks), (grey - smooth) / 4, blue / 16, red / 16])
    strong = [ink / max(paper - darkest, 32) for ink in inks]
    r, g, b = np.moveaxis(pixels, -1, 0).astype(np.float32)
    dots = (r - np.maximum(g, b)).clip(0) / 100, (g - np.maximum(r, b)).clip(0) / 100
    whole = (np.full_like(grey, each) for each in (np.arcsinh(grain) / 2, negative, 1))
    kinds = *faint / 2, *np.clip(strong, -2, 2), *dots, grey / 128 - 1, red / 64, *whole
    planes = np.stack(kinds, axis=-1, dtype=np.float32)
    return torch.from_numpy(planes).permute(2, 0, 1)[None]


@torch.no_grad()
def look(
    image: Image.Image, negative: bool, shrink: int, turned: bool
) -> tuple[NDArray[np.float32], float]:
    """The three log odds at each pixel, [3, height, width]; and the picture's `fit_of`."""

    def turn(grids: Tensor) -> Tensor:
        return (
            grids.mT.flip(2, 3).contiguous(memory_format=torch.channels_last) if turned else grids
        )

    small = image.reduce(shrink)
    padding = (0, -small.height % STRIDE), (0, -small.width % STRIDE), (0, 0)
    planes = turn(planes_of(np.pad(np.asarray(small), padding, "edge"), negative))
    strips, votes = [], []
    for top in range(0, planes.shape[2], STRIP):
        above = min(top, OVERLAP)
        odds, vote = _trained()(planes[:, :, top - above : top + STRIP + OVERLAP])
        strips.append(odds[:, :, above : above + STRIP])
        votes.append(vote)
    odds = functional.interpolate(turn(torch.cat(strips, 2)), scale_factor=shrink, mode="bilinear")
    return odds[0, :, : image.height, : image.width].numpy(), float(fit_of(torch.cat(votes, 2)))


@cache
def _trained() -> Network:
    with torch.device("meta"):  # so that torch's random numbers are left as they were
        network = Network()
    network.load_state_dict(load_file(WEIGHTS), assign=True)
    return network.float()
