"""Programs in the styles of PopXL's user guide. Each gives its Ir, its inputs, and NumPy's outputs.

`python programs.py DIR` saves each as a graph file with its inputs and its outputs, for the tests in JavaScript.
"""

import sys
from pathlib import Path

import numpy as np
from references import gelu, softmax
from support import floats, rng, stored

import popxl
from popxl import ops


class Linear(popxl.Module):
    def build(self, x: popxl.Tensor, features: int) -> popxl.Tensor:
        self.W = popxl.graph_input((x.shape[-1], features), popxl.float32, "W")
        self.b = popxl.graph_input((features,), popxl.float32, "b")
        return x @ self.W + self.b


def module_at_several_sites():
    data, weights = floats(2, 8), [(floats(8, 8), floats(8)) for _ in range(3)]
    ir = popxl.Ir()
    with ir.main_graph:
        stream, linear = popxl.h2d_stream(data.shape, popxl.float32, "x"), Linear()
        x, expected = ops.host_load(stream), data
        graph = ir.create_graph(linear, x, features=8)
        for W, b in weights:
            (x,) = ops.call(graph, x, inputs_dict={linear.W: popxl.variable(W), linear.b: popxl.variable(b)})
            x, expected = ops.gelu(x), gelu(expected @ W + b)
        return ir, {stream: data}, {stored(x): expected}


def repeat_with_host_transfers():
    batches = floats(5, 2, 3)
    ir = popxl.Ir()
    ir.num_host_transfers = len(batches)
    with ir.main_graph:
        into, out = popxl.h2d_stream([2, 3], popxl.float32, "x"), popxl.d2h_stream([2, 3], popxl.float32, "total")

        def add_batch(total, count: popxl.TensorByRef):
            with popxl.in_sequence():
                count += 1
                total = total + ops.host_load(into) * count
                ops.host_store(out, total)
            return total

        total, count = ops.init([2, 3], popxl.float32), popxl.variable(0.0)
        site = ops.repeat_with_info(ir.create_graph(add_batch, total, count), len(batches), total, count)
        assert site.parent_to_graph(count).name == "count"
    return ir, {into: batches}, {out: (batches * np.arange(1, 6)[:, None, None]).cumsum(0)}


def autodiff_with_call_info():
    data, W, b, dy = floats(4, 3), floats(3, 5), floats(5), floats(4, 5)
    ir = popxl.Ir()
    with ir.main_graph:
        stream, linear = popxl.h2d_stream(data.shape, popxl.float32, "x"), Linear()
        x, weight, bias = ops.host_load(stream), popxl.variable(W, name="W"), popxl.variable(b, name="b")
        graph = ir.create_graph(linear, x.spec, 5)
        forward = ops.call_with_info(graph, x, inputs_dict={linear.W: weight, linear.b: bias})
        info = popxl.transforms.autodiff(graph)
        backward = ops.call_with_info(info.graph, popxl.constant(dy), inputs_dict=info.inputs_dict(forward))
        gradients = info.fwd_parent_ins_to_grad_parent_outs(forward, backward)
        expected = {x: dy @ W.T, weight: data.T @ dy, bias: dy.sum(0)}
        return ir, {stream: data}, {stored(gradients[tensor]): values for tensor, values in expected.items()}


def variables_updated_in_place():
    start, change = floats(3, 4), floats(4)
    ir = popxl.Ir()
    with ir.main_graph, popxl.in_sequence():
        stream, w = popxl.h2d_stream([4], popxl.float32, "change"), popxl.variable(start, name="w")
        before = stored(w)
        ops.var_updates.accumulate_(ops.slice_(w, 1, 2), ops.host_load(stream), 0.5)
        return ir, {stream: change}, {before: start, stored(w): start + np.outer([0, 0.5, 0], change)}


