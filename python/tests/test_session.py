"""Sessions: variables, streams, threads, and what goes beyond PopXL."""

import _thread
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from support import evaluate, floats, stored

import popxl
from popart import popart_exception
from popxl import ops


class Counter:
    """Adds its input to a variable, and gives the sum."""

    def __init__(self, dtype=popxl.float32, transfers=1):
        self.ir = popxl.Ir()
        self.ir.num_host_transfers = transfers
        with self.ir.main_graph:
            self.total, self.into = popxl.variable([0, 10], dtype, "total"), popxl.h2d_stream([2], dtype, "x")
            self.out = stored(ops.add_(self.total, ops.host_load(self.into)))

    def run(self, session, data=(1, 2), **options):
        return session.run({self.into: data}, **options)[self.out].tolist()


@pytest.mark.parametrize("device", ["cpu", "ipu_model", "ipu_hw"])
def test_variables_are_read_and_written_in_nested_contexts(device):
    counter = Counter()
    session = popxl.Session(counter.ir, device)
    session.write_variable_data(counter.total, np.float32([5, 6]))
    with session:
        with session:
            assert counter.run(session) == [6, 8]
        assert session.is_attached
        assert session.get_tensor_data(counter.total).tolist() == [6, 8]
        assert counter.run(session) == [7, 10]
    assert not session.is_attached
    assert session.get_tensors_data([counter.total])[counter.total].tolist() == [7, 10]
    with session:
        assert counter.run(session) == [8, 12]
        session.write_variables_data({counter.total: [0, 0]})
        assert counter.run(session) == [1, 2]


def test_what_is_not_fetched_is_replaced_by_the_hosts_values():
    counter = Counter()
    session = popxl.Session(counter.ir, weights_to_host_on_exit=False)
    with session:
        counter.run(session)
        session.weights_from_host()
        assert counter.run(session) == [1, 12]
        session.weights_to_host()
        counter.run(session)
    assert session.get_tensor_data(counter.total).tolist() == [1, 12]
    with session:
        assert counter.run(session) == [2, 14]


def test_sessions_are_snapshots_with_variables_of_their_own():
    counter = Counter()
    with popxl.Session(counter.ir) as first, popxl.Session(counter.ir) as second:
        with counter.ir.main_graph:
            stored(popxl.constant(1))
        assert [counter.run(session) for session in (first, first, second)] == [[1, 12], [2, 14], [1, 12]]
    with pytest.raises(RuntimeError, match="has a Session"):
        counter.ir.replication_factor = 1


@pytest.mark.parametrize(
    "name",
    ["bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float16", "float32", "float64"],
)
def test_every_type_crosses_in_any_layout(name):
    array = (np.arange(24).reshape(4, 6) % 5).astype(name).T[::-1]
    found, _ = evaluate(lambda t: (t, popxl.constant(array, downcast=False)), array)
    assert found.dtype == array.dtype
    np.testing.assert_array_equal(found, array)


def test_run_with_outputs_fills_the_callers_arrays():
    counter = Counter(transfers=2)
    with popxl.Session(counter.ir) as session:
        assert session.create_host_outputs()[counter.out].shape == (2, 2)
        data = np.float32([[1, 2], [0, 0], [7, 7]])
        session.run_with_outputs({counter.into: data}, {counter.out: data[:, ::-1]})
    assert data.tolist() == [[12, 1], [0, 0], [7, 7]]


def test_refusals_leave_the_session_as_it_was():
    counter, other = Counter(popxl.int32), Counter()
    session = popxl.Session(counter.ir)
    with pytest.raises(ValueError, match="with session"):
        counter.run(session)
    refusals = [
        (session.run, ValueError, "Missing: .*x"),
        (lambda: other.run(session), ValueError, "Unexpected"),
        (lambda: counter.run(session, [1, 2, 3]), ValueError, r'"x": expected \(2,\), found \(3,\)'),
        (lambda: counter.run(session, [1, 2**40]), ValueError, "cannot hold 1099511627776"),
        (lambda: counter.run(session, [1, 0.5]), ValueError, "cannot hold 0.5"),
        (lambda: counter.run(session, np.ones(2), downcast_inputs=False), TypeError, "float64"),
        (lambda: session.run_with_outputs({}, {counter.out: np.ones(2)}), TypeError, "int32"),
        (lambda: session.write_variable_data(counter.total, np.ones(2)), TypeError, "float64"),
        (lambda: session.write_variable_data(counter.total, [1]), ValueError, "shape"),
        (lambda: session.get_tensor_data(other.total), ValueError, "another Ir"),
        (lambda: session.get_tensor_data(counter.ir.main_graph.tensors[-1]), TypeError, "Constant or Variable"),
        (lambda: popxl.Session(counter.ir, "gpu"), ValueError, "device_desc"),
        (lambda: popxl.Session(counter.ir, target="mk9"), ValueError, "mk9"),
        (lambda: popxl.Session(counter.ir, available_memory_proportion=2), ValueError, "available_memory_proportion"),
    ]
    with session:
        for action, kind, message in refusals:
            with pytest.raises(kind, match=message):
                action()
        assert counter.run(session) == [1, 12]


