// Where the page turns bytes into text and text into JSON, and lays JSON out.

import { badFile, tooLarge } from "./failure";
import { DEEPEST_NESTING } from "./limits";

/** UTF-16 shows by its byte-order mark, or else by the zero in a first letter that is ASCII. */
function encodingOf([first, second]: Uint8Array) {
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return "utf-16le";
  return (first === 0xfe && second === 0xff) || (first === 0 && second) ? "utf-16be" : "utf-8";
}

/** Without a byte-order mark. Unless `fatal`, what is not text becomes replacement characters. */
export function decodeText(bytes: Uint8Array, { fatal = true } = {}): string {
  try {
    return new TextDecoder(encodingOf(bytes), { fatal }).decode(bytes);
  } catch {
    throw badFile("It is not text in UTF-8 or UTF-16.");
  }
}

/** Enough of a file to tell what it is. */
export const HEAD_BYTES = 1024;

/** Spares a model of many megabytes being decoded only to be found no text. */
export const beginsAsObject = (bytes: Uint8Array) =>
  /^\s*(\{|$)/.test(decodeText(bytes.subarray(0, HEAD_BYTES), { fatal: false }));

/** It reads the text, because parsing deep JSON takes a hundred times its size in memory. */
export function checkNesting(text: string) {
  let [depth, isQuoted] = [0, false];
  for (let at = 0; at < text.length; at++) {
    const letter = text[at];
    if (letter === '"') isQuoted = !isQuoted;
    else if (isQuoted) at += Number(letter === "\\");
    else if (letter === "]" || letter === "}") depth--;
    else if ((letter === "[" || letter === "{") && ++depth > DEEPEST_NESTING) {
      throw tooLarge(`Its JSON is nested more than ${DEEPEST_NESTING} levels deep.`);
    }
  }
}

/** Every failure is a refusal. */
export function parseJson(bytes: Uint8Array): unknown {
  const text = decodeText(bytes);
  checkNesting(text);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw badFile(`It is not JSON: ${(error as Error).message}`);
  }
}

const LONGEST_LINE = 100;

/** JSON with a line for each part, but with short parts and lists of numbers kept whole. */
export function layOut(value: unknown, indent: string, width = LONGEST_LINE): string {
  const flat = JSON.stringify(value);
  if (typeof value !== "object" || value === null) return flat;
  const list = Array.isArray(value);
  if (indent.length + flat.length <= width || (list && typeof value[0] !== "object")) {
    return flat;
  }
  const inner = `${indent}  `;
  const lines = Object.entries(value)
    .filter(([, part]) => part !== undefined)
    .map(
      ([key, part]) =>
        `${inner}${list ? "" : `${JSON.stringify(key)}: `}${layOut(part, inner, width)}`,
    );
  return `${list ? "[" : "{"}\n${lines.join(",\n")}\n${indent}${list ? "]" : "}"}`;
}
