import type { ReactNode } from "react";
import type { Profile } from "tilescope";
import type { Column } from "../charts/DataTable";
import { Figure } from "../charts/Figure";
import { largestBy } from "../lib/collections";
import { formatShare } from "../lib/format";
import { ipuOf, tilesOfIpu } from "../lib/machine";
import { useTile } from "../state/results";
import { selectTiles } from "../state/view";
import { Bytes, Cycles } from "../ui/data";
import { bytesColumn, ShareBar } from "./columns";

type Row = Profile["ipus"][number] & { ipu: number };

const columnsFor = (limit: number): Column<Row>[] => [
  { heading: "IPU", value: ({ ipu }) => `IPU ${ipu}` },
  { heading: "Ops", unit: "count", value: ({ ops }) => ops },
  bytesColumn("Weights", "Its variables and constants", (row) => row.alwaysLiveBytes),
  bytesColumn("Memory", "The peaks of all its tiles", (row) => row.totalBytes),
  {
    heading: "Fullest tile",
    help: "The peak of its fullest tile, as a share of a tile’s memory",
    unit: "bytes",
    value: ({ maxTileBytes }) => maxTileBytes,
    show: ({ maxTileBytes }) => <ShareBar share={maxTileBytes / limit} />,
  },
  {
    heading: "≈ Cycles",
    help: "Of the steps in which it takes part, host transfers aside",
    unit: "count",
    value: ({ cycles }) => cycles,
  },
  bytesColumn("Link bytes", "Received from other IPUs in one run", (row) => row.linkBytes),
];

function Finding({ profile: { memory, target }, rows }: { profile: Profile; rows: Row[] }) {
  const busiest = largestBy(rows, ({ cycles }) => cycles);
  return (
    <>
      <b>IPU {ipuOf(target, memory.fullestTile)} has the fullest tile:</b>{" "}
      <Bytes count={memory.maxTileBytes} /> ({formatShare(memory.maxTileBytes, target.bytesPerTile)}
      ). IPU {busiest?.ipu} works longest: <Cycles count={busiest?.cycles ?? 0} />.
    </>
  );
}

export function IpusTable({ profile, tools }: { profile: Profile; tools: ReactNode }) {
  const { target } = profile;
  const tile = useTile();
  const rows = profile.ipus.map((figures, ipu) => ({ ...figures, ipu }));
  return (
    <Figure
      name="IPUs"
      finding={<Finding {...{ profile, rows }} />}
      tools={tools}
      table={{
        label: "IPUs",
        rows,
        columns: columnsFor(target.bytesPerTile),
        onSelect: ({ ipu, fullestTile }) => selectTiles(tilesOfIpu(target, ipu), fullestTile),
        isSelected: ({ ipu }) => tile !== undefined && ipuOf(target, tile) === ipu,
      }}
    />
  );
}
