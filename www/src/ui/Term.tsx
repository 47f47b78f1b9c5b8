import type { ReactNode } from "react";
import { Focusable } from "react-aria-components";
import { Hint } from "./buttons";

const DEFINITIONS = {
  "always live": "Memory that a tile holds for the whole run, such as weights, code and stack.",
  balance: "The tiles’ mean busy cycles over the slowest tile’s. At 100% no tile waits.",
  compute: "A step in which each tile works on its own memory, and can reach no other.",
  cycle: "One tick of the modelled chip’s clock. Counts of cycles are estimates.",
  exchange: "A step in which tiles copy data from each other’s memory.",
  float64: "The same graph run with 64-bit floats, which errors are measured against.",
  gap: "Memory between variables that alignment or reuse leaves unfilled.",
  host: "The computer that feeds the chip its inputs and collects its outputs.",
  IPU: "One chip of tiles. Several are joined by links, and work at the same time.",
  "I/O tiles": "The last tiles of an IPU, which can talk to the host while the others compute.",
  link: "A step in which IPUs copy data to each other, more slowly than tiles of one IPU do.",
  live: "A variable is live from the step that writes it to the last step that reads it.",
  mapping: "Which tile holds each element of a tensor.",
  message: "A tile’s copy of data that it receives from another tile in an exchange.",
  origin: "Where a fault begins: the operands are sound and the result is not.",
  overflow: "A value too large for its type. The largest float16 is 65,504.",
  overhead: "An estimate of a tile’s code, stack and vertex state.",
  partials: "The running sums inside a sum or matmul, which may be wider than its operands.",
  saturate: "To store the type’s largest value in place of one that overflows, as an IPU does.",
  subnormal: "A float so near zero that it has fewer digits. In float16, one below 2⁻¹⁴.",
  superstep: "One round of a tile program: tiles sync, exchange data, then compute.",
  sync: "The wait before an exchange, until the slowest tile has finished.",
  temporary: "Memory that an op needs only while it runs.",
  tile: "A small processor with a memory of its own. A chip has over a thousand.",
  ulp: "Unit in the last place: the distance between neighbouring values of a float type.",
  underflow: "A value so small that its type stores zero in its place.",
  vertex: "One piece of work on one tile. A compute step runs many at once.",
};

type TermName = keyof typeof DEFINITIONS;

/** A word of the trade, with its definition on focus or hover. Never put one inside a control. */
export const Term = ({ of, children = of }: { of: TermName; children?: ReactNode }) => (
  <Hint text={DEFINITIONS[of]}>
    <Focusable>
      <dfn className="term">{children}</dfn>
    </Focusable>
  </Hint>
);
