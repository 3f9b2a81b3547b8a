"""Small matrix products, blocked so that the running sums never leave the registers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils

from ncabook.automata.kernels.emit import WORD, View, each_bit, index, loop, transposed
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
_SUMS, _WIDTHS = (24, (6, 4, 3)) if LANES == 16 else (12, (3, 5, 2))
_SPARSE_ROWS = 8  # in a taller block, too few terms are 0 throughout


@helper
def matrix_of(array: np.ndarray) -> Matrix:
    return types.intp(array.ctypes.data), array.strides[0], 4  # type: ignore[return-value]


@helper
def from_place(matrix: Matrix, row: int, column: int) -> Matrix:
    return matrix[0] + row * matrix[1] + 4 * column, matrix[1], 4


@dataclass
class Product:
    """out = start + left @ right. However it is blocked, each sum takes its terms in order.

    With `rectify` a ReLU follows. With a `gate`, out is 0 wherever that is not positive.
    `fetch` is called in the innermost loop, with the number of multiply-adds in it.
    """

    out: View
    left: View
    right: View
    sizes: tuple[Any, Any, int]  # rows, depth, columns
    fetch: Callable[[int], None]
    start: View | None = None
    rectify: bool = False
    gate: View | None = None
    sparse: bool = False  # `left` comes from a ReLU: leave out terms that are 0 in a whole block

    def write(self) -> None:
        builder, (rows, depth, columns), first_row = self.out.builder, self.sizes, 0
        if self.sparse and depth % LANES == 0 and columns <= LANES * 3 // 4:
            first_row = _end_of_bands(builder, 0, rows, LANES)
            with loop(builder, 0, first_row, LANES) as row:
                self.narrow_block(row)

        vectors = -(-columns // LANES)
        widest = next((each for each in _WIDTHS if vectors % each == 0), 3)
        whole, rest = divmod(vectors, widest)
        if rest == 1 and whole and widest > 2:  # a block one vector wide waits for its loads
            whole, rest = whole - 1, rest + widest
        runs = [(0, whole * widest, widest), (whole * widest, vectors, min(rest, 2))]
        runs = [(begin, stop, width) for begin, stop, width in runs if begin < stop]
        tall = min(_SPARSE_ROWS if self.sparse else 12, _SUMS // max(run[2] for run in runs))
        if isinstance(rows, int):
            end, short = rows - rows % tall, rows % tall
        else:
            end = _end_of_bands(builder, first_row, rows, tall)
            short = SPARE_ROWS if tall > SPARE_ROWS else 0
        for top, bottom, height in [(first_row, end, tall), (end, rows, short)][: 1 + bool(short)]:
            with loop(builder, top, bottom, height) as row:
                for begin, stop, width in runs:
                    with loop(builder, begin * LANES, stop * LANES, width * LANES) as column:
                        self.block(row, height, column, width)

    def block(self, row: Any, height: int, column: Any, width: int) -> None:
        builder, lanes = self.out.builder, range(0, width * LANES, LANES)
        first = self.start and self.start.at(row, column)
        sums = {
            place: cgutils.alloca_once_value(builder, first.load(*place) if first else IR_ZERO)
            for place in product(range(height), lanes)
        }
        for term in self.terms(row, height):
            self.fetch(height * width * (3 if self.sparse else 2) // 2)  # a third are left out
            numbers, factors = self.left.at(row, term), self.right.at(term, column)
            numbers = numbers.pinned() if self.sparse else numbers
            loaded = {across: factors.load(0, across) for across in lanes}
            for down in range(height):
                repeated = numbers.repeated(down, 0)
                for across, factor in loaded.items():
                    _add(builder, sums[down, across], repeated, factor)
        self.finish(row, column, {place: builder.load(total) for place, total in sums.items()})

    def terms(self, row: Any, height: int) -> Iterator[Any]:
        """Each term's number, from inside the loop that repeats it."""
        builder, depth = self.out.builder, self.sizes[1]
        if not self.sparse:
            with loop(builder, 0, depth) as term:
                yield term
            return
        rest = depth % WORD
        for begin, stop, count in ((0, depth - rest, WORD), (depth - rest, depth, rest)):
            if begin < stop:
                with loop(builder, begin, stop, WORD) as first:
                    used = self.left.at(row, first).nonzero_columns(height, count)
                    with each_bit(builder, used) as bit:
                        yield builder.add(first, bit)

    def narrow_block(self, row: Any) -> None:
        """A few columns would leave most lanes idle, so here each lane takes a row."""
        builder, (_, depth, columns), rows = self.out.builder, self.sizes, range(LANES)
        first = self.start and self.start.at(row)
        starts = transposed(builder, [first.load(down) if first else IR_ZERO for down in rows])
        sums = [cgutils.alloca_once_value(builder, each) for each in starts[:columns]]
        with loop(builder, 0, depth, LANES) as term:
            square, factors = self.left.at(row, term).pinned(), self.right.at(term).pinned()
            for step, numbers in enumerate(transposed(builder, [*map(square.load, rows)])):
                self.fetch(columns)
                for across, total in enumerate(sums):
                    _add(builder, total, numbers, factors.repeated(step, across))
        found = transposed(builder, [*map(builder.load, sums), *[IR_ZERO] * (LANES - columns)])
        self.finish(row, 0, {(down, 0): found[down] for down in rows})

    def finish(self, row: Any, column: Any, sums: dict[tuple[int, int], Any]) -> None:
        builder = self.out.builder
        for place, value in sums.items():
            if self.rectify:
                value = ir_maximum(builder, IR_ZERO, value)
            if self.gate:
                value = ir_gate(builder, value, self.gate.at(row, column).load(*place))
            self.out.at(row, column).store(value, *place)


def _add(builder: Any, total: Any, left: Any, right: Any) -> None:
    builder.store(ir_multiply_add(builder, left, right, builder.load(total)), total)


def _end_of_bands(builder: Any, first: Any, rows: Any, height: int) -> Any:
    """Where bands of that height must stop, if they may run into the spare rows."""
    reach = builder.add(rows, index(min(height, SPARE_ROWS) - 1))
    return builder.sub(reach, builder.srem(builder.sub(reach, index(first)), index(height)))
