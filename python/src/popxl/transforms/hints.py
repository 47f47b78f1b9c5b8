"""PopXL's hints for its scheduler. The simulator's overlaps what it can without them."""

from collections.abc import Iterator
from contextlib import contextmanager

from popxl.context import in_sequence, io_tiles
from popxl.graph import Graph


@contextmanager
def merge_exchange() -> Iterator[None]:
    """A block of host transfers that may run together.

    Differs: each transfer stays a step of its own.
    """
    yield


@contextmanager
def io_tile_exchange(verify_overlap: bool = True) -> Iterator[None]:
    """A block of host transfers on the I/O tiles, in any order.

    Differs: `verify_overlap` checks nothing; the profile shows what overlaps.
    """
    with in_sequence(False), io_tiles():
        yield


def decompose_sum(graph: Graph) -> None:
    """Turns sums of many tensors into pairwise adds. Here `autodiff` makes no other kind, so nothing changes."""