def test_the_machine_and_the_numerics_are_options():
    big = np.float16([60_000])
    assert evaluate(lambda t: t + t, big) == [np.inf]
    assert evaluate(lambda t: t + t, big, numerics="popart") == [65_504]
    target = popxl.Session(Counter().ir, target="mk1", ipus=2).profile()["target"]
    assert (target["name"], target["tiles"], target["ipus"]) == ("mk1", 1216, 2)


def test_a_mapping_is_set_and_read():
    ir = popxl.Ir()
    with ir.main_graph:
        x = popxl.variable(floats(2, 4)).set_mapping({"kind": "grid", "splits": [1, 2]})
        y = (-x).set_mapping({"kind": "tile", "tile": 2})
    session = popxl.Session(ir, tiles=3)
    assert session.mapping(x) == [[(0, 2), (4, 6)], [(2, 4), (6, 8)], []]
    assert session.mapping(y) == [[], [], [(0, 8)]]
    assert session.profile()["exchangeBytes"] == 32
    assert "negate" in session.program()


def too_large(name):
    ir = popxl.Ir()
    with ir.main_graph:
        stored(popxl.variable(np.ones(200_000, np.float32), name=name).set_mapping({"kind": "tile", "tile": 1}))
    return ir


def test_a_program_that_does_not_fit_has_a_profile_and_runs_on_request():
    with popxl.Session(too_large("w"), tiles=4) as session, pytest.raises(popart_exception, match="allow_out_of"):
        assert not session.profile()["fits"]
        session.run()
    with popxl.Session(too_large("w"), tiles=4, allow_out_of_memory=True) as session:
        assert [array.sum() for array in session.run().values()] == [200_000]


def test_a_notebook_shows_the_verdict_and_each_tile():
    session = popxl.Session(too_large("<script>"), tiles=6, ipus=2)
    page = ElementTree.fromstring(session._repr_html_().replace("&emsp;", " "))
    assert page.find(".//strong").text == session.profile()["summary"]
    assert [rect.get("fill") == "#d7301f" for rect in page.iter("rect")] == [tile == 1 for tile in range(12)]
    assert page.find(".//script") is None


def test_a_saved_session_has_its_options_its_variables_and_the_users_lines(tmp_path):
    counter = Counter()
    with popxl.Session(counter.ir, tiles=9, partials=popxl.half) as session:
        counter.run(session)
        session.save(tmp_path / "graph.json")
    saved = json.loads((tmp_path / "graph.json").read_text())
    assert (saved["session"], saved["tensors"][0]["data"]) == ({"tiles": 9, "partials": "float16"}, [1, 12])
    assert [Path(op["source"].rpartition(":")[0]).stem for op in saved["ops"]] == ["test_session"] * 2 + ["support"]
    assert [file.name for file in tmp_path.iterdir()] == ["graph.json"]


def test_ctrl_c_from_another_thread_stops_an_endless_run_and_restores_the_variables():
    def count(t: popxl.TensorByRef):
        t += 1

    ir = popxl.Ir()
    with ir.main_graph:
        total = popxl.variable(3)
        ops.repeat(ir.create_graph(count, total), 2**40, total)
    with popxl.Session(ir, tiles=1) as session:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.2, _thread.interrupt_main).start()
            session.run()
        assert session.get_tensor_data(total) == 3


def test_other_threads_run_during_one_call_of_the_engine():
    ir = popxl.Ir()
    with ir.main_graph:
        a = popxl.variable(floats(768, 768))
        _ = a @ a
    engine, began, ticks = popxl.Session(ir)._engine, threading.Event(), []

    def run():
        engine.start()
        began.set()
        before = len(ticks)
        engine.advance(2**40, [], [])
        return len(ticks) - before

    with ThreadPoolExecutor() as pool:
        meanwhile = pool.submit(run)
        began.wait()
        while not meanwhile.done():
            ticks.append(threading.Event().wait(0.001))
    assert meanwhile.result() > 3


def test_threads_share_an_ir_and_a_session():
    counter = Counter()

    def own_session(_):
        with popxl.Session(counter.ir, tiles=4) as session:
            return counter.run(session)

    with ThreadPoolExecutor(4) as pool, popxl.Session(counter.ir) as shared:
        assert list(pool.map(own_session, range(16))) == [[1, 12]] * 16
        assert sorted(pool.map(lambda _: counter.run(shared)[0], range(16))) == list(range(1, 17))
