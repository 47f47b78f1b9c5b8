// NumPy's .npz archives, as numpy.savez and numpy.savez_compressed write them.

import { gzipSync } from "node:zlib";
import { type Unzipped, unzipSync } from "fflate";
import { CliError } from "./failure.js";

/** More than the engine could take in. */
const LARGEST_UNPACKED_BYTES = 2 ** 31;
/** An entry of a zip file's directory: its signature, and the offsets of three fields. */
const ENTRY = { signature: "PK\x01\x02", checksum: 16, nameLength: 28, name: 46 };

export const isArchive = (bytes: Uint8Array) =>
  ["PK\x03\x04", "PK\x05\x06"].includes(String.fromCharCode(...bytes.subarray(0, 4)));

/** fflate does not check a file against its CRC-32, so damaged values would pass for good ones. */
function isIntact(archive: Buffer, name: string, content: Uint8Array): boolean {
  // Node 20 has a CRC-32 only at the end of a gzip stream.
  const checksum = gzipSync(content, { level: 0 }).subarray(-8).readUInt32LE();
  for (let at = archive.length; at > 0; ) {
    at = archive.lastIndexOf(ENTRY.signature, at - 1, "latin1");
    if (at < 0 || at + ENTRY.name > archive.length) continue;
    const start = at + ENTRY.name;
    const listed = archive.toString(
      "utf8",
      start,
      start + archive.readUInt16LE(at + ENTRY.nameLength),
    );
    if (listed === name) return archive.readUInt32LE(at + ENTRY.checksum) === checksum;
  }
  return false;
}

/** The .npy files in an archive, by the names of their arrays. */
export function readArchive(file: string, bytes: Uint8Array): Map<string, Uint8Array> {
  const refusal = (reason: string) => new CliError("invalid_file", `${file} ${reason}`);
  const seen = new Set<string>();
  let unpacked = 0;
  let members: Unzipped;
  try {
    members = unzipSync(bytes, {
      filter: ({ name, originalSize }) => {
        if (!name.endsWith(".npy")) return false;
        if (seen.has(name)) throw refusal(`holds ${name} twice`);
        seen.add(name);
        unpacked += originalSize;
        if (unpacked > LARGEST_UNPACKED_BYTES) throw refusal("unpacks to more than 2 GiB");
        return true;
      },
    });
  } catch (error) {
    if (error instanceof CliError) throw error;
    throw refusal(`is cut short or damaged: ${(error as Error).message}`);
  }
  if (seen.size === 0) throw refusal("is a zip archive with no .npy file in it");
  const archive = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const arrays = new Map<string, Uint8Array>();
  for (const [name, content] of Object.entries(members)) {
    if (!isIntact(archive, name, content)) throw refusal(`is damaged: ${name} fails its checksum`);
    arrays.set(name.slice(0, -".npy".length), content);
  }
  return arrays;
}
