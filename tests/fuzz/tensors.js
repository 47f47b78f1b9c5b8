// Tensor files of every form. A sound one gives its values, and a damaged one no more than it holds.

import assert from "node:assert/strict";
import { readTensor, writeNpy } from "tilescope";
import { readTensors } from "tilescope/npz";
import { encodeTensor } from "../../scripts/lib/onnx.mjs";
import { elementCount } from "../../scripts/lib/random.mjs";
import { NPY_TYPES, npy, npz } from "../node/support/numpy.js";
import { mutateBytes, mutateProtobuf } from "./mutate.js";
import { unlessRefused } from "./outcomes.js";

const DTYPES = ["float16", "float32", "float64", "int8", "int32", "int64", "uint16", "uint64"];

const anyNpy = (dice, shape, values) =>
  npy(dice.pick(["<", ">"]) + dice.pick(NPY_TYPES), shape, values, {
    fortran: dice.chance(0.5),
    version: dice.int(1, 3),
  });

function anyCsv(dice, shape, values) {
  const [delimiter, ending] = [
    dice.pick([",", ", ", ";", "\t", " "]),
    dice.pick(["\n", "\r\n", "\r"]),
  ];
  const columns = shape.at(-1) ?? 1;
  const mark = delimiter.includes(",") || columns === 1 ? "." : dice.pick([".", ","]);
  const spell = (value) =>
    dice.pick([`${value}`, value.toFixed(2), value.toExponential(3)]).replace(".", mark);
  const rows = dice.list(values.length / columns, (row) =>
    values
      .slice(row * columns, (row + 1) * columns)
      .map(spell)
      .join(delimiter),
  );
  const header = dice.list(columns, (column) => `größe_${column}`).join(delimiter);
  const above = ["Results of run 3", "", "# a comment", header].filter(() => dice.chance(0.3));
  const lines = [...above, ...rows.flatMap((row) => (dice.chance(0.1) ? [row, ""] : row))];
  const text = lines.join(ending) + dice.pick(["", ending, ending + ending]);
  return dice.pick([
    () => Buffer.from(text),
    () => Buffer.from(`\ufeff${text}`),
    () => Buffer.from(`\ufeff${text}`, "utf16le"),
    () => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
  ])();
}

const FORMS = {
  npy: anyNpy,
  npz: (dice, ...tensor) => npz({ x: anyNpy(dice, ...tensor) }, { compressed: dice.chance(0.5) }),
  csv: anyCsv,
  pb: (dice, shape, data) =>
    encodeTensor({ dtype: dice.pick(["float32", "int64", "float16"]), shape, data }),
};

export function fuzz(dice, show) {
  const form = dice.pick(Object.keys(FORMS));
  const shape = dice.list(dice.int(0, 4), () => dice.int(form === "csv" ? 1 : 0, 4));
  const values = dice.list(elementCount(shape), () => dice.int(0, 100));
  const like = { name: "x", dtype: dice.pick(DTYPES), shape };
  const read = (bytes, like) =>
    form === "npz" ? readTensors(bytes, { like: like && [like] }).x : readTensor(bytes, { like });
  const isSound = (tensor) =>
    assert.deepEqual(
      { ...tensor, data: Array.from(tensor.data, Number) },
      { dtype: like.dtype, shape, data: values },
    );

  const file = FORMS[form](dice, shape, values);
  show(file);
  isSound(read(file, like));

  const damaged =
    form === "pb" && dice.chance(0.6) ? mutateProtobuf(dice, file, file) : mutateBytes(dice, file);
  show(damaged);
  const converted = unlessRefused(() => read(damaged, like));
  // An archive has a checksum, so its damage is noticed or harmless.
  if (converted && form === "npz") isSound(converted);
  const tensor = unlessRefused(() => read(damaged));
  if (!tensor) return "refused";
  assert.equal(tensor.data.length, elementCount(tensor.shape));
  assert(form === "npz" || tensor.data.length <= damaged.length, "it holds more than it brought");
  assert.deepEqual(readTensor(writeNpy(tensor)).shape, tensor.shape);
  return "accepted";
}
