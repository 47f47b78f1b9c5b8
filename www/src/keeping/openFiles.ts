// Sends files that were chosen or dropped to whatever reads their kind.

import { pinProfile } from "../compare/pinning";
import { EMPTY_DOCUMENT } from "../document/types";
import { isWeightFileName, missingWeightFiles, withWeightFiles } from "../document/weights";
import { engine } from "../engine/client";
import { isCancellation } from "../engine/failure";
import { baseName, isSameName, stem } from "../lib/paths";
import { type Alert, showAlert, showJoined, useAlert } from "../state/alerts";
import { addressee, loadInputFile, withInputFiles } from "../state/dataFiles";
import { currentGraph, edit } from "../state/document";
import { openTarget } from "../state/machine";
import { openModel, reportUnopened, showDocument, whileOpening } from "../state/opening";
import { setView } from "../state/view";

const SCRIPT = /\.m?js$/i;
const MODEL = /\.(onnx|json)$/i;
/** A model may end in .pb too, so only the names that ONNX's test folders use count as data. */
const DATA = /\.(npy|csv|tsv)$|^input_\d+\.pb$/i;
/** What else those folders hold. */
const EXPECTED = /^output_\d+\.pb$/i;

/** JSON files that add to a graph, by the format that they declare. */
type Extras = Map<File, "profile" | "target">;

async function extrasAmong(files: File[]): Promise<Extras> {
  const extras: Extras = new Map();
  for (const file of files.filter(({ name }) => /\.json$/i.test(name))) {
    const format = await engine("extraFormatOf", file);
    if (format) extras.set(file, format);
  }
  return extras;
}

/** The script is only shown. The other files are there for it to read. */
async function openScript(file: File, others: File[]) {
  const parts = await engine("readScript", file, others);
  showDocument({ ...EMPTY_DOCUMENT, ui: { title: stem(file.name), ...parts } });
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

/** Files that add to the graph on show. Each one's message would replace the last, so they are joined. */
async function addFiles(files: File[], extras: Extras) {
  const messages: Alert[] = [];
  for (const file of files) {
    const before = useAlert.getState().alert;
    try {
      if (extras.get(file) === "profile") await pinProfile(file);
      else if (extras.has(file)) await openTarget(file);
      else if (DATA.test(file.name)) await loadInputFile(file);
      else if (isWeightFileName(file.name)) await attachWeights(file);
    } catch (error) {
      if (isCancellation(error)) return;
      reportUnopened(file.name, error);
    }
    const { alert } = useAlert.getState();
    if (alert && alert !== before) messages.push(alert);
  }
  showJoined(messages);
}

function openWithCompanions(model: File, others: File[], extras: Extras) {
  let unused = others;
  return openModel({
    name: model.name,
    contents: model,
    companion(path) {
      const file = others.find(({ name }) => isSameName(name, baseName(path)));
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
  const files = await whileOpening(file.name, () => engine(isZip ? "unzip" : "readArrays", file));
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
