"""Reading and writing elements at indices that are tensors."""

import builtins
import math
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np

from popxl import dtypes
from popxl._wire import from_bytes
from popxl.ops._adding import apply, require_tensors, result, spelt_out
from popxl.ops.logic import where
from popxl.ops.utils import handle_negative_axis
from popxl.ops.views import concat, slice, squeeze
from popxl.tensor import Constant, Tensor, Variable, constant

_SCATTER_REDUCTIONS = {"sum": "add", "mul": "mul", "max": "max", "min": "min", "none": "none"}


def gather(
    t: Tensor, indices: Tensor, axis: int = 0, available_memory_proportion: float | None = None, zero_OOR: bool = False
) -> Tensor:
    """As NumPy's `take`. With `zero_OOR`, an index out of range gives 0."""
    return apply("gather", {"t": t, "indices": indices}, axis=axis, zero_OOR=bool(zero_OOR))


tied_gather = gather


def groupedgather(
    t: Tensor,
    indices: Tensor,
    axis: int = 0,
    group_size: int = 1,
    available_memory_proportion: float | None = None,
    zero_OOR: bool = False,
) -> Tensor:
    """A gather for each group, where the first axis of both tensors counts the groups."""
    if group_size == 1:
        return gather(t, indices, axis, zero_OOR=zero_OOR)
    with spelt_out("groupedgather", t=t, indices=indices):
        axis = handle_negative_axis(t, axis)
        if axis == 0 or t.shape[0] != group_size or indices.shape[:1] != (group_size,):
            shapes = f"{t.shape} and {indices.shape}"
            raise ValueError(f"the first axis must count the {group_size} groups, and not be `axis`; found {shapes}")
        groups = concat(gather(t[g : g + 1], indices[g], axis, zero_OOR=zero_OOR) for g in range(group_size))
    return result(groups, "groupedgather_out")


def scatter(
    t: Tensor, indices: Tensor, values: Tensor, axis: int = 0, available_memory_proportion: float | None = None
) -> Tensor:
    """As NumPy's `put_along_axis`, on a copy."""
    return apply("scatter", {"t": t, "indices": indices, "values": values}, axis=axis)


def spread_indices(indices: Tensor, shape: tuple[int, ...], axis: int) -> Tensor:
    """An index for each element of a shape. A vector lies along the axis, and other indices lack trailing axes."""
    leading = (1,) * axis if indices.rank == 1 else ()
    aligned = (*leading, *indices.shape, *(1,) * (len(shape) - len(leading) - indices.rank))
    return apply("expand", {"t": indices.reshape(aligned)}, shape=shape)


def scatter_reduce(
    data: Tensor,
    indices: Tensor,
    reduction: Literal["sum", "mul", "min", "max", "none"],
    initial_values: Tensor | None = None,
    axis: int = 0,
    axis_size: int | None = None,
    enable_index_broadcast: bool = True,
    available_memory_proportion: float | None = None,
) -> Tensor:
    """Combines elements by index. With no initial values, a place that gets none is 0, or 1 for a product."""
    if reduction not in _SCATTER_REDUCTIONS:
        raise ValueError(f"reduction must be one of {list(_SCATTER_REDUCTIONS)}, found {reduction!r}")
    if initial_values is None and axis_size is None:
        raise ValueError("scatter_reduce needs initial_values or axis_size")
    with spelt_out("scatter_reduce", data=data, indices=indices):
        axis = handle_negative_axis(data, axis)
        shape = (*data.shape[:axis], axis_size, *data.shape[axis + 1 :])
        places = spread_indices(indices, data.shape, axis) if enable_index_broadcast else indices

        def fold(start: Tensor, values: Tensor, how: str) -> Tensor:
            operands = {"t": start, "indices": places, "values": values}
            return apply("scatter", operands, axis=axis, reduction=_SCATTER_REDUCTIONS[how])

        def filled(sizes: object, value: float) -> Tensor:
            return apply("expand", {"t": constant(value, data.dtype)}, shape=sizes)

        if initial_values is not None:
            folded = fold(initial_values, data, reduction)
        elif reduction in ("max", "min"):
            lowest, highest = _range_of(data.dtype)
            extremes = fold(filled(shape, lowest if reduction == "max" else highest), data, reduction)
            folded = where(fold(filled(shape, 0), filled(data.shape, 1), "none"), extremes, filled((), 0))
        else:
            folded = fold(filled(shape, int(reduction == "mul")), data, reduction)
    return result(folded, "scatterreduce_out")


