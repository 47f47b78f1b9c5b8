// The files of a case in ONNX's test layout.

import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";

export function inputFilesOf(folder) {
  const dataSet = path.join(folder, "test_data_set_0");
  const inputs = readdirSync(dataSet).filter((file) => file.startsWith("input_"));
  return inputs.map((_, number) => readFileSync(path.join(dataSet, `input_${number}.pb`)));
}
