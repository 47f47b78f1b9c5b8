// The inputs of a case in ONNX's test layout.

import { readFileSync } from "node:fs";
import path from "node:path";
import { readTensor } from "tilescope";

export function caseInputs(folder, inputs) {
  const read = (number) => readFileSync(path.join(folder, "test_data_set_0", `input_${number}.pb`));
  return Object.fromEntries(inputs.map(({ name }, number) => [name, readTensor(read(number))]));
}

/** The inputs with the elements of the first one moved round by some places. */
export function rotated(inputs, places) {
  const [name, tensor] = Object.entries(inputs)[0];
  const data = tensor.data.map((_, i) => tensor.data[(i + places) % tensor.data.length]);
  return { ...inputs, [name]: { ...tensor, data } };
}
