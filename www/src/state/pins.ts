// A pinned plan can outlive its op or its tiles. Whatever the edit was, the way back is offered.

import { type Pin, pinBehind, setPin } from "../document/plans";
import { type Alert, showAlert, useAlert } from "./alerts";
import { currentGraph, edit } from "./document";
import { useResults } from "./results";

export const pinPlan = (op: string, pin: Pin | undefined) =>
  edit((graph) => setPin(graph, op, pin));

export function offerToUnpin() {
  let offer: Alert | undefined;
  useResults.subscribe(({ problems }, previous) => {
    if (problems === previous.problems) return;
    if (offer && useAlert.getState().alert === offer) showAlert(undefined);
    const [problem] = problems;
    const op = problem && pinBehind(problem, currentGraph());
    if (!problem || op === undefined) return;
    offer = {
      title: "A pinned plan cannot be used",
      details: [problem.message],
      action: { label: "Unpin it", perform: () => pinPlan(op, undefined) },
    };
    showAlert(offer);
  });
}
