import numpy as np
import pytest
import torch

from ncabook.automata.optimisers import MEMORY, MOMENTUM, WARM_UP, Adam, Soap


def noise(seed, *shape):
    return torch.tensor(np.random.default_rng(seed).standard_normal(shape))


def moved(kind, gradients, warm_up=False):
    weights = torch.zeros_like(gradients[0], requires_grad=True)
    optimiser = kind([weights])
    for update, gradient in enumerate(gradients, start=1):
        weights.grad = gradient
        optimiser.param_groups[0]["lr"] = min(1, update / WARM_UP) if warm_up else 1
        optimiser.step()
    return weights.detach()


def test_on_a_single_weight_it_is_adam_with_a_warm_up():
    gradients = noise(0, 150, 1)
    adam = moved(lambda each: torch.optim.Adam(each, betas=(MOMENTUM, MEMORY)), gradients, True)
    assert moved(Soap, gradients).item() == pytest.approx(adam.item(), rel=1e-9)


def test_turning_the_gradients_turns_the_steps_which_is_not_so_for_adam():
    gradients = noise(1, 60, 4, 4)
    left, right = (torch.linalg.qr(noise(seed, 4, 4)).Q for seed in (2, 3))

    def mismatch(kind):
        expected = left @ moved(kind, gradients) @ right
        return (moved(kind, left @ gradients @ right) - expected).norm() / expected.norm()

    assert mismatch(Soap) < 1e-5
    assert mismatch(torch.optim.Adam) > 0.1


def test_gradients_of_zero_move_nothing():
    assert not moved(Soap, torch.zeros(25, 3, 2)).any()


def test_our_adam_takes_the_very_steps_of_torchs():
    ends = []
    for make in Adam, lambda weights, lr: torch.optim.Adam(weights, lr, fused=True):
        torch.manual_seed(0)
        weights = [torch.randn(5, 3, requires_grad=True), torch.randn(7, requires_grad=True)]
        optimiser = make(weights, lr=0.01)
        for update in range(8):  # the second weight joins late, and then misses an update
            optimiser.param_groups[0]["lr"] = 0.01 / (1 + update)
            weights[0].grad = torch.randn(5, 3)
            weights[1].grad = None if update in (0, 1, 5) else torch.randn(7)
            optimiser.step()
        ends.append(weights)
    assert all(map(torch.equal, *ends))
