import { useEffect, useEffectEvent, useRef, useState } from "react";
import { Name, Pager, ROWS_PER_PAGE } from "../ui/data";
import { Icon } from "../ui/Icon";
import { type Column, cellText, type Sorting, sorted, type Table } from "./table";
import "./charts.css";

export type { Column, Table } from "./table";

interface HeadingProps<Row> {
  column: Column<Row>;
  sorting?: Sorting;
  onSort?: (sorting: Sorting) => void;
}

function Heading<Row>({ column: { heading, unit, help }, sorting, onSort }: HeadingProps<Row>) {
  const mine = sorting?.heading === heading ? sorting : undefined;
  const descending = mine ? !mine.descending : unit !== undefined && unit !== "index";
  return (
    <th
      scope="col"
      title={help}
      data-figure={unit}
      aria-sort={mine && (mine.descending ? "descending" : "ascending")}
    >
      {onSort ? (
        <button type="button" onClick={() => onSort({ heading, descending })}>
          {heading}
          {mine && <Icon name={mine.descending ? "down" : "up"} />}
        </button>
      ) : (
        heading
      )}
    </th>
  );
}

function Line<Row>({ table, row }: { table: Partial<Table<Row>>; row: Row }) {
  const { columns = [], lead, onSelect, canSelect, isSelected, onHover } = table;
  const selects = onSelect && (canSelect?.(row) ?? true);
  const selected = isSelected?.(row) || undefined;
  return (
    <tr
      data-selects={selects || undefined}
      aria-current={selected}
      onPointerEnter={() => onHover?.(row)}
      onPointerLeave={() => onHover?.(undefined)}
      onClick={({ target }) => {
        if (selects && !(target as Element).closest("button, a")) onSelect(row);
      }}
    >
      {columns.map((column, position) => {
        const text = cellText(column, row);
        const content =
          column.show?.(row) ?? (!column.unit && /^\S+$/.test(text) ? <Name text={text} /> : text);
        const cell =
          selects && position === 0 ? (
            <button type="button" className="link" onClick={() => onSelect(row)}>
              {content}
            </button>
          ) : (
            content
          );
        return (
          <td key={column.heading} data-figure={column.unit} title={column.unit ? undefined : text}>
            {position === 0 && lead ? (
              <span className="led">
                {lead(row)}
                {selects ? cell : <span>{cell}</span>}
              </span>
            ) : (
              cell
            )}
          </td>
        );
      })}
    </tr>
  );
}

/** Figures as text: sorted by any column, a page at a time, and following the selection. */
export function DataTable<Row>(table: Table<Row>) {
  const { label, columns, foot, page, isSelected, onHover } = table;
  const [sorting, setSorting] = useState(table.sorting);
  const [wanted, setFirst] = useState(0);
  const scroller = useRef<HTMLDivElement>(null);

  const by = page ? undefined : columns.find(({ heading }) => heading === sorting?.heading);
  const rows = by && sorting ? sorted(table.rows, by, sorting.descending) : table.rows;
  const first = page?.first ?? (wanted < rows.length ? wanted : 0);
  const shown = page ? rows : rows.slice(first, first + ROWS_PER_PAGE);

  // Sorting moves the selected row too, but then it is the top of the table that is wanted.
  const selectedRow = page || !isSelected ? -1 : table.rows.findIndex(isSelected);
  const reveal = useEffectEvent((row: number) => {
    if (shown.some((one) => isSelected?.(one))) return;
    const position = rows.indexOf(table.rows[row] as Row);
    setFirst(position - (position % ROWS_PER_PAGE));
  });
  useEffect(() => {
    if (selectedRow < 0) return;
    reveal(selectedRow);
    const frame = requestAnimationFrame(() => scrollToCurrent(scroller.current));
    return () => cancelAnimationFrame(frame);
  }, [selectedRow]);

  const leave = useEffectEvent(() => onHover?.(undefined));
  useEffect(() => () => leave(), []);

  function turnTo(row: number) {
    (page?.onPage ?? setFirst)(row);
    scroller.current?.scrollTo({ top: 0 });
  }
  function sortBy(order: Sorting) {
    setSorting(order);
    turnTo(0);
  }
  const lines = (of: readonly Row[], behaviour: Partial<Table<Row>>) =>
    // biome-ignore lint/suspicious/noArrayIndexKey: rows hold no state, and have no other identity
    of.map((row, position) => <Line key={position} table={behaviour} row={row} />);

  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <div className="table-scroll data-table" tabIndex={0} ref={scroller}>
        <table aria-label={label}>
          <thead>
            <tr>
              {columns.map((column) => (
                <Heading
                  key={column.heading}
                  {...{ column, sorting }}
                  onSort={page || table.ordered ? undefined : sortBy}
                />
              ))}
            </tr>
          </thead>
          <tbody>{lines(shown, table)}</tbody>
          {foot && <tfoot>{lines(foot, { columns })}</tfoot>}
        </table>
      </div>
      <Pager first={first} total={page?.total ?? rows.length} onPage={turnTo} />
    </>
  );
}

/** Scrolls this box alone: `scrollIntoView` would move the page too. */
function scrollToCurrent(scroller: HTMLElement | null) {
  const row = scroller?.querySelector("[aria-current=true]")?.getBoundingClientRect();
  if (!scroller || !row) return;
  const { top, bottom, height } = scroller.getBoundingClientRect();
  if (row.top < top + row.height || row.bottom > bottom + 1) {
    scroller.scrollTop += row.top - top - (height - row.height) / 2;
  }
}
