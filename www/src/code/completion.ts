import {
  autocompletion,
  type Completion,
  type CompletionContext,
  type CompletionResult,
  insertCompletionText,
  pickedCompletion,
} from "@codemirror/autocomplete";
import { javascript, javascriptLanguage } from "@codemirror/lang-javascript";
import { syntaxTree } from "@codemirror/language";
import type { EditorState } from "@codemirror/state";
import { type EditorView, hoverTooltip } from "@codemirror/view";
import { useResults } from "../state/results";
import { API, choicesFor, type Entry, MEMBERS, opEntries, TRANSFORMS } from "./reference";

type Node = ReturnType<typeof syntaxTree>["topNode"];

const textOf = (state: EditorState, node: Node | null | undefined) =>
  node ? state.sliceDoc(node.from, node.to) : undefined;

/** What may follow `owner.`, or stand alone. */
function entriesAfter(owner: string | undefined): Entry[] {
  if (owner === undefined) return API;
  if (owner === "ops") return opEntries(useResults.getState().schemas);
  if (owner === "transforms") return TRANSFORMS;
  return owner in globalThis ? [] : MEMBERS;
}

/** What the dotted name that ends a text stands for. */
function entryAtEnd(text: string) {
  const [, owner, name] = /(?:(\w*)\s*\.\s*)?(\w+)$/.exec(text.slice(-200)) ?? [];
  return entriesAfter(owner).find((entry) => entry.name === name);
}

function callAround(state: EditorState, inner: Node) {
  let node: Node | null = inner;
  while (node && node.name !== "ArgList" && node.name !== "Block") node = node.parent;
  if (node?.name !== "ArgList") return undefined;
  return entryAtEnd(state.sliceDoc(Math.max(0, node.from - 200), node.from));
}

function helpFor({ name, detail, help, isFunction, options = [] }: Entry): HTMLElement {
  const box = Object.assign(document.createElement("div"), { className: "cm-help" });
  const add = (tag: string, textContent: string) =>
    textContent && box.append(Object.assign(document.createElement(tag), { textContent }));
  add("code", isFunction || detail === "" ? name + detail : `${name}: ${detail}`);
  add("p", help);
  if (options.length > 0) add("small", `Options: ${options.map((one) => one.name).join(", ")}`);
  return box;
}

const completionOf = (entry: Entry): Completion => ({
  label: entry.name,
  detail: entry.detail,
  info: () => helpFor(entry),
});

const PACKAGE_IMPORT = /(import\s*\{)([^}]*?)\s*\}\s*from\s*["']tilescope["']/;

/** Inserts a name of the package, and imports it if the script does not yet. */
function applyAndImport(view: EditorView, completion: Completion, from: number, to: number) {
  const { label } = completion;
  const found = PACKAGE_IMPORT.exec(view.state.doc.toString());
  const [, opening = "", names = ""] = found ?? [];
  const end = (found?.index ?? 0) + opening.length + names.length;
  const isLacking =
    found && from > found.index + found[0].length && !names.split(/\W+/).includes(label);
  const insert = /\w$/.test(names) ? `, ${label}` : ` ${label}`;
  view.dispatch(
    {
      ...insertCompletionText(view.state, label, from, to),
      annotations: pickedCompletion.of(completion),
    },
    isLacking ? { changes: { from: end, insert } } : {},
  );
}

const isKey = (node: Node) =>
  node.name === "PropertyDefinition" ||
  node.name === "ObjectExpression" ||
  (["{", ","].includes(node.name) && node.parent?.name === "ObjectExpression");

function complete(context: CompletionContext): CompletionResult | null {
  const { state, pos, explicit } = context;
  const node = syntaxTree(state).resolveInner(pos, -1);
  const { from, text: word } = context.matchBefore(/\w*/) ?? { from: pos, text: "" };
  const result = (options: Completion[]) => ({ from, options, validFor: /^\w*$/ });
  if (/Comment|Template|RegExp|Number/.test(node.name)) return null;
  if (node.name === "String") {
    if (pos === node.to) return null;
    const key = textOf(state, node.parent?.getChild("PropertyDefinition"));
    return result(choicesFor(key, callAround(state, node)).map((label) => ({ label })));
  }
  const [, owner] = /(\w*)\s*\.\s*$/.exec(state.sliceDoc(Math.max(0, from - 100), from)) ?? [];
  if (owner !== undefined) return result(entriesAfter(owner).map(completionOf));
  if (word === "" && !explicit) return null;
  if (isKey(node)) {
    let object: Node | null = node;
    while (object && object.name !== "ObjectExpression") object = object.parent;
    const options = object?.parent?.name === "ArgList" ? callAround(state, node)?.options : [];
    return result((options ?? []).map((one) => ({ ...completionOf(one), apply: `${one.name}: ` })));
  }
  const isImport = node.parent?.name === "ImportGroup" || node.name === "ImportGroup";
  if (node.name === "VariableDefinition" && !isImport) return null;
  return result(API.map((entry) => ({ ...completionOf(entry), apply: applyAndImport, boost: 1 })));
}

const helpOnHover = hoverTooltip(({ state }, position, side) => {
  const node = syntaxTree(state).resolveInner(position, side);
  const name = textOf(state, node);
  const entry =
    node.name === "PropertyDefinition"
      ? callAround(state, node)?.options?.find((option) => option.name === name)
      : /^(Variable|Property)Name$/.test(node.name) &&
        entryAtEnd(state.sliceDoc(Math.max(0, node.from - 100), node.to));
  return entry ? { pos: node.from, end: node.to, create: () => ({ dom: helpFor(entry) }) } : null;
});

export const scriptSupport = [
  javascript(),
  javascriptLanguage.data.of({ autocomplete: complete }),
  // The list turns pages, since one that scrolled would need a tab stop of its own.
  autocompletion({ icons: false, maxRenderedOptions: 10 }),
  helpOnHover,
];
