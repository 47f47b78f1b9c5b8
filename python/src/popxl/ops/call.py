"""Calling a graph, and how the caller's tensors and the graph's belong together."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from popxl._aliases import note_write
from popxl.context import gcg
from popxl.graph import Graph, Op
from popxl.ops._adding import add_op
from popxl.tensor import Tensor, TensorLike

__all__ = ["CallSiteInfo", "call", "call_with_info"]

Inputs: TypeAlias = TensorLike | Iterable[TensorLike]
InputsDict: TypeAlias = Mapping[Tensor, TensorLike] | None


def checked_index(index: int, among: Sequence[object], role: str) -> int:
    if not 0 <= index < len(among):
        raise IndexError(f"there is no {role} {index}; there are {len(among)}")
    return index


class SiteInfo:
    """What the sites of calls, repeats and conditionals have in common."""

    def __init__(self, op: Op, graphs: Sequence[Graph]) -> None:
        self._op, self._graphs = op, graphs

    @property
    def inputs(self) -> tuple[Tensor, ...]:
        return self._op.inputs

    @property
    def outputs(self) -> tuple[Tensor, ...]:
        """The results. They grow when `autodiff` gives the graph further outputs."""
        ir = self._op.graph.ir
        return ir._find_all(ir._engine.op_outputs(self._op.name))

    def parent_input(self, idx: int) -> Tensor:
        return self.inputs[checked_index(idx, self.inputs, "input")]

    def parent_output(self, idx: int) -> Tensor:
        return self.outputs[checked_index(idx, self.outputs, "output")]

    def graph_to_parent(self, graph_tensor: Tensor) -> Tensor:
        """The caller's tensor for an input or output of the graph."""
        for own, parent in self._pairs():
            if own is graph_tensor:
                return parent
        raise ValueError(f"{graph_tensor} is no input or output of the called graph")

    def parent_to_graph(self, parent_tensor: Tensor) -> Tensor:
        """The graph's first input or output for one of the caller's tensors."""
        for own, parent in self._pairs():
            if parent is parent_tensor:
                return own
        raise ValueError(f"{parent_tensor} is no input or result of the call")

    def _pairs(self) -> list[tuple[Tensor, Tensor]]:
        """Each input and then each output of the graphs, with the caller's tensor."""
        inputs = [tensor for graph in self._graphs for tensor in graph.inputs]
        pairs = list(zip(inputs, self.inputs[len(self.inputs) - len(inputs) :], strict=True))
        return pairs + [pair for graph in self._graphs for pair in zip(graph.outputs, self.outputs, strict=True)]


class CallSiteInfo(SiteInfo):
    """One call or repeat. Inputs and outputs have the same positions on both sides."""

    @property
    def called_graph(self) -> Graph:
        return self._graphs[0]

    def graph_to_parent_input_index(self, idx: int) -> int:
        return checked_index(idx, self.inputs, "input")

    def graph_to_parent_output_index(self, idx: int) -> int:
        return checked_index(idx, self.outputs, "output")

    parent_to_graph_input_index = graph_to_parent_input_index
    parent_to_graph_output_index = graph_to_parent_output_index

    def set_parent_input_modified(self, parent_tensor: Tensor, infer_modified_regions: bool = False) -> None:
        """Passes one of the call's inputs by reference, so that the graph's writes reach it."""
        if parent_tensor not in self.inputs:
            raise ValueError(f"{parent_tensor} is no input of the call")
        position = self.inputs.index(parent_tensor)
        parent_tensor.ir._engine.set_modified(self._op.name, position)
        self._note_writes({position})

    def _note_writes(self, positions: Iterable[int]) -> None:
        with self._op.graph as graph:
            for position in sorted(set(graph.ir._engine.op_writes(self._op.name)).intersection(positions)):
                note_write(self.inputs[position], self._op.name)


def match_inputs(graph: Graph, role: str, listed: Iterable[Inputs] | None, named: InputsDict) -> list[Tensor]:
    """A tensor for each input of a graph. A plain value becomes a constant of the input's type."""
    if not isinstance(graph, Graph) or graph is graph.main_graph:
        raise TypeError(f"the {role} graph must be one from ir.create_graph, found {graph!r:.80}")
    if graph.ir is not gcg().ir:
        raise ValueError(f"{graph} is a graph of another Ir")
    inputs = graph.inputs
    flat: list[object] = []
    for entry in listed or ():
        flat.extend(entry if isinstance(entry, Iterable) and not isinstance(entry, str) else [entry])
    if len(flat) > len(inputs):
        raise ValueError(f"Too many inputs have been provided: {graph} has {len(inputs)}, but was given {len(flat)}")
    given = dict(zip(inputs, flat, strict=False))
    for key, value in (named or {}).items():
        if key not in inputs:
            raise ValueError(f"{key} is not in the {role} graph, or is none of its inputs: {graph} has {inputs}")
        if key in given:
            raise ValueError(f"Graph input tensor is specified twice, by position and in the dictionary: {key}")
        given[key] = value
    missing = [tensor for tensor in inputs if tensor not in given]
    if missing:
        raise ValueError(f"Not enough inputs have been provided: {graph} lacks {missing}")
    return [_as_tensor(tensor, given[tensor]) for tensor in inputs]


def _as_tensor(graph_input: Tensor, value: object) -> Tensor:
    try:
        return graph_input._ensure_tensor(value)  # type: ignore[arg-type]
    except ValueError as error:
        raise TypeError(f"the value for {graph_input} cannot be made a tensor: {error}") from None


def result_names(graph: Graph) -> list[str]:
    return [*graph._result_names, *(tensor.name for tensor in graph.outputs[len(graph._result_names) :])]


def invoke(kind: str, graph: Graph, inputs: Iterable[Inputs], named: InputsDict, **attributes: object) -> CallSiteInfo:
    operands = match_inputs(graph, "called", inputs, named)
    info = CallSiteInfo(add_op(kind, {"inputs": operands}, result_names(graph), graph=graph.id, **attributes), [graph])
    info._note_writes(range(len(operands)))
    return info


def call(graph: Graph, *inputs: Inputs, inputs_dict: InputsDict = None) -> tuple[Tensor, ...]:
    """Runs a graph, and gives all its outputs. Inputs pass by value, and all calls of one graph share its code."""
    return invoke("call", graph, inputs, inputs_dict).outputs


def call_with_info(
    graph: Graph, *inputs: Inputs, inputs_dict: InputsDict = None, check_inputs: bool = True
) -> CallSiteInfo:
    """As `call`, for when the call's tensors must be matched to the graph's, as after `autodiff`.

    Differs: needs every input, whatever `check_inputs` is.
    """
    return invoke("call", graph, inputs, inputs_dict)
