import { formatCount } from "../lib/format";

export const signed = (difference: number, format: (size: number) => string) =>
  `${difference < 0 ? "−" : difference > 0 ? "+" : ""}${format(Math.abs(difference))}`;

/** B − A as a share of A, where A is not zero. */
export function signedShare({ a, difference }: { a: number; difference: number }): string {
  if (a === 0 || difference === 0) return "";
  return signed((100 * difference) / a, (percent) => {
    if (percent < 0.1) return "<0.1%";
    // A fall of 99.6% is not one of 100%.
    const fine = percent < 10 || (percent > 99 && percent < 100);
    return `${fine ? Math.floor(percent * 10) / 10 : formatCount(percent)}%`;
  });
}

/** B − A of a cost. Less is blue and more is orange, as on the chip. */
export const Delta = ({ of, children }: { of: number; children: string }) => (
  <span className="delta" data-sign={Math.sign(of)}>
    {children}
  </span>
);
