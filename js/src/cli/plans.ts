// The splits that the planner weighs for an op, as text.

import type { Answer } from "../index.js";
import { counted, formatBytes, formatCount, formatTable, oneLine } from "./print.js";

type Report = Answer<{ kind: "plans"; op: string }>;

export function formatPlans(op: string, report: Report): string {
  const { sizes, boundBytes, chosen, isPinned, plans, total } = report;
  const [batch, rows, inner, columns] = sizes;
  const isChosen = ({ plan }: Report["chosen"]) =>
    JSON.stringify(plan) === JSON.stringify(chosen.plan);
  const listed = plans.some(isChosen) ? [...plans] : [...plans, chosen];
  const costs = ["tiles", "cycles", "of them exchange", "temporaries"];
  const heading = [...Object.keys(chosen.plan), ...costs];
  const lines = listed
    .sort((a, b) => a.cycles - b.cycles)
    .map((weighed) => [
      ...Object.values(weighed.plan).map(String),
      ...[weighed.tiles, weighed.cycles, weighed.exchangeCycles].map(formatCount),
      formatBytes(weighed.temporaryBytes),
      [
        isChosen(weighed) && (isPinned ? "pinned" : "chosen"),
        weighed.temporaryBytes > boundBytes && "over the bound",
      ]
        .filter(Boolean)
        .join(", "),
    ]);
  return [
    `${oneLine(op)} multiplies [${batch}, ${rows}, ${inner}] by [${batch}, ${inner}, ${columns}], with ` +
      `temporaries of up to ${formatBytes(boundBytes)} on a tile.\n` +
      `The fastest and the leanest of ${counted(total, "plan")}, as the planner estimates them:`,
    formatTable([heading, ...lines], (column) => column < heading.length),
    `--plans FILE pins one. For the plan in use the file holds:\n${JSON.stringify({ [op]: chosen.plan })}`,
  ].join("\n\n");
}
