"""The tuned recipe: the pool again, with harder wounds, a bounded state and a falling rate."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ncabook.automata.soap import Soap
from ncabook.automata.training import Batch, Optimiser, adam
from ncabook.growth.arms import PoolArm, errors
from ncabook.growth.fitting import fit
from ncabook.growth.target import ALPHA, RGBA
from ncabook.growth.wounds import Wounds
from ncabook.lab import Output, Runtime

LAST_RATE = 0.01  # as a share of the first
BOUND = 2.0  # on the size of any channel's value; the target itself stays within 1
LEAST_ERROR = 1e-4  # keeps the slope of a power below 1 finite at a perfect match
OPTIMISERS: dict[str, Optimiser] = {"adam": adam, "soap": Soap}


class TunedArm(PoolArm):
    def __init__(self, seed: Tensor, target: Tensor, settings: Mapping[str, Any]) -> None:
        sizes = settings["batch"], settings["poolSize"], settings["damagePerBatch"]
        super().__init__(seed, target, *sizes)
        body = target[..., ALPHA].cpu().numpy() > settings["aliveThreshold"]
        half_axes = settings["minWound"], settings["maxWound"]
        self.wounds = Wounds(body, half_axes, settings["invertedWounds"])
        self.power, self.penalty = settings["lossPower"], settings["overflowPenalty"]

    def wound(self, rng: np.random.Generator) -> np.ndarray:
        return self.wounds.draw(rng)

    def loss(self, final: Tensor, batch: Batch, steps: int) -> Tensor:
        """The error, and a penalty on values past the bound, where a slow drift would lead."""
        blank = self.target.square().mean()  # in these units the error is 1 - match
        error = (errors(final, self.target) / blank + LEAST_ERROR) ** self.power  # [batch]
        excess = final - final.clamp(-BOUND, BOUND)  # [batch, height, width, channels]
        overflow = excess.square().sum(dim=-1).mean() / RGBA / blank
        return blank * (error.mean() + self.penalty * overflow)


def falling_rate(update: int, settings: Mapping[str, Any]) -> float:
    """Down a straight line over the last `rateFall` of the updates, and level before that."""
    left = 1 - update / settings["trainSteps"]
    height = min(1.0, left / settings["rateFall"])
    return settings["learningRate"] * (LAST_RATE + (1 - LAST_RATE) * height)


def fit_tuned(
    seed: np.ndarray, target: np.ndarray, settings: Mapping[str, Any], runtime: Runtime
) -> Output:
    """Train a rule to grow `target` from the state `seed`, hold it, and heal it."""
    tensor = partial(torch.tensor, device=runtime.device)
    task = TunedArm(tensor(seed), tensor(target), settings)
    optimiser = OPTIMISERS[settings.get("optimiser", "adam")]
    return fit(task, settings, partial(falling_rate, settings=settings), runtime, optimiser)
