// The first cases of each fuzzer. `npm run fuzz` searches further.

import { expect, test } from "vitest";
import { casesOf } from "../fuzz/run.js";

test.each([
  ["graph-file", 400],
  ["onnx", 1000],
  ["tensors", 2000],
  ["graphs", 150],
  ["ops", 600],
  ["queries", 150],
])("%s: %i cases have no fault", async (name, count) => {
  const outcomes = [];
  for await (const { seed, outcome, error } of casesOf(name)) {
    expect(error, `seed ${seed}`).toBeUndefined();
    if (outcomes.push(outcome) === count) break;
  }
  // A fuzzer whose every case is refused at the door tests nothing behind it.
  expect(outcomes.filter((outcome) => outcome === "accepted").length).toBeGreaterThan(count / 10);
});
