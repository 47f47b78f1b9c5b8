import { missingWeightFiles, withoutLargeData, withWeightFiles } from "../document/weights";
import { engine } from "../engine/client";
import { LONGEST_WRITTEN_LINK } from "../engine/limits";
import { formatCount } from "../lib/format";
import { showAlert } from "./alerts";
import { currentGraph } from "./document";
import { keptView, restoreView } from "./keptView";
import { reportUnopened, showDocument } from "./opening";
import { visit } from "./saving";
import { withKeptWeights } from "./storage";

const MOST_NAMES = 5;

export interface Link {
  /** Undefined if it would be too long. */
  address?: string;
  /** The tensors whose values it lacks, and the script's files. */
  leftOut: string[];
  files: string[];
  /** The files of weights that it names, and that its reader can add. */
  weights: string[];
}

export function someNames(names: string[]): string {
  const more = names.length - MOST_NAMES;
  const listed = more > 1 ? [...names.slice(0, MOST_NAMES), `${formatCount(more)} more`] : names;
  return new Intl.ListFormat("en-GB").format(listed);
}

export async function makeLink(): Promise<Link> {
  const graph = currentGraph();
  const { fragment, leftOut } = await engine("writeLink", withoutLargeData(graph), keptView());
  const address = fragment && new URL(`${location.pathname}#${fragment}`, location.origin).href;
  return {
    address: address && address.length <= LONGEST_WRITTEN_LINK ? address : undefined,
    leftOut,
    files: Object.keys(graph.ui.scriptFiles ?? {}),
    weights: missingWeightFiles(withWeightFiles(graph, undefined)),
  };
}

export async function openLink(fragment: string) {
  try {
    const { graph, view, leftOut } = await engine("readLink", fragment);
    showDocument(await withKeptWeights(graph));
    restoreView(view);
    visit();
    const lacking = missingWeightFiles(currentGraph());
    if (lacking.length > 0) {
      const advice = `Memory, mappings and cycles are as its author saw them. To run it, drop ${someNames(lacking)} on the page: the author’s Save gives that file.`;
      return showAlert({ title: "This link leaves out the model’s weights", details: [advice] });
    }
    if (leftOut.length === 0) return;
    showAlert({
      title: "This link leaves out some data",
      details: [
        `It has no values for ${someNames(leftOut)}. Memory, mappings and cycles are as its author saw them. Results come from generated values, and will differ.`,
      ],
    });
  } catch (error) {
    reportUnopened("the link", error);
  }
}
