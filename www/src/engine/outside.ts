// Graphs from links, saved work, scripts and the File tab. Nothing about their form is assumed.

import { type Problem, validate } from "tilescope";
import { adopt, canBeMended, type ParsedFile } from "../document/adopt";
import { type GraphDocument, WORK_VERSION } from "../document/types";
import { isPlainRecord, isRecord } from "../lib/collections";
import { asProblem, badFile } from "./failure";
import { checkNesting, parseJson } from "./json";
import { foldGradients, restoreRecipes, unpackFiles } from "./saved";

const UNFIT = "The graph is not in a form that the page can show.";

/** The engine lists a file's ops only if it can read the file. This asks that of one with none. */
const isReadable = (file: object) => validate({ ...file, ops: [{ op: "add" }] }).ops.length > 0;

/** As the engine reads it. `1e999` parses to an infinity, which would be written back as null. */
function withNonFiniteAsText(value: unknown): unknown {
  if (typeof value === "number") return Number.isFinite(value) ? value : String(value);
  if (Array.isArray(value)) return value.map(withNonFiniteAsText);
  if (!isPlainRecord(value)) return value;
  const entries = Object.entries(value).map(([key, part]) => [key, withNonFiniteAsText(part)]);
  return Object.fromEntries(entries);
}

/** `graph` is there if the page can show the file, even with problems. */
function examine(given: unknown): { graph?: GraphDocument; problems: Problem[] } {
  const candidate = withNonFiniteAsText(given);
  if (!isRecord(candidate)) {
    const message = "A graph file is a JSON object.";
    return { problems: [{ code: "invalid_file", message, place: {} }] };
  }
  const { ui: _, ...file } = candidate;
  const validation = validate(file);
  // The data of a weight may be a recipe under `ui`, which the engine does not read.
  const problems = validation.problems.filter(({ code }) => code !== "missing_data");
  const hasNoOps = file.ops === undefined || (Array.isArray(file.ops) && file.ops.length === 0);
  const readable = hasNoOps ? isReadable(file) : validation.ops.length > 0;
  if (!readable || problems.some(({ place }) => place.path?.startsWith("session"))) {
    return { problems };
  }
  const graph = adopt(candidate as ParsedFile, validation);
  return canBeMended(graph) ? { graph, problems } : { problems };
}

/** Throws unless the page can show the graph. */
export function accept(candidate: unknown): GraphDocument {
  const { graph, problems } = examine(candidate);
  if (graph) return graph;
  const [cause] = problems;
  throw badFile(cause?.message ?? UNFIT, cause?.place);
}

/** A complete file holds the ops of its gradients and the bytes of its data, and a document does not. */
function asDocument(file: unknown): unknown {
  if (!isRecord(file)) return file;
  const folded = foldGradients(file);
  const forward = unpackFiles(folded?.forward ?? file);
  return folded ? { ...forward, ui: { ...Object(forward.ui), ...folded.ui } } : forward;
}

/** What the sandbox sends is meant to be a graph file, but the script had the means to forge it. */
export const readBuilt = (bytes: Uint8Array) => accept(asDocument(parseJson(bytes)));

const DAMAGED = "It is damaged.";

/** For `JSON.stringify`, which would pass a date or a boxed string off as text, and a hole as null. */
function plainOnly(this: Record<string, unknown>, key: string) {
  const value = this[key];
  const isPlain = Array.isArray(value)
    ? !value.includes(undefined)
    : !isRecord(value) || value instanceof Blob || isPlainRecord(value);
  if (isPlain) return value;
  throw badFile(DAMAGED);
}

/** The `work` record of the browser's storage, which can hold more than JSON can. */
export function readWork(work: unknown): GraphDocument {
  if (!isRecord(work) || typeof work.version !== "number") throw badFile(DAMAGED);
  if (work.version !== WORK_VERSION) {
    throw badFile(`It is version ${work.version}, and this page reads version ${WORK_VERSION}.`);
  }
  let text: string;
  try {
    text = JSON.stringify(work.graph, plainOnly) ?? "";
  } catch {
    throw badFile(DAMAGED);
  }
  checkNesting(text);
  return accept(work.graph);
}

function parseWith(text: string, aside: Map<string, unknown>): unknown {
  checkNesting(text);
  return JSON.parse(text.replace(/^\uFEFF/, " "), (key, value) => {
    if (typeof value !== "string" || key === "name" || !value.startsWith("‹#")) return value;
    if (aside.has(value)) return aside.get(value);
    throw badFile(`${value} stands for no data. Undo the change to it, or write the values out.`);
  });
}

/** The File tab's text, whose labels stand for the values in `aside`. `position` marks bad JSON. */
export function readText(
  text: string,
  aside: Map<string, unknown>,
): ReturnType<typeof examine> & { position?: { at?: number } } {
  try {
    const { graph, problems } = examine(asDocument(parseWith(text, aside)));
    if (graph) return { graph: restoreRecipes(graph), problems };
    if (problems.length === 0) throw badFile(UNFIT);
    // The engine read the file anew from its parts, so its lines are not those of this text.
    const unplaced = (message: string) => message.replace(/ at line \d+ column \d+/, "");
    return { problems: problems.map((one) => ({ ...one, message: unplaced(one.message) })) };
  } catch (error) {
    if (!(error instanceof SyntaxError)) return { problems: [asProblem(error)] };
    const [, at] = / at position (\d+)/.exec(error.message) ?? [];
    const cause = error.message.replace(/( in JSON)? at position.*|, (\.\.\.)?".*/s, "");
    const problem = asProblem(badFile(`This is not JSON. ${cause}.`));
    return { problems: [problem], position: { at: at === undefined ? undefined : Number(at) } };
  }
}
