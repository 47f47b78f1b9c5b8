// The worker's methods for links, saved work, code and exports.

import { strToU8 } from "fflate";
import { type HostTensor, type Session, writeNpy } from "tilescope";
import type { GraphDocument } from "../document/types";
import { weightFilesOf } from "../document/weights";
import { archiveOf } from "./archives";
import { blobOf } from "./blobs";
import { codeFile, codeOf, scriptFor } from "./code/script";
import { compiledAs, outputOf } from "./current";
import { completeFile } from "./data";
import { layOut } from "./json";
import { readLink, writeLink } from "./link";
import { accept, readBuilt, readText, readWork } from "./outside";
import { externalDataOf } from "./weights";

/** A blob reaches the page without being copied there. */
const jsonBlob = (value: unknown, indent?: number) =>
  new Blob([JSON.stringify(value, undefined, indent), "\n"]);

/** The graph file, or an archive of it and its weights if those are kept apart. */
function savedFile(graph: GraphDocument, name: string) {
  const text = `${layOut(completeFile(graph), "")}\n`;
  if (weightFilesOf(graph).length === 0) return { ending: "json", content: new Blob([text]) };
  return { ending: "zip", content: archiveOf({ [name]: strToU8(text), ...externalDataOf(graph) }) };
}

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
  accept,
  codeFile,
  codeOf,
  textOf,
  readBuilt,
  savedFile,
  scriptFor,
  readText,
  readLink,
  readWork,
  writeLink,
  profileFile: (revision: number) => jsonBlob(compiledAs(revision).session.profile(), 2),
  traceFile: (revision: number, ...options: Parameters<Session["trace"]>) =>
    jsonBlob(compiledAs(revision).session.trace(...options)),
  npyFile: (revision: number, tensor: string) =>
    blobOf(writeNpy(compiledAs(revision).session.value(tensor))),
  npzFile(revision: number) {
    const program = compiledAs(revision);
    const files = program.ir.outputs.map(({ name }) => [
      // Unpacked, a name with ".." for a folder would lead out of the archive's.
      `${name.replace(/\.\.(?=[/\\])/g, "%2E%2E")}.npy`,
      writeNpy(outputOf(program, name)),
    ]);
    return archiveOf(Object.fromEntries(files));
  },
  csvFile: (revision: number, tensor: string) => csvOf(compiledAs(revision).session.value(tensor)),
};
