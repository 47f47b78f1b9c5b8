import type { EngineSession } from "../../pkg/tilescope.js";
import { checkOptions, expected } from "./arguments.js";
import { TilescopeError } from "./error.js";
import type { HostTensor } from "./host.js";

type UseSession = <T>(action: (session: EngineSession) => T) => T;

/** One pass through a session's program. Leave the input arrays unchanged until it has ended. */
export class Run<Output = HostTensor> {
  /** The steps in the whole run, with repeats and calls counted out, and each branch as its longer arm. */
  readonly length: number;
  readonly #use: UseSession;
  readonly #outputs: Record<string, Output>;
  #state: "running" | "finished" | "cancelled" = "running";
  #position = 0;

  /** @internal */
  constructor(use: UseSession, outputs: Record<string, Output>) {
    this.#use = use;
    this.#outputs = outputs;
    this.length = use((session) => session.length());
  }

  /** The steps executed so far, and those by which the branches taken were shorter. */
  get position(): number {
    return this.#position;
  }

  /**
   * Executes at most `steps` steps, stopping after the one during which `ms` milliseconds pass.
   * With neither it runs to the end. Returns whether the run has finished.
   */
  advance(limits: { steps?: number; ms?: number } = {}): boolean {
    checkOptions(limits, "advance", ["steps", "ms"]);
    const { steps = Infinity, ms = Infinity } = limits;
    for (const [name, limit] of Object.entries({ steps, ms })) {
      if (typeof limit === "number" && limit >= 0) continue;
      throw expected("invalid_option", `advance: ${name}`, "a number of at least 0", limit);
    }
    if (this.#state === "cancelled") throw this.#notFinished();
    if (this.#state === "finished") return true;
    return this.#use((session) => {
      const finished = session.advance(steps, ms);
      this.#position = session.position();
      if (finished) this.#state = "finished";
      return finished;
    });
  }

  /** Ends the run early, and puts the variables back as they were. A finished run stays finished. */
  cancel(): void {
    if (this.#state !== "running") return;
    this.abandon();
    this.#use((session) => session.cancel());
  }

  /** The outputs by name, once the run has finished. */
  outputs(): Record<string, Output> {
    if (this.#state !== "finished") throw this.#notFinished();
    return this.#outputs;
  }

  /** @internal For when the session has moved on without this run. */
  abandon(): void {
    if (this.#state === "running") this.#state = "cancelled";
  }

  #notFinished(): TilescopeError {
    const message =
      this.#state === "cancelled"
        ? "the run was ended by cancel, a later run or dispose"
        : `the run has not finished: it is at step ${this.#position} of ${this.length}`;
    return new TilescopeError("invalid_state", message);
  }
}
