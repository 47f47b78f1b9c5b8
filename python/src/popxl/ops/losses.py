"""The negative log likelihood. The classes lie along the last axis."""

from typing import Literal, TypeAlias

from popxl import dtypes
from popxl.ops._adding import apply, result, spelt_out
from popxl.ops.arithmetic import clip
from popxl.ops.logic import equal
from popxl.ops.reductions import sum
from popxl.ops.utils import cast_if_needed
from popxl.tensor import Tensor, constant

Reduction: TypeAlias = Literal["mean", "sum", "none"]


def nll_loss(
    probs: Tensor,
    labels: Tensor,
    ignore_index: int | None = None,
    reduction: Reduction = "mean",
    log_prob: bool = False,
) -> Tensor:
    """Takes probabilities, or with `log_prob` their logarithms."""
    rules = {"ignore_index": ignore_index, "reduction": reduction, "log_prob": bool(log_prob)}
    return apply("nll_loss", {"probs": probs, "labels": labels}, **rules)


def nll_loss_with_softmax_grad(
    probs: Tensor,
    labels: Tensor,
    loss_grad: float | Tensor = 1,
    ignore_index: int | None = None,
    reduction: Reduction = "mean",
) -> tuple[Tensor, Tensor]:
    """The loss, and its gradient by the logits whose softmax is `probs`, times `loss_grad`."""
    loss = apply("nll_loss", {"probs": probs, "labels": labels}, "loss", ignore_index=ignore_index, reduction=reduction)
    with spelt_out("nll_loss_with_softmax_grad"):
        factor = cast_if_needed(probs._ensure_tensor(loss_grad, dtypes.float32), dtypes.float32)
        count: Tensor = constant(labels.nelms, dtypes.float32)
        if ignore_index is not None:
            # A negative index matches the uint32 label with the same bits.
            signed = (
                cast_if_needed(labels, dtypes.int32) if ignore_index < 0 and labels.dtype is dtypes.uint32 else labels
            )
            counted = cast_if_needed(~equal(signed, constant(ignore_index, signed.dtype)), dtypes.float32)
            factor, count = factor * counted, clip(sum(counted), min=1)
        if reduction == "mean":
            factor = factor / count
        hot = apply("onehot", {"t": labels, "values": constant([0, 1], probs.dtype)}, num_classes=probs.shape[-1])
        gradient = (probs - hot) * cast_if_needed(factor.reshape([*factor.shape, 1]), probs.dtype)
    return loss, result(gradient, "dx")
