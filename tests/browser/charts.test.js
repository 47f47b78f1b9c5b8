// The arithmetic under the charts. It needs no browser.

import { scaleLinear } from "d3-scale";
import { expect, test } from "vitest";
import { ticksOf } from "../../www/src/charts/axes.ts";
import { barsOf } from "../../www/src/charts/marks.ts";
import { csvHeadings, csvRows, sorted } from "../../www/src/charts/table.ts";
import { confine } from "../../www/src/charts/zoom.ts";
import { TimeAxis } from "../../www/src/reports/timeAxis.ts";
import { seeded } from "./support/seeded.js";

test("a spike has a bar, at any width and zoom", () => {
  const below = seeded(11);
  for (let round = 0; round < 300; round++) {
    const count = 1 + below(5000);
    const view = confine([below(count) + 0.3, below(2 * count)], [0, count], 1 + below(count));
    const spike = Math.floor(view[0] + ((view[1] - view[0]) * below(1000)) / 1000);
    const scale = scaleLinear(view, [60, 61 + below(900)]);
    const bars = barsOf(scale, count, (index) => (index === spike ? 2 : 1));
    const bar = bars.find(({ index }) => index === spike);
    expect(Math.abs(bar.x + bar.width / 2 - scale(spike + 0.5))).toBeLessThanOrEqual(2);
    expect(bars.every(({ index }) => index >= 0 && index < count)).toBe(true);
  }
});

test("a zoomed view stays inside its axis, and is never too narrow", () => {
  const below = seeded(5);
  for (let round = 0; round < 500; round++) {
    const [length, least, from] = [1 + below(3000), 1 + below(40), below(6000) - 2000];
    const [begin, end] = confine([from, from + below(4000)], [0, length], least);
    expect(begin).toBeGreaterThanOrEqual(0);
    expect(end).toBeLessThanOrEqual(length);
    expect(end - begin).toBeGreaterThanOrEqual(Math.min(least, length));
  }
});

test("the trace's ticks name true cycles, however the host's transfers are shortened", () => {
  const below = seeded(3);
  for (let round = 0; round < 200; round++) {
    let start = 0;
    const steps = Array.from({ length: 2 + below(40) }, (_, index) => {
      const kind = index === 1 || below(4) > 0 ? "compute" : "hostWrite";
      const cycles = 1 + below(kind === "compute" ? 900 : 200_000);
      const step = { kind, start, cycles, repeats: 1 + below(3) };
      start += step.cycles * step.repeats;
      return step;
    });
    expect(new TimeAxis(steps, false).length).toBe(start);

    const time = new TimeAxis(steps, true);
    const onChip = steps
      .filter(({ kind }) => kind === "compute")
      .reduce((sum, { cycles, repeats }) => sum + cycles * repeats, 0);
    expect(onChip / time.length).toBeGreaterThanOrEqual(0.5);
    for (const index of steps.keys()) {
      const [begin, end] = time.spanOf(index);
      expect(time.stepAt((begin + end) / 2)).toBe(index);
    }
    const ticks = time.ticks([0, time.length], 8);
    expect(ticks.length).toBeGreaterThan(2);
    for (const { at, text } of ticks) {
      const index = time.stepAt(at);
      const cycle =
        Number.parseFloat(text.replace(/,/g, "")) * ({ K: 1e3, M: 1e6 }[text.at(-1)] ?? 1);
      expect(cycle).toBeCloseTo(steps[index].start + at - time.spanOf(index)[0], 3);
    }
  }
});

test("steps that overlap in time overlap on the trace, and only waits for the host are shortened", () => {
  const step = (kind, start, cycles) => ({ kind, start, cycles, repeats: 1 });
  const steps = [
    step("hostWrite", 0, 10_000),
    step("hostWrite", 10_000, 10_000),
    step("compute", 10_000, 400),
    step("link", 20_000, 100),
    step("compute", 20_100, 500),
    step("compute", 20_100, 300),
  ];
  const time = new TimeAxis(steps, true);
  const [, write, first, link, long, short] = steps.map((_, index) => time.spanOf(index));
  expect([first[0], link[0], long[0]]).toEqual([write[0], write[1], short[0]]);
  expect([first, link, long, short].map(([begin, end]) => end - begin)).toEqual([
    400, 100, 500, 300,
  ]);
  expect(time.breaks).toEqual([
    [0, write[0]],
    [first[1], write[1]],
  ]);
  expect(time.length).toBe(long[1]);
});

test("ticks are round: binary for bytes, and under the middle of an item", () => {
  expect(ticksOf({ kind: "bytes", domain: [0, 7168] }, 4).map(({ text }) => text)).toEqual([
    "0 B",
    "2 KiB",
    "4 KiB",
    "6 KiB",
  ]);
  expect(ticksOf({ kind: "index", domain: [0, 1] }, 8)).toEqual([{ at: 0.5, text: "0" }]);
  expect(ticksOf({ kind: "index", counted: true, domain: [0, 2] }, 8)).toEqual([
    { at: 0.5, text: "1" },
    { at: 1.5, text: "2" },
  ]);
});

test("ticks that are close together still read differently", () => {
  for (const domain of [
    [1_049_000, 1_049_300],
    [3000, 3064],
    [0, 3],
  ]) {
    const texts = ticksOf({ kind: "bytes", domain }, 5).map(({ text }) => text);
    expect(texts.length).toBeGreaterThan(1);
    expect(new Set(texts).size).toBe(texts.length);
  }
});

test("names stay text in a CSV file, and figures stay exact", () => {
  const columns = [
    { heading: "Name", value: ([name]) => name },
    { heading: "Sent", unit: "bytes", value: ([, bytes]) => bytes },
  ];
  const rows = [["=1+1", 1048576], ['a "b", c', -2], ["two\nlines"], [" @x", 0.25]];
  expect(csvHeadings(columns) + csvRows(columns, rows)).toBe(
    `Name,Sent (bytes)\r\n'=1+1,1048576\r\n"a ""b"", c",-2\r\n"two\nlines",\r\n' @x,0.25\r\n`,
  );
});

test("empty cells sort last either way, and names by their numbers", () => {
  const column = { value: ([cell]) => cell };
  const order = (cells, descending) =>
    sorted(
      cells.map((cell) => [cell]),
      column,
      descending,
    ).flat();
  expect(order([2, undefined, Number.NaN, 10], true)).toEqual([Number.NaN, 10, 2, undefined]);
  expect(order(["op10", undefined, "op2"], false)).toEqual(["op2", "op10", undefined]);
});
