"""Activations, each also in a form that overwrites its operand."""

from popxl.ops._adding import apply
from popxl.tensor import Tensor


def _in_place(kind: str, t: Tensor) -> Tensor:
    return apply(f"{kind}_", {"t": t}, f"{kind}_out")


def exp(t: Tensor) -> Tensor:
    """The exponential."""
    return apply("exp", {"t": t})


def exp_(t: Tensor) -> Tensor:
    """Overwrites t with exp(t)."""
    return _in_place("exp", t)


def relu(t: Tensor) -> Tensor:
    """The larger of t and 0."""
    return apply("relu", {"t": t})


def relu_(t: Tensor) -> Tensor:
    """Overwrites t with relu(t)."""
    return _in_place("relu", t)


def gelu(t: Tensor) -> Tensor:
    """The Gaussian error linear unit, approximated with tanh."""
    return apply("gelu", {"t": t})


def gelu_(t: Tensor) -> Tensor:
    """Overwrites t with gelu(t)."""
    return _in_place("gelu", t)


def geluerf(t: Tensor) -> Tensor:
    """The exact Gaussian error linear unit."""
    return apply("geluerf", {"t": t})


def geluerf_(t: Tensor) -> Tensor:
    """Overwrites t with geluerf(t)."""
    return _in_place("geluerf", t)


def swish(t: Tensor) -> Tensor:
    """t times its sigmoid."""
    return apply("swish", {"t": t})


def swish_(t: Tensor) -> Tensor:
    """Overwrites t with swish(t)."""
    return _in_place("swish", t)


def tanh(t: Tensor) -> Tensor:
    """The hyperbolic tangent."""
    return apply("tanh", {"t": t})


def softmax(t: Tensor, axis: int) -> Tensor:
    """Normalises over all the axes from `axis` to the last together, as ONNX did up to opset 11."""
    return apply("softmax", {"t": t}, axis=axis)
