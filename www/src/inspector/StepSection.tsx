import { findOp } from "../document/queries";
import { exactBytes, formatCount, formatCycles, plural } from "../lib/format";
import { useGraph } from "../state/document";
import { type Step, useTile } from "../state/results";
import { STEP_KINDS } from "../state/steps";
import { useInspect } from "../state/useAnswer";
import { Bytes, Facts } from "../ui/data";
import { Group, Link, Section } from "./parts";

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
  const op = findOp(useGraph(), step.op ?? "");
  const { label, meaning } = STEP_KINDS[step.kind];
  return (
    <Section kind="Step" name={String(step.index + 1)}>
      <p className="muted">
        <b>{label}.</b> {meaning}
      </p>
      <Facts
        of={{
          Name: step.name,
          Op: op && <Link to={{ kind: "op", name: op.name }} />,
          Takes: formatCycles(step.cycles),
          Repeats: step.repeats > 1 && formatCount(step.repeats),
          Moves: step.kind === "exchange" && <Bytes count={step.exchangeBytes} />,
          [step.kind === "exchange" ? "Receivers" : "Tiles"]: formatCount(step.tiles),
        }}
      />
      {step.kind === "exchange" && <Transfers step={step.index} />}
    </Section>
  );
}
