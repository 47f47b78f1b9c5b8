// Sound and damaged options and queries, put to a valid graph before, during and after a run.

import { load, Session } from "tilescope";
import { anyGraph } from "./graphs.js";
import { anyMachine } from "./machines.js";
import { mutateJson } from "./mutate.js";
import { inputsFor, unlessRefused } from "./outcomes.js";

function anyQuery(dice, ir, { stepCount, target }) {
  const { name: tensor, shape, producer: op } = dice.pick(ir.tensors);
  const [tile, step] = [dice.int(0, target.tiles - 1), dice.int(0, stepCount - 1)];
  const scope = dice.pick([{}, { step }, { op }]);
  const axes = dice.shuffled([...shape.keys()]);
  const window = {
    ...{ rowAxes: axes.slice(0, 1), columnAxes: axes.slice(1, 3), at: shape.map(() => 0) },
    ...{ rows: [0, 9], columns: [1, 99], maxWidth: 5, maxHeight: 3, peaks: dice.chance(0.5) },
  };
  const of = dice.pick(["values", "reference", "absolute", "relative", "ulps"]);
  const fields = {
    steps: {},
    precision: {},
    overflows: {},
    ops: { tile },
    timeline: { maxRows: 4, tiles: [0, 9], steps: [0, 9] },
    activity: scope,
    flows: scope,
    memory: { step },
    tile: { tile, step },
    liveness: { tile },
    plans: { op, limit: 3 },
    transfers: { ...scope, tile, limit: 3 },
    exchange: { ...scope, maxSize: 3, senders: [0, 9], receivers: [0, 9] },
    moves: { ...scope, offset: 1, limit: 3 },
    tensor: { tensor },
    share: { tensor, tile, limit: 3 },
    statistics: { tensor, of, bins: 4 },
    element: { tensor, index: shape.map((size) => size - 1) },
    owners: { tensor, window: { ...window, shape } },
    values: { tensor, window, of },
    matches: { tensor, window, of, low: 0, high: 1 },
  };
  const kind = dice.pick(Object.keys(fields));
  return { kind, ...fields[kind] };
}

export function fuzz(dice, show) {
  const { file } = anyGraph(dice);
  const ir = load(file);
  const damaged = (value) => (dice.chance(0.6) ? mutateJson(dice, value) : value);
  const planned = ir.tensors.find(({ producer }) => /^(matmul|conv)/.test(producer ?? ""));
  const plans = planned && { [planned.producer]: { rows: 1, columns: 1, inner: 1, serial: 1 } };
  const options = damaged({
    ...anyMachine(dice),
    roundingSeed: 1,
    stochasticRounding: true,
    plans,
  });
  show({ ...file, session: options });
  const session = unlessRefused(() => new Session(ir, options));
  if (!session) return "refused";
  try {
    const profile = session.profile();
    const inputs = inputsFor(ir, dice);
    const run =
      dice.chance(0.8) &&
      unlessRefused(() => session.start(inputs, { watch: "all", precision: dice.chance(0.5) }));
    if (run) unlessRefused(() => run.advance({ steps: dice.pick([2, Infinity, Infinity]) }));
    for (const query of dice.list(20, () => damaged(anyQuery(dice, ir, profile)))) {
      show({ ...file, session: options, ui: { query } });
      unlessRefused(() => session.inspect(query));
    }
  } finally {
    session.dispose();
  }
  return "accepted";
}
