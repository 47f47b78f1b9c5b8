// The worker's methods for targets of the user's own.

import { Ir, Session, type Target, targetSchema } from "tilescope";
import type { Unit } from "../lib/amounts";
import { isRecord } from "../lib/collections";
import { badFile } from "./outside";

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

const LARGEST_TARGET_BYTES = 2 ** 16;

export const machineApi = {
  wholeTarget,

  async readTarget(file: Blob): Promise<Target> {
    if (file.size > LARGEST_TARGET_BYTES) throw badFile("It is too large to be a target file.");
    const text = await file.text();
    let target: unknown;
    try {
      target = JSON.parse(text);
    } catch (error) {
      throw badFile(`It is not JSON: ${(error as Error).message}`);
    }
    if (!isRecord(target)) throw badFile("A target file is a JSON object.");
    return wholeTarget(target);
  },
};
