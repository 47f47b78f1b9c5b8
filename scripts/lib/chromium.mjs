// Finds the browser for the browser tests. The variables CHROMIUM and CHROMEDRIVER take precedence.

import { findProgram, ScriptError } from "./process.mjs";

export const INSTALL_CHROMIUM =
  process.platform === "darwin"
    ? "brew install --cask google-chrome chromedriver"
    : "sudo apt-get install chromium chromium-driver";

function find(variable, names) {
  const chosen = process.env[variable];
  if (!chosen) return findProgram(...names);
  const program = findProgram(chosen);
  if (!program) throw new ScriptError(`${variable} is set to ${chosen}, which is not a program.`);
  return program;
}

/** The full path of Chromium or Chrome, or undefined. */
export function findChromium() {
  return find("CHROMIUM", [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
  ]);
}

/** The full path of ChromeDriver, or undefined. */
export const findChromedriver = () => find("CHROMEDRIVER", ["chromedriver"]);
