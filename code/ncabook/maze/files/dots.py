"""The green and the red dot of a picture: where they are, and the picture without them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ncabook.maze.files.drawing import TOUCHING, Hints, Mark, Mask, middle, sizes_of

Pixels = NDArray[np.uint8]  # [height, width, 3]
Shades = NDArray[np.float32]  # [height, width], out of 255
Labels = NDArray[np.uint8]  # [height, width]: each dot's number on its vivid core, and else 0
Box = tuple[slice, ...]

DOTS = {"start": ("green", 1), "goal": ("red", 0)}  # each with its channel
LUMA = np.array([0.299, 0.587, 0.114], np.float32)
FAINTEST = 10  # shades: less is not drawn on purpose
VIVID = 45  # shades by which a plain dot's channel stands above the others
BLUR = 4  # pixels that a dot's colour may spread


class Erased(NamedTuple):
    """A picture's ink, without what the dots' colour accounts for."""

    ink: Shades
    covered: Mask  # what was taken out
    most: Shades  # the ink that may have lain there besides the dots'
    smeared: Shades  # on a core whose hue JPEG has spread, the dot's own ink


def find(pixels: Pixels, hints: Hints) -> tuple[dict[str, list[Mark]], Labels]:
    """The marks, and the vivid core of each dot, numbered from 1."""
    marks, cores, plain = {}, np.zeros(pixels.shape[:2], np.uint8), 0
    bright = VIVID * max(0.4, np.quantile(pixels[::2, ::2], 0.99) / 255)
    for name, (colour, channel) in DOTS.items():
        own, *others = (pixels[..., (channel + k) % 3].astype(np.float32) for k in range(3))
        excess = own - np.maximum(*others)
        is_pure = abs(others[0] - others[1]) < 1.5 * excess  # not orange
        excess -= np.median(excess[::3, ::3]).clip(0)
        peak = (excess * is_pure).max()
        vivid = is_pure & (excess >= peak / 2)
        if peak < FAINTEST or vivid.sum() > max(2, vivid.size / 6):
            continue
        if peak < bright:
            vivid = _speck(pixels, excess >= 0.8 * peak)
        if peak < 1.5 * VIVID:  # JPEG puts a faint echo of the opposite colour beside a dot
            opposite = pixels[..., 1 - channel] - np.maximum(own, pixels[..., 2])
            vivid &= ndimage.maximum_filter(opposite, 25) < peak
        patches, _ = ndimage.label(vivid, TOUCHING)
        sizes = sizes_of(patches)
        found = np.flatnonzero(sizes > sizes.max() / 5)
        if not 0 < len(found) <= (8 if peak >= VIVID else 1):  # more are part of the drawing
            continue
        cells = [np.argwhere(patches == patch) for patch in found]
        lengths = np.array([np.ptp(dot, axis=0).max() + 1 for dot in cells])
        is_line = (sizes[found] < lengths**2 / 3).any()  # a dot only for want of the option
        if is_line and (getattr(hints, name) or lengths.max() > max(vivid.shape) / 3):
            continue
        marks[name] = [Mark((x, y), f"the {colour} dot", f"{x},{y}") for x, y in map(middle, cells)]
        plain += peak >= bright
        for dot in cells:
            cores[*dot.T] = cores.max() + 1
    if len(marks) == 1 and not (plain or hints.start or hints.goal):  # JPEG leaves stray tints
        return {}, np.zeros_like(cores)
    return marks, cores


def _speck(pixels: Pixels, tinted: Mask) -> Mask:
    """JPEG keeps the shape of a small dot, but spreads its colour thinly over all that is near."""
    near = ndimage.maximum_filter(tinted, 9)
    dark = darker(grey := pixels @ LUMA, near)
    pieces, count = ndimage.label(dark, TOUCHING)
    pieces = np.where(dark, pieces, count + ndimage.label(~dark, TOUCHING)[0])
    specks = np.isin(pieces, pieces[ndimage.maximum_filter(tinted, 3)])
    specks &= ~np.isin(pieces, pieces[~near])
    if specks.any() and abs(np.median(grey[specks]) - np.median(grey[near & ~specks])) > VIVID:
        return specks & (ndimage.maximum_filter(specks, 9)[tinted].mean() > 0.5)
    # One that touches a wall is still neither black nor white.
    low, high = np.quantile(grey[near], [0.05, 0.95]) + np.array([VIVID, -VIVID])
    return ndimage.maximum_filter(tinted, 3) & (low < grey) & (grey < high)


def each(cores: Labels) -> Iterator[tuple[Box, Mask]]:
    """The ground round each dot, and its core there."""
    for number, box in enumerate(ndimage.find_objects(cores), start=1):
        if box:
            reach = 4 * BLUR + box[0].stop - box[0].start
            box = tuple(slice(max(0, side.start - reach), side.stop + reach) for side in box)
            yield box, cores[box] == number


def paint_out(paper: Shades, cores: Labels, breadth: int) -> None:
    """Give each dot, and its blur, the shade of the nearest floor."""
    for box, core in each(cores):
        near, here = ndimage.maximum_filter(cores[box] > 0, 7), paper[box]
        without = np.where(near, ndimage.grey_closing(here, len(here) // 3), here)
        is_floor = ~near & (here > ndimage.grey_closing(without, breadth) - FAINTEST)
        if (is_floor := is_floor & (here > here.max() / 3)).any():
            nearest = ndimage.distance_transform_edt(~is_floor, return_indices=True)[1]
            np.maximum(here, here[*nearest], out=here, where=ndimage.maximum_filter(core, 7))


def erase(ink: Shades, pixels: Pixels, light: Shades, cores: Labels) -> Erased:
    """A pixel that has some share of a dot's hue has that share of its ink."""
    found = Erased(ink.copy(), cores > 0, ink.copy(), np.zeros_like(ink))
    for box, core in each(cores):
        here, hue = ink[box], np.subtract(*pixels[box].T[:2], dtype=float).T / light[box]
        # Paper and walls have hues of their own.
        terms = np.dstack([here / 255, np.ones(here.shape)])
        far = ~ndimage.maximum_filter(cores[box] > 0, 7)
        hue -= terms @ np.linalg.solve(terms[far].T @ terms[far] + np.eye(2), hue[far] @ terms[far])
        hue *= np.sign(hue[core].mean())
        heart = core & (hue >= np.median(hue[core]))
        own, near = np.median(here[heart]), ndimage.distance_transform_edt(~core) <= BLUR
        share = (hue / max(1, np.median(hue[heart]))).clip(0, 1) * near
        rest = here - share * own
        # JPEG spreads hue further than ink. What spills over bare paper shows by how much.
        spill = -rest[~core].min(initial=0)
        rim = ndimage.maximum_filter(core, 3) & (share > 0.2) & (here < 1.15 * own)
        body = core | rim & (share > 0.4) & (here > 0.85 * own)
        is_its = core | rim | (share > 0.05) & (rest < FAINTEST + np.minimum(spill, share * own))
        found.ink[box][is_its] = 0
        found.covered[box] |= is_its & (here > FAINTEST / 2)
        found.most[box] = np.minimum(found.most[box], rest + spill) * ~body
        if spill > 0.2 * own:
            found.smeared[box][core] = own
    return found


def darker(grey: Shades, among: Mask) -> Mask:
    """Below the level that parts the pixels `among` into the two most distinct groups (Otsu's)."""
    counts = np.bincount(grey[among].astype(np.uint8), minlength=256) / among.sum()
    share, moment = counts.cumsum(), (counts * np.arange(256)).cumsum()
    between = (moment[-1] * share - moment) ** 2 / np.maximum(share * (1 - share), 1e-9)
    return grey < between[:-1].argmax() + 1
