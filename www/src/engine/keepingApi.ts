// The worker's methods for links, saved work, code and exports.

import { type UnzipFileInfo, unzipSync } from "fflate";
import { type HostTensor, type Session, writeNpy } from "tilescope";
import { formatBytes } from "../lib/format";
import { codeFile, codeOf, scriptFor } from "./code/script";
import { compiledAs } from "./current";
import { EngineFailure } from "./failure";
import { layOut } from "./files";
import { readLink, writeLink } from "./link";
import { accept, badFile, readBuilt, readText } from "./outside";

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

const LARGEST_ARCHIVE_BYTES = 2 ** 29;

/** The files of an archive that `codeFile` wrote, or of any other. */
function unzip(bytes: Uint8Array): File[] {
  let total = 0;
  function filter({ name, originalSize }: UnzipFileInfo) {
    total += originalSize;
    if (total <= LARGEST_ARCHIVE_BYTES) return !/\/$|(^|\/)\./.test(name);
    throw badFile(`It unpacks to more than ${formatBytes(LARGEST_ARCHIVE_BYTES)}.`);
  }
  try {
    return Object.entries(unzipSync(bytes, { filter })).map(
      ([path, content]) => new File([content as BlobPart], path.replace(/.*\//, "")),
    );
  } catch (error) {
    throw error instanceof EngineFailure ? error : badFile("The archive is cut short or damaged.");
  }
}

export const keepingApi = {
  unzip,
  accept,
  codeFile,
  codeOf,
  textOf,
  readBuilt,
  scriptFor,
  readText,
  readLink,
  writeLink,
  profileFile: (revision: number) => jsonBlob(compiledAs(revision).session.profile(), 2),
  traceFile: (revision: number, ...options: Parameters<Session["trace"]>) =>
    jsonBlob(compiledAs(revision).session.trace(...options)),
  npyFile: (revision: number, tensor: string) =>
    new Blob([writeNpy(compiledAs(revision).session.value(tensor)) as BlobPart]),
  csvFile: (revision: number, tensor: string) => csvOf(compiledAs(revision).session.value(tensor)),
};
