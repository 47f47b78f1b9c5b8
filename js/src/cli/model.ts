// Reads a model with the files that belong to it, and applies the graph flags.

import path from "node:path";
import { didYouMean } from "../engine.js";
import {
  describeModel,
  type HostTensor,
  type Ir,
  type LoadOptions,
  load,
  type ModelDescription,
  TilescopeError,
  transforms,
  withGradients,
} from "../index.js";
import { aboutFile, CliError } from "./failure.js";
import type { GraphFlags } from "./flags.js";
import { showProgress } from "./progress.js";
import { liesWithin, readBytes, readJsonObject, readWeights } from "./reading.js";

export type Tensors = Map<string, HostTensor>;

/** The graph flags, and mappings that a search lays over those of `--mappings`. */
export type GraphChoices = GraphFlags & { remapped?: LoadOptions["mappings"] };

export interface Model extends ModelDescription {
  file: string;
  bytes: Uint8Array;
}

export function readModel(file: string): Model {
  showProgress("reading the model");
  const bytes = readBytes(file);
  return { ...aboutFile(file, () => describeModel(bytes)), file, bytes };
}

function readExternalData({ file, externalFiles }: Model): Record<string, Uint8Array> {
  // A model is someone else's file: it may not point at the rest of the user's disk.
  const read = (name: string) => {
    const place = path.join(path.dirname(file), name);
    const isBelow = path.win32.parse(name).root === "" && !name.split(/[\\/]/).includes("..");
    if (isBelow && liesWithin(path.dirname(file), place)) return readWeights(place);
    throw new CliError(
      "invalid_file",
      `${file}: external data must lie in the model's folder, but is at "${name}"` +
        (isBelow ? ", where a link leads out of it; copy the file there instead" : ""),
    );
  };
  return Object.fromEntries(externalFiles.map((name) => [name, read(name)]));
}

export const isFloat = ({ dtype }: { dtype: string }) => dtype.startsWith("float");

function addGradients(ir: Ir): Ir {
  const output = ir.outputs.find(isFloat);
  if (!output) {
    throw new CliError("no_gradient", "--gradients needs an output of a floating-point type");
  }
  return withGradients(ir, { of: output.name });
}

function noSuchInput({ file }: Model, name: string, names: string[]): CliError {
  const known = names.length > 0 ? `its inputs are ${names.join(", ")}` : "it takes none";
  return new CliError(
    "invalid_input",
    `${file} has no input "${name}"${didYouMean(name, names)}; ${known}`,
  );
}

/** The user gave an `--input`, and should not be told of the library's `constants`. */
function loadGiven(model: Model, options: LoadOptions): Ir {
  try {
    return load(model.bytes, options);
  } catch (error) {
    const path = error instanceof TilescopeError ? error.place.path : undefined;
    const stranger = Object.keys(options.constants ?? {}).find(
      (name) => path === `constants.${name}`,
    );
    const names = model.inputs.map(({ name }) => name);
    throw stranger === undefined || names.includes(stranger)
      ? error
      : noSuchInput(model, stranger, names);
  }
}

/** Given tensors fix symbolic sizes, and become constants where their values decide a shape. */
export function loadModel(model: Model, flags: GraphChoices, given: Tensors = new Map()): Ir {
  const shapes = new Map(flags.shape);
  const constants: Tensors = new Map();
  for (const { name, shape, decidesShape } of model.inputs) {
    const tensor = given.get(name);
    if (!tensor) continue;
    if (decidesShape) constants.set(name, tensor);
    else if (!shapes.has(name) && shape.some((size) => typeof size === "string")) {
      shapes.set(name, [...tensor.shape]);
    }
  }
  // An ONNX initializer that is listed as an input too is a default. The engine knows which are.
  for (const [name, tensor] of model.format === "onnx" ? given : []) {
    const isInput = model.inputs.some((input) => input.name === name);
    if (!isInput && !(flags.gradients && name.endsWith(".grad"))) constants.set(name, tensor);
  }
  const options: LoadOptions = {
    shapes: Object.fromEntries(shapes),
    dims: Object.fromEntries(flags.dim ?? []),
    constants: Object.fromEntries(constants),
    // The engine checks each mapping.
    mappings: {
      ...(flags.mappings === undefined ? {} : readJsonObject(flags.mappings)),
      ...flags.remapped,
    } as LoadOptions["mappings"],
    externalData: readExternalData(model),
  };
  const ir = aboutFile(model.file, () => {
    showProgress("building the graph");
    const forward = loadGiven(model, options);
    const whole = flags.gradients ? addGradients(forward) : forward;
    if (!flags.float16) return whole;
    showProgress("converting to float16");
    return transforms.toFloat16(whole, { keepFloat32: flags.keepFloat32 });
  });
  const names = inputNames(model, ir);
  const stranger = [...given.keys()].find((name) => !names.includes(name) && !constants.has(name));
  if (stranger !== undefined) throw noSuchInput(model, stranger, names);
  return ir;
}

/** Leaves external data unread, and so lets it be absent or huge, unless it decides a shape. */
export function loadShapes(model: Model, flags: GraphChoices, given: Tensors): Ir {
  try {
    return loadModel({ ...model, externalFiles: [] }, flags, given);
  } catch (error) {
    const needsData = error instanceof CliError && error.code === "missing_data";
    if (!needsData || model.externalFiles.length === 0) throw error;
    return loadModel(model, flags, given);
  }
}

/** The file's inputs in order, bound or not, then those that gradients added. */
export function inputNames(model: Model, ir: Ir): string[] {
  return [...new Set([...model.inputs, ...ir.inputs].map(({ name }) => name))];
}
