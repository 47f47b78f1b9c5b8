"""Normalisation."""

from popxl.ops._adding import apply
from popxl.tensor import Tensor


def group_norm(t: Tensor, weight: Tensor, bias: Tensor, num_groups: int, eps: float = 1e-5) -> Tensor:
    """Normalises each group of neighbouring channels of [samples, channels, …].

    Differs: the variance is the stable one, unless the session has `numerics="popart"`.
    """
    return apply("group_norm", {"t": t, "weight": weight, "bias": bias}, num_groups=num_groups, eps=eps)


def layer_norm(t: Tensor, weight: Tensor, bias: Tensor, eps: float = 1e-5) -> Tensor:
    """`group_norm` with one group: it normalises over all axes but the first, and scales along axis 1."""
    return apply("layer_norm", {"t": t, "weight": weight, "bias": bias}, eps=eps)


def batch_norm_inference(
    t: Tensor, scale: Tensor, bias: Tensor, mean: Tensor, var: Tensor, epsilon: float = 1e-5, momentum: float = 0.9
) -> Tensor:
    """Normalises each channel by a given mean and variance."""
    operands = {"t": t, "scale": scale, "bias": bias, "mean": mean, "var": var}
    return apply("batch_norm_inference", operands, epsilon=epsilon, momentum=momentum)
