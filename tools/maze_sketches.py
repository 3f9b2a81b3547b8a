"""Random pictures of mazes, with their true walls and dots, for train_maze_reader.py.

The tests draw their own pictures with other code, and no training sees those.
"""

import colorsys
import io
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from ncabook.maze import generators
from ncabook.maze.files.network import Y_CB_CR

# A sketch is drawn in codes, which two palettes turn into the picture and into the truth.
MAIN, SECOND, GHOST = 1, 2, 3  # two inks of wall, and one too faint to count
CARPET, RULING = 4, 8
GREEN, RED, OUTLINE = 16, 32, 64
SLAB = 128  # a wall that looks just like a carpet
LUMA = Y_CB_CR[:, 0]
# How a dot lies, each as often as it is listed.
MANNERS = [*["small"] * 3, *["fits"] * 3, *["overlaps"] * 6, *["crosses"] * 5, "fills", "niche"]
SMOOTH = [Image.Resampling.BILINEAR, Image.Resampling.BICUBIC, Image.Resampling.LANCZOS]


class Sketch:
    """`pixels` is [height, width, 3], and so is `truth`: the shares of wall, green and red.

    `elsewhere` is how the rest of the picture might look, if the sketch is only a part of it.
    """

    def __init__(self, rng: np.random.Generator, width: int, height: int) -> None:
        self.rng, self.is_spoiled = rng, rng.random() < 0.42
        self.is_lossy = self.chance(0.55 if self.is_spoiled else 0.35)
        self.has_huge_dots = self.chance(0.05)
        self.fine = 3 if self.chance(0.5) else 1  # drawn this much larger, then shrunk
        zoom = self.between(0.75, 1.9) if self.chance(0.2) else 1
        self.scale = self.between(1, width / 50) if width > 120 and self.chance(0.8) else 1
        self.size = np.ceil(np.array([width, height]) / zoom).astype(int) * self.fine
        self.choose_inks()
        self.lay_out(is_soft=self.fine > 1 or zoom != 1 or self.is_spoiled)
        codes = self.draw_walls()
        self.draw_floor(codes)
        self.draw_dots(codes)
        sheet = self.bent(Image.fromarray(codes))
        picture, truth = (self.coloured(sheet, palette) for palette in self.palettes())
        if zoom != 1:
            is_blocky = zoom > 1 and self.chance(0.25)
            how = Image.Resampling.NEAREST if is_blocky else self.pick(*SMOOTH)
            picture = picture.resize((width, height), how)
            truth = truth.resize((width, height), how if is_blocky else SMOOTH[0])
        if self.passage > 7 * self.fine and self.chance(0.06):  # as an editor turns a picture
            angle, paper = rng.uniform(-45, 45), tuple(self.paper.round().astype(int))
            picture = picture.rotate(angle, self.pick(*SMOOTH[:2]), fillcolor=paper)
            truth = truth.rotate(angle, SMOOTH[0])
        self.truth = np.asarray(truth) / np.float32(255)
        picture = self.spoiled(picture) if self.is_spoiled else picture
        self.pixels = self.elsewhere = np.asarray(self.saved(picture))
        if self.is_spoiled and self.lead > 100 and self.chance(0.3):
            light = self.between(0.35, 1)  # a dim corner of a larger picture
            self.pixels = np.asarray(self.saved(picture.point(lambda shade: shade * light)))

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def pick(self, *options: Any) -> Any:
        return options[int(self.rng.random() * len(options))]

    def between(self, low: float, high: float) -> float:
        """Each ratio is as likely as any other."""
        return float(low * (high / low) ** self.rng.random())

    def hue(self, low: float, high: float, saturation: float, value: float) -> NDArray:
        shares = self.rng.uniform([low / 360, saturation, value], [high / 360, 1, 1]).tolist()
        shares[1] = 1 if self.chance(0.3) else shares[1]
        return 255 * np.array(colorsys.hsv_to_rgb(shares[0] % 1, *shares[1:]))

    def choose_inks(self) -> None:
        rng, white, black = self.rng, np.full(3, 255.0), np.zeros(3)
        paper = self.pick(white, white, white - rng.uniform(0, 45) * rng.random(3) ** 0.5)
        main = self.pick(black, black, rng.uniform(0, 60, 3), black + rng.uniform(50, 195))
        if self.chance(0.18):
            paper, main = self.pick(black, rng.uniform(0, 60, 3)), white - main / 3
        if self.chance(0.15):
            low, high = self.pick((0, 360), (0, 360), (70, 140))  # hedges are green
            main = self.hue(low, high, 0.3, 0.3)
        if self.chance(0.04):
            paper = rng.uniform(0, 255, 3)
        while abs(main - paper).max() < 45:
            main = rng.uniform(0, 255, 3)
        self.paper, self.main, self.lead = paper, main, float((paper - main) @ LUMA)
        one_shade = (main - paper) / abs(main - paper).max()
        self.second = paper + (main - paper) * self.between(0.1, 0.7)
        is_exact = not (self.is_spoiled or self.is_lossy)
        if is_exact and self.chance(0.12):
            self.second = paper + one_shade * rng.uniform(10, 25)
        if abs(self.second - paper).max() < 10 or self.chance(0.12):
            hue = self.pick(0, 60, 120, 240, *rng.uniform(0, 360, 2))
            self.second = self.hue(hue - 5, hue + 5, 0.5, 0.45)
        self.ghost = paper + one_shade * rng.uniform(2, 7 if self.fine > 1 else 10)
        faintness = paper - self.second
        is_visible = abs(faintness).max() >= 10 if is_exact else abs(faintness @ LUMA) >= 17
        self.has_second = is_visible and self.chance(0.55)

    def lay_out(self, is_soft: bool) -> None:
        """`grid` has a room at each odd row and column, and `edges` says where its blocks lie."""
        rng, fine = self.rng, self.fine
        style = self.pick(*["lines"] * 5, "thick", "blocks", "blocks", "uneven", *["plan"] * 3)
        least = 2.5 if is_soft else 1
        wall = self.between(0.8, 5.5)
        passage = self.between(4 + wall, 36 if self.chance(0.9) else 70)
        if style == "thick":
            wall, passage = self.between(3, 16), self.between(max(least, 3), 20)
        if style == "blocks":
            wall = passage = self.between(least, 16)
        if style == "plan":
            wall, passage = self.between(1, 8), self.between(18, 50)
        if style == "lines" and self.chance(0.08):
            wall, passage = self.between(1, 2.5), self.between(max(least, 2), 6)
        if not is_soft and self.chance(0.12):  # as programs write them
            style, wall = "blocks", (passage := self.pick(1, 1, 2, 3))
        elif style != "blocks":
            wall, passage = wall * self.between(1, self.scale**0.5), passage * self.scale
        else:
            wall = passage = passage * self.scale**0.7
        self.style, self.wall, self.passage = style, round(wall * fine), round(passage * fine)

        # Some fit on the sheet, and of the others it shows a part.
        rooms = self.size / (self.wall + self.passage) * rng.uniform(0.6, 1.5)
        rooms = rooms * (self.between(0.1, 1) if rooms.min() > 12 and self.chance(0.3) else 1)
        across, down = np.maximum(rooms.round().astype(int), 2).tolist()
        side = 2 * max(across, down) - 1
        grid = self.pick(generators.backtracker, generators.bottlenecks)(side, rng)
        grid = np.pad(grid[: 2 * down - 1, : 2 * across - 1], 1, constant_values=True)
        is_slot = np.indices(grid.shape).sum(axis=0) % 2 == 1
        is_slot[[0, -1]] = is_slot[:, [0, -1]] = False
        grid ^= is_slot & (rng.random(grid.shape) < self.pick(0, 0.02, 0.06))
        if style == "blocks" and self.chance(0.2):
            scattered = generators.scattered(side + 2, rng, rng.uniform(0.1, 0.45))
            whole = self.pick(scattered, generators.caves(side + 2, rng))
            grid = whole[: len(grid), : grid.shape[1]].copy()
        elif self.chance(0.5):
            grid[0, 2 * rng.integers(across) + 1] = grid[-1, 2 * rng.integers(across) + 1] = False
        self.grid, self.is_slot = grid, is_slot

        self.edges, is_shifted = [], style != "blocks" and self.chance(0.15)
        frame = self.pick(2, 3, 6) if self.chance(0.1) else 1
        for count, room in zip((across, down), self.size, strict=True):
            widths = np.resize([self.wall, self.passage], 2 * count + 1).astype(float)
            if style in ("uneven", "plan"):
                widths[1::2] *= 2 ** rng.uniform(-1.8, 0.6, count)
            if style == "uneven" and self.chance(0.4):
                widths[::2] *= np.where(rng.random(count + 1) < 0.25, rng.uniform(2, 8), 1)
            widths[1::2] = np.maximum(widths[1::2] + is_shifted * rng.random(count), least * fine)
            widths[[0, -1]] *= frame
            spare = room - widths.sum()
            first = self.pick(0, 1, rng.random(), rng.random(), rng.random()) * spare
            self.edges.append((first + np.cumsum([0, *widths])).round().astype(int))

    def draw_walls(self) -> NDArray[np.uint8]:
        rng, grid = self.rng, self.grid.astype(np.uint8)
        rows, columns = np.indices(grid.shape)
        if self.has_second:
            part = self.pick(
                rows / len(grid), columns / grid.shape[1], *[rng.random(grid.shape)] * 2
            )
            is_second = self.pick(part, 1 - part) < self.pick(0.1, 0.3, 0.3, 0.5)
            grid[is_second & self.grid & (self.is_slot | self.chance(0.3))] = SECOND
        if not self.is_spoiled and self.chance(0.06):
            grid[self.is_slot & ~self.grid & (rng.random(grid.shape) < 0.3)] = GHOST
        if self.chance(0.8) and self.grid[::2, ::2].all():  # a post belongs to the walls it joins
            around = np.pad(grid, 1)
            arms = np.stack(
                [around[:-1:2, 1::2], around[2::2, 1::2], around[1::2, :-1:2], around[1::2, 2::2]]
            )
            grid[::2, ::2] = np.select([(arms == MAIN).any(0), (arms == SECOND).any(0)], [1, 2])
        if self.chance(0.06):  # a slab
            y, x = 2 * rng.integers(np.array(grid.shape) // 2)
            size = 2 * rng.integers(1, 3, 2) + 1
            grid[y : y + size[0], x : x + size[1]] = SECOND if self.has_second else MAIN

        margin = np.pad(grid, 1, "edge") if self.chance(0.15) else np.pad(grid, 1)
        xs, ys = (
            np.searchsorted(edges, np.arange(side), "right")
            for edges, side in zip(self.edges, self.size, strict=True)
        )
        sheet = Image.fromarray(margin[ys][:, xs])
        pen, self.doors = ImageDraw.Draw(sheet), {}
        if self.style == "plan":  # its openings are walls with a door
            for y, x in np.argwhere(self.is_slot & (grid == 0)):
                box, along = self.box(x, y), y % 2
                door = self.between(3, 10 if self.chance(0.7) else 30) * self.fine
                if (spare := box[1, along] - box[0, along] - door) > 0:
                    pen.rectangle(_corners(box), SECOND if self.has_second and x % 3 == 0 else MAIN)
                    box[:, along] = box[0, along] + rng.uniform(0, spare) + np.array([0, door])
                    pen.rectangle(_corners(box), 0)
                    self.doors[x, y] = box.mean(axis=0)
        if self.passage > 5 * self.wall and self.style == "lines" and self.chance(0.12):
            for y, x in 2 * np.argwhere(grid[::2, ::2]):  # a hand overshoots its corners
                past = (
                    rng.uniform(0, self.passage / 6, (2, 1)) * [[-1], [1]] * self.pick(*np.eye(2))
                )
                pen.rectangle(_corners(self.box(x, y) + past), int(grid[y, x]))
        self.is_cluttered = self.chance(0.08)
        if self.is_cluttered and self.chance(0.5):  # walls need not be straight, or on a lattice
            for middle in rng.random((4, 2)) * self.size:
                reach, first = self.between(8, 100) * self.fine, rng.uniform(0, 360)
                circle = _corners(np.array([middle - reach, middle + reach]))
                pen.arc(circle, first, first + rng.uniform(60, 330), MAIN, self.wall)
        elif self.is_cluttered:  # a title, or a watermark
            font = _font(self.pick(10, 14, 22) * self.fine)
            pen.fontmode = "1"
            pen.text(
                tuple(rng.random(2) * self.size), "Maze 20", self.pick(MAIN, GHOST), font, "mm"
            )
        return np.array(sheet)

    def box(self, x: int, y: int) -> NDArray[np.float64]:
        """The corners of a block: [[left, top], [right, bottom]]."""
        return np.column_stack([self.edges[0][x : x + 2], self.edges[1][y : y + 2]]).astype(float)

    def draw_floor(self, codes: NDArray[np.uint8]) -> None:
        rng, fine = self.rng, self.fine
        self.has_slab = self.chance(0.1)
        if self.style != "blocks" and self.chance(0.6 if self.has_second else 0.35):
            is_free = self.chance(0.3)
            (left, right), (top, bottom) = (
                np.sort(rng.integers(side, size=3) if is_free else rng.choice(edges, 3))[::2].clip(
                    0, side
                )
                for edges, side in zip(self.edges, self.size, strict=True)
            )
            patch = codes[top:bottom, left:right]
            if min(patch.shape) > max(14 * fine, 3 * self.wall):  # or it would be a pale wall
                patch[:] = self.pick(CARPET, CARPET | SLAB) if self.has_slab else patch | CARPET
        if self.style != "blocks" and self.chance(0.06):
            pitch, (x, y) = rng.integers(5, 16) * fine, rng.integers(30, size=2)
            codes[(np.arange(len(codes)) + y) % pitch < fine] |= RULING
            codes[:, (np.arange(codes.shape[1]) + x) % pitch < fine * self.chance(0.8)] |= RULING
        self.is_tiled = self.style == "blocks" and self.wall > 6 * fine and self.chance(0.25)
        if self.is_tiled:  # as a program shows a grid
            xs, ys = (
                np.isin(np.arange(side), edges[:, None] + np.arange(fine))
                for edges, side in zip(self.edges, self.size, strict=True)
            )
            codes[ys[:, None] | xs] |= RULING

    def draw_dots(self, codes: NDArray[np.uint8]) -> None:
        """More than two, so that there is much to learn from."""
        rng, sheet = self.rng, Image.new("L", tuple(self.size))
        self.dots = {GREEN: self.hue(90, 155, 0.55, 0.42), RED: self.hue(-12, 12, 0.65, 0.6)}
        inks = [self.paper, self.main, self.second if self.has_second else self.main]
        colours = [code for code, dot in self.dots.items() if abs(dot - inks).max(1).min() > 70]
        pen, taken = ImageDraw.Draw(sheet), np.zeros((0, 4))
        xs, ys = (
            abs(edges[:-1] + edges[1:] - side) < side  # which blocks are on the sheet
            for edges, side in zip(self.edges, self.size, strict=True)
        )
        places = np.argwhere(~self.grid & xs & ys[:, None])
        count = self.pick(0, 2, 4, 10, 16, 24, 32) * bool(colours and len(places))
        is_pixel_art = self.style == "blocks" and self.chance(0.4) and not self.has_huge_dots
        is_way_in = places[:, 0] % (len(self.grid) - 1) == 0
        chosen = places[rng.integers(max(1, len(places)), size=count)]
        for y, x in [*places[is_way_in][: count * self.chance(0.6)][:2], *chosen]:
            is_between = (x + y) % 2 and y % (len(self.grid) - 1) and self.style != "blocks"
            if is_between and self.chance(0.7):  # most are in rooms
                x, y = min(x | 1, self.grid.shape[1] - 2), min(y | 1, len(self.grid) - 2)
            box, manner = self.box(x, y), self.pick(*MANNERS)
            if y % (len(self.grid) - 1) == 0 and self.chance(0.4):
                manner = "crosses"
            manner = "fills" if is_pixel_art else "huge" if self.has_huge_dots else manner
            middle, room = box.mean(axis=0), box[1] - box[0]
            is_room = x % 2 and y % 2
            half = (room.min() if is_room else room.max()) / 2
            if self.style == "plan" and manner == "crosses" and self.chance(0.75):
                manner = "fits"  # few would draw a dot that hides a door
            largest = min(self.size.min() / 5, np.inf if is_room else self.wall / 2)
            if manner == "fills" and half > largest:
                manner = "fits"  # or it would be a coloured wall
            if manner == "niche":
                self.draw_niche(pen, codes, x | 1, y | 1, self.pick(*colours))
                continue
            radius = {
                "small": min(half, self.between(1, 4) * self.fine),
                "fits": half * rng.uniform(0.3, 1),
                "overlaps": min(half, self.between(5, 40) * self.fine * self.scale),
                "crosses": half * rng.uniform(0.6, 1.1),
                "huge": (2 * half + self.wall) * rng.uniform(0.5, 0.9),
                "fills": half,
            }[manner]
            # What a dot hides should be a fair guess from what is round it.
            radius = min(
                radius, self.size.min() / 4, 5 * self.fine if self.is_cluttered else np.inf
            )
            aside = np.array([self.pick(-1, 0, 1, rng.uniform(-1, 1)) for _ in range(2)])
            if manner == "crosses" and not is_room and self.chance(0.7):
                radius *= rng.uniform(1, 1.5)  # it marks a door, and covers its posts
            elif manner == "crosses":
                middle += aside * room * rng.uniform(0.1, 0.35)
            else:
                middle += aside * (room / 2 - radius).clip(0)
            ways = (x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)
            doors = [self.doors[way] for way in ways if way in self.doors]
            if doors and manner in ("fits", "overlaps") and self.chance(0.25):
                spare = (room / 2 - radius).clip(0)  # in front of a door
                door = self.pick(*doors) + rng.normal(0, radius / 2, 2)
                middle = door.clip(box.mean(axis=0) - spare, box.mean(axis=0) + spare)
            if manner == "overlaps":
                radius += min(self.wall * rng.random(), radius / 2)
            is_on_sheet = (middle >= 0).all() and (middle < self.size).all()
            code = self.pick(*colours)
            gaps = np.hypot(*(taken[:, :2] - middle).T) - taken[:, 2] - radius
            is_apart = (gaps > np.where(taken[:, 3] == code, radius / 2 + 5 * self.fine, -1)).all()
            if is_on_sheet and is_apart and not is_wall(codes[int(middle[1]), int(middle[0])]):
                taken = np.vstack([taken, [*middle, radius, code]])
                box = box if manner == "fills" else np.array([middle - radius, middle + radius])
                self.draw_dot(pen, box, code, manner)
        codes |= np.asarray(sheet)

    def draw_niche(
        self, pen: ImageDraw.ImageDraw, codes: NDArray, x: int, y: int, code: int
    ) -> None:
        """A mark that fills a narrow dead end, in the thick wall above a room."""
        if x >= self.grid.shape[1] or y >= len(self.grid) or self.grid[y, x]:
            return
        (left, top), (right, bottom) = self.box(x, y - 1).astype(int)
        width = (
            self.fine * self.pick(1, 2, 2, 3, 4) + (self.fine > 1 or self.is_spoiled) * self.fine
        )
        left += int(self.rng.random() * (right - left - width))
        top += self.fine * self.pick(1, 2)
        niche = codes[max(0, top) : max(0, bottom), max(0, left) : max(0, left + width)]
        if bottom - top > width + self.fine and niche.size and (niche == MAIN).all():
            niche[:] = 0
            pen.rectangle((left, top, left + width - 1, bottom - 1), code)

    def draw_dot(self, pen: ImageDraw.ImageDraw, box: NDArray, code: int, manner: str) -> None:
        middle, radius = tuple(box.mean(axis=0)), (box[1, 0] - box[0, 0]) / 2
        is_large = radius > 4 * self.fine and manner == "fits"
        if manner == "fills" or radius < 1.2 * self.fine or self.chance(0.15):
            pen.rectangle(_corners(box), code)
        elif is_large and self.chance(0.25):  # a triangle, a diamond, a star or a blot
            blot = self.rng.uniform(0.75, 1, 12)
            reach = radius * np.array(self.pick([1] * 3, [1] * 4, [1, 0.45] * 5, blot))
            angles = 2 * np.pi * (np.arange(len(reach)) / len(reach) + self.rng.random())
            corners = middle + (reach * [np.cos(angles), np.sin(angles)]).T
            pen.polygon(corners.ravel().tolist(), code)
        elif is_large and self.chance(0.1):
            pen.fontmode = "1"
            pen.text(middle, self.pick(*"SGEXO+*"), code, _font(round(2.2 * radius)), "mm")
        elif is_large and self.chance(0.2):
            pen.ellipse(_corners(box), code, code | OUTLINE, self.fine * self.pick(1, 1, 2, 3))
        else:
            pen.ellipse(_corners(box), code)

    def bent(self, codes: Image.Image) -> Image.Image:
        """Turned and sheared, as by a camera, or wavering, as from a hand."""
        rng, size = self.rng, self.size
        if min(self.wall, self.passage / 3) < 2 or not self.chance(0.35):
            return codes
        xs, ys = (np.linspace(0, side, side // (14 * self.fine) + 2).astype(int) for side in size)
        points = np.stack(np.meshgrid(xs, ys), axis=-1) - size / 2  # [rows, columns, 2]
        if self.chance(0.6):
            angle = rng.uniform(-0.8, 0.8) * self.pick(0.1, 1, 1)
            turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
            points = points @ turn @ [[1, 0], [self.pick(0, 0, rng.uniform(-0.5, 0.5)), 1]]
        else:
            points = points + rng.normal(0, rng.uniform(0.3, 1.5) * self.fine, points.shape)
        points += size / 2
        mesh = [
            (
                (xs[x], ys[y], xs[x + 1], ys[y + 1]),
                points[[y, y + 1, y + 1, y], [x, x, x + 1, x + 1]].ravel().tolist(),
            )
            for x, y in product(range(len(xs) - 1), range(len(ys) - 1))
        ]
        return codes.transform(codes.size, Image.Transform.MESH, mesh)

    def palettes(self) -> tuple[NDArray, NDArray]:
        rng, paper, code = self.rng, self.paper, np.arange(256)
        ink = code % 4
        weakest = self.second if self.has_second else self.main
        tint = self.pick(rng.uniform(0, 60, 3), rng.uniform(8, 70), rng.uniform(0, (4, 24, 80)))
        tint = rng.uniform(8, 70) if self.has_slab else tint
        carpet = paper - np.sign(self.lead) * np.multiply(tint, min(1, abs(self.lead) / 150))
        gap = (carpet - paper) @ LUMA
        if gap and np.sign(self.lead) * (carpet - weakest) @ LUMA < 12:  # a wall on it must show
            carpet = paper + (carpet - paper) * ((weakest - paper) @ LUMA) / 3 / gap
        share = min(rng.uniform(0.03, 0.2), abs(weakest - paper).max() / 2 / 255)
        ruling = paper - np.sign(self.lead) * 255 * share * self.pick(1, np.array([1, 0.6, 0.2]))
        picture = np.where(code[:, None] & CARPET, carpet, paper)
        picture[code & RULING > 0] = ruling
        picture[ink > 0] = np.array([paper, self.main, self.second, self.ghost])[ink[ink > 0]]
        if self.is_tiled:
            grout = paper + (self.main - paper) * rng.uniform(0.1, 0.8)
            picture[(code & RULING > 0) & is_wall(code)] = grout
        is_shown = ~is_wall(code) | self.chance(0.75)  # or else the walls are drawn over the dots
        for mark, colour in (*self.dots.items(), (OUTLINE, self.main * self.chance(0.5))):
            picture[(code & mark > 0) & is_shown] = colour
        return picture, 255 * np.column_stack([is_wall(code), code & GREEN > 0, code & RED > 0])

    def coloured(self, codes: Image.Image, palette: NDArray) -> Image.Image:
        codes = codes.copy()
        codes.putpalette(palette.clip(0, 255).round().astype(np.uint8).tobytes())
        return codes.convert("RGB").reduce(self.fine)

    def clouds(self, size: tuple[int, int], grain: float) -> NDArray[np.float32]:
        """Smooth noise, [height, width, 1], whose blobs are about so many pixels across."""
        shape = [int(side / grain) + 2 for side in size[::-1]]
        coarse = Image.fromarray(self.rng.standard_normal(shape, np.float32))
        return np.asarray(coarse.resize(size, Image.Resampling.BICUBIC))[..., None]

    def spoiled(self, picture: Image.Image) -> Image.Image:
        rng, size = self.rng, picture.size
        if self.chance(0.45):
            most = np.clip(self.passage / self.fine / 5, 0.6, 2.2)
            picture = picture.filter(ImageFilter.GaussianBlur(self.between(0.4, most)))
        if self.chance(0.06):
            picture = picture.filter(ImageFilter.UnsharpMask(2, int(rng.integers(50, 200)), 0))
        pixels, paper = np.asarray(picture, np.float32), self.paper.astype(np.float32)
        if self.chance(0.12):  # a pencil presses unevenly, and a hedge has leaves
            pressure = 0.7 + 0.15 * self.clouds(size, self.between(1.5, 30))
            pixels = paper + (pixels - paper) * pressure.clip(0.3, 1)
        if self.chance(0.45):  # the shadow of an edge, a band or a disc
            y, x = np.ogrid[: size[1], : size[0]]
            y, x, angle = y - size[1] * rng.random(), x - size[0] * rng.random(), rng.uniform(0, 7)
            along, half = x * np.cos(angle) + y * np.sin(angle), rng.uniform(10, 60) * self.scale
            into = self.pick(along, half - abs(along), half + 10 - np.hypot(x, y))
            depth = rng.uniform(0.1, 0.6) * (1 + np.tanh(into / self.between(0.7, 50))) / 2
            pixels = pixels * (rng.uniform(0.85, 1) - depth[..., None]).astype(np.float32)
        if self.chance(0.15):  # dim, uneven or coloured light
            light = rng.uniform(0.55, 1) + rng.uniform(0, 0.08) * self.clouds(size, 80)
            cast = 1 - rng.uniform(0, 0.2) * rng.random(3, np.float32)
            pixels = pixels * light * cast + rng.uniform(0, 30)
        if self.chance(0.35):
            noise = rng.standard_normal((*pixels.shape[:2], self.pick(1, 3)), np.float32)
            noise = self.clouds(size, rng.uniform(1.2, 4)) * 0.6 if self.chance(0.2) else noise
            pixels = pixels + noise * rng.uniform(1, 11)
        return Image.fromarray((pixels + 0.5).clip(0, 255).astype(np.uint8))

    def saved(self, picture: Image.Image) -> Image.Image:
        if self.chance(0.02):
            return picture.convert("P").convert("RGB")  # dithered
        if not self.is_lossy:
            return picture
        quality = self.between(9, 90) if self.is_spoiled else self.rng.uniform(72, 97)
        # A picture that was cropped afterwards has its blocks elsewhere.
        x, y = self.rng.integers(16, size=2) * self.chance(0.15)
        padded = Image.fromarray(np.pad(np.asarray(picture), ((y, 0), (x, 0), (0, 0)), "edge"))
        form = "WEBP" if self.chance(0.04) else "JPEG"
        padded.save(file := io.BytesIO(), form, quality=int(quality), method=0)
        return Image.open(file).convert("RGB").crop((x, y, *padded.size))


def is_wall(code: Any) -> Any:
    return (code % 4 == MAIN) | (code % 4 == SECOND) | (code >= SLAB)


def _corners(box: NDArray) -> list[float]:
    """As Pillow takes them: the first pixel and the last."""
    first, last = box.round()
    return [*first, *np.maximum(first, last - 1)]


@cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size)
