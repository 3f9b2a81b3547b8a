"""Backpropagation through time: the one loop that trains every rule in the book."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from ncabook.automata.checkpoint import Runtime, restore, snapshot
from ncabook.automata.errors import TrainingFailed
from ncabook.automata.firing import Firing
from ncabook.automata.kernels.dispatch import training_backend
from ncabook.automata.pool import Pool
from ncabook.automata.rollout import rollout

Optimiser = Callable[[Iterable[Tensor]], torch.optim.Optimizer]


def adam(parameters: Iterable[Tensor]) -> torch.optim.Optimizer:
    return torch.optim.Adam(parameters, fused=True)


@dataclass(frozen=True)
class Schedule:
    seed: int
    updates: int
    min_steps: int
    max_steps: int
    fire_rate: float
    learning_rate: Callable[[int], float]  # of the update's number, from 0
    optimiser: Optimiser = adam


@dataclass(frozen=True)
class Batch:
    state: Tensor  # [batch, height, width, channels]
    fixed: tuple[Tensor, ...] = ()
    notes: dict[str, Tensor] = field(default_factory=dict)  # the task's own: slots, targets, ages


class Task(Protocol):
    """Where rollouts start and how they are judged. All that it remembers is in its pool."""

    @property
    def pool(self) -> Pool | None: ...

    def draw(self, rng: np.random.Generator, update: int) -> Batch: ...

    def loss(self, final: Tensor, batch: Batch, steps: int) -> Tensor: ...

    def keep(self, final: Tensor, batch: Batch, steps: int) -> None: ...


def train(rule: nn.Module, task: Task, schedule: Schedule, runtime: Runtime) -> NDArray[np.float64]:
    """Train the rule in place, and return the loss of every update."""
    rule.to(runtime.device)
    optimiser = schedule.optimiser(rule.parameters())
    losses = restore(runtime.load_checkpoint(), rule, optimiser, task.pool)

    with training_backend(rule, runtime) as backend:
        for update in range(len(losses), schedule.updates):
            rng = np.random.default_rng([schedule.seed, update])  # so a resumed run draws the same
            steps = int(rng.integers(schedule.min_steps, schedule.max_steps, endpoint=True))
            batch = task.draw(rng, update)
            firing = Firing.draw(rng, len(batch.state), schedule.fire_rate)

            final = rollout(rule, batch.state, firing, steps, *batch.fixed, backend=backend)
            loss = task.loss(final, batch, steps)

            optimiser.zero_grad()
            loss.backward()
            normalise_gradients(rule)
            optimiser.param_groups[0]["lr"] = schedule.learning_rate(update)
            optimiser.step()

            losses.append(finite(loss.item(), update))
            task.keep(final.detach(), batch, steps)
            runtime.progress(update + 1, schedule.updates)
            if runtime.checkpoint_due():
                runtime.save_checkpoint(snapshot(rule, optimiser, task.pool, losses))
    return np.array(losses)


def normalise_gradients(rule: nn.Module) -> None:
    """Keep each gradient's direction and drop its size, which swings over a long rollout."""
    for parameter in rule.parameters():
        if parameter.grad is not None:
            parameter.grad /= parameter.grad.norm() + 1e-8


def finite(loss: float, update: int) -> float:
    if not math.isfinite(loss):
        raise TrainingFailed(
            f"The loss became {loss} at update {update + 1}: the state blew up. "
            "Lower learningRate, or shorten the rollouts with maxSteps."
        )
    return loss
