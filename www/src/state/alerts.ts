import { create } from "zustand";

export interface Alert {
  title: string;
  details: string[];
  /** Nothing went wrong. */
  isNotice?: boolean;
  action?: { label: string; perform: () => void };
}

/** The one message, if any, that waits to be read. */
export const useAlert = create<{ alert?: Alert }>(() => ({}));

export const showAlert = (alert: Alert | undefined) => useAlert.setState({ alert });

export const reportUnfetched = () =>
  showAlert({
    title: "Part of the page did not load",
    details: ["Check the connection, then reload the page."],
  });
