"""The book's one figure style.

Draw left to right on `subplots()`, with translated labels, and return `finish(figure, lang)`.
"""

import io
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.image import AxesImage
from matplotlib.rcsetup import cycler
from matplotlib.text import Text
from matplotlib.ticker import FixedFormatter, FixedLocator
from numpy.typing import ArrayLike
from PIL import Image

from ncabook.i18n.messages import direction
from ncabook.i18n.mirroring import mirror
from ncabook.i18n.shaping import has_arabic, shape

__all__ = [
    "BLUE",
    "DIVERGING",
    "GREEN",
    "GREY",
    "INK",
    "LIGHT",
    "ORANGE",
    "PURPLE",
    "RED",
    "SEQUENTIAL",
    "SERIES",
    "SKY",
    "Plate",
    "finish",
    "show_grid",
    "subplots",
]

FONTS = Path(__file__).parent / "fonts"
STYLE = Path(__file__).parent / "book.mplstyle"

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, ORANGE, GREEN = "#0072b2", "#e69f00", "#009e73"
RED, PURPLE, SKY = "#d55e00", "#cc79a7", "#56b4e9"
INK, GREY, LIGHT = "#1f2933", "#6b7480", "#e6e9ed"
SEQUENTIAL, DIVERGING = "viridis", "RdBu_r"
# Dashes too, so that no two curves differ by colour alone: `axes.plot(x, y, **SERIES[k])`.
SERIES: tuple[dict[str, Any], ...] = (
    {"color": BLUE, "linestyle": "-"},
    {"color": ORANGE, "linestyle": "--"},
    {"color": GREEN, "linestyle": "-."},
    {"color": RED, "linestyle": ":"},
    {"color": PURPLE, "linestyle": (0, (5, 1, 1, 1, 1, 1))},
    {"color": SKY, "linestyle": (0, (8, 2))},
)


@dataclass(frozen=True, repr=False)
class Plate:
    """A rendered figure. As a cell's last value it shows itself."""

    png: bytes
    figure: Figure

    def save(self, path: Path | str) -> None:
        Path(path).write_bytes(self.png)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        # Shown smaller than it is drawn, to stay sharp on dense screens.
        return self.png, {"width": round(self.figure.get_figwidth() * 100)}

    def __repr__(self) -> str:
        return "<figure>"  # no address, so that executed notebooks are the same each time


def subplots(
    rows: int = 1, columns: int = 1, *, height: float = 3.2, width: float = 6.0, **options: Any
) -> tuple[Figure, Any]:
    """A figure and its panels. Sizes are inches; six across is the most that a phone shows legibly.

    This makes the book's style matplotlib's current one, as ticks are styled only when drawn.
    `options` go to `Figure.subplots`.
    """
    _add_fonts()
    matplotlib.style.use(STYLE)
    matplotlib.rcParams["axes.prop_cycle"] = cycler(color=[series["color"] for series in SERIES])
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.subplots(rows, columns, **options)


def show_grid(axes: Axes, cells: ArrayLike, title: str = "", **options: Any) -> AxesImage:
    """Show [height, width] values or [height, width, 3] colours as crisp cells in a thin frame."""
    image = axes.imshow(cells, **options)
    axes.set(xticks=[], yticks=[])
    axes.set_title(title)
    axes.set_anchor("N")  # centred in spare height, a picture hides its title from the layout
    axes.spines[:].set(visible=True, color="#c5cbd3")
    return image


def finish(figure: Figure, lang: str) -> Plate:
    """Render a figure; for Arabic, first mirror it and shape its text. Call it once a figure."""
    for axes in figure.axes:
        if axes.images:
            axes.grid(False)
    if direction(lang) == "rtl":
        mirror(figure)
        _shape_ticks(figure)
        for text in set(figure.findobj(Text)):
            text.set_text(shape(text.get_text()))
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    # Pillow writes no version or date, so the same figure is the same bytes.
    png = io.BytesIO()
    Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB").save(png, "PNG")
    return Plate(png.getvalue(), figure)


def _shape_ticks(figure: Figure) -> None:
    # Tick labels are rewritten by their formatter at each draw, and shared axes share a formatter.
    owners = {axis.major: axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)}
    for axis in owners.values():
        places = list(axis.get_majorticklocs())
        labels = axis.get_major_formatter().format_ticks(places)
        if any(map(has_arabic, labels)):
            axis.set_major_locator(FixedLocator(places))
            axis.set_major_formatter(FixedFormatter([shape(label) for label in labels]))


@cache
def _add_fonts() -> None:
    for path in sorted(FONTS.glob("*.ttf")):
        fontManager.addfont(path)
