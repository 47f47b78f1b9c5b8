// Writes what is derived from the Rust source: the types, the typed `ops`, the target's schema
// and the op reference.
// With --check it only fails if one of them is out of date.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { Writable } from "node:stream";
import { parseArgs } from "node:util";
import { opFunctions } from "./generate/functions.mjs";
import { opReference } from "./generate/reference.mjs";
import { fromRoot, main, run, ScriptError } from "./lib/process.mjs";

const HEADER = "// Written by scripts/generate.mjs from the Rust source. Do not edit.\n\n";
const SCHEMA_DECLARATION = "/** The JSON Schema of a target file. */\nexport const targetSchema";

async function describeEngine() {
  const stdout = new Writable({ write: (_chunk, _encoding, done) => done() });
  const args = ["run", "--quiet", "--example", "describe"];
  return JSON.parse(await run("cargo", args, { stdout, keepOutput: true }));
}

const current = (file) =>
  existsSync(fromRoot(file)) && readFileSync(fromRoot(file), "utf8").replaceAll("\r\n", "\n");

await main(async () => {
  const { values } = parseArgs({ options: { check: { type: "boolean" } } });
  const { types, schemas, target } = await describeEngine();
  // All types share one file here, so a reference to another's file is just its name.
  const declarations = types.join("\n").replaceAll(/import\("[^"]+"\)\./g, "");
  const schema = JSON.stringify(target, null, 2);
  const files = {
    "js/src/generated/types.ts": HEADER + declarations.replaceAll(/ +$/gm, ""),
    "js/src/generated/ops.ts": HEADER + opFunctions(schemas),
    "js/src/generated/target.ts": `${HEADER}${SCHEMA_DECLARATION} = ${schema};\n`,
    "docs/target.schema.json": `${schema}\n`,
    "docs/ops.md": opReference(schemas),
  };
  const stale = Object.keys(files).filter((file) => current(file) !== files[file]);
  if (values.check && stale.length > 0) {
    throw new ScriptError(`Out of date: ${stale.join(", ")}. Run: node scripts/generate.mjs`);
  }
  for (const file of stale) writeFileSync(fromRoot(file), files[file]);
});
