import type { Step } from "./results";

export const STEP_KINDS: Record<Step["kind"], { label: string; meaning: string }> = {
  hostWrite: { label: "Host write", meaning: "The host sends a tensor to the tiles that hold it." },
  hostRead: {
    label: "Host read",
    meaning: "The host collects a tensor from the tiles that hold it.",
  },
  exchange: {
    label: "Exchange",
    meaning: "Tiles wait for each other, then swap the data that they need next.",
  },
  link: { label: "Link", meaning: "IPUs wait for each other, then send data over their links." },
  control: { label: "Control", meaning: "Every tile enters or leaves a loop, a call or a branch." },
  compute: {
    label: "Compute",
    meaning: "Each tile works on its own memory, and can reach no other.",
  },
};
