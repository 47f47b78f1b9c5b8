// Code that the page exports must build the same graph in Node. No browser takes part.

import { symlinkSync } from "node:fs";
import path from "node:path";
import { unzipSync } from "fflate";
import { init, Session, writeNpy } from "tilescope";
import { beforeAll, expect, test } from "vitest";
import { fromRoot } from "../../scripts/lib/process.mjs";
import { allOps, allSources } from "../../www/src/document/bodies.ts";
import { codeFile, codeOf } from "../../www/src/engine/code/script.ts";
import { inputsFor, irOf } from "../../www/src/engine/data.ts";
import { execute } from "../node/support/cli.js";
import { folderWith } from "../node/support/folders.js";
import { documentOf, exampleDocuments, randomDocument } from "./support/documents.js";
import { graphFile } from "./support/reference.js";

beforeAll(() => init());

/** All that a graph's code must keep. It also runs in the child process, from its text. */
function essenceOf({ default: ir, sessionOptions, inputs }, { Session, writeNpy }) {
  const { tensors, ops, outputs, mappings = {} } = ir.toJSON();
  const session = new Session(ir, sessionOptions);
  const essence = {
    tensors,
    ops: ops.map(({ source: _, ...op }) => op),
    outputs,
    mappings,
    sessionOptions,
    inputs: Object.entries(inputs).map(([name, values]) => [
      name,
      Buffer.from(writeNpy(values)).toString("base64"),
    ]),
    program: session.program(),
  };
  session.dispose();
  return JSON.stringify(essence);
}

const READER = `
  import * as tilescope from "tilescope";
  console.log = () => {};
  for (const folder of process.argv.slice(2)) {
    const exported = await import(\`./\${folder}/graph.mjs\`);
    process.stdout.write((${essenceOf})(exported, tilescope) + "\\n");
  }`;

async function filesOf(graph) {
  const { ending, content } = codeFile(graph, "graph.mjs");
  const bytes = new Uint8Array(await content.arrayBuffer());
  return ending === "zip" ? unzipSync(bytes) : { "graph.mjs": bytes };
}

async function expectRoundTrip(graphs) {
  const exported = await Promise.all(graphs.map(filesOf));
  const files = exported.flatMap((named, at) =>
    Object.entries(named).map(([name, bytes]) => [`${at}/${name}`, bytes]),
  );
  const cwd = folderWith({
    ...Object.fromEntries(files),
    "read.mjs": READER,
    "node_modules/.keep": "",
  });
  symlinkSync(fromRoot(), path.join(cwd, "node_modules", "tilescope"), "junction");
  const folders = Object.keys(graphs);
  const { stdout, stderr } = await execute(process.execPath, ["read.mjs", ...folders], { cwd });
  expect(stderr).toBe("");

  const rebuilt = stdout.split("\n");
  for (const [at, graph] of graphs.entries()) {
    const ir = irOf(graph);
    const original = {
      default: ir,
      sessionOptions: graph.session ?? {},
      inputs: inputsFor(graph, ir),
    };
    const expected = JSON.parse(essenceOf(original, { Session, writeNpy }));
    expect(JSON.parse(rebuilt[at]), codeOf(graph).text.slice(0, 3000)).toEqual(expected);
  }
  return exported;
}

test("every example's code builds that example", async () => {
  await expectRoundTrip(exampleDocuments());
});

test("random graphs come back from their code", async () => {
  const graphs = Array.from({ length: 120 }, (_, at) => randomDocument(at + 1));
  const exported = await expectRoundTrip(graphs);
  const some = (has) => expect(graphs.filter(has).length).toBeGreaterThan(5);
  some(({ ui }) => ui.gradients);
  some(({ ops }) => ops.some(({ after }) => after?.length));
  some((_, at) => Object.keys(exported[at]).length > 1);
});

test("ops that autodiff made, and ops with several results, come back too", async () => {
  const x = { name: "x", kind: "input", dtype: "float32", shape: [2, 4, 3] };
  const weight = { name: "w", kind: "variable", dtype: "float32", shape: [4], data: [1, 2, 3, 4] };
  const norm = {
    op: "group_norm",
    inputs: { t: "x", weight: "w", bias: "w" },
    attrs: { num_groups: 2 },
  };
  const forward = documentOf(
    graphFile({
      tensors: [x, weight],
      ops: [{ ...norm, outputs: ["y"] }],
      outputs: ["y", "group_norm_mean"],
      mappings: { group_norm_inv_std_dev: { kind: "tile", tile: 1 } },
    }),
  );
  const expanded = documentOf(irOf({ ...forward, ui: { gradients: { of: "y" } } }).toJSON());
  expect(codeOf(expanded).text).toContain("group_norm_grad");
  await expectRoundTrip([forward, expanded]);
});

test("each op and source has the line that makes it", () => {
  for (const graph of exampleDocuments().filter(({ ui }) => !ui.gradients)) {
    const { text, links } = codeOf(graph);
    const lines = text.split("\n");
    expect(links.length).toBe(allSources(graph).length + allOps(graph).length);
    for (const { line, subject } of links) {
      const call = subject.kind === "op" ? /ops\.|op: / : /input\(|variable\(|constant\(|kind: /;
      expect(lines[line - 1]).toMatch(call);
    }
  }
});
