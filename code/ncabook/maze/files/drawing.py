"""What every reader is told and what it returns, and the shape of a maze as a whole."""

from collections.abc import Sequence, Sized
from dataclasses import dataclass, field
from statistics import mode
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from ncabook.errors import InputError
from ncabook.maze.grid import Point, Walls

MAX_SIDE = 2560
SIZE_LIMIT = f"the limit is {MAX_SIDE}x{MAX_SIDE} cells"

Line = tuple[int, str]  # the number that an editor shows, and the text
Mask = NDArray[np.bool_]

ENCLOSED = 0.7  # the share of an outline that must be wall for it to be an outer wall
TOUCHING = np.ones((3, 3), bool)


@dataclass(frozen=True)
class Hints:
    """The options of `ncabook solve`. Each settles something that a file may leave in doubt."""

    start: Point | None = None
    goal: Point | None = None
    walls: str | None = None  # characters, a number, or a picture's "dark" or "light"
    outside: str | None = None  # "open" or "closed"
    cell_width: int | None = None  # characters
    contrast: float | None = None  # the share of a wall's contrast at which floor ends

    def __post_init__(self) -> None:
        if self.outside not in (None, "open", "closed"):
            raise InputError(f"--outside is open or closed, not {self.outside!r}.")
        if self.cell_width is not None and not 1 <= self.cell_width <= 16:
            raise InputError(f"--cell-width must be from 1 to 16, not {self.cell_width}.")
        if self.contrast is not None and not 0 < self.contrast < 1:
            raise InputError(f"--contrast must lie between 0 and 1, not at {self.contrast}.")

    def at_ends(self, grid: NDArray) -> set[int]:
        """The values of a grid at the given ends."""
        height, width = grid.shape
        ends = filter(None, (self.start, self.goal))
        return {int(grid[y, x]) for x, y in ends if 0 <= x < width and 0 <= y < height}


class Mark(NamedTuple):
    cell: Point
    sign: str  # 'S', or the green dot
    place: str  # where its owner would look for it
    is_sure: bool = True


@dataclass
class Drawing:
    """A file's walls and marks, before any end is chosen."""

    walls: Walls
    wall_name: str
    notes: list[str] = field(default_factory=list)
    marks: dict[str, list[Mark]] = field(default_factory=dict)  # by "start" and "goal"
    unit: Literal["cells", "pixels", "rooms"] = "cells"  # room x is column 2x + 1 of `walls`
    marking: dict[str, str] = field(default_factory=dict)  # how this format would mark each end
    blank_floor: bool = True  # floor looks like the empty page, so some of it may be a margin
    picture: Image.Image | None = None
    advice: str = ""  # the option to try if an end turns out to be on a wall
    doubts: dict[str, Mask] = field(default_factory=dict)  # cells that may be either, by cause
    guessed: Mask | np.bool_ = np.False_  # walls under a dot, too unsure to seal a maze

    @property
    def stride(self) -> int:
        """Cells of `walls` to one of the user's moves: between two rooms lies a cell of wall."""
        return 2 if self.unit == "rooms" else 1

    def point(self, cell: Point) -> Point:
        """A cell of `walls`, as the user counts."""
        return cell[0] // self.stride, cell[1] // self.stride


