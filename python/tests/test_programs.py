"""Whole programs, against NumPy."""

import numpy as np
import pytest
from programs import PROGRAMS
from support import assert_close, evaluate, floats, rng, stored

import popxl
from popxl import ops


@pytest.mark.parametrize("tiles", [8, 1472])
@pytest.mark.parametrize("program", PROGRAMS)
def test_program_agrees_with_numpy(program, tiles):
    ir, inputs, expected = program()
    with popxl.Session(ir, "ipu_model", tiles=tiles) as session:
        found = session.run(inputs)
    for stream, values in expected.items():
        assert_close(found[stream], values, 1e-4)


def test_inputs_pass_by_value_unless_marked():
    def build(x):
        bump = popxl.gir().create_graph(lambda t: ops.add_(t, popxl.constant(1.0)), x)
        ops.call(bump, x)
        unchanged = x + 0
        ops.call_with_info(bump, x).set_parent_input_modified(x)
        return unchanged, x

    assert evaluate(build, np.float32(5)) == [5, 6]


def test_an_annotation_that_is_text_passes_by_reference():
    def clear(ts: "list[popxl.TensorByRef]"):
        ops.var_updates.accumulator_zero_(ts[0])

    def build(x):
        ops.call(popxl.gir().create_graph(clear, [x]), ops.slice_(x, 0, 3))
        return x

    assert evaluate(build, np.float32([1, 2, 3]))[0].tolist() == [0, 0, 0]


def test_a_tensor_that_is_given_twice_has_the_sum_of_its_gradients():
    def build(x):
        graph = popxl.gir().create_graph(lambda a, b: a * b, x, x)
        info, site = popxl.transforms.autodiff(graph), ops.call_with_info(graph, x, x)
        backward = ops.call_with_info(info.graph, 1, inputs_dict=info.inputs_dict(site))
        return info.fwd_parent_ins_to_grad_parent_outs(site, backward)[x]

    assert evaluate(build, np.float32(3)) == [6]


def test_gradient_graphs_of_callees_are_given_and_taken():
    def build(x):
        inner = popxl.gir().create_graph(ops.sin, x)
        outer = popxl.gir().create_graph(lambda t: ops.call(inner, t)[0] * t, x)
        infos = popxl.transforms.autodiff(outer, return_all_grad_graphs=True)
        assert list(infos) == [inner, outer] and outer.called_graphs == (inner,)
        info = popxl.transforms.autodiff(outer, outer.outputs[:1], called_graphs_grad_info={inner: infos[inner]})
        assert info.graph.called_graphs == (infos[inner].graph,)
        return ops.call(info.graph, 1, inputs_dict=info.inputs_dict(ops.call_with_info(outer, x)))

    assert_close(*evaluate(build, np.float32(2)), np.sin(2) + 2 * np.cos(2))


VIEWS = [
    (lambda t: t.T_, lambda a: a.T),
    (lambda t: t.detach_(), lambda a: a[...]),
    (lambda t: t.reshape_([1, *t.shape]), lambda a: a[None]),
    (lambda t: ops.slice_(t, step=-1, axis=-1), lambda a: a[..., ::-1]),
    (lambda t: ops.slice_(t, step=2), lambda a: a[::2]),
]


@pytest.mark.parametrize("round", range(20))
def test_views_share_elements_as_numpys_do(round):
    arrays = [floats(5, 4)]
    start = arrays[0].copy()

    def build(t):
        tensors = [t]
        for _ in range(10):
            which = rng.integers(len(tensors))
            if rng.random() < 0.5:
                of_tensor, of_array = VIEWS[rng.integers(len(VIEWS))]
                tensors.append(of_tensor(tensors[which]))
                arrays.append(of_array(arrays[which]))
            else:
                change = floats(*arrays[which].shape)
                tensors.append(ops.add_(tensors[which], popxl.constant(change)))
                arrays.append(np.add(arrays[which], change, out=arrays[which]))
        return tensors

    for found, expected in zip(evaluate(build, start), arrays, strict=True):
        np.testing.assert_array_equal(found, expected)


def test_a_write_to_concat_reaches_its_parts_and_a_plain_view_is_a_value():
    def build(a, b):
        plain = a.reshape([2, 1])
        ops.relu_(ops.concat_([a, b]))
        return a, b, plain.flatten()

    found = evaluate(build, np.float32([-1, 2]), np.float32([3, -4]))
    assert np.array(found).tolist() == [[0, 2], [3, 0], [-1, 2]]


