import { usePinned } from "../state/pinned";
import { openReport } from "../state/view";

/** Makes a saved profile run A. */
export async function pinProfile(name: string, bytes: Uint8Array) {
  usePinned.setState({ pinned: { name, profile: JSON.parse(new TextDecoder().decode(bytes)) } });
  openReport("compare");
}
