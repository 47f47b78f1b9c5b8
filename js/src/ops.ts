// The package's `ops`: those that follow from their schemas, and those that take graphs or streams.

export { call, callWithInfo, conditional, repeat, repeatWithInfo } from "./calls.js";
export * from "./generated/ops.js";
export { hostLoad, hostStore } from "./streams.js";
