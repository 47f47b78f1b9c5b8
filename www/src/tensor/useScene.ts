import { useEffect, useMemo, useState } from "react";
import { hasValues, useResults } from "../state/results";
import { useAnswer } from "../state/useAnswer";
import { noteOwnersNear, useSelectedTiles } from "../state/useTiles";
import { useView } from "../state/view";
import { runsOf } from "./arrangement";
import { type Coloured, colourIn, sheetOf } from "./image";
import type { Plane } from "./labels";
import type { TensorScene } from "./paint";
import { fetchPicture, type Picture, requestFor } from "./picture";
import { useTensorView } from "./settings";
import type { Summary } from "./summary";

/** The share of more tiles, or one of more runs, is large enough to show in the samples. */
const MOST_TRACED_TILES = 8;
const MOST_RUNS = 4096;

/** The tile that is pointed at on the chip, or else those that are selected. */
function useLitTiles() {
  const selected = useSelectedTiles();
  const pointed = useView(({ hover }) => (hover?.over === "chip" ? hover.tile : undefined));
  return useMemo(() => (pointed === undefined ? selected : [pointed]), [pointed, selected]);
}

function useLitRuns({ arrangement, steps }: Plane, picture: Picture | undefined, tiles: number[]) {
  const traced = picture && !picture.near && tiles.length > 0 && tiles.length <= MOST_TRACED_TILES;
  const { answer } = useAnswer(
    traced && { tensor: picture.summary.name, tiles },
    async (inspect, { tensor }) => {
      const shares = tiles.map((tile) =>
        inspect({ kind: "share", tensor, tile, limit: MOST_RUNS + 1 }),
      );
      return (await Promise.all(shares)).flatMap(({ intervals }) => intervals);
    },
  );
  return useMemo(
    () => answer && runsOf(arrangement, steps, answer, MOST_RUNS),
    [answer, arrangement, steps],
  );
}

function useBrush(tensor: string) {
  const range = useView((view) => view.valueRange);
  const of = useTensorView((view) => view.brushed);
  const kept = useResults(
    (results) =>
      hasValues(results, tensor) && (of === "values" || results.finished?.precision?.compared),
  );
  return range && kept
    ? { low: range.low, high: range.high, magnitude: range.magnitude === true, of }
    : undefined;
}

/** Everything that is drawn for a frame. The last picture stands in while the next is fetched. */
export function useScene(summary: Summary, plane: Plane, hasRoom: boolean) {
  const { arrangement, steps, frame } = plane;
  const brush = useBrush(summary.name);
  const isCurrent = useResults(({ compiled }) => compiled?.revision === summary.revision);
  const request = hasRoom && requestFor(arrangement, steps, frame, brush);
  const [last, setLast] = useState<{ picture?: Coloured; whole?: Coloured }>({});
  const { answer, problem } = useAnswer(
    request && isCurrent && { request, summary: summary.id },
    async (inspect, asked) => colourIn(await fetchPicture(inspect, asked.request, summary)),
    { ofValues: summary.of !== undefined || brush !== undefined },
  );
  if (answer && answer !== last.picture) {
    setLast({ picture: answer, whole: answer.request.isWhole ? answer : last.whole });
  }

  const picture =
    last.picture?.request.window.shape.join() === arrangement.viewShape.join()
      ? last.picture
      : undefined;
  useEffect(() => {
    if (picture?.colours)
      noteOwnersNear(picture.summary.name, picture.summary.tilesUsed, picture.near);
  }, [picture]);

  const { whole } = last;
  const isBehind =
    picture &&
    whole &&
    whole !== picture &&
    whole.summary.id === picture.summary.id &&
    whole.request.plane === picture.request.plane;
  const litTiles = useLitTiles();
  const sheet = useMemo(() => picture && sheetOf(picture, litTiles), [picture, litTiles]);
  const backdrop = useMemo(
    () => (isBehind ? sheetOf(whole, litTiles) : undefined),
    [isBehind, whole, litTiles],
  );
  const litRuns = useLitRuns(plane, picture, litTiles);
  const borders = useTensorView((view) => view.borders);

  const scene = useMemo(
    (): TensorScene | undefined =>
      sheet && { arrangement, steps, frame, sheet, backdrop, borders, litRuns },
    [arrangement, steps, frame, sheet, backdrop, borders, litRuns],
  );
  return { scene, problem };
}
