"""Makes a graph by running a function on tensors that stand for its arguments."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from popxl.module import Module
from popxl.tensor import Tensor, TensorSpec, graph_input, graph_output

if TYPE_CHECKING:
    from popxl.graph import Graph
    from popxl.ir import Ir


def _stand_in(parameter: inspect.Parameter, argument: Any) -> Any:
    """The argument, with a new input for each tensor in it."""
    # By its text, so that it is found within `list[…]` and in an annotation that was never evaluated.
    by_ref = "TensorByRef" in str(parameter.annotation)
    if isinstance(argument, Tensor | TensorSpec):
        return graph_input(argument.shape, argument.dtype, parameter.name, by_ref)
    if parameter.kind is parameter.VAR_KEYWORD:
        named = argument
    elif isinstance(argument, list | tuple):
        named = {f"{parameter.name}_{position}": entry for position, entry in enumerate(argument)}
    else:
        return argument
    are_tensors = [isinstance(entry, Tensor | TensorSpec) for entry in named.values()]
    if not any(are_tensors):
        return argument
    if not all(are_tensors):
        raise TypeError(f"the argument {parameter.name} mixes tensors and other values: {argument!r:.200}")
    inputs = {name: graph_input(entry.shape, entry.dtype, name, by_ref) for name, entry in named.items()}
    return inputs if isinstance(argument, dict) else list(inputs.values())


def trace(ir: Ir, fn: Callable[..., Any], args: Iterable[Any], kwargs: Mapping[str, Any]) -> Graph:
    if not callable(fn):
        raise TypeError(f"create_graph takes a function or a popxl.Module, found {fn!r:.80}")
    name = getattr(fn, "__qualname__", type(fn).__qualname__).replace(".<locals>", "")
    signature = inspect.signature(fn.build if isinstance(fn, Module) else fn)
    try:
        bound = signature.bind(*args, **kwargs)
    except TypeError as error:
        raise ValueError(f"the arguments do not fit {name}: {error}") from None
    bound.apply_defaults()
    with ir.create_empty_graph(name) as graph:
        for parameter, argument in bound.arguments.items():
            bound.arguments[parameter] = _stand_in(signature.parameters[parameter], argument)
        result = fn(*bound.args, **bound.kwargs)
        for output in () if result is None else result if isinstance(result, Iterable) else [result]:
            if not isinstance(output, Tensor):
                raise ValueError(f"{name} must return None, a Tensor or an iterable of them, found {result!r:.200}")
            graph_output(output)
    return graph
