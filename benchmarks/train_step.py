"""Time one whole training update: our kernels against torch and CAX on the same model.

    python benchmarks/train_step.py [CASE ...] [--device cuda] [--rounds N] [--json]

Contenders take turns within each round, and each one's median is reported. The learning rate is
zero, so that every round does the same work. CAX comes with the `benchmark` extra.
"""

import argparse
import copy
import importlib.util
import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any
from unittest import mock

import numpy as np
import torch
from peak import peak_flops
from torch import Tensor, nn
from torch_peers import Convolutional, Rollout, Sliced, convolutional_rollout, dense_rollout
from train_cases import FIRE_RATE, NAMES, Case, adam_schedule, part_trained, update

from ncabook.automata import kernels
from ncabook.automata.kernels import cpu
from ncabook.automata.kernels.cpu import thread_count
from ncabook.automata.kernels.cpu.threads import together
from ncabook.automata.optimisers import Adam
from ncabook.automata.rollout import as_array
from ncabook.automata.task import Batch
from ncabook.automata.training import Draw, Training

TURN_SECONDS = 0.5  # a fast contender repeats its update for this long
SEVERAL = 8  # rules at once, on a GPU
OURS, OURS_TOGETHER = "ours", f"ours, {SEVERAL} rules"


def grids_of(batch: Batch) -> tuple[Tensor, ...]:
    return tuple(batch[name] for name in ("state", "inputs", "mask") if name in batch)


class Contender(Training):
    """The book's own update, again and again. A peer changes only how the batch is rolled out."""

    def __init__(self, case: Case, peer: nn.Module | None = None) -> None:
        rule, task = copy.deepcopy(case.rule), copy.copy(case.task)
        super().__init__(rule, task, adam_schedule(2, case.steps, case.steps), "kernel")
        self.elsewhere, self.pool, self.losses, self.rates = self.pool, case.pool, [0.0], [0.0]
        if peer is None:
            return

        def attempt(_: Any, batch: Batch, steps: int, rng: Any) -> tuple[Tensor, Tensor]:
            final, batch["age"] = peer(*grids_of(batch)), batch["age"] + steps
            return final, task.loss(final, batch)

        vars(task)["attempt"] = attempt
        self.weights = {name: each for name, each in peer.named_parameters() if each.requires_grad}
        self.blocks = [[*self.weights.values()]]
        self.optimiser = Adam(self.blocks[0])

    def draw(self, number: int) -> Draw:
        return super().draw(1)

    def adjust(self, loss: float) -> None:
        """End states go to another pool, so that every update draws the same batch."""
        drawn_from, self.pool = self.pool, self.elsewhere
        super().adjust(loss)
        self.pool, self.losses = drawn_from, [0.0]


def contenders(case: Case) -> dict[str, Callable[[], Any]]:
    """Each one's update, once it has shown that it computes the same rule."""
    on_gpu, (state, *fixed) = case.device.type == "cuda", grids_of(case.batch())
    models: dict[str, tuple[Any, Any]] = {
        "torch eager": (Convolutional(case.rule, torch.contiguous_format), convolutional_rollout),
        "channels-last": (Convolutional(case.rule, torch.channels_last), convolutional_rollout),
        "torch rule": (copy.deepcopy(case.rule), dense_rollout),
    }
    if case.rule.spec.inputs:
        models["slices"] = Sliced(case.rule), dense_rollout
    torch.compiler.reset()
    for name, (model, roll) in list(models.items())[1:]:
        compiled = copy.deepcopy(model)
        compiled.compile(dynamic=False)
        models[f"{name}, compiled" + " and graphed" * on_gpu] = compiled, roll

    named: dict[str, Any] = dict(zip(("inputs", "mask"), fixed, strict=False))
    finals = {OURS: as_array(case.rule.run(state, 2, fire_rate=1, backend="kernel", **named))}
    trainings = {OURS: [Contender(case)]}
    if on_gpu:
        trainings[OURS_TOGETHER] = [Contender(case) for _ in range(SEVERAL)]
    for name, (model, roll) in models.items():
        finals[name] = as_array(roll(model, state, 1.0, 2, *fixed))
        peer: Any = Rollout(model, roll, FIRE_RATE, case.steps)
        if name.endswith("graphed"):
            peer = torch.cuda.make_graphed_callables(peer, grids_of(case.batch()))
        trainings[name] = [Contender(case, peer)]
    updates: dict[str, Callable[[], Any]] = {
        name: partial(update, each, case.device) for name, each in trainings.items()
    }
    if not importlib.util.find_spec("cax"):
        print("CAX is not installed, and is left out.", file=sys.stderr)
    else:
        from cax_peer import cax_rollout, cax_update

        finals["CAX"], updates["CAX"] = cax_rollout(case, 2), cax_update(case)
    for name, final in finals.items():
        is_near = np.isclose(final, finals["torch rule"], atol=1e-2 if on_gpu else 1e-4)
        # TF32 may tip a cell over the alive threshold.
        assert is_near.mean() >= (0.999 if on_gpu else 1), f"{name} computes another rule."
    return updates


