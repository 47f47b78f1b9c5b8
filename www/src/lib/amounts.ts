// Large whole numbers as people write them: 624 KiB, 1.33 GHz. What is written reads back exactly.

import { formatCount } from "./format";

export type Unit = "B" | "B/s" | "Hz" | "";

const DECIMAL = { T: 1e12, G: 1e9, M: 1e6, k: 1e3 };
const BINARY = { Ti: 2 ** 40, Gi: 2 ** 30, Mi: 2 ** 20, Ki: 2 ** 10 };

export function formatAmount(amount: number, unit: Unit): string {
  if (unit === "") return formatCount(amount);
  const [prefixes, parts] = unit === "B" ? [BINARY, 4] : [DECIMAL, 1000];
  const [prefix, factor] = Object.entries(prefixes).find(
    ([, size]) => amount >= size && amount % (size / parts) === 0,
  ) ?? ["", 1];
  return `${prefix ? amount / factor : formatCount(amount)} ${prefix}${unit}`;
}

const EXAMPLES = { B: "624 KiB", "B/s": "64 GB/s", Hz: "1.5 GHz", "": "16" };

/** Throws an Error that says what to type. */
export function parseAmount(text: string, unit: Unit): number {
  const plain = text.trim().replace(/(?<=\d)[, _](?=\d{3}(?!\d))/g, "");
  const pattern = new RegExp(`^([\\d.]+(?:e\\+?\\d+)?)\\s*([kmgt]i?)?(?:${unit})?$`, "i");
  const [, digits, prefix = ""] = pattern.exec(plain) ?? [];
  const [, factor = 1] =
    Object.entries({ ...DECIMAL, ...BINARY }).find(
      ([name]) => name.toLowerCase() === prefix.toLowerCase(),
    ) ?? [];
  const product = Number(digits) * factor;
  // 1.1 × 10⁹ is a hair over a whole number in binary.
  const amount = Number.isInteger(product) ? product : Number(product.toPrecision(15));
  if (Number.isInteger(amount)) return amount;
  throw new Error(`Enter a whole number, such as ${EXAMPLES[unit]}.`);
}
