// The worker holds one program: the last that compiled.

import type { Ir, Session } from "tilescope";
import type { GraphDocument } from "../document/types";
import { EngineFailure } from "./failure";

export interface Program {
  revision: number;
  graph: GraphDocument;
  ir: Ir;
  session: Session;
  /** How many runs the session's variables have been through. */
  runs: number;
}

let current: Program | undefined;

export const overtaken = () =>
  new EngineFailure({ code: "invalid_state", message: "The graph has changed.", place: {} });

export function compiledAs(revision: number): Program {
  if (current?.revision === revision) return current;
  throw overtaken();
}

export function makeCurrent(program: Program) {
  current?.session.dispose();
  current = program;
}
