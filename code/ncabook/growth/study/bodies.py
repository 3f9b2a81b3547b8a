"""Painted bodies: one lizard, four creatures in one rule, and what their codes do."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
import torch
from pydantic import Field, model_validator
from torch.nn import functional

from ncabook.automata.rollout import as_array
from ncabook.automata.settings import Count, Share, require_order
from ncabook.growth.painter import enlarged
from ncabook.growth.scores import VISIBLE, Rollouts, psnr
from ncabook.growth.study.picture import picture_files, roles_of
from ncabook.growth.study.shared import (
    RULE,
    TUNED,
    Ascending,
    Batches,
    Upstream,
    cost_of,
    evenly,
    judged,
    plant,
)
from ncabook.growth.target import ALPHA, CREATURES, RGBA
from ncabook.growth.task import GrowthTask
from ncabook.growth.wounds import CUTS, ellipse, half_cut
from ncabook.lab import Experiment, Output, Profile, Runtime, Section
from ncabook.recipes import recipe_for, rule_of, training

FITTING = ("size", "detail", "painterHidden")
CURVE_POINTS, HEALING_POINTS, GRAFT_POINTS = 24, 9, 8
CLEAN = 18.0  # dB; between a picture's likeness to another, about 11, and to its own blur
NEITHER, DEAD = "neither", "dead"
FAR = 6  # cells from the seed to a fragment's centre, at least

LIZARD_CHECKS = {
    "painter-sharp": ("lizard.grown", "lizard.enlarged"),
    "painter-keeps-spots": ("lizard.spots", "lizard.spots_enlarged"),
    "painter-lasts": ("lizard.lasting", "no-pool.lasting"),
    "painter-heals": ("lizard.cut_loss", "no-wounds.cut_loss"),
}
CREATURE_CHECKS = {
    "code-chooses": ("worst.grown", "best.swapped"),
    "creatures-last": ("worst.lasting", "no-pool.worst_lasting"),
    "creatures-heal": ("worst.worst_cut", "best.healed_as_another"),
}

_Painted = recipe_for(GrowthTask, only=(*RULE, *TUNED, "seed", "detail", "painter_hidden"))


class LizardSettings(Batches, _Painted):  # type: ignore[misc,valid-type]
    """The lizard's rule and its painter."""


class CreatureSettings(Batches, _Painted):  # type: ignore[misc,valid-type]
    """One rule and one painter for the lizard, the butterfly, the fish and the ladybird."""


class BodyTestSettings(Section):
    """How painted bodies are tested. No training reads these."""

    rollouts: Count = Field(8, description="Rollouts that each score is the mean of.")
    long_rollouts: Count = Field(4, description="Rollouts of each long run, mixed code and graft.")
    grow_steps: Count = Field(100, description="Step at which a body counts as grown.")
    heal_steps: Count = Field(200, description="Steps from a cut to the score of its healing.")
    settle_steps: Count = Field(1000, description="Steps that a mix, graft or fragment is given.")
    last_steps: Count = Field(10_000, description="Step at which an undisturbed body is scored.")
    shares: Annotated[list[Share], Ascending] = Field(
        [0.0, 0.2, 0.4, 0.5, 0.6, 0.8, 1.0], description="The second picture's shares of a code."
    )
    radii: Annotated[list[Count], Ascending] = Field(
        [1, 2, 4, 6], description="Radii of the fragments, in cells."
    )

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        require_order(self, "grow_steps", "settle_steps", "last_steps")
        return self


