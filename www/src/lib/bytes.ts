export async function fetchFile(address: string) {
  const response = await fetch(address);
  if (!response.ok) throw new Error(`The server answered ${response.status} for ${address}.`);
  return response.blob();
}

/** `fromCharCode` takes its bytes as arguments, of which a call can have only so many. */
const CHUNK = 0x2000;

export function toBase64(bytes: Uint8Array): string {
  const chunks = [];
  for (let at = 0; at < bytes.length; at += CHUNK) {
    chunks.push(String.fromCharCode(...bytes.subarray(at, at + CHUNK)));
  }
  return btoa(chunks.join(""));
}

export function fromBase64(text: string) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  return bytes;
}

/** For text from outside. Undefined if it is not base64. */
export function tryFromBase64(text: string) {
  try {
    return fromBase64(text);
  } catch {
    return undefined;
  }
}

/** FNV-1a, twice over with two primes, since a clash would give one file's values for another's. */
export function digestOf(bytes: Uint8Array): string {
  let [first, second] = [0x811c9dc5, 0x811c9dc5];
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at] ?? 0;
    first = Math.imul(first ^ byte, 0x01000193);
    second = Math.imul((second >>> 15) ^ second ^ byte, 0x5bd1e995);
  }
  return [bytes.length, first >>> 0, second >>> 0].map((part) => part.toString(36)).join("-");
}
