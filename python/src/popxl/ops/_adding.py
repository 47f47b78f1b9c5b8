"""Adds ops to the current graph. The engine infers and checks; this only hands over."""

import json
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import FrameType

from popxl._aliases import engine_id, note_use, note_write, ops_to_follow, share_memory
from popxl._wire import to_json
from popxl.context import current, gcg, name_scope
from popxl.graph import Op
from popxl.tensor import Tensor

_PACKAGES = ("popxl", "contextlib")

Operands = Mapping[str, Tensor | list[Tensor]]


def _caller() -> str | None:
    """The line of the user's program, as `file:line`. A saved graph holds it, so it is relative where it can be."""
    frame: FrameType | None = sys._getframe()
    while frame and str(frame.f_globals.get("__name__")).partition(".")[0] in _PACKAGES:
        frame = frame.f_back
    if frame is None:
        return None
    return f"{frame.f_code.co_filename.removeprefix(os.path.join(os.getcwd(), ''))}:{frame.f_lineno}"


def require_tensors(**operands: object) -> None:
    for name, operand in operands.items():
        if not isinstance(operand, Tensor):
            advice = "; make it one with popxl.constant" if isinstance(operand, int | float) else ""
            raise TypeError(f"the operand `{name}` is not a Tensor, but {operand!r:.80}{advice}")


def add_op(kind: str, operands: Operands, names: Sequence[str] = (), /, **parameters: object) -> Op:
    """A parameter is an operand if it is a tensor, and else an attribute. `names` are for the leading outputs."""
    graph, ir = gcg(), gcg().ir
    inputs: list[tuple[str, Tensor]] = []
    for name, given in operands.items():
        for tensor in given if name in ("ts", "inputs") and isinstance(given, list) else [given]:
            require_tensors(**{name: tensor})
            assert isinstance(tensor, Tensor)
            inputs.append((name, tensor))
    inputs += [(name, value) for name, value in parameters.items() if isinstance(value, Tensor)]
    tensors = tuple(tensor for _, tensor in inputs)
    request = {
        "graph": graph.id,
        "op": kind,
        # The engine is told only that a tensor of another Ir is foreign.
        "inputs": [(name, engine_id(tensor) if tensor.ir is ir else None) for name, tensor in inputs],
        "attrs": {name: value for name, value in parameters.items() if not isinstance(value, Tensor | None)},
        "outputs": [ir._engine.reserve_id(graph.id, current.scope, name) for name in names],
        "scope": current.scope or None,
        "ipu": current.ipu,
        "tileSet": current.tile_set,
        "after": list(dict.fromkeys(current.preceding_ops(graph) + ops_to_follow([t for t in tensors if t in graph]))),
        "source": _caller(),
    }
    name, results = json.loads(ir._engine.add_op(to_json(request)))
    op = Op(name, kind, graph, tensors, tuple(map(ir._adopt, results)))
    current.add_to_sequence(graph, [name])
    note_use(tensors, name)
    if kind.endswith("_"):
        share_memory(op.outputs[0], op.inputs[0])
        note_write(op.outputs[0], name)
    for hook in list(graph._hooks.values()):
        hook(op)
    return op


def apply(kind: str, operands: Operands, name: str | None = None, /, **parameters: object) -> Tensor:
    """As `add_op`, for the first result alone."""
    return add_op(kind, operands, [name] if name else [], **parameters).outputs[0]


@contextmanager
def spelt_out(op: str, **operands: object) -> Iterator[None]:
    """A block of the engine's ops that make up one of PopXL's. They share a scope, and their tensors are not listed."""
    require_tensors(**operands)
    with name_scope(op), current.changed(is_within_op=True):
        yield


def result(value: Tensor, name: str) -> Tensor:
    """Gives the result of a `spelt_out` block its name, at no cost."""
    return apply("identity", {"t": value}, name)


def overwrite(t: Tensor, value: Tensor, name: str | None = None) -> Tensor:
    """Ends an in-place op that is spelt out, and gives the alias of `t`."""
    return apply("copy_var_update_", {"t": t, "X": value}, name)
