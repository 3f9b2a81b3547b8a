"""A picture as layers of bright strokes, one for each direction: [count, LAYERS, side, side]."""

from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.fft import irfft2, rfft2
from torch.nn import functional

from ncabook.texture.loss import pyramid

LAYERS = 6
ANGLES = np.arange(2 * LAYERS) * np.pi / (2 * LAYERS)  # two to a layer
REACH, LENGTH, WIDTH = 12, 7.5, 1.0  # of a stroke's block, and its spreads along and across
PRICE = 0.75  # of a stroke's brightness, in the picture's standard deviations
ROUNDS = 150
LOUDNESS = 0.4  # keeps a layer within the bound on a cell's values

# Each view of a layer is one blur less another. A blur is its spread along and across the strokes.
Blur = tuple[float, float]
VIEWS: list[tuple[Blur, Blur | None]] = [
    ((0, 0), None),
    ((7, 0), None),
    ((0, 0), (1, 0)),
    ((0, 0), (3, 0)),
    ((3, 0), (12, 0)),
    ((4, 0), (4, 1.5)),
    ((4, 1), (4, 4)),
]

FAINT, OPAQUE = 0.06, 0.16  # between these values a stroke comes to hide what lies below
SHADOW = 0.5


def split(grey: Tensor) -> Tensor:
    """The fewest strokes that add up to the fine detail of [count, side, side] pictures.

    Each round moves the strokes' brightnesses downhill on the squared error, and charges a price.
    """
    grey = (grey - grey.mean()) / grey.std().clamp(min=1e-3)
    grey = functional.pad(grey, (REACH,) * 4, mode="reflect")
    side = grey.shape[-1]
    strokes, detail = _stroke_waves(side), 1 - _blur(side, 0, 3, 3)
    seen, wanted = strokes * detail, rfft2(grey) * detail
    step = 1 / seen.abs().square().sum(dim=0).max()
    found = ahead = torch.zeros(len(grey), len(ANGLES), side, side)
    for number in range(ROUNDS):
        error = (rfft2(ahead) * seen).sum(dim=1) - wanted
        slope = irfft2(error[:, None] * seen.conj(), (side, side))
        last, found = found, (ahead - step * (slope + PRICE)).relu()
        ahead = found + number / (number + 3) * (found - last)
    layers = irfft2(rfft2(found) * strokes, (side, side)).unflatten(1, (LAYERS, 2)).sum(dim=2)
    return LOUDNESS * layers[..., REACH:-REACH, REACH:-REACH]


class Likeness:
    """Each of our layers should look like the picture's layers, turned to its own direction."""

    def __init__(self, layers: Tensor) -> None:
        inner = slice(REACH // 2, -REACH // 2)  # the picture is no torus
        self.wanted = _views(layers)[..., inner, inner].movedim(2, 0).flatten(1).sort().values
        self.spread = self.wanted.std(dim=1, keepdim=True) + 0.3 * layers.std()

    def __call__(self, layers: Tensor) -> Tensor:
        """The distance between each view's two heaps of values, paired in sorted order."""
        ours = _views(layers).flatten(0, 1).flatten(2)  # [count * layers, views, pixels]
        order = torch.from_numpy(np.argsort(ours.detach().cpu().numpy())).to(ours.device)
        ranks = np.linspace(0, self.wanted.shape[1], 2 * ours.shape[2] + 1)[1::2].astype(int)
        errors = (ours.gather(2, order) - self.wanted[:, ranks].to(ours)) / self.spread.to(ours)
        return errors.square().mean(dim=(1, 2)).sqrt().mean()


def heaped(layers: Tensor) -> Tensor:
    """How bright each pixel is, when layers hide and shade those below. The upright lie on top."""
    heap = 0.28 + layers.amax(dim=1) / 2
    for number in np.argsort(np.sin(ANGLES[::2]), kind="stable"):
        cover = ((layers[:, number] - FAINT) / (OPAQUE - FAINT)).clamp(0, 1)
        shaded = heap * (1 - SHADOW * pyramid(cover, 3)[-1])
        heap = shaded.lerp(0.45 + layers[:, number].clamp(0, 0.7) / 2, cover)
    return heap


def _views(layers: Tensor) -> Tensor:
    """[count, layers, views, side, side]"""
    side = layers.shape[-1]
    return irfft2(rfft2(layers)[:, :, None] * _view_waves(side).to(layers), (side, side))


@cache
def _view_waves(side: int) -> Tensor:
    def view(angle: float, blur: Blur, less: Blur | None) -> Tensor:
        return _blur(side, angle, *blur) - (_blur(side, angle, *less) if less else 0)

    angles = ANGLES.reshape(LAYERS, 2).mean(axis=1)
    return torch.stack([torch.stack([view(angle, *each) for each in VIEWS]) for angle in angles])


def _blur(side: int, angle: float, along: float, across: float) -> Tensor:
    """What a Gaussian blur with these spreads leaves of each wave."""
    y, x = torch.fft.fftfreq(side)[:, None], torch.fft.rfftfreq(side)
    cos, sin = np.cos(angle), np.sin(angle)
    squares = (along * (x * cos + y * sin)) ** 2 + (across * (y * cos - x * sin)) ** 2
    return torch.exp(-2 * np.pi**2 * squares)


def _stroke_waves(side: int) -> Tensor:
    y, x = (np.indices((side, side)) + side // 2) % side - side // 2
    cos, sin = (way(ANGLES)[:, None, None] for way in (np.cos, np.sin))
    along, across = (x * cos + y * sin) / LENGTH, (y * cos - x * sin) / WIDTH
    strokes = torch.from_numpy(np.exp(-(along**4 + across**2) / 2)).float()
    return rfft2(strokes / strokes.norm(dim=(1, 2), keepdim=True))
