"""Old names that moved. Imports, plans, experiments' functions, listings and keys follow them."""

import pkgutil
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

# "module" or "module:name", old to new. Names go with their module unless they have a row.
MOVED: dict[str, str] = {
    # automata
    "ncabook.automata.losses": "ncabook.automata.record",
    "ncabook.automata.training:train": "ncabook.automata.training:Trainer.update",
    "ncabook.growth.arms:PoolArm.draw": "ncabook.growth.task:GrowthTask.disturb",
    "ncabook.growth.arms:PoolArm.keep": "ncabook.growth.task:GrowthTask.keep",
    "ncabook.growth.arms:SeedOnly": "ncabook.growth.task:GrowthTask.fresh",
    "ncabook.growth.experiments.train": "ncabook.growth.experiments.training",
    "ncabook.growth.experiments.tuned": "ncabook.growth.experiments.training",
    "ncabook.growth.rule:GrowthRule.alive": "ncabook.automata.rule:Rule.alive",
    "ncabook.growth.rule:GrowthRule.forward": "ncabook.automata.rule:Rule.forward",
    "ncabook.growth.rule:GrowthRule.perceive": "ncabook.automata.rule:Rule.perceive",
    "ncabook.growth.tuned:TunedArm.loss": "ncabook.growth.task:GrowthTask.loss",
    "ncabook.growth.tuned:falling_rate": "ncabook.automata.schedule:Schedule.rate",
    "ncabook.maze.experiments.further:train": "ncabook.maze.experiments.training:further",
    "ncabook.maze.experiments.train": "ncabook.maze.experiments.training",
    "ncabook.maze.rules:MazeRule.forward": "ncabook.automata.rule:Rule.forward",
    "ncabook.maze.rules:MazeRule.perceive": "ncabook.automata.rule:Rule.perceive",
    # growth
    "ncabook.growth.experiments.evaluate": "ncabook.growth.experiments.evaluation",
    "ncabook.growth.experiments.film": "ncabook.growth.experiments.evaluation",
    "ncabook.growth.experiments.stress": "ncabook.growth.experiments.evaluation",
    "ncabook.growth.experiments.matrix": "ncabook.growth.experiments.summary",
    "ncabook.growth.experiments.ring:summary": "ncabook.growth.experiments.summary:ring",
    "ncabook.growth.experiments.rollouts": "ncabook.growth.rollouts",
    "ncabook.growth.experiments.spread": "ncabook.growth.runs",
    # maze
    "ncabook.maze.plans.train": "ncabook.maze.plans.training",
    "ncabook.maze.plans.protocol": "ncabook.maze.plans.evaluation",
    "ncabook.maze.figures.ladder": "ncabook.maze.figures.inside",
    # publish
}
# The first release required these. A copy of it, whose checks have no controls, no longer does.
NO_LONGER_REQUIRED = ("recovers",)

# Plans that an old profiles.yml cannot name, by the old plan whose experiments they took over.
SPLIT_PLANS = {
    "ncabook.maze.plans.protocol": [
        f"ncabook.maze.plans.{name}" for name in ("summary", "failures")
    ],
    "ncabook.maze.plans.own_solver": [
        f"ncabook.maze.plans.{name}" for name in ("baseline", "findings", "retired")
    ],
}


def current(name: str) -> str:
    """Today's spelling of "module" or "module:name". The longest row that fits decides."""
    starts = (name[:end] for end, letter in enumerate(f"{name}.") if letter in ".:")
    old = max(filter(MOVED.__contains__, starts), key=len, default="")
    return MOVED.get(old, "") + name.removeprefix(old)


class Forwarder(SourceFileLoader):
    """Imports a module that is gone or has lost names, and fetches those from their new homes."""

    @classmethod
    def find_spec(cls, name: str, path: Sequence[str] | None, _: Any = None) -> ModuleSpec | None:
        if not any(f"{old}:".startswith((f"{name}:", f"{name}.")) for old in MOVED):
            return None
        spec = PathFinder.find_spec(name, path) or ModuleSpec(name, None, is_package=True)
        spec.loader = cls(name, spec.origin or "")
        return spec

    def exec_module(self, module: ModuleType) -> None:
        def forward(name: str) -> Any:
            old = f"{self.name}:{name}"
            if name.startswith("__") or current(old) == old:
                raise AttributeError(f"module {self.name!r} has no attribute {name!r}")
            return pkgutil.resolve_name(current(old))

        if self.path:
            super().exec_module(module)
        elif self.name in MOVED and not any(old.startswith(f"{self.name}:") for old in MOVED):
            sys.modules[self.name] = pkgutil.resolve_name(f"{MOVED[self.name]}:")
        vars(module).setdefault("__getattr__", forward)
