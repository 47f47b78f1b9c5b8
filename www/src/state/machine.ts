// The machine that the document runs on, as a whole target.

import type { SessionOptions, Target } from "tilescope";
import { setOptions } from "../document/edits";
import { ipusOf } from "../document/placement";
import type { GraphDocument } from "../document/types";
import { engine } from "../engine/client";
import { showAlert } from "./alerts";
import { edit, useDocument } from "./document";
import { useResults } from "./results";

export const DEFAULT_TARGET = "mk2";

/** The built-in that gives a target of this name the fields that it leaves out. */
export function baseOf(name: string | undefined): Target {
  const { targets } = useResults.getState();
  const named = (wanted?: string) => targets.find((target) => target.name === wanted);
  return (named(name) ?? named(DEFAULT_TARGET)) as Target;
}

function inFull(target: SessionOptions["target"] = DEFAULT_TARGET): Target {
  const given = typeof target === "string" ? { name: target } : target;
  return { ...baseOf(given.name), name: "custom", ...given };
}

/** The document's target, with the number of tiles that a whole chip has. */
export function useTarget() {
  // The built-in targets come with the engine, after the first drawing.
  useResults(({ targets }) => targets);
  return inFull(useDocument(({ graph }) => graph.session?.target));
}

/** Every field, with the tiles and IPUs that the top bar shows. */
export function machineOf(graph: GraphDocument): Target {
  const whole = inFull(graph.session?.target);
  return { ...whole, tiles: graph.session?.tiles ?? whole.tiles, ipus: ipusOf(graph) };
}

/** Only what differs from its base, so that links stay short and the rest follows the built-in. */
function inBrief(target: Target): SessionOptions["target"] {
  const base = baseOf(target.name);
  const fields = Object.entries(target).filter(
    ([key, value]) => base[key as keyof Target] !== value,
  );
  if (fields.length === 0) return target.name as SessionOptions["target"];
  return { name: target.name, ...Object.fromEntries(fields) };
}

/** One undo step. The target's own tiles and IPUs take the place of the top bar's. */
export const applyTarget = (target: Target) =>
  edit((graph) =>
    setOptions(graph, { target: inBrief(target), tiles: undefined, ipus: undefined }),
  );

export async function openTarget(file: File) {
  const target = await engine("readTarget", file);
  showAlert(undefined);
  applyTarget(target);
}
