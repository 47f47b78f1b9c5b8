// What the page's code uses of a browser and Node 20 lacks, for tests that run it in Node.

Map.groupBy ??= (items, keyOf) => {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
};

const contents = new WeakMap();

/** Node reads a blob only through a promise, so these remember what they were made of. */
const remembering = (Base) =>
  class extends Base {
    constructor(parts = [], ...rest) {
      super(parts, ...rest);
      contents.set(
        this,
        Buffer.concat(parts.map((part) => contents.get(part) ?? Buffer.from(part))),
      );
    }

    slice(begin, end) {
      return new Blob([contents.get(this).subarray(begin, end)]);
    }

    static [Symbol.hasInstance] = (value) => contents.has(value);
  };

globalThis.Blob = remembering(Blob);
globalThis.File = remembering(File);

globalThis.FileReaderSync = class {
  readAsArrayBuffer = (blob) => new Uint8Array(contents.get(blob)).buffer;
  readAsDataURL = (blob) => `data:;base64,${contents.get(blob).toString("base64")}`;
};
