"""Each op against NumPy."""

import inspect

import numpy as np
import pytest
import references as ref
from support import assert_close, evaluate, floats

import popxl
from popxl import ops
from popxl._unsupported import LACKING
from popxl.ops import var_updates

x, y, row, cube = floats(4, 6), floats(4, 6), floats(6), floats(3, 4, 5)
positive, image = floats(4, 6, low=0.1), floats(2, 4, 7, 6)
odd = np.float32([0, 1.5, np.inf, -np.inf, np.nan])
whole = np.int32([[7, -7, 0], [3, 12, -1]])
mask = x > 0
rows, labels = np.int32([3, 0, 3, 1]), np.int32([5, 0, 2, 2])
places = np.int32([[2, 0, 1, 3, 3, 0]])
probs = ref.softmax(x, 1).astype(np.float32)
rois = np.float32([[0, 0, 9, 11], [3, 2.5, 3.5, 8], [-6, 5, 20, 22]])
step = np.float32(2)

# name, operands, options, expected
PLAIN = [
    ("add", (x, row), {}, x + row),
    ("sub", (x, row), {}, x - row),
    ("mul", (x, y), {}, x * y),
    ("div", (x, positive), {}, x / positive),
    ("div", (whole, np.int32([2])), {}, [[3, -3, 0], [1, 6, 0]]),
    ("fmod", (x, positive), {}, np.fmod(x, positive)),
    ("pow", (positive, y), {}, positive**y),
    ("pow", (x,), {"e": 3}, x**3),
    ("pow", (np.int32([4, 17]),), {"e": 0.5}, [2, 4]),
    ("pow", (x, np.int32([2])), {}, x**2),
    ("maximum", (x, y, row), {}, np.maximum(np.maximum(x, y), row)),
    *((name, (x,), {}, getattr(np, name)(x)) for name in ["abs", "sign", "ceil", "floor", "sin", "cos", "tanh", "exp"]),
    *((name, (positive,), {}, getattr(np, name)(positive)) for name in ("sqrt", "log", "log2")),
    *((name, (odd,), {}, getattr(np, name)(odd)) for name in ("isnan", "isinf", "isfinite")),
    ("negate", (x,), {}, -x),
    ("relu", (x,), {}, np.maximum(x, 0)),
    ("gelu", (x,), {}, ref.gelu(x)),
    ("geluerf", (x,), {}, ref.geluerf(x)),
    ("swish", (x,), {}, x / (1 + np.exp(-x))),
    ("softmax", (cube,), {"axis": 1}, ref.softmax(cube, 1)),
    ("clip", (x,), {"min": -0.5, "max": 1}, np.clip(x, -0.5, 1)),
    ("clamp", (x,), {"max": 0.25}, np.minimum(x, 0.25)),
    ("cast", (x * 5,), {"data_type": popxl.int32}, np.trunc(x * 5)),
    ("scaled_add", (x, y), {"a": 0.5, "b": -3}, 0.5 * x - 3 * y),
    ("scaled_add", (x, y, step), {}, 2 * x + y),
    ("increment_mod", (np.int32([0, 3, 4]),), {"increment": 1, "modulus": 5}, [1, 4, 0]),
    ("equal", (whole, np.int32([7, 12, 1])), {}, whole == [7, 12, 1]),
    ("greater", (x, y), {}, x > y),
    ("logical_and", (whole, whole[::-1]), {}, np.logical_and(whole, whole[::-1])),
    ("logical_or", (mask, y > 1), {}, mask | (y > 1)),
    ("logical_not", (whole,), {}, whole == 0),
    ("where", (mask, y, row), {}, np.where(mask, y, row)),
    *((name, (cube,), {"axis": [0, 2]}, getattr(np, name)(cube, (0, 2))) for name in ("sum", "mean", "max", "min")),
    ("sum", (cube,), {"keepdims": True}, cube.sum(keepdims=True)),
    ("prod", (x,), {"axis": -1}, x.prod(-1)),
    ("l1", (x,), {"axis": 0}, abs(x).sum(0)),
    ("l2", (x,), {}, np.linalg.norm(x)),
    ("sumsquare", (x,), {"axis": 1}, (x**2).sum(1)),
    ("logsum", (positive,), {"axis": 1}, np.log(positive.sum(1))),
    ("logsumexp", (x,), {"axis": 1}, np.log(np.exp(x).sum(1))),
    ("median", (cube,), {"axis": [0, -1], "keepdims": True}, np.median(cube, (0, 2), keepdims=True)),
    ("median", (x,), {}, np.sort(x, None)[11]),
    ("cumsum", (x,), {}, x.cumsum(0)),
    ("argmax", (x,), {}, x.argmax(0)),
    ("argmin", (x,), {"dim": 1, "keepdim": True}, x.argmin(1)[:, None]),
    ("topk", (x,), {"k": 2, "axis": 1, "largest": True, "sorted": True}, (-np.sort(-x)[:, :2], np.argsort(-x)[:, :2])),
    ("histogram", (whole,), {"levels": [0, 3, 7.5], "absolute_of_input": False}, [2, 1, 2, 1]),
    ("histogram", (x,), {"levels": [1], "absolute_of_input": True}, [(abs(x) < 1).sum(), (abs(x) >= 1).sum()]),
    ("lamb_square", (np.float16([300, 400]),), {}, 250_000),
    ("nll_loss", (probs, labels), {}, -np.log(probs[range(4), labels]).mean()),
    ("nll_loss", (x, labels), {"log_prob": True, "reduction": "none"}, -x[range(4), labels]),
    (
        "nll_loss_with_softmax_grad",
        (probs, labels),
        {"loss_grad": 3},
        (-np.log(probs[range(4), labels]).mean(), (probs - np.eye(6)[labels]) * 3 / 4),
    ),
    (
        "nll_loss_with_softmax_grad",
        (probs, labels),
        {"ignore_index": 2},
        (-np.log(probs[[0, 1], [5, 0]]).mean(), (probs - np.eye(6)[labels]) * (labels != 2)[:, None] / 2),
    ),
    *((name, (x,), {}, x) for name in ("identity", "rename", "detach", "detach_", "print_tensor")),
    *((name, (x,), {"shape": (-1, 8)}, x.reshape(3, 8)) for name in ("reshape", "reshape_")),
    *((name, (x,), {}, x.ravel()) for name in ("flatten", "flatten_")),
    ("transpose", (cube,), {}, cube.T),
    ("transpose_", (cube,), {"permutation": (1, 2, 0)}, cube.transpose(1, 2, 0)),
    ("slice", (x,), {"start": [1, None], "stop": [None, -2]}, x[1:, :-2]),
    ("slice_", (x,), {"stop": 1, "step": -1, "axis": 1}, x[:, :1:-1]),
    ("split", (x,), {"splits": [1, 5], "axis": 1}, (x[:, :1], x[:, 1:])),
    ("split", (x,), {"splits": 2}, (x[:2], x[2:])),
    ("squeeze", (x[None, :, None],), {}, x),
    ("subsample", (x,), {"strides": [3, 2]}, x[::3, ::2]),
    *((name, (x, rows), {"axis": 1}, x[:, rows]) for name in ("gather", "tied_gather")),
    ("gather", (x, np.int32([1, 9])), {"zero_OOR": True}, [x[1], np.zeros(6)]),
    ("groupedgather", (cube, whole.T % 4), {"axis": 1, "group_size": 3}, cube[[[0], [1], [2]], whole.T % 4]),
    ("scatter", (x, places, row[None]), {}, ref.replaced(x, (places[0], range(6)), row)),
    (
        "scatter_reduce",
        (x, rows),
        {"reduction": "sum", "axis_size": 5},
        ref.scattered(np.zeros((5, 6)), rows, x, np.add),
    ),
    ("scatter_reduce", (x, rows), {"reduction": "max", "axis_size": 4}, [x[1], x[3], np.zeros(6), x[[0, 2]].max(0)]),
    ("dynamic_slice", (x, np.uint32([2])), {"axes": [1], "sizes": [3], "no_overlap": True}, x[:, 2:5]),
    (
        "dynamic_update",
        (x, np.uint32([1]), y[:2]),
        {"axes": [0], "sizes": [2], "no_overlap": True},
        ref.replaced(x, np.s_[1:3], y[:2]),
    ),
    (
        "dynamic_update",
        (x, np.int32(3), row),
        {"axes": [0], "sizes": [1], "no_overlap": True},
        ref.replaced(x, 3, row),
    ),
    ("matmul", (cube, cube[0].T), {"available_memory_proportion": 0.1}, cube @ cube[0].T),
    ("matmul", (np.float16([[300, 1]]), np.float16([[300], [1]])), {"output_type": popxl.float32}, [[90_001]]),
    (
        "conv",
        (image, image[:, :, :3, :2]),
        {"stride": (2, 1), "padding": (1, 0, 2, 1), "partials_types": ["float"]},
        ref.conv(image, image[:, :, :3, :2], (2, 1), (1, 0, 2, 1)),
    ),
    ("conv", (row[None, None], np.float32([[[1, -1]]])), {}, -np.diff(row)[None, None]),
    (
        "conv_transpose",
        (image[:, :2], image[:, :3, :2, :3]),
        {"stride": (2, 2)},
        ref.conv_transpose(image[:, :2], image[:, :3, :2, :3], 2),
    ),
    ("max_pool", (image,), {"kernel_size": (3, 2), "stride": (2, 2)}, ref.windows(image, (3, 2), (2, 2)).max((4, 5))),
    (
        "average_pool",
        (image,),
        {"kernel_size": (2, 2), "padding": (1, 1, 0, 0)},
        np.nanmean(ref.windows(image, (2, 2), padding=(1, 1, 0, 0), fill=np.nan), (4, 5)),
    ),
    ("interpolate", (image,), {"scale_factor": (1, 1, 2, 3)}, image.repeat(2, 2).repeat(3, 3)),
    (
        "roi_align",
        (image, rois, np.int32([1, 0, 1])),
        {"output_size": (2, 3), "spatial_scale": 0.5, "sampling_ratio": 2},
        ref.roi_align(image, rois, [1, 0, 1], (2, 3), 0.5, 2),
    ),
    ("group_norm", (cube, row[:4], row[2:]), {"num_groups": 2}, ref.group_norm(cube, row[:4], row[2:], 2)),
    ("layer_norm", (cube, row[:4], row[2:]), {}, ref.group_norm(cube, row[:4], row[2:], 1)),
    (
        "batch_norm_inference",
        (cube, *x.T[:3], positive[:, 0]),
        {},
        (cube - x[:, 2:3]) / np.sqrt(positive[:, :1] + 1e-5) * x[:, :1] + x[:, 1:2],
    ),
    ("init", (), {"shape": (2, 3), "dtype": popxl.float16}, np.zeros((2, 3))),
    ("adam_updater", (x, positive), {"epsilon": 0.5}, x / (np.sqrt(positive) + 0.5)),
    (
        "lamb_updater",
        (x, positive, y, step),
        {"weight_decay": 0.25, "beta1": 0.5, "beta2": 0.75},
        x / (1 - 0.5**3) / np.sqrt(positive / (1 - 0.75**3)) + 0.25 * y,
    ),
    ("adamax_updater", (x, positive, y, step), {}, x / (1 - 0.9**3) / positive),
]
PLAIN_BY_NAME = {case[0]: case for case in reversed(PLAIN)}

