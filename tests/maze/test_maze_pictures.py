"""Seeded pictures of mazes whose true walls are known, and a judge of what is read from them.

`python tests/maze/test_maze_pictures.py FIRST COUNT [KIND ...]` tallies COUNT of each kind.
"""

import importlib
import io
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
import torch
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageOps
from safetensors.torch import load_file
from scipy import ndimage

from ncabook.errors import InputError
from ncabook.maze.bfs import distances, shortest_length, shortest_path
from ncabook.maze.files import Hints, network, read, read_maze, read_walls
from ncabook.maze.files.doubt import UnclearPicture, settled
from ncabook.maze.files.drawing import Drawing
from ncabook.maze.files.ends import with_ends
from ncabook.maze.generators import backtracker
from ncabook.maze.grid import Maze

CASES = Path(__file__).parents[3] / "shared" / "cases"
KINDS = ["clean", "spoiled", "turned", "tinted", "wide-dots", "huge-dots", "slab", "graph-paper"]
KINDS += ["large", "large-spoiled", "door-dots"]
# These mix every layout, ink and way of saving. The others add one thing to plain lines.
MIXED = ["clean", "spoiled", "large", "large-spoiled"]
CLEAN = ["clean", "turned", "tinted", "wide-dots", "large", "door-dots"]
FAULTS = ["shadow", "jpeg", "noise", "blur", "shadow jpeg", "shadow noise blur"]
GREENS, REDS = ["#00aa00", "#00ff00", "#28a046"], ["#ff0000", "#dc0000", "#c82d28"]
WAYS = (0, 2), (2, 0), (0, -2), (-2, 0)


class Truth(NamedTuple):
    maze: Maze
    slack: float = 0  # pixels by which an end may be off
    is_given: bool = False  # whether the ends are passed as options


