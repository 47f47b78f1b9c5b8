// The splits that the user has pinned, which the document keeps among its session options.

import type { Problem, SessionOptions } from "tilescope";
import { own, withEntry } from "../lib/collections";
import { setOptions } from "./edits";
import type { GraphDocument } from "./types";

export type Pin = NonNullable<SessionOptions["plans"]>[string];

export const pinOf = (graph: GraphDocument, op: string) => own(graph.session?.plans, op);

/** A pin that fixes nothing is none. */
export function setPin(graph: GraphDocument, op: string, pin: Pin | undefined): GraphDocument {
  const isSet = Object.values(pin ?? {}).some((split) => split !== undefined);
  const plans = withEntry(graph.session?.plans, op, isSet ? pin : undefined);
  return setOptions(graph, { plans: Object.keys(plans).length > 0 ? plans : undefined });
}

/** The op whose pin a problem is about, if it is about one. */
export function pinBehind({ code, place }: Problem, graph: GraphDocument): string | undefined {
  if (code !== "invalid_option") return undefined;
  const pinned = Object.keys(graph.session?.plans ?? {});
  return pinned.find((op) => place.op === op || place.path === `plans.${op}`);
}
