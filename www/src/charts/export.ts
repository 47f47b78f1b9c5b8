import { download, fileName } from "../lib/download";
import { formatCount, plural } from "../lib/format";
import { showAlert } from "../state/alerts";
import { csvHeadings, csvRows, type Table } from "./table";

/** A long table is written in parts, so that the page keeps responding. */
const ROWS_AT_ONCE = 5000;
const PADDING = 16;
const LINE_HEIGHT = 19;

export async function saveCsv<Row>(name: string, table: Table<Row>) {
  const { columns, page, foot = [] } = table;
  const rows = (await page?.all?.()) ?? table.rows;
  const parts = [csvHeadings(columns)];
  for (let first = 0; first < rows.length; first += ROWS_AT_ONCE) {
    if (first > 0) await new Promise((resume) => setTimeout(resume));
    parts.push(csvRows(columns, rows.slice(first, first + ROWS_AT_ONCE)));
  }
  const file = new Blob([...parts, csvRows(columns, foot)]);
  download(fileName(name, "csv"), file, "text/csv;charset=utf-8");
  if (page && rows.length < page.total) {
    const details = [`It holds ${formatCount(rows.length)} of ${plural(page.total, "row")}.`];
    showAlert({ title: "The table was too long to export whole", details });
  }
}

function wrap(context: CanvasRenderingContext2D, text: string, width: number): string[] {
  const lines: string[] = [];
  for (const word of text.trim().split(/\s+/)) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length > 0 && context.measureText(longer).width <= width) lines.splice(-1, 1, longer);
    else lines.push(word);
  }
  return lines;
}

/** Draws a legend where it is on the page: its swatches, ramps and words. */
function copyLegend(context: CanvasRenderingContext2D, node: Node) {
  if (node instanceof Text && node.parentElement) {
    const range = new Range();
    range.selectNode(node);
    const { x, y, height } = range.getBoundingClientRect();
    const { color, fontSize, fontFamily } = getComputedStyle(node.parentElement);
    context.font = `${fontSize} ${fontFamily}`;
    context.fillStyle = color;
    context.fillText(node.data.trim(), x, y + height / 2);
  } else if (node instanceof HTMLElement) {
    const { x, y, width, height } = node.getBoundingClientRect();
    const { backgroundColor, backgroundImage } = getComputedStyle(node);
    const stops = backgroundImage.match(/rgba?\([^)]*\)/g) ?? [];
    const ramp = context.createLinearGradient(x, y, x + width, y);
    for (const [at, stop] of stops.entries()) {
      ramp.addColorStop(at / Math.max(stops.length - 1, 1), stop);
    }
    context.fillStyle = stops.length > 0 ? ramp : backgroundColor;
    context.fillRect(x, y, width, height);
    for (const child of node.childNodes) copyLegend(context, child);
  }
}

function boundsOf(elements: Element[]) {
  const boxes = elements.map((element) => element.getBoundingClientRect());
  const left = Math.min(...boxes.map((box) => box.left));
  const top = Math.min(...boxes.map((box) => box.top));
  const right = Math.max(...boxes.map((box) => box.right));
  const bottom = Math.max(...boxes.map((box) => box.bottom));
  return { left, top, width: right - left, height: bottom - top };
}

/** Saves the canvases and legends in `element` as one picture under a title, in the theme. */
export async function savePng(name: string, element: HTMLElement, title: string) {
  const charts = [...element.querySelectorAll("canvas")].filter(({ width }) => width > 0);
  const legends = [...element.querySelectorAll(".legend")].filter((one) => one.clientWidth > 0);
  const picture = document.createElement("canvas");
  const context = picture.getContext("2d");
  if (!context || charts.length === 0) return;

  const style = getComputedStyle(element);
  const font = `600 13px ${style.fontFamily}`;
  const bounds = boundsOf([...charts, ...legends]);
  context.font = font;
  const lines = wrap(context, title, bounds.width);
  const top = PADDING + lines.length * LINE_HEIGHT + 6;
  picture.width = Math.ceil((bounds.width + 2 * PADDING) * devicePixelRatio);
  picture.height = Math.ceil((top + bounds.height + PADDING) * devicePixelRatio);
  context.fillStyle = style.getPropertyValue("--surface");
  context.fillRect(0, 0, picture.width, picture.height);
  context.scale(devicePixelRatio, devicePixelRatio);

  context.font = font;
  context.textBaseline = "middle";
  context.fillStyle = style.getPropertyValue("--text");
  for (const [row, line] of lines.entries()) {
    context.fillText(line, PADDING, PADDING + (row + 0.5) * LINE_HEIGHT, bounds.width);
  }
  context.translate(PADDING - bounds.left, top - bounds.top);
  context.imageSmoothingEnabled = false;
  for (const chart of charts) {
    const { x, y, width, height } = chart.getBoundingClientRect();
    context.drawImage(chart, x, y, width, height);
  }
  for (const legend of legends) copyLegend(context, legend);

  const blob = await new Promise<Blob | null>((resolve) => picture.toBlob(resolve));
  if (blob) download(fileName(name, "png"), blob, "image/png");
}
