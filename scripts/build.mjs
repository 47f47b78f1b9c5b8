// npm run build [-- engine library site]

import { build, stages } from "./lib/build.mjs";
import { main } from "./lib/process.mjs";
import { selectedNames } from "./lib/selection.mjs";

await main(() => build(selectedNames(stages)));
