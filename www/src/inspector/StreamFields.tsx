import { asInput } from "../document/bodies";
import { setStream } from "../document/edits";
import { DTYPES, type OpEntry, type StreamEntry } from "../document/types";
import { own } from "../lib/collections";
import { integerBetween, parseSizes } from "../lib/parse";
import { editGraph, useGraph } from "../state/document";
import { openReport } from "../state/view";
import { SelectField, TextField } from "../ui/fields";
import { DataFields } from "./DataFields";
import { Action, Group } from "./parts";

/** The stream that an op loads from or stores to, if it does. */
export function StreamFields({ op }: { op: OpEntry }) {
  const graph = useGraph();
  const stream = graph.streams?.find(({ name }) => name === own(op.attrs, "stream"));
  if (!stream) return null;
  const set = (change: Partial<StreamEntry>) =>
    editGraph((before) => setStream(before, stream.name, change));
  return (
    <>
      <Group title={`Stream ${stream.name}`}>
        <SelectField
          label="Type"
          value={stream.dtype}
          options={DTYPES}
          onChange={(dtype) => set({ dtype })}
        />
        <TextField
          label="Shape"
          placeholder="scalar"
          value={stream.shape.join(", ")}
          parse={parseSizes}
          onCommit={(shape) => set({ shape })}
        />
        <TextField
          label="Transfers"
          help="How many slices each of the graph’s streams has in one run."
          value={String(graph.num_host_transfers ?? 1)}
          parse={integerBetween(1, 2 ** 31)}
          onCommit={(count) => editGraph((before) => ({ ...before, num_host_transfers: count }))}
        />
        {stream.kind === "d2h" && (
          <Action onPress={() => openReport("streams")}>See what the host receives</Action>
        )}
      </Group>
      {stream.kind === "h2d" && <DataFields tensor={asInput(graph, stream)} />}
    </>
  );
}
