"""Train a rule of crossing strokes, on two quarters of its picture."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from ncabook.automata.record import trained
from ncabook.automata.rule import Rule
from ncabook.automata.schedule import Schedule
from ncabook.automata.training import fit
from ncabook.lab import Output, Result, Runtime
from ncabook.texture.layered import PERCEIVE, StrokeTask, StrokeTrainer
from ncabook.texture.picture import quarters, read_picture

if TYPE_CHECKING:
    from ncabook.texture.plans import TextureSettings as Settings

OF_LOSS = "scales", "matching", "coverage", "straightness", "guidance"
OF_TASK = *OF_LOSS, "grid", "batch", "pool_size", "renew_every"
OF_SCHEDULE = "seed", "min_steps", "max_steps", "fire_rate", "learning_rate"


def train(settings: Settings, upstream: Mapping[str, Result], runtime: Runtime) -> Output:
    return fit_strokes(settings, runtime)[1]


def fit_strokes(settings: Settings, runtime: Runtime) -> tuple[Rule, Output]:
    seen = quarters(read_picture(runtime.inputs["picture"], settings.size)[0]).training
    task = StrokeTask(seen, **{name: getattr(settings, name) for name in OF_TASK})
    schedule = Schedule(**{name: getattr(settings, name) for name in OF_SCHEDULE})
    sizes = settings.channels, settings.hidden
    rule = Rule(*sizes, perceive=PERCEIVE, edge="wrap", seed=settings.seed)
    updates = settings.train_steps
    history = fit(rule, task, updates, schedule=schedule, runtime=runtime, trainer=StrokeTrainer)
    return rule, trained(rule, history, settings.log_every)
