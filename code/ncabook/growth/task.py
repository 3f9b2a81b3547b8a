"""What a growth rule is trained to do: grow a picture from one cell, hold it and heal it."""

import os
from collections.abc import Sequence
from dataclasses import KW_ONLY, replace
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from numpy.typing import ArrayLike
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from ncabook.automata.rollout import sent
from ncabook.automata.rule import Rule
from ncabook.automata.settings import Amount, Count, Data, Rate, Share, Whole, checked, declared
from ncabook.automata.spec import Spec, Widths
from ncabook.automata.task import Batch, BatchSize, PoolSize, Task, as_states
from ncabook.errors import InputError, TrainingFailed
from ncabook.growth.painter import Painter, coarsened
from ncabook.growth.picture import SIZE, centred, listed, seed_cell, target_of
from ncabook.growth.scores import Rollouts, psnr
from ncabook.growth.target import ALPHA, RGBA, flower, over_white, seed_state
from ncabook.growth.wounds import Ellipses, random_disc
from ncabook.pictures import Picture, name_of

BOUND = 2.0  # on the size of any channel's value; the target itself stays within 1
LIMIT = 100.0  # on what the pool keeps, or a blown-up state would grow on until it overflowed
LEAST_ERROR = 1e-4  # keeps the slope of a power below 1 finite at a perfect match
# Dead states give no gradient, but momentum can still carry a rule back to life.
# After this many updates the momentum is spent too.
PATIENCE = 50
SCORED_ROLLOUTS = 8
LASTING = 10  # times as many steps as growth is given
# Where a painter, or several pictures, depart from the recipe for one plain picture. Both need
# cells that know exactly where they are, and the Laplacian helps most with that.
PAINTED = {"hidden": 128, "perceive": ("identity", "sobel", "laplacian")}
SEVERAL = PAINTED | {"channels": 24, "hidden": 256}
PAINTED_SCHEDULE = {"updates": 1500, "learning_rate": 0.006}
UPDATES_A_PICTURE, SEVERAL_RATE = 3500, 0.004  # a long training is safer at the lower rate

Choice = Whole | tuple[float, ...]  # a picture's number, or a share of each


