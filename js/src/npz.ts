// `tilescope/npz`: NumPy's archives. It stands apart so that the main module imports no package.

import { checkOptions, expected, toBytes } from "./arguments.js";
import { isLike, type Like } from "./conform.js";
import { TilescopeError } from "./error.js";
import { checkFile, readTensor } from "./files.js";
import type { HostTensor } from "./host.js";
import { elementCount } from "./shape.js";
import { isZip, type ZipEntry, zipEntries } from "./zip.js";

export { type ZipEntry, zipEntries };

export interface ReadTensorsOptions {
  /** The inputs that the arrays are for. `arr_0`, `arr_1`, … stand for them in order. */
  like?: readonly (Like & { name: string })[];
  onNotice?: (text: string) => void;
}

/** More than the engine could take in. */
const MOST_BYTES = 2 ** 31;
/** An archive is believed up to this size, or up to a multiple of its own, if no input says more. */
const TRUSTED = { bytes: 2 ** 26, ratio: 16 };
const WIDEST_ELEMENT_BYTES = 8;

/** @internal The `.npy` files of an archive, by the names of their arrays. */
export function arraysOf(archive: Uint8Array): Map<string, ZipEntry> {
  const arrays = new Map<string, ZipEntry>();
  const entries = isZip(archive) ? zipEntries(archive) : [];
  for (const entry of entries) {
    if (!entry.name.endsWith(".npy") || entry.name.startsWith("__MACOSX/")) continue;
    const name = entry.name.slice(0, -".npy".length);
    if (arrays.has(name)) throw new TilescopeError("invalid_file", `it holds ${entry.name} twice`);
    arrays.set(name, entry);
  }
  if (arrays.size > 0) return arrays;
  // Checkpoints and spreadsheets are zip archives too, and are better named for what they are.
  if (!isZip(archive) || entries.some(({ name }) => /\.(pkl|xml)$/.test(name)))
    checkFile(archive, archive.length);
  throw new TilescopeError("invalid_file", "expected a .npz archive, found no .npy file in it");
}

/** @internal `wanted` are an archive's arrays, each with the input that it is for, if known. */
export function readArrays(
  archive: Uint8Array,
  wanted: [name: string, ZipEntry, Like | undefined][],
  onNotice?: (text: string) => void,
): [string, HostTensor][] {
  const bytesFor = ({ shape = ["?"] }: Partial<Like> = {}) =>
    WIDEST_ELEMENT_BYTES * elementCount(shape.map((size) => (typeof size === "number" ? size : 0)));
  const claimed = wanted.reduce((sum, [, { bytes }]) => sum + bytes, 0);
  const needed = wanted.reduce((sum, [, , like]) => sum + bytesFor(like), 0);
  const most = Math.min(
    MOST_BYTES,
    TRUSTED.bytes + Math.max(needed, TRUSTED.ratio * archive.length),
  );
  if (claimed > most) {
    const advice = most < MOST_BYTES ? "; if that is meant, save it with numpy.savez" : "";
    const message = `the archive unpacks to ${claimed} bytes, and this one may give ${most}${advice}`;
    throw new TilescopeError("too_large", message);
  }
  return wanted.map(([name, entry, like]) => {
    const npy = entry.read();
    try {
      return [name, readTensor(npy, { like, onNotice })];
    } catch (error) {
      if (!(error instanceof TilescopeError)) throw error;
      throw new TilescopeError(error.code, `${entry.name}: ${error.message}`, error.place);
    }
  });
}

/** Reads what `numpy.savez` or `numpy.savez_compressed` wrote, each array as `readTensor` does. */
export function readTensors(
  bytes: ArrayBufferView | ArrayBuffer,
  options: ReadTensorsOptions = {},
): Record<string, HostTensor> {
  checkOptions(options, "readTensors", ["like", "onNotice"]);
  const { like: inputs = [], onNotice } = options;
  if (!Array.isArray(inputs) || !inputs.every(isLike))
    throw expected("invalid_option", "like", "an array of inputs", inputs);
  const archive = toBytes(bytes, "an archive");
  const arrays = arraysOf(archive);
  const wanted = [...arrays].map(([key, entry]): [string, ZipEntry, Like | undefined] => {
    const like =
      inputs.find(({ name }) => name === key) ??
      inputs.find(({ name }, position) => key === `arr_${position}` && !arrays.has(name));
    return [like?.name ?? key, entry, like];
  });
  return Object.fromEntries(readArrays(archive, wanted, onNotice));
}
