// Python's packages and linters, in an environment of their own in .tools.

import path from "node:path";
import { announce, capture, run, ScriptError, toolsFolder } from "./process.mjs";

const VERSIONS = { ruff: "0.17.8", mypy: "2.5.0" };

const environment = path.join(toolsFolder, "python");
const python = path.join(environment, process.platform === "win32" ? "Scripts" : "bin", "python");

/** Installs packages, and gives the Python that has them. */
export async function pythonWith(packages) {
  announce(`Installing ${packages.join(", ")}`);
  const options = { stdout: process.stderr };
  try {
    await run("python3", ["-m", "venv", environment], options);
    await run(python, ["-m", "pip", "install", "--quiet", ...packages], options);
  } catch (cause) {
    const advice = "It needs Python 3.10 or later:\n  sudo apt-get install python3-venv";
    throw new ScriptError(`Could not install ${packages.join(", ")}. ${advice}`, { cause });
  }
  return python;
}

export async function runPythonTool(tool, args) {
  const found = capture(python, ["-m", tool, "--version"])?.split(/\s/)[1];
  if (found !== VERSIONS[tool]) await pythonWith([`${tool}==${VERSIONS[tool]}`]);
  await run(python, ["-m", tool, ...args]);
}
