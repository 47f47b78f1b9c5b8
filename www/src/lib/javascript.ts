// Spells values and names as JavaScript. Whatever a user wrote comes out as text, never as code.

import { isRecord } from "./collections";

/** As the package names its functions and options. A trailing underscore stays. */
export const camelCase = (name: string) =>
  name.replaceAll(/_([a-z])/g, (_, first: string) => first.toUpperCase());

/** JavaScript ends a line at the last two, and editors would show the others out of order. */
const UNSEEN = /[\p{Bidi_Control}\u2028\u2029]/gu;

export const escapeLetter = (letter: string) =>
  `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`;

export const quote = (text: string) => JSON.stringify(text).replace(UNSEEN, escapeLetter);

export const comment = (text: string) => `// ${text.replace(UNSEEN, " ").replace(/\s+/g, " ")}`;

export function property(name: string, code: string): string {
  // Written plainly, this one would set the object's prototype.
  if (name === "__proto__") return `[${quote(name)}]: ${code}`;
  return `${/^[A-Za-z_]\w*$/.test(name) ? name : quote(name)}: ${code}`;
}

export const braces = (properties: string[]) =>
  properties.length > 0 ? `{ ${properties.join(", ")} }` : "{}";

export const propertiesOf = (record: object) =>
  Object.entries(record)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => property(name, literal(value)));

export function literal(value: unknown): string {
  if (typeof value === "string") return quote(value);
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  if (isRecord(value)) return braces(propertiesOf(value));
  return Object.is(value, -0) ? "-0" : String(value);
}

export const RESERVED_WORDS =
  `arguments await break case catch class const continue debugger default delete do else enum eval
  export extends false finally for function if implements import in instanceof interface let new
  null package private protected public return static super switch this throw true try typeof
  undefined var void while with yield Array Infinity NaN URL console`.split(/\s+/);

const LONGEST_IDENTIFIER = 32;

/** An identifier that resembles `name`. It may be taken, or reserved. */
export function identifierLike(name: string): string {
  const words = name.match(/[A-Za-z0-9]+/g) ?? [];
  const joined = words.map((word, at) => (at ? word[0]?.toUpperCase() + word.slice(1) : word));
  return joined
    .join("")
    .replace(/^(?![A-Za-z])/, "t")
    .slice(0, LONGEST_IDENTIFIER);
}
