import { DialogTrigger, Popover } from "react-aria-components";
import { IconButton } from "../ui/buttons";
import { MOD, showDialog, useDialog } from "./dialogs";

const KEYS: [keys: string[], does: string][] = [
  [[`${MOD} Enter`], "Run"],
  [[`${MOD} K`], "Commands; find an op, tensor or tile"],
  [[`${MOD} Z`, `${MOD} Shift Z`], "Undo, redo"],
  [[`${MOD} O`, `${MOD} S`], "Open, save"],
  [["Arrows", "Home", "End"], "Move in a grid, chart or graph"],
  [["Enter", "Shift Arrows"], "Select, extend"],
  [["[", "]"], "Previous, next step"],
  [["+", "-", "0"], "Zoom in, out, fit"],
  [["Esc"], "Clear the selection, or cancel"],
  [["?"], "List these keys"],
];

const SECTIONS: Record<string, typeof KEYS> = {
  Keys: KEYS,
  "In the graph": [
    [["A", "Delete"], "Add, remove"],
    [["W", "F2"], "Wire, rename"],
    [["/"], "Find a scope, op or tensor"],
    [["Enter", "F"], "Unfold a scope, fold the one around"],
    [["U"], "Fold or unfold a weight"],
    [["Shift Arrows"], "Move a node"],
  ],
  "On the chip": [
    [["Shift Enter"], "Add a tile to the selection"],
    [["Alt Drag"], "Pan"],
  ],
  "In a code editor": [[["Ctrl Space", `${MOD} F`], "Complete, find"]],
};

export const Help = () => (
  <DialogTrigger
    isOpen={useDialog(({ open }) => open === "help")}
    onOpenChange={(open) => showDialog(open ? "help" : undefined)}
  >
    <IconButton icon="help" label="Help" />
    <Popover className="popover scrolls" placement="bottom end">
      <div className="sheet help">
        <h2>Help and keys</h2>
        <p>
          Tilescope compiles a graph for a chip of many small tiles, and runs it on a simulation of
          them. To wire an op, drag from the dot under a tensor to one of its ports, or choose in
          the inspector.
        </p>
        {Object.entries(SECTIONS).map(([heading, rows]) => (
          <div key={heading} className="keys">
            <h3>{heading}</h3>
            <dl>
              {rows.map(([keys, does]) => (
                <div key={does}>
                  <dt>{does}</dt>
                  <dd>
                    {keys.map((key) => (
                      <kbd key={key}>{key}</kbd>
                    ))}
                  </dd>
                </div>
              ))}
            </dl>
          </div>
        ))}
        <p className="muted">
          Your files never leave this browser. Cycles are estimates. Tilescope is independent of
          Graphcore.
        </p>
      </div>
    </Popover>
  </DialogTrigger>
);
