// Zip archives: a graph with its weights, or a script with its files. fflate's own reader trusts
// the sizes that an archive claims, and does not check the checksums.

import { Inflate, strFromU8, ZipPassThrough, zipSync } from "fflate";
import { formatBytes, formatCount } from "../lib/format";
import { blobOf, bytesIn } from "./blobs";
import { badFile, EngineFailure, tooLarge } from "./failure";
import { inflateAtMost } from "./inflate";
import {
  LARGEST_UNZIPPED_BYTES,
  MOST_INFLATION,
  MOST_ZIPPED_FILES,
  SMALL_UNZIPPED_BYTES,
} from "./limits";

/** Weights hardly compress, so nothing is. */
export const archiveOf = (files: Record<string, Uint8Array>) =>
  blobOf(zipSync(files, { level: 0 }));

/** The offsets of fields in a zip file's records: its last, a directory's entry, and a file's header. */
const END = { signature: 0x06054b50, count: 10, directory: 16, length: 22 };
const ENTRY = {
  flags: 8,
  method: 10,
  crc: 16,
  packed: 20,
  size: 24,
  lengths: 28,
  header: 42,
  name: 46,
};
const HEADER = { lengths: 26, name: 30 };
const LONGEST_COMMENT = 0xffff;
const [STORED, DEFLATED] = [0, 8];

/** Throws a RangeError if a record lies beyond the bytes. */
function entriesOf(bytes: Uint8Array) {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const short = (at: number) => view.getUint16(at, true);
  const long = (at: number) => view.getUint32(at, true);
  let end = bytes.length - END.length;
  while (long(end) !== END.signature) {
    if (--end < bytes.length - END.length - LONGEST_COMMENT) throw new RangeError();
  }
  const count = short(end + END.count);
  if (count > MOST_ZIPPED_FILES) {
    throw tooLarge(`An archive may hold ${formatCount(MOST_ZIPPED_FILES)} files.`);
  }
  let next = long(end + END.directory);
  return Array.from({ length: count }, () => {
    const [at, header] = [next, long(next + ENTRY.header)];
    const nameEnd = at + ENTRY.name + short(at + ENTRY.lengths);
    next = nameEnd + short(at + ENTRY.lengths + 2) + short(at + ENTRY.lengths + 4);
    const start =
      header + HEADER.name + short(header + HEADER.lengths) + short(header + HEADER.lengths + 2);
    return {
      path: strFromU8(bytes.subarray(at + ENTRY.name, nameEnd)),
      isEncrypted: (short(at + ENTRY.flags) & 1) === 1,
      method: short(at + ENTRY.method),
      crc: long(at + ENTRY.crc),
      size: long(at + ENTRY.size),
      packed: bytes.subarray(start, start + long(at + ENTRY.packed)),
    };
  });
}

/** fflate offers its CRC-32 only as part of writing an archive. */
function crcOf(bytes: Uint8Array) {
  const writer = new ZipPassThrough("");
  writer.ondata = () => {};
  writer.push(bytes, true);
  return writer.crc >>> 0;
}

function unpack({ path, isEncrypted, method, crc, size, packed }: ReturnType<typeof entriesOf>[0]) {
  if (isEncrypted || (method !== STORED && method !== DEFLATED)) {
    throw badFile(
      `${path} has a password, or is not packed with deflate. Unpack the archive first.`,
    );
  }
  const content = method === STORED ? packed : inflateAtMost(packed, size, new Inflate());
  if (content?.length === size && crcOf(content) === crc) return new File([blobOf(content)], path);
  throw badFile(`The archive is damaged: ${path} fails its checksum.`);
}

/** The files of an archive, each named by its path in it. Hidden ones are left out. */
export function unzip(archive: Blob): File[] {
  try {
    const entries = entriesOf(bytesIn(archive)).filter(
      ({ path }) => !/\/$|(^|\/)\.[^/]/.test(path),
    );
    const total = entries.reduce((bytes, { size }) => bytes + size, 0);
    const inProportion = Math.max(SMALL_UNZIPPED_BYTES, MOST_INFLATION * archive.size);
    const limit = Math.min(inProportion, LARGEST_UNZIPPED_BYTES);
    if (total <= limit) return entries.map(unpack);
    throw tooLarge(
      `It unpacks to ${formatBytes(total)}, and an archive of its size may hold ${formatBytes(limit)}. Unpack it first.`,
    );
  } catch (error) {
    throw error instanceof EngineFailure ? error : badFile("The archive is cut short or damaged.");
  }
}
