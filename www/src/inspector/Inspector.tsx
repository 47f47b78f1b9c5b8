import { Fragment, type ReactNode, useEffect, useRef } from "react";
import { findOp } from "../document/queries";
import { formatList, formatValue, plural } from "../lib/format";
import { useWholeGraph } from "../state/document";
import { useCompiled, useStep, useTile } from "../state/results";
import { useSelectedElement } from "../state/useElement";
import { useSelectedTiles } from "../state/useTiles";
import {
  type Selection,
  select,
  selectStep,
  selectTile,
  setView,
  useShownTensorName,
  useSubject,
  useView,
} from "../state/view";
import { useTensorView } from "../tensor/settings";
import { Icon } from "../ui/Icon";
import { Pane, Placeholder } from "../ui/Pane";
import { ElementSection } from "./ElementSection";
import { OpSection } from "./OpSection";
import { Overview } from "./Overview";
import { StepSection } from "./StepSection";
import { TensorSection } from "./TensorSection";
import { TileSection } from "./TileSection";

const Chip = ({ text, onRemove }: { text: string; onRemove: () => void }) => (
  <button type="button" className="chip" aria-label={`Deselect ${text}`} onClick={onRemove}>
    <span>{text}</span>
    <Icon name="close" />
  </button>
);

const MOST_NAMED_TILES = 3;

function describeTiles(tiles: number[]): string {
  const [first = 0, last = 0] = [tiles[0], tiles.at(-1)];
  if (tiles.length === 1) return `tile ${first}`;
  if (tiles.length <= MOST_NAMED_TILES) return `tiles ${tiles.join(", ")}`;
  return last - first === tiles.length - 1
    ? `tiles ${first} to ${last}`
    : plural(tiles.length, "tile");
}

function describeRange(
  { low, high, magnitude }: NonNullable<Selection["valueRange"]>,
  ofErrors: boolean,
) {
  const quantity = ofErrors ? "errors" : magnitude ? "magnitudes" : "values";
  return `${quantity} ${formatValue(low, 3)} to ${formatValue(high, 3)}`;
}

export function Inspector() {
  const graph = useWholeGraph();
  const subject = useSubject();
  const shown = useShownTensorName();
  const element = useSelectedElement();
  const valueRange = useView((view) => view.valueRange);
  const ofErrors = useTensorView(({ brushed }) => brushed !== "values");
  const tile = useTile();
  const tiles = useSelectedTiles();
  const step = useStep();
  const profile = useCompiled()?.profile;
  const latest = useView((view) => view.latest);
  const op = subject?.kind === "op" ? findOp(graph, subject.name) : undefined;
  const nothingSelected = !subject && !element && !valueRange && tile === undefined && !step;

  const scroller = useRef<HTMLDivElement>(null);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new selection is shown at the top
  useEffect(
    () => void scroller.current?.scrollTo(0, 0),
    [latest, subject, element?.flatIndex, tile, step?.index],
  );

  const sections: Record<typeof latest, ReactNode> = {
    subject: shown !== undefined && (
      <>
        {nothingSelected && <Overview />}
        {element && <ElementSection element={element} />}
        {op ? <OpSection key={op.name} op={op} /> : <TensorSection key={shown} name={shown} />}
      </>
    ),
    tile: tile !== undefined && profile && <TileSection tile={tile} profile={profile} />,
    step: step && <StepSection step={step} />,
  };
  const order = [...new Set([latest, "subject", "tile", "step"] as const)].filter(
    (part) => sections[part],
  );

  return (
    <Pane title="Inspector">
      <div className="chips">
        {subject && <Chip text={subject.name} onRemove={() => select(undefined)} />}
        {element && (
          <Chip text={formatList(element.index)} onRemove={() => setView({ element: undefined })} />
        )}
        {valueRange && (
          <Chip
            text={describeRange(valueRange, ofErrors)}
            onRemove={() => setView({ valueRange: undefined })}
          />
        )}
        {tile !== undefined && (
          <Chip text={describeTiles(tiles)} onRemove={() => selectTile(undefined)} />
        )}
        {step && <Chip text={`step ${step.index + 1}`} onRemove={() => selectStep(undefined)} />}
      </div>
      {order.length === 0 ? (
        <Placeholder text="Select a tensor, an op or a tile to see it here." />
      ) : (
        <div className="inspector" ref={scroller}>
          {order.map((part) => (
            <Fragment key={part}>{sections[part]}</Fragment>
          ))}
        </div>
      )}
    </Pane>
  );
}
