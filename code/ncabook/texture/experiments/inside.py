"""The layers of strokes in a picture, beside those in its rule's hidden channels."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import torch

from ncabook.automata.rule import Rule
from ncabook.lab import Output, Result, Runtime
from ncabook.texture.picture import RGB, painted, quarters, read_picture
from ncabook.texture.strokes import LAYERS, split

if TYPE_CHECKING:
    from ncabook.texture.plans import TestRun as Settings

BRIGHTER = 1.5


def layers(settings: Settings, upstream: Mapping[str, Result], runtime: Runtime) -> Output:
    """Two rows of [side, side, 3] pictures: the colour, and then each layer."""
    rule, side = Rule.read(upstream["rule"].path / "weights.safetensors"), settings.grid
    seen = torch.tensor(
        quarters(read_picture(runtime.inputs["picture"], settings.size)[0]).training
    )
    blank = torch.zeros(1, side, side, rule.channels)
    coins: dict[str, Any] = {"fire_rate": settings.fire_rate, "seed": settings.test_seed}
    with torch.no_grad():
        (woven,) = rule.run(blank, settings.grow_steps, backend=runtime.backend, **coins)
    rows = {
        "picture": _row(seen[0], split(seen.mean(dim=-1))[0]),
        "rule": _row(woven[..., :RGB], woven[..., -LAYERS:].movedim(-1, 0)),
    }
    shown = {name: painted(row[:, :side, :side].numpy()) for name, row in rows.items()}
    return Output(arrays={"layers": shown})


def _row(colour: torch.Tensor, strokes: torch.Tensor) -> torch.Tensor:
    return torch.cat([colour[None], BRIGHTER * strokes[..., None].expand(-1, -1, -1, RGB)])
