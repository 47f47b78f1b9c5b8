// The worker that runs one script. It guards nothing: the frame that starts it does.

import { init as initLexer, parse } from "es-module-lexer";
import { init, TilescopeError } from "tilescope";
import { fromBase64 } from "../../lib/bytes";
import { own } from "../../lib/collections";
import { captureConsole, inspect } from "./console";
import { fileOf, library, placeOf } from "./library";
import { type Job, type Report, SCRIPT_NAME, type ScriptFault } from "./messages";

const IMPORT_META = -2;
const STATIC_IMPORT = -1;

const addressOf = (code: string) =>
  `data:text/javascript;charset=utf-8,${encodeURIComponent(code)}`;

/** The address of a module that exports the members of an object, and the object by default. */
function offer(name: string, members: object): string {
  Object.defineProperty(globalThis, Symbol.for(name), { value: members });
  const names = Object.keys(members).join();
  return addressOf(
    `const all = globalThis[Symbol.for("${name}")]; export const {${names}} = all; export default all;`,
  );
}

function modulesFor(files: Job["files"]): Record<string, string> {
  function readFileSync(path: unknown, encoding?: unknown) {
    const name = String(path).replace(/.*\//, "");
    const base64 = own(files, path instanceof URL ? decodeURIComponent(name) : name);
    if (base64 === undefined) {
      throw new Error(`The script has no file ${name}. Open or drop the two together.`);
    }
    return encoding ? new TextDecoder().decode(fromBase64(base64)) : fromBase64(base64);
  }
  const readFile = async (path: unknown, encoding?: unknown) => readFileSync(path, encoding);
  return {
    tilescope: offer("tilescope", library),
    "node:fs": offer("node:fs", { readFileSync }),
    "node:fs/promises": offer("node:fs/promises", { readFile }),
  };
}

class ImportError extends Error {
  constructor(
    name: string,
    readonly line: number,
  ) {
    super(`A script in the page can import "tilescope" and "node:fs", but not "${name}".`);
  }
}

function importsOf(script: string) {
  try {
    return parse(script)[0];
  } catch {
    // The browser's own parser explains a syntax error better.
    return [];
  }
}

/** Workers have no import maps, so the specifiers are replaced. Every line keeps its number. */
function linked(script: string, modules: Record<string, string>): string {
  let code = "";
  let done = 0;
  for (const { n: name = "", s: start, e: end, d: kind } of importsOf(script)) {
    const address = own(modules, name);
    if (kind === STATIC_IMPORT && !address) {
      throw new ImportError(name, script.slice(0, start).split("\n").length);
    }
    const quotes = kind === STATIC_IMPORT ? 1 : 0;
    const stand =
      kind === IMPORT_META
        ? `Object({ url: "file:///${SCRIPT_NAME}" })`
        : address && `"${address}"`;
    if (!stand) continue;
    code += script.slice(done, start - quotes) + stand;
    done = end + quotes;
  }
  return `${code}${script.slice(done)}\n//# sourceURL=${SCRIPT_NAME}`;
}

/** A syntax error has no stack. The browser tells its place only to a listener. */
function reportedPlaceOf(error: SyntaxError) {
  let place: { line: number; column: number } | undefined;
  self.onerror = (_message, _file, line, column) => {
    if (line) place = { line, column: column ?? 1 };
    return true;
  };
  reportError(error);
  return place;
}

function faultOf(error: unknown): ScriptFault {
  if (error instanceof ImportError) return { message: error.message, line: error.line };
  const isPlain =
    error instanceof TilescopeError || (error instanceof Error && error.name === "Error");
  const message = (isPlain ? error.message : inspect(error))
    .replace(
      /'data:text\S*?Symbol\.for\(%22(.*?)%22\S*'/,
      (_, name) => `"${decodeURIComponent(name)}"`,
    )
    .replace(new RegExp(` at ${SCRIPT_NAME}:\\d+`), "");
  const place =
    placeOf(error) ?? (error instanceof SyntaxError ? reportedPlaceOf(error) : undefined);
  return { message, ...place };
}

async function run({ script, files, wasm }: Job, port: MessagePort) {
  const send = (report: Report, transfer: Transferable[] = []) =>
    port.postMessage(report, transfer);
  const fail = (error: unknown) => send({ fault: faultOf(error) });
  captureConsole((log) => send({ log }));
  // The script's own frame must be on the stack of an error from deep in the package.
  Object.assign(Error, { stackTraceLimit: 64 });
  self.onerror = (message, _file, _line, _column, error) => {
    // Placing a syntax error reports it, which cannot be done while a report is under way.
    setTimeout(() => fail(error ?? message));
    return true;
  };
  self.onunhandledrejection = (event) => {
    event.preventDefault();
    fail(event.reason);
  };
  try {
    await Promise.all([init(wasm), initLexer]);
    const exported = await import(/* @vite-ignore */ addressOf(linked(script, modulesFor(files))));
    const built = new TextEncoder().encode(JSON.stringify(fileOf(exported)));
    send({ built }, [built.buffer]);
  } catch (error) {
    fail(error);
  }
}

addEventListener("message", ({ data, ports }) => run(data, ports[0] as MessagePort), {
  once: true,
});
