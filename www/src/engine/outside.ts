// Graphs from links, saved work, scripts and the File tab. Nothing about their form is assumed.

import { type Problem, validate } from "tilescope";
import { adopt, canBeMended, type ParsedFile } from "../document/adopt";
import type { GraphDocument } from "../document/types";
import { isRecord } from "../lib/collections";
import { EngineFailure } from "./failure";

export const badFile = (message: string, place: Problem["place"] = {}) =>
  new EngineFailure({ code: "invalid_file", message, place });

/** The engine lists a file's ops only if it can read the file. This asks that of one with none. */
const isReadable = (file: object) => validate({ ...file, ops: [{ op: "add" }] }).ops.length > 0;

/** `graph` is there if the page can show the file, even with problems. */
export function examine(candidate: unknown): { graph?: GraphDocument; problems: Problem[] } {
  if (!isRecord(candidate)) {
    const message = "A graph file is a JSON object.";
    return { problems: [{ code: "invalid_file", message, place: {} }] };
  }
  const { ui: _, ...file } = candidate;
  const validation = validate(file);
  const { problems } = validation;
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
  // The data of a weight may be a recipe under `ui`, which the engine does not read.
  const cause = problems.find(({ code }) => code !== "missing_data");
  throw badFile(
    cause?.message ?? "The graph is not in a form that the page can show.",
    cause?.place,
  );
}
