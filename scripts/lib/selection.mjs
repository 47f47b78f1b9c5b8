// Lets a script's arguments choose among its named parts.

import { ScriptError } from "./process.mjs";

/** The names given on the command line, or all of them when none is. */
export function selectedNames(parts) {
  const known = Object.keys(parts);
  const given = process.argv.slice(2);
  const unknown = given.find((name) => !known.includes(name));
  if (unknown) throw new ScriptError(`"${unknown}" is not one of: ${known.join(", ")}.`);
  return given.length > 0 ? known.filter((name) => given.includes(name)) : known;
}
