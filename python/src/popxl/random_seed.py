"""Values for the seed tensors of random ops."""

import numpy as np
from numpy.typing import NDArray

__all__ = ["MAX_UINT64", "create_seeds", "two_uint32_to_uint64", "uint64_to_two_uint32"]

MAX_UINT64 = 2**64 - 1


def uint64_to_two_uint32(num: int) -> tuple[int, int]:
    """The high word and the low one."""
    if not 0 <= num <= MAX_UINT64:
        raise ValueError(f"expected a number from 0 to 2^64 - 1, found {num}")
    return divmod(int(num), 2**32)


def two_uint32_to_uint64(a: int, b: int) -> int:
    if not all(0 <= word < 2**32 for word in (a, b)):
        raise ValueError(f"expected two numbers from 0 to 2^32 - 1, found {a} and {b}")
    return int(a) << 32 | int(b)


def create_seeds(
    seed: int, offset: int = 0, batches_per_step: int = 1, gradient_accumulation_factor: int = 1, replicas: int = 1
) -> NDArray[np.uint32]:
    """Seeds of two words each, in an array with an axis for each count that is above 1."""
    counts = [count for count in (batches_per_step, gradient_accumulation_factor, replicas) if count != 1]
    draws = np.random.default_rng(seed + offset).integers(MAX_UINT64, size=counts, dtype=np.uint64, endpoint=True)
    return np.stack(np.divmod(draws, np.uint64(2**32)), axis=-1).astype(np.uint32)
