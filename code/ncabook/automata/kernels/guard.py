"""The torch rule is the definition. The kernel may stand in only if one step of both agrees."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ncabook.automata.firing import Firing
from ncabook.automata.kernels.fused import fused_rollout
from ncabook.automata.spec import ALPHA, Spec

TOLERANCE = 1e-4
_SCALES = (1e-4, 0.01, 0.3, 1.0, 100.0)  # so that an added floor or clamp shows
_GRID = (len(_SCALES), 9, 11)


def disagreement(rule: Any, by_torch: Callable[..., Tensor]) -> str | None:
    """Why the kernel cannot stand in for this rule, or None if it can."""
    # Where a unit is within rounding of its ReLU's corner, both gradients are right and they
    # differ. That is luck, and does not come three times over.
    with torch.inference_mode(False), torch.enable_grad():
        reason = None
        for seed in range(3):
            twin = copy.deepcopy(rule).cpu().float()
            reason = _compare(twin, by_torch, np.random.default_rng(seed))
            if reason is None or "values" in reason:
                break
        return reason


def _compare(twin: Any, by_torch: Callable[..., Tensor], rng: np.random.Generator) -> str | None:
    # The rule's own weights would not do: an output layer that starts at zero hides every edit.
    for parameter in twin.requires_grad_().parameters():
        parameter.data = _noise(rng, parameter.shape) / parameter.shape[-1] ** 0.5
    state, inputs, mask = _probe(twin.spec, rng)
    firing, pull = Firing.draw(rng, len(state), 0.5), _noise(rng, state.shape)
    pull[1::2, :, ::3] = 0  # cells with no gradient take another way through the kernel
    fixed = [inputs, mask] if mask is not None else [] if inputs is None else [inputs]
    leaves = [each.requires_grad_() for each in (state, inputs) if each is not None]

    def outcome(after: Tensor) -> list[Tensor]:
        wanted = [*leaves, *twin.parameters()]
        return [*after.detach(), *torch.autograd.grad(after, wanted, pull, materialize_grads=True)]

    expected = outcome(by_torch(twin, state, firing, 1, *fixed))
    found = outcome(fused_rollout(twin, state, firing, 1, *fixed))
    for index, (right, ours) in enumerate(zip(expected, found, strict=True)):
        if not (right - ours).abs().max() <= TOLERANCE * right.abs().max():
            kind = "values" if index < len(state) else "gradients"
            return f"one step of it and of the kernel give other {kind}"
    return None


def _noise(rng: np.random.Generator, shape: Any) -> Tensor:
    return torch.tensor(rng.standard_normal(shape), dtype=torch.float32)


def _probe(spec: Spec, rng: np.random.Generator) -> tuple[Tensor, Tensor | None, Tensor | None]:
    cells = _noise(rng, (*_GRID, spec.features)) * torch.tensor(_SCALES)[:, None, None, None]
    state, inputs = cells[..., : spec.channels].clone(), cells[..., spec.channels :].clone()
    chance = torch.from_numpy(rng.random(_GRID))
    if spec.gate == "alive":
        # Mostly dead, with alphas on both sides of the threshold, so that cells are born and die.
        near_threshold = spec.alive_threshold * (1 + 0.2 * _noise(rng, _GRID))
        alpha = torch.where(chance > 0.93, 1, -1) * state[..., ALPHA].abs()
        state[..., ALPHA] = torch.where(chance < 0.12, near_threshold, alpha)
    return state, inputs if spec.inputs else None, chance > 0.3 if spec.gate == "mask" else None
