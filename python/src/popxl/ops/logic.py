"""Comparisons, logic on their results, and choosing by them."""

from popxl.ops._adding import apply
from popxl.tensor import Tensor


def equal(lhs: Tensor, rhs: Tensor) -> Tensor:
    """Whether elements are equal."""
    return apply("equal", {"lhs": lhs, "rhs": rhs})


def greater(input: Tensor, other: Tensor) -> Tensor:
    """input > other."""
    return apply("greater", {"input": input, "other": other})


def logical_and(lhs: Tensor, rhs: Tensor) -> Tensor:
    """Both operands are cast to bool first."""
    return apply("logical_and", {"lhs": lhs, "rhs": rhs})


def logical_or(lhs: Tensor, rhs: Tensor) -> Tensor:
    """Both operands are cast to bool first."""
    return apply("logical_or", {"lhs": lhs, "rhs": rhs})


def logical_not(t: Tensor) -> Tensor:
    """The operand is cast to bool first."""
    return apply("logical_not", {"t": t})


def isnan(t: Tensor) -> Tensor:
    """Whether elements are NaN."""
    return apply("isnan", {"t": t})


def isinf(t: Tensor) -> Tensor:
    """Whether elements are infinite."""
    return apply("isinf", {"t": t})


def isfinite(t: Tensor) -> Tensor:
    """Whether elements are neither infinite nor NaN."""
    return apply("isfinite", {"t": t})


def where(condition: Tensor, lhs: Tensor, rhs: Tensor) -> Tensor:
    """lhs where the condition holds, and rhs elsewhere."""
    return apply("where", {"condition": condition, "lhs": lhs, "rhs": rhs})
