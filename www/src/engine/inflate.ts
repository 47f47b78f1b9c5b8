import { Unzlib } from "fflate";

/** Deflate expands no more than this. */
const MOST_EXPANSION = 1032;
/** A piece of this size overshoots by about 4 MiB at most. */
const PIECE_BYTES = 4096;

/** Stops, with undefined, as soon as the stream gives more than `limit` bytes. Throws if it is damaged. */
export function inflateAtMost(packed: Uint8Array, limit: number) {
  const stream = new Unzlib();
  const content = new Uint8Array(Math.min(limit, MOST_EXPANSION * packed.length));
  let size = 0;
  stream.ondata = (piece) => {
    if (size + piece.length <= limit) content.set(piece, size);
    size += piece.length;
  };
  for (let at = 0; at < packed.length && size <= limit; at += PIECE_BYTES) {
    stream.push(packed.subarray(at, at + PIECE_BYTES), at + PIECE_BYTES >= packed.length);
  }
  return size <= limit ? content.subarray(0, size) : undefined;
}
