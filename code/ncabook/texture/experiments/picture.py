"""What `ncabook texture` runs: train a rule on a picture file, and test it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from ncabook.automata.rule import Rule
from ncabook.lab import Output, Result, Runtime
from ncabook.texture.experiments.evaluation import examine
from ncabook.texture.experiments.layered import fit_strokes
from ncabook.texture.experiments.training import fit_texture

if TYPE_CHECKING:
    from ncabook.texture.plans import TestRun as Settings


def picture(settings: Settings, upstream: Mapping[str, Result], runtime: Runtime) -> Output:
    return _tested(*fit_texture(settings, runtime), settings, runtime)


def strokes(settings: Settings, upstream: Mapping[str, Result], runtime: Runtime) -> Output:
    return _tested(*fit_strokes(settings, runtime), settings, runtime)


def _tested(rule: Rule, trained: Output, settings: Settings, runtime: Runtime) -> Output:
    tested = examine(rule, settings, runtime)
    return Output(
        metrics={**trained.metrics, **tested.metrics},
        tables={**trained.tables, **tested.tables},
        arrays={**trained.arrays, **tested.arrays},
        notes=trained.notes,
    )
