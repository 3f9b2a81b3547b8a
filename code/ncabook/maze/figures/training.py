"""Figures of how the maze rules are trained, and of what they then do."""

import numpy as np
from numpy.typing import NDArray

from ncabook.i18n import translator
from ncabook.i18n.figures import Plate, finish, subplots
from ncabook.i18n.tables import Fragment, log
from ncabook.lab import Result
from ncabook.maze.figures.labels import RULE_STYLES, RULES
from ncabook.maze.figures.picture import add_key, draw_maze
from ncabook.maze.grid import Maze


def filmed_maze(arrays: dict[str, NDArray]) -> Maze:
    return Maze(arrays["walls"], *arrays["ends"])


def log2_of(field: NDArray) -> NDArray[np.float64]:
    """Only what would show beside the goal's 1: fainter values count as no signal."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(field > 1e-3, np.log2(field.astype(np.float64)), -np.inf)


def task(film: Result, lang: str) -> Plate:
    """The maze as posed, and the control's last field with the decoder's walk."""
    t, arrays = translator(lang), film.arrays("film")
    maze = filmed_maze(arrays)
    figure, (posed, answered) = subplots(1, 2, height=3.6)
    draw_maze(posed, maze, t("The maze"))
    draw_maze(
        answered,
        maze,
        t("A field, and the walk up it"),
        log2=log2_of(arrays["control"][-1, ..., 0]),
        path=arrays[f"control.path.{arrays['steps'][-1]}"],
    )
    add_key(figure, t, t("the decoder's walk"))
    return finish(figure, lang)


def loss_curves(training: Result, lang: str) -> Plate:
    t, losses = translator(lang), training.table("losses")
    figure, panels = subplots(1, 2, height=3.0)
    for axes, rule in zip(panels, ("plain", "aligned"), strict=True):
        for _, curve in losses[losses.rule == rule].groupby("index"):
            colour = RULE_STYLES[rule]["color"]
            axes.plot(curve["update"], curve.loss, color=colour, linewidth=1, alpha=0.75)
        axes.set(title=t(RULES[rule]), xlabel=t("Update"), yscale="log")
        axes.locator_params(axis="x", nbins=3)
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter("")
    panels[0].set_ylabel(t("Loss"))
    return finish(figure, lang)


def training_log(training: Result, lang: str) -> Fragment:
    t = translator(lang)
    return log(training.table("log"), t("Update {update}: loss {loss:.4f}"), lang)


def spreading(film: Result, lang: str) -> Plate:
    """A row for each rule and a column for each filmed step."""
    t, arrays = translator(lang), film.arrays("film")
    maze, steps = filmed_maze(arrays), arrays["steps"]
    figure, panels = subplots(len(RULES), len(steps), height=4.95)
    for row, rule in zip(panels, RULES, strict=True):
        for axes, step, state in zip(row, steps, arrays[rule], strict=True):
            title = t("Step {step}", step=step) if rule == "control" else ""
            path = arrays[f"{rule}.path.{step}"]
            draw_maze(axes, maze, title, log2=log2_of(state[..., 0]), path=path)
        row[0].set_ylabel(t(RULES[rule]))
    add_key(figure, t, t("the decoder's walk"))
    return finish(figure, lang)
