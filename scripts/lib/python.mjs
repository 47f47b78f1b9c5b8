// Runs Python's linters, from an environment of their own in .tools.

import path from "node:path";
import { announce, capture, run, ScriptError, toolsFolder } from "./process.mjs";

const VERSIONS = { ruff: "0.17.8", mypy: "2.5.0" };

const environment = path.join(toolsFolder, "python");
const python = path.join(environment, process.platform === "win32" ? "Scripts" : "bin", "python");

async function install(tool) {
  announce(`Installing ${tool}`);
  try {
    await run("python3", ["-m", "venv", environment]);
    await run(python, ["-m", "pip", "install", "--quiet", `${tool}==${VERSIONS[tool]}`]);
  } catch (cause) {
    const advice = "It needs Python 3.10 or later:\n  sudo apt-get install python3-venv";
    throw new ScriptError(`Could not install ${tool}. ${advice}`, { cause });
  }
}

export async function runPythonTool(tool, args) {
  const found = capture(python, ["-m", tool, "--version"])?.split(/\s/)[1];
  if (found !== VERSIONS[tool]) await install(tool);
  await run(python, ["-m", tool, ...args]);
}
