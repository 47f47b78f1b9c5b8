"""Gradient graphs, and how to call them."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Any, Literal, overload

from popxl._wire import to_json
from popxl.context import current
from popxl.graph import Graph
from popxl.ir import Ir
from popxl.ops.call import CallSiteInfo
from popxl.ops.utils import check_in_graph
from popxl.tensor import Tensor

__all__ = ["ExpectedConnection", "ExpectedConnectionType", "GradGraphInfo", "autodiff"]


class ExpectedConnectionType(Enum):
    Fwd = "Fwd"
    """A forward tensor's value."""
    FwdGrad = "FwdGrad"
    """Its gradient."""


@dataclass(frozen=True)
class ExpectedConnection:
    """What an input or output of a gradient graph is."""

    connection_type: ExpectedConnectionType
    fwd_tensor: Tensor


class GradGraphInfo:
    """A gradient graph. It takes the provided gradients and then forward values, and gives the required gradients."""

    def __init__(self, ir: Ir, entry: Mapping[str, Any]) -> None:
        def connect(part: str, kind: ExpectedConnectionType) -> tuple[ExpectedConnection, ...]:
            return tuple(ExpectedConnection(kind, tensor) for tensor in ir._find_all(entry[part]))

        self._entry = entry
        self.graph, self.forward_graph = ir._graph(entry["graph"]), ir._graph(entry["forward"])
        provided = connect("provided", ExpectedConnectionType.FwdGrad)
        self.expected_inputs = provided + connect("activations", ExpectedConnectionType.Fwd)
        self.expected_outputs = connect("required", ExpectedConnectionType.FwdGrad)
        self.graph._result_names = [f"Gradient___{tensor.name}" for tensor in self.outputs]

    @property
    def inputs(self) -> tuple[Tensor, ...]:
        """The forward tensor behind each input of `graph`."""
        return tuple(connection.fwd_tensor for connection in self.expected_inputs)

    @property
    def outputs(self) -> tuple[Tensor, ...]:
        """The forward tensor behind each output of `graph`."""
        return tuple(connection.fwd_tensor for connection in self.expected_outputs)

    def inputs_dict(self, fwd_call_info: CallSiteInfo) -> dict[Tensor, Tensor]:
        """The `inputs_dict` that gives `graph` the values of one forward call."""
        _check_calls(fwd_call_info, self.forward_graph)
        pairs = list(zip(self.graph.inputs, self.inputs, strict=False))[len(self._entry["provided"]) :]
        return {own: fwd_call_info.graph_to_parent(forward) for own, forward in pairs}

    def fwd_graph_ins_to_grad_parent_outs(self, grad_call_info: CallSiteInfo) -> dict[Tensor, Tensor]:
        """The gradients that a call of `graph` gives, by the forward graph's input."""
        _check_calls(grad_call_info, self.graph)
        return dict(zip(self.outputs, grad_call_info.outputs, strict=False))

    def fwd_parent_ins_to_grad_parent_outs(
        self, fwd_call_info: CallSiteInfo, grad_call_info: CallSiteInfo
    ) -> dict[Tensor, Tensor]:
        """The same, by the tensor that a forward call was given. One that was given twice has the sum of both."""
        _check_calls(fwd_call_info, self.forward_graph)
        gradients: dict[Tensor, Tensor] = {}
        for forward, gradient in self.fwd_graph_ins_to_grad_parent_outs(grad_call_info).items():
            parent = fwd_call_info.graph_to_parent(forward)
            with gradient._graph:
                gradients[parent] = gradients[parent] + gradient if parent in gradients else gradient
        return gradients

    def __repr__(self) -> str:
        parts = (self.graph.id, self.expected_inputs, self.expected_outputs)
        return "GradGraphInfo[graph={}, expected_inputs={}, expected_outputs={}]".format(*parts)


def _check_calls(site: CallSiteInfo, graph: Graph) -> None:
    if not isinstance(site, CallSiteInfo) or site.called_graph is not graph:
        raise TypeError(f"expected the result of call_with_info for {graph}, found {site!r:.80}")


def _print_gradients(info: GradGraphInfo) -> None:
    """Adds the prints that `print_tensor` asked for, each of which finds its gradient by the name of an op."""
    ir = info.graph.ir
    for op, add_print in ir._gradient_prints.items():
        scope = f"{op.removeprefix(f'{info.forward_graph.id}/')}.grad/"
        shares = [tensor for tensor in info.graph.tensors if tensor.name.startswith(scope)]
        if shares and op.startswith(f"{info.forward_graph.id}/"):
            with info.graph, current.changed(ipu=shares[-1].ipu, tile_set=shares[-1].tile_set):
                add_print(shares[-1])


_Tensors = Iterable[Tensor] | None
_Known = Mapping[Graph, GradGraphInfo] | None


@overload
def autodiff(
    graph: Graph,
    grads_provided: _Tensors = None,
    grads_required: _Tensors = None,
    called_graphs_grad_info: _Known = None,
    return_all_grad_graphs: Literal[False] = False,
) -> GradGraphInfo: ...
@overload
def autodiff(
    graph: Graph,
    grads_provided: _Tensors = None,
    grads_required: _Tensors = None,
    called_graphs_grad_info: _Known = None,
    *,
    return_all_grad_graphs: Literal[True],
) -> dict[Graph, GradGraphInfo]: ...
def autodiff(
    graph: Graph,
    grads_provided: _Tensors = None,
    grads_required: _Tensors = None,
    called_graphs_grad_info: _Known = None,
    return_all_grad_graphs: bool = False,
) -> GradGraphInfo | dict[Graph, GradGraphInfo]:
    """Makes a graph's gradient graph. By default it takes the gradients of all float outputs, for all float inputs.

    The forward graph, and each of its calls, gains the outputs that the gradients need.

    Differs: an op with no gradient is an error that names it, where PopXL would silently pass nothing back.
    """
    if not isinstance(graph, Graph):
        raise TypeError(f"autodiff takes a Graph, found {graph!r:.80}")

    def ids(role: str, tensors: _Tensors) -> list[str] | None:
        listed = None if tensors is None else list(tensors)
        check_in_graph(graph, **{f"{role}[{at}]": tensor for at, tensor in enumerate(listed or ())})
        return None if listed is None else [tensor.id for tensor in listed]

    request = {
        "graph": graph.id,
        "provided": ids("grads_provided", grads_provided),
        "required": ids("grads_required", grads_required),
        "known": [info._entry for info in (called_graphs_grad_info or {}).values()],
    }
    own, *others = (GradGraphInfo(graph.ir, entry) for entry in json.loads(graph.ir._engine.autodiff(to_json(request))))
    _print_gradients(own)
    if not return_all_grad_graphs:
        return own
    # Calls that want different gradients of one graph each have their own; the fullest stands for all.
    return {info.forward_graph: info for info in (*sorted(others, key=lambda info: len(info.outputs)), own)}
