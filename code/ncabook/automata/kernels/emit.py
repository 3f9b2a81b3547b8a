"""Write vector code with LLVM's builder. Sizes and strides are constants, which makes it fast."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from math import ceil
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from ncabook.automata.kernels.vectors import IR_VECTOR, ir_splat

_INDEX, _WORD = ir.IntType(64), ir.IntType(32)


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

    def load(self, row: Any = 0, column: Any = 0) -> Any:
        return self.builder.load(self._vector(row, column), align=4)

    def store(self, value: Any, row: Any = 0, column: Any = 0) -> None:
        self.builder.store(value, self._vector(row, column), align=4)

    def repeated(self, row: Any, column: Any) -> Any:
        """One number, in every lane."""
        return ir_splat(self.builder, self.builder.load(self.at(row, column).pointer))

    def _vector(self, row: Any, column: Any) -> Any:
        return self.builder.bitcast(self.at(row, column).pointer, IR_VECTOR.as_pointer())


def fetcher(start: View, pace: float) -> Callable[[int], None]:
    """Writes code that asks for memory early: `pace` more numbers for each unit of work done.

    A bad address is harmless.
    """
    builder = start.builder
    cursor = cgutils.alloca_once_value(builder, builder.bitcast(start.pointer, cgutils.voidptr_t))
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _WORD, _WORD, _WORD])
    prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    to_read, second_level, data = _WORD(0), _WORD(2), _WORD(1)

    def fetch(work: int) -> None:
        address = builder.load(cursor)
        builder.call(prefetch, [address, to_read, second_level, data])
        builder.store(builder.gep(address, [index(ceil(4 * pace * work))]), cursor)

    return fetch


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
    back = builder.cbranch(builder.icmp_signed(goes_on, following, index(stop)), body, after)
    # LLVM knows a loop's options by their naming themselves first.
    options = ir.MDValue(builder.module, [], name=str(len(builder.module.metadata)))
    options.operands = options, builder.module.add_metadata(["llvm.loop.unroll.disable"])
    back.set_metadata("llvm.loop", options)
    builder.position_at_end(after)
