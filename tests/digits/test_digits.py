"""The task, the scores, the families and `read_digits`."""

import gzip
import hashlib

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import ndimage

import ncabook
from ncabook.digits import families, mnist, strokes
from ncabook.digits.experiments.summary import estimate
from ncabook.digits.ink import INK
from ncabook.digits.rollouts import follow
from ncabook.digits.scores import accuracy, agreement
from ncabook.lab import InputError

IMAGES, TRUTH = strokes.write(10)


def reader(**changes):
    return ncabook.Rule(**{"channels": 10, "hidden": 8, "inputs": 1, "gate": "mask", **changes})


def counter():
    """Each update adds 2 to a cell's vote for 7, and 10 times its grey value to that for 2."""
    rule = reader(hidden=1, perceive="identity")
    with torch.no_grad():
        rule.hidden.weight[:], rule.hidden.bias[:] = torch.eye(11)[10], 0
        rule.output.weight[2], rule.output.bias[7] = 10, 2
    return rule


def pieces(image):
    return ndimage.label(image > INK, np.ones((3, 3)))[1]


def test_accuracy_weighs_digits_alike_and_agreement_needs_every_cell():
    labels = np.array([[[3, 3, 3, 5]], [[8, -1, -1, -1]], [[1, 1, -1, 1]], [[-1] * 4]])
    assert accuracy(labels, np.array([3, 8, 2, 0])) == (0.75 + 1 + 0 + 0) / 4
    assert agreement(labels) == 2 / 4


def test_each_cell_gives_its_highest_vote_and_paper_gives_none(tmp_path):
    counter().save(tmp_path / "rule.safetensors")
    images = np.tile([[0, 0.1, 0.15, 0.9]], (3, 2, 1))
    for rule in (counter(), tmp_path / "rule.safetensors"):
        assert ncabook.read_digits(images, rule, 40).tolist() == [[[-1, -1, 7, 2]] * 2] * 3
    assert ncabook.read_digits(images[:0], counter()).shape == (0, 2, 4)


def test_a_mutation_keeps_the_state_only_of_cells_that_stay_ink(monkeypatch):
    monkeypatch.setattr("ncabook.digits.rollouts.CELLS_AT_ONCE", 4)
    dark, gap, pale = (np.tile(row, (3, 1, 1)) for row in ([1, 1.0], [1, 0.0], [0.15, 0.15]))
    labels = follow(counter(), [(dark, 3), (gap, 1), (pale, 1)], fire_rate=1)
    assert labels[:, :, 0].tolist() == [[[2, 2]] * 3, [[2, -1]] * 3, [[2, 7]] * 3]


def test_a_batch_is_part_mutated_part_new_and_part_old():
    task = ncabook.DigitTask(IMAGES, TRUTH, batch=4, renewed=1, mutated=2, warm_up=5, noise=0)
    rule, rng = reader(), np.random.default_rng(0)
    batch = task.starts(rule, rng, 4)
    old = batch["mask"].clone()
    batch["state"][old] = 1
    task.disturb(rule, batch, rng, 5)
    kept = (old & batch["mask"]) * torch.tensor([True, True, False, True])[:, None, None]
    assert torch.equal(batch["state"][..., 0].bool(), kept)
    assert not torch.equal(old[:2], batch["mask"][:2])
    assert np.array_equal(batch["mask"], IMAGES[batch["label"]] > INK)
    task.disturb(rule, batch, rng, 4)
    assert not batch["state"].any()


def test_old_states_take_their_majority_s_label_and_quarrels_stay_in_the_pool():
    images = np.tile([[1, 1, 1, 0, 1.0]], (5, 1, 1))
    how = {"batch": 5, "renewed": 3, "mutated": 0, "warm_up": 0, "noise": 0, "settle_after": 7}
    task, rule = ncabook.DigitTask(images, [9] * 5, **how), reader()
    cases = [  # each cell's label, and the state's age
        ([1, 1, 2, 0, 1], 50),  # a quarrel
        ([1, 1, 2, 0, 1], 20),  # one that is too young to be decided
        ([1, 1, 1, 0, 1], 50),  # agreed
        ([1, 1, 1, 0, 2], 50),  # a piece that cannot confer
        ([1, 1, 2, 0, 1], 500),  # hopeless
    ]

    def disturbed(update):
        rng = np.random.default_rng(0)
        batch = task.starts(rule, rng, 5)
        batch["state"][:, 0] = torch.eye(10)[torch.tensor([labels for labels, _ in cases])]
        batch["age"][:] = torch.tensor([age for _, age in cases])
        task.disturb(rule, batch, rng, update)
        return batch["age"].tolist(), batch["label"].tolist()

    assert disturbed(7) == ([50, 20, 0, 0, 0], [1, 9, 9, 9, 9])
    assert disturbed(6) == ([0, 0, 0, 50, 500], [9] * 5)


