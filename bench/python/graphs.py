"""Builds the benchmark's graphs with popxl and saves them in a folder. Then runs the one that each line names."""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

import popxl
from popxl import Tensor, ops


def draw(_: Tensor) -> Tensor:
    return ops.random_normal(popxl.constant(popxl.create_seeds(1)), (2048, 2048))


def loop(x: Tensor) -> Tensor:
    return ops.repeat(popxl.gir().create_graph(lambda t: ops.tanh(t @ t), x), 200, x)[0]


GRAPHS: dict[str, tuple[Callable[..., Tensor], list[tuple[int, ...]]]] = {
    "scaled_add": (lambda x, y: ops.scaled_add(x, y, 0.5, -1.25), [(2048, 2048)] * 2),
    "group_norm": (lambda *ts: ops.group_norm(ts[0], ts[1], ts[2], 32), [(8, 64, 56, 56), (64,), (64,)]),
    "layer_norm": (ops.layer_norm, [(512, 768), (768,), (768,)]),
    "random_normal": (draw, [()]),
    "matmul": (ops.matmul, [(512, 512)] * 2),
    "conv3x3": (lambda x, w: ops.conv(x, w, padding=(1, 1, 1, 1)), [(1, 64, 56, 56), (64, 64, 3, 3)]),
    "200 small steps": (loop, [(16, 16)]),
}


def prepare(name: str, folder: Path) -> Callable[[], object]:
    function, shapes = GRAPHS[name]
    ir, rng = popxl.Ir(), np.random.default_rng(1)
    with ir.main_graph:
        inputs = {popxl.h2d_stream(shape, popxl.float32): rng.uniform(-1, 1, shape).astype("f4") for shape in shapes}
        result = function(*map(ops.host_load, inputs))
        ops.host_store(popxl.d2h_stream(result.shape, result.dtype), result)
    ir.save(folder / f"{name}.json")
    session = popxl.Session(ir).__enter__()
    return lambda: session.run(inputs)


runs = {name: prepare(name, Path(sys.argv[1])) for name in GRAPHS}
print(",".join(runs), flush=True)
for line in sys.stdin:
    runs[line.strip()]()
    print(flush=True)
