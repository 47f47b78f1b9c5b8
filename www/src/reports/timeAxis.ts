import { scaleLinear } from "d3-scale";
import type { Tick } from "../charts/axes";
import type { Span } from "../charts/zoom";
import { formatCompact } from "../lib/format";
import type { Step } from "../state/results";
import { durationOf, isHost } from "./steps";

type Timed = Pick<Step, "kind" | "start" | "cycles" | "repeats">;

/** Shortened, the host's transfers together take this much of the chip's time, and one at most so much. */
const HOST_ROOM = { all: 0.25, each: 0.08 };

/**
 * Where each step lies along the trace. A unit is one cycle, except within a shortened host
 * transfer: the link to the host is so slow that it would leave the chip's steps no room.
 */
export class TimeAxis {
  /** Where each step begins, and where the last ends. */
  readonly #edges = [0];
  readonly #steps: Timed[];
  /** Whether the host's transfers take long enough for shortening to help. */
  readonly hostDominates: boolean;

  constructor(steps: Timed[], shorten: boolean) {
    const total = (some: Timed[]) => some.reduce((sum, step) => sum + durationOf(step), 0);
    const transfers = steps.filter(isHost);
    const onChip = total(steps) - total(transfers);
    this.#steps = steps;
    this.hostDominates = onChip > 0 && total(transfers) > onChip;
    const longest =
      shorten && this.hostDominates
        ? onChip * Math.min(HOST_ROOM.each, HOST_ROOM.all / transfers.length)
        : Number.POSITIVE_INFINITY;
    for (const step of steps) {
      const length = isHost(step) ? Math.min(durationOf(step), longest) : durationOf(step);
      this.#edges.push(this.length + length);
    }
  }

  get length() {
    return this.#edges.at(-1) ?? 0;
  }

  spanOf(first: number, last = first): Span {
    return [this.#edges[first] ?? this.length, this.#edges[last + 1] ?? this.length];
  }

  isShortened(index: number) {
    const [[begin, end], step] = [this.spanOf(index), this.#steps[index]];
    return step !== undefined && end - begin < durationOf(step) - 0.5;
  }

  /** The step at a position, or the nearest if that is off either end. */
  stepAt(position: number) {
    let [low, high] = [0, this.#steps.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (this.spanOf(middle)[0] <= position) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /** Round counts of true cycles. None falls inside a shortened step. */
  ticks = ([low, high]: Span, count: number): Tick[] => {
    const [first = 0, second = 1] = scaleLinear([0, high - low], [0, 1]).ticks(count * 0.8);
    const stride = Math.max(second - first, 1);
    const ticks: Tick[] = [];
    for (let index = this.stepAt(low); index <= this.stepAt(high); index++) {
      const [step, [begin, end]] = [this.#steps[index], this.spanOf(index)];
      if (!step) break;
      const shift = begin - step.start;
      const until = this.isShortened(index) ? begin + 1e-6 : end;
      const from = Math.ceil((Math.max(begin, low) - shift) / stride - 1e-9) * stride;
      for (
        let cycle = Math.abs(from);
        cycle + shift < until && cycle + shift <= high;
        cycle += stride
      ) {
        ticks.push({ at: cycle + shift, text: formatCompact(cycle) });
      }
    }
    return ticks;
  };
}
