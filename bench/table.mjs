/** Prints Markdown. `columns` gives, for each heading, the text of a row's cell. */
export function printTable(rows, columns) {
  const texts = Object.entries(columns).map(([heading, cell], i) => {
    const cells = [heading, ...rows.map(cell)];
    const width = Math.max(...cells.map((text) => text.length));
    const padded = cells.map((text) => (i === 0 ? text.padEnd(width) : text.padStart(width)));
    return padded.toSpliced(1, 0, "-".repeat(width - 1) + (i === 0 ? "-" : ":"));
  });
  console.log();
  for (const line of texts[0].keys()) {
    console.log(`| ${texts.map((column) => column[line]).join(" | ")} |`);
  }
}

/** Prints the last line of a benchmark. `over` holds a name, or else false, for each figure with a limit. */
export function printLimits(over) {
  const names = over.filter(Boolean).join(", ");
  console.log(names ? `\nOver the limit: ${names}.` : "\nEvery figure is within its limit.");
}
