"""A graph of an Ir, and its ops as hooks see them."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from popxl.context import current
from popxl.tensor import Constant, Tensor, Variable

if TYPE_CHECKING:
    from popxl.ir import Ir

__all__ = ["Graph", "Op"]

_hook_handles = itertools.count(1)


@dataclass(frozen=True)
class Op:
    """One op of the engine."""

    name: str
    kind: str
    graph: Graph
    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]


class Graph:
    """`with graph:` makes it the one that new tensors and ops go to."""

    _ir: Ir
    _id: str
    _by_ref_inputs: set[Tensor]
    _hooks: dict[int, Callable[[Op], object]]
    _result_names: list[str]
    """What calls name their leading results, in the place of the names of the graph's outputs."""

    def __init__(self) -> None:
        raise TypeError("a Graph cannot be constructed; use ir.main_graph, ir.create_graph or ir.create_empty_graph")

    @staticmethod
    def _of(ir: Ir, graph_id: str) -> Graph:
        self = object.__new__(Graph)
        self._ir, self._id, self._by_ref_inputs, self._hooks, self._result_names = ir, graph_id, set(), {}, []
        return self

    @property
    def id(self) -> str:
        """The main graph's is empty."""
        return self._id

    name = id

    @property
    def ir(self) -> Ir:
        return self._ir

    @property
    def main_graph(self) -> Graph:
        return self._ir.main_graph

    @property
    def inputs(self) -> tuple[Tensor, ...]:
        return self._ir._find_all(self._ir._engine.graph_inputs(self._id))

    @property
    def inputs_by_name(self) -> dict[str, Tensor]:
        return {tensor.name: tensor for tensor in self.inputs}

    @property
    def outputs(self) -> tuple[Tensor, ...]:
        return self._ir._find_all(self._ir._engine.graph_outputs(self._id))

    @property
    def tensors(self) -> tuple[Tensor, ...]:
        """All but the working values of ops that take the engine several."""
        found = self._ir._find_all(self._ir._engine.graph_tensors(self._id))
        return tuple(tensor for tensor in found if not tensor._is_hidden)

    @property
    def variables(self) -> tuple[Variable, ...]:
        return tuple(tensor for tensor in self.tensors if isinstance(tensor, Variable))

    @property
    def constants(self) -> tuple[Constant, ...]:
        return tuple(tensor for tensor in self.tensors if isinstance(tensor, Constant))

    @property
    def called_graphs(self) -> tuple[Graph, ...]:
        return tuple(self._ir._graph(callee) for callee in dict.fromkeys(self._ir._engine.callees(self._id)))

    def get_tensor(self, tensor_id: str) -> Tensor:
        tensor = self._ir._find(tensor_id)
        if tensor not in self:
            raise ValueError(f'"{tensor_id}" is a tensor of another graph')
        return tensor

    def register_op_created_hook(self, fn: Callable[[Op], object]) -> int:
        """Calls `fn` with each op that is added to this graph, and gives a handle for its removal."""
        handle = next(_hook_handles)
        self._hooks[handle] = fn
        return handle

    def remove_op_created_hook(self, handle: int) -> None:
        if self._hooks.pop(handle, None) is None:
            raise ValueError(f"this graph has no hook with the handle {handle}")

    def __contains__(self, value: Tensor) -> bool:
        if not isinstance(value, Tensor):
            raise TypeError(f"expected a Tensor, found {value!r:.80}")
        return value._graph is self

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Graph):
            raise TypeError(f"a Graph can only be compared with another, found {other!r:.80}")
        return self is other

    __hash__ = object.__hash__

    def __enter__(self) -> Graph:
        if current.graphs and current.graphs[-1].ir is not self._ir:
            raise RuntimeError("graphs of two Irs cannot be nested")
        current.graphs.append(self)
        return self

    def __exit__(self, *_exception: object) -> None:
        current.graphs.pop()

    def __repr__(self) -> str:
        return f"Graph[id={self._id} name={self._id}]"