IN_PLACE = [
    *(
        (f"{name}_", *PLAIN_BY_NAME[name][1:])
        for name in ["add", "exp", "relu", "gelu", "geluerf", "swish", "scaled_add", "increment_mod", "dynamic_update"]
    ),
    ("copy_var_update_", (x, y), {}, y),
    ("accumulate_", (x, whole.ravel()), {}, x + whole.ravel()),
    ("accumulate_", (x, y, step), {}, x + 2 * y),
    ("accumulate_square_", (x, y), {"f": 0.5}, x + 0.5 * y**2),
    ("accumulate_mean_", (x, y, step), {}, (2 * x + y) / 3),
    ("accumulate_moving_average_", (x, y), {"f": 0.75}, 0.75 * x + 0.25 * y),
    ("accumulate_moving_average_square_", (x, y), {"f": 0.75}, 0.75 * x + 0.25 * y**2),
    ("accumulator_scale_", (x,), {"f": 3}, 3 * x),
    ("accumulator_zero_", (odd,), {}, np.zeros(5)),
    ("sparse_accumulate_", (x, y, rows), {"f": 0.5}, ref.scattered(x, rows, 0.5 * y, np.add)),
    ("adam_var_update", (x, y, step**4, step**2), {"learning_rate": 0.1, "max_weight_norm": 3}, x - 0.15 * y),
    ("adam_var_update", (x, y, step, step * 0), {"learning_rate": 0.1, "max_weight_norm": 3}, x - 0.1 * y),
]


