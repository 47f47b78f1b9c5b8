/** A record's own entry. Keys are users' names, and one may well be "constructor". */
export const own = <T>(record: Record<string, T> | undefined, key: string): T | undefined =>
  record && Object.hasOwn(record, key) ? record[key] : undefined;

/** A copy with one entry set, or removed if `value` is undefined. */
export function withEntry<T>(record: Record<string, T> | undefined, key: string, value?: T) {
  if (value !== undefined) return { ...record, [key]: value };
  return Object.fromEntries(Object.entries(record ?? {}).filter(([other]) => other !== key));
}

export function withKeyRenamed<T>(record: Record<string, T> | undefined, from: string, to: string) {
  const entries = Object.entries(record ?? {});
  return Object.fromEntries(entries.map(([key, value]) => [key === from ? to : key, value]));
}

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const isPlainRecord = (value: unknown): value is Record<string, unknown> =>
  isRecord(value) && Object.getPrototypeOf(value) === Object.prototype;

export const clamp = (value: number, low: number, high: number) =>
  Math.max(low, Math.min(value, high));

export const largest = (values: Iterable<number>) =>
  Array.from(values).reduce((a, b) => Math.max(a, b), 0);

export const largestBy = <T>(items: readonly T[], size: (item: T) => number): T | undefined =>
  items.reduce<T | undefined>((a, b) => (a === undefined || size(b) > size(a) ? b : a), undefined);
