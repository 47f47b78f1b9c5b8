// The two pretrained networks, which a script among the outside data downloads and writes.

import { existsSync } from "node:fs";
import path from "node:path";
import { announce, run, toolsFolder } from "./process.mjs";
import { pythonWith } from "./python.mjs";
import { sharedData } from "./shared-data.mjs";

const PACKAGES = ["numpy", "onnx", "onnxruntime", "safetensors", "huggingface_hub"];
const WRITER = sharedData("real_models.py");
const FOLDER = path.join(toolsFolder, "models");

/** The folder of a network in ONNX's test layout, if it has been written. */
export function pretrained(name) {
  const folders = process.env.TILESCOPE_MODELS?.split(path.delimiter) ?? [FOLDER];
  return folders.map((folder) => path.join(folder, name)).find(existsSync);
}

/** Writes the networks unless they are there, and gives their folder. Without the script, nothing. */
export async function writePretrained() {
  if (!existsSync(WRITER)) return undefined;
  // The script writes this file last.
  if (!existsSync(path.join(FOLDER, "index.json"))) {
    announce("Downloading ResNet-18 and MiniLM (140 MB)");
    await run(await pythonWith(PACKAGES), [WRITER, FOLDER], { stdout: process.stderr });
  }
  return FOLDER;
}
