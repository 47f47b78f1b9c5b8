// The JavaScript and File tabs, the Share dialog and the Export menu, as a user meets them.

import { unzipSync } from "fflate";
import { readTensor } from "tilescope";
import { revived } from "./samples.js";

/** Opens the tab "JavaScript" or "File". */
export async function openEditor({ page }, name) {
  await page.getByRole("tab", { name, exact: true }).click();
  const region = page.getByRole("region", { name, exact: true });
  const box = region.getByRole("textbox");
  await box.waitFor();
  return {
    region,
    box,
    status: region.getByRole("status"),
    console: region.getByRole("log", { name: "Console" }),
    line: (text) => region.locator(".cm-line", { hasText: text }),
    /** Each message that is drawn in the text, after the line that it is drawn under. */
    faults: () =>
      region
        .locator("[data-fault]")
        .evaluateAll((lines) =>
          lines.map((line) => `${line.textContent.trim()} ← ${line.dataset.fault}`),
        ),
    async write(text) {
      await box.press("ControlOrMeta+a");
      await page.keyboard.insertText(text);
    },
  };
}

export async function linkOf(ui) {
  await ui.button("Share").first().click();
  const link = await ui.field("Link").inputValue();
  await ui.page.keyboard.press("Escape");
  await ui.page.getByRole("dialog").waitFor({ state: "detached" });
  return link;
}

export const exported = (ui, name) => ui.exportFrom(ui.button("Export"), name, { exact: true });

/** Reads a record of the page's storage, or writes it if a value is given. */
export async function record({ page }, key, value) {
  const made = value !== undefined && `(${revived})(${JSON.stringify(JSON.stringify(value))})`;
  return page.evaluate(
    async ([key, value]) => {
      const done = (request) =>
        new Promise((resolve) =>
          request.addEventListener("success", () => resolve(request.result)),
        );
      const database = await done(indexedDB.open("tilescope"));
      const store = database.transaction("work", "readwrite").objectStore("work");
      const result = await done(value === undefined ? store.get(key) : store.put(value, key));
      database.close();
      return result;
    },
    [key, made ? await page.evaluateHandle(made) : undefined],
  );
}

/** Loads the page anew, once what it has been given to keep has reached its storage. */
export async function reload(ui, address = ui.page.url()) {
  await record(ui, "about");
  await record(ui, "about");
  await ui.page.goto("about:blank");
  await ui.page.goto(address);
  await ui.settled();
}

export async function outputsOf(ui) {
  const { bytes } = await exported(ui, "All outputs as .npz");
  return Object.entries(unzipSync(bytes)).map(([name, npy]) => [name, readTensor(npy)]);
}
