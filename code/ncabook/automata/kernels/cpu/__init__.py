"""A whole rollout on the CPU as one differentiable operation: its buffers, tape and threads."""

from __future__ import annotations

import os
import weakref
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import numba
import numpy as np
import torch
from torch import Tensor

from ncabook.automata.firing import Firing
from ncabook.automata.kernels import guard
from ncabook.automata.kernels.cpu import steps as kernel
from ncabook.automata.kernels.cpu.cells import seams_of
from ncabook.automata.kernels.cpu.network import Mould, mould_of, unpack
from ncabook.automata.kernels.cpu.passes import TILE
from ncabook.automata.kernels.cpu.threads import Failures, together
from ncabook.automata.kernels.cpu.vectors import (
    CACHE_LINE,
    SPARE_ROWS,
    Floats,
    address_of,
    aligned,
    aligned_zeros,
    whole_vectors,
)
from ncabook.automata.kernels.definition import weights_by_name
from ncabook.automata.spec import Spec
from ncabook.automata.weights import Weights

TURNS = 12  # no turn is shorter than this part of the steps
REEL_BYTES = 2**24  # the tape is taken a reel at a time
SMALL_ROOM = 2**20  # bytes of states; for more, making new buffers is little of the work
_TORCH_THREADS = torch.get_num_threads()
_used_reels: list[Reel] = []  # fresh memory costs a page fault for every few cells
_used_rooms: deque[Room] = deque(maxlen=1)


def thread_count() -> int:
    """NCABOOK_THREADS, or else as many as torch would have used."""
    return max(1, int(os.environ.get("NCABOOK_THREADS", _TORCH_THREADS)))


def name_on(device: torch.device) -> str:
    return "kernel"


def obstacle(spec: Spec, device: torch.device) -> str | None:
    """Why the kernel cannot run such a rule here."""
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return "NUMBA_DISABLE_JIT is set"
    is_right = guard.agrees(lambda one: [rollout(*one[0])], spec, device, rules=1, steps=1)
    return None if is_right else "the kernel and torch give other results on this processor"


def rollout(
    rule: Any,
    state: Tensor,
    firing: Firing,
    steps: int,
    inputs: Tensor | None = None,
    mask: Tensor | None = None,
) -> Tensor:
    leaves = {"state": state, **weights_by_name(rule)}
    leaves |= {} if inputs is None else {"inputs": inputs}
    keep = torch.is_grad_enabled() and any(each.requires_grad for each in leaves.values())
    arrays = {name: each.numpy(force=True) for name, each in leaves.items()}
    run = BatchRun(rule.spec, arrays, state.shape[:3], keep)
    is_open = None if mask is None else mask.bool().numpy()
    final = run.forward(arrays["state"], firing, steps, arrays.get("inputs"), is_open)
    if not keep:
        return torch.from_numpy(final)
    return _Rollout.apply(run, final, list(leaves), *leaves.values())


class _Rollout(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, run: BatchRun, final: Any, names: list[str], *_: Tensor) -> Tensor:
        # Torch frees what is saved once it has been used, and the tape must go with it.
        handle = torch.empty(0)
        handle.run, context.names = run, names  # type: ignore[attr-defined]
        context.save_for_backward(handle)
        return torch.from_numpy(final)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        found = context.saved_tensors[0].run.backward(gradient.numpy(force=True))
        wanted = zip(context.names, context.needs_input_grad[3:], strict=True)
        gradients = [torch.from_numpy(found[name]) if need else None for name, need in wanted]
        return None, None, None, *gradients


def _plain(array: np.ndarray) -> np.ndarray:
    """The kernel is compiled for arrays with no gaps that it could write to. Others are copied."""
    return array if array.flags.carray else np.array(array, order="C")


class Reel(NamedTuple):
    """A piece of the tape. Only the pages that get written take up memory."""

    memory: np.ndarray
    ends: tuple[int, int]  # its first and last address


