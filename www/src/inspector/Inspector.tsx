import { Fragment, type ReactNode, useEffect, useRef } from "react";
import { findOp } from "../document/queries";
import { formatList } from "../lib/format";
import { useGraph } from "../state/document";
import { useCompiled, useStep, useTile } from "../state/results";
import { useSelectedElement } from "../state/useElement";
import {
  select,
  selectStep,
  selectTile,
  setView,
  useShownTensorName,
  useSubject,
  useView,
} from "../state/view";
import { Icon } from "../ui/Icon";
import { Pane, Placeholder } from "../ui/Pane";
import { OpSection } from "./OpSection";
import { StepSection } from "./StepSection";
import { TensorSection } from "./TensorSection";
import { TileSection } from "./TileSection";

const Chip = ({ text, onRemove }: { text: string; onRemove: () => void }) => (
  <button type="button" className="chip" aria-label={`Deselect ${text}`} onClick={onRemove}>
    <span>{text}</span>
    <Icon name="close" />
  </button>
);

export function Inspector() {
  const graph = useGraph();
  const subject = useSubject();
  const shown = useShownTensorName();
  const element = useSelectedElement();
  const tile = useTile();
  const step = useStep();
  const profile = useCompiled()?.profile;
  const latest = useView((view) => view.latest);
  const op = subject?.kind === "op" ? findOp(graph, subject.name) : undefined;

  const scroller = useRef<HTMLDivElement>(null);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new selection is shown at the top
  useEffect(() => void scroller.current?.scrollTo(0, 0), [latest, subject, tile, step?.index]);

  const sections: Record<typeof latest, ReactNode> = {
    subject: op ? (
      <OpSection key={op.name} op={op} />
    ) : (
      shown !== undefined && <TensorSection key={shown} name={shown} />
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
        {tile !== undefined && (
          <Chip text={`tile ${tile}`} onRemove={() => selectTile(undefined)} />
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
