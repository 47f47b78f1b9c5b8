"""PopXL has a module for nearly every op, and programs import from those."""

import sys
from collections.abc import Iterable

_GROUPS = ("activation", "argminmax", "batch_norm", "negative_log_likelihood", "pool", "random_seed", "reduce")


def add_upstream_paths(ops: Iterable[str]) -> None:
    """Makes each such path lead to `popxl.ops`, which has every name."""
    for name in (*ops, *_GROUPS):
        sys.modules.setdefault(f"popxl.ops.{name}", sys.modules["popxl.ops"])
