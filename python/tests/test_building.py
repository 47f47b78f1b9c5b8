"""Ids, contexts, and what is refused while a graph is built."""

import copy
import importlib
import json

import numpy as np
import pytest

import popxl
from popart import popart_exception
from popxl import ops
from popxl._unsupported import LACKING
from popxl.errors import UndefinedValue
from popxl.ops.utils import check_in_graph, check_tensor_ipu_and_tile_set


@pytest.fixture
def ir():
    with popxl.Ir().main_graph as graph:
        yield graph.ir


def ones(*shape, dtype=popxl.float32, name=None):
    return popxl.variable(np.ones(shape), dtype, name)


def on_ipu(number):
    with popxl.ipu(number):
        return ones(2) + 1


def test_ids_are_popxls(ir):
    def scale(x, *rest):
        with popxl.name_scope("inner"):
            return x * 2

    tensors = [ones(2, name=name) for name in "xxyy"]
    graph = ir.create_graph(scale, *tensors[:2])
    loaded = ops.host_load(popxl.h2d_stream([2], popxl.float32), "in")
    made = [*tensors, ops.scaled_add_(tensors[0], tensors[1]), loaded, loaded.copy_to_ipu(2), ops.median(loaded)]
    ids = "x x__t0 y y__t1 scaled_add__x in_hostload in_hostload_c2 median_out"
    assert [tensor.id for tensor in made] == ids.split()
    assert graph.id == "test_ids_are_popxls.scale_subgraph(0)"
    assert [tensor.name for tensor in graph.tensors] == ["x", "rest_0", "inner/t", "inner/mul_out"]
    assert graph.get_tensor(f"{graph.id}/x") is graph.inputs_by_name["x"]
    assert set(ir.main_graph.tensors) == set(made)


def test_dtypes():
    spellings = ["float32", float, np.float32, np.dtype(">f4"), np.zeros(1, "f4"), popxl.float]
    assert {popxl.dtype.as_dtype(spelling) for spelling in spellings} == {popxl.float32}
    assert copy.deepcopy(popxl.int8) is popxl.int8
    assert (popxl.uint8.is_int, popxl.uint8.is_signed, popxl.half.is_floating_point) == (True, False, True)
    with pytest.raises(ValueError, match="no popxl.dtype"):
        popxl.dtype.as_dtype(str)


def test_data_of_64_bits_becomes_32_unless_that_loses_an_integer(ir):
    assert (popxl.constant(1.0).dtype, popxl.constant([1]).dtype) == (popxl.float32, popxl.int32)
    assert popxl.constant(2**40, downcast=False).dtype is popxl.int64
    with pytest.raises(ValueError, match="int32 cannot hold 1099511627776"):
        popxl.constant([1, 2**40])


def test_seeds_are_numpys_draws():
    assert popxl.create_seeds(0).tolist() == [2735729615, 3653403231]
    assert popxl.create_seeds(1980, offset=4).tolist() == [848097428, 1064051492]
    assert popxl.create_seeds(0, batches_per_step=3, replicas=5).shape == (3, 5, 2)
    words = popxl.random_seed.uint64_to_two_uint32(2**33 + 5)
    assert (words, popxl.random_seed.two_uint32_to_uint64(*words)) == ((2, 5), 2**33 + 5)


def test_places(ir):
    unused, far = ones(2), on_ipu(3)
    with popxl.transforms.io_tile_exchange():
        loaded = ops.host_load(popxl.h2d_stream([2], popxl.float32))
    assert (far.ipu, far.tile_set, loaded.tile_set) == (3, "compute", "io")
    with pytest.raises(UndefinedValue):
        _ = unused.ipu
    check_tensor_ipu_and_tile_set(a=unused, b=far)
    with pytest.raises(ValueError, match="`a` and `b` are on different tile sets"):
        check_tensor_ipu_and_tile_set(a=loaded, b=on_ipu(0))


def test_hooks_see_the_ops_of_their_own_graph(ir):
    seen, x = [], ones(2)
    handle = ir.main_graph.register_op_created_hook(seen.append)
    y = -x
    ir.create_graph(ops.exp, x)
    ir.main_graph.remove_op_created_hook(handle)
    ops.exp(y)
    assert [(op.kind, op.inputs, op.outputs) for op in seen] == [("negate", (x,), (y,))]


def test_in_sequence_orders_ops_and_groups(ir, tmp_path):
    x = ones(2)
    with popxl.in_sequence():
        ops.exp(x)
        with popxl.in_sequence(False):
            ops.sin(x), ops.cos(x)
        with popxl.in_sequence("pass"):
            ops.log(x)
        ops.abs(x)
    ir.save(tmp_path / "graph.json")
    order = {op["op"]: op.get("after", []) for op in json.loads((tmp_path / "graph.json").read_text())["ops"]}
    assert order == {"exp": [], "sin": ["exp"], "cos": ["exp"], "log": [], "abs": ["sin", "cos"]}


def test_dot_checkpoint(ir, tmp_path):
    ops.concat([ones(2, name='say "x"'), ones(1)])
    ir.dot_checkpoint("built", tmp_path / "new")
    assert '"say \\"x\\"" -> "op concat"' in (tmp_path / "new" / "built.dot").read_text()


def identity():
    return popxl.gir().create_graph(lambda t: t, ones(2))


def by_reference(t: popxl.TensorByRef):
    return t


def foreign():
    with popxl.context.current.changed(graphs=[]), popxl.Ir().main_graph:
        return ones(2)


