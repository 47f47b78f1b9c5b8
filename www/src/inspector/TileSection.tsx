import type { ReactNode } from "react";
import type { Profile, TensorInfo } from "tilescope";
import { tensorNames } from "../document/queries";
import { exactBytes, formatBytes, formatCount, formatShare, plural } from "../lib/format";
import { bytesPerElement, rangeAsSlices } from "../lib/shape";
import { useGraph } from "../state/document";
import { useShownTensor, useStep } from "../state/results";
import { useAnswer, useInspect } from "../state/useAnswer";
import { Bytes } from "../ui/data";
import { Group, Link, Section } from "./parts";

const MOST_SLICES = 6;
const MOST_VARIABLES = 12;

function Share({ tensor, tile }: { tensor: TensorInfo; tile: number }) {
  const { answer } = useAnswer({ tensor, tile }, async (inspect) => {
    const { intervals } = await inspect({ kind: "share", tensor: tensor.name, tile });
    const listed = intervals.slice(0, MOST_SLICES);
    return {
      elements: intervals.reduce((sum, [begin, end]) => sum + end - begin, 0),
      slices: listed.flatMap(([begin, end]) => rangeAsSlices(begin, end, tensor.shape)),
      unlisted: intervals.length - listed.length,
    };
  });
  if (!answer) return null;
  const { elements, slices, unlisted } = answer;
  return (
    <Group title={`Its share of ${tensor.name}`}>
      <p>
        {elements === 0
          ? "None."
          : `${plural(elements, "element")}, ${formatBytes(elements * bytesPerElement(tensor.dtype))}`}
      </p>
      <ul className="slices">
        {slices.map((slice) => (
          <li key={slice}>{slice}</li>
        ))}
      </ul>
      {unlisted > 0 && <p className="muted">and {plural(unlisted, "more range")}</p>}
    </Group>
  );
}

const CASES = {
  fits: "",
  unbalanced:
    "The graph is unbalanced: the chip has room for all of it, so map the largest variable over more tiles.",
  tooLarge:
    "The graph is too large: no mapping of these tensors would fit. Shrink it, or use more tiles.",
};

export function TileSection({ tile, profile }: { tile: number; profile: Profile }) {
  const step = useStep();
  const tensor = useShownTensor();
  const names = new Set(tensorNames(useGraph()));
  const { answer: held } = useInspect({ kind: "tile", tile, step: step?.index });
  if (!held) return null;

  const limit = profile.target.bytesPerTile;
  const over = held.bytes > limit;
  const variables = held.variables.toSorted((a, b) => b.bytes - a.bytes);
  const rest = variables.splice(MOST_VARIABLES);
  const row = (key: string, label: ReactNode, bytes: number, title?: string) => (
    <tr key={key}>
      <th scope="row" title={title}>
        {label}
      </th>
      <td>{exactBytes(bytes)}</td>
    </tr>
  );

  return (
    <Section kind="Tile" name={String(tile)}>
      <p>
        <b>
          <Bytes count={held.bytes} />
        </b>{" "}
        of <Bytes count={limit} /> ({formatShare(held.bytes, limit)}){" "}
        {step ? "in" : "at its peak, in"} step {held.step + 1}
      </p>
      <div className="meter" data-over={over || undefined}>
        <i style={{ width: `${Math.min((100 * held.bytes) / limit, 100)}%` }} />
      </div>
      {over && (
        <p className="problem boxed">
          {exactBytes(held.bytes - limit)} over. {CASES[profile.memory.verdict]}
        </p>
      )}
      {tensor && <Share tensor={tensor} tile={tile} />}
      <Group title="In its memory">
        <table className="ledger" aria-label={`Memory of tile ${tile}`}>
          <tbody>
            {variables.map(({ name, tensor: of, category, bytes }, rank) =>
              row(
                `${rank} ${name}`,
                of && names.has(of) ? <Link to={{ kind: "tensor", name: of }}>{name}</Link> : name,
                bytes,
                `${name} (${category})`,
              ),
            )}
            {rest.length > 0 &&
              row(
                "rest",
                `${formatCount(rest.length)} more`,
                rest.reduce((sum, { bytes }) => sum + bytes, 0),
              )}
            {row(
              "overhead",
              "Overhead",
              held.overheadBytes,
              "An estimate of code, stack and vertex state",
            )}
          </tbody>
          <tfoot>{row("total", "Total", held.bytes)}</tfoot>
        </table>
      </Group>
    </Section>
  );
}
