import numpy as np
import pytest

from ncabook.growth.experiments.attempts import slanted_cuts
from ncabook.lab.plan import Plan


@pytest.mark.parametrize("grid", [12, 13, 28])
def test_a_slanted_cut_takes_its_corner_the_seed_and_half_the_grid(grid):
    corners = {"top": 0, "bottom": -1, "left": 0, "right": -1}
    cuts = slanted_cuts(grid)
    assert len({cut.tobytes() for cut in cuts.values()}) == 4
    for name, cut in cuts.items():
        y, x = (corners[side] for side in name.split("-"))
        assert (cut[y, x], cut[~y, ~x], cut[grid // 2, grid // 2]) == (True, False, True)
        assert abs(np.count_nonzero(cut) - grid**2 / 2) <= 1.5 * grid


def test_the_attempts_differ_in_the_optimiser_and_the_updates_alone():
    experiments = Plan.load("free").experiments
    for index in range(3):
        first, second = (
            experiments[f"growth/train/{name}/{index}"].settings
            for name in ("first-attempt", "tuned")
        )
        assert {key for key in first if first[key] != second[key]} == {"optimiser", "trainSteps"}
        assert (first["optimiser"], second["optimiser"]) == ("adam", "soap")


def test_without_the_tuned_arm_there_is_nothing_to_compare():
    plan = Plan.load("smoke", overrides={"growth.arms": ["pool"]})
    assert not [name for name in plan.experiments if "attempt" in name]
