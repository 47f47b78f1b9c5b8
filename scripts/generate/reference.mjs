// docs/ops.md, from the op schemas.

import { camelCase } from "./functions.mjs";

const INTRODUCTION = `# Ops

<!-- Written by scripts/generate.mjs from the schemas in src/ops. Do not edit. -->

A [graph file](graph-file.md) uses the names on this page. In [JavaScript](api.md#building-a-graph)
they are in camelCase: required operands are arguments, and all else goes in one options object.
The ops under Programs have [forms of their own](api.md#subgraphs) there.
An output that is given no name gets the id shown. [numerics.md](numerics.md) says how results
are rounded.
`;

const INTERNAL = `## Internal ops

\`withGradients\` makes these. A graph file may hold them; \`ops\` and the page's palette do not.
`;

const code = (text) => `\`${text}\``;
const row = (cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
const table = (heads, rows) => `${[heads, heads.map(() => "---"), ...rows].map(row).join("\n")}\n`;

function overviewRow({ name, category, differentiable }) {
  const call = code(`ops.${camelCase(name)}`);
  return [`[${code(name)}](#${name})`, call, category, differentiable ? "yes" : "no"];
}

function attributeRow({ name, type, required, default: fallback, choices, help }) {
  const absent = fallback === null ? "optional" : code(fallback);
  const kind = choices.map(code).join(", ") || type;
  return [code(name), `attribute (${kind})`, required ? "required" : absent, help];
}

function section({ name, summary, operands, attributes, outputs }) {
  const rows = [
    ...operands.map(({ name, optional, variadic, help }) => [
      code(name),
      variadic ? "operands (a list)" : "operand",
      optional ? "optional" : "required",
      help,
    ]),
    ...attributes.map(attributeRow),
    ...outputs.map(({ name, help }) => [code(name), "output", "", help]),
  ];
  return `### ${name}\n\n${summary}\n\n${table(["Name", "Role", "Default", "Meaning"], rows)}`;
}

export function opReference(schemas) {
  const offered = schemas.filter(({ internal }) => !internal);
  const categories = [...new Set(offered.map(({ category }) => category))];
  const chapter = (title) => [
    `## ${title[0].toUpperCase()}${title.slice(1)}\n`,
    ...offered.filter(({ category }) => category === title).map(section),
  ];
  return [
    INTRODUCTION,
    table(["Op", "JavaScript", "Category", "Gradient"], offered.map(overviewRow)),
    ...categories.flatMap(chapter),
    INTERNAL,
    ...schemas.filter(({ internal }) => internal).map(section),
  ].join("\n");
}