def find(name):
    return getattr(ops, name, None) or getattr(var_updates, name)


def names(cases):
    return [case[0] for case in cases]


@pytest.mark.parametrize("tiles", [1, 64])
@pytest.mark.parametrize(("name", "operands", "options", "expected"), PLAIN, ids=names(PLAIN))
def test_op(name, operands, options, expected, tiles):
    results = evaluate(lambda *tensors: find(name)(*tensors, **options), *operands, tiles=tiles)
    for found, wanted in zip(results, expected if isinstance(expected, tuple) else [expected], strict=True):
        assert_close(found, wanted)


@pytest.mark.parametrize(("name", "operands", "options", "expected"), IN_PLACE, ids=names(IN_PLACE))
def test_in_place_op_writes_its_operand(name, operands, options, expected):
    for found in evaluate(lambda t, *others: (find(name)(t, *others, **options), t), *operands):
        assert_close(found, expected)


@pytest.mark.parametrize("concat", [ops.concat, ops.concat_])
def test_concat(concat):
    assert_close(*evaluate(lambda *ts: concat(ts, axis=-1), x, y), np.hstack([x, y]))


def test_onehot():
    found = evaluate(lambda t, values: ops.onehot(t, popxl.constant(6), values, axis=0), labels, np.float32([-1, 2]))
    assert_close(*found, np.eye(6)[labels].T * 3 - 1)


