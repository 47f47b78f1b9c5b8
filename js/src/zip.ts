// The files of a zip archive, each unpacked only when it is asked for, and then checked.
//
// fflate's own reader checks no CRC, and inflates on past the size that an entry claims.

import { gzipSync, Inflate } from "fflate";
import { toBytes } from "./arguments.js";
import { TilescopeError } from "./error.js";

export interface ZipEntry {
  name: string;
  /** Unpacked, as the archive claims. `read` gives exactly so many, or refuses. */
  bytes: number;
  read(): Uint8Array;
}

const SIGNATURE = { end: 0x06054b50, end64: 0x06064b50, entry: 0x02014b50, local: 0x04034b50 };
const LENGTH = { end: 22, locator64: 20, entry: 46, local: 30, comment: 0xffff };
const [STORED, DEFLATED] = [0, 8];
/** A 32-bit field with this value has its real one elsewhere. */
const IN_ZIP64 = 0xffffffff;
/** Deflate grows a thousandfold at most, which bounds what one such piece adds. */
const PIECE_BYTES = 2 ** 14;

export const isZip = (bytes: Uint8Array) =>
  ["PK\x03\x04", "PK\x05\x06"].includes(String.fromCharCode(...bytes.subarray(0, 4)));

const viewOf = (bytes: Uint8Array) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** Both the view and fflate throw at damage. */
function intact<T>(action: () => T): T {
  try {
    return action();
  } catch (cause) {
    if (cause instanceof TilescopeError) throw cause;
    const reason = cause instanceof RangeError ? "" : `: ${(cause as Error).message}`;
    throw new TilescopeError("invalid_file", `the archive is cut short or damaged${reason}`);
  }
}

function inflated(packed: Uint8Array, bytes: number): Uint8Array {
  const content = new Uint8Array(bytes);
  let filled = 0;
  const inflate = new Inflate((piece) => {
    if (filled + piece.length > bytes)
      throw new Error(`it inflates past the ${bytes} bytes claimed`);
    content.set(piece, filled);
    filled += piece.length;
  });
  for (let at = 0; at < packed.length; at += PIECE_BYTES) {
    inflate.push(packed.subarray(at, at + PIECE_BYTES), at + PIECE_BYTES >= packed.length);
  }
  return content.subarray(0, filled);
}

/** fflate has a CRC-32 only at the end of a gzip stream. */
const checksumOf = (bytes: Uint8Array) =>
  viewOf(gzipSync(bytes, { level: 0 }).subarray(-8)).getUint32(0, true);

/** The files of a zip archive. None is unpacked until it is read. */
export function zipEntries(bytes: ArrayBufferView | ArrayBuffer): ZipEntry[] {
  const archive = toBytes(bytes, "an archive");
  const view = viewOf(archive);
  const u16 = (at: number) => view.getUint16(at, true);
  const u32 = (at: number) => view.getUint32(at, true);
  const u64 = (at: number) => Number(view.getBigUint64(at, true));

  function directory(): number {
    const earliest = Math.max(0, archive.length - LENGTH.end - LENGTH.comment);
    let end = archive.length - LENGTH.end;
    while (end >= earliest && u32(end) !== SIGNATURE.end) end--;
    if (end < earliest) throw new Error("it has no directory");
    return u32(end + 16) === IN_ZIP64 ? u64(u64(end - LENGTH.locator64 + 8) + 48) : u32(end + 16);
  }

  function entryAt(at: number): ZipEntry {
    let extra = at + LENGTH.entry + u16(at + 28);
    const name = new TextDecoder().decode(archive.subarray(at + LENGTH.entry, extra));
    const narrow = [u32(at + 24), u32(at + 20), u32(at + 42)];
    while (narrow.includes(IN_ZIP64) && u16(extra) !== 1) extra += 4 + u16(extra + 2);
    let wide = 0;
    const [bytes = 0, packedBytes = 0, local = 0] = narrow.map((field) =>
      field === IN_ZIP64 ? u64(extra + 4 + 8 * wide++) : field,
    );
    function read(): Uint8Array {
      const [method, isEncrypted] = [u16(at + 10), u16(at + 8) & 1];
      if (isEncrypted || (method !== STORED && method !== DEFLATED)) {
        throw new TilescopeError(
          "unsupported",
          `${name} is encrypted, or packed other than by deflate`,
        );
      }
      if (u32(local) !== SIGNATURE.local) throw new Error(`${name} is missing`);
      const start = local + LENGTH.local + u16(local + 26) + u16(local + 28);
      const packed = archive.subarray(start, start + packedBytes);
      const content = method === STORED ? packed : inflated(packed, bytes);
      if (content.length === bytes && checksumOf(content) === u32(at + 16)) return content;
      throw new Error(`${name} fails its checksum`);
    }
    return { name, bytes, read: () => intact(read) };
  }

  return intact(() => {
    const entries: ZipEntry[] = [];
    let at = directory();
    for (
      ;
      u32(at) === SIGNATURE.entry;
      at += LENGTH.entry + u16(at + 28) + u16(at + 30) + u16(at + 32)
    ) {
      entries.push(entryAt(at));
    }
    if (u32(at) === SIGNATURE.end || u32(at) === SIGNATURE.end64) return entries;
    throw new Error("its directory breaks off");
  });
}