def conditional_on_two_ipus():
    data = floats(6)
    ir = popxl.Ir()
    with ir.main_graph:
        with popxl.io_tiles():
            stream = popxl.h2d_stream([6], popxl.float32, "x")
            loaded = ops.host_load(stream)
        x = ops.io_tile_copy(loaded).copy_to_ipu(1)
        with popxl.ipu(1):
            double, negate = ir.create_graph(lambda t: t * 2, x), ir.create_graph(lambda t: -t, x)
            is_positive = ops.greater(ops.sum(x * x), popxl.constant(0.0))
            (y,) = ops.conditional(is_positive, double, negate, [x], [x])
            (z,) = ops.conditional_with_info(~is_positive, double, negate, [x], [y]).outputs
            return ir, {stream: data}, {stored(z): -2 * data}


def dropout_with_seeds():
    ir = popxl.Ir()
    with ir.main_graph:
        stream = popxl.h2d_stream([2], popxl.uint32, "seed")
        seed, other = ops.split_random_seed(ops.host_load(stream))
        ones = popxl.constant(np.ones((64, 8)), popxl.float16)
        kept, draws = ops.dropout(ones, seed, 0.5), ops.random_uniform(seed, ones.shape)
        stored(ops.dropout(ones, other, 0.5))
        is_kept = ops.cast(~ops.greater(popxl.constant(0.5), draws), popxl.float16)
        return ir, {stream: popxl.create_seeds(42)}, {stored(kept - 2 * is_kept): np.zeros(ones.shape)}


def trained_classifier():
    steps, size, rate = 40, 16, 0.5
    labels = rng.integers(3, size=(steps, size), dtype=np.int32)
    points = np.eye(3, 4, dtype=np.float32)[labels] + floats(steps, size, 4) / 5
    W, b = floats(4, 3) / 10, np.zeros(3, np.float32)
    ir = popxl.Ir()
    ir.num_host_transfers = steps
    with ir.main_graph:
        xs, ys = popxl.h2d_stream([size, 4], popxl.float32, "x"), popxl.h2d_stream([size], popxl.int32, "labels")
        loss_stream, linear = popxl.d2h_stream([], popxl.float32, "loss"), Linear()
        graph = ir.create_graph(linear, xs.spec, 3)
        info = popxl.transforms.autodiff(graph, grads_required=[linear.W, linear.b])

        @popxl.in_sequence()
        def train(*weights: popxl.TensorByRef):
            forward = ops.call_with_info(graph, ops.host_load(xs), weights)
            loss, dy = ops.nll_loss_with_softmax_grad(ops.softmax(forward.outputs[0], -1), ops.host_load(ys))
            gradients = ops.call(info.graph, dy, inputs_dict=info.inputs_dict(forward))
            for weight, gradient in zip(weights, gradients, strict=True):
                ops.scaled_add_(weight, gradient, b=-rate)
            ops.host_store(loss_stream, loss)

        weights = popxl.variable(W, name="W"), popxl.variable(b, name="b")
        ops.repeat(ir.create_graph(train, *weights), steps, weights)
    losses = []
    for x, y in zip(points, labels, strict=True):
        probs = softmax(x @ W + b, 1)
        losses.append(-np.log(probs[range(size), y]).mean())
        dy = (probs - np.eye(3)[y]) / size
        W, b = W - rate * x.T @ dy, b - rate * dy.sum(0)
    assert losses[-1] < losses[0] / 3
    return ir, {xs: points, ys: labels}, {loss_stream: losses}


PROGRAMS = [
    module_at_several_sites,
    repeat_with_host_transfers,
    autodiff_with_call_info,
    variables_updated_in_place,
    conditional_on_two_ipus,
    dropout_with_seeds,
    trained_classifier,
]

if __name__ == "__main__":
    for program in PROGRAMS:
        ir, inputs, _ = program()
        folder = Path(sys.argv[1], program.__name__)
        folder.mkdir(parents=True)
        with popxl.Session(ir, tiles=16) as session:
            session.save(folder / "graph.json", inputs)
            for role, arrays in {"input": inputs, "output": session.run(inputs)}.items():
                for stream, array in arrays.items():
                    np.save(folder / f"{role}.{stream.tensor_id}.npy", array)
