// tilescope fit: changes that make a model fit, each compiled before it is shown.

import { type Suggestion, fit as searchRemedies } from "../index.js";
import { CliError, Status } from "./failure.js";
import type { ModelFlags } from "./flags.js";
import { readInputs } from "./inputs.js";
import { sessionOptions } from "./machine.js";
import { loadModel, loadShapes, readModel } from "./model.js";
import {
  counted,
  formatBytes,
  formatCount,
  formatTable,
  oneLine,
  print,
  printJson,
} from "./print.js";
import { saveGraph, searchOptions } from "./searches.js";

function formatSuggestions(suggestions: Suggestion[]): string {
  const rows = suggestions.map((each, index) => [
    `${index + 1}`,
    `${each.summary}${each.losesPrecision ? " *" : ""}`,
    formatBytes(each.savedBytes),
    formatBytes(each.marginBytes),
    `${each.extraCycles > 0 ? "+" : ""}${formatCount(each.extraCycles)}`,
  ]);
  const heading = ["", "suggestion", "saves", "margin", "estimated cycles"];
  const caution = suggestions.some(({ losesPrecision }) => losesPrecision)
    ? "\n* This changes the results; tilescope precision says by how much."
    : "";
  return `${formatTable([heading, ...rows], (column) => column > 1)}${caution}`;
}

export async function fit(
  file: string,
  flags: ModelFlags & { save?: string; choose?: number },
): Promise<Status> {
  const { save, choose = 1, float16 } = flags;
  if (flags.choose !== undefined && save === undefined) {
    throw new CliError("invalid_option", "--choose needs --save");
  }
  const session = sessionOptions(flags);
  const model = readModel(file);
  const given = readInputs(model, flags);
  // Only a graph that is saved needs its weights.
  const load = save === undefined ? loadShapes : loadModel;
  const options = searchOptions(flags, (how) => load(model, how, given));
  const result = await searchRemedies(model.bytes, { ...options, session, float16 });
  const { fits, suggestions } = result;
  const summary = oneLine(result.summary);

  if (save !== undefined && suggestions.length > 0) {
    const chosen = suggestions[choose - 1];
    const found = counted(suggestions.length, "suggestion");
    if (!chosen)
      throw new CliError("invalid_option", `--choose is ${choose}, but fit has ${found}`);
    saveGraph(chosen.apply(), save);
  }
  if (flags.json) printJson(result);
  else if (suggestions.length > 0) print(`${summary}\n\n${formatSuggestions(suggestions)}`);
  else print(fits && save !== undefined ? `${summary} There is no change to save.` : summary);
  return fits || suggestions.length > 0 ? Status.done : Status.doesNotFit;
}
