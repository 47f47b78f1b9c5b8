import { strToU8 } from "fflate";
import {
  describeModel,
  Ir,
  type LoadOptions,
  load,
  type Problem,
  Session,
  type SessionOptions,
  type Validation,
  validate,
} from "tilescope";
import { adopt, canBeMended, type ParsedFile } from "../document/adopt";
import { setOptions } from "../document/edits";
import { withDerived } from "../document/gradients";
import type { OpenOptions } from "../document/imported";
import { withLikelyInputs } from "../document/inputs";
import type { Derived, GraphDocument } from "../document/types";
import { weightFilesOf } from "../document/weights";
import { archiveOf } from "./archives";
import { completeFile, derive, validateFilled } from "./data";
import { asProblem, EngineFailure } from "./failure";
import { foldGradients, restoreRecipes, sameOps, unpackFiles } from "./saved";
import { bytesIn } from "./values";
import { externalDataOf, fileOf, setApart } from "./weights";

export interface Opened {
  graph: GraphDocument;
  /** Faults that can be mended in the editor. */
  problems: Problem[];
  notices: string[];
}

export function loadOptionsOf({ files = {}, ...options }: OpenOptions): LoadOptions {
  const externalData = Object.entries(files).map(([name, file]) => [name, bytesIn(file)]);
  return { ...options, externalData: Object.fromEntries(externalData) };
}

function parseJson(bytes: Uint8Array): ParsedFile | undefined {
  // A model of many megabytes is not decoded only to be found no text.
  if (!/^\s*(\{|$)/.test(new TextDecoder().decode(bytes.subarray(0, 64)))) return undefined;
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    return undefined;
  }
}

/** The engine's check of the whole graph, with what the gradients add if they can be derived. */
export function checkGraph(graph: GraphDocument): Validation & { derived?: Derived } {
  const forward = validateFilled(graph);
  if (forward.problems.length > 0 || !graph.ui.gradients) return forward;
  try {
    const derived = derive(graph);
    return { ...validateFilled(withDerived(graph, derived)), derived };
  } catch (error) {
    const problem = asProblem(error);
    if (problem.code === "internal") throw error;
    const derived = { ...graph.ui.gradients, tensors: [], ops: [], outputs: [] };
    const message = `Gradients: ${problem.message}`;
    return { ...forward, problems: [{ ...problem, message }], derived };
  }
}

/** A file with the gradients switch is read without the ops that the switch derives. */
function readWithGradients(written: ParsedFile, options: LoadOptions): Opened | undefined {
  const folded = foldGradients(written);
  if (!folded) return undefined;
  const { forward, ops } = folded;
  const { gradients } = folded.ui;
  const reread = (file: ParsedFile) =>
    read(new TextEncoder().encode(JSON.stringify(file)), options);
  if (!gradients) {
    const opened = reread(forward);
    const notice = "Other ops read the gradients, so these are now plain ops that follow no edit.";
    return { ...opened, notices: [...opened.notices, notice] };
  }
  const { mappings } = forward;
  const opened = reread({ ...forward, mappings: undefined });
  const graph = { ...opened.graph, mappings, ui: { ...opened.graph.ui, gradients } };
  const { problems, derived } = checkGraph(graph);
  if (problems[0] && !canBeMended(graph)) throw new EngineFailure(problems[0]);
  const differs = derived && ops.length > 0 && !sameOps(ops, derived.ops);
  const notice = "The gradients were derived afresh, and differ from those that the file held.";
  return { graph, problems, notices: [...opened.notices, ...(differs ? [notice] : [])] };
}

function read(bytes: Uint8Array, options: LoadOptions): Opened {
  const written = parseJson(bytes);
  const withSwitch = written && readWithGradients(written, options);
  if (withSwitch) return withSwitch;
  try {
    const ir = load(bytes, options);
    // A graph file is kept as it was written, unless it refers to other files.
    const whole = written && describeModel(bytes).externalFiles.length === 0;
    const file = whole ? written : fileOf(ir);
    const graph = adopt(unpackFiles(file), validate({ ...file, ui: undefined }));
    return {
      graph: written ? graph : withLikelyInputs(graph),
      problems: [],
      notices: [...ir.notices],
    };
  } catch (error) {
    if (!written || asProblem(error).code === "internal") throw error;
    const validation = validate(bytes);
    const { tensors, ops, problems } = validation;
    const hasStructure = tensors.length + ops.length > 0;
    if (
      !hasStructure ||
      problems.length === 0 ||
      problems.some(({ code }) => code === "invalid_option")
    )
      throw error;
    const graph = adopt(unpackFiles(written), validation);
    if (!canBeMended(graph)) throw error;
    return { graph, problems, notices: [] };
  }
}

/** Throws if the file is neither a model nor a graph that the editor can show. */
export function openFile(
  bytes: Uint8Array,
  options: LoadOptions,
  machine?: SessionOptions,
): Opened {
  const opened = read(bytes, options);
  const restored = restoreRecipes(machine ? setOptions(opened.graph, machine) : opened.graph);
  const graph = opened.problems.length > 0 ? restored : setApart(restored);
  // The page has no control for some options, so they are checked now, by compiling nothing.
  new Session(new Ir(), { ...graph.session, plans: undefined }).dispose();
  return { ...opened, graph };
}

const LONGEST_LINE = 100;

/** JSON with a line for each part, but with short parts and lists of numbers kept whole. */
export function layOut(value: unknown, indent: string, width = LONGEST_LINE): string {
  const flat = JSON.stringify(value);
  if (typeof value !== "object" || value === null) return flat;
  const list = Array.isArray(value);
  if (indent.length + flat.length <= width || (list && typeof value[0] !== "object")) {
    return flat;
  }
  const inner = `${indent}  `;
  const lines = Object.entries(value)
    .filter(([, part]) => part !== undefined)
    .map(
      ([key, part]) =>
        `${inner}${list ? "" : `${JSON.stringify(key)}: `}${layOut(part, inner, width)}`,
    );
  return `${list ? "[" : "{"}\n${lines.join(",\n")}\n${indent}${list ? "]" : "}"}`;
}

export const fileText = (graph: GraphDocument) => `${layOut(completeFile(graph), "")}\n`;

/** The graph file, or an archive of it and its weights if those are kept apart. */
export function savedFile(graph: GraphDocument, name: string) {
  const text = fileText(graph);
  if (weightFilesOf(graph).length === 0) return { ending: "json", content: new Blob([text]) };
  return { ending: "zip", content: archiveOf({ [name]: strToU8(text), ...externalDataOf(graph) }) };
}
