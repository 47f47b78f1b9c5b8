// npm run bench [-- NAME…]: `page`, `networks`, `costs`, `python`, `searches`, or any part of the name of a single op's graph.

import { build } from "./lib/build.mjs";
import { main, runNode } from "./lib/process.mjs";

await main(async () => {
  const names = process.argv.slice(2);
  const graphs = names.filter(
    (name) => !["page", "networks", "costs", "python", "searches"].includes(name),
  );
  const isWanted = (part) => names.length === 0 || names.includes(part);
  const withPage = isWanted("page");
  await build(["engine", "library", ...(withPage ? ["site"] : [])]);
  if (names.length === 0 || graphs.length > 0) await runNode(["bench/main.mjs", ...graphs]);
  if (isWanted("networks")) await runNode(["bench/networks/main.mjs"]);
  if (isWanted("costs")) await runNode(["bench/costs/main.mjs"]);
  if (isWanted("python")) await runNode(["bench/python/main.mjs"]);
  if (isWanted("searches")) await runNode(["bench/searches/main.mjs"]);
  if (withPage) await runNode(["bench/page/main.mjs"]);
});
