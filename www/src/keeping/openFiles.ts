// Sends files that were chosen or dropped to whatever reads their kind.

import { pinProfile } from "../compare/pinning";
import { EMPTY_DOCUMENT } from "../document/types";
import { isWeightFileName, missingWeightFiles, withWeightFiles } from "../document/weights";
import { engine } from "../engine/client";
import { bytesOf, toBase64 } from "../lib/bytes";
import { formatBytes } from "../lib/format";
import { showAlert, useAlert } from "../state/alerts";
import { addressee, loadInputFile, withInputFiles } from "../state/dataFiles";
import { currentGraph, edit } from "../state/document";
import { openTarget } from "../state/machine";
import {
  baseName,
  openModel,
  reportUnopened,
  showDocument,
  stem,
  whileOpening,
} from "../state/opening";
import { setView } from "../state/view";

const SCRIPT = /\.m?js$/i;
const MODEL = /\.(onnx|json)$/i;
/** A model may end in .pb too, so only the names that ONNX's test folders use count as data. */
const DATA = /\.(npy|csv|tsv)$|^input_\d+\.pb$/i;
/** What else those folders hold. */
const EXPECTED = /^output_\d+\.pb$/i;
const LARGEST_SCRIPT_BYTES = 2 ** 21;
/** Far more than the profile of the largest chip takes. */
const LARGEST_PROFILE_BYTES = 2 ** 24;

/** JSON files that add to a graph, by the format that they declare. */
type Extras = Map<File, "profile" | "target">;

async function extrasAmong(files: File[]): Promise<Extras> {
  const extras: Extras = new Map();
  for (const file of files) {
    if (!/\.json$/i.test(file.name) || file.size > LARGEST_PROFILE_BYTES) continue;
    const text = await file.text();
    const declares = (format: string) =>
      new RegExp(`"format"\\s*:\\s*"tilescope-${format}"`).test(text);
    // A graph file may have a target file within it.
    if (declares("profile")) extras.set(file, "profile");
    else if (declares("target") && !declares("graph")) extras.set(file, "target");
  }
  return extras;
}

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

/** The shapes of the data that is addressed to a model's inputs. */
async function shapesIn(files: File[], inputs: { name: string }[]) {
  const shapes = new Map<string, number[]>();
  for (const file of files) {
    const input = addressee(file.name, inputs);
    const data = input && (await engine("readData", file).catch(() => undefined));
    if (data?.dtype && input) shapes.set(input.name, data.shape);
  }
  return shapes;
}

/** Gives a graph that came without its weights their file. */
async function attachWeights(file: File) {
  const [name, contents] = await engine("readWeights", file);
  if (!missingWeightFiles(currentGraph()).includes(name)) {
    throw new Error("These are not weights that this graph lacks. Open it with its graph file.");
  }
  showAlert(undefined);
  edit((graph) => withWeightFiles(graph, { ...graph.ui.weights, [name]: contents }));
}

/** Files that add to the graph on show. It stops at one that leaves a message, which the next would clear. */
async function addFiles(files: File[], extras: Extras) {
  for (const file of files) {
    const { alert } = useAlert.getState();
    try {
      if (extras.get(file) === "profile") await pinProfile(file.name, await bytesOf(file));
      else if (extras.has(file)) await openTarget(file);
      else if (DATA.test(file.name)) await loadInputFile(file);
      else if (isWeightFileName(file.name)) await attachWeights(file);
    } catch (error) {
      reportUnopened(file.name, error);
    }
    if (![alert, undefined].includes(useAlert.getState().alert)) return;
  }
}

function openWithCompanions(model: File, others: File[], extras: Extras) {
  let unused = others;
  return openModel({
    name: model.name,
    contents: model,
    companion(path) {
      const file = others.find(({ name }) => name === baseName(path));
      unused = unused.filter((other) => other !== file);
      return file;
    },
    suggest: (inputs) =>
      shapesIn(
        others.filter(({ name }) => DATA.test(name)),
        inputs,
      ),
    async complete(read) {
      const completed = await withInputFiles(read, unused);
      unused = completed.others;
      return completed.graph;
    },
    onShown: () => void addFiles(unused, extras),
  });
}

/** A .npz file stands for its arrays, whose names may hold slashes. A .zip loses its folders. */
async function unpacked(file: File, isAlone: boolean): Promise<File[]> {
  const isZip = isAlone && /\.zip$/i.test(file.name);
  if (!isZip && !/\.npz$/i.test(file.name)) return [file];
  const files = await whileOpening(file.name, () => engine("unzip", file));
  if (files.length === 0) throw new Error("The archive is empty.");
  if (!isZip) return files;
  const flat = files.map((one) => new File([one], baseName(one.name)));
  return (await Promise.all(flat.map((one) => unpacked(one, false)))).flat();
}

export async function openFiles(chosen: File[]): Promise<void> {
  let reading = chosen[0];
  if (!reading) return;
  try {
    const files: File[] = [];
    for (reading of chosen) files.push(...(await unpacked(reading, chosen.length === 1)));
    const without = (file: File) => files.filter((other) => other !== file);
    const script = files.find(({ name }) => SCRIPT.test(name));
    if (script) {
      reading = script;
      return await openScript(script, without(script));
    }
    const extras = await extrasAmong(files);
    const models = files
      .filter((file) => !extras.has(file))
      .filter(
        ({ name }) =>
          !DATA.test(name) && !isWeightFileName(name) && !(EXPECTED.test(name) && files.length > 1),
      );
    const model = models.find(({ name }) => MODEL.test(name)) ?? models[0];
    await (model ? openWithCompanions(model, without(model), extras) : addFiles(files, extras));
  } catch (error) {
    reportUnopened(reading.name, error);
  }
}
