"""Training on either back end: edits to the rule, threads and failures."""

import logging

import numpy as np
import pytest
import torch

from ncabook import GrowthTask, Rule, Schedule, fit
from ncabook.automata import kernels, rollout, training
from ncabook.errors import TrainingFailed


def fresh(kind=Rule):
    return kind(6, 16, gate="alive", bias="hidden")


def trained(rule, backend="auto", updates=6, rate=0.01, optimiser="adam"):
    task = GrowthTask(size=12, batch=5, pool_size=8, damaged=1, disc=0.2)
    schedule = Schedule(3, updates, 5, 9, 0.5, rate, optimiser, "none")
    losses = fit(rule, task, schedule=schedule, backend=backend).loss.to_numpy()
    return losses.tobytes(), {name: each.tobytes() for name, each in rule.arrays().items()}


class Halved(Rule):
    def forward(self, state, fires):
        return (state + super().forward(state, fires)) / 2


class Clamped(Rule):
    def forward(self, state, fires):
        return super().forward(state, fires).clamp(-10, 10)


class BlindGradient(Rule):
    def perceive(self, state):
        return super().perceive(state.detach())


class Immortal(Rule):
    def alive(self, state):
        return torch.ones_like(state[..., :1], dtype=torch.bool)


class ExtraLayer(Rule):
    def __init__(self, *arguments, **more):
        super().__init__(*arguments, **more)
        self.gain = torch.nn.Parameter(torch.ones(18))

    def perceive(self, state):
        return super().perceive(state) * self.gain


@pytest.mark.parametrize("kind", [Halved, Clamped, BlindGradient, Immortal, ExtraLayer])
def test_training_follows_an_edit_to_the_torch_rule(kind, caplog):
    with caplog.at_level(logging.WARNING):
        found = trained(fresh(kind))
    assert found == trained(fresh(kind), "torch")
    assert found != trained(fresh())
    assert caplog.text.count(f"{kind.__name__} runs on torch") == 1


@pytest.mark.parametrize("edit", [Halved, Clamped, BlindGradient, Immortal])
def test_an_edit_to_the_definition_itself_is_noticed_by_the_guard(edit, monkeypatch):
    rule, unedited = fresh(), {name: getattr(Rule, name) for name in ("forward", "perceive")}
    assert kernels.choose(rule, "cpu") == "kernel"
    edits = {
        Halved: ("forward", lambda *given: unedited["forward"](*given) / 2),
        Clamped: ("forward", lambda *given: unedited["forward"](*given).clamp(-10, 10)),
        BlindGradient: ("perceive", lambda self, cells: unedited["perceive"](self, cells.detach())),
        Immortal: ("alive", Immortal.alive),
    }
    monkeypatch.setattr(Rule, *edits[edit])
    assert kernels.choose(rule, "cpu") == "torch"


def test_an_edit_to_the_torch_loop_is_noticed_too(monkeypatch):
    monkeypatch.setattr(rollout, "step_by_step", lambda rule, state, *rest: state * 3)
    assert fresh().run(torch.ones(1, 4, 4, 6), 1).max() == 3


def test_asking_for_the_kernels_on_an_edited_rule_is_an_error():
    with pytest.raises(TrainingFailed, match="its own `perceive`"):
        trained(fresh(BlindGradient), "kernels")


def test_both_back_ends_train_alike():
    losses = [trained(fresh(), each, updates=4)[0] for each in ("kernel", "torch")]
    np.testing.assert_allclose(*map(np.frombuffer, losses), rtol=1e-4)


def test_threads_change_no_byte(monkeypatch):
    runs = []
    for threads in "123":
        monkeypatch.setenv("NCABOOK_THREADS", threads)
        runs.append(trained(fresh(), "kernel"))
    assert runs[0] == runs[1] == runs[2]


@pytest.mark.parametrize("backend", ["kernel", "torch"])
@pytest.mark.parametrize("optimiser", ["adam", "soap"])
def test_a_run_that_blows_up_stops_and_says_what_to_change(backend, optimiser):
    with pytest.raises(TrainingFailed, match="learningRate"):
        trained(fresh(), backend, rate=1e9, optimiser=optimiser)


def test_drawing_updates_ahead_changes_no_byte_even_if_a_callback_changes_the_batch(
    spread, monkeypatch
):
    def losses(ahead):
        monkeypatch.setattr(training, "AHEAD", ahead)
        task, sizes = spread(), []
        task.disturb = lambda rule, batch, rng, update: sizes.append(len(batch["state"]))

        def shrink(update, loss):
            task.batch = 2 if update >= 5 else 4

        found = fit(task.rule(), task, 12, callback=shrink, progress=False).loss.tolist()
        assert sizes == [4] * 5 + [2] * 7
        return found

    assert losses(1) == losses(3) == losses(32)
