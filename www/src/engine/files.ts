// From a model's or a graph file's bytes to a document.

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
import type { OpenOptions } from "../document/imported";
import { withLikelyInputs } from "../document/inputs";
import type { GraphDocument } from "../document/types";
import { bytesIn } from "./blobs";
import { checkGraph } from "./data";
import { asProblem, EngineFailure } from "./failure";
import { beginsAsObject, parseJson } from "./json";
import { foldGradients, restoreRecipes, sameOps, unpackFiles } from "./saved";
import { fileOf, setApart } from "./weights";

interface Opened {
  graph: GraphDocument;
  /** Faults that can be mended in the editor. */
  problems: Problem[];
  notices: string[];
}

export function loadOptionsOf({ files = {}, ...options }: OpenOptions): LoadOptions {
  const externalData = Object.entries(files).map(([name, file]) => [name, bytesIn(file)]);
  return { ...options, externalData: Object.fromEntries(externalData) };
}

/** Undefined for a model, and for JSON whose fault the engine can say better. */
function writtenIn(bytes: Uint8Array): ParsedFile | undefined {
  try {
    return beginsAsObject(bytes) ? (parseJson(bytes) as ParsedFile) : undefined;
  } catch (error) {
    if (asProblem(error).code === "invalid_file") return undefined;
    throw error;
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
  const written = writtenIn(bytes);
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
