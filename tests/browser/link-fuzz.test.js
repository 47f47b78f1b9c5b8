// Damaged links and saved work give a sound document or a refusal. No browser takes part.
// TILESCOPE_FUZZ_SECONDS=N fuzzes for that long in all, and TILESCOPE_FUZZ_SEED picks the cases.

import "./support/globals.js";
import { inspect } from "node:util";
import { runInNewContext } from "node:vm";
import { init, opSchemas } from "tilescope";
import { beforeAll, expect, test, vi } from "vitest";
import { setAside } from "../../www/src/code/aside.ts";
import { changesBetween } from "../../www/src/compare/changes.ts";
import { allOps, bodiesOf } from "../../www/src/document/bodies.ts";
import { withDerived } from "../../www/src/document/gradients.ts";
import { ipusOf } from "../../www/src/document/placement.ts";
import { strayOperands } from "../../www/src/document/placing.ts";
import { EMPTY_DOCUMENT } from "../../www/src/document/types.ts";
import { checkGraph, inputsFor } from "../../www/src/engine/data.ts";
import { asProblem } from "../../www/src/engine/failure.ts";
import { keepingApi } from "../../www/src/engine/keepingApi.ts";
import { readLink, writeLink } from "../../www/src/engine/link.ts";
import { readWork } from "../../www/src/engine/outside.ts";
import { bytesToRun, compileProgram } from "../../www/src/engine/running.ts";
import { layOut } from "../../www/src/graph/layout.ts";
import { describeGraph } from "../../www/src/graph/model.ts";
import { foldsOf, scopeTree } from "../../www/src/graph/scopes.ts";
import { useFolding } from "../../www/src/state/folding.ts";
import { keptView, restoreView } from "../../www/src/state/keptView.ts";
import { isAbout, stampOf } from "../../www/src/state/storage.ts";
import { keepSweepChoices } from "../../www/src/state/sweeping.ts";
import "../../www/src/tensor/settings.ts";
import { exampleDocuments, randomDocument } from "./support/documents.js";
import {
  contentOf,
  fragmentOf,
  packedIn,
  revived,
  SAMPLE_LINK,
  SAMPLE_RECORDS,
} from "./support/samples.js";
import { seeded } from "./support/seeded.js";

// The layout takes its ruler from the page as it is imported, and does without one.
vi.hoisted(() => {
  vi.stubGlobal("document", {});
  vi.stubGlobal("getComputedStyle", () => ({}));
  vi.stubGlobal(
    "OffscreenCanvas",
    class {
      getContext() {}
    },
  );
});
vi.unstubAllGlobals();

const SECONDS = Number(process.env.TILESCOPE_FUZZ_SECONDS ?? 0);
const SEED = Number(process.env.TILESCOPE_FUZZ_SEED ?? 1);
const QUICK_ROUNDS = 120;
/** It only tells a hang from a slow machine. */
const LONGEST_ROUND_MS = 20_000;
const MOST_FAULTS = 12;
/** Larger examples would take the time and reach no other code. */
const [MOST_OPS, MOST_TILES] = [8, 16];

const nested = (depth) => JSON.parse("[".repeat(depth) + "]".repeat(depth));
const JSON_JUNK = [
  ...[null, true, false, 0, -1, 1, 2, 0.5, 17, 65_536, 2 ** 31, 2 ** 32, 2 ** 53, 1e308, -1e308],
  ...["", "x", "y.grad", "NaN", "9".repeat(30), "__proto__", "constructor", "/", "a/".repeat(3000)],
  ...["\ud800", "\0", "‹#1", "values", "file", "input", "constant", "bool", "int64", "float64"],
  ...[[], [[]], [null], [0], [-1], [2 ** 40, 2 ** 40], ["x"], Array(300).fill(1), nested(90)],
  ...[{}, { toString: 1 }, { length: 1e9 }, JSON.parse('{"__proto__":{"kind":"tile"}}')],
  ...[{ kind: "normal" }, { kind: "values", values: [] }, { base64: "?" }, { external: "#0" }],
];
const loop = {};
loop.self = loop;
/** Storage holds more than JSON does. */
const STORED_JUNK = [
  ...JSON_JUNK,
  ...[undefined, Number.NaN, Number.POSITIVE_INFINITY, 1n, new Date(0), new Map(), new Blob([])],
  ...[new Uint8Array(3), Array(3), /x/, Object("x"), loop, nested(2000)],
];
const KEYS = ["name", "kind", "data", "mapping", "attrs", "after", "scope", "ipu", "__proto__"];

const isContainer = (value) => Array.isArray(value) || value?.constructor === Object;

const DEEPEST_CHANGE = 8;
/** The rest of a list of values is like its start. */
const MOST_ITEMS = 10;

