// The page as a user meets it: controls are found by role and name.

import { readFile } from "node:fs/promises";
import axe from "axe-core";
import { expect } from "vitest";

/** Retries an assertion until the page has caught up. The limit only ends a hung test. */
export const eventually = (read) => expect.poll(read, { timeout: 30_000, interval: 50 });

export const textOf = (locator) =>
  eventually(async () => (await locator.allInnerTexts()).join("\n").replace(/\s+/g, " "));

/** The number in a figure such as "1,024 B". */
export const figure = (text) => Number(text.replace(/[^\d.]/g, ""));

export class Playground {
  faults = [];

  constructor(page) {
    this.page = page;
    const region = (name) => page.getByRole("region", { name, exact: true });
    this.verdict = region("Verdict");
    this.graph = region("Graph");
    this.chip = region("Chip");
    this.tensor = region("Tensor");
    this.inspector = region("Inspector");
    this.problems = region("Problems");
    this.openTab = page
      .getByRole("tablist", { name: "Reports" })
      .getByRole("tab", { selected: true });
    this.alert = page.getByRole("alert");
  }

  button = (name) => this.page.getByRole("button", { name, exact: true });
  field = (name) =>
    this.page.getByLabel(name, { exact: true }).and(this.page.locator("input, select, textarea"));
  readout = (of) => this.page.getByRole("status", { name: `${of} readout` });

  /**
   * Waits until the views have come, and the engine has nothing left to do. A locator's `waitFor`
   * would look only every half second.
   */
  async settled({ timeout } = {}) {
    const isIdle = () =>
      document.querySelector("[aria-label=Verdict][aria-busy=false] ~ main[aria-busy=false]") !==
      null;
    if (await this.page.evaluate(isIdle)) return;
    await this.page.waitForFunction(isIdle, undefined, { timeout, polling: 10 });
  }

  async press(name) {
    await this.button(name).click();
    await this.settled();
  }

  async type(label, text) {
    await this.field(label).fill(text);
    await this.field(label).blur();
    await this.settled();
  }

  async choose(label, option) {
    await this.field(label).selectOption(option);
    await this.settled();
  }

  async add(name) {
    await this.button("Add op").click();
    await this.page.getByRole("searchbox", { name: "Search ops" }).fill(name);
    await this.page.getByRole("menuitem", { name, exact: true }).click();
    await this.page.getByRole("menu").waitFor({ state: "detached" });
    await this.settled();
  }

  async openExample(title) {
    await this.button("Examples").click();
    await this.page.getByRole("menuitem", { name: title }).click();
    await eventually(() => this.page.title()).toBe(`${title} · Tilescope`);
    await this.settled();
  }

  /** Finds a command, an op, a tensor or a tile by its name, and takes it. */
  async command(text) {
    await this.page.keyboard.press("Control+k");
    await this.page.keyboard.type(text);
    const option = this.page.locator("[role=option][data-focused]", { hasText: text });
    await option.waitFor();
    await this.page.keyboard.press("Enter");
    await option.waitFor({ state: "detached" });
  }

  async openEarlierWork(title) {
    await this.button("Examples").click();
    await this.page.getByRole("menuitem", { name: "Earlier work" }).click();
    const dialog = this.page.getByRole("dialog", { name: "Earlier work" });
    await dialog.getByRole("button", { name: title }).click();
    await dialog.waitFor({ state: "detached" });
    await this.settled();
  }

  /** `files` are names with their contents: bytes, text, or an object to write as JSON. */
  async chooseFiles(files) {
    const chosen = Object.entries(files).map(([name, contents]) => ({
      name,
      mimeType: "application/octet-stream",
      buffer: Buffer.from(contents.constructor === Object ? JSON.stringify(contents) : contents),
    }));
    await this.page.locator("input[type=file]").first().setInputFiles(chosen);
  }

  async open(title, graph) {
    await this.chooseFiles({ [`${title}.json`]: graph });
    await eventually(() => this.page.title()).toBe(`${title} · Tilescope`);
    await this.settled();
  }

  /** The file that a click on `control` gives. */
  async download(control) {
    const [file] = await Promise.all([this.page.waitForEvent("download"), control.click()]);
    return { name: file.suggestedFilename(), bytes: await readFile(await file.path()) };
  }

  /** The file that an item of a menu gives. */
  async exportFrom(menuButton, item, { exact = false } = {}) {
    await menuButton.click();
    const file = await this.download(this.page.getByRole("menuitem", { name: item, exact }));
    await this.page.getByRole("menu").waitFor({ state: "detached" });
    return file;
  }

  /** The text of the file that Save gives. */
  save = async () => String((await this.download(this.button("Save"))).bytes);

  /** Opens a report's tab, and returns its region. */
  async report(name) {
    await this.page.getByRole("tab", { name, exact: true }).click();
    return this.page.getByRole("region", { name, exact: true });
  }

  /** Chooses an option under Numerics. */
  async setNumerics(label, option) {
    await this.page.getByRole("button", { name: /^Numerics/ }).click();
    await this.choose(label, option);
    await this.page.keyboard.press("Escape");
  }

  /** The cells of the table with this name, row by row, once it has some. */
  async rows(name) {
    const rows = this.page.getByRole("table", { name, exact: true }).locator("tbody tr");
    await rows.first().waitFor();
    return rows.evaluateAll((all) => all.map(({ cells }) => [...cells].map((c) => c.textContent)));
  }

  /** A and B in a row of Compare's totals. */
  async totals(name) {
    const row = (await this.rows("Totals")).find(([first]) => first === name);
    return row?.slice(1, 3).map(figure);
  }

  show = (mode) => this.tensor.getByRole("radio", { name: mode }).click();

  /** Every row of a pane's table, through all its pages. */
  async table(pane) {
    const toggle = pane.getByRole("button", { name: "Table" });
    const next = pane.getByRole("button", { name: "Next rows" });
    const read = () =>
      pane
        .locator("tbody tr")
        .evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)));
    const rows = [];
    await toggle.click();
    for (let more = true, previous; more; ) {
      await eventually(async () => (await read())[0]?.[0] ?? previous).not.toBe(previous);
      const page = await read();
      previous = page[0][0];
      rows.push(...page);
      more = (await next.count()) > 0 && (await next.isEnabled());
      if (more) await next.click();
    }
    await toggle.click();
    return rows;
  }

  async drag(from, to) {
    await from.hover();
    await this.page.mouse.down();
    const box = to.boundingBox ? await to.boundingBox() : { ...to, width: 0, height: 0 };
    await this.page.mouse.move(box.x + box.width / 2, box.y + box.height / 2, { steps: 8 });
    await this.page.mouse.up();
  }

  /** How many pixels of a pane's canvas have exactly this colour. */
  pixelsOf(pane, colour) {
    return pane.locator("canvas").evaluate((canvas, wanted) => {
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      let found = 0;
      for (let at = 0; at < data.length; at += 4) {
        if (wanted.every((channel, offset) => data[at + offset] === channel)) found++;
      }
      return found;
    }, colour);
  }

  async violations() {
    if (!(await this.page.evaluate(() => "axe" in window))) await this.page.evaluate(axe.source);
    // Describing the nodes that pass would take most of the time.
    const violations = await this.page.evaluate(
      async () => (await window.axe.run({ resultTypes: ["violations"] })).violations,
    );
    return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  }
}
