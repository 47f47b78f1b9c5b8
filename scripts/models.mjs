// npm run models: downloads ResNet-18 and MiniLM for the tests and the benchmark, and prints their folder.

import { writePretrained } from "./lib/pretrained.mjs";
import { main, ScriptError } from "./lib/process.mjs";
import { SHARED_DATA } from "./lib/shared-data.mjs";

await main(async () => {
  const folder = await writePretrained();
  if (!folder) throw new ScriptError(`${SHARED_DATA}/real_models.py is missing.`);
  console.log(folder);
});
