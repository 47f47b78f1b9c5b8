// Finds places in the File tab's text.

import { ensureSyntaxTree, syntaxTree } from "@codemirror/language";
import type { EditorState } from "@codemirror/state";
import type { Span } from "./editor/marks";

type Node = ReturnType<typeof syntaxTree>["topNode"];

const PARSING_MS = 40;
const VALUES = ["Object", "Array", "String", "Number", "True", "False", "Null"];

const treeOf = (state: EditorState) =>
  ensureSyntaxTree(state, state.doc.length, PARSING_MS) ?? syntaxTree(state);

function* childrenOf(node: Node) {
  for (let child = node.firstChild; child; child = child.nextSibling) yield child;
}

function keyOf(state: EditorState, property: Node): string {
  const { from, to } = property.firstChild ?? property;
  try {
    return JSON.parse(state.sliceDoc(from, to));
  } catch {
    return "";
  }
}

/** The part of a value that `path` begins with, and the rest of the path. */
function stepInto(state: EditorState, value: Node, path: string): [Node, string] | undefined {
  if (value.name === "Array") {
    const [step = "", index] = /^\[(\d+)\]/.exec(path) ?? [];
    const item = [...childrenOf(value)].filter(({ name }) => VALUES.includes(name))[Number(index)];
    return item && [item, path.slice(step.length)];
  }
  // A tensor's name may hold dots, so the longest key that fits is the one meant.
  const [best] = value
    .getChildren("Property")
    .map((property) => ({ property, step: `.${keyOf(state, property)}` }))
    .filter(({ step }) => path.startsWith(step) && /^($|[.[])/.test(path.slice(step.length)))
    .sort((a, b) => b.step.length - a.step.length);
  return best && [best.property, path.slice(best.step.length)];
}

/** A path such as `tensors[1].data`, or as much of it as the text has. */
export const atPath = (path: string | undefined) => (state: EditorState) => {
  let value = treeOf(state).topNode.firstChild;
  let found: Span | undefined;
  for (let rest = `.${path ?? ""}`; value && rest !== ""; ) {
    const step = stepInto(state, value, rest);
    if (!step) break;
    const [node, remainder] = step;
    found = { from: node.from, to: node.to };
    value = node.name === "Property" ? node.lastChild : node;
    rest = remainder;
  }
  return found;
};

/** Where JSON stops making sense. Browsers give that position for only some errors. */
export const atSyntaxError = (position: number | undefined) => (state: EditorState) => {
  const cursor = treeOf(state).cursor();
  let at = position;
  while (at === undefined && cursor.next()) if (cursor.type.isError) at = cursor.from;
  const from = Math.min(at ?? state.doc.length, state.doc.length);
  return { from, to: Math.max(from + 1, state.wordAt(from)?.to ?? 0) };
};
