import { setOptions } from "../document/edits";
import { engine, type Reply } from "../engine/client";
import { asProblem } from "../engine/failure";
import { fetchFile } from "../lib/bytes";
import { isRecord } from "../lib/collections";
import { deselectOnEdit } from "./actions";
import { currentGraph, history, useDocument } from "./document";
import { openLink } from "./links";
import { followEdits } from "./loop";
import { openModel, reportUnopened, showDocument } from "./opening";
import { offerToUnpin } from "./pins";
import { useResults } from "./results";
import { isVisiting, keepChanges, openLastWork, recallAll, visit } from "./saving";
import { keepSweepChoices } from "./sweeping";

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
      contents: await fetchFile("./model"),
      onShown: visit,
    });
  } catch (error) {
    reportUnopened(name, error);
  }
}

/** Without a model, the machine flags of `tilescope serve` go to the graph on show. */
async function applyServedOptions(text: string) {
  try {
    showDocument(await engine("accept", setOptions(currentGraph(), parseOptions(text))));
    visit();
  } catch (error) {
    reportUnopened("the address", error);
  }
}

/** Once what the address names has been edited, a reload must bring back the edits instead. */
function forgetAddressOnEdit() {
  useDocument.subscribe(() =>
    queueMicrotask(() => {
      if (isVisiting() || !(location.search || location.hash)) return;
      window.history.replaceState(null, "", location.pathname);
    }),
  );
}

async function followLink() {
  if (location.hash.length > 1) await openLink(location.hash.slice(1));
}

export async function start() {
  useResults.setState({ loadFailure: undefined });
  const kept = recallAll();
  let catalogue: Reply<"start">;
  try {
    catalogue = await engine("start");
  } catch (error) {
    useResults.setState({ loadFailure: asProblem(error).message });
    return;
  }
  keepSweepChoices();
  await openLastWork(await kept);
  history.clear();
  const query = new URLSearchParams(location.search);
  const served = query.get("model");
  const options = query.get("session");
  if (served !== null) await openServedModel(served, options);
  else if (options !== null) await applyServedOptions(options);
  await followLink();
  addEventListener("hashchange", followLink);
  keepChanges();
  forgetAddressOnEdit();
  deselectOnEdit();
  offerToUnpin();
  followEdits();
  useResults.setState(catalogue);
}
