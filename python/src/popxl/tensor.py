"""Tensors, and the functions that make those that no op does."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias, Union, cast

from numpy.typing import ArrayLike

from popxl import dtypes
from popxl._aliases import Memory, engine_id
from popxl._operators import Operators
from popxl._spec import TensorSpec
from popxl._unsupported import REMOTE_MEMORY, REPLICAS, refuse, stand_in
from popxl._wire import bytes_of, spec_of, to_json
from popxl.context import current, gcg
from popxl.errors import UndefinedValue
from popxl.utils import to_numpy

if TYPE_CHECKING:
    from popxl.graph import Graph
    from popxl.ir import Ir
    from popxl.replica_grouping import ReplicaGrouping

__all__ = ["Constant", "HostScalarTensor", "HostTensor", "Tensor", "TensorByRef", "TensorLike", "TensorSpec"]
__all__ += ["Variable", "constant", "graph_input", "graph_output", "variable"]

HostTensor: TypeAlias = ArrayLike
HostScalarTensor: TypeAlias = ArrayLike
TensorLike: TypeAlias = Union["Tensor", ArrayLike]


class Tensor(Operators):
    """A value in a graph. An Ir has one object for each, so `==` is identity."""

    _graph: Graph
    _id: str
    _dtype: dtypes.dtype
    _shape: tuple[int, ...]
    _is_hidden: bool
    _memory: Memory
    _taken_as: str | None

    def __init__(self) -> None:
        raise RuntimeError("a Tensor cannot be constructed; use variable, constant, graph_input or an op")

    @staticmethod
    def _described(graph: Graph, info: Mapping[str, Any]) -> Tensor:
        self = object.__new__({"variable": Variable, "constant": Constant}.get(info["kind"], Tensor))
        self._graph, self._id, self._is_hidden = graph, info["name"], current.is_within_op
        self._dtype, self._shape = dtypes.dtype.from_name(info["dtype"]), tuple(info["shape"])
        self._memory, self._taken_as = Memory(), None
        return self

    @property
    def id(self) -> str:
        return self._id

    @property
    def name(self) -> str:
        """The id without the graph's."""
        return self._id.removeprefix(f"{self.scope}/") if self.scope else self._id

    @property
    def scope(self) -> str:
        return self._graph.id

    @property
    def ir(self) -> Ir:
        return self._graph.ir

    @property
    def dtype(self) -> dtypes.dtype:
        return self._dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def meta_shape(self) -> tuple[int, ...]:
        """Empty, since no tensor is sharded over replicas."""
        return ()

    @property
    def spec(self) -> TensorSpec:
        return TensorSpec(self._shape, self._dtype)

    @property
    def rank(self) -> int:
        return len(self._shape)

    @property
    def nelms(self) -> int:
        return math.prod(self._shape)

    @property
    def ipu(self) -> int:
        return self._defined_location("IPU")[0]

    @property
    def tile_set(self) -> Literal["compute", "io"]:
        return self._defined_location("tile set")[1]

    def strides(self, shape: Iterable[int] | None = None) -> tuple[int, ...]:
        """In bytes, of a row-major array."""
        sizes = self._shape if shape is None else tuple(shape)
        return tuple(self._dtype.as_numpy().itemsize * math.prod(sizes[axis + 1 :]) for axis in range(len(sizes)))

    def set_mapping(self, mapping: Mapping[str, Any]) -> Tensor:
        """Fixes the tiles of its elements, with a mapping as in a graph file. Not in PopXL."""
        self.ir._engine.set_mapping(self._id, to_json(mapping))
        return self

    def _location(self) -> tuple[int, Literal["compute", "io"]] | None:
        found = json.loads(self.ir._engine.location(self._id))
        return (found[0], found[1]) if found else None

    def _defined_location(self, part: str) -> tuple[int, Literal["compute", "io"]]:
        location = self._location()
        if location is None:
            raise UndefinedValue(f'the {part} of "{self._id}" is undefined until an op uses it')
        return location

    def _ensure_tensor(self, value: TensorLike, dtype: dtypes.dtype | None = None) -> Tensor:
        if isinstance(value, Tensor):
            return value
        data = to_numpy(value, dtype or self._dtype, copy=False)
        if data.size == 0:
            raise ValueError(f"the operand {value!r} has no elements; if that is meant, make it a constant first")
        return constant(data, downcast=False)

    def __len__(self) -> int:
        if not self._shape:
            raise ValueError(f'"{self._id}" is a scalar, which has no length')
        return self._shape[0]

    def __repr__(self) -> str:
        return f"Tensor[{self._id} {self._dtype} {self._shape}]"


