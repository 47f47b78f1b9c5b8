import { showEarlierWork } from "./EarlierWork";
import { EXPORTS, perform } from "./exports";
import { setSharing } from "./ShareButton";

export const KEEPING_COMMANDS: { label: string; perform: () => void }[] = [
  { label: "Share a link", perform: () => setSharing(true) },
  { label: "Open earlier work", perform: showEarlierWork },
  ...Object.values(EXPORTS)
    .flat()
    .map((choice) => ({ label: `Export ${choice.command}`, perform: () => perform(choice) })),
];
