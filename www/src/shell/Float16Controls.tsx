// The switch that converts a model to float16, with what it keeps and what no longer fits.

import "./float16.css";
import { useId, useMemo, useState } from "react";
import { Button, DialogTrigger, Popover, Switch } from "react-aria-components";
import type { Misfit } from "tilescope";
import { allOps } from "../document/bodies";
import { keptInFloat32, scopesOf, setFloat16, setKept } from "../document/float16";
import { formatCount, plural } from "../lib/format";
import { edit, useDocument, useDrawnGraph } from "../state/document";
import { useResults } from "../state/results";
import { Hint } from "../ui/buttons";
import { SelectField } from "../ui/fields";
import { Icon } from "../ui/Icon";

const MOST_LISTED = 8;

const keep = (entries: string[], isKept = true) => edit((graph) => setKept(graph, entries, isKept));

/** Trained weights nearly always have a few values next to zero, which matter little. */
const matters = ({ problem, count, elements }: Misfit) =>
  problem === "overflow" || count === elements;

/** Layers repeat a value, such as an epsilon. It is listed once, and kept in all of them at once. */
const alike = (misfits: Misfit[]) =>
  [
    ...Map.groupBy(misfits, (one) =>
      matters(one) ? `${one.attribute} ${one.value}` : one,
    ).values(),
  ].map((same) => ({
    ...(same[0] as Misfit),
    ops: same.flatMap(({ ops }) => ops),
    others: same.length - 1,
  }));

function Kept() {
  const graph = useDrawnGraph();
  const kept = keptInFloat32(graph);
  const offers = useMemo(() => {
    const ops = allOps(graph);
    return {
      "Kind of op": [...new Set(ops.map(({ op }) => op))].sort(),
      Scope: [...new Set(ops.flatMap(scopesOf))],
      Op: ops.map(({ name }) => name),
    };
  }, [graph]);
  return (
    <section aria-label="Kept in float32">
      <h3>Kept in float32</h3>
      {kept.length > 0 && (
        <div className="chips">
          {kept.map((entry) => (
            <button
              key={entry}
              type="button"
              className="chip"
              aria-label={`Convert ${entry} too`}
              title={entry}
              onClick={() => keep([entry], false)}
            >
              <span>{entry.replace(/^op:/, "")}</span>
              <Icon name="close" />
            </button>
          ))}
        </div>
      )}
      {Object.entries(offers).map(
        ([label, entries]) =>
          entries.length > 0 && (
            <SelectField
              key={label}
              label={label}
              value=""
              options={[
                ["", "Choose one to keep"],
                ...entries.filter((entry) => !kept.includes(entry)),
              ]}
              onChange={(entry) => keep([entry])}
            />
          ),
      )}
    </section>
  );
}

function Misfits({ misfits }: { misfits: ReturnType<typeof alike> }) {
  const [listsAll, setListsAll] = useState(false);
  const listed = listsAll ? misfits : misfits.filter(matters).slice(0, MOST_LISTED);
  const rest = misfits.length - listed.length;
  return (
    <section aria-label="Constants that do not fit">
      <h3>Constants that do not fit</h3>
      {misfits.length === 0 && (
        <p className="muted">None: float16 holds every weight and constant.</p>
      )}
      <ul className="misfits">
        {listed.map((misfit) => (
          <li key={misfit.summary} data-problem={matters(misfit) ? misfit.problem : undefined}>
            <Icon name="warning" />
            <p>
              {misfit.summary}
              {misfit.others > 0 && ` The same value is in ${plural(misfit.others, "more place")}.`}
            </p>
            <Button
              className="button small"
              aria-label={`Keep ${misfit.tensor ?? misfit.ops[0]} ${misfit.others > 0 ? "and the others " : ""}in float32`}
              onPress={() => keep(misfit.ops)}
            >
              {misfit.others > 0 ? "Keep all" : "Keep"}
            </Button>
          </li>
        ))}
      </ul>
      {rest > 0 && (
        <Button className="link" onPress={() => setListsAll(true)}>
          {misfits.filter(matters).length > listed.length
            ? `Show ${formatCount(rest)} more`
            : `Show ${formatCount(rest)} in which only some tiny values become zero`}
        </Button>
      )}
    </section>
  );
}

export function Float16Controls() {
  const isOn = useDocument(({ graph }) => graph.ui.float16 !== undefined);
  const found = useResults(({ compiled }) => compiled?.misfits);
  const misfits = useMemo(() => found && alike(found), [found]);
  const count = misfits?.filter(matters).length ?? 0;
  const heading = useId();
  return (
    <span className="button-group float16">
      <Switch
        className="switch"
        isSelected={isOn}
        onChange={(on) => edit((graph) => setFloat16(graph, on))}
      >
        <i />
        float16
      </Switch>
      {isOn && (
        <DialogTrigger>
          <Hint text="Ops to keep in float32, and constants that do not fit">
            <Button
              className="button quiet"
              aria-label={`float16 options${count > 0 ? `, ${count} not fitting` : ""}`}
            >
              {count > 0 ? (
                <span className="count">{formatCount(count)}</span>
              ) : (
                <Icon name="down" />
              )}
            </Button>
          </Hint>
          <Popover className="popover scrolls" placement="bottom" aria-labelledby={heading}>
            <div className="sheet float16-sheet">
              <h2 id={heading}>Converted to float16</h2>
              <p className="muted">
                Weights and ops run in float16, and inputs are cast on the tiles. The graph and its
                file stay in float32.
              </p>
              {misfits && <Misfits misfits={misfits} />}
              <Kept />
            </div>
          </Popover>
        </DialogTrigger>
      )}
    </span>
  );
}
