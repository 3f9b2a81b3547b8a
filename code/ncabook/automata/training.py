"""Backpropagation through time: one rule's training, an update at a time."""

import math
from collections import deque
from collections.abc import Mapping
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ncabook.automata.optimisers import OPTIMISERS
from ncabook.automata.rollout import sent
from ncabook.automata.rule import Rule
from ncabook.automata.schedule import Schedule
from ncabook.automata.settings import Count, Whole, checked, require_order
from ncabook.automata.task import Batch, Stage, Task, runner
from ncabook.errors import InputError, TrainingFailed, unknown

# A rollout leaves the processor's caches cold, and seeding then takes several times as long. So
# this many updates are drawn at once.
AHEAD = 32


class Draw(NamedTuple):
    """What chance gives one update."""

    steps: int
    batch: int
    slots: Tensor | None  # in the pool
    rng: np.random.Generator  # for all else


class Training:
    """A rule and a task, with the pool and the optimiser that join them."""

    def __init__(self, rule: Rule, task: Task, schedule: Schedule, backend: str = "auto") -> None:
        self.rule, self.task, self.schedule, self.backend = rule, task, schedule, backend
        self.earlier = getattr(rule, "updates", 0)  # so that a second training draws new batches
        self.losses: list[float] = []
        self.scores: list[dict[str, float]] = []
        self.best: dict[str, Tensor] = {}
        self.backends: set[str] = set()
        self.draws: deque[Draw] = deque()
        task.adopt(rule)
        task.before_training(rule)

        self.pool: Batch = {}  # where earlier rollouts ended, for later ones to start from
        checked("batch", task.batch, Count)
        if checked("pool_size", task.pool_size, Whole):
            require_order(task, "batch", "pool_size")
            with torch.no_grad():
                rng = np.random.default_rng([schedule.seed, self.earlier, 1])
                self.pool = task.starts(rule, rng, task.pool_size)

        own = {*rule.parameters()}
        self.of_task = {n: w for n, w in task.trained_weights().items() if w not in own}
        self.weights = dict(rule.named_parameters()) | {
            f"task.{name}": each for name, each in self.of_task.items() if each.requires_grad
        }
        self.known = own | {*self.of_task.values()}
        self.stages = list(task.training_stages(rule))
        shares = accumulate((stage.share for stage in self.stages[:-1]), initial=0.0)
        done = np.arange(schedule.updates) / max(1, schedule.updates)
        self.bounds = [*np.searchsorted(done, list(shares)).tolist(), schedule.updates]
        values = {name: each.detach() for name, each in self.weights.items()}
        self.blocks = [_blocks(s, values if s.blocks else self.weights) for s in self.stages]
        make = OPTIMISERS.get(schedule.optimiser, schedule.optimiser)
        self.optimiser = make(list(dict.fromkeys(b for blocks in self.blocks for b in blocks)))
        if not isinstance(self.optimiser, torch.optim.Optimizer):
            raise InputError(f"optimiser must return a torch optimiser, not {self.optimiser!r}.")
        given = schedule.learning_rate
        self.rates = [each["lr"] if given is None else given for each in self.groups]
        self.forget_gradients()

    def draw(self, number: int) -> Draw:
        """Each update has a stream of its own, so a training can resume at any."""
        task, schedule, slots = self.task, self.schedule, None
        rng = np.random.default_rng([schedule.seed, self.earlier + number])
        steps = int(rng.integers(schedule.min_steps, schedule.max_steps, endpoint=True))
        if self.pool:
            slots = sent(rng.choice(task.pool_size, task.batch, replace=False), self.pool["state"])
        return Draw(steps, task.batch, slots, rng)

    def attempt(self) -> Tensor:
        """Draw a batch, roll it out, and return the loss."""
        rule, task, schedule, number = self.rule, self.task, self.schedule, len(self.losses)
        task.share_done = number / schedule.updates
        if not self.draws or self.draws[0].batch != task.batch:  # a callback may change it
            self.draws = deque(map(self.draw, range(number, number + AHEAD)))
        steps, _, self.slots, rng = self.draws.popleft()
        if self.slots is not None:
            batch = {name: each.index_select(0, self.slots) for name, each in self.pool.items()}
            task.disturb(rule, batch, rng, self.earlier + number)
        else:
            batch = task.starts(rule, rng, task.batch)

        how: dict[str, Any] = {"backend": self.backend, "report": self.backends.add}
        run = runner(rule, batch, rng, schedule.fire_rate, **how)
        final, loss = task.attempt(run, batch, steps, rng)
        self.outcome = final.detach(), batch
        return self.require_usable(loss)

    def adjust(self, loss: float) -> None:
        """Move the weights down their gradients, and put the batch back into the pool."""
        number = len(self.losses)
        index = sum(number >= bound for bound in self.bounds[1:])
        stage, (first, last) = self.stages[index], self.bounds[index : index + 2]
        gradients = _blocks(stage, {name: each.grad for name, each in self.weights.items()})
        for each in self.weights.values():
            each.grad = None
        for block, gradient in zip(self.blocks[index], gradients, strict=True):
            if gradient is not None:
                # Keep its direction and drop its size, which swings over a long rollout.
                block.grad = gradient / torch.linalg.vector_norm(gradient).add_(1e-8)

        share = stage.rate * self.schedule.share_of_rate((number - first) / (last - first))
        for group, rate in zip(self.groups, self.rates, strict=True):
            group["lr"] = rate * share
        self.optimiser.step()
        self.forget_gradients()
        kept = self.task.keep(*self.outcome)
        for name in self.pool.keys() & kept.keys():
            self.pool[name][self.slots] = kept[name].detach()
        self.losses.append(loss)

    @property
    def groups(self) -> list[dict[str, Any]]:
        return self.optimiser.param_groups

    def forget_gradients(self) -> None:
        for each in (*self.weights.values(), *(p for g in self.groups for p in g["params"])):
            each.grad = None  # `zero_grad` does only this, in ten times as long

    def require_usable(self, loss: Any) -> Tensor:
        name = type(self.task).__name__
        if not (isinstance(loss, Tensor) and loss.numel() == 1):
            raise InputError(f"{name}.loss must return one number, as a tensor. Take its `mean()`.")
        if not loss.requires_grad:
            raise InputError(
                f"{name}.loss does not depend on any weight that needs a gradient. Compute it "
                "from `final` in torch, with no `detach` or numpy, for a rule that is not frozen."
            )
        if not self.losses and {*self.task.parameters()} - self.known:
            raise InputError(f"{name} makes a layer too late to train it. Do so in `__init__`.")
        return loss

    def value_of(self, loss: Tensor) -> float:
        """The one moment of an update that waits for the device."""
        if not math.isfinite(value := loss.item()):
            raise TrainingFailed(
                f"The loss became {value} at update {len(self.losses) + 1}: the state blew up. "
                "Lower the learning rate or shorten the rollouts (in a profile: learningRate, "
                "maxSteps)."
            )
        return value

    def score(self, keep_best: str | None) -> None:
        self.mark_rule()
        scores = self.task.score(self.rule)
        self.scores.append({**scores, "update": len(self.losses)})
        if keep_best is not None:
            keep_best = "loss" if keep_best == "validation_loss" else keep_best
            if keep_best not in scores:
                raise unknown("score", keep_best, scores, "keep_best")
            sign = -1 if keep_best.rpartition("_")[2] == "loss" else 1
            merits = [sign * each[keep_best] for each in self.scores]
            if not math.isnan(merits[-1]) and merits[-1] >= np.nanmax(merits):
                self.best = {name: each.clone() for name, each in self.state().items()}

    def state(self) -> dict[str, Tensor]:
        """The live weights and buffers of the rule and the task."""
        of_task = {f"task.{name}": each.detach() for name, each in self.of_task.items()}
        return self.rule.state_dict() | of_task

    def take(self, weights: Mapping[str, Tensor]) -> None:
        live = self.state()
        for name, each in weights.items():
            live[name].copy_(each)

    def finish(self) -> None:
        self.take(self.best)
        self.mark_rule()
        self.forget_gradients()
        for group, rate in zip(self.groups, self.rates, strict=True):
            group["lr"] = rate  # the optimiser may be the user's, and serve again
        self.task.share_done = 1.0

    def mark_rule(self) -> None:
        """Leave on the rule what is needed to run it as it was trained."""
        rule, schedule = self.rule, self.schedule
        if self.losses:
            rule.updates = self.earlier + len(self.losses)
            rule.fire_rate, rule.trained_steps = schedule.fire_rate, schedule.max_steps
            rule.task_settings = self.task.stored_settings()
            self.task.lend(rule, self.of_task)


def _blocks(stage: Stage, tensors: Mapping[str, Any]) -> list[Any]:
    return stage.blocks(tensors) if stage.blocks else list(tensors.values())
