// The memory that a graph adds to a process. Arguments: a case's name and a factor for its size.

import { init, load, Session } from "tilescope";
import { cases } from "../cases.mjs";
import { drawInputSets } from "../inputs.mjs";
import { enlarged } from "./variants.mjs";

const [name, factor] = process.argv.slice(2);
await init();
const benchmark = cases.find((candidate) => candidate.name === name);
const ir = load(enlarged(benchmark, Number(factor)));
const [inputs] = drawInputSets(ir.inputs, benchmark.amplitude);
const before = process.memoryUsage.rss();

new Session(ir).run(inputs);
console.log(JSON.stringify(process.memoryUsage.rss() - before));