def _range_of(dtype: dtypes.dtype) -> tuple[float, float]:
    if dtype.is_int:
        return np.iinfo(dtype.as_numpy()).min, np.iinfo(dtype.as_numpy()).max
    return -math.inf, math.inf


def dynamic_slice(t: Tensor, index: Tensor, axes: Iterable[int], sizes: Iterable[int], no_overlap: bool) -> Tensor:
    """A slice of fixed sizes, whose start along each of the axes is in a tensor."""
    return apply("dynamic_slice", {"t": t, "index": index}, axes=axes, sizes=sizes, no_overlap=bool(no_overlap))


def _update_window(
    kind: str, t: Tensor, index: Tensor, t_update: Tensor, axes: Iterable[int], sizes: Iterable[int], no_overlap: bool
) -> Tensor:
    axes, sizes = list(axes), list(sizes)
    with spelt_out(kind, t=t, t_update=t_update):
        sized = {handle_negative_axis(t, axis): size for axis, size in zip(axes, sizes, strict=False)}
        window = [sized.get(axis, size) for axis, size in enumerate(t.shape)]
        if t_update.rank < t.rank and [n for n in window if n != 1] == [n for n in t_update.shape if n != 1]:
            t_update = t_update.reshape(window)
    operands = {"t": t, "index": index, "t_update": t_update}
    return apply(kind, operands, "dynamic_update_out", axes=axes, sizes=sizes, no_overlap=bool(no_overlap))


def dynamic_update(
    t: Tensor, index: Tensor, t_update: Tensor, axes: Iterable[int], sizes: Iterable[int], no_overlap: bool
) -> Tensor:
    """A copy of t with such a slice replaced. The update may lack the slice's axes of size 1."""
    return _update_window("dynamic_update", t, index, t_update, axes, sizes, no_overlap)


def dynamic_update_(
    t: Tensor, index: Tensor, t_update: Tensor, axes: Iterable[int], sizes: Iterable[int], no_overlap: bool
) -> Tensor:
    """Overwrites such a slice of t."""
    return _update_window("dynamic_update_", t, index, t_update, axes, sizes, no_overlap)


def onehot(t: Tensor, num_classes: Tensor, values: Tensor, axis: int) -> Tensor:
    """A new axis that holds `values[1]` at each index of t, and `values[0]` elsewhere."""
    require_tensors(num_classes=num_classes)
    if not isinstance(num_classes, Constant | Variable) or num_classes.nelms != 1:
        raise ValueError(f"num_classes decides a shape, so it must be a constant of one element, found {num_classes}")
    count = int(from_bytes(num_classes.ir._engine.data(num_classes.id), num_classes.dtype, ()))
    return apply("onehot", {"t": t, "values": values}, num_classes=count, axis=axis)


def subscript(t: Tensor, key: Any) -> Tensor:
    """`t[key]`."""
    parts = key if isinstance(key, tuple) else (key,)
    if all(isinstance(part, builtins.slice | int | np.integer) and not isinstance(part, bool) for part in parts):
        return _select(t, parts)
    if isinstance(key, Tensor | Iterable) and not isinstance(key, str):
        try:
            indices = key if isinstance(key, Tensor) else constant(key)  # type: ignore[arg-type]
        except ValueError:
            pass
        else:
            if indices.dtype.is_int:
                return gather(t, indices)
            if indices.dtype is dtypes.bool:
                return where(indices, t, constant(0, t.dtype))
    raise TypeError(f"an index must be ints and slices, or a tensor of integers or bools, found {key!r:.80}")


def _select(t: Tensor, parts: tuple[Any, ...]) -> Tensor:
    if len(parts) > t.rank:
        raise IndexError(f'"{t.id}" has {t.rank} axes, but was given {len(parts)} indices')
    ranges, dropped = list(parts), []
    for axis, (part, size) in enumerate(zip(parts, t.shape, strict=False)):
        if not isinstance(part, builtins.slice):
            if not -size <= part < size:
                raise IndexError(f'index {part} is outside axis {axis} of "{t.id}", which has the shape {t.shape}')
            ranges[axis] = builtins.slice(part % size, part % size + 1)
            dropped.append(axis)
    if not ranges:
        return t
    selected = slice(t, *([getattr(each, bound) for each in ranges] for bound in ("start", "stop", "step")))
    return squeeze(selected, dropped) if dropped else selected
