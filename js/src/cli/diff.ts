// tilescope diff: two models or saved profiles, op by op, with limits on growth for CI.

import { compareProfiles, type Profile, type ProfileComparison } from "../index.js";
import { aboutFile, Status } from "./failure.js";
import type { ModelFlags } from "./flags.js";
import { readInputs } from "./inputs.js";
import { sessionOptions } from "./machine.js";
import { loadShapes, readModel } from "./model.js";
import { counted, formatCount, formatTable, print, printJson, remark } from "./print.js";
import { readBytes, textOf } from "./reading.js";
import { withSession } from "./session.js";

type Change = ProfileComparison["totals"]["cycles"];

interface DiffFlags extends ModelFlags {
  /** These two are in percent. */
  maxMemoryGrowth?: number;
  maxCyclesGrowth?: number;
}

const OPS_SHOWN = 20;
const TOTALS = [
  ["maxTileBytes", "fullest tile, bytes"],
  ["totalBytes", "all tiles, bytes"],
  ["cycles", "estimated cycles"],
  ["exchangeBytes", "exchange, bytes"],
] as const;

const isProfile = (bytes: Uint8Array) =>
  /^\s*\{/.test(textOf(bytes.subarray(0, 64))) &&
  /"format"\s*:\s*"tilescope-profile"/.test(textOf(bytes));

function profileOf(file: string, flags: DiffFlags): Profile | Uint8Array {
  const bytes = readBytes(file);
  if (isProfile(bytes)) {
    // Comparing it with itself checks it here, where a fault can be put down to this file.
    aboutFile(file, () => compareProfiles(bytes, bytes));
    return bytes;
  }
  const model = readModel(file);
  const ir = loadShapes(model, flags, readInputs(model, flags));
  return withSession(model, ir, sessionOptions(flags), (session) => session.profile());
}

function formatGrowth({ a, difference }: Change): string {
  if (difference === 0) return "";
  return a === 0 ? "new" : `${difference > 0 ? "+" : ""}${((100 * difference) / a).toFixed(1)}%`;
}

const cells = (change: Change) => [
  formatCount(change.a),
  formatCount(change.b),
  formatGrowth(change),
];

function formatOps(ops: ProfileComparison["ops"]): string {
  const changed = ops
    .filter((op) => op.in !== "both" || op.cycles.difference || op.exchangeBytes.difference)
    .sort((x, y) => Math.abs(y.cycles.difference) - Math.abs(x.cycles.difference));
  if (changed.length === 0) return "No op differs.";
  const where = { a: " (only in A)", b: " (only in B)", both: "" };
  const rows = changed
    .slice(0, OPS_SHOWN)
    .map((op) => [`${op.name}${where[op.in]}`, ...cells(op.cycles), ...cells(op.exchangeBytes)]);
  const heading = ["op", "cycles, A", "B", "", "exchange, A", "B", ""];
  const rest = changed.length - rows.length;
  const table = formatTable([heading, ...rows], (column) => column > 0);
  return rest > 0 ? `${table}\nand ${counted(rest, "smaller change")}` : table;
}

export function diff(a: string, b: string, flags: DiffFlags): Status {
  const comparison = compareProfiles(profileOf(a, flags), profileOf(b, flags));
  const { totals, ops } = comparison;
  const limits = [
    { figure: "maxTileBytes", what: "the fullest tile", percent: flags.maxMemoryGrowth },
    { figure: "cycles", what: "the cycles", percent: flags.maxCyclesGrowth },
  ] as const;
  const exceeded = limits.filter(
    ({ figure, percent }) =>
      percent !== undefined && 100 * totals[figure].difference > percent * totals[figure].a,
  );
  if (flags.json) printJson({ ...comparison, exceeded: exceeded.map(({ figure }) => figure) });
  else {
    const rows = TOTALS.map(([figure, label]) => [label, ...cells(totals[figure])]);
    const table = formatTable([["", "A", "B", ""], ...rows], (column) => column > 0);
    print(`${table}\n\n${formatOps(ops)}`);
  }
  for (const { figure, what, percent } of exceeded) {
    remark("error", `${what} grew by more than ${percent}%: ${formatGrowth(totals[figure])}`);
  }
  return exceeded.length > 0 ? Status.checkFailed : Status.done;
}
