import { useState } from "react";
import { DataTable } from "../charts/DataTable";
import { csvExport, Figure } from "../charts/Figure";
import { Swatch } from "../charts/Legend";
import { useZoom, type Zoom } from "../charts/zoom";
import { largest, largestBy } from "../lib/collections";
import { formatBytes } from "../lib/format";
import { tileCount } from "../lib/machine";
import { AMOUNT_RAMP, alongRamp, toCss } from "../lib/palettes";
import { type Compiled, type Step, useStep, useTile, useTileLabel } from "../state/results";
import { useAnswer } from "../state/useAnswer";
import { useSelectedTiles } from "../state/useTiles";
import { selectStep, selectTile, useView } from "../state/view";
import { Segments } from "../ui/buttons";
import type { Size } from "../ui/canvas";
import { Bytes, RampLegend } from "../ui/data";
import { ExchangeMatrix, extentOf, type Matrix } from "./ExchangeMatrix";
import { Report, TextLink, Unanswered } from "./Report";
import { useFocus } from "./selection";
import { isHost } from "./steps";
import {
  HostTransfers,
  hostTable,
  LinkTransfers,
  linkTable,
  type Scope,
  totalsTable,
  useFlows,
  useMoves,
  usePairs,
} from "./transfers";

const SCOPES = { step: "Step", op: "Op", run: "Whole run" };
type ScopeName = keyof typeof SCOPES;

/** Adding up a run that writes to more tiles than this, over all its exchanges, takes seconds. */
const MOST_DELIVERIES = 30_000;

const isLong = (steps: Step[]) =>
  steps.reduce((sum, { tiles, exchangeBytes }) => sum + (exchangeBytes > 0 ? tiles : 0), 0) >
  MOST_DELIVERIES;

/** In two sizes only, so that resizing the pane seldom asks the engine again. */
const cellsAcross = ({ width, height }: Size) => (Math.min(width, height) < 384 ? 64 : 128);

/** The scope follows the selection. A choice holds until the step or op changes. */
function useScope({ steps, profile }: Compiled) {
  const step = useStep();
  const focus = useFocus();
  const latest = useView((view) => view.latest);
  const op =
    focus?.kind === "op" && profile.ops.some(({ name }) => name === focus.name)
      ? focus.name
      : undefined;
  const wantsAll = useView((view) => view.topic === "traffic") && !step;
  const key = JSON.stringify([step?.index, op, wantsAll]);
  const [choice, setChoice] = useState<{ key: string; name: ScopeName }>();

  const widest = isLong(steps) ? "op" : "run";
  const following =
    op !== undefined && !wantsAll && (latest === "subject" || !step)
      ? "op"
      : step
        ? "step"
        : widest;
  const name = choice?.key === key ? choice.name : following;
  const busiest = <T extends { exchangeBytes: number }>(of: T[]) =>
    largestBy(of, (one) => one.exchangeBytes);
  const scopes: Record<ScopeName, Scope> = {
    step: { step: (step ?? busiest(steps))?.index },
    op: { op: op ?? step?.op ?? busiest(profile.ops)?.name },
    run: {},
  };
  function choose(chosen: ScopeName) {
    // The chip draws the arrows of the selected step, so the step that is shown must be it.
    if (chosen === "step") selectStep(scopes.step.step);
    setChoice({ key, name: chosen });
  }
  return { name, scope: scopes[name], choose };
}

const wordsFor = ({ step, op }: Scope) =>
  step === undefined ? (op ?? "the whole run") : `step ${step + 1}`;

function Finding({ matrix, scope }: { matrix: Matrix; scope: Scope }) {
  const label = useTileLabel();
  const most = largest(matrix.sentBytes);
  const sender = matrix.sentBytes.indexOf(most);
  const isTied = matrix.sentBytes.lastIndexOf(most) !== sender;
  return (
    <>
      <b>
        <TextLink onPress={() => selectTile(sender)}>Tile {label(sender)}</TextLink> is the top
        sender
      </b>
      {isTied && " (tied)"}: <Bytes count={most} /> of the <Bytes count={matrix.totalBytes} />{" "}
      exchanged in {wordsFor(scope)}.
    </>
  );
}

function NoExchange({ steps, scope }: { steps: Step[]; scope: Scope }) {
  const exchanges = steps.filter(({ exchangeBytes }) => exchangeBytes > 0);
  const next = exchanges.find(({ index }) => index > (scope.step ?? -1)) ?? exchanges[0];
  return (
    <>
      <b>No exchange{next && ` in ${wordsFor(scope)}`}:</b>{" "}
      {next && scope.step !== undefined ? (
        <>
          <TextLink onPress={() => selectStep(next.index)}>go to step {next.index + 1}</TextLink>,
          which has one.
        </>
      ) : (
        "every operand is already on its tile."
      )}{" "}
      {steps.some(isHost) && "The run’s host transfers are below."}
    </>
  );
}

