"""Checks for those who write ops of their own from these. Tensors go by keyword, so that a message can name them."""

from popxl import dtypes
from popxl.graph import Graph
from popxl.ops._adding import apply, require_tensors
from popxl.tensor import Tensor

__all__ = ["cast_if_needed", "check_in_graph", "check_tensor_ipu_and_tile_set", "handle_negative_axis"]


def cast_if_needed(t: Tensor, data_type: dtypes.dtype) -> Tensor:
    require_tensors(t=t)
    return t if t.dtype is data_type else apply("cast", {"t": t}, data_type=data_type)


def check_in_graph(graph: Graph, /, **tensors: Tensor) -> None:
    require_tensors(**tensors)
    for name, tensor in tensors.items():
        if tensor not in graph:
            raise ValueError(f'the operand `{name}` is not in the current graph: "{tensor.id}" is of another one')


def check_tensor_ipu_and_tile_set(**tensors: Tensor) -> None:
    """Tensors that have no place yet are skipped."""
    placed = [(name, location) for name, tensor in tensors.items() if (location := tensor._location())]
    for part, subject in enumerate(("IPUs", "tile sets")):
        for name, there in placed[1:]:
            first, here = placed[0]
            if here[part] != there[part]:
                raise ValueError(f"`{first}` and `{name}` are on different {subject}: {here[part]} and {there[part]}")


def handle_negative_axis(t: Tensor, axis: int) -> int:
    if not -t.rank <= axis < t.rank:
        raise ValueError(f'"{t.id}" has the shape {t.shape}, and so no axis {axis}')
    return axis % t.rank