def plan(profile: Profile) -> Iterator[Experiment]:
    tests = {**profile["bodyTests"], **profile.pick("growthTests", "testSeed")}
    basics = {key: tests[key] for key in tests if key not in ("settleSteps", "shares", "radii")}
    runs = {
        "lizard": (["lizard"], profile["lizard"]),
        "lizard/no-wounds": (["lizard"], {**profile["lizard"], "damaged": 0}),
        "lizard/no-pool": (["lizard"], {**profile["lizard"], "poolSize": 0}),
        "creatures/no-pool": (list(CREATURES), {**profile["creatures"], "poolSize": 0}),
        "creatures": (list(CREATURES), profile["creatures"]),
    }
    for name, (pictures, recipe) in runs.items():
        inputs, rule = roles_of([CREATURES[each] for each in pictures]), f"growth/{name}/train"
        fitting = {key: recipe[key] for key in FITTING}
        yield training(
            rule, GrowthTask, recipe, data=picture_files, inputs=inputs, cost=cost_of(recipe)
        )
        given = {"rule": rule}, inputs
        yield Experiment(f"growth/{name}/evaluate", evaluate, basics | fitting, *given, cost=20)
    yield Experiment("growth/creatures/codes", codes, tests | fitting, *given, cost=90)
    upstream = {name: f"growth/{name}/evaluate" for name in runs}
    checks = [*LIZARD_CHECKS, *CREATURE_CHECKS]
    yield Experiment("growth/bodies", summary, upstream=upstream, checks=checks)


def task_of(settings: Mapping[str, Any], pictures: Any) -> GrowthTask:
    """The task of a section's settings, for some of the creatures by name, or for files."""
    size, detail, hidden = (settings[key] for key in FITTING)
    paths = [each if isinstance(each, Path) else CREATURES[each] for each in pictures]
    return GrowthTask(paths, size, detail=detail, painter_hidden=hidden)


class Bench:
    """A trained rule with its task, and what every test asks of the two."""

    def __init__(self, settings: Any, upstream: Upstream, runtime: Runtime) -> None:
        self.settings, self.runtime, self.rule = settings, runtime, rule_of(upstream["rule"])
        self.task = task_of(settings, picture_files(settings, upstream, runtime)["picture"])
        self.names = self.task.names

    def seeds(self, code: Any, count: int) -> Rollouts:
        return plant(self.rule, self.task, count, self.settings.test_seed, self.runtime, code)

    def grown(self, code: Any, count: int) -> Rollouts:
        return self.seeds(code, count).run(self.settings.grow_steps)

    def scores(self, now: Rollouts, columns: slice = slice(None)) -> np.ndarray:
        """The PSNR against each picture, over these columns of pixels."""
        pixels = self.task.paint(now.states)[:, :, columns]
        return np.array([psnr(pixels, each[:, columns]) for each in self.task.pixels])

    def outcomes(self, now: Rollouts) -> list[str]:
        """What each rollout has become. A clean picture counts wherever on the grid it stands."""
        pixels, targets = as_array(self.task.paint(now.states)).astype(float), self.task.pixels
        spectra, found = np.fft.rfft2(targets, axes=(1, 2)).conj(), []
        for state, each in zip(now.states, pixels, strict=True):
            products = (np.fft.rfft2(each, axes=(0, 1)) * spectra).sum(axis=-1)
            overlaps = np.fft.irfft2(products, each.shape[:2]).max(axis=(1, 2))  # at any shift
            errors = (each**2).sum() + (targets**2).sum(axis=(1, 2, 3)) - 2 * overlaps
            is_clean = errors.min() / each.size <= 10 ** (-CLEAN / 10)
            name = self.names[errors.argmin()] if is_clean else NEITHER
            found.append(name if state.any() else DEAD)
        return found