def seconds_each(work: Callable[[], Any], device: torch.device) -> float:
    times: list[float] = []
    while sum(times) < TURN_SECONDS:
        start = time.perf_counter()
        work()
        torch.get_device_module(device).synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def share_in_kernel(work: Callable[[], Any], updates: int = 20) -> float:
    """Of our update's time on a CPU. The rest is Python and torch, on one thread."""
    inside = 0.0

    def timed(*arguments: Any) -> None:
        nonlocal inside
        start = time.perf_counter()
        together(*arguments)
        inside += time.perf_counter() - start

    with mock.patch.object(cpu, "together", timed):
        start = time.perf_counter()
        for _ in range(updates):
            work()
        return inside / (time.perf_counter() - start)


def measure(case: Case, rounds: int) -> dict[str, Any]:
    work = contenders(case)
    times: dict[str, list[float]] = {name: [] for name in work}
    for _ in range(1 + rounds):  # the first round compiles and warms up
        for name, each in work.items():
            with kernels.training([case.rule], case.device, "kernel" if OURS in name else "torch"):
                times[name].append(seconds_each(each, case.device))
    medians = {name: statistics.median(each[1:]) for name, each in times.items()}
    ours, several = medians.pop(OURS), medians.pop(OURS_TOGETHER, None)
    best_peer = min(medians, key=lambda name: medians[name])
    row = {
        "backend": kernels.choose(case.rule, case.device, "kernel"),
        "ours_ms": round(ours * 1000, 2),
        "best_peer_ms": round(medians[best_peer] * 1000, 1),
        "best_peer": best_peer,
        "speedup": round(medians[best_peer] / ours, 1),
        "peers_ms": {name: round(each * 1000, 1) for name, each in medians.items()},
    }
    if several:
        card = torch.cuda.get_device_name(case.device)
        return row | {"card": card, f"{SEVERAL}_rules_over_one": round(several / ours, 2)}
    peak, useful_rate = peak_flops(thread_count()), case.useful_flops() / ours
    with kernels.training([case.rule], case.device, "kernel"):
        row["share_in_kernel"] = round(share_in_kernel(work[OURS]), 2)
    return row | {
        "share_of_peak": round(useful_rate / peak, 3),
        "useful_gflops": round(useful_rate / 1e9, 1),
        "peak_gflops": round(peak / 1e9, 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(NAMES)}")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    if not set(options.cases) <= set(NAMES) or options.rounds < 1:
        parser.error(f"choose cases from {', '.join(NAMES)}, and at least one round")
    if options.device == "cuda":
        if not torch.cuda.is_available():
            parser.error("torch finds no GPU here")
        torch.set_float32_matmul_precision("high")  # the peers may round to TF32; ours does not
    # JAX must use the same device, and leave some of its memory to torch.
    os.environ.update(JAX_PLATFORMS=options.device, XLA_PYTHON_CLIENT_PREALLOCATE="false")

    found = {}
    for name in options.cases or NAMES:
        case = part_trained(name, torch.device(options.device))
        found[name] = row = measure(case, options.rounds)
        if several := row.get(f"{SEVERAL}_rules_over_one"):
            more = f"on {row['card']}; {SEVERAL} rules take {several} times as long as one"
        else:
            more = f"at {row['share_of_peak']:.0%} of the cores' peak"
        print(
            f"{name}: {row['ours_ms']} ms, {row['speedup']} times as fast as {row['best_peer']} "
            f"({row['best_peer_ms']} ms), {more}",
            file=sys.stderr if options.json else sys.stdout,
        )
    if options.json:
        print(json.dumps(found, indent=1))


if __name__ == "__main__":
    main()
