import { GRAPH_ATTRIBUTES } from "../document/bodies";
import { setKept, waysToKeep } from "../document/float16";
import type { OpEntry } from "../document/types";
import { own } from "../lib/collections";
import { formatCycles, formatShare, plural } from "../lib/format";
import { PlanSection, usePlan } from "../plans/PlanSection";
import { isDerived, isInserted } from "../state/actions";
import { edit, useGraph } from "../state/document";
import { UNCALIBRATED } from "../state/findings";
import { useCompiled, useResults, useSchema } from "../state/results";
import { useInspect } from "../state/useAnswer";
import { selectStep, setView } from "../state/view";
import { Bytes, Facts } from "../ui/data";
import { CheckField } from "../ui/fields";
import { Form, ReadOnlyForm } from "./OpForm";
import { PlacementFields } from "./PlacementFields";
import { PrecisionNote } from "./PrecisionNote";
import {
  Action,
  DerivedNote,
  Group,
  Link,
  Links,
  ProblemsOf,
  RemoveButton,
  Section,
} from "./parts";
import { StreamFields } from "./StreamFields";

function Figures({ name }: { name: string }) {
  const profile = useCompiled()?.profile;
  const cost = useInspect({ kind: "ops" }).answer?.find((op) => op.name === name);
  if (!profile || !cost) return null;
  const { fusedInto, calibrated } = profile.ops.find((op) => op.name === name) ?? {};
  const [begin = 0, end = 0] = cost.steps ?? [];
  return (
    <Group title="What it costs">
      <Facts
        of={{
          Takes: (
            <>
              {`${formatCycles(cost.cycles)} (${formatShare(cost.share, 1)})`}
              {calibrated === false && <small className="caveat">{UNCALIBRATED}</small>}
            </>
          ),
          "Fused into": fusedInto && <Link to={{ kind: "op", name: fusedInto }} />,
          Steps: end > begin && (
            <Action onPress={() => selectStep(begin)}>
              {end - begin > 1 ? `${begin + 1} to ${end}` : `step ${end}`}
            </Action>
          ),
          "Works on": plural(cost.tiles, "tile"),
          Balance: cost.balance !== undefined && formatShare(cost.balance, 1),
          Exchanges: <Bytes count={cost.exchangeBytes} />,
          Temporaries: <Bytes count={cost.temporaryBytes} />,
          "Fullest tile": <Bytes count={cost.fullestTileBytes} />,
        }}
      />
    </Group>
  );
}

function Plan({ op }: { op: OpEntry }) {
  const { pin, plan } = usePlan(op);
  if (!pin && !plan) return null;
  return (
    <Group title="Plan">
      <PlanSection {...{ op, pin, plan }} />
    </Group>
  );
}

function Source({ source }: { source: string }) {
  const scripted = useGraph().ui.script !== undefined;
  if (!scripted) return <span className="path">{source}</span>;
  // The script's editor puts its cursor on the line of the selected op.
  return (
    <Action onPress={() => setView({ editor: "script", pane: "graph" })}>
      line {/\d+$/.exec(source)?.[0] ?? source}
    </Action>
  );
}

/** While the float16 switch is on. An op that is kept with its kind or scope is let go with that. */
function KeepField({ op }: { op: OpEntry }) {
  const keep = useGraph().ui.float16?.keep;
  if (!keep || isInserted({ kind: "op", name: op.name })) return null;
  const reasons = waysToKeep(op).filter((entry) => keep.includes(entry));
  return (
    <Group title="Type">
      <CheckField
        label="Keep float32"
        help={
          reasons.some((entry) => entry.replace(/^op:/, "") !== op.name)
            ? `Kept with ${reasons.join(" and ")}.`
            : undefined
        }
        value={reasons.length > 0}
        onChange={(isKept) => edit((graph) => setKept(graph, isKept ? [op.name] : reasons, isKept))}
      />
    </Group>
  );
}

export function OpSection({ op }: { op: OpEntry }) {
  const schema = useSchema(op.op);
  const subject = { kind: "op", name: op.name } as const;
  const derived = isDerived(subject);
  const [result] = op.outputs;
  const called = [
    ...new Set(GRAPH_ATTRIBUTES.flatMap((key) => own(op.attrs, key) ?? []).map(String)),
  ];
  const dtype = useResults(
    ({ validation }) => validation?.tensors.find((t) => t.name === result)?.dtype,
  );

  return (
    <Section kind="Op" name={op.name} action={!derived && <RemoveButton subject={subject} />}>
      {schema && <p className="muted">{schema.summary}</p>}
      {derived && <DerivedNote subject={subject} />}
      <ProblemsOf subject={subject} />
      <PrecisionNote subject={subject} from={dtype === "float16" ? result : undefined} />
      {derived ? <ReadOnlyForm op={op} /> : <Form op={op} />}
      <StreamFields op={op} />
      <KeepField op={op} />
      <PlacementFields op={op} isEditable={!derived} />
      <Plan op={op} />
      <Group title="Result">
        <Facts
          of={{
            Makes: op.outputs.length > 0 ? <Links kind="tensor" names={op.outputs} /> : "nothing",
            Runs: called.length > 0 && (
              <span className="links">
                {called.map((inside) => (
                  <Action
                    key={inside}
                    onPress={() => setView({ inside, editor: "graph", pane: "graph" })}
                  >
                    {inside}
                  </Action>
                ))}
              </span>
            ),
            Scope: op.scope && <span className="path">{op.scope}</span>,
            Source: op.source !== undefined && <Source source={op.source} />,
          }}
        />
      </Group>
      <Figures name={op.name} />
    </Section>
  );
}
