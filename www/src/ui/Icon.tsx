/** Strokes on a 16 × 16 grid. */
const PATHS = {
  chart: "M2.5 2.5v11h11M5.5 11V8M8.5 11V4.5M11.5 11V6.5",
  check: "M3.5 8.5l3 3 6-7",
  close: "M4 4l8 8M12 4l-8 8",
  code: "M5.5 4.5L2 8l3.5 3.5M10.5 4.5L14 8l-3.5 3.5",
  copy: "M5.5 5.5h8v8h-8zM10.5 3.2v-.7h-8v8h.7",
  down: "M4.5 6.5L8 10l3.5-3.5",
  download: "M8 2.5v7.5M5 7.2l3 3 3-3M3 13.5h10",
  first: "M4 3.5v9M12 3.5L7.5 8l4.5 4.5",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  foldAll: "M5 2.5l3 3 3-3M5 13.5l3-3 3 3M3 8h10",
  foldDown: "M2.5 3h11v10h-11zM2.5 10h11",
  foldLeft: "M2.5 3h11v10h-11zM6 3v10",
  foldRight: "M2.5 3h11v10h-11zM10 3v10",
  foldUp: "M2.5 3h11v10h-11zM2.5 6h11",
  help: "M5.8 5.8a2.3 2.3 0 1 1 3.4 2C8.4 8.3 8 8.7 8 9.6M8 12.3v.1",
  last: "M12 3.5v9M4 3.5L8.5 8 4 12.5",
  maximise: "M9.5 2.5h4v4M13.5 2.5l-4 4M6.5 13.5h-4v-4M2.5 13.5l4-4",
  minus: "M3.5 8h9",
  more: "M3.2 8h.6M7.7 8h.6M12.2 8h.6",
  next: "M6 3.5L10.5 8 6 12.5",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  pin: "M5.5 2.5h5M6.3 2.5v4L4 9.8h8L9.7 6.5v-4M8 9.8V14",
  play: "M5 3.2v9.6L12.6 8z",
  plus: "M8 3.5v9M3.5 8h9",
  previous: "M10 3.5L5.5 8l4.5 4.5",
  redo: "M10.5 3l3 3-3 3M13.5 6H6.2a3.5 3.5 0 0 0 0 7H9",
  restore: "M13.5 6.5h-4v-4M9.5 6.5l4-4M2.5 9.5h4v4M6.5 9.5l-4 4",
  search: "M7 11.5a4.5 4.5 0 1 0 0-9 4.5 4.5 0 0 0 0 9zM10.3 10.3l3.2 3.2",
  share: "M8 10V2.5M5.3 5L8 2.3 10.7 5M3 8.5v5h10v-5",
  stop: "M4 4h8v8H4z",
  table: "M2.5 3h11v10h-11zM2.5 6.5h11M2.5 9.8h11M6.5 3v10",
  tidy: "M6 2.5h4v3H6zM2 10.5h4v3H2zM10 10.5h4v3h-4zM8 5.5V8M4 10.5V8h8v2.5",
  trash: "M3 4.5h10M6.5 4.5v-2h3v2M4.5 4.5l.5 9h6l.5-9",
  undo: "M5.5 3l-3 3 3 3M2.5 6h7.3a3.5 3.5 0 0 1 0 7H7",
  unfoldAll: "M5 5l3-3 3 3M5 11l3 3 3-3M3 8h10",
  up: "M4.5 9.5L8 6l3.5 3.5",
  warning: "M8 2.2l6.2 11H1.8zM8 6.5v3M8 11.4v.1",
  zoomIn: "M7 11.5a4.5 4.5 0 1 0 0-9 4.5 4.5 0 0 0 0 9zM10.3 10.3l3.2 3.2M5.2 7h3.6M7 5.2v3.6",
  zoomOut: "M7 11.5a4.5 4.5 0 1 0 0-9 4.5 4.5 0 0 0 0 9zM10.3 10.3l3.2 3.2M5.2 7h3.6",
};

export type IconName = keyof typeof PATHS;

export const Icon = ({ name }: { name: IconName }) => (
  <svg className="icon" viewBox="0 0 16 16" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
);
