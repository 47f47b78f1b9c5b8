export const bytesOf = async (blob: Blob) => new Uint8Array(await blob.arrayBuffer());

export async function fetchBytes(address: string) {
  const response = await fetch(address);
  if (!response.ok) throw new Error(`The server answered ${response.status} for ${address}.`);
  return bytesOf(await response.blob());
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
