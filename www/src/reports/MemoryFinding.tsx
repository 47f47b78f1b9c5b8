import { setIpus } from "../document/placing";
import { showSearch } from "../fix/searching";
import { exactBytes, formatShare } from "../lib/format";
import { tileLabel } from "../lib/machine";
import { edit } from "../state/document";
import { remedyFor } from "../state/remedy";
import type { Compiled } from "../state/results";
import { openReport, select } from "../state/view";
import { Bytes } from "../ui/data";
import { TextLink } from "./Report";

function showMapping(name: string) {
  select({ kind: "tensor", name });
  openReport("tensor", { mode: "mapping", histogram: false });
}

/** Whether the graph fits, and what to try if it does not. */
export function MemoryFinding({ compiled }: { compiled: Compiled }) {
  const { memory, target, ipus } = compiled.profile;
  const limit = target.bytesPerTile;
  const fullest = tileLabel(target, memory.fullestTile);
  const needs = (
    <>
      <Bytes count={memory.maxTileBytes} /> of <Bytes count={limit} />
    </>
  );
  if (memory.verdict === "fits") {
    return (
      <>
        <b>Tile {fullest} is the fullest:</b>{" "}
        <span className="amount">
          {needs} ({formatShare(memory.maxTileBytes, limit)})
        </span>
      </>
    );
  }
  const { tensor, advice, ipus: enough } = remedyFor(compiled);
  const remedy =
    tensor === undefined ? (
      <>
        {advice}{" "}
        {enough !== undefined && (
          <TextLink onPress={() => edit((graph) => setIpus(graph, enough))}>
            Try {enough} IPUs
          </TextLink>
        )}
      </>
    ) : (
      <TextLink onPress={() => showMapping(tensor)}>Change the mapping of {tensor}</TextLink>
    );
  const search = <TextLink onPress={() => showSearch("searchFit")}>Find fixes</TextLink>;
  if (memory.verdict === "tooLarge") {
    const totals = ipus.map(({ totalBytes }) => totalBytes);
    const most = Math.max(...totals);
    return (
      <>
        <b>Too large{tensor !== undefined && " as mapped"}:</b> the tiles{" "}
        {ipus.length > 1 && `of IPU ${totals.indexOf(most)} `}need <Bytes count={most} /> in all and
        have <Bytes count={limit * target.tiles} />. {remedy}
        {tensor !== undefined && ", or use more tiles"}
        {(tensor ?? enough) !== undefined && ". "}
        {search}
      </>
    );
  }
  const [largest] = memory.largest;
  return (
    <>
      <b>Unbalanced:</b> tile {fullest} needs {needs}, but the total fits.{" "}
      {largest &&
        largest.bytes > limit &&
        `By itself ${largest.name} is ${exactBytes(largest.bytes - limit)} over. `}
      {remedy}
      {(tensor ?? enough) !== undefined && ". "}
      {search}
    </>
  );
}
