"""The tuned recipe against its first attempt, on the straight cuts and on slanted ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ncabook.growth.damage import CUTS, half_cut
from ncabook.growth.experiments.rollouts import Rollouts
from ncabook.growth.experiments.spread import runs, spread
from ncabook.growth.target import flower
from ncabook.lab import Output, Result, Runtime


def slanted_cuts(grid: int) -> dict[str, np.ndarray]:
    """The halves on either side of each diagonal, by the corner that they take.

    A diagonal itself is lost, and with it the cell where the seed was.
    """
    y, x = np.indices((grid, grid))
    return {
        "top-left": x + y <= 2 * (grid // 2),
        "top-right": x >= y,
        "bottom-left": x <= y,
        "bottom-right": x + y >= 2 * (grid // 2),
    }


def attempts(
    settings: Mapping[str, Any], upstream: Mapping[str, Result], runtime: Runtime
) -> Output:
    grid = settings["grid"]
    target = flower(grid)
    kinds = {
        "straight": {side: half_cut(grid, side) for side in CUTS},
        "slanted": slanted_cuts(grid),
    }
    rows = []
    for arm, seed, trained in runs(upstream, "train"):
        grown = Rollouts.plant(trained, settings, runtime).run(settings["growSteps"])
        for kind, cuts in kinds.items():
            for side, cut in cuts.items():
                score = grown.wounded(cut).run(settings["healSteps"]).score(target)
                rows.append({"arm": arm, "seed": seed, "kind": kind, "side": side, **score})
    table = pd.DataFrame(rows).round(5)

    worst = table.pivot_table("match", ["arm", "seed"], "kind", aggfunc="min")
    metrics = spread(worst)
    checks = {
        "first-attempt-heals": metrics["first.straight"],
        "tuned-heals-slanted": metrics["second.slanted"],
        "second-attempt-gains": metrics["second.slanted"] - metrics["first.slanted"],
    }
    tables = {"cuts": table, "seeds": worst.reset_index()}
    return Output(metrics=metrics, tables=tables, checks=checks)
