import { useMemo } from "react";
import { useCompiled, useTile } from "./results";
import { useView } from "./view";

/** Every selected tile that the chip has, in order. */
export function useSelectedTiles(): number[] {
  const tile = useTile();
  const tiles = useView((view) => view.tiles);
  const count = useCompiled()?.profile.target.tiles ?? 0;
  return useMemo(() => {
    if (tile === undefined) return [];
    return tiles?.includes(tile) ? tiles.filter((one) => one < count) : [tile];
  }, [tile, tiles, count]);
}
