// How times are taken. V8 optimises in the background and shared cores add noise, so engines warm
// up until they settle, take turns in one process, and are compared by their minima.

const RUNS_PER_TURN = 5;
const ROUNDS = 12;
const WARM_UP = { leastRuns: 200, quietRuns: 25, gain: 0.02, mostMs: 8000 };

export async function timed(action) {
  const start = performance.now();
  const result = await action();
  return { ms: performance.now() - start, result };
}

/** The least time of a few calls. `action` gets the call's number, to vary its inputs by. */
export async function bestOfTurn(action) {
  let best = Number.POSITIVE_INFINITY;
  for (let run = 0; run < RUNS_PER_TURN; run++) {
    best = Math.min(best, (await timed(() => action(run))).ms);
  }
  // Lets the event loop collect garbage and finish compiling outside the timed calls.
  await new Promise((resume) => setTimeout(resume));
  return best;
}

async function warmUp(action, mostMs) {
  const deadline = performance.now() + mostMs;
  let best = Number.POSITIVE_INFINITY;
  let lastGain = 0;
  for (let runs = RUNS_PER_TURN; performance.now() < deadline; runs += RUNS_PER_TURN) {
    const ms = await bestOfTurn(action);
    if (ms < best * (1 - WARM_UP.gain)) [best, lastGain] = [ms, runs];
    if (runs >= WARM_UP.leastRuns && runs - lastGain >= WARM_UP.quietRuns) return;
  }
}

/** Each action's least time in milliseconds. */
export async function race(actions, rounds = ROUNDS, warmUpMs = WARM_UP.mostMs) {
  for (const action of actions) await warmUp(action, warmUpMs);
  const best = actions.map(() => Number.POSITIVE_INFINITY);
  for (let round = 0; round < rounds; round++) {
    for (const [i, action] of actions.entries()) {
      best[i] = Math.min(best[i], await bestOfTurn(action));
    }
  }
  return best;
}
