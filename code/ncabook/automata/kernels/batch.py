"""A batch's rollout on the kernel, from numpy arrays: the buffers, the tape and the threads."""

import weakref
from collections.abc import Callable

import numpy as np

from ncabook.automata.firing import Firing
from ncabook.automata.kernels import steps as kernel
from ncabook.automata.kernels.cells import seams_of
from ncabook.automata.kernels.dense import TILE
from ncabook.automata.kernels.layout import layout_of
from ncabook.automata.kernels.matmul import SPARE_ROWS
from ncabook.automata.kernels.network import backward_code, pack, unpack
from ncabook.automata.kernels.threads import Failures, together
from ncabook.automata.kernels.vectors import (
    CACHE_LINE,
    Floats,
    address_of,
    aligned,
    aligned_zeros,
    whole_vectors,
)
from ncabook.automata.spec import Spec
from ncabook.automata.weights import Weights

TURNS = 6  # no turn is shorter than this part of the steps
REEL_BYTES = 2**24  # the tape is taken a reel at a time
_used_reels: list[np.ndarray] = []  # fresh memory costs a page fault for every few cells


class BatchRun:
    """With `keep`, the forward pass writes a record of each cell that fires, for the backward."""

    def __init__(self, spec: Spec, weights: Weights, threads: int, keep: bool) -> None:
        self.spec, self.network, self.threads, self.keep = spec, pack(spec, weights), threads, keep
        self.reels: list[np.ndarray] = []
        weakref.finalize(self, _used_reels.extend, self.reels)

    def forward(
        self,
        state: Floats,
        firing: Firing,
        steps: int,
        inputs: Floats | None,
        mask: np.ndarray | None,
    ) -> Floats:
        spec, (batch, height, width, _) = self.spec, state.shape
        self.threads, must_live = min(self.threads, batch), spec.gate == "alive"
        nothing = np.empty((batch, height, width, 0), np.float32)
        mask = np.ones(state.shape[:3], bool) if mask is None else mask
        given = state, nothing if inputs is None else inputs, mask
        sets = np.zeros((3, batch, height + 2, -(-(width + 2) // 64)), np.uint64)
        cells, lanes = (height + 2) * (width + 2), whole_vectors(spec.features)
        recorded = steps * self.keep
        self.grids = grids = kernel.Grids(
            state=aligned(batch, cells, lanes),
            given=kernel.Plain(*map(np.ascontiguousarray, given)),
            found=kernel.Plain(
                np.empty(state.shape, np.float32), nothing, np.array(mask, order="C")
            ),
            stride=width + 2,
            seams=seams_of(height, width, spec.edge == "wrap"),
            inside=sets[0],
            must_live=must_live,
            threshold=float(np.float32(spec.alive_threshold)),
            solid=sets[1],
            occupied=sets[2],
            seeds=firing.seeds,
            first_step=int(firing.first_step),
            fire_threshold=firing.threshold,
            steps=int(steps),
            turn=int(steps if self.threads == 1 else -(-steps // TURNS)),
            done=np.zeros(batch, np.int64),
            blocks=np.empty((batch, recorded, 2), np.int64),
            survivors=np.empty((batch, recorded * must_live, *sets.shape[2:]), np.uint64),
            backward=backward_code(spec) if self.keep else 0,
        )
        self.scratches = [
            kernel.Scratch(
                np.zeros((3, *sets.shape[2:]), np.uint64),
                np.empty((4, cells), np.int64),
                aligned(cells + SPARE_ROWS, lanes),
                aligned(2 * (TILE + SPARE_ROWS), self.network.record_width),
                np.zeros(2, np.int64),
            )
            for _ in range(self.threads)
        ]
        self._share(lambda scratch: kernel.forward(self.network, grids, scratch))
        return grids.found.state

    def backward(self, gradient: Floats) -> dict[str, Floats]:
        """The gradients of "state", "inputs" and each weight."""
        given, (_, nothing, mask) = self.grids.given, self.grids.found
        found = kernel.Plain(np.empty_like(given.state), np.empty_like(given.inputs), mask)
        grids = self.grids._replace(
            given=kernel.Plain(np.ascontiguousarray(gradient), nothing, mask),
            found=found,
            done=np.zeros(len(gradient), np.int64),
        )
        totals = aligned(len(gradient), layout_of(self.spec).gradient_size)
        self._share(lambda scratch: kernel.backward(self.network, grids, scratch, totals))
        kernel.add_up(totals)
        return unpack(self.spec, totals[0]) | {"state": found.state, "inputs": found.inputs}

    def _share(self, call: Callable[[kernel.Scratch], int]) -> None:
        free, cells = list(self.scratches), self.grids.state.shape[1]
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
        """Its first and last address. Only the pages that get written take up memory."""
        while True:
            try:
                reel = _used_reels.pop()
            except IndexError:
                reel = np.empty(max(REEL_BYTES, least_bytes), np.uint8)
            if len(reel) >= least_bytes:
                self.reels.append(reel)
                start = address_of(reel)
                return start + -start % CACHE_LINE, start + len(reel)


def bordered(state: np.ndarray, spec: Spec, inputs: np.ndarray | None = None) -> Floats:
    """[..., height + 2, width + 2, whole vectors]: the state, then the inputs, inside zeros."""
    *batch, height, width, _ = state.shape
    values = aligned_zeros(*batch, height + 2, width + 2, whole_vectors(spec.features))
    values[..., 1:-1, 1:-1, : spec.channels] = state
    if inputs is not None:
        values[..., 1:-1, 1:-1, spec.channels : spec.features] = inputs
    return values
