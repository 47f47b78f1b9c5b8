// The one selection, as the reports read and change it.

import type { VariableUse } from "tilescope";
import type { Subject } from "../document/types";
import { tileCount } from "../lib/machine";
import { type Compiled, type Step, useTile } from "../state/results";
import { useSelectedElement } from "../state/useElement";
import { hoverSubject, select, selectTile, selectTiles, useSubject, useView } from "../state/view";

/** The selected op or tensor. A selected element stands for its tensor. */
export function useFocus(): Subject | undefined {
  const subject = useSubject();
  const element = useSelectedElement();
  return subject ?? (element && { kind: "tensor", name: element.tensor });
}

/** The tile that a report on one tile shows: the selected one, the element's, or the fullest. */
export function useShownTile({ profile }: Compiled) {
  const selected = useTile();
  const owner = useSelectedElement()?.tile;
  const tile = selected ?? owner;
  return tile !== undefined && tile < tileCount(profile.target) ? tile : profile.memory.fullestTile;
}

/** Selects a tile, or adds it to those that are selected. */
export function pickTile(tile: number, extend = false) {
  const { tile: last, tiles = last === undefined ? [] : [last] } = useView.getState();
  if (!extend) return selectTile(tile);
  selectTiles(
    [...new Set([...tiles, tile])].sort((a, b) => a - b),
    tile,
  );
}

type Owned = Pick<Partial<VariableUse>, "tensor" | "op">;

/** The tensor that a variable holds, or else the op that needs it. */
export function ownerOf({ tensor, op }: Owned): Subject | undefined {
  if (tensor !== undefined) return { kind: "tensor", name: tensor };
  return op === undefined ? undefined : { kind: "op", name: op };
}

export const belongsTo = (variable: Owned, subject: Subject | undefined) =>
  subject !== undefined && variable[subject.kind] === subject.name;

export const touches = (step: Step, { kind, name }: Subject) =>
  kind === "op" ? step.op === name : step.reads.includes(name) || step.writes.includes(name);

/** How the rows of a table of variables follow and change the selection. */
export const variableRows = (focus: Subject | undefined) => ({
  canSelect: (row: Owned) => ownerOf(row) !== undefined,
  onSelect: (row: Owned) => select(ownerOf(row)),
  onHover: (row: Owned | undefined) => hoverSubject(row && ownerOf(row)),
  isSelected: (row: Owned) => belongsTo(row, focus),
});