def test_training_tells_a_ring_from_a_bar_in_digits_that_it_never_saw():
    (images, truth), (unseen, answers) = strokes.write(40), strokes.write(40, seed=1)
    rule = reader(channels=12, hidden=32, perceive=("identity", "sobel", "laplacian"))
    task = ncabook.DigitTask(images[truth < 2], truth[truth < 2], batch=4, pool_size=0)
    ncabook.fit(rule, task, 250, min_steps=8, max_steps=8, learning_rate=0.02, progress=False)
    trained, untrained = (
        accuracy(ncabook.read_digits(unseen[answers < 2], each, 8), answers[answers < 2])
        for each in (rule, rule.untrained())
    )
    assert trained > 0.7 and untrained == 0.5


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: ncabook.read_digits(IMAGES[0], reader()), r"\[count, height, width\]"),
        (lambda: ncabook.read_digits(IMAGES * 255, reader()), "Divide 8-bit values by 255"),
        (lambda: ncabook.read_digits(IMAGES * np.nan, reader()), "from 0 .paper. to 1"),
        (lambda: ncabook.read_digits("seven.png", reader()), "one array of numbers"),
        (lambda: ncabook.read_digits(IMAGES, reader(), -1), "steps must be"),
        (lambda: ncabook.read_digits(IMAGES, reader(gate="all")), "A rule for digits needs"),
        (lambda: ncabook.read_digits(IMAGES, "digit"), "digits"),
        (lambda: ncabook.DigitTask(IMAGES), "labels must be 10 whole numbers"),
        (lambda: ncabook.DigitTask(IMAGES, TRUTH + 1), "from 0 to 9"),
        (lambda: ncabook.DigitTask(IMAGES * 0, TRUTH), "grey value above"),
        (lambda: ncabook.DigitTask(IMAGES, TRUTH, batch=3), "batch must be"),
        (lambda: ncabook.fit(reader(channels=9), ncabook.DigitTask(IMAGES, TRUTH)), "10 channels"),
        (lambda: strokes.write(10, "roman"), "arabic-indic"),
        (lambda: mnist.load("tests"), "validation"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("script", strokes.SCRIPTS)
def test_generated_digits_are_whole_and_follow_their_seed(script):
    images, _ = strokes.write(30, script, seed=1)
    assert {pieces(image) for image in images} == {1}
    assert np.array_equal(images[:10], strokes.write(10, script, seed=1)[0])
    assert not np.array_equal(images[:10], images[10:20])


def test_each_family_makes_the_change_that_it_names():
    def ink(images):
        return (images > INK).sum(axis=(1, 2))

    assert (ink(families.thinner(IMAGES)) < ink(IMAGES)).all()
    assert (ink(families.thicker(IMAGES)) > ink(IMAGES)).all()
    assert families.doubled(IMAGES).sum() == pytest.approx(4 * IMAGES.sum(), rel=0.06)
    assert (ink(families.broken(IMAGES)) < ink(IMAGES)).all()
    upright = np.zeros((2, 28, 28))
    upright[:, 4:24, 13:15] = 1
    slopes = [np.polyfit(*np.nonzero(each > 0.5), 1)[0] for each in families.turned(upright)]
    assert np.degrees(np.arctan(slopes)) == pytest.approx([30, -30], abs=2)
    pairs = families.touching(IMAGES)
    assert {pieces(pair) for pair in pairs} == {1}
    assert np.array_equal(ink(pairs), ink(IMAGES) + np.roll(ink(IMAGES), -1))


def test_more_runs_are_not_more_digits_and_the_worst_run_sets_the_claim():
    runs = pd.DataFrame({"case": "x", "n": 100, "accuracy": [0.99, 0.93], "agreement": 0.5})
    both, one = estimate(runs).iloc[0], estimate(runs[:1]).iloc[0]
    assert both["agreement.low"] == one["agreement.low"] == pytest.approx(0.404, abs=1e-3)
    assert (both.accuracy, both.standing, one.standing) == (0.96, "degraded", "solved")


def test_mnist_is_read_from_the_users_folder_and_its_splits_are_apart(tmp_path, monkeypatch):
    grey = np.random.default_rng(0).integers(256, size=(3, 28, 28), dtype=np.uint8)
    (tmp_path / "mnist").mkdir()
    for stem, content in (
        ("t10k-images-idx3", bytes(16) + grey.tobytes()),
        ("t10k-labels-idx1", bytes(8) + bytes([7, 2, 1])),
    ):
        (tmp_path / f"mnist/{stem}-ubyte.gz").write_bytes(gzip.compress(content))
        monkeypatch.setitem(mnist.DIGESTS, stem, hashlib.sha256(content).hexdigest())
    monkeypatch.setenv("NCABOOK_DATA", str(tmp_path))
    monkeypatch.setattr("pooch.os_cache", lambda _: tmp_path / "downloads")
    images, labels = mnist.load("test")
    assert np.array_equal(np.round(images * 255), grey) and labels.tolist() == [7, 2, 1]
    train, validation = (range(60_000)[mnist.SPLITS[name][1]] for name in ("train", "validation"))
    assert [*train, *validation] == [*range(60_000)]
