"""A tensor's operators and methods. Each is another spelling of an op, which is looked up when it is used."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, cast

import popxl

if TYPE_CHECKING:
    from popxl.tensor import Tensor, TensorLike


def _binary(op: str, is_reflected: bool = False) -> Callable[[Operators, TensorLike], Tensor]:
    def operator(self: Operators, other: TensorLike) -> Tensor:
        operands = [self, self._self._ensure_tensor(other)]
        return cast("Tensor", getattr(popxl.ops, op)(*(operands[::-1] if is_reflected else operands)))

    return operator


class Operators:
    """A plain number or array becomes a constant of the tensor's dtype."""

    @property
    def _self(self) -> Tensor:
        return cast("Tensor", self)

    __add__ = _binary("add")
    __radd__ = _binary("add", is_reflected=True)
    __sub__ = _binary("sub")
    __rsub__ = _binary("sub", is_reflected=True)
    __mul__ = _binary("mul")
    __rmul__ = _binary("mul", is_reflected=True)
    __truediv__ = _binary("div")
    __rtruediv__ = _binary("div", is_reflected=True)
    __mod__ = _binary("fmod")
    __rmod__ = _binary("fmod", is_reflected=True)
    __matmul__ = _binary("matmul")
    __rmatmul__ = _binary("matmul", is_reflected=True)
    __and__ = _binary("logical_and")
    __rand__ = _binary("logical_and", is_reflected=True)
    __or__ = _binary("logical_or")
    __ror__ = _binary("logical_or", is_reflected=True)
    __rpow__ = _binary("pow", is_reflected=True)

    # NumPy then leaves `array @ tensor` to the reflected operators, and iteration does not fall back on indexing.
    __array_ufunc__ = None
    __iter__ = None
    __contains__ = None

    def __pow__(self, other: TensorLike) -> Tensor:
        return popxl.ops.pow(self._self, other)

    def __iadd__(self, other: TensorLike) -> Tensor:
        popxl.ops.add_(self._self, self._self._ensure_tensor(other))
        return self._self

    def __neg__(self) -> Tensor:
        return popxl.ops.negate(self._self)

    def __invert__(self) -> Tensor:
        return popxl.ops.logical_not(self._self)

    def __getitem__(self, key: Any) -> Tensor:
        """Ints and slices select, a tensor of ints gathers on axis 0, and a mask gives 0 where it is false."""
        return popxl.ops.indexing.subscript(self._self, key)

    @property
    def T(self) -> Tensor:
        return self.transpose()

    @property
    def T_(self) -> Tensor:
        return self.transpose_()

    def transpose(self, permutation: Iterable[int] | None = None) -> Tensor:
        return popxl.ops.transpose(self._self, permutation)

    def transpose_(self, permutation: Iterable[int] | None = None) -> Tensor:
        return popxl.ops.transpose_(self._self, permutation)

    def reshape(self, shape: Iterable[int]) -> Tensor:
        return popxl.ops.reshape(self._self, shape)

    def reshape_(self, shape: Iterable[int]) -> Tensor:
        return popxl.ops.reshape_(self._self, shape)

    def flatten(self) -> Tensor:
        return popxl.ops.flatten(self._self)

    def flatten_(self) -> Tensor:
        return popxl.ops.flatten_(self._self)

    def detach(self) -> Tensor:
        return popxl.ops.detach(self._self)

    def detach_(self) -> Tensor:
        return popxl.ops.detach_(self._self)

    def diag(self) -> Tensor:
        """The diagonal of a matrix."""
        shape = self._self.shape
        if len(shape) != 2:
            raise ValueError(f"diag takes a matrix, found the shape {shape}")
        step = shape[1] + 1
        return popxl.ops.slice(self.flatten(), stop=min(shape) * step, step=step)

    def copy_to_ipu(self, destination: int, source: int | None = None) -> Tensor:
        return popxl.ops.ipu_copy(self._self, destination, source)