def evaluate(settings: Any, upstream: Upstream, runtime: Runtime) -> Output:
    """Is each picture sharp, does it last, and does it heal? Every score is a PSNR."""
    bench, found = Bench(settings, upstream, runtime), {}
    tables: dict[str, list[dict[str, Any]]] = {"curve": [], "cuts": [], "confusion": []}
    steps = np.geomspace(min(10, settings.last_steps), settings.last_steps, CURVE_POINTS).round()
    for picture, name in enumerate(bench.names):
        for step, now in bench.seeds(picture, settings.long_rollouts).visit(steps):
            lasting = bench.scores(now)[picture]
            tables["curve"].append({"picture": name, "step": step, "psnr": lasting})

        grown, healed = bench.grown(picture, settings.rollouts), []
        likeness = bench.scores(grown)
        for other, score in zip(bench.names, likeness, strict=True):
            tables["confusion"].append({"code": name, "picture": other, "psnr": score})
        for side in CUTS:
            cut = grown.wounded(half_cut(bench.task.target.shape, side))
            for step, now in cut.visit(evenly(settings.heal_steps, HEALING_POINTS)):
                scores = bench.scores(now)
                row = {"picture": name, "side": side, "step": step, "psnr": scores[picture]}
                tables["cuts"].append(row)
            healed.append(scores)

        worst_cut = np.min(healed, axis=0)[picture]
        uncut = max(likeness[picture], bench.scores(grown.run(settings.heal_steps))[picture])
        found[name] = {"grown": likeness[picture], "lasting": lasting, "worst_cut": worst_cut}
        found[name] |= {"cut_loss": uncut - worst_cut, **_without_paint(bench.task, picture, grown)}
        if len(bench.names) > 1:
            found[name]["swapped"] = np.delete(likeness, picture).max()
            found[name]["healed_as_another"] = np.delete(healed, picture, axis=1).max()
        runtime.progress(picture + 1, len(bench.names))

    table = pd.DataFrame(found)  # a column for each picture
    table = table.assign(worst=table.min(axis=1), best=table.max(axis=1))
    # The one score of which less is better.
    table.loc["cut_loss", ["worst", "best"]] = table.loc["cut_loss", ["best", "worst"]].array
    metrics = {f"{name}.{test}": value for (test, name), value in table.stack().items()}
    metrics["parameters"] = upstream["rule"].metrics["parameters"]
    metrics["painter_parameters"] = sum(each.numel() for each in bench.task.parameters())
    if "lizard" in bench.names:
        metrics |= _spots(bench, bench.names.index("lizard"))
    return Output(metrics, {name: pd.DataFrame(rows).round(3) for name, rows in tables.items()})


def _without_paint(task: GrowthTask, picture: int, grown: Rollouts) -> dict[str, float]:
    """What enlarging alone gives, of the exact cells and of the rule's own."""
    exact, own = torch.tensor(task.targets[[picture]]), torch.tensor(grown.states[..., :RGBA])
    cubic = functional.interpolate(exact.movedim(-1, 1), scale_factor=task.detail, mode="bicubic")
    pictures = {
        "enlarged": enlarged(exact, task.detail),
        "bicubic": cubic.movedim(1, -1).clamp(0, 1),
        "cells": enlarged(own, task.detail),
    }
    return {name: psnr(each, task.pixels[picture]) for name, each in pictures.items()}


def _spots(bench: Bench, lizard: int) -> dict[str, float]:
    task, grown = bench.task, bench.grown(lizard, bench.settings.rollouts)
    blurred = enlarged(torch.tensor(task.targets[[lizard]]), task.detail)
    return {
        "lizard.spots": spots_kept(task.paint(grown.states), task.pixels[lizard]),
        "lizard.spots_enlarged": spots_kept(blurred, task.pixels[lizard]),
    }


def spots_kept(pixels: Any, target: np.ndarray) -> float:
    """Of the pixels that are orange in the picture or in the target, the share that are in both.

    Only the lizard's spots have clearly more red than green.
    """
    own, wanted = (each[..., 0] > each[..., 1] + 0.2 for each in (as_array(pixels), target))
    return float((own & wanted).sum() / max((own | wanted).sum(), 1))


def summary(settings: Any, upstream: Upstream, runtime: Runtime) -> Output:
    """The checks. `lizard.` is the rule of one picture; `worst.` and `best.` are of the four."""
    prefixes = {"lizard": ("lizard.",), "creatures": ("worst.", "best.")}
    found = {
        name: value
        for role, kept in prefixes.items()
        for name, value in upstream[role].metrics.items()
        if name.startswith(kept)
    }
    for test in ("grown", "worst_cut", "cut_loss"):
        found[f"no-wounds.{test}"] = upstream["lizard/no-wounds"].metrics[f"lizard.{test}"]
    found["no-pool.lasting"] = upstream["lizard/no-pool"].metrics["lizard.lasting"]
    found["no-pool.worst_lasting"] = upstream["creatures/no-pool"].metrics["worst.lasting"]
    return judged(found, LIZARD_CHECKS | CREATURE_CHECKS, {})


