import { useMemo } from "react";
import { Button, FileTrigger } from "react-aria-components";
import { Figure } from "../charts/Figure";
import type { Column } from "../charts/table";
import type { GraphDocument } from "../document/types";
import { plural } from "../lib/format";
import { usePinned } from "../state/pinned";
import { useCompiled } from "../state/results";
import { Placeholder, TabContent } from "../ui/Pane";
import { OpCosts, Totals } from "./Costs";
import { changesBetween, type Difference } from "./changes";
import { MemoryCurves } from "./MemoryCurves";
import { Outputs } from "./Outputs";
import { pin, pinProfile, unpin } from "./pinning";
import "../precision/sections.css";

const LoadProfile = ({ className }: { className: string }) => (
  <FileTrigger
    acceptedFileTypes={[".json"]}
    onSelect={(files) => files?.[0] && pinProfile(files[0])}
  >
    <Button className={className}>Load a profile as A</Button>
  </FileTrigger>
);

const CHANGE_COLUMNS: Column<Difference>[] = [
  { heading: "What changed", value: ({ what }) => what },
  { heading: "A", value: ({ a }) => a },
  { heading: "B", value: ({ b }) => b },
];

function Changes({ a, b }: Record<"a" | "b", GraphDocument>) {
  const rows = useMemo(() => changesBetween(a, b), [a, b]);
  if (rows.length === 0) {
    return <p className="report-note">Nothing has changed yet. Edit the graph or its settings.</p>;
  }
  return (
    <Figure
      name="Changes"
      finding={<b>{plural(rows.length, "change")} in graph and settings.</b>}
      table={{ label: "Changes", columns: CHANGE_COLUMNS, rows }}
    />
  );
}

/** By whether A fits, then by whether B does. */
const FITTING = [
  ["Neither fits.", "Only B fits."],
  ["Only A fits.", "Both fit."],
];

function Comparison() {
  const { pinned, comparison, measuring } = usePinned();
  const compiled = useCompiled();
  if (!pinned) {
    if (measuring) return <Placeholder text="Running A…" />;
    return (
      <Placeholder text="Pin keeps this run as A. Then edit anything, and see what the edit did to memory, cycles and values.">
        <Button className="button" isDisabled={!compiled} onPress={pin}>
          Keep this run as A
        </Button>
        <LoadProfile className="button" />
      </Placeholder>
    );
  }
  const [before, after] = [pinned.profile.fits, compiled?.profile.fits];
  const same = compiled?.graph.ui.title === pinned.name;
  return (
    <div className="result sections">
      <div className="report-note row wrap">
        <p className="grow">
          <b>A</b> is {same ? "pinned" : `“${pinned.name}”`}, and <b>B</b> is live.{" "}
          {after !== undefined && <b>{FITTING[Number(before)]?.[Number(after)]}</b>}
        </p>
        <span className="row">
          <LoadProfile className="button small" />
          <Button className="button small" onPress={unpin}>
            Unpin
          </Button>
        </span>
      </div>
      {!compiled && <Placeholder text="There is no B until a graph compiles." />}
      {compiled && comparison && (
        <>
          {pinned.graph && <Changes a={pinned.graph} b={compiled.graph} />}
          <Outputs pinned={pinned} compiled={compiled} />
          <Totals totals={comparison.totals} activity={pinned.activity} />
          <MemoryCurves a={pinned.profile} b={compiled.profile} />
          {comparison.ops.length > 0 && <OpCosts ops={comparison.ops} />}
        </>
      )}
    </div>
  );
}

export const CompareReport = () => (
  <TabContent title="Compare">
    <Comparison />
  </TabContent>
);
