"""Write vector code with LLVM's builder. Sizes and strides are constants, which makes it fast."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import reduce
from math import ceil
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from ncabook.automata.kernels.vectors import IR_VECTOR, LANES, ir_splat

WORD = 64  # bits
_INDEX, _INT32 = ir.IntType(WORD), ir.IntType(32)


def index(value: Any) -> Any:
    """A Python integer, or one that is known only when the code runs, as the latter."""
    return _INDEX(value) if isinstance(value, int) else value


@dataclass(frozen=True)
class View:
    """A matrix of float32 in the code being written. Its strides count numbers."""

    builder: Any
    pointer: Any
    down: int
    across: int = 1

    @staticmethod
    def of(builder: Any, address: Any, down: int) -> View:
        return View(builder, builder.inttoptr(address, ir.FloatType().as_pointer()), down)

    def at(self, row: Any, column: Any = 0) -> View:
        """The part that starts there."""
        pointer = self.pointer
        for place, stride in ((row, self.down), (column, self.across)):
            pointer = self.builder.gep(pointer, [self.builder.mul(index(place), index(stride))])
        return replace(self, pointer=pointer)

    def part(self, start: int, down: int) -> View:
        """Another matrix, which lies `start` numbers on. With `down` 0, one row repeats."""
        return replace(self.at(0, start), down=down)

    def transposed(self) -> View:
        return replace(self, down=self.across, across=self.down)

    def pinned(self) -> View:
        """With its address in a register. LLVM would add an index at each load, which is slower."""
        kind = ir.FunctionType(self.pointer.type, [self.pointer.type])
        return replace(self, pointer=self.builder.asm(kind, "", "=r,0", [self.pointer], False))

    def load(self, row: Any = 0, column: Any = 0) -> Any:
        return self.builder.load(self._vector(row, column), align=4)

    def store(self, value: Any, row: Any = 0, column: Any = 0) -> None:
        self.builder.store(value, self._vector(row, column), align=4)

    def repeated(self, row: Any, column: Any) -> Any:
        """One number, in every lane."""
        return ir_splat(self.builder, self.builder.load(self.at(row, column).pointer))

    def nonzero_columns(self, rows: int, columns: int) -> Any:
        """A word with a bit for each column: whether any of the rows holds other than 0."""
        builder, numbers, word = self.builder, ir.VectorType(_INT32, LANES), index(0)
        for first in range(0, columns, LANES):
            each = [builder.bitcast(self.load(row, first), numbers) for row in range(rows)]
            sizes = builder.and_(reduce(builder.or_, each), numbers(2**31 - 1))  # -0 is 0 too
            flags = builder.icmp_unsigned("!=", sizes, numbers(None))
            bits = builder.zext(builder.bitcast(flags, ir.IntType(LANES)), _INDEX)
            word = builder.or_(word, builder.shl(bits, index(first)))
        return builder.and_(word, index(2**columns - 1))

    def _vector(self, row: Any, column: Any) -> Any:
        return self.builder.bitcast(self.at(row, column).pointer, IR_VECTOR.as_pointer())


def transposed(builder: Any, vectors: list[Any]) -> list[Any]:
    """Turn a square of numbers over, by the shuffles that x86 does in one instruction."""

    def riffle(rows: list[Any], apart: int, picks: list[int], later: int) -> list[Any]:
        masks = picks, [pick + later for pick in picks]
        kind, found = ir.VectorType(_INT32, LANES), list(rows)
        for first in (row for row in range(LANES) if not row & apart):
            for place, mask in zip((first, first + apart), masks, strict=True):
                found[place] = builder.shuffle_vector(rows[first], rows[first + apart], kind(mask))
        return found

    # First within each four lanes, then the fours themselves.
    within = [four + lane for four in range(0, LANES, 4) for lane in (0, LANES, 1, LANES + 1)]
    fours = [four + lane for four in range(0, 2 * LANES, 8) for lane in range(4)]
    vectors = riffle(riffle(vectors, 2, within, 2), 1, within, 2)
    for apart in (4, 8)[: LANES // 8]:
        vectors = riffle(vectors, apart, fours, 4)
    return vectors


def joined(builder: Any, vectors: list[Any], count: int) -> list[Any]:
    """The first `count` lanes of each, end to end."""
    found = [vectors[0]] * ceil(len(vectors) * count / LANES)
    for place in range(count, len(vectors) * count):
        number = builder.extract_element(vectors[place // count], _INT32(place % count))
        found[place // LANES] = builder.insert_element(
            found[place // LANES], number, _INT32(place % LANES)
        )
    return found


def fetcher(start: View, pace: float) -> Callable[[int], None]:
    """Writes code that asks for memory early: `pace` more numbers for each unit of work done.

    A bad address is harmless.
    """
    builder = start.builder
    cursor = cgutils.alloca_once_value(builder, builder.bitcast(start.pointer, cgutils.voidptr_t))
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
    prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    to_read, second_level, data = _INT32(0), _INT32(2), _INT32(1)

    def fetch(work: int) -> None:
        address = builder.load(cursor)
        builder.call(prefetch, [address, to_read, second_level, data])
        builder.store(builder.gep(address, [index(ceil(4 * pace * work))]), cursor)

    return fetch


@contextmanager
def each_bit(builder: Any, bits: Any) -> Iterator[Any]:
    """A loop over the places of the ones in a word, from the lowest."""
    left, body, after = (
        cgutils.alloca_once_value(builder, bits),
        builder.append_basic_block(),
        builder.append_basic_block(),
    )
    builder.cbranch(builder.icmp_unsigned("!=", bits, index(0)), body, after)
    builder.position_at_end(body)
    now = builder.load(left)
    yield builder.cttz(now, cgutils.true_bit)
    rest = builder.and_(now, builder.sub(now, index(1)))
    builder.store(rest, left)
    _keep_rolled(builder.cbranch(builder.icmp_unsigned("!=", rest, index(0)), body, after))
    builder.position_at_end(after)


@contextmanager
def loop(builder: Any, start: Any, stop: Any, step: int = 1) -> Iterator[Any]:
    """A loop over `range(start, stop, step)`. It is not unrolled, so compiling stays quick."""
    before = builder.basic_block
    body, after = builder.append_basic_block(), builder.append_basic_block()
    goes_on = "<" if step > 0 else ">"
    builder.cbranch(builder.icmp_signed(goes_on, index(start), index(stop)), body, after)
    builder.position_at_end(body)
    counter = builder.phi(_INDEX)
    counter.add_incoming(index(start), before)
    yield counter
    following = builder.add(counter, index(step), flags=["nsw"])
    counter.add_incoming(following, builder.basic_block)
    _keep_rolled(builder.cbranch(builder.icmp_signed(goes_on, following, index(stop)), body, after))
    builder.position_at_end(after)


def _keep_rolled(branch: Any) -> None:
    # LLVM knows a loop's options by their naming themselves first.
    options = ir.MDValue(branch.module, [], name=str(len(branch.module.metadata)))
    options.operands = options, branch.module.add_metadata(["llvm.loop.unroll.disable"])
    branch.set_metadata("llvm.loop", options)
