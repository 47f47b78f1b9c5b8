// The worker's methods for targets of the user's own.

import { Ir, Session, type Target, targetSchema } from "tilescope";
import type { Unit } from "../lib/amounts";
import { isRecord } from "../lib/collections";
import { bytesIn } from "./blobs";
import { badFile } from "./failure";
import { parseJson } from "./json";
import { checkSize, LARGEST_TARGET_BYTES } from "./limits";

/** One field of a target file. It has `choices`, or a `range`, or else it is text. */
export interface TargetField {
  key: keyof Target;
  title: string;
  help: string;
  group: string;
  unit: Unit;
  choices?: readonly string[];
  range?: [least: number, most: number];
}

function unitOf(key: string): Unit {
  if (key.endsWith("PerSecond")) return "B/s";
  if (key.endsWith("Hz")) return "Hz";
  return /bytes(PerTile)?$/i.test(key) ? "B" : "";
}

export const targetFields = (): TargetField[] =>
  Object.entries(targetSchema.properties).flatMap(([key, field]) => {
    if (!("x-group" in field)) return [];
    const unit = unitOf(key);
    return {
      key: key as keyof Target,
      // A value is shown with its unit, so its title can do without.
      title: unit ? field.title.replace(/,.*/, unit === "B/s" ? " bandwidth" : "") : field.title,
      help: field.description,
      group: field["x-group"],
      unit,
      choices: "enum" in field ? field.enum : undefined,
      range: "minimum" in field ? [field.minimum, field.maximum] : undefined,
    };
  });

/** Fills in the fields that are left out, by compiling nothing. Throws at a fault. */
function wholeTarget(target: Partial<Target>): Target {
  const session = new Session(new Ir(), { target });
  const whole = session.profile().target;
  session.dispose();
  return whole;
}

export const machineApi = {
  wholeTarget,

  readTarget(file: Blob): Target {
    checkSize("A target file", file.size, LARGEST_TARGET_BYTES);
    const target = parseJson(bytesIn(file));
    if (!isRecord(target)) throw badFile("A target file is a JSON object.");
    return wholeTarget(target);
  },
};
