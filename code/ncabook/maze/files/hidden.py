"""The walls that a picture's dots may hide.

A dot is floor, but for a wall whose far edge runs in under it. To find those, straight lines are
laid over the dot in every direction, and each is read as a row of signs.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ncabook.maze.files.dots import FAINTEST, Erased, Labels, Shades, each
from ncabook.maze.files.drawing import TOUCHING, Mask, usual_run
from ncabook.maze.grid import Walls

DIRECTIONS = 32
WALL, CORE, INKED, EDGE, PAPER = "#o+-."  # INKED is the dot's edge, with more ink than its own
STRETCH = re.compile(r"(#*)([-+o]+)(?=(#*))")  # of a line under a dot, and the wall at each end
FLOOR, DOUBT, LIKELY, SURE = range(4)


class Stretch(NamedTuple):
    """Were it a wall's far edge, `near` would be that wall's other edge, and `beyond` floor."""

    found: re.Match[str]
    near: str
    beyond: str
    places: NDArray[np.intp]  # of the whole line, as (y, x)
    offset: int  # from the dot's middle

    def cells(self, group: int = 2) -> tuple[NDArray[np.intp], ...]:
        return tuple(self.places[slice(*self.found.span(group))].T)


def look_under(walls: Walls, erased: Erased, cores: Labels) -> tuple[Walls, Mask]:
    """The walls, with those that the dots surely hide; and what is in doubt."""
    walls, verdicts = walls.copy(), np.zeros(walls.shape, np.uint8)
    thickness, corridor = usual_run(walls), usual_run(~walls)
    for box, core in each(cores):
        dot, most = ndimage.binary_propagation(core, mask=erased.covered[box]), erased.most[box]
        beside, (pieces, _) = ndimage.maximum_filter(dot, 3), ndimage.label(walls[box], TOUCHING)
        dot |= walls[box] & ~np.isin(pieces, pieces[~beside])  # its own crumbs
        walls[box] &= ~dot
        here, found = walls[box], verdicts[box]
        if not (here & beside).any():
            continue
        room = ndimage.binary_propagation(dot, mask=~here)
        if dot[room].mean() > 0.7 and room[ndimage.find_objects(room * 1)[0]].mean() < 0.85:
            found[here & ndimage.maximum_filter(dot, 9)] = DOUBT  # an outline

        seam = ndimage.binary_dilation(dot) & ndimage.binary_dilation(here)
        kinds = [here, core, dot & (most > FAINTEST), dot | seam]
        signs = np.select(kinds, [WALL, CORE, INKED, EDGE], PAPER)
        radius = ndimage.distance_transform_edt(core).max()
        rim = core & ~ndimage.minimum_filter(core, 3)
        stretches = list(_stretches(signs, core, thickness))
        # A dot that a wall runs straight at marks a door, and is a whole passage from the next.
        on_middle = (len(s.found[k]) for s in stretches if s.offset <= 1 for k in (1, 3))
        is_in_door = max(on_middle, default=0) > 3 * thickness + 3
        is_wide = radius >= (corridor + thickness) / (1 if is_in_door else 2) + thickness / 2
        for stretch in (s for s in stretches if s.offset > max(thickness, radius / 3)):
            verdict, swallows = _judge(stretch, most, thickness, corridor)
            if verdict:
                found[stretch.cells()] = np.maximum(found[stretch.cells()], verdict)
            if swallows and is_wide:  # then it may hide any wall
                found[rim] = np.maximum(found[rim], DOUBT)

    likely = verdicts >= LIKELY
    may_plug = (verdicts == LIKELY).any() and _has_doors(walls | likely, cores, corridor)
    sure = verdicts == SURE if may_plug else likely
    return walls | sure, (verdicts > FLOOR) & ~sure


def _stretches(signs: NDArray, core: Mask, thickness: int) -> Iterator[Stretch]:
    centre = np.rint(ndimage.center_of_mass(core))
    far = int(np.hypot(*(np.argwhere((signs != WALL) & (signs != PAPER)) - centre).T).max()) + 2
    out, on = np.mgrid[: far + 1, -far - 2 * thickness - 4 : far + 2 * thickness + 5]
    for angle in np.linspace(0, 2 * np.pi, DIRECTIONS, endpoint=False):
        cos, sin = np.cos(angle), np.sin(angle)
        places = np.rint(centre + np.dstack([out * cos + on * sin, on * cos - out * sin]))
        places = places.astype(int).clip(0, np.subtract(signs.shape, 1))
        grid = signs[places[..., 0], places[..., 1]]
        grid[:, [0, -1]] = PAPER
        rows = grid.view(f"U{on.shape[1]}")[:, 0].tolist()
        for row in range(far):
            for found in STRETCH.finditer(rows[row]):
                if found[1] or found[3]:
                    near = rows[max(0, row - max(1, thickness - 1))]
                    yield Stretch(found, near, rows[row + 1], places[row], row)


def _judge(stretch: Stretch, most: Shades, thickness: int, corridor: int) -> tuple[int, bool]:
    """Whether it is wall; and whether a wall's whole thickness goes in under the dot's core."""
    found, near, beyond, *_ = stretch
    (first, last), is_covered = found.span(2), CORE in found[2]
    jambs, spills = (near[first - 1] + near[last]).count(WALL), CORE in beyond[first:last]
    if is_covered and jambs == 2 and not spills:  # the dot fills a door
        return FLOOR, False

    is_short, is_bridge = last - first + 1 < 0.85 * corridor, bool(found[1] and found[3])
    entries = 0  # a long edge counts twice, and a stub only at a short gap
    for wall, inner, outer in (
        (len(found[1]), near[first - 1], beyond[first::-1]),
        (len(found[3]), near[last], beyond[last - 1 :]),
    ):
        along = outer[3 * (is_short and is_bridge) : wall - thickness]
        if wall > 2 * thickness + 2 and WALL not in along:
            entries += 2
        elif is_short and is_bridge and wall > thickness + 1 and WALL not in outer[:3] + inner:
            entries += 1

    # JPEG gives the dot's hue to a pale wall beside it, whose ink still shows.
    ink = 0 if is_covered else np.quantile(most[stretch.cells()], 0.25)
    flanks = (np.median(most[stretch.cells(group)]) for group in (1, 3) if found[group])
    shows = ink > FAINTEST and ink > 0.6 * min(flanks)
    is_cut = (
        entries > 1 and is_short and is_bridge and PAPER in beyond[found.start() : found.end(3)]
    )
    if is_cut and spills and not jambs and thickness > 1:  # round where a door would be square
        verdict = SURE
    elif (entries and shows) or (is_cut and jambs < 2):
        verdict = LIKELY
    else:
        verdict = DOUBT if shows or ink > 5 * FAINTEST or (entries and is_short) else FLOOR
    return verdict, bool(entries) and is_covered


def _has_doors(walls: Walls, cores: Labels, corridor: int) -> bool:
    """Whether gaps much narrower than a passage are all that joins some parts of the floor."""
    room = ndimage.distance_transform_edt(~walls)
    wide, narrow = (ndimage.label(room > half, TOUCHING)[0] for half in (0.3 * corridor + 0.5, 0))
    is_room = (room > 0.4 * corridor) & np.isin(narrow, narrow[cores > 0])
    return len(np.unique(wide[is_room])) > len(np.unique(narrow[is_room]))
