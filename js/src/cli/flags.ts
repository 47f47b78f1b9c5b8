// The flags that commands share, and the parsers of their values.

import { InvalidArgumentError, Option } from "commander";
import type { SessionOptions } from "../index.js";

type Named<T> = Map<string, T>;

interface MachineFlags
  extends Pick<
    SessionOptions,
    | "tiles"
    | "allowOutOfMemory"
    | "numerics"
    | "overflow"
    | "partials"
    | "stochasticRounding"
    | "roundingSeed"
  > {
  target?: string;
  ipus?: number;
  memoryProportion?: number;
  plans?: string;
}

export interface GraphFlags {
  shape?: Named<number[]>;
  dim?: Named<number>;
  mappings?: string;
  gradients?: boolean;
  float16?: boolean;
  keepFloat32?: string[];
}

export interface ReportFlags {
  profile?: string;
  trace?: string;
  json?: boolean;
}

/** Without a name, the file is an archive whose arrays have the inputs' names. */
export interface InputFile {
  name?: string;
  file: string;
}

export interface ModelFlags extends MachineFlags, GraphFlags, ReportFlags {
  input?: InputFile[];
}

export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER) {
  const range = most === Number.MAX_SAFE_INTEGER ? `${least} or more` : `from ${least} to ${most}`;
  return (text: string): number => {
    const value = Number(text);
    if (/^\d+$/.test(text) && value >= least && value <= most) return value;
    throw new InvalidArgumentError(`Expected a whole number, ${range}.`);
  };
}

function realNumber(expected: string, accepts: (value: number) => boolean) {
  return (text: string): number => {
    const value = Number(text);
    if (text.trim() !== "" && Number.isFinite(value) && accepts(value)) return value;
    throw new InvalidArgumentError(`Expected ${expected}.`);
  };
}

export const tolerance = realNumber("a number, 0 or more", (value) => value >= 0);
const growth = realNumber("a percentage, such as 5%", (value) => value >= 0);
export const percentage = (text: string) => growth(text.replace(/%$/, ""));
const proportion = realNumber("a number above 0, at most 1", (value) => value > 0 && value <= 1);

function shape(text: string): number[] {
  if (!/^(\d+([x,]\d+)*)?$/.test(text)) {
    throw new InvalidArgumentError("Expected sizes such as 1x3x224x224.");
  }
  return text === "" ? [] : text.split(/[x,]/).map(wholeNumber(0));
}

function splitName(text: string, isTaken: (name: string) => boolean): [string, string] {
  const at = text.indexOf("=");
  if (at < 1) throw new InvalidArgumentError("Expected a name, then =, then its value.");
  const name = text.slice(0, at);
  if (isTaken(name)) throw new InvalidArgumentError(`"${name}" is given twice.`);
  return [name, text.slice(at + 1)];
}

/** Collects a repeatable NAME=VALUE flag. */
function named<T>(parse: (text: string) => T) {
  return (text: string, earlier: Named<T> = new Map()): Named<T> => {
    const [name, value] = splitName(text, (name) => earlier.has(name));
    return earlier.set(name, parse(value));
  };
}

function inputFiles(text: string, earlier: InputFile[] = []): InputFile[] {
  if (/^[^=]+\.npz$/i.test(text)) return [...earlier, { file: text }];
  const [name, file] = splitName(text, (name) => earlier.some((input) => input.name === name));
  return [...earlier, { name, file }];
}

function commaList(text: string, earlier: string[] = []): string[] {
  const entries = text.split(",").map((entry) => entry.trim());
  if (entries.includes("")) throw new InvalidArgumentError("Expected names with commas between.");
  return [...earlier, ...entries];
}

const group = (heading: string, options: Option[]) =>
  options.map((option) => option.helpGroup(heading));

export const inputFlag = (help: string) =>
  new Option(
    "--input <NAME=FILE>",
    `${help}; repeatable. FILE.npz alone gives all of its arrays`,
  ).argParser(inputFiles);

export const varyFlag = () =>
  new Option(
    "--vary <NAME=VALUES>",
    "a field of the target, a session option, float16 or a symbolic dimension, and its values, " +
      "such as 1,2,4 or 1..8 or 0.1..0.9+0.2 or 16..1024*2; repeatable",
  )
    .argParser(named((text) => text))
    .makeOptionMandatory();

export const modelFlags = () => [
  ...group("Machine:", [
    new Option("--target <NAME|FILE.json>", "mk1, mk2 (the default), bow, or a target file"),
    new Option("--tiles <N>", "tiles per IPU (default: all of the target's)").argParser(
      wholeNumber(1),
    ),
    new Option("--ipus <N>", "IPUs; a model that names none is split over them").argParser(
      wholeNumber(1, 16),
    ),
    new Option(
      "--memory-proportion <P>",
      "share of a tile that a plan's temporaries may use (default: 0.6)",
    ).argParser(proportion),
    new Option("--plans <FILE>", "a JSON object of op names and the splits to pin for them"),
    new Option("--allow-out-of-memory", "go on with a graph that does not fit"),
  ]),
  ...group("Numbers:", [
    new Option("--numerics <MODE>", "accurate (the default), or step by step as PopART").choices([
      "accurate",
      "popart",
    ]),
    new Option("--overflow <MODE>", "what a float16 overflow gives").choices([
      "infinity",
      "saturate",
      "nan",
    ]),
    new Option("--partials <TYPE>", "type of accumulators").choices(["float32", "float16"]),
    new Option("--stochastic-rounding", "round float16 results up or down by chance"),
    new Option("--rounding-seed <N>", "the seed of that (default: 0)")
      .argParser(wholeNumber(0))
      .implies({ stochasticRounding: true }),
    new Option("--float16", "convert a float32 model to float16; its inputs stay as they are"),
    new Option(
      "--keep-float32 <OPS>",
      "op names, kinds or scopes to leave out of that, with commas between",
    ).argParser(commaList),
  ]),
  ...group("Graph:", [
    new Option("--shape <NAME=1x3x224x224>", "an input's shape; repeatable").argParser(
      named(shape),
    ),
    new Option("--dim <NAME=N>", "a symbolic dimension's size; repeatable").argParser(
      named(wholeNumber(0)),
    ),
    new Option("--mappings <FILE>", "a JSON object of tensor names and their mappings"),
    new Option("--gradients", "add the gradients of the first floating-point output"),
  ]),
];

export const jsonFlag = () =>
  new Option("--json", "print one JSON document on standard output").helpGroup("Output:");

export const reportFlags = () => [
  ...group("Output:", [
    new Option("--profile <FILE>", "write the profile as JSON"),
    new Option("--trace <FILE>", "write the steps as Chrome trace events"),
  ]),
  jsonFlag(),
];
