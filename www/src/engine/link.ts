// A link's fragment is "v1." and then, in base64url, the zlib stream of `{ graph, view, leftOut }`.

import { strToU8, zlibSync } from "fflate";
import { setRecipe } from "../document/edits";
import { defaultRecipe } from "../document/recipes";
import type { GraphDocument, Recipe, SourceEntry } from "../document/types";
import { hasLargeData, MOST_LISTED_VALUES } from "../document/weights";
import { fromBase64, toBase64 } from "../lib/bytes";
import { isRecord, own } from "../lib/collections";
import { formatBytes, formatCount } from "../lib/format";
import { elementCount } from "../lib/shape";
import { badFile, EngineFailure, tooLarge } from "./failure";
import { inflateAtMost } from "./inflate";
import { parseJson } from "./json";
import { LARGEST_LINK_CONTENT_BYTES, LONGEST_READ_LINK, MOST_GENERATED_ELEMENTS } from "./limits";
import { accept } from "./outside";

const VERSION = 1;

const isHeavy = (recipe?: Recipe) =>
  recipe?.kind === "file" ||
  (recipe?.kind === "values" && recipe.values.length > MOST_LISTED_VALUES);

const isLeftOut = (graph: GraphDocument, entry: SourceEntry) =>
  entry.data === undefined ? isHeavy(own(graph.ui.data, entry.name)) : hasLargeData(entry);

/** Generated values stand in, so that the graph still runs. */
function withoutValues(graph: GraphDocument, entry: SourceEntry): GraphDocument {
  if (entry.kind === "input" || elementCount(entry.shape) <= MOST_GENERATED_ELEMENTS) {
    return setRecipe(graph, entry.name, defaultRecipe(entry));
  }
  const emptied = setRecipe(graph, entry.name, undefined);
  const tensors = emptied.tensors.map((other) =>
    other.name === entry.name ? { ...other, kind: "variable" as const } : other,
  );
  return { ...emptied, tensors };
}

/** `leftOut` names the tensors whose values the link lacks. Too much for any link gives no fragment. */
export function writeLink(whole: GraphDocument, view: object) {
  const heavy = whole.tensors.filter((entry) => isLeftOut(whole, entry));
  const light = heavy.reduce(withoutValues, whole);
  // The input of the gradients has a recipe too, but is none of the document's tensors.
  const recipes = Object.entries(light.ui.data ?? {});
  const data = Object.fromEntries(recipes.filter(([, recipe]) => !isHeavy(recipe)));
  const graph = { ...light, ui: { ...light.ui, data, scriptFiles: undefined, weights: undefined } };
  const leftOut = [
    ...heavy.map(({ name }) => name),
    ...recipes.flatMap(([name, recipe]) => (isHeavy(recipe) ? [name] : [])),
  ];
  const content = strToU8(JSON.stringify({ graph, view, leftOut }));
  if (content.length > LARGEST_LINK_CONTENT_BYTES) return { leftOut };
  const letters = toBase64(zlibSync(content, { level: 9 }));
  const urlSafe = letters.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return { fragment: `v${VERSION}.${urlSafe}`, leftOut };
}

/** The checksum that ends a zlib stream. fflate writes it, but does not check it. */
function adler32(bytes: Uint8Array): number {
  let [low, high] = [1, 0];
  for (const byte of bytes) {
    low = (low + byte) % 65521;
    high = (high + low) % 65521;
  }
  return high * 65536 + low;
}

const damaged = () =>
  badFile("It is cut short or damaged. Some programs break long links, so copy the whole of it.");

function unpack(letters: string): Uint8Array {
  try {
    const packed = fromBase64(letters.replaceAll("-", "+").replaceAll("_", "/"));
    const content = inflateAtMost(packed, LARGEST_LINK_CONTENT_BYTES);
    if (!content) {
      const limit = formatBytes(LARGEST_LINK_CONTENT_BYTES);
      throw tooLarge(`It unpacks to more than a link may hold, ${limit}.`);
    }
    if (new DataView(packed.slice(-4).buffer).getUint32(0) !== adler32(content)) throw damaged();
    return content;
  } catch (error) {
    throw error instanceof EngineFailure ? error : damaged();
  }
}

export function readLink(fragment: string) {
  if (fragment.length > LONGEST_READ_LINK) {
    throw tooLarge(
      `A link may have ${formatCount(LONGEST_READ_LINK)} characters, and this has ${formatCount(fragment.length)}.`,
    );
  }
  const [, version, letters = ""] = /^v(\d+)\.?(.*)$/s.exec(fragment) ?? [];
  if (version === undefined) {
    throw badFile(`It is not a Tilescope link: what follows the # should begin with v${VERSION}.`);
  }
  if (Number(version) !== VERSION) {
    throw badFile(
      `It is a version ${version.slice(0, 9)} link, and this page reads version ${VERSION}. Open it in a later Tilescope.`,
    );
  }
  // A sentence that ends in a link often lends it a full stop or a bracket.
  const content = parseJson(unpack(letters.replace(/[.,;:!?)\]]{1,3}$/, "")));
  if (!isRecord(content)) throw damaged();
  const graph = accept(content.graph);
  const listed: unknown[] = Array.isArray(content.leftOut) ? content.leftOut : [];
  const leftOut = listed.filter((name) => typeof name === "string");
  return { graph, view: content.view, leftOut };
}
