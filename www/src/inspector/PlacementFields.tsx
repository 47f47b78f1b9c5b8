import { isCopy, type Location, labelOf, MOST_IPUS, resultLocation } from "../document/placement";
import { setLocation } from "../document/placing";
import type { OpEntry } from "../document/types";
import { useWholeGraph } from "../state/document";
import { useAutomaticSplit, useEditPlacement } from "../state/placing";
import { Facts } from "../ui/data";
import { SelectField } from "../ui/fields";
import { Group, PassingButton } from "./parts";

const IPUS = Array.from({ length: MOST_IPUS }, (_, ipu) => String(ipu));

const TILE_SETS = [
  ["compute", "Compute tiles"],
  ["io", "I/O tiles"],
] as const;

const inWords = ({ ipu, isIo }: Location) => `IPU ${ipu}, ${isIo ? "I/O" : "compute"} tiles`;

/** What a copy's label is for, since its operand mostly decides where it runs. */
const COPY_HELP: Record<string, string> = {
  ipu_copy: "Where it reads from, unless another op has placed its operand.",
  io_tile_copy: "Where it writes to, unless another op has placed its operand.",
};

export function PlacementFields({ op, isEditable }: { op: OpEntry; isEditable: boolean }) {
  const graph = useWholeGraph();
  const chosen = useAutomaticSplit()?.find(({ name }) => name === op.name)?.ipu;
  const editPlacement = useEditPlacement();
  const location = { ...labelOf(op), ...(chosen !== undefined && { ipu: chosen }) };
  const move = (to: Partial<Location>) =>
    editPlacement((before) => setLocation(before, op.name, { ...location, ...to }));

  return (
    <Group title="Where it runs">
      <Facts
        of={{
          On: !isEditable && !isCopy(op) && inWords(location),
          "Copies to": isCopy(op) && inWords(resultLocation(graph, op)),
        }}
      />
      {isEditable && (
        <>
          <SelectField
            label="IPU"
            value={String(location.ipu)}
            options={IPUS}
            onChange={(to) => move({ ipu: Number(to) })}
          />
          <SelectField
            label="Tile set"
            help={isCopy(op) ? COPY_HELP[op.op] : undefined}
            value={location.isIo ? "io" : "compute"}
            options={TILE_SETS}
            onChange={(to) => move({ isIo: to === "io" })}
          />
        </>
      )}
      {isEditable && chosen !== undefined && (
        <>
          <p className="field-help">
            The automatic split chose this. A change writes the whole split into the graph.
          </p>
          <div className="row">
            <PassingButton onPress={() => editPlacement()}>Keep this split</PassingButton>
          </div>
        </>
      )}
    </Group>
  );
}
