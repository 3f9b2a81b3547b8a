"""Digits as their cells read them. Each cell shows its label as a colour and as a numeral."""

from functools import cache

import numpy as np
from matplotlib.axes import Axes
from PIL import Image, ImageDraw, ImageFont

from ncabook.digits.figures.labels import CASES, NUMERALS
from ncabook.digits.scores import tally
from ncabook.i18n import translator
from ncabook.i18n.figures import FONTS, Plate, finish, show_grid, subplots
from ncabook.lab import Result

# All light, so that a dark numeral can be read on each.
COLOURS = (
    *("#77aadd", "#ee8866", "#eedd88", "#ffaabb", "#99ddff"),
    *("#44bb99", "#bbcc33", "#c9a0e8", "#ffb84d", "#bbbbbb"),
)
CELL = 16  # pixels


def picture(labels: np.ndarray) -> np.ndarray:
    """RGB pixels for one grid of labels."""
    height, width = labels.shape
    return _tiles()[labels].swapaxes(1, 2).reshape(height * CELL, width * CELL, 3)


def argument(examples: Result, lang: str) -> Plate:
    t, film = translator(lang), examples.arrays("film")
    moments, digits, *_ = film["labels"].shape
    figure, panels = subplots(digits, moments, height=4.7)
    for column, step, moment in zip(panels.T, film["steps"], film["labels"], strict=True):
        for axes, labels in zip(column, moment, strict=True):
            _show(axes, labels[2:-2, 2:-2])
        column[0].set_title(t("Step {step}", step=step))
    return finish(figure, lang)


def families(examples: Result, lang: str) -> Plate:
    t, read = translator(lang), examples.arrays("read")
    figure, panels = subplots(2, 3, height=5.2)
    shown = [name for name in CASES if name in read and name not in NUMERALS]
    for axes, name in zip(panels.flat, shown, strict=True):
        _show(axes, read[name][0, :, :40] if name == "touching" else read[name][0], t(CASES[name]))
    return finish(figure, lang)


def script(examples: Result, name: str, lang: str) -> Plate:
    figure, panels = subplots(2, 5, height=3.7)
    for digit, labels in enumerate(examples.arrays("read")[name]):
        _show(panels.flat[digit], labels[2:-2, 2:-2], f"{NUMERALS[name][digit]} = {digit}")
    return finish(figure, lang)


def _show(axes: Axes, labels: np.ndarray, title: str = "") -> None:
    """Under the picture stands its commonest label, with that label's share of the cells."""
    shares = tally(labels[None])[0]
    show_grid(axes, picture(labels), title, interpolation="antialiased")
    axes.set_xlabel(f"{shares.argmax()} ({shares.max():.0%})")


@cache
def _tiles() -> np.ndarray:
    """One for each label, and a blank one last, where -1 finds it."""
    font = ImageFont.truetype(FONTS / "IBMPlexSansArabic-SemiBold.ttf", CELL - 1)
    tiles = [Image.new("RGB", (CELL, CELL), colour) for colour in (*COLOURS, "white")]
    for label, tile in enumerate(tiles[:-1]):
        ImageDraw.Draw(tile).text((CELL / 2, CELL - 3), str(label), "#14181d", font, anchor="ms")
    return np.array(tiles)
