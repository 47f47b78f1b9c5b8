// Random valid calls of ops, each with its result in plain float64. It shares no code with the engine.
//
// A maker is given the dice, a tensor `t` of the graph, and `another(shape)`, which finds or adds one
// of that shape. It gives the call, and `compute`, from the operands' values to the result's.

import { elementCount } from "../../scripts/lib/random.mjs";

const range = (length) => Array.from({ length }, (_, index) => index);
const total = (values) => values.reduce((sum, value) => sum + value, 0);
const mean = (values) => total(values) / values.length;

function indicesOf(shape) {
  const extend = (heads, size) => heads.flatMap((head) => range(size).map((at) => [...head, at]));
  return shape.reduce(extend, [[]]);
}

/** The element at an index, which broadcasts. */
function at({ shape, data }, index) {
  const own = index.slice(index.length - shape.length);
  return Number(
    data[own.reduce((flat, i, axis) => flat * shape[axis] + (shape[axis] === 1 ? 0 : i), 0)],
  );
}

const along = (x, index, axis) => range(x.shape[axis]).map((i) => at(x, index.with(axis, i)));
const anyAxis = (dice, { shape }) => dice.int(0, shape.length - 1);
const shrunk = (dice, shape) =>
  shape
    .slice(dice.chance(0.3) ? dice.int(0, shape.length) : 0)
    .map((size) => (dice.chance(0.2) ? 1 : size));

/** `element(index, ...operands)` is one value of the result. */
function call(op, inputs, attrs, shape, element) {
  const compute = (...operands) =>
    indicesOf(shape).map((index, flat) => element(Object.assign(index, { flat }), ...operands));
  return { op, inputs, attrs, shape, compute };
}

const FUNCTIONS = {
  relu: (x) => Math.max(x, 0),
  abs: Math.abs,
  negate: (x) => -x,
  tanh: Math.tanh,
  sigmoid: (x) => 1 / (1 + Math.exp(-x)),
  softsign: (x) => x / (1 + Math.abs(x)),
  identity: (x) => x,
};
const PAIRS = { add: (a, b) => a + b, sub: (a, b) => a - b, mul: (a, b) => a * b };
const REDUCTIONS = {
  sum: total,
  mean,
  max: (values) => values.reduce((a, b) => Math.max(a, b)),
  min: (values) => values.reduce((a, b) => Math.min(a, b)),
  sumsquare: (values) => total(values.map((value) => value * value)),
};

function pointwise(dice, t) {
  const op = dice.pick(Object.keys(FUNCTIONS));
  return call(op, { t }, {}, t.shape, (index, x) => FUNCTIONS[op](at(x, index)));
}

function binary(dice, t, another) {
  const op = dice.pick(Object.keys(PAIRS));
  const [lhs, rhs] = dice.shuffled([t, another(shrunk(dice, t.shape))]);
  return call(op, { lhs, rhs }, {}, t.shape, (index, a, b) =>
    PAIRS[op](at(a, index), at(b, index)),
  );
}

function scaledAdd(dice, t, another) {
  const [a, b] = dice.list(2, () => dice.pick([1, -1, 0.5, 0]));
  const inputs = { X: t, Y: another(t.shape) };
  return call(
    "scaled_add",
    inputs,
    { a, b },
    t.shape,
    (index, x, y) => a * at(x, index) + b * at(y, index),
  );
}

function transpose(dice, t) {
  const permutation = dice.shuffled(range(t.shape.length));
  const source = (index) => index.map((_, axis) => index[permutation.indexOf(axis)]);
  const shape = permutation.map((axis) => t.shape[axis]);
  return call("transpose", { t }, { permutation }, shape, (index, x) => at(x, source(index)));
}

function reshape(dice, t) {
  let left = elementCount(t.shape);
  const leading = dice.list(dice.int(0, 3), () => {
    const size = dice.pick(range(left + 1).filter((size) => left % size === 0));
    left /= size;
    return size;
  });
  const shape = dice.shuffled([...leading, left]);
  return call("reshape", { t }, { shape }, shape, ({ flat }, x) => x.data[flat]);
}

