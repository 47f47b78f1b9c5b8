// What the page takes in. docs/playground.md states each of these.

import { formatBytes } from "../lib/format";
import { tooLarge } from "./failure";

/** The largest allocation in WebAssembly, and the largest ONNX file. */
export const LARGEST_FILE_BYTES = 2 ** 31;
/** Far more than the profile of the largest chip takes. */
export const LARGEST_PROFILE_BYTES = 2 ** 24;
export const LARGEST_TARGET_BYTES = 2 ** 16;
export const LARGEST_SCRIPT_BYTES = 2 ** 21;
/** In all. The document holds them as base64. */
export const LARGEST_SCRIPT_FILES_BYTES = 2 ** 27;

export const LARGEST_UNZIPPED_BYTES = 2 ** 30;
/** Beyond `SMALL_UNZIPPED_BYTES`, an archive may hold only this many times its own size. */
export const MOST_INFLATION = 100;
export const SMALL_UNZIPPED_BYTES = 2 ** 26;
export const MOST_ZIPPED_FILES = 10_000;

/** Browsers take more, but mail and chat programs seldom do. */
export const LONGEST_WRITTEN_LINK = 32_000;
export const LONGEST_READ_LINK = 1_000_000;
export const LARGEST_LINK_CONTENT_BYTES = 2 ** 22;

/** Of JSON's lists and objects. Copying a value to another thread takes stack for each level. */
export const DEEPEST_NESTING = 100;

/** A weight's values are written into the graph file, which must stay a workable size. */
export const MOST_GENERATED_ELEMENTS = 2 ** 22;
/** Of all weights together. */
export const MOST_GENERATED_BYTES = 2 ** 28;

export function checkSize(what: string, bytes: number, limit: number) {
  if (bytes <= limit) return;
  const [allowed, found] = [formatBytes(limit), formatBytes(bytes)];
  throw tooLarge(
    `${what} may have ${allowed}, and this has ${found === allowed ? "more" : found}.`,
  );
}
