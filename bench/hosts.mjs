// Holds a contest in Node, and again in Chromium if there is one.

import { readFile } from "node:fs/promises";
import { findChromium } from "../scripts/lib/chromium.mjs";
import { fromRoot, ScriptError } from "../scripts/lib/process.mjs";
import { serveSite } from "../scripts/lib/site-server.mjs";
import { contest } from "./contest.mjs";
import { visit } from "./page/visit.mjs";

const imports = {
  tilescope: "./js/dist/index.js",
  "onnxruntime-web": "./node_modules/onnxruntime-web/dist/ort.wasm.bundle.min.mjs",
};
const PAGE = `<link rel="icon" href="data:,"><script type="importmap">${JSON.stringify({ imports })}</script><body>`;
/** Without isolation the page's clock counts in tenths of a millisecond. */
const headers = {
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-embedder-policy": "require-corp",
};

/** Runs in the page. */
async function fetchAndContest({ inputCount, ...entry }) {
  const read = async (file) => new Uint8Array(await (await fetch(file)).arrayBuffer());
  const inputFiles =
    inputCount && (await Promise.all([...Array(inputCount).keys()].map((i) => read(`input${i}`))));
  const { contest } = await import(new URL("bench/contest.mjs", location).href);
  return contest({ ...entry, bytes: await read("model"), inputFiles });
}

async function contestInChromium({ bytes, inputFiles, ...entry }) {
  const inputs = (inputFiles ?? []).map((file, i) => [`input${i}`, file]);
  const files = new Map([["index.html", PAGE], ["model", bytes], ...inputs]);
  const read = async (file) => files.get(file) ?? readFile(fromRoot(file));
  const site = await serveSite({ read, headers });
  try {
    return await visit(site.url, async (page) => {
      await page.waitForLoadState();
      return page.evaluate(fetchAndContest, { ...entry, inputCount: inputFiles?.length });
    });
  } finally {
    site.close();
  }
}

/** The figures in Node, with those in Chromium under `chromium`. */
export async function contestOnEachHost(name, entry) {
  console.error(`timing ${name}`);
  const inNode = await contest(entry);
  const chromium = findChromium() && (await contestInChromium(entry));
  const fault = inNode.fault ?? chromium?.fault;
  if (fault) throw new ScriptError(`${name}: the engines disagree: ${fault}.`);
  return { ...inNode, chromium };
}

const ms = (value) => value.toFixed(value < 10 ? 2 : 1);
const ratio = ({ ours, theirs }) => (ours / theirs).toFixed(2);

/** The columns of a table of contests. */
export const CONTEST_COLUMNS = {
  "Tilescope, ms": ({ ours }) => ms(ours),
  "onnxruntime, ms": ({ theirs }) => ms(theirs),
  ratio,
  "in Chromium": ({ chromium }) => (chromium ? ratio(chromium) : "no browser"),
  limit: ({ limit }) => limit.toFixed(1),
  "first run, ms": ({ firstRuns }) => ms(firstRuns[0]),
  "onnxruntime's, ms": ({ firstRuns }) => ms(firstRuns[1]),
};

export const ratiosOver = ({ name, limit, ours, theirs, chromium }) => [
  ours / theirs > limit && `${name} (ratio)`,
  chromium && chromium.ours / chromium.theirs > limit && `${name} (ratio in Chromium)`,
];
