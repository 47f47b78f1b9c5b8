// What the chip shows until the user picks a colouring.

import { create } from "zustand";
import type { Subject } from "../document/types";
import { useComparison } from "../state/pinned";
import { type Step, useResults, useStep } from "../state/results";
import { type ChipColouring, useSubject, useView, type View } from "../state/view";

/** Whether an op or tensor was selected since the report was opened, and so outranks it. */
const useSubjectLeads = create(() => false);
useView.subscribe((view, before) => {
  if (view.report !== before.report || view.opened !== before.opened) {
    useSubjectLeads.setState(false);
  } else if (view.subject !== before.subject) useSubjectLeads.setState(true);
});

interface Situation {
  step?: Step;
  subject?: Subject;
  subjectLeads: boolean;
  overflowed: boolean;
  comparesTiles: boolean;
}

export const isHostStep = ({ kind }: Step) => kind === "hostWrite" || kind === "hostRead";

function following({ report, topic, mode }: View, situation: Situation): ChipColouring {
  const { step, subject, subjectLeads, overflowed, comparesTiles } = situation;
  const ofMemory = report === "memory" || report === "liveness";
  const ofTensor = report === "tensor" && mode === "mapping" ? "owners" : "tensorBytes";
  const ofActivity = report === "exchange" ? "sent" : "cycles";
  if (step && (topic === "step" || (report !== "tensor" && !subjectLeads))) {
    if (ofMemory) return "stepMemory";
    if (isHostStep(step)) return "tensorBytes";
    if (step.exchangeBytes === 0) return "cycles";
    return report === "exchange" ? "sent" : "received";
  }
  if (report === "precision" && overflowed) return "overflows";
  if (subject && (subjectLeads || report === "tensor")) {
    return subject.kind === "op" ? ofActivity : ofTensor;
  }
  if (report === "compare") return comparesTiles ? "difference" : "peakMemory";
  if (ofMemory) return "peakMemory";
  return report === "tensor" || report === "precision" ? ofTensor : ofActivity;
}

export function useColouring(): ChipColouring {
  const situation = {
    step: useStep(),
    subject: useSubject(),
    subjectLeads: useSubjectLeads(),
    overflowed: useResults(
      ({ finished }) =>
        finished?.precision?.tensors.some(({ overflows }) => overflows > 0) === true,
    ),
    comparesTiles: useComparison()?.bytesByTile !== undefined,
  };
  return useView((view) => {
    const lapsed = view.colouring === "difference" && !situation.comparesTiles;
    return (lapsed ? undefined : view.colouring) ?? following(view, situation);
  });
}
