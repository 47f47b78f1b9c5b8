// Sets of inputs that successive runs rotate through.

import { readTensor } from "tilescope";
import { uniformSource } from "../scripts/lib/random.mjs";

const INPUT_SETS = 3;

export function drawInputSets(inputs, amplitude = 1) {
  const uniform = uniformSource(1);
  const draw = ({ name, dtype, shape }) => [
    name,
    { dtype, shape, data: uniform(shape, -amplitude, amplitude) },
  ];
  return Array.from({ length: INPUT_SETS }, () => Object.fromEntries(inputs.map(draw)));
}

/** The tensors of some files, with the elements of the first moved round by one more place in each set. */
export function readInputSets(inputs, files) {
  const [[name, first], ...others] = inputs.map(({ name }, i) => [name, readTensor(files[i])]);
  return Array.from({ length: INPUT_SETS }, (_, places) => {
    const data = first.data.map((_, i) => first.data[(i + places) % first.data.length]);
    return Object.fromEntries([[name, { ...first, data }], ...others]);
  });
}
