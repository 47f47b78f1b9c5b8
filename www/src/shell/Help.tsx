import { Dialog, DialogTrigger, Heading, Popover } from "react-aria-components";
import { IconButton } from "../ui/buttons";

const MOD = /Mac|iP/.test(navigator.platform) ? "⌘" : "Ctrl";

const KEYS: [keys: string[], does: string][] = [
  [[`${MOD} Enter`], "Run"],
  [[`${MOD} Z`, `${MOD} Shift Z`], "Undo, redo"],
  [[`${MOD} O`, `${MOD} S`], "Open, save"],
  [["[", "]"], "Previous, next step"],
  [["A", "Delete"], "Add, remove in the graph"],
  [["Arrows"], "Move among tiles or elements"],
  [["+", "-", "0"], "Zoom in, out, fit"],
  [["Esc"], "Clear the selection"],
];

export const Help = () => (
  <DialogTrigger>
    <IconButton icon="help" label="Help" />
    <Popover className="popover" placement="bottom end">
      <Dialog className="sheet">
        <Heading slot="title">About Tilescope</Heading>
        <p>
          It compiles a graph for a chip of many small tiles, and runs it on a simulation of them.
          To wire an op, drag from the dot under a tensor to one of its ports, or choose in the
          inspector.
        </p>
        <dl className="keys">
          {KEYS.map(([keys, does]) => (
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
        <p className="muted">
          Your files never leave this browser. Cycles are estimates. Tilescope is independent of
          Graphcore.
        </p>
      </Dialog>
    </Popover>
  </DialogTrigger>
);
