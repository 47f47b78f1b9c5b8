#!/usr/bin/env node
// The `tilescope` command: declares the subcommands, and turns their outcome into an exit status.

import { createRequire } from "node:module";
import { Command, CommanderError, Option } from "commander";
import { init } from "../index.js";
import { check } from "./check.js";
import { compile } from "./compile.js";
import { diff } from "./diff.js";
import { Status, statusOf, toFailure } from "./failure.js";
import { fit } from "./fit.js";
import {
  inputFlag,
  jsonFlag,
  modelFlags,
  percentage,
  reportFlags,
  tolerance,
  varyFlag,
  wholeNumber,
} from "./flags.js";
import { precision } from "./precision.js";
import { oneLine, printJson, remark } from "./print.js";
import { clearProgress, enableProgress } from "./progress.js";
import { report } from "./report.js";
import { run } from "./run.js";
import { serve } from "./serve.js";
import { USUAL_PORT } from "./server.js";
import { sweepModel } from "./sweep.js";

const { version, description } = createRequire(import.meta.url)("../../../package.json");
const MODEL_HELP = "a graph file or an ONNX model";

const program = new Command("tilescope")
  .description(description)
  .version(version)
  .exitOverride()
  .configureOutput({
    outputError: (text, write) => write(`${oneLine(text.trimEnd().replace("\n(Did", " (Did"))}\n`),
  })
  .showHelpAfterError("(--help shows the usage)")
  .addHelpText(
    "afterAll",
    "\nExit status: 0 done, 1 a check failed, 2 bad input or usage, 3 does not fit.",
  )
  .hook("preAction", () => init());

function addCommand<Arguments extends unknown[]>(
  name: string,
  summary: string,
  options: Option[],
  action: (...argumentsAndFlags: Arguments) => Status | Promise<Status>,
): Command {
  const command = program.command(name).description(summary);
  for (const option of options) command.addOption(option);
  return command.action(async (...given) => {
    if (!command.opts().json) enableProgress();
    process.exitCode = await action(...(given as Arguments));
    clearProgress();
  });
}

addCommand(
  "run",
  "run a model; inputs not given are seeded random",
  [
    inputFlag("an input, from a .npy, .npz, .pb or CSV file"),
    new Option("--out <DIR>", "write one .npy file per output"),
    new Option("--precision", "compare with a float64 run, and say where each fault begins"),
    ...modelFlags(),
    ...reportFlags(),
  ],
  run,
).argument("<MODEL>", MODEL_HELP);

addCommand(
  "compile",
  "profile a model; needs no weights or inputs",
  [
    new Option("--print", "print the tile program"),
    new Option("--show-plans <OP>", "print the splits that the planner weighs for an op").conflicts(
      "print",
    ),
    inputFlag("an input that decides a shape"),
    ...modelFlags(),
    ...reportFlags(),
  ],
  compile,
).argument("<MODEL>", MODEL_HELP);

addCommand(
  "sweep",
  "profile a model for each combination of some settings",
  [
    varyFlag(),
    new Option("--out <FILE>", "write the table to a .csv or .json file"),
    inputFlag("an input that decides a shape"),
    ...modelFlags(),
    jsonFlag(),
  ],
  sweepModel,
).argument("<MODEL>", MODEL_HELP);

addCommand(
  "fit",
  "search for changes that make a model fit; needs no weights",
  [
    new Option("--save <FILE>", "apply a suggestion, and write the result as a graph file"),
    new Option("--choose <N>", "the suggestion to save (default: 1)").argParser(wholeNumber(1)),
    inputFlag("an input that decides a shape"),
    ...modelFlags(),
    jsonFlag(),
  ],
  fit,
).argument("<MODEL>", MODEL_HELP);

addCommand(
  "precision",
  "say where float16 goes wrong, and which ops to keep in float32",
  [
    new Option("--tolerance <T>", "the largest error allowed, such as 0.01").argParser(tolerance),
    new Option("--save <FILE>", "write the graph that meets it"),
    inputFlag("an input, from a .npy, .npz, .pb or CSV file"),
    ...modelFlags(),
    jsonFlag(),
  ],
  precision,
).argument("<MODEL>", MODEL_HELP);

addCommand(
  "report",
  "compare float32, float16 and mixed precision in one table",
  [
    new Option("--tolerance <T>", "the largest error allowed (default: 0.01)").argParser(tolerance),
    new Option("--batch <NAME>", "the --dim that is the batch (default: the first named so)"),
    new Option("--html <FILE>", "write the table and its charts as one page"),
    inputFlag("an input, from a .npy, .npz, .pb or CSV file"),
    ...modelFlags(),
    jsonFlag(),
  ],
  report,
).argument("<MODEL>", MODEL_HELP);

addCommand(
  "diff",
  "compare two models or saved profiles, op by op",
  [
    new Option("--max-memory-growth <PERCENT>", "fail if the fullest tile grows by more").argParser(
      percentage,
    ),
    new Option("--max-cycles-growth <PERCENT>", "fail if the cycles grow by more").argParser(
      percentage,
    ),
    inputFlag("an input that decides a shape"),
    ...modelFlags(),
    jsonFlag(),
  ],
  diff,
)
  .argument("<A>", `the baseline: a saved profile, ${MODEL_HELP}`)
  .argument("<B>", "what to compare with it");

addCommand(
  "check",
  "run ONNX test cases against their expected outputs",
  [
    new Option("--rtol <R>", "relative tolerance (default: index.json's, or 1e-3)").argParser(
      tolerance,
    ),
    new Option("--atol <A>", "absolute tolerance (default: index.json's, or 1e-7)").argParser(
      tolerance,
    ),
    ...modelFlags(),
    ...reportFlags(),
  ],
  check,
).argument("<DIR...>", "a folder in ONNX's test layout, or a folder of such folders");

addCommand(
  "serve",
  "serve the playground on loopback",
  [
    new Option("--port <N>", `0 takes any free port (default: ${USUAL_PORT} if free)`).argParser(
      wholeNumber(0, 65535),
    ),
    ...modelFlags(),
    jsonFlag(),
  ],
  serve,
).argument("[MODEL]", `${MODEL_HELP} to open`);

// A reader that has seen enough, such as `head`, closes the pipe. The exit status still counts.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code === "EPIPE") return;
  remark("error", `cannot write to standard output: ${error.message}`);
  process.exit(Status.badInput);
});
// With standard error gone there is nowhere left to report to.
process.stderr.on("error", () => {});

try {
  await program.parseAsync();
} catch (error) {
  // Read from the arguments, since parsing them may be what failed.
  const json = process.argv.includes("--json");
  if (!(error instanceof CommanderError)) {
    const failure = toFailure(error);
    remark("error", failure.message);
    if (json) printJson({ error: failure });
    process.exitCode = statusOf(failure);
  } else if (error.exitCode !== 0) {
    const message = error.message.replace(/^error: /, "");
    if (json) printJson({ error: { code: "invalid_option", message } });
    process.exitCode = Status.badInput;
  }
}
