import type { EngineSession } from "../../pkg/tilescope.js";
import { type Answer, type TensorQuery, toAnswer } from "./answers.js";
import { checkOptions, expected, toJson } from "./arguments.js";
import { call } from "./engine.js";
import { TilescopeError } from "./error.js";
import type { Profile, SessionOptions } from "./generated/types.js";
import {
  type Float16Bits,
  type HostTensor,
  type HostTensorLike,
  toEngineTensor,
  toNamedTensors,
  withBitsNamed,
} from "./host.js";
import { type Ir, storedGraphOf } from "./ir.js";
import { Run } from "./run.js";
import { nameOf, type Tensor } from "./tensor.js";

type Inputs = Record<string, HostTensorLike | Float16Bits>;
type Form = "values" | "bits";
type Output<F extends Form> = F extends "bits" ? HostTensor | Float16Bits : HostTensor;

interface RunOptions<F extends Form> {
  /** Intermediates to keep, for `value` and `inspect`. */
  watch?: readonly (Tensor | string)[] | "all";
  /** Also runs the graph in float64, for the `precision` query and for errors of single tensors. */
  precision?: boolean;
  /** How float16 outputs come: as `data` of exact values, or as raw `bits`. */
  float16?: F;
}

/** A graph compiled for a machine, with the values of its variables. */
export class Session {
  /** The engine's session, or why it is gone. */
  #engine: EngineSession | string;
  #run: Run<unknown> | undefined;

  /** Compiles a snapshot of `ir`, even one that does not fit. Options override its file's. */
  constructor(ir: Ir, options: SessionOptions = {}) {
    const json = toJson(options, "invalid_option", "the session options");
    this.#engine = storedGraphOf(ir, "new Session").withWeights((graph) =>
      call((engine) => new engine.EngineSession(graph, json)),
    );
  }

  /** Runs the whole program, on inputs and streams by name, and returns the outputs and streams by name. */
  run<F extends Form = "values">(
    inputs: Inputs = {},
    options: RunOptions<F> = {},
  ): Record<string, Output<F>> {
    const run = this.start(inputs, options);
    run.advance();
    return run.outputs();
  }

  /** Begins a run that the caller advances. An unfinished earlier run is cancelled. */
  start<F extends Form = "values">(
    inputs: Inputs = {},
    options: RunOptions<F> = {},
  ): Run<Output<F>> {
    this.checkRunnable();
    checkOptions(options, "a run", ["watch", "precision", "float16"]);
    const { watch = [], precision = false, float16 = "values" } = options;
    if (float16 !== "values" && float16 !== "bits") {
      throw expected("invalid_option", "float16", '"values" or "bits"', float16);
    }
    if (typeof precision !== "boolean") {
      throw expected("invalid_option", "precision", "true or false", precision);
    }
    if (watch !== "all" && !Array.isArray(watch)) {
      throw expected("invalid_option", "watch", 'an array of tensors or "all"', watch);
    }
    const names = watch === "all" ? [] : watch.map(nameOf);
    const tensors = toNamedTensors(inputs, "input");
    const asBits = float16 === "bits";
    const outputs = this.#use((session) =>
      session.start(tensors, watch === "all", names, precision, asBits),
    ).map(([name, tensor]) => [name, asBits ? withBitsNamed(tensor) : tensor]);
    this.#run?.abandon();
    const run = new Run<Output<F>>((action) => this.#use(action), Object.fromEntries(outputs));
    this.#run = run;
    return run;
  }

  /** @internal Whether the graph fits, or the options or its file allow one that does not. */
  get mayRun(): boolean {
    return this.#use((session) => session.mayRun());
  }

  /** @internal Refuses a run that the tiles or this computer have no room for. */
  checkRunnable(): void {
    this.#use((session) => session.checkRunnable());
  }

  /** Gives a variable the value that the next run starts from. An unfinished run is cancelled. */
  writeVariableData(variable: Tensor | string, value: HostTensorLike | Float16Bits): void {
    const name = nameOf(variable);
    const tensor = { name, ...toEngineTensor(value, `variable "${name}"`, name) };
    this.#use((session) => session.writeVariable(tensor));
    this.#run?.abandon();
  }

  /** The value of a variable or a constant, or of an output or a watched tensor after the last run. */
  value(tensor: Tensor | string): HostTensor {
    return this.#use((session) => session.value(nameOf(tensor)));
  }

  /** For each tile, the sorted and merged ranges of the flattened tensor that it holds. */
  mapping(tensor: Tensor | string): [begin: number, end: number][][] {
    return this.#use((session) => session.mapping(nameOf(tensor)));
  }

  /** Memory, estimated cycles and exchange. It needs no run and no weights. */
  profile(): Profile {
    return this.#use((session) => session.profile());
  }

  /** The tile program as text. */
  program(): string {
    return this.#use((session) => session.program());
  }

  /** One run's estimated timeline, as Chrome trace events. Each of `tiles` gets a track. */
  trace(options: { tiles?: readonly number[] | "all" } = {}): { traceEvents: object[] } {
    checkOptions(options, "trace", ["tiles"]);
    const { tiles = [] } = options;
    const list = tiles === "all" ? undefined : toJson(tiles, "invalid_option", "the trace's tiles");
    return this.#use((session) => session.trace(list));
  }

  /** Detail on a step, a tile or a tensor. */
  inspect<Q extends TensorQuery>(query: Q): Answer<Q> {
    const json = toJson(query, "invalid_option", "the query");
    return this.#use((session) => toAnswer(query, session.inspect(json)));
  }

  /** Frees the tiles' memory. Outputs that were returned stay valid. */
  dispose(): void {
    const engine = this.#engine;
    this.#close("the session was disposed");
    if (typeof engine !== "string") call(() => engine.free());
  }

  #close(reason: string): void {
    this.#run?.abandon();
    this.#engine = reason;
  }

  #use<T>(action: (session: EngineSession) => T): T {
    const engine = this.#engine;
    if (typeof engine === "string") throw new TilescopeError("invalid_state", engine);
    try {
      return call(() => action(engine));
    } catch (error) {
      // A trap leaves this session half-way through a call. Other sessions are untouched.
      const { code, cause, message } = error as TilescopeError;
      if (code === "internal" && cause) this.#close(`make a new session: in this one, ${message}`);
      throw error;
    }
  }
}
