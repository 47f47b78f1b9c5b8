"""Plain NumPy for the ops that it lacks."""

import itertools
import math

import numpy as np


def softmax(x, axis):
    powers = np.exp(x.astype(np.float64))
    return powers / powers.sum(axis=tuple(range(axis % x.ndim, x.ndim)), keepdims=True)


def gelu(x):
    return 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))


def geluerf(x):
    return 0.5 * x * (1 + np.vectorize(math.erf)(x / math.sqrt(2)))


def group_norm(x, weight, bias, groups):
    grouped = x.reshape(len(x), groups, -1).astype(np.float64)
    normal = (grouped - grouped.mean(-1, keepdims=True)) / np.sqrt(grouped.var(-1, keepdims=True) + 1e-5)
    return normal.reshape(x.shape) * weight[:, None] + bias[:, None]


def windows(x, kernel, stride=(1, 1), padding=(0, 0, 0, 0), fill=0.0):
    padded = np.pad(x, [(0, 0), (0, 0), padding[::2], padding[1::2]], constant_values=fill)
    return np.lib.stride_tricks.sliding_window_view(padded, kernel, (2, 3))[:, :, :: stride[0], :: stride[1]]


def conv(x, weight, stride, padding):
    return np.einsum("nchwij,ocij->nohw", windows(x, weight.shape[2:], stride, padding), weight)


def conv_transpose(x, weight, stride):
    (samples, _, height, width), (_, channels, rows, columns) = x.shape, weight.shape
    result = np.zeros((samples, channels, (height - 1) * stride + rows, (width - 1) * stride + columns))
    for y, z in np.ndindex(height, width):
        patch = np.einsum("nc,coij->noij", x[:, :, y, z], weight)
        result[:, :, y * stride : y * stride + rows, z * stride : z * stride + columns] += patch
    return result


def _bilinear(image, y, x):
    _, height, width = image.shape
    if not (-1 <= y <= height and -1 <= x <= width):
        return 0
    along_y = np.maximum(0, 1 - abs(np.arange(height) - np.clip(y, 0, height - 1)))
    along_x = np.maximum(0, 1 - abs(np.arange(width) - np.clip(x, 0, width - 1)))
    return np.einsum("chw,h,w->c", image, along_y, along_x)


def roi_align(x, rois, batch_index, size, scale, ratio):
    result = np.zeros((len(rois), x.shape[1], *size))
    for region, (left, top, right, bottom) in enumerate(rois.astype(np.float64) * scale):
        for row, column in itertools.product(range(size[0] * ratio), range(size[1] * ratio)):
            y = top + max(bottom - top, 1) * (row + 0.5) / (size[0] * ratio)
            z = left + max(right - left, 1) * (column + 0.5) / (size[1] * ratio)
            result[region, :, row // ratio, column // ratio] += _bilinear(x[batch_index[region]], y, z) / ratio**2
    return result


def scattered(start, indices, values, combine):
    result = start.copy()
    combine.at(result, indices, values)
    return result


def replaced(array, where, values):
    result = array.copy()
    result[where] = values
    return result
