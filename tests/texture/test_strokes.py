from dataclasses import replace

import numpy as np
import pytest
import torch

import ncabook
from ncabook.lab import InputError, Runtime
from ncabook.texture.layered import PERCEIVE, StrokeTask, StrokeTrainer
from ncabook.texture.picture import read_picture
from ncabook.texture.strokes import LAYERS, Likeness, heaped, split

GRASS = read_picture("grass", 256)[0]
SHORT = ncabook.Schedule(updates=10, min_steps=3, max_steps=4, learning_rate=0.1)


def small_rule(channels=16, hidden=20):
    return ncabook.Rule(channels, hidden, perceive=PERCEIVE, edge="wrap")


def train(rule, schedule=SHORT, **options):
    task = StrokeTask(GRASS[:32, :32], grid=16, scales=1, matching=0, pool_size=4)
    ncabook.fit(rule, task, schedule=schedule, trainer=StrokeTrainer, progress=False, **options)
    return rule


@pytest.mark.parametrize("side", [48, 49])
def test_crossing_strokes_go_to_the_layers_of_their_directions(side):
    cross = torch.zeros(1, side, side)
    cross[0, 24, 12:36] = cross[0, 12:36, 24] = 1
    (layers,) = split(cross)
    assert layers[:, 24, 16].argmax() == 0
    assert layers[:, 16, 24].argmax() == LAYERS // 2
    assert layers[:, :16, :16].max() < 0.01 * layers.max()


def test_likeness_prefers_more_grass_to_the_same_layers_in_other_directions():
    known, other = split(torch.tensor(np.stack([GRASS[:96, :96], GRASS[-96:, -96:]])).mean(dim=-1))
    likeness = Likeness(known[None])
    assert 2 * likeness(other[None]) < min(
        likeness(other.roll(3, 0)[None]), likeness(0 * other[None])
    )


def test_an_upright_stroke_hides_a_level_one_and_shades_it():
    layers = torch.zeros(1, LAYERS, 24, 24)
    layers[0, 0, 12], layers[0, LAYERS // 2, :, 12] = 0.6, 0.3
    (heap,) = heaped(layers)
    assert heap[12, 12] == pytest.approx(heap[2, 12])
    assert heap[12, 13] < heap[12, 2]


def test_a_trained_layer_hears_no_other_and_the_colour_hears_them_all():
    rule = train(small_rule())
    state = torch.rand(1, 8, 8, 16, generator=torch.Generator().manual_seed(0)).requires_grad_()
    final = rule.run(state, 3, backend="torch")

    def heard_by(channel):
        (slope,) = torch.autograd.grad(final[..., channel].sum(), state, retain_graph=True)
        return set(slope.abs().sum(dim=(0, 1, 2)).nonzero().flatten().tolist())

    assert all(heard_by(10 + n) | heard_by(4 + n) == {4 + n, 10 + n} for n in range(LAYERS))
    assert heard_by(0) == set(range(16))


def test_young_states_start_again_more_often_than_old_ones():
    task, rule = StrokeTask(GRASS[:32, :32], grid=8, scales=1, renew_every=4), small_rule()
    batch = task.starts(rule, np.random.default_rng(0), 2000)
    batch["age"] += torch.tensor([36, 576]).repeat_interleave(1000)
    task.disturb(rule, batch, np.random.default_rng(0), 1)
    renewed = (batch["age"] == 0).view(2, -1).float().mean(dim=1)
    assert renewed.tolist() == pytest.approx([1 / 5, 1 / 20], abs=0.03)


@pytest.mark.parametrize("stop", [3, 8])
def test_a_run_resumes_exactly_in_either_stage_and_painting_holds_the_layers(tmp_path, stop):
    def interrupt(done, total):
        if done == stop:
            raise KeyboardInterrupt

    runtime, stopped = Runtime(checkpoint=tmp_path / "run", checkpoint_seconds=0), small_rule()
    with pytest.raises(KeyboardInterrupt):
        train(stopped, runtime=replace(runtime, on_progress=interrupt))
    resumed, whole = train(small_rule(), runtime=runtime), train(small_rule())
    assert all(map(torch.equal, resumed.parameters(), whole.parameters()))
    assert torch.equal(stopped.output.weight[4:], whole.output.weight[4:]) == (stop == 8)
    assert stopped.output.weight[:4].any() == (stop == 8)


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: train(small_rule(channels=12)), "not 12 and 20"),
        (lambda: train(small_rule(hidden=9)), "not 16 and 9"),
        (lambda: train(small_rule(hidden=(20, 20))), "one hidden layer"),
        (lambda: StrokeTask(GRASS[:20], scales=1), "over 24 pixels"),
        (lambda: StrokeTask(np.eye(3)[np.indices((32, 32))[0] % 2], scales=1), "bright strokes"),
        (
            lambda: ncabook.fit(small_rule(), StrokeTask(GRASS[:32, :32]), 1),
            "trainer=StrokeTrainer",
        ),
    ],
)
def test_what_cannot_be_woven_from_strokes_is_named(attempt, cause):
    with pytest.raises(InputError, match=cause):
        attempt()
