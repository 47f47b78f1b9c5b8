// The package's public surface. docs/api.md describes it.

import { autodiff } from "./autodiff.js";
import { toFloat16, toFloat32 } from "./transforms.js";

export type { Answer } from "./answers.js";
export type { AutodiffOptions, ExpectedConnection, GradGraphInfo } from "./autodiff.js";
export type { OpOptions, TensorOptions, ValueOptions, Values } from "./build.js";
export { constant, graphInput, graphOutput, input, output, variable } from "./build.js";
export type { CallOptions, CallSiteInfo, ConditionalOptions } from "./calls.js";
export { compareProfiles, compareTensors } from "./compare.js";
export { inSequence, ioTiles, ipu, nameScope } from "./context.js";
export { init, opSchemas, targets } from "./engine.js";
export { TilescopeError } from "./error.js";
export type { LoadOptions, ModelSource, ReadTensorOptions } from "./files.js";
export {
  checkFile,
  describeModel,
  generateTensor,
  load,
  readTensor,
  save,
  validate,
  writeNpy,
} from "./files.js";
export { targetSchema } from "./generated/target.js";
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
export type { Graph } from "./graph.js";
export type { GraphFile } from "./graph-file.js";
export type { Float16Bits, HostTensor, HostTensorLike } from "./host.js";
export { Ir } from "./ir.js";
export * as ops from "./ops.js";
export type { Run } from "./run.js";
export type { FitResult, Suggestion } from "./search/fit.js";
export { fit } from "./search/fit.js";
export type { PrecisionOptions, PrecisionResult } from "./search/precision.js";
export { precision } from "./search/precision.js";
export type { ReportOptions, ReportResult, ReportRow } from "./search/report.js";
export { report } from "./search/report.js";
export type { SearchOptions, SearchSettings } from "./search/trials.js";
export { createSeeds } from "./seeds.js";
export { Session } from "./session.js";
export type { HostStream } from "./streams.js";
export { d2hStream, h2dStream } from "./streams.js";
export { byRef } from "./subgraphs.js";
export type { SweepOptions, SweepResult, SweepRow, SweepValue } from "./sweep.js";
export { sweep } from "./sweep.js";
export type { TensorSpec } from "./tensor.js";
export { Tensor } from "./tensor.js";
export { withGradients } from "./transforms.js";

/** Functions that make a new Ir from one, and `autodiff`, which adds a graph to its own. */
export const transforms = Object.freeze({ autodiff, toFloat16, toFloat32 });