/** Every part of a value, with the keys that lead to it. */
function partsOf(value, path = []) {
  const entries = isContainer(value) && path.length < DEEPEST_CHANGE ? Object.entries(value) : [];
  const chosen = Array.isArray(value)
    ? entries.slice(0, isContainer(value[0]) ? MOST_ITEMS : 2)
    : entries;
  return [{ value, path }, ...chosen.flatMap(([key, part]) => partsOf(part, [...path, key]))];
}

/** A copy with one part replaced, dropped, repeated, or taken from elsewhere in the value. */
function mutated(whole, junk, below) {
  const pick = (list) => list[below(list.length)];
  const parts = partsOf(whole);
  // The engine checks the rest, and lets little of it through.
  const unchecked = parts.filter(({ path }) =>
    /\b(ui|view|attrs|mappings?|data|session)\b/.test(path),
  );
  const { value: old, path } = pick(below(2) && unchecked.length > 0 ? unchecked : parts);
  const source = below(4) > 0 ? junk : parts.map(({ value }) => value);
  const alike = source.filter((one) => typeof one === typeof old);
  const fresh = pick(below(2) && alike.length > 0 ? alike : source);
  function change(value, [key, ...rest]) {
    if (key === undefined) return fresh;
    const entries = Object.entries(value);
    const at = entries.findIndex(([name]) => name === key);
    const way = rest.length === 0 && below(8);
    if (way === 0) entries.splice(at, 1);
    else if (way === 1) entries.push([pick(KEYS), below(2) ? old : fresh]);
    else entries[at][1] = change(value[key], rest);
    return Array.isArray(value) ? entries.map(([, part]) => part) : Object.fromEntries(entries);
  }
  return change(whole, path);
}

function mutatedOften(value, junk, below) {
  const once = mutated(value, junk, below);
  return below(3) === 0 ? mutatedOften(once, junk, below) : once;
}

/** A copy that is cut, or has a stretch dropped, repeated or overwritten. */
function spliced(bytes, below) {
  const [at, length] = [below(bytes.length), 1 + below(8)];
  const [before, after] = [bytes.subarray(0, at), bytes.subarray(at + length)];
  const noise = Buffer.from(Array.from({ length }, () => below(below(2) ? 128 : 256)));
  const ways = [
    [before],
    [before, after],
    [before, noise, after],
    [before, bytes.subarray(below(at + 1))],
  ];
  return Buffer.concat(ways[below(ways.length)]);
}

