import { FIRST_EXAMPLE } from "../document/examples";
import { engine, type Reply } from "../engine/client";
import { asProblem } from "../engine/failure";
import { fetchBytes } from "../lib/bytes";
import { isRecord } from "../lib/collections";
import { history, useDocument } from "./document";
import { followEdits } from "./loop";
import { openExample, openModel, reportUnopened, showDocument } from "./opening";
import { useResults } from "./results";
import { keep, recall } from "./storage";
import { setView, useView } from "./view";

function parseOptions(text: string | null) {
  try {
    const options: unknown = JSON.parse(text ?? "{}");
    if (isRecord(options)) return options;
  } catch {
    // Reported below, like JSON that is not an object.
  }
  throw new Error("The session options in the address are not a JSON object.");
}

/** `tilescope serve MODEL` names the model in the address, and serves it beside the page. */
async function openServedModel(name: string, options: string | null) {
  try {
    await openModel({
      name,
      options: parseOptions(options),
      bytes: await fetchBytes("./model"),
    });
  } catch (error) {
    reportUnopened(name, error);
  }
}

async function openLastWork() {
  const graph = await recall("graph");
  if (graph) showDocument(graph);
  else await openExample(FIRST_EXAMPLE);
  history.clear();
}

/** A served model replaces the kept work only once it is edited. */
function keepChanges() {
  useDocument.subscribe(({ graph }) => {
    void keep("graph", graph);
    if (location.search) window.history.replaceState(null, "", location.pathname);
  });
  useView.subscribe(({ dismissedNote }, previous) => {
    if (dismissedNote && dismissedNote !== previous.dismissedNote) {
      void keep("dismissedNote", dismissedNote);
    }
  });
}

export async function start() {
  useResults.setState({ loadFailure: undefined });
  let catalogue: Reply<"start">;
  try {
    catalogue = await engine("start");
  } catch (error) {
    useResults.setState({ loadFailure: asProblem(error).message });
    return;
  }
  setView({ dismissedNote: await recall("dismissedNote") });
  await openLastWork();
  const query = new URLSearchParams(location.search);
  const served = query.get("model");
  if (served !== null) await openServedModel(served, query.get("session"));
  keepChanges();
  followEdits();
  useResults.setState(catalogue);
}
