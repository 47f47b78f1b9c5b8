/** Strokes on a 16 × 16 grid. */
const PATHS = {
  check: "M3.5 8.5l3 3 6-7",
  close: "M4 4l8 8M12 4l-8 8",
  down: "M4.5 6.5L8 10l3.5-3.5",
  up: "M4.5 9.5L8 6l3.5 3.5",
  first: "M4 3.5v9M12 3.5L7.5 8l4.5 4.5",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  help: "M5.8 5.8a2.3 2.3 0 1 1 3.4 2C8.4 8.3 8 8.7 8 9.6M8 12.3v.1",
  last: "M12 3.5v9M4 3.5L8.5 8 4 12.5",
  maximise: "M9.5 2.5h4v4M13.5 2.5l-4 4M6.5 13.5h-4v-4M2.5 13.5l4-4",
  minus: "M3.5 8h9",
  next: "M6 3.5L10.5 8 6 12.5",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  play: "M5 3.2v9.6L12.6 8z",
  plus: "M8 3.5v9M3.5 8h9",
  previous: "M10 3.5L5.5 8l4.5 4.5",
  redo: "M10.5 3l3 3-3 3M13.5 6H6.2a3.5 3.5 0 0 0 0 7H9",
  restore: "M13.5 6.5h-4v-4M9.5 6.5l4-4M2.5 9.5h4v4M6.5 9.5l-4 4",
  table: "M2.5 3h11v10h-11zM2.5 6.5h11M2.5 9.8h11M6.5 3v10",
  tidy: "M6 2.5h4v3H6zM2 10.5h4v3H2zM10 10.5h4v3h-4zM8 5.5V8M4 10.5V8h8v2.5",
  trash: "M3 4.5h10M6.5 4.5v-2h3v2M4.5 4.5l.5 9h6l.5-9",
  undo: "M5.5 3l-3 3 3 3M2.5 6h7.3a3.5 3.5 0 0 1 0 7H7",
  warning: "M8 2.2l6.2 11H1.8zM8 6.5v3M8 11.4v.1",
};

export type IconName = keyof typeof PATHS;

export const Icon = ({ name }: { name: IconName }) => (
  <svg className="icon" viewBox="0 0 16 16" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
);