/** Undefined for a refusal that has a code and says something. Anything else is thrown on. */
function unlessRefused(action) {
  try {
    return action();
  } catch (error) {
    const { code, message } = asProblem(error);
    if (code === "internal" || !/\w/.test(message) || /\[object /.test(message)) throw error;
    return undefined;
  }
}

let schemas;

/** What the page does with a document, but for React's part. */
function consume(graph) {
  const validation = checkGraph(graph);
  const { problems, derived } = validation;
  const whole = withDerived(graph, derived);
  for (const body of bodiesOf(whole)) {
    const folds = foldsOf(scopeTree(graph, body), useFolding.getState().chosen);
    const drawn = describeGraph({ graph, whole, body, folds, schemas, validation, problems });
    layOut(drawn.nodes, drawn.wires, folds, graph.ui);
  }
  for (const op of allOps(graph)) strayOperands(graph, op);
  expect(Number.isInteger(ipusOf(graph))).toBe(true);
  changesBetween(EMPTY_DOCUMENT, graph);
  keepingApi.textOf(setAside(graph).light);
  unlessRefused(() => keepingApi.codeOf(graph));
  unlessRefused(() => keepingApi.codeFile(graph, "graph.mjs"));
  unlessRefused(() => keepingApi.scriptFor(graph, "script.js"));

  // Whatever is on show can be saved, kept and shared.
  keepingApi.savedFile(graph, "graph.json");
  readWork({ version: 1, graph });
  readLink(writeLink(graph, keptView()).fragment);

  const program = problems.length === 0 && unlessRefused(() => compileProgram(1, graph));
  if (!program) return;
  try {
    if (bytesToRun(program) < 2 ** 20) unlessRefused(() => inputsFor(graph, program.ir));
  } finally {
    program.session.dispose();
  }
}

function openLink(fragment) {
  const link = unlessRefused(() => readLink(fragment));
  if (!link) return false;
  restoreView(link.view);
  consume(link.graph);
  return true;
}

function openWork({ work, about, place }) {
  stampOf(about);
  if (isAbout(about)) new Intl.DateTimeFormat().format(about.savedAt);
  const graph = unlessRefused(() => readWork(work));
  if (!graph) return false;
  restoreView(place?.view);
  consume(graph);
  return true;
}

let links;

beforeAll(async () => {
  await init();
  keepSweepChoices();
  schemas = opSchemas();
  const { view } = contentOf(SAMPLE_LINK);
  const random = Array.from({ length: 12 }, (_, at) => randomDocument(at + 1));
  const small = exampleDocuments().filter(
    (graph) => allOps(graph).length <= MOST_OPS && graph.session?.tiles <= MOST_TILES,
  );
  links = [...small, ...random].map((graph) => writeLink(graph, view).fragment);
});

const anyLink = (below) => (below(3) === 0 ? SAMPLE_LINK : links[below(links.length)]);

/** `share` is of the time, and `opens` says that some of the cases must be accepted. */
const LEVELS = {
  "a link's text": {
    share: 0.03,
    open: openLink,
    make: (below) => spliced(Buffer.from(anyLink(below)), below).toString("latin1"),
  },
  "a link's compressed bytes": {
    share: 0.03,
    open: openLink,
    make: (below) => `v1.${spliced(packedIn(anyLink(below)), below).toString("base64url")}`,
  },
  "a link's JSON text": {
    share: 0.09,
    open: openLink,
    make: (below) =>
      fragmentOf(spliced(Buffer.from(JSON.stringify(contentOf(anyLink(below)))), below)),
  },
  "a link's JSON values": {
    share: 0.55,
    opens: true,
    open: openLink,
    make: (below) =>
      fragmentOf(JSON.stringify(mutatedOften(contentOf(anyLink(below)), JSON_JUNK, below))),
  },
  "saved work": {
    share: 0.3,
    opens: true,
    open: openWork,
    make(below) {
      const records = revived(JSON.stringify(SAMPLE_RECORDS));
      if (below(2)) records.work.graph = contentOf(anyLink(below)).graph;
      const key = ["work", "work", "work", "work", "about", "place"][below(6)];
      return { ...records, [key]: mutatedOften(records[key], STORED_JUNK, below) };
    },
  },
};

test.for(Object.entries(LEVELS))(
  "damage to %s gives a sound document or a refusal",
  { timeout: 1000 * (SECONDS + 180) },
  async ([, { share, opens, open, make }]) => {
    const below = seeded(7919 * SEED);
    const end = performance.now() + 1000 * SECONDS * share;
    const faults = new Map();
    let [rounds, opened] = [0, 0];
    for (
      ;
      (rounds < QUICK_ROUNDS || performance.now() < end) && faults.size < MOST_FAULTS;
      rounds++
    ) {
      const input = make(below);
      try {
        // The timeout of a script ends an endless loop, which a test's own cannot.
        opened += runInNewContext("open(input)", { open, input }, { timeout: LONGEST_ROUND_MS });
      } catch (error) {
        const kind = `${error.message}\n${error.stack.split("\n").find((line) => line.includes("www/src"))}`;
        const shown = typeof input === "string" ? input : inspect(input.work, { depth: 6 });
        faults.set(kind, `Seed ${SEED}, round ${rounds}: ${kind}\n${shown}`);
      }
      // The test runner must be heard from.
      if (rounds % 100 === 0) await new Promise(setImmediate);
    }
    if (SECONDS > 0) console.log(`${rounds} rounds, of which ${opened} opened`);
    expect([...faults.values()].join("\n\n")).toBe("");
    expect(rounds - opened).toBeGreaterThan(rounds / 10);
    if (opens) expect(opened).toBeGreaterThan(rounds / 10);
  },
);

const w = { name: "w", kind: "variable", dtype: "float32", shape: [2], data: { base64: "?" } };

test.each([
  ["a weight that is not base64", { tensors: [w] }],
  ["a script's file that is not base64", { ui: { script: "", scriptFiles: { "a.txt": "?" } } }],
])("%s opens, and breaks nothing", (_, parts) => {
  expect(openLink(fragmentOf(JSON.stringify({ graph: { ...EMPTY_DOCUMENT, ...parts } })))).toBe(
    true,
  );
});

test("a number beyond JSON's range is kept as the graph file spells it", () => {
  const graph = { ...EMPTY_DOCUMENT, tensors: [{ ...w, data: [1, -1] }], outputs: ["w"] };
  const link = fragmentOf(JSON.stringify({ graph }).replace("[1,-1]", "[1e999,-1e999]"));
  expect(readLink(link).graph.tensors[0].data).toEqual(["Infinity", "-Infinity"]);
  const stored = { ...graph, tensors: [{ ...w, data: [Number.NaN, 2] }] };
  expect(readWork({ version: 1, graph: stored }).tensors[0].data).toEqual(["NaN", 2]);
});

test.each([
  ["a BigInt", 1n],
  ["a loop", loop],
  ["deep lists", nested(2000)],
])("a saved view that holds %s loses that part alone", (_, junk) => {
  restoreView({ page: { tile: 3, subject: { kind: "op", name: "add", junk } } });
  const { page } = readLink(writeLink(EMPTY_DOCUMENT, keptView()).fragment).view;
  expect([page.tile, page.subject]).toEqual([3, undefined]);
});
