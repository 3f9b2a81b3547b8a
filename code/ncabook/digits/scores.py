"""How well cells have read their digits. `labels` is [count, height, width], and -1 off the ink."""

import numpy as np

from ncabook.digits.ink import VOTES


def tally(labels: np.ndarray) -> np.ndarray:
    """For each digit, the share of its cells that give each label: [count, 10]."""
    digit, ink = np.nonzero(labels >= 0)[0], labels[labels >= 0]
    cells = np.bincount(digit * VOTES + ink, minlength=len(labels) * VOTES).reshape(-1, VOTES)
    return cells / cells.sum(axis=1, keepdims=True).clip(min=1)


def accuracy(labels: np.ndarray, truth: np.ndarray) -> float:
    """The mean share of a digit's cells that are right."""
    return float(tally(labels)[np.arange(len(truth)), truth].mean())


def agreement(labels: np.ndarray) -> float:
    """The share of digits whose cells all give one label, right or wrong."""
    return float((tally(labels).max(axis=1) == 1).mean())


def quarrels(labels: np.ndarray) -> np.ndarray:
    """For each digit, whether two cells that share a side differ: [count]. Pieces cannot confer."""
    pairs = (labels[:, 1:], labels[:, :-1]), (labels[:, :, 1:], labels[:, :, :-1])
    return np.any([((a != b) & (a >= 0) & (b >= 0)).any(axis=(1, 2)) for a, b in pairs], axis=0)
