"""The texture settings, and a training and a test for each of the book's pictures."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator
from pydantic.alias_generators import to_camel

from ncabook.lab import Experiment, Profile, Section
from ncabook.texture.examples import PICTURES

CHECKS = ("texture-alike", "texture-lasts", "texture-heals", "texture-spreads", "texture-is-new")
Pictures = list[Literal["brick", "grass", "gravel", "leopard"]]


class TextureSettings(Section):
    """A texture rule and its training, for the book and for `ncabook texture`."""

    size: int = Field(le=2048, description="The picture is shrunk to at most this many pixels.")
    grid: int = Field(ge=20, le=256, description="Side of the torus, in cells. A cell is a pixel.")
    channels: int = Field(ge=3, description="Numbers in a cell: RGB, then the hidden channels.")
    hidden: int = Field(ge=1, description="Width of the update network's hidden layer.")
    fire_rate: float = Field(gt=0, lt=1, description="Chance that a cell updates in a step.")
    scales: int = Field(ge=1, le=8, description="Sizes of patch, each twice as wide as the last.")
    matching: float = Field(ge=0, description="Weight of the transport between whole patches.")
    coverage: float = Field(0, ge=0, description="Weight of holding the picture's boldest shapes.")
    straightness: float = Field(0, ge=0, description="Weight of having its straight ridges.")
    seed: int = Field(ge=0, description="The random seed of training.")
    train_steps: int = Field(ge=1, description="Updates of the weights.")
    batch: int = Field(ge=1, description="States in one update.")
    pool_size: int = Field(ge=1, description="States in the sample pool.")
    renew_every: int = Field(ge=1, description="Updates between two fresh, blank states.")
    min_steps: int = Field(ge=1, description="Shortest training rollout.")
    max_steps: int = Field(ge=1, description="Longest training rollout, inclusive.")
    learning_rate: float = Field(gt=0, description="SOAP's learning rate, before it falls.")
    log_every: int = Field(ge=1, description="Updates between two rows of the training log.")

    @model_validator(mode="after")
    def _can_train(self) -> Self:
        if self.min_steps > self.max_steps or self.batch > self.pool_size:
            raise ValueError("minSteps may not exceed maxSteps, nor batch poolSize")
        if self.size < (least := least_side(self.grid, self.scales)):
            raise ValueError(f"size is {self.size}, but this grid and these scales need {least}")
        return self


class RidgeSettings(Section):
    """The losses on wide shapes cost some grain, so the book uses them only where they help."""

    pictures: Pictures = Field([], description="The book's pictures that get the weights below.")
    coverage: float = Field(0, ge=0, description="In place of `texture.coverage`.")
    straightness: float = Field(0, ge=0, description="In place of `texture.straightness`.")


class StrokeSettings(Section):
    """What differs for a rule of crossing strokes, in the book and with `texture --strokes`."""

    pictures: Pictures = Field([], description="The book's pictures that are woven from strokes.")
    guidance: float = Field(0.7, ge=0, description="Higher gives crisper strokes, and less grain.")
    hidden: int = Field(128, ge=10, description="In place of `texture.hidden`.")
    matching: float = Field(0, ge=0, description="In place of `texture.matching`.")
    train_steps: int = Field(3600, ge=1, description="In place of `texture.trainSteps`.")
    renew_every: int = Field(5, ge=1, description="A new state starts again once in so many draws.")
    learning_rate: float = Field(0.01, gt=0, description="In place of `texture.learningRate`.")


class TestSettings(Section):
    """How a texture rule is tested."""

    quarter: Literal["test", "validation"] = Field(
        description="The unseen quarter to compare with. Tune on `validation`."
    )
    test_seed: int = Field(ge=0, description="The random seed of crops and firing masks.")
    rollouts: int = Field(ge=2, description="Samples that each score is the mean of.")
    grow_steps: int = Field(ge=1, description="Steps in which a texture forms, or heals.")
    last_steps: int = Field(ge=1, description="Step at which it is scored again.")
    hurried_rate: float = Field(gt=0, le=1, description="A fire rate that training never used.")

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if self.grow_steps > self.last_steps:
            raise ValueError("growSteps may not exceed lastSteps")
        return self


class TestRun(TextureSettings, TestSettings):
    """What training and testing read between them."""


SECTIONS = {
    "texture": TextureSettings,
    "ridgedTextures": RidgeSettings,
    "strokeTextures": StrokeSettings,
    "textureTests": TestSettings,
}
RECIPES = ("ridgedTextures", "strokeTextures")  # each changes `texture`, for its own pictures
EXHIBITS = {"texture-demo": "ncabook.texture.demo:texture_demo"}


def plan(profile: Profile) -> list[Experiment]:
    tests = profile.pick("texture", "size", "grid", "fireRate") | dict(profile["textureTests"])
    experiments = []
    for name, path in PICTURES.items():
        sections = [each for each in RECIPES if name in profile[each]["pictures"]]
        settings = _settings(profile, *sections)
        module = "layered" if "strokeTextures" in sections else "training"
        training = Experiment(
            name=f"texture/train/{name}",
            function=f"ncabook.texture.experiments.{module}:train",
            settings=settings,
            inputs={"picture": path},
            trains=True,
            cost=settings["trainSteps"] / 20,
        )
        test = Experiment(
            name=f"texture/test/{name}",
            function="ncabook.texture.experiments.evaluation:evaluate",
            settings=tests,
            upstream={"rule": training.name},
            inputs={"picture": path},
        )
        experiments += [training, test]
        if module == "layered":
            function = "ncabook.texture.experiments.inside:layers"
            experiments.append(replace(test, name=f"texture/layers/{name}", function=function))
    summary = Experiment(
        name="texture/summary",
        function="ncabook.texture.experiments.evaluation:summary",
        upstream={name: f"texture/test/{name}" for name in PICTURES},
        checks=CHECKS,
    )
    return [*experiments, summary]


def picture_experiment(
    name: str, path: Path, profile: Profile, strokes: bool = False
) -> Experiment:
    return Experiment(
        name=name,
        function=f"ncabook.texture.experiments.picture:{'strokes' if strokes else 'picture'}",
        settings=_settings(profile, "textureTests", *["strokeTextures"] * strokes),
        inputs={"picture": path},
        trains=True,
    )


def picture_reads(strokes: bool) -> list[str]:
    """The sections, and single settings, that `picture_experiment` takes."""
    if not strokes:
        return ["texture", "textureTests"]
    own = StrokeSettings.model_fields.keys() - {"pictures"}
    sections = {"strokeTextures": own, "texture": TextureSettings.model_fields.keys() - own}
    names = [f"{section}.{to_camel(each)}" for section in sections for each in sections[section]]
    return [*sorted(names), "textureTests"]


def _settings(profile: Profile, *sections: str) -> dict[str, Any]:
    merged = {
        name: value for each in ("texture", *sections) for name, value in profile[each].items()
    }
    return {name: value for name, value in merged.items() if name != "pictures"}


def least_side(grid: int, scales: int) -> int:
    """Of a picture whose quarters each hold the grid, and the widest patch with its blur."""
    return 2 * max(grid, 3 * 2**scales)
