import { LONGEST_TEXT, type LogLine, MOST_LOG_LINES } from "./messages";

const MOST_ITEMS = 32;
const DEEPEST = 3;

function listed<T>(items: ArrayLike<T>, show: (item: T) => string): string {
  const shown = Array.from({ length: Math.min(items.length, MOST_ITEMS) }, (_, at) =>
    show(items[at] as T),
  );
  const more = items.length - shown.length;
  return [...shown, ...(more > 0 ? [`… ${more} more`] : [])].join(", ");
}

/** A value much as Node prints it. */
export function inspect(value: unknown, depth = 0): string {
  if (typeof value === "string") return depth > 0 ? JSON.stringify(value) : value;
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return `[Function ${value.name}]`;
  if (typeof value !== "object" || value === null)
    return Object.is(value, -0) ? "-0" : String(value);
  if (value instanceof Error || value instanceof Date || value instanceof RegExp)
    return String(value);
  const kind: string = value.constructor?.name ?? "Object";
  if (depth > DEEPEST) return `[${kind}]`;
  const inner = (part: unknown) => inspect(part, depth + 1);
  if (Array.isArray(value)) return `[${listed(value, inner)}]`;
  if (value instanceof Map || value instanceof Set) return `${kind} [${listed([...value], inner)}]`;
  if (ArrayBuffer.isView(value) && "length" in value) {
    return `${kind}(${value.length}) [${listed(value as Uint8Array, inner)}]`;
  }
  // A tensor's graph is only a handle into the engine.
  const entries = Object.entries(value).filter(([key]) => key !== "graph" || !("id" in value));
  return `{ ${listed(entries, ([key, part]) => `${key}: ${inner(part)}`)} }`;
}

const LEVELS = {
  log: "log",
  info: "log",
  debug: "log",
  dir: "log",
  table: "log",
  warn: "warn",
  error: "error",
} as const;

/** Sends what the script prints to `send`, and no longer to the browser's console. */
export function captureConsole(send: (line: LogLine) => void) {
  let count = 0;
  for (const [method, level] of Object.entries(LEVELS)) {
    console[method as keyof typeof LEVELS] = (...values: unknown[]) => {
      if (++count > MOST_LOG_LINES) return;
      if (count === MOST_LOG_LINES) return send({ level: "warn", text: "The rest is not shown." });
      const text = values.map((value) => inspect(value)).join(" ");
      send({
        level,
        text: text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT - 1)}…` : text,
      });
    };
  }
}
