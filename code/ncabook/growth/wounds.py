"""The tuned recipe's wounds: large, anywhere on the picture, and never close to a half cut."""

import numpy as np

from ncabook.growth.damage import CUTS, ellipse, half_cut

LEAST_LOST, MOST_LOST = 0.03, 0.8  # shares of the picture's cells
# Half cuts are the held-out test, so a wound that happens to imitate one is drawn again.
HALF_CUT_OVERLAP = 0.85
ATTEMPTS = 100


def overlap(first: np.ndarray, second: np.ndarray) -> float:
    """Cells in both masks, as a share of the cells in either."""
    return int((first & second).sum()) / max(int((first | second).sum()), 1)


class Wounds:
    """Random ellipses on a `body`, the [grid, grid] mask of the picture's cells.

    Half-axes are shares of the body's longer side, so one recipe serves any picture and any
    padding. A share `inverted` of the wounds spare the ellipse and take everything else.
    """

    def __init__(self, body: np.ndarray, half_axes: tuple[float, float], inverted: float) -> None:
        self.body, self.inverted, self.grid = body, inverted, len(body)
        cells = np.argwhere(body)[:, ::-1] / self.grid  # [cells, 2], as (x, y)
        self.corners = cells.min(axis=0), cells.max(axis=0)
        length = float(np.ptp(cells, axis=0).max()) + 1 / self.grid
        self.half_axes = half_axes[0] * length, half_axes[1] * length
        self.cuts = [half_cut(self.grid, side)[body] for side in CUTS]

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        for _ in range(ATTEMPTS):
            x, y = rng.uniform(*self.corners)
            first, second = rng.uniform(*self.half_axes, size=2)
            wound = ellipse(self.grid, (x, y), (first, second), rng.uniform(0, np.pi))
            if rng.random() < self.inverted:
                wound = ~wound
            if self.allows(wound):
                return wound
        return np.zeros_like(self.body)  # a picture of a cell or two cannot lose only a part

    def allows(self, wound: np.ndarray) -> bool:
        lost = wound[self.body]  # [cells]
        held_out = any(overlap(lost, cut) >= HALF_CUT_OVERLAP for cut in self.cuts)
        return bool(LEAST_LOST <= lost.mean() <= MOST_LOST) and not held_out