def test_views_need_no_sequence_and_stay_on_their_ipu():
    ir = popxl.Ir()
    with ir.main_graph:
        with popxl.ipu(1):
            x = popxl.variable(np.float32([0, 1, 2, 3]))
            square, left, right = x.reshape_([2, 2]), ops.slice_(x, 0, 2), ops.slice_(x, 2, 4)
            ops.relu_(ops.add_(square.T_, popxl.constant(-1.5)))
            ops.add_(left, popxl.constant(10.0))
            ops.add_(right, popxl.constant(20.0))
        stream = stored(square.copy_to_ipu(0))
    with popxl.Session(ir, tiles=4) as session:
        assert session.run()[stream].tolist() == [[10, 10], [20.5, 21.5]]


@pytest.mark.parametrize(
    "write",
    [
        ops.relu_,
        ops.gelu_,
        lambda t: ops.add_(ops.slice_(t, 1, 2), popxl.constant(1.0)),
        lambda t: ops.dynamic_update_(t, popxl.variable([1]), popxl.variable(floats(1, 512)), [0], [1], True),
    ],
)
def test_a_write_in_place_takes_no_second_copy(write):
    ir = popxl.Ir()
    with ir.main_graph:
        write(popxl.variable(floats(1024, 512)))
    # The variable takes four fifths of the tiles' memory.
    assert popxl.Session(ir, tiles=4).profile()["fits"]


def test_32_bit_indices_need_no_int64():
    def build(probs, labels, start):
        loss, gradient = ops.nll_loss_with_softmax_grad(probs, labels, ignore_index=-100)
        return loss, gradient, ops.dynamic_slice(probs, start, [1], [2], True), ops.gather(probs, labels, zero_OOR=True)

    arrays = np.float32([[0.5, 0.5], [0.25, 0.75]]), np.uint32([0, 2**32 - 100]), np.uint32([2**32 - 1])
    loss, gradient, beyond, rows = evaluate(build, *arrays)
    assert_close(loss, np.log(2))
    assert gradient.tolist() == [[-0.5, 0.5], [0, 0]] and not beyond.any() and rows.tolist() == [[0.5, 0.5], [0, 0]]
    ir = popxl.Ir()
    with ir.main_graph:
        for tensor in build(*map(popxl.variable, arrays)):
            stored(tensor)
    assert "int64" not in str(popxl.Session(ir, tiles=4).profile())


def test_increment_mod_has_room_for_the_sum():
    assert evaluate(lambda t: ops.increment_mod(t, 10, 255), np.uint8([250]))[0].tolist() == [5]


def test_operators_and_indexing():
    x, positions = floats(4, 5, low=0.5), np.int32([3, 0])
    spellings = [
        lambda t, i: (2 - t) / 3 * t + -t,
        lambda t, i: 2**t % t**2,
        lambda t, i: np.ones((2, 4)) @ t @ t.T,
        lambda t, i: t[-1],
        lambda t, i: t[1:, -2],
        lambda t, i: t[::-2, 1:4],
        lambda t, i: t[i],
        lambda t, i: t[[[0], [2]]],
    ]
    found = evaluate(lambda *ts: [*(spell(*ts) for spell in spellings), ts[0].diag(), ts[0][x > 1]], x, positions)
    expected = [*(spell(x, positions) for spell in spellings), np.diag(x), np.where(x > 1, x, 0)]
    for pair in zip(found, expected, strict=True):
        assert_close(*pair)


def test_a_number_takes_the_tensors_type():
    assert evaluate(lambda t: t * 0.5, np.int32(8)) == [0]


def test_print_tensor_prints_each_execution_and_the_gradient(capsys):
    def build(x):
        ir = popxl.gir()
        ops.repeat(ir.create_graph(lambda t: ops.print_tensor(t * 2, "pass", open_bracket="<"), x), 2, x)
        graph = ir.create_graph(lambda t: ops.print_tensor(t, print_self=False, print_gradient=True) * 3, x)
        info = popxl.transforms.autodiff(graph)
        site = ops.call_with_info(graph, x)
        return ops.call(info.graph, popxl.constant([1.0, 2.0]), inputs_dict=info.inputs_dict(site))

    assert evaluate(build, np.float32([0.25, 1]))[0].tolist() == [3, 6]
    assert capsys.readouterr().err == "pass: <0.5 2]\npass: <1 4]\nprint_t_gradient: [3 6]\n"
