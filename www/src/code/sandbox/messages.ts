// What the page and a script's worker say to each other.

/** The file name under which a script runs, and which its ops remember. */
export const SCRIPT_NAME = "script.js";
export const MOST_LOG_LINES = 200;
export const LONGEST_TEXT = 2000;

export interface Job {
  script: string;
  /** As base64, by name. */
  files: Record<string, string>;
  wasm: Uint8Array<ArrayBuffer>;
}

export interface LogLine {
  level: "log" | "warn" | "error";
  text: string;
}

export interface ScriptFault {
  message: string;
  line?: number;
  column?: number;
}

/** `built` holds a graph file. */
export type Outcome = { built: Uint8Array } | { fault: ScriptFault };

export type Report = Outcome | { log: LogLine };

/** The line in a place such as `script.js:12`. */
export function lineIn(source: unknown): number | undefined {
  const [, file, line] = /^(.*):(\d+)$/.exec(String(source)) ?? [];
  return file === SCRIPT_NAME ? Number(line) : undefined;
}
