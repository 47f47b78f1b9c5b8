import { create } from "zustand";

type DialogName = "commands" | "help" | "machine";

/** The dialogs that a key or a command can open. */
export const useDialog = create<{ open?: DialogName }>(() => ({}));

export const showDialog = (open: DialogName | undefined) => useDialog.setState({ open });

export const MOD = /Mac|iP/.test(navigator.platform) ? "⌘" : "Ctrl";
