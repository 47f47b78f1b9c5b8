"""Updates that overwrite their first operand, and give an alias of it."""

from popxl.ops._adding import apply, overwrite, require_tensors, spelt_out
from popxl.ops.indexing import spread_indices
from popxl.ops.utils import cast_if_needed, handle_negative_axis
from popxl.tensor import Tensor


def _update(kind: str, t: Tensor, X: Tensor, **factor: float | Tensor | None) -> Tensor:
    require_tensors(t=t, X=X)
    # The engine mixes floats alone, where PopLibs casts whatever it is given.
    mixes = t.dtype.is_floating_point and X.dtype.is_floating_point
    with spelt_out(kind):
        term = X if mixes else cast_if_needed(X, t.dtype)
    return apply(kind, {"t": t, "X": term}, **factor)


def _unless_one(f: float | Tensor | None) -> float | Tensor | None:
    return None if f == 1 else f


def copy_var_update_(t: Tensor, X: Tensor) -> Tensor:
    """Overwrites t with X."""
    return overwrite(t, X)


def accumulate_(t: Tensor, X: Tensor, f: float | Tensor | None = None) -> Tensor:
    """Overwrites t with t + fX."""
    return _update("accumulate_", t, X, f=_unless_one(f))


def accumulate_square_(t: Tensor, X: Tensor, f: float | Tensor = 1.0) -> Tensor:
    """Overwrites t with t + fX²."""
    return _update("accumulate_square_", t, X, f=_unless_one(f))


def accumulate_mean_(t: Tensor, X: Tensor, step: float | Tensor) -> Tensor:
    """Overwrites t, the mean of `step` values, with their mean and that of X."""
    return _update("accumulate_mean_", t, X, step=step)


def accumulate_moving_average_(t: Tensor, X: Tensor, f: float | Tensor) -> Tensor:
    """Overwrites t with ft + (1 - f)X."""
    return _update("accumulate_moving_average_", t, X, f=f)


def accumulate_moving_average_square_(t: Tensor, X: Tensor, f: float | Tensor) -> Tensor:
    """Overwrites t with ft + (1 - f)X²."""
    return _update("accumulate_moving_average_square_", t, X, f=f)


def accumulator_scale_(t: Tensor, f: float | Tensor) -> Tensor:
    """Overwrites t with ft."""
    return accumulator_zero_(t) if f == 0 else apply("accumulator_scale_", {"t": t}, f=f)


def accumulator_zero_(t: Tensor) -> Tensor:
    """Overwrites t with zeros, whatever it held."""
    return apply("accumulator_zero_", {"t": t})


def sparse_accumulate_(
    t: Tensor, X: Tensor, indices: Tensor, axis: int = 0, f: float | Tensor | None = None, W: Tensor | None = None
) -> Tensor:
    """Adds fX to the slices of t that a gather would read. `W` is a hint for the layout, and has no effect."""
    with spelt_out("sparse_accumulate_", t=t, X=X, indices=indices):
        axis = handle_negative_axis(t, axis)
        values = cast_if_needed(X, t.dtype).reshape([*t.shape[:axis], indices.nelms, *t.shape[axis + 1 :]])
        if f is not None:
            values = values * cast_if_needed(t._ensure_tensor(f), t.dtype)
        places = spread_indices(indices.flatten(), values.shape, axis)
        totals = apply("scatter_fold", {"values": values, "indices": places}, axis=axis, size=t.shape[axis])
    return apply("add_", {"lhs": t, "rhs": totals}, f"sparse_accumulate__{t.name}")
