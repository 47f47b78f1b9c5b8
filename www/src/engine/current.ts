// The worker holds one program: the last that compiled.

import type { HostTensor, Ir, Misfit, Session } from "tilescope";
import type { GraphDocument } from "../document/types";
import { EngineFailure } from "./failure";

export interface Program {
  revision: number;
  graph: GraphDocument;
  ir: Ir & { misfits?: Misfit[] };
  session: Session;
  /** How many runs the session's variables have been through. */
  runs: number;
  /** What the last finished run sent to the host's streams, which the session does not keep. */
  streams?: Map<string, HostTensor>;
}

export const outputOf = ({ session, streams }: Program, name: string) =>
  streams?.get(name) ?? session.value(name);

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
