"""From any kernel into the code that is compiled for one rule's shape."""

from ncabook.automata.kernels.cells import Indices
from ncabook.automata.kernels.jit import call, helper
from ncabook.automata.kernels.matmul import matrix_of
from ncabook.automata.kernels.network import Network
from ncabook.automata.kernels.passes import TILE
from ncabook.automata.kernels.vectors import Matrix

__all__ = ["TILE", "offset", "propose"]


@helper
def propose(
    network: Network,
    state: Matrix,
    stride: int,
    places: Indices,
    count: int,
    records: Matrix,
    keep: bool,
    proposals: Matrix,
) -> None:
    """The next values of the cells at `places`. Unless kept, one tile of records serves."""
    cells = state[0], stride, matrix_of(places)[0], count, records[0], proposals[0]
    call(network.forward, (matrix_of(network.weights)[0], *cells, int(keep), 0))


@helper
def offset(tap: int, stride: int) -> int:
    return (tap // 3 - 1) * stride + tap % 3 - 1
