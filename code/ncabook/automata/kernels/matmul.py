"""Small matrix products, blocked so that the running sums never leave the registers."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils

from ncabook.automata.kernels.emit import View, index, loop
from ncabook.automata.kernels.jit import helper
from ncabook.automata.kernels.vectors import (
    IR_ZERO,
    LANES,
    Matrix,
    ir_gate,
    ir_maximum,
    ir_multiply_add,
)

SPARE_ROWS = 4  # past the last of a matrix whose rows are cells: they are computed four at a time
# A block's sums, its factors and one broadcast fill the registers: 32 with AVX-512, else 16.
_SUMS, _WIDE = (24, 3) if LANES == 16 else (12, 2)


@helper
def matrix_of(array: np.ndarray) -> Matrix:
    return types.intp(array.ctypes.data), array.strides[0], 4  # type: ignore[return-value]


@helper
def from_place(matrix: Matrix, row: int, column: int) -> Matrix:
    return matrix[0] + row * matrix[1] + 4 * column, matrix[1], 4


def product(
    out: View,
    left: View,
    right: View,
    sizes: tuple[Any, Any, int],
    fetch: Callable[[int], None],
    start: View | None = None,
    rectify: bool = False,
    gate: View | None = None,
) -> None:
    """Write the code of out = start + left @ right. `sizes` is (rows, depth, columns).

    With `rectify` a ReLU follows. With a `gate`, out is 0 wherever that is not positive.
    `fetch` is called in the innermost loop, with the number of multiply-adds in it.
    """
    builder, (rows, depth, columns) = out.builder, sizes
    vectors = -(-columns // LANES)
    whole, rest = divmod(vectors, _WIDE)
    if rest == 1 and whole and _WIDE > 2:  # a block one vector wide waits for its loads
        whole, rest = whole - 1, rest + _WIDE
    runs = [(0, whole * _WIDE, _WIDE), (whole * _WIDE, vectors, min(rest, 2))]
    runs = [(begin, end, width) for begin, end, width in runs if begin < end]

    def block(row: Any, height: int, vector: Any, width: int) -> None:
        column = builder.mul(vector, index(LANES))
        places = [(down, across * LANES) for down in range(height) for across in range(width)]
        first = start and start.at(row, column)
        sums = {
            place: cgutils.alloca_once_value(builder, first.load(*place) if first else IR_ZERO)
            for place in places
        }
        with loop(builder, 0, depth) as term:
            fetch(height * width)
            numbers, factors = left.at(row, term), right.at(term, column)
            loaded = {across: factors.load(0, across) for _, across in places[:width]}
            for down in range(height):
                repeated = numbers.repeated(down, 0)
                for across, factor in loaded.items():
                    total = sums[down, across]
                    added = ir_multiply_add(builder, repeated, factor, builder.load(total))
                    builder.store(added, total)
        for place, total in sums.items():
            value = builder.load(total)
            if rectify:
                value = ir_maximum(builder, IR_ZERO, value)
            if gate:
                value = ir_gate(builder, value, gate.at(row, column).load(*place))
            out.at(row, column).store(value, *place)

    for row, height in _bands(builder, rows, max(width for _, _, width in runs)):
        for begin, end, width in runs:
            with loop(builder, begin, end, width) as vector:
                block(row, height, vector, width)


def _bands(builder: Any, rows: Any, width: int) -> Iterator[tuple[Any, int]]:
    """The first row and the height of blocks, each from inside the loop that repeats it."""
    tall = min(12, _SUMS // width)
    if isinstance(rows, int):
        end, short = rows - rows % tall, rows % tall
    else:
        reach, short = builder.add(rows, index(SPARE_ROWS - 1)), SPARE_ROWS
        end = builder.sub(reach, builder.srem(reach, index(tall)))
    for first, last, height in [(0, end, tall), (end, rows, short)][: 1 + bool(short)]:
        with loop(builder, first, last, height) as row:
            yield row, height
