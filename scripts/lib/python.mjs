// Python's packages and linters, in environments of their own in .tools.

import path from "node:path";
import { announce, capture, run, ScriptError, toolsFolder } from "./process.mjs";

const VERSIONS = { ruff: "0.17.8", mypy: "2.5.0" };
const options = { stdout: process.stderr };

export const INSTALL_PYTHON = "sudo apt-get install python3-venv";

export const hasPython = () =>
  capture("python3", ["-c", "import ensurepip, sys; assert sys.version_info >= (3, 10)"]) !==
  undefined;

/** The Python of an environment, whether that exists or not. */
export const pythonOf = (environment) =>
  path.join(toolsFolder, environment, process.platform === "win32" ? "Scripts" : "bin", "python");

/** Installs packages, and gives the Python that has them. A `fresh` environment has no others. */
export async function pythonWith(packages, { environment = "python", fresh = false } = {}) {
  announce(`Installing ${packages.join(", ")}`);
  const folder = path.join(toolsFolder, environment);
  try {
    await run("python3", ["-m", "venv", ...(fresh ? ["--clear"] : []), folder], options);
    await run(pythonOf(environment), ["-m", "pip", "install", "--quiet", ...packages], options);
  } catch (cause) {
    const advice = hasPython() ? "" : ` It needs Python 3.10 or later:\n  ${INSTALL_PYTHON}`;
    throw new ScriptError(`Could not install ${packages.join(", ")}.${advice}`, { cause });
  }
  return pythonOf(environment);
}

/** Installs the `popxl` package as a user would, into a new environment. */
export const installPopxl = (...others) =>
  pythonWith(["./python", ...others], { environment: "popxl", fresh: true });

export async function runPythonTool(tool, args) {
  const python = pythonOf("python");
  const found = capture(python, ["-m", tool, "--version"])?.split(/\s/)[1];
  // mypy reads NumPy's types.
  if (found !== VERSIONS[tool]) await pythonWith([`${tool}==${VERSIONS[tool]}`, "numpy"]);
  await run(python, ["-m", tool, ...args]);
}
