import { wrap } from "comlink";
import { asProblem, carryProblemsAcross, EngineFailure } from "./failure";
import type { EngineApi } from "./worker";

export type Reply<Method extends keyof EngineApi> = Awaited<ReturnType<EngineApi[Method]>>;

carryProblemsAcross();

/** One worker's life. Ending it fails every call that still waits. */
class Connection {
  readonly #worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
  readonly #remote = wrap<Record<keyof EngineApi, (...all: unknown[]) => unknown>>(this.#worker);
  readonly #waiting = new Set<(reason: Error) => void>();
  readonly started: Promise<Reply<"start">>;

  constructor() {
    this.#worker.addEventListener("error", ({ message }) =>
      restartEngine({ code: "internal", message: message || "its script could not be loaded" }),
    );
    this.started = this.send("start", []);
    // The next call tries afresh.
    this.started.catch((error) => connection === this && restartEngine(error));
  }

  send<T>(method: keyof EngineApi, parameters: unknown[]): Promise<T> {
    const { promise, resolve, reject } = Promise.withResolvers<T>();
    this.#waiting.add(reject);
    (this.#remote[method](...parameters) as Promise<T>)
      .then(resolve, reject)
      .finally(() => this.#waiting.delete(reject));
    return promise;
  }

  end(reason: Error) {
    this.#worker.terminate();
    for (const reject of this.#waiting) reject(reason);
  }
}

let connection: Connection | undefined;
let onCrash: (message: string) => void = () => {};

export function whenEngineCrashes(listener: typeof onCrash) {
  onCrash = listener;
}

/** Ends the worker, and its session with it. The next call starts another. */
export function restartEngine(reason: Pick<EngineFailure, "code" | "message">) {
  if (!connection) return;
  connection.end(new EngineFailure({ ...reason, place: {} }));
  connection = undefined;
  if (reason.code === "internal") onCrash(reason.message);
}

/** Calls the worker. A failure is an `EngineFailure`. */
export async function engine<Method extends keyof EngineApi>(
  method: Method,
  ...parameters: Parameters<EngineApi[Method]>
): Promise<Reply<Method>> {
  connection ??= new Connection();
  const used = connection;
  try {
    await used.started;
    return await used.send<Reply<Method>>(method, parameters);
  } catch (error) {
    const problem = asProblem(error);
    if (problem.code === "internal" && used === connection) restartEngine(problem);
    throw error;
  }
}
