"""A whole program: the main graph, its subgraphs and its streams."""

from __future__ import annotations

import itertools
import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from popxl._dot import to_dot
from popxl._engine import EngineIr
from popxl._tracing import trace
from popxl._unsupported import REPLICAS, refuse
from popxl._wire import to_json, write_whole
from popxl.graph import Graph
from popxl.replica_grouping import ReplicaGrouping
from popxl.streams import DeviceToHostStream, HostToDeviceStream, Stream
from popxl.tensor import Tensor

__all__ = ["Ir"]

_ids = itertools.count()


class Ir:
    """Ops are checked as they are added. A Session compiles the program as it then is."""

    def __init__(self, replication: int | str = 1) -> None:
        self.id = next(_ids)
        self._engine = EngineIr()
        self._graphs: dict[str, Graph] = {}
        self._tensors: dict[str, Tensor] = {}
        self._streams: dict[str, Stream] = {}
        self._printers: dict[str, Callable[[NDArray[Any]], None]] = {}
        """By the stream that `print_tensor` sends its values through."""
        self._gradient_prints: dict[str, Callable[[Tensor], object]] = {}
        """By the op whose gradient is to be printed."""
        self._host_transfers = 1
        self._has_session = False
        self._check_one_replica(replication)

    @property
    def main_graph(self) -> Graph:
        return self._graph("")

    @property
    def num_host_transfers(self) -> int:
        """The slices that the host's array has for each stream. It makes no loop."""
        return self._host_transfers

    @num_host_transfers.setter
    def num_host_transfers(self, count: int) -> None:
        self._engine.set_host_transfers(to_json(count))
        self._host_transfers = int(count)

    @property
    def replication_factor(self) -> int:
        return 1

    @replication_factor.setter
    def replication_factor(self, replicas: int) -> None:
        if self._has_session:
            raise RuntimeError("the replication factor cannot change once the Ir has a Session")
        self._check_one_replica(replicas)

    @property
    def instance_replication_factor(self) -> int:
        return 1

    def create_graph(self, fn: Callable[..., Any], *args: Any, **kwargs: Any) -> Graph:
        """Runs a function or a Module once. Its tensor and spec arguments become inputs, and its results outputs."""
        return trace(self, fn, args, kwargs)

    def create_empty_graph(self, name: str | None = None) -> Graph:
        return self._graph(self._engine.add_graph(name or "graph"))

    def get_all_h2d_streams(self) -> set[HostToDeviceStream]:
        """Those that some op loads."""
        return {stream for stream in self._used_streams() if isinstance(stream, HostToDeviceStream)}

    def get_all_d2h_streams(self) -> set[DeviceToHostStream]:
        """Those that some op stores."""
        return {stream for stream in self._used_streams() if isinstance(stream, DeviceToHostStream)}

    def replica_grouping(self, stride: int = 1, group_size: int | None = None) -> ReplicaGrouping:
        if (stride, group_size or 1) != (1, 1):
            raise ValueError(f"one replica has no groups of stride {stride} and size {group_size}")
        return ReplicaGrouping()

    def replica_grouping_from_assignments(self, assignment: Sequence[int]) -> ReplicaGrouping:
        if list(assignment) != [0]:
            raise ValueError(f"the assignment of one replica is [0], found {assignment}")
        return ReplicaGrouping()

    def dot_checkpoint(self, check: str, save_dir: str | os.PathLike[str] | None = None) -> None:
        """Writes the graphs for Graphviz, as `<check>.dot`."""
        folder = Path(save_dir or ".")
        folder.mkdir(parents=True, exist_ok=True)
        write_whole(folder / f"{check}.dot", to_dot(self._engine.text()))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a graph file, which the playground and the CLI open. Not in PopXL."""
        write_whole(path, self._engine.text())

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Ir):
            raise TypeError(f"an Ir can only be compared with another, found {other!r:.80}")
        return self is other

    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return f"Ir[id={self.id}]"

    @staticmethod
    def _check_one_replica(replicas: int | str) -> None:
        if replicas != 1:
            refuse(f"a replication factor of {replicas!r}", REPLICAS)

    def _used_streams(self) -> list[Stream]:
        names = itertools.chain(*self._engine.host_arrays())
        return [self._streams[name] for name in names if name in self._streams and name not in self._printers]

    def _graph(self, graph_id: str) -> Graph:
        if graph_id not in self._graphs:
            self._graphs[graph_id] = Graph._of(self, graph_id)
        return self._graphs[graph_id]

    def _adopt(self, info: Mapping[str, Any]) -> Tensor:
        tensor = self._tensors[info["name"]] = Tensor._described(self._graph(info.get("graph", "")), info)
        return tensor

    def _find(self, tensor_id: str) -> Tensor:
        if tensor_id not in self._tensors:
            self._adopt(json.loads(self._engine.tensor(tensor_id)))
        return self._tensors[tensor_id]

    def _find_all(self, tensor_ids: Iterable[str]) -> tuple[Tensor, ...]:
        return tuple(self._find(tensor_id) for tensor_id in tensor_ids)
