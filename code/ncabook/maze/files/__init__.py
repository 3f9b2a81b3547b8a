"""Read a maze as people have them: text, tables, arrays, pictures and Moving AI maps.

A reader for each kind gives a `Drawing`, and `ends` makes a `Reading` of it. Whatever can be read
in two ways raises InputError, naming the file, the place and the option that settles it.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ncabook.errors import InputError
from ncabook.maze.files import picture, symbols, table, text
from ncabook.maze.files.doubt import UnclearPicture, settled
from ncabook.maze.files.drawing import MAX_SIDE, Drawing, Hints
from ncabook.maze.files.ends import Reading, with_ends
from ncabook.maze.grid import Maze, Point, Walls
from ncabook.pictures import Picture, is_array, name_of

__all__ = ["MAX_SIDE", "Hints", "Reading", "UnclearPicture", "read", "read_maze", "read_walls"]


def read(source: Picture, hints: Hints) -> Reading:
    """A maze, with an account of how its file was understood."""
    with _naming(source):
        return settled(with_ends(_drawing(source, hints), hints), hints)


def read_maze(
    path: Picture, start: Point | None = None, goal: Point | None = None, **hints: Any
) -> Maze:
    """Read a file, an image or an array. `start` and `goal` are (x, y), and win over its marks."""
    return read(path, Hints(start, goal, **hints)).maze


def read_walls(path: Picture, **hints: Any) -> Walls:
    """Read only the walls, as [height, width]."""
    with _naming(path):
        return _drawing(path, Hints(**hints)).walls


def _drawing(source: Picture, hints: Hints) -> Drawing:
    if not isinstance(source, str | os.PathLike):
        is_grid = is_array(source) and symbols.is_grid_of_numbers(source)
        return symbols.read_array(source, hints) if is_grid else picture.read(source, hints)
    path = Path(source).expanduser()
    suffix = path.suffix.lower()
    if suffix in picture.SUFFIXES:
        return picture.read(source, hints)
    if suffix == ".npy":
        return symbols.read_array(symbols.open_array(path), hints)
    lines = text.read_lines(path)
    if suffix == ".map" or table.has_map_header(lines):
        return table.read_map(lines)
    lines = table.without_brackets(lines)
    if rows := table.table_rows(lines):
        return table.read_table(rows, hints)
    return text.read_text(lines, hints)


@contextmanager
def _naming(source: Picture) -> Iterator[None]:
    name = f"{name_of(source)}: "
    try:
        yield
    except InputError as error:
        error.args = (name + str(error).removeprefix(name),)
        raise
    except OSError as error:
        raise InputError(f"{name}cannot be read: {error.strerror or error}") from None
