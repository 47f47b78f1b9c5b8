// The typed functions of `ops`. Required operands are arguments, and all else is an option.

const TYPES = {
  int: "number",
  float: "number",
  bool: "boolean",
  dtype: "DType",
  text: "string",
  ints: "number | readonly number[]",
  floats: "number | readonly number[]",
};

/** In these lists, null leaves an entry open. */
const OPEN_LISTS = new Set(["slice.start", "slice.stop", "slice.step"]);

/** A trailing underscore, which marks an in-place op, stays. */
export const camelCase = (name) => name.replaceAll(/_([a-z])/g, (_, first) => first.toUpperCase());

const RESERVED_WORDS = new Set(["var", "in", "default", "new", "case", "class", "function"]);
const parameter = (operand) => camelCase(operand) + (RESERVED_WORDS.has(operand) ? "_" : "");

const comment = (text) => `/** ${text.replaceAll("*/", "* /")} */`;

function optionsOf({ name: op, operands, attributes }) {
  const optional = operands.filter((operand) => operand.optional);
  const options = attributes.map(({ name, type, required, default: fallback, choices, help }) => {
    const operand = optional.find((operand) => operand.name === name);
    const own = OPEN_LISTS.has(`${op}.${name}`)
      ? "number | readonly (number | null)[]"
      : choices.map((choice) => `"${choice}"`).join(" | ") || TYPES[type];
    const notes = [
      help,
      operand && "It may be a tensor.",
      fallback !== null && `Default: ${fallback}.`,
    ];
    return {
      name,
      required,
      type: operand ? `${own} | Tensor` : own,
      help: notes.filter(Boolean).join(" "),
    };
  });
  const tensorsOnly = optional.filter(
    ({ name }) => !options.some((option) => option.name === name),
  );
  return [...options, ...tensorsOnly.map(({ name, help }) => ({ name, type: "Tensor", help }))];
}

function opFunction(schema) {
  const name = camelCase(schema.name);
  const operands = schema.operands.filter(({ optional }) => !optional).map(({ name }) => name);
  const options = optionsOf(schema);
  const fields = options.flatMap(({ name, required, type, help }) => [
    `    ${comment(help)}`,
    `    ${camelCase(name)}${required ? "" : "?"}: ${type};`,
  ]);
  const optionsType =
    fields.length > 0 ? ["OpOptions & {", ...fields, "  }"].join("\n") : "OpOptions";
  const isRequired = options.some(({ required }) => required);
  const renamed = (names, pair) => `{ ${names.map(pair).join(", ")} }`.replace("{  }", "{}");
  const optionNames = renamed(options, ({ name }) => `${camelCase(name)}: "${name}"`);
  const given = renamed(operands, (name) =>
    name === parameter(name) ? name : `${name}: ${parameter(name)}`,
  );
  const variadic = schema.operands.find((operand) => operand.variadic)?.name;
  const typeOf = (operand) => (operand === variadic ? "readonly Tensor[]" : "Tensor");
  const listed = variadic ? `, variadic: "${variadic}"` : "";
  const { returnsAll } = schema;
  return [
    comment(schema.summary),
    `export function ${name}(`,
    ...operands.map((operand) => `  ${parameter(operand)}: ${typeOf(operand)},`),
    `  options: ${optionsType}${isRequired ? "" : " = {}"},`,
    `): ${returnsAll ? "[Tensor, ...Tensor[]]" : "Tensor"} {`,
    `  const signature = { op: "${schema.name}", callee: ${name}, options: ${optionNames}${listed} };`,
    `  return addOp(signature, ${given}, options)${returnsAll ? "" : "[0]"};`,
    "}\n",
  ].join("\n");
}

export function opFunctions(schemas) {
  const imports = [
    'import { addOp, type OpOptions } from "../build.js";',
    'import type { Tensor } from "../tensor.js";',
    'import type { DType } from "./types.js";\n',
  ];
  // Those that take graphs and streams are in js/src/calls.ts and streams.ts.
  const plain = schemas.filter(({ internal, category }) => !internal && category !== "Programs");
  return [...imports, ...plain.map(opFunction)].join("\n");
}
