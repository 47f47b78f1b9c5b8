// Finds the line of the user's program that made an op.

const FRAME = /(?:^\s*at (?:async )?(?:.*? \()?|@)(.+):(\d+):\d+\)?$/;

/** Saved graphs hold these places, and should not give away the author's folders. */
function shorten(file: string): string {
  const path = globalThis.process?.getBuiltinModule?.("node:path");
  const url = globalThis.process?.getBuiltinModule?.("node:url");
  if (!path || !url) return file.replace(/\?.*/, "");
  const local = file.startsWith("file:") ? url.fileURLToPath(file) : file;
  if (!path.isAbsolute(local)) return local;
  const relative = path.relative(process.cwd(), local);
  return relative.startsWith("..") ? local : relative;
}

/** `file:line` of the call to `callee`, where the host can tell. */
export function callerOf(callee: (...args: never[]) => unknown): string | undefined {
  const holder: { stack?: unknown } = {};
  Error.captureStackTrace?.(holder, callee);
  for (const frame of String(holder.stack).split("\n")) {
    const [, file, line] = FRAME.exec(frame) ?? [];
    if (file) return `${shorten(file)}:${line}`;
  }
  return undefined;
}