# What no training asked for: mixed codes, grafts and fragments. Tables have a row a rollout.


def codes(settings: Any, upstream: Upstream, runtime: Runtime) -> Output:
    bench, tables = Bench(settings, upstream, runtime), {}
    trials = (mixes, grafts, fragments, recodings)
    for done, trial in enumerate(trials, start=1):
        tables[trial.__name__] = pd.DataFrame(trial(bench)).round(2)
        runtime.progress(done, len(trials))

    found = where_the_code_lives(bench)
    mixed = tables["mixes"].query("0 < share < 1")
    for moment, step in ("grown", settings.grow_steps), ("settled", settings.settle_steps):
        rows = mixed[mixed["step"] == step]
        found |= _shares(f"mix.{moment}", rows, ["first", "second"])
        found |= _shares(f"even_mix.{moment}", rows[rows["share"] == 0.5], ["first", "second"])
    pure = tables["mixes"].query("share in (0, 1) and step == @settings.settle_steps")
    wanted = pure["first"].where(pure["share"] == 0, pure["second"])
    found |= _shares("pure", pure.assign(wanted=wanted), ["wanted"])  # the control of `outcomes`
    joined = tables["grafts"]
    found |= _shares("graft", joined[joined["step"] == settings.settle_steps], ["left", "right"])
    for size, radius in ("smallest", settings.radii[0]), ("largest", settings.radii[-1]):
        rows = tables["fragments"][tables["fragments"]["radius"] == radius]
        found |= _shares(f"fragment.{size}", rows, ["picture"])
    for name, column in ("kept", "picture"), ("converted", "code"):
        found[f"recoded.{name}"] = tables["recodings"].eval(f"outcome == {column}").mean()

    blank = bench.seeds([0.0] * len(bench.names), settings.rollouts).run(settings.settle_steps)
    tables["blank"] = pd.DataFrame({"outcome": bench.outcomes(blank)})
    return Output(found | _shares("blank", tables["blank"], []), tables)


def _shares(prefix: str, rows: pd.DataFrame, parents: list[str]) -> dict[str, float]:
    """Of the rollouts: those that end as a parent, as some other picture, as neither, or dead."""
    outcome = rows["outcome"]
    kinds = {"parent": rows[parents].eq(outcome, axis=0).any(axis=1)}
    kinds |= {kind: outcome == kind for kind in (NEITHER, DEAD)}
    kinds["other"] = ~pd.DataFrame(kinds).any(axis=1)
    return {f"{prefix}.{kind}": float(is_so.mean()) for kind, is_so in kinds.items()}


def mixes(bench: Bench) -> Iterator[dict[str, Any]]:
    """Seeds whose code is part one picture's and part another's. A PSNR is of all rollouts."""
    settings, names, pure = bench.settings, bench.names, np.eye(len(bench.names))
    for first, second in itertools.combinations(range(len(names)), 2):
        for share in settings.shares:
            code = (1 - share) * pure[first] + share * pure[second]
            seeds = bench.seeds(code, settings.long_rollouts)
            for step, now in seeds.visit([settings.grow_steps, settings.settle_steps]):
                scores = bench.scores(now)
                row = {"first": names[first], "second": names[second], "share": share, "step": step}
                row |= {"first_psnr": scores[first], "second_psnr": scores[second]}
                yield from (row | {"outcome": each} for each in bench.outcomes(now))


