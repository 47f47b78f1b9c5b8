"""Matrix products and convolutions."""

from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias, TypeVar

from popxl import dtypes
from popxl.ops._adding import apply, require_tensors, result, spelt_out
from popxl.ops.utils import cast_if_needed
from popxl.tensor import Tensor

PadType: TypeAlias = Literal["not_set", "same_upper", "same_lower", "valid"]

_Value = TypeVar("_Value")


def matmul(
    lhs: Tensor,
    rhs: Tensor,
    available_memory_proportion: float | None = None,
    output_type: dtypes.dtype | None = None,
    partials_type: dtypes.dtype | None = None,
) -> Tensor:
    """As NumPy's `matmul`."""
    tuning = {"available_memory_proportion": available_memory_proportion, "partials_type": partials_type}
    if output_type is None:
        return apply("matmul", {"lhs": lhs, "rhs": rhs}, **tuning)
    output_type = dtypes.dtype.as_dtype(output_type)
    with spelt_out("matmul", lhs=lhs, rhs=rhs):
        if output_type is dtypes.float32 and lhs.dtype is rhs.dtype is dtypes.float16:
            # The sums must not pass through float16.
            lhs, rhs = (cast_if_needed(operand, output_type) for operand in (lhs, rhs))
        product = cast_if_needed(apply("matmul", {"lhs": lhs, "rhs": rhs}, **tuning), output_type)
    return result(product, "matmul_out")


def unless_all(plain: int, values: Iterable[int] | None) -> list[int] | None:
    """Leaves out a list that changes nothing, since the defaults are for two axes and a field may have one or three."""
    listed = [] if values is None else list(values)
    return listed if any(value != plain for value in listed) else None


def _sliding(stride: Iterable[int], padding: Iterable[int], dilation: Iterable[int]) -> dict[str, object]:
    return {"stride": unless_all(1, stride), "padding": unless_all(0, padding), "dilation": unless_all(1, dilation)}


def _first(values: Sequence[_Value] | None) -> _Value | None:
    return values[0] if values else None


def conv(
    t: Tensor,
    weight: Tensor,
    stride: Iterable[int] = (1, 1),
    padding: Iterable[int] = (0, 0, 0, 0),
    dilation: Iterable[int] = (1, 1),
    groups: int = 1,
    pad_type: PadType = "not_set",
    available_memory_proportions: Sequence[float] | None = None,
    partials_types: Sequence[str] | None = None,
    enable_conv_dithering: Sequence[int] | None = None,
) -> Tensor:
    """Convolves [samples, channels, field…], with no bias. The padding lists all starts, and then all ends.

    Differs: `enable_conv_dithering` has no effect.
    """
    partials = _first(partials_types)
    return apply(
        "conv",
        {"t": t, "weight": weight},
        **_sliding(stride, padding, dilation),
        groups=groups,
        pad_type=pad_type,
        available_memory_proportion=_first(available_memory_proportions),
        partials_type=partials and {"half": dtypes.half, "float": dtypes.float}.get(partials, partials),
    )


def conv_transpose(
    t: Tensor,
    weight: Tensor,
    stride: Iterable[int] = (1, 1),
    padding: Iterable[int] = (0, 0, 0, 0),
    dilation: Iterable[int] = (1, 1),
    groups: int = 1,
    pad_type: PadType = "not_set",
    output_padding: Iterable[int] = (),
    output_shape: Iterable[int] = (),
    available_memory_proportions: Sequence[float] | None = None,
    partials_types: Sequence[str] | None = None,
    enable_conv_dithering: Sequence[int] | None = None,
) -> Tensor:
    """The transpose of `conv`. `output_shape` may leave out the samples and channels.

    Differs: has a gradient, and takes its memory proportion and partials from the session.
    """
    require_tensors(t=t)
    return apply(
        "conv_transpose",
        {"t": t, "weight": weight},
        **_sliding(stride, padding, dilation),
        groups=groups,
        pad_type=pad_type,
        output_padding=unless_all(0, output_padding),
        output_shape=list(output_shape or ())[2 - t.rank :] or None,
    )
