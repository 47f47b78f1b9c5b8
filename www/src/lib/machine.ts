// How tiles are numbered and named across IPUs: ipu × tiles + tile, with each IPU's I/O tiles last.

import type { Target } from "tilescope";

export type Machine = Pick<Target, "tiles" | "ipus" | "ioTiles">;

/** Of all IPUs. `tiles` counts those of one. */
export const tileCount = ({ tiles, ipus }: Machine) => tiles * ipus;

export const ipuOf = ({ tiles }: Machine, tile: number) => Math.floor(tile / tiles);

export const isIoTile = ({ tiles, ioTiles }: Machine, tile: number) =>
  tile % tiles >= tiles - ioTiles;

export const tilesOfIpu = ({ tiles }: Pick<Machine, "tiles">, ipu: number) =>
  Array.from({ length: tiles }, (_, tile) => ipu * tiles + tile);

/** The half-open range of an IPU's compute tiles, or of its I/O tiles. */
export function tileSetOf({ tiles, ioTiles }: Machine, ipu: number, isIo: boolean) {
  const end = (ipu + 1) * tiles;
  return (isIo ? [end - ioTiles, end] : [end - tiles, end - ioTiles]) as [number, number];
}

/** A tile's number, with where it is if that needs saying: "70 (IPU 1)". */
export function tileLabel(machine: Machine | undefined, tile: number): string {
  const places = [
    machine && machine.ipus > 1 && `IPU ${ipuOf(machine, tile)}`,
    machine && isIoTile(machine, tile) && "I/O",
  ].filter(Boolean);
  return places.length > 0 ? `${tile} (${places.join(", ")})` : String(tile);
}

/** "IPU 2", "IPUs 0–3" or "IPUs 0, 2", from numbers in order. */
export function describeIpus(ipus: readonly number[]): string {
  const [first = 0, last = 0] = [ipus[0], ipus.at(-1)];
  if (ipus.length === 1) return `IPU ${first}`;
  return `IPUs ${last - first === ipus.length - 1 ? `${first}–${last}` : ipus.join(", ")}`;
}
