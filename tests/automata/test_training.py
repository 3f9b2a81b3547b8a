"""The training loop: edits, threads, checkpoints and failures."""

import logging

import numpy as np
import pytest
import torch

from ncabook.automata.errors import TrainingFailed
from ncabook.automata.firing import Firing
from ncabook.automata.layers import weights_of
from ncabook.automata.pool import Pool
from ncabook.automata.rollout import rollout
from ncabook.automata.soap import Soap
from ncabook.automata.training import Schedule, adam, train
from ncabook.growth.arms import PoolArm
from ncabook.growth.rule import GrowthRule
from ncabook.growth.target import flower, seed_state
from ncabook.lab import Runtime

SEED = torch.tensor(seed_state(12, 6))


def fresh(kind=GrowthRule):
    return kind(6, 16, np.random.default_rng(0))


def trained(rule, runtime=None, updates=6, rate=0.01, optimiser=adam):
    task = PoolArm(SEED, torch.tensor(flower(12)), 5, 8, damaged=1, radius=0.2)
    schedule = Schedule(3, updates, 5, 9, 0.5, lambda update: rate, optimiser)
    losses = train(rule, task, schedule, runtime or Runtime())
    return losses.tobytes(), {name: each.tobytes() for name, each in weights_of(rule).items()}


class Halved(GrowthRule):
    def forward(self, state, fires):
        return (state + super().forward(state, fires)) / 2


class Clamped(GrowthRule):
    def forward(self, state, fires):
        return super().forward(state, fires).clamp(-10, 10)


class BlindGradient(GrowthRule):
    def perceive(self, state):
        return super().perceive(state.detach())


class Immortal(GrowthRule):
    def alive(self, state):
        return torch.ones_like(state[..., :1], dtype=torch.bool)


class ExtraLayer(GrowthRule):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.gain = torch.nn.Parameter(torch.ones(18))

    def perceive(self, state):
        return super().perceive(state) * self.gain


@pytest.mark.parametrize("kind", [Halved, Clamped, BlindGradient, Immortal, ExtraLayer])
def test_training_follows_an_edit_to_the_torch_rule(kind, caplog):
    with caplog.at_level(logging.WARNING):
        found = trained(fresh(kind))
    assert found == trained(fresh(kind), Runtime(backend="torch"))
    assert found != trained(fresh())
    assert caplog.text.count(f"{kind.__name__} differs from its kernel") == 1


def test_an_edit_after_first_use_is_noticed(monkeypatch):
    rule, firing = fresh(), Firing([0], 1.0)
    assert rollout(rule, SEED[None], firing, 1).max() == 1
    monkeypatch.setattr(GrowthRule, "forward", lambda self, state, fires: state * 3)
    assert rollout(rule, SEED[None], firing, 1).max() == 3


def test_asking_for_the_kernel_on_an_edited_rule_is_an_error():
    with pytest.raises(TrainingFailed, match="other gradients"):
        trained(fresh(BlindGradient), Runtime(backend="kernel"))


def test_an_unknown_back_end_is_refused():
    with pytest.raises(ValueError, match="auto, kernel, torch"):
        rollout(fresh(), SEED[None], Firing([0], 1.0), 1, backend="numba")


def test_both_back_ends_train_alike():
    losses = [trained(fresh(), Runtime(backend=each), updates=4)[0] for each in ("kernel", "torch")]
    np.testing.assert_allclose(*map(np.frombuffer, losses), rtol=1e-4)


def test_threads_change_no_byte(monkeypatch):
    runs = []
    for threads in "123":
        monkeypatch.setenv("NCABOOK_THREADS", threads)
        runs.append(trained(fresh(), Runtime(backend="kernel")))
    assert runs[0] == runs[1] == runs[2]


@pytest.mark.parametrize("optimiser", [adam, Soap])
def test_a_resumed_run_ends_with_the_same_bytes(tmp_path, optimiser):
    seen = []

    def runtime():
        return Runtime(
            checkpoint=tmp_path / "checkpoint",
            checkpoint_seconds=0,
            on_progress=lambda done, total: seen.append(done),
        )

    trained(fresh(), runtime(), 24, optimiser=optimiser)  # between two of Soap's turns
    seen.clear()
    resumed = trained(fresh(), runtime(), 32, optimiser=optimiser)
    assert resumed == trained(fresh(), None, 32, optimiser=optimiser)
    assert min(seen) == 25


@pytest.mark.parametrize("backend", ["kernel", "torch"])
@pytest.mark.parametrize("optimiser", [adam, Soap])
def test_a_run_that_blows_up_stops_and_says_what_to_change(backend, optimiser):
    with pytest.raises(TrainingFailed, match="learningRate"):
        trained(fresh(), Runtime(backend=backend), rate=1e9, optimiser=optimiser)


def test_a_pool_draws_without_replacement_and_hands_out_copies():
    pool = Pool(age=torch.arange(6))
    slots, drawn = pool.draw(np.random.default_rng(0), 6)
    assert sorted(slots.tolist()) == list(range(6))
    drawn["age"] += 10
    assert pool.columns["age"].tolist() == list(range(6))
    pool.put(slots, drawn)
    assert pool.columns["age"].tolist() == list(range(10, 16))
