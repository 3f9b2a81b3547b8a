"""SOAP (Vyas and others, 2024): Adam, on axes that are turned to suit the gradients."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM, MEMORY = 0.9, 0.99  # Adam's two betas
TURN_EVERY = 10  # updates; finding the axes costs more than all the rest
FIRST_TURNS = 20  # until this update the axes change too fast to be kept
WARM_UP = 100  # updates, while the axes rest on few gradients


class Soap(torch.optim.Optimizer):
    """Adam sizes each weight's step alone, which is slow when weights only matter together.

    A matrix's gradients show which mixtures of its rows, and of its columns, move together.
    This takes Adam's step along those mixtures. A bias counts as a matrix of one column.
    """

    def __init__(self, parameters: Iterable[Tensor], lr: float = 1e-3) -> None:
        super().__init__(parameters, {"lr": lr})

    def step(self, closure: Any = None) -> Any:
        loss = closure() if closure else None
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is not None:
                    gradient = parameter.grad.reshape(len(parameter), -1)  # [rows, columns]
                    direction = _direction(gradient, self.state[parameter])
                    parameter.detach().sub_(group["lr"] * direction.reshape(parameter.shape))
        return loss


def _direction(gradient: Tensor, kept: dict[str, Tensor]) -> Tensor:
    """Which way to step. All that is `kept` between updates is tensors, for the checkpoints."""

    def average(name: str, value: Tensor, memory: float) -> Tensor:
        kept[name] = memory * kept.get(name, 0) + (1 - memory) * value
        return kept[name] / (1 - memory**update)  # or it would lean towards its start at 0

    kept["step"] = kept.get("step", torch.tensor(0)) + 1
    update = int(kept["step"])
    rows = average("rows", gradient @ gradient.T, MEMORY)  # [rows, rows]
    columns = average("columns", gradient.T @ gradient, MEMORY)  # [columns, columns]
    if update < FIRST_TURNS or update % TURN_EVERY == 0:
        kept["left"], kept["right"] = _axes(rows), _axes(columns)

    left, right = kept["left"], kept["right"]
    mean = left.T @ average("mean", gradient, MOMENTUM) @ right
    size = average("square", (left.T @ gradient @ right).square(), MEMORY).sqrt()
    return min(1, update / WARM_UP) * left @ (mean / (size + 1e-8)) @ right.T


def _axes(spread: Tensor) -> Tensor:
    # A run that has blown up is stopped by its loss, with a better message than eigh's.
    axes = torch.linalg.eigh(spread.nan_to_num().double()).eigenvectors
    return axes.to(spread.dtype).contiguous()  # as a checkpoint returns it, for the same sums
