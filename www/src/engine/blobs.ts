// Files in the worker, which can read them without waiting.

import { formatBytes } from "../lib/format";
import { badFile } from "./failure";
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

export function base64Of(blob: Blob) {
  const address = new FileReaderSync().readAsDataURL(blob);
  return blob.size === 0 ? "" : address.slice(address.indexOf(",") + 1);
}
