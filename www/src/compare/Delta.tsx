import { formatCount } from "../lib/format";

export const signed = (difference: number, format: (size: number) => string) =>
  `${difference < 0 ? "−" : difference > 0 ? "+" : ""}${format(Math.abs(difference))}`;

/** B − A as a share of A, where A is not zero. */
export function signedShare({ a, difference }: { a: number; difference: number }): string {
  if (a === 0 || difference === 0) return "";
  const percent = (100 * difference) / a;
  return signed(
    percent,
    (size) =>
      `${size < 0.1 ? "<0.1" : size < 10 || (size > 99 && size < 100) ? Math.floor(size * 10) / 10 : formatCount(size)}%`,
  );
}

/** B − A of a cost. Less is blue and more is orange, as on the chip. */
export const Delta = ({ of, children }: { of: number; children: string }) => (
  <span className="delta" data-sign={Math.sign(of)}>
    {children}
  </span>
);
