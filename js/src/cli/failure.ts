// How a command ends: the exit statuses, and the errors that lead to them.

import { getSystemErrorMap } from "node:util";
import { TilescopeError } from "../index.js";

export const Status = { done: 0, checkFailed: 1, badInput: 2, doesNotFit: 3 } as const;
export type Status = (typeof Status)[keyof typeof Status];

/** What `--json` prints for a failure. The codes are the library's. */
export interface Failure {
  code: TilescopeError["code"];
  message: string;
  place?: TilescopeError["place"];
}

/** A refusal by the command line itself, or one by the library with its file named. */
export class CliError extends TilescopeError {}

export function toFailure(error: unknown): Failure {
  if (error instanceof TilescopeError) {
    return { code: error.code, message: error.message, place: error.place };
  }
  const detail = error instanceof Error ? (error.stack ?? error.message) : String(error);
  return {
    code: "internal",
    message: `this is a fault in Tilescope: ${detail.replace(/\n\s*/g, " ")}`,
  };
}

export function statusOf({ code }: Failure): Status {
  return code === "out_of_memory" ? Status.doesNotFit : Status.badInput;
}

/** Names the file in whatever the library refuses, since the library sees only bytes. */
export function aboutFile<T>(file: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof TilescopeError) || error instanceof CliError) throw error;
    throw new CliError(error.code, `${file}: ${error.message}`, error.place);
  }
}

export function systemReason(error: unknown): string {
  const { errno, message } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno ?? 0)?.[1] ?? message;
}

/** Puts a failure of the file system into words. */
export function attempt<T>(verb: "read" | "write", file: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    const code = verb === "read" ? "invalid_file" : "invalid_option";
    throw new CliError(code, `cannot ${verb} ${file}: ${systemReason(error)}`);
  }
}
