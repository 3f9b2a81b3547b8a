"""A maze in a picture, at one cell a pixel.

A small network gives each pixel's odds of being wall. It looks twice, the second time at the
picture turned over. What it is not sure of both times is in doubt, and `doubt.settled` refuses a
route that depends on it. It was taught to understate its odds where a picture may mislead.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from ncabook.errors import InputError
from ncabook.maze.files.doubt import HIDDEN
from ncabook.maze.files.drawing import (
    TOUCHING,
    Drawing,
    Hints,
    Mark,
    Mask,
    check_size,
    evidence_of_walls,
    find_outline,
    middle,
    sizes_of,
    usual_run,
)
from ncabook.pictures import Picture, open_picture

Odds = NDArray[np.float32]  # their logarithms

SUFFIXES = (".png", ".jpg", ".jpeg", ".jfif", ".gif", ".bmp", ".tif", ".tiff", ".webp")
DOTS = {"start": "green", "goal": "red"}
MARKING = {name: f"draw a {colour} dot" for name, colour in DOTS.items()}
FAINTEST = 10  # shades: less is not drawn on purpose
WATERMARK = 15  # shades: a colour this near to the floor's is never surely wall
FEW_COLOURS = 16
SLENDER = 10  # what is this many times as long as it is wide is no dot
MIDDLE = 2  # pixels from a dot's centre, or from its spine
ROOMY = 0.75  # a dot whose radius is this share of a room covers all four of its corners
MURKY = 0.35  # if this share of a dot is wall or in doubt, the rest is in doubt too
CERTAIN = 99  # log odds, as are the bars below, which were chosen on generated pictures
SURELY_WALL, SURELY_DOT = 3, 1.5
SURELY_FLOOR, SURELY_FLOOR_UNDER_DOT, SURELY_PINHOLE = -4, -3, -8
SEALING = 5  # a wall under a dot must be this sure to make the goal unreachable

FAINT = (
    "It has faint marks, blur or noise that may or may not be wall. Use a cleaner copy, or give "
    "--contrast 0.1 to make faint marks wall, or --contrast 0.5 to make them floor"
)
PATCH = (
    "It has a shadow or a broad pale patch, which may be wall or hide one. Use a more evenly lit "
    "copy, or give --contrast 0.1 if it is wall, or --contrast 0.5 if it is floor"
)


class Look(NamedTuple):
    odds: Odds  # of the network's four things, in each of two looks: [2, 4, height, width]
    fit: float  # the odds that the walls have the shade that was assumed


def read(source: Picture, hints: Hints) -> Drawing:
    if hints.walls not in (None, "dark", "light"):
        raise InputError(f"for a picture, --walls is dark or light, not {hints.walls!r}")
    image, notes = _open(source)
    pixels = np.asarray(image)  # [height, width, 3]
    if all(np.ptp(pixels[..., k]) <= FAINTEST for k in range(3)):  # all floor, or all wall
        walls = np.full(pixels.shape[:2], pixels.mean() < 128 and not hints.walls)
        return Drawing(walls, "none", notes, {}, "pixels", MARKING, picture=image)

    look = cache(partial(_look, image))
    shade = hints.walls or _wall_shade(image, look, hints)
    both = look(shade).odds
    lines = _coloured_walls(both)
    both[:, :2, lines], both[:, 2:, lines] = CERTAIN, -CERTAIN
    colours = both[:, 2:].mean(axis=0)
    dots = colours - colours[::-1].clip(0)  # the odds of each over the other, or over none
    on_dot = ndimage.maximum_filter((dots > 0).any(axis=0), 3)
    walls, doubt = _walls(both[:, 0], both[:, 1], on_dot)
    if on_dot.any():
        doubt = _by_size_of_dots(doubt, walls, dots > 0)
    if not walls.all():
        ink = _ink(pixels, walls, shade)
        if hints.contrast:
            walls, doubt = np.where(on_dot, walls, ink > hints.contrast), doubt & on_dot
        elif (walls & ~doubt & ~on_dot & (ndimage.maximum_filter(ink, 5) < 0.5)).sum() > 12:
            notes.append("Pale marks are read as walls; --contrast 0.5 makes them floor.")

    marks = dict(zip(DOTS, map(_marks, dots, DOTS.values()), strict=True))
    opposite = "light" if shade == "dark" else "dark"
    drawing = Drawing(walls, shade, notes, marks, "pixels", MARKING, picture=image)
    drawing.advice = f"if the walls are {opposite}, give --walls {opposite}"
    broad = ndimage.grey_opening(doubt, 7) & ~on_dot
    drawing.doubts = {FAINT: doubt & ~broad & ~on_dot, PATCH: broad, HIDDEN: doubt & on_dot}
    drawing.guessed = walls & on_dot & (both[:, 1].min(axis=0) < SEALING)
    return drawing


def _open(source: Picture) -> tuple[Image.Image, list[str]]:
    """In RGB, over white; or over black, if all that is drawn is as pale as paper."""
    image, notes = open_picture(source, check_size)
    pixels = np.asarray(image)
    drawn = pixels[..., 3] > 127
    is_pale = 0 < drawn.mean() < 1 and np.quantile(pixels[drawn][:, :3].min(axis=1), 0.1) > 230
    page = Image.new("RGBA", image.size, "black" if is_pale else "white")
    return Image.alpha_composite(page, image).convert("RGB"), notes


def _look(image: Image.Image, shade: str) -> Look:
    """What the picture shows if its walls have this shade."""
    grey, colours = np.asarray(image.convert("L")), image.getcolors(FEW_COLOURS) or []
    if len(colours) == 2 and np.ptp(grey):  # there is nothing to judge
        odds = np.full((2, 4, *grey.shape), -CERTAIN, np.float32)
        odds[:, 0, (grey < grey.max()) == (shade == "dark")] = CERTAIN
        return Look(odds, 0)
    from ncabook.maze.files.network import look  # torch is slow to load

    # The network knows passages of a few pixels to a few dozen best.
    is_wall = (grey < np.quantile(grey[::3, ::3], [0.02, 0.98]).mean()) == (shade == "dark")
    wall, passage, side = usual_run(is_wall), usual_run(~is_wall), max(image.size)
    shrink = max(1, min(wall // 4, passage // 12, side // 200, 3))
    zoom = max(1, min(6 // passage, 1000 // side)) if colours else 1
    large = image.resize((zoom * image.width, zoom * image.height), Image.Resampling.NEAREST)
    odds, fit = look(large, shade == "light", shrink)
    odds = odds[..., zoom // 2 :: zoom, zoom // 2 :: zoom]
    if colours:
        odds = _pooled(odds, np.asarray(image), np.array([colour for _, colour in colours]))
    return Look(odds, fit)


def _pooled(odds: Odds, pixels: NDArray[np.uint8], colours: NDArray[np.int_]) -> Odds:
    """In a drawing of a few flat colours, each colour is one thing, except under a dot."""
    which = np.argmax([(pixels == colour).all(axis=-1) for colour in colours], axis=0)
    usual = np.stack([np.median(odds[..., which == k], axis=-1) for k in range(len(colours))], -1)
    floors = colours[(usual[:, 0] < 0).all(axis=0)]
    is_faint = (abs(colours - floors[:, None]).max(axis=-1) < WATERMARK).any(axis=0)
    usual[:, 0, is_faint] = usual[:, 0, is_faint].clip(max=0)
    pooled = usual[..., which]
    pooled[:, 2:] = np.maximum(odds[:, 2:], pooled[:, 2:])
    on_dot = (pooled[:, 2:] > 0).any(axis=(0, 1))
    pooled[:, :2] = np.where(on_dot, odds[:, :2], pooled[:, :1])
    return pooled


def _coloured_walls(both: Odds) -> Mask:
    """What either look takes for a dot, but is nearly all wall, or is a line."""
    pieces, _ = ndimage.label((both[:, 2:] > 0).any(axis=(0, 1)), TOUCHING)
    sizes, boxes = sizes_of(pieces), ndimage.find_objects(pieces)
    in_wall = np.bincount(pieces.ravel(), both[:, 0].sum(axis=0).ravel() > 0)
    lengths = np.array([0, *(max(side.stop - side.start for side in box) for box in boxes)])
    return ((in_wall > 0.8 * sizes) | (lengths**2 > SLENDER * sizes))[pieces] & (pieces > 0)


def _walls(wall: Odds, walled_off: Odds, on_dot: Mask) -> tuple[Mask, Mask]:
    """The likeliest walls; and what the two looks, [2, height, width], are not both sure of."""
    # A wall under a dot stands where the dot's own side ends.
    own_side = ndimage.maximum_filter(on_dot & (walled_off.mean(axis=0) <= SURELY_WALL), 3)
    odds = np.where(on_dot & own_side, walled_off, wall)
    mean, most = odds.mean(axis=0), odds.max(axis=0)
    walls, sure = mean > 0, np.where(on_dot, mean, odds.min(axis=0)) > SURELY_WALL
    doubt = on_dot & (most > SURELY_FLOOR_UNDER_DOT)
    doubt |= (wall.max(axis=0) > SURELY_FLOOR) & ~ndimage.minimum_filter(on_dot, 3)
    if usual_run(~walls) > 5:  # then a door would be plainer to see than a weak spot or a pinhole
        sure |= (most > -1) & ndimage.grey_closing(sure, 5) & ~on_dot
        doubt |= (most > SURELY_PINHOLE) & ndimage.grey_closing(walls, 3) & ~on_dot
    return walls | sure, doubt & ~sure


def _by_size_of_dots(doubt: Mask, walls: Mask, dots: Mask) -> Mask:
    """No wall hides in a dot's middle; but any may hide in a dot that is larger than a room."""
    doubt, thickness, passage = doubt.copy(), usual_run(walls), usual_run(~walls)
    for pieces, _ in map(ndimage.label, dots):
        for label, box in enumerate(ndimage.find_objects(pieces), start=1):
            depth = ndimage.distance_transform_edt(np.pad(pieces[box] == label, 1))[1:-1, 1:-1]
            is_crossed = (walls[box] & (depth > thickness + 1)).any()
            is_murky = (walls[box] | doubt[box])[depth > 0].mean() > MURKY
            is_unwalled = (depth > 0) & ~walls[box]
            if is_crossed and (is_murky or depth.max() > ROOMY * (passage + thickness)):
                doubt[box] |= is_unwalled
            doubt[box] &= ~(is_unwalled & (depth > depth.max() - MIDDLE))
    return doubt


