"""Running a graph many times."""

from popxl.graph import Graph
from popxl.ops.call import CallSiteInfo, Inputs, InputsDict, invoke
from popxl.tensor import Tensor

__all__ = ["repeat", "repeat_with_info"]


def repeat(graph: Graph, repeat_count: int, *inputs: Inputs, inputs_dict: InputsDict = None) -> tuple[Tensor, ...]:
    """Runs a graph many times. Its N outputs are the first N inputs of the next pass."""
    return repeat_with_info(graph, repeat_count, *inputs, inputs_dict=inputs_dict).outputs


def repeat_with_info(
    graph: Graph, repeat_count: int, *inputs: Inputs, inputs_dict: InputsDict = None, check_inputs: bool = True
) -> CallSiteInfo:
    """As `repeat`, with the call site.

    Differs: `called_graph` is the graph that was given, and not a wrapper around it.
    """
    if repeat_count < 0:
        raise ValueError(f"Repeat count must be >= 0, found {repeat_count}")
    if isinstance(graph, Graph) and len(graph.outputs) > len(graph.inputs):
        counts = f"{len(graph.outputs)} outputs and {len(graph.inputs)} inputs"
        raise ValueError(f"To repeat the subgraph {graph.id}, each output must feed an input, but it has {counts}")
    return invoke("repeat", graph, inputs, inputs_dict, repeat_count=repeat_count)
