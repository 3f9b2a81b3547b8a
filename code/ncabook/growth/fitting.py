"""What every growth recipe shares: the same starting weights, the loop, and what is stored."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ncabook.automata.errors import TrainingFailed
from ncabook.automata.layers import weights_of
from ncabook.automata.losses import final_loss, loss_tables
from ncabook.automata.pool import Pool
from ncabook.automata.training import Batch, Optimiser, Schedule, Task, adam, train
from ncabook.growth.rule import GrowthRule
from ncabook.lab import Output, Runtime

# Dead states give no gradient, but Adam's momentum can still carry a rule back to life.
# After this many updates the momentum is spent too.
PATIENCE = 50


class Watched:
    """A task that stops the run when nothing has survived a rollout for a long while."""

    def __init__(self, task: Task) -> None:
        self.task, self.update, self.lifeless = task, 0, 0

    @property
    def pool(self) -> Pool | None:
        return self.task.pool

    def draw(self, rng: np.random.Generator, update: int) -> Batch:
        self.update = update
        return self.task.draw(rng, update)

    def loss(self, final: Tensor, batch: Batch, steps: int) -> Tensor:
        return self.task.loss(final, batch, steps)

    def keep(self, final: Tensor, batch: Batch, steps: int) -> None:
        self.task.keep(final, batch, steps)
        self.lifeless = 0 if torch.count_nonzero(final) else self.lifeless + 1
        if self.lifeless == PATIENCE:
            raise TrainingFailed(
                f"Every cell has died in every rollout since update {self.update + 2 - PATIENCE}, "
                "and a dead grid gives no gradient to learn from. "
                "Lower learningRate or aliveThreshold, or try another seed."
            )


def fit(
    task: Task,
    settings: Mapping[str, Any],
    learning_rate: Callable[[int], float],
    runtime: Runtime,
    optimiser: Optimiser = adam,
) -> Output:
    """Train a new rule. Its starting weights depend on the seed and the sizes, not on the task."""
    rule = GrowthRule(
        settings["channels"],
        settings["hidden"],
        np.random.default_rng(settings["seed"]),
        alive_threshold=settings["aliveThreshold"],
    )
    schedule = Schedule(
        seed=settings["seed"],
        updates=settings["trainSteps"],
        min_steps=settings["minSteps"],
        max_steps=settings["maxSteps"],
        fire_rate=settings["fireRate"],
        learning_rate=learning_rate,
        optimiser=optimiser,
    )
    losses = train(rule, Watched(task), schedule, runtime)
    mean_steps = (schedule.min_steps + schedule.max_steps) / 2
    return Output(
        metrics={
            "final_loss": final_loss(losses),
            "parameters": sum(parameter.numel() for parameter in rule.parameters()),
            "updates": len(losses),
            "sample_steps": round(len(losses) * settings["batch"] * mean_steps),
        },
        tables=loss_tables(losses, settings["logEvery"]),
        arrays={"weights": weights_of(rule)},
    )
