"""Streams between the host and the tiles. They belong to the main graph, but any graph may use them."""

from collections.abc import Iterable
from typing import ClassVar, TypeVar

from popxl import dtypes
from popxl._wire import to_json
from popxl.context import current, gcg
from popxl.tensor import TensorSpec

__all__ = ["DeviceToHostStream", "HostToDeviceStream", "Stream", "d2h_stream", "h2d_stream"]


class Stream:
    _KIND: ClassVar[str]
    tensor_id: str
    shape: tuple[int, ...]
    """That of one transfer."""
    dtype: dtypes.dtype

    def __init__(self) -> None:
        raise NotImplementedError("a Stream cannot be constructed; use h2d_stream or d2h_stream")

    @property
    def spec(self) -> TensorSpec:
        return TensorSpec(self.shape, self.dtype)

    def __repr__(self) -> str:
        return f"{type(self).__name__} Tensor[{self.tensor_id} {self.dtype} {self.shape}]"


class HostToDeviceStream(Stream):
    _KIND = "h2d"


class DeviceToHostStream(Stream):
    _KIND = "d2h"


_Kind = TypeVar("_Kind", bound=Stream)


def _add(kind: type[_Kind], shape: Iterable[int], dtype: dtypes.dtype, name: str | None) -> _Kind:
    ir, stream = gcg().ir, object.__new__(kind)
    sizes, stream.dtype = list(shape), dtypes.dtype.as_dtype(dtype)
    name = "/".join((*current.scopes, name or f"{kind._KIND}_stream"))
    stream.tensor_id = ir._engine.add_stream(
        to_json({"name": name, "kind": kind._KIND, "dtype": stream.dtype, "shape": sizes})
    )
    stream.shape = tuple(int(size) for size in sizes)
    ir._streams[stream.tensor_id] = stream
    return stream


def h2d_stream(shape: Iterable[int], dtype: dtypes.dtype, name: str | None = None) -> HostToDeviceStream:
    """A stream for `ops.host_load`."""
    return _add(HostToDeviceStream, shape, dtype, name)


def d2h_stream(shape: Iterable[int], dtype: dtypes.dtype, name: str | None = None) -> DeviceToHostStream:
    """A stream for `ops.host_store`."""
    return _add(DeviceToHostStream, shape, dtype, name)
