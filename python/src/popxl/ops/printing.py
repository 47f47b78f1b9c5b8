"""Printing a tensor while the program runs. Its values reach the host through a stream of their own."""

import sys
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from popxl.context import current
from popxl.ops._adding import add_op, require_tensors, result, spelt_out
from popxl.ops.transfers import host_store
from popxl.streams import d2h_stream
from popxl.tensor import Tensor

_FLOAT_FORMATS = {"auto": "g", "fixed": "f", "scientific": "e", "none": "g"}


def print_tensor(
    t: Tensor,
    title: str | None = None,
    print_self: bool = True,
    print_gradient: bool = False,
    summarise_threshold: int = 1000,
    edge_items: int = 3,
    max_line_width: int = 75,
    digits: int = 8,
    float_format: Literal["auto", "fixed", "scientific", "none"] = "auto",
    separator: str = " ",
    open_bracket: str = "[",
    close_bracket: str = "]",
) -> Tensor:
    """Prints to standard error at each execution, and gives the same value.

    Differs: prints a gradient only in the graph that `autodiff` is given, and not in those that it calls.
    """
    require_tensors(t=t)
    if float_format not in _FLOAT_FORMATS:
        raise ValueError(f"float_format must be one of {list(_FLOAT_FORMATS)}, found {float_format!r}")
    title = title or f"print_{t.name}"

    def print_each_time(tensor: Tensor, heading: str) -> None:
        def show(values: NDArray[Any]) -> None:
            text = np.array2string(
                values,
                max_line_width=max_line_width or sys.maxsize,
                separator=separator,
                formatter={"float_kind": lambda value: f"{value:.{digits}{_FLOAT_FORMATS[float_format]}}"},
                threshold=summarise_threshold or sys.maxsize,
                edgeitems=edge_items,
            )
            brackets = {ord("["): open_bracket, ord("]"): close_bracket}
            print(f"{heading}:", text.translate(brackets), sep="\n" if values.ndim > 1 else " ", file=sys.stderr)

        with current.changed(scopes=()):
            stream = d2h_stream(tensor.shape, tensor.dtype, heading)
        tensor.ir._printers[stream.tensor_id] = show
        host_store(stream, tensor)

    if print_self:
        print_each_time(t, title)
    if print_gradient and t.dtype.is_floating_point:
        with spelt_out("print_tensor"):
            # The gradient of the first of two negations is a tensor that holds t's.
            first = add_op("negate", {"t": t})
            t.ir._gradient_prints[first.name] = lambda gradient: print_each_time(gradient, f"{title}_gradient")
            t = -first.outputs[0]
    return result(t, "print_out")