def test_scatter_reduce_onto_initial_values_along_another_axis():
    found = evaluate(lambda *ts: ops.scatter_reduce(ts[0], ts[1], "min", ts[2], axis=1), x, places[0], y)
    assert_close(*found, ref.scattered(y.T, places[0], x.T, np.minimum).T)


def test_a_time_step_is_raised_by_one():
    def update(m, v, t):
        return var_updates.adam_updater(m, v, time_step=t, beta1=0.9, beta2=0.99), t

    assert evaluate(update, x, positive, np.int32(4))[1] == 5


def test_result_types():
    def build(t):
        return ops.argmax(t), ops.topk(t, 1, 0, True, True)[1], ops.histogram(t, [0], False), ops.lamb_square(t), t**2

    found = [array.dtype for array in evaluate(build, x.astype(np.float16))]
    assert found == [np.int32, np.int32, np.uint32, np.float32, np.float16]


def test_partials_type_is_the_ops_own():
    def products(a, b):
        return ops.matmul(a, b), ops.matmul(a, b, partials_type=popxl.float16)

    ones = np.ones((1, 8192), np.float16)
    exact, rounded = evaluate(products, ones, np.full((8192, 1), 1 / 1024 + 1 / 8, np.float16), tiles=1)
    assert exact == 1032
    assert rounded != 1032


