import {
  describeModel,
  Ir,
  type LoadOptions,
  load,
  type Problem,
  Session,
  type SessionOptions,
  validate,
} from "tilescope";
import { adopt, canBeMended, type ParsedFile } from "../document/adopt";
import { setOptions } from "../document/edits";
import type { GraphDocument } from "../document/types";
import { withWeights } from "./data";
import { asProblem } from "./failure";

export interface Opened {
  graph: GraphDocument;
  /** Faults that can be mended in the editor. */
  problems: Problem[];
  notices: string[];
}

function parseJson(bytes: Uint8Array): ParsedFile | undefined {
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    return undefined;
  }
}

function read(bytes: Uint8Array, options: LoadOptions): Opened {
  const written = parseJson(bytes);
  try {
    const ir = load(bytes, options);
    // A graph file is kept as it was written, unless it refers to other files.
    const whole = written && describeModel(bytes).externalFiles.length === 0;
    const file = whole ? written : (ir.toJSON() as ParsedFile);
    return { graph: adopt(file, validate(file)), problems: [], notices: [...ir.notices] };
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
    const graph = adopt(written, validation);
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
  const graph = machine ? setOptions(opened.graph, machine) : opened.graph;
  // The page has no control for some options, so they are checked now, by compiling nothing.
  new Session(new Ir(), { ...graph.session, plans: undefined }).dispose();
  return { ...opened, graph };
}

const LONGEST_LINE = 100;

/** JSON with a line for each part, but with short parts and lists of numbers kept whole. */
function layOut(value: unknown, indent: string): string {
  const flat = JSON.stringify(value);
  if (typeof value !== "object" || value === null) return flat;
  const list = Array.isArray(value);
  if (indent.length + flat.length <= LONGEST_LINE || (list && typeof value[0] !== "object")) {
    return flat;
  }
  const inner = `${indent}  `;
  const lines = Object.entries(value)
    .filter(([, part]) => part !== undefined)
    .map(
      ([key, part]) => `${inner}${list ? "" : `${JSON.stringify(key)}: `}${layOut(part, inner)}`,
    );
  return `${list ? "[" : "{"}\n${lines.join(",\n")}\n${indent}${list ? "]" : "}"}`;
}

export const fileText = (graph: GraphDocument) => `${layOut(withWeights(graph), "")}\n`;
