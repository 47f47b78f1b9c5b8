// Sessions give back all that they took, however they end.

import { init, load, Session } from "tilescope";
import { expect, test } from "vitest";
import instantiate from "../../pkg/tilescope.js";
import { readJson } from "../../scripts/lib/process.mjs";
import { tensor } from "./support/api.js";

await init();
const { memory } = await instantiate();

test("a thousand sessions, run, cancelled or refused, leave the engine's memory as a hundred do", () => {
  const ir = load(readJson("tests/node/samples/graph-1.json"));
  const inputs = {
    x: tensor("float32", [2, 2], [1, 2, 3, 4]),
    xs: tensor("float32", [3, 2], [1, 2, 3, 4, 5, 6]),
  };
  const uses = [
    (session) => session.run(inputs, { watch: "all", precision: true }),
    (session) => session.start(inputs).advance({ steps: 3 }),
    (session) => expect(() => session.run({})).toThrow("missing"),
    (session) => [session.trace(), session.inspect({ kind: "transfers" })],
  ];
  const sizeAfter = (count) => {
    for (let made = 0; made < count; made++) {
      expect(() => new Session(ir, { tiles: 1 })).toThrow("tile");
      const session = new Session(ir, { tiles: 4 + (made % 5) });
      uses[made % uses.length](session);
      session.dispose();
    }
    return memory.buffer.byteLength;
  };
  const settled = sizeAfter(100);
  expect(sizeAfter(1000)).toBe(settled);
});
