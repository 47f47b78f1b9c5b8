// The worker's methods for links, saved work, code and exports.

import type { HostTensor, Session } from "tilescope";
import { codeFile, codeOf, readBuilt, withScript } from "./code/script";
import { layOut } from "./files";
import { compiledAs } from "./current";
import { readLink, writeLink } from "./link";
import { accept, examine } from "./outside";

/** A blob reaches the page without being copied there. */
const jsonBlob = (value: unknown, indent?: number) =>
  new Blob([JSON.stringify(value, undefined, indent), "\n"]);

/** The shortest decimal that reads back as the same float32. */
function shortest(value: number): string {
  for (let digits = 6; digits < 9; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (Math.fround(rounded) === value) return String(rounded);
  }
  return String(Number(value.toPrecision(9)));
}

/** A line for each row along the last axis. */
function csvOf({ dtype, shape, data }: HostTensor): Blob {
  const width = shape.length > 1 ? (shape.at(-1) as number) : 1;
  const spell = (value: number | bigint) => {
    if (Object.is(value, -0)) return "-0";
    return dtype === "float32" ? shortest(value as number) : String(value);
  };
  const lines = [];
  for (let at = 0; at < data.length; at += width) {
    lines.push(`${Array.from<number | bigint, string>(data.subarray(at, at + width), spell)}\n`);
  }
  return new Blob(lines);
}

export const keepingApi = {
  accept,
  codeFile,
  codeOf,
  layOut: (value: unknown) => `${layOut(value, "")}\n`,
  readBuilt,
  withScript,
  examine,
  readLink,
  writeLink,
  profileFile: (revision: number) => jsonBlob(compiledAs(revision).session.profile(), 2),
  traceFile: (revision: number, ...options: Parameters<Session["trace"]>) =>
    jsonBlob(compiledAs(revision).session.trace(...options)),
  csvFile: (revision: number, tensor: string) => csvOf(compiledAs(revision).session.value(tensor)),
};