REFUSALS = [
    (lambda: ops.add(ones(2), 1.0), TypeError, "`rhs` is not a Tensor"),
    (lambda: ones(2) + ones(3), popart_exception, "broadcast"),
    (lambda: ones(2) + ones(2, dtype=popxl.half), popart_exception, "float16"),
    (lambda: ops.concat([ones(2), ones(2, dtype=popxl.int32)]), TypeError, "int32"),
    (lambda: on_ipu(0) + on_ipu(1), ValueError, "IPUs"),
    (lambda: ones(2) + foreign(), ValueError, "not in the current graph"),
    (lambda: popxl.gir().create_graph(lambda outer: outer[0] + 1, {0: ones(2)}), ValueError, "not in the current"),
    (lambda: check_in_graph(identity(), w=ones(2)), ValueError, "`w` is not in"),
    (lambda: popxl.gir().create_graph(lambda: ones(2)), ValueError, "only the main graph"),
    (lambda: popxl.gir().create_graph(lambda t: t), ValueError, "do not fit"),
    (lambda: popxl.gir().create_graph(lambda: 1), ValueError, "must return"),
    (lambda: popxl.gir().create_graph(lambda ts: None, [ones(2), 1]), TypeError, "mixes"),
    (lambda: ops.call(identity()), ValueError, "Not enough inputs"),
    (lambda: ops.call(identity(), ones(2), ones(2)), ValueError, "Too many inputs"),
    (lambda: ops.call(identity(), "text"), TypeError, "cannot be made a tensor"),
    (lambda: ops.call(identity(), ones(3)), popart_exception, r"must be float32\[2\]"),
    (lambda: ops.repeat(identity(), -1, ones(2)), ValueError, "Repeat count"),
    (
        lambda: ops.conditional(ones(), popxl.gir().create_graph(by_reference, ones(2)), identity(), *[[ones(2)]] * 2),
        NotImplementedError,
        "by reference",
    ),
    (lambda: ops.host_store(popxl.d2h_stream([2], popxl.half), ones(2)), ValueError, "takes float16"),
    (lambda: ops.host_store(popxl.d2h_stream([3], popxl.float), ones(2)), ValueError, "must be"),
    (lambda: ops.host_load(popxl.d2h_stream([3], popxl.float)), TypeError, "HostToDeviceStream"),
    (lambda: ops.ipu_copy(ones(2), 1), ValueError, "specify `source`"),
    (lambda: ones(2, 2).reshape([0, 4]), ValueError, "Invalid shape"),
    (lambda: ops.subsample(ones(4, 4), [2]), ValueError, "each of the 2 axes"),
    (lambda: ops.split(ones(5), 2), ValueError, "5"),
    (lambda: ops.histogram(ones(2), [2, 1], False), ValueError, "must rise"),
    (lambda: ops.matmul(ones(2), ones(2), 1.5), ValueError, "from 0 to 1"),
    (lambda: ops.split_random_seed(ones(2)), ValueError, "uint32"),
    (lambda: ones(2)[None], TypeError, "an index must be"),
    (lambda: ones(2)[2], IndexError, "outside axis 0"),
    (lambda: len(ones()), ValueError, "scalar"),
    (lambda: popxl.variable("text"), ValueError, "expected numbers"),
    (lambda: popxl.variable(1, log2_scale=2), RuntimeError, "float8"),
    (lambda: popxl.variable(1, popxl.float8_143), NotImplementedError, "float8_143"),
    (lambda: popxl.Ir(replication=2), NotImplementedError, "replicas"),
    (lambda: popxl.Ir().main_graph.__enter__(), RuntimeError, "two Irs"),
    (lambda: popxl.in_sequence(None).__enter__(), TypeError, "None"),
    (lambda: popxl.gcg() == 1, TypeError, "compared"),
    (popxl.Tensor, RuntimeError, "constructed"),
    (popxl.Graph, TypeError, "constructed"),
]


@pytest.mark.parametrize(("action", "kind", "message"), REFUSALS)
def test_refusal(ir, action, kind, message):
    with pytest.raises(kind, match=message):
        action()
    assert popxl.gcg() is ir.main_graph
    assert (ones(2) * 2).shape == (2,)


def test_no_graph_is_current_outside_a_block():
    with pytest.raises(RuntimeError, match="no graph is current"):
        ones(2)


def test_an_error_points_at_the_users_line(ir):
    with pytest.raises(popart_exception) as caught:
        _ = ones(2, 3) @ ones(2, 3)
    line = caught.traceback[0].lineno + 1
    assert caught.value.place["source"].endswith(f"test_building.py:{line}")
    assert caught.value.place["source"] in str(caught.value)
    assert caught.value.code == "shape_mismatch"


def test_an_unordered_write_is_refused_by_the_session(ir):
    x = ones(2)
    _ = x + 5
    ops.var_updates.copy_var_update_(x, ones(2))
    with pytest.raises(popart_exception, match=r"^Inplacing ambiguity detected\..*test_building.py.*in_sequence"):
        popxl.Session(ir)


@pytest.mark.parametrize("name", LACKING)
def test_what_is_lacking_refuses_by_name(name):
    module, _, function = name.rpartition(".")
    with pytest.raises(NotImplementedError, match=name):
        getattr(importlib.import_module(module), function)(1, key=2)


@pytest.mark.parametrize(
    "path",
    [
        "ops.call.CallSiteInfo",
        "ops.utils.check_in_graph",
        "transforms.autodiff.ExpectedConnectionType",
        "ops.matmul.matmul",
        "ops.pool.max_pool",
        "dtypes.float32",
        "tensor.Variable",
        "streams.HostToDeviceStream",
        "random_seed.MAX_UINT64",
    ],
)
def test_submodules_import_as_upstreams_do(path):
    module, _, name = f"popxl.{path}".rpartition(".")
    assert hasattr(importlib.import_module(module), name)
    assert callable(ops.call) and callable(ops.matmul) and callable(popxl.transforms.autodiff)
