"""A rule as the kernels take it: its weights in one array, and code compiled for its shape."""

import math
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from ncabook.automata.kernels.cpu.cells import Indices
from ncabook.automata.kernels.cpu.layout import Layout, Matrix, layout_of
from ncabook.automata.kernels.cpu.passes import Backward, Forward
from ncabook.automata.kernels.cpu.vectors import LANES, Floats, aligned, matrix_of
from ncabook.automata.kernels.cpu.vectors import Matrix as Rows
from ncabook.automata.kernels.jit import call, helper, routine
from ncabook.automata.spec import Spec
from ncabook.automata.weights import Weights


class Network(NamedTuple):
    channels: int
    features: int
    record_width: int
    terms: Indices  # [terms, 2]: a filter, and a tap of the 3x3 block that it reads
    forward: int  # the address of its code
    fixed: int  # where the weights have a row with 1 for each input
    weights: Floats  # [1, all]


class Places(NamedTuple):
    """How a rule's weights, joined end to end, map to the packed ones."""

    parts: dict[str, tuple[slice, tuple[int, ...]]]  # each one's share of the joined, and shape
    sources: Indices  # of each packed number: among the joined, or else the constants after them
    gradients: Indices  # of each of the joined, in a gradient


@helper
def propose(
    network: Network,
    state: Rows,
    stride: int,
    places: Indices,
    count: int,
    records: Rows,
    keep: bool,
    proposals: Rows,
) -> None:
    """The next values of the cells at `places`. Unless kept, one tile of records serves."""
    cells = state[0], stride, matrix_of(places)[0], count, records[0], proposals[0]
    call(network.forward, (matrix_of(network.weights)[0], *cells, int(keep), 0))


@helper
def offset(tap: int, stride: int) -> int:
    return (tap // 3 - 1) * stride + tap % 3 - 1


class Mould:
    """What a rule's shape decides. It is kept together, since a spec is slow to look up."""

    def __init__(self, spec: Spec) -> None:
        self.spec, self.layout = spec, layout_of(spec)
        self.places = _places(spec, self.layout)
        self.untrained = _untrained(spec, self.layout)

    @cached_property
    def backward_code(self) -> int:
        return _code(Backward, self.layout)

    def pack(self, weights: Weights, into: Floats) -> Network:
        network, places = self.untrained, self.places
        joined = np.concatenate([*map(weights.get, places.parts), network.weights], axis=None)
        joined.astype(np.float32, copy=False).take(places.sources, out=into[0], mode="clip")
        return Network(*network[:-1], into)


mould_of = cache(Mould)


def pack(spec: Spec, weights: Weights) -> Network:
    mould = mould_of(spec)
    return mould.pack(weights, aligned(1, mould.layout.size))


def unpack(places: Places, gradient: Floats) -> dict[str, Floats]:
    """A gradient that is laid out as the weights are, by the weights' names."""
    joined = gradient.take(places.gradients)
    return {name: joined[part].reshape(shape) for name, (part, shape) in places.parts.items()}


def _code(kind: Any, layout: Layout) -> int:
    return routine(f"{kind.__name__} {LANES} {layout}", lambda *given: kind(layout, *given).write())


def _put(flat: np.ndarray, place: Matrix, values: np.ndarray) -> None:
    rows, columns = values.shape
    flat[place.start :][: rows * place.stride].reshape(rows, -1)[:, :columns] = values


def _places(spec: Spec, layout: Layout) -> Places:
    parts, numbers, count = {}, {}, 0
    for name, shape in spec.shapes().items():
        start, count = count, count + math.prod(shape)
        parts[name], numbers[name] = (
            (slice(start, count), shape),
            np.arange(start, count).reshape(shape),
        )

    sources = np.arange(count, count + layout.size)
    learned = [
        each.weights
        for each in layout.filters
        if each.kind == "learned" and each.weights is not None
    ]
    for first, taps in zip(learned, numbers.get("learned", ()), strict=True):
        _put(sources, Matrix(first, layout.lanes), taps.reshape(-1, 9).T)
    for name, layer in zip(spec.layers(), layout.layers, strict=True):
        _put(sources, layer.ahead, numbers[f"{name}.weight"].T)
        _put(sources, layer.back, numbers[f"{name}.weight"])
        if layer.bias is not None:
            _put(sources, Matrix(layer.bias, layer.outputs), numbers[f"{name}.bias"][None])
    # A matrix is packed twice, and its gradient lies where it first comes.
    return Places(parts, sources, np.unique(sources, return_index=True)[1][:count])


def _untrained(spec: Spec, layout: Layout) -> Network:
    """With only the weights that never change."""
    channels, features = spec.channels, spec.features
    flat = np.zeros(layout.size, np.float32)
    for stencil, each in zip(spec.filters(), layout.filters, strict=True):
        if each.weights is not None and not isinstance(stencil, str):
            taps = stencil.take(each.taps)[:, None].repeat(features, axis=1)
            _put(flat, Matrix(each.weights, layout.lanes), taps)
    flat[layout.fixed :][channels:features] = 1
    flat[layout.carried :][0 if spec.residual else channels : features] = 1
    if layout.floor is not None:
        flat[layout.floor :][channels : layout.lanes] = -np.inf
    terms = [(place, tap) for place, each in enumerate(layout.filters) for tap in each.taps]
    sizes = channels, features, layout.record_width, np.array(terms, np.int64)
    return Network(*sizes, _code(Forward, layout), layout.fixed, flat[None])
