"""The host's arrays for the streams of a run."""

import base64
import io
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from popxl.streams import Stream
from popxl.utils import to_numpy


def whole_shape(stream: Stream, transfers: int) -> tuple[int, ...]:
    """One transfer adds no axis."""
    return (transfers, *stream.shape) if transfers > 1 else stream.shape


def check_streams(role: str, given: Mapping[Any, object], expected: Collection[Stream]) -> None:
    unexpected = [stream for stream in given if stream not in expected]
    missing = [stream for stream in expected if stream not in given]
    if unexpected or missing:
        raise ValueError(f"Unexpected/Missing {role}. Unexpected: {unexpected}. Missing: {missing}")


def used_part(stream: Stream, transfers: int, array: NDArray[Any]) -> NDArray[Any]:
    """Checks an array's shape. It may have slices to spare, and any shape at all around single elements."""
    shape = whole_shape(stream, transfers)
    part = array[:transfers] if transfers > 1 and array.ndim > 0 else array
    is_single = np.prod(stream.shape) == 1 and part.size == transfers
    if part.shape != shape and not is_single:
        raise ValueError(f'Shape mismatch for stream "{stream.tensor_id}": expected {shape}, found {array.shape}')
    return part


def input_array(stream: Stream, transfers: int, data: ArrayLike, downcast: bool) -> NDArray[Any]:
    """The data in the stream's type. Floats are rounded to it, but an integer type must hold every value."""
    array, wanted = used_part(stream, transfers, to_numpy(data, downcast=False, copy=False)), stream.dtype.as_numpy()
    if array.dtype == wanted:
        return array
    if array.dtype.kind in "cV" or (array.dtype == np.float64 and not downcast):
        raise TypeError(f'stream "{stream.tensor_id}" takes {wanted}, found {array.dtype}')
    with np.errstate(all="ignore"):
        converted = array.astype(wanted)
    if wanted.kind != "f" and (converted != array).any():
        lost = array[converted != array].flat[0]
        raise ValueError(f'stream "{stream.tensor_id}" takes {wanted}, which cannot hold {lost}')
    return converted


def as_page_data(stream: Stream, transfers: int, data: ArrayLike) -> dict[str, str]:
    """An input as the playground keeps it in a graph file."""
    file = io.BytesIO()
    np.save(file, input_array(stream, transfers, data, downcast=True).reshape(whole_shape(stream, transfers)))
    return {"kind": "file", "name": f"{stream.tensor_id}.npy", "base64": base64.b64encode(file.getvalue()).decode()}