function slice(dice, t) {
  const axis = anyAxis(dice, t);
  const [size, step] = [t.shape[axis], dice.pick([1, 1, 2, 3, -1, -2])];
  const start = step > 0 ? dice.int(0, (size - 1) >> 1) : dice.int(size >> 1, size - 1);
  const shape = t.shape.with(
    axis,
    Math.ceil((step > 0 ? size - start : start + 1) / Math.abs(step)),
  );
  const element = (index, x) => at(x, index.with(axis, start + step * index[axis]));
  return call("slice", { t }, { axis, start, step }, shape, element);
}

function concat(dice, t, another) {
  const axis = anyAxis(dice, t);
  const [size, more] = [t.shape[axis], dice.pick([1, 3, t.shape[axis]])];
  const element = (index, a, b) =>
    index[axis] < size ? at(a, index) : at(b, index.with(axis, index[axis] - size));
  const inputs = { ts: [t, another(t.shape.with(axis, more))] };
  return call("concat", inputs, { axis }, t.shape.with(axis, size + more), element);
}

function pad(dice, t) {
  const [axis, mode] = [anyAxis(dice, t), dice.pick(["constant", "edge", "wrap"])];
  const [size, before, after] = [t.shape[axis], dice.int(0, 3), dice.int(0, 3)];
  function element(index, x) {
    const from = index[axis] - before;
    const inside =
      mode === "wrap" ? (from + 3 * size) % size : Math.max(0, Math.min(size - 1, from));
    return mode === "constant" && inside !== from ? 0.5 : at(x, index.with(axis, inside));
  }
  const attrs = { axes: [axis], padding: [before, after], mode, value: 0.5 };
  return call("pad", { t }, attrs, t.shape.with(axis, size + before + after), element);
}

function tile(dice, t) {
  const repeats = t.shape.map(() => dice.pick([1, 1, 2]));
  const shape = t.shape.map((size, axis) => size * repeats[axis]);
  const source = (index) => index.map((i, axis) => i % t.shape[axis]);
  return call("tile", { t }, { repeats }, shape, (index, x) => at(x, source(index)));
}

function reduce(dice, t) {
  const [op, first] = [dice.pick(Object.keys(REDUCTIONS)), anyAxis(dice, t)];
  const axis = range(t.shape.length).filter((each) => each === first || dice.chance(0.3));
  const offsets = indicesOf(t.shape.map((size, each) => (axis.includes(each) ? size : 1)));
  const element = (index, x) =>
    REDUCTIONS[op](
      offsets.map((offset) =>
        at(
          x,
          offset.map((i, each) => i + index[each]),
        ),
      ),
    );
  const shape = t.shape.map((size, each) => (axis.includes(each) ? 1 : size));
  return call(op, { t }, { axis, keepdims: true }, shape, element);
}

function cumsum(dice, t) {
  const dim = anyAxis(dice, t);
  if (t.shape[dim] > 100) return undefined;
  const element = (index, x) => total(along(x, index, dim).slice(0, index[dim] + 1));
  return call("cumsum", { t }, { dim }, t.shape, element);
}

function softmax(dice, t) {
  const axis = anyAxis(dice, t);
  if (t.shape[axis] > 100) return undefined;
  const element = (index, x) =>
    1 / total(along(x, index, axis).map((value) => Math.exp(value - at(x, index))));
  return call("softmax", { t }, { axis, last_axis: axis }, t.shape, element);
}

function matmul(dice, t, another) {
  const [inner, columns] = [t.shape.at(-1), dice.pick([1, 3, 8, 17])];
  if (t.shape.length < 2) return undefined;
  const rhs = another([...shrunk(dice, t.shape.slice(0, -2)), inner, columns]);
  const element = (index, a, b) =>
    total(range(inner).map((k) => at(a, index.with(-1, k)) * at(b, index.with(-2, k))));
  return call("matmul", { lhs: t, rhs }, {}, t.shape.with(-1, columns), element);
}