def check_size(width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE:
        raise InputError(f"is {width}x{height}; {SIZE_LIMIT}")


def refuse_ragged(rows: Sequence[tuple[int, Sized]], usual: int = 0) -> None:
    usual = usual or mode(len(cells) for _, cells in rows)  # blame the row that differs from most
    for number, cells in rows:
        if len(cells) != usual:
            raise InputError(
                f"line {number} has {len(cells)} cells where other lines have {usual}; "
                "rows must be equally long"
            )


def skipped(numbers: Sequence[int]) -> list[str]:
    if not numbers:
        return []
    listed = ", ".join(map(str, sorted(numbers)[:8])) + ("..." if len(numbers) > 8 else "")
    return [f"Not part of the maze: line{'s' * (len(numbers) > 1)} {listed}."]


@dataclass(frozen=True)
class Outline:
    inside: Mask  # the outer wall, and all within it
    doors: list[NDArray[np.intp]]  # the cells of each, as (y, x), in reading order


def middle(cells: NDArray[np.intp]) -> Point:
    """Of cells given as (y, x), the one nearest to their centre."""
    y, x = cells[np.square(cells - cells.mean(axis=0)).sum(axis=1).argmin()].tolist()
    return x, y


def sizes_of(pieces: NDArray[np.int32]) -> NDArray[np.intp]:
    """The cells in each labelled piece, with 0 for what lies between them."""
    sizes = np.bincount(pieces.ravel())
    sizes[0] = 0
    return sizes


def find_outline(walls: Walls) -> Outline | None:
    """None if the walls are obstacles in the open, with no wall round them."""
    if (box := _main_box(walls)) is None or min(walls[box].shape) < 3:
        return None
    own = walls[box]
    # Outside is wherever a square too wide for any door can slide to.
    corridor = usual_run(~own)
    side = max(3, min(4 * max(corridor, usual_run(own)), min(own.shape) // 2) | 1)
    centres = ~ndimage.maximum_filter(np.pad(own, side), side)
    areas, _ = ndimage.label(centres)
    within = ~ndimage.maximum_filter(areas == areas[0, 0], side)[side:-side, side:-side]
    if (depth := min(corridor, side // 2) // 2) > 1:
        # So are the dents in a wall that wavers, or that other lines overshoot.
        deep = ndimage.minimum_filter(within, 2 * depth + 1, mode="constant") & ~own
        shallow = ~own & ~ndimage.binary_dilation(deep, TOUCHING, 2 * depth, mask=~own & within)
        hollows, count = ndimage.label(shallow & within)
        mouths = np.bincount(hollows[_rim(within)], minlength=count + 1)
        # A narrow hallway behind a door is no dent, however wide the door.
        is_dent = 2 * sizes_of(hollows) <= mouths * mouths.clip(max=3 * depth // 2)
        within &= ~(is_dent[hollows] & shallow)
    rim = _rim(within)
    if own[rim].mean() < ENCLOSED:
        return None

    rooms, _ = ndimage.label(within & ~own)
    sizes = sizes_of(rooms)
    leads_in = (sizes > sizes.max() / 100)[rooms]  # as a notch does not
    gaps, _ = ndimage.label(rim & leads_in, TOUCHING)
    corner = box[0].start, box[1].start
    doors = [
        np.column_stack(cells) + corner
        for cells in ndimage.value_indices(gaps, ignore_value=0).values()
        if len(cells[0]) > depth // 8
    ]
    inside = np.zeros_like(walls)
    inside[box] = within
    return Outline(inside, doors)


def _rim(area: Mask) -> Mask:
    return area & ~ndimage.minimum_filter(area, 3, mode="constant")


def _main_box(walls: Walls) -> tuple[slice, slice] | None:
    """Round the large pieces of wall, and so not round a title or a speck beside the maze."""
    pieces, count = ndimage.label(walls, TOUCHING)
    if count == 0:
        return None
    sizes = sizes_of(pieces)
    return ndimage.find_objects((sizes >= sizes.max() / 10)[pieces].astype(np.int8))[0]


def usual_run(mask: Mask) -> int:
    """The width of a typical stripe: the lower quartile of the runs that have two ends."""
    lengths = []
    for lines in (mask, mask.T):
        lines = lines[:: max(1, len(lines) // 200)]
        row, place = np.nonzero(lines[:, 1:] != lines[:, :-1])
        whole = (row[1:] == row[:-1]) & lines[row[:-1], place[:-1] + 1]
        lengths.append(np.diff(place)[whole])
    runs = np.concatenate(lengths)
    return int(np.quantile(runs, 0.25)) if len(runs) else max(mask.shape)


def evidence_of_walls(mask: Mask) -> int:
    """Above 0 if the True cells look like the walls, and below 0 if the False ones do.

    The border is either the outer wall or a margin, and what it surrounds tells which.
    """
    border = np.concatenate([mask[0], mask[-1], mask[1:-1, 0], mask[1:-1, -1]]).mean()
    if min(mask.shape) < 5 or mask.all() or not mask.any():
        return 0
    if 1 - ENCLOSED < border < ENCLOSED:  # a margin on some sides, or no outer wall
        return _is_walled_in(mask) - _is_walled_in(~mask)
    return -_evidence_of_margin(~mask) if border > 0.5 else _evidence_of_margin(mask)


def _is_walled_in(walls: Walls) -> int:
    outline = find_outline(walls)
    return int(outline is not None and len(outline.doors) <= 2)


def _evidence_of_margin(inner: Mask) -> int:
    """Above 0 if `inner` is walls in a margin, and below 0 if it is corridors in an outer wall."""
    outline = find_outline(inner)
    if outline is None:
        return -1 if _together(inner) > 0.9 and inner.mean() > 0.25 else 0
    rows, columns = ndimage.find_objects(outline.inside.astype(np.int8))[0]
    margins = rows.start, columns.start, len(inner) - rows.stop, inner.shape[1] - columns.stop
    outer = outline.inside & ~inner
    share, width = inner[outline.inside].mean(), usual_run(outer[rows, columns])
    is_even = np.ptp(margins) <= 1 and 0.75 * width <= max(margins) <= 1.25 * width
    return int(
        # Walls have few doors, and corridors have a gap wherever a wall meets the outer one.
        (len(outline.doors) <= 2)
        - (len(outline.doors) >= 4)
        # Walls are seldom wider than corridors.
        + int(share < 0.42)
        - 2 * (share > 0.72)
        # Corridors hang together, and walls need not.
        + np.sign(np.round(_together(outer) - _together(inner & outline.inside), 2))
        # An outer wall is about as thick as the others, and only its doors reach the edge.
        + int(min(margins) > 1.5 * width)
        + (not is_even) * (int(len(outline.doors) <= 2) + int(not outline.doors))
        - int(is_even)
        - 2 * (min(margins) == 0)
    )


def _together(mask: Mask) -> float:
    """The share of a mask that its largest piece holds."""
    sizes = sizes_of(ndimage.label(mask)[0])
    return sizes.max() / max(1, sizes.sum())
