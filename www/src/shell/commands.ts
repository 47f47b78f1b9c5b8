// What the command list offers, and how it is searched.

import { pin, unpin } from "../compare/pinning";
import { setOptions } from "../document/edits";
import { EXAMPLES } from "../document/examples";
import { setFloat16 } from "../document/float16";
import { namesOf } from "../document/queries";
import { KEEPING_COMMANDS } from "../keeping/commands";
import { tileCount, tileLabel } from "../lib/machine";
import { currentGraph, currentWholeGraph, edit, history } from "../state/document";
import { showFullestTile, showLargestExchange } from "../state/evidence";
import { run } from "../state/loop";
import { openExample } from "../state/opening";
import { usePinned } from "../state/pinned";
import { useResults } from "../state/results";
import { saveFile } from "../state/saveFile";
import {
  EDITORS,
  type EditorName,
  openReport,
  REPORTS,
  type ReportName,
  select,
  selectStep,
  selectTile,
  setView,
} from "../state/view";
import { MOD, showDialog } from "./dialogs";
import { chooseFiles, newGraph } from "./FileControls";

interface Command {
  label: string;
  /** Its key, or else what sort of thing it is. */
  note?: string;
  perform: () => unknown;
}

const MOST_MATCHES = 40;

const actions = (): Command[] => [
  { label: "Run", note: `${MOD} Enter`, perform: run },
  { label: "Pin this run as A", perform: pin },
  ...(usePinned.getState().pinned ? [{ label: "Unpin A", perform: unpin }] : []),
  { label: "Go to the fullest tile", perform: showFullestTile },
  { label: "Go to the largest exchange", perform: showLargestExchange },
  {
    label: "Use the whole chip",
    perform: () => edit((graph) => setOptions(graph, { tiles: undefined })),
  },
  {
    label: currentGraph().ui.float16 ? "Go back to float32" : "Convert to float16",
    perform: () => edit((graph) => setFloat16(graph, !graph.ui.float16)),
  },
  { label: "Edit the machine", perform: () => showDialog("machine") },
  ...(currentGraph().session?.plans
    ? [
        {
          label: "Unpin all plans",
          perform: () => edit((graph) => setOptions(graph, { plans: undefined })),
        },
      ]
    : []),
  { label: "Undo", note: `${MOD} Z`, perform: () => history.undo() },
  { label: "Redo", note: `${MOD} Shift Z`, perform: () => history.redo() },
  { label: "New graph", perform: newGraph },
  { label: "Open a file", note: `${MOD} O`, perform: chooseFiles },
  { label: "Save the graph", note: `${MOD} S`, perform: saveFile },
  ...KEEPING_COMMANDS,
  { label: "List the keys", note: "?", perform: () => showDialog("help") },
];

const places = (): Command[] => [
  ...Object.entries(REPORTS).map(([report, label]) => ({
    label,
    note: "report",
    perform: () => openReport(report as ReportName),
  })),
  ...Object.entries(EDITORS).map(([editor, label]) => ({
    label,
    note: "editor",
    perform: () => setView({ editor: editor as EditorName, pane: "graph" }),
  })),
  ...Object.values(EXAMPLES)
    .flat()
    .map((example) => ({
      label: example.title,
      note: "example",
      perform: () => openExample(example),
    })),
];

const subjects = (): Command[] =>
  (["tensor", "op"] as const).flatMap((kind) =>
    namesOf(currentWholeGraph(), kind).map((name) => ({
      label: name,
      note: kind,
      perform: () => select({ kind, name }),
    })),
  );

/** "733", "tile 733" and "step 4". Steps count from 1, as in the step bar. */
function numbered(typed: string): Command[] {
  const [, noun, digits] = /^(tile|step)?\s*(\d[\d,]*)$/.exec(typed) ?? [];
  const { compiled } = useResults.getState();
  if (digits === undefined || !compiled) return [];
  const number = Number(digits.replaceAll(",", ""));
  const found: Command[] = [];
  const { target } = compiled.profile;
  if (noun !== "step" && number < tileCount(target)) {
    found.push({
      label: `Tile ${tileLabel(target, number)}`,
      note: "tile",
      perform: () => selectTile(number),
    });
  }
  if (noun !== "tile" && compiled.steps[number - 1]) {
    found.push({ label: `Step ${number}`, note: "step", perform: () => selectStep(number - 1) });
  }
  return found;
}

/** The best matches first: the whole label, its start, then every word anywhere in it. */
export function findCommands(text: string): Command[] {
  const typed = text.trim().toLowerCase();
  if (typed === "") return [...actions(), ...places()];
  const words = typed.split(/\s+/);
  const rank = ({ label, note = "" }: Command): number => {
    const name = label.toLowerCase();
    if (name.startsWith(typed)) return name === typed ? 0 : 1;
    return words.every((word) => name.includes(word) || note === word) ? 2 : 3;
  };
  const ranked = Map.groupBy([...subjects(), ...actions(), ...places()], rank);
  const [exact = [], ...rest] = [0, 1, 2].map((level) => ranked.get(level) ?? []);
  return [...exact, ...numbered(typed), ...rest.flat()].slice(0, MOST_MATCHES);
}
