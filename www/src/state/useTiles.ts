import { useMemo } from "react";
import { create } from "zustand";
import { useTile, useTileCount } from "./results";
import { useView } from "./view";

/** With more tiles than this, a mapping that has not been drawn is taken to be too fine to label. */
const MOST_NEAR_TILES = 64;

const useDrawnMapping = create<{ tensor?: string; tilesUsed?: number; near?: boolean }>(() => ({}));

/** The tensor view says here whether tiles' regions were large enough to tell apart. */
export const noteOwnersNear = (tensor: string, tilesUsed: number, near: boolean) =>
  useDrawnMapping.setState({ tensor, tilesUsed, near });

/** The same for the chip, which serves as the tensor view's legend. */
export const useOwnersNear = (tensor: string | undefined, tilesUsed = 0) =>
  useDrawnMapping((drawn) =>
    drawn.tensor === tensor && drawn.tilesUsed === tilesUsed
      ? drawn.near === true
      : tilesUsed <= MOST_NEAR_TILES,
  );

/** Every selected tile that the chip has, in order. */
export function useSelectedTiles(): number[] {
  const tile = useTile();
  const tiles = useView((view) => view.tiles);
  const count = useTileCount();
  return useMemo(() => {
    if (tile === undefined) return [];
    return tiles?.includes(tile) ? tiles.filter((one) => one < count) : [tile];
  }, [tile, tiles, count]);
}