class Sketch:
    """One picture. Its plan is in blocks, with a room at each odd row and column."""

    def __init__(self, kind, seed):
        self.kind, self.rng = kind, np.random.default_rng([seed, KINDS.index(kind)])
        self.is_mixed, self.zoom = kind in MIXED, self.pick(2, 3, 4) if "large" in kind else 1
        self.plan()
        self.measure()
        self.draw_walls()
        self.draw_ends()
        self.save()

    def pick(self, *options):
        return options[self.rng.integers(len(options))]

    def plan(self):
        """A tree with a few loops. One in five is sealed."""
        rng, pick = self.rng, self.pick
        self.layout = pick("thin", "thin", "thick", "blocks", "uneven", "plan", "wobble", "wobble")
        self.layout = self.layout if self.is_mixed else "lines"
        columns, rows = rng.integers(2, 5, 2) if self.layout == "plan" else rng.integers(4, 8, 2)
        grid = self.grid = np.ones((2 * rows + 1, 2 * columns + 1), bool)
        grid[1, 1], trail = False, [(1, 1)]
        while trail:
            y, x = trail[-1]
            near = [(y + v, x + u) for v, u in WAYS]
            near = [(v, u) for v, u in near if 0 < v < 2 * rows and 0 < u < 2 * columns]
            if fresh := [room for room in near if grid[room]]:
                v, u = pick(*fresh)
                grid[v, u] = grid[(y + v) // 2, (x + u) // 2] = False
                trail.append((v, u))
            else:
                trail.pop()
        for _ in range(rng.integers(3)):
            grid[2 * rng.integers(rows) + 1, 2 * rng.integers(1, columns)] = False

        self.marked = pick("dots", "dots", "dots", "dots", "doors", "options")
        if not self.is_mixed:
            self.marked = "doors" if self.kind == "door-dots" else "dots"
        rooms = [(2 * x + 1, 2 * y + 1) for x in range(columns) for y in range(rows)]
        rooms = [room for room in rooms if self.kind != "slab" or not set(room) <= {3, 5}]
        self.rooms = [rooms[k] for k in rng.choice(len(rooms), 2, replace=False)]
        if self.marked == "doors":
            self.rooms = [(self.rooms[0][0], 0), (self.rooms[1][0], 2 * rows)]
            grid[*np.transpose(self.rooms)[::-1]] = False
        is_sealed = rng.random() < 0.2
        while is_sealed and (route := shortest_path(Maze(grid, *self.rooms))):
            grid[pick(*[(y, x) for x, y in route[1:-1] if (x + y) % 2])] = True

    def measure(self):
        rng, pick, layout = self.rng, self.pick, self.layout
        self.wall, self.passage = {  # 0: each passage has its own width
            "thin": (pick(1, 1, 2), rng.integers(6, 20)),
            "thick": (rng.integers(3, 13), rng.integers(5, 16)),
            "blocks": (side := rng.integers(1, 12), side),
            "uneven": (rng.integers(2, 6), 0),
            "plan": (rng.integers(1, 6), 0),
            "wobble": (lines := (rng.integers(2, 5), rng.integers(13, 24))),
            "lines": (lines[0] - (side > 5), lines[1]),
        }[layout]
        self.wall *= self.zoom if layout in ("thick", "blocks") else 1
        self.passage *= self.zoom
        self.faults = pick(*FAULTS) if "spoiled" in self.kind else ""
        self.finish = pick("crisp", "crisp", "smooth", "scaled", "saved")
        if layout == "blocks" and self.wall < 4:
            self.finish = "crisp"
        self.narrowest = 3 if self.finish == "crisp" and not self.faults else 5
        margin = pick(6, 15) if layout in ("wobble", "lines") else pick(0, 3, 10, 25)
        margin += 40 * (self.kind == "turned")

        def edges(blocks):
            widths, count = np.full(blocks, self.wall), blocks // 2
            if layout == "plan":  # hallways and rooms
                sizes = (pick(rng.integers(9, 16), rng.integers(25, 60), 40) for _ in range(count))
                widths[1::2] = [size * self.zoom for size in sizes]
            else:
                widths[1::2] = self.passage or self.zoom * rng.integers(self.narrowest, 20, count)
            return margin + np.cumsum([0, *widths])

        self.xs, self.ys = map(edges, self.grid.shape[::-1])
        self.size = np.array([self.xs[-1], self.ys[-1]]) + margin
        self.fine = 4 if self.finish == "smooth" else 1  # drawn this much larger, then shrunk
        self.shift = rng.random(2) * (self.fine > 1 and margin > 0)

    def box(self, x, y, right=0, down=0):
        """The corners of a block, with `right` and `down` more blocks on each side."""
        xs, ys = self.xs[[x - right, x + right + 1]], self.ys[[y - down, y + down + 1]]
        return np.column_stack([xs, ys]) + self.shift

    def pixels_of(self, box):
        first, last = np.round(box * self.fine)
        return *first, *np.maximum(first, last - 1)

    def draw_walls(self):
        rng, pick, wall = self.rng, self.pick, self.wall
        inks = pick(
            "black", "black", "grey", "with grey", "with pale", "with pale", "blue", "light"
        )
        paper = pick((255, 255, 255), (255, 255, 255), (250, 243, 222), (236, 236, 240))
        main = {"grey": (int(rng.integers(90, 190)),) * 3, "blue": (30, 60, 170)}.get(
            inks, (0,) * 3
        )
        if inks == "light":
            paper, main = pick((0, 0, 0), (25, 28, 45)), pick((255, 255, 255), (200, 210, 220))
        share = {"with grey": rng.uniform(0.3, 0.6), "with pale": rng.uniform(0.12, 0.3)}.get(
            inks, 1
        )
        if self.kind == "slab":
            share = rng.uniform(0.15, 0.6)
        if self.kind == "graph-paper":  # a wall as pale as the ruling could not be seen on it
            share = max(share, 0.4)
        pale, is_one_sided = (
            tuple(np.rint(paper + share * np.subtract(main, paper)).astype(int)),
            rng.random() < 0.5,
        )
        self.image = Image.new("RGB", tuple(self.size * self.fine), paper)
        self.truth = Image.new("L", self.image.size)
        self.sway = ndimage.gaussian_filter(rng.normal(size=(2, *(self.size[::-1] + 1))), (0, 6, 6))
        self.sway *= 3 / abs(self.sway).max() * (self.layout == "wobble")

        strokes, self.doors = [], []
        last_y, last_x = np.subtract(self.grid.shape, 1)
        for y, x in np.argwhere(np.indices(self.grid.shape).sum(axis=0) % 2):
            axis, box = y % 2, self.box(x, y, x % 2, y % 2)
            is_outer = x in (0, last_x) or y in (0, last_y)
            is_pale = (x > last_x / 2 if is_one_sided else rng.random() < 0.3) and not is_outer
            parts = [box] * int(self.grid[y, x])
            if not parts and self.layout == "plan":  # a wall with a narrow door
                low, high = np.rint(box[:, axis] - self.shift[axis] + np.array([wall, -wall]))
                door, parts = self.zoom * rng.integers(self.narrowest, 9), [box.copy(), box.copy()]
                parts[0][1, axis] = rng.integers(low, high - door + 1) + self.shift[axis]
                parts[1][0, axis] = parts[0][1, axis] + door
                self.doors += [(parts[0][1] + parts[1][0]) / 2] * is_outer
            strokes += [(part, pale if is_pale else main) for part in parts]

        pen = ImageDraw.Draw(self.image)
        if self.kind == "graph-paper":
            ruling = tuple(np.rint(paper + 0.15 * np.subtract(main, paper)).astype(int))
            for at in range(1, max(self.image.size), self.fine * rng.integers(6, 12)):
                pen.line([at, 0, at, self.image.height], ruling, self.fine)
                pen.line([0, at, self.image.width, at], ruling, self.fine)
        if self.kind == "tinted":
            tint = tuple(abs(np.subtract(paper, (0, 12, 45))))
            pen.rectangle(self.pixels_of(self.box(2, 4, 2, 4)), tint)
        strokes.sort(key=lambda stroke: stroke[1] == main)
        if self.kind == "slab":
            strokes.append((self.box(4, 4, 2, 2), pale))
        for box, ink in strokes:
            self.stroke(pen, box, ink)
            self.stroke(ImageDraw.Draw(self.truth), box, 255)
        self.paper = paper

    def stroke(self, pen, box, ink):
        if self.layout != "wobble":
            return pen.rectangle(self.pixels_of(box), ink)
        line = np.linspace(box[0] + self.wall / 2, box[1] - self.wall / 2, 80 * self.zoom)
        line -= self.shift
        line += np.transpose([ndimage.map_coordinates(s, line.T[::-1], order=1) for s in self.sway])
        for corner in np.unique(np.round((line - self.wall / 2) * self.fine), axis=0):
            pen.ellipse((*corner, *(corner + self.wall * self.fine - 1)), ink)

    def draw_ends(self):
        """A dot fits its passage, overlaps part of a wall's thickness, or lies under the walls."""
        rng, pick, wall = self.rng, self.pick, self.wall
        clearance = ndimage.distance_transform_edt(np.asarray(self.truth) == 0) / self.fine
        bare, pen, self.ends = self.image.copy(), ImageDraw.Draw(self.image), []
        for room, colour in zip(self.rooms, (pick(*GREENS), pick(*REDS)), strict=True):
            low, high = self.box(*room)
            spot, width = (low + high) / 2, min(high - low)
            self.ends.append(spot)
            if self.kind == "door-dots":  # some cover its posts
                radius = rng.uniform(0.2, 0.7) * self.passage
                pen.ellipse(self.pixels_of(np.array([spot - radius, spot + radius])), colour)
            if self.marked != "dots":
                continue
            radius = rng.uniform(min(1.5, width / 2), min(width / 2, 12 * self.zoom))
            aside = rng.choice([-1, 0, 0, 1], 2) * (self.layout != "wobble")
            manner = pick("fits", "fits", "overlaps", "under") if self.is_mixed else "over"
            if self.kind == "wide-dots":  # right across one wall
                radius = 0.4 * width
                spot[rng.integers(2)] += pick(-0.3, 0.3) * width
            elif self.kind == "huge-dots":
                radius = rng.uniform(0.5, 0.9) * (width + wall)
            else:
                spot += (high - low - 2 * radius) / 2 * aside
                spot += self.sway[:, int(spot[1]), int(spot[0])]
            if manner in ("overlaps", "under"):
                if width < 24 * self.zoom:
                    radius = max(radius, clearance[*(spot[::-1] * self.fine).astype(int)] - 1)
                depth = wall if manner == "under" else min(wall - 1.5, wall / 2)
                radius += np.clip(depth, 0, radius / 2)
            is_square = radius < 1.5 or (manner == "fits" and rng.random() < 0.2)
            box = self.pixels_of(np.array([spot - radius, spot + radius]))
            (pen.rectangle if is_square else pen.ellipse)(box, colour)
            if manner in ("fits", "under"):
                self.image.paste(bare, mask=self.truth)
        self.ends = self.doors or self.ends

    def save(self):
        rng, pick = self.rng, self.pick
        if self.marked == "doors":  # the way round the outside does not count
            inside = self.truth.copy()
            reach = np.array([(self.passage or 20 * self.zoom) / 2 + self.wall, self.wall / 2])
            reach += 3 * (self.layout == "wobble")
            for end in self.ends:
                ImageDraw.Draw(inside).rectangle(
                    self.pixels_of(np.array([end - reach, end + reach])), 255
                )
            outside = Image.fromarray(~ndimage.binary_fill_holes(inside)).convert("L")
            self.truth = ImageChops.lighter(self.truth, outside)
        image, truth, ends = self.image.reduce(self.fine), self.truth.reduce(self.fine), self.ends
        if self.kind == "turned":
            angle, centre = rng.uniform(-0.5, 0.5), self.size / 2
            image = image.rotate(np.degrees(angle), Image.BICUBIC, fillcolor=self.paper)
            truth = truth.rotate(np.degrees(angle), Image.BILINEAR).point(lambda shade: 2 * shade)
            turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
            ends = (ends - centre) @ turn + centre
        if self.finish == "scaled":
            how = pick(Image.NEAREST, Image.BILINEAR, Image.BICUBIC, Image.LANCZOS)
            factor = rng.uniform(0.75 if self.wall > 2 and self.layout != "blocks" else 1.05, 1.8)
            image = image.resize(tuple(np.round(self.size * factor).astype(int)), how)
            truth = truth.resize(image.size, Image.BILINEAR if how else how)
        self.image, scale = self.spoiled(image), image.size / self.size

        walls = np.asarray(truth) > 100
        nearest = ndimage.distance_transform_edt(walls, return_distances=False, return_indices=True)
        places = np.minimum(ends * scale, np.subtract(image.size, 1)).astype(int)
        ends = [nearest[::-1, y, x] for x, y in places]
        slack = max(self.wall, 2) + (self.passage or 12 * self.zoom) * (self.marked == "doors")
        self.truth = Truth(Maze(walls, *ends), slack * scale[0], self.marked == "options")

    def spoiled(self, image):
        rng, pick = self.rng, self.pick
        if "blur" in self.faults:
            image = image.filter(ImageFilter.GaussianBlur(rng.uniform(0.5, 1.2)))
        pixels, shape = np.array(image, float), image.size[::-1]
        if "shadow" in self.faults:  # of an edge, a band or a disc
            y, x = np.indices(shape) - (shape * rng.uniform(0.3, 0.7, 2))[:, None, None]
            y, x, angle = y / self.zoom, x / self.zoom, rng.uniform(0, 2 * np.pi)
            along = x * np.cos(angle) + y * np.sin(angle)
            into = pick(
                along, rng.uniform(15, 40) - abs(along), rng.uniform(25, 60) - np.hypot(x, y)
            )
            depth = rng.uniform(0.15, 0.55) * (1 + np.tanh(into / pick(1, 3, 8, 25))) / 2
            pixels *= 0.95 - depth[..., None]
        if "noise" in self.faults:
            pixels += rng.normal(0, rng.uniform(2, 9), (*shape, pick(1, 3)))
        image = Image.fromarray(pixels.clip(0, 255).round().astype(np.uint8))
        if "jpeg" in self.faults or self.finish == "saved":
            quality = rng.integers(12, 60) if "jpeg" in self.faults else rng.integers(85, 96)
            image.save(file := io.BytesIO(), "JPEG", quality=int(quality))
            image = Image.open(file)
        return image


def picture(kind, seed):
    sketch = Sketch(kind, seed)
    return sketch.image, sketch.truth


def verdict(image, truth):
    """Right is a route between the true ends, through no true wall, and about as short as any."""
    true, slack, is_given = truth
    try:
        maze = read_maze(image, *[true.start, true.goal] * is_given)
    except InputError:
        return "refused"
    to_goal, route = distances(true.walls, true.goal), shortest_path(maze)
    shortest = to_goal[true.start[::-1]]
    if abs(np.subtract((maze.start, maze.goal), (true.start, true.goal))).max() > 4 + slack:
        return "wrong"
    if route is None or shortest < 0:
        return "right" if route is None and shortest < 0 else "wrong"
    left = to_goal[*np.transpose(route)[::-1]]
    steps = np.flatnonzero(left >= 0)
    jump = (abs(np.diff(left[steps])) - np.diff(steps)).max(initial=0)
    is_close = abs(len(route) - 1 - shortest) <= 0.15 * shortest + 8 + slack
    return "right" if jump <= 8 and is_close else "wrong"


@pytest.mark.parametrize("kind", CLEAN)
def test_a_clean_drawing_gets_the_right_answer(kind):
    # The later seeds have dots wedged in thick walls, and light walls in a narrow dark margin.
    seeds = [*range(40), 5006, 5067, 5112, 5174] if kind == "clean" else range(3)
    assert [seed for seed in seeds if verdict(*picture(kind, seed)) != "right"] == []


@pytest.mark.parametrize(
    ("kind", "seed"),
    [
        pytest.param("clean", 100267, id="a-narrow-hallway-behind-the-door"),
        pytest.param("clean", 101161, id="a-passage-narrower-than-the-door-that-opens-on-it"),
        pytest.param("clean", 100151, id="light-walls-along-the-edge-of-the-picture"),
        pytest.param("clean", 110202, id="a-door-in-a-wall-that-wavers"),
        pytest.param("clean", 122602, id="doors-far-wider-than-most-passages"),
        pytest.param("clean", 101124, id="a-door-in-a-thick-wall-with-a-soft-edge"),
        pytest.param("large", 130008, id="a-way-round-the-doubt-that-is-just-as-short"),
        pytest.param("large", 130177, id="a-narrow-hallway-behind-a-wide-door"),
    ],
)
def test_an_awkward_clean_drawing_gets_the_right_answer(kind, seed):
    assert verdict(*picture(kind, seed)) == "right"


def test_a_spoiled_picture_is_never_read_wrongly_and_mostly_not_refused():
    cases = [(kind, seed) for kind in KINDS if kind not in CLEAN for seed in range(3)]
    cases += [("spoiled", seed) for seed in range(3, 24)]
    verdicts = {case: verdict(*picture(*case)) for case in cases}
    assert [case for case in verdicts if verdicts[case] == "wrong"] == []
    assert list(verdicts.values()).count("right") > len(verdicts) / 2


@pytest.mark.parametrize(
    ("kind", "seed"),
    [
        pytest.param("clean", 98, id="light-walls-thicker-than-their-passages"),
        pytest.param("clean", 401, id="a-dot-that-fills-a-sealed-room"),
        pytest.param("clean", 450, id="a-hairline-that-a-dot-nicks"),
        pytest.param("clean", 612, id="a-dot-between-two-doors"),
        pytest.param("clean", 649, id="a-dot-in-front-of-a-door"),
        pytest.param("clean", 12733, id="dots-wider-than-the-walls-that-hem-them-in"),
        pytest.param("clean", 20136, id="light-walls-in-a-margin-as-wide-as-they"),
        pytest.param("clean", 21357, id="a-dot-that-plugs-a-door"),
        pytest.param("clean", 22880, id="grey-pixels-among-black-ones"),
        pytest.param("clean", 24181, id="a-dot-that-fills-an-opening-between-hairlines"),
        pytest.param("clean", 60275, id="a-pale-block-between-black-ones"),
        pytest.param("clean", 80270, id="dots-that-touch-pale-hairlines"),
        pytest.param("clean", 101907, id="a-dot-that-fills-a-room-and-its-door"),
        pytest.param("turned", 81034, id="a-weak-spot-where-a-pale-wall-ends"),
        pytest.param("wide-dots", 81067, id="a-dot-over-the-end-of-a-wall"),
        pytest.param("huge-dots", 100097, id="two-dots-that-meet-in-a-door"),
        pytest.param("spoiled", 100099, id="a-dot-in-the-only-door"),
        pytest.param("wide-dots", 20024, id="a-dot-where-a-black-wall-turns-pale"),
        pytest.param("huge-dots", 20005, id="a-dot-that-hides-the-wall-between-two-others"),
        pytest.param("huge-dots", 20040, id="a-dot-that-hides-a-corner-of-the-outer-wall"),
        pytest.param("clean", 110081, id="a-dot-that-seeps-into-the-only-door"),
        pytest.param("spoiled", 100009, id="a-narrow-door-that-jpeg-has-closed"),
        pytest.param("spoiled", 111946, id="dots-that-jpeg-has-bleached"),
        pytest.param("spoiled", 120432, id="a-pale-hairline-that-noise-hides"),
        pytest.param("spoiled", 121233, id="a-door-in-a-pale-hairline-that-jpeg-has-closed"),
        pytest.param("spoiled", 122662, id="a-dot-that-bleeds-into-a-door-in-shadow"),
        pytest.param("spoiled", 123360, id="doors-in-a-shadow-in-a-poor-jpeg"),
        pytest.param("spoiled", 123703, id="a-pale-hairline-along-a-dots-rim"),
        pytest.param("turned", 110074, id="a-pinhole-in-a-slanting-hairline"),
        pytest.param("huge-dots", 140057, id="a-dot-in-a-corner-that-hides-a-whole-wall"),
        pytest.param("spoiled", 20293, id="doors-that-noise-has-made"),
        pytest.param("spoiled", 20299, id="a-door-in-a-wall-that-is-in-doubt"),
        pytest.param("spoiled", 20705, id="a-soft-shadow-as-wide-as-a-wall"),
        pytest.param("spoiled", 20706, id="pale-hairlines-that-jpeg-has-broken"),
        pytest.param("spoiled", 22519, id="paper-that-is-brightest-at-the-edge"),
        pytest.param("spoiled", 12173, id="pale-walls-little-above-the-noise"),
        pytest.param("spoiled", 12397, id="more-grain-than-ink"),
        pytest.param("spoiled", 12866, id="a-pale-wall-wiped-out-with-a-dots-blur"),
        pytest.param("spoiled", 60, id="a-pale-wall-beside-a-blurred-dot"),
        pytest.param("spoiled", 95, id="the-ripples-round-a-dot"),
        pytest.param("spoiled", 135, id="a-shadow-over-the-whole-maze"),
        pytest.param("spoiled", 144, id="a-dot-on-the-edge-of-a-shadow"),
        pytest.param("spoiled", 480, id="a-shadow-little-wider-than-its-dot"),
        pytest.param("spoiled", 5064, id="light-walls-or-dark-ones"),
        pytest.param("spoiled", 9013, id="a-red-echo-of-the-green-dot"),
        pytest.param("spoiled", 9127, id="a-pale-wall-in-a-dots-smear"),
    ],
)
def test_a_misleading_picture_is_not_read_wrongly(kind, seed):
    assert verdict(*picture(kind, seed)) != "wrong"


def room(wall="black", gap=20):
    """A wall between two ends that are 40 apart, with a way round its foot."""
    image = Image.new("RGB", (80, 100), "white")
    pen = ImageDraw.Draw(image)
    pen.rectangle((0, 0, 79, 99), outline="black", width=2)
    pen.rectangle((39, 2, 40, 97 - gap), wall)
    return image, pen


def test_the_judge_calls_a_route_through_a_wall_wrong():
    image, pen = room(wall="white")
    for x, colour in (20, "green"), (60, "red"):
        pen.circle((x, 10), 3, colour)
    for wall, expected in ("white", "right"), ("black", "wrong"):
        walls = np.asarray(room(wall)[0])[..., 0] == 0
        assert verdict(image, Truth(Maze(walls, (20, 10), (60, 10)))) == expected


@pytest.mark.parametrize("wall", ["black", "#888", "#e4e4e4", "yellow", "red", "green"])
def test_a_wall_of_any_colour_stands_among_black_ones(wall):
    assert shortest_length(read_maze(room(wall)[0], (20, 10), (60, 10))) == 40 + 2 * 68
    assert shortest_length(read_maze(room(wall, gap=70)[0], (20, 10), (60, 10))) == 40 + 2 * 18


@pytest.mark.parametrize(
    ("wall", "floor"),
    [
        ("#ff8c00", "#64b4ff"),
        ("#a06432", "#9650c8"),
        ("#141e6e", "#640a1e"),
        ("#ff8c00", "#969696"),
    ],
)
def test_walls_as_bright_as_their_floor_are_told_by_hue(wall, floor):
    plain = room()[0]
    coloured = ImageOps.colorize(plain.convert("L"), wall, floor)
    assert shortest_length(read_maze(coloured, (20, 10), (60, 10))) == 40 + 2 * 68


@pytest.mark.parametrize(("wall", "count"), [("black", 0), ("#ccc", 1)])
def test_a_note_says_how_to_make_pale_marks_floor(wall, count):
    hints = Hints((20, 10), (60, 10))
    assert sum("--contrast 0.5" in note for note in read(room(wall)[0], hints).notes) == count


def test_a_pale_wall_does_not_leak_where_a_black_one_meets_it():
    image, pen = room("#ccc")
    pen.rectangle((41, 40, 60, 41), "black")
    assert shortest_length(read_maze(image, (20, 10), (60, 10))) == 40 + 2 * 68 + 2


def test_a_very_faint_line_is_not_enough_to_say_unreachable():
    for wall in "#ccc", "#eee":
        assert shortest_length(read_maze(room(wall, gap=0)[0], (20, 10), (60, 10))) is None
    with pytest.raises(InputError, match=r"no path, or length 40.*faint marks"):
        read_maze(room("#f3f3f3", gap=0)[0], (20, 10), (60, 10))


def test_a_refusal_over_doors_shows_the_route_of_each_reading():
    walls, smudge = np.ones((100, 100), bool), np.zeros((100, 100), bool)
    walls[2:-2, 2:-2] = walls[:2, 36:42] = walls[-2:, 46:54] = False
    walls[10:90:10, 10:90] = smudge[:2, 42:60] = True
    drawing = Drawing(walls, "dark", doubts={"A smudge": smudge})
    with pytest.raises(UnclearPicture, match="different doors") as refusal:
        settled(with_ends(drawing, Hints()), Hints())
    assert len(refusal.value.shown.getcolors()) == 5  # wall, floor, doubt and two routes


def test_a_dot_that_lies_over_a_wall_opens_no_door_in_it():
    image, pen = room()
    pen.circle((34, 20), 8, "green")
    assert shortest_length(read_maze(image, goal=(60, 20))) == 26 + 2 * 58


@pytest.mark.parametrize("shape", ["ellipse", "rectangle"])
def test_a_large_dot_in_a_jpeg_is_neither_a_wall_nor_in_doubt(shape):
    image = room()[0].resize((320, 400), Image.NEAREST)
    getattr(ImageDraw.Draw(image), shape)((40, 40, 120, 120), "#00c800")
    image.save(file := io.BytesIO(), "JPEG", quality=90)
    maze = read_maze(Image.open(file), goal=(240, 80))
    assert shortest_length(maze) == pytest.approx(160 + 2 * 232, abs=4)


def test_a_dots_outline_does_not_wall_it_in():
    image, pen = room()
    pen.circle((20, 20), 6, "green", outline="black")
    assert shortest_length(read_maze(image, goal=(60, 20))) == 40 + 2 * 58
    pen.circle((20, 20), 9, "green", outline="black", width=3)
    assert shortest_length(read_maze(image, goal=(60, 20))) == 40 + 2 * 58


def test_a_large_dot_may_mark_a_door():
    walls = np.pad(backtracker(9, np.random.default_rng(0)), 1, constant_values=True)
    walls[0, 1] = False
    widths = np.tile([2, 14], 6)[:11]
    image = Image.fromarray(~np.pad(walls.repeat(widths, 0).repeat(widths, 1), 20)).convert("RGB")
    expected = shortest_length(read_maze(image, (29, 21), (92, 92)))
    ImageDraw.Draw(image).circle((29, 21), 11, "green")
    assert shortest_length(read_maze(image, goal=(92, 92))) == pytest.approx(expected, abs=2)


def test_a_mark_that_fills_a_slot_in_a_thick_wall_does_not_seal_it():
    image, pen = room()
    pen.rectangle((2, 2, 38, 15), "black")
    pen.rectangle((19, 3, 21, 15), "green")
    assert shortest_length(read_maze(image, goal=(20, 60))) == 51


@pytest.mark.parametrize("quality", [75, 90])
def test_an_ordinary_jpeg_of_black_lines_is_answered_though_its_dots_touch_them(quality):
    image, pen = room()
    for x, colour in (30, "green"), (49, "red"):
        pen.circle((x, 10), 8, colour)
    image.save(file := io.BytesIO(), "JPEG", quality=quality)
    assert shortest_length(read_maze(Image.open(file))) == pytest.approx(19 + 2 * 68, abs=4)


@pytest.mark.parametrize("scale", [1, 2, 9])
def test_squares_of_colour_are_the_ends_at_any_scale(scale):
    colours = {"#": (0, 0, 0), "+": (190, 190, 190), ".": (255, 255, 255)}
    colours |= {"S": (0, 200, 0), "G": (255, 0, 0)}
    rows = [
        "#########",
        "#S+G#...#",
        "#.+.#.#.#",
        "#.+...#.#",
        "#.#####.#",
        "#.......#",
        "#########",
    ]
    pixels = np.uint8([[colours[cell] for cell in row] for row in rows])
    maze = read_maze(pixels.repeat(scale, 0).repeat(scale, 1))
    expected = [[cell in "#+" for cell in row] for row in rows]
    np.testing.assert_array_equal(maze.walls[::scale, ::scale], expected)
    assert (np.array([maze.start, maze.goal]) // scale).tolist() == [[1, 1], [3, 1]]


@pytest.mark.parametrize("is_wide", [False, True])
@pytest.mark.parametrize(("wall", "passage", "rooms"), [(1, 1, 400), (2, 9, 60), (14, 40, 40)])
def test_a_drawing_too_large_to_read_at_once_keeps_every_wall(wall, passage, rooms, is_wide):
    grid = backtracker(2 * rooms - 1, np.random.default_rng(0))[:, :9]
    grid = np.pad(grid, 1, constant_values=True)
    heights, widths = (np.resize([wall, passage], side) for side in grid.shape)
    walls = grid.repeat(heights, 0).repeat(widths, 1)
    shades = np.where(np.arange(len(walls)) < 40, 150, 0)[:, None]  # so that it has three colours
    pixels = np.uint8(np.where(walls, shades, 255))
    image, walls = Image.fromarray(pixels.T if is_wide else pixels), walls.T if is_wide else walls
    before = torch.get_rng_state()
    np.testing.assert_array_equal(read_walls(image), walls)
    assert torch.get_rng_state().equal(before)


@pytest.fixture
def trainer(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "tools")
    return importlib.import_module("train_maze_reader")


@pytest.mark.parametrize(("length", "is_cut"), [(30, True), (15, False)])
def test_the_reader_is_taught_that_a_wall_cuts_off_the_lesser_part_of_a_dot(
    trainer, length, is_cut
):
    truth = np.zeros((30, 30, 3), np.float32)
    truth[:length, 17, 0] = truth[10:20, 10:20, 1] = 1
    walled_off = trainer.answers(truth)[1]
    assert walled_off[12, 15:20].tolist() == [0, 0, 1, is_cut, is_cut]
    assert np.isnan(walled_off[:8]).all()


def test_the_reader_can_be_trained_again(trainer):
    torch.manual_seed(0)
    reader = network.Network().to(memory_format=torch.channels_last)
    lesson = trainer.batch_of(np.random.default_rng(0), 2, 32, 32)
    before = trainer.loss_of(reader, *lesson).item()
    trainer.train(reader, [lesson] * 8, seconds=1e9)
    assert trainer.loss_of(reader, *lesson).item() < before
    assert reader.state_dict().keys() == load_file(network.WEIGHTS).keys()


def test_an_image_an_array_and_a_path_from_home_read_as_the_file_does(tmp_path, monkeypatch):
    image = room()[0]
    image.save(tmp_path / "room.png")
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(tmp_path))
    walls = np.asarray(image)[..., 0] == 0
    for source in "~/room.png", image, np.asarray(image), np.asarray(image) / 255, walls, 1 - walls:
        np.testing.assert_array_equal(read_walls(source), walls)


@pytest.mark.skipif(not CASES.is_dir(), reason="needs the shared pictures")
@pytest.mark.parametrize(
    ("name", "length"),
    [
        ("hallway-dot.png", 319),
        ("narrow-end.png", 227),
        ("grey-wall-beside-dot.png", 464),
        ("grey-and-black-walls.png", 464),
        ("shadow.jpg", pytest.approx(464, rel=0.03)),
        ("small-dots.jpg", pytest.approx(316, rel=0.03)),
    ],
)
def test_pictures_as_people_have_them(name, length):
    assert shortest_length(read_maze(CASES / name)) == length


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:3])
    for kind in sys.argv[3:] or KINDS:
        verdicts = {seed: verdict(*picture(kind, seed)) for seed in range(first, first + count)}
        faults = ("wrong", "refused") if kind in CLEAN else ("wrong",)
        failed = [f"{seed}:{verdicts[seed]}" for seed in verdicts if verdicts[seed] in faults]
        print(f"{kind:12}", dict(Counter(verdicts.values())), *failed, flush=True)
