"""What a digit rule is trained to do: have every cell name the digit that it is part of."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ncabook.automata.rule import Rule
from ncabook.automata.schedule import Schedule
from ncabook.automata.spec import number, whole
from ncabook.automata.task import Batch, Task
from ncabook.digits import strokes
from ncabook.digits.ink import INK, VOTES, checked, fixed, require_reader
from ncabook.digits.scores import quarrels, tally
from ncabook.lab import InputError

SHARPNESS = 3.0  # votes run from 0 to 1, which is too narrow a range for a softmax
ERROR_PENALTY = 0.3  # on the votes' squared distance from 0 and 1
BOUND, OVERFLOW_PENALTY = 3.0, 0.1  # on any channel's size, where a slow drift would lead
DECIDED, HOPELESS = 30, 150  # ages, in steps: see `DigitTask.settle`


class DigitTask(Task):
    """Read pictures, [count, height, width] from 0 (paper) to 1 (ink), labelled from 0 to 9.

    With neither, it writes 500 digits of its own.
    renewed: states of each batch that start anew, on a new digit.
    mutated: states of each batch whose digit is swapped under them.
    warm_up: updates at first in which every state starts anew.
    noise: its standard deviation, added to every channel before a rollout.
    settle_after: the update from which old states are trained to agree, right or wrong.
    """

    schedule = Schedule(min_steps=16, max_steps=24, learning_rate=0.005)
    demo = "ncabook.digits.demo:task_demo"

    def __init__(
        self,
        images: Any = None,
        labels: Any = None,
        *,
        batch: int = 8,
        pool_size: int = 128,
        renewed: int = 2,
        mutated: int = 2,
        warm_up: int = 500,
        noise: float = 0.05,
        settle_after: int | None = None,
    ) -> None:
        if images is None and labels is None:
            images, labels = strokes.write(500)
        self.images, self.labels = checked(images), np.asarray(labels)
        if self.labels.shape != (len(self.images),) or not np.isin(self.labels, range(VOTES)).all():
            raise InputError(f"labels must be {len(self.images)} whole numbers from 0 to 9.")
        has_ink = self.images.max(axis=(1, 2)) > INK
        if not (has_ink.size and has_ink.all()):
            raise InputError(f"Training needs pictures that each have a grey value above {INK}.")
        self.renewed, self.mutated = whole("renewed", renewed, 0), whole("mutated", mutated, 0)
        self.batch = whole("batch", batch, max(1, renewed + mutated))
        self.pool_size, self.warm_up = pool_size, whole("warm_up", warm_up, 0)
        self.noise = number("noise", noise, 0)
        self.settle_after = None if settle_after is None else whole("settle_after", settle_after, 0)

    def fresh(self, rule: Rule, rng: np.random.Generator, count: int) -> dict[str, Any]:
        """New digits, whose cells know nothing yet."""
        require_reader(rule.spec)
        chosen = rng.integers(len(self.images), size=count)
        images, labels = self.images[chosen], self.labels[chosen].astype(np.int64)
        state = torch.zeros(*images.shape, rule.channels)
        return {"state": state, "label": labels, **fixed(images)}

    def disturb(self, rule: Rule, batch: Batch, rng: np.random.Generator, update: int) -> None:
        """Some states start anew, some wake up in another digit, and the rest go on."""
        if update < self.warm_up:  # an old state has little to teach until the rule can read
            self.renew(rule, batch, list(range(self.batch)), rng)
            return
        order = np.arange(self.batch)
        if self.settle_after is not None and update >= self.settle_after:
            order = self.settle(batch)
        state, ink, mutants = batch["state"], batch["mask"], order[: self.mutated].tolist()
        beliefs = state[mutants]
        self.renew(rule, batch, order[: self.mutated + self.renewed].tolist(), rng)
        state[mutants] = beliefs * ink[mutants, ..., None]
        cells = ink.flatten().nonzero()[:, 0]
        jolt = torch.from_numpy(rng.standard_normal((len(cells), rule.channels), np.float32))
        state.view(-1, rule.channels).index_add_(0, cells, jolt.to(state), alpha=self.noise)

    def settle(self, batch: Batch) -> np.ndarray:
        """Label each old state as most of its cells do, and order the batch with quarrels last.

        Told the truth, a digit that has agreed on a mistake would learn to split again.
        """
        ink, age = batch["mask"].cpu().numpy(), batch["age"].cpu().numpy()
        labels = np.full(ink.shape, -1)  # [batch, height, width]
        labels[ink] = batch["state"].cpu().numpy()[ink][:, :VOTES].argmax(axis=1)
        majority = torch.from_numpy(tally(labels).argmax(axis=1)).to(batch["label"])
        batch["label"] = torch.where(batch["age"] > DECIDED, majority, batch["label"])
        return np.argsort(quarrels(labels) & (age < HOPELESS), kind="stable")

    def loss(self, final: Tensor, batch: Batch) -> Tensor:
        """Every cell of ink should vote 1 for the right digit, and 0 for the other nine."""
        inked = batch["mask"].flatten().nonzero()[:, 0]  # [cells]
        cells = final.flatten(0, 2).index_select(0, inked)  # [cells, channels]
        label = batch["label"][inked // batch["mask"][0].numel()]
        votes = cells[:, :VOTES]  # [cells, 10]
        error = (votes - functional.one_hot(label, VOTES)).square().sum(dim=1)  # [cells]
        overflow = cells - cells.detach().clamp(-BOUND, BOUND)
        return (
            functional.cross_entropy(SHARPNESS * votes, label)
            + ERROR_PENALTY * error.mean()
            + OVERFLOW_PENALTY * overflow.square().sum(dim=1).mean()
        )
