"""Choose the ends, and keep the path from going round the outside."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import ndimage

from ncabook.errors import InputError
from ncabook.maze.files.drawing import (
    Drawing,
    Hints,
    Outline,
    find_outline,
    middle,
)
from ncabook.maze.grid import Maze, Point, Walls

NAMES = ("start", "goal")
EDGES = np.s_[0], np.s_[-1], np.s_[:, 0], np.s_[:, -1]
DOOR = "an opening in the outer wall"
NEAR_DOOR = 3  # door widths
MOST_DOORS = 4  # with more, the ground beside the wall may well be a corridor


@dataclass(frozen=True)
class Reading:
    """A maze, and how its file was understood."""

    maze: Maze
    drawing: Drawing
    sources: dict[str, str]  # what gave each end
    notes: list[str]

    def report(self) -> dict[str, Any]:
        width, height = self.drawing.point((self.maze.width, self.maze.height))
        return {
            "width": width,
            "height": height,
            "unit": self.drawing.unit,
            "walls": self.drawing.wall_name,
            "start": list(self.drawing.point(self.maze.start)),
            "goal": list(self.drawing.point(self.maze.goal)),
            "notes": self.notes,
        }


def with_ends(drawing: Drawing, hints: Hints) -> Reading:
    ends, sources = {}, {}
    for name, given in zip(NAMES, (hints.start, hints.goal), strict=True):
        if given is not None:
            ends[name], sources[name] = _given(drawing, given, name), f"--{name}"
        elif marks := drawing.marks.get(name):
            first, *others = marks
            if others:
                second = "" if others[0].sign == first.sign else f"{others[0].sign} "
                raise InputError(
                    f"has more than one {name}: {first.sign} at {first.place} and {second}at "
                    f"{others[0].place}; choose with --{name} X,Y"
                )
            if not first.is_sure:
                raise InputError(
                    f"has too little colour at {first.place} to be sure of {first.sign}. Use a "
                    f"cleaner copy or a larger dot, or give --{name} X,Y"
                )
            ends[name], sources[name] = first.cell, first.sign

    walls, notes = drawing.walls, list(drawing.notes)
    outline = None
    if len(ends) < 2 or not all(walls[edge].all() for edge in EDGES):
        outline = find_outline(walls)
    if drawing.picture and not (outline and outline.doors):
        outline = _within_frame(walls, ends) or outline
    for name, cell in _at_doors(drawing, outline, ends).items():
        ends[name], sources[name] = cell, DOOR
    if outline and _has_way_round(walls, outline) and hints.outside != "open":
        has_margin = not all(outline.inside[edge].any() for edge in EDGES)
        if hints.outside or (drawing.blank_floor and has_margin):
            if len(outline.doors) > MOST_DOORS and not hints.outside:
                raise InputError(
                    f"has {len(outline.doors)} openings to the blank space beside it. Give "
                    "--outside open if the path may use that space, or else --outside closed"
                )
            walls = _closed(walls, outline, ends, hints)
            notes.append("The path may not go round the outside; --outside open lets it.")
        else:
            notes.append("The path may go round the outside; --outside closed forbids it.")
    return Reading(Maze(walls, ends["start"], ends["goal"]), drawing, sources, notes)


def _within_frame(walls: Walls, ends: dict[str, Point]) -> Outline | None:
    """The outline of a maze with two doors that stands free inside a frame, as in a screenshot."""
    if not all(walls[edge].all() for edge in EDGES):
        return None
    pieces, _ = ndimage.label(walls)
    frame = pieces == pieces[0, 0]
    outline = find_outline(walls & ~frame)
    if outline is None or len(outline.doors) != 2 or frame[outline.inside].any():
        return None
    at_home = (
        outline.inside[y, x] or _nearest_door(outline, (x, y), NEAR_DOOR) is not None
        for x, y in ends.values()
    )
    return outline if all(at_home) and outline.inside.mean() > 0.25 else None


def _given(drawing: Drawing, point: Point, name: str) -> Point:
    stride, (x, y) = drawing.stride, point
    height, width = (side // stride for side in drawing.walls.shape)
    if not (0 <= x < width and 0 <= y < height):
        raise InputError(
            f"the {name} {x},{y} is outside the maze: "
            f"X runs from 0 to {width - 1} and Y from 0 to {height - 1}, in {drawing.unit}"
        )
    column, row = x * stride + stride - 1, y * stride + stride - 1
    if drawing.walls[row, column]:
        raise InputError(
            f"the {name} {x},{y} is on a wall (X is the column, both count from 0)"
            + (drawing.advice and f"; {drawing.advice}")
        )
    return column, row


def _at_doors(
    drawing: Drawing, outline: Outline | None, ends: dict[str, Point]
) -> dict[str, Point]:
    """The ends that nothing marks, if just so many doors are free. The first is the start."""
    missing = [name for name in NAMES if name not in ends]
    if not missing:
        return {}
    doors = []
    if outline:
        taken = {_nearest_door(outline, end, reach=1.5) for end in ends.values()}
        doors = [middle(cells) for door, cells in enumerate(outline.doors) if door not in taken]
    if drawing.unit == "rooms":
        height, width = drawing.walls.shape
        doors = [(min(max(x, 1), width - 2) | 1, min(max(y, 1), height - 2) | 1) for x, y in doors]
    if len(doors) == len(missing):
        return dict(zip(missing, doors, strict=True))

    name = missing[0]
    problem = f"this format marks no {name}; give --{name} X,Y"
    if drawing.marking:
        problem = f"has no {name}; {drawing.marking[name]}, or give --{name} X,Y"
    if doors:
        listed = " ".join(f"{x},{y}" for x, y in map(drawing.point, doors[:6]))
        problem += f". Openings in its outer wall: {listed}{' ...' * (len(doors) > 6)}"
    raise InputError(problem)


def _nearest_door(outline: Outline, end: Point, reach: float) -> int | None:
    """None if that door is more than `reach` times its own width away."""
    if not outline.doors:
        return None
    gaps = [np.hypot(*(cells - end[::-1]).T).min() for cells in outline.doors]
    door = int(np.argmin(gaps))
    return door if gaps[door] <= reach * len(outline.doors[door]) else None


def _has_way_round(walls: Walls, outline: Outline) -> bool:
    """Whether one stretch of open ground outside touches two doors."""
    if len(outline.doors) < 2 or outline.inside.all():
        return False
    ground, _ = ndimage.label(~walls & ~outline.inside)
    beside = ndimage.maximum_filter(ground, 3)
    touched = [area for cells in outline.doors for area in set(beside[*cells.T]) - {0}]
    return len(set(touched)) < len(touched)


def _closed(walls: Walls, outline: Outline, ends: dict[str, Point], hints: Hints) -> Walls:
    """The outside as wall, but for the way from an end out there to the door that it is at."""
    closed = walls | ~outline.inside
    outsiders = {name: (x, y) for name, (x, y) in ends.items() if not outline.inside[y, x]}
    reach = np.inf if hints.outside else NEAR_DOOR
    doors = [_nearest_door(outline, end, reach) for end in outsiders.values()]
    for (name, (x, y)), door in zip(outsiders.items(), doors, strict=True):
        if door is None:
            raise InputError(
                f"the {name} {x},{y} is outside the outer wall, and at none of its doors. Give "
                "--outside open if the path may go round, or --outside closed for the nearest door"
            )
        # A yard round the door and the end. Labels and arrows there are no obstacle.
        cells = np.vstack([outline.doors[door], (y, x)])
        (top, left), (bottom, right) = (cells.min(axis=0) - 1).clip(0), cells.max(axis=0) + 2
        closed[top:bottom, left:right] &= outline.inside[top:bottom, left:right]

    yards, _ = ndimage.label(~closed & ~outline.inside)
    found = [yards[y, x] for x, y in outsiders.values()]
    if len(set(found)) < len(set(doors)):
        raise InputError(
            "both ends are outside, and close together; give ends inside, or --outside open"
        )
    return closed
