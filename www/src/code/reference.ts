// What completion knows. Ops come from their schemas, and the rest from the package's own
// declaration files, so neither can fall behind the API.

import type { AttributeSchema, OpSchema } from "tilescope";
import { DTYPES } from "../document/types";
import { camelCase } from "../lib/javascript";

export interface Entry {
  name: string;
  /** A function's parameters, or a value's type. */
  detail: string;
  help: string;
  isFunction?: boolean;
  /** The keys that its options take. */
  options?: Entry[];
}

const FILES = import.meta.glob<string>("../../../js/dist/{*,generated/types}.d.ts", {
  query: "?raw",
  import: "default",
  eager: true,
});
const DECLARATIONS = Object.values(FILES).join("\n");
const INDEX = Object.entries(FILES).find(([path]) => path.endsWith("/index.d.ts"))?.[1] ?? "";

const COMMENT = String.raw`(?:/\*\*((?:(?!\*/)[^])*)\*/\s*)?`;
const squeeze = (text = "") =>
  text
    .replace(/^\s*\*/gm, "")
    .replace(/\s+/g, " ")
    .trim();
const find = (pattern: string, text = DECLARATIONS) => [
  ...text.matchAll(new RegExp(COMMENT + pattern, "gm")),
];

/** The text between the bracket at `start` and its partner, and that text without what nests. */
function enclosed(text: string, start: number) {
  let [depth, flat] = [0, ""];
  for (const { 0: token, index } of text.slice(start).matchAll(/\/\*\*.*?\*\/|./gs)) {
    if ("({".includes(token)) depth++;
    if (")}".includes(token) && --depth === 0) {
      return { whole: text.slice(start + 1, start + index), flat };
    }
    if (depth === 1 && index > 0) flat += token;
  }
  return { whole: "", flat };
}

function fieldsOf(type: string): Entry[] {
  const [found] = find(String.raw`(?:interface|type) ${type}(?: extends (\w+))?(?: =)? \{`);
  if (!found) return [];
  const { flat } = enclosed(DECLARATIONS, found.index + found[0].length - 1);
  const fields = find(String.raw`(\w+)\??: ([^;,\n]*)`, flat).map(
    ([, help, name = "", detail]) => ({
      name,
      detail: squeeze(detail?.replace(/^\}$/, "object")),
      help: squeeze(help),
    }),
  );
  return [...fields, ...(found[2] ? fieldsOf(found[2]) : [])];
}

/** `match` ends at the opening bracket of the parameters. */
function callable(name: string, help: string | undefined, text: string, match: RegExpExecArray) {
  const { whole, flat } = enclosed(text, match.index + match[0].length - 1);
  const names = [...flat.matchAll(/(?:^|, )(\w+\??):/g)].map(([, parameter]) => parameter);
  const [, type, inline] = /options\??: (?:(\w+)|\{([^}]*))/.exec(whole) ?? [];
  const keys = find(String.raw`(\w+)\??: ([^;]*);`, inline ?? "").map(
    ([, help, name = "", detail]) => ({
      name,
      detail: squeeze(detail),
      help: squeeze(help),
    }),
  );
  const options = type ? fieldsOf(type) : keys;
  return { name, detail: `(${names.join(", ")})`, help: squeeze(help), isFunction: true, options };
}

const classes = find(String.raw`export declare class (\w+)[^{]*(\{[^]*?^\})`).map(
  ([, help, name = "", body = ""]) => {
    const methods = find(String.raw`^ *(\w+)(?:<.*?>)?\(`, body).map((match) =>
      callable(match[2] ?? "", match[1], body, match),
    );
    const values = find(String.raw`^ *(?:readonly|get) (\w+)(?:\(\))?: (.*);`, body).map(
      ([, help, name = "", detail]) => ({ name, detail: squeeze(detail), help: squeeze(help) }),
    );
    const maker = methods.find((method) => method.name === "constructor");
    const members: Entry[] = [...methods.filter((method) => method !== maker), ...values];
    return { detail: "()", ...maker, name, help: squeeze(help), members };
  },
);

const functions = find(String.raw`export declare (?:function|const) (\w+)(?:<.*?>|: )?\(`).map(
  (match) => callable(match[2] ?? "", match[1], DECLARATIONS, match),
);

const exported = new Set(
  [...INDEX.matchAll(/^export \{(.*?)\}/gm)].flatMap(([, names = ""]) => names.match(/\w+/g) ?? []),
);
const uniqueByName = (entries: Entry[]) =>
  [...Map.groupBy(entries, ({ name }) => name).values()].map(([first]) => first as Entry);

/** What a script can import. */
export const API: Entry[] = uniqueByName([
  ...[...functions, ...classes].filter(({ name }) => exported.has(name)),
  { name: "ops", detail: "", help: "A function for each op." },
  { name: "transforms", detail: "", help: "Functions from a graph to a new graph." },
]);

export const TRANSFORMS: Entry[] = functions.filter(({ name }) =>
  INDEX.includes(`${name}: typeof ${name}`),
);

/** Without types, a variable may be of any class. */
export const MEMBERS: Entry[] = uniqueByName(
  classes
    .filter(({ name }) => ["Ir", "Graph", "Tensor", "Session", "Run"].includes(name))
    .flatMap(({ members }) => members),
);

const OP_OPTIONS = fieldsOf("OpOptions");

const optionOf = ({
  name,
  type,
  required,
  default: usual,
  choices,
  help,
}: AttributeSchema): Entry => ({
  name: camelCase(name),
  detail:
    choices.map((choice) => `"${choice}"`).join(" | ") ||
    (required ? `${type}, required` : usual === null ? type : `${type} = ${usual}`),
  help,
});

export const opEntries = (schemas: OpSchema[]): Entry[] =>
  schemas
    .filter(({ internal }) => !internal)
    .map(({ name, summary, operands, attributes }) => {
      const needed = operands.filter(({ optional }) => !optional).map((one) => camelCase(one.name));
      const keys = attributes.filter(({ required }) => required).map((one) => camelCase(one.name));
      const tensors = operands
        .filter(({ optional }) => optional)
        .map(({ name, help }) => ({ name: camelCase(name), detail: "Tensor", help }));
      return {
        name: camelCase(name),
        detail: `(${[...needed, keys.length > 0 ? `{ ${keys.join(", ")} }` : "options?"].join(", ")})`,
        help: summary,
        isFunction: true,
        options: uniqueByName([...attributes.map(optionOf), ...tensors, ...OP_OPTIONS]),
      };
    });

const kindsOf = (type: string) => {
  const [, definition = ""] =
    new RegExp(`type ${type} = (.*?);?\\n(?:export|/\\*)`, "s").exec(DECLARATIONS) ?? [];
  return [...definition.matchAll(/"kind": "(\w+)"/g)].map(([, kind = ""]) => kind);
};

/** The strings that make sense after a key, or as an argument of `input`. */
export function choicesFor(key: string | undefined, call: Entry | undefined): string[] {
  if (key === undefined) return call?.name === "input" ? DTYPES : [];
  if (key === "dtype" || key === "dataType") return DTYPES;
  if (key === "kind") return kindsOf(call?.name === "generateTensor" ? "Recipe" : "Mapping");
  const detail = call?.options?.find(({ name }) => name === key)?.detail ?? "";
  return [...detail.matchAll(/"(\w+)"/g)].map(([, choice = ""]) => choice);
}
