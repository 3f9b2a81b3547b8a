"""A rule as the kernels take it: its weights in one array, and code compiled for its shape."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ncabook.automata.kernels.jit import routine
from ncabook.automata.kernels.layout import Matrix, layout_of
from ncabook.automata.kernels.passes import Backward, Forward
from ncabook.automata.kernels.vectors import LANES, Floats, aligned
from ncabook.automata.spec import Spec
from ncabook.automata.weights import Weights


class Network(NamedTuple):
    channels: int
    features: int
    record_width: int
    terms: NDArray[np.int64]  # [terms, 2]: a filter, and a tap of the 3x3 block that it reads
    forward: int  # the address of its code
    fixed: int  # where the weights have a row with 1 for each input
    weights: Floats  # [1, all]


def pack(spec: Spec, weights: Weights) -> Network:
    network, layout = _untrained(spec), layout_of(spec)
    packed = aligned(1, layout.size)
    packed[:] = network.weights
    for name, which, part in _parts(spec, packed[0]):
        part[...] = weights[name][which].reshape(part.shape)
    for name, layer in zip(spec.layers(), layout.layers, strict=True):
        matrix = weights[f"{name}.weight"]
        if layer.widens:
            _matrix(packed[0], layer.back, *matrix.shape)[:] = matrix
        else:
            _matrix(packed[0], layer.ahead, *matrix.T.shape)[:] = matrix.T
    return Network(*network[:-1], packed)


def unpack(spec: Spec, gradient: Floats) -> dict[str, Floats]:
    """A gradient that is laid out as the weights are, by the weights' names."""
    found = {name: np.empty(shape, np.float32) for name, shape in _shapes(spec).items()}
    for name, which, part in _parts(spec, gradient):
        found[name][which].reshape(part.shape)[...] = part
    return found


@cache
def backward_code(spec: Spec) -> int:
    return _code(Backward, spec)


def _code(kind: Any, spec: Spec) -> int:
    layout = layout_of(spec)
    return routine(f"{kind.__name__} {LANES} {layout}", lambda *given: kind(layout, *given).write())


_shapes = cache(Spec.shapes)


def _matrix(flat: Floats, place: Matrix, rows: int, columns: int) -> Floats:
    return flat[place.start : place.start + rows * place.stride].reshape(rows, -1)[:, :columns]


def _parts(spec: Spec, flat: Floats) -> list[tuple[str, Any, Floats]]:
    """Views of the weights that have gradients, each with its name and its index under it."""
    layout, parts = layout_of(spec), list[tuple[str, Any, Floats]]()
    for each in layout.filters:
        if each.kind == "learned" and each.weights is not None:
            taps = _matrix(flat, Matrix(each.weights, layout.lanes), 9, spec.features)
            parts.append(("learned", len(parts), taps.T))
    for name, layer in zip(spec.layers(), layout.layers, strict=True):
        if layer.widens:
            matrix = _matrix(flat, layer.ahead, layer.inputs, layer.outputs).T
        else:
            matrix = _matrix(flat, layer.back, layer.outputs, layer.inputs)
        parts.append((f"{name}.weight", ..., matrix))
        if layer.bias is not None:
            parts.append((f"{name}.bias", ..., flat[layer.bias : layer.bias + layer.outputs]))
    return parts


@cache
def _untrained(spec: Spec) -> Network:
    """With only the weights that never change."""
    layout, channels, features = layout_of(spec), spec.channels, spec.features
    flat = np.zeros(layout.size, np.float32)
    for stencil, each in zip(spec.filters(), layout.filters, strict=True):
        if each.weights is not None and not isinstance(stencil, str):
            taps = _matrix(flat, Matrix(each.weights, layout.lanes), len(each.taps), features)
            taps[:] = stencil.take(each.taps)[:, None]
    flat[layout.fixed :][channels:features] = 1
    flat[layout.carried :][0 if spec.residual else channels : features] = 1
    if layout.floor is not None:
        flat[layout.floor :][channels : layout.lanes] = -np.inf
    terms = [(place, tap) for place, each in enumerate(layout.filters) for tap in each.taps]
    sizes = channels, features, layout.record_width, np.array(terms, np.int64)
    return Network(*sizes, _code(Forward, spec), layout.fixed, flat[None])
