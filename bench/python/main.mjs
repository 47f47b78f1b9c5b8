// Times graphs from Python beside the same graphs from JavaScript.

import { spawn } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { init, load, Session } from "tilescope";
import { fromRoot, main, ScriptError } from "../../scripts/lib/process.mjs";
import { hasPython, INSTALL_PYTHON, installPopxl } from "../../scripts/lib/python.mjs";
import { drawInputSets } from "../inputs.mjs";
import { printLimits, printTable } from "../table.mjs";
import { race } from "../timing.mjs";

const ROUNDS = 12;
const WARM_UP_MS = 2000;

/** Starts the Python side. `ask` sends it a line, if one is given, and waits for its answer. */
function start(python, folder) {
  const stdio = ["pipe", "pipe", "inherit"];
  const child = spawn(python, [fromRoot("bench", "python", "graphs.py"), folder], { stdio });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  async function ask(line) {
    if (line) child.stdin.write(`${line}\n`);
    const { value, done } = await lines.next();
    if (done) throw new ScriptError("Python ended early.");
    return value;
  }
  return { ask, stop: () => child.stdin.end() };
}

await main(async () => {
  if (!hasPython()) return console.log(`Python is missing. Install it with: ${INSTALL_PYTHON}`);
  await init();
  const folder = mkdtempSync(path.join(tmpdir(), "tilescope-bench-"));
  const { ask, stop } = start(await installPopxl(), folder);
  const rows = [];
  try {
    for (const name of (await ask()).split(",")) {
      console.error(`timing ${name} from Python`);
      const ir = load(readFileSync(path.join(folder, `${name}.json`)));
      const [session, [inputs]] = [new Session(ir), drawInputSets(ir.inputs)];
      const [python, node] = await race(
        [() => ask(name), () => session.run(inputs)],
        ROUNDS,
        WARM_UP_MS,
      );
      session.dispose();
      rows.push({ name, python, node });
    }
  } finally {
    stop();
    rmSync(folder, { recursive: true });
  }
  printTable(rows, {
    graph: ({ name }) => name,
    "Python, ms": ({ python }) => python.toFixed(1),
    "JavaScript, ms": ({ node }) => node.toFixed(1),
    ratio: ({ python, node }) => (python / node).toFixed(2),
  });
  printLimits(rows.map(({ name, python, node }) => python > node && name));
});
