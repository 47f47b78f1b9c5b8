// The examples in the docs run, and give what their `// →` comments say.

import { readFileSync } from "node:fs";
import { init, load, Session, validate } from "tilescope";
import { expect, test } from "vitest";
import { fromRoot } from "../../scripts/lib/process.mjs";
import { execute } from "./support/cli.js";

function examples(page, language) {
  const text = readFileSync(fromRoot("docs", page), "utf8");
  return [...text.matchAll(new RegExp(`^\`\`\`${language}\\r?\\n([^]*?)^\`\`\``, "gm"))].map(
    ([, code]) => code,
  );
}

test.each(["api.md", "ipus.md", "plans.md"])("%s", async (page) => {
  const code = examples(page, "js").join("\n");
  const script = `
    import assert from "node:assert/strict";
    let checks = 0;
    ${code.replaceAll(/^(.+); \/\/ → (.+)$/gm, "assert.deepEqual($1, $2); checks++;")}
    console.log(checks);`;
  const args = ["--input-type=module", "--eval", script];
  const { stdout, stderr } = await execute(process.execPath, args, { cwd: fromRoot() });
  expect([stderr, stdout.trim()]).toEqual(["", String(code.match(/→/g).length)]);
});

test("graph-file.md", async () => {
  await init();
  const problems = examples("graph-file.md", "json").map((text) => validate(text).problems);
  expect(problems).toEqual([[], []]);
});

test("targets.md", async () => {
  await init();
  const [target] = examples("targets.md", "json").map((text) => JSON.parse(text));
  const session = new Session(load(readFileSync(fromRoot("examples", "matmul.json"))), {
    target,
    tiles: target.tiles,
  });
  const { $schema, format, version, ...fields } = target;
  expect(session.profile().target).toMatchObject(fields);
  session.dispose();
});
