// A profile as text: the verdict, and where the cycles go.

import type { Profile } from "../index.js";
import { counted, formatBytes, formatCount, formatSeconds, formatTable, oneLine } from "./print.js";

type OpProfile = Profile["ops"][number];

const COSTLIEST_OPS = 10;
const MOST_MODULES = 16;

function formatUnsupported({ unsupported }: Profile): string[] {
  const byReason = new Map<string, string[]>();
  for (const { name, op, reason } of unsupported) {
    const key = reason ? `${op}: ${reason}` : op;
    byReason.set(key, [...(byReason.get(key) ?? []), name]);
  }
  return [...byReason].map(([key, [first, ...others]]) => {
    const more = others.length > 0 ? ` and ${formatCount(others.length)} more` : "";
    return `${key} (${first}${more})`;
  });
}

function formatIpus({ ipus }: Profile): string {
  const heading = [
    "IPU",
    "ops",
    "fullest tile",
    "in all",
    "weights",
    "estimated cycles",
    "from links",
  ];
  const rows = ipus.map((ipu, index) => [
    String(index),
    formatCount(ipu.ops),
    ...[ipu.maxTileBytes, ipu.totalBytes, ipu.alwaysLiveBytes].map(formatBytes),
    formatCount(ipu.cycles),
    formatBytes(ipu.linkBytes),
  ]);
  return formatTable([heading, ...rows], (column) => column > 0);
}

export function formatProfile(profile: Profile): string {
  const { summary, target, memory, cycles, exchangeBytes, linkBytes, lowerBound } = profile;
  const isSeveral = target.ipus > 1;
  const parts = (["compute", "exchange", "sync", "host"] as const)
    .map((part) => `${part} ${formatCount(cycles[part])}`)
    .join(", ");
  const least = lowerBound ? "at least " : "";
  const time = formatSeconds(cycles.total / target.clockHz);
  const tiles = `${counted(target.tiles, "tile")} of ${formatBytes(target.bytesPerTile)}`;
  const ipus = isSeveral ? `${target.ipus} IPUs, each with ` : "";
  const fullest = `${formatBytes(memory.maxTileBytes)} on the fullest tile`;
  const table = formatTable([
    ["target", `${target.name}, ${ipus}${tiles}${target.exchange === "mesh" ? " in a mesh" : ""}`],
    ["memory", `${least}${fullest}, ${formatBytes(memory.totalBytes)} in all`],
    ["cycles", `${least}${formatCount(cycles.total)} estimated, or ${time} (${parts})`],
    ["exchange", `${least}${formatBytes(exchangeBytes)} between tiles`],
    ...(isSeveral ? [["links", `${least}${formatBytes(linkBytes)} between IPUs`]] : []),
    ...formatUnsupported(profile).map((line) => ["left out", line]),
  ]);
  return [oneLine(summary), table, ...(isSeveral ? [formatIpus(profile)] : [])].join("\n\n");
}

const total = (ops: OpProfile[], figure: "cycles" | "exchangeBytes") =>
  ops.reduce((sum, op) => sum + op[figure], 0);

function costs(ops: OpProfile[], profile: Profile): string[] {
  const share = (100 * total(ops, "cycles")) / Math.max(profile.cycles.total, 1);
  return [
    formatCount(total(ops, "cycles")),
    `${share.toFixed(1)}%`,
    formatBytes(total(ops, "exchangeBytes")),
  ];
}

const COST_HEADINGS = ["estimated cycles", "share", "exchange"];

function withRest(rows: string[][], rest: number, noun: string): string {
  return `${formatTable(rows)}${rest > 0 ? `\nand ${counted(rest, noun)}` : ""}`;
}

/** Ops by the first `depth` parts of their scopes. */
function byModule(ops: OpProfile[], depth: number): Map<string, OpProfile[]> {
  const modules = new Map<string, OpProfile[]>();
  for (const op of ops) {
    const name = op.scope?.split("/").slice(0, depth).join("/") || "(top level)";
    const members = modules.get(name) ?? [];
    members.push(op);
    modules.set(name, members);
  }
  return modules;
}

/** The finest level of modules that is still a short list, or else the first that has several. */
function formatModules(profile: Profile): string[] {
  const { ops } = profile;
  const deepest = ops.reduce((most, op) => Math.max(most, op.scope?.split("/").length ?? 0), 0);
  let modules = byModule(ops, 1);
  for (let depth = 2; depth <= deepest; depth++) {
    const finer = byModule(ops, depth);
    if (finer.size > MOST_MODULES && modules.size > 2) break;
    modules = finer;
  }
  if (ops.length <= COSTLIEST_OPS || modules.size < 2) return [];
  const rows = [...modules]
    .sort(([, a], [, b]) => total(b, "cycles") - total(a, "cycles"))
    .slice(0, MOST_MODULES)
    .map(([name, members]) => [name, formatCount(members.length), ...costs(members, profile)]);
  const heading = ["module", "ops", ...COST_HEADINGS];
  return [withRest([heading, ...rows], modules.size - rows.length, "cheaper module")];
}

const UNCALIBRATED = "* No published figure stands behind the cycles of this kind of op.";

const isUncalibrated = ({ calibrated, cycles }: OpProfile) => !calibrated && cycles > 0;

export function formatCosts(profile: Profile): string {
  const shown = [...profile.ops].sort((a, b) => b.cycles - a.cycles).slice(0, COSTLIEST_OPS);
  const origin = ({ name, scope, source }: OpProfile) =>
    [scope && !name.includes(scope) ? scope : "", source].filter(Boolean).join(", ");
  const ipu = (cell: string) => (profile.target.ipus > 1 ? [cell] : []);
  const heading = ["name", "op", ...ipu("IPU"), ...COST_HEADINGS, shown.some(origin) ? "from" : ""];
  const rows = shown.map((op) => {
    const [cycles, ...others] = costs([op], profile);
    const marked = `${cycles}${isUncalibrated(op) ? " *" : ""}`;
    return [op.name, op.op, ...ipu(String(op.ipu)), marked, ...others, origin(op)];
  });
  const ops = withRest([heading, ...rows], profile.ops.length - rows.length, "cheaper op");
  const footnote = shown.some(isUncalibrated) ? [UNCALIBRATED] : [];
  return [...formatModules(profile), ops, ...footnote].join("\n\n");
}
