import { findOp } from "../document/queries";
import { exactBytes, formatCount, formatCycles, formatShare, plural } from "../lib/format";
import { describeIpus } from "../lib/machine";
import { useWholeGraph } from "../state/document";
import { type Step, useCompiled, useTile } from "../state/results";
import { STEP_KINDS } from "../state/steps";
import { useInspect } from "../state/useAnswer";
import { Bytes, Facts } from "../ui/data";
import { Term } from "../ui/Term";
import { Group, Link, Links, Section } from "./parts";
import { TileLink } from "./TileSection";

const MOST_TRANSFERS = 50;

function Transfers({ step }: { step: number }) {
  const tile = useTile();
  const { answer } = useInspect({ kind: "transfers", step, tile, limit: MOST_TRANSFERS });
  if (!answer) return null;
  const { from, to, bytes, total } = answer;
  return (
    <Group title={tile === undefined ? "Transfers" : `Transfers of tile ${tile}`}>
      {total === 0 && <p>None.</p>}
      <table className="ledger" aria-label="Transfers">
        <tbody>
          {Array.from(from, (sender, pair) => (
            <tr key={`${sender} ${to[pair]}`}>
              <th scope="row">
                Tile {sender} to {to[pair]}
              </th>
              <td>{exactBytes(bytes[pair] ?? 0)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {total > from.length && (
        <p className="muted">and {plural(total - from.length, "more pair")}, none larger</p>
      )}
    </Group>
  );
}

export function StepSection({ step }: { step: Step }) {
  const op = findOp(useWholeGraph(), step.op ?? "");
  const { kind, vertex, vertices, slowestTile, balance, hostBytes, linkBytes } = step;
  const hasIpus = (useCompiled()?.profile.target.ipus ?? 1) > 1;
  const exchanges = kind === "exchange" || kind === "link";
  const tensors = (names: string[]) => names.length > 0 && <Links kind="tensor" names={names} />;
  return (
    <Section kind="Step" name={String(step.index + 1)}>
      <p>{step.sentence}</p>
      <Facts
        of={{
          Kind:
            kind === "control" ? (
              STEP_KINDS[kind].label
            ) : (
              <Term of={exchanges || kind === "compute" ? kind : "host"}>
                {STEP_KINDS[kind].label}
              </Term>
            ),
          Op: op && <Link to={{ kind: "op", name: op.name }} />,
          On:
            (hasIpus || step.isOnIoTiles) &&
            step.ipus.length > 0 &&
            `${describeIpus(step.ipus)}${step.isOnIoTiles ? ", I/O tiles" : ""}`,
          Begins: hasIpus && `at cycle ≈ ${formatCount(step.start)}`,
          Takes: formatCycles(step.cycles),
          Repeats:
            step.repeats === 0
              ? "not counted: the cheaper branch"
              : step.repeats > 1 && formatCount(step.repeats),
          Moves: kind !== "compute" && kind !== "control" && (
            <Bytes count={step.exchangeBytes + hostBytes} />
          ),
          "Over links": linkBytes > 0 && <Bytes count={linkBytes} />,
          [exchanges ? "Receivers" : "Tiles"]: formatCount(step.tiles),
          Slowest: typeof slowestTile === "number" && <TileLink tile={slowestTile} />,
          Balance: typeof balance === "number" && (
            <Term of="balance">{formatShare(balance, 1)}</Term>
          ),
          Vertices: vertices > 0 && (
            <Term of="vertex">{`${formatCount(vertices)}${vertex ? ` × ${vertex}` : ""}`}</Term>
          ),
          Reads: tensors(step.reads),
          Writes: tensors(step.writes),
        }}
      />
      {exchanges && <Transfers step={step.index} />}
    </Section>
  );
}
