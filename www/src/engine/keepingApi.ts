// The worker's methods for links, saved work, code and exports.

import { type HostTensor, type Session, writeNpy } from "tilescope";
import { archiveOf, unzip } from "./archives";
import { codeFile, codeOf, scriptFor } from "./code/script";
import { compiledAs, outputOf } from "./current";
import { layOut, savedFile } from "./files";
import { readLink, writeLink } from "./link";
import { accept, readBuilt, readText } from "./outside";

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

const EDITOR_COLUMNS = 42;

/** JSON for a narrow editor, with spaces at which its lines can wrap. */
const textOf = (value: unknown) =>
  `${layOut(value, "", EDITOR_COLUMNS)}\n`.replace(
    /("(?:[^"\\]|\\.)*")|[:,](?=\S)/g,
    (mark, string) => string ?? `${mark} `,
  );

export const keepingApi = {
  unzip,
  accept,
  codeFile,
  codeOf,
  textOf,
  readBuilt,
  savedFile,
  scriptFor,
  readText,
  readLink,
  writeLink,
  profileFile: (revision: number) => jsonBlob(compiledAs(revision).session.profile(), 2),
  traceFile: (revision: number, ...options: Parameters<Session["trace"]>) =>
    jsonBlob(compiledAs(revision).session.trace(...options)),
  npyFile: (revision: number, tensor: string) =>
    new Blob([writeNpy(compiledAs(revision).session.value(tensor)) as BlobPart]),
  npzFile(revision: number) {
    const program = compiledAs(revision);
    const files = program.ir.outputs.map(({ name }) => [
      `${name}.npy`,
      writeNpy(outputOf(program, name)),
    ]);
    return archiveOf(Object.fromEntries(files));
  },
  csvFile: (revision: number, tensor: string) => csvOf(compiledAs(revision).session.value(tensor)),
};
