import { largestBy } from "../lib/collections";
import { formatCycles, formatShare } from "../lib/format";
import { tileLabel } from "../lib/machine";
import { useCompiled } from "../state/results";
import { selectStep, selectTile } from "../state/view";
import { Bytes, Facts } from "../ui/data";
import { Action, Link } from "./parts";

/** Where to start looking, while nothing is selected. */
export function Overview() {
  const compiled = useCompiled();
  if (!compiled) return null;
  const { memory, ops, cycles, target } = compiled.profile;
  const step = largestBy(compiled.steps, (one) => one.cycles * one.repeats);
  const op = largestBy(ops, (one) => one.cycles);
  return (
    <section className="inspected overview" aria-label="Overview">
      <p className="muted">Nothing is selected. These stand out:</p>
      <Facts
        of={{
          "Fullest tile": (
            <>
              <Action onPress={() => selectTile(memory.fullestTile)}>
                tile {tileLabel(target, memory.fullestTile)}
              </Action>
              <Bytes count={memory.maxTileBytes} />
            </>
          ),
          "Longest step": step && (
            <>
              <Action onPress={() => selectStep(step.index)}>step {step.index + 1}</Action>
              <span>{formatCycles(step.cycles * step.repeats)}</span>
            </>
          ),
          "Slowest op": op && (
            <>
              <Link to={{ kind: "op", name: op.name }} />
              <span>{formatShare(op.cycles, cycles.total)}</span>
            </>
          ),
        }}
      />
    </section>
  );
}
