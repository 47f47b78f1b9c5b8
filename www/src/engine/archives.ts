// Zip archives: a graph with its weights, or a script with its files.

import { zipSync } from "fflate";
import { zipEntries } from "tilescope/npz";
import { formatBytes, formatCount } from "../lib/format";
import { blobOf, bytesIn } from "./blobs";
import { tooLarge } from "./failure";
import {
  LARGEST_UNZIPPED_BYTES,
  MOST_INFLATION,
  MOST_ZIPPED_FILES,
  SMALL_UNZIPPED_BYTES,
} from "./limits";

/** Weights hardly compress, so nothing is. */
export const archiveOf = (files: Record<string, Uint8Array>) =>
  blobOf(zipSync(files, { level: 0 }));

/** The files of an archive, each named by its path in it. Hidden ones are left out. */
export function unzip(archive: Blob): File[] {
  const entries = zipEntries(bytesIn(archive)).filter(({ name }) => !/\/$|(^|\/)\.[^/]/.test(name));
  if (entries.length > MOST_ZIPPED_FILES) {
    throw tooLarge(`An archive may hold ${formatCount(MOST_ZIPPED_FILES)} files.`);
  }
  const total = entries.reduce((sum, { bytes }) => sum + bytes, 0);
  const inProportion = Math.max(SMALL_UNZIPPED_BYTES, MOST_INFLATION * archive.size);
  const limit = Math.min(inProportion, LARGEST_UNZIPPED_BYTES);
  if (total <= limit) return entries.map(({ name, read }) => new File([blobOf(read())], name));
  throw tooLarge(
    `It unpacks to ${formatBytes(total)}, and an archive of its size may hold ${formatBytes(limit)}. Unpack it first.`,
  );
}
