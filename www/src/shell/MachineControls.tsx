import { Button, DialogTrigger, Menu, MenuItem, MenuTrigger, Popover } from "react-aria-components";
import type { SessionOptions } from "tilescope";
import { setOptions } from "../document/edits";
import { formatCount, plural } from "../lib/format";
import { integerBetween, optional } from "../lib/parse";
import { edit, useDocument } from "../state/document";
import { useTarget } from "../state/machine";
import { IconButton } from "../ui/buttons";
import { SelectField, TextField } from "../ui/fields";
import { Icon } from "../ui/Icon";
import { Float16Controls } from "./Float16Controls";
import { IpusField } from "./IpusField";
import { TargetField } from "./TargetField";

const MOST_TILES = 65536;
const TILE_PRESETS = [1, 4, 16, 64, 256];

const set = (options: SessionOptions) => edit((graph) => setOptions(graph, options));

function Numerics({ session }: { session: SessionOptions }) {
  const { numerics = "accurate", overflow, partials = "float32" } = session;
  return (
    <DialogTrigger>
      <Button className="button">
        Numerics
        {numerics === "popart" && <span className="muted">PopART</span>}
        <Icon name="down" />
      </Button>
      <Popover className="popover" placement="bottom start">
        <div className="sheet">
          <h2>Numerics</h2>
          <SelectField
            label="Arithmetic"
            help={
              numerics === "popart"
                ? "Step by step as PopART computes, with its one-pass variance and its roundings."
                : "Agrees with PyTorch and ONNX: stable variance, and float32 inside each kernel."
            }
            value={numerics}
            options={[
              ["accurate", "Accurate"],
              ["popart", "As PopART"],
            ]}
            onChange={(to) => set({ numerics: to })}
          />
          <SelectField
            label="Overflow"
            help="What a float16 beyond 65,504 becomes. An IPU saturates; a GPU gives infinity."
            value={overflow ?? "default"}
            options={[
              ["default", `Default (${numerics === "popart" ? "saturate" : "infinity"})`],
              ["infinity", "Infinity"],
              ["saturate", "Saturate"],
              ["nan", "NaN"],
            ]}
            onChange={(to) => set({ overflow: to === "default" ? undefined : to })}
          />
          <SelectField
            label="Partials"
            help="The type in which float16 sums and matmuls accumulate."
            value={partials}
            options={["float32", "float16"]}
            onChange={(to) => set({ partials: to })}
          />
          <SelectField
            label="Rounding"
            help="How a result becomes float16. Stochastic rounding is right on average, so small updates are not lost."
            value={session.stochasticRounding ? "stochastic" : "nearest"}
            options={[
              ["nearest", "To nearest, ties to even"],
              ["stochastic", "Stochastic"],
            ]}
            onChange={(to) => set({ stochasticRounding: to === "stochastic" || undefined })}
          />
        </div>
      </Popover>
    </DialogTrigger>
  );
}

export function MachineControls() {
  const session = useDocument(({ graph }) => graph.session) ?? {};
  const { tiles: whole } = useTarget();
  const { tiles = whole } = session;

  return (
    <div className="toolbar machine">
      <TargetField />
      <span className="tiles-field">
        <TextField
          label="Tiles"
          value={String(tiles ?? "")}
          parse={optional(integerBetween(1, MOST_TILES))}
          onCommit={(count?: number) => set({ tiles: count })}
        />
        <MenuTrigger>
          <IconButton icon="down" label="Common tile counts" />
          <Popover className="popover" placement="bottom end">
            <Menu className="menu">
              {TILE_PRESETS.map((count) => (
                <MenuItem key={count} onAction={() => set({ tiles: count })}>
                  {plural(count, "tile")}
                </MenuItem>
              ))}
              <MenuItem onAction={() => set({ tiles: undefined })}>
                {`The whole chip${whole ? ` (${formatCount(whole)})` : ""}`}
              </MenuItem>
            </Menu>
          </Popover>
        </MenuTrigger>
      </span>
      <IpusField />
      <Numerics session={session} />
      <Float16Controls />
    </div>
  );
}
