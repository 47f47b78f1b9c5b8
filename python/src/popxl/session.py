"""Compiling a program, and running it on the simulator."""

from __future__ import annotations

import json
import numbers
import os
import threading
import time
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from popxl import dtypes
from popxl._engine import EngineSession
from popxl._notebook import to_html
from popxl._transfers import as_page_data, check_streams, input_array, used_part, whole_shape
from popxl._wire import bytes_of, from_bytes, spec_of, to_json, write_whole
from popxl.ir import Ir
from popxl.streams import DeviceToHostStream, HostToDeviceStream
from popxl.tensor import Constant, Tensor, Variable
from popxl.utils import to_numpy

__all__ = ["Session"]

_DEVICES = ("cpu", "ipu_model", "ipu_hw")
_MOST_STEPS_AT_ONCE = 256
_SECONDS_AT_ONCE = 0.1
"""Python hears Ctrl-C only between calls to the engine, so a run is cut into calls of about this length."""

_Stored = TypeVar("_Stored", bound=Variable | Constant)


class Session:
    """A program compiled for a machine. `with session:` attaches to it, and leaving fetches the variables.

    Every device is the simulator. The keyword options are not in PopXL: they are those of the JavaScript API.
    """

    def __init__(
        self,
        ir: Ir,
        device_desc: Literal["cpu", "ipu_model", "ipu_hw"] = "cpu",
        weights_to_host_on_exit: bool = True,
        *,
        target: str | Mapping[str, Any] | None = None,
        tiles: int | None = None,
        ipus: int | None = None,
        numerics: Literal["accurate", "popart"] | None = None,
        partials: dtypes.dtype | None = None,
        overflow: Literal["infinity", "saturate", "nan"] | None = None,
        stochastic_rounding: bool | None = None,
        rounding_seed: int | None = None,
        available_memory_proportion: float | None = None,
        plans: Mapping[str, Mapping[str, Any]] | None = None,
        allow_out_of_memory: bool | None = None,
    ) -> None:
        if not isinstance(ir, Ir):
            raise TypeError(f"a Session takes an Ir, found {ir!r:.80}")
        if device_desc not in _DEVICES:
            raise ValueError(f"device_desc must be one of {_DEVICES}, found {device_desc!r}")
        options = {
            "target": target,
            "tiles": tiles,
            "ipus": ipus,
            "numerics": numerics,
            "partials": partials,
            "overflow": overflow,
            "stochasticRounding": stochastic_rounding,
            "roundingSeed": rounding_seed,
            "availableMemoryProportion": available_memory_proportion,
            "plans": plans,
            "allowOutOfMemory": allow_out_of_memory,
        }
        self._options = to_json({name: value for name, value in options.items() if value is not None})
        self._ir, self._transfers = ir, ir.num_host_transfers
        inputs, outputs = ir._engine.host_arrays()
        for name in (*inputs, *outputs):
            if name not in ir._streams:
                raise ValueError(f'"{name}" is an input or output of the main graph, which must use streams instead')
        self._inputs = [cast(HostToDeviceStream, ir._streams[name]) for name in inputs]
        self._outputs = [cast(DeviceToHostStream, ir._streams[name]) for name in outputs]
        self._printers = {number: ir._printers[name] for number, name in enumerate(outputs) if name in ir._printers}
        self._engine = EngineSession(ir._engine, self._options, list(self._printers))
        ir._has_session = True
        self._fetches_on_exit = weights_to_host_on_exit
        self._depth = 0
        self._tiles_are_ahead = False
        """Whether a run may have changed the variables since the host's values were last equal to them."""
        self._steps_at_once = 16
        self._lock = threading.RLock()

    @property
    def ir(self) -> Ir:
        return self._ir

    @property
    def is_attached(self) -> bool:
        return self._depth > 0

    def __enter__(self) -> Session:
        with self._lock:
            self._depth += 1
            if self._depth == 1:
                self.weights_from_host()
        return self

    def __exit__(self, exception_type: type[BaseException] | None, *_exception: object) -> None:
        with self._lock:
            try:
                if self._depth == 1 and self._fetches_on_exit and exception_type is None:
                    self.weights_to_host()
            finally:
                self._depth -= 1

    def expected_inputs(self) -> list[HostToDeviceStream]:
        return list(self._inputs)

    def create_host_outputs(self) -> dict[DeviceToHostStream, NDArray[Any]]:
        """An array for each stream that the program stores, for `run_with_outputs`."""
        return {stream: self._zeros(stream) for stream in self._stored_streams()}

    def run(
        self, inputs: Mapping[HostToDeviceStream, ArrayLike] | None = None, downcast_inputs: bool = True
    ) -> dict[DeviceToHostStream, NDArray[Any]]:
        """Runs the program once. Other threads run meanwhile, and Ctrl-C puts the variables back as they were."""
        self._check_attached()
        given = inputs or {}
        check_streams("input", given, self._inputs)
        arrays = [input_array(stream, self._transfers, given[stream], downcast_inputs) for stream in self._inputs]
        results = {stream: self._zeros(stream) for stream in self._outputs}
        with self._lock:
            self._execute([bytes_of(array) for array in arrays], [bytes_of(array) for array in results.values()])
        return {stream: results[stream] for stream in self._stored_streams()}

    def run_with_outputs(
        self,
        inputs: Mapping[HostToDeviceStream, ArrayLike] | None = None,
        outputs: Mapping[DeviceToHostStream, NDArray[Any]] | None = None,
        downcast_inputs: bool = True,
    ) -> None:
        """As `run`, into the caller's arrays."""
        self._check_attached()
        given = outputs or {}
        check_streams("output", given, self._stored_streams())
        for stream, array in given.items():
            if not isinstance(array, np.ndarray) or array.dtype != stream.dtype.as_numpy() or not array.flags.writeable:
                raise TypeError(f'stream "{stream.tensor_id}" needs a writable NumPy array of {stream.dtype.name}')
        parts = {stream: used_part(stream, self._transfers, array) for stream, array in given.items()}
        for stream, result in self.run(inputs, downcast_inputs).items():
            parts[stream][...] = result.reshape(parts[stream].shape)

    def weights_to_host(self) -> None:
        """Fetches the variables from the tiles."""
        self._check_attached()
        with self._lock:
            if self._tiles_are_ahead:
                self._engine.weights_to_host()
            self._tiles_are_ahead = False

    def weights_from_host(self) -> None:
        """Gives the variables the values that were last fetched or written."""
        self._check_attached()
        with self._lock:
            if self._tiles_are_ahead:
                self._engine.weights_from_host()
            self._tiles_are_ahead = False

    def get_tensor_data(self, tensor: Variable | Constant) -> NDArray[Any]:
        """A copy of a variable's or constant's value."""
        return self.get_tensors_data([tensor])[tensor]

    def get_tensors_data(self, tensors: Iterable[_Stored]) -> dict[_Stored, NDArray[Any]]:
        wanted = list(tensors)
        for tensor in wanted:
            if not isinstance(tensor, Variable | Constant):
                raise TypeError(f"{tensor!r:.80} is not of type Constant or Variable; send it through a d2h_stream")
        if self.is_attached and any(isinstance(tensor, Variable) for tensor in wanted):
            self.weights_to_host()
        return {t: from_bytes(self._engine.data(self._id_of(t)), t.dtype, t.shape) for t in wanted}

    def write_variable_data(self, tensor: Variable, data: ArrayLike) -> None:
        """Gives a variable the value that the next run starts from."""
        self.write_variables_data({tensor: data})

    def write_variables_data(self, tensors: Mapping[Variable, ArrayLike]) -> None:
        """Writes all of them, or none if one is refused."""
        arrays = {self._id_of(tensor): _new_value(tensor, data) for tensor, data in tensors.items()}
        with self._lock:
            for tensor_id, array in arrays.items():
                self._engine.write(tensor_id, spec_of(array), bytes_of(array))

    def profile(self) -> dict[str, Any]:
        """Memory, estimated cycles and exchange, as the CLI's profile file has them. It needs no run."""
        return cast(dict[str, Any], json.loads(self._engine.profile()))

    def mapping(self, tensor: Tensor) -> list[list[tuple[int, int]]]:
        """For each tile, the sorted and merged ranges of the flattened tensor that it holds."""
        tiles = json.loads(self._engine.mapping(self._id_of(tensor)))
        return [[(begin, end) for begin, end in ranges] for ranges in tiles]

    def program(self) -> str:
        """The tile program as text."""
        return self._engine.program()

    def save(self, path: str | os.PathLike[str], inputs: Mapping[HostToDeviceStream, ArrayLike] | None = None) -> None:
        """Writes a graph file with this session's options, and the variables as they are now.

        The playground runs it on `inputs`, and makes up values for the streams that they lack.
        """
        given = inputs or {}
        check_streams("input", given, [stream for stream in self._inputs if stream in given])
        data = {stream.tensor_id: as_page_data(stream, self._transfers, given[stream]) for stream in given}
        if self.is_attached:
            self.weights_to_host()
        write_whole(path, self._engine.text(self._options, to_json({"data": data} if data else {})))

    def __repr__(self) -> str:
        return f"Session[{self.profile()['summary']}]"

    def _repr_html_(self) -> str:
        return to_html(self.profile())

    def _check_attached(self) -> None:
        if not self.is_attached:
            raise ValueError("the session is not attached; make this call inside `with session:`")

    def _id_of(self, tensor: Tensor) -> str:
        if not isinstance(tensor, Tensor):
            raise TypeError(f"expected a Tensor, found {tensor!r:.80}")
        if tensor.ir is not self._ir:
            raise ValueError(f'"{tensor.id}" is a tensor of another Ir')
        return tensor.id

    def _stored_streams(self) -> list[DeviceToHostStream]:
        return [stream for number, stream in enumerate(self._outputs) if number not in self._printers]

    def _zeros(self, stream: DeviceToHostStream) -> NDArray[Any]:
        return np.zeros(whole_shape(stream, self._transfers), stream.dtype.as_numpy())

    def _execute(self, inputs: list[NDArray[np.uint8]], outputs: list[NDArray[np.uint8]]) -> None:
        self._tiles_are_ahead, is_finished = True, False
        try:
            self._engine.start()
            while not is_finished:
                began = time.perf_counter()
                is_finished, printed = self._engine.advance(self._steps_at_once, inputs, outputs)
                pace = min(_SECONDS_AT_ONCE / max(time.perf_counter() - began, 1e-6), 2)
                self._steps_at_once = max(1, min(round(self._steps_at_once * pace), _MOST_STEPS_AT_ONCE))
                for number, raw in printed:
                    self._printers[number](from_bytes(raw, self._outputs[number].dtype, self._outputs[number].shape))
        finally:
            self._engine.cancel()


def _new_value(tensor: Tensor, data: ArrayLike) -> NDArray[Any]:
    if not isinstance(tensor, Variable):
        raise TypeError(f"Tensor {tensor.id} is not of type Variable, so it cannot be written")
    is_plain = isinstance(data, numbers.Number | list | tuple)
    array = to_numpy(data, tensor.dtype if is_plain else None, downcast=False, copy=False)
    if array.dtype != tensor.dtype.as_numpy():
        raise TypeError(f'variable "{tensor.id}" takes {tensor.dtype.name}, found {array.dtype}')
    if array.shape != tensor.shape:
        raise ValueError(f'variable "{tensor.id}" has the shape {tensor.shape}, found {array.shape}')
    return array
