"""The picture on the covers: this build's own rule, growing its flower."""

import html
import io

import numpy as np
from docutils import nodes
from PIL import Image
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.docutils import SphinxDirective

from ncabook.i18n import translator
from ncabook.i18n.fragment import data_url
from ncabook.publish.evidence import evidence_of

FILM = "growth/film/pool-damage"
_CLEANER_FILM = "growth/film/tuned"  # where the book has that arm
# Where each frame falls, as a share of the steps that the rule was trained to grow in.
_MOMENTS = (0.0, 0.12, 0.25, 0.4, 0.6, 1.4)
# Every colour of the flower is at least this far from white, so a full cell stays opaque.
_OPAQUE_AT = 0.68


def _lifted_off_white(frame: np.ndarray) -> bytes:
    """A PNG that looks the same on white, and has no white ground on a dark page."""
    ink = 1 - frame / 255  # [height, width, 3]
    alpha = np.clip(ink.max(axis=-1, keepdims=True) / _OPAQUE_AT, 1e-6, 1)
    pixels = np.concatenate([1 - ink / alpha, alpha], axis=-1)
    png = io.BytesIO()
    Image.fromarray(np.round(255 * pixels).astype(np.uint8)).save(png, "PNG")
    return png.getvalue()


def cover_strip(env: BuildEnvironment) -> str:
    """The strip as HTML; nothing for a book that grows no flower."""
    evidence = evidence_of(env)
    planned = [name for name in (_CLEANER_FILM, FILM) if name in evidence.plan.experiments]
    if not planned:
        return ""
    film = evidence.result(planned[0]).arrays("growing")
    horizon = evidence.profile["growth"]["maxSteps"]
    nearest = [np.abs(film["steps"] - moment * horizon).argmin() for moment in _MOMENTS]
    images = "".join(
        f'<img alt="" src="{data_url(_lifted_off_white(frame), "image/png")}">'
        for frame in film["frames"][nearest]
    )
    t = translator(env.config.language)
    alt = html.escape(t("Six moments in the growth of a picture from one cell."))
    caption = t("One of this book's rules at work, starting from a single cell.")
    return (
        f'<figure class="cover-strip"><div role="img" aria-label="{alt}">{images}</div>'
        f"<figcaption>{html.escape(caption)}</figcaption></figure>"
    )


class Cover(SphinxDirective):
    def run(self) -> list[nodes.Node]:
        return [nodes.raw("", cover_strip(self.env), format="html")]


def setup(app: Sphinx) -> None:
    app.add_directive("cover", Cover)
