"""A function for `create_graph` that keeps state."""

from collections.abc import Callable
from typing import Any

__all__ = ["Module"]


class Module:
    """Define `build`, and keep weights as attributes made by `graph_input`. Calling the module calls `build`."""

    build: Callable[..., Any]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.build(*args, **kwargs)
