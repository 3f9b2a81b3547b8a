"""Train one texture rule, on two quarters of its picture."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from ncabook.automata.record import trained
from ncabook.automata.rule import Rule
from ncabook.automata.schedule import Schedule
from ncabook.automata.training import fit
from ncabook.lab import Output, Result, Runtime
from ncabook.texture.picture import quarters, read_picture
from ncabook.texture.task import PERCEIVE, TextureTask

if TYPE_CHECKING:
    from ncabook.texture.plans import TextureSettings as Settings


def train(settings: Settings, upstream: Mapping[str, Result], runtime: Runtime) -> Output:
    return fit_texture(settings, runtime)[1]


def fit_texture(settings: Settings, runtime: Runtime) -> tuple[Rule, Output]:
    picture, _ = read_picture(runtime.inputs["picture"], settings.size)
    task = TextureTask(
        quarters(picture).training,
        grid=settings.grid,
        scales=settings.scales,
        matching=settings.matching,
        coverage=settings.coverage,
        straightness=settings.straightness,
        batch=settings.batch,
        pool_size=settings.pool_size,
        renew_every=settings.renew_every,
    )
    seed, lengths = settings.seed, (settings.min_steps, settings.max_steps)
    rule = Rule(settings.channels, settings.hidden, perceive=PERCEIVE, edge="wrap", seed=seed)
    rates = settings.fire_rate, settings.learning_rate
    schedule = Schedule(seed, settings.train_steps, *lengths, *rates)
    history = fit(rule, task, schedule=schedule, runtime=runtime)
    return rule, trained(rule, history, settings.log_every)
