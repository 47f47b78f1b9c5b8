// The package's public surface. docs/api.md describes it.

import { toFloat16, toFloat32, withGradients } from "./transforms.js";

export type { Answer } from "./answers.js";
export type { OpOptions, TensorOptions, ValueOptions, Values } from "./build.js";
export { constant, input, output, variable } from "./build.js";
export { compareProfiles, compareTensors } from "./compare.js";
export { inSequence, ioTiles, ipu, nameScope } from "./context.js";
export { init, opSchemas, targets } from "./engine.js";
export { TilescopeError } from "./error.js";
export type { LoadOptions, ModelSource } from "./files.js";
export { describeModel, generateTensor, load, readTensor, validate, writeNpy } from "./files.js";
export * as ops from "./generated/ops.js";
export type {
  AttributeSchema,
  DType,
  ErrorCode,
  Mapping,
  Misfit,
  ModelDescription,
  NamedSpec,
  OpSchema,
  Place,
  Problem,
  Profile,
  ProfileComparison,
  Query,
  Recipe,
  SessionOptions,
  Target,
  TensorComparison,
  TensorInfo,
  TensorWindow,
  Validation,
  VariableUse,
} from "./generated/types.js";
export type { HostTensor, HostTensorLike } from "./host.js";
export type { Graph, GraphFile } from "./ir.js";
export { Ir } from "./ir.js";
export type { Run } from "./run.js";
export { createSeeds } from "./seeds.js";
export { Session } from "./session.js";
export { Tensor } from "./tensor.js";
export { withGradients };

/** Functions from a graph to a new graph. */
export const transforms = Object.freeze({ toFloat16, toFloat32, withGradients });