def _ink(pixels: NDArray[np.uint8], walls: Mask, shade: str) -> NDArray[np.float32]:
    """Each pixel's contrast with the floor, as a share of the main walls'."""
    ink = np.median(pixels[~walls], axis=0).astype(np.float32) - pixels
    ink = (ink if shade == "dark" else -ink).max(axis=-1)
    return ink / max(1, np.quantile(ink[walls], 0.95) if walls.any() else ink.max())


def _marks(odds: Odds, colour: str) -> list[Mark]:
    """The first two that are not specks beside the largest. Unsure ones are a last resort."""
    sure = ndimage.binary_propagation(odds > SURELY_DOT, TOUCHING, odds > 0)
    pieces, _ = ndimage.label(sure if (is_sure := bool(sure.any())) else odds > 0, TOUCHING)
    sizes = sizes_of(pieces)
    pieces *= odds > SURELY_DOT * is_sure  # a faint fringe does not move the centre
    cells = (np.argwhere(pieces == each) for each in np.flatnonzero(sizes > sizes.max() / 5)[:2])
    return [Mark((x, y), f"the {colour} dot", f"{x},{y}", is_sure) for x, y in map(middle, cells)]


def _wall_shade(image: Image.Image, look: Callable[[str], Look], hints: Hints) -> str:
    """Dark, as on paper, unless the network, the layout and the ground under the ends disagree."""
    fit = look("dark").fit
    lean = 2 * fit if fit > 5 else fit - look("light").fit
    walls, _, *dots = look("dark" if lean >= 0 else "light").odds.sum(axis=0) > 0
    is_dark, on_dot = walls ^ (lean < 0), np.any(dots, axis=0)
    underfoot = hints.at_ends(is_dark)
    # Walls are mostly the lesser part, and the ends are seldom on them.
    prior = 5.5 - 8 * is_dark.mean()
    evidence = lean / 3 + prior / 2 if on_dot.any() else lean / 16 + prior
    evidence += evidence_of_walls(is_dark)
    evidence += 3 * ((0 in underfoot) - (1 in underfoot))
    if (around := ndimage.maximum_filter(on_dot, 5) & ~ndimage.maximum_filter(on_dot, 3)).any():
        grey = np.asarray(image.convert("L"))
        evidence += 4 * np.sign(grey[around] - np.quantile(grey, [0.05, 0.95]).mean()).mean() ** 3
    elif not underfoot:  # ends that nothing marks need two doors
        for walls, sign in (is_dark, 1), (~is_dark, -1):
            if (ring := find_outline(walls)) and len(ring.doors) == 2:
                evidence += sign * (6 if ring.inside.all() else 2)
    has_dark_border = np.r_[is_dark[0], is_dark[-1], is_dark[:, 0], is_dark[:, -1]].mean() > 0.5
    if (inner := find_outline(is_dark ^ has_dark_border)) and not inner.doors:
        evidence += -4 if has_dark_border else 4  # a closed ring inside the border is wall
    if abs(evidence) >= 1.5:
        return "dark" if evidence > 0 else "light"
    if len(underfoot) == 1 and not lean:
        return "dark" if underfoot == {0} else "light"
    raise InputError("could have dark walls or light ones; give --walls dark or --walls light")
