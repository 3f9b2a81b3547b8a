"""What a texture rule is trained to do: fill a torus with patches like those of a picture."""

import os

import numpy as np
import torch
from torch import Tensor

from ncabook.automata.rule import Rule
from ncabook.automata.schedule import Schedule
from ncabook.automata.spec import FILTERS, number, whole
from ncabook.automata.task import Batch, Run, Task
from ncabook.lab import InputError
from ncabook.texture.loss import margin, patches, pyramid, sliced, transport, whitening
from ncabook.texture.picture import RGB, read_picture
from ncabook.texture.shapes import SHAPE, Coverage, Straightness

# The Sobel pair and the Laplacian, made louder: a texture is mostly differences of neighbours.
PERCEIVE = ("identity", *(4 * np.array(each) for each in FILTERS["sobel"] + FILTERS["laplacian"]))
BOUND = 1.0  # on the size of any channel's value
OVERFLOW_PENALTY = 10
PATCHES = 1024  # drawn from each side, at each scale, in each update
DIRECTIONS = 16  # random ones, and as many that point at real patches
DEBIAS = 0.92  # at 1 the grain is right and the shapes are frayed; well below, they are too smooth


class TextureTask(Task):
    """Weave a texture. The rule needs `edge="wrap"`; its first three channels are the colour.

    picture: a file, whose central square is shrunk to at most `size` pixels; or "brick", "grass",
        "gravel" or "leopard"; or RGB from 0 to 1, as [height, width, 3] or several such.
    grid: the side of the torus that is trained on, in cells. A cell is a pixel.
    scales: how many sizes of patch are compared. Each is twice as wide as the last.
    matching: the weight of the transport between whole patches; 0 leaves the sliced loss alone.
    coverage: the weight of holding a likeness of each of the picture's boldest shapes.
    straightness: the weight of having as many straight ridges as the picture.
    pool_size: 0 starts every rollout from a blank grid.
    renew_every: one state of a batch starts blank again once in so many updates.
    """

    schedule = Schedule(min_steps=24, max_steps=40, learning_rate=0.004)

    def __init__(
        self,
        picture: str | os.PathLike[str] | np.ndarray = "leopard",
        size: int = 256,
        *,
        grid: int = 48,
        scales: int = 3,
        matching: float = 4.0,
        coverage: float = 0.0,
        straightness: float = 0.0,
        batch: int = 2,
        pool_size: int = 32,
        renew_every: int = 8,
    ) -> None:
        number("grid", whole("grid", grid, 8), 8, 1024)
        number("scales", whole("scales", scales, 1), 1, 8)
        if isinstance(picture, str | os.PathLike):
            picture, _ = read_picture(picture, whole("size", size, 8), least=8)
        self.grid, self.matching = grid, number("matching", matching, 0)
        self.batch, self.pool_size = batch, pool_size
        self.renew_every = whole("renew_every", renew_every, 1)

        weights = number("coverage", coverage, 0), number("straightness", straightness, 0)
        least = max(2 * margin(scales - 1) + 2, SHAPE * any(weights))
        self.levels = pyramid(_checked(picture, least), scales)
        rng = np.random.default_rng(0)
        self.whitenings = [
            whitening(patches(level, scale, 8 * PATCHES, rng, wrap=False))
            for scale, level in enumerate(self.levels)
        ]
        grey = self.levels[0].mean(dim=-1)
        self.shapes: list[tuple[float, Coverage | Straightness]] = []
        if any(weights) and grey.std(dim=(1, 2)).max() > 1e-3:  # hues of one grey hold no shapes
            self.shapes = [(coverage, Coverage(grey, rng)), (straightness, Straightness(grey))]

    def fresh(self, rule: Rule, rng: np.random.Generator, count: int) -> Batch:
        """Blank grids. Only the coin tosses of firing tell one cell from another."""
        if rule.channels < RGB or rule.spec.edge != "wrap" or rule.spec.gate != "all":
            raise InputError(
                'A texture needs a rule with 3 channels or more, edge="wrap" and gate="all".'
            )
        return {"state": torch.zeros(count, self.grid, self.grid, rule.channels)}

    def disturb(self, rule: Rule, batch: Batch, rng: np.random.Generator, update: int) -> None:
        """States are seldom renewed, so that they grow old. They are never wounded."""
        if update % self.renew_every == 0:
            self.renew(rule, batch, [0], rng)

    def attempt(
        self, run: Run, batch: Batch, steps: int, rng: np.random.Generator
    ) -> tuple[Tensor, Tensor]:
        final = run(batch["state"], steps)
        return final, self.loss(final, batch, rng)

    def loss(self, final: Tensor, batch: Batch, rng: np.random.Generator | None = None) -> Tensor:
        """A penalty on values past the bound, and the distances between patches and shapes."""
        rng = rng or np.random.default_rng(0)
        loss = OVERFLOW_PENALTY * (final - final.detach().clamp(-BOUND, BOUND)).abs().mean()
        for scale, level in enumerate(pyramid(final[..., :RGB], len(self.levels))):
            picture, whiten = self.levels[scale].to(final), self.whitenings[scale].to(final)
            ours = patches(level, scale, PATCHES, rng, wrap=True) @ whiten
            real = patches(picture, scale, PATCHES, rng, wrap=False) @ whiten
            loss = loss + self.distance(ours, real, rng)
        for weight, shapes in self.shapes:
            loss = loss + weight * shapes(final[..., :RGB].mean(dim=-1), rng)
        return loss

    def distance(self, ours: Tensor, real: Tensor, rng: np.random.Generator) -> Tensor:
        """Between two heaps of [count, numbers] patches."""
        random = torch.from_numpy(rng.standard_normal((DIRECTIONS, real.shape[1]))).to(real)
        distance = sliced(ours, real, torch.cat([random, real[:DIRECTIONS] - real.mean(dim=0)]))
        if not self.matching:
            return distance
        # Even two heaps of one texture are apart, and a blur is nearer to both. Take that off.
        some, others = ours.chunk(2)
        to_real, to_own = transport(some, real[: len(some)]), transport(some, others.detach())
        return distance + self.matching * (to_real - DEBIAS * to_own)


def _checked(picture: np.ndarray, least: int) -> Tensor:
    shape = np.shape(picture)
    if len(shape) not in (3, 4) or shape[-1] != RGB or 0 in shape:
        raise InputError(f"picture must be a file or a [height, width, 3] array, not {shape}.")
    if min(shape[-3:-1]) < least:
        raise InputError(
            f"picture is {shape[-2]}x{shape[-3]} pixels, and its widest patches need {least} on "
            "each side. Use a larger picture, or fewer scales."
        )
    pictures = torch.from_numpy(np.array(picture, np.float32)).reshape(-1, *shape[-3:])
    if not 0 <= pictures.min() <= pictures.max() <= 1:
        raise InputError("picture must hold values from 0 to 1.")
    if (pictures == pictures[0, 0, 0]).all():
        raise InputError("picture is one flat colour, which is no texture.")
    return pictures
