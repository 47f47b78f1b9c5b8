import type { Mapping } from "tilescope";
import { setMapping } from "../document/edits";
import { MOST_IPUS } from "../document/placement";
import { mappingOf } from "../document/queries";
import { ipuOf, isIoTile, tileSetOf } from "../lib/machine";
import { fieldText, integerBetween, optional, parseSizes } from "../lib/parse";
import { elementCount } from "../lib/shape";
import { editGraph, useDocument } from "../state/document";
import { useCompiled } from "../state/results";
import { SelectField, TextField } from "../ui/fields";

const LAST_TILE = MOST_IPUS * 65536 - 1;

const KINDS = [
  ["automatic", "Automatic"],
  ["linear", "Linear"],
  ["tile", "One tile"],
  ["grid", "Grid"],
  ["intervals", "Intervals"],
] as const;

/** Halves the longest side for as long as there are tiles for the pieces. */
function evenSplits(shape: number[], tiles: number): number[] {
  const splits = shape.map(() => 1);
  while (2 * elementCount(splits) <= tiles) {
    const sides = shape.map((size, axis) => size / (splits[axis] ?? 1));
    const longest = Math.max(...sides);
    if (longest < 2) break;
    const axis = sides.indexOf(longest);
    splits[axis] = 2 * (splits[axis] ?? 1);
  }
  return splits;
}

/** A valid mapping of each kind, to start from, on the tiles of a half-open range. */
function firstOfKind(
  kind: Mapping["kind"],
  shape: number[],
  [first, end]: [number, number],
): Mapping {
  const tiles = end - first;
  if (kind === "linear") return { kind };
  if (kind === "tile") return { kind, tile: first };
  if (kind === "grid") return { kind, splits: evenSplits(shape, tiles) };
  const count = elementCount(shape);
  const half = Math.floor(count / 2);
  const ranges: Intervals = tiles > 1 && half > 0 ? [[[0, half]], [[half, count]]] : [[[0, count]]];
  return { kind, tiles: [...Array.from({ length: first }, () => []), ...ranges] };
}

type Intervals = [number, number][][];

const intervalsText = (tiles: Intervals) =>
  tiles.map((ranges) => ranges.map((range) => range.join(":")).join(", ")).join("\n");

const parseIntervals = (text: string): Intervals =>
  text
    .trimEnd()
    .split("\n")
    .map((line, tile) =>
      line
        .split(",")
        .filter((range) => range.trim() !== "")
        .map((range) => {
          const [, begin, end] = /^\s*(\d+)\s*:\s*(\d+)\s*$/.exec(range) ?? [];
          if (begin && end) return [Number(begin), Number(end)];
          throw new Error(`Tile ${tile}: “${range.trim()}” is not a range such as 0:300.`);
        }),
    );

interface MappingFieldsProps {
  tensor: string;
  shape: number[];
  /** The mapping as it was compiled, in words. */
  layout?: string;
  /** A tile that holds some of it, which tells its IPU and its tile set. */
  holder?: number;
}

export function MappingFields({ tensor, shape, layout, holder = 0 }: MappingFieldsProps) {
  const mapping = useDocument(({ graph }) => mappingOf(graph, tensor));
  const machine = useCompiled()?.profile.target ?? { tiles: 1, ipus: 1, ioTiles: 0 };
  const tiles = tileSetOf(machine, ipuOf(machine, holder), isIoTile(machine, holder));
  const set = (to: Mapping | undefined) => editGraph((graph) => setMapping(graph, tensor, to));

  return (
    <>
      <SelectField
        label="Mapping"
        value={mapping?.kind ?? "automatic"}
        options={KINDS}
        help={mapping ? undefined : layout && `The compiler chose: ${layout}.`}
        onChange={(kind) => set(kind === "automatic" ? undefined : firstOfKind(kind, shape, tiles))}
      />
      {mapping?.kind === "linear" && (
        <TextField
          label="First tile"
          placeholder={String(tiles[0])}
          value={fieldText(mapping.offset)}
          parse={optional(integerBetween(0, LAST_TILE))}
          onCommit={(offset?: number) => set({ ...mapping, offset })}
        />
      )}
      {mapping?.kind === "tile" && (
        <TextField
          label="On tile"
          value={fieldText(mapping.tile)}
          parse={integerBetween(0, LAST_TILE)}
          onCommit={(tile) => set({ ...mapping, tile })}
        />
      )}
      {mapping?.kind === "grid" && (
        <TextField
          label="Splits"
          help="The number of pieces along each axis."
          value={mapping.splits.join(", ")}
          parse={parseSizes}
          onCommit={(splits) => set({ ...mapping, splits })}
        />
      )}
      {mapping?.kind === "intervals" && (
        <TextField
          label="Ranges"
          multiline
          help="A line for each tile, with ranges of the flattened tensor: 0:300, 400:512."
          value={intervalsText(mapping.tiles)}
          parse={parseIntervals}
          onCommit={(ranges) => set({ ...mapping, tiles: ranges })}
        />
      )}
    </>
  );
}
