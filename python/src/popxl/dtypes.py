"""The types of a tensor's elements."""

from __future__ import annotations

import builtins
import importlib
from typing import Any

import numpy as np

_BY_NAME: dict[str, dtype] = {}


class dtype:
    """An element type. There is one instance of each."""

    _name: str
    _numpy: np.dtype[Any]

    def __init__(self) -> None:
        raise TypeError("a dtype cannot be constructed; use one such as popxl.float32")

    @property
    def name(self) -> str:
        return self._name

    @property
    def is_int(self) -> builtins.bool:
        return self._numpy.kind in "iu"

    @property
    def is_floating_point(self) -> builtins.bool:
        return self._name.startswith("float")

    @property
    def is_complex(self) -> builtins.bool:
        return self._numpy.kind == "c"

    @property
    def is_signed(self) -> builtins.bool:
        return self._numpy.kind not in "bu"

    @classmethod
    def from_name(cls, name: str) -> dtype:
        if isinstance(name, str) and name in _BY_NAME:
            return _BY_NAME[name]
        raise ValueError(f"no dtype is named {name!r}; the names are {', '.join(_BY_NAME)}")

    @classmethod
    def as_dtype(cls, type_value: Any) -> dtype:
        """The dtype of a name, a Python, NumPy or PyTorch type, or an array."""
        if isinstance(type_value, dtype):
            return type_value
        if type_value is builtins.float:
            return float32
        if not isinstance(type_value, type) and hasattr(type_value, "dtype"):
            return cls.as_dtype(type_value.dtype)
        name = str(type_value).removeprefix("torch.")
        if name not in _BY_NAME and type_value is not None:
            try:
                stored = np.dtype(type_value)
                name = stored.names[0] if stored.names else stored.name
            except (TypeError, ValueError):
                pass
        if name in _BY_NAME:
            return _BY_NAME[name]
        raise ValueError(f"no popxl.dtype matches {type_value!r}")

    def as_numpy(self) -> np.dtype[Any]:
        return self._numpy

    def as_torch(self) -> Any:
        found = getattr(importlib.import_module("torch"), self._name, None)
        if found is None:
            raise TypeError(f"PyTorch has no {self._name}")
        return found

    def __repr__(self) -> str:
        return f"popxl.dtypes.{self._name}"

    def __reduce__(self) -> str:
        # Copies and pickles come back as the one instance.
        return self._name


def _define(name: str) -> dtype:
    self = _BY_NAME[name] = object.__new__(dtype)
    self._name = name
    self._numpy = np.dtype([(name, "u1")] if name.startswith("float8") else name)
    return self


bool = _define("bool")
int8 = _define("int8")
int16 = _define("int16")
int32 = _define("int32")
int64 = _define("int64")
uint8 = _define("uint8")
uint16 = _define("uint16")
uint32 = _define("uint32")
uint64 = _define("uint64")
float8_143 = _define("float8_143")
float8_152 = _define("float8_152")
float16 = half = _define("float16")
float32 = float = _define("float32")
float64 = double = _define("float64")
complex64 = _define("complex64")
complex128 = _define("complex128")
