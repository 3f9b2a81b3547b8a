"""Train one digit rule."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from ncabook.automata.record import trained
from ncabook.automata.rule import Rule
from ncabook.automata.schedule import Schedule
from ncabook.automata.spec import FILTERS
from ncabook.automata.training import fit
from ncabook.digits.experiments.data import digits_of
from ncabook.digits.task import DigitTask
from ncabook.lab import Output, Result, Runtime

if TYPE_CHECKING:
    from ncabook.digits.plans.training import DigitSettings

    class Settings(DigitSettings):
        shuffled: bool


# A stroke shows in its slopes, so the Sobel pair is made louder.
PERCEIVE = ("identity", *(3 * np.array(each) for each in FILTERS["sobel"]), "laplacian")


def train(settings: Settings, upstream: Mapping[str, Result], runtime: Runtime) -> Output:
    images, labels = digits_of("train", settings, runtime)
    if settings.shuffled:
        labels = np.random.default_rng(settings.seed).permutation(labels)
    task = DigitTask(
        images,
        labels,
        batch=settings.batch,
        pool_size=settings.pool_size,
        renewed=settings.renewed,
        mutated=settings.mutated,
        warm_up=settings.warm_up,
        noise=settings.noise,
        settle_after=settings.settle_after,
    )
    rule = Rule(
        settings.channels,
        settings.hidden,
        perceive=PERCEIVE,
        inputs=1,
        gate="mask",
        seed=settings.seed,
    )
    lengths, rates = (
        (settings.min_steps, settings.max_steps),
        (settings.fire_rate, settings.learning_rate),
    )
    schedule = Schedule(settings.seed, settings.train_steps, *lengths, *rates)
    history = fit(rule, task, schedule=schedule, runtime=runtime)
    return trained(rule, history, settings.log_every, digits=len(labels))
