import { createContext, type ReactNode, useId, useRef, useState } from "react";
import { Menu, MenuItem, MenuTrigger, Popover } from "react-aria-components";
import { asProblem } from "../engine/failure";
import { showAlert } from "../state/alerts";
import { IconButton, TableSwitch } from "../ui/buttons";
import { DataTable } from "./DataTable";
import { saveCsv, savePng } from "./export";
import type { Table } from "./table";
import { ZOOM_STEP, type Zoom } from "./zoom";
import "./charts.css";

/** Where a figure's plots put their readouts. */
export const ReadoutSlot = createContext<HTMLElement | null>(null);

interface FigureProps<Row, Other> {
  /** Names the figure, its readout and its files. */
  name: string;
  /** What the chart shows, as a sentence. */
  finding: ReactNode;
  tools?: ReactNode;
  legend?: ReactNode;
  /** The same data as text, for the Table switch and for CSV. */
  table: Table<Row>;
  /** For a chart of two parts, the data of the second. */
  secondTable?: Table<Other>;
  /** The axes that the zoom buttons act on. */
  zooms?: Zoom[];
  /** Further entries of the export menu. */
  exports?: Record<string, () => Promise<void>>;
  /** The chart. Without one, the figure is its table. */
  children?: ReactNode;
}

/** An entry of an export menu. */
export const csvExport = <Row,>(table: Table<Row>) => ({
  [`${table.label} (CSV)`]: () => saveCsv(table.label, table),
});

export function ExportButton(props: {
  name: string;
  exports: Record<string, () => Promise<void>>;
}) {
  const refuse = (error: unknown) =>
    showAlert({ title: "The export failed", details: [asProblem(error).message] });
  return (
    <MenuTrigger>
      <IconButton icon="download" label={`Export ${props.name}`} />
      <Popover className="popover" placement="bottom end">
        <Menu className="menu">
          {Object.entries(props.exports).map(([label, save]) => (
            <MenuItem key={label} onAction={() => void save().catch(refuse)}>
              {label}
            </MenuItem>
          ))}
        </Menu>
      </Popover>
    </MenuTrigger>
  );
}

function ZoomButtons({ zooms }: { zooms: Zoom[] }) {
  const canZoomIn = zooms.some((zoom) => zoom.canZoomIn);
  const isZoomed = zooms.some((zoom) => zoom.isZoomed);
  const button = (enabled: boolean, change: (zoom: Zoom) => void) => ({
    isDisabled: !enabled,
    onPress: () => zooms.forEach(change),
  });
  if (!canZoomIn && !isZoomed) return null;
  return (
    <span className="button-group">
      <IconButton
        icon="minus"
        label="Zoom out"
        {...button(isZoomed, (z) => z.scale(1 / ZOOM_STEP))}
      />
      <IconButton icon="plus" label="Zoom in" {...button(canZoomIn, (z) => z.scale(ZOOM_STEP))} />
      <IconButton icon="fit" label="Fit" {...button(isZoomed, (z) => z.fit())} />
    </span>
  );
}

/** The frame of every chart: its finding, tools, legend, readout, table and exports. */
export function Figure<Row, Other>(props: FigureProps<Row, Other>) {
  const { name, finding, tools, legend, table, secondTable, zooms, children } = props;
  const [asTable, setAsTable] = useState(false);
  const [slot, setSlot] = useState<HTMLElement | null>(null);
  const body = useRef<HTMLElement>(null);
  const title = useRef<HTMLParagraphElement>(null);
  const titleId = useId();
  const charted = Boolean(children) && !asTable;

  const picture = async () => {
    if (body.current) await savePng(name, body.current, title.current?.textContent ?? name);
  };
  const exports = {
    ...(charted && { "Picture (PNG)": picture }),
    "Table (CSV)": () => saveCsv(name, table),
    ...(secondTable && csvExport(secondTable)),
    ...props.exports,
  };

  return (
    <figure className="figure" ref={body} aria-label={name} aria-describedby={titleId}>
      <div className="figure-head">
        <p className="figure-finding" id={titleId} ref={title}>
          {finding}
        </p>
        <div className="toolbar">
          {tools}
          <span className="button-group">
            {Boolean(children) && <TableSwitch isSelected={asTable} onChange={setAsTable} />}
            <ExportButton name={name} exports={exports} />
          </span>
        </div>
      </div>
      {charted ? (
        <>
          <ReadoutSlot value={slot}>{children}</ReadoutSlot>
          <div className="figure-foot">
            <span className="readout" role="status" aria-label={`${name} readout`} ref={setSlot} />
            <span className="figure-legend">{legend}</span>
            {zooms && <ZoomButtons zooms={zooms} />}
          </div>
        </>
      ) : (
        <div className="figure-tables">
          <div>
            <DataTable {...table} />
          </div>
          {secondTable && (
            <div>
              <DataTable {...secondTable} />
            </div>
          )}
        </div>
      )}
    </figure>
  );
}
