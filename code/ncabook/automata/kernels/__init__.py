"""The door to the fast stand-ins for the torch rule. They are checked against it, and in no key.

Nothing is imported until it is needed: numba and torch each take a while to load.
"""

from collections.abc import Callable
from typing import Any


def stand_in(backend: str) -> Callable[..., Any]:
    """A function that does a rule's rollout, or returns None if it turns out that it cannot."""
    if backend == "cuda-graph":
        from ncabook.automata.kernels.cuda_graphs import graphed_rollout

        return graphed_rollout
    from ncabook.automata.kernels.fused import fused_rollout

    return fused_rollout


def disagreement(rule: Any, by_torch: Callable[..., Any]) -> str | None:
    from ncabook.automata.kernels import guard

    return guard.disagreement(rule, by_torch)


def has_hooks(rule: Any) -> bool:
    return any(map(_is_hooked, rule.modules()))


def _is_hooked(module: Any) -> bool:
    return bool(module._forward_hooks or module._forward_pre_hooks or module._backward_hooks)


def makeup_of(rule: Any) -> list[Any]:
    """What changes when a rule is edited in a live notebook, and not when it is trained."""
    owners = [rule, *type(rule).__mro__[:-2]]  # all but nn.Module and object
    found = [part for owner in owners for part in vars(owner).values() if callable(part)]
    for module in rule.modules():  # once, since this is asked before every rollout
        found += type(module), _is_hooked(module), vars(module).get("spec")
        found += [(name, getattr(each, "shape", 0)) for name, each in module._parameters.items()]
        found += [(id(each), getattr(each, "_version", 0)) for each in module._buffers.values()]
    return found
