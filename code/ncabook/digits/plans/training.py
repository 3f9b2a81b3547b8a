"""The digit settings, and one training experiment for each seed and for the shuffled control."""

from typing import Literal, Self

from pydantic import Field, model_validator

from ncabook.digits import mnist
from ncabook.lab import DataFile, Experiment, Profile, Section


class DigitSettings(Section):
    """The rule that reads digits, and its training."""

    data: Literal["mnist", "generated"] = Field(
        description="MNIST, which is downloaded once, or a few digits written by a program."
    )
    channels: int = Field(ge=10, description="Numbers in a cell: ten votes, then hidden channels.")
    hidden: int = Field(ge=1, description="Width of the update network's hidden layer.")
    fire_rate: float = Field(gt=0, le=1, description="Chance that a cell updates in a step.")
    seed: int = Field(ge=0, description="The first training seed.")
    seeds: int = Field(ge=1, description="Training runs: seed, seed + 1, and so on.")
    batch: int = Field(ge=1, description="Digits in one update.")
    pool_size: int = Field(ge=1, description="States in the sample pool.")
    renewed: int = Field(ge=0, description="States of a batch that start anew, on a new digit.")
    mutated: int = Field(ge=0, description="States of a batch whose digit is swapped under them.")
    warm_up: int = Field(ge=0, description="Updates at first in which every state starts anew.")
    noise: float = Field(ge=0, description="Standard deviation of the noise before a rollout.")
    settle_after: int | None = Field(
        None, ge=0, description="The update from which old states are trained only to agree."
    )
    min_steps: int = Field(ge=1, description="Shortest training rollout.")
    max_steps: int = Field(ge=1, description="Longest training rollout, inclusive.")
    train_steps: int = Field(ge=1, description="Updates of the weights.")
    shuffled_steps: int = Field(ge=1, description="Updates of the control with shuffled labels.")
    learning_rate: float = Field(gt=0, description="The learning rate, before it falls.")
    log_every: int = Field(ge=1, description="Updates between two rows of the training log.")

    @model_validator(mode="after")
    def _can_train(self) -> Self:
        if not self.renewed + self.mutated <= self.batch <= self.pool_size:
            raise ValueError("batch must lie between renewed + mutated and poolSize")
        if self.min_steps > self.max_steps:
            raise ValueError("minSteps is above maxSteps")
        return self


SECTIONS = {"digits": DigitSettings}


def plan(profile: Profile) -> list[Experiment]:
    shared = dict(profile["digits"])
    seeds, shuffled_steps = shared.pop("seeds"), shared.pop("shuffledSteps")
    runs = {str(k): {"seed": shared["seed"] + k, "shuffled": False} for k in range(seeds)}
    runs["shuffled"] = {"trainSteps": shuffled_steps, "shuffled": True}
    return [
        Experiment(
            name=f"digits/train/{name}",
            function="ncabook.digits.experiments.training:train",
            settings=shared | own,
            inputs=files(profile, "train"),
            trains=True,
            cost=(shared | own)["trainSteps"] * shared["batch"] * shared["maxSteps"] * 1e-4,
        )
        for name, own in runs.items()
    ]


def files(profile: Profile, split: str) -> dict[str, DataFile]:
    return mnist.files(split) if profile["digits"]["data"] == "mnist" else {}
