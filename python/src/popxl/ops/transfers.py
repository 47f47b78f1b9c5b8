"""Tensors that come from the host or from nowhere, and copies between IPUs and tile sets."""

from collections.abc import Iterable
from typing import Literal

from popxl import dtypes
from popxl._unsupported import REPLICAS, refuse
from popxl.context import gir
from popxl.ops._adding import add_op, apply, require_tensors
from popxl.streams import DeviceToHostStream, HostToDeviceStream, Stream
from popxl.tensor import Tensor


def _id_of(stream: Stream, kind: type[Stream]) -> str:
    if not isinstance(stream, kind):
        raise TypeError(f"expected a {kind.__name__}, found {stream!r:.80}")
    if gir()._streams.get(stream.tensor_id) is not stream:
        raise ValueError(f'"{stream.tensor_id}" is a stream of another Ir')
    return stream.tensor_id


def host_load(h2d_stream: HostToDeviceStream, name: str | None = None) -> Tensor:
    """Takes a stream's next slice from the host."""
    stream = _id_of(h2d_stream, HostToDeviceStream)
    return apply("host_load", {}, f"{name or stream}_hostload", stream=stream)


def host_store(d2h_stream: DeviceToHostStream, t: Tensor) -> None:
    """Sends a tensor to the host, as a stream's next slice."""
    stream = _id_of(d2h_stream, DeviceToHostStream)
    require_tensors(t=t)
    if t.dtype is not d2h_stream.dtype:
        raise ValueError(f'stream "{stream}" takes {d2h_stream.dtype.name}, but "{t.id}" is {t.dtype.name}')
    add_op("host_store", {"t": t}, stream=stream)


def init(
    shape: Iterable[int],
    dtype: dtypes.dtype,
    name: str | None = None,
    init_type: Literal["zero", "undef"] = "zero",
    meta_shape: Iterable[int] | None = None,
) -> Tensor:
    """A new tensor, for in-place ops to fill."""
    if tuple(meta_shape or ()):
        refuse("meta_shape", REPLICAS)
    return apply("init", {}, name, shape=shape, dtype=dtypes.dtype.as_dtype(dtype), init_type=init_type)


def ipu_copy(t: Tensor, destination: int, source: int | None = None) -> Tensor:
    """Copies a tensor to another IPU.

    Differs: has a gradient, which is copied back.
    """
    require_tensors(t=t)
    if source is None and t._location() is None:
        raise ValueError(f'Could not infer the ipu of "{t.id}", since no op has used it. Please specify `source`')
    return apply("ipu_copy", {"t": t}, destination=destination, source=source)


def io_tile_copy(t: Tensor) -> Tensor:
    """Copies a tensor from the compute tiles to the I/O tiles, or back."""
    return apply("io_tile_copy", {"t": t})