@declared
class GrowthTask(Task):
    """Grow a picture from one cell, hold it and heal it, by the book's tuned recipe.

    Given several pictures, one rule learns them all, and a code in the seed says which to grow.

    `targets` are the pictures as fitted to the cells, in premultiplied RGBA, and `pixels` the same
    in full detail. `seed_places` are the (x, y) where growth starts. `target` and `seed_place` are
    the first picture's, and `notes` say what was done to the pictures. The code lies in a seed's
    last `code_channels` channels.
    """

    picture: Data[Picture | Sequence[Picture] | None] = None
    """A file, a PIL image or an array, of any proportions, or a list of up to 16 of them; by
    default the book's flower."""
    size: Annotated[int, Field(ge=4, le=512)] | None = None
    """Cells along the picture's longer side, at most; 28 by default. Given neither `size` nor
    `padding`, an array of up to 128 cells a side keeps its own size."""
    _: KW_ONLY
    detail: Annotated[int, Field(ge=1, le=8)] = 1
    """Pixels along a cell's side. Above 1, a painter is trained with the rule to draw them."""
    padding: Annotated[int, Field(ge=0, le=128)] | None = None
    """Empty cells on each side; by default 4, and none round the flower."""
    keep_background: bool = False
    """Grow an opaque picture's plain background too."""
    seed_cell: tuple[Whole, Whole] | None = None
    """Where growth starts, as (x, y); by default the solid cell nearest to the centre."""
    alive_threshold: Annotated[float, Field(ge=0, lt=1)] = Spec.alive_threshold
    """A cell lives if some alpha in its 3×3 block exceeds this. The rule must agree."""
    batch: BatchSize = 4
    pool_size: PoolSize = 256
    damaged: Whole = 2
    """How many of the best states drawn from the pool are wounded."""
    wounds: tuple[Rate, Rate] = (0.15, 0.6)
    """The least and greatest half-axis of a wound, as shares of the picture's length."""
    inverted: Share = 0.25
    """The share of wounds that spare their ellipse and take all else."""
    disc: Share | None = None
    """Wound with discs instead, of this radius, as a share of the grid's longer side."""
    loss_power: Rate = 0.5
    """The power of each state's error. Below 1, near misses count for more."""
    overflow_penalty: Amount = 1.0
    """The weight of the penalty on channel values beyond ±2."""
    painter_hidden: Widths = (256, 192)
    """The widths of the painter's hidden layers."""
    paint_weight: Amount = 1.0
    """The weight of the painted pixels' error, beside that of the cells."""

    suits: ClassVar = {"channels": 16, "hidden": 96, "gate": "alive", "bias": "hidden"}
    demo: ClassVar = "ncabook.growth.demo:task_demo"

    def __post_init__(self) -> None:
        if self.wounds[0] > self.wounds[1]:
            raise InputError(f"wounds is {self.wounds}: give the least half-axis first.")
        for name in ("painter_hidden", "paint_weight"):
            if self.detail == 1 and getattr(self, name) != getattr(GrowthTask, name):
                raise InputError(f"{name} is for a painter, and at detail 1 there is none.")

        self._lay_out(listed(self.picture))
        self._choose_recipe()
        self.painter: Painter | None = None
        if self.detail > 1:
            sizes = self.suits["channels"], self.painter_hidden, self.detail
            self.painter = Painter(*sizes, self.alive_threshold)
        # `fit` moves these to the rule's device.
        self._targets, self._pixels = torch.from_numpy(self.targets), torch.from_numpy(self.pixels)
        self._blank = float(np.mean(self.targets**2))  # the error of an empty grid
        self._updates, self._living = 0, torch.zeros((), dtype=torch.int64)

    def _lay_out(self, pictures: list[Any]) -> None:
        """Fit the pictures to one grid, and find where each starts and how it can be wounded."""
        fitted, notes = zip(*map(self._fitted, pictures), strict=True)
        shape = np.max([each.shape[:2] for each in fitted], axis=0)
        self.pixels = np.stack([centred(each, shape) for each in fitted])
        self.targets = coarsened(self.pixels, self.detail)  # [pictures, height, width, 4]
        self.code_channels = len(pictures) if len(pictures) > 1 else 0
        self.names, self.seed_places, self.ellipses, self.notes = [], [], [], []
        for number, (picture, target) in enumerate(zip(pictures, self.targets, strict=True)):
            name = Path(picture).stem if isinstance(picture, str | os.PathLike) else str(number)
            body = target[..., ALPHA] > self.alive_threshold
            place, remarks = self._seed_place(picture, target, body)
            self.names.append(name)
            self.seed_places.append(place)
            self.ellipses.append(Ellipses(body, self.wounds, self.inverted))
            label = f"Picture {name}: " if self.code_channels else ""
            self.notes += [label + note for note in notes[number] + remarks]
        self.target, self.seed_place = self.targets[0], self.seed_places[0]

    def _choose_recipe(self) -> None:
        """The rule and the schedule that suit these pictures, unless a subclass has its own."""
        # Long enough for life, which spreads at half a cell a step, to cross the picture.
        steps = max(16, round(1.25 * max(each.length for each in self.ellipses)))
        changes: dict[str, Any] = {"min_steps": steps, "max_steps": steps * 3 // 2}
        if count := self.code_channels:
            changes |= {"updates": UPDATES_A_PICTURE * count, "learning_rate": SEVERAL_RATE}
        elif self.detail > 1:
            changes |= PAINTED_SCHEDULE
        if self.suits is GrowthTask.suits and (count or self.detail > 1):
            vars(self)["suits"] = self.suits | (SEVERAL if count else PAINTED)
        if self.schedule is Task.schedule:
            self.schedule = replace(self.schedule, **changes)

    def _fitted(self, picture: Any) -> tuple[np.ndarray, list[str]]:
        if self.picture is not None:
            return target_of(picture, self.size, self.padding, self.keep_background, self.detail)
        if self.keep_background:
            raise InputError("keep_background is for an opaque picture. The flower has none.")
        margins = [((self.padding or 0) * self.detail,) * 2] * 2 + [(0, 0)]
        return np.pad(flower((self.size or SIZE) * self.detail), margins), []

    def _seed_place(
        self, picture: Any, target: np.ndarray, body: np.ndarray
    ) -> tuple[tuple[int, int], list[str]]:
        height, width = body.shape
        if not body.any():
            raise InputError(
                f"{name_of(picture)}: no cell's alpha is above {self.alive_threshold}, so "
                "none could stay alive. Use a more opaque picture, or thicker lines."
            )
        if self.seed_cell is None:
            return seed_cell(target[..., ALPHA], body)
        if self.seed_cell[0] >= width or self.seed_cell[1] >= height:
            raise InputError(f"seed_cell {self.seed_cell} lies outside the {width}x{height} grid.")
        return self.seed_cell, []

    def rule(self, **changes: Any) -> Rule:
        return super().rule(**{"alive_threshold": self.alive_threshold, **changes})

    def before_training(self, rule: Rule) -> None:
        self._updates, self._living = 0, torch.zeros_like(self._living)
        if self.painter and not getattr(rule, "task_weights", None):
            self.painter.initialise()  # it may have learned to read another rule's channels
        if getattr(rule, "gate", None) == "alive" and rule.alive_threshold != self.alive_threshold:
            # The default is no demand, so long as the rule finds the same cells alive.
            alpha = self.targets[..., ALPHA]
            differ = (alpha > rule.alive_threshold) != (alpha > self.alive_threshold)
            if self.alive_threshold != Spec.alive_threshold or differ.any():
                raise InputError(
                    f"alive_threshold is {rule.alive_threshold} in the rule and "
                    f"{self.alive_threshold} in the task. Make the rule with `task.rule()`."
                )

    def seed(self, rule: Rule, picture: int | ArrayLike = 0) -> Tensor:
        """One living cell on an empty grid: [1, height, width, channels].

        `picture` counts from 0. It may also be a code, with a share for each picture.
        """
        if rule.channels < (least := RGBA + self.code_channels):
            what = f"RGBA and a code for {len(self.targets)} pictures" if least > RGBA else "RGBA"
            raise InputError(
                f"To hold {what}, channels must be {least} or more, not {rule.channels}."
            )
        if self.painter:
            self.adopt(rule)  # so that what grows is shown with the rule's own painter
        code = code_of(picture, len(self.targets))
        state = seed_state(self.target.shape, rule.channels, self.seed_places[code.argmax()])
        if self.code_channels:
            state[..., -self.code_channels :] *= code
        like = next(rule.parameters())
        return sent(state[None], like, like.dtype)

    def seeds(self, rule: Rule) -> Tensor:
        """The seed of each picture: [pictures, height, width, channels]."""
        return torch.cat([self.seed(rule, picture) for picture in range(len(self.targets))])

    def fresh(self, rule: Rule, rng: np.random.Generator, count: int) -> Batch:
        """Seeds. Of several pictures, those of each `picture` in turn, beginning with any."""
        seeds = self.seeds(rule)
        if not self.code_channels:
            return {"state": torch.cat([seeds] * count)}  # [count, height, width, channels]
        pictures = sent((rng.integers(len(seeds)) + np.arange(count)) % len(seeds), seeds)
        usual = seeds.new_zeros(count, len(seeds))
        return {"state": seeds[pictures], "picture": pictures, "usual": usual}

    def disturb(self, rule: Rule, batch: Batch, rng: np.random.Generator, update: int) -> None:
        """The best states are wounded, and the worst starts again."""
        states = batch["state"]
        errors = self.errors(states, batch.get("picture", 0))
        if self.code_channels:
            errors = _surprises(errors, batch)
        best_first = errors.argsort(stable=True)
        best, worst = best_first[: self.damaged], best_first[-1:]
        if len(best):
            # Only the device knows which picture each is, so each is offered a wound for any.
            offers = [[self.wound(rng, each) for each in self.ellipses] for _ in range(len(best))]
            wounds = sent(offers, states)  # [damaged, pictures, height, width]
            if self.code_channels:
                wounds = wounds.take_along_dim(batch["picture"][best, None, None, None], dim=1)
            states[best] = states[best].masked_fill_(wounds.movedim(1, -1), 0)
        if self.code_channels:  # as the same picture, so that each keeps its share of the pool
            states[worst] = self.seeds(rule)[batch["picture"][worst]]
            batch["age"].index_fill_(0, worst, 0)
        else:
            self.renew(rule, batch, worst, rng)  # or the rule would forget how to grow

    def wound(self, rng: np.random.Generator, ellipses: Ellipses) -> np.ndarray:
        if self.disc is None:
            return ellipses.draw(rng)
        return random_disc(rng, self.target.shape, self.disc)

    def errors(self, states: Tensor, pictures: Tensor | int = 0) -> Tensor:
        """Each state's mean squared error. Only RGBA counts: hidden channels are the rule's own."""
        targets = self._targets.to(states.device)[pictures]  # [batch, height, width, 4]
        return (states[..., :RGBA] - targets).square().mean(dim=(1, 2, 3))  # [batch]

    def loss(self, final: Tensor, batch: Batch) -> Tensor:
        """The error, and a penalty on values past the bound, where a slow drift would lead."""
        pictures = batch.get("picture", 0)
        losses = self._powered(self.errors(final, pictures))  # [batch]
        if self.painter:
            errors = (self.painter(final) - self._pixels[pictures]).square().mean(dim=(1, 2, 3))
            losses = losses + self.paint_weight * self._powered(errors)
        if self.code_channels:  # a picture counts by its usual error, so the hardest catches up
            losses = losses * self.code_channels * batch["usual"].mean(dim=0).softmax(0)[pictures]
        loss = losses.mean()
        if not self.overflow_penalty:
            return loss
        excess = functional.softshrink(final, BOUND)  # [batch, height, width, channels]
        return loss + self.overflow_penalty * excess.square().sum(dim=-1).mean() / RGBA

    def _powered(self, errors: Tensor) -> Tensor:
        if self.loss_power == 1:
            return errors
        # In units of an empty grid's, the error is 1 - match.
        return self._blank * (errors / self._blank + LEAST_ERROR) ** self.loss_power

    def keep(self, final: Tensor, batch: Batch) -> Batch:
        """The end states go back into the pool, unless life has gone for good."""
        self._updates += 1
        self._living = self._living + torch.count_nonzero(final[..., ALPHA])
        if self._updates % PATIENCE == 0:  # only now do we wait for the device
            if not self._living:
                raise TrainingFailed(
                    f"Every cell has died in every rollout for {PATIENCE} updates, and a dead grid "
                    "gives no gradient to learn from. Lower the learning rate or the alive "
                    "threshold (in a profile: learningRate, aliveThreshold), or try another seed."
                )
            self._living = torch.zeros_like(self._living)
        return {**batch, "state": final.clamp(-LIMIT, LIMIT) if self.overflow_penalty else final}

    @torch.no_grad()
    def paint(self, states: Any) -> Tensor:
        """Premultiplied RGBA: [batch, height * detail, width * detail, 4]."""
        states = as_states(states)
        if not self.painter:
            return states[..., :RGBA]
        return sent(self.painter(sent(states, self.painter.output.weight)), states)

    def show(self, states: Any) -> Tensor:
        """Painted, on white paper."""
        pixels = self.paint(states)
        return sent(over_white(pixels), pixels)

    def score(self, rule: Rule, steps: int | None = None) -> dict[str, float]:
        """`fidelity`, `match` and `psnr` after `steps`, by default twice the longest rollout.

        `lasting_` scores are after ten times as many. `healed_` ones are `steps` after wounds that
        training does not draw; they are no half cuts, which stay free for a final test. Of
        several pictures, each score is that of the picture which does worst at it.
        """
        longest = rule.trained_steps or self.schedule.max_steps
        steps = checked("steps", steps, Count | None) or 2 * longest
        rng = self.held_out()
        scores = [self._score(rule, picture, steps, rng) for picture in range(len(self.targets))]
        return {name: min(each[name] for each in scores) for name in scores[0]}

    def _score(
        self, rule: Rule, picture: int, steps: int, rng: np.random.Generator
    ) -> dict[str, float]:
        seeds = self.seed(rule, picture).repeat(SCORED_ROLLOUTS, 1, 1, 1)
        grown = Rollouts.plant(rule, seeds, rng).run(steps)
        wounded = grown.wounded(np.stack([self.ellipses[picture].draw(rng) for _ in seeds]))
        ends = {
            "": grown,
            "lasting_": grown.run((LASTING - 1) * steps),
            "healed_": wounded.run(steps),
        }
        found = {"match": grown.score(self.targets[picture])["match"]}
        for moment, end in ends.items():
            found[f"{moment}fidelity"] = end.score(self.targets[picture])["fidelity"]
            found[f"{moment}psnr"] = psnr(self.paint(end.states), self.pixels[picture])
        return found


def code_of(picture: Any, count: int) -> np.ndarray:
    """A share for each of `count` pictures, from a picture's number or from such shares."""
    given = checked("picture", picture.tolist() if hasattr(picture, "tolist") else picture, Choice)
    if isinstance(given, int) and given < count:
        return np.eye(count, dtype=np.float32)[given]
    if isinstance(given, tuple) and len(given) == count > 1:
        return np.array(given, np.float32)
    mixed = f", or a list of {count} shares" if count > 1 else ""
    raise InputError(f"picture must be a number below {count}{mixed}, not {picture!r}.")


def _surprises(errors: Tensor, batch: Batch) -> Tensor:
    """Log errors, less what is usual for their pictures, or the easiest would get all the wounds.

    Each state in the pool carries a running mean for every picture, so a checkpoint keeps it. The
    states of a batch share theirs, and learn from its errors.
    """
    usual = batch["usual"].mean(dim=0)  # [pictures]
    is_of = sent(np.eye(len(usual)), usual)[batch["picture"]]  # [batch, pictures]
    surprises = (errors.clamp(max=1) + LEAST_ERROR**2).log() - is_of @ usual
    batch["usual"][:] = usual + surprises @ is_of / is_of.sum(dim=0).clamp(min=1) / 2
    return surprises
