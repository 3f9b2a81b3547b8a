"""Test a picture against itself: refuse it if its fair readings disagree on the route."""

from dataclasses import replace

import numpy as np
from PIL import Image
from scipy import ndimage

from ncabook.errors import InputError
from ncabook.maze.files.drawing import Hints, Mask, usual_run
from ncabook.maze.files.ends import DOOR, Reading, with_ends
from ncabook.maze.grid import Point, Walls

Route = list[Point] | None

SWAY = 6  # pixels; routes that stay this close are the same route,
DETOUR = 0.15  # unless one is longer by this share
HIDDEN = "A dot may hide a wall. Draw it smaller than its passage, and clear of the walls"


class UnclearPicture(InputError):
    """Two fair readings of a picture disagree on the route. `shown` has both, in one picture."""

    def __init__(self, message: str, shown: Image.Image) -> None:
        super().__init__(message)
        self.shown = shown


def settled(reading: Reading, hints: Hints) -> Reading:
    """With every doubt as wall, if the route is the same however those are settled; else refused.

    With every doubt as floor, the route is as short as it can be. If it can be followed with every
    doubt as wall, then all readings between those two agree.
    """
    maze, drawing = reading.maze, reading.drawing
    doubt = np.logical_or.reduce([np.zeros_like(maze.walls), *drawing.doubts.values()])
    doubt &= maze.walls == drawing.walls  # the outside stays as it was settled
    doubt[*np.transpose([maze.start, maze.goal])[::-1]] = False
    if not (doubt.any() or drawing.guessed.any()):
        return reading
    from ncabook.maze.bfs import shortest_path  # slow to load, and most files have no doubts

    least, most = replace(maze, walls=maze.walls & ~doubt), replace(maze, walls=maze.walls | doubt)
    route, passage = shortest_path(least), usual_run(~maze.walls)

    def refusal(what: str, cause: str, *routes: Route) -> UnclearPicture:
        shown = _both(least.walls, most.walls, *routes)
        return UnclearPicture(f"can be read in two ways, which give {what}. {cause}", shown)

    if DOOR in reading.sources.values():  # noise makes doors of its own
        again = with_ends(replace(drawing, walls=drawing.walls & ~doubt), hints).maze
        moved = abs(np.subtract((again.start, again.goal), (maze.start, maze.goal))).max()
        if moved > max(SWAY, passage / 2):
            remedy = "Draw a green and a red dot, or give the ends"
            raise refusal("different doors", remedy, shortest_path(again), shortest_path(maze))
    if route is None:
        least = replace(least, walls=least.walls & ~drawing.guessed)
        if drawing.guessed.any() and (route := shortest_path(least)):
            raise refusal(_routes(None, route), HIDDEN, route, None)
        return reading
    line = np.zeros_like(doubt)
    line[*np.transpose(route)[::-1]] = True
    if not (line & doubt).any():
        return reading
    other = shortest_path(most)
    near = ndimage.maximum_filter(line, 2 * min(SWAY, passage - 1) + 1)

    def is_barred_by(cells: Mask) -> bool:
        ways, _ = ndimage.label(near & ~least.walls & ~(cells & doubt))
        return bool(ways[maze.start[::-1]] != ways[maze.goal[::-1]])

    extra = len(other) - len(route) if other else np.inf
    if extra > SWAY + DETOUR * len(route) or (extra > 0 and is_barred_by(doubt)):
        cause = max(drawing.doubts, key=lambda cause: is_barred_by(drawing.doubts[cause]))
        raise refusal(_routes(other, route), cause, route, other)
    return replace(reading, maze=most)


def _routes(*routes: Route) -> str:
    lengths = (f"length {len(route) - 1:,}" if route else "no path" for route in routes)
    return f"different routes ({', or '.join(lengths)})"


def _both(walls: Walls, others: Walls, *routes: Route) -> Image.Image:
    """Black where both readings have wall and orange where one has, with the two routes."""
    shades = np.array([(255, 255, 255), (240, 150, 0), (0, 0, 0)], np.uint8)
    pixels = shades[walls.astype(int) + others]
    for route, colour in zip(routes, [(220, 30, 30), (30, 90, 230)], strict=True):
        if route:
            pixels[*np.transpose(route)[::-1]] = colour
    return Image.fromarray(pixels)
