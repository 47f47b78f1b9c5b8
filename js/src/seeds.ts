// PopXL's `create_seeds`, which draws from NumPy's `default_rng`: PCG64 behind a SeedSequence.

import { checkOptions, expected } from "./arguments.js";
import type { HostTensor } from "./host.js";

const POOL_WORDS = 4;
const PCG_MULTIPLIER = 0x2360ed051fc65da44385df649fccf645n;

const spread = (word: number) => (word ^ (word >>> 16)) >>> 0;

/** A hash whose constant moves on with every word. */
function hasher(start: number, multiplier: number) {
  let constant = start;
  return (word: number) => {
    const masked = word ^ constant;
    constant = Math.imul(constant, multiplier);
    return spread(Math.imul(masked, constant));
  };
}

/** The two 128-bit numbers that a SeedSequence makes of a seed of up to 128 bits. */
function expandSeed(seed: bigint): [state: bigint, stream: bigint] {
  const hashIn = hasher(0x43b0d7e5, 0x931e8875);
  const pool = Array.from({ length: POOL_WORDS }, (_, i) =>
    hashIn(Number(BigInt.asUintN(32, seed >> BigInt(32 * i)))),
  );
  const word = (i: number) => pool[i % POOL_WORDS] as number;
  for (let from = 0; from < POOL_WORDS; from++) {
    for (let to = 0; to < POOL_WORDS; to++) {
      if (to === from) continue;
      pool[to] = spread(
        Math.imul(0xca01f9dd, word(to)) - Math.imul(0x4973f715, hashIn(word(from))),
      );
    }
  }
  const hashOut = hasher(0x8b51f9dd, 0x58f38ded);
  const half = (i: number) => BigInt(hashOut(word(i))) | (BigInt(hashOut(word(i + 1))) << 32n);
  return [(half(0) << 64n) | half(2), (half(4) << 64n) | half(6)];
}

function pcg64(seed: bigint): () => bigint {
  const [start, stream] = expandSeed(seed);
  const increment = (stream << 1n) | 1n;
  const step = (state: bigint) => BigInt.asUintN(128, state * PCG_MULTIPLIER + increment);
  let state = step(step(0n) + start);
  return () => {
    state = step(state);
    const [folded, turn] = [BigInt.asUintN(64, (state >> 64n) ^ state), state >> 122n];
    return BigInt.asUintN(64, (folded >> turn) | (folded << (64n - turn)));
  };
}

function toUint64(value: unknown, name: string): bigint {
  const whole = typeof value === "bigint" || Number.isSafeInteger(value);
  const big = whole ? BigInt(value as bigint) : -1n;
  if (BigInt.asUintN(64, big) === big) return big;
  throw expected(
    "invalid_option",
    `createSeeds: ${name}`,
    "a whole number from 0 to 2^64 - 1",
    value,
  );
}

/** A value for a random op's seed tensor: the same two words that PopXL makes of this number. */
export function createSeeds(
  seed: number | bigint,
  options: { offset?: number | bigint } = {},
): HostTensor<"uint32"> {
  checkOptions(options, "createSeeds", ["offset"]);
  const draw = pcg64(toUint64(seed, "seed") + toUint64(options.offset ?? 0, "offset"))();
  const data = Uint32Array.of(Number(draw >> 32n), Number(BigInt.asUintN(32, draw)));
  return { dtype: "uint32", shape: [2], data };
}
