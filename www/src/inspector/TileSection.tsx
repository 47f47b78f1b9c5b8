import type { ReactNode } from "react";
import type { Profile, VariableUse } from "tilescope";
import { tensorNames } from "../document/queries";
import { largestBy } from "../lib/collections";
import { exactBytes, formatCount, formatCycles, formatShare, plural } from "../lib/format";
import { describeIpus, ipuOf, tileLabel } from "../lib/machine";
import { useWholeGraph } from "../state/document";
import { remedyFor } from "../state/remedy";
import { useCompiled, useShownTensor, useStep, useTileLabel } from "../state/results";
import { useInspect } from "../state/useAnswer";
import { useSelectedTiles } from "../state/useTiles";
import { selectTile } from "../state/view";
import { Share } from "../tensor/Share";
import { Bytes, Facts } from "../ui/data";
import { Term } from "../ui/Term";
import { Group, Link, Section } from "./parts";

const MOST_ROWS = 12;

const Row = (props: { bytes: number; title?: string; children: ReactNode }) => (
  <tr>
    <th scope="row" title={props.title}>
      {props.children}
    </th>
    <td>{exactBytes(props.bytes)}</td>
  </tr>
);

const sumOf = (items: { bytes: number }[]) => items.reduce((sum, { bytes }) => sum + bytes, 0);

/** The largest items a row each, and the rest in one. */
function rowsOf<Item extends { bytes: number }>(
  items: Item[],
  row: (item: Item, rank: number) => ReactNode,
) {
  const listed = items.toSorted((a, b) => b.bytes - a.bytes);
  const rest = listed.splice(MOST_ROWS);
  return (
    <>
      {listed.map(row)}
      {rest.length > 0 && <Row bytes={sumOf(rest)}>{formatCount(rest.length)} more</Row>}
    </>
  );
}

function ShareGroup({ tiles }: { tiles: number[] }) {
  const tensor = useShownTensor();
  if (!tensor) return null;
  return (
    <Group title={`${tiles.length > 1 ? "Their" : "Its"} share of ${tensor.name}`}>
      <Share tensor={tensor.name} tiles={tiles} />
    </Group>
  );
}

function Activity({ tiles }: { tiles: number[] }) {
  const step = useStep();
  const { answer } = useInspect({ kind: "activity", step: step?.index });
  if (!answer) return null;
  const total = (byTile: Float64Array) => tiles.reduce((sum, tile) => sum + (byTile[tile] ?? 0), 0);
  return (
    <Group title={step ? `In step ${step.index + 1}` : "In the whole run"}>
      <Facts
        of={{
          [tiles.length > 1 ? "Mean busy" : "Busy"]: formatCycles(
            total(answer.cycles) / tiles.length,
          ),
          Sent: <Bytes count={total(answer.sentBytes)} />,
          Received: <Bytes count={total(answer.receivedBytes)} />,
        }}
      />
    </Group>
  );
}

function OneTile({ tile, profile }: { tile: number; profile: Profile }) {
  const step = useStep();
  const compiled = useCompiled();
  const names = new Set(tensorNames(useWholeGraph()));
  const { answer: held } = useInspect({ kind: "tile", tile, step: step?.index });
  if (!held) return null;

  const limit = profile.target.bytesPerTile;
  const over = held.bytes > limit;
  const variableRow = ({ name, tensor, category, bytes }: VariableUse, rank: number) => (
    <Row key={`${rank} ${name}`} bytes={bytes} title={`${name} (${category})`}>
      {tensor && names.has(tensor) ? (
        <Link to={{ kind: "tensor", name: tensor }}>{name}</Link>
      ) : (
        name
      )}
    </Row>
  );

  return (
    <Section kind="Tile" name={tileLabel(profile.target, tile)}>
      <p>
        <b>
          <Bytes count={held.bytes} />
        </b>{" "}
        of <Bytes count={limit} /> ({formatShare(held.bytes, limit)}){" "}
        {step ? "in" : "at its peak, in"} step {held.step + 1}
      </p>
      <div className="meter" data-over={over || undefined}>
        <i style={{ width: `${Math.min((100 * held.bytes) / limit, 100)}%` }} />
      </div>
      {over && (
        <p className="problem boxed">
          {exactBytes(held.bytes - limit)} over. {compiled && remedyFor(compiled).advice}
        </p>
      )}
      <ShareGroup tiles={[tile]} />
      <Group title="In its memory">
        <table className="ledger" aria-label={`Memory of tile ${tile}`}>
          <tbody>
            {rowsOf(held.variables, variableRow)}
            <Row bytes={held.overheadBytes}>
              <Term of="overhead">Overhead</Term>
            </Row>
          </tbody>
          <tfoot>
            <Row bytes={held.bytes}>Total</Row>
          </tfoot>
        </table>
      </Group>
      <Activity tiles={[tile]} />
    </Section>
  );
}

/** Tiles in order as runs, such as "0–3, 8". */
function inRuns(tiles: number[]) {
  const runs: [number, number][] = [];
  for (const tile of tiles) {
    const last = runs.at(-1);
    if (last?.[1] === tile - 1) last[1] = tile;
    else runs.push([tile, tile]);
  }
  const texts = runs.map(([first, last]) => (first === last ? String(first) : `${first}–${last}`));
  return texts.length > 3 ? `${tiles[0]} … ${tiles.at(-1)}` : texts.join(", ");
}

function SeveralTiles({ tiles, profile }: { tiles: number[]; profile: Profile }) {
  const step = useStep();
  const { answer } = useInspect({ kind: "memory", step: step?.index });
  if (!answer) return null;

  const held = tiles.map((tile) => ({ tile, bytes: answer.bytes[tile] ?? 0 }));
  const over = held.filter(({ bytes }) => bytes > profile.target.bytesPerTile).length;
  const when = step ? `in step ${step.index + 1}` : "at their peaks";
  const { target } = profile;
  const ipus = [...new Set(tiles.map((tile) => ipuOf(target, tile)))];
  const fullest = largestBy(held, ({ bytes }) => bytes)?.tile ?? 0;
  return (
    <Section
      kind="Tiles"
      name={`${inRuns(tiles)}${target.ipus > 1 ? ` (${describeIpus(ipus)})` : ""}`}
    >
      <p>
        {plural(tiles.length, "tile")} hold{" "}
        <b>
          <Bytes count={sumOf(held)} />
        </b>{" "}
        {when}. The fullest is tile {fullest}.
      </p>
      {over > 0 && <p className="problem boxed">{plural(over, "tile")} over the limit.</p>}
      <ShareGroup tiles={tiles} />
      <Group title="In their memory">
        <table className="ledger" aria-label="Memory of the selected tiles">
          <tbody>
            {rowsOf(held, ({ tile, bytes }) => (
              <Row key={tile} bytes={bytes}>
                <TileLink tile={tile} />
              </Row>
            ))}
          </tbody>
          <tfoot>
            <Row bytes={sumOf(held)}>Total</Row>
          </tfoot>
        </table>
      </Group>
      <Activity tiles={tiles} />
    </Section>
  );
}

export const TileLink = ({ tile }: { tile: number }) => (
  <button type="button" className="link" onClick={() => selectTile(tile)}>
    Tile {useTileLabel()(tile)}
  </button>
);

export function TileSection({ tile, profile }: { tile: number; profile: Profile }) {
  const tiles = useSelectedTiles();
  return tiles.length > 1 ? (
    <SeveralTiles {...{ tiles, profile }} />
  ) : (
    <OneTile {...{ tile, profile }} />
  );
}
