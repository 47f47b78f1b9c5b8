"""Views such as `slice_`, through which writes reach the tensors that they are views of.

To the engine a view is a value of its own. So a write to one is copied back to its bases, and after a write to
a base the view is taken again. A view that is only read costs nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from popxl.context import current

if TYPE_CHECKING:
    from popxl.tensor import Tensor


@dataclass
class View:
    bases: Sequence[Tensor]
    take: Callable[[Sequence[Tensor]], Tensor]
    store: Callable[[Tensor, Sequence[Tensor]], Sequence[Tensor]]
    """Writes the view's new value to the bases, and gives their aliases."""

    def __post_init__(self) -> None:
        self.writes_seen = self.writes()
        self.place = {"ipu": current.ipu, "tile_set": current.tile_set}

    def writes(self) -> int:
        return sum(base._memory.all_writes() for base in self.bases)

    def upkeep(self) -> AbstractContextManager[None]:
        """A block of the ops that keep it and its bases alike, wherever the program is by then."""
        return current.changed(is_within_op=True, is_sharing=True, **self.place)


class Memory:
    """What a tensor shares with the results of in-place ops on it."""

    def __init__(self) -> None:
        self.view: View | None = None
        self.writes = 0
        self.retaken_as: str | None = None
        self.last_write: str | None = None
        self.last_sharing: str | None = None
        """The last op to take a view of it, or to copy to or from it for one."""

    def all_writes(self) -> int:
        return self.writes + (self.view.writes() if self.view else 0)


def engine_id(tensor: Tensor) -> str:
    """The engine's tensor that has this one's value now."""
    memory, view = tensor._memory, tensor._memory.view
    if view and view.writes_seen != view.writes():
        with view.upkeep():
            memory.retaken_as, view.writes_seen = view.take(view.bases).id, view.writes()
    return memory.retaken_as if memory.retaken_as and memory.retaken_as != tensor._taken_as else tensor.id


def ops_to_follow(operands: Sequence[Tensor]) -> list[str]:
    """PopXL needs no ops to share elements, so ours order themselves, and never make a program ambiguous."""
    ops = [tensor._memory.last_sharing for tensor in operands]
    if current.is_sharing:
        ops += [tensor._memory.last_write for tensor in operands]
    return [op for op in ops if op]


def note_use(operands: Sequence[Tensor], op: str) -> None:
    for tensor in operands if current.is_sharing else ():
        tensor._memory.last_sharing = op


def share_memory(result: Tensor, written: Tensor) -> None:
    result._memory, result._taken_as = written._memory, written._memory.retaken_as


def note_write(tensor: Tensor, op: str) -> None:
    """`tensor` has the value that the op wrote."""
    memory, view = tensor._memory, tensor._memory.view
    memory.writes, memory.last_write = memory.writes + 1, op
    if view:
        with view.upkeep():
            view.bases = view.store(tensor, view.bases)
        view.writes_seen = view.writes()
