"""One maze as a picture: walls, a field, a path and the two endpoints."""

from collections.abc import Mapping

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike, NDArray

from ncabook.i18n import Translator
from ncabook.i18n.figures import INK, ORANGE, RED, show_grid
from ncabook.maze.grid import Maze

_ENDPOINT = {"linestyle": "", "markeredgecolor": INK, "markeredgewidth": 0.7, "clip_on": False}
_RING = {"markeredgecolor": RED, "markeredgewidth": 2.2}  # a dark ring is lost among the walls
START = {**_ENDPOINT, **_RING, "marker": "o", "markersize": 7.5, "color": "white"}
GOAL = {**_ENDPOINT, "marker": "*", "markersize": 13, "color": ORANGE}
# Red and deep blue are about as dark, so on a small screen the walk needs a white edge.
_EDGE = withStroke(linewidth=3, foreground="white")
PATH = {"color": RED, "linewidth": 1.8, "solid_capstyle": "round", "path_effects": [_EDGE]}


def draw_maze(
    axes: Axes, maze: Maze, title: str = "", *, log2: NDArray | None = None, path: ArrayLike = ()
) -> None:
    """`log2` is `Field.log2()`: blue deepens with it, and a cell with no signal stays white."""
    colours = np.ones((maze.height, maze.width, 3))
    if log2 is not None and (reached := np.isfinite(log2) & ~maze.walls).any():
        levels = log2[reached] - log2[reached].min()
        colours[reached] = colormaps["Blues"](0.2 + 0.55 * levels / (levels.max() or 1))[:, :3]
    colours[maze.walls] = to_rgb(INK)
    show_grid(axes, colours, title)
    axes.add_line(Line2D(*np.reshape(path, (-1, 2)).T, **PATH))  # type: ignore[arg-type]
    for (x, y), style in ((maze.start, START), (maze.goal, GOAL)):
        axes.add_line(Line2D([x], [y], **style))  # type: ignore[arg-type]


def draw_stored(axes: Axes, arrays: Mapping[str, NDArray], name: object, title: str) -> None:
    """The maze stored as `name.walls`, `.ends`, `.path` and perhaps `.log2`."""
    maze = Maze(arrays[f"{name}.walls"], *arrays[f"{name}.ends"])
    draw_maze(axes, maze, title, log2=arrays.get(f"{name}.log2"), path=arrays[f"{name}.path"])


def add_key(figure: Figure, t: Translator, path_label: str) -> None:
    """A legend of the start, the goal and the path."""
    handles = [Line2D([], [], **style) for style in (START, GOAL, PATH)]  # type: ignore[arg-type]
    names = [t("start"), t("goal"), path_label]
    figure.legend(handles, names, loc="outside lower center", ncols=3, handlelength=1.2)
