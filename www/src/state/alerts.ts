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

/** Shows several messages as one, under the title of the first failure among them. */
export function showJoined(alerts: Alert[]) {
  const first = alerts.find(({ isNotice }) => !isNotice) ?? alerts[0];
  if (!first) return;
  const others = alerts.filter((alert) => alert !== first);
  const more = others.map(({ title, details }) => `${title}: ${details.join(" ")}`);
  showAlert({ ...first, details: [...first.details, ...more] });
}

export const reportUnfetched = () =>
  showAlert({
    title: "Part of the page did not load",
    details: ["Check the connection, then reload the page."],
  });
