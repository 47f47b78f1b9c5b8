// Finds a small part of a list that is enough, by Junker's QuickXplain.

type Test<T> = (chosen: T[]) => Promise<boolean>;

/** The part of `rest` that `taken` needs. The two together are enough, and `taken` alone is not. */
async function needed<T>(taken: T[], rest: T[], isEnough: Test<T>): Promise<T[]> {
  if (rest.length === 1) return rest;
  const [first, second] = [rest.slice(0, rest.length >> 1), rest.slice(rest.length >> 1)];
  if (await isEnough([...taken, ...first])) return needed(taken, first, isEnough);
  const ofSecond = await needed([...taken, ...first], second, isEnough);
  if (await isEnough([...taken, ...ofSecond])) return ofSecond;
  return [...(await needed([...taken, ...ofSecond], first, isEnough)), ...ofSecond];
}

/** Drops items until none can go. A test that is not monotonic may free one only after another. */
export async function irreducible<T>(enough: T[], isEnough: Test<T>): Promise<T[]> {
  for (const item of enough) {
    const others = enough.filter((other) => other !== item);
    if (await isEnough(others)) return irreducible(others, isEnough);
  }
  return enough;
}

/** `all` must be enough, and none of it not. For k of n items this takes about 2k log(n/k) tests. */
export const smallSubset = <T>(all: T[], isEnough: Test<T>) => needed([], all, isEnough);
