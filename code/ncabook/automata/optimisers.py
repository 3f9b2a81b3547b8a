"""Adam, and SOAP (Vyas and others, 2024): Adam on axes that are turned to suit the gradients."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import torch
from torch import Tensor

MOMENTUM, MEMORY = 0.9, 0.99  # SOAP's two betas
TURN_EVERY = 10  # updates; finding the axes costs more than all the rest
FIRST_TURNS = 20  # until this update the axes change too fast to be kept
WARM_UP = 100  # updates, while the axes rest on few gradients
_KEPT = "step", "exp_avg", "exp_avg_sq"  # by torch's Adam
_OPTIONS = "lr", "eps", "weight_decay", "amsgrad", "maximize"


class Adam(torch.optim.Adam):
    """Torch's fused Adam, without the checks that take a small rule longer than the step does."""

    def __init__(self, parameters: Iterable[Tensor], lr: float = 1e-3) -> None:
        super().__init__(parameters, lr, fused=True)

    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        weights = [each for each in group["params"] if each.grad is not None]
        kept = [self.state[each] for each in weights]
        if closure or not (kept and all(kept)):  # torch sets up what is kept
            return super().step(closure)
        counts, means, squares = ([each[name] for each in kept] for name in _KEPT)
        torch._foreach_add_(counts, 1)
        options = {name: group[name] for name in _OPTIONS}
        options["beta1"], options["beta2"] = group["betas"]
        values, gradients = [each.detach() for each in weights], [each.grad for each in weights]
        torch._fused_adam_(values, gradients, means, squares, [], counts, **options)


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
                    direction = _direction(gradient, self.state[parameter]).view(parameter.shape)
                    warmth = min(1, self.state[parameter]["updates"] / WARM_UP)
                    parameter.detach().sub_(direction, alpha=group["lr"] * warmth)
        return loss


OPTIMISERS: dict[Any, Any] = {"adam": partial(Adam, lr=0.003), "soap": partial(Soap, lr=0.003)}


def _direction(gradient: Tensor, kept: dict[str, Any]) -> Tensor:
    """Which way to step. `kept` holds running means, from one update to the next."""
    if not kept:
        rows, columns = (gradient.new_zeros(side, side) for side in gradient.shape)
        mean, square = gradient.new_zeros(gradient.shape), gradient.new_zeros(gradient.shape)
        kept.update(updates=0, rows=rows, columns=columns, mean=mean, square=square)
    update = kept["updates"] = kept["updates"] + 1
    kept["rows"].addmm_(gradient, gradient.T, beta=MEMORY, alpha=1 - MEMORY)
    kept["columns"].addmm_(gradient.T, gradient, beta=MEMORY, alpha=1 - MEMORY)
    if update < FIRST_TURNS or update % TURN_EVERY == 0:
        kept["left"], kept["right"] = _axes(kept["rows"]), _axes(kept["columns"])

    # These weights give means that do not lean towards their start at 0.
    of_mean, of_square = ((1 - beta) / (1 - beta**update) for beta in (MOMENTUM, MEMORY))
    left, right = kept["left"], kept["right"]
    mean = left.T @ kept["mean"].lerp_(gradient, of_mean) @ right
    size = kept["square"].lerp_((left.T @ gradient @ right).square_(), of_square).sqrt()
    return left @ mean.div_(size.add_(1e-8)) @ right.T


def _axes(spread: Tensor) -> Tensor:
    """Found on the CPU, since Apple's GPUs have no float64."""
    # A run that has blown up is stopped by its loss, with a better message than eigh's.
    axes = torch.linalg.eigh(spread.cpu().nan_to_num().double()).eigenvectors
    # Contiguous, as a checkpoint returns it, for the same sums.
    return axes.to(spread.dtype).contiguous().to(spread.device)
