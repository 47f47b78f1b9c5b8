"""Views such as `slice_`, through which writes reach the tensors that they are views of.

To the engine a view is a value of its own. So a write to one is copied back to its bases, and after a write to
a base the view is taken again. A view that is only read costs nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from popxl.context import current, in_sequence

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

    def writes(self) -> int:
        return sum(base._memory.all_writes() for base in self.bases)


class Memory:
    """What a tensor shares with the results of in-place ops on it."""

    def __init__(self) -> None:
        self.view: View | None = None
        self.writes = 0
        self.retaken_as: str | None = None

    def all_writes(self) -> int:
        return self.writes + (self.view.writes() if self.view else 0)


def engine_id(tensor: Tensor) -> str:
    """The engine's tensor that has this one's value now."""
    memory, view = tensor._memory, tensor._memory.view
    if view and view.writes_seen != view.writes():
        with current.changed(is_within_op=True):
            memory.retaken_as, view.writes_seen = view.take(view.bases).id, view.writes()
    return memory.retaken_as if memory.retaken_as and memory.retaken_as != tensor._taken_as else tensor.id


def share_memory(result: Tensor, written: Tensor) -> None:
    result._memory, result._taken_as = written._memory, written._memory.retaken_as


def note_write(tensor: Tensor, op: str) -> None:
    """`tensor` has the value that the op wrote."""
    tensor._memory.writes += 1
    view = tensor._memory.view
    if view:
        with in_sequence(), current.changed(is_within_op=True):
            current.add_to_sequence(tensor._graph, [op])
            view.bases = view.store(tensor, view.bases)
        view.writes_seen = view.writes()
