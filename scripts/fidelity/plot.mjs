// Estimate against figure, on logarithmic axes, as an SVG that reads on light and dark pages.

import { scaleLog } from "d3-scale";
import { byFamily } from "./cases.mjs";

const [SIZE, LEFT, TOP, PANEL] = [300, 62, 34, 392];
const STYLES = {
  "bow-matmul": ["#0072b2", "M-3.5-3.5h7v7h-7z"],
  "poplibs-gemm": ["#d55e00", "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0"],
  "poplibs-reduce": ["#009e73", "M0-4.5l4.5 8h-9z"],
  "tile-kernel": ["#cc79a7", "M0-5l5 5l-5 5l-5-5z"],
};
const PANELS = [
  { title: "Cycles", measure: "cycles", domain: [200, 1e7], ticks: [1e3, 1e4, 1e5, 1e6, 1e7] },
  {
    title: "Total bytes",
    measure: "total_bytes",
    domain: [3e7, 1e9],
    ticks: [5e7, 1e8, 2e8, 5e8, 1e9],
  },
];
const compact = new Intl.NumberFormat("en", { notation: "compact" });
const at = (...numbers) => numbers.map((number) => number.toFixed(1)).join(" ");
const text = (x, y, words, anchor = "middle", more = "") =>
  `<text transform="translate(${at(x, y)})${more}" text-anchor="${anchor}">${words}</text>`;

function mark(family, x, y, title) {
  const [colour, shape] = STYLES[family];
  return `<path transform="translate(${at(x, y)})" d="${shape}" fill="${colour}" fill-opacity=".75"><title>${title}</title></path>`;
}

function panel({ title, measure, domain, ticks }, index, results) {
  const [x, y] = [scaleLog(domain, [0, SIZE]), scaleLog(domain, [SIZE, 0])];
  const [low, high] = domain;
  const band = [at(0, SIZE), at(0, y(low * 1.2)), at(x(high / 1.2), 0), at(SIZE, 0)];
  band.push(at(SIZE, y(high / 1.2)), at(x(low * 1.2), SIZE));
  const points = results
    .filter(({ figure }) => figure[measure] !== null)
    .map(({ figure, estimate }) =>
      mark(figure.family, x(figure[measure]), y(estimate[measure]), figure.name),
    );
  return [
    `<g transform="translate(${LEFT + index * PANEL} ${TOP})">`,
    ...ticks.flatMap((tick) => [
      `<path d="M${at(x(tick), 0)}V${SIZE}M${at(0, y(tick))}H${SIZE}" stroke="#e4e4e4"/>`,
      text(x(tick), SIZE + 16, compact.format(tick)),
      text(-6, y(tick) + 4, compact.format(tick), "end"),
    ]),
    `<path d="M${band.join("L")}z" fill="#000" fill-opacity=".07"/>`,
    `<path d="M0 ${SIZE}L${SIZE} 0M0 0V${SIZE}H${SIZE}" stroke="#888" fill="none"/>`,
    ...points,
    text(SIZE / 2, -14, `<tspan font-weight="bold">${title}</tspan>`),
    text(SIZE / 2, SIZE + 36, "published figure"),
    text(-46, SIZE / 2, "estimate", "middle", " rotate(-90)"),
    "</g>",
  ];
}

export function plot(results) {
  const [width, height] = [2 * PANEL, TOP + SIZE + 80];
  const legend = byFamily(results).flatMap(([family], index) => [
    mark(family, LEFT + 6 + index * 140, height - 18, family),
    text(LEFT + 18 + index * 140, height - 14, family, "start"),
  ]);
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" font-family="sans-serif" font-size="12" fill="#222">`,
    "<title>Estimates against published figures</title>",
    `<rect width="${width}" height="${height}" fill="#fff"/>`,
    ...PANELS.flatMap((each, index) => panel(each, index, results)),
    ...legend,
    text(width - 30, height - 14, "grey band: within 20%", "end"),
    "</svg>\n",
  ].join("\n");
}
