"""Random ops. Each only reads its seed, a uint32 tensor of shape (2,): equal seeds give equal values."""

from collections.abc import Iterable

from popxl import dtypes
from popxl.ops._adding import add_op, apply, require_tensors, result, spelt_out
from popxl.tensor import Tensor


def random_uniform(
    seed_tensor: Tensor,
    shape: Iterable[int],
    low: float = 0.0,
    high: float = 1.0,
    dtype: dtypes.dtype | None = dtypes.float32,
) -> Tensor:
    """Samples from low to high."""
    dtype = dtypes.dtype.as_dtype(dtype or dtypes.float32)
    return apply("random_uniform", {"seed_tensor": seed_tensor}, shape=shape, low=low, high=high, dtype=dtype)


def random_normal(
    seed_tensor: Tensor,
    shape: Iterable[int],
    mean: float = 0.0,
    std: float = 1.0,
    dtype: dtypes.dtype | None = dtypes.float32,
) -> Tensor:
    """Samples of a normal distribution."""
    dtype = dtypes.dtype.as_dtype(dtype or dtypes.float32)
    return apply("random_normal", {"seed_tensor": seed_tensor}, shape=shape, mean=mean, std=std, dtype=dtype)


def split_random_seed(seed: Tensor, n: int = 2) -> tuple[Tensor, ...]:
    """New seeds from one."""
    require_tensors(seed=seed)
    if seed.dtype is not dtypes.uint32 or seed.shape != (2,):
        raise ValueError(f"a seed must be uint32 of the shape (2,), found {seed}")
    return add_op("split_random_seed", {"seed": seed}, n=n).outputs


def dropout(t: Tensor, seed_tensor: Tensor, p: float) -> Tensor:
    """Sets elements to 0 with the probability p, and divides the others by 1 - p. It is always on."""
    return apply("dropout", {"t": t, "seed_tensor": seed_tensor}, p=p)


def shaped_dropout(t: Tensor, seed_tensor: Tensor, shape: Iterable[int], ratio: float) -> Tensor:
    """As `dropout`, with a mask of a shape that broadcasts to t's."""
    with spelt_out("shaped_dropout", t=t):
        dropped = t * dropout(apply("full", {}, shape=shape, value=1, dtype=t.dtype), seed_tensor, ratio)
        if dropped.shape != t.shape:
            raise ValueError(f"the mask must broadcast to {t.shape}, but together they have the shape {dropped.shape}")
    return result(dropped, "shaped_dropout_out")
