"""Other views of a tensor's elements. The forms that end in `_` share them, so that a write reaches both."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from popxl._aliases import View
from popxl.context import current
from popxl.ops._adding import add_op, apply, overwrite, require_tensors
from popxl.tensor import Tensor

Bounds: TypeAlias = int | Iterable[int | None] | None


def _sharing(
    bases: Sequence[Tensor],
    take: Callable[[Sequence[Tensor]], Tensor],
    store: Callable[[Tensor, Sequence[Tensor]], Sequence[Tensor]],
) -> Tensor:
    with current.changed(is_sharing=True):
        view = take(bases)
    view._memory.view = View(bases, take, store)
    return view


def _rearranged(t: Tensor, take: Callable[[Tensor], Tensor], undo: Callable[[Tensor], Tensor]) -> Tensor:
    return _sharing([t], lambda bases: take(bases[0]), lambda value, bases: [overwrite(bases[0], undo(value))])


def identity(t: Tensor, output_name: str | None = None) -> Tensor:
    """The same value under another name."""
    return apply("identity", {"t": t}, output_name)


rename = identity


def detach(t: Tensor) -> Tensor:
    """The same value, through which no gradient passes."""
    return apply("detach", {"t": t})


def detach_(t: Tensor) -> Tensor:
    """As `detach`, sharing t's elements."""
    return _rearranged(t, detach, lambda value: value)


def reshape(t: Tensor, shape: Iterable[int]) -> Tensor:
    """The elements in another shape, of which one size may be -1."""
    sizes = tuple(shape)
    if any(size == 0 or size < -1 for size in sizes):
        raise ValueError(f"Invalid shape value in reshape: each size must be -1 or at least 1, found {sizes}")
    if sizes.count(-1) > 1:
        raise ValueError(f"Reshape shape can contain at most one '-1' value, found {sizes}")
    return apply("reshape", {"t": t}, shape=sizes)


def reshape_(t: Tensor, shape: Iterable[int]) -> Tensor:
    """As `reshape`, sharing t's elements."""
    sizes = tuple(shape)
    return _rearranged(t, lambda base: reshape(base, sizes), lambda value: reshape(value, t.shape))


def flatten(t: Tensor) -> Tensor:
    """The elements along one axis."""
    return reshape(t, [-1])


def flatten_(t: Tensor) -> Tensor:
    """As `flatten`, sharing t's elements."""
    return reshape_(t, [-1])


def _permutation(t: Tensor, given: Iterable[int] | None) -> list[int]:
    require_tensors(t=t)
    order = list(reversed(range(t.rank)) if given is None else given)
    if any(axis >= t.rank for axis in order):
        raise ValueError(f"Values in permutation must be less than the tensor's rank {t.rank}, found {tuple(order)}")
    return [axis + t.rank if axis < 0 else axis for axis in order]


def transpose(t: Tensor, permutation: Iterable[int] | None = None) -> Tensor:
    """The axes in another order, by default reversed."""
    return apply("transpose", {"t": t}, permutation=_permutation(t, permutation))


def transpose_(t: Tensor, permutation: Iterable[int] | None = None) -> Tensor:
    """As `transpose`, sharing t's elements."""
    order = _permutation(t, permutation)
    back = sorted(range(len(order)), key=order.__getitem__)
    return _rearranged(t, lambda base: transpose(base, order), lambda value: transpose(value, back))


def slice(t: Tensor, start: Bounds = None, stop: Bounds = None, step: Bounds = None, axis: Bounds = None) -> Tensor:
    """A range of each of some axes, by default the leading ones.

    Differs: takes any step but 0, and not only 1 and -1.
    """
    if start is None and stop is None and step is None:
        require_tensors(t=t)
        return t
    return apply("slice", {"t": t}, start=start, stop=stop, step=step, axis=axis)


def slice_(t: Tensor, start: Bounds = None, stop: Bounds = None, step: Bounds = None, axis: Bounds = None) -> Tensor:
    """As `slice`, sharing t's elements."""
    if start is None and stop is None and step is None:
        return slice(t)
    start, stop, step, axis = (list(b) if isinstance(b, Iterable) else b for b in (start, stop, step, axis))

    def store(value: Tensor, bases: Sequence[Tensor]) -> list[Tensor]:
        return [apply("slice_update_", {"t": bases[0], "X": value}, start=start, stop=stop, step=step, axis=axis)]

    return _sharing([t], lambda bases: slice(bases[0], start, stop, step, axis), store)


def concat(ts: Iterable[Tensor], axis: int = 0) -> Tensor:
    """Joins tensors of one type along an axis."""
    return apply("concat", {"ts": list(ts)}, axis=axis)


def concat_(ts: Iterable[Tensor], axis: int = 0) -> Tensor:
    """As `concat`, sharing their elements."""

    def store(value: Tensor, bases: Sequence[Tensor]) -> list[Tensor]:
        parts = split(value, [base.shape[axis] for base in bases], axis)
        return [overwrite(base, part) for base, part in zip(bases, parts, strict=True)]

    return _sharing(list(ts), lambda bases: concat(bases, axis), store)


def split(t: Tensor, splits: int | Iterable[int], axis: int = 0) -> list[Tensor]:
    """Cuts an axis into a number of equal parts, or into parts of the given sizes."""
    return list(add_op("split", {"t": t}, splits=splits, axis=axis).outputs)


def squeeze(t: Tensor, axes: Iterable[int] | None = None) -> Tensor:
    """Drops axes of size 1, by default all of them."""
    return apply("squeeze", {"t": t}, axes=axes)


def subsample(t: Tensor, strides: int | Iterable[int]) -> Tensor:
    """Every n-th element along each axis."""
    require_tensors(t=t)
    steps = list(strides) if isinstance(strides, Iterable) else [strides]
    if len(steps) != t.rank:
        raise ValueError(f"subsample takes a stride for each of the {t.rank} axes, found {steps}")
    return apply("subsample", {"t": t}, strides=steps)