class Room:
    """The buffers of a rollout that depend only on its sizes. The next may use them again."""

    def __init__(self, mould: Mould, shape: tuple[int, ...], threads: int) -> None:
        self.purpose, (batch, height, width) = (mould, shape, threads), shape
        layout, cells = mould.layout, (height + 2) * (width + 2)
        words = height + 2, -(-(width + 2) // 64)
        self.state = aligned(batch, cells, layout.lanes)
        self.weights = aligned(1, layout.size)
        self.inside, self.solid, self.occupied = np.zeros((3, batch, *words), np.uint64)
        self.seams = seams_of(height, width, mould.spec.edge == "wrap")
        self.everywhere, self.nothing = np.ones(shape, bool), np.empty((*shape, 0), np.float32)
        self.scratches = [
            kernel.Scratch(
                np.zeros((3, *words), np.uint64),
                np.empty((4, cells), np.int64),
                aligned(cells + SPARE_ROWS, layout.lanes),
                aligned(2 * (TILE + SPARE_ROWS), layout.record_width),
                np.zeros(2, np.int64),
            )
            for _ in range(threads)
        ]

    @cached_property
    def totals(self) -> Floats:
        """The weights' gradient, for each sample."""
        return aligned(len(self.state), self.purpose[0].layout.gradient_size)

    @staticmethod
    def take(*purpose: Any) -> Room:
        with suppress(IndexError):
            if (room := _used_rooms.pop()).purpose == purpose:
                return room
        return Room(*purpose)

    def give_back(self, reels: list[Reel]) -> None:
        _used_reels.extend(reels)
        if self.state.nbytes <= SMALL_ROOM:
            _used_rooms.append(self)


class BatchRun:
    """With `keep`, the forward pass writes a record of each cell that fires, for the backward."""

    def __init__(self, spec: Spec, weights: Weights, shape: tuple[int, ...], keep: bool) -> None:
        self.mould, self.threads, self.keep = mould_of(spec), min(thread_count(), shape[0]), keep
        self.room = Room.take(self.mould, shape, self.threads)
        self.network = self.mould.pack(weights, self.room.weights)
        self.reels: list[Reel] = []
        weakref.finalize(self, self.room.give_back, self.reels)

    def forward(
        self,
        state: Floats,
        firing: Firing,
        steps: int,
        inputs: Floats | None,
        mask: np.ndarray | None,
    ) -> Floats:
        spec, room, (batch, _, width, _) = self.mould.spec, self.room, state.shape
        must_live = spec.gate == "alive"
        mask = room.everywhere if mask is None else np.array(mask, order="C")
        inputs = room.nothing if inputs is None else _plain(inputs)
        recorded = steps * self.keep
        self.grids = grids = kernel.Grids(
            state=room.state,
            given=kernel.Plain(_plain(state), inputs, mask),
            found=kernel.Plain(np.empty(state.shape, np.float32), room.nothing, mask),
            stride=width + 2,
            seams=room.seams,
            inside=room.inside,
            must_live=must_live,
            threshold=float(spec.alive_threshold),
            solid=room.solid,
            occupied=room.occupied,
            seeds=firing.seeds,
            first_step=int(firing.first_step),
            fire_threshold=firing.threshold,
            steps=int(steps),
            turn=int(steps if self.threads == 1 else -(-steps // TURNS)),
            done=np.zeros(batch, np.int64),
            blocks=np.empty((batch, recorded, 2), np.int64),
            survivors=np.empty((batch, recorded * must_live, *room.inside.shape[1:]), np.uint64),
            backward=self.mould.backward_code if self.keep else 0,
        )
        self._share(lambda scratch: kernel.forward(self.network, grids, scratch))
        return grids.found.state

    def backward(self, gradient: Floats) -> dict[str, Floats]:
        """The gradients of "state", "inputs" and each weight."""
        given, (_, nothing, mask) = self.grids.given, self.grids.found
        found = kernel.Plain(np.empty_like(given.state), np.empty_like(given.inputs), mask)
        grids = self.grids._replace(
            given=kernel.Plain(_plain(gradient), nothing, mask),
            found=found,
            done=np.zeros(len(gradient), np.int64),
        )
        totals = self.room.totals
        self._share(lambda scratch: kernel.backward(self.network, grids, scratch, totals))
        kernel.add_up(totals)
        of_weights = unpack(self.mould.places, totals[0])
        return of_weights | {"state": found.state, "inputs": found.inputs}

    def _share(self, call: Callable[[kernel.Scratch], int]) -> None:
        free, cells = list(self.room.scratches), self.grids.state.shape[1]
        step_bytes = (cells + SPARE_ROWS) * (4 * self.network.record_width + 8)

        def work(failures: Failures) -> None:
            scratch = free.pop()
            while not failures and (outcome := call(scratch)) != kernel.FINISHED:
                if outcome == kernel.TAPE_IS_FULL:
                    scratch.tape[:] = self._blank_reel(4 * step_bytes)

        if self.keep and not self.reels:
            for each in free:
                each.tape[:] = self._blank_reel(4 * step_bytes)
        together(work, self.threads)

    def _blank_reel(self, least_bytes: int) -> tuple[int, int]:
        try:
            while len((reel := _used_reels.pop()).memory) < least_bytes:
                pass
        except IndexError:
            start = address_of(memory := np.empty(max(REEL_BYTES, least_bytes), np.uint8))
            reel = Reel(memory, (start + -start % CACHE_LINE, start + len(memory)))
        self.reels.append(reel)
        return reel.ends


def bordered(state: np.ndarray, spec: Spec, inputs: np.ndarray | None = None) -> Floats:
    """[..., height + 2, width + 2, whole vectors]: the state, then the inputs, inside zeros."""
    *batch, height, width, _ = state.shape
    values = aligned_zeros(*batch, height + 2, width + 2, whole_vectors(spec.features))
    values[..., 1:-1, 1:-1, : spec.channels] = state
    if inputs is not None:
        values[..., 1:-1, 1:-1, spec.channels : spec.features] = inputs
    return values