function Legend({ matrix }: { matrix: Matrix }) {
  const [least, most] = extentOf(matrix);
  return (
    <>
      {most > least && (
        <RampLegend
          ramp={AMOUNT_RAMP}
          low={formatBytes(least)}
          high={`${formatBytes(most)}, log scale`}
        />
      )}
      {most === least && (
        <Swatch colour={toCss(alongRamp(AMOUNT_RAMP, 1))}>{formatBytes(most)}</Swatch>
      )}
      {matrix.rowStep > 1 && (
        <span className="legend">{`a cell is ${matrix.rowStep} × ${matrix.columnStep} tiles`}</span>
      )}
      <Swatch colour="var(--exchange)">totals</Swatch>
    </>
  );
}

const tilesIn = ({ view: [low, high] }: Zoom): [number, number] => [
  Math.floor(low),
  Math.ceil(high),
];

function Body({ compiled }: { compiled: Compiled }) {
  const { steps, profile, tensors } = compiled;
  const { name, scope, choose } = useScope(compiled);
  const [focus, step, tile, tiles] = [useFocus(), useStep(), useTile(), useSelectedTiles()];
  const zooms = {
    senders: useZoom([0, tileCount(profile.target)], 4),
    receivers: useZoom([0, tileCount(profile.target)], 4),
  };
  const [maxSize, setMaxSize] = useState(64);
  const [onlyTensor, setOnlyTensor] = useState(false);

  // One step or one tile has few enough slices to read. A choice holds until that changes.
  const listKey = `${name} ${tile === undefined}`;
  const [listed, setListed] = useState<{ key: string; totals: boolean }>();
  const showsTotals =
    listed?.key === listKey ? listed.totals : name !== "step" && tile === undefined;
  const flows = useFlows(scope);

  const ranges = { senders: tilesIn(zooms.senders), receivers: tilesIn(zooms.receivers) };
  const { answer, problem } = useAnswer({ scope, ranges, maxSize }, async (inspect) => ({
    scope,
    matrix: { ...ranges, ...(await inspect({ kind: "exchange", ...scope, ...ranges, maxSize })) },
  }));
  const tensor = tensors.find((one) => focus?.kind === "tensor" && one.name === focus.name)?.name;
  const pairs = usePairs(compiled, { ...scope, tile });
  const moves = useMoves(compiled, { ...scope, tile, tensor: onlyTensor ? tensor : undefined });
  if (!answer) return <Unanswered problem={problem} />;

  const { matrix } = answer;
  const host = hostTable(steps, step?.index);
  const links = linkTable(steps, step?.index);
  const tools = (
    <>
      {wordsFor(answer.scope) !== wordsFor(scope) && (
        <span className="muted pending">Adding up…</span>
      )}
      <Segments label="Scope" options={SCOPES} value={name} onChange={choose} />
    </>
  );

  if (matrix.totalBytes === 0) {
    const finding = <NoExchange steps={steps} scope={answer.scope} />;
    return <Figure name="Exchange" table={host} {...{ finding, tools }} />;
  }

  return (
    <Figure
      name="Exchange"
      finding={<Finding {...answer} />}
      tools={tools}
      legend={<Legend matrix={matrix} />}
      table={pairs}
      secondTable={totalsTable(matrix, profile.target, tiles)}
      exports={{
        ...csvExport(flows),
        ...csvExport(moves.table),
        ...csvExport(host),
        ...(links.rows.length > 0 && csvExport(links)),
      }}
      zooms={Object.values(zooms)}
    >
      <div className="exchange-parts">
        <ExchangeMatrix
          {...{ matrix, zooms, tile, tiles }}
          machine={profile.target}
          onResize={(size) => setMaxSize(cellsAcross(size))}
        />
        <div className="report-list">
          <p className="report-caption">
            <span>
              <b>{showsTotals ? "What moves" : "Transfers"}</b>
              {!showsTotals && tile !== undefined && (
                <>
                  {` of tile ${tile}. `}
                  <TextLink onPress={() => selectTile(undefined)}>Show all</TextLink>
                </>
              )}
            </span>
            <TextLink onPress={() => setListed({ key: listKey, totals: !showsTotals })}>
              {showsTotals ? "List the slices" : "Totals"}
            </TextLink>
          </p>
          {!showsTotals && tensor !== undefined && (
            <label className="legend-option report-filter">
              <input
                type="checkbox"
                checked={onlyTensor}
                onChange={({ target }) => setOnlyTensor(target.checked)}
              />
              <span className="legend-name">Only {tensor}</span>
            </label>
          )}
          {showsTotals ? (
            <DataTable key="totals" {...flows} />
          ) : moves.isEmpty ? (
            <p className="report-none">None in {wordsFor(scope)}.</p>
          ) : (
            <DataTable {...moves.table} />
          )}
          <LinkTransfers table={links} bytes={profile.linkBytes} />
          <HostTransfers table={host} />
        </div>
      </div>
    </Figure>
  );
}

export const ExchangeReport = () => (
  <Report name="exchange" promise="what moves between tiles" body={Body} />
);
