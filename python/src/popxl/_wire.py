"""How values cross to the engine and back."""

import json
import math
import os
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from popxl import dtypes
from popxl._unsupported import FLOAT8, refuse


def _plain(value: Any) -> Any:
    if isinstance(value, dtypes.dtype):
        if value.is_complex or value.name.startswith("float8"):
            refuse(repr(value), "complex numbers" if value.is_complex else FLOAT8)
        return value.name
    if isinstance(value, float) and not math.isfinite(value):
        # JSON has no such numbers, so the engine takes them as words.
        return json.dumps(value)
    if value is None or isinstance(value, str | int | float):
        return value
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    if isinstance(value, Mapping):
        return {key: _plain(entry) for key, entry in value.items()}
    if isinstance(value, Iterable):
        return [_plain(entry) for entry in value]
    raise TypeError(f"expected numbers, text or lists of them, found {value!r:.80}")


def to_json(value: object) -> str:
    return json.dumps(_plain(value))


def spec_of(array: NDArray[Any]) -> str:
    return to_json({"dtype": dtypes.dtype.as_dtype(array), "shape": array.shape})


def bytes_of(array: NDArray[Any]) -> NDArray[np.uint8]:
    """The bytes in row-major order. They are the array's own if it is contiguous."""
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)


def from_bytes(raw: NDArray[np.uint8], dtype: dtypes.dtype, shape: Sequence[int]) -> NDArray[Any]:
    return raw.view(dtype.as_numpy()).reshape(shape)


def write_whole(path: str | os.PathLike[str], text: str) -> None:
    """Writes a file that appears whole or not at all."""
    target = Path(path)
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {target}: there is no folder {target.parent}")
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        draft = Path(folder, target.name)
        draft.write_text(text, encoding="utf-8")
        draft.replace(target)
