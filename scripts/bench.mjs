// npm run bench [-- NAME…]: `page` for the playground, and any part of a graph's name for the engine.

import { build } from "./lib/build.mjs";
import { main, runNode } from "./lib/process.mjs";

await main(async () => {
  const names = process.argv.slice(2);
  const graphs = names.filter((name) => name !== "page");
  const withPage = names.length === 0 || names.includes("page");
  await build(["engine", "library", ...(withPage ? ["site"] : [])]);
  if (names.length === 0 || graphs.length > 0) await runNode(["bench/main.mjs", ...graphs]);
  if (withPage) await runNode(["bench/page/main.mjs"]);
});