def test_memory_proportion_is_the_ops_own():
    ir = popxl.Ir()
    with ir.main_graph:
        a = popxl.variable(np.zeros((256, 256), np.float32))
        for proportion in (None, 0.01):
            ops.matmul(a, a, proportion)
    roomy, tight = (op["plan"] for op in popxl.Session(ir, tiles=64).profile()["ops"])
    assert tight["serial"] > roomy["serial"]


SEED = popxl.create_seeds(1984)


def test_random_uniform_and_random_normal():
    def draw(seed):
        return ops.random_uniform(seed, [20_000], 2, 5), ops.random_normal(seed, [20_000], 1, 3, popxl.float16)

    uniform, normal = evaluate(draw, SEED)
    assert 2 <= uniform.min() < 2.01 and 4.99 < uniform.max() <= 5
    assert normal.dtype == np.float16
    assert_close(np.array([uniform.mean(), normal.mean(dtype=float), normal.std(dtype=float)]), [3.5, 1, 3], 0.03)


def test_split_random_seed():
    seeds = evaluate(lambda seed: ops.split_random_seed(seed, 3), SEED)
    assert [seed[0] for seed in seeds] == [SEED[0]] * 3
    assert len({seed[1] for seed in seeds}) == 3


def test_dropout_and_shaped_dropout():
    def drop(t, seed):
        return ops.dropout(t, seed, 0.25), ops.shaped_dropout(t, seed, [400, 1], 0.5)

    t = floats(400, 10, low=1)
    single, shaped = evaluate(drop, t, SEED)
    assert_close(single, np.where(single == 0, 0, t / 0.75))
    assert_close(shaped, np.where(shaped[:, :1] == 0, 0, t * 2))
    assert_close(np.array([(single == 0).mean(), (shaped == 0).mean()]), [0.25, 0.5], 0.05)


def test_every_op_has_a_case():
    here = "concat concat_ onehot random_uniform random_normal split_random_seed dropout shaped_dropout"
    in_programs = "call call_with_info repeat repeat_with_info conditional conditional_with_info host_load host_store"
    in_programs += " ipu_copy io_tile_copy"
    tested = {*names(PLAIN), *names(IN_PLACE), *here.split(), *in_programs.split()}
    functions = {name for module in (ops, var_updates) for name in module.__all__ if name[0].islower()}
    supported = {name for name in functions if f"popxl.ops.{name}" not in LACKING and inspect.isfunction(find(name))}
    assert supported == tested


@pytest.mark.parametrize(
    ("function", "array"),
    [
        (lambda t: ops.median(t, axis=1), x),
        (lambda t: ops.roi_align(t, popxl.constant(rois), popxl.constant([1, 0, 1]), (2, 2), 0.5, 1), image[:, :1]),
        (lambda t: ops.scatter_reduce(t, popxl.constant(rows), "max", axis_size=4), x),
        (lambda t: ops.shaped_dropout(t, popxl.constant(SEED), [4, 1], 0.5), x),
        (lambda t: t.T_[1:, ::2] ** 2, x),
    ],
)
def test_ops_that_are_spelt_out_have_gradients(function, array):
    def gradient(t):
        forward = popxl.gir().create_graph(lambda t: ops.sumsquare(function(t)), t)
        info, site = popxl.transforms.autodiff(forward), ops.call_with_info(forward, t)
        return ops.call(info.graph, 1.0, inputs_dict=info.inputs_dict(site))

    direction, wide = floats(*array.shape).astype(np.float64), array.astype(np.float64)
    ahead, behind = ((evaluate(function, wide + side * direction)[0] ** 2).sum() for side in (1e-6, -1e-6))
    assert_close((evaluate(gradient, wide)[0] * direction).sum(), (ahead - behind) / 2e-6)
