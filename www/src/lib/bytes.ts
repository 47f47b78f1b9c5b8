export const bytesOf = async (blob: Blob) => new Uint8Array(await blob.arrayBuffer());

export async function fetchBytes(address: string) {
  const response = await fetch(address);
  if (!response.ok) throw new Error(`The server answered ${response.status} for ${address}.`);
  return bytesOf(await response.blob());
}
