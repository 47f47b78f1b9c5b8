import "./caption.css";
import { Button } from "react-aria-components";
import { setOptions } from "../document/edits";
import { setFloat16 } from "../document/float16";
import { own } from "../lib/collections";
import { formatCount } from "../lib/format";
import { edit, useGraph } from "../state/document";
import { showFullestTile, showLargestExchange, showOverflow, showValues } from "../state/evidence";
import { run } from "../state/loop";
import { useTarget } from "../state/machine";
import { useCompiled } from "../state/results";
import { openReport, setView, useView } from "../state/view";
import { IconButton } from "../ui/buttons";
import { Term } from "../ui/Term";

type Suggestion = [label: string, perform: () => void];

const TERMS = ["tile", "exchange", "partials"] as const;

/** A note in which the first use of each term carries its definition. */
function Note({ text }: { text: string }) {
  const parts = text.split(new RegExp(`\\b(${TERMS.join("|")})\\b`));
  return parts.map((part, index) => {
    const term = TERMS.find((word) => word === part && parts.indexOf(word) === index);
    return term ? (
      <Term key={term} of={term}>
        {part}
      </Term>
    ) : (
      part
    );
  });
}

/** An example's lesson, with things to try. */
export function Caption() {
  const graph = useGraph();
  const profile = useCompiled()?.profile;
  const target = useTarget();
  const dismissed = useView((view) => view.dismissedNote);
  const { note, title, suggest = [] } = graph.ui;
  if (!note || note === dismissed) return null;

  const [output] = graph.outputs;
  const subgraph = graph.graphs?.at(-1)?.name;
  const offers: Record<string, Suggestion | undefined | false> = {
    values: output !== undefined && [`See ${output}`, () => showValues(output)],
    exchange: !!profile?.exchangeBytes && ["See what moves", showLargestExchange],
    memory: ["See the fullest tile", showFullestTile],
    overflow: ["Find the overflow", showOverflow],
    run: ["Run again", run],
    precision: ["See the error", () => openReport("precision")],
    compare: ["See the comparison", () => openReport("compare")],
    liveness: ["See what is live", () => openReport("liveness")],
    trace: ["See the trace", () => openReport("trace")],
    ipus: profile !== undefined &&
      profile.target.ipus > 1 && ["See each IPU", () => openReport("memory", { byIpu: true })],
    streams: ["See the streams", () => openReport("streams")],
    subgraph: subgraph !== undefined && [
      `See inside ${subgraph}`,
      () => setView({ inside: subgraph }),
    ],
    float16: !graph.ui.float16 && [
      "Convert to float16",
      () => edit((before) => setFloat16(before, true)),
    ],
    ops: ["See what each op costs", () => openReport("ops")],
    allTiles: target.tiles !== undefined &&
      graph.session?.tiles !== undefined && [
        `Use ${formatCount(target.tiles)} tiles`,
        () => edit((before) => setOptions(before, { tiles: undefined })),
      ],
  };
  const suggestions = suggest.map((name) => own(offers, name)).filter((offer) => !!offer);

  return (
    <div className="caption">
      <div className="row">
        <h3 className="grow">{title}</h3>
        <IconButton
          icon="close"
          label="Dismiss the caption"
          onPress={() => setView({ dismissedNote: note })}
        />
      </div>
      <p>
        <Note text={note} />
      </p>
      {suggestions.length > 0 && (
        <div className="row wrap">
          {suggestions.map(([label, perform]) => (
            <Button key={label} className="button small" onPress={perform}>
              {label}
            </Button>
          ))}
        </div>
      )}
    </div>
  );
}
