import { Button } from "react-aria-components";
import { setOptions } from "../document/edits";
import { own } from "../lib/collections";
import { formatCount } from "../lib/format";
import { showFullestTile, showLargestExchange, showOverflow, showValues } from "../state/actions";
import { edit, useGraph } from "../state/document";
import { run } from "../state/loop";
import { useCompiled, useTarget } from "../state/results";
import { setView, useView } from "../state/view";
import { IconButton } from "../ui/buttons";

type Suggestion = [label: string, perform: () => void];

/** An example's lesson, with things to try. */
export function Caption() {
  const graph = useGraph();
  const profile = useCompiled()?.profile;
  const target = useTarget();
  const dismissed = useView((view) => view.dismissedNote);
  const { note, title, suggest = [] } = graph.ui;
  if (!note || note === dismissed) return null;

  const [output] = graph.outputs;
  const offers: Record<string, Suggestion | undefined | false> = {
    values: output !== undefined && [`See ${output}`, () => showValues(output)],
    exchange: !!profile?.exchangeBytes && ["See what moves", showLargestExchange],
    memory: ["See the fullest tile", showFullestTile],
    overflow: ["Find the overflow", showOverflow],
    run: ["Run again", run],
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
      <p>{note}</p>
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