class Variable(Tensor):
    """A tensor that keeps its value from one run to the next."""

    retrieval_mode = "one_per_group"

    @property
    def replica_grouping(self) -> ReplicaGrouping:
        return self.ir.replica_grouping()

    @property
    def shape_on_host(self) -> tuple[int, ...]:
        return self._shape

    shape_on_replica = shape_on_host


class Constant(Tensor):
    """A tensor that never changes."""


TensorByRef: TypeAlias = Annotated[Tensor, "TensorByRef"]
"""Marks a parameter of a graph's function, so that the graph's writes to it reach each caller's tensor."""


def _add(kind: str, name: str | None, request: Mapping[str, object], data: tuple[str, Any] | None = None) -> Tensor:
    graph = gcg()
    place = {"graph": graph.id, "scope": current.scope, "name": name or "t", "kind": kind}
    return graph.ir._adopt(json.loads(graph.ir._engine.add_tensor(to_json({**place, **request}), data)))


def _add_values(
    kind: str, data: ArrayLike, dtype: dtypes.dtype | None, name: str | None, downcast: bool, *for_float8: object
) -> Tensor:
    # This refuses float8 by name.
    to_json(dtype and dtypes.dtype.as_dtype(dtype))
    if any(argument is not None for argument in for_float8):
        raise RuntimeError("log2_scale and nan_on_overflow are for float8 alone")
    array = to_numpy(data, dtype, downcast, copy=False)
    return _add(kind, name, json.loads(spec_of(array)), (spec_of(array), bytes_of(array)))


def variable(
    data: ArrayLike,
    dtype: dtypes.dtype | None = None,
    name: str | None = None,
    downcast: bool = True,
    replica_grouping: ReplicaGrouping | None = None,
    retrieval_mode: Literal["one_per_group", "all_replicas"] | None = None,
    log2_scale: int | None = None,
    nan_on_overflow: bool | None = None,
) -> Variable:
    """A tensor of the main graph that keeps its value between runs. With one replica, its grouping changes nothing."""
    if retrieval_mode not in (None, "one_per_group", "all_replicas"):
        raise ValueError(f'retrieval_mode must be "one_per_group" or "all_replicas", found {retrieval_mode!r}')
    return cast(Variable, _add_values("variable", data, dtype, name, downcast, log2_scale, nan_on_overflow))


def constant(
    data: ArrayLike,
    dtype: dtypes.dtype | None = None,
    name: str | None = None,
    downcast: bool = True,
    log2_scale: int | None = None,
    nan_on_overflow: bool | None = None,
) -> Constant:
    """A tensor that never changes, in any graph."""
    return cast(Constant, _add_values("constant", data, dtype, name, downcast, log2_scale, nan_on_overflow))


def graph_input(
    shape: Iterable[int],
    dtype: dtypes.dtype,
    name: str | None = None,
    by_ref: bool = False,
    meta_shape: Iterable[int] | None = None,
) -> Tensor:
    """The next input of the current graph. With `by_ref`, writes to it reach the caller's tensor."""
    if tuple(meta_shape or ()):
        refuse("meta_shape", REPLICAS)
    tensor = _add("input", name, {"shape": shape, "dtype": dtypes.dtype.as_dtype(dtype), "byRef": bool(by_ref)})
    if by_ref:
        tensor._graph._by_ref_inputs.add(tensor)
    return tensor


def graph_output(t: Tensor) -> None:
    """Makes a tensor the next output of the current graph."""
    graph = gcg()
    if t not in graph:
        raise ValueError(f'"{t.id}" is not in the current graph, so it cannot be its output')
    graph.ir._engine.add_output(graph.id, engine_id(t))


remote_variable = stand_in("popxl.remote_variable", REMOTE_MEMORY)
remote_replica_sharded_variable = stand_in("popxl.remote_replica_sharded_variable", REMOTE_MEMORY)
replica_sharded_variable = stand_in("popxl.replica_sharded_variable", REPLICAS)
replica_sharded_buffer = stand_in("popxl.replica_sharded_buffer", REMOTE_MEMORY)
