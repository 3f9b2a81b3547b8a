"""Many small pictures in labelled rows and columns."""

import textwrap
from collections.abc import Sequence

import numpy as np

from ncabook.i18n.figures import INK, Plate, finish, subplots
from ncabook.i18n.messages import direction

FRAME_GREY = 205
NAME_LETTERS = 9  # a longer row name breaks, and leaves the width to the pictures


def gallery(
    rows: Sequence[Sequence[np.ndarray]],
    lang: str,
    *,
    headings: Sequence[str],
    names: Sequence[str] = (),
    width: float = 6.0,
) -> Plate:
    """Square uint8 [side, side, 3] pictures of one size, under translated `headings`.

    They are joined into one image, which draws many times faster than a panel for each.
    """
    order = slice(None, None, -1 if direction(lang) == "rtl" else 1)
    tiles = [[_framed(picture) for picture in row[order]] for row in rows]
    mosaic = np.concatenate([np.concatenate(row, axis=1) for row in tiles])

    inches = (width - (0.95 if names else 0.16)) / len(headings)
    heading_lines = 1 + max(heading.count("\n") for heading in headings)
    figure, axes = subplots(width=width, height=len(rows) * inches + 0.24 * heading_lines + 0.2)
    extent = (-0.5, len(headings) - 0.5, len(rows) - 0.5, -0.5)
    # Shrinking must blend, or thin frames lose sides. Enlarging must not: it triples the file.
    shrinks = len(tiles[0][0]) > inches * figure.dpi
    axes.imshow(mosaic, extent=extent, interpolation="hanning" if shrinks else "nearest")
    axes.set_xticks(range(len(headings)), headings[order])
    axes.set_yticks(range(len(names)), [textwrap.fill(name, NAME_LETTERS) for name in names])
    axes.xaxis.tick_top()
    axes.set_anchor("N")
    axes.tick_params(length=0, labelcolor=INK)
    axes.spines[:].set_visible(False)
    return finish(figure, lang)


def _framed(picture: np.ndarray) -> np.ndarray:
    zoom = max(1, 168 // len(picture))  # so that the frame is thinner than a cell
    large = picture.repeat(zoom, axis=0).repeat(zoom, axis=1)
    framed = np.pad(large, [(2, 2), (2, 2), (0, 0)], constant_values=FRAME_GREY)
    return np.pad(framed, [(5, 5), (5, 5), (0, 0)], constant_values=255)