def grafts(bench: Bench) -> Iterator[dict[str, Any]]:
    """The left half of one body beside the right half of another.

    `left_as_right` is the PSNR of the grid's left half against the picture that gave the right.
    """
    settings, names, task = bench.settings, bench.names, bench.task
    grown = [bench.grown(picture, settings.long_rollouts) for picture in range(len(names))]
    is_left = half_cut(task.target.shape, "left")
    seam = task.detail * int(is_left[0].sum())
    halves = {"left": slice(seam), "right": slice(seam, None)}
    steps = [0, *np.geomspace(settings.settle_steps, 1, GRAFT_POINTS + 2)[:GRAFT_POINTS].round()]
    for left, right in itertools.permutations(range(len(names)), 2):
        states = np.where(is_left[..., None], grown[left].states, grown[right].states)
        for step, now in replace(grown[left], states=states).visit(steps):
            row = {"left": names[left], "right": names[right], "step": step}
            for half, columns in halves.items():
                scores = bench.scores(now, columns)
                row |= {f"{half}_as_left": scores[left], f"{half}_as_right": scores[right]}
            yield from (row | {"outcome": each} for each in bench.outcomes(now))


def fragments(bench: Bench) -> Iterator[dict[str, Any]]:
    """All is erased but a disc, round a solid cell that lies far from where the seed was."""
    settings, task = bench.settings, bench.task
    for picture, name in enumerate(bench.names):
        grown, alpha = bench.grown(picture, settings.rollouts), task.targets[picture, ..., ALPHA]
        solid = np.argwhere(alpha > alpha.max() / 2)[:, ::-1]  # [cells, 2], as (x, y)
        distances = np.hypot(*(solid - task.seed_places[picture]).T)
        rng = np.random.default_rng([settings.test_seed, picture])
        centres = rng.choice(solid[distances >= min(FAR, distances.max())], settings.rollouts)
        for radius in settings.radii:
            kept = np.stack([ellipse(alpha.shape, centre, (radius, radius)) for centre in centres])
            outcomes = bench.outcomes(grown.wounded(~kept).run(settings.settle_steps))
            for (x, y), outcome in zip(centres, outcomes, strict=True):
                yield {"picture": name, "radius": radius, "x": x, "y": y, "outcome": outcome}


def recodings(bench: Bench) -> Iterator[dict[str, Any]]:
    """In every cell of a grown body, the channels that held its code are given another's."""
    settings, names = bench.settings, bench.names
    for picture, name in enumerate(names):
        grown = bench.grown(picture, settings.long_rollouts)
        for other in sorted({*range(len(names))} - {picture}):
            states = grown.states.copy()
            states[states.any(axis=-1), -len(names) :] = np.eye(len(names))[other]
            end = replace(grown, states=states).run(settings.settle_steps)
            row = {"picture": name, "code": names[other]}
            yield from (row | {"outcome": each} for each in bench.outcomes(end))


def where_the_code_lives(bench: Bench) -> dict[str, float]:
    """How often one grown cell names its picture, as a mean over the pictures.

    `code_left` reads the code as the seed held it. Each `readout.` is a linear one of some
    channels, fitted on one rollout and tried on another.
    """
    count = len(bench.names)
    pairs = [bench.grown(picture, 2).states for picture in range(count)]
    fitted, tried = ([each[k][each[k, ..., ALPHA] > VISIBLE] for each in pairs] for k in (0, 1))

    def accuracy(votes: list[np.ndarray]) -> float:
        right = [(v.argmax(axis=1) == k).sum() / max(len(v), 1) for k, v in enumerate(votes)]
        return float(np.mean(right))

    found = {"chance": 1 / count, "code_left": accuracy([each[:, -count:] for each in tried])}
    labels = np.eye(count).repeat(list(map(len, fitted)), axis=0)
    groups = {
        "colour": slice(RGBA),
        "code": slice(-count, None),
        "others": slice(RGBA, -count),
        "hidden": slice(RGBA, None),
    }
    for name, channels in groups.items():
        seen, unseen = (
            [np.c_[each[:, channels], np.ones(len(each))] for each in cells]
            for cells in (fitted, tried)
        )
        weights = np.linalg.lstsq(np.concatenate(seen), labels, rcond=None)[0]
        found[f"readout.{name}"] = accuracy([each @ weights for each in unseen])
    return found
