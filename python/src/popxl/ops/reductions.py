"""Reductions over some axes, or by default over all. They keep the type."""

from collections.abc import Iterable
from typing import TypeAlias

from popxl.ops._adding import apply
from popxl.tensor import Tensor

Axes: TypeAlias = int | Iterable[int] | None


def sum(t: Tensor, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The sum."""
    return apply("sum", {"t": t}, axis=axis, keepdims=bool(keepdims))


def mean(t: Tensor, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The mean."""
    return apply("mean", {"t": t}, axis=axis, keepdims=bool(keepdims))


def prod(t: Tensor, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The product."""
    return apply("prod", {"t": t}, axis=axis, keepdims=bool(keepdims))


def max(t: Tensor, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The largest element."""
    return apply("max", {"t": t}, axis=axis, keepdims=bool(keepdims))


def min(t: Tensor, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The smallest element."""
    return apply("min", {"t": t}, axis=axis, keepdims=bool(keepdims))


def l1(t: Tensor, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The sum of the magnitudes."""
    return apply("l1", {"t": t}, axis=axis, keepdims=bool(keepdims))


def l2(t: Tensor, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The root of the sum of the squares."""
    return apply("l2", {"t": t}, axis=axis, keepdims=bool(keepdims))


def sumsquare(t: Tensor, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The sum of the squares."""
    return apply("sumsquare", {"t": t}, axis=axis, keepdims=bool(keepdims))


def logsum(t: Tensor, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The logarithm of the sum."""
    return apply("logsum", {"t": t}, axis=axis, keepdims=bool(keepdims))


def logsumexp(t: Tensor, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The logarithm of the sum of the exponentials."""
    return apply("logsumexp", {"t": t}, axis=axis, keepdims=bool(keepdims))


def cumsum(t: Tensor, dim: int = 0) -> Tensor:
    """The running sum along one axis."""
    return apply("cumsum", {"t": t}, dim=dim)
