// Runs a script apart from the page. Three things keep it there:
// - a sandboxed frame has an opaque origin, which has no storage and no way into the page's;
// - the frame's content security policy allows no connection, and its workers inherit that;
// - the script runs in such a worker, which can be ended, and has no document to navigate.
// The page fetches the library and the engine and hands them over, so no server needs CORS.

import wasmAddress from "tilescope/engine.wasm?url";
import { fetchFile } from "../../lib/bytes";
import { isRecord } from "../../lib/collections";
import { type Job, LONGEST_TEXT, type LogLine, MOST_LOG_LINES, type Outcome } from "./messages";
import runnerAddress from "./runner.ts?worker&url";

const POLICY = [
  "default-src 'none'",
  "script-src data: 'unsafe-inline' 'unsafe-eval'",
  "worker-src data:",
].join("; ");

/** Each message ends the last worker, and one with a job starts the next. */
const FRAME = `<!doctype html>
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<script>
  let worker;
  onmessage = ({ source, data, ports: [port, alarm] }) => {
    if (source !== parent) return;
    worker?.terminate();
    if (!data) return;
    const address = "data:text/javascript;charset=utf-8," + encodeURIComponent(data.runner);
    worker = new Worker(address, { type: "module" });
    worker.onerror = (event) => {
      event.preventDefault();
      alarm.postMessage({ fault: { message: event.message || "The script could not be started." } });
    };
    worker.postMessage(data.job, [port]);
  };
</script>`;

async function prepare() {
  const [code, wasm] = await Promise.all([
    fetchFile(runnerAddress).then((file) => file.text()),
    fetchFile(wasmAddress).then(async (file) => new Uint8Array(await file.arrayBuffer())),
  ]);
  const frame = Object.assign(document.createElement("iframe"), {
    title: "Script sandbox",
    hidden: true,
    srcdoc: FRAME,
  });
  frame.setAttribute("sandbox", "allow-scripts");
  await new Promise((resolve) => {
    frame.onload = resolve;
    document.body.append(frame);
  });
  return { frame, wasm, runner: `${code}\n//# sourceURL=runner.js` };
}

let prepared: ReturnType<typeof prepare> | undefined;

const textOf = (value: unknown) => (typeof value === "string" ? value.slice(0, LONGEST_TEXT) : "");
const positionOf = (value: unknown) =>
  Number.isSafeInteger(value) && Number(value) > 0 ? Number(value) : undefined;

function outcomeOf({ built, fault }: Record<string, unknown>): Outcome {
  if (built instanceof Uint8Array) return { built };
  const { message, line, column } = Object(fault);
  const place = { line: positionOf(line), column: positionOf(column) };
  return { fault: { message: textOf(message) || "The script failed.", ...place } };
}

/** Resolves to undefined if `signal` stops it. A script may send anything, so nothing is assumed. */
export async function runApart(
  job: Omit<Job, "wasm">,
  onLog: (line: LogLine) => void,
  signal: AbortSignal,
): Promise<Outcome | undefined> {
  prepared ??= prepare();
  const { frame, wasm, runner } = await prepared.catch((error) => {
    prepared = undefined;
    throw error;
  });
  if (signal.aborted) return undefined;
  const channels = [new MessageChannel(), new MessageChannel()];
  const { promise, resolve } = Promise.withResolvers<Outcome | undefined>();
  const stop = () => finish(undefined);
  function finish(outcome: Outcome | undefined) {
    signal.removeEventListener("abort", stop);
    for (const { port1 } of channels) port1.close();
    frame.contentWindow?.postMessage(null, "*");
    resolve(outcome);
  }
  let logged = 0;
  for (const { port1 } of channels) {
    port1.onmessage = ({ data }) => {
      if (!isRecord(data) || !isRecord(data.log) || ++logged > MOST_LOG_LINES) {
        return finish(outcomeOf(Object(data)));
      }
      const { level, text } = data.log;
      onLog({ level: level === "warn" || level === "error" ? level : "log", text: textOf(text) });
    };
  }
  signal.addEventListener("abort", stop);
  const ports = channels.map(({ port2 }) => port2);
  // An opaque origin cannot be named. The frame is the page's own, and nothing can navigate it.
  frame.contentWindow?.postMessage({ runner, job: { ...job, wasm } }, "*", ports);
  return promise;
}
