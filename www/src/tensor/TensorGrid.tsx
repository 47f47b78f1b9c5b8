import {
  type KeyboardEvent,
  type MouseEvent,
  useCallback,
  useEffect,
  useEffectEvent,
  useMemo,
  useRef,
  useState,
} from "react";
import { clamp } from "../lib/collections";
import { formatList, formatValue } from "../lib/format";
import { integerBetween } from "../lib/parse";
import { elementCount } from "../lib/shape";
import { useAnswer } from "../state/useAnswer";
import { useElement } from "../state/useElement";
import { hoverTile, setView, useView } from "../state/view";
import { IconButton } from "../ui/buttons";
import { moveOnGrid, type Painter, pointIn, usePaint } from "../ui/canvas";
import { AlarmLegend, OwnerLegend, RampLegend } from "../ui/data";
import { TextField } from "../ui/fields";
import { arrange, type Cell, flatIndexOf, locate } from "./arrangement";
import { paintTensor } from "./paint";
import { fetchPicture, requestFor } from "./picture";
import type { Summary } from "./summary";
import { useCamera } from "./useCamera";
import { useLitTile } from "./useLitTile";

function axesInWords(rank: number, folded: boolean) {
  if (rank >= 2) return `Axis ${rank - 2} down, axis ${rank - 1} across`;
  return rank === 0 ? "A scalar" : folded ? "A vector, folded into rows" : "A vector";
}

/** Its key must be the tensor's shape: position and zoom last as long as that does. */
export function TensorGrid({ summary }: { summary: Summary }) {
  const [shape] = useState(summary.shape);
  const arrangement = useMemo(() => arrange(shape), [shape]);
  const [steps, setSteps] = useState(() => arrangement.stepped.map(() => 0));
  const canvas = useRef<HTMLCanvasElement>(null);
  const camera = useCamera(canvas, arrangement);
  const { frame, size } = camera;

  const request = size.width > 0 && requestFor(summary.name, arrangement, steps, frame);
  const { answer: picture, problem } = useAnswer(
    request && { request, summary: summary.id },
    (inspect, asked) => fetchPicture(inspect, asked.request, summary),
    { ofValues: summary.wantedValues },
  );
  const near = picture?.colours?.near;
  useEffect(() => void (near === undefined || setView({ ownersAreNear: near })), [near]);

  const element = useView((view) => view.element);
  const place = useMemo(
    () =>
      element !== undefined && element < elementCount(shape)
        ? locate(arrangement, element)
        : undefined,
    [arrangement, element, shape],
  );
  const selected = place?.steps.join() === steps.join() ? place : undefined;
  const bringIntoView = useEffectEvent((to: NonNullable<typeof place>) => {
    setSteps(to.steps);
    camera.reveal(to);
  });
  useEffect(() => place && bringIntoView(place), [place]);

  const [previewed, setPreviewed] = useState<Cell>();
  const read = useElement(
    summary,
    previewed ? flatIndexOf(arrangement, steps, previewed) : element,
  );
  const pointedTile = previewed && read?.tile;
  useEffect(() => {
    hoverTile(pointedTile, "report");
    return () => hoverTile(undefined, "report");
  }, [pointedTile]);

  const lit = useLitTile(summary, arrangement, steps, picture);
  const paint = useCallback<Painter>(
    (context, theme) =>
      picture &&
      paintTensor(context, theme, { shape, frame, picture, ...lit, selected, previewed }),
    [shape, frame, picture, lit, selected, previewed],
  );
  usePaint(canvas, size, paint);

  function cellUnder(event: MouseEvent): Cell | undefined {
    const { x, y } = pointIn(event.currentTarget, event);
    const [row, column] = [frame.y.cellAt(y), frame.x.cellAt(x)];
    return row === undefined || column === undefined ? undefined : { row, column };
  }

  const choose = (cell: Cell | undefined) =>
    setView({ element: cell && flatIndexOf(arrangement, steps, cell) });

  function onKeyDown(event: KeyboardEvent) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const to = moveOnGrid(event.key, selected?.row ?? 0, selected?.column ?? 0, frame.x.cells);
    if (to) {
      const row = clamp(to.row, 0, frame.y.cells - 1);
      const column = clamp(to.column, 0, frame.x.cells - 1);
      setPreviewed(undefined);
      choose(selected ? { row, column } : { row: frame.y.visible[0], column: frame.x.visible[0] });
    } else if (event.key === "+" || event.key === "=") camera.zoom(2, selected);
    else if (event.key === "-") camera.zoom(0.5, selected);
    else if (event.key === "0") camera.fit();
    else return;
    event.preventDefault();
  }

  const nonFinite = (summary.statistics?.nans ?? 0) + (summary.statistics?.infinities ?? 0);
  return (
    <>
      {steps.length > 0 && (
        <div className="toolbar">
          {arrangement.stepped.map((length, axis) => (
            <TextField
              // biome-ignore lint/suspicious/noArrayIndexKey: an axis is its index
              key={axis}
              label={`Axis ${axis}, of ${length}`}
              value={String(steps[axis])}
              parse={integerBetween(0, length - 1)}
              onCommit={(index) => setSteps(steps.with(axis, index))}
            />
          ))}
        </div>
      )}
      <div className="canvas-frame">
        {/* biome-ignore lint/a11y/noInteractiveElementToNoninteractiveRole: it takes the arrow keys */}
        <canvas
          ref={canvas}
          role="application"
          aria-label={`Elements of ${summary.name}. Arrow keys select one.`}
          tabIndex={0}
          style={{ cursor: "crosshair", touchAction: camera.canZoomOut ? "none" : undefined }}
          onKeyDown={onKeyDown}
          onPointerDown={camera.press}
          onPointerMove={(event) => setPreviewed(camera.drag(event) ? undefined : cellUnder(event))}
          onPointerLeave={() => setPreviewed(undefined)}
          onPointerUp={(event) => camera.release() && choose(cellUnder(event))}
        />
      </div>
      <footer>
        <span className="grow readout" role="status" aria-label="Element readout">
          {read ? (
            <>
              <b>
                {read.tensor}
                {formatList(read.index)}
              </b>
              {typeof read.value === "number" && ` = ${formatValue(read.value)}`}, tile {read.tile}
            </>
          ) : (
            (problem?.message ?? axesInWords(shape.length, frame.y.cells > 1))
          )}
        </span>
        {picture?.colours && <OwnerLegend colours={picture.colours} />}
        {picture?.scale && nonFinite > 0 && <AlarmLegend text="NaN, ∞" />}
        {picture?.scale && (
          <RampLegend
            ramp={picture.scale.ramp}
            low={formatValue(picture.scale.range[0], 3)}
            high={formatValue(picture.scale.range[1], 3)}
          />
        )}
        <span className="button-group">
          <IconButton
            icon="minus"
            label="Zoom out of the tensor"
            isDisabled={!camera.canZoomOut}
            onPress={() => camera.zoom(0.5, selected)}
          />
          <IconButton
            icon="plus"
            label="Zoom in on the tensor"
            isDisabled={!camera.canZoomIn}
            onPress={() => camera.zoom(2, selected)}
          />
          <IconButton
            icon="fit"
            label="Fit the tensor"
            isDisabled={!camera.canZoomOut}
            onPress={camera.fit}
          />
        </span>
      </footer>
    </>
  );
}
