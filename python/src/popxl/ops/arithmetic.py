"""Arithmetic on elements. Binary ops broadcast, and take operands of one type: there is no promotion."""

import math

from popxl import dtypes
from popxl.context import current
from popxl.ops._adding import apply, overwrite, require_tensors, result, spelt_out
from popxl.ops.utils import cast_if_needed
from popxl.tensor import Tensor, TensorLike, constant
from popxl.utils import to_numpy


def add(lhs: Tensor, rhs: Tensor) -> Tensor:
    """lhs + rhs."""
    return apply("add", {"lhs": lhs, "rhs": rhs})


def add_(lhs: Tensor, rhs: Tensor) -> Tensor:
    """Overwrites lhs with lhs + rhs."""
    return apply("add_", {"lhs": lhs, "rhs": rhs})


def sub(lhs: Tensor, rhs: Tensor) -> Tensor:
    """lhs - rhs."""
    return apply("sub", {"lhs": lhs, "rhs": rhs})


def mul(lhs: Tensor, rhs: Tensor) -> Tensor:
    """lhs * rhs."""
    return apply("mul", {"lhs": lhs, "rhs": rhs})


def div(lhs: Tensor, rhs: Tensor) -> Tensor:
    """lhs / rhs. Integers stay integers, and round towards zero."""
    return apply("div", {"lhs": lhs, "rhs": rhs})


def fmod(lhs: Tensor, rhs: Tensor) -> Tensor:
    """The remainder, with the sign of lhs."""
    return apply("fmod", {"lhs": lhs, "rhs": rhs})


def abs(t: Tensor) -> Tensor:
    """The magnitude."""
    return apply("abs", {"t": t})


def negate(t: Tensor) -> Tensor:
    """-t."""
    return apply("negate", {"t": t})


def sign(t: Tensor) -> Tensor:
    """-1, 0 or 1."""
    return apply("sign", {"t": t})


def ceil(t: Tensor) -> Tensor:
    """Rounds up."""
    return apply("ceil", {"t": t})


def floor(t: Tensor) -> Tensor:
    """Rounds down."""
    return apply("floor", {"t": t})


def sqrt(t: Tensor) -> Tensor:
    """The square root."""
    return apply("sqrt", {"t": t})


def log(t: Tensor) -> Tensor:
    """The natural logarithm."""
    return apply("log", {"t": t})


def log2(t: Tensor) -> Tensor:
    """The logarithm to base 2."""
    return apply("log2", {"t": t})


def sin(t: Tensor) -> Tensor:
    """The sine."""
    return apply("sin", {"t": t})


def cos(t: Tensor) -> Tensor:
    """The cosine."""
    return apply("cos", {"t": t})


def pow(t: Tensor, e: TensorLike) -> Tensor:
    """t to the power e, in t's type. The exponent may be a number, and of another type."""
    if isinstance(e, Tensor) and isinstance(t, Tensor) and e.dtype is t.dtype:
        return apply("pow", {"t": t, "e": e})
    with spelt_out("pow", t=t):
        own = e.dtype if isinstance(e, Tensor) else dtypes.dtype.as_dtype(to_numpy(e))
        dtype = dtypes.float32 if own.is_floating_point and not t.dtype.is_floating_point else t.dtype
        exponent = cast_if_needed(t._ensure_tensor(e, dtype), dtype)
        power = cast_if_needed(apply("pow", {"t": cast_if_needed(t, dtype), "e": exponent}), t.dtype)
    return result(power, "pow_out")


def maximum(*ts: Tensor) -> Tensor:
    """The largest of some tensors at each element."""
    return apply("maximum", {"ts": list(ts)})


def clip(t: Tensor, min: float = -math.inf, max: float = math.inf) -> Tensor:
    """Holds elements between two numbers."""
    return apply("clip", {"t": t}, min=None if min == -math.inf else min, max=None if max == math.inf else max)


clamp = clip


def cast(t: Tensor, data_type: dtypes.dtype) -> Tensor:
    """Converts to another type."""
    if data_type in (dtypes.float8_143, dtypes.float8_152):
        raise TypeError(f"cast cannot give {data_type.name}")
    require_tensors(t=t)
    data_type = dtypes.dtype.as_dtype(data_type)
    name = t.name.removeprefix(f"{current.scope}/") if current.scope else t.name
    return apply("cast", {"t": t}, f"{name}_{data_type.name}", data_type=data_type)


def scaled_add(X: Tensor, Y: Tensor, a: float | Tensor = 1.0, b: float | Tensor = 1.0) -> Tensor:
    """aX + bY, in X's type.

    Differs: takes every mix of numbers and tensors for a and b, and has a gradient.
    """
    return apply("scaled_add", {"X": X, "Y": Y}, a=a, b=b)


def scaled_add_(X: Tensor, Y: Tensor, a: float | Tensor = 1.0, b: float | Tensor = 1.0) -> Tensor:
    """Overwrites X with aX + bY."""
    return apply("scaled_add_", {"X": X, "Y": Y}, a=a, b=b)


def _incremented(t: Tensor, increment: float, modulus: float) -> Tensor:
    with spelt_out("increment_mod", t=t):
        # The sum may not fit a narrow type, though its remainder does.
        wide = dtypes.int32 if t.dtype.is_int and t.dtype.as_numpy().itemsize < 4 else t.dtype
        total = add(cast_if_needed(t, wide), constant(increment, wide))
        return cast_if_needed(fmod(total, constant(modulus, wide)), t.dtype)


def increment_mod(t: Tensor, increment: float, modulus: float) -> Tensor:
    """(t + increment) % modulus."""
    return result(_incremented(t, increment, modulus), "increment_mod_out")


def increment_mod_(t: Tensor, increment: float, modulus: float) -> Tensor:
    """Overwrites t with (t + increment) % modulus."""
    return overwrite(t, _incremented(t, increment, modulus), "increment_mod_out")
