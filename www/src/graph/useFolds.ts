import { useEffect, useEffectEvent } from "react";
import { bodyNamed } from "../document/bodies";
import { originalOf } from "../document/inserted";
import { bodyOf, consumersOf, findOp, has, producerOf } from "../document/queries";
import type { Subject } from "../document/types";
import { rememberLast } from "../lib/reuse";
import {
  currentDrawnGraph,
  currentGraph,
  currentWholeGraph,
  useDrawnGraph,
  useGraph,
} from "../state/document";
import { setOpen, useFolding } from "../state/folding";
import { setView, useSubject, useView } from "../state/view";
import { commonScope, foldsOf, lineOf, scopeTree } from "./scopes";

const treeOf = rememberLast(scopeTree);
const fold = rememberLast(foldsOf);

/** The main graph, or the subgraph that the user has gone into. */
export const useShownBody = () =>
  bodyNamed(
    useDrawnGraph(),
    useView((view) => view.inside),
  );

export const useFolds = () =>
  fold(
    treeOf(useGraph(), useShownBody()),
    useFolding((folding) => folding.chosen),
  );

/** A cast or a copy that the compile added has no node, so the tensor that it reads stands for it. */
export function asDrawn(subject: Subject): Subject {
  if (has(currentDrawnGraph(), subject)) return subject;
  const result =
    subject.kind === "op" ? findOp(currentWholeGraph(), subject.name)?.outputs[0] : subject.name;
  return { kind: "tensor", name: originalOf(result ?? "") };
}

/** Goes to the graph that holds an op or tensor, and unfolds the scopes around it. */
function unfoldTo(subject: Subject) {
  const graph = currentDrawnGraph();
  const body = bodyOf(graph, subject);
  if (!body) return;
  if (body !== bodyNamed(graph, useView.getState().inside)) setView({ inside: body.name });
  const { kind, name } = subject;
  const maker = kind === "op" ? findOp(graph, name) : producerOf(graph, name);
  const isInput = body.tensors.some((entry) => entry.name === name && entry.kind === "input");
  const ops = maker ? [maker] : isInput ? [] : consumersOf(graph, name);
  const { homes } = treeOf(currentGraph(), body);
  const around = lineOf(commonScope(ops.map((op) => homes.get(op.name))));
  if (around.length > 0)
    setOpen(
      around.map(({ id }) => id),
      true,
    );
}

/** Brings what is newly selected out of its fold, unless it is drawn already. */
export function useUnfoldingToSelection(isDrawn: (subject: Subject) => boolean) {
  const subject = useSubject();
  const unfold = useEffectEvent((selected: Subject) => {
    if (!isDrawn(asDrawn(selected))) unfoldTo(asDrawn(selected));
  });
  useEffect(() => void (subject && unfold(subject)), [subject]);
}
