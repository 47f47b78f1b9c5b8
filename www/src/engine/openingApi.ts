// The worker's methods for files that the user opens.

import { describeModel, type SessionOptions, writeNpy } from "tilescope";
import { readTensors } from "tilescope/npz";
import type { OpenOptions } from "../document/imported";
import { unzip } from "./archives";
import { base64Of, blobOf, bytesIn, checkedBytesIn } from "./blobs";
import { badFile } from "./failure";
import { loadOptionsOf, openFile } from "./files";
import { decodeText } from "./json";
import {
  checkSize,
  LARGEST_PROFILE_BYTES,
  LARGEST_SCRIPT_BYTES,
  LARGEST_SCRIPT_FILES_BYTES,
} from "./limits";

export const openingApi = {
  unzip,

  /** The arrays of a .npz archive, each as a .npy file. */
  readArrays: (archive: Blob) =>
    Object.entries(readTensors(bytesIn(archive))).map(
      ([name, tensor]) => new File([blobOf(writeNpy(tensor))], `${name}.npy`),
    ),

  describe: (model: Blob) => describeModel(checkedBytesIn(model)),

  open: (model: Blob, options: OpenOptions, machine?: SessionOptions) =>
    openFile(checkedBytesIn(model), loadOptionsOf(options), machine),

  /** What a JSON file declares itself to be, if not a graph. It need not be sound. */
  extraFormatOf(file: Blob) {
    if (file.size > LARGEST_PROFILE_BYTES) return undefined;
    const text = decodeText(bytesIn(file), { fatal: false });
    const declares = (format: string) =>
      new RegExp(`"format"\\s*:\\s*"tilescope-${format}"`).test(text);
    // A graph file may have a target file within it.
    return declares("graph") ? undefined : (["profile", "target"] as const).find(declares);
  },

  /** A script and the files that came with it, as the document holds them. */
  readScript(file: Blob, others: File[]) {
    checkSize("A script", file.size, LARGEST_SCRIPT_BYTES);
    const total = others.reduce((bytes, { size }) => bytes + size, 0);
    checkSize("The data that comes with a script", total, LARGEST_SCRIPT_FILES_BYTES);
    const script = decodeText(bytesIn(file)).replace(/\r\n?/g, "\n");
    if (script.trim() === "") throw badFile("The file is empty.");
    if (script.includes("\0")) throw badFile("It is not text.");
    const files = others.map((other) => [other.name, base64Of(other)] as const);
    return { script, scriptFiles: files.length > 0 ? Object.fromEntries(files) : undefined };
  },
};
