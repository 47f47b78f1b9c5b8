import { ipuOf, type Machine } from "../lib/machine";
import type { Column } from "./table";

/** For a table whose rows are tiles: the column of their IPUs, if there are several. */
export const ipuColumns = (machine: Machine): Column<number>[] =>
  machine.ipus > 1
    ? [{ heading: "IPU", unit: "index", value: (tile) => ipuOf(machine, tile) }]
    : [];
