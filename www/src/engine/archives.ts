// Zip archives: a graph with its weights, a script with its files, and NumPy's .npz.

import { type UnzipFileInfo, unzipSync, zipSync } from "fflate";
import { formatBytes } from "../lib/format";
import { EngineFailure } from "./failure";
import { badFile } from "./outside";
import { bytesIn } from "./values";

const LARGEST_ARCHIVE_BYTES = 2 ** 30;

/** Weights hardly compress, so nothing is. */
export const archiveOf = (files: Record<string, Uint8Array>) =>
  new Blob([zipSync(files, { level: 0 }) as Uint8Array<ArrayBuffer>]);

/** The files of an archive, each named by its path in it. */
export function unzip(archive: Blob): File[] {
  let total = 0;
  function filter({ name, originalSize }: UnzipFileInfo) {
    total += originalSize;
    if (total <= LARGEST_ARCHIVE_BYTES) return !/\/$|(^|\/)\./.test(name);
    throw badFile(`It unpacks to more than ${formatBytes(LARGEST_ARCHIVE_BYTES)}.`);
  }
  try {
    return Object.entries(unzipSync(bytesIn(archive), { filter })).map(
      ([path, content]) => new File([content as BlobPart], path),
    );
  } catch (error) {
    throw error instanceof EngineFailure ? error : badFile("The archive is cut short or damaged.");
  }
}
