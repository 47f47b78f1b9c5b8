// Cells that several reports' tables have.

import type { Column } from "../charts/DataTable";
import { formatShare } from "../lib/format";
import { Bytes } from "../ui/data";

export const bytesColumn = <Row,>(
  heading: string,
  help: string,
  value: (row: Row) => number,
): Column<Row> => ({
  heading,
  help,
  value,
  unit: "bytes",
  show: (row) => <Bytes count={value(row)} />,
});

export const ShareBar = ({ share }: { share: number }) => (
  <span className="share" data-over={share > 1 || undefined}>
    <i style={{ backgroundSize: `${100 * share}% 100%` }} />
    {formatShare(share, 1)}
  </span>
);
