// Where ops are, by the document or by the automatic split, and the controls that change it.

import type { Problem } from "tilescope";
import { isSplitAutomatically } from "../document/placement";
import { addMissingCopies, keepSplit, strayOperands } from "../document/placing";
import { findOp } from "../document/queries";
import type { GraphDocument } from "../document/types";
import { subjectOf } from "./actions";
import { editGraph, useDocument } from "./document";
import { useCompiled } from "./results";

/** The compiled ops, while it is the session that chooses their IPUs. */
export function useAutomaticSplit() {
  const isAutomatic = useDocument(({ graph }) => isSplitAutomatically(graph));
  const compiled = useCompiled();
  return isAutomatic && compiled && isSplitAutomatically(compiled.graph)
    ? compiled.profile.ops
    : undefined;
}

/** `editGraph` for a change of placement. It ends an automatic split, which it writes down first. */
export function useEditPlacement() {
  const split = useAutomaticSplit();
  return (change = (graph: GraphDocument) => graph) =>
    editGraph((graph) => change(split ? keepSplit(graph, split) : graph));
}

/** What mends a problem, if copies would. */
export function copyingFor(problem: Problem, graph: GraphDocument) {
  const subject = problem.code === "placement_mismatch" ? subjectOf(problem, graph) : undefined;
  const op = subject?.kind === "op" ? findOp(graph, subject.name) : undefined;
  const count = op ? strayOperands(graph, op).length : 0;
  if (!op || count === 0) return undefined;
  return {
    label: `Add the missing ${count > 1 ? "copies" : "copy"}`,
    perform: () => editGraph((before) => addMissingCopies(before, op.name)),
  };
}
