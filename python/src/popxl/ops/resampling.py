"""Pooling and resizing a field."""

from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np

from popxl import dtypes
from popxl._unsupported import refuse
from popxl.ops._adding import apply, result, spelt_out
from popxl.ops.arithmetic import clip, floor
from popxl.ops.indexing import gather
from popxl.ops.logic import equal
from popxl.ops.products import PadType, unless_all
from popxl.ops.reductions import sum
from popxl.ops.utils import cast_if_needed
from popxl.ops.views import concat, detach
from popxl.tensor import Tensor, constant

Sizes = Iterable[int] | None


def _pool(
    kind: str, t: Tensor, kernel_size: Iterable[int], steps: Sequence[Sizes], auto_pad: PadType, ceil_mode: bool
) -> Tensor:
    stride, padding, out_pads, dilation, in_dilations = steps
    if unless_all(0, out_pads) or unless_all(1, in_dilations):
        refuse(f"{kind} with out_pads or in_dilations", "padding of the result or dilation of the input")
    window = {"stride": unless_all(1, stride), "padding": unless_all(0, padding), "dilation": unless_all(1, dilation)}
    return apply(kind, {"t": t}, kernel_size=kernel_size, auto_pad=auto_pad, ceil_mode=bool(ceil_mode), **window)


def average_pool(
    t: Tensor,
    kernel_size: Iterable[int],
    stride: Sizes = None,
    padding: Sizes = None,
    out_pads: Sizes = None,
    dilation: Sizes = None,
    in_dilations: Sizes = None,
    auto_pad: PadType = "not_set",
    ceil_mode: bool = False,
) -> Tensor:
    """The mean of each window, without the padding. The stride is 1 by default.

    Differs: refuses `out_pads` and `in_dilations` that would change the result.
    """
    return _pool(
        "average_pool", t, kernel_size, (stride, padding, out_pads, dilation, in_dilations), auto_pad, ceil_mode
    )


def max_pool(
    t: Tensor,
    kernel_size: Iterable[int],
    stride: Sizes = None,
    padding: Sizes = None,
    out_pads: Sizes = None,
    dilation: Sizes = None,
    in_dilations: Sizes = None,
    auto_pad: PadType = "not_set",
    ceil_mode: bool = False,
    storage_order: Literal["row", "column"] = "row",
) -> Tensor:
    """The largest element of each window. `storage_order` concerns only indices, which it does not give.

    Differs: refuses `out_pads` and `in_dilations` that would change the result.
    """
    return _pool("max_pool", t, kernel_size, (stride, padding, out_pads, dilation, in_dilations), auto_pad, ceil_mode)


def interpolate(
    t: Tensor,
    scale_factor: Iterable[float] = (1.0, 1.0, 1.0, 1.0),
    mode: Literal["nearest", "linear", "cubic"] = "nearest",
    nearest_mode: str = "round_prefer_floor",
    coordinate_transformation_mode: str = "half_pixel",
) -> Tensor:
    """Resizes each axis by a factor, as ONNX's `Resize` does."""
    rules = {"nearest_mode": nearest_mode, "coordinate_transformation_mode": coordinate_transformation_mode}
    return apply("interpolate", {"t": t}, scale_factor=scale_factor, mode=mode, **rules)


def _taps(start: Tensor, stop: Tensor, samples: int, size: int) -> tuple[Tensor, Tensor]:
    """Along one axis, by region: the two indices that each sample lies between, and their weights."""
    places = start + clip(stop - start, min=1) * ((np.arange(samples) + 0.5) / samples)
    counts = cast_if_needed(equal(clip(places, -1, size), places), places.dtype)
    within = clip(places, 0, size - 1)
    below = floor(within)
    share = (within - below) * counts

    def paired(*parts: Tensor) -> Tensor:
        return concat([part.reshape([-1, samples, 1]) for part in parts], axis=2).reshape([-1, 2 * samples])

    return cast_if_needed(paired(below, clip(below + 1, max=size - 1)), dtypes.int32), paired(counts - share, share)


def roi_align(
    t: Tensor, rois: Tensor, batch_index: Tensor, output_size: Sequence[int], spatial_scale: float, sampling_ratio: int
) -> Tensor:
    """Averages bilinear samples over the bins of each region [x1, y1, x2, y2] of [samples, channels, height, width]."""
    with spelt_out("roi_align", t=t, rois=rois, batch_index=batch_index):
        if t.rank != 4 or rois.shape != (batch_index.nelms, 4):
            shapes = f"{t.shape}, {rois.shape} and {batch_index.shape}"
            raise ValueError(f"roi_align takes the shapes (N, C, H, W), (R, 4) and (R,), found {shapes}")
        if sampling_ratio < 1:
            raise ValueError(f"sampling_ratio must be at least 1, found {sampling_ratio}")
        (_, channels, height, width), (rows, columns), regions = t.shape, output_size, rois.shape[0]
        corners = cast_if_needed(detach(rois), dtypes.float32) * spatial_scale
        ys, y_weights = _taps(corners[:, 1:2], corners[:, 3:4], rows * sampling_ratio, height)
        xs, x_weights = _taps(corners[:, 0:1], corners[:, 2:3], columns * sampling_ratio, width)
        lines = cast_if_needed(batch_index, dtypes.int32).reshape([regions, 1]) * height + ys
        pixels = lines.reshape([regions, -1, 1]) * width + xs.reshape([regions, 1, -1])
        weights = y_weights.reshape([regions, -1, 1, 1]) * x_weights.reshape([regions, 1, -1, 1])
        weights = cast_if_needed(weights / constant(sampling_ratio**2, weights.dtype), t.dtype)
        terms = gather(t.transpose([0, 2, 3, 1]).reshape([-1, channels]), pixels) * weights
        by_bin = terms.reshape([regions, rows, 2 * sampling_ratio, columns, 2 * sampling_ratio, channels])
        pooled = sum(by_bin, axis=[2, 4]).transpose([0, 3, 1, 2])
    return result(pooled, "roi_align_out")
