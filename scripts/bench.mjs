// npm run bench [-- NAME…]

import { build } from "./lib/build.mjs";
import { main, runNode } from "./lib/process.mjs";

await main(async () => {
  await build(["engine", "library"]);
  await runNode(["bench/main.mjs", ...process.argv.slice(2)]);
});
