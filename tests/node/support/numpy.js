// NumPy's files in all their forms, written with no help from the engine.

import { zipSync } from "fflate";

const ARRAYS = {
  f4: Float32Array,
  f8: Float64Array,
  i1: Int8Array,
  i2: Int16Array,
  i4: Int32Array,
  i8: BigInt64Array,
  u1: Uint8Array,
  u4: Uint32Array,
  u8: BigUint64Array,
};

export const NPY_TYPES = Object.keys(ARRAYS);

function columnMajor(shape, values) {
  const stored = [];
  for (const [flat, value] of values.entries()) {
    let [rest, at] = [flat, 0];
    for (const size of shape.toReversed())
      [rest, at] = [Math.floor(rest / size), at * size + (rest % size)];
    stored[at] = value;
  }
  return stored;
}

/** `values` are in row-major order, whichever way they are to be stored. */
export function npy(descr, shape, values, { fortran = false, version = 1 } = {}) {
  const Type = ARRAYS[descr.slice(1)];
  const convert = /[iu]8/.test(descr) ? BigInt : Number;
  const data = Buffer.from(
    Type.from(fortran ? columnMajor(shape, values) : values, convert).buffer,
  );
  if (descr.startsWith(">") && Type.BYTES_PER_ELEMENT > 1)
    data[`swap${8 * Type.BYTES_PER_ELEMENT}`]();
  const sizes = shape.map((size) => `${size},`).join(" ");
  const header = `{'descr': '${descr}', 'fortran_order': ${fortran ? "True" : "False"}, 'shape': (${sizes}), }\n`;
  const length = Buffer.from(Uint32Array.of(header.length).buffer).subarray(
    0,
    version === 1 ? 2 : 4,
  );
  return Buffer.concat([
    Buffer.from("\x93NUMPY", "latin1"),
    Buffer.of(version, 0),
    length,
    Buffer.from(header),
    data,
  ]);
}

export function npz(arrays, { compressed = true } = {}) {
  const files = Object.entries(arrays).map(([name, file]) => [`${name}.npy`, file]);
  return Buffer.from(
    zipSync(Object.fromEntries(files), { level: compressed ? 6 : 0, mtime: "2026-01-01" }),
  );
}
