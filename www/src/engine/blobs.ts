// Files in the worker, which can read them without waiting.

import { checkFile } from "tilescope";
import { formatBytes } from "../lib/format";
import { badFile } from "./failure";
import { HEAD_BYTES } from "./json";
import { checkSize, LARGEST_FILE_BYTES } from "./limits";

declare const FileReaderSync: new () => {
  readAsArrayBuffer(blob: Blob): ArrayBuffer;
  readAsDataURL(blob: Blob): string;
};

export const blobOf = (bytes: Uint8Array) => new Blob([bytes as Uint8Array<ArrayBuffer>]);

export function bytesIn(blob: Blob) {
  checkSize("A file", blob.size, LARGEST_FILE_BYTES);
  try {
    return new Uint8Array(new FileReaderSync().readAsArrayBuffer(blob));
  } catch {
    throw badFile(
      `The browser could not read a file of ${formatBytes(blob.size)}. It may have been moved or changed, or be too large.`,
    );
  }
}

/** A model or a tensor. A foreign file, or too large a one, is refused before it is read. */
export function checkedBytesIn(blob: Blob) {
  checkFile(bytesIn(blob.slice(0, HEAD_BYTES)), blob.size);
  return bytesIn(blob);
}

export function base64Of(blob: Blob) {
  const address = new FileReaderSync().readAsDataURL(blob);
  return blob.size === 0 ? "" : address.slice(address.indexOf(",") + 1);
}
