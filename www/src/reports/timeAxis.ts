import { scaleLinear } from "d3-scale";
import type { Tick } from "../charts/axes";
import type { Span } from "../charts/zoom";
import { largestBy } from "../lib/collections";
import { formatCompact } from "../lib/format";
import type { Step } from "../state/results";
import { durationOf, isHost } from "./steps";

type Timed = Pick<Step, "kind" | "start" | "cycles" | "repeats">;

/** The cycles between two moments at which a step begins or ends. */
interface Stretch {
  start: number;
  cycles: number;
  /** Only the host is at work. */
  isIdle: boolean;
}

/** Shortened, the host's transfers together take this much of the chip's time, and one at most so much. */
const HOST_ROOM = { all: 0.25, each: 0.08 };

const endOf = (step: Timed) => step.start + durationOf(step);

function stretchesOf(steps: Timed[]): Stretch[] {
  const changes = new Map([[0, 0]]);
  const change = (cycle: number, by: number) => changes.set(cycle, (changes.get(cycle) ?? 0) + by);
  for (const step of steps) {
    change(step.start, isHost(step) ? 0 : 1);
    change(endOf(step), isHost(step) ? 0 : -1);
  }
  const moments = [...changes.keys()].sort((a, b) => a - b);
  let atWork = 0;
  return moments.slice(0, -1).map((start, at) => {
    atWork += changes.get(start) ?? 0;
    return { start, cycles: (moments[at + 1] ?? start) - start, isIdle: atWork === 0 };
  });
}

/**
 * Where each step lies along the trace. A unit is one cycle, except where the tiles only wait for
 * the host and that is shortened: its link is so slow that it would leave the chip's steps no room.
 */
export class TimeAxis {
  readonly #steps: Timed[];
  readonly #stretches: Stretch[];
  /** Of each cycle at which a step begins or ends. */
  readonly #positions = new Map([[0, 0]]);
  /** Where the axis is cut short. */
  readonly breaks: Span[] = [];
  readonly length: number = 0;
  /** Whether the host's transfers take long enough for shortening to help. */
  readonly hostDominates: boolean;

  constructor(steps: Timed[], shorten: boolean) {
    const total = (some: Stretch[]) => some.reduce((sum, { cycles }) => sum + cycles, 0);
    this.#steps = steps;
    this.#stretches = stretchesOf(steps);
    const waits = this.#stretches.filter(({ isIdle }) => isIdle);
    const onChip = total(this.#stretches) - total(waits);
    this.hostDominates = onChip > 0 && total(waits) > onChip;
    const longest =
      shorten && this.hostDominates
        ? onChip * Math.min(HOST_ROOM.each, HOST_ROOM.all / waits.length)
        : Number.POSITIVE_INFINITY;
    for (const { start, cycles, isIdle } of this.#stretches) {
      if (isIdle && cycles > longest) this.breaks.push([this.length, this.length + longest]);
      this.length += isIdle ? Math.min(cycles, longest) : cycles;
      this.#positions.set(start + cycles, this.length);
    }
  }

  #positionOf = (cycle = -1) => this.#positions.get(cycle) ?? this.length;

  /** From the beginning of one step to the end of another. */
  spanOf(first: number, last = first): Span {
    const [from, to] = [this.#steps[first], this.#steps[last]];
    return [this.#positionOf(from?.start), this.#positionOf(to && endOf(to))];
  }

  /** The step at a position, or else the nearest, of those that are given. */
  stepAt(position: number, among: number[] = [...this.#steps.keys()]) {
    const nearness = (index: number) => {
      const [begin, end] = this.spanOf(index);
      return position >= begin && position < end ? 1 : Math.min(position - begin, end - position);
    };
    return largestBy(among, nearness) ?? 0;
  }

  /** Round counts of true cycles. None falls inside a shortened stretch. */
  ticks = ([low, high]: Span, count: number): Tick[] => {
    const [first = 0, second = 1] = scaleLinear([0, high - low], [0, 1]).ticks(count * 0.8);
    const stride = Math.max(second - first, 1);
    const ticks: Tick[] = [];
    for (const { start, cycles } of this.#stretches) {
      const [begin, end] = [this.#positionOf(start), this.#positionOf(start + cycles)];
      const until = start + (end - begin < cycles - 0.5 ? 1 : cycles);
      const from = Math.ceil((start + Math.max(low - begin, 0)) / stride - 1e-9) * stride;
      for (let cycle = Math.abs(from); cycle < until; cycle += stride) {
        const at = begin + (cycle - start);
        if (at > high) break;
        ticks.push({ at, text: formatCompact(cycle) });
      }
    }
    return ticks;
  };
}
