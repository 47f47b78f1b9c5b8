import { wrap } from "comlink";
import { asProblem, CANCELLED, carryProblemsAcross, EngineFailure } from "./failure";
import type { EngineApi } from "./worker";

export type Reply<Method extends keyof EngineApi> = Awaited<ReturnType<EngineApi[Method]>>;

type Reason = Pick<EngineFailure, "code" | "message">;

carryProblemsAcross();

/** One worker's life. Ending it fails every call that still waits. */
class Connection {
  readonly #worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
  readonly #remote = wrap<Record<keyof EngineApi, (...all: unknown[]) => unknown>>(this.#worker);
  readonly #waiting = new Set<(reason: Error) => void>();
  #endedBy: Reason | undefined;
  readonly started: Promise<Reply<"start">>;

  /** `onFailure` is called if the worker breaks, vanishes or cannot start. */
  constructor(onFailure: (reason: Reason) => void) {
    this.#worker.addEventListener("error", ({ message }) =>
      onFailure({ code: "internal", message: message || "its script could not be loaded" }),
    );
    this.started = this.send("start", []);
    this.started.catch(onFailure);
    this.#vanished().then(
      () => onFailure({ code: "internal", message: "the browser ended it" }),
      // Where there are no locks, Cancel still ends the wait.
      () => {},
    );
  }

  /** A worker that is killed sends no event, but it lets go of its locks. */
  async #vanished() {
    await navigator.locks.request(await this.send<string>("holdLock", []), () => {});
  }

  send<T>(method: keyof EngineApi, parameters: unknown[]): Promise<T> {
    if (this.#endedBy) return Promise.reject(new EngineFailure({ ...this.#endedBy, place: {} }));
    const { promise, resolve, reject } = Promise.withResolvers<T>();
    this.#waiting.add(reject);
    (this.#remote[method](...parameters) as Promise<T>)
      .then(resolve, reject)
      .finally(() => this.#waiting.delete(reject));
    return promise;
  }

  end(reason: Reason) {
    this.#endedBy ??= reason;
    this.#worker.terminate();
    for (const reject of this.#waiting) reject(new EngineFailure({ ...reason, place: {} }));
  }
}

let connection: Connection | undefined;
let onCrash: (message: string) => void = () => {};

export function whenEngineCrashes(listener: typeof onCrash) {
  onCrash = listener;
}

/** Ends the worker, and its session with it. The next call starts another. */
export function restartEngine(reason: Reason) {
  if (!connection) return;
  connection.end(reason);
  connection = undefined;
  if (reason.code === "internal") onCrash(reason.message);
}

/** Calls the worker. A failure is an `EngineFailure`. */
export async function engine<Method extends keyof EngineApi>(
  method: Method,
  ...parameters: Parameters<EngineApi[Method]>
): Promise<Reply<Method>> {
  // After a failure the next call tries afresh.
  const used: Connection =
    connection ?? new Connection((reason) => used === connection && restartEngine(reason));
  connection = used;
  try {
    await used.started;
    return await used.send<Reply<Method>>(method, parameters);
  } catch (error) {
    const problem = asProblem(error);
    if (problem.code === "internal" && used === connection) restartEngine(problem);
    throw error;
  }
}

/** A second worker, for long work that must not hold up the live session. `end` cancels it. */
export function spareEngine() {
  const spare: Connection = new Connection((reason) => spare.end(reason));
  async function send<Method extends keyof EngineApi>(
    method: Method,
    ...parameters: Parameters<EngineApi[Method]>
  ) {
    await spare.started;
    return spare.send<Reply<Method>>(method, parameters);
  }
  return { send, end: () => spare.end(CANCELLED) };
}
