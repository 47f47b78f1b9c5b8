import type { Problem, Validation } from "tilescope";
import { create } from "zustand";
import type { GraphDocument } from "../document/types";
import type { Reply } from "../engine/client";
import { tileCount, tileLabel } from "../lib/machine";
import { useDocument } from "./document";
import { useShownTensorName, useView } from "./view";

export type Compiled = Reply<"compile"> & { graph: GraphDocument };
export type Step = Compiled["steps"][number];
/** `id` differs between any two runs, even where one repeats the other. */
export type Finished = NonNullable<Reply<"run">> & { id: number };
export type Precision = NonNullable<Finished["precision"]>;
export type Origin = Precision["origins"][number];

export interface Results extends Reply<"start"> {
  /** Why the engine could not be loaded. */
  loadFailure?: string;
  /** Set once the first graph has compiled, or has been long enough about it. */
  started?: boolean;
  validation?: Validation;
  /** The last graph that compiled, which may be older than the document. */
  compiled?: Compiled;
  finished?: Finished;
  /** A later run has begun to overwrite the values that `finished` left in the engine. */
  valuesLost?: boolean;
  /** Why the document does not compile. */
  problems: Problem[];
  /** Why it compiles but does not run. */
  runProblem?: Problem;
  outOfDate: boolean;
  /** Counts the workers that were ended, each with the questions that it had not answered. */
  restarts: number;
  /** The file that is being read, beside whatever other work there is. */
  opening?: { name: string; slow?: boolean };
  /** `slow` is set once the work has lasted long enough to be worth showing. */
  work?: { phase: "compiling" | "running"; slow?: boolean; position?: number; length?: number };
}

export const useResults = create<Results>(() => ({
  schemas: [],
  targets: [],
  targetFields: [],
  problems: [],
  outOfDate: false,
  restarts: 0,
}));

export const useCompiled = () => useResults((results) => results.compiled);

export const useSchema = (op: string) =>
  useResults(({ schemas }) => schemas.find(({ name }) => name === op));

/** The tensors as the float16 switch has made them, while it is on. */
export function useConvertedTensors() {
  const isOn = useDocument(({ graph }) => graph.ui.float16 !== undefined);
  return useResults(({ compiled }) => (isOn && compiled?.misfits ? compiled.tensors : undefined));
}

/** The shown tensor as it was compiled. */
export function useShownTensor() {
  const name = useShownTensorName();
  return useResults(({ compiled }) => compiled?.tensors.find((tensor) => tensor.name === name));
}

/** Of all IPUs. */
export const useTileCount = () =>
  useResults(({ compiled }) => (compiled ? tileCount(compiled.profile.target) : 0));

/** Gives a tile's number with its IPU, where there are several. */
export function useTileLabel() {
  const target = useResults(({ compiled }) => compiled?.profile.target);
  return (tile: number) => tileLabel(target, tile);
}

/** The selected tile, if the machine has it. */
export function useTile() {
  const tile = useView((view) => view.tile);
  const tiles = useTileCount();
  return tile !== undefined && tile < tiles ? tile : undefined;
}

/** The selected step, if the program has it. */
export function useStep() {
  const step = useView((view) => view.step);
  return useResults(({ compiled }) => (step === undefined ? undefined : compiled?.steps[step]));
}

export function hasValues({ compiled, finished, valuesLost }: Results, name: string) {
  if (!finished || valuesLost) return false;
  const { watch } = finished;
  return watch === "all" || watch.includes(name) || (compiled?.outputs.includes(name) ?? false);
}

export const isTooLarge = ({ footprint }: Compiled) => footprint.bytes > footprint.limitBytes;

/** Whether there is work that has lasted long enough to be worth showing, and cancelling. */
export const isWaitedFor = ({ work, opening }: Results) => Boolean(work?.slow || opening?.slow);
