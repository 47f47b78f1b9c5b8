import type { ReactNode } from "react";

/** One entry of a legend. `colour` is any CSS colour, such as `var(--compute)`. */
export const Swatch = (props: { colour: string; line?: boolean; children: ReactNode }) => (
  <span className="legend">
    <i className="swatch" data-line={props.line} style={{ backgroundColor: props.colour }} />
    {props.children}
  </span>
);
