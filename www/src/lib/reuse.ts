import { isPlainRecord, own } from "./collections";

const presentKeys = (record: Record<string, unknown>) =>
  Object.keys(record).filter((key) => record[key] !== undefined);

/**
 * `next`, made of the parts of `previous` that it equals. What has not changed then keeps its
 * identity, so it is not compiled again, and the history holds it only once.
 */
export function reuse<T>(previous: unknown, next: T): T {
  if (Object.is(previous, next)) return previous as T;
  if (Array.isArray(previous) && Array.isArray(next)) {
    const items = next.map((item, at) => reuse(previous[at], item));
    const isSame =
      items.length === previous.length && items.every((item, at) => Object.is(item, previous[at]));
    return (isSame ? previous : items) as T;
  }
  if (isPlainRecord(previous) && isPlainRecord(next)) {
    const entries = presentKeys(next).map(
      (key) => [key, reuse(own(previous, key), next[key])] as const,
    );
    const isSame =
      entries.length === presentKeys(previous).length &&
      entries.every(([key, part]) => Object.is(part, own(previous, key)));
    return (isSame ? previous : Object.fromEntries(entries)) as T;
  }
  return next;
}

/** `make`, which is called again only for other arguments than the last. */
export function rememberLast<Parameters extends unknown[], T>(make: (...all: Parameters) => T) {
  let last: { given: Parameters; made: T } | undefined;
  return (...given: Parameters): T => {
    if (!last?.given.every((one, at) => one === given[at])) last = { given, made: make(...given) };
    return last.made;
  };
}
