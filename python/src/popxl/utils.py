"""From whatever array a caller has to NumPy's."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from popxl import dtypes

__all__ = ["downcast_np_dtypes", "to_numpy"]

downcast_np_dtypes: dict[np.dtype[Any], np.dtype[Any]] = {
    np.dtype(f"{kind}64"): np.dtype(f"{kind}32") for kind in ("int", "uint", "float")
}


def to_numpy(x: Any, dtype: dtypes.dtype | None = None, downcast: bool = True, copy: bool = True) -> NDArray[Any]:
    """An array from numbers, a NumPy array or a PyTorch tensor. With no dtype, `downcast` makes 64 bits 32."""
    array = np.asarray(x.detach().cpu() if type(x).__module__.startswith("torch") and hasattr(x, "detach") else x)
    if array.dtype.kind not in "biufcV":
        raise ValueError(f"expected numbers, found {x!r:.80}")
    if dtype is not None:
        return array.astype(dtypes.dtype.as_dtype(dtype).as_numpy(), copy=copy)
    native = array.dtype.newbyteorder("=")
    converted = array.astype(downcast_np_dtypes.get(native, native) if downcast else native, copy=copy)
    if converted.dtype != native and native.kind != "f" and (converted != array).any():
        lost = array[converted != array].flat[0]
        raise ValueError(f"{converted.dtype} cannot hold {lost}; give a dtype, or downcast=False")
    return converted
