// What the package's API says of a graph file, in Node, for comparing with the page.

import { readFileSync } from "node:fs";
import { generateTensor, load, Session } from "tilescope";
import { onTestFinished } from "vitest";
import { fromRoot } from "../../../scripts/lib/process.mjs";
import { textOf } from "./playground.js";

export const readExample = (name) => readFileSync(fromRoot("examples", name));

export const example = (name) => JSON.parse(readExample(`${name}.json`));

export const graphFile = (parts) => ({ format: "tilescope-graph", version: 1, ...parts });

export function compile(source, options) {
  const session = new Session(load(source), options);
  onTestFinished(() => session.dispose());
  return session;
}

/** The inputs that the file's `ui.data` describes. */
export function inputsOf({ tensors, ui }) {
  const inputs = tensors.filter(({ kind }) => kind === "input");
  return Object.fromEntries(
    inputs.map(({ name, dtype, shape }) => [name, generateTensor({ dtype, shape }, ui.data[name])]),
  );
}

/** The tile of each element. */
export function ownersOf(session, tensor) {
  const owners = [];
  for (const [tile, ranges] of session.mapping(tensor).entries()) {
    for (const [begin, end] of ranges) {
      for (let at = begin; at < end; at++) owners[at] = tile;
    }
  }
  return owners;
}

export const grouped = (count) => count.toLocaleString("en-US");

/** Waits until the page's verdict has this session's cycles. */
export async function expectVerdict(ui, session) {
  await textOf(ui.verdict).toContain(`≈ ${grouped(session.profile().cycles.total)} cycles`);
  await ui.settled();
}
