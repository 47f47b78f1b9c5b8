import { transferHandlers } from "comlink";
import type { Problem } from "tilescope";

/** An error from the worker. `code` and `place` are the engine's, if it was the engine's refusal. */
export class EngineFailure extends Error implements Problem {
  readonly code: Problem["code"];
  readonly place: Problem["place"];

  constructor({ code, message, place }: Problem) {
    super(message);
    this.code = code;
    this.place = place;
  }
}

export const badFile = (message: string, place: Problem["place"] = {}) =>
  new EngineFailure({ code: "invalid_file", message, place });

export const tooLarge = (message: string, place: Problem["place"] = {}) =>
  new EngineFailure({ code: "too_large", message, place });

/** Anything that is not a refusal counts as "internal": the worker cannot be trusted after it. */
export function asProblem(error: unknown): Problem {
  const { code, message, place } = Object(error) as Partial<Problem>;
  return {
    code: typeof code === "string" ? code : "internal",
    message: message ?? String(error),
    place: place ?? {},
  };
}

/** Why the calls that wait for the worker fail when the user ends it. */
export const CANCELLED = { code: "invalid_state", message: "Cancelled." } as const;

export function isCancellation(error: unknown) {
  const { code, message } = asProblem(error);
  return code === CANCELLED.code && message === CANCELLED.message;
}

/** Comlink's own handler keeps only an error's message. Both ends must call this. */
export function carryProblemsAcross() {
  const original = transferHandlers.get("throw");
  if (!original) return;
  transferHandlers.set("throw", {
    canHandle: original.canHandle,
    serialize: (thrown) => [asProblem((thrown as { value: unknown }).value), []],
    deserialize: (problem) => {
      throw new EngineFailure(problem as Problem);
    },
  });
}
