"""Weave a texture of crossing strokes: first grow layers of them, then paint their heap."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from torch import Tensor

from ncabook.automata.rule import Rule
from ncabook.automata.schedule import Schedule
from ncabook.automata.soap import Soap
from ncabook.automata.spec import number
from ncabook.automata.task import Batch
from ncabook.automata.training import Trainer
from ncabook.lab import InputError, Runtime
from ncabook.texture import task as plain
from ncabook.texture.picture import RGB
from ncabook.texture.strokes import LAYERS, REACH, Likeness, heaped, split

# With these two curvatures a cell can smooth a channel along one direction, and no other.
SADDLES = [[0, -1, 0], [1, 0, 1], [0, -1, 0]], [[0.5, 0, -0.5], [0, 0, 0], [-0.5, 0, 0.5]]
PERCEIVE = (*plain.PERCEIVE, *map(np.array, SADDLES))
LEAST_CHANNELS = RGB + 2 * LAYERS  # a layer has one channel to show, and one to work with
LAYER_UNITS = 0.6  # the share of the hidden units that the layers divide between them
LAYER_UPDATES = 0.6  # the share of the updates that train them
WEIGHTS = ["hidden.weight", "hidden.bias", "output.weight", "output.bias"]
AGEING = 36  # steps of age that add one rollout to the life that a state can expect
LIKENESS = 10
FIRST_EMPHASIS = 3.0  # on the heap, when painting starts; it is 1 from halfway
PAINTING_RATE = 0.4  # as a share of the layers' learning rate


def require_room(channels: int, hidden: int) -> None:
    if channels < LEAST_CHANNELS or LAYER_UNITS * hidden < LAYERS:
        raise InputError(
            f"Strokes need {LEAST_CHANNELS} channels and {LAYERS / LAYER_UNITS:.0f} hidden units, "
            f"or more, not {channels} and {hidden}."
        )


class StrokeTask(plain.TextureTask):
    """A `TextureTask` whose last six channels are layers of strokes. `StrokeTrainer` trains it.

    guidance: the weight of looking like the layers' heap, beside the loss on patches.
    """

    def __init__(self, *arguments: Any, guidance: float = 1.2, **options: Any) -> None:
        super().__init__(*arguments, **options)
        pictures = self.levels[0]
        side = min(pictures.shape[1:3])
        if side <= 2 * REACH or not (layers := split(pictures[:, :side, :side].mean(dim=-1))).any():
            raise InputError(
                f"picture must hold bright strokes, and be over {2 * REACH} pixels wide."
            )
        self.likeness = Likeness(layers)
        pixels = pictures.flatten(0, 2)
        self.palette, self.spread = pixels[pixels.mean(dim=1).argsort(stable=True)], pixels.std()
        self.guidance = number("guidance", guidance, 0)
        self.emphasis: float | None = None  # the trainer sets it; 0 while the layers learn

    def disturb(self, rule: Rule, batch: Batch, rng: np.random.Generator, update: int) -> None:
        """Strokes go on thickening, so every age must count: the young are many, the old few."""
        chances = 1 / (self.renew_every + batch["age"].cpu().numpy() / AGEING)
        self.renew(rule, batch, np.flatnonzero(rng.random(len(chances)) < chances).tolist(), rng)

    def loss(self, final: Tensor, batch: Batch, rng: np.random.Generator | None = None) -> Tensor:
        layers = final[..., -LAYERS:].movedim(-1, 1)
        if self.emphasis is None:
            raise InputError("Give `fit` a StrokeTask together with trainer=StrokeTrainer.")
        if not self.emphasis:
            excess = final - final.detach().clamp(-plain.BOUND, plain.BOUND)
            return plain.OVERFLOW_PENALTY * excess.abs().mean() + LIKENESS * self.likeness(layers)
        errors = (final[..., :RGB] - self.painting(layers.detach())) / self.spread.to(final)
        guided = self.emphasis * self.guidance * errors.square().mean().sqrt()
        return super().loss(final, batch, rng) + guided

    def painting(self, layers: Tensor) -> Tensor:
        """The heap of the layers in the picture's colours: its brightest for the brightest."""
        heap = heaped(layers)
        ranks = heap.flatten().argsort(stable=True).argsort().view_as(heap)
        return self.palette.to(layers)[(2 * ranks + 1) * len(self.palette) // (2 * heap.numel())]


class StrokeTrainer(Trainer):
    """Each layer has its own hidden units, which see no other layer; else strokes meet in stars.

    SOAP trains the layers first. Then they are held, and the other units learn the colour.
    """

    task: StrokeTask

    def __init__(self, rule: Rule, task: StrokeTask, schedule: Schedule, runtime: Runtime) -> None:
        self.units = int(LAYER_UNITS * rule.hidden.out_features) // LAYERS  # of each layer
        self.switch = int(LAYER_UPDATES * schedule.updates)
        require_room(rule.channels, rule.hidden.out_features)
        if [name for name, _ in rule.named_parameters()] != WEIGHTS:
            raise InputError("Strokes need one hidden layer, biases, and no learned filters.")
        weights = {name: each.detach() for name, each in rule.to(runtime.device).named_parameters()}
        self.blocks = [self.blocks_of(weights, paints) for paints in (False, True)]
        own = [each.clone() for each in self.blocks[False]]
        weights["hidden.weight"][: LAYERS * self.units] = 0
        for block, values in zip(self.blocks[False], own, strict=True):
            block.copy_(values)
        schedule = replace(schedule, optimiser=lambda _: Soap(chain(*self.blocks)))
        super().__init__(rule, task, schedule, runtime)

    def blocks_of(self, weights: Mapping[str, Any], paints: bool) -> list[Tensor]:
        """Views of the weights, or of their gradients, that one stage trains."""
        hidden, output = weights["hidden.weight"], weights["output.weight"]
        hidden = hidden.view(len(hidden), -1, len(output))  # [units, filters, channels]
        bias, lift = weights["hidden.bias"], weights["output.bias"]
        if paints:
            units, own = slice(LAYERS * self.units, None), slice(-2 * LAYERS)
            return [hidden[units], bias[units], output[own, units], lift[own]]
        blocks: list[Tensor] = []
        for layer in range(LAYERS):
            units = slice(layer * self.units, (layer + 1) * self.units)
            own = slice(layer - 2 * LAYERS, None, LAYERS)
            blocks += hidden[units, :, own], bias[units], output[own, units], lift[own]
        return blocks

    def update(self, number: int) -> float:
        done = (number - self.switch) / (self.schedule.updates - self.switch)  # of the painting
        self.task.emphasis = FIRST_EMPHASIS ** max(0, 1 - 2 * done) if done >= 0 else 0
        self.rule.zero_grad()
        return super().update(number)

    def adjust(self, number: int) -> None:
        """Only this stage's weights move, at a rate that falls anew in each stage."""
        paints = number >= self.switch
        gradients = {name: each.grad for name, each in self.rule.named_parameters()}
        slopes = self.blocks_of(gradients, paints)
        for block, slope in zip(self.blocks[paints], slopes, strict=True):
            block.grad = slope / (slope.norm() + 1e-8)
        first, last = (self.switch, self.schedule.updates) if paints else (0, self.switch)
        stage = replace(self.schedule, updates=last - first)
        self.optimiser.param_groups[0]["lr"] = stage.rate(number - first) * PAINTING_RATE**paints
        self.optimiser.step()
