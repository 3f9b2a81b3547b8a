"""A maze in a picture, at one cell a pixel.

One measure is taken: each pixel's ink, which is how much darker it is than the paper beneath. The
picture is then read twice: for what is surely wall, and for all that may be. What lies between is
in doubt, and `ends.settled` refuses the picture if the route depends on it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

from ncabook.errors import InputError
from ncabook.maze.files import dots
from ncabook.maze.files.dots import FAINTEST, LUMA, Labels, Pixels, Shades, darker
from ncabook.maze.files.drawing import (
    TOUCHING,
    Drawing,
    Hints,
    Mask,
    check_size,
    evidence_of_walls,
    find_outline,
    sizes_of,
    usual_run,
)
from ncabook.maze.files.hidden import look_under
from ncabook.maze.grid import Walls
from ncabook.pictures import Picture, open_picture

SUFFIXES = (".png", ".jpg", ".jpeg", ".jfif", ".gif", ".bmp", ".tif", ".tiff", ".webp")
MARKING = {"start": "draw a green dot", "goal": "draw a red dot"}
QUIET = FAINTEST / 1.4  # the noise that even a clean picture is taken to have
PALEST = 0.1  # of the main walls' ink: a picture must be clean enough to show a wall this pale
THIN = 3  # pixels: noise can wipe out a wall, and blur can fill a passage, that is no wider

FAINT = (
    "It has faint marks, blur or noise that may or may not be wall. Use a cleaner copy, or give "
    "--contrast 0.1 to make faint marks wall, or --contrast 0.5 to make them floor"
)
PATCH = (
    "It has a shadow or a broad pale patch, which may be wall or hide one. Use a more evenly lit "
    "copy, or give --contrast 0.1 if it is wall, or --contrast 0.5 if it is floor"
)
HIDDEN = "A dot may hide a wall. Draw it smaller than its passage, with no outline"


class Page(NamedTuple):
    ink: Shades
    span: float  # the ink of the main walls
    paper: Shades  # as it is lit
    white: float  # the paper in full light
    breadth: int  # whatever is broader than this is paper
    is_crisp: bool  # it has only a few shades, so no blur and no noise


def read(source: Picture, hints: Hints) -> Drawing:
    if hints.walls not in (None, "dark", "light"):
        raise InputError(f"for a picture, --walls is dark or light, not {hints.walls!r}")
    image, notes = _open(source)
    pixels = np.asarray(image)  # [height, width, 3]
    marks, cores = dots.find(pixels, hints)
    bare = cores == 0
    drawing = Drawing(np.zeros_like(bare), "none", notes, marks, "pixels", MARKING, picture=image)
    if max(np.ptp(pixels[..., k][bare]) for k in range(3)) <= FAINTEST:  # all floor, or all wall
        drawing.walls = bare & (pixels.mean() < 128 and not (hints.walls or marks))
        return drawing

    grey = _grey(pixels, cores)
    page = _page(grey, cores, hints)
    drawing.wall_name = hints.walls or _wall_shade(grey, page, cores, hints)
    opposite = "light" if drawing.wall_name == "dark" else "dark"
    drawing.advice = f"if the walls are {opposite}, give --walls {opposite}"
    if opposite == "dark":
        page = _page(255 - grey, cores, hints)

    erased = dots.erase(page.ink, pixels, page.paper / page.white, cores)
    page, doubts = page._replace(ink=erased.ink), drawing.doubts
    if hints.contrast:
        walls = page.ink > hints.contrast * page.span
    else:
        walls, doubts[FAINT], doubts[PATCH] = _walls(page, erased, hints, notes)
    least, doubts[HIDDEN] = look_under(walls, erased, cores)
    drawing.walls = least | doubts[HIDDEN]
    for x, y in (mark.cell for found in marks.values() for mark in found):
        drawing.walls[y, x] = False
    if ((most := walls | doubts.get(FAINT, False)) != walls).any():
        doubts[HIDDEN] |= np.logical_or(*look_under(most, erased, cores)) & ~most & ~least
    return drawing


def _open(source: Picture) -> tuple[Image.Image, list[str]]:
    """In RGB, over white; or over black, if all that is drawn is as pale as paper."""
    image, notes = open_picture(source, check_size)
    pixels = np.asarray(image)
    drawn = pixels[..., 3] > 127
    is_pale = 0 < drawn.mean() < 1 and np.quantile(pixels[drawn][:, :3].min(axis=1), 0.1) > 230
    page = Image.new("RGBA", image.size, "black" if is_pale else "white")
    return Image.alpha_composite(page, image).convert("RGB"), notes


def _grey(pixels: Pixels, cores: Labels) -> Shades:
    """Brightness; but a hue that is as bright as the usual colour still stands out from it."""
    grey, usual = pixels @ LUMA, np.median(pixels[::3, ::3], axis=(0, 1)).astype(np.uint8)
    shared = np.minimum(pixels, usual) @ LUMA
    lost, gained = usual @ LUMA - shared, grey - shared
    differs = (np.minimum(lost, gained) > FAINTEST / 2) & ~ndimage.maximum_filter(cores > 0, 9)
    return np.where(differs, grey + np.where(gained > 1.5 * lost, lost, -gained), grey).clip(0, 255)


def _page(grey: Shades, cores: Labels, hints: Hints) -> Page:
    """The paper, as it is lit, is what remains when the dark strokes are closed over."""
    bare, detail = cores == 0, grey - ndimage.uniform_filter(grey, max(grey.shape) // 4 + 5)
    dark = darker(detail / 2 + 128, bare) & bare
    thickness, corridor = usual_run(dark), usual_run(~dark)
    breadth = max(round(1.5 * thickness) + 4, min(corridor // 2, 4 * thickness + 6)) | 1
    is_crisp = bool(np.count_nonzero(np.bincount(grey.astype(np.uint8).ravel())) <= 16)
    # Sharpening, resizing and JPEG give an edge a bright halo, which is neither paper nor passage.
    halo = int(corridor > THIN and not is_crisp)
    paper = ndimage.grey_opening(grey, 1 + 2 * halo)
    white = max(1.0, float(np.quantile(paper[~darker(grey, bare) & bare], 0.75)))
    dots.paint_out(paper, cores, breadth)
    paper = ndimage.grey_closing(paper, breadth, mode="constant", cval=paper.max()).clip(1)
    # No shadow is as dark as the darkest walls.
    darkest = max(white / 4, (white + 7 * np.quantile(grey[dark], 0.01)) / 8)
    paper[(paper < darkest) | bool(hints.contrast)] = white
    ink = (white - white * grey / paper).clip(0)
    ink = np.maximum(ink, ndimage.grey_closing(ink * (ink > 2 * FAINTEST), 1 + halo))
    return Page(ink, float(np.quantile(ink[dark], 0.95)), paper, white, breadth, is_crisp)


def _strokes(ink: Shades, level: float, least_share: float = 0.0) -> Walls:
    """All that is over `level`, out to where it fades to a fraction of its own strength."""
    marked, strength = ink > level, ndimage.maximum_filter(ink, 5)
    strength[~marked | (ink < 0.4 * strength)] = 255
    # The weakest stroke nearby sets the bar, so that a pale wall reaches a black one.
    bar = ndimage.minimum_filter(strength, 7)
    return marked & ndimage.grey_closing(ink > 0.4 * bar, 5) & (ink > least_share * bar)


def _noise(page: Page) -> tuple[float, bool]:
    """The lowest level that leaves no litter; and whether that litter is the ruling of paper."""

    def rid_of(count: Callable[[Walls], int], level: float) -> float:
        allowed = 2 * count(page.ink > page.span / 2) + 8
        while level < page.span / 3 and count(_strokes(page.ink, level)) > allowed:
            level *= 1.2
        return level

    steps = np.quantile(abs(np.diff(page.ink.ravel())), [0.25, 0.5]).tolist()
    grain = max(QUIET, 7 * steps[0] * (not page.is_crisp))  # about three standard deviations
    noise = rid_of(
        lambda walls: ndimage.label(walls, TOUCHING)[1] + ndimage.label(~walls)[1], grain
    )
    if noise <= (least := max(3 * QUIET, noise / 1.3, 20 * steps[1])):
        return noise, False
    squares = rid_of(lambda walls: ndimage.label(ndimage.minimum_filter(~walls, 3))[1], QUIET)
    return noise, squares > least


def _walls(
    page: Page, erased: dots.Erased, hints: Hints, notes: list[str]
) -> tuple[Walls, Mask, Mask]:
    """The likeliest reading, what faint ink puts in doubt, and what the light does."""
    (ink, span, *_, is_crisp), (noise, is_ruled) = page, _noise(page)
    covered = erased.covered
    possible, likely, sure = (
        ink > times * noise if is_crisp else _strokes(ink, times * noise, least_share)
        for times, least_share in ((1, 0), (1.4, 0), (2, 0.25))
    )
    possible |= ndimage.minimum_filter(ink, 3) > 2 * noise  # a pale block, wedged between walls
    apart = ~ndimage.maximum_filter((ink > span / 2) | covered, 7)  # from the main walls
    if not is_crisp and usual_run(ink < span / 2) <= THIN:
        sure &= ink > 0.7 * span
    if not is_ruled and ((ink > 1) & ~ndimage.maximum_filter(likely | covered, 5)).mean() > 0.02:
        # A wall that is lost in the noise still shows in the mean of its pixels.
        excess = (ink.clip(0, 3 * QUIET) - FAINTEST / 2) * ~sure
        possible |= ndimage.gaussian_filter(excess, 0.8) > 0
    if not is_ruled and noise > 1.5 * QUIET and usual_run(ink > span / 2) <= THIN:
        pale = np.append(ndimage.maximum_filter(ink, 5)[_larger(likely & apart, 12)], span)
        possible |= noise > min(PALEST * span, np.median(pale) / 2)  # then one may be anywhere

    slabs, patchy = _shadows(page, sure, covered, bool(_larger(possible & apart, 30).any()), hints)
    if noise > QUIET:
        notes.append(
            f"Marks with under {1.4 * noise / span:.0%} of the walls' contrast are read as "
            "floor; --contrast sets that share."
        )
    if (sure & apart & ~patchy).sum() > 12:
        notes.append("Pale marks are read as walls; --contrast 0.5 makes them floor.")
    walls, faint = sure | _larger(likely, 4) | slabs, (possible | likely) & ~sure & ~slabs
    faint &= ~covered
    if noise > 1.5 * QUIET:  # a poor JPEG leaves no telling a dot from a wall that is no darker
        blurs = ndimage.maximum_filter(erased.smeared, 5)
        alike = (
            walls
            & ~covered
            & (ndimage.maximum_filter(ink, 5) < (1.25 * blurs).clip(0, 0.9 * page.white))
        )
        faint |= ndimage.binary_propagation(alike, mask=blurs > 0) & (erased.smeared == 0)
    return walls & ~covered, faint, patchy & ~covered


def _shadows(page: Page, sure: Walls, dot: Mask, has_pale: bool, hints: Hints) -> tuple[Mask, Mask]:
    """The broad patches that are likelier wall than shadow, and what the light puts in doubt."""
    shadow, breadth = (page.white - page.paper).clip(0), page.breadth
    # A darker patch of paper is floor if something is drawn on it, and may be wall if not.
    slope = ndimage.morphological_gradient(shadow, 3)
    patches, _ = ndimage.label((shadow > FAINTEST) & (slope < 2 * QUIET))
    drawn_on = patches[ndimage.minimum_filter(patches > 0, breadth) & (sure | dot)]
    blank = ~np.isin(patches, [0, *np.unique(drawn_on), *hints.at_ends(patches)])
    slabs = ndimage.maximum_filter(ndimage.grey_opening(blank, breadth - 2), 5)
    slabs &= shadow > FAINTEST
    # Where the light changes by as much as a wall's edge does, it may make a wall or hide one.
    edge = page.ink - ndimage.minimum_filter(page.ink, 5)
    change = ndimage.morphological_gradient(shadow, 2 * breadth).clip(0, page.span / 2)
    makes = (edge + FAINTEST / 2 < change) & (page.ink < page.white * 2 / 3)
    hides = change > 2 * FAINTEST if has_pale else slope > page.span / 2
    return slabs, np.where(sure, makes, (slabs | hides) & (shadow < 0.8 * page.span))


def _larger(mask: Mask, least: int) -> Mask:
    """Its pieces of so many pixels or more."""
    pieces, _ = ndimage.label(mask, TOUCHING)
    return (sizes_of(pieces) >= least)[pieces]


def _wall_shade(grey: Shades, page: Page, cores: Labels, hints: Hints) -> str:
    """Dark, as on paper, unless the layout and the ground that the ends stand on show otherwise."""
    is_dark, is_black = _strokes(page.ink, 1.4 * _noise(page)[0]), page.ink > page.span / 2
    underfoot = hints.at_ends(is_dark)
    has_dark_border = np.r_[is_dark[0], is_dark[-1], is_dark[:, 0], is_dark[:, -1]].mean() > 0.5
    is_dark[ndimage.maximum_filter(cores > 0, 1 if page.is_crisp else 3)] = not has_dark_border
    # Walls are mostly the lesser part, and the ends are seldom on them.
    evidence = 5.5 - 8 * is_black.mean() + evidence_of_walls(is_dark)
    evidence += 3 * ((0 in underfoot) - (1 in underfoot))
    if not (underfoot or cores.any()):  # ends that nothing marks need two doors
        for walls, sign in (is_dark, 1), (~is_dark, -1):
            evidence += 2 * sign * bool((ring := find_outline(walls)) and len(ring.doors) == 2)
    if inner := find_outline(is_dark ^ has_dark_border):  # a closed ring inside the border is wall
        evidence += (-int(cores.any()) if inner.doors else 4) * (-1 if has_dark_border else 1)
    middle = np.quantile(grey[cores == 0], [0.05, 0.95]).mean()
    for box, core in dots.each(cores):
        vote = 1 - 2 * (grey[box][ndimage.maximum_filter(core, 3) & ~core] < middle).mean()
        is_square = core[ndimage.find_objects(core * 1)[0]].all()  # and so may fill a dead end
        evidence += 2 * (round(vote) * (abs(vote) > 0.9) if is_square else vote)
    if len(underfoot) == 1 and abs(evidence) < 1.5:
        return "dark" if underfoot == {0} else "light"
    if abs(evidence) < (0.5 if cores.any() else 1.5):
        raise InputError("could have dark walls or light ones; give --walls dark or --walls light")
    return "dark" if evidence > 0 else "light"
