"""Ranking and counting elements."""

import itertools
import math
from collections.abc import Iterable, Sequence

from popxl import dtypes
from popxl.ops._adding import add_op, apply, result, spelt_out
from popxl.ops.reductions import Axes, sum, sumsquare
from popxl.ops.utils import cast_if_needed, handle_negative_axis
from popxl.ops.views import concat
from popxl.tensor import Tensor, constant


def argmax(t: Tensor, dim: int = 0, keepdim: bool = False) -> Tensor:
    """The index of the largest element along one axis, as int32."""
    return apply("argmax", {"t": t}, dim=dim, keepdim=bool(keepdim))


def argmin(t: Tensor, dim: int = 0, keepdim: bool = False) -> Tensor:
    """The index of the smallest element along one axis, as int32."""
    return apply("argmin", {"t": t}, dim=dim, keepdim=bool(keepdim))


def topk(
    t: Tensor, k: int, axis: int, largest: bool, sorted: bool, available_memory_proportion: float | None = None
) -> tuple[Tensor, Tensor]:
    """The k largest or smallest elements along an axis, and their int32 indices."""
    values, indices = add_op("topk", {"t": t}, k=k, axis=axis, largest=bool(largest), sorted=bool(sorted)).outputs
    return values, indices


def median(t: Tensor, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The middle element, or the lower of the two."""
    with spelt_out("median", t=t):
        given = range(t.rank) if axis is None else axis if isinstance(axis, Iterable) else [axis]
        reduced = [handle_negative_axis(t, each) for each in given]
        kept = [each for each in range(t.rank) if each not in reduced]
        count = math.prod(t.shape[each] for each in reduced)
        rows = t.transpose([*kept, *reduced]).reshape([-1, count])
        lower_half, _ = topk(rows, (count + 1) // 2, axis=1, largest=False, sorted=True)
        shape = [size if each in kept else 1 for each, size in enumerate(t.shape) if keepdims or each in kept]
        middle = lower_half[:, -1].reshape(shape)
    return result(middle, "median_out")


def histogram(t: Tensor, levels: Sequence[float], absolute_of_input: bool) -> Tensor:
    """As uint32, the elements below the first level, from each level up to the next, and from the last on."""
    if any(low >= high for low, high in itertools.pairwise(levels)):
        raise ValueError(f"the levels must rise, found {levels}")
    with spelt_out("histogram", t=t):
        values = cast_if_needed(t, dtypes.float64 if t.dtype is dtypes.float64 else dtypes.float32).reshape([-1, 1])
        values = apply("abs", {"t": values}) if absolute_of_input else values
        reached = apply("greater_equal", {"input": values, "other": constant(levels, values.dtype)})
        from_each_on = sum(cast_if_needed(reached, dtypes.uint32), axis=0)
        everything, nothing = constant([t.nelms], dtypes.uint32), constant([0], dtypes.uint32)
        counts = concat([everything, from_each_on]) - concat([from_each_on, nothing])
    return result(counts, "histogram_out")


def lamb_square(t: Tensor) -> Tensor:
    """The sum of the squares of all elements, in float32."""
    with spelt_out("lamb_square", t=t):
        total = sumsquare(cast_if_needed(t, dtypes.float32))
    return result(total, "lamb_square_out")
