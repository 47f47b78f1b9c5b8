"""The steps of Adam, LAMB and AdaMax. They compute in float32, and each number may also be a tensor."""

from typing import TypeAlias

from popxl import dtypes
from popxl.ops._adding import apply, result, spelt_out
from popxl.ops.arithmetic import add_, scaled_add_, sqrt
from popxl.ops.logic import where
from popxl.ops.utils import cast_if_needed
from popxl.tensor import Tensor, constant

Scalar: TypeAlias = float | Tensor


def _single(value: Scalar) -> Tensor:
    return cast_if_needed(value, dtypes.float32) if isinstance(value, Tensor) else constant(value, dtypes.float32)


def _updater(
    moments: tuple[Tensor, Tensor],
    weight: Tensor | None,
    time_step: Tensor | None,
    weight_decay: Scalar | None,
    betas: tuple[Scalar | None, Scalar | None],
    epsilon: Scalar,
    takes_root: bool,
) -> Tensor:
    decays = weight_decay is not None and weight_decay != 0
    if decays and weight is None:
        raise ValueError("Weight decay requires weight to be not None.")
    if time_step is not None and (betas[0] is None or (takes_root and betas[1] is None)):
        raise ValueError("Bias correction requires both beta1 and beta2 not None.")
    with spelt_out("updater", acc_first_order=moments[0], acc_second_order=moments[1]):
        step = None if time_step is None else _single(add_(time_step, time_step._ensure_tensor(1)))
        first, second = (
            _single(moment) if step is None or beta is None else _single(moment) / (1 - _single(beta) ** step)
            for moment, beta in zip(moments, betas, strict=True)
        )
        update, dtype = first / ((sqrt(second) if takes_root else second) + _single(epsilon)), moments[0].dtype
        if decays and weight is not None and weight_decay is not None:
            update, dtype = update + _single(weight_decay) * _single(weight), weight.dtype
        update = cast_if_needed(update, dtype)
    return result(update, "Updater")


def adam_updater(
    acc_first_order: Tensor,
    acc_second_order: Tensor,
    weight: Tensor | None = None,
    time_step: Tensor | None = None,
    weight_decay: Scalar | None = None,
    beta1: Scalar | None = None,
    beta2: Scalar | None = None,
    epsilon: Scalar = 1e-7,
) -> Tensor:
    """m / (√v + epsilon) + weight_decay · weight. A time step is raised by 1, and corrects the bias of both moments."""
    moments = (acc_first_order, acc_second_order)
    return _updater(moments, weight, time_step, weight_decay, (beta1, beta2), epsilon, takes_root=True)


lamb_updater = adam_updater


def adamax_updater(
    acc_first_order: Tensor,
    acc_second_order: Tensor,
    weight: Tensor | None = None,
    time_step: Tensor | None = None,
    weight_decay: Scalar | None = None,
    beta1: Scalar = 0.9,
    epsilon: Scalar = 1e-7,
) -> Tensor:
    """As `adam_updater` with no root, and with the first moment alone corrected."""
    if time_step is None:
        raise ValueError("AdaMax requires time_step not None.")
    moments = (acc_first_order, acc_second_order)
    return _updater(moments, weight, time_step, weight_decay, (beta1, None), epsilon, takes_root=False)


def adam_var_update(
    t: Tensor,
    x: Tensor,
    r1: Tensor,
    r2: Tensor,
    learning_rate: Scalar | None = None,
    max_weight_norm: Scalar | None = None,
) -> Tensor:
    """Overwrites t with t - learning_rate · x · min(√r1, max_weight_norm) / √r2.

    The ratio is 1 where one of its three figures is 0. As in PopART, a number that is left out is 0.
    """
    with spelt_out("adam_var_update", t=t, x=x, r1=r1, r2=r2):
        limit = _single(0 if max_weight_norm is None else max_weight_norm)
        weight_norm, update_norm = apply("minimum", {"ts": [sqrt(_single(r1)), limit]}), sqrt(_single(r2))
        trust = where(weight_norm & update_norm, weight_norm / update_norm, _single(1))
        rate = -_single(0 if learning_rate is None else learning_rate) * trust
    return scaled_add_(t, x, b=rate)