function gather(dice, t, another) {
  const [axis, count] = [anyAxis(dice, t), dice.int(1, 6)];
  const size = t.shape[axis];
  const indices = another(
    [count],
    dice.list(count, () => dice.int(-size, size - 1)),
  );
  const element = (index, x, picks) =>
    at(x, index.with(axis, (picks.data[index[axis]] + size) % size));
  return call("gather", { t, indices }, { axis }, t.shape.with(axis, count), element);
}

function groupNorm(dice, t, another) {
  const [batch, channels] = t.shape;
  if (channels === undefined) return undefined;
  const groups = dice.pick(range(channels + 1).filter((count) => channels % count === 0));
  const length = elementCount(t.shape) / batch / groups;
  const moments = new Map();
  function element(index, x, weight, bias) {
    const first = index.flat - (index.flat % length);
    if (!moments.has(first)) {
      const values = [...x.data.slice(first, first + length)];
      const centre = mean(values);
      moments.set(first, [centre, mean(values.map((value) => (value - centre) ** 2))]);
    }
    const [centre, variance] = moments.get(first);
    const normed = (at(x, index) - centre) / Math.sqrt(variance + 0.5);
    return normed * weight.data[index[1]] + bias.data[index[1]];
  }
  const inputs = { t, weight: another([channels]), bias: another([channels]) };
  return call("group_norm", inputs, { num_groups: groups, eps: 0.5 }, t.shape, element);
}

/** Windows over the axes after the second. `tapsOf` gives each tap with the place that it reads. */
function windows(dice, t) {
  const field = t.shape.slice(2);
  const kernel = field.map((size) => dice.int(1, Math.min(size, 3)));
  const [stride, before] = [
    field.map(() => dice.int(1, 2)),
    kernel.map((size) => dice.int(0, size >> 1)),
  ];
  const sizes = field.map(
    (size, i) => Math.floor((size + 2 * before[i] - kernel[i]) / stride[i]) + 1,
  );
  const tapsOf = (index) =>
    indicesOf(kernel)
      .map((tap) => [tap, tap.map((k, i) => index[i + 2] * stride[i] + k - before[i])])
      .filter(([, place]) => place.every((from, i) => from >= 0 && from < field[i]));
  return { kernel, sizes, tapsOf, attrs: { stride, padding: [...before, ...before] } };
}

function conv(dice, t, another) {
  if (t.shape.length < 3 || t.shape[1] > 20) return undefined;
  const [[batch, channels], filters] = [t.shape, dice.int(1, 4)];
  const { kernel, sizes, tapsOf, attrs } = windows(dice, t);
  const element = (index, x, w) =>
    total(
      tapsOf(index).flatMap(([tap, place]) =>
        range(channels).map((c) => at(x, [index[0], c, ...place]) * at(w, [index[1], c, ...tap])),
      ),
    );
  const inputs = { t, weight: another([filters, channels, ...kernel]) };
  return call("conv", inputs, attrs, [batch, filters, ...sizes], element);
}

function pool(dice, t) {
  if (t.shape.length < 3) return undefined;
  const { kernel, sizes, tapsOf, attrs } = windows(dice, t);
  const [op, combine] = dice.pick([
    ["max_pool", REDUCTIONS.max],
    ["average_pool", mean],
  ]);
  const element = (index, x) =>
    combine(tapsOf(index).map(([, place]) => at(x, [index[0], index[1], ...place])));
  return call(
    op,
    { t },
    { ...attrs, kernel_size: kernel },
    [...t.shape.slice(0, 2), ...sizes],
    element,
  );
}

export const MAKERS = [
  ...[pointwise, pointwise, binary, binary, scaledAdd],
  ...[transpose, reshape, slice, concat, pad, tile, gather],
  ...[reduce, cumsum, softmax, groupNorm, matmul, conv, pool],
];
