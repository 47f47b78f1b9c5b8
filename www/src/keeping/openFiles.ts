// Sends files that were chosen or dropped to whatever reads their kind.

import { pinProfile } from "../compare/pinning";
import { EMPTY_DOCUMENT } from "../document/types";
import { engine } from "../engine/client";
import { bytesOf, toBase64 } from "../lib/bytes";
import { formatBytes } from "../lib/format";
import { useAlert } from "../state/alerts";
import { loadInputFile } from "../state/dataFiles";
import { baseName, openModel, reportUnopened, showDocument, stem } from "../state/opening";
import { setView, useView } from "../state/view";

const SCRIPT = /\.m?js$/i;
const MODEL = /\.(onnx|json)$/i;
/** A model may end in .pb too, so only the names that ONNX's test folders use count as data. */
const DATA = /\.(npy|csv|tsv)$|^input_\d+\.pb$/i;
const LARGEST_SCRIPT_BYTES = 2 ** 21;
/** Far more than the profile of the largest chip takes. */
const LARGEST_PROFILE_BYTES = 2 ** 24;

const isProfile = async (file: File) =>
  /\.json$/i.test(file.name) &&
  file.size <= LARGEST_PROFILE_BYTES &&
  /"format"\s*:\s*"tilescope-profile"/.test(await file.text());

/** The script is only shown. The other files are there for it to read. */
async function openScript(file: File, others: File[]) {
  if (file.size > LARGEST_SCRIPT_BYTES) {
    const limit = formatBytes(LARGEST_SCRIPT_BYTES);
    throw new Error(`A script may have ${limit}, and this has ${formatBytes(file.size)}.`);
  }
  const script = (await file.text()).replace(/\r\n?/g, "\n");
  if (script.trim() === "") throw new Error("The file is empty.");
  if (script.includes("\0")) throw new Error("It is not UTF-8 text.");
  const files = await Promise.all(
    others.map(async (other) => [other.name, toBase64(await bytesOf(other))]),
  );
  const scriptFiles = files.length > 0 ? Object.fromEntries(files) : undefined;
  showDocument({ ...EMPTY_DOCUMENT, ui: { title: stem(file.name), script, scriptFiles } });
  setView({ editor: "script", pane: "graph" });
}

/** Resolves to the files that the model had no use for, or to none if it is not on show. */
async function openWithCompanions(model: File, others: File[]): Promise<File[]> {
  const unused = new Set(others);
  const companion = async (path: string) => {
    const file = others.find(({ name }) => name === baseName(path));
    if (file) unused.delete(file);
    return file && bytesOf(file);
  };
  const { opened } = useView.getState();
  await openModel({ name: model.name, bytes: await bytesOf(model), companion });
  return useView.getState().opened === opened ? [] : [...unused];
}

export async function openFiles(files: File[]): Promise<void> {
  let reading = files[0];
  if (!reading) return;
  try {
    if (files.length === 1 && /\.zip$/i.test(reading.name)) {
      const unpacked = await engine("unzip", await bytesOf(reading));
      if (unpacked.length === 0) throw new Error("The archive is empty.");
      return await openFiles(unpacked);
    }
    const without = (file: File) => files.filter((other) => other !== file);
    const script = files.find(({ name }) => SCRIPT.test(name));
    if (script) {
      reading = script;
      return await openScript(script, without(script));
    }
    const areProfiles = await Promise.all(files.map(isProfile));
    const profile = files.find((_, at) => areProfiles[at]);
    const models = files.filter(({ name }, at) => !areProfiles[at] && !DATA.test(name));
    const model = models.find(({ name }) => MODEL.test(name)) ?? models[0];
    reading = model ?? reading;
    const rest = model ? await openWithCompanions(model, without(model)) : files;
    for (const file of rest) {
      reading = file;
      const { alert } = useAlert.getState();
      if (file === profile) await pinProfile(file.name, await bytesOf(file));
      else if (DATA.test(file.name)) await loadInputFile(file);
      // The next file would clear what went wrong with this one.
      if (![alert, undefined].includes(useAlert.getState().alert)) return;
    }
  } catch (error) {
    reportUnopened(reading.name, error);
  }
}
