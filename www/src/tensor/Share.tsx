import { exactBytes, formatCount, plural } from "../lib/format";
import { useAnswer } from "../state/useAnswer";

const MOST_SLICES = 6;

/** What some tiles hold of a tensor: its size, and its first slices. */
export function Share({ tensor, tiles }: { tensor: string; tiles: number[] }) {
  const { answer } = useAnswer({ tensor, tiles }, async (inspect) => {
    const { elements: byTile, elementBytes } = await inspect({ kind: "tensor", tensor });
    const holders = tiles.filter((tile) => byTile[tile]);
    const shares = await Promise.all(
      holders
        .slice(0, MOST_SLICES)
        .map((tile) => inspect({ kind: "share", tensor, tile, limit: 0 })),
    );
    const elements = holders.reduce((sum, tile) => sum + (byTile[tile] ?? 0), 0);
    const slices = shares.flatMap((share) => share.slices).slice(0, MOST_SLICES);
    const unlisted = shares.reduce((sum, { sliceCount }) => sum + sliceCount, -slices.length);
    const rest =
      holders.length > shares.length
        ? "and more"
        : unlisted > 0 && `and ${formatCount(unlisted)} more`;
    return { elements, bytes: elements * elementBytes, slices, rest };
  });
  if (!answer) return null;
  const { elements, bytes, slices, rest } = answer;
  if (elements === 0) return <p>None.</p>;
  return (
    <>
      <p>
        {plural(elements, "element")}, {exactBytes(bytes)}
      </p>
      <ul className="slices">
        {slices.map((slice) => (
          <li key={slice}>{slice}</li>
        ))}
        {rest && <li className="muted">{rest}</li>}
      </ul>
    </>
  );
}
