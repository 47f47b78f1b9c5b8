"""Helpers that build a program around a function of tensors."""

import numpy as np

import popxl
from popxl import ops

rng = np.random.default_rng(7)


def floats(*shape, low=-2.0, high=2.0):
    return rng.uniform(low, high, shape).astype(np.float32)


def stored(tensor):
    stream = popxl.d2h_stream(tensor.shape, tensor.dtype)
    ops.host_store(stream, tensor)
    return stream


def evaluate(function, *arrays, **options):
    """The results of a function on tensors that are loaded from the host, as a list."""
    ir = popxl.Ir()
    with ir.main_graph, popxl.in_sequence():
        inputs = {popxl.h2d_stream(array.shape, popxl.dtype.as_dtype(array)): array for array in arrays}
        results = function(*map(ops.host_load, inputs))
        outputs = [stored(tensor) for tensor in ([results] if isinstance(results, popxl.Tensor) else results)]
    with popxl.Session(ir, **{"tiles": 7, **options}) as session:
        found = session.run(inputs)
    return [found[stream] for stream in outputs]


def assert_close(found, expected, tolerance=2e-5):
    assert found.shape == np.shape(expected)
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance)
