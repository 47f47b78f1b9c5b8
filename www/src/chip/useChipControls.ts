import { type KeyboardEvent, type PointerEvent, useEffect, useRef, useState } from "react";
import { tilesOfIpu } from "../lib/machine";
import { useTile } from "../state/results";
import { useSelectedTiles } from "../state/useTiles";
import { hoverTile, selectTile, selectTiles, useView } from "../state/view";
import { type Pixel, pointIn } from "../ui/canvas";
import { isChord, isDrag, isSelectKey, zoomFactorOf } from "../ui/viewer";
import type { ChipCamera, ChipGrid } from "./grid";

interface Press {
  at: Pixel;
  /** The same place as a position, which zooming does not move. */
  held: Pixel;
  pans: boolean;
  dragged: boolean;
}

const inOrder = (tiles: Iterable<number>) => [...new Set(tiles)].sort((a, b) => a - b);
const point = (tile?: number) => hoverTile(tile, "chip");

/** Pointing, selecting and panning on the chip, by pointer and by keyboard. */
export function useChipControls(
  grid: ChipGrid,
  setCamera: (camera: ChipCamera) => void,
  zoomBy: (factor: number, tile?: number) => void,
) {
  const [tile, selected] = [useTile(), useSelectedTiles()];
  const cursor = useView(({ hover }) => (hover?.over === "chip" ? hover.tile : undefined));
  const press = useRef<Press>(undefined);
  /** What the drag in hand would select. */
  const [swept, setSwept] = useState<number[]>();
  useEffect(() => () => point(), []);

  function toggle(one: number) {
    if (selected.includes(one)) selectTiles(selected.filter((other) => other !== one));
    else selectTiles(inOrder([...selected, one]), one);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (isChord(event)) return;
    const from = Math.min(cursor ?? tile ?? 0, grid.tiles - 1);
    const to = grid.moved(from, event.key);
    const factor = zoomFactorOf(event);
    if (to !== undefined) {
      point(to);
      setCamera(grid.revealing(to));
      const anchor = tile !== undefined && selected.includes(from) ? tile : from;
      if (event.shiftKey)
        selectTiles(grid.tilesBetween(grid.centreOf(anchor), grid.centreOf(to)), anchor);
    } else if (isSelectKey(event)) (event.shiftKey ? toggle : selectTile)(from);
    else if (factor !== undefined) zoomBy(factor, cursor ?? tile);
    else return;
    event.preventDefault();
  }

  function onPointerDown(event: PointerEvent) {
    if (event.button > 1) return;
    const at = pointIn(event.currentTarget, event);
    const pans =
      event.button === 1 || event.altKey || (event.pointerType === "touch" && grid.camera.zoom > 1);
    press.current = { at, held: grid.positionAt(at), pans, dragged: false };
    event.currentTarget.setPointerCapture(event.pointerId);
  }

  function onPointerMove(event: PointerEvent) {
    const [at, began] = [pointIn(event.currentTarget, event), press.current];
    if (began) began.dragged ||= isDrag(began.at, at);
    if (!began?.dragged) return point(grid.tileAt(at));
    point();
    if (began.pans) return setCamera(grid.holding(began.held, at));
    const tiles = grid.tilesBetween(began.held, grid.positionAt(at));
    setSwept(event.shiftKey ? inOrder([...selected, ...tiles]) : tiles);
  }

  function endPress() {
    press.current = undefined;
    setSwept(undefined);
  }

  function onPointerUp(event: PointerEvent) {
    const at = pointIn(event.currentTarget, event);
    const [clicked, ipu] = [grid.tileAt(at), grid.headingAt(at)];
    const adds = event.shiftKey || event.ctrlKey || event.metaKey;
    if (swept) selectTiles(swept);
    else if (press.current?.dragged === false && event.button === 0) {
      if (ipu !== undefined) {
        selectTiles(inOrder([...(adds ? selected : []), ...tilesOfIpu(grid.shape, ipu)]));
      } else if (!adds) selectTile(clicked);
      else if (clicked !== undefined) toggle(clicked);
    }
    endPress();
  }

  return {
    selected: swept ?? selected,
    handlers: {
      onKeyDown,
      onPointerDown,
      onPointerMove,
      onPointerUp,
      onPointerCancel: endPress,
      onPointerLeave: () => point(),
      onBlur: () => point(),
      onFocus({ currentTarget }: { currentTarget: Element }) {
        if (currentTarget.matches(":focus-visible")) point(tile ?? 0);
      },
    },
  };
}
